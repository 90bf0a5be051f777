"""Whether a page shows anything that the pages before it did not, or is a view of one of them."""

import re
from collections import Counter
from collections.abc import Iterable
from enum import Enum, auto
from itertools import chain
from typing import NamedTuple
from urllib.parse import unquote

from ..model.facts import Sketch
from ..model.page import Page
from ..model.patterns import NUMBER, form_of, pattern_of, query_of, series_of
from ..model.urls import host_of, origin_of
from ..model.verdicts import is_login_form

NEAR = 20  # Clicks. A catalogue is wide, where a calendar is deep.
MAX_WORDLESS = 50_000  # Pages of one pattern that are real by their data, which may be a clock.
MEMORY = 50_000

# Up to two numbers below a million, which are no date and no columns to sort by, as `?o=2.-1` has.
_NO_ID = r"\b(?:19|20)\d\d\W?\d\d?\b|\?\w+=-?\d(?:\.-?\d)*$"
_NUMBERED = re.compile(rf"(?!.*(?:{_NO_ID}))[^\d&]*+(?:\d{{1,6}}(?!\d)[^\d&]*+){{1,2}}")
_EXPORT = re.compile(r"^text/|json|xml$")


class Worth(Enum):
    REAL = auto()  # It shows something new.
    REPEAT = auto()  # It is new only to its own series, as a second listing of the same items is.
    STALE = auto()
    VIEW = auto()  # The site says that it stands for another page.


class Appraisal(NamedTuple):
    worth: Worth
    new_numbers: frozenset[int] = frozenset()  # They are data, unless they are a clock's.


class Seen:
    """A set of checksums that forgets those which have not come up for longest."""

    def __init__(self) -> None:
        self._recent: set[int] = set()
        self._older: set[int] = set()

    def __contains__(self, piece: int) -> bool:
        return piece in self._recent or piece in self._older

    def add(self, pieces: Iterable[int]) -> set[int]:
        """Return those that are new."""
        added = set(pieces) - self._recent
        self._recent |= added
        new = added - self._older
        if len(self._recent) > MEMORY:
            self._recent, self._older = set(), self._recent
        return new

    def is_new(self, *parts: object) -> bool:
        return bool(self.add([hash(parts)]))


def _is_export(page: Page) -> bool:
    """Whether a file is only a page in another format, as `/chart.pdf?month=3` is of `/chart`."""
    address, _, query = page.url.partition("?")
    is_of_parent = query and address.rpartition(".")[0] == (page.parent or "").partition("?")[0]
    return bool(is_of_parent or _EXPORT.search(page.content_type or "text/"))


class Novelty:
    def __init__(self) -> None:
        self._seen = Seen()
        self._names = Seen()  # The last segments of the pages without a query.
        self._indexed_hosts: set[str] = set()
        self._wordless = Counter[str]()  # By pattern.
        self._last_page: tuple[str, str | None] = ("", None)  # Its pattern and its parent.

    def appraise(self, page: Page, pattern: str, is_mix: bool, has_data: bool) -> Appraisal:
        """Take the next page in order. `has_data` says that its pattern's numbers are no clock."""
        url, facts, query = page.url, page.facts, page.url.partition("?")[2]
        if facts.parsed and not facts.noindex:
            self._indexed_hosts.add(host_of(url))
        if page.error or page.redirect:
            return Appraisal(Worth.STALE)
        if not facts.sketch:  # A page that needs none, or a file, of which we know the size.
            is_file = facts.parsed or not _is_export(page)
            is_real = facts.is_html or (is_file and self._seen.is_new(pattern, facts.size))
            return Appraisal(Worth.REAL if is_real else Worth.STALE)
        if not query and (name := unquote(url.rpartition("/")[2])) and not name.isdigit():
            self._names.add([hash(name)])
        if is_login_form(page) and "/" in unquote(query):  # It names the way back.
            return Appraisal(Worth.VIEW)
        sketch = Sketch(*facts.sketch)
        is_alias = query and facts.canonical and facts.canonical == page.parent
        is_hidden = query and facts.noindex and host_of(url) in self._indexed_hosts
        # A mix of filters only reshuffles the site's numbers.
        numbers = frozenset() if is_mix or is_alias else self._new_numbers(page, sketch, pattern)
        is_record = not (is_mix or is_alias) and (
            self._is_record(page, sketch, pattern, has_data and bool(numbers))
        )
        new = self._seen.add(chain(sketch.phrases, *sketch.echoes))
        has_words = not new.isdisjoint(sketch.phrases) or any(map(new.issuperset, sketch.echoes))
        if is_hidden and self._names_another_page(url):
            return Appraisal(Worth.VIEW)
        if has_words or is_record:
            return Appraisal(Worth.REAL)
        if is_alias:
            return Appraisal(Worth.VIEW)
        # A listing may have shown all that a hidden post says. That makes the post no view.
        group = hash(form_of(url) if is_hidden else series_of(url))
        phrases = chain(sketch.phrases, (bare for _, bare in sketch.echoes))
        if self._seen.add(group ^ phrase for phrase in phrases):
            return Appraisal(Worth.REPEAT, numbers)
        return Appraisal(Worth.VIEW if is_hidden and not numbers else Worth.STALE, numbers)

    def _names_another_page(self, url: str) -> bool:
        """A page's history has words of its own, but its query names the page.

        A topic whose query names its board has an id of its own as well.
        """
        values = [value for _, value in query_of(url)]
        has_id = self._seen.add(hash(("id", value)) for value in values if value.isdigit())
        return not has_id and any(hash(value) in self._names for value in values)

    def _new_numbers(self, page: Page, sketch: Sketch, pattern: str) -> frozenset[int]:
        """Where a list of another pattern leads to several pages, the number in each URL is an id.

        Along a chain or a pager, it is only a position.
        """
        is_listed = self._last_page == (pattern, page.parent)
        is_listed = is_listed and pattern_of(page.parent or page.url) != pattern
        self._last_page = pattern, page.parent
        numbers = chain(sketch.numbers, sketch.positions if is_listed else ())
        salt = hash(pattern)
        return frozenset(salt ^ x for x in self._seen.add(salt ^ number for number in numbers))

    def _is_record(self, page: Page, sketch: Sketch, pattern: str, has_new_data: bool) -> bool:
        """Whether it has a new file or new data, or else is a numbered page near the seed."""
        is_new, address = self._seen.is_new, page.url.removeprefix(origin_of(page.url))
        is_numbered = is_new(pattern, *NUMBER.findall(address)) & is_new("text", sketch.text)
        if self._seen.add(sketch.files) or has_new_data:
            self._wordless[pattern] += 1
            if self._wordless[pattern] <= MAX_WORDLESS:
                return True
        return is_numbered and page.depth <= NEAR and bool(_NUMBERED.fullmatch(address))
