"""Running a parser in a process of its own, where a hang or a crash costs only its one file.

`multiprocessing` won't do: a daemon worker may have no children, and a script would need a
`__main__` guard. Each child here runs this module, and answers pickled calls on its stdin.
"""

import faulthandler
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from queue import SimpleQueue
from time import monotonic
from typing import Any, TypeVar
from weakref import WeakSet

from ..model.errors import CrawlError

MAX_CHILDREN = 4
MAX_MEMORY = 1024 * 2**20
IDLE_SECONDS = 2  # Nobody closes the fetcher of a Dask worker, so an idle child is ended.
# The limit is on CPU time, so that a busy machine refuses no more than an idle one. A parser that
# is stuck without working gets this many times as long.
_WAIT_FACTOR = 3
_CHECK_INTERVAL = 0.02
# The allocators would reserve over 1 GB of addresses, and so fail under `ulimit -v`.
_SMALL_HEAPS = {"MALLOC_ARENA_MAX": "1", "MIMALLOC_ARENA_RESERVE": "32MiB"}

Result = TypeVar("Result")


class Isolation:
    """Thread-safe. A child takes longer to start than most files to read, so it is reused."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._turns = threading.Semaphore(MAX_CHILDREN)
        self._lock = threading.Lock()
        self._children: WeakSet[_Child] = WeakSet()  # The busy ones too.
        self._idle: dict[_Child, threading.Timer] = {}
        self._is_closed = False

    def call(self, function: Callable[..., Result], *arguments: object) -> Result:
        """Return what the function returns, or raise a `CrawlError` that says why it did not."""
        with self._turns:
            child = self._take()
            try:
                result: Result | CrawlError = child.call(function, arguments, self._seconds)
            except BaseException:
                child.end()
                raise
            with self._lock:
                timer = self._idle[child] = threading.Timer(IDLE_SECONDS, self._retire, [child])
                timer.daemon = True
                timer.start()
        if isinstance(result, CrawlError):
            raise result
        return result

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            children = list(self._children)
        for child in children:
            child.kill()  # If it is busy, its caller ends it.
            self._retire(child)

    def _take(self) -> "_Child":
        with self._lock:
            if self._is_closed:
                raise CrawlError("the crawl has ended")
            if self._idle:
                child, timer = self._idle.popitem()
                timer.cancel()
            else:
                self._children.add(child := _Child())
            return child

    def _retire(self, child: "_Child") -> None:
        with self._lock:
            timer = self._idle.pop(child, None)
        if timer:
            timer.cancel()
            child.end()


class _Child:
    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | _SMALL_HEAPS | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
            start_new_session=True,  # Or Ctrl-C would be taken for the file's fault.
        )
        assert self._process.stdin and self._process.stdout
        self._calls, self._answers = self._process.stdin, self._process.stdout
        self._listener = ThreadPoolExecutor(1)  # Waits for the answer, while the caller watches.

    def call(self, function: Callable[..., object], arguments: object, seconds: float) -> Any:
        try:
            pickle.dump((function, arguments, seconds), self._calls)
            self._calls.flush()
            pid = pickle.load(self._answers)  # On Windows, what we started is only a launcher.
        except (EOFError, OSError):
            raise CrawlError("the process that reads documents could not start") from None
        answer = self._listener.submit(pickle.load, self._answers)
        _watch(pid, seconds, answer)
        try:
            return answer.result()
        except (EOFError, OSError, pickle.UnpicklingError):
            raise CrawlError("damaged: the file crashed its parser") from None

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()

    def end(self) -> None:
        self.kill()
        self._listener.shutdown()
        self._answers.close()
        with suppress(OSError):
            self._calls.close()


def _watch(pid: int, seconds: float, answer: Future[Any]) -> None:
    """Wait for the answer. Raise a `CrawlError` as soon as the process is past a limit."""
    import psutil

    deadline = monotonic() + _WAIT_FACTOR * seconds
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        cpu_deadline = sum(process.cpu_times()[:2]) + seconds
        while wait([answer], _CHECK_INTERVAL).not_done:
            if sum(process.cpu_times()[:2]) > cpu_deadline or monotonic() > deadline:
                raise CrawlError(f"timed out: the file takes more than {seconds:g} s to read")
            if process.memory_info().rss > MAX_MEMORY:
                raise CrawlError(f"too large: the file takes more than {MAX_MEMORY >> 20:,} MB")


def _serve() -> None:
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What a library prints must not get among the answers.
    calls: SimpleQueue[tuple[Callable[..., object], tuple[object, ...], float]] = SimpleQueue()

    def take_calls() -> None:
        """The pipe ends when the parent does, however it goes."""
        try:
            while True:
                calls.put(pickle.load(sys.stdin.buffer))
        finally:
            os._exit(0)

    def send(value: object) -> None:
        pickle.dump(value, answers)
        answers.flush()

    threading.Thread(target=take_calls, daemon=True).start()
    while True:
        function, arguments, seconds = calls.get()
        send(os.getpid())
        # This ends an orphan that hangs in native code, where no other thread gets a turn.
        faulthandler.dump_traceback_later(_WAIT_FACTOR * seconds + 5, exit=True)
        try:
            send(function(*arguments))
        except CrawlError as error:
            send(error)
        except MemoryError:
            send(CrawlError("too large: the file takes more memory than there is"))
        except Exception as error:
            send(CrawlError(f"{type(error).__name__}: {error}"))
        faulthandler.cancel_dump_traceback_later()


if __name__ == "__main__":
    _serve()
