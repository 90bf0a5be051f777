"""The same jobs as the worker processes take, run on a Dask cluster."""

import asyncio
import pickle
import threading
import time
import uuid
from concurrent.futures import Future
from contextlib import suppress
from functools import lru_cache
from queue import Empty, SimpleQueue
from typing import Any

from ...config.plan import Plan
from ...fetch.fetcher import Fetcher
from ...fetch.installed import how_to_add
from ...model.errors import CrawlError, OptionError
from ...model.task import MAYBE_SENT, Attempt
from ...net.cookies import Cookies
from .protocol import Done, Job, pack

CONNECT_SECONDS = 10
PATIENCE_SECONDS = 15  # Without a worker, or without a word from the scheduler.
_CRAWLS_PER_WORKER = 4


class ClusterWorkers:
    """Submits from the coordinator only, and notices when nobody is left to do the work."""

    batch_size = 32  # Dask spends milliseconds on each job.

    def __init__(self, plan: Plan) -> None:
        try:
            import distributed
        except ImportError:
            raise OptionError("cluster", f"needs Dask: {how_to_add('cluster')}") from None
        if plan.keeps_wire or plan.served:
            raise OptionError("cluster", "can't be used for WARC output or a directory")
        self._distributed: Any = distributed
        self._cluster = plan.options.cluster
        self._packed = pack(plan)
        self._crawl_id = uuid.uuid4().hex
        self._client: Any = None
        self._executor: Any = None
        self._ended: SimpleQueue[tuple[int, Future[list[Attempt]]]] = SimpleQueue()
        self._last_seen_working = self._last_answer = float("inf")
        self._closed = threading.Event()

    def submit(self, job: Job) -> None:
        if self._executor is None:
            self._connect()
        try:
            task = self._executor.submit(_run, self._crawl_id, self._packed, job)
        except Exception as error:
            raise self._failure(error) from error
        task.add_done_callback(lambda future: self._ended.put((job.number, future)))

    def collect(self, seconds: float) -> Done:
        done: Done = {}
        with suppress(Empty):
            while True:
                number, future = self._ended.get(timeout=0 if done else seconds)
                try:
                    done[number] = future.result()
                except self._distributed.KilledWorker:
                    done[number] = None
                except (Exception, asyncio.CancelledError) as error:
                    raise self._failure(error) from error
        if time.monotonic() - self._last_seen_working > PATIENCE_SECONDS:
            if self._last_answer > self._last_seen_working:
                raise CrawlError("the Dask cluster has no workers")
            raise CrawlError("the Dask scheduler does not answer")
        return done

    def close(self) -> None:
        self._closed.set()
        # A cluster that is gone can take long to say so.
        goodbye = threading.Thread(target=self._disconnect, daemon=True)
        goodbye.start()
        goodbye.join(0.5)

    def _connect(self) -> None:
        self._client = cluster = self._cluster
        try:
            if isinstance(cluster, str):
                self._client = self._distributed.Client(
                    cluster, timeout=CONNECT_SECONDS, set_as_default=False
                )
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise CrawlError(f"can't reach the Dask scheduler at {cluster}: {error}") from None
        self._executor = self._client.get_executor(pure=False)  # Or a retry gets the old result.
        self._last_seen_working = self._last_answer = time.monotonic()
        threading.Thread(target=self._watch, daemon=True).start()

    def _failure(self, error: BaseException) -> CrawlError:
        if self._client.status != "running" or "cancelled" in type(error).__name__.lower():
            return CrawlError("lost the connection to the Dask scheduler")
        return CrawlError(f"the Dask cluster failed: {error!r}")

    def _watch(self) -> None:
        while not self._closed.wait(1):
            with suppress(Exception):
                has_workers, self._last_answer = self._client.nthreads(), time.monotonic()
                if has_workers:
                    self._last_seen_working = self._last_answer

    def _disconnect(self) -> None:
        with suppress(Exception):
            self._executor.shutdown(wait=False)
        if isinstance(self._cluster, str):
            with suppress(Exception):
                self._client.close()


_fetchers_lock = threading.Lock()  # Or the first jobs of a crawl would each build a fetcher.


@lru_cache(maxsize=_CRAWLS_PER_WORKER)
def _fetcher_of(crawl_id: str, packed: bytes) -> Fetcher:
    """One for each crawl, so that connections are kept. It closes itself once it is dropped."""
    return Fetcher(pickle.loads(packed))


def _run(crawl_id: str, packed: bytes, job: Job) -> list[Attempt]:
    """Runs on a Dask worker."""
    with _fetchers_lock:
        fetcher = _fetcher_of(crawl_id, packed)
    cookies = Cookies(job.cookies)
    job.attempts = []  # Dask may hand the same object to a second worker.
    if not job.tasks[0].may_repeat and _has_begun_before(f"{crawl_id}-{job.number}"):
        return [Attempt(job.tasks[0].unrequested(error=MAYBE_SENT))]
    while task := job.next_task():
        job.attempts.append(fetcher.fetch(task, cookies))
    return job.attempts


def _has_begun_before(name: str) -> bool:
    """When a worker dies, Dask runs its jobs again without asking us."""
    import distributed

    begun: Any = distributed.Event(name)  # type: ignore[no-untyped-call]
    was_set = bool(begun.is_set())
    begun.set()
    return was_set
