"""`crawl_site`: the coordinator, its traversals, the host scheduler and the link policy."""

import weakref
from collections.abc import Generator, Iterable, Iterator
from typing import Any, Self

from ..options import Needs, Options
from ..page import Page, Summary, is_row
from .coordinator import Coordinator


def crawl_site(seeds: str | Iterable[str] = (), **options: Any) -> "Crawl":
    """Crawl from one URL or several, and yield a `Page` for each URL requested, breadth-first.

    The options are those of `webcrawler crawl`, with `_` for `-`. A bad one raises `ValueError`
    here; nothing is fetched until the result is iterated. A page that fails is a row with an
    `error`. `CrawlError` means that the crawl itself could not go on.
    """
    return Crawl(Coordinator(seeds, Options(**options), Needs()))


class Crawl:
    """An iterable of pages, good for one pass. Leaving the loop or the `with` stops the crawl."""

    def __init__(self, coordinator: Coordinator) -> None:
        self._coordinator = coordinator
        # Held weakly, so that `break` drops the last reference and thereby closes it.
        self._iterator: weakref.ref[Generator[Page, None, None]] | None = None

    @property
    def summary(self) -> Summary:
        return self._coordinator.summary

    def __iter__(self) -> Iterator[Page]:
        if self._iterator is not None:
            return self._iterator() or iter(())
        iterator = self._pages()
        self._iterator = weakref.ref(iterator)
        return iterator

    def close(self) -> None:
        iterator = iter(self)
        if isinstance(iterator, Generator):
            iterator.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _pages(self) -> Generator[Page, None, None]:
        with self._coordinator as pages:
            yield from filter(is_row, pages)
