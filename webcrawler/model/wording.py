"""Text as people write and read it."""

import io
import re
import unicodedata
from collections.abc import Iterator
from typing import TextIO

# What a terminal would act on, or a reader would take for the end of a line.
CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
# A year, with a day or a month's number near it. A lone one is more often a part of a name.
DATE = re.compile(r"(?<!\d)((19|20)\d\d\D{1,3}\d\d?|\d\d?\D{1,16}(19|20)\d\d)(?!\d)")
# A stop after one letter, or before a small letter or a digit, ends an abbreviation.
_SENTENCE_END = re.compile(r"(?<=[.!?…؟।։።])(?<!\b[^\W\d]\.) (?=([^ ]))|(?<=[。！？])(?![」』）”])")
_CURRENCY = r"(?:USD|EUR|GBP|CHF|SEK|NOK|DKK|PLN|CZK|JPY|kr|zł|Kč|Ft|lei|TL|руб|грн|円|元|원)"
_AMOUNT = re.compile(
    rf"(?<![\d.,:])\d+[.,]\d\d(?![.,]?\d| ?m?s\b)|\d ?{_CURRENCY}(?![a-zA-Z])|\b{_CURRENCY} ?\d"
)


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


def is_price(text: str) -> bool:
    """Whether it has a number with a currency's sign or code, or with cents."""
    has_sign = any(unicodedata.category(character) == "Sc" for character in text)
    return bool(_AMOUNT.search(text) or (has_sign and re.search(r"\d", text)))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def use_utf8(stream: TextIO, errors: str = "replace") -> TextIO:
    """A pipe would get the locale's encoding, which on Windows lacks most characters."""
    if isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(encoding="utf-8", errors=errors, newline="")
    return stream
