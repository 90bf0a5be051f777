"""Logging in by a form, staying logged in, and acting on nothing."""

import logging
from urllib.parse import parse_qs

import pytest

from tests.support import html, read_jsonl, redirect, reply, run_route
from webcrawler import CrawlError, crawl_site

PASSWORD = " hünter2&="
FORM = """<title>Log in</title><form action=/search><input name=q></form>
<form method=post action="/session"><input type=hidden name=csrf value=t><input name=user>
<input type=password name=pw><button name=go value=1>Log in</button></form>"""
FIELDS = {"user": "me", "pw": PASSWORD}
REFUSALS = {"redirect": redirect("/login?next=x"), "form": FORM, "403": reply("No", 403)}
REFUSALS["foreign form"] = "<h1>Вход</h1><form><input name=u><input type=password></form>"
REFUSALS["foreign redirect"] = redirect("/vhod")
REFUSALS["sign-on"] = redirect("https://sso.test/realms/staff/protocol/x/auth?client_id=wiki")


class App:
    """Twelve articles behind a login. A session ends after `lifetime` pages."""

    def __init__(self, serve, refusal="redirect", lifetime=999, offers_sign_out=True, public=()):
        self.sessions, self.logins, self.lifetime = {}, 0, lifetime
        self.refusal, self.public = REFUSALS[refusal], public
        out = "<a href=/bye>Sign out</a>" * offers_sign_out
        self.pages = {
            f"/{n}": html(title=f"Article {n}", body=f"<p>Text {n}</p>{out}") for n in range(12)
        }
        self.pages["/"] = html(*self.pages, title="Home", body=out)
        routes = {"/login": reply(FORM, Set_Cookie="pre=1"), "/login?next=x": FORM}
        routes["/vhod"] = REFUSALS["foreign form"]
        self.site = serve({**routes, "/robots.txt": "", "/session": self.log_in}, default=self.show)
        self.login = {"login": f"{self.site.url}/login", "login_fields": FIELDS}

    def log_in(self, request):
        sent = {name: values[0] for name, values in parse_qs(request.body.decode()).items()}
        if sent != {"csrf": "t", "go": "1", **FIELDS} or "pre=1" not in request.headers["Cookie"]:
            return reply(FORM)(request)
        self.logins += 1
        self.sessions[cookie := f"sid=SESSION{self.logins}"] = self.lifetime
        return redirect("/done", 303, Set_Cookie=cookie)(request)

    def show(self, request):
        cookie = next((c for c in self.sessions if c in (request.headers["Cookie"] or "")), None)
        if request.path != "/done" and request.path not in self.public:
            if not self.sessions.get(cookie):
                return run_route(self.refusal, request)
            self.sessions[cookie] -= 1
        return run_route(self.pages.get(request.path, ""), request)

    def cookie(self):
        self.sessions["sid=GIVEN"] = self.lifetime
        return ["--header", "Cookie: sid=GIVEN"]


ARTICLES = ["Home", *(f"Article {n}" for n in range(12))]


@pytest.mark.parametrize("processes", [1, 2])
def test_the_form_is_sent_with_its_hidden_fields_and_no_secret_is_kept(
    serve, cli, tmp_path, monkeypatch, caplog, processes
):
    app = App(serve)
    caplog.set_level(logging.DEBUG)
    monkeypatch.setenv("PW", PASSWORD)
    login = ["--login", app.login["login"], "--login-field=user=me", "--login-field=pw=env:PW"]
    files = ["--state=db", "-oa.jsonl", "-oa.warc.gz", "-oa.html", f"--processes={processes}"]
    status, _, err = cli("crawl", app.site.url, *login, *files)
    assert [row["title"] for row in read_jsonl(tmp_path / "a.jsonl")] == ARTICLES
    assert (status, app.logins, "action: 1" in err, app.site.seen("/bye")) == (0, 1, True, [])
    kept = b"".join(path.read_bytes() for path in tmp_path.iterdir()) + (err + caplog.text).encode()
    assert (b"nter2" in kept, b"SESSION" in kept) == (False, False)


@pytest.mark.parametrize(
    ("fields", "answer", "cause"),
    [
        (["user=me", "pw=wrong"], None, "did not accept"),
        (["user=me", "pw=wrong"], reply("Wrong password."), "did not accept"),
        (["user=me", "pw=wrong"], redirect("/login"), "did not accept"),
        (["user=me", "pw=wrong"], reply("", 401), "HTTP 401"),
        (["name=me", "pw=wrong"], None, "the first has user, pw"),
    ],
)
def test_a_failed_login_is_exit_3_before_any_crawl(serve, cli, tmp_path, fields, answer, cause):
    app = App(serve)
    app.site.routes["/session"] = answer or app.log_in
    (tmp_path / "kept.txt").write_text("kept")
    login = ["--login", app.login["login"], *(f"--login-field={field}" for field in fields)]
    status, _, err = cli("crawl", app.site.url, *login, "-o", "kept.txt")
    assert (status, cause in err, "wrong" in err, app.site.seen("/")) == (3, True, False, [])
    assert (tmp_path / "kept.txt").read_text() == "kept"


def test_the_fields_go_to_no_other_host(serve):
    app, other = App(serve), serve()
    app.site.routes["/login"] = FORM.replace("/session", f"{other.url}/session")
    with pytest.raises(CrawlError, match="another host"):
        list(crawl_site(app.site.url, **app.login))
    assert other.log == []


@pytest.mark.parametrize("refusal", REFUSALS)
@pytest.mark.parametrize(("offers", "public"), [(True, ()), (False, ()), (False, ["/"])])
def test_an_expired_session_is_renewed(serve, refusal, offers, public):
    app = App(serve, refusal, lifetime=6, offers_sign_out=offers, public=public)
    assert [page.title for page in crawl_site(app.site.url, **app.login)] == ARTICLES
    assert 2 <= app.logins <= 4


def test_a_site_that_shows_less_to_strangers_is_noticed_too(serve):
    app = App(serve, lifetime=8)
    app.refusal = html(title="Teaser")
    assert [page.title for page in crawl_site(app.site.url, per_host=1, **app.login)] == ARTICLES


@pytest.mark.parametrize("refusal", REFUSALS)
@pytest.mark.parametrize("offers", [True, False])
def test_pages_that_need_other_rights_are_no_expiry(serve, cli, refusal, offers):
    app = App(serve, refusal, offers_sign_out=offers)
    app.pages |= dict.fromkeys(["/0", "/4", "/5", "/6", "/7"], app.refusal)
    titles = [page.title for page in crawl_site(app.site.url, **app.login)]
    assert (len(set(ARTICLES) - set(titles)), app.logins <= 3) == (5, True)
    assert cli("crawl", app.site.url, *app.cookie()).status == 0


@pytest.mark.parametrize("refusal", REFUSALS)
@pytest.mark.parametrize(("lifetime", "public"), [(0, ()), (0, ["/"]), (5, ())])
def test_without_a_login_an_expiry_stops_the_crawl_and_replaces_nothing(
    serve, cli, tmp_path, refusal, lifetime, public
):
    app = App(serve, refusal, offers_sign_out=not public, public=public)
    command = ["crawl", app.site.url, *app.cookie(), "--state=db", "--markdown-dir=md", "--refresh"]
    good = cli(*command).out
    files = {path: path.read_text() for path in tmp_path.rglob("*.md")}
    app.sessions["sid=GIVEN"] = lifetime
    status, _, err = cli(*command)
    assert (status, "session has expired" in err, cli("export", "db").out) == (3, True, good)
    assert {path: path.read_text() for path in tmp_path.rglob("*.md")} == files
    app.cookie()
    assert cli(*command)[:2] == (0, good)
    assert cli("changes", "db")[:2] == (0, "")


ACTING = """<a href=/logout>x</a><a href=/go>x</a><a href="/p?id=1&csrf_token=a">x</a>
<a href=/p/2 data-method=delete>x</a><a href=/p/3 onclick="return confirm('Sure?')">x</a>
<a href=/x/4>Delete</a><a href=/wiki/Delete>Delete</a><a href=/blog/how-to-log-out>Log out</a>"""


def test_links_that_act_are_followed_only_when_not_logged_in_or_when_told_to(serve):
    site = serve({"/": ACTING, "/go": redirect("/account/delete")}, default="")
    crawl = crawl_site(site.url, auth=("me", "pw"), ignore_robots=True)
    assert site.local(crawl) == ["/", "/go", "/wiki/Delete", "/blog/how-to-log-out"]
    assert (len(set(site.paths)), crawl.summary.skipped) == (4, {"action": 6})
    assert len(list(crawl_site(site.url, auth=("me", "pw"), follow_actions=True))) == 10
    assert len(list(crawl_site(site.url))) == 10


@pytest.mark.usefixtures("shared_browser")
def test_a_rendered_page_acts_on_nothing(serve):
    script = """<script>Promise.allSettled([
      fetch("/logout"), fetch("/p/1", {method: "DELETE"}), fetch("/read", {method: "POST"}),
      fetch("/p", {method: "POST", headers: {"X-CSRF-Token": "a"}}),
    ]).then(() => { document.body.innerHTML = "<a id=ok href=/sign-out>x</a>" })</script><body>"""
    site = serve({"/": script}, default="")
    list(crawl_site(site.url, auth=("me", "pw"), render=True, wait_for="#ok"))
    assert site.paths == ["/", "/read"]
