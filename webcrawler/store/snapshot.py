"""Reading a state file without crawling, also while a crawl is writing it."""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from ..model.errors import StateRefusedError
from ..model.page import Kind, Page
from ..model.results import Summary
from . import database, fetches
from .settings import Settings


class Snapshot:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self.settings: Settings = database.get_meta(connection, "settings", {})
        complete = "SELECT id FROM crawls WHERE finished IS NOT NULL ORDER BY id"
        self.complete_crawls: list[int] = [id for (id,) in connection.execute(complete)]
        # The last complete crawl, or failing that the one under way.
        self.current: int = connection.execute("SELECT max(id) FROM current_crawl").fetchone()[0]

    def pages(self, crawl: int, kind: Kind) -> Iterator[Page]:
        """Yield in order, skipped URLs included."""
        return fetches.in_order(self._connection, crawl, kind)

    def of_site(self, crawl: int) -> Iterator[Page]:
        return fetches.of_site(self._connection, crawl)

    def started(self) -> datetime:
        query = "SELECT started FROM current_crawl"
        return datetime.fromisoformat(self._connection.execute(query).fetchone()[0])

    def summary(self) -> Summary:
        """Return the current crawl's summary, without the counts that its rows give."""
        query = "SELECT summary FROM crawls WHERE id = ? AND finished IS NOT NULL"
        row = self._connection.execute(query, (self.current,)).fetchone()
        if row is None:
            progress = database.get_meta(self._connection, "progress", {})
            notes = [*progress.get("notes", ()), "This crawl is not finished."]
            return Summary(
                stopped="gave_up" if progress.get("has_gaps") else "interrupted", notes=notes
            )
        kept = json.loads(row[0])
        return Summary(**{**kept, "skipped": Counter(kept["skipped"])})


@contextmanager
def open_snapshot(path: str, is_strict: bool = True) -> Iterator[Snapshot]:
    with database.read_only(path, is_strict) as connection:
        snapshot = Snapshot(connection)
        if not snapshot.settings:
            raise StateRefusedError(f"{path} holds no crawl yet")
        yield snapshot
