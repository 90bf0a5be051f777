"""Breadth-first search that fetches in any order and reports in one.

Invariant: whatever order pages finish in, the cursor passes the URLs of a sequential
breadth-first search, in its order and with its depths and parents, and only those URLs are
handed out for fetching, once each. Nothing here does I/O.
"""

import sys
from collections.abc import Iterable
from typing import Generic, NamedTuple, TypeVar

from .visited import VisitedSet

Result = TypeVar("Result")


class Visit(NamedTuple):
    url: str
    depth: int
    parent: str | None = None


class Frontier(Generic[Result]):
    """All that a traversal remembers."""

    def __init__(self) -> None:
        self.visited = VisitedSet()  # Handed out for fetching.
        self.placed = VisitedSet()  # Given a place in `order`; its number is that place.
        self.order: list[Visit] = []
        self.finished: dict[str, Result] = {}  # Fetched, and waiting for the cursor.
        self.cursor = 0  # The places before this one have been reported,
        self.released = 0  # and those before this one have been offered for fetching.
        self.pages = 0  # What counts towards max_pages.


class Traversal(Generic[Result]):
    """The rules. `claim_ahead` is for any thread; the rest belongs to the one that coordinates."""

    def __init__(
        self, frontier: Frontier[Result], max_depth: int | None, max_pages: int | None
    ) -> None:
        self.frontier = frontier
        self.max_depth = sys.maxsize if max_depth is None else max_depth
        self.max_pages = sys.maxsize if max_pages is None else max_pages
        # Which pages make the cut under max_pages depends on order, which only the cursor knows.
        self.runs_ahead = max_pages is None

    def place(self, urls: Iterable[str], depth: int, parent: str | None) -> None:
        """Give the URLs that have no place yet the next places in the order."""
        for url in self.frontier.placed.claim(urls):
            self.frontier.order.append(Visit(url, depth, parent))

    def release(self, most: int = sys.maxsize) -> list[Visit]:
        """Claim the placed URLs that are now certain to be in the result."""
        frontier = self.frontier
        room = self.max_pages - frontier.pages
        end = min(len(frontier.order), frontier.cursor + room, frontier.released + most)
        due = {}
        while frontier.released < end:
            visit = frontier.order[frontier.released]
            if visit.depth > self.max_depth:
                break
            frontier.released += 1
            if self.is_live(visit):
                due[visit.url] = visit
        return [due[url] for url in frontier.visited.claim(due)] if due else []

    def claim_ahead(self, links: Iterable[str], depth: int) -> list[Visit]:
        """Claim the links of a page that the cursor may not have reached yet.

        `depth` is that of the path just taken. The true depth can only be less, so links
        within the limit are certain to be in the result. The cursor releases the others.
        """
        if not self.runs_ahead or depth > self.max_depth:
            return []
        return [Visit(url, depth) for url in self.frontier.visited.claim(links)]

    def head(self) -> Visit | None:
        """Return the visit that the cursor is waiting for, or None if the result is complete."""
        frontier = self.frontier
        while frontier.cursor < len(frontier.order) and frontier.pages < self.max_pages:
            visit = frontier.order[frontier.cursor]
            if visit.depth > self.max_depth:
                break
            if self.is_live(visit):
                return visit
            frontier.cursor += 1
        return None

    def take(self) -> tuple[Visit, Result] | None:
        """Take the next page in order if it has finished. The caller places its links and steps."""
        visit = self.head()
        if visit is None or visit.url not in self.frontier.finished:
            return None
        return visit, self.frontier.finished.pop(visit.url)

    def step(self, is_page: bool = True) -> None:
        """Move the cursor on to the next place."""
        self.frontier.cursor += 1
        self.frontier.pages += is_page

    def is_live(self, visit: Visit) -> bool:
        """Whether a place still stands. Only a redirect, which moves a URL up, can void one."""
        return True
