"""Fetching in this process: many requests on one loop, read in the thread that collects them."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from time import monotonic

from ...config.plan import Plan
from ...fetch.fetcher import Fetcher
from ...model.task import Attempt
from ...net.cookies import Cookies
from .protocol import Done, Job

READING_SECONDS = 0.05  # After this long the caller gets a turn, even if more pages wait.

_Step = Callable[[], Attempt | Callable[[], Attempt]]  # It may leave a rest that blocks.


class LocalWorkers:
    """Only what blocks takes a thread: a browser, an auth object, and a document's parser."""

    batch_size = 1

    def __init__(self, plan: Plan) -> None:
        self._fetcher = Fetcher(plan)
        self._transport = self._fetcher.client.transport
        self._threads = ThreadPoolExecutor(
            plan.options.max_workers, thread_name_prefix="webcrawler"
        )
        self._answered: deque[tuple[Job, Cookies, _Step]] = deque()

    def submit(self, job: Job) -> None:
        """Safe from any thread."""
        self._send_next(job, Cookies(job.cookies))

    def collect(self, seconds: float) -> Done:
        self._transport.wait(lambda: self._answered, seconds)
        done, turn_ends = Done(), monotonic() + READING_SECONDS
        for _ in range(len(self._answered)):
            job, cookies, read = self._answered.popleft()
            if not isinstance(result := read(), Attempt):
                self._on_thread(job, cookies, result)
                continue
            job.attempts.append(result)
            if not self._send_next(job, cookies):
                done[job.number] = job.attempts
            if monotonic() > turn_ends:
                break
        return done

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        self._fetcher.close()

    def _send_next(self, job: Job, cookies: Cookies) -> bool:
        """Return False if the job is over."""
        fetcher = self._fetcher
        if (task := job.next_task()) is None:
            return False
        if fetcher.must_block:
            self._on_thread(job, cookies, partial(fetcher.fetch, task, cookies))
            return True
        exchange = fetcher.exchange_for(task)
        read = partial(fetcher.read, task, exchange, cookies)

        def on_end() -> None:
            if fetcher.is_slow_to_read(task, exchange):
                self._on_thread(job, cookies, read)
            else:
                self._answered.append((job, cookies, read))

        exchange.on_end = on_end
        fetcher.client.start(exchange, cookies)
        return True

    def _on_thread(self, job: Job, cookies: Cookies, work: _Step) -> None:
        with suppress(RuntimeError):  # The workers have been closed.
            future = self._threads.submit(work)
            future.add_done_callback(lambda _: self._answered.append((job, cookies, future.result)))
            future.add_done_callback(lambda _: self._transport.wake())
