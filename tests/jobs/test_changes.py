import hashlib
import json
import sqlite3
from contextlib import closing
from itertools import islice

import pytest

from tests.support import html, read_jsonl, redirect, reply, rows, tree
from webcrawler import crawl_site


@pytest.fixture
def recrawl(cli):
    """Crawl, change the site, refresh, and return the changes."""

    def run(site, changes, *options, before=()):
        cli("crawl", site.url, "--state", "db", "--retries", 0, *before)
        site.routes |= changes
        cli("crawl", site.url, "--state", "db", "--retries", 0, "--refresh", *before, *options)
        status, out, _ = cli("changes", "db")
        assert status == 0
        return out.replace(site.url, "").replace("\t", " ").splitlines()

    return run


def cached(body, validator="ETag", asked="If-None-Match"):
    value = f'"{hashlib.sha256(body.encode()).hexdigest()}"'

    def answer(request):
        if request.headers[asked] == value:
            request.server.unchanged += 1
            return reply(status=304)(request)
        return reply(body, **{validator: value})(request)

    return answer


def test_only_what_a_reader_would_notice_is_a_change(serve, recrawl):
    names = ["text", "title", "links", "status", "same"]
    noise = "<script>nonce={0}</script><!--{0}--><input hidden value={0}><p class=c{0}>Same{1}text"
    site = serve(
        {"/": html(*names, "gone"), "/gone": "", **{f"/{n}": "<a href=/>x" for n in names}}
    )
    site.routes["/same"] = reply(noise.format(1, " "), ETag=1)
    changes = {
        "/": html(*names, "new"),
        "/text": "<a href=/>y",
        "/title": "<title>T</title><a href=/>x",
        "/links": "<a href=/text>x",
        "/status": reply("<a href=/>x", 203),
        "/same": reply(noise.format(2, "\n  "), ETag=2),
    }
    changed = [f"changed /{name}" for name in ["", *names[:-1]]]
    assert recrawl(site, changes) == [*changed, "added /new", "removed /gone"]


@pytest.mark.parametrize(
    "headers", [("ETag", "If-None-Match"), ("Last_Modified", "If-Modified-Since")]
)
def test_a_304_is_followed_by_its_stored_links(serve, recrawl, tmp_path, headers):
    routes = tree(30)
    site = serve({p: cached(r, *headers) if isinstance(r, str) else r for p, r in routes.items()})
    site.unchanged = 0
    assert recrawl(site, {"/p/20": cached("New", *headers)}) == ["changed /p/20"]
    assert site.unchanged == 30
    assert rows(crawl_site(site.url, state=tmp_path / "db", refresh=True)) == rows(
        crawl_site(site.url)
    )
    assert site.unchanged == 61


@pytest.mark.parametrize(
    ("changes", "options", "listed"),
    [
        ({"/hub": reply("", 500)}, [], ["changed /hub"]),
        ({"/": reply("", 503)}, [], ["changed /"]),
        ({"/sitemap.xml": reply("", 500)}, [], []),
        ({}, ["--max-pages", 1], []),
        ({}, ["--max-depth", 1], []),
        ({"/hub": reply("", 410)}, [], ["changed /hub", "removed /a", "removed /b"]),
        ({"/sitemap.xml": ""}, [], ["removed /listed"]),
    ],
)
def test_what_was_not_seen_is_not_called_removed(serve, recrawl, changes, options, listed):
    site = serve({"/": html("/hub"), "/hub": html("/a"), "/a": html("/b"), "/b": "", "/listed": ""})
    site.routes["/sitemap.xml"] = f"{site.url}/listed"
    assert recrawl(site, changes, *options, before=["--sitemaps"]) == listed


def test_a_refresh_that_robots_txt_keeps_out_leaves_the_last_crawl_standing(serve, cli):
    site = serve({"/": html("/a"), "/a": ""})
    first = cli("crawl", site.url, "--state", "db").out
    site.routes["/robots.txt"] = reply("", 500)
    assert cli("crawl", site.url, "--state", "db", "--refresh", "--patience", 0).status == 3
    assert cli("export", "db").out == first


def test_a_refresh_resumes_and_the_last_crawl_stays_readable(serve, cli, tmp_path):
    site = serve(tree(40))
    first = cli("crawl", site.url, "--state", "db").out
    assert cli("changes", "db").status == 2
    site.routes["/p/39"] = html("/extra")
    with crawl_site(site.url, state=tmp_path / "db", refresh=True, max_workers=1) as crawl:
        list(islice(crawl, 10))
    assert cli("export", "db").out == first
    site.log.clear()
    second = cli("crawl", site.url, "--state", "db", "--refresh").out
    assert "/p/0" not in site.paths
    assert cli("export", "db").out == second == f"{first}{site.url}/extra\n"


def differences(cli, *states):
    lines = map(json.loads, cli("changes", *states, "--format=jsonl").out.splitlines())
    return [(x["change"], x["url"].split("/", 3)[3], x["differences"]) for x in lines]


def test_it_says_what_changed_and_notices_a_new_noindex(serve, cli):
    site = serve({"/": html("/a", title="Old", body="<h1>Same</h1>"), "/a": "Text"})
    cli("crawl", site.url, "--state=db")
    site.routes["/"] = html(
        "/a", title="New", body="<h1>Same</h1><meta name=description content=D>"
    )
    site.routes["/a"] = reply("Text", X_Robots_Tag="noindex")
    cli("crawl", site.url, "--state=db", "--refresh")
    assert differences(cli, "db") == [
        ("changed", "", {"title": ["Old", "New"], "description": [None, "D"]}),
        ("changed", "a", {"noindex": [False, True]}),
    ]


def test_staging_is_compared_with_production_by_path_and_query(serve, cli):
    live, staging = serve(), serve()
    canonical = f"<link rel=canonical href={live.url}/a?n=1>"
    for site, extra, h1 in ((live, "/old", "One"), (staging, "/new", "Two")):
        site.routes |= {"/": html("/a?n=1", "/b", "/r", extra), "/r": redirect("/b"), extra: ""}
        site.routes |= {"/a?n=1": f"<a href={site.url}>Home</a>{canonical}", "/b": f"<h1>{h1}</h1>"}
        cli("crawl", site.url, "--state", h1)
    found = differences(cli, "One", "Two")
    assert [(change, path, sorted(what)) for change, path, what in found] == [
        ("changed", "", ["links", "text"]),
        ("changed", "b", ["h1", "text"]),
        ("added", "new", []),
        ("removed", "old", []),
    ]
    assert differences(cli, "One", "One") == []


def test_seo_columns_are_the_same_from_a_crawl_an_export_and_sql(serve, cli, tmp_path):
    head = "<html lang=fr><meta name=description content=D><link rel=canonical href=c>"
    body = f"{head}<meta name=robots content=noindex><h1>Deux mots</h1><a href=/empty></a>"
    site = serve({"/": body, "/empty": ""})
    cli("crawl", site.url, "--state=db")
    cli("export", "db", "--extra=seo", "-oexported.jsonl")
    exported = read_jsonl(tmp_path / "exported.jsonl")
    expected = {"description": "D", "h1": "Deux mots", "canonical": f"{site.url}/c"}
    expected |= {"noindex": True, "lang": "fr", "words": 2, "bytes": len(body)}
    live = [page.as_dict() for page in crawl_site(site.url, extras="seo")]
    assert [row.pop("seconds") > 0 for row in live + exported] == [True] * 4
    assert (live == exported, live[0].items() >= expected.items()) == (True, True)
    with closing(sqlite3.connect("db")) as connection:
        first = connection.execute(f"SELECT {', '.join(expected)} FROM pages").fetchone()
    assert first == tuple(expected.values())
