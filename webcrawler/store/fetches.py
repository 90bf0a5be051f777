"""Pages to and from the `fetches` table."""

import re
import sqlite3
from collections.abc import Iterator
from typing import Any

import orjson

from ..model.facts import EXTRACTION_VERSION, Definition, Facts
from ..model.headers import is_secret
from ..model.page import ROW_FIELDS, Headers, Kind, Page
from .database import to_json

_COLUMNS: tuple[str, ...] = (*ROW_FIELDS, "kind", "skip", "seconds", "extraction")
_COLUMNS += ("headers", "fields", "links", "facts")  # These are JSON.
_SELECT = f"SELECT position, {', '.join(_COLUMNS)} FROM fetches WHERE crawl = ? AND kind = ?"
_INSERT = f"INSERT OR REPLACE INTO fetches (crawl, task, position, {', '.join(_COLUMNS)})"
_USERINFO = re.compile(r"(?<=//)[^/\s]*@")
_ROWS_AT_ONCE = 50
SET_ASIDE = 0  # The crawl id under which a restarted crawl keeps the pages it had fetched.

Record = tuple[object, ...]


def encode(crawl: int, key: str, position: int | None, page: Page) -> Record:
    # A server may echo credentials in its headers, as well as set cookies.
    headers = {
        name: _USERINFO.sub("", value) if "@" in value else value
        for name, value in page.headers.values_by_name.items()
        if not is_secret(name)
    }
    known = vars(page.facts) | {"items": page.records, "seconds": None, "extraction": None}
    facts = {name: x for name, x in known.items() if x or type(x) in (str, int)}
    return (
        *(crawl, key, position),
        *(getattr(page, name) for name in ROW_FIELDS),
        *(page.kind.value, page.skip, page.facts.seconds, page.facts.extraction),
        *map(to_json, (headers, page.fields, page.links, facts)),
    )


def write(connection: sqlite3.Connection, records: list[Record]) -> None:
    for start in range(0, len(records), _ROWS_AT_ONCE):
        group = records[start : start + _ROWS_AT_ONCE]
        marks = ",".join([f"({','.join('?' * len(group[0]))})"] * len(group))
        connection.execute(f"{_INSERT} VALUES {marks}", [value for r in group for value in r])


def find(connection: sqlite3.Connection, crawl: int, kind: Kind, key: str) -> Page | None:
    row = connection.execute(f"{_SELECT} AND task = ?", (crawl, kind.value, key)).fetchone()
    return None if row is None else _decode(row)


def validators(connection: sqlite3.Connection, crawl: int, kind: Kind, key: str) -> dict[str, str]:
    """Return the headers that ask whether a page has changed since `crawl`.

    A page that another version extracted gets none, since a 304 would keep the old facts.
    """
    row = connection.execute(
        "SELECT json_extract(headers, '$.etag'), json_extract(headers, '$.\"last-modified\"')"
        " FROM fetches WHERE crawl = ? AND kind = ? AND task = ?"
        " AND status = 200 AND error IS NULL AND extraction = ?",
        (crawl, kind.value, key, EXTRACTION_VERSION),
    ).fetchone()
    pairs = zip(("If-None-Match", "If-Modified-Since"), row or (), strict=False)
    return {name: value for name, value in pairs if value and value.isprintable()}


def in_order(
    connection: sqlite3.Connection, crawl: int, kind: Kind, position: int = -1
) -> Iterator[Page]:
    """Yield what the cursor has passed after `position`, skipped URLs included."""
    query = f"{_SELECT} AND position > ? ORDER BY position LIMIT 16"
    while rows := connection.execute(query, (crawl, kind.value, position)).fetchall():
        position = rows[-1][0]
        yield from map(_decode, rows)


def of_site(connection: sqlite3.Connection, crawl: int) -> Iterator[Page]:
    """Yield all by which a crawl knows its site's pages."""
    for kind in (Kind.PAGE, Kind.KEPT, Kind.SITEMAP):
        yield from in_order(connection, crawl, kind)


def open_pages(connection: sqlite3.Connection, other_than: str) -> list[Page]:
    """Return a few pages that were read without an error, from the end of the oldest crawl."""
    rows = connection.execute(
        f"SELECT position, {', '.join(_COLUMNS)} FROM fetches WHERE kind = 'page' AND url != ?"
        " AND json_extract(facts, '$.key') IS NULL"
        " AND status = 200 AND error IS NULL AND json_extract(facts, '$.parsed')"
        " AND json_extract(facts, '$.format') IS NULL"
        " AND json_extract(facts, '$.verdict') IS NULL"
        " AND json_extract(facts, '$.looks_like') IS NULL"
        " AND json_extract(facts, '$.asks_to_log_in') IS NULL"  # As older files say it.
        " ORDER BY crawl, kind, position DESC LIMIT 3",
        (other_than,),
    )
    return list(map(_decode, rows))


def set_aside(connection: sqlite3.Connection, crawl: int, *, with_failures: bool) -> None:
    """Copy what a crawl has fetched to `SET_ASIDE`, where it stands in for requests."""
    columns = f"task, {', '.join(_COLUMNS)}"
    connection.execute(
        f"INSERT OR REPLACE INTO fetches (crawl, {columns})"
        f" SELECT ?, {columns} FROM fetches WHERE crawl = ? AND skip IS NULL",
        (SET_ASIDE, crawl),
    )
    if not with_failures:
        connection.execute("DELETE FROM fetches WHERE crawl = ? AND error NOT NULL", (SET_ASIDE,))


def _decode(row: tuple[Any, ...]) -> Page:
    kind, skip, seconds, extraction = row[-8:-4]
    headers, fields, links, facts = map(orjson.loads, row[-4:])
    items, known = facts.pop("items", []), Facts()
    vars(known).update(facts, seconds=seconds, extraction=extraction)
    if extraction < 4:
        _migrate(known)
    return Page(
        **dict(zip(ROW_FIELDS, row[1:], strict=False)),
        headers=Headers(headers),
        links=links,
        fields=fields,
        stored=True,
        items=items,
        kind=Kind(kind),
        skip=skip,
        facts=known,
    )


def _migrate(facts: Facts) -> None:
    """Releases before 0.4.0 had other fingerprints, and marked some things by special strings."""
    facts.sketch, facts.gist = (), None
    facts.guessed_assets = [url for url, label in facts.assets.items() if label == "\tguess"]
    marks: dict[object, Definition] = {"a definition": Definition.START, "its end": Definition.END}
    facts.markdown_anchors = [(at, marks.get(name, name)) for at, name in facts.markdown_anchors]
    # It also counts a refresh in `<noscript>`, which is all that the second release kept.
    facts.refreshes |= bool(facts.seo.get("refreshes") and facts.seo.get("words", 0) < 50)
