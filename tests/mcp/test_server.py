"""The server as the SDK's own client meets it."""

import asyncio
import re
import shutil
import signal
import subprocess
import sys
import threading
from itertools import pairwise
from pathlib import Path

import pytest

from tests.read.test_documents import line, pdf
from tests.support import PATIENCE, after, html, redirect, reply, silence, started, tree
from webcrawler.config.options import Options
from webcrawler.demo import serve_demo
from webcrawler.fetch import installed
from webcrawler.net import addresses

sdk = pytest.importorskip("mcp", reason="the extra mcp is not installed")

from webcrawler.mcp import server, tools  # noqa: E402

ROOT = Path(__file__).parents[2]
LONG = "".join(f"<h2>Part {n}</h2><p>{f'Tide {n} comes in. ' * 30}" for n in range(100))
WEB_TOOLS = ["read_page", "crawl_site", "check_links"]


class Session:
    def __init__(self, client):
        self.client = client

    async def ask(self, tool, fails=False, progress=None, **arguments):
        result = await self.client.call_tool(tool, arguments, PATIENCE, progress)
        [content] = result.content
        assert result.is_error == fails, content.text
        assert len(content.text) <= 20_000
        return content.text

    async def in_parts(self, tool, **arguments):
        parts = [await self.ask(tool, **arguments)]
        while more := re.search(r"\n\n\[Characters .* offset=(\d+)\.\]$", parts[-1]):
            parts[-1] = parts[-1][: more.start()]
            parts.append(await self.ask(tool, **arguments, offset=int(more[1])))
        return parts


def run(target, scenario):
    async def main():
        async with sdk.Client(target) as client:
            await scenario(Session(client))

    asyncio.run(main())


@pytest.fixture
def talk(tmp_path):
    """Run a scenario against a server in this process."""

    def start(scenario, allow_private=True, **options):
        options = Options(allow_private=allow_private, **options)
        run(server.server_for(tools.Tools(tmp_path / "crawls", options)), scenario)

    return start


@pytest.fixture
def public(monkeypatch):
    """127.0.0.1 stands for the internet, and 127.0.0.2 for the user's network."""
    monkeypatch.setattr(addresses, "is_private", lambda address: address != "127.0.0.1")


def test_over_stdio_it_crawls_searches_checks_and_reads_in_parts(serve, tmp_path):
    site, progress = serve({"/long": html(title="Tides", body=LONG)}), []
    (tmp_path / "webcrawler.toml").write_text("user-agent = 'found'")
    (tmp_path / ".netrc").write_text("machine 127.0.0.1 login user password secret")
    command = sdk.StdioServerParameters(
        command=sys.executable,
        args=["-m", "webcrawler", "mcp", "--dir", "crawls", "--allow-private"],
        env={"PYTHONPATH": str(ROOT), "HOME": str(tmp_path)},
        cwd=tmp_path,
    )

    async def note(done, total, message):
        progress.append(done)

    async def scenario(session):
        listed = (await session.client.list_tools()).tools
        assert {tool.name for tool in listed} == {*WEB_TOOLS, "search"}
        report = await session.ask("crawl_site", url=demo, progress=note)
        assert re.match(r"Stored \d\d pages .* complete", report)
        assert "barred by robots.txt" in report
        hits = await session.ask("search", query="How do I read a tide table?", site=demo)
        assert hits.startswith(f"Result 1: {demo}/guide/tides.html")
        assert re.search(r"broken link .*404.*\n  on ", await session.ask("check_links", url=demo))
        parts = await session.in_parts("read_page", url=f"{site.url}/long")
        assert len(parts) == 3
        assert re.findall(r"## Part (\d+)\n", "".join(parts)) == list(map(str, range(100)))
        assert "".join(parts).count("comes in.") == 3000

    with serve_demo() as demo:
        run(command, scenario)
    assert progress and progress == sorted(set(progress))
    [seen] = site.seen("/long")
    assert "authorization" not in seen.headers
    assert seen.headers["user-agent"].startswith("webcrawler/")


def test_no_argument_names_a_private_address_a_file_or_a_password(serve, talk, tmp_path):
    site = serve({"/": "<p>Secret"})
    (tmp_path / "index.html").write_text("<p>Secret")
    host, port = site.url.removeprefix("http://"), site.server_address[1]
    causes = {
        f"http://{x}:{port}/": "--allow-private" for x in ("127.0.0.1", "localhost", "0x7f.1")
    }
    causes |= dict.fromkeys([str(tmp_path), tmp_path.as_uri(), "."], "http://")
    causes[f"http://user:secret@{host}/"] = "password"

    async def scenario(session):
        for tool in WEB_TOOLS:
            for url, cause in causes.items():
                assert cause in await session.ask(tool, fails=True, url=url)
        await session.ask("search", fails=True, query="secret", site=str(tmp_path))
        assert "stored: none" in await session.ask("search", fails=True, query="secret")

    talk(scenario, allow_private=False)
    assert site.peak["connections"] == 0
    assert list((tmp_path / "crawls").glob("*.db")) == []


def test_nor_does_a_name_behind_a_proxy(serve, talk, monkeypatch):
    proxy = serve(default="<p>Secret")
    monkeypatch.setenv("HTTP_PROXY", proxy.url)
    monkeypatch.setattr(addresses, "look_up", lambda name: ["127.0.0.2"])

    async def scenario(session):
        for tool in WEB_TOOLS:
            assert "private address" in await session.ask(tool, fails=True, url="http://in.test/")

    talk(scenario, allow_private=False)
    assert proxy.log == []


def test_nor_does_a_redirect_or_a_name(serve, talk, public, monkeypatch):
    inside = serve({"/": "<p>Secret"}, address="127.0.0.2")
    site = serve({"/": redirect(inside.url)})
    names = {"inside.test": "127.0.0.2"}
    monkeypatch.setattr(addresses, "look_up", lambda name: [names.get(name, name)])

    async def scenario(session):
        for tool in WEB_TOOLS:
            for url in site.url, inside.url.replace("127.0.0.2", "inside.test"):
                assert "private address" in await session.ask(tool, fails=True, url=url)

    talk(scenario, allow_private=False)
    assert (site.paths, inside.peak["connections"]) == (["/"] * 3, 0)


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on the PATH")
def test_nor_does_a_script(serve, talk, public):
    pytest.importorskip("playwright", reason="playwright is not installed")
    inside = serve({"/": reply("Secret", Access_Control_Allow_Origin="*")}, address="127.0.0.2")
    script = f"""for (const url of ['{inside.url}/', '/hop']) fetch(url).then(x => x.text())
        .catch(() => 'Refused').then(text => document.body.append(text + '. '))"""
    site = serve({"/": f"<body><script>{script}</script>", "/hop": redirect(inside.url)})

    async def scenario(session):
        assert "Refused. Refused." in await session.ask("read_page", url=site.url)

    talk(scenario, allow_private=False, render=True)
    assert inside.peak["connections"] == 0


def test_robots_and_its_delay_hold_across_parallel_calls(serve, talk):
    rules = reply("User-agent: *\nCrawl-delay: 0.05\nDisallow: /p/2", type="text/plain")
    site = serve(tree(4) | {"/robots.txt": rules})

    async def scenario(session):
        await asyncio.gather(
            *(session.ask(tool, url=site.url) for tool in [*WEB_TOOLS, "read_page"]),
            session.ask("read_page", fails=True, url=f"{site.url}/p/2"),
        )

    talk(scenario)
    pages = [seen for seen in site.log if seen.path != "/robots.txt"]
    assert "/p/2" not in site.paths
    assert min(b.started - a.answered for a, b in pairwise(pages)) >= 0.05


def test_a_retry_after_binds_the_next_call(serve, talk, monkeypatch):
    monkeypatch.setattr(server, "CALL_SECONDS", 0.3)
    site = serve({"/busy": reply(status=429, Retry_After=100), "/": "<p>Kelp"})

    async def scenario(session):
        for path in "/busy", "/":
            assert "wait another" in await session.ask("read_page", True, url=site.url + path)

    talk(scenario)
    assert site.paths == ["/busy"]


def test_a_cancelled_crawl_ends_and_the_same_call_carries_on(serve, talk):
    site = serve({"/": html("/a", "/b"), "/a": "<p>Kelp", "/b": silence})

    async def scenario(session):
        call = asyncio.create_task(session.ask("crawl_site", url=site.url))
        await asyncio.to_thread(site.wait_for, lambda: site.seen("/b"))
        site.routes["/b"] = "<p>Dulse"
        call.cancel()
        assert "Stored 3 pages" in await session.ask("crawl_site", url=site.url)

    talk(scenario)
    assert (len(site.seen("/")), len(site.seen("/b"))) == (1, 2)


def test_a_crawl_returns_in_time_carries_on_grows_and_refreshes(serve, talk, monkeypatch):
    gate = threading.Event()
    site = serve({"/": html("/a", "/b"), "/a": after(gate, "<p>Kelp"), "/b": "<p>Dulse"})
    other = serve({"/": "<p>Dulse and eels"})

    async def scenario(session):
        with monkeypatch.context() as patch:
            patch.setattr(server, "CALL_SECONDS", 0.5)
            assert "carries on" in await session.ask("crawl_site", url=site.url, max_pages=2)
        gate.set()
        assert "max_pages=2" in await session.ask("crawl_site", url=site.url)
        assert "Only a part" in await session.ask("search", query="kelp")
        assert "complete" in await session.ask("crawl_site", url=site.url, max_pages=9)
        assert len(site.seen("/")) == 1
        site.routes["/a"] = "<p>Eels"
        assert "Stored 3 pages" in await session.ask("crawl_site", url=site.url, max_pages=2)
        await session.ask("crawl_site", url=other.url)
        assert (await session.ask("search", query="eels")).count("Result") == 2
        hits = await session.ask("search", query="eels kelp", site=f"{site.url}/b")
        assert (hits.count("Result"), hits.endswith("Eels")) == (1, True)

    talk(scenario)


def test_long_replies_come_whole_in_parts(serve, talk):
    dead = [f"/{'gone' * 200}{letter * 3}" for letter in "abcdefghijklmnopqrstuvwxyz"]
    site = serve({"/": html(*dead, title="T" * 30_000, body=LONG)})

    async def scenario(session):
        assert "and 16 more" in await session.ask("crawl_site", url=site.url)
        parts = await session.in_parts("search", query="tide", limit=50)
        assert (len(parts) > 1, "".join(parts).count("Result ")) == (True, 50)
        parts = await session.in_parts("check_links", url=site.url)
        assert (len(parts) > 1, "".join(parts).count("\nbroken link")) == (True, 26)
        assert "past the end" in await session.ask("read_page", True, url=site.url, offset=10**6)

    talk(scenario)


def test_ctrl_c_ends_it_while_stdin_is_open(tmp_path):
    with started("mcp", "--dir", tmp_path, stdin=subprocess.PIPE) as process:
        print('{"jsonrpc": "2.0", "id": 1, "method": "ping"}', file=process.stdin, flush=True)
        assert '"id":1' in process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert (process.wait(PATIENCE), process.stderr.read()) == (130, "")


def test_read_page_starts_at_an_anchor_or_a_page(serve, talk):
    body = f"{LONG}<section id=é><span id=alias></span><h2>Ebb</h2><p>It goes out.</section>"
    guide = reply(pdf(line("First page"), line("Second page")), type="application/pdf")
    site = serve({"/": html(body=body), "/a.pdf": guide})

    async def scenario(session):
        async def read(path, **arguments):
            return await session.ask("read_page", url=site.url + path, **arguments)

        for path in "/#%C3%A9", "/#alias":
            assert await read(path) == "## Ebb\n\nIt goes out.\n"
        assert (await read("/#alias", offset=0)).startswith("## Part 0")
        assert await read("/a.pdf#page=2&zoom=50") == "Second page\n"
        whole = await read("/a.pdf#page=9")
        assert (whole.startswith("First page"), "It has no #page=9" in whole) == (True, True)

    talk(scenario)


@pytest.mark.parametrize(("flags", "renders"), [([], True), (["--no-auto-render"], False)])
def test_the_browser_can_be_turned_off(cli, monkeypatch, tmp_path, flags, renders):
    given = []
    monkeypatch.setattr(installed, "is_installed", lambda: True)
    monkeypatch.setattr(server, "Tools", lambda directory, options: given.append(options))
    monkeypatch.setattr(server.MCPServer, "run", lambda self: None)
    assert cli("mcp", "--dir", tmp_path, *flags).status == 0
    assert given[0].may_render == renders
