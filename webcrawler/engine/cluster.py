"""The same jobs as the worker processes take, run on a Dask cluster."""

import pickle
import threading
import time
import uuid
from collections import OrderedDict
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

from ..errors import CrawlError, OptionError
from .processes import Worker, WorkerLostError

CONNECT_SECONDS = 10
PATIENCE_SECONDS = 15  # Without a worker, or without a word from the scheduler.
_CRAWLS_PER_WORKER = 4


def import_distributed() -> Any:
    try:
        import distributed
    except ImportError:
        advice = 'needs Dask: run `pip install ".[cluster]"` in the project\'s folder'
        raise OptionError("cluster", advice) from None
    return distributed


class Cluster:
    """Submits from the coordinator only, and notices when nobody is left to do the work."""

    def __init__(self, packed_worker: bytes, cluster: Any) -> None:
        self._distributed = import_distributed()
        self._packed_worker = packed_worker
        self._crawl_id = uuid.uuid4().hex
        self._owns_client = isinstance(cluster, str)
        try:
            self._client = cluster
            if self._owns_client:
                self._client = self._distributed.Client(
                    cluster, timeout=CONNECT_SECONDS, set_as_default=False
                )
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise CrawlError(f"can't reach the Dask scheduler at {cluster}: {error}") from None
        self._executor = self._client.get_executor(pure=False)  # Or a retry gets the old result.
        self._trouble = "the Dask scheduler does not answer"
        self._last_seen_working = time.monotonic()
        self._closed = threading.Event()
        threading.Thread(target=self._watch, daemon=True).start()

    def submit(self, job: object) -> Future[Any]:
        outcome: Future[Any] = Future()

        def pass_on(future: Future[Any]) -> None:
            try:
                outcome.set_result(future.result())
            except self._distributed.KilledWorker:
                outcome.set_exception(WorkerLostError())
            except BaseException as error:
                outcome.set_exception(self._failure(error))

        try:
            task = self._executor.submit(_run, self._crawl_id, self._packed_worker, job)
        except Exception as error:
            raise self._failure(error) from error
        task.add_done_callback(pass_on)
        return outcome

    def check(self) -> None:
        if time.monotonic() - self._last_seen_working > PATIENCE_SECONDS:
            raise CrawlError(self._trouble)

    def close(self) -> None:
        self._closed.set()
        # A cluster that is gone can take long to say so.
        goodbye = threading.Thread(target=self._disconnect, daemon=True)
        goodbye.start()
        goodbye.join(0.5)

    def _failure(self, error: BaseException) -> CrawlError:
        if self._client.status != "running" or "cancelled" in type(error).__name__.lower():
            return CrawlError("lost the connection to the Dask scheduler")
        return CrawlError(f"the Dask cluster failed: {error!r}")

    def _watch(self) -> None:
        while not self._closed.wait(1):
            self._trouble = "the Dask scheduler does not answer"
            with suppress(Exception):
                if self._client.nthreads():
                    self._last_seen_working = time.monotonic()
                self._trouble = "the Dask cluster has no workers"

    def _disconnect(self) -> None:
        with suppress(Exception):
            self._executor.shutdown(wait=False)
        if self._owns_client:
            with suppress(Exception):
                self._client.close()


_workers: OrderedDict[str, Worker] = OrderedDict()
_workers_lock = threading.Lock()


def _run(crawl_id: str, packed_worker: bytes, job: object) -> Any:
    """On a Dask worker. Its HTTP client is built once per crawl, so connections are kept."""
    with _workers_lock:
        if crawl_id not in _workers:
            _workers[crawl_id] = pickle.loads(packed_worker)()
        _workers.move_to_end(crawl_id)
        worker = _workers[crawl_id]
        if len(_workers) > _CRAWLS_PER_WORKER:
            _workers.popitem(last=False)  # Not closed, since a batch may still be using it.
    return worker(job)
