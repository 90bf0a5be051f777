import signal
import sys
from pathlib import Path

import psutil
import pytest
from warcio.archiveiterator import ArchiveIterator

from tests.support import html, in_turn, redirect, reply, silence, started, wait_until_gone
from webcrawler import crawl_site
from webcrawler.fetch import installed

pytestmark = pytest.mark.skipif(not installed.is_installed(), reason="there is no browser")
in_shared_browser = pytest.mark.usefixtures("shared_browser")

SHELL = "<div id=app></div><script src=/app.js></script>"
APP = """
fetch("/api", {method: "POST", body: location.pathname}).then(r => r.json()).then(links => {
  document.title = "At " + location.pathname;
  app.innerHTML = "<h1>Drawn</h1>" + links.map(link => `<a href="${link}">${link}</a>`).join(" ");
});
"""


@pytest.fixture
def app(serve):
    def api(request):
        reply('["/a", "/b"]' if request.body == b"/" else "[]", type="application/json")(request)

    routes = {"/": SHELL, "/a": SHELL, "/b": "<script>location = '/c'</script>", "/c": ""}
    return serve({**routes, "/app.js": reply(APP, type="text/javascript"), "/api": api})


def browser_processes(pid=None):
    """The Playwright driver that started last, and all that it has started."""
    children = psutil.Process(pid).children()
    drivers = [child for child in children if "run-driver" in child.cmdline()]
    driver = max(drivers, key=psutil.Process.create_time)
    return [driver, *driver.children(recursive=True)]


def main_process():
    return next(x for x in browser_processes() if "chrom" in Path(x.exe()).name)


def test_links_title_fields_and_markdown_come_from_the_rendered_page(app, caplog):
    pages = []
    for page in crawl_site(app.url, render=True, fields=["name=h1"], headers=["X-Key: k"]):
        pages.append(page)
        processes = browser_processes()
        has_no_sandbox = "--no-sandbox" in main_process().cmdline()
    assert has_no_sandbox == ("without its sandbox" in caplog.text)
    assert app.local(pages) == ["/", "/a", "/b", "/c"]
    assert (pages[1].title, pages[1].fields) == ("At /a", {"name": "Drawn"})
    assert pages[1].markdown == "# Drawn\n"
    assert [len(app.seen(path)) for path in ("/", "/c", "/app.js")] == [1, 1, 1]
    assert all(seen.headers["x-key"] == "k" for seen in app.log)
    assert processes
    wait_until_gone(processes)


@in_shared_browser
def test_links_are_those_that_the_browser_would_show(serve, caplog):
    router = "history.replaceState(0, '', '/sub/'); document.write('<a href=rel>x</a>')"
    page = "<noscript><a href=/no>x</a></noscript>"
    page += "<script src=/a.js></script><script src=/b.js></script>"
    site = serve(
        {"/": page, "/a.js": in_turn(reply("", 503), reply(router, type="text/javascript"))}
    )
    (home,) = crawl_site(site.url, render=True, max_depth=0)
    assert home.links == [f"{site.url}/sub/rel"]
    assert "b.js: HTTP 404" in caplog.text


@in_shared_browser
def test_the_pages_own_requests_obey_the_address_guard(serve):
    inside = serve(address="127.0.0.2")
    script = f"""<img src="{inside.url}/"><link rel=preconnect href="{inside.url}"><script>
      const socket = new Promise(done => new WebSocket("ws{inside.url[4:]}/").onerror = done);
      Promise.allSettled([fetch("{inside.url}/"), fetch("/hop"), socket]).then(results => {{
        document.title = results.map(result => result.status);
        document.body.id = "done";
      }});</script>"""
    site = serve({"/": script, "/hop": redirect(inside.url)})
    (page,) = crawl_site(site.url, render=True, wait_for="#done")
    assert (page.title, inside.peak["connections"]) == ("rejected,rejected,fulfilled", 0)


@in_shared_browser
def test_wait_for_waits_and_every_page_has_a_deadline(serve):
    late = (
        "<script>setTimeout(() => document.body.innerHTML = '<a href=/x id=ok></a>', 700)</script>"
    )
    site = serve({"/": html("/late", "/spin", body="<p id=ok>"), "/late": late})
    site.routes["/spin"] = "<script>for (;;);</script>"
    pages = list(crawl_site(site.url, render=True, wait_for="#ok", timeout=4, per_host=1))
    assert site.local(pages) == ["/", "/late", "/spin", "/x"]
    assert "timed out" in pages[2].error


def test_a_browser_crash_is_survived(app):
    killed = []

    def crash(request):
        (browser := main_process()).kill()
        killed.append(browser)
        request.close_connection = True

    app.routes["/api"] = in_turn(crash, app.routes["/api"])
    (page,) = crawl_site(app.url, render=True, max_depth=0, wait_for="h1")
    assert (page.title, len(killed)) == ("At /", 1)


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_no_process_is_left_behind(app, number):
    app.routes["/api"] = silence
    with started("crawl", app.url, "--render") as process:
        app.wait_for(lambda: app.seen("/api"))
        processes = browser_processes(process.pid)
        process.send_signal(number)
        wait_until_gone(processes)
    assert processes


def test_without_playwright_or_a_browser_it_says_how_to_get_them(cli, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("PLAYWRIGHT_BROWSERS_PATH", str(tmp_path))
    assert "playwright install chromium" in cli("crawl", "http://127.0.0.1:1/", "--render").err
    monkeypatch.setitem(sys.modules, "playwright", None)
    status, _, err = cli("crawl", "http://127.0.0.1:1/", "--render")
    assert (status, "render] @ " in err) == (2, True)


def rendered(site, **options):
    (page,) = crawl_site(site.url, render=True, max_depth=0, **options)
    assert page.error is None
    return page


def paths(page):
    return [link.split("/", 3)[3] for link in page.links]


@in_shared_browser
def test_what_appears_on_scrolling_is_found_and_what_then_leaves_is_kept(serve):
    page = """<a id=first href=/first>x</a><div style=height:3000px></div><p id=middle>.</p>
      <div style=height:3000px></div>
      <div style="height:200px; overflow:auto"><p style=height:900px></p><p id=pane>.</p></div>
      <script>for (const p of [middle, pane]) new IntersectionObserver(async ([seen], watcher) => {
        if (!seen.isIntersecting) return;
        watcher.disconnect();
        document.getElementById("first")?.remove();
        p.innerHTML = `<a href=/${p.id}>${await (await fetch("/label")).text()}</a>`;
      }).observe(p)</script>"""
    assert paths(rendered(serve({"/": page, "/label": "x"}))) == ["middle", "pane", "first"]


@in_shared_browser
def test_a_page_that_grows_for_ever_is_taken_as_it_is_with_a_warning(serve, caplog, monkeypatch):
    monkeypatch.setattr("webcrawler.fetch.visit.SCROLL_SECONDS", 1)
    page = """<body><script>const grow = () => document.body.insertAdjacentHTML(
      "beforeend", `<p style=height:2000px><a href=/${document.links.length}>x</a>`);
      grow(); onscroll = grow</script>"""
    assert paths(rendered(serve({"/": page})))[:2] == ["0", "1"]
    assert "scrolling did not reach its end" in caplog.text


@in_shared_browser
def test_open_shadow_trees_are_read_as_they_are_shown(serve):
    page = """<div id=host><b slot=name>Kelp</b><i>Not shown</i></div><script>
      const root = host.attachShadow({mode: "open"});
      root.innerHTML = "<h1>About <slot name=name>nothing</slot></h1><p></p>";
      root.querySelector("p").attachShadow({mode: "open"}).innerHTML = "<a href=/deep>Deep</a>";
      </script>"""
    site = serve({"/": page})
    found = rendered(site, fields=["name=h1"])
    assert (paths(found), found.fields) == (["deep"], {"name": "About Kelp"})
    assert found.markdown == f"# About **Kelp**\n\n[Deep]({site.url}/deep)\n"


@in_shared_browser
def test_scripts_see_the_cookies_that_they_would_and_can_set_their_own(serve):
    other = serve(default=reply("", Access_Control_Allow_Origin="*"))
    page = f"""<script>document.cookie = "script=1";
      fetch("{other.url}/", {{credentials: "include"}});
      fetch("/api").then(() => document.title = document.cookie.split("; ").sort())</script>"""
    site = serve({"/": reply(page, Set_Cookie=["page=1", "secret=1; HttpOnly"])})
    site.routes["/api"] = reply("", Set_Cookie=["a=1", "b=1", "c=1; HttpOnly"])
    assert rendered(site, cookies={"lent": "1"}).title == "a=1,b=1,lent=1,page=1,script=1"
    sent = site.seen("/api")[0].headers["cookie"].split("; ")
    assert sorted(sent) == ["lent=1", "page=1", "script=1", "secret=1"]
    assert "lent" not in other.log[0].headers["cookie"]


@in_shared_browser
def test_a_module_that_redirects_imports_from_its_new_place(serve):
    script = {"type": "text/javascript"}
    routes = {"/": "<script type=module src=/app.js></script>", "/app.js": redirect("/v2/app.js")}
    routes["/v2/app.js"] = reply("import {t} from './dep.js'; document.title = t", **script)
    routes["/v2/dep.js"] = reply("export const t = 'Café'", **script)
    assert rendered(serve(routes)).title == "Café"


@in_shared_browser
def test_the_archive_holds_what_scripts_fetched_once_and_without_tokens(app, cli, tmp_path):
    app.routes["/c"] = """<script>fetch("/data"); fetch("/data");
      fetch("/save", {method: "POST", body: "csrf_token=SECRET"})</script>"""
    app.routes["/data"] = "Data"
    assert cli("crawl", app.url, "--render", "-o", "site.warc.gz").status == 0
    with (tmp_path / "site.warc.gz").open("rb") as file:
        requests = [
            (r.http_headers.protocol, r.http_headers.statusline.split()[0], r.raw_stream.read())
            for r in ArchiveIterator(file)
            if r.rec_type == "request"
        ]
    assert sorted(requests) == [
        *(("GET", path, b"") for path in ("/", "/a", "/app.js", "/b", "/c", "/data")),
        ("POST", "/api", b"/"),
        ("POST", "/api", b"/a"),
        ("POST", "/save", b""),
    ]


def test_a_headless_shell_comes_first_and_a_stub_is_passed_over(app, monkeypatch, tmp_path):
    stub = tmp_path / "chromium-headless-shell"
    stub.write_text(f"#!/bin/sh\ntouch {tmp_path}/tried; echo Install the snap >&2; exit 1\n")
    stub.chmod(0o755)
    if working := next(filter(None, installed.programs()), None):
        (tmp_path / "chromium").symlink_to(working)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    assert (rendered(app).title, (tmp_path / "tried").exists()) == ("At /", True)
