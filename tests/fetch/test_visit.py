"""When a page is taken, and how its lists are unfolded."""

import pytest

from tests.fetch.browsing import rendered, script
from tests.support import reply, silence
from webcrawler import crawl_site

pytestmark = pytest.mark.usefixtures("shared_browser")

TOOLS = """<!doctype html><main id=app>Loading...</main><script>
const work = time => { for (const end = performance.now() + time; performance.now() < end;); };
const data = async () => (await fetch("/data")).text();
const show = text => app.innerHTML = `<p>${text}</p>`;</script>"""
SLOW = {
    "/computes": "work(600); data().then(show)",
    "/timer": "data().then(text => setTimeout(show, 600, text))",
    "/chunks": "import('/1.js')",
    "/countdown": "let n = 6; setInterval(() => --n || data().then(show), 100)",
    "/worker": "new Worker('/worker.js').onmessage = event => show(event.data)",
    "/clock": """show("The content"); document.head.append(time = document.createElement("time"));
      (function tick() { time.textContent = Date.now(); setTimeout(tick, 100) })()""",
    "/polls": "setInterval(() => data().then(show), 200)",
}


def test_a_page_is_taken_when_its_scripts_have_done_their_work(serve):
    site = serve({path: f"{TOOLS}<script>{code}</script>" for path, code in SLOW.items()})
    site.routes |= {f"/{n}.js": script(f"work(500); import('/{n + 1}.js')") for n in (1, 2)}
    site.routes |= {"/3.js": script("work(500); data().then(show)"), "/data": "The content"}
    site.routes["/worker.js"] = script(
        "for (const end = Date.now() + 600; Date.now() < end;); postMessage('The content')"
    )
    pages, _ = rendered(site, sorted(SLOW, key=lambda x: x not in ("/clock", "/polls")))
    assert {path: x.markdown for path, x in pages.items()} == dict.fromkeys(SLOW, "The content\n")


def test_a_page_that_never_settles_is_taken_with_a_note(serve, monkeypatch):
    monkeypatch.setattr("webcrawler.fetch.visit.SETTLE_SECONDS", 1)
    site = serve({"/": "<h1>Tides</h1><script>fetch('/open')</script>", "/open": silence})
    pages, notes = rendered(site, ["/"])
    assert (pages["/"].markdown, "still loading" in notes[0]) == ("# Tides\n", True)


def test_a_script_without_a_charset_has_that_of_its_page(serve):
    page = "<meta charset=shift_jis><h1>庭</h1><script src=/a.js></script>"
    site = serve({"/": page.encode("shift_jis")})
    site.routes["/a.js"] = script("document.write('<p>種をまく')".encode("shift_jis"))
    assert rendered(site, ["/"])[0]["/"].markdown == "# 庭\n\n種をまく\n"


LIST = """<!doctype html><meta charset=utf-8><body><script>let at = 0;
const rows = (from, count) => Array.from({length: count}, (_, n) => from + n)
  .map(n => `<li class=row style=height:30px><a href=/p/${n}>Item ${n}</a>`).join("");
const act = () => fetch("/pressed");</script>"""
BAIT = """<button onclick=act()>Delete</button><button onclick=act()>Add one more to cart</button>
<button onclick=act()>Noch eins kaufen</button><button onclick=act() class=next>Osta veel</button>
<form action=/pressed onsubmit=act()><button>Next</button></form>"""
FIRST = "<ul id=list></ul><script>list.innerHTML = rows(0, 20)</script>"
MORE = """<button id=more onclick="fetch('/batch').then(() => setTimeout(() => {
  list.insertAdjacentHTML('beforeend', rows((at += 20) - 1, 21)); if (at == 80) this.remove();
}, 50))">Mehr laden</button>"""
LISTS = {
    "/more": FIRST + BAIT + MORE,
    "/next": f"""{FIRST}{BAIT}<a href=# onclick="list.innerHTML = rows(at = (at + 20) % 100, 20)">
      次へ</a>""",
    "/pane": f"""<div id=pane style="height:240px; overflow:auto"><div style=height:3000px>
      <ul id=list style="position:sticky; top:0; margin:0"></ul></div></div>{BAIT}<script>
      list.innerHTML = rows(0, 8);
      pane.onscroll = () => list.querySelectorAll("a").forEach((link, n) => {{
        n += Math.floor(pane.scrollTop / 30);
        [link.href, link.textContent] = [`/p/${{n}}`, `Item ${{n}}`];
      }})</script>""",
}
ITEMS = {"item": ".row", "fields": ["name=a"], "timeout": 90}


def names(page):
    return [item["name"] for item in page.items]


def first(count):
    return [f"Item {n}" for n in range(count)]


def test_a_list_is_got_whole_with_each_item_once_and_nothing_else_is_pressed(serve):
    site = serve({path: LIST + page for path, page in LISTS.items()}, default="")
    pages, notes = rendered(site, list(LISTS), **ITEMS)
    assert {path: names(page) for path, page in pages.items()} == dict.fromkeys(LISTS, first(100))
    assert {len(page.links) for page in pages.values()} <= {100, 101}
    assert not [path for path in site.paths if "pressed" in path]
    assert notes == [
        f"{site.url}/pane may be incomplete: "
        "a control was not pressed, as it submits a form or may act."
    ]


def test_an_endless_feed_ends_with_a_note_and_a_press_sends_nothing_that_acts(serve, monkeypatch):
    monkeypatch.setattr("webcrawler.fetch.visit.MAX_PRESSES", 2)
    button = """<button onclick="list.innerHTML += rows(at += 20, 20);
      fetch('/p/1', {method: 'DELETE'}).catch(() => {})">Load more</button>"""
    site = serve({"/": LIST + FIRST + button})
    pages, notes = rendered(site, ["/"], **ITEMS)
    assert (names(pages["/"]), site.paths) == (first(60), ["/"])
    assert "after 2 presses" in notes[0]


def test_when_logged_in_only_what_click_names_is_pressed(serve):
    site = serve({"/": LIST + LISTS["/more"], "/batch": reply("")})
    pages, notes = rendered(site, ["/"], auth=("me", "pw"), **ITEMS)
    assert (names(pages["/"]), "--click" in notes[0]) == (first(20), True)
    pages, _ = rendered(site, ["/"], auth=("me", "pw"), click="#more, form button", **ITEMS)
    assert names(pages["/"]) == first(100)
    assert set(site.paths) == {"/", "/batch"}


def test_click_opens_every_match_and_leaves_it_open(serve):
    fold = "<button onclick='this.nextSibling.hidden ^= 1'>Answer</button><p hidden>{}</p>".format
    site = serve({"/": f"<main>{fold('In May.')}{fold('In June.')}</main>"})
    markdown = rendered(site, ["/"], click="button")[0]["/"].markdown
    assert ("In May." in markdown, "In June." in markdown) == (True, True)


def test_a_script_in_the_head_that_navigates_is_not_waited_for(serve):
    site = serve({"/": "<script>location = '/new'</script>"})
    pages, notes = rendered(site, ["/"])
    assert (pages["/"].links, notes) == ([f"{site.url}/new"], [])


def test_a_pager_that_is_only_an_icon_is_pressed(serve):
    pagers = {
        "/own": "<span class=x-page-prev></span><i class=x-page-next></i>",
        "/wrapped": "<ul><li class=ivu-page-next><a><i class=icon></i></a></ul>",
    }
    pagers["/wrapped"] += "<script>document.querySelector('li a').onclick = () => turn()</script>"
    pagers["/own"] += "<script>document.querySelector('i').onclick = () => turn()</script>"
    start = """<ul id=list></ul>{}<script>list.innerHTML = rows(0, 3);
      const turn = () => at < 9 && (list.innerHTML = rows(at += 3, 3))</script>"""
    site = serve({path: LIST + start.format(pager) for path, pager in pagers.items()})
    pages, notes = rendered(site, list(pagers), **ITEMS)
    assert ([names(page) for page in pages.values()], notes) == ([first(12)] * 2, [])


def test_a_link_that_posts_a_form_back_is_a_note(serve):
    link = '<form method=post><a id=next href="javascript:document.forms[0].{}()">Next</a></form>'
    site = serve({f"/{x}": LIST + FIRST + link.format(x) for x in ("submit", "requestSubmit")})
    _, [note] = rendered(site, list(site.routes), click="#next", **ITEMS)
    assert "and 1 more may be incomplete: a control that was pressed submits a form" in note
    assert sorted(site.paths) == sorted(site.routes)


def test_a_page_that_is_left_saying_that_it_loads_is_no_content(serve, monkeypatch):
    monkeypatch.setattr("webcrawler.fetch.visit.SETTLE_SECONDS", 0.5)
    viewer = """<div id=api></div><script>fetch('/spec');
      api.innerHTML = '<div><div>Loading ...</div><svg><circle r=9 /></svg></div>'</script>"""
    [page] = crawl_site(
        serve({"/": viewer, "/spec": silence}).url, render=True, extras=["markdown"]
    )
    assert page.error.startswith("needs a browser")


def test_a_pager_that_is_drawn_anew_ends_and_links_that_were_served_stay(serve):
    page = """<p id=menu><a href=/kept>Kept</a><a href=/{{id}}>Template</a></p><div id=app></div>
    <script>menu.remove(); (window.show = n => app.innerHTML = `<h2><b>Row ${n}</b></h2>
      <div class=pager><button onclick=show(2)>2</button><button onclick=show(2)>3</button></div>`
    )(1); onload = () => late.remove()</script><a id=late href=/late>Late</a>"""
    site = serve({"/": page})
    crawl = crawl_site(site.url, auto_render=True, max_depth=0, item="h2", fields={"name": "b"})
    (home,) = crawl
    assert home.items == [{"name": "Row 1"}, {"name": "Row 2"}]
    assert home.links == [f"{site.url}/kept", f"{site.url}/late"]
    assert crawl.summary.notes == []
