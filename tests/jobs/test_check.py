import csv
import json
import socket
from collections import Counter

import pytest

from tests.support import free_port, html, read_jsonl, redirect, reply, silence
from webcrawler import CrawlError, Request, check_site


def brief(findings, site):
    return [(f.kind, f.target.removeprefix(site.url), f.status) for f in findings]


def test_a_dead_link_is_reported_once_with_every_source(serve):
    korean = "<meta charset=euc-kr><code><a href=/dead#x>죽은 링크</a></code>".encode("euc-kr")
    site = serve({"/": html("/a", "/b", "/dead"), "/a": korean})
    site.routes["/b"] = "<a href=dead><img alt=Logo src=/b></a>"
    (finding,) = check_site(site.url).broken
    assert (finding.target, finding.error) == (f"{site.url}/dead", "HTTP 404 Not Found")
    assert finding.sources == [
        {"url": f"{site.url}/", "text": "to /dead", "line": 1, "count": 1},
        {"url": f"{site.url}/a", "text": "죽은 링크", "line": 1, "count": 1},
        {"url": f"{site.url}/b", "text": "Logo", "line": 1, "count": 1},
    ]
    assert set(Counter(site.paths).values()) == {1}


def test_a_post_comes_before_the_archives_that_show_it(serve):
    post = "<article><h2><a href=/post>Tides</a></h2><p>See <a href=/dead>this</a>.</article>"
    other = "<article><h2><a href=/>Waves</a></h2><p>They break.</article>"
    archives = {f"/tag/{n}": f"<body class=archive>{post}{other}" for n in range(6)}
    site = serve({"/": html(*archives), "/post": f"<body class=single>{post}", **archives})
    (finding,) = check_site(site.url).broken
    assert [x["url"].removeprefix(site.url) for x in finding.sources] == ["/post", *archives]


@pytest.mark.parametrize(
    ("named", "routes", "expected"),
    [
        ("/map.xml", {"/map.xml": reply("", 500)}, [("/map.xml", 500, "/robots.txt")]),
        ("/sitemap.xml", {}, [("/sitemap.xml", 404, "/robots.txt")]),
        ("/old.xml", {"/old.xml": redirect("/map.xml")}, [("/old.xml", 404, "/robots.txt")]),
        ("/index.xml", {}, [("/part.xml", 404, "/index.xml")]),
        (None, {"/sitemap.xml": reply("", 500)}, [("/sitemap.xml", 500)]),
        (None, {"/sitemap.xml": reply("", 403)}, []),
        (None, {}, []),
    ],
)
def test_a_sitemap_that_fails_is_broken_but_a_site_need_not_have_one(
    serve, tmp_path, named, routes, expected
):
    index = "<sitemapindex><sitemap><loc>/part.xml</loc></sitemap></sitemapindex>"
    robots = reply(f"Sitemap: {named}" if named else "", type="text/plain")
    site = serve({"/": html(), "/robots.txt": robots, "/index.xml": index, **routes})
    audit = tmp_path / "a.jsonl"
    for options in ({}, {"state": tmp_path / "s.db"}, {"state": tmp_path / "s.db", "audit": audit}):
        result = check_site(site.url, sitemaps=True, retries=0, **options)
        assert result.unverified == []
        assert [
            (x.target.removeprefix(site.url), x.status, *(s["url"] for s in x.sources))
            for x in result.broken
        ] == [(path, status, *(site.url + x for x in on)) for path, status, *on in expected]
    rows = [row for row in read_jsonl(audit) if row["check"] == "Broken links"]
    assert [row["url"] for row in rows] == [site.url + x for _, _, *on in expected for x in on]


def test_anchors_are_matched_as_a_browser_matches_them(serve):
    good = [
        "id",
        "name",
        "é",
        "%C3%A9",
        "a b",
        "",
        "TOP",
        "/route",
        "!/route",
        ":~:text=x",
        "id:~:text=x",
    ]
    links = [f"/t#{name}" for name in [*good, "ID", "input", "no:~:text=x"]]
    links += ["/r#id", "/r#no", "/own#no", "/f.pdf#page=2", "#here", "#nowhere"]
    target = "<p id=id><a name=name></a><p id=é><p id='a b'><input name=input>"
    site = serve({"/": html(*links, body="<p id=here>"), "/t": target, "/r": redirect("/t")})
    site.routes |= {"/own": redirect("/t#id"), "/f.pdf": reply(type="application/pdf")}
    missing = ["/t#ID", "/t#input", "/t#no:~:text=x", "/r#no", "/#nowhere"]
    assert brief(check_site(site.url).broken, site) == [("anchor", path, 200) for path in missing]


def test_assets(serve):
    other = serve()
    body = f"""<img src=/1 srcset="/2 1x, /3,a 2x,/ok"><script src=/4></script>
        <link rel=stylesheet href=/5><link rel="shortcut icon" href=/6>
        <video src=/7 poster=/8><source src=/9></video><img src="data:,"><img src=/moved>
        <link rel=preconnect href={other.url}><form action=/no></form><img src=/huge>"""
    huge = reply(type="image/png", Content_Length=10**10)
    site = serve({"/": html("/ok", body=body), "/ok": "", "/moved": redirect("/1"), "/huge": huge})
    result = check_site(site.url, external=True, timeout=5)
    dead = ["/1", "/2", "/3,a", "/4", "/5", "/6", "/7", "/8", "/9", "/moved"]
    assert brief(result.broken, site) == [("asset", path, 404) for path in dead]
    assert (result.unverified, other.log, result.summary.pages) == ([], [], 2)
    assert set(Counter(site.paths).values()) == {1}


def test_redirects_that_lead_nowhere_and_invalid_links(serve):
    site = serve({"/": html("/r", "/a", "/b", "http://[oops"), "/r": redirect("/dead")})
    site.routes |= {"/a": redirect("/b"), "/b": redirect("/a")}
    errors = {f.target.removeprefix(site.url): f.error for f in check_site(site.url).broken}
    assert errors == {
        "/r": f"HTTP 404 Not Found (after a redirect to {site.url}/dead)",
        "/a": "redirect loop",
        "/b": "redirect loop",
        "http://[oops": "not a valid URL",
    }


def test_external_targets(serve, monkeypatch):
    def no_such_name(*_, **__):
        raise socket.gaierror

    other = serve({f"/{n}": reply("", n) for n in (401, 403, 429)})
    other.routes |= {"/ok": html("/deeper"), "/robots.txt": "User-agent: *\nDisallow: /barred"}
    paths = ["/ok", "/dead", "/401", "/403", "/429", "/barred"]
    down = [f"http://127.0.0.1:{free_port()}/", "http://nowhere.test/"]
    site = serve({"/": html(*(other.url + path for path in paths), *down, "/out")})
    site.routes["/out"] = redirect(f"{other.url}/gone")
    monkeypatch.setattr(socket, "getaddrinfo", no_such_name)
    assert (check_site(site.url).broken, other.log) == ([], [])
    result = check_site(site.url, external=True, retries=0)
    assert [f.target for f in result.broken] == [f"{other.url}/dead", *down, f"{site.url}/out"]
    assert [f.target.removeprefix(other.url) for f in result.unverified] == paths[2:]
    assert sorted(other.paths) == sorted([*paths[:-1], "/gone"])


def test_no_page_is_an_error(serve, cli):
    site = serve()
    with pytest.raises(CrawlError, match="404"):
        check_site(site.url)
    assert cli("check", site.url).status == 3


def test_outputs_exit_statuses_and_a_baseline(serve, cli, tmp_path):
    site = serve({"/": html("/a", "/dead"), "/a": "<a href=/dead>=1+1</a>"})
    status, out, _ = cli("check", site.url, "-o", "known.jsonl", "-o", "f.csv", "-o", "r.html")
    assert (status, out.count(f"{site.url}/dead"), '"=1+1"' in out) == (1, 1, True)
    (row,) = read_jsonl(tmp_path / "known.jsonl")
    assert list(row) == ["target", "kind", "verdict", "status", "error", "sources"]
    table = csv.DictReader((tmp_path / "f.csv").read_text().splitlines())
    assert [line["text"] for line in table] == ["to /dead", "'=1+1"]
    assert "=1+1" in (tmp_path / "r.html").read_text()
    assert cli("check", site.url, "--baseline", "known.jsonl", "-o", "known.jsonl").status == 0
    site.routes["/a"] = html("/newly-dead")
    status, out, _ = cli("check", site.url, "--baseline", "known.jsonl")
    assert (status, "/newly-dead" in out, "/dead" in out) == (1, True, False)
    (tmp_path / "typo.jsonl").write_text(json.dumps({**row, "verdict": "Broken"}))
    assert [cli("check", site.url, "--baseline", f).status for f in ("f.csv", "typo.jsonl")] == [
        2,
        2,
    ]
    site.routes["/"] = ""
    assert cli("check", site.url).status == 0


@pytest.mark.parametrize("options", [{}, {"processes": 2}, {"state": "db"}])
def test_a_directory_is_reported_in_paths(tmp_path, monkeypatch, options):
    monkeypatch.chdir(tmp_path)
    files = {
        "index.html": html(
            "guide", "é.html#no", "/docs/clean", "/outside", "empty/", "..%2Fsecret"
        ),
        "guide/index.html": "<img src=../logo.png><meta name=robots content=nofollow><a href=x>",
        "é.html": "",
        "clean.html": "",
        "empty/file": "",
        "../secret": "",
    }
    for name, content in files.items():
        (path := tmp_path / "public" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content)
    for _ in range(2):
        broken = check_site("public", base="/docs/", **options).broken
        assert [(f.target, f.sources[0]["url"]) for f in broken] == [
            ("/docs/%C3%A9.html#no", "/docs/"),
            ("/outside", "/docs/"),
            ("/docs/empty/", "/docs/"),
            ("/docs/..%2Fsecret", "/docs/"),
            ("/docs/guide/x", "/docs/guide/"),
            ("/docs/logo.png", "/docs/guide/"),
        ]


@pytest.mark.parametrize("name", ["public", "./public", "build/html", "."])
def test_a_missing_or_empty_directory_is_bad_usage(cli, name):
    status, _, err = cli("check", name)
    assert (status, f"directory {name} " in err) == (2, True)


def test_a_directory_is_one_target_and_only_ever_shown_as_paths(cli, tmp_path):
    for name in ("one", "two"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "index.html").write_text(html("/dead"))
    assert cli("check", "one", "two").status == 2
    assert cli("check", "one", "--exclude", "^/dead").status == 0
    assert cli("check", "one", "--state", "db").status == 1
    assert cli("export", "db").out == "/\n/dead\n"
    assert "directory was" in cli("check", "two", "--state", "db").err


def test_an_unfinished_check_does_not_pass_for_a_clean_one(serve, cli):
    site = serve({"/": html("/stuck"), "/stuck": silence})
    assert cli("check", site.url, "--max-time", 0.3).status == 3
    assert "were not checked" in cli("check", site.url, "--max-pages", 1).err


def test_invalid_urls_keep_their_text(serve):
    site = serve({"/": "<a href='http://[a'>Text</a><img src='http://[b'>"})
    found = [(f.kind, f.target, f.sources[0]["text"]) for f in check_site(site.url).broken]
    assert found == [("link", "http://[a", "Text"), ("asset", "http://[b", "<img>")]


def test_a_check_can_follow_a_crawl_in_one_state_file(serve, cli):
    site = serve({"/": html("/#no", body="<img src=/dead.png>")})
    cli("crawl", site.url, "--state", "db")
    for _ in range(2):
        assert cli("check", site.url, "--state", "db", "--format", "txt").out.count("\n") == 2
    assert site.paths == ["/", "/dead.png"]


def test_each_source_has_its_first_line_and_its_count(serve):
    body = (
        "<p>\n<a href=/dead#b>one</a>\n<a href=dead>two</a>\n<img src=/x.png><a href=/dead#b>3</a>"
    )
    link, image = check_site(serve({"/": body}).url).broken
    assert [(s["text"], s["line"], s["count"]) for s in link.sources] == [("one", 2, 3)]
    assert [(s["line"], s["count"]) for s in image.sources] == [(4, 1)]


def test_all_that_a_browser_or_a_search_engine_loads_is_checked(serve):
    body = """<link rel=canonical href=/1><link rel=alternate hreflang=fr href=/2>
        <meta property=og:image content=/3><img data-src=/4><link rel=stylesheet href=/a.css>
        <p style="background: url(/5)"><img src=/a.svg><style>/* url(/no) */</style>"""
    site = serve({"/": body, "/a.css": reply("\n@import 'b.css';", type="text/css")})
    site.routes["/b.css"] = reply("\n\np { background: url(6) }", type="text/css")
    site.routes["/a.svg"] = reply("<svg><image href='7'/></svg>", type="image/svg+xml")
    found = {
        f.target[-1]: (f.kind, f.sources[0]["url"].removeprefix(site.url), f.sources[0]["line"])
        for f in check_site(site.url).broken
    }
    assert found == {
        **dict.fromkeys("12", ("link", "/", 1)),
        **dict.fromkeys("34", ("asset", "/", 2)),
        "5": ("asset", "/", 3),
        "6": ("asset", "/b.css", 3),
        "7": ("asset", "/a.svg", 1),
    }


def test_anchors_are_judged_where_a_refresh_leads(serve):
    site = serve({"/": html("/old#here", "/old#no", "/header#here"), "/new": "<p id=here>"})
    site.routes["/old"] = "<meta http-equiv=refresh content='0; url=/new'>"
    site.routes["/header"] = reply(Refresh="0; url=/old")
    assert brief(check_site(site.url).broken, site) == [("anchor", "/old#no", 200)]


def test_what_only_looks_broken_is_not_reported(serve):
    readme = "<h2 id=user-content-usage>"
    host = serve({"/repo": readme})
    links = [f"{host.url}/repo#{name}" for name in ("usage", "L10-L12", "absent")]
    site = serve({"/": html(*links, "/cdn-cgi/l/email-protection#1f", "#usage", body=readme)})
    found = [finding.target for finding in check_site(site.url, external=True).broken]
    assert found == [links[2], f"{site.url}/#usage"]


def test_a_baseline_shows_further_sources_and_what_is_fixed(serve, cli):
    other = serve()
    site = serve({"/": html("/dead", "/mended", "/dropped", other.url)})
    cli("check", site.url, "--external", "-o", "known.jsonl")
    site.routes |= {"/": html("/dead", "/mended", other.url), "/mended": html("/dead")}
    status, out, err = cli("check", site.url, "--baseline", "known.jsonl")
    assert (status, "2 fixed" in err) == (0, True)
    assert out.replace(site.url, "").split() == [
        "Fixed",
        "since",
        "the",
        "baseline",
        "(2)",
        "/mended",
        "/dropped",
        "Known",
        "to",
        "be",
        "broken,",
        "and",
        "now",
        "linked",
        "from",
        "more",
        "pages",
        "(1)",
        "link",
        "/dead",
        "HTTP",
        "404",
        "Not",
        "Found",
        "on",
        "/mended",
        "line",
        "1",
        '"to',
        '/dead"',
    ]
    assert "Fixed" not in cli("check", site.url, "--baseline=known.jsonl", "--max-pages=1").out


@pytest.mark.parametrize("name", ["README.md", "index.html"])
def test_a_missing_file_is_not_looked_up_as_a_host(cli, name):
    status, _, err = cli("check", name)
    assert (status, "no such file" in err, f"https://{name}" in err) == (2, True, True)


def test_a_check_with_a_state_file_counts_what_it_skipped(serve, cli):
    site = serve({"/": html("/item/1/delete", serve().url)})
    for _ in range(2):
        status, out, _ = cli("check", site.url, "--header=Cookie: sid=me", "--state=db")
        assert (status, "1 link that may change something" in out) == (3, True)


@pytest.mark.parametrize(
    ("routes", "options"),
    [
        ({"/dead": reply("", 403), "/b": reply("", 403)}, []),
        ({}, ["--exclude=dead|/b"]),
        ({}, ["--exclude=/a", "--state=db"]),
    ],
)
def test_a_baseline_forgets_nothing_that_a_run_could_not_judge(serve, cli, routes, options):
    usual = {"/": html("/a", "/c", "/d"), "/a": html("/dead", "/b#no"), "/dead": reply("", 404)}
    usual |= dict.fromkeys(["/b", "/c", "/d"], "")
    site = serve(dict(usual))
    cli("check", site.url, "-ok.jsonl")
    site.routes |= routes
    assert cli("check", site.url, "--baseline=k.jsonl", "-ok.jsonl", *options).status == 0
    site.routes |= usual
    assert check_site(site.url, baseline="k.jsonl").new == []


@pytest.mark.parametrize(("post", "get", "broken"), [(422, 200, []), (200, 404, [404])])
def test_a_link_is_judged_by_its_get_and_not_by_a_post_to_its_url(serve, post, get, broken):
    def search(request):
        reply("<h1>Search</h1>", post if request.command == "POST" else get)(request)

    def follow(page):
        return [] if page.depth else [Request("/search", data={"q": "kelp"}), *page.links]

    site = serve({"/": html("/search"), "/search": search})
    assert [finding.status for finding in check_site(site.url, follow=follow).broken] == broken


def test_a_request_is_nothing_to_check():
    with pytest.raises(ValueError, match="must be URLs or paths, not a Request"):
        check_site(Request("http://x.test/"))
