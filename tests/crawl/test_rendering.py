"""Whole jobs on sites with scripts: without a browser, with one, and with hash routes."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.fetch.browsing import script
from tests.support import html, read_jsonl, redirect, reply
from webcrawler import check_site, crawl_site

SHELL = "<title>Garden</title><div id=app></div><script src=/app.js></script>"
FRAMED = f"<nav><a href=/a>A</a><a href=/b>B</a></nav>{SHELL}"
ARTICLE = "<h1>{0}</h1><p>All about {0}.</p><script src=/count.js></script>".format


@pytest.mark.parametrize("job", [["crawl", "--markdown-dir=md"], ["crawl"], ["check"]])
def test_a_job_that_saw_only_a_shell_fails_and_says_what_to_do(serve, cli, job, monkeypatch):
    monkeypatch.setitem(sys.modules, "playwright", None)
    status, _, err = cli(*job, serve({"/": SHELL, "/app.js": script("")}).url)
    assert (status, "--auto-render" in err, "playwright install" in err) == (3, True, True)
    assert list(Path().rglob("*.md")) == []


def test_a_shell_is_an_error_only_where_content_was_wanted_and_keeps_its_links(serve):
    site = serve({"/": FRAMED, "/a": ARTICLE("Kale"), "/b": ARTICLE("Leeks")})

    def errors(**options):
        crawl = crawl_site(site.url, **options)
        found = [page.error and page.error.partition(":")[0] for page in crawl]
        assert crawl.summary.stopped is None
        return found

    assert errors(extras=["markdown"]) == errors(fields=["x=h1"]) == ["needs a browser", None, None]
    assert errors() == errors(fields=["x=title"]) == [None] * 3
    assert errors(extras=["markdown"], trust_status=True) == [None] * 3


def test_auto_render_without_a_browser_goes_on_and_says_so(serve, cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "playwright", None)
    site = serve({"/": FRAMED, "/a": ARTICLE("Kale"), "/b": ARTICLE("Leeks")})
    status, _, err = cli("crawl", site.url, "--auto-render", "--markdown-dir=md")
    assert (status, len(list(Path().rglob("*.md"))), "render] @ " in err) == (0, 2, True)


def test_static_pages_do_not_even_import_playwright(serve):
    code = f"""import sys, webcrawler, webcrawler.fetch.installed as installed
installed.is_installed()
[page] = webcrawler.crawl_site({serve({"/": ARTICLE("Kale")}).url!r}, auto_render=True)
print(page.as_dict()["rendered"], "playwright" in sys.modules)"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False False\n"


@pytest.mark.usefixtures("shared_browser")
def test_auto_render_runs_only_what_needs_it_and_the_state_remembers(serve, cli):
    routes = {"/": reply(html("/a", body=ARTICLE("Home")), ETag='"1"'), "/b": ARTICLE("Leeks")}
    routes |= {"/a": reply(FRAMED, ETag='"1"'), "/c": ARTICLE("Chard")}
    site = serve(routes | {"/app.js": script("app.innerHTML = '<h1>Kale</h1><a href=/c>C</a>'")})
    command = "crawl", site.url, "--auto-render", "--state=db", "--extra=markdown"
    assert cli(*command, "-w1", "-o", "one.jsonl").status == 0
    rows = read_jsonl("one.jsonl")
    assert [row["rendered"] for row in rows] == [False, True, False, False]
    assert rows[1]["markdown"].startswith("# Kale")
    assert cli("export", "db", "-o", "stored.jsonl").status == 0
    assert cli(*command, "--refresh", "-w8", "-o", "many.jsonl").status == 0
    assert read_jsonl("stored.jsonl") == read_jsonl("many.jsonl") == rows
    assert ["if-none-match" in site.seen(path)[1].headers for path in ("/", "/a")] == [True, False]


ROUTER = """const link = href => `<a href="${href}">to ${href}</a> `;
app.innerHTML = {
  "": "<h1 id=soil>Home</h1>" + ["#/", "#soil", "#/sowing", "#/sowing?id=further", "/old",
    "#/gone", "#/sowing#lost"].map(link).join(""),
  "#/sowing": "<h1>Sowing</h1><h2 id=further>Further</h2>" + link("#further"),
  "#!/tools": "<h1>Tools</h1><p>Oil them in winter.",
}[location.hash] ?? "<h1>Diese Seite gibt es nicht</h1>";"""


@pytest.mark.usefixtures("shared_browser")
def test_hash_routes_are_rows_files_and_places_in_a_check(serve, tmp_path):
    site = serve({"/": SHELL, "/app.js": script(ROUTER), "/old": redirect("/#!/tools")})
    outputs = {"markdown_dir": tmp_path / "md", "chunks": tmp_path / "chunks.jsonl"}
    result = check_site(site.url, auto_render=True, **outputs)
    assert sorted((x.target.removeprefix(site.url), x.error[:8]) for x in result.broken) == [
        ("/#/gone", "soft 404"),
        ("/#/sowing#lost", "missing "),
    ]
    files = sorted(path.stem.partition("~")[0] for path in tmp_path.rglob("*.md"))
    assert (files, result.summary.pages) == (["index", "sowing", "tools"], 5)
    urls = {row["url"].removeprefix(site.url) for row in read_jsonl(outputs["chunks"])}
    assert urls == {"/#soil", "/#/sowing", "/#!/tools"}
    assert not any("#" in seen.path for seen in site.log)


def test_which_links_are_routes(serve):
    hrefs = ["#soil", "/b#tools", "#/", "#!", "#/a", "#!/b", "#/a?id=further", "#/a?id=7", "#/a#x"]
    site = serve({"/": html(*hrefs, "#/c?utm_source=x")})

    def links(seed="/", **options):
        [page] = crawl_site(site.url + seed, max_depth=0, **options)
        return [url.removeprefix(site.url) for url in (page.url, *page.links)]

    routes = ["/#/a", "/#!/b", "/#/a?id=7", "/#/c"]
    assert links(auto_render=True) == ["/", "/", "/b", *routes]
    assert links("/#/a", auto_render=True) == ["/#/a", "/#/a", "/b", "/", *routes[1:]]
    assert links("/#/a") == ["/", "/", "/b"]


def test_a_book_whose_contents_are_also_in_a_frame_needs_no_browser(serve):
    sidebar = """<nav id=sidebar><mdbook-sidebar-scrollbox></mdbook-sidebar-scrollbox>
      <noscript><iframe src=/toc></iframe></noscript></nav>"""
    routes = {f"/{x}": f"{sidebar}<main>{ARTICLE(x or 'Home')}</main>" for x in ("", "a", "b")}
    site = serve(routes | {"/toc": html("/a", "/b")})
    pages = list(crawl_site(site.url, auto_render=True))
    assert site.local(pages) == ["/", "/toc", "/a", "/b"]
    assert not any(page.facts.rendered or page.facts.shortfall for page in pages)
