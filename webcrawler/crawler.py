"""`Crawler`: breadth-first search over whatever `get_links` returns."""

import threading
from collections import deque
from collections.abc import Callable, Iterable
from urllib.parse import urlsplit

from .engine.limiter import RateLimiter
from .engine.pool import run_pool
from .engine.traversal import Frontier, Place, Traversal
from .errors import OptionError
from .log import log
from .validation import amount, count

GetLinks = Callable[[str], Iterable[str]]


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
        run = _Run(self.get_links, seed_url, same_domain, max_depth, max_pages, requests_per_second)
        queued = deque(run.traversal.release())
        while queued:
            queued.extend(run.collect(run.fetch(queued.popleft())))
        return run.urls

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
        run = _Run(self.get_links, seed_url, same_domain, max_depth, max_pages, requests_per_second)
        try:
            run_pool(run.traversal.release(), run.fetch, run.collect, max_workers)
        finally:
            run.stop.set()
        return run.urls


class _Run:
    """The state of one crawl."""

    def __init__(
        self,
        get_links: GetLinks,
        seed_url: str,
        same_domain: bool,
        max_depth: int | None,
        max_pages: int | None,
        requests_per_second: float | None,
    ) -> None:
        if not isinstance(seed_url, str) or (same_domain and _netloc(seed_url) is None):
            raise OptionError("seed_url", f"must be a URL, not {seed_url!r}")
        if max_depth is not None:
            count("max_depth", max_depth, least=0)
        if max_pages is not None:
            count("max_pages", max_pages)
        if requests_per_second is not None:
            amount("requests_per_second", requests_per_second)

        self.get_links = get_links
        self.netloc = _netloc(seed_url) if same_domain else None
        self.stop = threading.Event()
        self.limiter = RateLimiter(requests_per_second, self.stop)
        self.traversal = Traversal[list[str]](Frontier(), max_depth, max_pages)
        self.traversal.place([seed_url.partition("#")[0]], depth=0, parent=None)
        self.urls: list[str] = []

    def fetch(self, place: Place) -> tuple[str, list[str], list[Place]]:
        """On a worker: read a page's links, and claim those that need not wait for the cursor."""
        links = []
        try:
            for link in self.get_links(place.url) if self.limiter.wait() else ():
                if not isinstance(link, str):
                    log.warning("get_links(%r) gave %r, which is not a URL", place.url, link)
                elif self.netloc is None or _netloc(link) == self.netloc:
                    links.append(link.partition("#")[0])
        except Exception as error:
            log.warning("get_links(%r) failed: %r", place.url, error, exc_info=True)
        except BaseException:
            self.stop.set()  # At once, before any worker starts another call.
            raise
        return place.url, links, self.traversal.claim_ahead(links, place.depth + 1)

    def collect(self, fetched: tuple[str, list[str], list[Place]]) -> list[Place]:
        """On the calling thread: report what is now in order, and return what to fetch next."""
        url, links, claimed = fetched
        self.traversal.finish(url, links)
        while taken := self.traversal.take():
            place, links = taken
            self.urls.append(place.url)
            self.traversal.place(links, place.depth + 1, place.url)
            self.traversal.step()
        return claimed + self.traversal.release()


def _netloc(url: str) -> str | None:
    try:
        return urlsplit(url).netloc.lower()
    except ValueError:
        return None
