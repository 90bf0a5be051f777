"""How many pages a second the coordinator can take in: the ceiling for any cluster.

Its workers are stand-ins that answer at once, with pickled pages of 50 links each.
"""

import pickle
import tempfile
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch

from webcrawler import Request, crawl_site
from webcrawler.cli.main import run as run_command
from webcrawler.crawl.workers.processes import ProcessWorkers
from webcrawler.crawl.workers.protocol import Done, Job
from webcrawler.model.page import Page
from webcrawler.model.task import Attempt

from .measure import Figure, timed

PAGES = 50_000
URLS = [f"http://site.test/section/{n % 97}/page/{n}" for n in range(PAGES)]


def answers(with_references: bool) -> dict[str, bytes]:
    pickled = {}
    for n, url in enumerate(URLS):
        links = URLS[n * 10 + 1 : n * 10 + 11] + URLS[:30]
        links += [URLS[n * (7919 + step) % PAGES] for step in range(50 - len(links))]
        references = [(number, "", "Link text") for number in range(50)] if with_references else []
        page = Page(url, 200, title=f"Page {n}", links=links)
        page.facts.references, page.facts.parsed = references, True
        pickled[url] = pickle.dumps(Attempt(page))
    return pickled


class InstantWorkers:
    batch_size = ProcessWorkers.batch_size

    def __init__(self, pickled: dict[str, bytes]) -> None:
        self._pickled = pickled
        self._done: Done = {}

    def submit(self, job: Job) -> None:
        attempts = [pickle.loads(self._pickled[task.url]) for task in job.tasks]
        self._done[job.number] = attempts

    def collect(self, seconds: float) -> Done:
        done, self._done = self._done, {}
        return done

    def close(self) -> None:
        pass


def figures() -> Iterator[Figure]:
    for name, has_state in (("in memory", False), ("with --state", True)):
        workers = InstantWorkers(answers(has_state))
        with (
            tempfile.TemporaryDirectory() as folder,
            patch("webcrawler.crawl.coordinator.workers_for", return_value=workers),
        ):
            command = ["crawl", URLS[0], "--ignore-robots", "--processes=2", "--per-host=16"]
            command += [f"-o{folder}/rows.jsonl", *([f"--state={folder}/db"] * has_state)]
            seconds = timed(run_command, command)
            rows = Path(folder, "rows.jsonl").read_text().count("\n")
        yield Figure(f"the coordinator's intake, {name}", rows / seconds, "pages/s")
    few, many = (
        timed(crawl_site, [Request(f"{URLS[0]}?n={n}") for n in range(count)])
        for count in (2000, 40_000)
    )
    yield Figure("planning 20 times as many `Request`s", many / few, "x", at_most=40)
