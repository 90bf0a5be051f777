"""The examples in the README and in docs/ work as written, against the demo site."""

import doctest
import json
import re
import shlex
import sqlite3
from contextlib import closing
from functools import partial
from pathlib import Path
from urllib.parse import parse_qsl

import pytest
import yaml

from tests.support import html, reply, write_files
from webcrawler.cli.main import webcrawler
from webcrawler.demo import serve_demo

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLE = re.compile(r"^```(sh|python|pycon|sql)\n(.*?)^```", re.MULTILINE | re.DOTALL)


# What a recipe prints, by a word in it. The other examples print URLs of the demo site.
PRINTED = {
    "FakeWeb": "4 calls",
    "DataFrame": r"\n0 +\S+/p/1 +Kelp +4.0\n1 +\S+/p/2 +Dulse +5.0\n$",
    "with_prices": "^Kelp 3\nDulse 4\n$",
    "next_cursor": r"^\['Kelp'\]\n\['Dulse'\]\n$",
    "searches": "^kelp Found kelp\ndulse Found dulse\n$",
    "post_back": "^Row 1\nRow 2\nRow 3\n$",
    "Bearer": r"^\[1\]\n\[2\]\n$",
    "requests.Session": "^200 Orders\n$",
}


@pytest.fixture
def shop(serve, monkeypatch):
    def log_in(request):
        is_right = request.body == b"user=reader&password=secret"
        (reply(Set_Cookie="session=1") if is_right else reply(status=403))(request)

    def orders(request):
        is_known = request.headers["Cookie"] == "session=1"
        (reply(html(title="Orders")) if is_known else reply(status=401))(request)

    def cursors(request):
        is_first = not json.loads(request.body)
        found = {"hits": ["Kelp" if is_first else "Dulse"], "cursor": is_first and "b"}
        api(json.dumps(found))(request)

    def search(request):
        fields = dict(parse_qsl(request.body.decode()))
        form = "<form id=search method=post><input type=hidden name=t value=1><input name=q></form>"
        reply(html(title=f"Found {fields['q']}") if fields.get("t") else form)(request)

    def stock(request):
        fields = dict(parse_qsl(request.body.decode()))
        n = int(fields["__VIEWSTATE"]) + 1 if fields.get("__EVENTTARGET") == "grid$next" else 1
        link = """<a class=next href="javascript:__doPostBack('grid$next','')">&gt;</a>"""
        state = f"<input type=hidden name=__VIEWSTATE value={n}>"
        reply(f"<form method=post>{state}<table><td>Row {n}</table>{link * (n < 3)}</form>")(
            request
        )

    tokens = []

    def grant(request):
        tokens.append(f"token-{len(tokens)}")
        api(json.dumps({"token": tokens[-1], "expires_in": 0}))(request)

    def with_unused_token(text):
        def answer(request):
            token = request.headers["Authorization"].removeprefix("Bearer ")
            is_fresh = token == tokens[-1]
            tokens.append(None)
            (api(text) if is_fresh else reply(status=401))(request)

        return answer

    monkeypatch.setenv("SHOP_PASSWORD", "secret")
    product = "<main class=details><h1>{}</h1><p class=price>{}</main>".format
    api = partial(reply, type="application/json")
    routes = {
        "/products": "<a class=product href=/p/1>x</a><p class=pager><a href=?page=2>2</a>",
        "/products?page=2": "<a class=product href=/p/2>x</a><a href=/about>About</a>",
        "/p/1": product("Kelp", 4),
        "/p/2": product("Dulse", 5),
        "/offers": "".join(f"<p class=card><a href=/p/{n}>x</a><b>{n + 2}</b>" for n in (1, 2)),
        "/api/search": cursors,
        "/search": search,
        "/stock.aspx": stock,
        "/token": grant,
        "/api/orders": with_unused_token('{"orders": [1], "next": "?page=2"}'),
        "/api/orders?page=2": with_unused_token('{"orders": [2], "next": null}'),
    }
    return serve(routes | {"/login": log_in, "/orders": orders})


def text_of(page):
    return page.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "page", [page for page in PAGES if EXAMPLE.search(text_of(page))], ids=lambda page: page.name
)
def test_the_examples_run(page, cli, capsys, shop):
    with serve_demo() as origin:
        text = text_of(page).replace("http://127.0.0.1:8000", origin)
        for language, code in EXAMPLE.findall(text.replace("https://shop.example", shop.url)):
            assert language == "pycon" or "example.com" not in code, "it would leave loopback"
            if language == "sh":
                for line in code.splitlines():
                    finds_breakage = "check" in line and "--baseline" not in line
                    assert cli(*shlex.split(line)[1:]).status == finds_breakage, line
            elif language == "python":
                exec(code, {})
                expected = next((PRINTED[key] for key in PRINTED if key in code), re.escape(origin))
                assert re.search(expected, capsys.readouterr().out, re.DOTALL), code
            elif language == "sql":
                with closing(sqlite3.connect("crawl.db")) as connection:
                    assert all(connection.execute(line).fetchall() for line in code.splitlines())
            else:
                session = doctest.DocTestParser().get_doctest(code, {}, page.name, None, 0)
                assert doctest.DocTestRunner().run(session).failed == 0


def test_the_readmes_commands_work_on_the_demo_site(cli):
    commands = re.findall(r"`webcrawler ([^`]*(?:example\.com|\.db)[^`]*)`", text_of(PAGES[0]))
    with serve_demo() as origin:
        lines = [shlex.split(line.replace("example.com", origin)) for line in commands]
        assert [cli(*line).status for line in lines] == [0, 1, *[0] * 9]


def test_the_readmes_output_is_real(cli):
    with serve_demo() as origin:
        text = text_of(PAGES[0]).replace("http://127.0.0.1:8000", origin)
        session = re.search("```console\n(.*?)```", text, re.DOTALL)[1]
        for example in session.split("$ webcrawler ")[1:]:
            command, _, shown = example.partition("\n")
            _, out, err = cli(*shlex.split(command))
            pattern = ".*".join(map(re.escape, shown.strip().split("...")))
            assert re.match(pattern, out + err, re.DOTALL), command


def test_the_config_file_and_the_workflow_are_valid(cli):
    config = re.search("```toml\n(.*?)```", text_of(ROOT / "docs/usage.md"), re.DOTALL)[1]
    workflow = re.search("```yaml\n(.*?)```", text_of(ROOT / "docs/check.md"), re.DOTALL)[1]
    steps = [step.get("run", "") for step in yaml.safe_load(workflow)["jobs"]["check"]["steps"]]
    [command] = [step for step in steps if step.startswith("webcrawler")]
    files = {"webcrawler.toml": config, "known.jsonl": ""}
    write_files(Path(), files | {"public/index.html": html("https://example.com/docs/gone")})
    status, out, _ = cli(*command.split()[1:])
    assert (status, out.startswith("::error file=public/index.html,line=1::")) == (1, True)


def test_the_flags_that_the_manual_names_exist():
    known = {flag for c in webcrawler.commands.values() for p in c.params for flag in p.opts}
    for page in PAGES:
        named = re.findall(r"`(?:webcrawler [^`]*?)?(--[a-z-]+)", text_of(page))
        assert set(named) <= {*known, "--help"}, page.name


def test_links_between_the_pages_lead_somewhere():
    for page in PAGES:
        for name, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", text_of(page)):
            target = page.parent / name if name else page
            assert target.exists(), (page.name, name)
            if anchor:
                headings = re.findall(r"^#+ (.*)", text_of(target), re.MULTILINE)
                slugs = [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
                assert anchor in slugs, (page.name, anchor)
