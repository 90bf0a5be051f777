"""The site that the state files in this folder hold, served as a proxy for http://site.test/.

Each release that changes what is stored adds its files, made with that release's own code:
`python -m tests.store.released.site VERSION`.
"""

import sys
from itertools import islice
from pathlib import Path

from tests.support import Server, html, redirect, reply, run_route, tree
from webcrawler import crawl_site

HOME = "http://site.test/"
OPTIONS = {"sitemaps": True, "fields": ["name=h1"], "extras": ["markdown", "links"]}
ODD = """<title> Odd &amp; end </title><h1 id=top>Odd</h1><p hidden>Unseen<script>1</script></p>
<template><a href=/never>Inert</a></template><svg><title>Icon</title><a href=/p/1>In</a></svg>
<table>Loose<tr><td><b>One<p>Two</b></table><noscript>None</noscript><a href="http://[">Bad</a>
<img src=/a.png alt=A><a href=/p/2#top>Café&nbsp;</a><a href=http://other.test/>Away</a>"""


def routes():
    site = tree(12) | {
        "/": html("/p/0", "/odd", "/latin", "/soon", "/old", "/f.pdf", "/staff", title="Home"),
        "/robots.txt": "User-agent: *\nDisallow: /staff",
        "/sitemap.xml": f"{HOME}orphan",
        "/orphan": "<h1>Orphan</h1>",
        "/odd": ODD,
        "/latin": "<h1>Süd €</h1><a href='/p/3?q=ü'>x</a>".encode("cp1252"),
        "/soon": reply("<h1>Soon</h1>", Refresh="5; url=/p/0"),
        "/old": redirect("/odd#top"),
        "/f.pdf": reply("%PDF", type="application/pdf"),
    }
    site["/p/1"] = with_etag(site["/p/1"])
    return site


def with_etag(body):
    def answer(request):
        is_same = request.headers["If-None-Match"] == '"1"'
        run_route(reply("", 304) if is_same else reply(body, ETag='"1"'), request)

    return answer


def as_proxy(site):
    return {HOME + path[1:]: route for path, route in site.items()}


def write_files(version):
    proxy = Server(as_proxy(routes()))

    def crawl(name, **options):
        path = Path(__file__).with_name(f"version-{version}-{name}.db")
        return crawl_site(HOME, proxy=proxy.url, state=path, **OPTIONS, **options)

    list(crawl("finished"))
    list(crawl("refreshed"))
    list(crawl("refreshed", refresh=True))
    with crawl("halfway") as pages:
        list(islice(pages, 8))


if __name__ == "__main__":
    write_files(sys.argv[1])
