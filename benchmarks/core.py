"""The timing guarantees of `Crawler`."""

import random
import statistics
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from webcrawler import Crawler

from .measure import Figure, timed


def figures() -> Iterator[Figure]:
    chain = Crawler(lambda url: {"a": "b", "b": "c", "c": "d"}.get(url, ""))
    for method in (chain.crawl, chain.crawl_concurrent):
        seconds = timed(method, "a", max_workers=4, requests_per_second=10)
        yield Figure(f"a chain of 4 at 10 rps, {method.__name__}", seconds, "s", at_least=0.3)
    for workers in (1, 4, 32):
        yield from rate(workers)
    for workers in (4, 16, 64):
        yield speed_up(workers)
    yield against_a_barrier()
    yield from engine_cost()


def star(size: int, work: Callable[[], object]) -> Crawler:
    def get_links(url: str) -> list[str]:
        work()
        return list(map(str, range(size))) if url == "seed" else []

    return Crawler(get_links)


def rate(workers: int) -> Iterator[Figure]:
    calls: list[float] = []
    crawler = star(199, lambda: calls.append(time.monotonic()))
    crawler.crawl_concurrent("seed", max_workers=workers, requests_per_second=100)
    calls.sort()
    tightest = min(last - first for first, last in zip(calls, calls[10:], strict=False))
    name = f"200 calls at 100 rps, {workers} workers"
    yield Figure(f"{name}: the shortest 10 gaps", tightest * 1000, "ms", at_least=95)
    yield Figure(f"{name}: the rate", (len(calls) - 1) / (calls[-1] - calls[0]), "/s", at_least=90)


def speed_up(workers: int, rounds: int = 20) -> Figure:
    crawler = star(workers * rounds, partial(time.sleep, 0.05))
    share = (1 + rounds) * 0.05 / timed(crawler.crawl_concurrent, "seed", max_workers=workers)
    return Figure(f"50 ms a page, {workers} workers: of the ideal speed-up", share * 100, "%", 90)


def against_a_barrier() -> Figure:
    chance = random.Random(0)
    pages = [f"{chain}/{depth}" for chain in range(16) for depth in range(50)]
    slow = set(chance.sample(pages, len(pages) // 50))

    def get_links(url: str) -> list[str]:
        time.sleep(0.2 if url in slow else 0.01)
        if url == "seed":
            return pages[::50]
        chain, depth = map(int, url.split("/"))
        return [f"{chain}/{depth + 1}"] if depth < 49 else []

    def level_by_level() -> None:
        level = ["seed"]
        with ThreadPoolExecutor(16) as pool:
            while level:
                level = [link for links in pool.map(get_links, level) for link in links]

    ratio = timed(level_by_level) / timed(
        Crawler(get_links).crawl_concurrent, "seed", max_workers=16
    )
    return Figure("16 chains with slow pages: as fast as a barrier per level", ratio, "x", 1.5)


def engine_cost() -> Iterator[Figure]:
    def children(size: int, url: str) -> list[str]:
        first = int(url) * 10 + 1
        return list(map(str, range(first, min(first + 10, size))))

    def per_page(size: int) -> float:
        return timed(Crawler(partial(children, size)).crawl_concurrent, "0", max_workers=4) / size

    def bare(size: int) -> float:
        with ThreadPoolExecutor(4) as pool:
            urls = map(str, range(size))
            return timed(lambda: list(pool.map(partial(children, size), urls))) / size

    # The small runs stand on both sides of the large one, so that drift cancels out.
    runs = [(bare(100_000), per_page(100_000)) for _ in range(3)]
    large = per_page(1_000_000)
    runs += [(bare(100_000), per_page(100_000)) for _ in range(3)]
    executor, small = map(statistics.median, zip(*runs, strict=True))
    yield Figure("engine cost per page", small * 1e6, "µs")
    yield Figure("engine cost against a bare executor's", small / executor, "x", at_most=3)
    yield Figure("engine cost at 1,000,000 pages against 100,000", large / small, "x", at_most=1.3)
