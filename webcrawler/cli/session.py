"""A crawl under a terminal: progress, signals, outputs, and how it all ends."""

import os
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from typing import Self

from ..errors import CrawlError
from ..page import Page, Skip
from ..site.coordinator import Coordinator
from ..task import Kind
from . import display
from .destinations import Plan, Writers
from .exits import Interrupts

REFRESH_SECONDS = 0.1
CPU_BOUND_SECONDS = 3


class Session:
    """On `with`, whatever can be refused is refused before any output is opened."""

    def __init__(self, coordinator: Coordinator, plan: Plan) -> None:
        self._coordinator = coordinator
        self._plan = plan
        self._interrupts = Interrupts(coordinator.stop)
        self._progress = display.Progress()
        self._refreshed = 0.0
        self._error: CrawlError | None = None
        self.pipe_closed = False

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            stack.enter_context(self._interrupts.caught())
            self._fetches = stack.enter_context(self._coordinator)
            self._stack = stack.pop_all()
        self.writers = Writers(self._plan, self._coordinator.options.dedupe, self._stack)
        return self

    def __exit__(self, *exception: object) -> None:
        self._stack.close()

    def run(
        self, consume: Callable[[Kind, Page], None], respell: Callable[[Skip], Skip] = Skip._make
    ) -> None:
        """Crawl to the end. An error is kept for `status`, so that the outputs get finished."""
        self._coordinator.on_tick = self._refresh
        cpu_before = time.process_time()
        shares_terminal = sys.stdout.isatty()
        with self._progress.shown():
            try:
                for kind, page in self._fetches:
                    if shares_terminal:
                        self._progress.erase()
                    try:
                        consume(kind, page)
                    except BrokenPipeError:
                        self._close_pipe()
            except CrawlError as error:
                self._error = error
        self._interrupts.loop_ended()
        self._refresh_outputs()
        if self._error is None:
            self.writers.write_skips(map(respell, self._coordinator.skips()))
        self._suggest_processes(time.process_time() - cpu_before)

    def status(self) -> int | None:
        """Return the status of an interrupted run, or raise if the job could not be done."""
        if self._interrupts.status is not None:
            return self._interrupts.status
        if self._error is not None:
            raise self._error
        if not self._coordinator.has_page and not self.pipe_closed:
            raise CrawlError(self._coordinator.why_no_page())
        return None

    def _refresh(self) -> None:
        if time.monotonic() - self._refreshed >= REFRESH_SECONDS:
            self._refreshed = time.monotonic()
            self._refresh_outputs()
            self._progress.draw(self._coordinator.summary, self._coordinator.queued)

    def _refresh_outputs(self) -> None:
        try:
            self.writers.flush()
        except BrokenPipeError:
            self._close_pipe()

    def _close_pipe(self) -> None:
        self.pipe_closed = True
        self._coordinator.stop("closed")

    def _suggest_processes(self, cpu_seconds: float) -> None:
        options, summary = self._coordinator.options, self._coordinator.summary
        cores = os.cpu_count() or 1
        is_alone = options.processes == 1 and options.cluster is None and cores > 1
        is_busy = summary.seconds >= CPU_BOUND_SECONDS and cpu_seconds > 0.85 * summary.seconds
        if is_alone and is_busy and self._coordinator.has_fetched:
            summary.notes.append(f"This crawl was bound by CPU: try --processes {min(cores, 8)}.")
