"""Text that differs only because days have passed, which the responses' `Date` headers tell."""

import re
from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta
from itertools import product

from ...model.page import Page
from ...model.vocabulary import is_term, words_of
from ...model.wording import DATE
from ...net.dates import timestamp
from .edits import Edit

_COUNT = re.compile(r"(?<![\d.,/:-])(\d{1,3})(?![.,/:-]?\d) ?[^\W\d]*")  # And its unit.
_NUMERIC_DATE = re.compile(r"(\d+)[./-](\d+)[./-](\d+)")
_BRACKETS = re.compile(r"\([^()]*\0[^()]*\)")
_LONGEST = 120  # Characters of a sentence that may be a countdown.
_DAYS_AGO = {"today": 0, "yesterday": 1}


def without_passing_days(edits: list[Edit], old_page: Page, page: Page) -> list[Edit]:
    """Drop the pairs that name one day, such as "9.2.2027 (in 40 days)" and "… (in 38 days)"."""
    old_days, days = _days_of(old_page), _days_of(page)
    short = [x for x in edits if not x.is_link and len(x.value) <= _LONGEST]
    went = {(x.part, key): x for x in short if not x.has_come for key in _keys(x, old_days)}
    came = {(x.part, key): x for x in short if x.has_come for key in _keys(x, days)}
    same = {side[key] for key in went.keys() & came.keys() for side in (went, came)}
    return [edit for edit in edits if edit not in same]


def _days_of(page: Page) -> set[date]:
    """The site's time zone is not known, so it may have been either of two days."""
    if (seconds := timestamp(page.headers.get("date", ""))) is None or not 0 < seconds < 2**35:
        return set()
    return {datetime.fromtimestamp(seconds + 3600 * hours, UTC).date() for hours in (-12, 12)}


def _keys(edit: Edit, todays: set[date]) -> Iterator[tuple[str, date]]:
    """Yield each day that a sentence may stand for, with the rest of the sentence."""
    text = edit.value
    if not DATE.search(text):
        for word, ago in _DAYS_AGO.items():
            if is_term(words_of(text), word) and not re.search(r"\d", text):
                yield from (("", today - timedelta(ago)) for today in todays)
        return
    if edit.has_come and len(words_of(text)) <= 3:  # A date may have replaced "Today".
        past = (today - timedelta(ago) for today in todays for ago in range(1, 31))
        yield from (("", day) for day in past if _names(text, day))
    for count in _COUNT.finditer(text):
        rest, span = f"{text[: count.start()]}\0{text[count.end() :]}", timedelta(int(count[1]))
        for today, is_past in product(todays, (False, True)):
            if _names(rest, day := today - span if is_past else today + span):
                yield rest, day
                if is_past == edit.has_come:  # "(due in 1 day)" becomes "(1 day late)".
                    yield _BRACKETS.sub("", rest), day


def _names(text: str, day: date) -> bool:
    """Its parts may stand in any order. A month that is a word is not checked."""
    if numeric := _NUMERIC_DATE.findall(text):
        return sorted([day.day, day.month, day.year]) in (sorted(map(int, x)) for x in numeric)
    return {day.day, day.year} <= set(map(int, re.findall(r"\d+", text)))
