"""The user's `Request`s, by key. No credential header and no password is ever written."""

import sqlite3
from collections.abc import Callable
from typing import Any

import orjson

from ..model.headers import is_secret
from ..model.request import Request, url_of
from .schema import REQUESTS_TABLE


class Requests:
    """They are kept in a state file's `connection`, or else in a temporary file."""

    def __init__(
        self,
        connection: sqlite3.Connection | None = None,
        on_secret: Callable[[], None] = lambda: None,
    ) -> None:
        self._connection = connection or sqlite3.connect("", check_same_thread=False)
        self._is_temporary = connection is None
        if self._is_temporary:
            self._connection.execute(REQUESTS_TABLE)
        self._on_secret = on_secret
        self._with_secrets: dict[str, Request] = {}
        self._first_posts: dict[str, int] = {}  # For each URL, its place in the crawl's order.
        self.is_empty = not self._connection.execute("SELECT 1 FROM requests LIMIT 1").fetchone()

    def __contains__(self, key: str) -> bool:
        return self._read("1", key) is not None

    def __setitem__(self, key: str, request: Request) -> None:
        values: dict[str, Any] = vars(request) | {"body": None, "passwords": []}
        self._with_secrets.pop(key, None)
        if request.has_secrets:
            self._on_secret()
            self._with_secrets[key] = request
            public = {name: x for name, x in request.headers.items() if not is_secret(name)}
            is_short = request.has_lost_headers or public != request.headers
            values |= {"headers": public, "has_lost_headers": is_short}
        self._connection.execute(
            "INSERT INTO requests (key, request, body) VALUES (?, ?, ?) ON CONFLICT (key)"
            " DO UPDATE SET request = excluded.request",
            (key, orjson.dumps(values).decode(), None if request.has_password else request.body),
        )
        self.is_empty = False

    def discard(self, key: str) -> None:
        if not self.is_empty:
            self._with_secrets.pop(key, None)
            self._connection.execute("DELETE FROM requests WHERE key = ?", (key,))

    def get(self, key: str) -> Request | None:
        if key in self._with_secrets or (row := self._read("request, body", key)) is None:
            return self._with_secrets.get(key)
        request = Request("")
        vars(request).update(orjson.loads(row[0]), body=row[1])
        return request

    def must_wait(self, key: str, number: int, cursor: int) -> bool:
        """A URL's first POST goes alone: the page that it redirects to may show the last one."""
        first = self._first_posts.setdefault(url_of(key), number) if " " in key else number
        return cursor <= first < number and (x := self.get(key)) is not None and not x.may_repeat

    def was_sent(self, key: str) -> bool:
        """Whether the server may have acted on it. Known only for those that may not repeat."""
        return bool(self._read("was_sent", key) == (1,))

    def set_sent(self, key: str, was_sent: bool) -> None:
        self._connection.execute("UPDATE requests SET was_sent = ? WHERE key = ?", (was_sent, key))

    def close(self) -> None:
        if self._is_temporary:
            self._connection.close()

    def _read(self, columns: str, key: str) -> Any:
        query = f"SELECT {columns} FROM requests WHERE key = ?"
        return None if self.is_empty else self._connection.execute(query, (key,)).fetchone()
