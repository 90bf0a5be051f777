import pytest

from tests.support import html, in_turn, redirect, reply
from webcrawler import Crawler, CrawlError, HttpLinks


def test_a_crawler_on_a_real_site(serve):
    many = [f"/{n}" for n in range(20)]
    site = serve(
        {
            "/robots.txt": reply("User-agent: *\nDisallow: /staff", type="text/plain"),
            "/": html("/guide", "/dead", "/staff", "/file", "http://other.test/", *many),
            "/guide": redirect("/guide/"),
            "/guide/": in_turn(reply(status=503), html("p")),
            "/file": reply("<a href=/no>", type="text/plain"),
        }
    )
    url = f"{site.url}/"
    with HttpLinks(url) as links:
        found = Crawler(links).crawl_concurrent(url, same_domain=True, max_workers=4)
    paths = ["/", "/guide", "/dead", "/staff", "/file", *many, "/guide/p"]
    assert found == [site.url + path for path in paths]
    assert (len(site.seen("/robots.txt")), site.seen("/staff")) == (1, [])
    assert len({seen.connection for seen in site.log}) <= 4


@pytest.mark.parametrize(
    ("path", "cause"),
    [("/dead", "404"), ("/loop", "redirects"), ("/in", "robots"), ("/out", "private address")],
)
def test_a_failure_raises(serve, path, cause):
    other = serve(address="127.0.0.2")
    routes = {"/loop": redirect("/loop"), "/in": redirect("/staff"), "/out": redirect(other.url)}
    site = serve({"/robots.txt": "User-agent: *\nDisallow: /staff", **routes})
    with HttpLinks(site.url) as links, pytest.raises(CrawlError, match=cause):
        links(site.url + path)
    assert other.log == []


def test_crawl_delay_and_nofollow_are_obeyed(serve):
    site = serve({"/robots.txt": "User-agent: *\nCrawl-delay: 0.05"})
    site.routes["/"] = reply(html("/a"), X_Robots_Tag="nofollow")
    with HttpLinks(site.url) as links:
        assert links(site.url) == links(site.url) == []
    assert site.log[2].started - site.log[1].answered >= 0.05


def test_it_takes_only_the_options_of_one_fetch():
    with pytest.raises(TypeError, match="max_depth"):
        HttpLinks("http://127.0.0.1:1/", max_depth=1)
