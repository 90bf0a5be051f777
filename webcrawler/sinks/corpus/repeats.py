"""Finding the pages whose text is all on other pages: listings, print views and other copies.

A page's *name* is its `h1`. An *entry* is a line that names another page, as a card's title does,
and the *opening* is what comes before the first entry. A page is left out if its sentences and
rare labels are on pages that stay, and its opening is empty or belongs to a page that it is named
after. So two products with one description both stay, and "Review: Spade" gives way to "Spade".
"""

import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from ...model.page import Page
from ...model.urls import origin_of
from ...model.wording import DATE, is_price, sentences_in
from ..base import is_content
from .texts import plainness, without_targets

COMMON = 3  # What stands on pages of so many names is the template's wording.
LONGEST_NAME = 150  # Characters.
MOST_ASKED = 200  # Of the pages that share a text or a name, so that the time stays linear.

_LINE = re.compile(r"[\s>]*+(?P<item>(?:[-*+]|\d+[.)]) +|\|)?(?P<heading>#+ )?(?P<text>.*)")
_ONLY_LINK = re.compile(r"\[.*\]\(([^\s#]+)\)")
_LINK_TEXT = re.compile(r"\[([^\[\]]+)\]\(")
_MARKS = re.compile(r"[\\`*_]")
_NUMBER = re.compile(r"\d+(?:[ .,:]\d+)*")
_WORD = re.compile(r"[\u0e00-\u0e7f\u3040-\u9fff]|[^\W\u0e00-\u0e7f\u3040-\u9fff]+")
_SENTENCE = re.compile(r".{25,}[.!?؟।]|.{10,}[。！？]|.{100,}")
_CUT_SHORT = re.compile(r"(…|\.\.\.)\W*$")


class _Text(NamedTuple):
    """A sentence or a label."""

    words: str
    is_opening: bool
    is_data: bool  # Its numbers are the page's own, rather than counts or other pages' prices.


class _Reading(NamedTuple):
    texts: list[_Text]
    entries: int


class Repeats:
    """Takes the pages of a corpus, and judges them together. Their text waits on the disk."""

    def __init__(self) -> None:
        self._names: dict[str, str] = {}  # By URL.
        self._disk = sqlite3.connect("")
        self._disk.executescript(
            "CREATE TABLE pages (url PRIMARY KEY, markdown, description);"
            "CREATE TABLE holders (text, rank, PRIMARY KEY (text, rank)) WITHOUT ROWID"
        )

    def close(self) -> None:
        self._disk.close()

    def add(self, page: Page) -> None:
        if is_content(page) and (markdown := page.facts.markdown):
            titles = (x[2:] for x in markdown.split("\n") if x.startswith("# "))
            own = (x for x in titles if not _leads_elsewhere(x, page.url))
            self._names[page.url] = _name(_plain(next(own, page.title or "")))
            texts = (markdown, page.facts.seo.get("description") or "")
            row = page.url, *(text.encode(errors="replace") for text in texts)
            self._disk.execute("REPLACE INTO pages VALUES (?, ?, ?)", row)

    def find(self) -> set[str]:
        """Return the URLs to leave out. The first page stays, since it names the site."""
        first, others = list(self._names)[:1], list(self._names)[1:]
        self._urls = first + sorted(others, key=plainness)
        self._named: defaultdict[str, list[str]] = defaultdict(list)
        for url in self._urls:
            self._named[self._names[url]].append(url)
        self._ranks = {url: rank for rank, url in enumerate(self._urls)}
        self._entries: dict[str, int] = {}
        longest = {}  # Of each page's sentences, as a hash.
        for rank, url in enumerate(self._urls):
            read, self._entries[url] = self._read(url)
            texts = [text.words for text in read]
            if _is_sentence(text := max(texts, key=len, default="")):
                longest[url] = hash(text)
            held = {*texts, *map(_pattern, texts)}
            held.update(sentences_in(self._stored(url, "description")))  # Teasers quote it.
            rows = ((hash(text), rank) for text in held)
            self._disk.executemany("REPLACE INTO holders VALUES (?, ?)", rows)
        self._left_out: set[str] = set()
        for url in reversed(self._urls[1:]):
            # Most pages are settled by one sentence, without being read again.
            is_own = url in longest and self._is_only_on(url, longest[url])
            if not is_own and self._is_repeat(url):
                self._left_out.add(url)
        return self._left_out

    def _is_repeat(self, url: str) -> bool:
        texts, entries = self._read(url)
        opening = set()
        for text in texts:
            is_common = self._is_common(text.words if text.is_data else _pattern(text.words))
            if text.is_opening and is_price(text.words) and not _SENTENCE.fullmatch(text.words):
                is_common = False
            if is_common and not _is_sentence(text.words):
                continue
            if self._is_only_on(url, hash(text.words)):
                return False
            if text.is_opening and not is_common:
                opening.add(text.words)
        if entries and not opening:
            return True
        namesakes = islice(self._namesakes(url), MOST_ASKED)
        return any(self._is_original(other, url, opening, entries) for other in namesakes)

    def _is_original(self, other: str, url: str, opening: set[str], entries: int) -> bool:
        """Whether `other` has this page's opening, and is no less plainly about it."""
        rank, query = self._ranks[other], "SELECT 1 FROM holders WHERE text = ? AND rank = ?"
        if not all(self._disk.execute(query, (hash(text), rank)).fetchone() for text in opening):
            return False  # As for most, and reading a page again is dear.
        is_below = url.startswith(other)
        if not is_below and (self._entries[other] > entries or other.startswith(url)):
            return False
        texts = self._read(other).texts if opening else []
        return opening <= {text.words for text in texts if is_below or text.is_opening}

    def _namesakes(self, url: str) -> Iterator[str]:
        """Yield the other pages that stay, and whose name is this page's or a part of it."""
        words = self._names[url].split(" ")
        for start in range(len(words)):
            for end in range(len(words), start, -1):
                urls = self._named.get(" ".join(words[start:end]), ())
                yield from (x for x in urls if x != url and x not in self._left_out)

    def _is_only_on(self, url: str, text_hash: int) -> bool:
        return all(x == url or x in self._left_out for x in self._holders(text_hash))

    def _is_common(self, text: str) -> bool:
        names = set()
        for url in islice(self._holders(hash(text)), MOST_ASKED):
            names.add(self._names[url])
            if len(names) == COMMON:
                return True
        return False

    def _holders(self, text_hash: int) -> Iterator[str]:
        query = "SELECT rank FROM holders WHERE text = ? ORDER BY rank"
        return (self._urls[rank] for (rank,) in self._disk.execute(query, (text_hash,)))

    def _stored(self, url: str, column: str) -> str:
        [(text,)] = self._disk.execute(f"SELECT {column} FROM pages WHERE url = ?", (url,))
        return str(text, "utf-8")

    def _read(self, url: str) -> _Reading:
        lines = [x for x in _LINE.finditer(self._stored(url, "markdown")) if x["text"]]
        entries = {n for n, line in enumerate(lines) if self._is_entry(line, url)}
        pictures = {n - 1 for n in entries if n and _is_picture(lines[n - 1], lines[n])}
        if len(pictures) == 1 < len(entries):  # The cards have none, so it is the page's own.
            pictures = set()
        start = min(entries, default=len(lines))
        texts = []
        for n, line in enumerate(lines):
            words = _plain(line["text"])
            is_title = line["heading"] and _name(words) == self._names[url]
            is_other_name = entries and _name(words) in self._named
            if n in entries or n in pictures or is_title or is_other_name:
                continue
            if n < start and not words:  # A picture without a word.
                words = line["text"]
            is_data = not entries or line["item"] == "|" or (n < start and bool(line["item"]))
            for sentence in sentences_in(words):
                if n < start or not (_CUT_SHORT.search(sentence) or _is_date(sentence)):
                    texts.append(_Text(sentence, n < start, is_data))
        return _Reading(texts, len(entries))

    def _is_entry(self, line: re.Match[str], url: str) -> bool:
        """A bare item of a list is none, so a plain list of links stays."""
        text = line["text"]
        if line["heading"] and _leads_elsewhere(text, url):
            return True
        plain = _plain(text)
        if line["item"] and not line["heading"]:
            if len(plain) > LONGEST_NAME or not (DATE.search(plain) or is_price(plain)):
                return False
            plain = link[1] if (link := _LINK_TEXT.search(text)) else _NUMBER.sub("", plain)
        name = _name(plain) if len(plain) <= LONGEST_NAME else ""
        return bool(name) and name != self._names[url] and name in self._named


def _is_picture(line: re.Match[str], entry: re.Match[str]) -> bool:
    """Whether it is the picture above a card's title. `plain_links` leaves only its alt text."""
    is_alt_text = bool(line["item"]) and _plain(entry["text"]) in line["text"]
    return is_alt_text or line["text"].startswith(("![", "[!["))


def _leads_elsewhere(text: str, url: str) -> bool:
    link = _ONLY_LINK.fullmatch(text)
    return link is not None and link[1] != url and link[1].startswith(f"{origin_of(url)}/")


def _plain(markdown: str) -> str:
    return _MARKS.sub("", without_targets(markdown) if "](" in markdown else markdown)


def _name(text: str) -> str:
    """Chinese, Japanese and Thai have no spaces, so each of their signs counts as a word."""
    return " ".join(_WORD.findall(text[:LONGEST_NAME].casefold()))


def _pattern(text: str) -> str:
    return _NUMBER.sub("\0", text)


def _is_sentence(text: str) -> bool:
    """With several numbers it is a count, such as "Showing 1 to 20 of 240 results."."""
    return bool(_SENTENCE.fullmatch(text)) and len(_NUMBER.findall(text)) < 2


def _is_date(text: str) -> bool:
    return len(text) <= 60 and bool(DATE.search(text)) and not _is_sentence(text)
