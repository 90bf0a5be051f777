"""The sentences and links that went from a page, and those that came."""

import sys
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from ...model.urls import path_of
from ...model.wording import sentences_in
from ...read.layout import Layout, Part


class Edit(NamedTuple):
    has_come: bool  # Or else it went.
    value: str
    part: Part
    is_link: bool = False


def text_edits(went: list[Edit], came: list[Edit]) -> list[Edit]:
    before, after = ("".join(_key(x) for x in side if x.part.is_content) for side in (went, came))
    if before == after:  # Only its division into blocks may differ.
        went, came = ([x for x in side if not x.part.is_content] for side in (went, came))
    went, came, old_kept, new_kept = _cancel(went, came, _key_in_place)
    # A new design may mark the same text otherwise.
    went, came, _, _ = _cancel(went, came, lambda x: (_key(x), x.part.card is None))
    return [*went, *came, *_moved(old_kept, new_kept)]


def sentences_of(layout: Layout, has_come: bool) -> list[Edit]:
    return [
        Edit(has_come, sys.intern(sentence), part)
        for part, text in layout.texts
        for line in text.split("\n")
        for sentence in sentences_in(line if line.strip("| ") else "")
    ]


def _key(edit: Edit) -> str:
    return edit.value.replace(" ", "")


def _key_in_place(edit: Edit) -> Hashable:
    card = edit.part.card
    return _key(edit), edit.part.is_content, card and path_of(card)


def _cancel(old: list[Edit], new: list[Edit], key: Callable[[Edit], Hashable]) -> list[list[Edit]]:
    """Return what only the old has and what only the new has, and then the rest of each."""
    results: list[list[Edit]] = [[], [], [], []]
    for number, (side, other) in enumerate([(old, new), (new, old)]):
        unmatched = Counter(map(key, other))
        for edit in side:
            unmatched[name := key(edit)] -= 1
            results[number if unmatched[name] < 0 else number + 2].append(edit)
    return results


def _moved(old: list[Edit], new: list[Edit]) -> Iterator[Edit]:
    """A sentence that moves within the content both goes and comes. Cards may be in any order."""
    old, new = ([x for x in side if x.part == Part()] for side in (old, new))
    old_keys, new_keys = list(map(_key, old)), list(map(_key, new))
    if old_keys != new_keys:
        for operation, a, b, c, d in SequenceMatcher(None, old_keys, new_keys).get_opcodes():
            yield from old[a:b] + new[c:d] if operation != "equal" else ()
