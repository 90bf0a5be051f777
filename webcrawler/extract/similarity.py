"""Finding texts that are nearly the same, in linear time and without keeping them.

A text is a set of clauses, which cost far less than runs of words would. Its sample is those with
the lowest ranks.
"""

from binascii import a2b_base64, b2a_base64
from collections import Counter
from collections.abc import Mapping
from struct import pack, unpack

from ..model.fingerprints import MAX_WEIGHT, clauses_of

SAMPLE_SIZE = 48
MIN_CLAUSES = 6
MIN_SIMILARITY = 0.8  # The text that both have, out of the text that either has.

_MAX_PAGES_FOR_TEMPLATE = 500
_MIN_PAGES_FOR_TEMPLATE = 10
_LOOKUPS = 3  # A page is looked up by this many of its lowest ranks,
_CANDIDATES = 4  # and compared with this many pages for each.


def sample_of(text: bytes) -> str | None:
    """Return the sample of UTF-8 text, or None if it is too short to judge."""
    ranks = clauses_of(text)
    if len(ranks) < MIN_CLAUSES:
        return None
    lowest = sorted(ranks)[:SAMPLE_SIZE]
    return b2a_base64(pack(f">{len(lowest)}I", *lowest), newline=False).decode()


def near_duplicates(samples: Mapping[int, str]) -> list[list[int]]:
    """Return groups of keys, in each of which every text is nearly the same as the first."""
    template = _template(list(samples.values()))
    groups: dict[int, list[int]] = {}
    firsts: dict[int, tuple[int, ...]] = {}  # By rank: the latest pages that began a group.
    for key, sample in samples.items():
        ranks = _ranks(sample)
        own = [rank for rank in ranks if rank not in template]
        if len(own) < MIN_CLAUSES:
            continue
        lookups = own[:_LOOKUPS]
        for first in dict.fromkeys(first for rank in lookups for first in firsts.get(rank, ())):
            if _are_alike(ranks, _ranks(samples[first]), template):
                groups.setdefault(first, [first]).append(key)
                break
        else:
            for rank in lookups:
                firsts[rank] = (key, *firsts.get(rank, ()))[:_CANDIDATES]
    return list(groups.values())


def _ranks(sample: str) -> tuple[int, ...]:
    data = a2b_base64(sample)
    return unpack(f">{len(data) // 4}I", data)


def _template(samples: list[str]) -> set[int]:
    """Return the clauses that most pages have, such as a footer's. They make no two alike."""
    if len(samples) < _MIN_PAGES_FOR_TEMPLATE:
        return set()
    some = samples[:: len(samples) // _MAX_PAGES_FOR_TEMPLATE + 1]
    counts = Counter(rank for sample in some for rank in _ranks(sample))
    return {rank for rank, count in counts.items() if count > len(some) / 2}


def _are_alike(a: tuple[int, ...], b: tuple[int, ...], template: set[int]) -> bool:
    both = set(a).intersection(b) - template
    if len(both) < MIN_CLAUSES:
        return False
    # A full sample says nothing about the ranks above its last.
    limit = min(ranks[-1] if len(ranks) == SAMPLE_SIZE else 2**32 for ranks in (a, b))
    either = {rank for rank in a + b if rank <= limit} - template

    def text_in(ranks: set[int]) -> float:
        """A clause also stands for the like ones that chance kept out of the sample."""
        return sum(max(rank & MAX_WEIGHT, 2**32 / limit) for rank in ranks)

    return text_in(both) >= MIN_SIMILARITY * text_in(either)
