"""What a reused tab forgets, and how its requests go out."""

import json
import threading

import pytest

from tests.fetch.browsing import rendered, script
from tests.support import html, in_turn, redirect, reply, silence
from webcrawler import crawl_site

pytestmark = pytest.mark.usefixtures("shared_browser")

LOOKS_AND_LEAVES = """<body><script>(async () => {
  const folder = await navigator.storage.getDirectory();
  const found = {
    name, local: localStorage.length, session: sessionStorage.length, cookie: document.cookie,
    history: history.length, state: history.state, referrer: document.referrer, scrollY,
    global: typeof mark, caches: await caches.keys(), databases: await indexedDB.databases(),
    files: await Array.fromAsync(folder.keys()), locks: (await navigator.locks.query()).held,
    workers: (await navigator.serviceWorker.getRegistrations()).length,
  };
  const write = () => {
    name = window.mark = localStorage.mark = sessionStorage.mark = document.cookie = "mark=1";
  };
  write();
  onpagehide = onunload = write;
  history.pushState("mark", "", "?mark");
  navigator.locks.request("mark", () => new Promise(() => {}));
  await caches.open("mark");
  await folder.getFileHandle("mark", {create: true});
  await new Promise(done => indexedDB.open("mark").onsuccess = done);
  await ServiceWorkerContainer.prototype.register.call(navigator.serviceWorker, "/worker.js")
    .catch(() => {});
  document.title = JSON.stringify(found);
  document.body.innerHTML = "<p id=done style=height:1000px>" + "Some text. ".repeat(9);
})()</script>"""


def test_no_page_finds_what_an_earlier_one_left_in_its_tab(serve, shared_browser):
    routes = {"/": LOOKS_AND_LEAVES, "/a": LOOKS_AND_LEAVES, "/worker.js": script("")}
    site, other = serve(routes), serve(routes)
    seeds = [site.url + "/", site.url + "/#/route", other.url + "/a", site.url + "/a"]
    pages = crawl_site(seeds, render=True, max_depth=0, max_workers=1, wait_for="#done")
    first, *later = (json.loads(page.title) for page in pages)
    assert (first["name"], first["local"], first["caches"]) == ("", 0, [])
    assert later == [first] * 3
    assert len(shared_browser.contexts) == 1


def test_data_is_asked_for_by_each_page_though_a_browser_might_cache_it(serve):
    page = "<script>fetch('/data').then(x => x.text()).then(x => document.title = x)</script>"
    answers = (reply(text, Cache_Control="max-age=1000") for text in ("First", "Second"))
    site = serve({"/": page, "/a": page, "/data": in_turn(*answers)})
    pages, _ = rendered(site, ["/", "/a"], max_workers=1)
    assert [page.title for page in pages.values()] == ["First", "Second"]


def test_a_popup_is_a_link_and_does_not_outlive_its_page(serve):
    looks = "<script>document.title = open('', 'popup').mark ?? 'new'</script>"
    site = serve({"/": "<script>open('', 'popup').mark = 'old'; open('/b')</script>", "/a": looks})
    pages, _ = rendered(site, ["/", "/a"], max_workers=1)
    assert (pages["/"].links, pages["/a"].title) == ([f"{site.url}/b"], "new")
    assert not site.seen("/b")


ASKS = """<main></main><script>Promise.all([...Array({}).keys()].map(n => fetch("/part?" + n)))
  .then(all => document.querySelector("main").innerHTML = `<p>${{all.length}} parts`)</script>"""


def slowly(seconds, body=""):
    return lambda request: (threading.Event().wait(seconds), reply(body)(request))


def test_requests_take_turns_and_their_wait_is_not_the_pages_time(serve, monkeypatch):
    monkeypatch.setattr("webcrawler.fetch.visit.SETTLE_SECONDS", 2)
    site = serve({"/": ASKS.format(12)} | {f"/part?{n}": slowly(0.2) for n in range(12)})
    pages, notes = rendered(site, ["/"], per_host=1)
    assert (pages["/"].markdown, notes, site.peak["requests"]) == ("12 parts\n", [], 1)


def test_pages_and_what_scripts_load_share_the_limit(serve):
    plain = [f"/plain/{n}" for n in range(8)]
    routes = {"/": html("/a", "/b", *plain), "/a": ASKS.format(6), "/b": ASKS.format(6)}
    routes |= {f"/part?{n}": slowly(0.05) for n in range(6)}
    site = serve(routes | dict.fromkeys(plain, slowly(0.2, "<p>Plain")))
    pages = list(crawl_site(site.url, auto_render=True, per_host=3))
    assert ([page.markdown for page in pages[1:3]], site.peak["requests"]) == (["6 parts\n"] * 2, 3)


def test_a_request_that_stays_open_gives_up_its_slot(serve, monkeypatch):
    monkeypatch.setattr("webcrawler.fetch.subrequests.OPEN_SECONDS", 0.2)
    monkeypatch.setattr("webcrawler.fetch.visit.SETTLE_SECONDS", 1)
    page = "<script>fetch('/open')</script>" + ASKS.format(1)
    site = serve({"/": page, "/open": silence, "/part?0": ""})
    assert rendered(site, ["/"], per_host=1)[0]["/"].markdown == "1 parts\n"
    assert site.seen("/open")[0].answered is None


def allowing_any_origin(body, type="text/javascript"):
    def answer(request):
        cors = {"Access_Control_Allow_Origin": request.headers.get("Origin", [])}
        reply(body, type=type, Access_Control_Allow_Headers="authorization", **cors)(request)

    return answer


def test_redirects_to_other_origins_are_as_the_fetch_standard_says(serve):
    last = serve({"/m.js": allowing_any_origin("window.ran = 'ran'"), "/closed": "Secret"})
    last.routes["/open"] = allowing_any_origin("Data")
    cdn = serve({"/m.js": redirect(f"{last.url}/m.js", Access_Control_Allow_Origin="*")})
    page = f"""<script type=module src={cdn.url}/m.js></script><script type=module>
      const get = (...args) => fetch(...args).then(x => x.text(), () => "refused");
      document.title = [window.ran, await get("/closed"),
        await get("/open", {{headers: {{Authorization: "Bearer t"}}}})]</script>"""
    site = serve({"/": page} | {x: redirect(last.url + x) for x in ("/closed", "/open")})
    assert rendered(site, ["/"])[0]["/"].title == "ran,refused,Data"
    assert last.seen("/m.js")[0].headers["origin"] == "null"
    assert not any("authorization" in seen.headers for seen in last.log)


def test_a_preflight_goes_to_the_server(serve):
    api = serve(default=allowing_any_origin("Data"))
    page = f"""<script>fetch("{api.url}/", {{headers: {{Authorization: "Bearer t"}}}})
      .then(x => x.text()).then(text => document.title = text)</script>"""
    assert rendered(serve({"/": page}), ["/"])[0]["/"].title == "Data"
    assert [x.headers.get("authorization") for x in api.log] == [None, "Bearer t"]


def test_a_script_that_is_made_for_each_request_is_not_kept(serve):
    codes = (f"document.title = '{x}'" for x in ("First", "Second"))
    answers = (reply(x, type="text/javascript", Cache_Control="no-store") for x in codes)
    page = "<script src=/a.js></script>"
    site = serve({"/": page, "/a": page, "/a.js": in_turn(*answers)})
    pages, _ = rendered(site, ["/", "/a"], max_workers=1)
    assert [page.title for page in pages.values()] == ["First", "Second"]
