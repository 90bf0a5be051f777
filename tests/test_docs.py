"""The examples in the README and in docs/ work as written, against the demo site."""

import doctest
import re
import shlex
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from webcrawler.cli.main import webcrawler
from webcrawler.demo import serve_demo

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLE = re.compile(r"^```(sh|python|pycon|sql)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def text_of(page):
    return page.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "page", [page for page in PAGES if EXAMPLE.search(text_of(page))], ids=lambda page: page.name
)
def test_the_examples_run(page, cli, capsys):
    with serve_demo() as origin:
        for language, code in EXAMPLE.findall(
            text_of(page).replace("http://127.0.0.1:8000", origin)
        ):
            if language == "sh":
                for line in code.splitlines():
                    finds_breakage = "check" in line and "--baseline" not in line
                    assert cli(*shlex.split(line)[1:]).status == finds_breakage, line
            elif language == "python":
                exec(code, {})
                assert origin in capsys.readouterr().out
            elif language == "sql":
                with closing(sqlite3.connect("crawl.db")) as connection:
                    assert all(connection.execute(line).fetchall() for line in code.splitlines())
            else:
                session = doctest.DocTestParser().get_doctest(code, {}, page.name, None, 0)
                assert doctest.DocTestRunner().run(session).failed == 0


def test_the_readmes_commands_work_on_the_demo_site(cli):
    commands = re.findall(r"^webcrawler (.*example\.com.*)", text_of(PAGES[0]), re.MULTILINE)
    with serve_demo() as origin:
        # The demo has an off-site link, which a test must not follow.
        lines = [line.replace("example.com", origin).split() for line in commands]
        assert [cli(*line, "--exclude", "^https:").status for line in lines] == [0, 1, 0]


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
