"""Exit statuses, and ending cleanly on a signal."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ..model.results import Stop

OK = 0
BROKEN = 1
BAD_USAGE = 2
FAILED = 3
INTERRUPTED = 128 + signal.SIGINT
GRACE_SECONDS = 0.8


class Interrupts:
    """Turns Ctrl-C and SIGTERM into a request to stop, so that outputs and state stay whole."""

    def __init__(self, stop: Callable[[Stop], None]) -> None:
        self.status: int | None = None
        self._stop = stop
        self._loop_ended = threading.Event()

    @contextmanager
    def caught(self) -> Iterator[None]:
        numbers = (signal.SIGINT, signal.SIGTERM)
        is_main = threading.current_thread() is threading.main_thread()
        previous = {n: signal.signal(n, self._handle) for n in numbers if is_main}
        try:
            yield
        finally:
            self.loop_ended()
            for number, handler in previous.items():
                signal.signal(number, handler)

    def loop_ended(self) -> None:
        """From here on we are writing outputs, which only a second signal cuts short."""
        self._loop_ended.set()

    def _handle(self, number: int, frame: object) -> None:
        if self.status is not None:
            os._exit(self.status)
        self.status = 128 + number
        self._stop("interrupted")
        threading.Thread(target=self._leave_if_stuck, args=(self.status,), daemon=True).start()

    def _leave_if_stuck(self, status: int) -> None:
        """Exit if the process is idle: a busy crawl will stop, but one on a full pipe may not."""
        while True:
            before = time.process_time()
            if self._loop_ended.wait(GRACE_SECONDS):
                return
            if time.process_time() - before < GRACE_SECONDS / 10:
                os._exit(status)
