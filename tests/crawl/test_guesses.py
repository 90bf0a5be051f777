"""Ordinary pages that look like failures, and failures that only other responses reveal."""

import itertools

import pytest

from tests.crawl.test_verdicts import IDS, LOGIN, errors, garden, page
from tests.support import html, redirect, reply, rows
from webcrawler import check_site, crawl_site, mirror_site, read_page
from webcrawler.crawl import traps

BOX = "<div><form action=/in><input name=u><input type=password name=p></form></div>"
ANALYTICS = "<script async src=/stats.js></script><div id=banner></div><div></div>"
NOTICE = "<title>Wartung</title><p>Wegen Wartungsarbeiten geschlossen."


def small(heading, text, *links, more=""):
    return html(*links, title=heading, body=f"<h1>{heading}</h1><p>{text}</p>{more}")


@pytest.mark.parametrize(
    "text",
    [
        "Wir übernehmen Installation, Reparatur und Wartungsarbeiten.",
        "This project is in maintenance mode.",
        "We make sure that you are not a robot.",
    ],
)
@pytest.mark.parametrize("unknown", ["404", "home"])
def test_a_small_home_page_is_not_judged_by_its_words(serve, cli, text, unknown):
    home = "<meta charset=utf-8>" + small("Meier", text, "/a", "/b", "/index.html")
    routes = {"/": home, "/index.html": home, "/a": small("A", "Bäder."), "/b": small("B", "Gas.")}
    site = serve(routes | {"/robots.txt": ""}, default=reply(home) if unknown == "home" else None)
    assert errors(pages := list(crawl_site(site.url))) == {}
    assert (len(pages), cli("check", site.url).status) == (4, 0)


@pytest.mark.parametrize(
    ("heading", "text"),
    [
        ("Pool closed for maintenance", "It opens again on Monday."),
        ("Access Denied", "The key lacks this scope."),
        ("Bad Gateway", "The upstream service did not answer."),
        ("ORA-00942: table or view does not exist", "Check the schema."),
        ("Just a moment", "A poem."),
    ],
)
@pytest.mark.parametrize("links", [[], ["/"], ["/", "/item/", "/item?print=1"]])
def test_one_small_page_is_a_page_whatever_it_says(serve, cli, tmp_path, heading, text, links):
    item = small(heading, text, *links)
    site = serve({"/": html("/item")} | dict.fromkeys(["/item", "/item/", "/item?print=1"], item))
    assert errors(crawl_site(site.url)) == {}
    assert cli("check", site.url).status == 0
    mirror_site(site.url, tmp_path / "copy")
    assert any(text in file.read_text() for file in tmp_path.glob("copy/item*.html"))


def test_a_contact_form_with_a_captcha_has_its_links_checked(serve, cli):
    form = "<form><textarea></textarea><div class=g-recaptcha></div></form>"
    contact = small("Contact", "Please confirm you are not a robot.", "/dead", more=form)
    about = [f"/contact?about={n}" for n in range(4)]
    site = serve({"/": html(*about)} | dict.fromkeys(about, contact))
    result = check_site(site.url)
    assert ([x.target for x in result.broken], result.unverified) == ([f"{site.url}/dead"], [])


@pytest.mark.parametrize("box", [BOX, BOX.replace("action=/in", "method=post")])
@pytest.mark.parametrize("title", ["Photo {}", "Photos"])
def test_pages_with_a_login_box_are_pages(serve, cli, box, title):
    photos = {
        f"/p/{n}": html("/", title=title.format(n), body=f"<img src=/{n}.jpg>{box}")
        for n in range(30)
    }
    site = serve({"/": html(*photos, body=box)} | photos | {f"/{n}.jpg": "" for n in range(30)})
    pages = list(crawl_site(site.url, extras="markdown"))
    assert (len(pages), errors(pages), all(x.markdown for x in pages)) == (31, {}, True)
    assert cli("check", site.url).status == 0


def test_unknown_urls_may_get_a_real_page(serve):
    posts = {f"/post/{n}": page(f"Post {n}", "<p>On kale.") for n in range(20)}
    blog = page("Blog", "<p>All that we wrote." + html(*posts))
    routes = garden(2) | posts | {"/": page("Home", html("/blog", "/gone")), "/robots.txt": ""}
    site = serve(routes | {"/blog": blog}, default=reply(blog))
    failed = [x for x in crawl_site(site.url) if x.error]
    assert (site.local(failed), len(site.paths)) == (["/gone"], 25)


def test_a_soft_404_that_says_so_is_broken_though_it_leads_on(serve):
    missing = page("Page not found", "<a href=/search>Search</a> <a href=more/>More</a>")
    routes = garden(2) | {"/search": page("Search"), "/robots.txt": ""}
    site = serve(routes | {"/p/1": page("One", html("/old/"))}, default=reply(missing))
    assert [x.target for x in check_site(site.url).broken] == [f"{site.url}/old/"]
    assert ("/search" in site.paths, len(site.paths) < 10) == (True, True)


def test_small_static_pages_need_no_browser(serve, cli):
    lesson = "We teach JavaScript on {}.".format
    routes = {f"/{day}": small(day, lesson(day), more=ANALYTICS) for day in ("Mon", "Tue")}
    routes["/Wed"] = f"<div id=app><p>{lesson('Wed')}</p></div>{ANALYTICS}"
    site = serve(routes | {"/": html(*routes)})
    assert errors(crawl_site(site.url, extras="markdown")) == {}


def test_seeds_that_differ_only_in_ids_and_times_are_no_ban(serve):
    text = "Parcel {0} left our depot in Hamburg on 2031-03-{1:02} at 10:{1:02}.".format
    site = serve({f"/t/{n}": small("Tracking", text(90_000_000 + n, n)) for n in range(30)})
    crawl = crawl_site([site.url + path for path in site.routes], patience=0.1)
    assert (errors(crawl), crawl.summary.pages, len(site.paths)) == ({}, 30, 30)


@pytest.mark.parametrize("status", [503, 429])
def test_the_answer_to_the_made_up_url_pauses_nothing(serve, status):
    site = serve(garden(5) | {"/robots.txt": ""}, default=reply("", status, Retry_After=60))
    crawl = crawl_site(site.url, max_time=20, per_host=1)
    assert (errors(crawl), crawl.summary.pages, crawl.summary.stopped) == ({}, 6, None)


ANUBIS = (
    "<title>Making sure that you are no bot</title><h1>One moment</h1><p>{}"
    "<script id=anubis_challenge type=application/json>{{}}</script><a href=/behind>Why?</a>"
).format("This server protects itself from scrapers by a proof of work. " * 26)


def test_a_vendors_mark_is_a_challenge_at_any_length(serve, cli, tmp_path):
    site = serve(garden(3))
    cli("crawl", site.url, "--chunks=c.jsonl")
    before = (tmp_path / "c.jsonl").read_text()
    site.routes = dict.fromkeys(site.routes, ANUBIS)
    assert read_page(site.url).error.startswith("blocked")
    assert cli("crawl", site.url, "--chunks=c.jsonl").status == 3
    assert ((tmp_path / "c.jsonl").read_text(), "/behind" in site.paths) == (before, False)


def test_an_article_may_quote_a_vendors_code(serve):
    code = "window._cf_chl_opt and anubis_challenge"
    article = small(
        "Challenges", f"Look for <code>{code}</code>.", more=f"<script>t='{code}'</script>"
    )
    assert read_page(serve({"/": article}).url).error is None


@pytest.mark.parametrize("workers", [1, 8])
def test_a_notice_at_several_urls_is_no_page_but_gives_its_links(serve, workers):
    notice = page("Wartung", "<p>Wegen Wartungsarbeiten geschlossen.<a href=/status>Status</a>")
    routes = garden(9) | {"/status": page("Status")} | {f"/p/{n}": notice for n in (2, 5, 8)}
    site = serve(routes)
    pages = list(crawl_site(site.url, max_workers=workers))
    assert site.local(x for x in pages if x.error) == ["/p/2", "/p/5", "/p/8"]
    assert site.local(pages)[-1] == "/status"


@pytest.mark.parametrize("limit", [{"max_pages": 5}, {"max_host_pages": 5}, {"max_depth": 1}, {}])
def test_looking_ahead_keeps_to_the_limits_and_outlasts_a_restart(serve, tmp_path, limit):
    site = serve(garden(9) | {"/p/2": NOTICE, "/p/7": NOTICE})
    alone = rows(crawl_site(site.url, max_workers=1, **limit))
    with crawl_site(site.url, state=tmp_path / "db", **limit) as crawl:
        list(itertools.islice(crawl, 4))
    assert rows(crawl_site(site.url, state=tmp_path / "db", **limit)) == alone
    assert {site.url + path for path in site.paths} == {row[0] for row in alone}
    assert sum(row[-1] is not None for row in alone) == (2 if len(alone) == 10 else 0)


@pytest.mark.parametrize("home", [NOTICE, LOGIN + "<a href=/forgot-password>?</a>"])
def test_a_seed_that_leads_nowhere_is_judged_by_its_looks(serve, cli, home):
    site = serve({"/": f"<meta charset=utf-8>{home}", "/forgot-password": page("Reset")})
    assert cli("crawl", site.url).status == cli("check", site.url).status == 3


def test_a_whole_site_behind_a_notice_with_links_passes_no_check(serve, cli):
    site = serve({"/robots.txt": ""}, default=reply(NOTICE + html("/status", "/contact")))
    assert (cli("crawl", site.url).status, cli("check", site.url).status) == (3, 1)


def test_a_redirect_to_a_login_form_that_the_menu_links_to_too(serve, cli):
    routes = garden(9) | {f"/p/{n}": redirect("/vhod") for n in range(9)}
    site = serve(routes | {"/": html("/vhod", *routes), "/vhod": LOGIN})
    assert cli("check", site.url).status == 3


def test_php_that_breaks_off_under_a_heading_is_an_outage(serve):
    error = "<b>Fatal error</b>:  Out of memory in <b>/a.php</b> on line <b>7</b><br />\n"
    site = serve(garden(3) | {"/p/2": garden(3)["/p/2"] + error})
    assert errors(crawl_site(site.url, retries=0)) == {"unavailable": 1}


@pytest.mark.parametrize(("number", "has_all"), [(lambda n: n * 7919, True), (None, False)])
def test_one_page_is_asked_for_again_before_its_pattern_is_cut(
    serve, tmp_path, monkeypatch, number, has_all
):
    def answer(request):
        n = int(request.path[6:] or 0)
        shown = number(n) if number else next(IDS) % 10**6
        reply(f"<p>Winner: {shown}</p>{html(f'/draw/{min(n + 1, 99)}')}")(request)

    monkeypatch.setattr(traps, "BUDGET", 60)
    monkeypatch.setattr("webcrawler.crawl.novelty.NEAR", 0)
    site = serve({"/robots.txt": "", "/webcrawlernosuchpage": reply("", 404)}, default=answer)
    seed, state = f"{site.url}/draw/0", tmp_path / "db"
    with crawl_site(seed, state=state) as crawl:
        list(itertools.islice(crawl, 70))
    paths = site.local(crawl_site(seed, state=state))
    assert ("/draw/99" in paths, len(site.paths) - len(paths)) == (has_all, 1)


@pytest.mark.parametrize(("status", "is_notice"), [(302, True), (301, False)])
def test_a_notice_to_which_several_urls_redirect_for_now(serve, cli, status, is_notice):
    routes = {f"/p/{n}": redirect("/wartung", status) for n in (1, 3)}
    site = serve(garden(9) | routes | {"/wartung": NOTICE})
    assert cli("check", site.url).status == is_notice


def test_one_notice_under_each_pages_own_title(serve):
    notice = page("Shop", "<p>Wegen Wartungsarbeiten geschlossen.")
    site = serve(garden(9) | {f"/p/{n}": f"<title>Bed {n}</title>{notice}" for n in (2, 3, 4)})
    assert errors(crawl_site(site.url)) == {"unavailable": 3}


def test_reports_of_outages_that_differ_in_their_dates_are_pages(serve):
    report = "<p>The service is temporarily unavailable. 2031-03-0{} 10:05".format
    site = serve(garden(9) | {f"/p/{n}": page("Incident", report(n)) for n in range(2, 9)})
    assert errors(crawl_site(site.url)) == {}


@pytest.mark.parametrize(("path", "is_login"), [("/login?to=%2Fa", True), ("/docs/login", False)])
def test_a_login_page_may_hold_errors_that_a_stylesheet_hides(serve, path, is_login):
    errors = "".join(
        f"<div class=off>Your key number {n} could not be read.</div>" for n in range(20)
    )
    form = "<form method=post><input name=u><input type=password name=p></form>"
    site = serve({"/": html(path, body="Welcome."), path: html("/", body=form + errors)})
    _, page = crawl_site(site.url)
    assert (page.error, page.facts.verdict == "login required") == (None, is_login)


def at_three_urls(serve, answer):
    routes = {f"/q/{n}": answer(n) for n in range(3)}
    return serve(garden(2) | routes | {"/p/1": page("List", html(*routes))})


@pytest.mark.parametrize(
    "content",
    [
        "<iframe src=//video.test/{0}></iframe>",
        "<div style='background: url(/{0}.jpg)'></div>",
        "<img src=/blank.gif data-src=/{0}.jpg>",
        "<img src=/thumb?file=IMG_{0}.jpg>",
        "<img src=/{0}.jpg>" * 5,
        "<a href=//files.test/{0}.pdf>Download</a>",
        "<p>Part 900012{0}",
        "<p>EUR 3.5{0}",
    ],
)
def test_what_stands_beside_a_login_box_tells_pages_apart(serve, content):
    site = at_three_urls(serve, lambda n: BOX + content.format(n))
    assert errors(crawl_site(site.url)) == {}


@pytest.mark.parametrize(
    ("body", "verdict"),
    [
        (BOX + "<img src=/captcha?r=7731{0}><a href=/p/0#{0}>Help</a> 10:0{0}", "login required"),
        ("<form><input autocomplete=username><button>Go on</button></form>", "login required"),
        ("<title>Access Denied</title>Reference 18.5ac3f1e{0}.170{0}-FRA", "blocked"),
        ("<link href=/_fs-ch-1/assets/styles.css rel=stylesheet>", "blocked"),
        (page("Product not found", "<p>/q/{0} may have been removed."), "soft 404"),
        (page("Nothing found", "<p>No post has this tag."), None),
        (page("Help", "<h2 id=anubis_challenge>The element</h2>"), None),
        (page("", "<p>I get Fatal error: no memory ({0}).") + "<footer>Forum</footer>", None),
        ("<meta name=robots content=noindex><p>Parcel 1Z999AA1012{0} has arrived.", None),
    ],
)
def test_a_notice_or_a_page_at_three_urls(serve, body, verdict):
    site = at_three_urls(serve, body.format)
    assert errors(crawl_site(site.url)) == ({verdict: 3} if verdict else {})


def test_a_hidden_record_may_show_the_id_in_its_url(serve):
    parcel = "<meta name=robots content=noindex><p>1Z999AA10123 has arrived." + ANALYTICS
    assert read_page(serve({"/1Z999AA10123": parcel}).url + "/1Z999AA10123").error is None


def test_a_soft_404_that_the_menu_links_to(serve):
    menu = "<a href=#main>Skip</a><nav><a href=/>Home</a><a href=/jobs>Jobs</a></nav>"
    site = serve({"/": menu + "Welcome.", "/robots.txt": ""}, default=reply(menu + "Sivua ei ole."))
    assert errors(crawl_site(site.url)) == {"soft 404": 1}


@pytest.mark.parametrize(("text", "status"), [("Palaamme pian.", 3), ("Part 900012{}", 0)])
def test_a_check_that_mostly_gets_one_bare_page_does_not_pass(serve, cli, text, status):
    routes = garden(5) | {f"/p/{n}": text.format(n) for n in range(1, 5)}
    assert cli("check", serve(routes).url).status == status


def test_a_lone_page_about_an_error_is_a_page(serve):
    site = serve({"/404": "<h1>404 Not Found</h1><p>The server has no such resource."})
    assert read_page(f"{site.url}/404").error is None
