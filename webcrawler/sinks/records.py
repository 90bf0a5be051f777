"""Keeping a scrape's records right: none comes twice, and a scrape without any has failed."""

import re
from collections.abc import Iterator

from ..model.errors import CrawlError
from ..model.page import Page
from ..model.vocabulary import written_terms
from ..model.wording import counted
from .base import Filter, Source

# How a pager's "1" differs from the address of its list: ?page=1, ?start=0, /page/1/, page-1.html.
_FIRST_PAGE = [
    re.compile(r"(?<=[?&])[^&=]+=[01](&|$)"),
    re.compile(r"/[^\W\d]+/1/?(?=\?|$)"),
    re.compile(r"/[^\W\d]*-?1(/|\.\w+)?(?=\?|$)|/index\.html?$"),
]
_ORDERINGS = "|".join(written_terms("orderings")).replace("-", "[-_]?")
_SIZE_OR_ORDER = re.compile(rf"(?<=[?&])({_ORDERINGS})=[^&]*&?", re.IGNORECASE)
_END_OF_PATH = re.compile(r"(/|/index\.\w+)?(\?$|(?=\?)|$)")


def has_ended_well(source: Source) -> bool:
    return source.summary.stopped in (None, "max_pages", "max_time")


class RecordWatch(Filter):
    def __init__(self) -> None:
        super().__init__()
        # Hashes of a page's records together with its URL, and with each of its shorter URLs.
        self._under_own: set[int] = set()
        self._under_shorter: set[int] = set()
        self._repeats: list[str] = []

    def apply(self, page: Page) -> Page:
        """Equal records alone prove nothing: two products may have the same price."""
        if not page.records:
            return page
        records = repr(page.records)
        own = hash((_plain(page.url), records))
        shorter = {hash((_plain(url), records)) for url in _without_first_page(page.url)}
        if own in self._under_shorter or not shorter.isdisjoint(self._under_own):
            self._repeats.append(page.url)
            return page.replace(items=[])
        self._under_own.add(own)
        self._under_shorter |= shorter
        return page

    def commit(self) -> None:
        source, options = self.source, self.source.plan.options
        if self._repeats:
            source.summary.notes.append(
                f"Left out the records of {counted(len(self._repeats), 'page')} that repeated the "
                f"first page of a list, such as {self._repeats[0]}."
            )
        is_empty = self.has_page and not self._under_own and has_ended_well(source)
        if is_empty and not options.force_prune and not source.trouble():
            source.failure = "--item found no records: check it, or accept that with --force-prune"
            if options.items:  # A program that only reads the rows can see that for itself.
                raise CrawlError(source.failure)


def _without_first_page(url: str) -> Iterator[str]:
    for found in (found for pattern in _FIRST_PAGE for found in pattern.finditer(url)):
        yield (shorter := url[: found.start()] + url[found.end() :]).removesuffix("&")
        yield _SIZE_OR_ORDER.sub("", shorter).removesuffix("&")  # Pagers spell out the defaults.


def _plain(url: str) -> str:
    """`/shop`, `/shop/` and `/shop/index.html` are one list."""
    return _END_OF_PATH.sub("", url, count=1)
