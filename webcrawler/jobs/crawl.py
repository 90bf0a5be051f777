"""`crawl_site`: a crawl as an iterable of pages."""

import warnings
import weakref
from collections.abc import AsyncIterator, Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from inspect import GEN_CLOSED, getgeneratorstate
from typing import Self, Unpack

from ..config.keywords import CrawlOptions
from ..config.options import Options
from ..config.plan import Plan, Seeds
from ..model.page import Page
from ..model.results import Summary
from .pipeline import LiveCrawl, run, sinks_named_by


def crawl_site(seeds: Seeds = (), **options: Unpack[CrawlOptions]) -> "Crawl":
    """Crawl from URLs or `Request`s, and yield a `Page` for each URL requested, breadth-first.

    The options are those of `webcrawler crawl`, with `_` for `-`. A bad one raises `ValueError`
    here; nothing is fetched until the result is iterated. A page that fails is a row with an
    `error`. `CrawlError` means that the crawl itself could not go on.
    """
    return Crawl(Plan.of(seeds, Options.of("crawl_site", options)).extracting("source"))


class Crawl:
    """An iterable of pages, good for one pass. Leaving the loop or the `with` stops the crawl.

    Under `async for`, the same iterator runs on a thread of its own.
    """

    def __init__(self, plan: Plan) -> None:
        self._sinks = sinks_named_by(plan.options)
        self._source = LiveCrawl(plan, self._sinks)
        # Held weakly, so that `break` drops the last reference and thereby closes it.
        self._iterator: weakref.ref[Generator[Page, None, None]] | None = None
        self._has_ended = False
        self._thread: ThreadPoolExecutor | None = None
        self._closing: Future[None] | None = None

    @property
    def summary(self) -> Summary:
        return self._source.summary

    def __iter__(self) -> Iterator[Page]:
        if self._iterator is None and not self._has_ended:
            self._iterator = weakref.ref(iterator := self._pages())
            return iterator
        earlier = self._iterator and self._iterator()
        if earlier and getgeneratorstate(earlier) != GEN_CLOSED:
            return earlier
        warnings.warn(
            "this crawl is used up, and gives no more pages: keep them in a list, or call "
            "crawl_site again",
            stacklevel=2,
        )
        return iter(())

    def close(self) -> None:
        self._has_ended = True
        if iterator := self._iterator and self._iterator():
            iterator.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    async def __aiter__(self) -> AsyncIterator[Page]:
        from asyncio import wrap_future

        pages = iter(self)
        if not isinstance(pages, Generator) or self._closing:
            return
        self._thread = self._thread or ThreadPoolExecutor(1, thread_name_prefix="webcrawler-async")
        try:
            while not self._closing and (
                page := await wrap_future(self._thread.submit(next, pages, None))
            ):
                yield page
        finally:
            await self.__aexit__()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        from asyncio import shield, wrap_future

        if self._thread is None:
            return self.close()
        if self._closing is None:
            if not self._has_ended:
                self._source.stop("closed")  # The thread may be waiting for a page.
            self._closing = self._thread.submit(self.close)
            self._thread.shutdown(wait=False)
        return await shield(wrap_future(self._closing))

    def _pages(self) -> Generator[Page, None, None]:
        try:
            yield from run(self._source, self._sinks)
        finally:
            self._has_ended = True
