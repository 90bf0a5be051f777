"""With a real `dask scheduler` and `dask worker` processes, on loopback."""

import logging
import subprocess
import sys
import threading
import time
from contextlib import ExitStack
from itertools import pairwise

import pytest

from tests.support import PATIENCE, after, free_port, html, in_turn, rows, started, tree
from webcrawler import crawl_site
from webcrawler.crawl.workers import cluster as cluster_module

distributed = pytest.importorskip("distributed", reason="Dask is not installed")


class Dask:
    def __init__(self, stack, folder):
        self._stack, self._folder = stack, folder
        port = free_port()
        self.address = f"tcp://127.0.0.1:{port}"
        self.scheduler = self._start("scheduler", "--port", port)

    def add_worker(self):
        return self._start("worker", self.address, "--no-nanny", "--nthreads", 4)

    def _start(self, *arguments):
        local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "cwd": self._folder}
        dask = [sys.executable, "-m", "dask"]
        return self._stack.enter_context(started(*arguments, *local, command=dask, **quiet))

    def wait_for_workers(self, count):
        with distributed.Client(self.address, timeout=PATIENCE, set_as_default=False) as client:
            client.wait_for_workers(count, timeout=PATIENCE)


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with ExitStack() as stack:
        dask = Dask(stack, tmp_path_factory.mktemp("dask"))
        dask.workers = [dask.add_worker(), dask.add_worker()]
        dask.wait_for_workers(2)
        yield dask


def test_the_rows_equal_a_local_crawls(shared, serve):
    site = serve(tree(200))
    local = rows(crawl_site(site.url))
    site.log.clear()
    with distributed.Client(shared.address, set_as_default=False) as client:
        assert rows(crawl_site(site.url, cluster=client, per_host=3)) == local
        assert client.status == "running"
    assert len(site.paths) == len(local)


def test_politeness_holds_at_the_server(shared, serve):
    pair = after(threading.Barrier(2), html("/p/0"))
    site = serve({**tree(60), "/": html("/a", "/b"), "/a": pair, "/b": pair})
    list(crawl_site(site.url, cluster=shared.address, per_host=2))
    assert site.peak["requests"] == 2

    site = serve(tree(6))
    list(crawl_site(site.url, cluster=shared.address, delay=0.05))
    assert min(b.started - a.answered for a, b in pairwise(site.log)) >= 0.05

    site, before = serve(tree(12)), time.monotonic()
    list(crawl_site(site.url, cluster=shared.address, requests_per_second=20))
    assert all(seen.started - before >= n / 20 for n, seen in enumerate(site.log))


def test_killed_workers_lose_nothing_and_one_that_joins_gets_work(shared, serve):
    site = serve(tree(100))
    expected = rows(crawl_site(site.url))

    def replace_all_workers(request):
        for worker in shared.workers:
            worker.kill()
        shared.workers = [shared.add_worker()]
        request.close_connection = True

    site.routes["/p/9"] = in_turn(replace_all_workers, site.routes["/p/9"])
    assert rows(crawl_site(site.url, cluster=shared.address)) == expected


@pytest.mark.parametrize(
    ("victim", "cause"), [("worker", "no workers"), ("scheduler", "scheduler")]
)
def test_a_lost_cluster_exits_3_and_the_state_resumes(
    serve, cli, tmp_path, monkeypatch, victim, cause
):
    monkeypatch.setattr(cluster_module, "PATIENCE_SECONDS", 3)
    monkeypatch.setattr(logging.getLogger("distributed"), "handlers", [])
    site = serve(tree(60))
    expected = cli("crawl", site.url).out
    with ExitStack() as stack:
        dask = Dask(stack, tmp_path)
        processes = {"worker": dask.add_worker(), "scheduler": dask.scheduler}
        dask.wait_for_workers(1)

        def strike(request):
            processes[victim].kill()
            request.close_connection = True

        site.routes["/p/9"] = in_turn(strike, site.routes["/p/9"])
        lost = cli("crawl", site.url, "--cluster", dask.address, "--state", "db")
    assert (lost.status, cause in lost.err.splitlines()[-1]) == (3, True)
    assert cli("crawl", site.url, "--state", "db").out == expected


def test_without_dask_it_says_how_to_get_it(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    status, _, err = cli("crawl", "http://127.0.0.1:1/", "--cluster", "tcp://127.0.0.1:1")
    assert (status, "webcrawler[cluster" in err) == (2, True)
