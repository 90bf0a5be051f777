import multiprocessing
import socket

import pytest

from tests.support import html, read_jsonl, write_files
from webcrawler import check_site
from webcrawler.cli import commands

LIVE = "https://example.test/proj"


@pytest.fixture
def build(tmp_path, monkeypatch):
    """Write a site into `out`. Any name lookup fails the test."""
    looked_up = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(socket, "getaddrinfo", lambda name, *_, **__: looked_up.append(name))
    yield lambda files: write_files(tmp_path / "out", files)
    assert looked_up == []


def found(result):
    return [(f.target, *(source["url"] for source in f.sources)) for f in result.broken]


@pytest.mark.parametrize("options", [{}, {"state": "db"}])
def test_pages_that_nothing_links_to_are_checked_and_listed(build, options):
    pages = {"index.html": html("a", "b/"), "a.html": html("a.html"), "b/index.html": ""}
    pages |= {"lost é/index.html": html("", "../b", "../gone", "../behind.html"), "404.html": ""}
    pages["old.html"] = "<meta http-equiv=refresh content='0; url=a.html'>"
    build(pages | {"behind.html": "", ".git/x.html": html("no")})
    for _ in range(2):
        result = check_site("out", **options)
        assert found(result) == [("/gone", "/lost%20%C3%A9/")]
        assert result.unlinked == ["/lost%20%C3%A9/"]


def test_a_directory_without_an_index_and_with_a_loop_of_links(build, tmp_path):
    build({"a.html": html("x"), "sub/b.htm": html("y")})
    (tmp_path / "out/sub/up").symlink_to("..")
    assert found(check_site("out")) == [("/x", "/a.html"), ("/sub/y", "/sub/b.htm")]


def test_links_to_the_published_url_are_its_own(build):
    links = [f"{LIVE}/a/#no", f"{LIVE}/gone", LIVE, "http://www.example.test/proj/a/", "/forgot"]
    links += ["https://example.test/project-two/", "https://elsewhere.test/proj/x"]
    head = f"<link rel=stylesheet href={LIVE}/s.css><link rel=canonical href={LIVE}/>"
    build({"index.html": html(*links, body=head), "a/index.html": f"<base href={LIVE}/><a href=b>"})
    build({"s.css": "p { background: url(//example.test/proj/no.png) }"})
    result = check_site("out", base=LIVE)
    assert found(result) == [
        ("/proj/a/#no", "/proj/"),
        ("/proj/gone", "/proj/"),
        ("/forgot", "/proj/"),
        ("/proj/b", "/proj/a/"),
        ("/proj/no.png", "/proj/s.css"),
    ]
    assert (result.summary.skipped, result.summary.notes) == ({"scope": 2}, [])


@pytest.mark.parametrize("base", [f"{LIVE}/", "/proj/"])
def test_without_its_base_there_is_a_hint(build, base):
    links = [f"{base}a/", f"{base}b.html", "https://elsewhere.test/about/"]
    build({"index.html": html(*links), "a/index.html": "", "b.html": ""})
    (note,) = check_site("out").summary.notes
    assert note.endswith(f"--base {base}")
    assert check_site("out", base=base).summary.notes == []


@pytest.mark.parametrize("base", [LIVE, "/proj/"])
def test_the_builds_own_sitemap_is_read(build, base):
    index = f"<sitemapindex><sitemap><loc>{LIVE}/en/sitemap.xml</loc></sitemap></sitemapindex>"
    build({"index.html": "", "sitemap.xml": index, "en/sitemap.xml": f"{LIVE}/\n{LIVE}/gone/"})
    result = check_site("out", base=base, sitemaps=True)
    assert found(result) == [("/proj/gone/", "/proj/en/sitemap.xml")]


def test_another_host_is_asked_only_with_external(build, serve):
    other = serve()
    build({"index.html": html(other.url, body=f"<img src={other.url}/i.png>")})
    build({"robots.txt": f"Sitemap: {other.url}/map.xml"})
    check_site("out", sitemaps=True, allow_private=True)
    assert other.log == []
    assert len(check_site("out", external=True, allow_private=True).broken) == 2


def test_only_the_command_starts_processes_for_a_large_directory(build, cli, monkeypatch):
    contexts, get_context = [], multiprocessing.get_context
    monkeypatch.setattr(
        multiprocessing, "get_context", lambda x: contexts.append(x) or get_context(x)
    )
    monkeypatch.setattr(commands, "LARGE_DIRECTORY", 2)
    monkeypatch.setattr(commands, "_cores", lambda: 2)
    build({"index.html": html("gone"), "a.html": ""})
    check_site("out")
    assert (cli("check", "out", "--processes=1").status, contexts) == (1, [])
    assert (cli("check", "out").status, len(contexts)) == (1, 2)


@pytest.mark.parametrize("base", ["ftp://example.test/", "/a/../b", f"{LIVE}/?x"])
def test_a_bad_base_is_refused(build, cli, base):
    build({"index.html": ""})
    status, _, err = cli("check", "out", "--base", base)
    assert (status, "--base must be" in err) == (2, True)


def test_links_are_followed_by_the_rules_in_redirects(build):
    rules = """
        /old /new/
        /docs/* https://example.test/new/:splat
        /app/* /shell 200
        /void/* /none.html 200
        /away https://elsewhere.test/
        /api/* https://elsewhere.test/:splat 200
        /kept.html /gone
        /forced.html /gone 301!
        /loop /loop
        /* /404.html 404
    """
    good = ["old#a", "docs/", "app/1#b", "away", "api/1", "kept.html"]
    bad = ["old#no", "docs/no", "void/1", "forced.html", "loop", "other"]
    build(dict.fromkeys(["kept.html", "forced.html", "404.html"], "") | {"_redirects": rules})
    build({"index.html": html(*good, *bad), "new/index.html": "<p id=a>", "shell.html": "<p id=b>"})
    result = check_site("out", base="https://example.test/")
    assert sorted(x.target for x in result.broken) == sorted(f"/{x}" for x in bad)
    assert (result.unverified, "/new/" in result.unlinked) == ([], False)


def test_a_rule_for_every_path_is_named_and_hides_no_missing_image(build):
    links = ["a/", "b/", "/users/jo.doe", "https://elsewhere.test/x/y"]
    build({"index.html": html(*links, body="<img src=/a.png>"), "_redirects": "/* /index.html 200"})
    result = check_site("out")
    notes = " ".join(result.summary.notes)
    assert ([x.target for x in result.broken], "answers any path" in notes) == (["/a.png"], True)
    assert ("--base" in notes, "directory.invalid" in notes) == (False, False)


def test_a_baseline_drops_a_link_that_was_known_under_two_spellings_of_its_page(build, cli):
    build({"index.html": html("a/", "a/index.html"), "a/index.html": html("dead")})
    cli("check", "out", "-ok.jsonl")
    build({"index.html": html("a/"), "a/index.html": ""})
    cli("check", "out", "--baseline=k.jsonl", "-ok.jsonl")
    assert read_jsonl("k.jsonl") == []
