"""`Request`s as seeds and from `follow`."""

import datetime
import gzip
import json
import os
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path
from urllib.parse import parse_qsl, quote, quote_plus

import pytest
import requests
from warcio.archiveiterator import ArchiveIterator

from tests.support import (
    COMMAND,
    Handler,
    after,
    html,
    in_turn,
    raw,
    read_jsonl,
    redirect,
    reply,
    silence,
)
from webcrawler import Page, Request, crawl_site, search_site

JSON = "application/json"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def echo(request):
    said = {"method": request.command, "body": request.body.decode()}
    said |= {name.lower(): value for name, value in request.headers.items()}
    reply(json.dumps(said), type=JSON)(request)


def from_home(*chosen):
    return lambda page: chosen if page.depth == 0 else None


def shop(prices=None):
    """An API of three pages, each with two products. Every page also lists the first product."""

    def search(request):
        n = json.loads(request.body).get("cursor", 0)
        hits = [
            {"url": f"/p/{i}", "price": (prices or {}).get(i, 10 * n + i)} for i in (n, n + 3, 0)
        ]
        reply(json.dumps({"hits": hits, "cursor": (n + 1) % 3}), type=JSON)(request)

    products = {f"/p/{i}": redirect(f"/p/{i}/", 301) for i in range(6)}
    return {"/api": search, **products, **{f"{path}/": html(title=path) for path in products}}


def through_shop(page):
    if page.url.endswith("/api"):
        found = page.json()
        yield from (Request(hit["url"], context={"price": hit["price"]}) for hit in found["hits"])
        if found["cursor"]:
            yield Request("/api", json={"cursor": found["cursor"]})


def scraped(site, **options):
    pages = crawl_site(Request(f"{site.url}/api", json={}), follow=through_shop, **options)
    return [(page.url.removeprefix(site.url), page.status, page.context) for page in pages]


SHOP_ROWS = [
    row
    for n in range(3)
    for row in [
        ("/api", 200, None),
        *((f"/p/{n}", 301, None), (f"/p/{n}/", 200, {"price": 11 * n})),
        *((f"/p/{n + 3}", 301, None), (f"/p/{n + 3}/", 200, {"price": 11 * n + 3})),
    ]
]


@pytest.mark.parametrize(
    "options",
    [{"max_workers": 1}, {}, {"processes": 2}, {"state": "s.db"}, {"dedupe": "no-query"}],
    ids=str,
)
def test_the_rows_and_contexts_are_the_same_however_it_runs(serve, options):
    site = serve(shop())
    assert scraped(site, **options) == SHOP_ROWS
    assert len(site.paths) == len(SHOP_ROWS)


def test_on_a_cluster(serve):
    distributed = pytest.importorskip("distributed")
    site = serve(shop())
    settings = {"processes": False, "n_workers": 1, "dashboard_address": None}
    with distributed.Client(**settings) as client:
        assert scraped(site, cluster=client) == SHOP_ROWS


@pytest.mark.parametrize("passed", range(1, 12, 2))
def test_contexts_outlast_a_resume(serve, passed):
    site = serve(shop())
    seed = Request(f"{site.url}/api", json={}, idempotent=True)

    def follow(page):
        for request in through_shop(page):
            request.idempotent = True
            yield request

    with crawl_site(seed, follow=follow, state="s.db") as crawl:
        list(zip(range(passed), crawl, strict=False))
    pages = crawl_site(seed, follow=follow, state="s.db")
    assert [(x.url.removeprefix(site.url), x.status, x.context) for x in pages] == SHOP_ROWS


@pytest.mark.parametrize("context", [0, False, "", [], {}, 1.5, {"é": [None]}])
def test_any_json_value_is_a_context(serve, context):
    site = serve({"/": html("/a"), "/a": html()})
    for _ in range(2):  # The second time from the file.
        first, linked = crawl_site(Request(site.url, context=context), state="s.db")
        assert (first.context, type(first.context), linked.context) == (
            context,
            type(context),
            None,
        )


def test_the_first_in_order_gives_the_context_even_if_it_has_none(serve):
    site = serve(default=html())
    chosen = {"/1": ["/x", Request("/y", context=1)], "/2": [Request(x, context=2) for x in "xy"]}
    seeds = [f"{site.url}/1", f"{site.url}/2"]
    pages = crawl_site(seeds, follow=lambda page: chosen.get(page.url.removeprefix(site.url)))
    assert [page.context for page in pages] == [None, None, None, 1]


def test_what_is_sent(serve):
    site = serve({"/?a=1&q=%C3%A9+x&q=2": echo, "/": echo})
    seeds = [
        Request(f"{site.url}/?a=1", params={"q": ["é x", 2], "no": None}, headers={"X-A": "mine"}),
        Request(site.url, data={"a": "é"}),
        Request(site.url, data={"a": "é"}, headers={"X-A": "the same request"}),
        Request(site.url, json=[]),
        Request(site.url, method="post"),
    ]
    said = [page.json() for page in crawl_site(seeds, headers={"x-a": "all"})]
    assert [(x["method"], x["body"], x.get("content-type"), x["x-a"]) for x in said] == [
        ("GET", "", None, "mine"),
        ("POST", "a=%C3%A9", "application/x-www-form-urlencoded", "all"),
        ("POST", "[]", JSON, "all"),
        ("POST", "", None, "all"),
    ]


@pytest.mark.parametrize("status", [301, 302, 303, 307, 308])
def test_redirects_are_a_browsers(serve, status):
    other = serve({"/": echo})
    site = serve({"/near": redirect("/", status), "/far": redirect(other.url, status), "/": echo})
    seeds = [Request(site.url + x, data="a", headers={"X-A": "1"}) for x in ("/near", "/far")]
    _, near, _, far = crawl_site(seeds)
    sent = ("POST", "a") if status > 303 else ("GET", "")
    assert [(x["method"], x["body"], x.get("x-a")) for x in (near.json(), far.json())] == [
        (*sent, "1"),
        (*sent, None),
    ]


def test_a_post_that_redirects_to_its_own_url_is_no_loop(serve):
    site = serve({"/": in_turn(redirect("/", 303), html(title="Done"))})
    pages = list(crawl_site(Request(site.url, data="a", context=1)))
    assert [(x.error, x.title, x.context) for x in pages] == [(None, None, None), (None, "Done", 1)]


def test_a_request_that_redirects_to_a_known_page_ends_there(serve):
    site = serve({"/": html(), "/add": redirect("/")})
    pages = crawl_site(site.url, follow=from_home(Request("/add", data="a", context=1)))
    assert [(page.status, page.context) for page in pages] == [(200, None), (302, 1)]
    assert "already a row" in pages.summary.notes[0]


@pytest.mark.parametrize("is_resumed", [False, True])
def test_a_shared_results_page_shows_the_search_whose_context_it_has(serve, is_resumed):
    asked = []

    def find(request):
        asked.append(request.body.decode())
        redirect("/results", 303)(request)

    site = serve({"/find": find, "/results": lambda x: reply(html(title=asked[-1]))(x)})
    seeds = [Request(f"{site.url}/find", data=word, context=word) for word in "abc"]
    if is_resumed:
        with crawl_site(seeds, state="s.db") as crawl:
            next(iter(crawl))
    _, *rows = crawl_site(seeds, state="s.db", max_workers=1)
    assert [(x.context, x.title) for x in rows] == [("a", "a"), ("b", None), ("c", None)]


def test_the_posts_after_the_first_go_together(serve):
    together = after(threading.Barrier(2), html())
    site = serve({"/find": in_turn(html(), together)})
    seeds = [Request(f"{site.url}/find", data=word) for word in "abc"]
    assert [page.status for page in crawl_site(seeds)] == [200] * 3


def test_its_redirect_is_no_action_either(serve):
    site = serve({"/": html(), "/cart/delete": redirect("/cart/delete/", 307)}, default=echo)
    follow = from_home(Request("/cart/delete", data="a"))
    *_, last = crawl_site(site.url, follow=follow, cookies={"a": "b"})
    assert last.json()["body"] == "a"


def test_a_ban_is_noticed_where_every_url_is_a_request(serve):
    answers = [*[html(title="Open")] * 3, *[reply("", 403)] * 9, html(title="Open")]
    site = serve({"/robots.txt": ""}, default=in_turn(*answers))
    seeds = [Request(f"{site.url}/{n}", context=n) for n in range(20)]
    pages = crawl_site(seeds, max_workers=1)
    assert [(page.status, page.context) for page in pages] == [(200, n) for n in range(20)]


def test_a_post_that_an_expired_session_turned_away_is_an_error(serve):
    sessions = set()

    def log_in(request):
        sessions.add("s=1")
        is_sent = request.command == "POST"
        form = "<form method=post><input name=u><input type=password name=p></form>"
        (redirect("/", Set_Cookie="s=1") if is_sent else reply(form))(request)

    def inside(request):
        is_known = request.headers["Cookie"] in sessions and request.path == "/"
        sessions.difference_update(["s=1"] * (request.path == "/pay"))
        (reply("<a href=/logout>Sign out</a>") if is_known else redirect("/login"))(request)

    site = serve({"/login": log_in, "/": inside, "/pay": inside})
    login = {"login": f"{site.url}/login", "login_fields": {"u": "a", "p": "b"}}
    _, paid = crawl_site(site.url, follow=from_home(Request("/pay", data="a")), **login)
    assert ("session had expired" in paid.error, len(site.seen("/pay"))) == (True, 1)


def test_leaving_the_loop_loses_no_answer_to_a_post(serve):
    both = threading.Barrier(2)
    site = serve({"/first": after(both, html()), "/pay": after(both, html(title="Paid"))})
    seeds = [f"{site.url}/first", Request(f"{site.url}/pay", data="a")]
    with crawl_site(seeds, state="s.db") as crawl:
        next(iter(crawl))
    assert [page.title for page in crawl_site(seeds, state="s.db")] == [None, "Paid"]


@pytest.mark.parametrize(
    ("body", "is_secret"),
    [
        ({"data": {"user[password]": "a"}}, True),
        ({"data": {"q": '{"api_key": 12}'}}, True),
        ({"data": "<Password>a</Password>"}, True),
        ({"data": 'name="pwd"\r\n\r\na\r\n--'}, True),
        ({"data": {"ctl00$txtPassword": "", "secretary": "Ann", "passengers": 2}}, False),
        ({"json": {"password": None, "q": "forgot my password"}}, False),
    ],
)
def test_which_bodies_hold_a_password(body, is_secret):
    assert Request("/", **body).has_password == is_secret


def test_the_rules_apply_but_it_is_no_trap_or_action(serve):
    loop = "/a" * 40
    routes = {"/": html("/posts/1/delete"), "/robots.txt": reply("User-agent: *\nDisallow: /no")}
    site, other = serve(routes, default=html()), serve()
    urls = ["/no", "/skip", other.url, "/posts/1/delete", loop]
    chosen = [Request(url, data=body) for url in urls for body in (None, "a")]
    crawl = crawl_site(site.url, follow=from_home(*chosen), exclude="skip$", cookies={"a": "b"})
    assert site.local(crawl) == ["/", "/posts/1/delete", "/posts/1/delete", loop, loop]
    assert crawl.summary.skipped == {"robots": 1, "excluded": 1, "scope": 1}
    assert not other.log


def test_any_body_is_read(serve):
    site = serve({"/png": reply(b"\x89PNG", type="image/png"), "/no": reply("[1]", 400, JSON)})
    image, refusal = crawl_site([Request(f"{site.url}/png"), Request(f"{site.url}/no", json={})])
    assert (image.body, refusal.json()) == (b"\x89PNG", [1])
    with pytest.raises(ValueError, match="is not JSON"):
        image.json()


@pytest.mark.parametrize(
    ("failure", "idempotent", "times"),
    [
        (reply("", 500), False, 1),
        (raw(b""), False, 1),
        (reply("", 500), True, 2),
        (reply("", 429), False, 2),
        (reply("", 503), False, 2),
    ],
)
def test_a_post_is_sent_again_only_if_it_was_not_taken(serve, failure, idempotent, times):
    site = serve({"/": html(), "/pay": in_turn(failure, html())})
    follow = from_home(Request("/pay", data="a", idempotent=idempotent))
    _, paid = crawl_site(site.url, follow=follow, max_workers=1)
    assert (len(site.seen("/pay")), paid.error is None) == (times, times == 2)


def test_posts_that_are_all_refused_are_not_sent_again_as_if_banned(serve):
    site = serve({"/": in_turn(html(), reply("", 403))}, default=reply("", 403))
    follow = from_home(*(Request("/pay", data=str(n)) for n in range(12)))
    assert len(list(crawl_site(site.url, follow=follow, patience=1))) == 13
    assert len(site.seen("/pay")) == 12


KILLED = """
import sys
from webcrawler import Request, crawl_site
def follow(page):
    if page.depth == 0:
        return [Request("/slow", data="1"), Request("/quick", data="2"), Request("/last", data="3")]
    return page.json() if page.url.endswith("quick") else None
options = dict(follow=follow, state="s.db", max_workers=2, retry_failed=len(sys.argv) > 2)
for page in crawl_site(sys.argv[1], **options):
    print(page.url.rpartition("/")[2], page.status)
"""


def test_after_a_kill_no_post_is_repeated_and_no_answer_lost(serve):
    routes = {"/quick": reply('["/found"]', type=JSON)}
    routes |= {path: in_turn(silence, html()) for path in ("/slow", "/last")}
    site = serve(routes, default=html())
    command = [sys.executable, "-c", KILLED, site.url]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        site.wait_for(lambda: site.seen("/last"))
        process.kill()
    rows = subprocess.check_output(command, text=True).splitlines()
    assert rows == [" 200", "slow None", "quick 200", "last None", "found 200"]
    assert sorted(site.paths) == ["/", "/found", "/last", "/quick", "/slow"]
    assert "None" not in subprocess.check_output([*command, "retry"], text=True)
    assert len(site.seen("/quick")) == 1


def test_secrets_reach_the_site_and_no_file(serve):
    form = (
        "<form method=post action=/in><input name=u value=ann><input type=password name=k></form>"
    )
    gate = threading.Event()
    site = serve({"/": form, "/in": html(), "/key": after(gate, html()), "/json": html()})

    def follow(page):
        if page.depth == 0:
            yield page.form_request(fields={"k": "hunter-one"})
            yield Request("/json", json={"password": "hunter-two"})
            yield Request("/key", headers={"Authorization": "Bearer hunter-three"})

    options = {"follow": follow, "state": "s.db", "max_workers": 1, "warc": "a.warc.gz"}
    with crawl_site(site.url, **options) as crawl:
        next(page for page in crawl if page.url.endswith("/json"))
    gate.set()
    *_, waiting = crawl_site(site.url, **options)
    assert "goes to no state file" in waiting.error
    with open("a.warc.gz", "rb") as file:
        archived = b"".join(
            x.raw_stream.read() for x in ArchiveIterator(file, no_record_parse=True)
        )
    assert b"POST /in" in archived
    assert b"hunter" not in archived + Path("s.db").read_bytes()
    assert sys.platform == "win32" or os.stat("s.db").st_mode & 0o077 == 0


@pytest.mark.parametrize("way", ["login", "form", "json"])
@pytest.mark.parametrize("spell", [str, quote, quote_plus])
def test_a_password_that_a_header_echoes_reaches_no_file(serve, way, spell):
    password = "hunter two!"
    form = "<form method=post action=/in><input type=password name=k></form>"
    answer = reply("<p>Welcome", x_got=f"k={spell(password)}", x_author="Ann")
    site = serve({"/": form, "/in": answer})

    def follow(page):
        if page.depth == 0 and way == "form":
            yield page.form_request(fields={"k": password})
        elif page.depth == 0:
            yield Request("/in", json={"password": password})

    files = {"state": "s.db", "warc": "a.warc.gz"}
    if way == "login":
        crawl = crawl_site(f"{site.url}/in", login=site.url, login_fields={"k": password}, **files)
    else:
        crawl = crawl_site(site.url, follow=follow, **files)
    assert list(crawl)[-1].headers["x-author"] == "Ann"
    assert b"hunter" not in Path("s.db").read_bytes()
    assert b"hunter" not in gzip.decompress(Path("a.warc.gz").read_bytes())


def test_refresh_changes_export_and_warc(serve):
    site = serve(shop())
    scraped(site, state="s.db", warc="a.warc.gz")
    with open("a.warc.gz", "rb") as file:
        sent = [x.content_stream().read() for x in ArchiveIterator(file) if x.rec_type == "request"]
    assert [body for body in sent if body] == [b"{}", b'{"cursor": 1}', b'{"cursor": 2}']
    site.routes |= shop({4: 99})
    assert ("/p/4/", 200, {"price": 99}) in scraped(site, state="s.db", refresh=True)
    changes = subprocess.run([*COMMAND, "changes", "s.db", "--format=jsonl"], capture_output=True)
    [change] = map(json.loads, changes.stdout.splitlines())
    assert (change["change"], change["url"]) == ("changed", f"{site.url}/api")
    subprocess.run([*COMMAND, "export", "s.db", "-o", "rows.jsonl"], check=True)
    assert [x["url"] for x in read_jsonl("rows.jsonl")] == [site.url + x[0] for x in SHOP_ROWS]
    with closing(sqlite3.connect("s.db")) as connection:
        assert connection.execute("SELECT count(*) FROM pages").fetchone() == (len(SHOP_ROWS),)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"data": "a", "json": {}}, "not both"),
        ({"context": {1, 2}}, "context must be a JSON value"),
        ({"context": {1: 2}}, "context must be a JSON value"),
        ({"context": datetime.date(2020, 1, 1)}, "context must be a JSON value"),
        ({"context": float("nan")}, "context must be a JSON value"),
        ({"json": {"a": object()}}, "not JSON serializable"),
        ({"data": iter([b"a"])}, "fields, text or bytes"),
        ({"headers": {"A": "b\r\nC: d"}}, "header"),
        ({"method": "GET /x"}, "method"),
    ],
)
def test_bad_input_is_refused_at_once(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        Request("http://x.test/", **arguments)


FORMS = """<form id=a action=/find><input name=q value=old><input type=hidden name=t value=1></form>
<form id=b method=post><input type=checkbox name=c value=1 checked><input type=checkbox name=c
value=2><input name=q><button name=go value=1>Go</button><button id=x name=go value=2
formaction=/other>Other</button></form><form id=c><input type=password name=p value=x></form>"""


def test_a_form_is_sent_as_a_browser_would():
    page = Page("http://x.test/dir/?old", html=f"<meta charset=windows-1251>{FORMS}")
    assert page.form_request(fields={"q": "я"}).url == "http://x.test/find?q=%FF&t=1"
    plain = page.form_request("#b", {"c": [1, 2], "q": None, "__EVENTTARGET": "next"})
    assert (plain.url, plain.body) == (page.url, b"c=1&c=2&__EVENTTARGET=next")
    assert (plain.headers["Origin"], plain.headers["Referer"]) == ("http://x.test", page.url)
    assert page.form_request("#b", {"c": False}).body == b"q="
    pressed = page.form_request("#b", button="#x", context=3)
    assert (pressed.url, pressed.context) == ("http://x.test/other", 3)
    assert parse_qsl(pressed.body.decode()) == [("c", "1"), ("go", "2")]


@pytest.mark.parametrize(("is_ticked", "body"), [(True, b"c=0&c=1"), (False, b"c=0")])
def test_a_checkbox_leaves_its_hidden_twin_in_place(is_ticked, body):
    form = "<form method=post><input type=hidden name=c value=0><input type=checkbox name=c value=1"
    page = Page("http://x.test/", html=f"{form} {'' if is_ticked else 'checked'}>")
    assert page.form_request(fields={"c": is_ticked}).body == body


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"fields": {"q": {"a": 1}}}, "'q' takes text"),
        ({"selector": "#z"}, "no form matches '#z'"),
        ({"selector": "form["}, "no CSS selector"),
        ({"button": "#x"}, "no submit button"),
        ({"selector": "#c"}, "password into its URL"),
    ],
)
def test_a_form_that_cannot_be_sent(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        Page("http://x.test/", html=FORMS).form_request(**arguments)


def test_a_page_within_the_site_is_told_the_origin(serve):
    def guarded(request):
        reply(html(), 200 if request.headers["Referer"] == f"{site.url}/" else 403)(request)

    site = serve({"/list?secret": html("/item"), "/item": guarded})
    assert [page.status for page in crawl_site(f"{site.url}/list?secret")] == [200, 200]
    assert "referer" not in site.seen("/list?secret")[0].headers


@pytest.mark.parametrize("part", ["params", "hooks", "adapters"])
def test_what_a_session_has_and_a_crawl_cannot_use_is_named(part):
    with requests.Session() as session:
        session.params = {"key": "k"} if part == "params" else {}
        session.hooks["response"] += [print] if part == "hooks" else []
        retries = 3 if part == "adapters" else 0
        session.mount("http://", requests.adapters.HTTPAdapter(max_retries=retries))
        with pytest.raises(ValueError, match=f"its own {part},"):
            crawl_site("http://x.test/", session=session)


def test_a_corpus_says_that_it_has_no_place_for_the_answer_to_a_post(serve):
    answers = (html(body=f"<h1>{x}</h1><p>All about {x}, at length.") for x in ("kelp", "dulse"))
    site = serve({"/": in_turn(*answers)})
    follow = from_home(Request("/", data="a"))
    crawl = crawl_site(site.url, follow=follow, chunks="c.jsonl", state="s.db")
    assert "dulse" in list(crawl)[1].chunks[0]["text"]
    assert ["kelp" in chunk["text"] for chunk in read_jsonl("c.jsonl")] == [True]
    assert (len(search_site("s.db", "kelp")), search_site("s.db", "dulse")) == (1, [])
    assert "Answers to POSTs are left out" in crawl.summary.notes[-1]


def test_a_post_after_a_head_keeps_its_body_and_its_answer(serve, monkeypatch):
    monkeypatch.setattr(Handler, "do_HEAD", Handler.do_GET, raising=False)
    site = serve({"/file": reply(), "/echo": lambda request: reply(request.body)(request)})
    seeds = [Request(f"{site.url}/file", method="HEAD"), Request(f"{site.url}/echo", data="kelp")]
    assert [page.body for page in crawl_site(seeds, max_workers=1)][1] == b"kelp"
