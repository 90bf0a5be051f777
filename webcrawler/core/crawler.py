"""`Crawler`: breadth-first search over whatever `get_links` returns."""

import threading
from collections import deque
from collections.abc import AsyncIterable, Awaitable, Callable, Coroutine, Generator, Iterable
from contextlib import closing
from typing import NamedTuple
from urllib.parse import urlsplit

from ..model.errors import CrawlError, OptionError
from ..model.log import log
from .arguments import amount, count
from .limiter import RateLimiter
from .pool import Pool
from .traversal import Frontier, Place, Traversal

GetLinks = Callable[[str], Iterable[str]]


class Visit(NamedTuple):
    """A URL, its place in the search, and what `get_links` made of it."""

    url: str
    depth: int
    parent: str | None
    links: list[str]  # As given, without their fragments.
    error: Exception | None


class Crawler:
    """Crawls the graph that `get_links(url)` describes.

    URLs are opaque strings, of which only the fragment is cut. `get_links` returns any
    iterable of absolute links. If it raises, the error is logged, and the page stays in the
    result with the links that it had yielded. An instance holds no state between crawls, so
    it can be reused, also from several threads at once.
    """

    def __init__(self, get_links: GetLinks) -> None:
        if not callable(get_links):
            raise OptionError("get_links", f"must be callable, not {get_links!r}")
        self.get_links = get_links

    def crawl(
        self,
        seed_url: str,
        same_domain: bool = False,
        max_depth: int | None = None,
        max_workers: int = 1,
        requests_per_second: float | None = None,
        *,
        max_pages: int | None = None,
    ) -> list[str]:
        """Return the URLs reachable from `seed_url`, once each, in breadth-first order.

        `get_links` is called once for each of them, in the calling thread.

        Args:
            seed_url: Where to start. It has depth 0.
            same_domain: Keep only links with the seed's netloc, letter case aside.
            max_depth: The most links to follow from the seed.
            max_workers: The most calls at once in `crawl_concurrent`. No effect here.
            requests_per_second: Keep calls at least 1/requests_per_second seconds apart.
            max_pages: Stop after this many URLs.
        """
        count("max_workers", max_workers)
        run = _Run(self.get_links, max_depth, max_pages, requests_per_second)
        run.start_at("seed_url", [seed_url], same_domain)
        return [visit.url for visit in run.in_this_thread()]

    def crawl_concurrent(
        self,
        seed_url: str,
        same_domain: bool = False,
        max_depth: int | None = None,
        max_workers: int = 1,
        requests_per_second: float | None = None,
        *,
        max_pages: int | None = None,
    ) -> list[str]:
        """Return the same list as `crawl`, calling `get_links` on up to `max_workers` threads."""
        count("max_workers", max_workers)
        run = _Run(self.get_links, max_depth, max_pages, requests_per_second)
        run.start_at("seed_url", [seed_url], same_domain)
        with closing(run.on_threads(max_workers)) as visits:
            return [visit.url for visit in visits]

    def walk(
        self,
        seeds: str | Iterable[str],
        same_domain: bool = False,
        max_depth: int | None = None,
        max_workers: int = 1,
        requests_per_second: float | None = None,
        *,
        max_pages: int | None = None,
        retries: int = 0,
    ) -> Generator[Visit, None, None]:
        """Yield a `Visit` for each URL of the same search, lazily, from one seed or several.

        A call that raises is made up to `retries` more times, each of which counts against the
        rate. With one worker, all calls are in the calling thread. Leaving the loop stops them.
        """
        count("max_workers", max_workers)
        run = _Run(self.get_links, max_depth, max_pages, requests_per_second, retries)
        is_one = isinstance(seeds, str) or not isinstance(seeds, Iterable)
        run.start_at("seeds", [seeds] if is_one else list(seeds), same_domain)
        return run.on_threads(max_workers) if max_workers > 1 else run.in_this_thread()


class _Answer(NamedTuple):
    links: list[str]
    followed: list[str]
    error: Exception | None


class _Run:
    """The state of one crawl."""

    def __init__(
        self,
        get_links: GetLinks,
        max_depth: int | None,
        max_pages: int | None,
        requests_per_second: float | None,
        retries: int = 0,
    ) -> None:
        if max_depth is not None:
            count("max_depth", max_depth, least=0)
        if max_pages is not None:
            count("max_pages", max_pages)
        if requests_per_second is not None:
            amount("requests_per_second", requests_per_second)
        self.get_links = get_links
        self.retries = count("retries", retries, least=0)
        self.netlocs: set[str | None] = set()  # Empty if links may lead anywhere.
        self.stop = threading.Event()
        self.limiter = RateLimiter(requests_per_second, self.stop)
        self.traversal = Traversal[_Answer](Frontier(), max_depth, max_pages)

    def start_at(self, argument: str, seeds: Iterable[object], same_domain: bool) -> None:
        for seed in seeds:
            if not isinstance(seed, str) or (same_domain and _netloc(seed) is None):
                raise OptionError(argument, f"must be a URL, not {seed!r}")
            if same_domain:
                self.netlocs.add(_netloc(seed))
            self.traversal.place([seed.partition("#")[0]], depth=0, parent=None)

    def in_this_thread(self) -> Generator[Visit, None, None]:
        queued = deque(self.traversal.release())
        while queued:
            yield from self._collect(self._fetch(queued.popleft()), queued.extend)

    def on_threads(self, max_workers: int) -> Generator[Visit, None, None]:
        with Pool(self._fetch, max_workers) as pool:
            try:
                pool.add(self.traversal.release())
                for fetched in pool.outcomes():
                    yield from self._collect(fetched, pool.add)
            finally:
                self.stop.set()

    def _fetch(self, place: Place) -> tuple[str, _Answer, list[Place]]:
        """On a worker: read a page's links, and claim those that need not wait for the cursor."""
        try:
            for _ in range(1 + self.retries):
                links, error = self._call(place.url) if self.limiter.wait() else ([], None)
                if error is None:
                    break
                bug = None if isinstance(error, CrawlError) else error  # A 404 needs no traceback.
                log.warning("get_links(%r) failed: %r", place.url, error, exc_info=bug)
        except BaseException:
            self.stop.set()  # At once, before any worker starts another call.
            raise
        followed = [link for link in links if not self.netlocs or _netloc(link) in self.netlocs]
        claimed = self.traversal.claim_ahead(followed, place.depth + 1)
        return place.url, _Answer(links, followed, error), claimed

    def _call(self, url: str) -> tuple[list[str], Exception | None]:
        links = []
        try:
            given = self.get_links(url)
            if not (mistake := _mistake_in(given)):
                for link in given:
                    if isinstance(link, str):
                        links.append(link.partition("#")[0])
                    else:
                        log.warning("get_links(%r) gave %r, which is not a URL", url, link)
                return links, None
        except Exception as error:
            return links, error
        raise OptionError("get_links", mistake)

    def _collect(
        self, fetched: tuple[str, _Answer, list[Place]], queue: Callable[[list[Place]], None]
    ) -> list[Visit]:
        """On the calling thread: queue what to fetch next, and return what is now in order."""
        url, answer, claimed = fetched
        self.traversal.finish(url, answer)
        visits = []
        while taken := self.traversal.take():
            place, answer = taken
            visits.append(Visit(*place, answer.links, answer.error))
            self.traversal.place(answer.followed, place.depth + 1, place.url)
            self.traversal.step()
        queue(claimed + self.traversal.release())
        return visits


def _mistake_in(links: object) -> str | None:
    if isinstance(links, str | bytes):
        return f"must return a list of URLs, not the string {links[:80]!r}" if links else None
    if isinstance(links, Coroutine):
        links.close()  # Or Python would also warn that it was never awaited.
    is_async = isinstance(links, Awaitable | AsyncIterable)
    return "must be a plain function, not `async def`" if is_async else None


def _netloc(url: str) -> str | None:
    try:
        return urlsplit(url).netloc.lower()
    except ValueError:
        return None
