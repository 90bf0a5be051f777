"""Querying the search index. A query is a short-lived process, so this imports very little.

The index is derived from the rows, and is no part of the file's format: a release that doesn't
know it may change the rows, and its stamp then shows that it is out of date.
"""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

from .database import get_meta
from .words import LINK_TARGET, stems_of, terms_of

INDEX_VERSION = 4  # Raise this when the index's tables or its words change.
COMMON = 25_000  # Scoring more passages than this would take longer than starting the process.
FREQUENT = 2_500  # The other forms of a word in so many passages cost more than they tell.
LEFT_OUT = 0.3  # Of a score, on a page that `indexable` leaves out. A brief quote may score triple.
SAME_PAGE = 0.95  # What a score keeps for each better hit on its page, so that others get a turn.
SPARE_HITS = 20  # Those that may move up for it.


@dataclass(frozen=True)
class Hit:
    """A passage that a search found. `url` has its anchor, and a higher `score` is better."""

    url: str
    title: str | None
    headings: list[str]
    text: str
    score: float = 0.0


class Stamp(NamedTuple):
    """Which rows an index was made from."""

    version: int
    crawl: int
    started: str
    finished: str | None
    position: int  # Of the last page.


def stamp_of_rows(connection: sqlite3.Connection) -> Stamp:
    last = "SELECT coalesce(max(position), -1) FROM fetches WHERE crawl = id AND kind = 'page'"
    row = connection.execute(f"SELECT id, started, finished, ({last}) FROM current_crawl")
    return Stamp(INDEX_VERSION, *row.fetchone())


def has_fresh_index(connection: sqlite3.Connection) -> bool:
    return bool(get_meta(connection, "index") == list(stamp_of_rows(connection)))


def best_passages(index: sqlite3.Connection, query: str, limit: int, indexable: bool) -> list[Hit]:
    """Rank by BM25. A passage that several pages repeat is given once."""
    counts = {term: _count(index, term) for term in terms_of(query)}
    words = query.split()
    if _are_english(index, counts):  # English endings are known exactly, so stems are noise.
        words = [word for word in words if any(x.isalpha() and not x.isascii() for x in word)]
    frequent = {term for term, count in counts.items() if count > FREQUENT}
    others = (word for word in words if frequent.isdisjoint(terms_of(word)[:1]))
    counts |= {stem: _count(index, stem) for stem in stems_of(" ".join(others))}
    terms, rarest = _affordable(counts, limit)
    if not terms:
        return []
    ranked = index.execute(
        "SELECT rowid, -bm25(passage_words, 1, 2, 1)"
        " * CASE WHEN rowid IN left_out THEN ? ELSE 1 END AS score FROM passage_words"
        # Without the +, SQLite would run the match anew for each of these rows.
        " WHERE passage_words MATCH ? AND +rowid IN (SELECT rowid FROM passage_words(?) LIMIT ?)"
        " ORDER BY score DESC, rowid",
        (0 if indexable else LEFT_OUT, " OR ".join(terms), " OR ".join(rarest), COMMON),
    )
    hits: dict[tuple[str, ...], Hit] = {}
    given: Counter[str] = Counter()  # By page.
    for id, score in ranked:
        row = "SELECT page, url, title, headings, text FROM passages WHERE id = ?"
        page, url, title, headings, text = index.execute(row, (id,)).fetchone()
        if score and (key := (headings, *LINK_TARGET.sub("]", text).split())) not in hits:
            score *= SAME_PAGE ** given[page]
            hits[key] = Hit(url, title, json.loads(headings), text, float(f"{score:.4g}"))
            given[page] += 1
        if not score or len(hits) == limit + SPARE_HITS:
            break
    return sorted(hits.values(), key=lambda hit: -hit.score)[:limit]


def _are_english(index: sqlite3.Connection, terms: Iterable[str]) -> bool:
    """Whether the passages that hold these terms tend to hold "the". A site may mix languages."""
    sample = "SELECT rowid FROM passage_words(?) LIMIT 50"
    shares = []
    for term in filter(str.isascii, terms):
        if ids := {id for (id,) in index.execute(sample, (term,))}:
            english = {id for (id,) in index.execute(sample, (f"{term} AND the",))}
            shares.append(len(ids & english) / len(ids))
    return sum(shares) > len(shares) / 3


def _count(index: sqlite3.Connection, term: str) -> int:
    count = "SELECT count(*) FROM (SELECT 1 FROM passage_words(?) LIMIT ?)"
    return int(index.execute(count, (term, COMMON)).fetchone()[0])


def _affordable(counts: dict[str, int], limit: int) -> tuple[list[str], list[str]]:
    """Return the terms that count for the score, and the rarest, of which a hit must have one."""
    terms = sorted(filter(counts.get, counts), key=counts.__getitem__)
    totals = accumulate(map(counts.__getitem__, terms))
    rarest = [x for x, total in zip(terms, totals, strict=True) if total <= COMMON / 2]
    if sum(map(counts.__getitem__, rarest)) < limit:  # Such as a phrase that is seldom met.
        rarest = terms[: len(rarest) + 1]
    return [x for x in terms if counts[x] < COMMON] or terms[:1], rarest
