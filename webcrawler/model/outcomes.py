"""What became of each URL: where its redirects end, and whether a search index wants the page."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import Generic, Protocol, TypeVar

from .page import Page
from .task import MAX_REDIRECTS
from .urls import origin_of


class Outcome(Protocol):
    """A `Page`, or as much of one as is worth keeping."""

    @property
    def url(self) -> str: ...
    @property
    def redirect(self) -> str | None: ...
    @property
    def error(self) -> str | None: ...


T = TypeVar("T", bound=Outcome)


def follow(url: str, target_of: Callable[[str], str | None]) -> list[str]:
    """Return a URL and those that its redirects lead to. A loop ends with the one that repeats."""
    urls = [url]
    while len(urls) <= MAX_REDIRECTS + 1 and url not in urls[:-1] and (target := target_of(url)):
        urls.append(url := target)
    return urls


@dataclass
class Chain(Generic[T]):
    hops: list[T]  # Those that redirect, in order.
    url: str  # Where they lead.
    last: T | None  # What became of that URL, if it was asked for. In a loop, it still redirects.

    @property
    def end(self) -> T | None:
        """What a visitor gets: the first failure on the way, or else the last answer."""
        return next((hop for hop in self.hops if hop.error), self.last)


class Outcomes(Generic[T]):
    """What became of each URL. `key` is the dedupe rule, under which several spellings are one."""

    def __init__(self, key: Callable[[str], str] = str) -> None:
        self._key = key
        self._by_url: dict[str, T] = {}
        self._by_key: dict[str, T] = {}
        self._returned_to: dict[str, T] = {}  # Redirects that led back to their own URL.

    def add(self, outcome: T, any_spelling: bool = True) -> bool:
        """Return whether it counts. Of several for one URL the first does, unless that redirected
        back to the URL, as a site does to set a cookie. Then the second has the page.
        """
        url = outcome.url
        if (first := self._by_url.get(url)) is not None:
            if first.error or not first.redirect or self._walk(url).url != url:
                return False
            self._returned_to.setdefault(url, first)
        self._by_url[url] = outcome
        if any_spelling:
            self._by_key[self._key(url)] = outcome  # Of `/a` and the `/a/` it leads to, the last.
        return True

    def __iter__(self) -> Iterator[T]:
        return iter(self._by_url.values())

    def __contains__(self, url: str) -> bool:
        """Whether this very spelling has an outcome."""
        return url in self._by_url

    def get(self, url: str) -> T | None:
        return self._by_url[url] if url in self._by_url else self._by_key.get(self._key(url))

    def chain(self, url: str) -> Chain[T]:
        if (first := self._returned_to.get(url)) is None:
            return self._walk(url)
        rest = self._walk(first.redirect or url)
        return Chain([first, *rest.hops], rest.url, rest.last)

    def _walk(self, start: str) -> Chain[T]:
        def spelt(url: str) -> str:
            return url if (known := self.get(url)) is None else known.url

        def target_of(url: str) -> str | None:
            known = self.get(url)
            return spelt(known.redirect) if known is not None and known.redirect else None

        *passed, end = follow(spelt(start), target_of)
        return Chain([self._by_url[url] for url in passed], end if passed else start, self.get(end))


class Objection(StrEnum):
    """A reason why a search index would not want a page."""

    STATUS = "not 200"
    NOINDEX = "noindex"
    CANONICAL = "with another canonical URL"
    STUB = "only forwarding"


def objections_to(page: Page) -> tuple[Objection, ...]:
    """A page is indexable if there is none."""
    applies = {
        Objection.STATUS: page.status != 200,
        Objection.NOINDEX: page.facts.noindex,
        Objection.CANONICAL: not _is_canonical(page.url, page.facts.canonical),
        Objection.STUB: page.facts.refreshes,
    }
    return tuple(objection for objection in applies if applies[objection])


def _is_canonical(url: str, canonical: str | None) -> bool:
    """A staging site, or a build served at home, names its pages as they will be published."""
    if canonical is None or origin_of(canonical) == origin_of(url):
        return canonical in (None, url)
    return canonical.endswith(url.removeprefix(origin_of(url)))
