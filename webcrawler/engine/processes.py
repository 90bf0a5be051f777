"""Worker processes, each with its own threads.

`ProcessPoolExecutor` runs one call per process, and breaks for good when any process dies.
"""

import io
import multiprocessing
import os
import pickle
import signal
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, suppress
from itertools import count
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import Any, Protocol

from ..errors import CrawlError
from ..tuning import tune_process


class Worker(Protocol):
    def __call__(self, job: Any, /) -> Any: ...
    def close(self) -> None: ...


class WorkerLostError(Exception):
    """The process that held a job has died."""


def pack(make_worker: Callable[[], Worker]) -> bytes:
    """Pickle what builds a worker. Thread-local state, as in digest auth, starts afresh."""

    class Pickler(pickle.Pickler):
        def reducer_override(self, value: object) -> Any:
            return (threading.local, ()) if type(value) is threading.local else NotImplemented

    Pickler(buffer := io.BytesIO()).dump(make_worker)
    return buffer.getvalue()


class ProcessPool:
    """Gives each job to the least busy process, and replaces those that die."""

    def __init__(self, packed_worker: bytes, processes: int, threads: int) -> None:
        self._arguments = packed_worker, threads
        self._children = [_Child(*self._arguments) for _ in range(processes)]

    def submit(self, job: object) -> Future[Any]:
        self.check()
        return min(self._children, key=lambda child: len(child.pending)).submit(job)

    def check(self) -> None:
        for index, child in enumerate(self._children):
            if child.has_died:
                child.close()
                if not child.has_started and (child.exit_code or 0) >= 0:  # Not by a signal.
                    raise CrawlError(
                        "a worker process could not start; a script that uses processes must "
                        'crawl under `if __name__ == "__main__":`'
                    )
                self._children[index] = _Child(*self._arguments)

    def close(self) -> None:
        for child in self._children:
            child.hang_up()
        for child in self._children:
            child.close()


class _Child:
    def __init__(self, packed_worker: bytes, threads: int) -> None:
        self.pending: dict[int, Future[Any]] = {}
        self.has_started = self.has_died = False
        self.exit_code: int | None = None
        self._numbers = count()
        self._lock = threading.Lock()
        context = multiprocessing.get_context("spawn")
        their_jobs, jobs = context.Pipe(duplex=False)
        results, their_results = context.Pipe(duplex=False)
        self._process = context.Process(
            target=_serve, args=(their_jobs, their_results, threads), daemon=True
        )
        self._process.start()
        their_jobs.close()
        their_results.close()
        # Sending has its own thread, so that a busy child never blocks the coordinator.
        self._outbox: SimpleQueue[object] = SimpleQueue()
        self._outbox.put(packed_worker)
        threading.Thread(target=self._send, args=(jobs,), daemon=True).start()
        threading.Thread(target=self._receive, args=(results,), daemon=True).start()

    def submit(self, job: object) -> Future[Any]:
        future: Future[Any] = Future()
        with self._lock:
            if self.has_died:
                future.set_exception(WorkerLostError())
            else:
                self.pending[number := next(self._numbers)] = future
                self._outbox.put((number, job))
        return future

    def hang_up(self) -> None:
        self._outbox.put(None)

    def close(self) -> None:
        self.hang_up()
        self._process.join(0.3)
        self._process.kill()
        self._process.join()
        self.exit_code = self._process.exitcode

    def _send(self, jobs: Connection) -> None:
        with jobs, suppress(OSError):
            for message in iter(self._outbox.get, None):
                jobs.send(message)

    def _receive(self, results: Connection) -> None:
        try:
            with results, suppress(EOFError, OSError):
                self.has_started = results.recv()
                while True:
                    number, result = results.recv()
                    self.pending.pop(number).set_result(result)
        finally:
            with self._lock:
                self.has_died = True
            while self.pending:
                self.pending.popitem()[1].set_exception(WorkerLostError())


def _serve(jobs: Connection, results: Connection, threads: int) -> None:
    """The child's main function. The pipe ends when the coordinator does, however it goes."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the coordinator to handle.
    tune_process()
    lock = threading.Lock()

    def run(worker: Worker, number: int, job: object) -> None:
        try:
            message = pickle.dumps((number, worker(job)))
            with lock:
                results.send_bytes(message)
        except BaseException:
            os._exit(1)  # The coordinator retries the job, rather than wait for it for ever.

    with suppress(EOFError, OSError), closing(pickle.loads(jobs.recv())()) as worker:
        results.send(True)
        executor = ThreadPoolExecutor(threads)
        while True:
            executor.submit(run, worker, *jobs.recv())
    os._exit(0)  # Without waiting for the threads.
