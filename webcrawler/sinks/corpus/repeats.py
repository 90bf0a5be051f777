"""Finding the pages whose text is all on other pages: listings, print views and other copies.

A page's *name* is its `h1`. An *entry* is a line that names another page, as a card's title does,
and the *opening* is what comes before the first entry. A page is left out if its sentences and
rare labels are on pages that stay, and its opening is empty or belongs to a page that it is named
after. So two products with one description both stay, and "Review: Spade" gives way to "Spade".
A *collection* needs no entries: its sentences are just those of several shorter pages.
"""

import re
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import accumulate, combinations, islice
from typing import NamedTuple

from ...model.page import Page
from ...model.urls import origin_of
from ...model.wording import DATE, is_price, sentences_in
from ..base import is_content
from .texts import plainness, without_targets

COMMON = 3  # What stands on pages of so many names is the template's wording.
LONGEST_NAME = 150  # Characters.
MOST_ASKED = 200  # Of the pages that share a text or a name, so that the time stays linear.
START = 20  # Characters, by which a sentence that is cut short is known.

_LINE = re.compile(r"[\s>]*+(?P<item>(?:[-*+]|\d+[.)]) +|\|)?(?P<heading>#+ )?(?P<text>.*)")
_ONLY_LINK = re.compile(r"\[.*\]\(([^\s#]+)\)")
_LINK_TEXT = re.compile(r"\[([^\[\]]+)\]\(")
_TEASED = re.compile(r"\[[^\]]*+\]\(\S*+ *\n+ ++(?![-*+] |\d+[.)] )")  # A link above its teaser.
_LAST_LINK = re.compile(r"\[[^\[\]]*\](\([^\s#)]++)\S*\)$")
_MARKS = re.compile(r"[\\`*_]")
_NUMBER = re.compile(r"\d+(?:[ .,:]\d+)*")
_WORD = re.compile(r"[\u0e00-\u0e7f\u3040-\u9fff]|[^\W\u0e00-\u0e7f\u3040-\u9fff]+")
_SENTENCE = re.compile(r".{25,}[.!?؟।]|.{10,}[。！？]|.{100,}")
_CUT_SHORT = re.compile(r"(…|\.\.\.)\W*$")
_CELL_END = re.compile(r" \|(?: |$)|<br>")
_LAST_STEP = re.compile(r"[^/=]{1,200}/?$")


class _Text(NamedTuple):
    """A sentence or a label."""

    words: str
    is_opening: bool
    is_data: bool  # Its numbers are the page's own, rather than counts or other pages' prices.


class Repeats:
    """Takes the pages of a corpus, and judges them together. Their text waits on the disk."""

    def __init__(self) -> None:
        self._names: dict[str, str] = {}  # By URL.
        self._disk = sqlite3.connect("")
        self._disk.executescript(
            "CREATE TABLE pages (url PRIMARY KEY, markdown, description);"
            "CREATE TABLE holders (text, rank, is_opening, PRIMARY KEY (text, rank)) WITHOUT ROWID"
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
        self._urls = list(self._names)[:1] + sorted(list(self._names)[1:], key=plainness)
        self._named: defaultdict[str, list[str]] = defaultdict(list)
        for url in self._urls:
            self._named[self._names[url]].append(url)
        self._ranks = {url: rank for rank, url in enumerate(self._urls)}
        self._found = {url: n for n, url in enumerate(self._names)}  # In the crawl's order.
        self._entries: dict[str, int] = {}
        longest = {}  # Of each page's sentences, as a hash.
        self._parts: defaultdict[int, list[tuple[int, str]]] = defaultdict(list)  # By that hash.
        for rank, url in enumerate(self._urls):
            read, entries = self._read(url)
            texts, self._entries[url] = [text.words for text in read], len(entries)
            if _is_sentence(text := max(texts, key=len, default="")):
                longest[url] = hash(text)
                self._parts[hash(text)].append((len(texts), url))
            held = {*texts, *sentences_in(self._stored(url, "description"))}  # Teasers quote it.
            held |= {*map(_pattern, texts), *(text[:START] for text in held)}
            opening = {text.words for text in read if text.is_opening}
            rows = ((hash(text), rank, text in opening) for text in held)
            self._disk.executemany("REPLACE INTO holders VALUES (?, ?, ?)", rows)
        self._left_out: set[str] = set()
        for url in reversed(self._urls[1:]):
            # Most pages are settled by one sentence, without being read again.
            is_own = url in longest and list(islice(self._holders(longest[url]), 2)) == [url]
            if not is_own and self._is_repeat(url):
                self._left_out.add(url)
        return self._left_out

    def _is_repeat(self, url: str) -> bool:
        texts, entries = self._read(url)
        namesakes = list(islice(self._namesakes(url), MOST_ASKED))
        if any(self._is_printout(other, url, texts) for other in namesakes):
            return True
        is_collection = not entries and self._is_collection(url)
        # What comes with each entry, as "Read more" does, is the template's too.
        listed = (x for x in texts if is_collection or not (x.is_opening or x.is_data))
        counts = Counter(_pattern(text.words) for text in listed)
        opening, has_last_note = set(), False  # A sentence of the template, as beside each form.
        for text in texts:
            is_common = self._is_common(text, url)
            if text.is_opening and is_price(text.words) and not _SENTENCE.fullmatch(text.words):
                is_common = False
            if (is_common or counts[_pattern(text.words)] > 1) and not _is_sentence(text.words):
                continue
            if (is_last := self._is_only_on(url, hash(text.words))) and not is_common:
                return False
            has_last_note |= is_last
            if text.is_opening and not is_common:
                opening.add(text.words)
        if is_collection or (not opening and (entries or has_last_note)):
            return not has_last_note  # Only a copy of a namesake may take the last one with it.
        return any(self._is_original(other, url, opening, len(entries)) for other in namesakes)

    def _is_printout(self, other: str, url: str, texts: list[_Text]) -> bool:
        """Whether it shows the address of `other`, and adds only addresses and dates to that."""
        if not any(x.words.rstrip(".) ").endswith(_plain(other)) for x in texts if "/" in x.words):
            return False
        whole = " ".join(x.words for x in self._read(other)[0] if x.is_opening)
        more = {x.words for x in texts if x.words not in whole}
        is_added = (origin_of(url) in x or _is_stamp(x, is_data=True) for x in more)
        return all(is_added) and not self._sentences(url) <= more

    def _is_original(self, other: str, url: str, opening: set[str], entries: int) -> bool:
        """Whether `other` has this page's opening, and is no less plainly about it."""
        rank, query = self._ranks[other], "SELECT 1 FROM holders WHERE text = ? AND rank = ?"
        if not all(self._disk.execute(query, (hash(text), rank)).fetchone() for text in opening):
            return False  # As for most, and reading a page again is dear.
        is_below = url.startswith(other)
        if not is_below and (self._entries[other] > entries or other.startswith(url)):
            return False
        (texts, listed), own = self._read(other), set(self._read(url)[0])
        is_renamed, more = self._names[url] != self._names[other], set(texts) - own
        differs = is_renamed or any(text.is_opening for text in own.difference(texts))
        if differs and _LAST_STEP.sub("", url) == _LAST_STEP.sub("", other):
            return False  # Side by side, they are variants that a name or a colour tells apart.
        adds_labels = more and all(self._is_common(x, other) for x in more if _is_sentence(x.words))
        is_later = not (is_below or is_renamed) and self._found[other] > self._found[url]
        if (adds_labels and is_later) or self._is_printout(url, other, texts):
            return False  # A print view, or what may be one, must not displace its article.
        # A blog's front page is no original of the posts below it.
        is_below &= not any(f"({url})" in x or _name(_plain(x)) == self._names[url] for x in listed)
        held = {text.words for text in texts if is_below or text.is_opening}
        return opening <= held and not self._is_collection(other)

    def _is_collection(self, url: str) -> bool:
        own = self._sentences(url)
        shortest = {min(self._parts[x])[1] for x in map(hash, own) if x in self._parts}
        parts = [x for x in map(self._sentences, shortest) if x < own] if len(shortest) > 1 else []
        return bool(parts) and own == set().union(*parts)

    def _sentences(self, url: str) -> set[str]:
        return {text.words for text in self._read(url)[0] if _is_sentence(text.words)}

    def _namesakes(self, url: str) -> Iterator[str]:
        """Yield the other pages that stay, and whose name is this page's or a part of it."""
        words = self._names[url].split(" ")
        for start, end in combinations(range(len(words) + 1), 2):
            urls = self._named.get(" ".join(words[start:end]), ())
            yield from (x for x in urls if x != url and x not in self._left_out)

    def _is_only_on(self, url: str, text_hash: int) -> bool:
        return all(x == url or x in self._left_out for x in self._holders(text_hash))

    def _is_common(self, text: _Text, url: str) -> bool:
        """Lists that quote a page's sentence, and views named after the page, don't make it so."""
        words = text.words if text.is_data else _pattern(text.words)
        is_said, name = text.is_opening and _is_sentence(text.words), self._names[url]
        holders = (self._names[x] for x in islice(self._holders(hash(words), is_said), MOST_ASKED))
        names = ({name if is_said and f" {name} " in f" {x} " else x} for x in holders)
        return any(len(so_far) == COMMON for so_far in accumulate(names, lambda x, y: x | y))

    def _holders(self, text_hash: int, in_opening: bool = False) -> Iterator[str]:
        query = "SELECT rank FROM holders WHERE text = ? AND is_opening >= ? ORDER BY rank"
        return (self._urls[rank] for (rank,) in self._disk.execute(query, (text_hash, in_opening)))

    def _stored(self, url: str, column: str) -> str:
        [(text,)] = self._disk.execute(f"SELECT {column} FROM pages WHERE url = ?", (url,))
        return str(text, "utf-8")

    def _read(self, url: str) -> tuple[list[_Text], list[str]]:
        lines = self._lines(url)
        entries = {n: line["text"] for n, line in enumerate(lines) if self._is_entry(line, url)}
        pictures = {n - 1 for n in entries if n and _is_picture(lines[n - 1], lines[n])}
        if len(pictures) == 1 < len(entries):  # The cards have none, so it is the page's own.
            pictures = set()
        start = min(entries, default=len(lines))
        texts, entry = [], ""
        for n, line in enumerate(lines):
            text, entry = line["text"], entries.get(n, entry)
            if entry and (link := _LAST_LINK.search(text)) and link[1] in entry:
                text = text[: link.start()]  # "Continue reading ..."
            words = _plain(text)
            is_title = line["heading"] and _name(words) == self._names[url]
            is_other_name = entries and _name(words) in self._named
            if n in entries or n in pictures or is_title or is_other_name:
                continue
            if n < start and not words:  # A picture without a word.
                words = line["text"]
            is_data = not entries or line["item"] == "|" or (n < start and bool(line["item"]))
            for sentence in sentences_in(words):
                if n > start and _CUT_SHORT.search(sentence):  # Whole ones before it tell more.
                    sentence = sentence[:START] if words.startswith(sentence) else ""
                if sentence and (n < start or not _is_stamp(sentence, is_data)):
                    texts.append(_Text(sentence, n < start, is_data))
        return texts, list(entries.values())

    def _lines(self, url: str) -> list[re.Match[str]]:
        """A table's row with a page's name and a sentence is read as a card, without the head."""
        lines: list[re.Match[str]] = []
        for line in _LINE.finditer(self._stored(url, "markdown")):
            cells = _CELL_END.split(line["text"]) if line["item"] == "|" else []
            has_text = any(_is_sentence(x) or _CUT_SHORT.search(x) for x in map(_plain, cells))
            names = [x for x in cells if has_text and x and _name(_plain(x)) in self._named]
            if names and lines and lines[-1]["text"].startswith(" --- |"):
                lines[-2:] = [x for x in lines[-2:] if x["item"] != "|"]
            lines += _LINE.finditer("\n".join(names + cells)) if names else [line]
        return [line for line in lines if line["text"].strip("-| ")]  # Rules say nothing.

    def _is_entry(self, line: re.Match[str], url: str) -> bool:
        """An item with no text below it is none, so a plain list of links stays."""
        text = line["text"]
        if line["heading"] and _leads_elsewhere(text, url):
            return True
        plain = _plain(text)
        has_teaser = _TEASED.match(line.string, line.start("text"))
        if line["item"] and not line["heading"] and not has_teaser:
            if len(plain) > LONGEST_NAME or not (DATE.search(plain) or is_price(plain)):
                return False
            plain = link[1] if (link := _LINK_TEXT.search(text)) else _NUMBER.sub("", plain)
            if link and _SENTENCE.fullmatch(_plain(text).replace(_plain(plain), "")):
                return False  # It says something about that page, as a changelog does.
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


def _is_stamp(text: str, is_data: bool) -> bool:
    """Whether it is a date, or a count such as "Page 2 of 9"."""
    is_count = not is_data and len(text) <= 25 and len(_NUMBER.findall(text)) > 1
    return is_count or (len(text) <= 60 and bool(DATE.search(text)) and not _is_sentence(text))
