"""`max_host_pages`: a traversal that passes only each host's first pages.

The cursor decides, so the rows are the same at any number of workers. A place is requested
early only while its host has room for it and for all that are under way.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator
from typing import Any

from ..core.traversal import Place
from ..model.page import Page, ends_chain
from ..model.request import url_of
from ..model.results import Skip
from ..model.task import Task
from ..model.urls import host_of
from .traversal import SiteTraversal


class HostLimitedTraversal(SiteTraversal):
    """`earlier` are the pages that the cursor passed in an earlier run."""

    def __init__(self, *arguments: Any, most: int, earlier: Iterable[Page]) -> None:
        super().__init__(*arguments)
        self.runs_ahead = False
        self._most = most
        self._passed = Counter(host_of(page.url) for page in earlier if ends_chain(page))
        self._under_way: defaultdict[str, set[str]] = defaultdict(set)
        self._waiting: defaultdict[str, deque[Place]] = defaultdict(deque)
        self._to_fill: dict[str, None] = {}  # Hosts that may have room for a waiting place.
        frontier = self.frontier
        if frontier.follow:  # It stands in for the place at the cursor, which redirected.
            self._under_way[host_of(frontier.follow.url)].add(frontier.follow.url)
        for number in range(frontier.cursor + bool(frontier.follow), frontier.released):
            place = frontier.order[number]
            if not self.has_claimed(place.url):
                self._hold(place)
            elif self.is_live(place):
                self._under_way[host_of(place.url)].add(place.url)

    def claim(self, places: Iterable[Place]) -> list[Place]:
        for place in places:
            self._hold(place)
        due = []
        for host in self._to_fill:
            waiting, under_way = self._waiting[host], self._under_way[host]
            while waiting and self._passed[host] + len(under_way) < self._most:
                if self.is_live(place := waiting.popleft()):
                    under_way.add(place.url)
                    due.append(place)
            if self._is_full(host):
                waiting.clear()
        self._to_fill.clear()
        return super().claim(due)

    def tasks(self, *window: int) -> Iterator[Task]:
        yield from super().tasks(*window)
        for place in self.claim(()):
            yield Task(place.url, self.kind, place.depth)

    def finish(self, url: str, result: Page) -> None:
        super().finish(url, result)
        if result.skip:  # It will be no row, so the next in line needn't wait for the cursor.
            self._settle(url)

    def head(self) -> Place | None:
        frontier = self.frontier
        while (place := super().head()) and not frontier.follow:
            if not self._is_full(host_of(place.url)):
                break
            self.skip([Skip(url_of(place.url), "limit", place.parent)])
            self.step(is_page=False)
        return place

    def advance(self) -> tuple[str, Page] | None:
        if passed := super().advance():
            url, page = passed
            self._passed[host_of(url)] += ends_chain(page)
            self._settle(url)
            if target := self.frontier.follow:
                self._under_way[host_of(target.url)].add(target.url)
        return passed

    def _refusal(self, target: str, depth: int) -> str | None:
        reason = super()._refusal(target, depth)
        return reason or ("limit" if self._is_full(host_of(target)) else None)

    def _room_on(self, host: str) -> int:
        return max(1, self._most - self._passed[host])

    def _is_full(self, host: str) -> bool:
        return self._passed[host] >= self._most

    def _hold(self, place: Place) -> None:
        self._waiting[host := host_of(place.url)].append(place)
        self._to_fill[host] = None

    def _settle(self, url: str) -> None:
        self._under_way[host := host_of(url)].discard(url)
        self._to_fill[host] = None
