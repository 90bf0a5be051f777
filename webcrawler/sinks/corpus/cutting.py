"""Cutting Markdown into pieces that can be read alone.

Each section is a piece. One that is too long is split at its best kind of boundary, and the parts
are joined again as far as they fit. A part that is still too long is split at the next best kind.

A tiny section joins a neighbour. Whether a section starts a piece depends only on the text close
to its heading, so an edit can't shift the cuts in the rest of the page.
"""

import re
import zlib
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import chain, groupby, pairwise, takewhile
from textwrap import dedent
from typing import NamedTuple

from ...model.facts import Anchor
from .outline import Boundary, Label, Line, innermost_anchor, outline

# Where to cut a long line, best first: after a sentence, at a space outside a link, at any space.
_ENDS = [re.compile(end) for end in (r"[.!?] |[。！？]", r" (?![^\[\]]{0,200}\]\()", " ")]
_TINY = 0.1  # Of the size of a piece.


class Piece(NamedTuple):
    text: str
    headings: list[str]
    anchor: str | None


def cut(
    markdown: str, anchors: Sequence[Anchor], size: int, joins_tiny: bool = True
) -> Iterator[Piece]:
    """No piece has more than `size` characters, or text of two pages of a PDF."""
    for pdf_page, lines in groupby(outline(markdown, anchors), lambda line: line.pdf_page):
        sections = _split(list(lines), (Boundary.SECTION, 0))
        for parts in _joined(sections, size, size * _TINY if joins_tiny else 0):
            path, anchor = _location(parts, size)
            for text in _texts(markdown, list(chain(*parts)), size):
                yield Piece(text, [label.text for label in path], pdf_page or anchor)


def _location(parts: list[list[Line]], size: int) -> tuple[list[Label], str | None]:
    """The path and the anchor of the one section that matters, or else of the one around all."""
    large = [part for part in parts if part[-1].end - part[0].start >= size * _TINY]
    with_text = [part for part in parts if not part[-1].is_heading]
    places = list(map(_place, large or with_text or parts))
    levels = zip(*(place.headings + place.terms for place in places), strict=False)
    path = [labels[0] for labels in takewhile(lambda labels: len(set(labels)) == 1, levels)]
    return path, places[0].anchor if len(places) == 1 else innermost_anchor(path)


def _place(part: list[Line]) -> Line:
    """The last of the headings that a part opens with, or else its first line."""
    headings = list(takewhile(lambda line: line.is_heading, part))
    return headings[-1] if headings else part[0]


def _joined(sections: list[list[Line]], size: int, reach: float) -> Iterator[list[list[Line]]]:
    """Yield the parts of sections that make up each piece."""
    firsts = [section[0] for section in sections]
    joins = _weak_starts(firsts, sections[-1][-1].end, reach) if reach else set()
    run: list[list[Line]] = []
    for section in sections:
        for part in _fitted(section, size):
            if part[-1] is not section[-1] and all(line.is_heading for line in part):
                continue  # Only headings, which the next piece has as its path.
            if run and part[0].start not in joins:
                yield from _fitted_run(run, size)
                run = []
            run.append(part)
    yield from _fitted_run(run, size)


def _strength(heading: Line) -> tuple[int, int]:
    """An outer heading is a better place for a cut. Among equals, their own words decide."""
    words = heading.headings[-1].text if heading.headings else ""
    return -len(heading.headings), zlib.crc32(words.encode(errors="replace"))


def _weak_starts(firsts: list[Line], end: int, reach: float) -> set[int]:
    """Where sections start within reach of a stronger start, or of either end of the page."""
    starts, strengths = [line.start for line in firsts], list(map(_strength, firsts))
    weak = set()
    for n, start in enumerate(starts):
        low, high = bisect_right(starts, start - reach), bisect_left(starts, start + reach)
        is_outdone = max(strengths[low:high]) > strengths[n]
        if is_outdone or low == 0 or end - start < reach:
            weak.add(start)
    return weak


def _fitted_run(parts: list[list[Line]], size: int) -> Iterator[list[list[Line]]]:
    """Cut a run that is too long at its strongest headings."""
    waiting = [parts]
    while waiting:
        run = waiting.pop()
        if len(run) == 1 or _length(run[0][0], run[-1][-1], size) <= size:
            yield run
        else:
            middle = max(range(1, len(run)), key=lambda n: _strength(run[n][0]))
            waiting += [run[middle:], run[:middle]]


def _split(lines: list[Line], rank: tuple[Boundary, int]) -> list[list[Line]]:
    starts = [n for n, line in enumerate(lines) if n == 0 or line.rank == rank]
    return [lines[start:end] for start, end in pairwise([*starts, len(lines)])]


def _fitted(lines: list[Line], size: int) -> Iterator[list[Line]]:
    if len(lines) == 1 or _length(lines[0], lines[-1], size) <= size:
        yield lines
        return
    best = min(line.rank for line in lines[1:])
    joined: list[Line] = []
    for part in _split(lines, best):
        if joined and (part[0].stands_alone or _length(joined[0], part[-1], size) > size):
            yield from _fitted(joined, size)
            joined = []
        joined += part
    yield from _fitted(joined, size)


def _frame(first: Line, last: Line, size: int) -> tuple[str, str]:
    """Return the fences or table head to put above and below these lines, if there is room."""
    above, below = first.opening and f"{first.opening}\n", last.closing and f"\n{last.closing}"
    return (above, below) if len(above + below) <= size / 2 else ("", "")


def _length(first: Line, last: Line, size: int) -> int:
    return last.end - first.start + sum(map(len, _frame(first, last, size)))


def _texts(markdown: str, lines: list[Line], size: int) -> Iterator[str]:
    above, below = _frame(lines[0], lines[-1], size)
    text = markdown[lines[0].start : lines[-1].end]
    is_fence = len(lines) == 1 and text.lstrip("> ").startswith(("```", "~~~"))
    if is_fence and bool(above) != bool(below):
        return  # Only a fence. The piece with the code has been given its own.
    for part in _wrapped(text, size - len(above + below)):
        # Four spaces of a list's indent would turn a paragraph into code.
        if framed := dedent(above + part + below).rstrip():
            yield framed


def _wrapped(text: str, size: int) -> Iterator[str]:
    start = 0
    while len(text) - start > size:
        window = text[start : start + size + 200]  # The extra shows a link that crosses the end.
        ends = ([found.end() for found in end.finditer(window)] for end in _ENDS)
        length = next((n for some in ends for n in reversed(some) if size / 4 < n <= size), size)
        yield window[:length]
        start += length
    yield text[start:]
