"""The part of a site that one crawl read, and that the next could not reach.

A refresh keeps those pages beside its own rows, so that `search` still finds them and `changes`
can compare with them.
"""

import sqlite3
from collections.abc import Callable, Iterable, Iterator

from ..model.page import Kind, Page
from ..model.task import TEMPORARY_REDIRECTS
from ..model.verdicts import GONE, Verdict
from . import fetches
from .database import get_meta

# A quick test. Mostly a crawl has read all that the one before it did.
_READ = "SELECT task FROM fetches WHERE crawl = ? AND kind IN ('page', 'kept') AND status = 200"
_READ += " AND error IS NULL AND json_extract(facts, '$.verdict') IS NULL"


def keep_unreached(connection: sqlite3.Connection, earlier: int, crawl: int) -> None:
    connection.execute("DELETE FROM fetches WHERE crawl = ? AND kind = 'kept'", (crawl,))
    if not connection.execute(f"{_READ} EXCEPT {_READ} LIMIT 1", (earlier, crawl)).fetchone():
        return
    seeds = get_meta(connection, "settings")["seeds"]
    old, new = (fetches.of_site(connection, id) for id in (earlier, crawl))
    urls = unreached(old, new, seeds)
    pages = (x for x in fetches.of_site(connection, earlier) if x.kind is not Kind.SITEMAP)
    kept = (x for x in pages if x.key in urls and x.facts.parsed and not _says_nothing(x))
    for position, page in enumerate(kept):
        record = fetches.encode(crawl, page.key, position, page.replace(kind=Kind.KEPT))
        fetches.write(connection, [record])


def unreached(
    old: Iterable[Page], new: Iterable[Page], seeds: Iterable[str], key: Callable[[str], str] = str
) -> set[str]:
    """Return the keys of the URLs about which the new crawl can't say whether they are still there.

    They are what it was led to and didn't read, and all that lay behind those in the old one.
    """
    read, led_to = set[str](), set(map(key, seeds))
    for page in (page for page in new if page.kind is not Kind.KEPT):
        led_to.update(map(key, [page.key, *_targets(page)]))
        (read.discard if _says_nothing(page) else read.add)(key(page.key))
    behind: dict[str, list[str]] = {}
    for page in old:
        if page.kind is Kind.SITEMAP and page.parent is None:
            led_to.add(key(page.url))  # The search for sitemaps may not even have begun.
        if key(page.key) not in read:
            behind.setdefault(key(page.key), []).extend(map(key, _targets(page)))
    unseen = led_to - read
    queue = list(unseen)
    for name in queue:
        found = set(behind.get(name, ())) - read - unseen
        unseen |= found
        queue += found
    return unseen


def _says_nothing(page: Page) -> bool:
    """Whether a row leaves open what its URL holds."""
    is_diverted = page.status in TEMPORARY_REDIRECTS or page.facts.verdict == Verdict.LOGIN
    return bool(page.skip or is_diverted or (page.error and page.status not in GONE))


def _targets(page: Page) -> Iterator[str]:
    if page.redirect and page.error is None:
        yield page.redirect
    yield from (*page.links, *page.facts.chosen_links, *page.facts.sitemaps)
