"""Telling the template's changes from a page's own: by where they are, and by how they repeat.

Outside the content, a difference is the template's in navigation, or if that part differs on most
pages. Inside it, only if most pages have the very same one. A price is always a page's own.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping

from ...model.fingerprints import TOKEN
from ...model.urls import path_of
from ...model.wording import SECONDS, is_price
from ...read.layout import Part
from ...read.regions import Role
from .edits import Edit

MOST = 0.8  # Of a site's pages, or of a section's.
FEWEST_PAGES = 3
FEWEST_IN_CONTENT = 5  # On a smaller site, most pages may be listings that quote one article.
FEWEST_IN_SECTION = 10

# What only says when and how a page was made: a time to the second, a duration, a request's id.
_CLOCK = r"(?:\d{1,4}(?:[./-]\d{1,4}){2},? ?T?)?\d\d?:\d\d:\d\d(?:[.,]\d+)?"
_DURATION = rf"\d{{1,9}}(?:[.,]\d{{1,9}})? ?m?s\b|\b\d[.,]\d{{1,9}}{SECONDS}|\b0[.,]\d{{3,}}"
_STAMP = re.compile("|".join([TOKEN.pattern, _CLOCK, _DURATION, r"\d{9,}"]), TOKEN.flags)
_TOKEN_PARAMETER = re.compile(rf"[?&]([^=&]*)=(?:{_STAMP.pattern})", TOKEN.flags)


def _section(url: str) -> str:
    folder, _, rest = path_of(url)[1:].partition("/")
    return folder if rest else ""


def own_edits(
    edits: Mapping[str, list[Edit]], urls: list[str], holders: Mapping[Part, int]
) -> dict[str, list[Edit]]:
    """Return each page's edits without the template's.

    `urls` are all the pages that were compared, and `holders` says how many kept each part.
    """
    # A new copyright line in a footer must not hide what else one page's footer says.
    rare = _without_widespread(edits, urls)
    changed = Counter(x for found in rare.values() for x in with_wholes(y.part for y in found))

    def is_usual(part: Part) -> bool:
        # A box that few pages have, or that has just come to some, may be a notice about them.
        is_common = holders.get(part, 0) >= max(changed[part], FEWEST_IN_SECTION)
        # A widget's later entries come and go with its length.
        pages = holders.get(part, 0) if is_common or "+" in part.box else len(urls)
        return changed[part] >= max(min(FEWEST_PAGES, len(urls)), pages // 2 + 1)

    def is_own(edit: Edit) -> bool:
        is_rare = edit.part.is_content or not all(map(is_usual, with_wholes([edit.part])))
        return edit.part.role is not Role.NAVIGATION and (is_rare or _is_price(edit))

    return {url: list(filter(is_own, found)) for url, found in rare.items()}


def with_wholes(parts: Iterable[Part]) -> set[Part]:
    """Add the sidebar or the footer that each box lies in."""
    return {x for part in parts for x in (part, part._replace(box=""))}


def _without_widespread(edits: Mapping[str, list[Edit]], urls: list[str]) -> dict[str, list[Edit]]:
    """Drop the edits that most pages have, in the whole site or in one top-level folder."""
    pages = Counter(map(_section, urls))
    in_site, in_section = Counter[Hashable](), defaultdict[str, Counter[Hashable]](Counter)
    for url, found in edits.items():
        distinct = {key for _, keys in _with_keys(found) for key in keys}
        in_site.update(distinct)
        in_section[_section(url)].update(distinct)

    def is_widespread(url: str, key: Hashable) -> bool:
        section = _section(url)
        is_in_section = in_section[section][key] >= max(FEWEST_IN_SECTION, MOST * pages[section])
        return is_in_section or in_site[key] >= max(FEWEST_IN_CONTENT, MOST * len(urls))

    return {
        url: [
            edit
            for edit, keys in _with_keys(found)
            if _is_price(edit) or not any(is_widespread(url, key) for key in keys)
        ]
        for url, found in edits.items()
    }


def _is_price(edit: Edit) -> bool:
    """A header's or a footer's bare 1.25 is more likely a version, or the server's load."""
    return not edit.is_link and is_price(edit.value, edit.part.role in (Role.HEADER, Role.FOOTER))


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
