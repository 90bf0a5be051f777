"""The two ways in which pages are compared: by their gist, and by their sentences.

Two responses with the same *gist* are the same page. Two that have *clauses* in common share
those sentences, however each is marked up.
"""

import hashlib
import re
from urllib.parse import unquote
from zlib import crc32

from .urls import origin_of, path_of

# A random token, such as a request's id: a UUID, a hash, or letters mixed with digits.
TOKEN = re.compile(
    r"(?<![\w+])(?=[\w+]{6})(?:[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|[a-f]{8,}|[\w+]{24,}"
    r"|(?=[a-z+_]*\d)(?=[\d+_]*[a-z])(?:[\da-f]{6,}|[\w+]{8,}))(?![\w+])",
    re.ASCII | re.IGNORECASE,
)
ECHO = "§"  # In a gist, it stands for the page's own path.
MAX_WEIGHT = 0b1111  # Of a clause. A menu is one long clause, and weighs no more than a sentence.

# The parts that are joined to a token belong to it, as in `18.5ac3f1e2.17-FRA`.
_WHOLE_ID = rf"(?<![\w+.=-])(?:[\w+]++[.=-]++)*?({TOKEN.pattern})(?:[.=-]++[\w+]++)*+"
_VOLATILE = re.compile(rf"{_WHOLE_ID}|\d+(?:[.:/-]\d+)+|\d{{5,}}", TOKEN.flags)
_DATE = re.compile(r"\d{4}[./-]\d\d?[./-]\d\d?|\d\d?[./-]\d\d?[./-]\d{4}")
_DATE_OR_NUMBER = re.compile(rf"{_DATE.pattern}|\d{{1,9}}(\.\d\d)?")  # Such as a price.
_BYTES_PER_WEIGHT = 12  # Shorter clauses are left out.
_MAX_TEXT_BYTES = 1024 * 1024
_STOPS = bytes.maketrans(b",;:!?", b".....")
_OTHER_STOPS = [stop.encode() for stop in "。，、،।"]


def digest_of(text: bytes) -> str | None:
    """Return a checksum of a text without its white space. State files hold these: keep it so."""
    text = text.translate(None, b" \t\n\r\f")
    return hashlib.sha256(text).hexdigest()[:32] if text else None


def gist_of(text: str, url: str, keeps_numbers: bool = False) -> str:
    """Return a text without what differs between two requests: ids, times, and the URL itself.

    A date stays, and so does an id that the URL names: those tell one record from the next.
    """
    text, address = text.lower(), url.removeprefix(origin_of(url)).lower()
    for echo in (address, unquote(path_of(url)).lower()) if path_of(url) != "/" else ():
        text = text.replace(echo, ECHO)
    kept = (_DATE_OR_NUMBER if keeps_numbers else _DATE).fullmatch
    return _VOLATILE.sub(lambda x: x[0] if (x[1] or x[0]) in address or kept(x[0]) else "#", text)


def clauses_of(text: bytes) -> set[int]:
    """Return a rank for each clause of UTF-8 text: its hash divided by its weight.

    The weight grows with the clause's length, and is kept in the rank's last bits. So the lowest
    ranks of two texts pick the same clauses, and sentences sooner than the entries of a list.
    """
    text = text[:_MAX_TEXT_BYTES].translate(_STOPS, b" \t\n\r\f")
    for stop in _OTHER_STOPS:
        if stop[0] in text:  # One byte is much faster to look for.
            text = text.replace(stop, b".")
    weights = ((x, min(len(x) // _BYTES_PER_WEIGHT, MAX_WEIGHT)) for x in text.split(b"."))
    return {crc32(clause) // weight & ~MAX_WEIGHT | weight for clause, weight in weights if weight}
