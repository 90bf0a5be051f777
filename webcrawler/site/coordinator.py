"""The loop of a site crawl. It runs in the caller's thread, and alone hands out work."""

import sqlite3
import time
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import CrawlError
from ..options import Needs, Options
from ..page import Page, Skip, Summary
from ..state.settings import settings_of
from ..state.store import Progress, Store, open_store
from ..task import Attempt, Kind, Request, Task, is_row
from ..web.seeds import gather_seeds
from ..web.urls import clean
from .dispatcher import Dispatcher
from .route import Fetch, Route

if TYPE_CHECKING:
    from ..outputs.markdown_dir import MarkdownDir
    from ..outputs.warc import Archive

COMMIT_SECONDS = 0.5
TICK_SECONDS = 0.2
MAX_NOTES = 20


class Coordinator:
    """Checks its arguments when made, opens files on `with`, and fetches when iterated."""

    def __init__(
        self,
        seeds: str | Iterable[str],
        options: Options,
        needs: Needs,
        archive_path: Path | None = None,
    ) -> None:
        if options.state:  # Whatever is exported later must be there.
            needs = replace(needs, references=True, digest=True)
        given = gather_seeds(seeds, options.seeds_file)
        self.seeds = [clean(seed, options.ignore_params) for seed in given]
        self.options = options
        self.summary = Summary()
        self.has_page = False  # Whether any seed gave one.
        self.on_tick: Callable[[], None] = lambda: None  # Called before every wait.
        self._needs = needs
        self._archive_path = archive_path
        self._dispatcher = Dispatcher(options, given, needs)
        self._stack = ExitStack()
        self._store: Store | None = None
        self._archive: Archive | None = None
        self._markdown_dir: MarkdownDir | None = None
        self._has_news = True  # A new state is committed at once, so that it can be read.
        self._seed_failure: str | None = None
        self._shells = self._documents = 0

    def __enter__(self) -> Iterator[Fetch]:
        """Give every page and resource in order, those that were skipped too."""
        options = self.options
        with ExitStack() as stack:
            stack.callback(self._dispatcher.close)
            if options.state:
                settings = settings_of(options, list(dict.fromkeys(self.seeds)), self._needs)
                store = open_store(options.state, settings, options.refresh)
                self._store = stack.enter_context(store)
            self._open_files(stack)
            batch_size = self._dispatcher.batch_size
            self._route = Route(self.seeds, options, self._needs, self._store, batch_size, stack)
            for host, until in self._store.progress.pauses.items() if self._store else ():
                self._route.scheduler.pause(host, time.monotonic() + until - time.time())
            fetches = stack.enter_context(closing(self._run()))
            self._stack = stack.pop_all()
        return fetches

    def __exit__(self, *exception: object) -> None:
        self._stack.close()

    @property
    def queued(self) -> int:
        return self._route.queued

    @property
    def has_fetched(self) -> bool:
        return self._dispatcher.has_fetched

    def why_no_page(self) -> str:
        cause = self._seed_failure or f"the crawl ended first ({self.summary.stopped})"
        return f"no seed gave a page: {cause}"

    def stop(self, reason: str) -> None:
        """End the crawl soon, with its state saved. Safe in other threads and signal handlers."""
        self.summary.stopped = self.summary.stopped or reason
        self._dispatcher.wake()

    def skips(self) -> Iterator[Skip]:
        return self._route.pages.all_skips()

    def _open_files(self, stack: ExitStack) -> None:
        if self.options.markdown_dir:
            from ..outputs.markdown_dir import MarkdownDir

            self._markdown_dir = MarkdownDir(Path(self.options.markdown_dir))
        if self._archive_path:
            from ..outputs.warc import Archive

            progress = self._store.progress if self._store else Progress()
            archive = Archive(self._archive_path, progress.archive_size, progress.archive_mark)
            self._archive = stack.enter_context(closing(archive))

    def _run(self) -> Generator[Fetch, None, None]:
        self._started = time.monotonic()
        try:
            try:
                for fetch in self._route.replay():
                    yield self._count(*fetch)
                    if self.summary.stopped:
                        break
                else:
                    yield from self._crawl()
            except GeneratorExit:
                self.stop("closed")
            self._finish()
        except (sqlite3.Error, OSError) as error:
            self.summary.stopped = "error"
            raise CrawlError(f"can't write or read the crawl's files: {error}") from error
        except BaseException as error:
            # It may have struck in mid-step, so a state file keeps its last commit.
            self.summary.stopped = "error" if isinstance(error, Exception) else "interrupted"
            raise
        finally:
            self.summary.seconds = time.monotonic() - self._started

    def _crawl(self) -> Iterator[Fetch]:
        route, scheduler = self._route, self._route.scheduler
        deadline = self._started + (self.options.max_time or float("inf"))
        while True:
            while scheduler.results:
                self._accept(*scheduler.results.popleft())
            for fetch in route.advance():
                self._has_news = True
                yield self._count(*fetch)
                if self.summary.stopped:
                    return
                self._commit_if_due()
            if route.is_complete or self.summary.stopped:
                return
            if time.monotonic() >= deadline:
                return self.stop("max_time")
            route.run_ahead()
            self._dispatcher.fill(scheduler, self._request_for)
            self._commit_if_due()
            self.on_tick()
            wait = min(scheduler.next_due(), deadline) - time.monotonic()
            self._dispatcher.collect(scheduler, min(wait, TICK_SECONDS))

    def _request_for(self, task: Task) -> Request:
        # An archive needs the bodies, and a rendered page can change while its HTML does not.
        asks_if_changed = self._store and not self._archive and not self.options.render
        validators = self._store.validators(task) if self._store and asks_if_changed else None
        return Request(task.url, task.kind, validators)

    def _accept(self, task: Task, attempt: Attempt) -> None:
        page = attempt.page
        if page.status == 304 and self._store and self._request_for(task).headers:
            page = self._store.earlier_page(task) or page
            page.facts.seconds = attempt.page.facts.seconds
        if self._archive and attempt.wire:
            self._archive.add(page.url, attempt.wire)
        if task.kind is Kind.PAGE and not page.fields:  # Every row has every field.
            page.fields = {rule.name: [] if rule.many else None for rule in self.options.fields}
        self._route.finish(task, page)
        self._has_news = True

    def _count(self, kind: Kind, page: Page) -> Fetch:
        if kind is Kind.PAGE and page.depth == 0 and not self._seed_failure:
            cause = page.error or (page.facts.skip and f"skipped ({page.facts.skip})")
            self._seed_failure = cause and f"{page.url}: {cause}"
        if is_row(kind, page):
            self.summary.count(page)
            self.has_page |= page.error is None and page.redirect is None
            self._documents += page.facts.parsed
            self._shells += page.facts.app_shell
            if page.html is not None:
                page._to_markdown = partial(_to_markdown, self.options)
            if self._markdown_dir is not None:
                self._markdown_dir.add(page)
        return kind, page

    def _commit_if_due(self) -> None:
        if self._store is None:
            return
        # A pause is saved at once, so that a restart can't cut it short.
        is_due = time.monotonic() - self._store.committed_at >= COMMIT_SECONDS
        if (is_due and self._has_news) or self._route.scheduler.has_new_pause:
            self._commit(self._store)

    def _commit(self, store: Store, summary: Summary | None = None) -> None:
        route, progress, now = self._route, store.progress, time.monotonic()
        progress.stage, progress.notes = route.stage, list(route.notes)[: MAX_NOTES + 1]
        progress.unfinished = route.scheduler.unfinished()
        progress.pauses = {
            host: time.time() + pace.paused_until - now
            for host, pace in route.scheduler.troubled.items()
            if pace.paused_until > now
        }
        if self._archive is not None:
            progress.archive_size, progress.archive_mark = self._archive.flush()
        store.commit(summary)
        self._has_news = route.scheduler.has_new_pause = False

    def _finish(self) -> None:
        route, summary, store = self._route, self.summary, self._store
        for host, pace in route.scheduler.troubled.items():
            if pace.given_up:
                route.note(f"Gave up on {host}, which kept failing: {pace.given_up.page.error}.")
        summary.notes = list(route.notes)
        if len(summary.notes) > MAX_NOTES:
            summary.notes[MAX_NOTES:] = ["More notes like these were left out."]
        if self._shells and self._shells == self._documents and not self.options.render:
            summary.notes.append("The site looks like an empty JavaScript app: try --render.")

        summary.seconds = time.monotonic() - self._started
        summary.skipped = Counter(route.pages.frontier.skip_counts)
        if route.is_complete:
            following = next(route.pages.remaining(), None)
            has_more = following is not None and following.depth <= route.pages.max_depth
            summary.stopped = "max_pages" if has_more or route.awaits_sitemaps else None
            if self.options.max_depth is not None or "nofollow" in summary.skipped:
                summary.skipped = Counter(skip.reason for skip in self.skips())
        if store is not None:
            was_finished = store.is_finished
            self._commit(store, summary if route.is_complete else None)
            if was_finished and route.is_complete and not self.has_fetched:
                summary.notes.append(
                    f"The crawl in {self.options.state} is already finished, so nothing was "
                    "fetched. Use --refresh to crawl again."
                )


def _to_markdown(options: Options, html: str, url: str) -> str:
    from ..web.markdown import to_markdown

    return to_markdown(html, url, main=options.main, drop=options.drop)
