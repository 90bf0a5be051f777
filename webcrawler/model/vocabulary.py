"""The words and phrases that our guesses know. `vocabulary.toml` says what each list is for."""

import re
import tomllib
import unicodedata
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_ACCENT_OR_SOFT_HYPHEN = re.compile("[\u0300-\u036f\xad]")
_PLAIN_LETTERS = str.maketrans("ıłđø", "ildo")  # As URLs spell them. Unicode sees no accent here.
_UMLAUT = re.compile("(?<=[aou])e")
_WORD = re.compile(r"[^\W\d_]+")

Words = tuple[str, ...]


@lru_cache(maxsize=8192)  # Most pages of a site have the same labels and classes.
def words_of(text: str) -> Words:
    """Return the words without case or accents, so that `Löschen` and `loeschen` are the same."""
    text = unicodedata.normalize("NFKD", _CAMEL_HUMP.sub(" ", text).casefold())
    text = _ACCENT_OR_SOFT_HYPHEN.sub("", text).translate(_PLAIN_LETTERS)
    return tuple(_WORD.findall(_UMLAUT.sub("", text)))


def is_term(words: Words, *lists: str) -> bool:
    """Return whether the words together are a term of one of the lists."""
    return "".join(words) in _terms(*lists)


def has_term(words: Words, *lists: str) -> bool:
    """Return whether a word, or two in a row, are a term."""
    pairs = map(str.__add__, words, words[1:])
    return not _terms(*lists).isdisjoint((*words, *pairs))


def only_terms(words: Words, *lists: str) -> bool:
    """Return whether the words say nothing but terms, as `view details` does."""
    terms = _terms(*lists)
    others = set(words) - terms - _terms("filler")
    return is_term(words, *lists) or (not others and not terms.isdisjoint(words))


@cache
def _terms(*lists: str) -> frozenset[str]:
    return frozenset("".join(words_of(x)) for x in written_terms(*lists))


def written_terms(*lists: str) -> list[str]:
    return [term for name in lists for term in _table()[name].split()]


@cache
def phrases(name: str) -> re.Pattern[str]:
    """Return a pattern for any of a list's phrases, in any letter case, and not from mid-word."""
    choices = "|".join(_table()["phrases"][name])
    return re.compile(f"(?!(?<=[a-z])[a-z])(?:{choices})", re.IGNORECASE)


@cache
def _table() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
