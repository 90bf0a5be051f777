"""The corpus as the command writes it, crawl after crawl."""

import json
import os
import re
import shutil
from pathlib import Path
from urllib.parse import quote

import pytest
import yaml

from tests.support import html, read_jsonl, redirect, reply
from webcrawler import crawl_site
from webcrawler.sinks.filenames import safe_path


def article(text, *links, head=""):
    menu = "".join(f'<a href="{link}">more</a>' for link in links)
    return f"<title>{text}</title>{head}<nav>{menu}</nav><main><h1>{text}</h1><p>On {text}.</main>"


@pytest.fixture
def site(serve):
    routes = {"/": article("home", "/a.html", "/hub.html"), "/a.html": article("a")}
    routes |= {"/hub.html": article("hub", "/deep/b.html"), "/deep/b.html": article("b")}
    return serve(routes)


def files():
    return sorted(path.name for path in Path("md").rglob("*") if path.is_file())


def test_indexable_keeps_what_a_search_engine_would(serve, cli):
    canonical = '<link rel=canonical href="{}">'.format
    routes = {
        "/own": article("own", head=canonical("/own")),
        "/published": article("published", head=canonical("https://example.org/v2/published")),
        "/variant": article("variant", head=canonical("/own")),
        "/hidden": article("hidden", head="<meta name=robots content=noindex>"),
        "/header": reply(article("header"), X_Robots_Tag="noindex"),
        "/partial": reply(article("partial"), 203),
        "/first": "<main><p>See <a href='#x'>below</a>.</main>",
        "/copy": "<nav>Elsewhere</nav><main><p>See <a href='#x'>below</a>.</main>",
    }
    site = serve({"/": article("home", *routes), **routes})
    result = cli(
        "crawl", site.url + "/", "--indexable", "--markdown-dir", "md", "--chunks", "c.jsonl",
        "--llms-txt", "llms.txt", "--extra", "markdown", "-o", "rows.jsonl", "--state", "s.db",
    )  # fmt: skip
    wanted = [site.url + path for path in ("/", "/own", "/published", "/first")]
    assert files() == ["first_.md", "index.md", "own_.md", "published_.md"]
    assert [chunk["url"] for chunk in read_jsonl("c.jsonl")] == wanted
    assert [row["url"] for row in read_jsonl("rows.jsonl") if row["markdown"]] == wanted
    assert len(read_jsonl("rows.jsonl")) == 9
    assert Path("llms.txt").read_text().count("\n- ") == 4
    assert "2 noindex, 1 with another canonical URL, 1 not 200, 1 repeated" in result.err

    assert "2 noindex" in cli("export", "s.db", "--indexable", "--chunks", "again.jsonl").err
    assert read_jsonl("again.jsonl") == read_jsonl("c.jsonl")
    cli("export", "s.db", "--chunks", "all.jsonl")
    assert len(read_jsonl("all.jsonl")) == 9


def archive(tag):
    post = "<article><h2><a href=/{0}>{0}</a></h2><time>2024-03-05</time><p>On {0}.</article>"
    return f"<title>{tag}</title><main><h1>{tag}</h1>{post.format('a')}{post.format('b')}</main>"


def test_indexable_prunes_archives_however_many_and_follows_their_links(serve, cli):
    routes = {f"/tag/{name}": archive(name) for name in "vwxyz"}
    routes["/old"] = "<meta http-equiv=refresh content='0; url=/c'><p>Umgezogen."
    home = f"<nav>{''.join(f'<a href={path}>more</a>' for path in routes)}</nav>{archive('Blog')}"
    site = serve({"/": home, **routes, **{f"/{name}": article(name) for name in "abc"}})
    cli("crawl", site.url, "--markdown-dir=md", "--state=s.db")
    result = cli("crawl", site.url, "--markdown-dir=md", "--indexable", "--prune")
    assert (result.status, files()) == (0, ["a_.md", "b_.md", "c_.md", "index.md"])
    assert "on other pages: 5" in result.err
    assert "1 only forwarding" in result.err

    cli("crawl", site.url, "--indexable", "--llms-txt=llms.txt")
    assert Path("llms.txt").read_text().startswith("# Blog\n")
    assert Path("llms.txt").read_text().count("\n- ") == 4
    assert cli("export", "s.db", "--indexable", "--chunks=-").out.count("\n") == 4


def test_chunks_can_have_stdout_to_themselves(site, cli):
    printed = cli("crawl", site.url, "--chunks", "-").out
    assert os.listdir() == []
    cli("crawl", site.url, "--chunks", "c.jsonl")
    assert list(map(json.loads, printed.splitlines())) == read_jsonl("c.jsonl") != []
    result = cli("crawl", site.url, "--chunks", "-", "--format", "csv")
    assert (result.status, result.out) == (2, "")
    assert "stdout" in result.err


def test_meta_is_in_the_front_matter_and_the_file_is_still_ours(site, cli):
    head = "<meta name=author content='Ann &quot;A&quot; Lee'><meta name=date content=2024-03-05>"
    site.routes["/a.html"] = article("a", head=head)
    cli("crawl", site.url, "--markdown-dir=md", "--extra=meta")
    [file] = Path("md").glob("*/a.md")
    assert yaml.safe_load(file.read_text().split("---\n")[1]) == {
        "url": site.url + "/a.html",
        "title": "a",
        "author": 'Ann "A" Lee',
        "published": "2024-03-05",
    }
    del site.routes["/a.html"]
    cli("crawl", site.url, "--markdown-dir=md", "--prune")
    assert not file.exists()


class TestDirectoryOfTheFirstRelease:
    """That release wrote the folder `released`."""

    LIME, PEAT = (
        "doku.php_id_soil_lime~555c2cf8822b8504.md",
        "doku.php_id_soil_peat~a31c8cee8095edff.md",
    )

    @pytest.fixture
    def crawl(self, serve, cli):
        shutil.copytree(Path(__file__).with_name("released"), "md")
        links = [f"/doku.php?id={name}" for name in ("soil:lime", "soil:peat", "gone")]
        routes = {"/": article("Home", *links), links[0]: article("Chalk")}
        routes[links[1]] = reply(status=500)
        proxy = serve({f"http://wiki.test{path}": answer for path, answer in routes.items()})
        options = "--markdown-dir=md", "--prune", "--retries=0", f"--proxy={proxy.url}"
        return lambda: cli("crawl", "http://wiki.test", *options)

    def test_its_files_move_to_their_new_names_or_are_pruned(self, crawl):
        assert "query: 2." in crawl().err
        assert files() == [self.LIME, self.PEAT, "index.md"]
        assert Path("md/wiki.test_80", self.LIME).read_text().endswith("On Chalk.\n")
        assert Path("md/wiki.test_80", self.PEAT).read_text().endswith("On Peat.\n")

    def test_no_move_overwrites_someone_elses_file(self, crawl):
        (mine := Path("md/wiki.test_80", self.LIME)).write_text("Mine")
        crawl()
        assert mine.read_text() == "Mine"
        assert mine.with_name("doku.php~555c2cf8822b8504.md").read_text().endswith("On Chalk.\n")

    def test_a_page_with_both_names_ends_with_one(self, crawl):
        old = Path("md/wiki.test_80/doku.php~a31c8cee8095edff.md")
        shutil.copy(old, old.with_name(self.PEAT))
        crawl()
        assert files() == [self.LIME, self.PEAT, "index.md"]


def test_an_id_lasts_as_long_as_its_page_and_its_text(serve, tmp_path):
    def chunks():
        list(crawl_site(site.url, chunks=tmp_path / "c.jsonl", chunk_size=50, plain_links=True))
        return read_jsonl(tmp_path / "c.jsonl")

    same = "<h2 id='é 1'>Same</h2><p>See <a href=/b>this</a>." * 2
    site = serve({"/": f"<title>T</title><h1 id=é>Old</h1><p>One.{same}", "/b": same})
    before = chunks()
    assert before[0] | {"id": ""} == {
        "id": "",
        "url": site.url + "/#%C3%A9",
        "title": "T",
        "headings": ["Old"],
        "text": "# Old\n\nOne.",
    }
    assert before[1]["text"] == "## Same\n\nSee this."
    assert len({chunk["id"] for chunk in before}) == 5
    site.routes["/"] = f"<h1>New</h1><p>Two.<h2>Added</h2><p>Three.{same}"
    after = [chunk["id"] for chunk in chunks()]
    assert after[2:] == [chunk["id"] for chunk in before[1:]]
    assert before[0]["id"] not in after


def test_llms_txt_has_a_section_for_each_folder_and_keeps_titles_as_text(serve, cli):
    described = "<meta name=description content='All of\nit'>"
    routes = {"/docs/g/a(1)": article("[x](y) *z*", head=described), "/docs/g/b": html()}
    site = serve({"/docs/": article("Docs", *routes, "/docs/gone", head=described), **routes})
    cli("crawl", site.url + "/docs/", "--llms-txt", "llms.txt")
    docs = site.url + "/docs/"
    assert Path("llms.txt").read_text() == (
        f"# Docs\n\n> All of it\n\nEach link leads to a page of {site.url[7:]}.\n\n"
        f"## Pages\n\n- [Docs]({docs})\n\n## g\n\n"
        f"- [&#91;x&#93;(y) \\*z\\*]({docs}g/a%281%29)\n- [{docs}g/b]({docs}g/b)\n"
    )


def test_llms_txt_gives_only_a_pages_own_description(serve, cli):
    def page(title, description, *links):
        return article(title, *links, head=f"<meta name=description content='{description}'>")

    routes = {f"/{n}": page(f"Page {n}", "The theme") for n in range(3)}
    routes["/own"] = page("Own", "About oars")
    site = serve({"/": page("Home", "All about boats", *routes), **routes})
    cli("crawl", site.url, "--llms-txt", "llms.txt")
    text = Path("llms.txt").read_text()
    assert [text.count(x) for x in ("All about boats", "The theme", "About oars")] == [1, 0, 1]
    site.routes["/"] = article("Home", *routes)
    cli("crawl", site.url, "--llms-txt", "llms.txt")
    assert re.findall(".*The theme", Path("llms.txt").read_text()) == ["> The theme"]


def test_a_long_last_folder_names_the_file_and_an_earlier_one_is_renamed(serve, cli):
    path = quote(f"/форум/сад-и-огород-на-даче/{'кроты' * 12}/")
    site = serve({"/": article("Home", path), path: article("Moles")})
    cli("crawl", site.url, "--markdown-dir", "md")
    [file] = Path("md").rglob("кротыкроты*~*.md")
    earlier = file.rename(Path("md", safe_path(site.url + path, ".md")))
    assert earlier.name.startswith("index~")
    cli("crawl", site.url, "--markdown-dir", "md")
    assert (file.exists(), earlier.exists()) == (True, False)
    file.rename(earlier)
    del site.routes[path]
    cli("crawl", site.url, "--markdown-dir", "md", "--prune")
    assert [x.name for x in Path("md").rglob("*.md")] == ["index.md"]


@pytest.mark.parametrize("state", [[], ["--state", "s.db", "--refresh"]])
def test_only_what_changed_is_written_again(site, cli, state):
    def written():
        cli("crawl", site.url + "/", "--markdown-dir", "md", *outputs, *state)
        paths = [*Path("md").rglob("*.md"), Path("c.jsonl"), Path("llms.txt")]
        touched = {path.name for path in paths if path.stat().st_mtime}
        for path in paths:
            os.utime(path, (0, 0))
        return touched

    outputs = ["--chunks", "c.jsonl", "--llms-txt", "llms.txt"]
    assert len(written()) == 6
    assert written() == set()
    site.routes["/a.html"] += "<main>More."
    assert written() == {"a.md", "c.jsonl"}


def test_a_crawl_that_fails_leaves_the_chunks_alone(site, cli):
    cli("crawl", site.url + "/", "--chunks", "c.jsonl")
    site.routes["/"] = reply(status=500)
    result = cli("crawl", site.url + "/", "--chunks", "c.jsonl")
    assert (result.status, len(read_jsonl("c.jsonl"))) == (3, 4)
    assert "c.jsonl is left as it was" in result.err


def test_a_file_that_cannot_be_written_is_refused_before_any_request(site, cli):
    result = cli("crawl", site.url + "/", "--chunks", "no/c.jsonl")
    assert (result.status, site.log) == (2, [])
    assert "--chunks no/c.jsonl: No such file" in result.err


class TestPrune:
    @pytest.fixture
    def prune(self, site, cli):
        cli("crawl", site.url + "/", "--markdown-dir", "md")
        site.log.clear()
        return lambda *more: cli("crawl", site.url + "/", "--markdown-dir", "md", "--prune", *more)

    @pytest.mark.parametrize("answer", [reply(status=404), reply(status=410), redirect("/", 301)])
    def test_a_page_that_is_gone_loses_its_file_and_its_empty_folder(self, site, prune, answer):
        site.routes["/deep/b.html"] = answer
        assert "pruned: 1" in prune().err
        assert files() == ["a.md", "hub.md", "index.md"]
        assert not list(Path("md").glob("*/deep"))

    @pytest.mark.parametrize("answer", [reply(status=500), reply(status=403), redirect("/")])
    def test_a_failure_that_may_pass_costs_no_file(self, site, prune, answer):
        site.routes["/hub.html"] = answer
        prune()
        assert len(files()) == 4

    def test_a_page_without_links_to_it_is_asked_for(self, site, prune):
        site.routes["/"] = article("home")
        del site.routes["/a.html"], site.routes["/hub.html"]
        result = prune()
        assert files() == ["b.md", "index.md"]
        assert result.out.split() == [site.url + "/"]
        assert "not known to be gone: 1" in result.err

    @pytest.mark.parametrize("limit", [["--max-pages", 2], ["--max-depth", 1]])
    def test_nothing_goes_after_an_incomplete_crawl(self, site, prune, limit):
        del site.routes["/a.html"]
        assert "Nothing was pruned" in prune(*limit).err
        assert len(files()) == 4

    def test_nothing_goes_when_the_whole_site_is_missing(self, site, prune):
        site.routes.clear()
        assert prune().status == 3
        assert len(files()) == 4

    def test_what_the_crawl_leaves_out_is_neither_asked_for_nor_deleted(
        self, site, prune, serve, cli
    ):
        other = serve({"/": article("other")})
        cli("crawl", other.url + "/", "--markdown-dir", "md")
        del other.routes["/"], site.routes["/a.html"]
        other.log.clear()
        prune("--exclude", "a.html")
        assert len(files()) == 5
        assert not other.log
        assert "/a.html" not in [seen.path for seen in site.log]

    def test_files_of_the_user_stay(self, site, prune):
        [ours] = Path("md").rglob("a.md")
        ours.with_name("copy.md").write_bytes(ours.read_bytes())
        ours.with_name("notes.md").write_bytes(b"\xff")
        ours.with_name("hub.md").write_text("My own words")
        del site.routes["/a.html"], site.routes["/hub.html"]
        prune()
        assert files() == ["b.md", "copy.md", "hub.md", "index.md", "notes.md"]

    def test_a_page_that_is_no_longer_indexable_goes(self, site, prune):
        site.routes["/a.html"] = article("a", head="<meta name=robots content=noindex>")
        prune("--indexable")
        assert "a.md" not in files()


def test_llms_txt_has_a_summary_even_if_the_site_has_no_description(serve, cli):
    site = serve({"/": html(title="Home")})
    cli("crawl", site.url, "--llms-txt", "llms.txt")
    assert Path("llms.txt").read_text().startswith("# Home\n\n> The pages of 127.0.0.1:")
