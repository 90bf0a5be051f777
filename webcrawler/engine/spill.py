"""Finished pages that wait for the cursor, in bounded memory."""

import pickle
import sqlite3

from ..page import Page

MEMORY_BUDGET = 24 * 1024 * 1024


class WaitingPages:
    """The part of a dict that a traversal uses. Past the budget, pages go to a temporary file."""

    def __init__(self, budget: int = MEMORY_BUDGET) -> None:
        self._room = budget
        self._pages: dict[str, tuple[Page, int]] = {}
        self._disk: sqlite3.Connection | None = None
        self._spilled = 0

    def __setitem__(self, url: str, page: Page) -> None:
        facts = page.facts
        items = len(page.links) + len(facts.references) + len(facts.anchors) + len(page.headers)
        size = 1500 + 150 * items + len(page.html or "") + len(facts.markdown or "")
        if size <= self._room or not self._pages:
            self._pages[url] = page, size
            self._room -= size
            return
        if self._disk is None:
            # An empty name gives a private file, which is gone even after kill -9.
            self._disk = sqlite3.connect("", check_same_thread=False)
            self._disk.execute("PRAGMA journal_mode = OFF")
            self._disk.execute("CREATE TABLE pages (url TEXT PRIMARY KEY, page BLOB)")
        self._disk.execute("INSERT INTO pages VALUES (?, ?)", (url, pickle.dumps(page)))
        self._spilled += 1

    def __contains__(self, url: str) -> bool:
        if url in self._pages or not self._spilled or self._disk is None:
            return url in self._pages
        return bool(self._disk.execute("SELECT 1 FROM pages WHERE url = ?", (url,)).fetchone())

    def pop(self, url: str) -> Page:
        if url in self._pages or self._disk is None:
            page, size = self._pages.pop(url)
            self._room += size
            return page
        (data,) = self._disk.execute("SELECT page FROM pages WHERE url = ?", (url,)).fetchone()
        self._disk.execute("DELETE FROM pages WHERE url = ?", (url,))
        self._spilled -= 1
        spilled: Page = pickle.loads(data)
        return spilled

    def close(self) -> None:
        if self._disk is not None:
            self._disk.close()
