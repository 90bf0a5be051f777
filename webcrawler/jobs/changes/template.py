"""Telling the template's changes from a page's own: by where they are, and by how they repeat.

Outside the content, a difference is the template's in navigation, or if that part differs on most
pages. Inside it, only if most pages have the very same one. A price is always a page's own.
"""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping

from ...model.fingerprints import TOKEN
from ...model.urls import path_of
from ...model.wording import is_price
from ...read.layout import Part
from ...read.regions import Role
from .edits import Edit

MOST = 0.8  # Of a site's pages, or of a section's.
FEWEST_PAGES = 3
FEWEST_IN_CONTENT = 5  # On a smaller site, most pages may be listings that quote one article.
FEWEST_IN_SECTION = 10

# What only says when and how a page was made: a time to the second, a duration, a request's id.
_CLOCK = r"(?:\d{1,4}(?:[./-]\d{1,4}){2},? ?T?)?\d\d?:\d\d:\d\d(?:[.,]\d+)?"
_DURATION = r"\d{1,9}(?:[.,]\d{1,9})? ?m?s\b|\b0[.,]\d{3,}"
_STAMP = re.compile("|".join([TOKEN.pattern, _CLOCK, _DURATION, r"\d{9,}"]), TOKEN.flags)
_TOKEN_PARAMETER = re.compile(rf"[?&]([^=&]*)=(?:{_STAMP.pattern})", TOKEN.flags)


class _Tally:
    """Counts the pages that have something, in the whole site and in each top-level folder."""

    def __init__(self, urls: Iterable[str]) -> None:
        self._pages = Counter(map(_section, urls))
        self._by_section = Counter[tuple[Hashable, str]]()
        self._counts = Counter[Hashable]()

    def add(self, url: str, keys: Iterable[Hashable]) -> None:
        section = _section(url)
        for key in set(keys):
            self._counts[key] += 1
            self._by_section[key, section] += 1

    def is_widespread(self, url: str, key: Hashable) -> bool:
        if self._counts[key] >= max(FEWEST_IN_CONTENT, MOST * self._pages.total()):
            return True
        section = _section(url)
        return self._by_section[key, section] >= max(FEWEST_IN_SECTION, MOST * self._pages[section])


def _section(url: str) -> str:
    folder, _, rest = path_of(url)[1:].partition("/")
    return folder if rest else ""


def own_edits(
    edits: Mapping[str, list[Edit]], urls: list[str], holders: Mapping[Part, int]
) -> dict[str, list[Edit]]:
    """Return each page's edits without the template's.

    `urls` are all the pages that were compared, and `holders` says how many have each part.
    """
    tally = _Tally(urls)
    for url, found in edits.items():
        tally.add(url, (key for _, keys in _with_keys(found) for key in keys))

    # A new copyright line in a footer must not hide what else one page's footer says.
    rare = {
        url: [
            edit
            for edit, keys in _with_keys(found)
            if _is_price(edit) or not any(tally.is_widespread(url, key) for key in keys)
        ]
        for url, found in edits.items()
    }
    changed = Counter(part for found in rare.values() for part in {edit.part for edit in found})

    def is_own(edit: Edit) -> bool:
        part = edit.part
        if part.role is Role.NAVIGATION:
            return False
        is_usual = changed[part] >= max(min(FEWEST_PAGES, len(urls)), holders.get(part, 0) // 2 + 1)
        return part.is_content or _is_price(edit) or not is_usual

    return {url: list(filter(is_own, found)) for url, found in rare.items()}


def _is_price(edit: Edit) -> bool:
    return not edit.is_link and is_price(edit.value)


def _with_keys(edits: list[Edit]) -> Iterator[tuple[Edit, list[Hashable]]]:
    """Yield what would be the same on other pages: the edit itself, and it without stamps."""
    # Repeats are numbered, since a title may come in a sidebar and in a listing as well.
    seen = Counter[Hashable]()
    for edit in edits:
        kind, value = (edit.has_come, edit.part.is_content, edit.is_link), edit.value
        shapes = _TOKEN_PARAMETER.findall(value) if edit.is_link else [_STAMP.sub("\0", value)]
        forms = {(kind, form) for form in (value, *shapes)}
        seen.update(() if edit.is_link else forms)
        yield edit, [(form, seen[form]) for form in forms]
