import csv
import errno
import io
import json
import os
import pty
import re
import signal
import subprocess
import sys
from contextlib import suppress

import pytest

from tests.support import (
    PATIENCE,
    Handler,
    html,
    read_jsonl,
    reply,
    silence,
    started,
    tree,
    write_files,
)
from webcrawler.cli import terminal

CONTROLS = re.compile("[\x00-\x09\x0b\x0c\x0e-\x1f\x7f-\x9f]")


def test_the_row_formats(serve, cli, tmp_path):
    site = serve({"/": html("/dead", "//other.test/", title="Home", body="<i>a</i><i>b</i>")})
    outputs = ["-o", "a.txt", "-o", "a.JSONL", "-o", "a.csv", "--skipped", "skipped.jsonl"]
    status, out, err = cli("crawl", site.url, *outputs, "--field", "tags[]=i", "--extra", "links")
    home = f"{site.url}/"
    assert (status, out) == (0, "")
    assert re.search(r"2 pages.*200: 1, 404: 1.*scope: 1", err, re.DOTALL)
    assert (tmp_path / "a.txt").read_text() == cli("crawl", site.url).out == f"{home}\n{home}dead\n"
    assert read_jsonl(tmp_path / "a.JSONL")[0] == {
        "url": home,
        "status": 200,
        "depth": 0,
        "parent": None,
        "title": "Home",
        "content_type": "text/html",
        "redirect": None,
        "error": None,
        "links": [f"{home}dead", "http://other.test/"],
        "fields": {"tags": ["a", "b"]},
    }
    first, _ = csv.DictReader((tmp_path / "a.csv").read_text().splitlines())
    assert (first["parent"], json.loads(first["field.tags"])) == ("", ["a", "b"])
    skip = {"url": "http://other.test/", "reason": "scope", "parent": home, "detail": None}
    assert read_jsonl(tmp_path / "skipped.jsonl") == [skip]


def test_export_equals_the_crawls_own_outputs(serve, cli, tmp_path):
    site = serve(tree(20))
    endings = ["jsonl", "csv", "xml", "graphml"]
    extracted = ["--field", "name=h1", "--extra", "markdown", "--markdown-dir", "a"]
    cli("crawl", site.url, "--state", "db", *extracted, *(f"-oa.{ending}" for ending in endings))
    site.close()
    outputs = [f"-ob.{ending}" for ending in [*endings, "html"]]
    assert cli("export", "db", "--markdown-dir", "b", *outputs).status == 0
    for ending in endings:
        assert (tmp_path / f"a.{ending}").read_text() == (tmp_path / f"b.{ending}").read_text()
    assert len(list((tmp_path / "b").rglob("*.md"))) == 21
    assert "/dead/5" in (tmp_path / "b.html").read_text()


@pytest.mark.parametrize("title", ["=cmd|x", "+1", "-1", "@a", "=\x1b[2J\u009b\x07"])
def test_text_from_a_site_stays_text(serve, cli, title):
    site = serve({"/": html(title=title, body=f"<a href=/dead>{title}</a>")})
    table, lines = (cli("crawl", site.url, "--format", name).out for name in ("csv", "jsonl"))
    assert next(csv.DictReader(io.StringIO(table)))["title"].startswith(f"'{title[0]}")
    assert json.loads(lines.splitlines()[0])["title"] == title
    assert not CONTROLS.search(table + lines + "".join(cli("check", site.url)[1:]))


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["ftp://x.test"], "ftp://x.test"),
        (["-w", 0], "--max-workers"),
        (["--max-depth", "deep"], "--max-depth"),
        (["--timeout", "nan"], "--timeout"),
        (["--nonsense"], "--nonsense"),
        (["--include", "("], "--include"),
        (["--field", "a=p["], "--field"),
        (["--header", "nothing"], "--header"),
        (["--refresh"], "--refresh"),
        (["--seeds-file", "missing"], "--seeds-file missing"),
        (["--ca-bundle", "kept.txt"], "kept.txt"),
        (["--state", "missing/db"], "missing/db"),
        (["--state", "."], "not a file"),
        (["--markdown-dir", "kept.txt/a"], "--markdown-dir"),
        (["-o", "out.xlsx"], ".jsonl"),
        (["-o", "missing/out.csv"], "does not exist"),
        (["--skipped", "./kept.txt"], "already used"),
    ],
)
def test_bad_usage_is_one_line_before_anything_happens(serve, cli, tmp_path, arguments, named):
    site = serve()
    (tmp_path / "kept.txt").write_text("kept")
    status, out, err = cli("crawl", site.url, "-o", "kept.txt", *arguments)
    assert (status, out, err.count("\n"), named in err) == (2, "", 1, True), err
    assert (site.log, (tmp_path / "kept.txt").read_text()) == ([], "kept")


def test_no_page_from_any_seed_exits_3(serve, cli):
    site = serve({"/ok": ""})
    status, _, err = cli("crawl", site.url)
    assert (status, "no seed gave a page" in err, "404" in err) == (3, True, True)
    assert cli("crawl", site.url, f"{site.url}/ok").status == 0
    assert cli("crawl").status == 2


def test_seeds_from_stdin(serve):
    site = serve({"/": ""})
    with started("crawl", "--seeds-file", "-", stdin=subprocess.PIPE) as process:
        assert process.communicate(f"url\n{site.url}\n", PATIENCE)[0] == f"{site.url}/\n"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_a_stuck_crawl_with_valid_outputs(serve, tmp_path, number):
    site = serve({"/": html(*range(9)), "/robots.txt": ""}, default=silence)
    outputs = ["-o", tmp_path / "a.jsonl", "-o", tmp_path / "a.xml", "--format", "txt"]
    with started("crawl", site.url, "--timeout", 999, "-w", 4, *outputs) as process:
        assert process.stdout.readline() == f"{site.url}/\n"  # Written as it goes.
        site.wait_for(lambda: len(site.paths) == 5)
        process.send_signal(number)
        err = process.communicate(timeout=PATIENCE / 2)[1]
    assert (process.returncode, err.startswith("Interrupted after 1 page")) == (128 + number, True)
    assert len(read_jsonl(tmp_path / "a.jsonl")) == 1
    assert (tmp_path / "a.xml").read_text().endswith("</urlset>\n")


def test_a_closed_pipe_is_a_quiet_exit(serve):
    site = serve(tree(5000))
    with started("crawl", site.url) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == ("", 0)
    assert len(site.log) < 5000


def test_a_terminal_shows_progress(serve):
    site = serve(tree(5))
    ours, theirs = pty.openpty()
    with started("crawl", site.url, stderr=theirs, env={**os.environ, "TERM": "xterm"}):
        os.close(theirs)
        shown = b""
        with suppress(OSError):
            while data := os.read(ours, 4096):
                shown += data
    os.close(ours)
    assert re.search(rb"\d done, \d queued, 0 failed, [\d.]+ pages/s.*\x1b\[K.*Crawled 6", shown)


def test_a_crawl_bound_by_cpu_suggests_processes(serve, cli, monkeypatch):
    monkeypatch.setattr(terminal, "CPU_BOUND_SECONDS", 0)
    monkeypatch.setattr(terminal.os, "cpu_count", lambda: 4)
    site = serve(tree(5))
    for cpu_seconds, suggests in ((0, False), (1000, True)):
        monkeypatch.setattr(terminal.time, "process_time", iter([0, cpu_seconds]).__next__)
        assert ("--processes 4" in cli("crawl", site.url).err) is suggests


@pytest.mark.parametrize("command", ["", "demo", "crawl", "check", "images", "changes", "export"])
def test_help_has_examples(cli, command):
    status, out, _ = cli(*command.split(), "--help")
    assert (status, f"  webcrawler {command}" in out) == (0, True)


def test_help_shows_the_options_in_their_groups(cli):
    out = cli("crawl", "--help").out
    order = [
        "What is crawled:",
        "--max-depth N",
        "Pace:",
        "--delay",
        "Access:",
        "--proxy",
        "Output:",
    ]
    assert sorted(order, key=out.index) == order


def test_no_commands_line_in_the_help_is_cut_short(cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    assert "..." not in cli("--help").out.partition("Commands:")[2]


def test_the_shell_completes_commands_and_flags():
    for words, expected in (("che", "check"), ("check --base", "--baseline")):
        line = {"COMP_WORDS": f"webcrawler {words}", "COMP_CWORD": str(len(words.split()))}
        with started(env=os.environ | line | {"_WEBCRAWLER_COMPLETE": "bash_complete"}) as process:
            assert f"plain,{expected}" in process.communicate(timeout=PATIENCE)[0].split()


def test_a_url_without_a_command_names_crawl(cli):
    for url in ("https://host.test", "host.test"):
        status, _, err = cli(url)
        assert (status, "webcrawler crawl" in err) == (2, True)
    assert "No such command" in cli("crwal").err


def test_a_server_without_tls_is_named_as_such(serve, cli):
    site = serve()
    site.RequestHandlerClass = type("Plain", (Handler,), {"handle": answer_at_once})
    for command in ("crawl", "read"):
        status, _, err = cli(command, site.url.removeprefix("http://"))
        assert (status, "try http://" in err, "SSL" in err) == (3, True, False)


def answer_at_once(request):
    """As real servers do. Python's own would first wait for the end of a line."""
    request.connection.recv(65536)
    request.wfile.write(b"HTTP/1.1 400 Bad Request\r\n\r\n")


@pytest.mark.parametrize("command", [["crawl"], ["read"], ["images", "--dir=d"]])
@pytest.mark.parametrize("seed", ["pages.warc.gz", "out/urls.txt", "out"])
def test_a_file_is_no_seed(cli, tmp_path, command, seed):
    write_files(tmp_path, {"pages.warc.gz": "", "out/urls.txt": ""})
    status, _, err = cli(*command, seed)
    assert (status, "is a file or folder" in err) == (2, True)


def test_a_filter_that_matches_nothing_is_explained(serve, cli):
    site = serve({"/": html("/guide/a.html", "/b"), "/guide/a.html": "", "/b": ""})
    for flag in ("--include", "--exclude"):
        err = cli("crawl", site.url, flag, "/guide/*.html").err
        assert f"{flag} /guide/*.html matched no page. It is a regular expression" in err
        assert "regular" not in cli("crawl", site.url, flag, "/guide/.*html").err
    assert "regular" not in cli("crawl", site.url, "--exclude", "/drafts/").err


def test_the_output_is_utf8_whatever_the_code_page(serve):
    site = serve({"/": reply("<a href=/dead>Next →</a>", type="text/html; charset=utf-8")})
    settings = {"env": os.environ | {"PYTHONIOENCODING": "cp1252"}, "encoding": "utf-8"}
    with started("check", site.url, **settings) as process:
        out, err = process.communicate(timeout=PATIENCE)
    assert (process.returncode, '"Next →"' in out, "Traceback" in err) == (1, True, False)


@pytest.mark.parametrize(
    ("command", "number", "status"),
    [("crawl", errno.EINVAL, 0), ("check", errno.EINVAL, 1), ("crawl", errno.ENOSPC, 3)],
)
def test_a_closed_pipe_on_windows_is_no_failure(serve, cli, monkeypatch, command, number, status):
    class Pipe(io.StringIO):
        def write(self, text):
            raise OSError(number, os.strerror(number))

    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", Pipe())
        assert cli(command, serve({"/": html("/dead")}).url).status == status
