"""Pages to and from the `fetches` table."""

import re
import sqlite3
from collections.abc import Iterator
from dataclasses import fields
from typing import Any

import orjson

from ..page import ROW_FIELDS, Facts, Headers, Page
from ..task import Kind
from .database import to_json

_COLUMNS = (*ROW_FIELDS, "skip", "seconds", "headers", "fields", "links", "facts")
_SELECT = f"SELECT position, {', '.join(_COLUMNS)} FROM fetches WHERE crawl = ? AND kind = ?"
_INSERT = f"INSERT OR REPLACE INTO fetches (crawl, kind, task, position, {', '.join(_COLUMNS)})"
_JSON_FACTS = [f.name for f in fields(Facts) if f.name not in ("skip", "seconds")]
# A server may echo credentials in its headers, as well as set cookies.
_SECRET_WORDS = ("cookie", "auth", "token", "secret", "api-key", "session")
_USERINFO = re.compile(r"(?<=//)[^/\s]*@")
_ROWS_AT_ONCE = 50

Record = tuple[object, ...]


def encode(crawl: int, kind: Kind, task_url: str, position: int | None, page: Page) -> Record:
    facts = page.facts
    headers = {
        name: _USERINFO.sub("", value) if "@" in value else value
        for name, value in page.headers.values_by_name.items()
        if not any(word in name for word in _SECRET_WORDS)
    }
    return (
        *(crawl, kind.value, task_url, position),
        *(getattr(page, name) for name in ROW_FIELDS),
        *(facts.skip, facts.seconds, to_json(headers), to_json(page.fields), to_json(page.links)),
        to_json(
            {name: value for name in _JSON_FACTS if (value := getattr(facts, name)) or value == ""}
        ),
    )


def write(connection: sqlite3.Connection, records: list[Record]) -> None:
    for start in range(0, len(records), _ROWS_AT_ONCE):
        group = records[start : start + _ROWS_AT_ONCE]
        marks = ",".join([f"({','.join('?' * len(group[0]))})"] * len(group))
        connection.execute(f"{_INSERT} VALUES {marks}", [value for r in group for value in r])


def find(connection: sqlite3.Connection, crawl: int, kind: Kind, task_url: str) -> Page | None:
    row = connection.execute(f"{_SELECT} AND task = ?", (crawl, kind.value, task_url)).fetchone()
    return None if row is None else _decode(row)


def validators(
    connection: sqlite3.Connection, crawl: int, kind: Kind, task_url: str
) -> dict[str, str]:
    """Return the headers that ask whether a page has changed since `crawl`."""
    row = connection.execute(
        "SELECT json_extract(headers, '$.etag'), json_extract(headers, '$.\"last-modified\"')"
        " FROM fetches WHERE crawl = ? AND kind = ? AND task = ?"
        " AND status = 200 AND error IS NULL",
        (crawl, kind.value, task_url),
    ).fetchone()
    pairs = zip(("If-None-Match", "If-Modified-Since"), row or (), strict=False)
    return {name: value for name, value in pairs if value and value.isprintable()}


def in_order(connection: sqlite3.Connection, crawl: int, kind: Kind) -> Iterator[Page]:
    """Yield what the cursor has passed, skipped URLs included."""
    query = f"{_SELECT} AND position > ? ORDER BY position LIMIT 16"
    position = -1
    while rows := connection.execute(query, (crawl, kind.value, position)).fetchall():
        position = rows[-1][0]
        yield from map(_decode, rows)


def _decode(row: tuple[Any, ...]) -> Page:
    _, *row_fields, skip, seconds, headers, page_fields, links, facts = row
    page = Page(*row_fields)
    page.headers, page.fields = Headers(orjson.loads(headers)), orjson.loads(page_fields)
    page.links, page.stored = orjson.loads(links), True
    page.facts = Facts(seconds=seconds, skip=skip, **orjson.loads(facts))
    return page
