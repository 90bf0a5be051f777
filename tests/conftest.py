import asyncio
import os
import ssl
from pathlib import Path
from typing import NamedTuple

import pytest
import trustme
from hypothesis import HealthCheck, settings

from tests.support import Server
from webcrawler.cli.main import run
from webcrawler.config.options import Options
from webcrawler.config.plan import Plan
from webcrawler.fetch.installed import OFFLINE_FLAGS, is_installed, programs
from webcrawler.model import task

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _no_proxy_and_short_backoff(monkeypatch):
    for name in list(os.environ):
        if name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setattr(task, "FIRST_BACKOFF", 0.01)


@pytest.fixture
def serve():
    servers = []

    def start(routes=None, **settings):
        servers.append(Server(routes, **settings))
        return servers[-1]

    yield start
    for server in servers:
        server.close()


class Authority(NamedTuple):
    context: ssl.SSLContext
    bundle: str


@pytest.fixture(scope="session")
def authority(tmp_path_factory):
    ca = trustme.CA()
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    ca.issue_cert("127.0.0.1", "site.test").configure_cert(context)
    bundle = str(tmp_path_factory.mktemp("tls") / "ca.pem")
    ca.cert_pem.write_to_path(bundle)
    return Authority(context, bundle)


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Run the command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def invoke(*arguments):
        status = run(list(map(str, arguments)))
        return Outcome(status, *capsys.readouterr())

    return invoke


@pytest.fixture(scope="session")
def conformance():
    folder = os.environ.get("WEBCRAWLER_CONFORMANCE")
    if not folder:
        pytest.skip("WEBCRAWLER_CONFORMANCE does not name a folder of public test data")
    return Path(folder)


@pytest.fixture(scope="module")
def tab():
    """A page of Chromium, which has no network."""
    sync_api = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
    if (chromium := next(filter(None, programs()), None)) is None:
        pytest.skip("chromium is not on the PATH")
    with (
        sync_api.sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=chromium, args=OFFLINE_FLAGS) as browser,
    ):
        yield browser.new_page(offline=True)


@pytest.fixture(scope="session")
def _running_browser():
    if not is_installed():
        pytest.skip("Playwright or Chromium is missing")
    from webcrawler.fetch.browser import Browser

    owner = Browser(None, Plan([], Options()))
    loop = owner._start()
    yield loop, asyncio.run_coroutine_threadsafe(owner._launched(), loop).result()
    owner.close()


@pytest.fixture
def shared_browser(_running_browser, monkeypatch):
    """Crawls open their tabs in one Chromium, since starting it takes longer than most tests."""
    loop, browser = _running_browser

    async def launched(_):
        return browser

    monkeypatch.setattr("webcrawler.fetch.browser.Browser._start", lambda _: loop)
    monkeypatch.setattr("webcrawler.fetch.browser.Browser._launched", launched)
    yield browser
    for context in browser.contexts:
        asyncio.run_coroutine_threadsafe(context.close(), loop).result()
