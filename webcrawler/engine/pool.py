"""The thread-pool loop under `Crawler.crawl_concurrent`."""

from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from queue import SimpleQueue
from typing import TypeVar

Job = TypeVar("Job")
Outcome = TypeVar("Outcome")


def run_pool(
    jobs: Iterable[Job],
    work: Callable[[Job], Outcome],
    collect: Callable[[Outcome], Iterable[Job]],
    max_workers: int,
) -> None:
    """Run `work` on threads and `collect` on this one, until no job is queued or pending."""
    queued = deque(jobs)
    completed: SimpleQueue[Future[Outcome]] = SimpleQueue()
    pending = 0
    executor = ThreadPoolExecutor(max_workers, thread_name_prefix="webcrawler")
    try:
        while queued or pending:
            # A spare job for each worker keeps it busy; more futures would only take memory.
            while queued and pending < 2 * max_workers:
                executor.submit(work, queued.popleft()).add_done_callback(completed.put)
                pending += 1
            queued.extend(collect(completed.get().result()))
            pending -= 1
    except BaseException:
        executor.shutdown(wait=False, cancel_futures=True)  # A stuck call must not delay Ctrl-C.
        raise
    executor.shutdown()
