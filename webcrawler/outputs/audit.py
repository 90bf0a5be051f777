"""What a crawl's rows say about the site: paths, redirect chains, duplicates and orphans.

Rows are named by position, because a cookie redirect gives one URL two of them.
"""

from __future__ import annotations

from array import array
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import Literal, NamedTuple, TypedDict

from ..page import Page


class Row(NamedTuple):
    url: str
    status: int | None
    depth: int
    parent: int | str | None  # An earlier row, the URL of a sitemap, or None for a seed.
    title: str | None
    content_type: str | None
    redirect: str | None
    error: str | None
    milliseconds: int | None
    digest: str | None
    is_document: bool  # HTML that was served without an error or a redirect.


class Chain(TypedDict):
    rows: list[int]
    end: Literal["arrived", "loop", "unfollowed"]


class Audit:
    """Takes pages in breadth-first order, and keeps a row and four bytes a link for each."""

    def __init__(self, key: Callable[[str], str]) -> None:
        self._key = key  # The dedupe rule: a link to any spelling counts for the page.
        self.rows: list[Row] = []
        self.positions: dict[str, int] = {}  # Of two rows for a URL, the later: it has the content.
        self._referrers: defaultdict[str, array[int]] = defaultdict(partial(array, "I"))

    def add(self, page: Page) -> None:
        position = len(self.rows)
        parent = self.positions.get(page.parent, page.parent) if page.parent else None
        seconds = page.outcome.seconds
        self.rows.append(
            Row(
                url=page.url,
                status=page.status,
                depth=page.depth,
                parent=parent,
                title=page.title,
                content_type=page.content_type,
                redirect=page.redirect,
                error=page.error,
                milliseconds=None if seconds is None else round(seconds * 1000),
                digest=page.content.digest,
                is_document=page.content.parsed and not page.error and not page.redirect,
            )
        )
        self.positions[page.url] = position
        targets = set(map(self._key, [page.redirect] if page.redirect else page.links))
        for target in targets - {self._key(page.url)}:
            self._referrers[target].append(position)

    def referrers(self, row: Row) -> Sequence[int]:
        """The other pages that link or redirect to this one, in order."""
        return self._referrers.get(self._key(row.url), ())

    def orphans(self) -> list[int]:
        return [
            position
            for position, row in enumerate(self.rows)
            if isinstance(row.parent, str) and not self.referrers(row)
        ]

    def untitled(self) -> list[int]:
        return [
            position for position, row in enumerate(self.rows) if row.is_document and not row.title
        ]

    def sharing(self, key: Callable[[Row], str | None]) -> list[list[int]]:
        """The groups of documents that have the same key, largest first."""
        groups = defaultdict(list)
        for position, row in enumerate(self.rows):
            if row.is_document and (value := key(row)):
                groups[value].append(position)
        return sorted((group for group in groups.values() if len(group) > 1), key=len, reverse=True)

    def redirect_chains(self) -> list[Chain]:
        """Chains that between them cover every redirect, longest first."""
        onward = {
            position: self.positions.get(row.redirect)
            for position, row in enumerate(self.rows)
            if row.redirect
        }
        targets = set(onward.values())
        chains: list[Chain] = []
        covered: set[int] = set()
        # Heads go first, so that no chain is listed from its middle. What remains is in a loop.
        for start in sorted(onward, key=lambda position: position in targets):
            if start not in covered:
                chains.append(_follow(start, onward))
                covered.update(chains[-1]["rows"])
        return sorted(chains, key=lambda chain: len(chain["rows"]), reverse=True)


def _follow(position: int, onward: dict[int, int | None]) -> Chain:
    rows = [position]
    while position in onward:
        target = onward[position]
        if target is None:
            return Chain(rows=rows, end="unfollowed")
        if target in rows:
            return Chain(rows=rows, end="loop")
        rows.append(target)
        position = target
    return Chain(rows=rows, end="arrived")
