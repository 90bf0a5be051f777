"""How quickly hostile pages are read, and how quickly a stuck crawl can be stopped."""

import signal
import subprocess
import time
from collections.abc import Iterator

from webcrawler import extract_links

from .generated import HOME, Site, serve
from .measure import WEBCRAWLER, Figure, timed

PAGES = {
    "nested 200,000 deep": "<div>" * 200_000 + "<a href=/x>",
    "with 100,000 links": "".join(f"<a href='/p?n={n}'>{n}</a>" for n in range(100_000)),
}


def figures() -> Iterator[Figure]:
    for name, html in PAGES.items():
        seconds = timed(extract_links, html, "http://site.test/")
        yield Figure(f"the links of a page {name}", seconds, "s", at_most=5)
    for number in (signal.SIGINT, signal.SIGTERM):
        for mode in ("--processes=1", "--processes=2"):
            yield Figure(
                f"exit on {number.name}, all stuck, {mode}", stop(number, mode), "s", None, 1
            )


def stop(number: int, mode: str) -> float:
    with serve(Site(1, latency=600)) as (origin,):
        seeds = [f"{origin}{HOME}?{n}" for n in range(40)]
        command = [*WEBCRAWLER, "crawl", *seeds, "--ignore-robots", "--per-host=16", mode]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
            time.sleep(2)
            process.send_signal(number)
            return timed(process.wait)
