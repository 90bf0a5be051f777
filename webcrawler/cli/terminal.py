"""A crawl under a terminal: progress, signals, and how it ends."""

import os
import signal
import sys
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Self

from ..config.plan import Plan
from ..jobs.pipeline import LiveCrawl, run_to_end, sinks_named_by
from ..model.errors import CrawlError
from ..model.page import Page
from ..model.served import without_origin
from ..sinks.base import Sink
from . import display
from .exits import OK

REFRESH_SECONDS = 0.1
CPU_BOUND_SECONDS = 3
GRACE_SECONDS = 0.8


class Terminal(Sink):
    """Runs a crawl into `sinks`, and into those that the plan's options name.

    It is itself the first sink, so that it can erase the status line before the others print.
    """

    def __init__(self, plan: Plan, sinks: Iterable[Sink]) -> None:
        super().__init__()
        self._sinks = [*sinks_named_by(plan.options), *sinks]
        self._crawl = LiveCrawl(plan, self._sinks)
        self.signal_status: int | None = None  # The exit status, once a signal has come.
        # Once this is set we are writing outputs, which only a second signal cuts short.
        self._loop_ended = threading.Event()
        self._progress = display.Progress()
        self._shares_screen = sys.stdout.isatty()
        self._refreshed = self._cpu_before = 0.0
        self._error: CrawlError | None = None
        self._unmatched = list(plan.options.include)

    @property
    def is_sound(self) -> bool:
        return not self._crawl.trouble() and self._crawl.summary.stopped != "closed"

    def run(self) -> Self:
        """Crawl to the end. `status` raises any error on the way, so the summary can come first."""
        self._crawl.on_tick, self._cpu_before = self._refresh, time.process_time()
        with self._signals_caught(), self._progress.shown():
            try:
                run_to_end(self._crawl, [self, *self._sinks])
            except CrawlError as error:
                if self._crawl.failure is None:  # It did not even start.
                    raise
                self._error = error
        return self

    def show_summary(self) -> None:
        if self._crawl.summary.stopped != "closed":
            display.show_summary(self._crawl.summary)

    def status(self) -> int:
        """Return the exit status, or raise if the job could not be done."""
        trouble = self._crawl.trouble()
        if trouble and not self.signal_status and self._crawl.summary.stopped != "closed":
            raise self._error or CrawlError(trouble)
        return self.signal_status or OK

    def add(self, page: Page) -> None:
        self._unmatched = [x for x in self._unmatched if not x.search(without_origin(page.url))]
        if self._shares_screen:
            self._progress.erase()

    def commit(self) -> None:
        self._loop_ended.set()
        self._progress.erase()
        self._explain_filters()
        self._suggest_processes(time.process_time() - self._cpu_before)

    @contextmanager
    def _signals_caught(self) -> Iterator[None]:
        """Turn Ctrl-C and SIGTERM into a request to stop, so that outputs and state stay whole."""
        numbers = (signal.SIGINT, signal.SIGTERM)
        is_main = threading.current_thread() is threading.main_thread()
        previous = {n: signal.signal(n, self._on_signal) for n in numbers if is_main}
        try:
            yield
        finally:
            self._loop_ended.set()
            for number, handler in previous.items():
                signal.signal(number, handler)

    def _on_signal(self, number: int, frame: object) -> None:
        if self.signal_status is not None:
            os._exit(self.signal_status)
        self.signal_status = 128 + number
        self._crawl.stop("interrupted")
        threading.Thread(target=self._leave_if_stuck, args=(128 + number,), daemon=True).start()

    def _leave_if_stuck(self, status: int) -> None:
        """Exit if the process is idle: a busy crawl will stop, but one on a full pipe may not."""
        while True:
            before = time.process_time()
            if self._loop_ended.wait(GRACE_SECONDS):
                return
            if time.process_time() - before < GRACE_SECONDS / 10:
                os._exit(status)

    def _refresh(self) -> None:
        if time.monotonic() - self._refreshed >= REFRESH_SECONDS:
            self._refreshed = time.monotonic()
            for sink in self._sinks:
                sink.flush()
            self._progress.draw(self._crawl.summary, self._crawl.stages.queued)

    def _explain_filters(self) -> None:
        """A filter that matches nothing has often been written as a glob."""
        summary, exclude = self._crawl.summary, self._crawl.plan.options.exclude
        if summary.skipped["excluded"]:
            idle = [f"--include {x.pattern}" for x in self._unmatched]
        else:
            idle = [f"--exclude {x.pattern}" for x in exclude if "/*" in x.pattern]
        advice = "It is a regular expression, not a glob: `.*` stands for any text."
        summary.notes += (f"{flag} matched no page. {advice}" for flag in idle)

    def _suggest_processes(self, cpu_seconds: float) -> None:
        options, summary = self._crawl.plan.options, self._crawl.summary
        cores = os.cpu_count() or 1
        is_alone = options.processes == 1 and options.cluster is None and cores > 1
        is_busy = summary.seconds >= CPU_BOUND_SECONDS and cpu_seconds > 0.85 * summary.seconds
        if is_alone and is_busy and self._crawl.has_fetched:
            summary.notes.append(f"This crawl was bound by CPU: try --processes {min(cores, 8)}.")
