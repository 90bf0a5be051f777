"""`noindex` and canonicals, from the markup and the headers to every output that reads them."""

import re

import pytest

from tests.support import html, in_turn, read_jsonl, reply
from webcrawler import crawl_site
from webcrawler.extract.directives import header_canonical, note_robots_header
from webcrawler.model.facts import Facts

LINK = "<link rel=canonical href=/guide>"
API = '</wp-json/>; rel="https://api.w.org/"'
# The head, the headers, and then noindex, canonical and whether it is for a search index.
CASES = [
    ("", {}, False, None, True),
    ("<meta name=Googlebot content=noindex>", {}, True, None, False),
    ("<meta name=googlebot-news content=noindex>", {}, False, None, True),
    ("<p><meta name=robots content=none>", {}, True, None, False),
    ("<meta name=robots content='unavailable_after: 2001-02-03'>", {}, True, None, False),
    ("<meta name=robots content='unavailable_after: 2999-02-03'>", {}, False, None, True),
    ("", {"X_Robots_Tag": "googlebot: nosnippet, noindex"}, True, None, False),
    ("", {"X_Robots_Tag": ["bingbot: noindex", "nosnippet"]}, False, None, True),
    ("", {"Link": f'{API}, </guide>; rel="canonical"'}, False, "/guide", False),
    ("", {"Link": [API, "</guide>; rel=canonical"]}, False, "/guide", False),
    (LINK, {"Link": "</guide>; rel=canonical"}, False, "/guide", False),
    (LINK, {"Link": "</other>; rel=canonical"}, False, None, True),
    (f"{LINK}<link rel=canonical href=/other>", {}, False, None, True),
    (f"<body>{LINK}", {}, False, None, True),
    (f"<img src=x>{LINK}", {}, False, None, True),
    (f"<noscript><img src=x></noscript>{LINK}</head>", {}, False, "/guide", False),
    ("<link rel=canonical hreflang=de href=/guide>", {}, False, None, True),
    ("<meta http-equiv=refresh content='0; url=/'>", {}, False, None, False),
    ("", {"Refresh": "5,/"}, False, None, False),
    ("<meta http-equiv=refresh content='900; url=/'>", {}, False, None, True),
    ("<meta http-equiv=refresh content=5>", {}, False, None, True),
    ("<noscript><meta http-equiv=refresh content='0; url=/'></noscript>", {}, False, None, True),
]


def test_rows_the_sitemap_and_the_index_agree(serve, cli, tmp_path):
    routes = {
        f"/{n}": reply(f"{head}<p>Text number {n} is about the tide.", **headers)
        for n, (head, headers, *_) in enumerate(CASES)
    }
    site = serve({"/": html(*routes), **routes})
    cli("crawl", site.url, "-o", "map.xml")
    cli("crawl", site.url, "-o", "rows.jsonl", "--extra=seo", "--extra=markdown", "--indexable")
    mapped = re.findall("<loc>(.*)</loc>", (tmp_path / "map.xml").read_text())
    for case, row in zip(CASES, read_jsonl(tmp_path / "rows.jsonl")[1:], strict=True):
        canonical = row["canonical"] and row["canonical"].removeprefix(site.url)
        assert (*case[:2], row["noindex"], canonical, row["url"] in mapped) == case
        assert (row["markdown"] is not None) == case[-1], case


def told_by(header):
    note_robots_header(facts := Facts(), [header], "webcrawler")
    return facts.noindex, facts.nofollow


def test_what_googlebot_is_told_does_not_stop_the_crawl():
    assert told_by("googlebot: none") == (True, False)


def test_a_date_with_a_comma():
    header = "unavailable_after: Fri, 25 Jun 2010 15:00:00 PST, nofollow"
    assert told_by(header) == (True, True)


@pytest.mark.parametrize(
    ("header", "path"),
    [
        ('</a>; title="x, </b>; rel=canonical", </c,d>; REL="next Canonical"', "/c,d"),
        ("</a>; rel=next; rel=canonical", None),
        ("</a>; rel=canonical, </b>; rel=canonical", None),
        ('<mailto:a>; rel=canonical, </a>; rel=canonical; anchor="/b"', None),
        ("<" * 50_000 + 'canonical"', None),
    ],
    ids=range(5),
)
def test_the_syntax_of_a_link_header(header, path):
    found = header_canonical(header, "http://a.test/", ())
    assert found == (path and f"http://a.test{path}")


def test_a_file_names_its_canonical_and_a_304_may_change_it(serve, tmp_path):
    first = reply("x", type="image/png", ETag='"1"', Link="</a>; rel=canonical")
    site = serve({"/": in_turn(first, reply(status=304, Link="</b>; rel=canonical"))})
    for refresh, path in [(False, "/a"), (True, "/b")]:
        (page,) = crawl_site(site.url, state=tmp_path / "s.db", refresh=refresh, extras=["seo"])
        assert page.as_dict()["canonical"] == site.url + path
