"""What was added, changed and removed between the last two complete crawls of a state file."""

import hashlib
from collections.abc import Iterator

from ..errors import StateRefusedError
from ..page import Page
from ..parse.links import header_link
from ..records import Kind
from ..state.snapshot import Snapshot, open_snapshot
from ..urls import clean, key_function, resolve

_GONE = (404, 410)  # The only failures that say for certain what is no longer there.


def changes(path: str) -> Iterator[tuple[str, str]]:
    """Yield the kind of each change with its URL."""
    with open_snapshot(path) as snapshot:
        if len(snapshot.complete_crawls) < 2:
            raise StateRefusedError(
                f"{path} does not hold two complete crawls yet; crawl it again with --refresh"
            )
        old_crawl, new_crawl = snapshot.complete_crawls[-2:]
        key = key_function(snapshot.settings["dedupe"])
        old, new = _fingerprints(snapshot, old_crawl), _fingerprints(snapshot, new_crawl)
        for name, (url, fingerprint) in new.items():
            if name not in old:
                yield "added", url
            elif old[name][1] != fingerprint:
                yield "changed", url
        missing = {name: url for name, (url, _) in old.items() if name not in new}
        unseen = _unseen(snapshot, old_crawl, new_crawl) if missing else set()
        yield from (("removed", url) for url in missing.values() if key(url) not in unseen)


def _fingerprints(snapshot: Snapshot, crawl: int) -> dict[str, tuple[str, bytes]]:
    """By dedupe key. Of two rows with one key, the later ends the chain and has the content."""
    key = key_function(snapshot.settings["dedupe"])
    fingerprints = {}
    for page in snapshot.pages(crawl, Kind.PAGE):
        if page.outcome.skip is None:
            content = (
                page.status,
                page.title,
                page.redirect,
                page.content.digest,
                sorted(_links(page, snapshot.settings["ignore_params"])),
            )
            fingerprints[key(page.url)] = page.url, hashlib.sha256(repr(content).encode()).digest()
    return fingerprints


def _links(page: Page, ignore_params: list[str]) -> set[str]:
    """Version 1 of the extraction took no link from a `Refresh` header, which is no change."""
    target = page.outcome.extraction == 1 and page.content.parsed and header_link(page.headers)
    url = resolve(page.url, target) if target else None
    return (
        {*page.links, clean(url, ignore_params)}
        if url and url.startswith("http")
        else set(page.links)
    )


def _unseen(snapshot: Snapshot, old_crawl: int, new_crawl: int) -> set[str]:
    """Return the keys about which the new crawl can't say whether they are still there.

    They are what it was led to and didn't read, and all that lay behind those last time.
    """
    key = key_function(snapshot.settings["dedupe"])
    read: set[str] = set()
    led_to = set(map(key, snapshot.settings["seeds"]))
    for page in _fetches(snapshot, new_crawl):
        led_to.update(map(key, _targets(page)))
        if page.outcome.skip or (page.error and page.status not in _GONE):
            read.discard(key(page.url))
            led_to.add(key(page.url))
        else:
            read.add(key(page.url))
    if snapshot.settings["sitemaps"]:  # The search for them may not even have begun.
        sitemaps = snapshot.pages(old_crawl, Kind.SITEMAP)
        led_to.update(key(page.url) for page in sitemaps if page.parent is None)

    behind: dict[str, list[str]] = {}
    for page in _fetches(snapshot, old_crawl):
        if key(page.url) not in read:
            behind.setdefault(key(page.url), []).extend(map(key, _targets(page)))
    unseen = led_to - read
    queue = list(unseen)
    for name in queue:
        found = set(behind.get(name, ())) - read - unseen
        unseen |= found
        queue += found
    return unseen


def _fetches(snapshot: Snapshot, crawl: int) -> Iterator[Page]:
    yield from snapshot.pages(crawl, Kind.PAGE)
    yield from snapshot.pages(crawl, Kind.SITEMAP)


def _targets(page: Page) -> list[str]:
    if page.redirect and page.error is None:
        return [page.redirect]
    return [*page.links, *page.leads.sitemaps]
