"""The timing guarantees of `Crawler`."""

import random
import statistics
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import pairwise
from typing import Any

from webcrawler import Crawler
from webcrawler.testing import FakeWeb

from .measure import Figure, timed

Method = Callable[..., object]


def walk(crawler: Crawler, *arguments: Any, **keywords: Any) -> None:
    deque(crawler.walk(*arguments, **keywords), maxlen=0)


CONCURRENT: tuple[Method, ...] = (Crawler.crawl_concurrent, walk)


def figures() -> Iterator[Figure]:
    chain = Crawler(FakeWeb({"a": ["b"], "b": ["c"], "c": ["d"]}))
    for method in (Crawler.crawl, *CONCURRENT):
        seconds = timed(method, chain, "a", max_workers=4, requests_per_second=10)
        yield Figure(f"{method.__name__}: a chain of 4 at 10 rps", seconds, "s", at_least=0.3)
    for method in CONCURRENT:
        for workers in (1, 4, 32):
            yield from rate(method, workers)
        for workers in (4, 16, 64):
            yield speed_up(method, workers)
        yield against_a_barrier(method)
        yield from engine_cost(method)


def star(size: int, latency: float = 0) -> FakeWeb:
    return FakeWeb({"seed": map(str, range(size))}, latency)


def rate(method: Method, workers: int) -> Iterator[Figure]:
    web, calls = star(199), list[float]()

    def get_links(url: str) -> list[str]:
        calls.append(time.monotonic())
        return web(url)

    method(Crawler(get_links), "seed", max_workers=workers, requests_per_second=100)
    calls.sort()
    tightest = min(last - first for first, last in zip(calls, calls[10:], strict=False))
    name = f"{method.__name__}: 100 rps, {workers} workers"
    yield Figure(f"{name}: the shortest 10 gaps", tightest * 1000, "ms", at_least=95)
    yield Figure(f"{name}: the rate", (len(calls) - 1) / (calls[-1] - calls[0]), "/s", at_least=90)


def speed_up(method: Method, workers: int, rounds: int = 20) -> Figure:
    crawler = Crawler(star(workers * rounds, latency=0.05))
    share = (1 + rounds) * 0.05 / timed(method, crawler, "seed", max_workers=workers)
    name = f"{method.__name__}: 50 ms a page, {workers} workers: of the ideal speed-up"
    return Figure(name, share * 100, "%", 90)


def against_a_barrier(method: Method) -> Figure:
    """16 chains, in which one page in 50 is slow."""
    pages = [f"{chain}/{depth}" for chain in range(16) for depth in range(50)]
    graph = {url: [after] for url, after in pairwise(pages) if not after.endswith("/0")}
    slow = random.Random(0).sample(pages, len(pages) // 50)
    latency = dict.fromkeys(["seed", *pages], 0.01) | dict.fromkeys(slow, 0.2)
    web = FakeWeb({"seed": pages[::50], **graph}, latency)

    def level_by_level() -> None:
        level = ["seed"]
        with ThreadPoolExecutor(16) as pool:
            while level:
                level = [link for links in pool.map(web, level) for link in links]

    ratio = timed(level_by_level) / timed(method, Crawler(web), "seed", max_workers=16)
    return Figure(f"{method.__name__}: as fast as a barrier per level", ratio, "x", 1.5)


def engine_cost(method: Method) -> Iterator[Figure]:
    """The graph is computed, since a stored one of a million pages would weigh on the result."""

    def children(size: int, url: str) -> list[str]:
        first = int(url) * 10 + 1
        return list(map(str, range(first, min(first + 10, size))))

    def per_page(size: int) -> float:
        return timed(method, Crawler(partial(children, size)), "0", max_workers=4) / size

    def bare(size: int) -> float:
        with ThreadPoolExecutor(4) as pool:
            urls = map(str, range(size))
            return timed(lambda: list(pool.map(partial(children, size), urls))) / size

    # The small runs stand on both sides of the large one, so that drift cancels out.
    runs = [(bare(100_000), per_page(100_000)) for _ in range(3)]
    large = per_page(1_000_000)
    runs += [(bare(100_000), per_page(100_000)) for _ in range(3)]
    executor, small = map(statistics.median, zip(*runs, strict=True))
    yield Figure(f"{method.__name__}: cost per page", small * 1e6, "µs")
    yield Figure("  against a bare executor's", small / executor, "x", at_most=3)
    yield Figure("  at 1,000,000 pages against 100,000", large / small, "x", at_most=1.3)
