"""Find the article that a page marks as one, and the title that belongs to it.

The marks are classes and attributes that programs write, so they are the same in every language.
"""

import re
from typing import NamedTuple

from ...read.cards import TITLE_LINKS
from ...read.markup import selector
from .boxes import SENTENCE, Box
from .declared import Declared
from .rules import all_within, article_by_rule, is_furniture

_MOST_BESIDE = 0.25  # The running text outside an article that is all of a page, against its own.
_SMALL_PRINT = 400  # So many characters may stand beside even the shortest article.
_MOST_LABELS = 3  # Parts of an <article> that have neither a heading nor a sentence.
_MOST_MARKS = 100  # A page with more is a feed.
_SITE_NAME = re.compile(r"\b(site|navbar) (title|name)\b|\b(logo|brand(ing)?)\b")
_HOME = re.compile(r"(\w+://[^/]+)?/|\w+://[^/]+")
_STANDFIRST = re.compile(r"\b(sub ?(title|head\w*)|lead|lede|dek|standfirst|excerpt|summary)\b")
_NOTES = re.compile(r"\b(foot|end)notes?\b")


class Article(NamedTuple):
    boxes: set[Box]
    is_all: bool  # The page has no other text to speak of.


def marked_article(boxes: list[Box], by_rule: set[Box], declared: Declared) -> Article:
    """The article has no boxes if the page marks none, or several."""
    marks = [box for box in boxes if box in by_rule and (box.end > box.offset or box.images)]
    bodies = {box for box in marks if box.element.matches(selector("article_body"))}
    marks = [box for box in marks if box in bodies or box.tag == "article"]
    marks = [box for box in marks if not is_in_furniture(box)]
    if not 0 < len(marks) <= _MOST_MARKS:
        return Article(set(), is_all=False)
    text = _running_text(boxes, by_rule)
    marks = [box for box in marks if box in bodies] or [
        box for box in marks if _is_plain(box, text[box] / (text[boxes[0]] + 1))
    ]
    # Of nested marks, the innermost is best, unless an outer one has a sentence more.
    mark = max(marks, key=text.__getitem__, default=None)
    for box in marks:
        if mark and text[box] > max(text[mark] - SENTENCE / 2, text[mark] / 2):
            mark = box
    if replies := marks and _replies_to(marks[0], boxes, by_rule, declared):
        posts = [box for post in [marks[0], *replies] for box in article_by_rule(post)]
        return Article(set(posts), is_all=False)
    if mark is None or _beside(mark, marks) > mark.prose * _MOST_BESIDE:
        return Article(set(), is_all=False)  # The posts of an archive.

    titles = titles_of(boxes, mark, declared.title)
    kept = article_by_rule(mark) + [box for title in titles for box in all_within(title)]
    start = titles[0].end if titles else mark.offset
    for box in _outside(mark, by_rule):
        is_above = start <= box.offset and box.end <= mark.offset
        if (is_above and _introduces(box)) or _NOTES.search(" ".join(box.names)):
            kept += article_by_rule(box)
    rest = text[boxes[0]] - text[mark]
    return Article(set(kept), is_all=rest <= max(text[mark] * _MOST_BESIDE, _SMALL_PRINT))


def _replies_to(first: Box, boxes: list[Box], by_rule: set[Box], declared: Declared) -> list[Box]:
    """The later posts of a thread, however short. A blog's comments are not part of its post."""
    if declared.kind == "article" or boxes[0].element.select_one(selector("blog_post")):
        return []
    kind = (
        selector("article_body") if first.element.matches(selector("article_body")) else "article"
    )
    return [
        box
        for box in boxes
        if box in by_rule and box.offset >= first.end and box.prose and not box.mostly_links
        if box.element.matches(f"{kind}, {selector('replies')}")
        if not box.element.select_one(TITLE_LINKS)
    ]


def titles_of(boxes: list[Box], content: Box, page_title: str) -> list[Box]:
    """The page's <h1>, and any lesser heading after it that the page is named after."""
    page_title = " ".join(page_title.casefold().split())
    above = [b for b in boxes if b.heading and b.end > b.offset < content.offset + SENTENCE]
    above = [b for b in above if (b.tag == "h1" or 3 < len(b.text) < 200) and not _is_site_name(b)]
    named = [box for box in above if " ".join(box.element.text.casefold().split()) in page_title]
    # An author may head a section with <h1> too, but the page is not named after that.
    h1 = [box for box in named if box.tag == "h1"] or [box for box in above if box.tag == "h1"]
    return h1[-1:] + [box for box in named[-1:] if not h1 or box.offset > h1[-1].offset]


def is_in_furniture(box: Box) -> bool:
    return box.parent is not None and (is_furniture(box) or is_in_furniture(box.parent))


def _is_site_name(heading: Box) -> bool:
    link = heading.element.select_one("a[href]") or heading.element.closest("a[href]")
    if link and not heading.prose and _HOME.fullmatch(link.attr("href") or ""):
        return True
    is_named = _SITE_NAME.search(" ".join(heading.names))
    return bool(is_named or (link and link.attr("rel") == "home") or heading.element.closest("nav"))


def _is_plain(article: Box, share: float) -> bool:
    """Whether an <article> is one text. Templates also put one around a card, or a whole page."""
    if article.mostly_links or not (article.titles or share > 1 - _MOST_BESIDE):
        return False
    parts = [box for box in all_within(article) if box.text and box.tag in ("div", "section")]
    return sum(box.text_start is None and not box.is_structure for box in parts) <= _MOST_LABELS


def _beside(mark: Box, marks: list[Box]) -> int:
    """How much text the marks have that are neither inside this one nor around it."""
    return sum(box.prose for box in marks if box.end <= mark.offset or box.offset >= mark.end)


def _running_text(boxes: list[Box], by_rule: set[Box]) -> dict[Box, int]:
    """How many characters of each box may be content. Those of short labels count for less."""
    sizes = dict.fromkeys(boxes, 0)
    for box in reversed(boxes):
        own = max(len(box.text) - box.own_linked, 0)
        # A script may move a long text to its place from outside <main>.
        if box in by_rule or own > 5 * SENTENCE:
            sizes[box] += own if own >= SENTENCE else own // 4
        if box.parent and sizes[box] and not is_furniture(box):
            sizes[box.parent] += sizes[box]
    return sizes


def _outside(article: Box, by_rule: set[Box]) -> list[Box]:
    """The boxes outside the article and its ancestors, less boilerplate and furniture."""
    waiting, box = [], article
    while box.parent:
        waiting += [sibling for sibling in box.parent.children if sibling is not box]
        box = box.parent
    found = []
    while waiting:
        if (box := waiting.pop()) in by_rule and not is_furniture(box):
            found.append(box)
            waiting += box.children
    return found


def _introduces(box: Box) -> bool:
    """Whether this, between the title and the body, is a standfirst or the leading picture."""
    if box.tag == "figure" or box.code_blocks:
        return True
    is_sentence = len(box.text) - box.own_linked >= SENTENCE
    return bool(box.text) and (is_sentence or bool(_STANDFIRST.search(" ".join(box.names))))
