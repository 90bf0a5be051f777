import pytest

from webcrawler.model.redirects import Redirects

RULES = """
# A comment
/old            /new
/slash/         /new            302   # Another
/news/*         /blog/:splat
/news/never     /second
/p/:year/:name  /blog/:year-:name.html
/mid/*/end      /y/:splat
/store id=:id   /item/:id       301
/geo            /de             302   Country=de
/geo            /en             302
/caf%C3%A9      /cafe#menu
/a+b.php        https://other.test:8443/?x=1
/forced         /new            301!
https://site.test/own     /new
https://www.site.test/*   https://site.test/:splat  301!
/alone
"""


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        *((path, (301, "/new")) for path in ["/old", "/old/", "/own", "/forced"]),
        ("/slash", (302, "/new")),
        ("/old?a=1", (301, "/new?a=1")),
        ("/news", (301, "/blog/")),
        ("/news/a/b/", (301, "/blog/a/b/")),
        ("/news/never", (301, "/blog/never")),
        ("/p/2020/a%20b", (301, "/blog/2020-a%20b.html")),
        ("/mid/a/b/end", (301, "/y/a/b")),
        ("/store?id=4", (301, "/item/4")),
        ("/geo", (302, "/en")),
        ("/caf%c3%a9?a", (301, "/cafe?a#menu")),
        ("/a+b.php?y", (301, "https://other.test:8443/?x=1")),
        *((path, None) for path in ["/Old", "/old/a", "/newsy", "/p/1", "/p/1/2/3", "/store"]),
        *((path, None) for path in ["/aab.php", "/alone", "/"]),
    ],
)
def test_the_first_rule_that_matches_applies(target, expected):
    redirects, (path, _, query) = Redirects(RULES, "https://site.test"), target.partition("?")
    assert redirects.apply(path, query, has_file=False) == expected
    assert redirects.apply(path, query, has_file=True) == (expected if path == "/forced" else None)
