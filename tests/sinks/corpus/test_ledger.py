"""A second run never leaves less than the first, unless pages have really gone."""

import re
import subprocess
import uuid
from pathlib import Path

import pytest

from tests.support import COMMAND, facts_of, read_jsonl, redirect, reply, with_facts
from webcrawler import CrawlError, crawl_site
from webcrawler.config.options import Options
from webcrawler.config.plan import Plan
from webcrawler.jobs.pipeline import run_to_end, sinks_named_by
from webcrawler.model.page import Page
from webcrawler.model.results import Summary
from webcrawler.model.verdicts import Verdict, rejected
from webcrawler.sinks.base import Source

CORPUS = ["--markdown-dir=md", "--chunks=c.jsonl", "--llms-txt=llms.txt", "-omap.xml"]
PAGES = [f"/p/{n}" for n in range(8)]
NOINDEX = "<meta name=robots content=noindex>"
GONE = reply(status=404)


def article(name, *links, head="", text="On"):
    menu = "".join(f'<a href="{link}">more</a>' for link in links)
    return f"<title>{name}</title>{head}<nav>{menu}</nav><main><h1>{name}</h1><p>{text} {name}."


def notice(head=""):
    def answer(request):
        text = f"Назад через 5 минут. {uuid.uuid4()} 12:0{len(request.server.log) % 10}:07"
        reply(f"{head}<title>Работы</title><main><p>{text} {request.path.rstrip('/')}")(request)

    return answer


def everything():
    files = (x for x in Path().rglob("*") if x.is_file() and x.suffix != ".db")
    return {str(path): path.read_bytes() for path in files}


@pytest.fixture
def site(serve):
    routes = {path: article(f"Article {path[-1]}") for path in PAGES}
    routes |= {"/hub": article("Hub", "/deep(1)["), "/deep(1)[": article("Deep")}
    return serve({"/": article("Home", *PAGES, "/hub"), **routes})


@pytest.fixture
def run(site, cli):
    def again(*more):
        return cli("crawl", site.url, *CORPUS, "--prune", "--retries=0", *more)

    assert again().status == 0
    return again


@pytest.fixture
def held(site):
    """The paths that the four outputs hold, which must be the same in each."""

    def paths(names=("md", "c.jsonl", "llms.txt", "map.xml")):
        found = []
        for name in names:
            texts = (data.decode() for x, data in everything().items() if x.startswith(name))
            urls = re.findall(rf'(?:url"?: "|\]\(|<loc>){site.url}(/[\w/]*)', "".join(texts))
            found.append(set(urls))
        assert found == found[:1] * len(names)
        return found[0]

    return paths


ALL = {"/", "/hub", "/deep", *PAGES}


def test_a_page_that_fails_stays_with_those_behind_it_while_changes_arrive(site, run, held):
    site.routes |= {"/hub": reply(status=500), "/p/0": GONE, "/new": article("New")}
    site.routes["/p/1"] = article("Article 1", "/new", text="Edited")
    assert run().status == 0
    assert held() == ALL - {"/p/0"} | {"/new"}
    assert sum(b"Edited" in data for data in everything().values()) == 2
    assert Path("map.xml").read_text().count("/deep") == 1


@pytest.mark.parametrize("limit", ["--max-pages=3", "--max-depth=0"])
def test_a_limit_costs_nothing(run, limit):
    before = everything()
    assert (run(limit).status, everything()) == (0, before)


@pytest.mark.parametrize("head", ["", NOINDEX])
def test_two_pages_with_one_notice_stay(site, run, head):
    before = everything()
    site.routes |= dict.fromkeys(["/p/5", "/hub"], notice(head))
    assert (run("--indexable").status, everything()) == (0, before)


def test_llms_txt_alone_keeps_its_entries_too(site, cli):
    cli("crawl", site.url, "--llms-txt=llms.txt")
    before = everything()
    site.routes |= dict.fromkeys(PAGES[:2], notice())
    assert (cli("crawl", site.url, "--llms-txt=llms.txt").status, everything()) == (0, before)


VANISHINGS = {
    "404": dict.fromkeys(PAGES, GONE),
    "notice": dict.fromkeys(PAGES, notice()),
    "notice at home too": dict.fromkeys(ALL, notice()),
    "challenge": dict.fromkeys(PAGES, reply("Wait", 202, X_Amzn_Waf_Action="challenge")),
    "blank": dict.fromkeys(PAGES, "<title>Blank</title>"),
    "noindex": {x: article(f"Article {x[-1]}", head=NOINDEX) for x in PAGES},
    "nofollow": {x: article(x, *PAGES, head="<meta name=robots content=none>") for x in ALL},
    "unlinked": {"/": article("Home")},
    "all moved home": dict.fromkeys(PAGES, redirect("/", 301)),
    "sent away": {x: redirect(f"/hub?from={x}") for x in PAGES},
    "mixed": dict(zip(PAGES, [GONE, GONE, notice(), notice(), NOINDEX + "a", GONE], strict=False)),
}


@pytest.mark.parametrize("way", VANISHINGS)
def test_nothing_changes_when_most_of_the_site_vanishes(site, run, way):
    before = everything()
    site.routes |= VANISHINGS[way]
    result = run("--indexable")
    assert (result.status, everything()) == (3, before)
    assert "--force-prune" in result.err.splitlines()[-1]


def test_without_prune_a_notice_overwrites_nothing_and_a_404_is_no_alarm(site, cli):
    cli("crawl", site.url, "--markdown-dir=md")
    before = everything()
    site.routes |= VANISHINGS["404"]
    assert cli("crawl", site.url, "--markdown-dir=md").status == 0
    site.routes |= VANISHINGS["notice at home too"]
    assert (cli("crawl", site.url, "--markdown-dir=md").status, everything()) == (3, before)


def test_force_prune_prunes_but_spares_what_failed(site, run, cli, held):
    site.routes |= VANISHINGS["404"] | {"/hub": reply(status=500)}
    assert cli("crawl", site.url, *CORPUS, "--force-prune", "--retries=0").status == 0
    assert held() == ALL - set(PAGES)


@pytest.mark.parametrize("state", [[], ["--state=s.db", "--refresh"]])
def test_force_prune_takes_a_short_page_in_a_long_ones_place(site, cli, state):
    def text_after(*more):
        cli("crawl", site.url, "--markdown-dir=md", "--retries=0", *state, *more)
        return next(Path("md").glob("*/p/0_.md")).read_text()

    site.routes["/p/0"] = article("Beans", "/hub", text="Sow them in May. " * 30)
    text_after()
    site.routes["/p/0"] = article("Closed", text="We no longer grow these.")
    assert "Sow them" in text_after("--prune")
    assert "no longer" in text_after("--force-prune")


def test_after_force_prune_the_same_loss_is_not_found_again(site, run, held):
    site.routes |= VANISHINGS["unlinked"]
    assert (run("--force-prune").status, run().status, held()) == (0, 0, {"/"})


def test_python_gets_the_rows_and_then_the_error(site, tmp_path):
    list(crawl_site(site.url, chunks=tmp_path / "c"))
    site.routes |= VANISHINGS["404"]
    rows = []
    with pytest.raises(CrawlError, match="--force-prune"):
        rows.extend(crawl_site(site.url, chunks=tmp_path / "c"))
    assert len(rows) == len(read_jsonl(tmp_path / "c")) == 11
    list(crawl_site(site.url, chunks=tmp_path / "c", force_prune=True))
    assert len(read_jsonl(tmp_path / "c")) == 3


def test_a_refresh_and_an_export_are_guarded_alike(site, run, cli, held):
    run("--state=s.db")
    site.routes |= VANISHINGS["404"]
    assert run("--state=s.db", "--refresh").status == 3
    assert (cli("export", "s.db", *CORPUS).status, held()) == (3, ALL)
    assert cli("export", "s.db", *CORPUS, "--force-prune").status == 0
    assert held() == ALL - set(PAGES)


@pytest.mark.parametrize("answer", [redirect("/"), notice()], ids=["redirect", "notice"])
def test_an_export_keeps_what_lies_behind_a_page_that_was_not_read(site, run, cli, held, answer):
    site.routes |= dict.fromkeys(["/hub", "/p/0"], answer)
    cli("crawl", site.url, "--state=s.db", "--extra=markdown")
    assert (cli("export", "s.db", *CORPUS).status, held()) == (0, ALL)


def test_pages_that_really_go_go(site, run, held):
    site.routes |= {"/p/0": GONE, "/p/1": reply(status=410), "/p/2": article("2", head=NOINDEX)}
    site.routes |= {"/hub": article("Hub"), "/deep(1)[": GONE}
    assert run("--indexable").status == 0
    assert held() == ALL - {*PAGES[:3], "/deep"}


@pytest.mark.parametrize("name", ["Article {}", "Story no-{}"])
def test_pages_that_differ_only_in_a_number_can_all_be_rewritten(site, run, name):
    site.routes |= {x: article(name.format(x[-1]), text="Rewritten") for x in PAGES}
    assert run("--indexable").status == 0
    assert sum("Rewritten" in chunk["text"] for chunk in read_jsonl("c.jsonl")) == len(PAGES)


def test_pages_that_always_had_one_text_are_no_notice(site, run):
    site.routes |= {"/": article("Home", *PAGES, "/hub", "/a", "/b")}
    for text in ("Same", "Same", "Other"):
        site.routes |= {x: f"<title>{x[1]}</title><main><p>{text}" for x in ("/a", "/b")}
        assert "Kept" not in run().err
    assert Path("c.jsonl").read_text().count("Other") == 2


def test_a_whole_site_may_move(site, run, held):
    for path in PAGES:
        site.routes |= {f"/v2{path}": site.routes[path], path: redirect(f"/v2{path}", 301)}
    assert run().status == 0
    assert held() == ALL - set(PAGES) | {f"/v2{path}" for path in PAGES}


def test_a_move_to_a_page_that_fails_is_none(site, run, held):
    site.routes |= {"/p/0": redirect("/broken", 301), "/broken": reply(status=500)}
    assert (run().status, held()) == (0, ALL)


def test_what_the_filters_now_leave_out_leaves_the_lists_without_alarm(site, run, held):
    site.routes["/p/0"] = reply(status=500)
    assert run("--exclude=/p/").status == 0
    assert (held(["c.jsonl", "llms.txt", "map.xml"]), held(["md"])) == (ALL - set(PAGES), ALL)


def test_a_file_of_the_user_is_not_overwritten(site, cli, tmp_path):
    host = tmp_path / "md" / site.url.removeprefix("http://").replace(":", "_")
    host.mkdir(parents=True)
    (tmp_path / "elsewhere").mkdir()
    (host / "index.md").write_text("My own")
    (host / "hub_.md").symlink_to(tmp_path / "elsewhere/hub.md")
    (host / "p").symlink_to(tmp_path / "elsewhere")
    result = cli("crawl", site.url, "--markdown-dir=md", "--force-prune")
    assert (result.status, (host / "index.md").read_text()) == (0, "My own")
    assert not list((tmp_path / "elsewhere").iterdir())
    assert "not ours is in the way: 10" in result.err


@pytest.mark.parametrize("long", [["/deep(1)["], PAGES], ids=["in a file", "in the chunks"])
def test_a_write_that_fails_leaves_the_whole_corpus(site, run, long):
    resource = pytest.importorskip("resource", reason="it limits the size of files")
    before = everything()
    site.routes |= {x: article(x, text=f"word{x} " * (8000 // len(long))) for x in long}
    result = subprocess.run(
        [*COMMAND, "crawl", site.url, *CORPUS],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (32_768, 32_768)),
        capture_output=True,
        text=True,
    )
    assert (result.returncode, everything()) == (3, before)
    assert "File too large" in result.stderr.splitlines()[-1]


class Rows(Source):
    """Rows whose verdicts are given."""

    def __init__(self, rows, stopped=None):
        options = Options(markdown_dir="md", chunks="c.jsonl", force_prune=True, indexable=True)
        self.plan, self.summary = Plan([rows[0].url], options), Summary(stopped=stopped)
        self.rows = rows
        run_to_end(self, sinks_named_by(options))

    def pages(self):
        yield from self.rows

    def sitemaps(self):
        return iter(())

    def __exit__(self, *exception):
        pass


def page(name, text="", status=200):
    facts = facts_of(parsed=True, markdown=text or f"On {name}.\n")
    return Page(f"https://h.org/{name}", status, title=name, facts=facts)


@pytest.mark.parametrize(
    "row",
    [
        rejected(page("a"), Verdict.NOT_FOUND, "like a made-up URL"),
        rejected(page("a", status=404), Verdict.BLOCKED, "a challenge"),
        rejected(page("a"), Verdict.UNAVAILABLE, "an error text"),
        with_facts(page("a", "Вход"), verdict=Verdict.LOGIN, noindex=True),
        page("a", "Accepted", 202),
    ],
)
def test_what_is_not_the_page_never_replaces_or_deletes_it(cli, row):
    Rows([page(""), page("a")])
    before = everything()
    Rows([page(""), row])
    assert everything() == before


def test_a_crawl_that_was_blocked_changes_nothing(cli):
    Rows([page(""), page("a")])
    before = everything()
    Rows([page("", "Edited"), page("b")], stopped="blocked")
    assert everything() == before


def test_a_link_that_is_no_url_does_not_stop_a_second_run(site, cli):
    site.routes["/"] = article("Home", "http://[bad", *PAGES, "/hub")
    cli("crawl", site.url, *CORPUS)
    before = everything()
    assert cli("crawl", site.url, *CORPUS, "--max-pages=2").status == 0
    assert everything() == before
