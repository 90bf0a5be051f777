"""An edit reaches every output, however it looks, and what could not be reached stays."""

import subprocess
import threading
from pathlib import Path

import pytest

from tests.support import COMMAND, after, html, read_jsonl, reply
from webcrawler import crawl_site, search_site

NAV = "<nav><a href=/>Shop</a><a href=/p/0>First</a></nav>"
SALES_TALK = "It is made of ash, and lasts a lifetime. " * 12


def texts():
    return "".join(chunk["text"] for chunk in read_jsonl("c.jsonl"))


@pytest.mark.parametrize("state", [[], ["--state=db", "--refresh"]])
def test_adverts_are_withdrawn_on_a_site_without_a_template(serve, cli, state):
    jobs = {f"/job/{n}": html("/", title=f"Job {n}", body=f"<p>{n} {SALES_TALK}") for n in range(6)}
    site = serve(jobs | {"/": html(*jobs)})
    cli("crawl", site.url, "--chunks=c.jsonl", *state)
    for number in (0, 1):
        site.routes[f"/job/{number}"] = html("/", title="Filled", body="<h1>Position filled</h1>")
        assert cli("crawl", site.url, "--chunks=c.jsonl", *state).status == 0
        assert texts().count("Position filled") == number + 1


@pytest.mark.parametrize("nav", [NAV, "<header><a href=/>Shop</a></header>"])
def test_a_recall_notice_inside_the_template_is_an_edit(serve, cli, nav):
    products = {f"/p/{n}": f"<title>Spade {n}</title>{nav}<p>{n} {SALES_TALK}" for n in range(8)}
    site = serve(products | {"/": nav + html(*products)})
    cli("crawl", site.url, "--chunks=c.jsonl")
    recall = f"<title>Recall</title>{nav}<h1>Recall</h1><p>Stop using it: the handle may break."
    site.routes |= {"/p/3": recall, "/p/5": recall}
    assert cli("crawl", site.url, "--chunks=c.jsonl").status == 0
    assert (texts().count("Stop using it"), "3 It is made" in texts()) == (2, False)


def test_a_section_that_a_refresh_could_not_reach_stays(serve, cli):
    def refresh(routes):
        site.routes |= routes
        options = "--state=db", "--extra=markdown", "--refresh", "--retries=0"
        assert cli("crawl", site.url, *options).status == 0
        return cli("changes", "db").out.replace(site.url, "")

    def found(word):
        return len(search_site("db", word, limit=50))

    notes = {f"/s/{n}": f"<p>Quince number {n}." for n in range(20)}
    index = html(*notes, body="<p>Medlar")
    site = serve({"/": html("/s/"), "/s/": index} | notes)
    refresh({})
    assert refresh({"/s/": reply("", 502)}) == "changed\t/s/\n"
    assert (refresh({}), found("quince"), found("medlar")) == ("", 20, 1)
    assert cli("export", "db").out.count("\n") == 2
    assert refresh({"/s/": index, "/s/7": "<p>Quince, edited."}) == "changed\t/s/7\n"
    refresh({"/s/": reply("", 502)})
    assert refresh({"/s/": reply("", 404)}).count("removed") == 20
    assert found("quince") == 0


def test_a_page_that_is_gone_behind_a_failure_leaves_the_search_with_its_chunks(serve, cli):
    notes = {"/s/a": "<p>Quince jam.", "/s/b": "<p>Quince tart."}
    site = serve({"/": html("/s/"), "/s/": html(*notes)} | notes)
    command = "crawl", site.url, "--state=db", "--chunks=c.jsonl", "--refresh", "--retries=0"
    cli(*command)
    site.routes |= {"/s/": reply("", 403), "/s/b": reply("", 404)}
    cli(*command)
    assert ("tart" in texts(), [x.url[-1] for x in search_site("db", "quince")]) == (False, ["a"])
    site.routes["/s/"] = html("/s/a")
    cli(*command)
    assert f"removed\t{site.url}/s/b" in cli("changes", "db").out


def test_an_index_that_stays_a_notice_stays_in_the_search_as_in_the_chunks(serve, cli):
    page = "<title>{}</title><nav><a href=/>Home</a></nav><main>{}</main><footer>Jams".format
    index = page("All", f"<p>{'Quince is a fruit. ' * 20}<a href=/s/a>Jam</a>")
    site = serve({"/": page("Home", "<a href=/s/>All</a>"), "/s/": index, "/s/a": "<p>Quince jam."})
    command = "crawl", site.url, "--state=db", "--chunks=c.jsonl", "--refresh"
    for site.routes["/s/"] in index, "<h1>Wartung</h1>", "<h1>Wartung</h1>":
        cli(*command)
    assert ("Quince jam" in texts(), len(search_site("db", "quince"))) == (True, 2)
    assert cli("changes", "db").out == ""
    cli(*command, "--force-prune")
    assert len(search_site("db", "wartung")) == 1


def test_an_unlinked_page_stays_in_the_search_as_long_as_in_the_chunks(serve, cli):
    site = serve({"/": html("/a", "/b"), "/a": "<p>Quince jam.", "/b": "<p>Plum."})
    command = "crawl", site.url, "--state=db", "--chunks=c.jsonl", "--refresh"
    for site.routes["/"] in html("/a", "/b"), html("/b"), html("/b"):
        cli(*command)
    assert (len(search_site("db", "quince")), cli("changes", "db").out) == (1, "")
    del site.routes["/a"]
    cli(*command)
    assert ("Quince" in texts(), search_site("db", "quince")) == (False, [])


def test_a_baseline_keeps_what_is_on_a_page_that_fails(serve, cli):
    site = serve({"/": html("/a", "/b"), "/a": html("/c"), "/b": "", "/c": html("/dead")})
    command = "check", site.url, "--retries=0", "--baseline=k.jsonl", "-ok.jsonl"
    cli("check", site.url, "-ok.jsonl")
    for path in ("/c", "/a"):
        good, site.routes[path] = site.routes[path], reply("", 500)
        assert cli(*command).status == 1
        site.routes[path] = good
        assert cli(*command).status == 0
    site.routes["/a"] = ""
    assert (cli(*command).status, read_jsonl("k.jsonl")) == (0, [])


@pytest.mark.parametrize("name", ["pages.jsonl", "pages.csv", "pages.warc.gz"])
def test_a_full_disk_leaves_the_earlier_file_whole(serve, cli, name):
    resource = pytest.importorskip("resource", reason="it limits the size of files")
    site = serve({"/": html(*(f"/{n:0100}" for n in range(99)))}, default=reply("<p>Page"))
    cli("crawl", site.url, "-o", name)
    before = Path(name).read_bytes()
    result = subprocess.run(
        [*COMMAND, "crawl", site.url, "-o", name],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (8000, 8000)),
        capture_output=True,
    )
    assert (result.returncode, Path(name).read_bytes() == before) == (3, True)
    assert [path.name for path in Path().iterdir()] == [name]


def test_a_second_run_on_one_directory_is_refused_while_the_first_goes_on(serve, tmp_path):
    site, gate = serve({"/": html("/a", "/b"), "/a": "Old", "/b": "Old"}), threading.Event()
    list(crawl_site(site.url, markdown_dir=tmp_path))
    site.routes |= {"/a": "New", "/b": after(gate, "New")}
    first = iter(crawl_site(site.url, markdown_dir=tmp_path))
    next(first), next(first)
    with pytest.raises(ValueError, match="in use by another crawl"):
        list(crawl_site(site.url, markdown_dir=tmp_path, include="/a"))
    gate.set()
    list(first)
    assert sum("New" in file.read_text() for file in tmp_path.rglob("*.md")) == 2
