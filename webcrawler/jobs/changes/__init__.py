"""What was added, changed and removed between two crawls, of one state file or of two."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple

from ...extract.markup import unpacked
from ...model.errors import StateRefusedError
from ...model.facts import seo_of
from ...model.page import Kind, Page, is_row
from ...model.request import respelt, url_of
from ...model.urls import WEB_SCHEMES, clean, host_of, key_function, origin_of
from ...read.layout import BEYOND_DIGEST
from ...store.snapshot import Snapshot, open_snapshot
from ...store.unreached import unreached
from .content import Contents, Differences, Reader
from .edits import Edit

SAMPLED_PAGES = 200  # Of those that are the same, to learn what the template holds.


class Change(NamedTuple):
    change: str  # "added", "changed" or "removed"
    url: str
    differences: Differences  # For "changed": the old and the new value.


class Comparison(NamedTuple):
    changes: list[Change]
    template: Counter[Edit]  # What changed in it, and on how many pages.
    template_pages: int
    unsure: int  # Pages that are listed though only their template may have changed.


class _Crawl(NamedTuple):
    """One side of a comparison."""

    snapshot: Snapshot
    id: int
    spell: Callable[[str], str]  # How a URL in a page is written, to be compared.
    key: Callable[[str], str]  # What a page is called on both sides.

    def pages(self, with_kept: bool = False) -> Iterator[Page]:
        kept = self.snapshot.pages(self.id, Kind.KEPT) if with_kept else ()
        pages = chain(self.snapshot.pages(self.id, Kind.PAGE), (x for x in kept if not x.skip))
        # POSTs to one URL are different pages.
        return (x.replace(url=x.key) if x.facts.key else x for x in pages)

    def reader(self, entries: "dict[str, _Entry]", drop: Sequence[str], main: str | None) -> Reader:
        pages = {entry.url for entry in entries.values() if entry.is_read}
        return Reader(self.spell, pages, self.snapshot.settings["ignore_params"], drop, main)


class _Entry(NamedTuple):
    position: int
    url: str
    redirects: bool
    is_read: bool
    fingerprint: bytes


def compare(path: str, other: str | None = None, drop: Sequence[str] = ()) -> Comparison:
    """Compare the last two complete crawls of `path`, or its last one with that of `other`."""
    with open_snapshot(path) as snapshot:
        if other is None:
            return _compare(_last_two(snapshot, path), drop)
        with open_snapshot(other) as other_snapshot:
            hosts = _hosts(snapshot, path) | _hosts(other_snapshot, other)
            return _compare(_without_hosts(snapshot, other_snapshot, hosts), drop)


def _last_two(snapshot: Snapshot, path: str) -> list[_Crawl]:
    if len(snapshot.complete_crawls) < 2:
        raise StateRefusedError(
            f"{path} does not hold two complete crawls yet; crawl it again with --refresh"
        )
    key = partial(respelt, respell=key_function(snapshot.settings["dedupe"]))
    return [_Crawl(snapshot, id, str, key) for id in snapshot.complete_crawls[-2:]]


def _hosts(snapshot: Snapshot, path: str) -> set[str]:
    """Return the hosts of the last complete crawl, or refuse one that can't be compared."""
    if not snapshot.complete_crawls:
        raise StateRefusedError(f"{path} does not hold a complete crawl yet; let its crawl finish")
    hosts, has_page = set(), False
    for page in filter(is_row, snapshot.pages(snapshot.complete_crawls[-1], Kind.PAGE)):
        hosts.add(host_of(page.url))
        has_page = has_page or not (page.error or page.redirect)
    if not has_page:
        raise StateRefusedError(f"{path} holds no page to compare: no seed gave one")
    return hosts


def _without_hosts(old: Snapshot, new: Snapshot, hosts: set[str]) -> list[_Crawl]:
    """Either site's hosts are dropped on both sides: staging often names production's URLs."""
    old_key, new_key = (key_function(snapshot.settings["dedupe"]) for snapshot in (old, new))
    ignore_params = [*old.settings["ignore_params"], *new.settings["ignore_params"]]

    def spell(url: str) -> str:
        is_own = url.startswith(WEB_SCHEMES) and host_of(url) in hosts
        return clean(url, ignore_params, True).removeprefix(origin_of(url)) if is_own else url

    def key(url: str) -> str:
        spelt = spell(url)
        # The dedupe rules want a whole URL.
        return old_key(new_key(f"http://site{spelt}" if spelt.startswith("/") else spelt))

    by_request = partial(respelt, respell=key)
    return [_Crawl(x, x.complete_crawls[-1], spell, by_request) for x in (old, new)]


def _compare(crawls: list[_Crawl], drop: Sequence[str]) -> Comparison:
    old, new = crawls
    after = _entries(new, {})
    before = _entries(old, after)
    settings = [crawl.snapshot.settings for crawl in crawls]
    drop = [*drop, *(selector for x in settings for selector in x.get("drop") or ())]
    main = settings[1].get("main") or settings[0].get("main")
    readers = old.reader(before, drop, main), new.reader(after, drop, main)
    pairs = [(before[name], entry) for name, entry in after.items() if name in before]
    contents = Contents(*readers, [b.url for a, b in pairs if a.is_read and b.is_read])
    # Only the pages whose fingerprints differ are read again, and a sample of the rest.
    suspects = {b.position: a.position for a, b in pairs if a.fingerprint != b.fingerprint}
    same = [(a, b) for a, b in pairs if suspects and b.is_read and b.position not in suspects]
    step = len(same) // SAMPLED_PAGES + 1
    sample = {b.position: a.position for a, b in same[::step]}
    differences: dict[str, Differences] = {}
    for position, old_page, page in _side_by_side(old, new, suspects | sample):
        if position in sample:
            contents.count_parts(page, step)
            continue
        differences[page.url] = _differences(old, old_page, new, page)
        if _is_read(old_page) and _is_read(page):
            contents.add(old_page, page)
    for url, found in contents.judge().items():
        differences[url] |= found
        if (drop or main) and "text" not in found:  # It differs only in what is left out.
            differences[url].pop("h1", None)
    changes = list(_changes(old, new, before, after, differences))
    return Comparison(changes, contents.template, contents.template_pages, len(contents.unsure))


def _changes(
    old: _Crawl,
    new: _Crawl,
    before: dict[str, _Entry],
    after: dict[str, _Entry],
    differences: dict[str, Differences],
) -> Iterator[Change]:
    # Between two sites, what the first crawl could not see is not called added either.
    hidden = _unseen(new, old) if old.snapshot is not new.snapshot else set()
    for name, entry in after.items():
        if name not in before and new.key(entry.url) not in hidden:
            yield Change("added", url_of(entry.url), {})
        elif found := differences.get(entry.url):
            yield Change("changed", url_of(entry.url), found)
    missing = [entry.url for name, entry in before.items() if name not in after]
    unseen = _unseen(old, new) if missing else set()
    yield from (Change("removed", url_of(x), {}) for x in missing if old.key(x) not in unseen)


def _entries(crawl: _Crawl, later: dict[str, _Entry]) -> dict[str, _Entry]:
    """By key. A redirect gives way to a later row with its key, which has the content.

    A page that this crawl could not reach counts as it was kept, unless it still fails `later`.
    """
    entries: dict[str, _Entry] = {}
    posts: Counter[str] = Counter()
    for position, page in enumerate(crawl.pages(with_kept=bool(later))):
        name = crawl.key(page.url)
        if page.facts.method:  # A body may hold a token that differs in each crawl.
            posts[name := f"{crawl.key(url_of(page.url))} {page.facts.context}"] += 1
            name += f" {posts[name]}"
        if page.kind is Kind.KEPT and not (
            name in entries and name in later and not later[name].is_read
        ):
            entries[name] = _entry(crawl, position, page)
        elif page.kind is Kind.PAGE and page.skip is None:
            while (twin := entries.get(name)) and not twin.redirects:
                if page.redirect or host_of(twin.url) == host_of(page.url):
                    break
                name += "#"  # One path on several hosts of a crawl: they pair up in order.
            if twin and not twin.redirects and page.redirect:
                continue
            entries[name] = _entry(crawl, position, page)
    return entries


def _entry(crawl: _Crawl, position: int, page: Page) -> _Entry:
    links = sorted(set(map(crawl.spell, page.links)))
    markup = page.facts.markup
    text = markup if markup and BEYOND_DIGEST.search(unpacked(markup)) else page.facts.digest
    fingerprint = hashlib.sha256(repr([_properties(crawl, page), text, links]).encode()).digest()
    return _Entry(position, page.url, bool(page.redirect), _is_read(page), fingerprint)


def _side_by_side(
    old: _Crawl, new: _Crawl, positions: dict[int, int]
) -> Iterator[tuple[int, Page, Page]]:
    """Take old positions by new ones. Two crawls go in much the same order, so few pages wait."""
    wanted, waiting = set(positions.values()), dict[int, Page]()
    old_pages = (pair for pair in enumerate(old.pages(with_kept=True)) if pair[0] in wanted)
    for position, page in enumerate(new.pages() if positions else ()):
        if position in positions:
            while positions[position] not in waiting:
                waiting.update([next(old_pages)])
            yield position, waiting.pop(positions[position]), page


def _is_read(page: Page) -> bool:
    return not page.error and bool(page.facts.parsed or page.facts.format)


def _properties(crawl: _Crawl, page: Page) -> dict[str, object]:
    """Return what is compared as it is. What the crawl didn't read is absent."""
    found: dict[str, object] = {"status": page.status}
    found["redirect"] = page.redirect and crawl.spell(page.redirect)
    if page.status != 200 or page.error or _is_read(page):  # Another crawl may read a document.
        found |= {"title": page.title, "failed": page.error is not None}
    if page.facts.body_digest and not _is_read(page):
        found["body"] = page.facts.body_digest
    if seo := seo_of(page.facts):
        found |= {"description": seo.description, "h1": seo.h1}
    canonical = page.facts.canonical and crawl.spell(page.facts.canonical)
    return found | {"canonical": canonical, "noindex": page.facts.noindex}


def _differences(old: _Crawl, old_page: Page, new: _Crawl, page: Page) -> Differences:
    was, now = _properties(old, old_page), _properties(new, page)
    found = {name: (was[name], now[name]) for name in was if now.get(name, was[name]) != was[name]}
    if found.pop("failed", None) and "status" not in found:
        found["error"] = old_page.error, page.error
    if old_page.facts.extraction < page.facts.extraction and not was.get("h1"):
        found.pop("h1", None)  # Earlier releases stopped at an empty one, such as a logo's.
    return found


def _unseen(old: _Crawl, new: _Crawl) -> set[str]:
    before, after = old.snapshot.of_site(old.id), new.snapshot.of_site(new.id)
    return unreached(before, after, new.snapshot.settings["seeds"], new.key)
