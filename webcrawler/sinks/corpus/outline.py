"""For each line of a page's Markdown: its headings, and how good a place it is to start a chunk.

This knows only headings, fences, tables and lists, as our writer or an author spells them. A full
parser's block pass alone takes more than twice as long as all of the chunking.
"""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from enum import IntEnum, auto
from typing import NamedTuple

from markdown_it import MarkdownIt

from ...model.facts import Anchor, Definition

_MARKDOWN = MarkdownIt().enable("strikethrough")
_MAX_LABEL = 200
_INDENT = r"(?:[ >]|[-*+] |\d{1,9}[.)] )*+"  # Of lists and quotations.
_FENCE = re.compile(rf"({_INDENT})(```+(?=[^`]*$)|~~~+).*")
_TABLE_RULE = re.compile(r"[ >]*+(?=.*\|)\|?( *+:?-++:? *+(\||$))++\s*+")
_HEADING = re.compile(r"(#{1,6})[ \t]++(.+)")
_CLOSING_HASHES = re.compile(r" #+$")
_UNDERLINE = re.compile(r"(=+|-{2,})\s*")
# A line that ends in a colon, or is a label such as "Note" or "See also", or a callout's heading.
_LEAD_IN = re.compile(r":$|^[ >*]*+[A-Z][a-z]++( [a-z]++)?\**$|^>[ >]*+#+ ")
_ITEM = re.compile(r"[ >]*+([-*+]|\d{1,9}[.)]) ")


class Boundary(IntEnum):
    """What a line starts, from the best place for a cut to the worst."""

    SECTION = auto()
    DEFINITION = auto()
    PARAGRAPH = auto()
    ITEM = auto()
    AFTER_LEAD_IN = auto()  # The line after a colon or a label.
    BODY = auto()  # The line after a heading or a term.
    LINE = auto()
    ROW = auto()  # Inside a code block or a table.


class Label(NamedTuple):
    """A heading or a defined term. Without an id of its own, it has the anchor of one around it."""

    text: str
    anchor: str | None


class Line(NamedTuple):
    """A line that is not blank."""

    start: int
    end: int
    rank: tuple[Boundary, int]  # The number puts outer definitions and items before inner ones.
    headings: tuple[Label, ...]
    terms: tuple[Label, ...]  # The terms whose definitions it is in.
    anchor: str | None  # The nearest that is in its section, or else that of a section around it.
    pdf_page: str | None  # As an anchor: "page=3".
    is_heading: bool
    stands_alone: bool  # It starts or follows a definition that the page gives an id.
    opening: str  # What a piece that starts at this row needs above it: a fence or a table's head.
    closing: str  # What a piece that ends at this row needs below it.


class _Row(NamedTuple):
    start: int
    text: str
    follows_blank: bool
    opening: str = ""
    closing: str = ""


def outline(markdown: str, anchors: Sequence[Anchor]) -> Iterator[Line]:
    waiting = deque(anchors)
    headings: dict[int, Label] = {}  # By level.
    terms: list[tuple[Label, bool]] = []  # Each open term, and whether it has an id.
    anchor = pdf_page = None
    previous, above_level, above_is_term = "", 0, False
    for row in _rows(markdown):
        is_term = has_id = ends_definition = stands_alone = False
        while waiting and waiting[0][0] <= row.start:
            name = waiting.popleft()[1]
            if name == Definition.START:
                is_term = True
            elif not isinstance(name, str):
                # A definition that ends where it starts is empty, and was never added to `terms`.
                if terms and not is_term:
                    ends_definition = True
                    stands_alone |= terms.pop()[1]
                    if not has_id:
                        anchor = innermost_anchor([*headings.values(), *(x for x, _ in terms)])
                is_term = False
            elif name.startswith("page="):
                pdf_page = name
            else:
                anchor, has_id = name, True
        level, title = _heading(row)
        if title:
            headings = {outer: label for outer, label in headings.items() if outer < level}
            if not has_id:
                anchor = innermost_anchor([*headings.values(), *(x for x, _ in terms)])
            headings[level] = Label(plain(title), anchor)

        if row.opening:
            rank = Boundary.ROW, 0
        elif level and not 0 < above_level < level:
            rank = Boundary.SECTION, 0
        elif above_level or (above_is_term and not ends_definition):
            rank = Boundary.BODY, 0
        elif is_term or ends_definition:
            rank = Boundary.DEFINITION, len(terms)
        elif _LEAD_IN.search(previous) and (row.follows_blank or not _ITEM.match(previous)):
            rank = Boundary.AFTER_LEAD_IN, 0
        elif row.follows_blank and not row.text.startswith(" "):
            rank = Boundary.PARAGRAPH, 0
        elif (item := _ITEM.match(row.text)) or row.follows_blank:
            rank = Boundary.ITEM, item.start(1) if item else len(row.text) - len(row.text.lstrip())
        else:
            rank = Boundary.LINE, 0

        yield Line(
            row.start,
            row.start + len(row.text),
            rank,
            tuple(headings.values()),
            tuple(term for term, _ in terms),
            anchor,
            pdf_page,
            bool(level),
            stands_alone or (is_term and has_id),
            row.opening,
            row.closing,
        )
        if is_term:
            term = plain(row.text[: 10 * _MAX_LABEL])[:_MAX_LABEL]
            terms.append((Label(term, anchor), has_id))
        previous, above_level, above_is_term = row.text, level, is_term


def innermost_anchor(path: Sequence[Label]) -> str | None:
    return path[-1].anchor if path else None


def _heading(row: _Row) -> tuple[int, str]:
    """Return its level and its text, or 0 if the row is no heading."""
    title, _, underline = row.text.partition("\n")
    if underline:
        return 1 if "=" in underline else 2, title[: 10 * _MAX_LABEL]
    if not row.opening and (found := _HEADING.fullmatch(row.text)):
        return len(found[1]), _CLOSING_HASHES.sub("", found[2][: 10 * _MAX_LABEL].rstrip())
    return 0, ""


def plain(line: str) -> str:
    """Return what a heading or a term says, without its marks."""
    tokens = _MARKDOWN.parseInline(line)[0].children or []
    parts = (part for token in tokens for part in token.children or [token])  # An image's text.
    return "".join(part.content for part in parts if part.type != "html_inline").strip()


def _rows(markdown: str) -> Iterator[_Row]:
    lines = markdown.split("\n")
    start, follows_blank, underline = 0, True, -1
    opening = closing = ""
    for number, text in enumerate(lines):
        is_blank = not text.strip("> \t\r") and not (
            closing and text.count(">") > closing.count(">")
        )
        if closing:
            marks = text.lstrip("> \t").rstrip()
            ends_code = marks.startswith(closing.lstrip("> ")) and not marks.strip(closing[-1])
            if not is_blank:
                yield _Row(start, text, False, opening, "" if ends_code else closing)
            if ends_code:
                opening = closing = ""
        elif is_blank:
            opening = ""
        elif fence := _FENCE.fullmatch(text):
            indent = re.sub("[^>]", " ", fence[1])
            opening, closing = indent + text[len(indent) :], indent + fence[2]
            yield _Row(start, text, follows_blank, "", closing)
        elif follows_blank and _is_underlined(lines, number):
            yield _Row(start, f"{text}\n{lines[number + 1]}", True)
            underline = number + 1
        elif number != underline:
            if _TABLE_RULE.fullmatch(text) and not follows_blank and not opening:
                opening = f"{lines[number - 1]}\n{text}"
            elif "|" not in text:
                opening = ""
            yield _Row(start, text, follows_blank, opening)
        start, follows_blank = start + len(text) + 1, is_blank


def _is_underlined(lines: list[str], number: int) -> bool:
    """Whether this line and the next are a heading in Markdown's other spelling."""
    if number + 1 == len(lines) or not _UNDERLINE.fullmatch(lines[number + 1]):
        return False
    return not (_ITEM.match(lines[number]) or lines[number].startswith(("#", ">", " ", "---")))
