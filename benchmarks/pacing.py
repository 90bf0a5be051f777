"""How close to the ideal a crawl comes when the network sets the pace, and start-up time."""

import asyncio
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator

from webcrawler import crawl_images

from .generated import HOME, Site, serve, stats
from .measure import WEBCRAWLER, Figure, run, timed


def figures() -> Iterator[Figure]:
    with serve(Site(6400, latency=0.1)) as (origin,):
        cost = run(*WEBCRAWLER, "crawl", origin + HOME, "--format=jsonl", "-w32", "--per-host=32")
        rate = (stats(origin)["requests"] - 1) / cost.seconds
    yield Figure("100 ms a response, 32 workers, whole process", rate, "pages/s", at_least=288)

    with serve(Site(30, hosts=200)) as origins:
        seeds = [origin + HOME for origin in origins]
        cost = run(*WEBCRAWLER, "crawl", *seeds, "--format=jsonl", "--delay=1")
        seen = stats(origins[0])
    rate = (seen["requests"] - len(origins)) / cost.seconds
    yield Figure("200 hosts, --delay 1, whole process", rate, "pages/s", at_least=180)
    yield Figure("200 hosts, --delay 1: the shortest gap at a host", seen["gap"], "s", at_least=1)

    with serve(Site(0, latency=0.1)) as (origin,), tempfile.TemporaryDirectory() as folder:
        rows = []
        job = crawl_images([f"{origin}/gallery/{n}" for n in range(40)], folder, concurrency=10)
        seconds = timed(lambda: rows.extend(asyncio.run(job)))
    yield Figure("40 pages of 3 images, 100 ms a response", seconds, "s", at_most=2)
    yield Figure("images saved", sum(row["images_downloaded"] for row in rows), "", 120, 120)

    yield Figure("webcrawler --help", start_up(*WEBCRAWLER, "--help"), "ms", at_most=150)
    with_import = start_up(sys.executable, "-c", "from webcrawler import Crawler")
    beyond = with_import - start_up(sys.executable, "-c", "")
    yield Figure("from webcrawler import Crawler, beyond Python's start", beyond, "ms", at_most=50)


def start_up(*command: str) -> float:
    return 1000 * statistics.median(timed(subprocess.check_output, command) for _ in range(15))
