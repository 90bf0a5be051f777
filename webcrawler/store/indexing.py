"""Keeping a search index in step with a state file's current crawl."""

import hashlib
import json
import sqlite3
from collections.abc import Callable, Iterable
from contextlib import closing
from itertools import chain

from ..model.page import Kind, Page
from . import fetches
from .database import get_meta, set_meta, to_json
from .passages import INDEX_VERSION, Hit, Stamp, has_fresh_index, stamp_of_rows
from .words import TOKENIZER, indexed_form

Cut = Callable[[Page], Iterable[Hit]]
# Which of these pages `indexable` leaves out, and whether they are the whole crawl.
Sift = Callable[[Iterable[Page], bool], set[str]]

_TABLES = f"""
    DROP TABLE IF EXISTS indexed_pages;
    DROP TABLE IF EXISTS passages;
    DROP TABLE IF EXISTS passage_words;
    DROP TABLE IF EXISTS left_out;
    CREATE TABLE left_out (passage INTEGER PRIMARY KEY);
    CREATE TABLE indexed_pages (url TEXT PRIMARY KEY, digest BLOB NOT NULL) WITHOUT ROWID;
    CREATE TABLE passages (
        id INTEGER PRIMARY KEY, page TEXT NOT NULL, url TEXT NOT NULL, title TEXT,
        headings TEXT NOT NULL, text TEXT NOT NULL
    );
    CREATE INDEX passages_by_page ON passages (page);
    CREATE VIRTUAL TABLE passage_words
        USING fts5(title, headings, text, content = '', tokenize = "{TOKENIZER}")
"""
_COLUMNS = "rowid, title, headings, text"


def has_fts5() -> bool:
    with closing(sqlite3.connect(":memory:")) as connection:
        return ("ENABLE_FTS5",) in connection.execute("PRAGMA compile_options")


class Indexer:
    """Reads the rows of `state` and writes to `index`, which may be the same. It never commits."""

    def __init__(
        self, state: sqlite3.Connection, index: sqlite3.Connection, cut: Cut, sift: Sift
    ) -> None:
        self._state, self._index, self._cut, self._sift = state, index, cut, sift
        self._stamp: Stamp | None = None
        if index is not state or get_meta(state, "index", [None])[0] != INDEX_VERSION:
            for statement in _TABLES.split(";"):  # `executescript` would commit.
                index.execute(statement)
        elif has_fresh_index(state):
            self._stamp = stamp_of_rows(state)

    def catch_up(self) -> None:
        """Add the rows that are new. If another crawl has become current, compare every page."""
        was, now = self._stamp, stamp_of_rows(self._state)
        if was == now:
            return
        if was and was.crawl == now.crawl:
            position, gone = was.position, set()
        else:
            position = -1
            gone = {url for (url,) in self._index.execute("SELECT url FROM indexed_pages")}
        for page in self._pages(now.crawl, position):
            if page.facts.markdown and not page.facts.method:
                gone.discard(page.url)
                self.update(page)
        for url in gone:
            self.remove(url)
        if now.finished or position < 0:  # A page may repeat one that came long after it.
            position = -1
            self._index.execute("DELETE FROM left_out")
        self._index.executemany(
            "REPLACE INTO left_out SELECT id FROM passages WHERE page = ?",
            ((url,) for url in self._sift(self._pages(now.crawl, position), bool(now.finished))),
        )
        self._stamp = now
        if self._index is self._state:
            set_meta(self._state, "index", now)

    def _pages(self, crawl: int, after: int) -> Iterable[Page]:
        kept = fetches.in_order(self._state, crawl, Kind.KEPT)
        return chain(fetches.in_order(self._state, crawl, Kind.PAGE, after), kept)

    def update(self, page: Page) -> None:
        execute, facts = self._index.execute, page.facts
        content = page.title, page.error, facts.verdict, facts.markdown, facts.markdown_anchors
        digest = hashlib.sha256(to_json(content).encode()).digest()
        known = execute("SELECT digest FROM indexed_pages WHERE url = ?", (page.url,)).fetchone()
        if known == (digest,):
            return
        self.remove(page.url)
        execute("INSERT INTO indexed_pages VALUES (?, ?)", (page.url, digest))
        for passage in self._cut(page):
            texts = passage.title, to_json(passage.headings), passage.text
            row = page.url, passage.url, *texts
            id = execute("INSERT INTO passages VALUES (NULL, ?, ?, ?, ?, ?)", row).lastrowid
            insert = f"INSERT INTO passage_words ({_COLUMNS}) VALUES (?, ?, ?, ?)"
            execute(insert, (id, *_words(*texts)))

    def remove(self, url: str) -> None:
        execute = self._index.execute
        # The FTS5 table keeps no text, so it has to be told which words it is to forget.
        forget = f"INSERT INTO passage_words (passage_words, {_COLUMNS}) VALUES (?, ?, ?, ?, ?)"
        for id, *texts in execute(f"SELECT {_COLUMNS} FROM passages WHERE page = ?", (url,)):
            execute(forget, ("delete", id, *_words(*texts)))
        execute("DELETE FROM passages WHERE page = ?", (url,))
        execute("DELETE FROM indexed_pages WHERE url = ?", (url,))


def _words(title: str | None, headings: str, text: str) -> Iterable[str]:
    return map(indexed_form, (title or "", "\n".join(json.loads(headings)), text))
