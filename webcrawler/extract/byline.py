"""The author and the dates that a page shows: marked as such, or else beside its main heading."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime
from functools import cached_property
from html import escape
from itertools import islice
from typing import cast

from turbohtml import Element, Node, Text
from turbohtml.extract import DateExtraction, dates

from ..model.vocabulary import phrases
from ..read.dom import Dom
from ..read.links import collapse

MAX_NAME_LENGTH = 100
_MAX_CANDIDATES = 60  # Of each kind. A byline is near the top.
_MAX_DATE_LINE = 80
_LONGEST_TEASER = 1000  # Characters.
_LINES_BEFORE_HEADING, _LINES_AFTER_HEADING = 4, 12

_AUTHORS = [
    "a[rel~=author], [itemprop~=author], .p-author",
    "[class*=author i], [class*=byline i], [id*=author i], [id*=byline i], [data-testid*=author i],"
    " a[href*='/author/'], a[href*='/authors/'], [class*=username i]",
]
_NAMES = "[itemprop~=name], .fn, [class*=name i], a"
_DATES = "time, [itemprop^=date], [class*=date i], [class*=publish i], [class*=posted i],"
_DATES += " [class*=byline i], [class*=meta i], [class*=modified i], [id*=lastmod i]"
# The names of parts whose authors and dates are not the page's own.
_OTHERS = re.compile(
    r"comment|related|(?<!p)review|testimonial|sidebar|recent|recommend|quote|event", re.IGNORECASE
)
_TEASER = ":is(h2, h3, h4) a[href]:not([href*='#']), a :is(h2, h3, h4)"
_CHANGED = phrases("changed")
# Only a name with no markup at all needs these words to be known for one.
_BY = r"(?i:(written |posted |published |words |story )?(by|par|por|von|door)\b:?"
_BY += r"|(authors?|autor|auteur|автор|作者) ?[:：]) ?"
_LEAD_IN = re.compile(r"(?i)((\w+ ){0,2}by\b:?|(par|por|von|door)( |$)|[\w ]{1,20}[:：]) ?")
_SIGNED = re.compile(rf"{_BY}((?:[^\W\da-z][\w.'’-]*+,? ?|and |& ){{1,8}})(?:$|[|•·(—–-]|on )")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d(T\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d)?)?")
_YEAR_FIRST = re.compile(r"([12]\d{3}) ?[-/.年년] ?(\d\d?) ?[-/.月월] ?(\d\d?)(?!\d)")
_WRITTEN_DATES = DateExtraction(original=True, min_date=date(1900, 1, 1), max_date=date(2999, 1, 1))


class Byline:
    def __init__(self, dom: Dom) -> None:
        self._dom = dom
        language = (dom.tree.root and dom.tree.root.attr("lang")) or "en"
        self._is_month_first = language.lower() in ("en", "en-us")

    def authors(self) -> Iterator[str]:
        for selector in _AUTHORS:
            for element in self._own(selector):
                name = next((x for x in element.select(_NAMES)[:5] if x.text.strip()), element)
                # The first text may be only "By", or the initial that stands in for a photograph.
                texts = map(as_name, islice(name.stripped_strings, 3))
                yield from islice((x for x in texts if x and len(x) > 1 and _may_be_name(x)), 1)
        lines = self._lines_by_heading
        for line, following in zip(lines, [*lines[1:], ""], strict=False):
            signed = f"{line} {following}" if re.fullmatch(_BY, line) else line
            if found := _SIGNED.match(signed):
                yield found.groups()[-1]

    def dates(self, *, of_change: bool) -> Iterator[str]:
        for label, text in self._dated_texts():
            is_change = _CHANGED.search(label) and "publish" not in label.lower()
            if bool(is_change) == of_change and (day := as_date(text, self._is_month_first)):
                yield day
        if of_change:  # Wikis and manuals say it at the foot, with no markup.
            texts = (x for x in self._dom.tree.descendants if isinstance(x, Text))
            notes = (x for x in texts if len(x.text) < 200 and _CHANGED.search(x.text))
            yield from filter(None, (as_date(x, self._is_month_first) for x in self._lines(notes)))

    def _dated_texts(self) -> Iterator[tuple[str, str]]:
        """Yield each text that may hold a date, after all that says what kind of date."""
        for element in self._own(_DATES):
            get, shown = element.attr, " ".join(islice(element.stripped_strings, 20))
            text = get("datetime") or get("content") or shown
            if len(text) <= _MAX_DATE_LINE and not element.find("time"):
                before = next(self._lines(element.preceding), "")[-30:]
                before = "" if re.search(r"\d", before) else before
                yield f"{get('class')} {get('id')} {get('itemprop')} {before} {shown[:50]}", text
        lines = self._lines_by_heading
        for before, line in zip(["", *lines], lines, strict=False):
            if len(line) <= _MAX_DATE_LINE:
                yield f"{before if len(before) < 20 else ''} {line}", line

    @cached_property
    def _lines_by_heading(self) -> list[str]:
        heading = self._dom.tree.select_one("article h1, main h1") or self._dom.tree.find("h1")
        if heading is None:
            return []
        before = list(islice(self._lines(heading.preceding), _LINES_BEFORE_HEADING))
        return [*islice(self._lines(heading.following), _LINES_AFTER_HEADING), *reversed(before)]

    def _own(self, selector: str) -> Iterator[Element]:
        for element in islice(self._dom.select(selector), _MAX_CANDIDATES):
            if element.tag not in ("html", "body") and not self._is_of_others(element):
                yield element

    def _lines(self, nodes: Iterator[Node]) -> Iterator[str]:
        for node in islice(nodes, 500):
            if isinstance(node, Text) and (text := collapse(node.text, 200)):
                parent = cast(Element, node.parent)
                if not parent.closest("script, style, head") and not self._is_of_others(parent):
                    yield text

    def _is_of_others(self, element: Element) -> bool:
        """Whether it is in a comment, a teaser or the like. What holds the `h1` is neither."""
        for part in islice((element, *element.ancestors), 30):
            self._dom.budget.check()
            if not isinstance(part, Element) or part.tag == "body" or part.find("h1"):
                break
            names = f"{part.attr('class')} {part.attr('id')} {part.attr('itemprop')}"
            if part.tag in ("nav", "aside", "blockquote") or _OTHERS.search(names):
                return True
            if part.select_one(_TEASER) and len(part.text) < _LONGEST_TEASER:
                return True
        return False


def _may_be_name(text: str) -> bool:
    """A label, such as "About the author", or a line of a biography is marked as the name is."""
    words = text.split()
    is_phrase = len(words) > 8 or (len(words) > 2 and words[-1].islower())
    return not is_phrase and not re.search(r"(?i)\bauthors?\b|[$€?!]|^\d+ ", text)


def as_name(text: str) -> str | None:
    """Return the name without its lead-in, or None for what is an address or a date."""
    name = collapse(text, MAX_NAME_LENGTH + 1)
    if len(name) > MAX_NAME_LENGTH or re.search(r"://|^[/#]|^www\.|\b\d{4}\b|\{\{", name):
        return None
    name = name[lead.end() :] if (lead := _LEAD_IN.match(name)) else name
    name = re.split(r" [|•·<]", name)[0].strip(" ,|-–—•·:")
    return name if any(map(str.isalpha, name)) and name not in ("undefined", "null") else None


def as_date(text: str, is_month_first: bool = True) -> str | None:
    """Return ISO 8601, with the time and the zone if they are given in it."""
    text = text.strip()[: 2 * _MAX_DATE_LINE]
    if text.startswith("1970-01-01") or not re.search(r"(?<!\d)(1[5-9]|20)\d\d", text):
        return None  # A field that was never set.
    with suppress(ValueError):
        moment = datetime.fromisoformat(text)
        if _ISO_DATE.fullmatch(text):
            return text
        return moment.isoformat() if len(text) > 10 else moment.date().isoformat()
    with suppress(ValueError):
        if numbers := _YEAR_FIRST.search(text):
            return date(*map(int, numbers.groups())).isoformat()
        if is_month_first and (numbers := re.search(r"\b(\d\d?)/(\d\d?)/(\d{4})\b", text)):
            return date(*map(int, numbers.group(3, 1, 2))).isoformat()
    found = dates(f"<time>{escape(text.replace(' de ', ' '))}</time>", _WRITTEN_DATES)
    return found.date if found else None
