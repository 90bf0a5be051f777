import shutil
import signal
import sys

import psutil
import pytest

from tests.support import html, in_turn, redirect, reply, silence, started, wait_until_gone
from webcrawler import crawl_site

pytest.importorskip("playwright", reason="Playwright is not installed")
pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")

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
    children = psutil.Process(pid).children(recursive=True)
    return [child for child in children if child.name() in ("chromium", "node")]


def test_links_title_fields_and_markdown_come_from_the_rendered_page(app):
    pages = []
    for page in crawl_site(app.url, render=True, fields=["name=h1"], headers=["X-Key: k"]):
        pages.append(page)
        processes = browser_processes()
    assert app.local(pages) == ["/", "/a", "/b", "/c"]
    assert (pages[1].title, pages[1].fields) == ("At /a", {"name": "Drawn"})
    assert pages[1].markdown == "# Drawn\n"
    assert [len(app.seen(path)) for path in ("/", "/c", "/app.js")] == [1, 1, 1]
    assert all(seen.headers["x-key"] == "k" for seen in app.log)
    assert processes
    wait_until_gone(processes)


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


def test_a_plain_crawl_of_an_app_suggests_rendering(app):
    crawl = crawl_site(app.url)
    assert len(list(crawl)) == 1
    assert "--render" in crawl.summary.notes[0]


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


def test_wait_for_waits_and_every_page_has_a_deadline(serve):
    late = (
        "<script>setTimeout(() => document.body.innerHTML = '<a href=/x id=ok></a>', 700)</script>"
    )
    site = serve({"/": html("/late", "/spin", body="<p id=ok>"), "/late": late})
    site.routes["/spin"] = "<script>for (;;);</script>"
    pages = list(crawl_site(site.url, render=True, wait_for="#ok", timeout=5, per_host=1))
    assert site.local(pages) == ["/", "/late", "/spin", "/x"]
    assert "timed out" in pages[2].error


def test_a_browser_crash_is_survived(app):
    def crash(request):
        for process in browser_processes():
            if process.name() == "chromium" and process.parent().name() == "node":
                process.kill()
        request.close_connection = True

    app.routes["/api"] = in_turn(crash, app.routes["/api"])
    (page,) = crawl_site(app.url, render=True, max_depth=0, wait_for="h1")
    assert (page.title, len(app.seen("/api")) > 1) == ("At /", True)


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
    assert (status, '".[render]"' in err) == (2, True)
