"""Hands the scheduler's batches to threads, processes or a cluster, and takes them back."""

import pickle
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue
from time import monotonic
from typing import TYPE_CHECKING

from ..engine.limiter import RateLimiter
from ..engine.processes import ProcessPool, WorkerLostError, pack
from ..engine.scheduler import Batch, Scheduler
from ..errors import OptionError
from ..options import Needs, Options
from ..task import Attempt, Request, Task
from ..web.batches import BatchFetcher
from ..web.cookies import Cookies, read_cookie_file
from ..web.fetcher import Fetcher

if TYPE_CHECKING:
    from ..engine.cluster import Cluster

BATCH_SIZE = 32


class Dispatcher:
    """Starts its workers at the first request, so a finished state needs none."""

    def __init__(self, options: Options, seeds: list[str], needs: Needs) -> None:
        self._options = options
        self._cookies = Cookies(read_cookie_file(options.cookies) if options.cookies else ())
        self._fetcher = Fetcher(options, seeds, needs)  # In any mode, to check the settings now.
        self._stop = threading.Event()
        self._limiter = RateLimiter(options.requests_per_second, self._stop)
        self._threads = ThreadPoolExecutor(options.max_workers, thread_name_prefix="webcrawler")
        self._completed: SimpleQueue[tuple[Batch, Future[list[Attempt]]] | None] = SimpleQueue()
        self._remote: ProcessPool | Cluster | None = None
        self._packed_worker = None
        if options.processes > 1 or options.cluster is not None:
            self._packed_worker = _pack_worker(options, seeds, needs)
        self.batch_size = BATCH_SIZE if self._packed_worker else 1
        self.has_fetched = False

    def fill(self, scheduler: Scheduler, request_for: Callable[[Task], Request]) -> None:
        """Start all that may start now."""
        while batch := scheduler.take(monotonic()):
            future = self._submit([request_for(ticket.task) for ticket in batch.tickets])
            future.add_done_callback(partial(self._complete, batch))
            self.has_fetched = True

    def collect(self, scheduler: Scheduler, timeout: float) -> None:
        """Wait for a batch to end, and settle all that have."""
        with suppress(Empty):
            item = self._completed.get(timeout=max(0, timeout))
            while item is not None:
                self._settle(scheduler, *item)
                item = self._completed.get_nowait()
        if self._remote is not None:
            self._remote.check()

    def wake(self) -> None:
        """End the wait in `collect`. Safe in a signal handler."""
        self._completed.put(None)

    def close(self) -> None:
        self._stop.set()
        self._threads.shutdown(wait=False, cancel_futures=True)
        self._fetcher.close()
        if self._remote is not None:
            self._remote.close()

    def _submit(self, requests: list[Request]) -> Future[list[Attempt]]:
        if self._packed_worker is None:
            return self._threads.submit(self._fetch, *requests)
        if self._remote is None:
            self._remote = self._start_remote(self._packed_worker)
        return self._remote.submit((requests, self._cookies.for_site(requests[0].url)))

    def _fetch(self, request: Request) -> list[Attempt]:
        # The scheduler keeps the rate at dispatch; the limiter keeps it just before the call.
        return [self._fetcher.fetch(request, self._cookies)] if self._limiter.wait() else []

    def _start_remote(self, packed_worker: bytes) -> "ProcessPool | Cluster":
        if self._options.cluster is None:
            return ProcessPool(packed_worker, self._options.processes, self._options.max_workers)
        from ..engine.cluster import Cluster

        return Cluster(packed_worker, self._options.cluster)

    def _complete(self, batch: Batch, future: Future[list[Attempt]]) -> None:
        self._completed.put((batch, future))

    def _settle(self, scheduler: Scheduler, batch: Batch, future: Future[list[Attempt]]) -> None:
        try:
            attempts = future.result()
        except WorkerLostError:
            scheduler.lose(batch, monotonic())
            return
        if self._remote is not None:
            for attempt in attempts:
                for url, lines in attempt.set_cookies:
                    self._cookies.accept(url, lines)
        scheduler.settle(batch, attempts, monotonic())


def _pack_worker(options: Options, seeds: list[str], needs: Needs) -> bytes:
    if options.cluster is not None:
        from ..engine.cluster import import_distributed

        import_distributed()
        if needs.resources == "archive" or needs.served:
            raise OptionError("cluster", "can't be used for WARC output or a directory")
    try:
        return pack(partial(BatchFetcher, options.for_workers(), seeds, needs))
    except (pickle.PicklingError, AttributeError, TypeError) as error:
        raise OptionError("auth", f"must be picklable to reach other processes: {error}") from None
