"""Sorting URLs into patterns, which is how an endless part of a site is told."""

import re
from functools import lru_cache
from urllib.parse import unquote_plus

from .urls import host_of, path_of

NUMBER = re.compile(r"[\da-f]{8,}|\d+")  # Hashes too.
NUMERIC = re.compile(r"-?\d[\d_.,:/-]*")
_POSITION = re.compile(r"(?<==)(?:-?\d[\d_.,:/-]*|[\da-f]{8,})(?=&|$)")
_ONLY_VALUE = re.compile(r"(?<==)(?:[\w-]*|\d[\d.,:/-]*)$")
_ESCAPED_TWICE = re.compile("amp(%|;amp[;%])")
_SIGN_OF_VARYING = re.compile(r"[\d?](?:(?<=\?)|(?![^\W_])|[\da-f]{3})")  # Not the 3 of `w3c`.


@lru_cache(maxsize=16_384)  # It is asked of each link, and pages share their links.
def may_vary(url: str) -> bool:
    """Return whether a URL could be one of endlessly many. A file with a plain name is not."""
    return not url.endswith(".html") or bool(_SIGN_OF_VARYING.search(url, url.index("/", 8)))


@lru_cache(maxsize=8192)
def pattern_of(url: str) -> str:
    """Return `host/cal/*/#?room` for `/cal/hall/2031?room=2&sort=up`.

    A path can grow for ever, so only its start counts. The query gives only the first name that
    holds a number, so that filters share a pattern, and `&#` if more than two do.
    """
    section, *rest = path_of(url)[1:].split("/")[:5]
    is_named = (rest or "?" in url) and not re.search(r"\d", section)
    path = "/".join([section if is_named else _shape(section), *map(_shape, rest)])
    path = re.sub(r"(/\*){3,}", "/*/*", path)
    counters = [name for name, value in query_of(url) if NUMERIC.fullmatch(value)]
    depth = "&#" * (len(counters) > 2)
    return f"{host_of(url)}/{path}{'?' * ('?' in url)}{min(counters, default='')}{depth}"


def _shape(segment: str) -> str:
    stem = segment.partition(".")[0]
    return NUMBER.sub("#", stem) if NUMERIC.fullmatch(stem) else "*" * bool(segment)


@lru_cache(maxsize=8192)
def form_of(url: str) -> tuple[str, ...]:
    """Return a URL's pattern and the names in its query, which tell a page from its views."""
    return pattern_of(url), *sorted({name for name, _ in query_of(url)})


def series_of(url: str) -> str:
    """Return a URL without what changes from one page to the next: numbers, or its only value."""
    address, _, query = url.partition("?")
    position = _POSITION if "&" in query else _ONLY_VALUE
    return f"{NUMBER.sub('#', address)}?{position.sub('', query)}"


def settings_of(url: str) -> tuple[str, frozenset[str]]:
    """Return a URL's address and the pairs of its query, in whatever order and however often.

    A pager that escapes "&" twice makes a name longer at each click, and no server knows those.
    """
    address, _, query = url.partition("?")
    return address, frozenset(pair for pair in query.split("&") if not _ESCAPED_TWICE.match(pair))


def query_of(url: str) -> list[tuple[str, str]]:
    pairs = (pair.partition("=") for pair in url.partition("?")[2].split("&") if pair)
    return [(unquote_plus(name), unquote_plus(value)) for name, _, value in pairs]
