"""`HttpLinks`: a ready `get_links` for `Crawler`."""

import sys
import threading
from time import monotonic
from typing import Self, Unpack

from ..config.keywords import FetchOptions
from ..config.options import FETCH_OPTIONS, Options
from ..config.plan import Plan
from ..config.seeds import gather_seeds
from ..crawl.gate import Gate
from ..crawl.health import Health
from ..crawl.scheduler import Scheduler
from ..fetch.fetcher import Fetcher
from ..model.errors import CrawlError
from ..model.page import Page
from ..model.task import MAX_REDIRECTS, Task
from ..model.urls import WEB_SCHEMES, clean, hide_password, host_of, resolve
from ..net.cookies import starting_cookies
from ..store.memory import Backlog


class HttpLinks:
    """Fetches a URL and returns its links. Thread-safe; raises `CrawlError` on failure.

    It obeys robots.txt and follows a page's redirects itself, so `Crawler` neither dedupes nor
    rate-limits those hops, and it sets no limit per host. `crawl_site` does all of that.

    Args:
        site_url: Whose credentials these are, and which private address may be used.
        **options: Those of `crawl_site` that concern one fetch: `timeout`, `retries`,
            `max_size`, `user_agent`, `headers`, `cookies`, `auth`, `session`, `proxy`,
            `ca_bundle`, `insecure`, `ignore_robots`, `allow_private` and `trust_status`.
    """

    def __init__(self, site_url: str, **options: Unpack[FetchOptions]) -> None:
        checked = Options.of("HttpLinks", options, FETCH_OPTIONS)
        checked.max_workers = checked.per_host = sys.maxsize
        self._plan = plan = Plan([*gather_seeds(site_url, None)], checked).extracting("robots")
        self._fetcher = Fetcher(plan)
        self._cookies = starting_cookies(checked)
        self._scheduler = Scheduler(checked, Gate(plan), host_of, Backlog(), 1, Health.UNWATCHED)
        self._changed = threading.Condition()  # It also guards the scheduler.
        self._finished: dict[Task, Page] = {}

    def __call__(self, url: str) -> list[str]:
        target = resolve(None, url)
        if target is None or not target.startswith(WEB_SCHEMES):
            raise CrawlError(f"{hide_password(url)!r} is not an http(s) URL")
        target = clean(target)
        for _ in range(MAX_REDIRECTS + 1):
            page = self._fetch(Task(target))
            if page.skip == "robots":
                raise CrawlError(f"{target}: barred by robots.txt, or that could not be read")
            if page.error or page.skip:
                raise CrawlError(f"{target}: {page.error or page.skip}")
            if page.redirect is None:
                return [] if page.facts.nofollow and self._plan.obeys_robots(target) else page.links
            target = page.redirect
        raise CrawlError(f"{target}: too many redirects")

    def close(self) -> None:
        """Close the kept-alive connections. Garbage collection does so too."""
        self._fetcher.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _fetch(self, task: Task) -> Page:
        """The calling threads are the scheduler's workers, each until its own task has finished."""
        scheduler = self._scheduler
        with self._changed:
            scheduler.add(task, urgent=True)
        while True:
            with self._changed:
                job = None if task in self._finished else scheduler.take(monotonic())
                self._hand_out_results()
                if job is None and task in self._finished:
                    return self._finished.pop(task)
                if job is None:
                    self._changed.wait(min(scheduler.next_due() - monotonic(), 60))
                    continue
            attempts = []
            try:
                attempts.append(self._fetcher.fetch(job.tasks[0], self._cookies))
            finally:
                with self._changed:
                    scheduler.settle(job, attempts, monotonic())
                    self._hand_out_results()
                    self._changed.notify_all()

    def _hand_out_results(self) -> None:
        while self._scheduler.results:
            task, attempt = self._scheduler.results.popleft()
            self._finished[task] = attempt.page
            self._changed.notify_all()
