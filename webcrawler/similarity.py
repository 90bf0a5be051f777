"""Finding texts that are nearly the same, in linear time and without keeping them.

A text is a set of clauses, and its sample is the lowest hashes of those, so that two texts pick
the same clauses. Clauses cost far less than runs of words would, and a menu, which has no
punctuation, counts as one.
"""

from binascii import a2b_base64, b2a_base64
from collections import Counter
from collections.abc import Mapping
from struct import pack, unpack
from zlib import crc32

SAMPLE_SIZE = 32
MIN_CLAUSES = 6
MIN_SIMILARITY = 0.8  # The clauses that both texts have, out of those that either has.

_MIN_CLAUSE_BYTES = 12
_MAX_TEXT_BYTES = 1024 * 1024
_STOPS = bytes.maketrans(b",;:!?", b".....")
_OTHER_STOPS = [stop.encode() for stop in "。，、،।"]
_MAX_PAGES_FOR_TEMPLATE = 500
_MIN_PAGES_FOR_TEMPLATE = 10
_LOOKUPS = 3  # A page is looked up by this many of its lowest hashes,
_CANDIDATES = 4  # and compared with this many pages for each.


def sample_of(text: bytes) -> str | None:
    """Return the sample of UTF-8 text, or None if it is too short to judge."""
    text = text[:_MAX_TEXT_BYTES].translate(_STOPS, b" \t\n\r\f")
    for stop in _OTHER_STOPS:
        if stop[0] in text:  # One byte is much faster to look for.
            text = text.replace(stop, b".")
    hashes = {crc32(clause) for clause in text.split(b".") if len(clause) >= _MIN_CLAUSE_BYTES}
    if len(hashes) < MIN_CLAUSES:
        return None
    lowest = sorted(hashes)[:SAMPLE_SIZE]
    return b2a_base64(pack(f">{len(lowest)}I", *lowest), newline=False).decode()


def near_duplicates(samples: Mapping[int, str]) -> list[list[int]]:
    """Return groups of keys, in each of which every text is nearly the same as the first."""
    template = _template(list(samples.values()))
    groups: dict[int, list[int]] = {}
    firsts: dict[int, tuple[int, ...]] = {}  # By hash: the latest pages that began a group.
    for key, sample in samples.items():
        hashes = _hashes(sample)
        own = [value for value in hashes if value not in template]
        if len(own) < MIN_CLAUSES:
            continue
        lookups = own[:_LOOKUPS]
        for first in dict.fromkeys(first for value in lookups for first in firsts.get(value, ())):
            if _are_alike(hashes, _hashes(samples[first]), template):
                groups.setdefault(first, [first]).append(key)
                break
        else:
            for value in lookups:
                firsts[value] = (key, *firsts.get(value, ()))[:_CANDIDATES]
    return list(groups.values())


def _hashes(sample: str) -> tuple[int, ...]:
    data = a2b_base64(sample)
    return unpack(f">{len(data) // 4}I", data)


def _template(samples: list[str]) -> set[int]:
    """Return the clauses that most pages have, such as a footer's. They make no two alike."""
    if len(samples) < _MIN_PAGES_FOR_TEMPLATE:
        return set()
    some = samples[:: len(samples) // _MAX_PAGES_FOR_TEMPLATE + 1]
    counts = Counter(value for sample in some for value in _hashes(sample))
    return {value for value, count in counts.items() if count > len(some) / 2}


def _are_alike(a: tuple[int, ...], b: tuple[int, ...], template: set[int]) -> bool:
    # A full sample says nothing about the hashes above its last.
    limit = min(hashes[-1] if len(hashes) == SAMPLE_SIZE else 2**32 for hashes in (a, b))
    both = set(a).intersection(b) - template
    either = {value for value in a + b if value <= limit} - template
    return len(both) >= max(MIN_CLAUSES, MIN_SIMILARITY * len(either))
