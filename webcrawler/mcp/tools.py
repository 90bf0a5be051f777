"""What each tool does. A model chooses the arguments, so none is trusted as a user's would be."""

import hashlib
import os
import re
import threading
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from copy import copy
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from time import monotonic
from typing import NamedTuple, Self

from ..config.options import Options
from ..config.plan import Plan
from ..crawl.sharing import SharedHosts
from ..jobs.check import Check
from ..jobs.pipeline import LiveCrawl, run_to_end
from ..jobs.read import Reading, reading_plan
from ..jobs.search import search
from ..model.errors import CrawlError, OptionError, StateRefusedError
from ..model.page import Kind
from ..model.urls import WEB_SCHEMES, host_of, parse_seed, split_userinfo
from ..net.client import Client
from ..sinks.base import Sink
from ..store.snapshot import open_snapshot
from . import replies

DEFAULT_PAGES = 500


class Call(NamedTuple):
    deadline: float
    goes_on: Callable[[int, int], bool]  # It is told how many URLs are done, and how many queued.


class _Stored(NamedTuple):
    """What a state file says of its crawl."""

    seed: str
    hosts: set[str]  # The seed's, and those that it redirects to.
    max_pages: int
    auto_render: bool
    is_cut_short: bool


class Tools:
    """Thread-safe. They raise `CrawlError` or `OptionError` with a message for the model."""

    def __init__(self, directory: Path, options: Options) -> None:
        Client(Plan([], options)).close()  # To refuse a bad proxy or certificate file now.
        try:
            directory.mkdir(0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise OptionError("--dir", f"{directory}: {error.strerror}") from None
        self._directory, self._options = directory, options
        self._shared = SharedHosts()
        self._crawling: defaultdict[Path, threading.Lock] = defaultdict(threading.Lock)

    def read_page(self, call: Call, url: str) -> replies.Reply:
        reading = Reading()
        crawl = self._run(call, reading_plan([_vetted("url", url)], self._options), reading)
        page = reading.pages[0]
        if page.error:
            raise CrawlError(f"{page.url}: {page.error}.{self._advice(page.url, page.error)}")
        return replies.page(page, url.strip().partition("#")[2], crawl.summary.notes)

    def crawl_site(self, call: Call, url: str, max_pages: int | None) -> str:
        path = self._path_for(url := _vetted("url", url))
        turn = self._crawling[path]
        if not turn.acquire(timeout=max(0, call.deadline - monotonic())):
            raise CrawlError(f"another call is crawling {url}: call again when it has returned")
        try:
            options = self._crawl_options(path, max_pages)
            is_new = not path.exists()
            crawl = self._run(call, Plan.of(url, options), tally := replies.Tally())
            if is_new and crawl.why_no_page():
                for file in self._directory.glob(f"{path.name}*"):  # With any WAL.
                    file.unlink()
        finally:
            turn.release()
        if trouble := crawl.why_no_page():
            raise CrawlError(f"{trouble}.{self._advice(url, trouble)}")
        return replies.crawl(tally, self._advice(url))

    def search(self, call: Call, query: str, site: str | None, limit: int) -> replies.Reply:
        states = {path: _read_state(path) for path in sorted(self._directory.glob("*.db"))}
        stored = {path: state for path, state in states.items() if state and state.hosts}
        paths = list(stored)
        if site:
            site = _vetted("site", site)
            on_host = [path for path in stored if _site_name(site) in stored[path].hosts]
            paths = [self._path_for(site)] if self._path_for(site) in stored else on_host
        if not paths:
            others = ", ".join(x.seed for x in stored.values()) or "none"
            raise CrawlError(f"call crawl_site first. The sites that are stored: {others}")
        hits = [hit for path in paths for hit in search(str(path), query, limit)]
        hits.sort(key=lambda hit: -hit.score)
        distinct = {(hit.url, hit.text): hit for hit in hits}  # Two crawls may overlap.
        partial = [stored[path].seed for path in paths if stored[path].is_cut_short]
        return replies.hits(list(distinct.values())[:limit], partial)

    def check_links(self, call: Call, url: str, max_pages: int | None) -> replies.Reply:
        options = copy(self._options)
        options.max_pages = max_pages or DEFAULT_PAGES
        check = Check(url := _vetted("url", url), options)
        crawl = self._run(call, Plan.of(url, options), check)
        if trouble := crawl.why_no_page():
            raise CrawlError(f"{trouble}.{self._advice(url, trouble)}")
        return replies.check(check.conclusion)

    def _run(self, call: Call, plan: Plan, sink: Sink) -> LiveCrawl:
        """Every request of every tool is made through this."""
        crawl = _SharingCrawl(replace(plan, trusts_seeds=False), sink, self._shared)

        def watch() -> None:
            if not call.goes_on(crawl.summary.pages, crawl.stages.queued):
                crawl.stop("interrupted")
            elif monotonic() >= call.deadline:
                crawl.stop("max_time")

        crawl.on_tick = watch
        run_to_end(crawl, [sink])
        return crawl

    def _crawl_options(self, path: Path, max_pages: int | None) -> Options:
        options = copy(self._options)
        options.state, options.scope, options.extras = str(path), "path", ("markdown",)
        options.max_pages = max_pages or DEFAULT_PAGES
        if (stored := _read_state(path)) is None:
            return options
        max_pages = max(max_pages or 0, stored.max_pages)  # A lower one would let pages go.
        is_raised = stored.is_cut_short and max_pages > stored.max_pages
        # A crawl that is under way carries on, with `refresh` too.
        options.max_pages, options.refresh = max_pages, not is_raised
        options.auto_render &= stored.auto_render
        return options

    def _advice(self, url: str, error: str = "") -> str:
        if "private address" in error:
            return " Only the user can allow that, by starting this server with --allow-private."
        wait = self._shared.wait_for(host_of(url), monotonic())
        return f" The site asks us to wait another {wait:.0f} s." if wait >= 2 else ""

    def _path_for(self, url: str) -> Path:
        [seed] = Plan.of(url, self._options).seed_urls
        name = re.sub(r"[^a-z0-9-]", "_", host_of(seed))[:100]
        return self._directory / f"{name}-{hashlib.sha256(seed.encode()).hexdigest()[:16]}.db"


class _SharingCrawl(LiveCrawl):
    def __init__(self, plan: Plan, sink: Sink, shared: SharedHosts) -> None:
        super().__init__(plan, [sink])
        self._shared = shared

    def __enter__(self) -> Self:
        super().__enter__()
        self.stages.scheduler.share(self._shared)
        return self

    def __exit__(self, *exception: object) -> None:
        try:
            super().__exit__(*exception)
        finally:
            self._shared.leave(self.stages.scheduler, monotonic())


def _vetted(name: str, text: str) -> str:
    url = parse_seed(text) if text.strip().lower().startswith(WEB_SCHEMES) else None
    # Windows takes http://host/?/../../.. for a folder, which a check would then read.
    if url is None or os.path.exists(url):
        raise OptionError(name, "must be a whole URL that begins with http:// or https://")
    if split_userinfo(url)[1]:
        raise OptionError(name, "can't hold a user name or a password: this server sends none")
    return url


def _read_state(path: Path) -> _Stored | None:
    """A crawl that gave no page has no `hosts`. A file that can't be searched gives None."""
    with suppress(StateRefusedError), open_snapshot(str(path), is_strict=False) as snapshot:
        settings = snapshot.settings
        pages = snapshot.pages(snapshot.current, Kind.PAGE)
        chain = list(takewhile(lambda page: page.depth == 0, pages))
        has_page = any(not (page.error or page.redirect or page.skip) for page in chain)
        if settings["markdown"]:
            return _Stored(
                settings["seeds"][0],
                {_site_name(page.url) for page in chain if has_page},
                settings["max_pages"] or 0,
                settings.get("auto_render", False),
                snapshot.summary().stopped is not None,
            )
    return None


def _site_name(url: str) -> str:
    return host_of(url).removeprefix("www.")
