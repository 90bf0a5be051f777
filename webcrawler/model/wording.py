"""Text as people write and read it."""

import io
import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from typing import TextIO

# What a terminal would act on, or a reader would take for the end of a line.
CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
# A year, with a day or a month's number near it. A lone one is more often a part of a name.
DATE = re.compile(r"(?<!\d)((19|20)\d\d\D{1,3}\d\d?|\d\d?\D{1,18}(19|20)\d\d)(?!\d)")
# A stop after one letter, or before a small letter or a digit, ends an abbreviation.
_SENTENCE_END = re.compile(r"(?<=[.!?…؟।։።])(?<!\b[^\W\d]\.) (?=([^ ]))|(?<=[。！？])(?![」』）”])")
CLOCK = re.compile(r"\d:\d\d")
SECONDS = r" ?(?:m?s\b|[sS]e[ckg](?:[ou]nd\w|s?\b)|сек|秒)"
_WITH_CENTS = re.compile(rf"(?<![\d.,:])\d+[.,](?:\d\d|[-–](?!\w))(?![.,]?\d|{SECONDS})")


def printable(text: str) -> str:
    """Return one line that a terminal shows as it is."""
    return CONTROLS.sub("\ufffd", text).replace("\n", " ").replace("\t", " ")


def sentences_in(line: str) -> Iterator[str]:
    line, start = " ".join(line.split()), 0
    for end in _SENTENCE_END.finditer(line):
        if not end[1] or not (end[1].islower() or end[1].isdigit()):
            yield line[start : end.start()].strip()
            start = end.end()
    if rest := line[start:].strip():
        yield rest


def is_price(text: str, needs_currency: bool = False) -> bool:
    """Whether it has a number with a currency's sign or code, or with cents."""
    if not re.search(r"\d", text):
        return False
    has_code = _amount_with_code().search(text)
    has_sign = "Sc" in map(unicodedata.category, text)
    return bool(has_code or has_sign or (not needs_currency and _WITH_CENTS.search(text)))


@cache
def _amount_with_code() -> re.Pattern[str]:
    from .vocabulary import written_terms  # Every command imports this module, but few need that.

    code = "|".join(written_terms("currencies"))
    return re.compile(rf"\d\s?(?:{code})(?![a-zA-Z])|\b(?:{code})\.?\s?\d")


def is_timestamp(title: str) -> bool:
    """It may name a weekday, a month and a zone. With more words it describes something."""
    is_short = len(title) <= 60 and len(re.findall(r"[^\W\d]{3,}", title)) <= 3
    return is_short and bool(DATE.search(title) or CLOCK.search(title))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def use_utf8(stream: TextIO, errors: str = "replace") -> TextIO:
    """A pipe would get the locale's encoding, which on Windows lacks most characters."""
    if isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(encoding="utf-8", errors=errors, newline="")
    return stream
