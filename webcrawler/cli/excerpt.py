"""The few lines of a passage that show why a search found it."""

import re
import sqlite3
from contextlib import closing

from ..model.wording import printable
from ..store import words
from ..store.words import SYLLABLES, UNSPACED, indexed_form

LENGTH = 240  # Characters, of which a quarter come before the first marked word.

_LINK, _EMPHASIS = re.compile(r"!?\[([^][]*)\]\(\)"), re.compile(r"\*+([\w`][^*]*)\*+")
_OTHER_MARKUP = re.compile(r"^#+ .*|^ *```.*|^[ |:-]+$|^[> ]+|`|\*\*|\\(?=\W|_)", re.MULTILINE)
_WORD = r'[^\s,;!?()"{0}]*[^\s.:,;!?()"{0}]'
_PAIR = rf"(?=((?:[{UNSPACED}](?:(?!\w)[{UNSPACED}])*){{1,2}}))."  # Of letters, with their marks.
_WORD_IN_ANY_SCRIPT = f"[{SYLLABLES}]|{_PAIR}|{_WORD.format(UNSPACED + SYLLABLES)}"


def excerpt(markdown: str, query: str, opening: str, closing: str) -> str:
    """Return the stretch with the most of the query's words, each between the two marks."""
    text = _EMPHASIS.sub(r"\1", _LINK.sub(r"\1", words.LINK_TARGET.sub("]()", markdown)))
    text = printable(" ".join(_OTHER_MARKUP.sub("", text).split()))
    is_spaced = max(indexed_form(text), default="") < UNSPACED[0]
    pattern = _WORD.format("") if is_spaced else _WORD_IN_ANY_SCRIPT  # That is slow to compile.
    spans = [found.span(found.lastindex or 0) for found in re.finditer(pattern, text)]
    scores = {spans[n]: score for n, score in _scores([text[a:b] for a, b in spans], query)}

    def worth(start: int) -> float:
        near = {text[a:b]: x for (a, b), x in scores.items() if start <= a < start + LENGTH * 0.7}
        return sum(near.values())

    first = max((start for start, _ in scores), key=worth, default=0)
    earliest = min(first - LENGTH / 4, len(text) - LENGTH)
    start = next((a for a, _ in spans if a >= earliest), 0) if earliest > 0 else 0
    ends = (b for _, b in [*spans, (0, len(text))] if start < b <= start + LENGTH)
    end = max(ends, default=min(start + LENGTH, len(text)))
    marked = {n for a, b in scores for n in range(a, b)}
    letters = (opening + text[n] + closing if n in marked else text[n] for n in range(start, end))
    shown = "".join(letters).replace(closing + opening, "")
    return f"{'… ' if start else ''}{shown}{' …' if end < len(text) else ''}"


def _scores(texts: list[str], query: str) -> list[tuple[int, float]]:
    """Search the words as if each were a passage. Return the number and score of good matches."""
    with closing(sqlite3.connect(":memory:")) as index:
        index.execute(f"CREATE VIRTUAL TABLE words USING fts5(word, tokenize='{words.TOKENIZER}')")
        index.executemany("INSERT INTO words VALUES (?)", zip(map(indexed_form, texts)))
        match = " OR ".join(words.terms_of(query) + words.stems_of(query))
        found = index.execute("SELECT rowid - 1, -rank FROM words(?)", (match,)).fetchall()
    best = max((score for _, score in found), default=0)
    return [(n, score) for n, score in found if score > best / 6]
