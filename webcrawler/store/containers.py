"""The frontier's containers, on disk.

Each offers what the engine uses of its in-memory twin. Rows go in and come out in batches, as one
JSON value: SQLite gives up the GIL at each row, and a busy thread then keeps it for milliseconds.
"""

import json
import sqlite3
from collections import deque
from collections.abc import Callable, Iterable
from itertools import islice
from typing import Any

from ..core.visited import VisitedSet
from ..model.task import Task
from .database import to_json
from .memory import Backlog

CACHE_SIZE = 25_000
MAX_UNWRITTEN = 10_000
READ_AHEAD = 128


class StoredSet(VisitedSet):
    """For the coordinator's thread only."""

    def __init__(self, connection: sqlite3.Connection, id: int, size: int) -> None:
        super().__init__()  # `_numbers` is the cache.
        self.size = size
        self._connection = connection
        self._id = id
        self._unwritten: list[str] = []
        self._absent: set[str] = set()  # What the last query did not find. A claim often follows.
        self._all_cached = size == 0

    def claim(self, urls: Iterable[str]) -> list[str]:
        new = self.unclaimed(dict.fromkeys(urls))
        self._numbers.update(zip(new, range(self.size, self.size + len(new)), strict=True))
        self._absent.clear()
        self._unwritten += new
        self.size += len(new)
        if len(self._unwritten) > MAX_UNWRITTEN:
            self.flush()
        return new

    def unclaimed(self, urls: Iterable[str]) -> list[str]:
        if len(self._numbers) > CACHE_SIZE:
            self.flush()
            self._numbers = dict(islice(self._numbers.items(), CACHE_SIZE // 2, CACHE_SIZE))
            self._all_cached = False
        missing = super().unclaimed(urls)
        if self._all_cached or self._absent.issuperset(missing):
            return missing
        (found,) = self._connection.execute(
            "SELECT json_group_object(member, number) FROM json_each(?)"
            " CROSS JOIN sets ON sets.id = ? AND member = value",
            (to_json(missing), self._id),
        ).fetchone()
        self._numbers.update(json.loads(found))
        missing = super().unclaimed(missing)
        self._absent = set(missing)
        return missing

    def number(self, url: str) -> int | None:
        if not self._all_cached:
            self.unclaimed([url])
        return self._numbers.get(url)

    def flush(self) -> None:
        if self._unwritten:
            self._connection.execute(
                "INSERT INTO sets SELECT ?, value, key + ? FROM json_each(?)",
                (self._id, self.size - len(self._unwritten), to_json(self._unwritten)),
            )
            self._unwritten.clear()


class StoredList:
    """A list that only grows, and is mostly read forwards from a few places."""

    def __init__(
        self, connection: sqlite3.Connection, id: int, size: int, make: Callable[[Any], Any]
    ) -> None:
        self.size = size
        self._connection = connection
        self._id = id
        self._make = make
        self._unwritten: list[Any] = []
        self._cache: dict[int, Any] = {}

    def __len__(self) -> int:
        return self.size

    def append(self, item: Any) -> None:
        self._unwritten.append(item)
        self.size += 1
        if len(self._unwritten) > MAX_UNWRITTEN:
            self.flush()

    def __getitem__(self, number: int) -> Any:
        if number >= self.size - len(self._unwritten):
            return self._unwritten[number - self.size]
        if number not in self._cache:
            if len(self._cache) > 4 * READ_AHEAD:
                self._cache.clear()
            query = "FROM lists WHERE id = ? AND number >= ?"
            items = _read_ahead(self._connection, "item", query, self._id, number)
            self._cache.update((n, self._make(item)) for n, item in items)
        return self._cache[number]

    def flush(self) -> None:
        if self._unwritten:
            self._connection.execute(
                "INSERT INTO lists SELECT ?, key + ?, value FROM json_each(?)",
                (self._id, self.size - len(self._unwritten), to_json(self._unwritten)),
            )
            self._unwritten.clear()


class StoredBacklog(Backlog):
    """A host's queue is what has been read ahead, then its rows, then what is not written yet."""

    def __init__(self, connection: sqlite3.Connection, next_number: int) -> None:
        super().__init__()  # `_queues` is what is not written yet.
        self.next_number = next_number
        self._connection = connection
        self._unwritten = 0
        self._popped: dict[str, int] = {}  # Each host's last row to delete.
        self._read: dict[str, deque[tuple[int, Any]]] = {}  # For every host that may have rows.
        host = ""
        following = "SELECT min(host) FROM backlog WHERE host > ?"
        while host := connection.execute(following, (host,)).fetchone()[0]:
            self._read[host] = deque()

    def push(self, host: str, task: Task) -> None:
        super().push(host, task)
        self._unwritten += 1
        if self._unwritten > MAX_UNWRITTEN:
            self.flush()

    def pop(self, host: str) -> Task | None:
        rows = self._read.get(host)
        if rows is not None and not rows:
            query = "FROM backlog WHERE host = ? AND number > ?"
            rows += _read_ahead(self._connection, "task", query, host, self._popped.get(host, -1))
        if not rows:
            self._read.pop(host, None)
            return super().pop(host)
        self._popped[host], task = rows.popleft()
        return Task.restored(task)

    def hosts(self) -> list[str]:
        return list({**self._read, **self._queues})

    def flush(self) -> None:
        self._connection.executemany(
            "DELETE FROM backlog WHERE host = ? AND number <= ?", self._popped.items()
        )
        self._popped.clear()
        for host, tasks in self._queues.items():
            self._connection.execute(
                "INSERT INTO backlog SELECT ?, key + ?, value FROM json_each(?)",
                (host, self.next_number, to_json(list(tasks))),
            )
            self.next_number += len(tasks)
            self._read.setdefault(host, deque())
        self._queues.clear()
        self._unwritten = 0


def _read_ahead(
    connection: sqlite3.Connection, column: str, query: str, *values: object
) -> list[tuple[int, Any]]:
    (items,) = connection.execute(
        f"SELECT json_group_array(json_array(number, json({column})))"
        f" FROM (SELECT number, {column} {query} ORDER BY number LIMIT {READ_AHEAD})",
        values,
    ).fetchone()
    return sorted(map(tuple, json.loads(items)), key=lambda item: item[0])
