import gzip

import pytest

from tests.support import html, redirect, reply, rows
from webcrawler import crawl_site


def listing(root, entry, site, *paths):
    entries = "".join(f"<{entry}><loc> {site.url}{path} </loc></{entry}>" for path in paths)
    return f"\n<?xml version='1.0'?><{root}>{entries}</{root}>".encode()


def test_sitemap_urls_come_after_the_seeds_links_in_file_order(serve):
    site = serve({"/": html("/linked"), "/linked": html("/deep"), "/moved": redirect("/2.xml.gz")})
    site.routes |= {
        "/robots.txt": f"Sitemap: {site.url}/index.xml\nUser-agent: *\nDisallow: /barred",
        "/index.xml": listing("sitemapindex", "sitemap", site, "/1.xml.gz", "/index.xml", "/moved"),
        "/1.xml.gz": gzip.compress(
            listing("urlset", "url", site, "/b", "/linked", "/barred", "/a")
        ),
        "/2.xml.gz": listing("urlset", "url", site, "/c", "/a"),
    }
    pages = list(crawl_site(site.url, sitemaps=True))
    assert site.local(pages) == ["/", "/linked", "/b", "/a", "/c", "/deep"]
    assert (pages[4].depth, pages[4].parent) == (1, f"{site.url}/2.xml.gz")
    assert len(site.log) == len({seen.path for seen in site.log})


def test_the_default_sitemap_obeys_the_scope(serve):
    site = serve({"/": ""})
    site.routes["/sitemap.xml"] = reply(f"{site.url}/a\nhttp://other.test/\n", type="text/plain")
    crawl = crawl_site(site.url, sitemaps=True)
    assert (site.local(crawl), crawl.summary.skipped) == (["/", "/a"], {"scope": 1})


def test_a_missing_sitemap_is_noted(serve):
    crawl = crawl_site(serve({"/": ""}).url, sitemaps=True)
    assert len(list(crawl)) == 1
    assert "sitemap.xml was not read in full: HTTP 404" in crawl.summary.notes[0]


def test_endless_indexes_end(serve):
    site = serve({"/": "", "/robots.txt": ""})
    site.default = lambda r: reply(listing("sitemapindex", "sitemap", site, f"{r.path}x"))(r)
    crawl = crawl_site(site.url, sitemaps=True)
    assert (len(list(crawl)), len(site.paths)) == (1, 6)
    assert "nest too deeply" in crawl.summary.notes[0]


@pytest.mark.parametrize("limit", [1, 5, 14, 25, 70])
def test_under_max_pages_only_the_sitemaps_that_matter_are_read(serve, limit):
    maps = {f"/{m}.xml": [f"/{m}/{n}" for n in range(10)] for m in range(6)}
    site = serve({"/": html("/a"), "/robots.txt": "", "/a": html("/5/9", "/deep")}, default="")
    site.routes |= {path: listing("urlset", "url", site, *urls) for path, urls in maps.items()}
    site.routes["/sitemap.xml"] = listing("sitemapindex", "sitemap", site, *maps)
    site.routes["/2/0"] = redirect("/4/4")
    whole = rows(crawl_site(site.url, sitemaps=True))
    site.log.clear()
    part = rows(crawl_site(site.url, sitemaps=True, max_pages=limit))
    assert part == whole[: limit + (limit > 22)]
    # For 25 pages, the sixth is asked for ahead of need, and the crawl may end before it is sent.
    counts = {1: [0], 5: [1], 14: [2], 25: [5, 6], 70: [6]}
    assert len(set(site.paths) & set(maps)) in counts[limit]
