"""Responses that are not what their status says: challenges, outages, soft 404s, logins, bans."""

import itertools
import threading
from collections import Counter

import pytest

from tests.support import html, redirect, reply, run_route
from webcrawler import CrawlError, check_site, crawl_site, mirror_site
from webcrawler.model import task
from webcrawler.model.task import MADE_UP_NAME

IDS = itertools.count(0x8A3F00C0FFEE0000)
NAV = "<nav><a href=/>Home</a><a href=/p/0>First</a><a href=/p/1>Second</a></nav>"
LOGIN = "<title>Вход</title><form action=/vhod><input name=u><input type=password></form>"
WORDS = ["kale", "leek", "beans", "peas", "sage", "dill", "mint", "chard"]


def page(title, body=""):
    return f"<title>{title}</title>{NAV}<main><h1>{title}</h1>{body}</main>"


def garden(size=20):
    prose = "<p>Sow {0} in rows, water the {0} well, and lift the {0} before the frost. ".format
    routes = {f"/p/{n}": page(f"Bed {n}", prose(WORDS[n % 8]) * 4) for n in range(size)}
    return routes | {"/": page("Home", html(*routes))}


def challenge(title, text):
    def answer(request):
        head = f"<title>{title}</title><meta name=robots content=noindex>"
        reply(f"<meta charset=utf-8>{head}<p>{text} {next(IDS):x}<script></script>")(request)

    return answer


def errors(pages):
    return Counter(page.error.partition(":")[0] for page in pages if page.error)


@pytest.fixture(autouse=True)
def _short_pauses(monkeypatch):
    monkeypatch.setattr(task, "LONGEST_BACKOFF", 0.02)


@pytest.mark.parametrize(
    ("answer", "status", "verdict"),
    [
        (challenge("Just a moment...", "Ray ID"), 200, "blocked"),
        (challenge("Hetkinen", "Tarkistamme selaintasi. Tunniste"), 200, "blocked"),
        (reply("", 202, x_amzn_waf_action="challenge"), 202, "blocked"),
        (reply(page("A page"), 403, cf_mitigated="challenge"), 403, "blocked"),
        (reply("<script>window._cf_chl_opt = {}</script>", 503), 503, "blocked"),
        ("<h1>Ellenőrzés</h1><form><div class=h-captcha></div></form>", 200, "blocked"),
        ("<h1>Down for maintenance</h1><a href=/>Home</a>", 200, "unavailable"),
        ("<meta charset=utf-8><h1>ただいまメンテナンス中です</h1>", 200, "unavailable"),
        ("<b>Fatal error</b>: Uncaught PDOException: SQLSTATE[HY000] [2002]", 200, "unavailable"),
        ("<body id=error-page><h1>Virhe tietokantayhteydessä</h1>", 200, "unavailable"),
        (
            f"{NAV}<nav>{html('/p/2', '/p/3')}</nav><b>Fatal error</b>: SQLSTATE[1]",
            200,
            "unavailable",
        ),
        (LOGIN, 200, "login required"),
    ],
)
def test_what_stands_in_a_pages_place_is_an_error_row(serve, answer, status, verdict):
    site = serve(garden(4) | {"/p/2": answer, "/p/3": answer})
    pages = list(crawl_site(site.url, extras="markdown"))
    assert errors(pages) == {verdict: 2}
    rows = [page.as_dict() for page in pages[3:]]
    assert [(row["status"], row["markdown"]) for row in rows] == [(status, None)] * 2


@pytest.mark.parametrize(
    "body",
    [
        "<h1>Access denied</h1>" + "<p>Just a moment: verify that you are human, it says. " * 30,
        "<h1>Down for maintenance</h1>" + "<p>What to tell visitors during an outage. " * 30,
        "<h1>Reading a stack</h1><pre>Traceback (most recent call last): KeyError</pre>",
        "<h1>Write to us</h1><form><textarea></textarea><div class=g-recaptcha></div></form>",
        "<aside><form action=/in><input type=password></form></aside><p>Short, and real.",
        "<script src=/cdn-cgi/challenge-platform/scripts/jsd/main.js></script><h1>Plain</h1>",
        "<form action=/in style='display: none'><input type=password></form><div id=app></div>",
        "<div><form action=/in><input type=password></form></div><div><h1>Kale</h1><p>Hardy.",
        "<form action=/join><input type=password><input type=password></form>",
        LOGIN.replace("/vhod", "/a"),
    ],
)
def test_a_page_about_such_things_is_a_page(serve, body):
    assert errors(crawl_site(serve({"/": html("/a"), "/a": body}).url)) == {}


def test_trust_status_guesses_nothing(serve):
    site = serve(garden(2) | {"/p/1": challenge("Just a moment...", "Id")})
    assert errors(crawl_site(site.url, trust_status=True)) == {}
    assert len(site.log) == 4


def test_a_challenge_is_not_tried_again_and_off_site_is_unverified(serve):
    other = serve(default=reply("<title>Just a moment...</title>", 503))
    site = serve(garden(3) | {"/p/1": html(other.url), "/p/2": challenge("Just a moment...", "")})
    result = check_site(site.url, external=True, ignore_robots=True)
    assert (result.broken, len(result.unverified), len(site.seen("/p/2"))) == ([], 2, 1)


@pytest.mark.parametrize("answer", [challenge("Just a moment...", "Id"), "Down for maintenance"])
def test_a_site_that_is_mostly_unseen_is_exit_3_and_displaces_no_crawl(serve, cli, answer):
    site = serve(garden())
    command = ["crawl", site.url, "--state=db", "--refresh", "--format=jsonl"]
    good = cli(*command).out
    site.routes |= {f"/p/{n}": answer for n in range(1, 20)}
    status, _, err = cli(*command)
    assert (status, "19 of 21 pages could not be seen" in err) == (3, True)
    assert cli("export", "db", "--format=jsonl").out == good
    site.routes |= garden()
    assert cli(*command)[:2] == (0, good)


def test_a_notice_in_any_language_is_told_by_what_the_page_was(serve, tmp_path):
    site = serve(garden(4))
    list(crawl_site(site.url, state=tmp_path / "db"))
    site.routes["/p/2"] = "<title>Huoltokatko</title><p>Palaamme pian."
    site.routes["/p/3"] = "<title>Bed 3</title><p>Fallow."
    assert errors(crawl_site(site.url, state=tmp_path / "db", refresh=True)) == {"unavailable": 1}


def banning(serve, answer, after, lasts=10**6):
    routes, count = garden(60), itertools.count()

    def route(request):
        is_banned = after <= next(count) < after + lasts
        run_route(answer if is_banned else routes.get(request.path, reply("", 404)), request)

    return serve(default=route)


BANS = [
    reply("", 403),
    challenge("Just a moment...", "Id"),
    "<title>Huoltokatko</title><p>Palvelu on juuri nyt suljettu. Palaamme pian.",
    redirect("/huolto"),
]


@pytest.mark.parametrize("answer", BANS)
def test_a_ban_that_passes_costs_no_page(serve, answer):
    pages = list(crawl_site(banning(serve, answer, after=20, lasts=25).url, per_host=1))
    assert sorted(page.title for page in pages) == sorted(
        ["Home", *map("Bed {}".format, range(60))]
    )


@pytest.mark.parametrize("answer", BANS)
@pytest.mark.parametrize("command", ["crawl", "check"])
def test_a_ban_that_lasts_is_exit_3(serve, cli, answer, command):
    site = banning(serve, answer, after=40)
    status, _, err = cli(command, site.url, "--patience=0.1")
    assert (status, "Gave up on" in err) == (3, True)


def test_a_closed_section_is_no_ban(serve):
    site = serve(garden(60) | {f"/p/{n}": reply("", 403) for n in range(10, 50)})
    assert errors(crawl_site(site.url)) == {"HTTP 403 Forbidden": 40}
    assert len(site.paths) <= 61 + 4


MISSING = {
    "plain": lambda request: reply("<h1>Page not found</h1>")(request),
    "templated": lambda request: reply(
        page("Hups", f"<p>Sivua {request.path} ei löydy.<p>Pyyntö {next(IDS):x}")
    )(request),
    "redirected": redirect("/virhe"),
}


@pytest.mark.parametrize("missing", MISSING)
@pytest.mark.parametrize("workers", [1, 8])
def test_a_soft_404_is_broken(serve, missing, workers):
    routes = garden(5) | {"/virhe": page("Hups"), "/robots.txt": ""}
    routes["/p/3"] += "<a href=/old/gone>Gone</a><img src=/gone.png><a href=/p/404>On 404s</a>"
    routes["/p/404"] = page("Page not found", "<p>What a 404 is.")
    site = serve(routes, default=MISSING[missing])
    broken = check_site(site.url, max_workers=workers).broken
    assert {finding.target.removeprefix(site.url) for finding in broken} == {
        "/old/gone",
        "/gone.png",
    }
    assert all(finding.error.startswith("soft 404") for finding in broken)
    assert len(site.seen(f"/{MADE_UP_NAME}")) == 1


@pytest.mark.parametrize("unknown", ["home", "to home", "to a real page", "shell"])
def test_an_answer_that_is_a_good_page_or_a_shell_proves_nothing(serve, unknown):
    routes = garden(3) | {"/shop": page("Shop", html("/shop/kale")), "/shop/kale": page("Kale")}
    routes["/p/2"] += html("/alias", "/old-shop")
    routes |= {"/old-shop": redirect("/shop"), "/robots.txt": ""}
    default = {
        "home": routes["/"],
        "to home": redirect("/"),
        "to a real page": redirect("/shop"),
        "shell": "<title>The garden app</title><div id=app></div><script src=/app.js></script>",
    }
    site = serve(routes, default=default[unknown])
    pages = list(crawl_site(site.url))
    assert (errors(pages), site.local(pages)[-1]) == ({}, "/shop/kale")


def test_the_made_up_url_keeps_to_robots_txt_and_the_scope(serve):
    routes = {"/docs/": page("Docs", html("a")), "/docs/a": page("Page A", "<p>Its text.")}
    site = serve(routes)
    list(crawl_site(f"{site.url}/docs/", scope="path"))
    assert [seen.path for seen in site.log if MADE_UP_NAME in seen.path] == [
        f"/docs/{MADE_UP_NAME}"
    ]
    site = serve(routes | {"/robots.txt": "User-agent: *\nAllow: /docs/\nDisallow: /"})
    assert len(list(crawl_site(f"{site.url}/docs/"))) == len(site.log) - 1 == 2


@pytest.mark.parametrize("status", [500, 502, 508])
@pytest.mark.parametrize("retries", [0, 2])
def test_a_small_server_is_not_overloaded_and_nothing_is_falsely_broken(serve, status, retries):
    routes, slots, refused = garden(150), threading.Semaphore(2), []

    def route(request):
        if not slots.acquire(blocking=False):
            refused.append(request.path)
            return reply("", status)(request)
        request.server.closing.wait(0.003)
        slots.release()
        return run_route(routes.get(request.path, reply("", 404)), request)

    result = check_site(serve(default=route).url, retries=retries)
    assert (result.broken, result.summary.statuses) == ([], {200: 151})
    assert 0 < len(refused) < 75


def test_check_goes_past_nofollow_also_after_a_crawl(serve, cli):
    staging = "<meta name=robots content=noindex,nofollow>"
    site = serve({"/": staging + html("/a"), "/a": staging + html("/dead")})
    assert cli("crawl", site.url, "--state=db").out.count("\n") == 1
    assert cli("check", site.url).status == cli("check", site.url, "--state=db").status == 1


@pytest.mark.parametrize(
    "home",
    [
        "<meta name=robots content='max-image-preview: none'><a href=/a>A</a>",
        reply(html("/a"), X_Robots_Tag="max-snippet:-1, max-image-preview: none"),
    ],
)
def test_none_as_a_value_is_no_rule(serve, home):
    pages = list(crawl_site(serve({"/": home, "/a": ""}).url, extras="seo"))
    assert [page.as_dict()["noindex"] for page in pages] == [False, False]


@pytest.mark.parametrize(
    ("routes", "cause"),
    [
        ({"/robots.txt": "User-agent: *\nAllow: /$\nDisallow: /"}, "robots.txt bars 20 URLs"),
        ({f"/p/{n}": redirect("/vhod") for n in range(20)}, "login required: 20"),
        ({f"/p/{n}": redirect("https://sso.test/auth?client_id=a") for n in range(20)}, "login"),
        ({f"/p/{n}": reply("", 403) for n in range(2, 20)}, "blocked: 18"),
    ],
)
def test_check_passes_only_what_it_saw(serve, cli, routes, cause):
    site = serve(garden() | {"/vhod": LOGIN} | routes)
    status, _, err = cli("check", site.url)
    assert (status, cause in err, "Nothing broken" in err) == (3, True, False)
    with pytest.raises(CrawlError, match=cause):
        check_site(site.url)
    site.routes["/"] += html("#nowhere")
    assert cli("check", site.url).status == 1


def test_check_with_cookies_that_have_expired(serve, cli):
    site = serve(garden() | {f"/p/{n}": redirect("/login") for n in range(20)} | {"/login": LOGIN})
    assert cli("check", site.url, "--header=Cookie: sid=old").status == 3


def test_a_few_closed_pages_fail_no_check(serve, cli):
    routes = {
        path: body + html(*(f"{path}/x{n}" for n in range(5))) for path, body in garden(30).items()
    }
    routes |= {"/p/5": reply("", 403), "/p/6": reply("", 403), "/p/7": redirect("/vhod")}
    site = serve(
        routes | {"/vhod": LOGIN, "/robots.txt": "User-agent: *\nDisallow: /*/x\nDisallow: /p/9"}
    )
    assert cli("check", site.url).status == 0


@pytest.mark.parametrize("answer", [reply("", 403), reply("", 500), redirect("/vhod")])
def test_a_link_on_a_page_that_was_not_seen_is_not_fixed(serve, cli, answer):
    site = serve(garden(5) | {"/p/3": html("/dead"), "/vhod": LOGIN})
    cli("check", site.url, "-o", "known.jsonl")
    site.routes["/p/3"] = answer
    assert check_site(site.url, baseline="known.jsonl").fixed == []


def test_login_forms_that_are_sent_to_their_own_address_pass_no_check(serve, cli):
    form = LOGIN.replace("action=/vhod", "method=post")
    site = serve(garden(3) | dict.fromkeys(["/p/0", "/p/1", "/p/2"], form))
    assert cli("check", site.url).status == 3
    assert cli("crawl", serve({"/": form}).url).status == 3


def test_a_notice_in_any_language_replaces_no_page_of_a_mirror(serve, tmp_path):
    site = serve(garden(3))
    mirror_site(site.url, tmp_path)
    site.routes["/p/1"] = "<title>Huoltokatko</title><h1>Palvelu on poissa</h1>"
    mirror_site(site.url, tmp_path)
    assert "leek" in (tmp_path / "p/1.html").read_text()


def test_a_header_that_echoes_a_credential_is_not_kept(serve):
    site = serve({"/": reply("<p>Kale", x_echo="Bearer open-sesame", x_author="Ann")})
    [home] = crawl_site(site.url, headers={"Authorization": "Bearer open-sesame"})
    assert (home.headers.get("x-echo"), home.headers.get("x-author")) == (None, "Ann")
