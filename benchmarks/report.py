"""How long the report on a big site takes to write, and to open in Chromium.

With `EARLIER_RELEASE` set to the folder of another version's source, it is also timed against that
version's report on the same site.
"""

from __future__ import annotations

import os
import random
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

from webcrawler.extract.similarity import sample_of
from webcrawler.fetch.installed import OFFLINE_FLAGS
from webcrawler.model.facts import Seo
from webcrawler.model.page import Page
from webcrawler.model.results import Finding, Source, Summary
from webcrawler.sinks.report.about import About
from webcrawler.sinks.report.audit import run_audit
from webcrawler.sinks.report.document import ReportDocument
from webcrawler.sinks.report.inventory import Inventory

from .measure import Figure, run

PAGES = 100_000
LINKS = 30
FINDINGS = 400
FAN_OUT = 8
RUNS = 7
BOUND_SECONDS = 3.0
WRITE = """import pathlib, sys, benchmarks.report
benchmarks.report.seconds_to_write(pathlib.Path(sys.argv[1]), int(sys.argv[2]))"""


def big_site(pages: int) -> Iterator[Page]:
    """A tree with random cross-links, which are the kind that takes most room in the file."""
    chance = random.Random(0)
    urls = [f"https://shop.test/department-{n % 40}/shelf-{n % 900}/item-{n}" for n in range(pages)]
    texts = {url: f"Item {n} and all that goes with it" for n, url in enumerate(urls)}
    depths: list[int] = []
    for n, url in enumerate(urls):
        parent = (n - 1) // FAN_OUT
        depths.append(depths[parent] + 1 if n else 0)
        page = Page(url, 200, depths[n], urls[parent] if n else None, content_type="text/html")
        facts = page.facts
        facts.seconds, facts.parsed, facts.digest = chance.lognormvariate(-2, 0.9), True, str(n)
        text = ". ".join(f"{chance.random()} is a sentence" for _ in range(60)).encode()
        seo = Seo(f"All about item {n}", f"Item {n}", "en", 300, 1, sample=sample_of(text))
        facts.seo = seo._asdict()
        if n >= pages - FINDINGS:
            page = page.replace(status=404, error="HTTP 404 Not Found")
        else:
            children = urls[n * FAN_OUT + 1 : (n + 1) * FAN_OUT + 1]
            title = f"Item {n} and everything that goes with it | The Shop"
            links = list(dict.fromkeys(children + chance.sample(urls, LINKS - len(children))))
            facts.references = [(number, "", texts[link]) for number, link in enumerate(links)]
            page = page.replace(title=title, links=links)
        yield page


def seconds_to_write(path: Path, pages: int) -> float:
    """The audit and the writing, without making up the pages."""
    summary, findings = Summary(), []
    site = Inventory(str, None)
    for page in big_site(pages):
        site.add(page)
        summary.count(page)
        if page.error and page.parent:
            sources = [Source(url=page.parent, text="See also", line=40, count=1)]
            findings.append(Finding(page.url, "link", "broken", page.status, page.error, sources))
    start = time.perf_counter()
    about = About(summary, findings, checked_assets=True, read_sitemaps=True)
    ReportDocument(site, about, run_audit(site, about)).write(path)
    return time.perf_counter() - start


def seconds_to_open(browser: Browser, path: Path) -> float:
    """From navigation until the table, which is drawn last, has been painted."""
    with browser.new_page() as tab:
        start = time.perf_counter()
        tab.goto(f"{path.as_uri()}#pages")
        tab.locator("[data-view=pages] .pager", has_text=f"of {PAGES:,}").wait_for()
        tab.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
        return time.perf_counter() - start


def figures() -> Iterator[Figure]:
    chromium = shutil.which("chromium")
    if chromium is None:
        sys.exit("This benchmark needs chromium on the PATH.")
    with tempfile.TemporaryDirectory() as directory, sync_playwright() as playwright:
        path = Path(directory, "report.html")
        small, large = (seconds_to_write(path, pages) for pages in (PAGES // 10, PAGES))
        megabytes = path.stat().st_size / 1e6
        paths = [path]
        if earlier := os.environ.get("EARLIER_RELEASE"):
            paths.append(Path(directory, "earlier.html"))
            run(sys.executable, "-c", WRITE, paths[1], PAGES, cwd=earlier)
        with playwright.chromium.launch(executable_path=chromium, args=OFFLINE_FLAGS) as browser:
            runs = [[seconds_to_open(browser, each) for each in paths] for _ in range(RUNS)]
    seconds = statistics.median(times[0] for times in runs)
    yield Figure(f"auditing and writing up {PAGES:,} pages", large, "s")
    yield Figure("  per page, against a tenth as many", large / small / 10, "x", at_most=2)
    name = f"a report on {PAGES:,} pages ({megabytes:.0f} MB) opens in"
    yield Figure(name, seconds, "s", at_most=BOUND_SECONDS)
    if earlier:
        ratio = statistics.median(ours / theirs for ours, theirs in runs)
        yield Figure("  against the earlier release's", ratio, "x", at_most=1)
