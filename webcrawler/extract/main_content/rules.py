"""Rules that find what is certainly boilerplate: navigation, sidebars, footers and the like.

Losing content is worse than keeping boilerplate, so a class name is seldom enough to drop a box.
It must also stand outside the running text, or consist mostly of links.
"""

import re
from functools import cached_property, lru_cache

from ...read.elements import ANY_HEADING, HEADINGS, is_callout
from ...read.regions import Role, is_named_content, landmark, role_named
from .boxes import PAGER_LABEL, SENTENCE, Box

# Tags and roles.
_ALWAYS_BOILERPLATE = {"nav", "navigation", "search", "dialog", "alertdialog", "menubar"}
_NEVER_BOILERPLATE = {"article", "figure", "main", "li", "h1", "h2", "h3", "h4", "h5", "h6"}
# What each part of the template is taken for.
_KINDS_OF_ROLES = {
    Role.ASIDE: "boilerplate",
    Role.FOOTER: "boilerplate",
    Role.NAVIGATION: "menu",
    Role.HEADER: "banner",
}
# Further words of a box's names, which matter only here. They are tried in this order.
_KINDS = {
    "content": r"footnotes?",
    "boilerplate": r"newsletter|ads?|advert(isement)?",
    "menu": r"nav(header|path|links?|box)|share|sharing|social|toolbar|skip|related$",
    "banner": r"banner|top",
}
_KIND_PATTERNS = {kind: re.compile(rf"\b({words})\b") for kind, words in _KINDS.items()}
# What programs put in and around an article. On a forum, though, comments are the content.
_FURNITURE = re.compile(
    r"\b(comments|comment (respond|form|list|area|section|wrapper)|commentlist|disqus|sharedaddy"
    r"|addtoany|(share|sharing) (buttons?|links|icons|bar|box)|social (share|sharing)|yarpp"
    r"|relatedposts|related (posts?|articles?|stories)|author (box|bio|info|card)|about author"
    r"|byline|(post|entry|article) (meta|info|tags|terms|date|footer|author|navigation)"
    r"|page links|printfooter|catlinks|navbox|md (tags|feedback|source file)|doc footer"
    r"|edit this page)\b"
)
_SIGN_UP = re.compile(r"\b(newsletter|subscribe|subscription|sign ?up|optin|respond|search)\b")
_BYLINE_PARTS = "a[rel~=tag], a[rel~=author], header time, [itemprop=datePublished]"
_LONGEST_ROLE = 40
_LETTERS = re.compile(r"[^\W\d_]+")
_COPYRIGHT = re.compile(r"©|\bcopyright\b", re.IGNORECASE)
_CONTENT_NAMES = (
    "[itemprop=articleBody], #main-content, #maincontent, #content, #main, .main-content, article"
)


def boxes_by_rule(boxes: list[Box]) -> set[Box]:
    """Return the boxes that may be content."""
    page = boxes[0]
    landmarks = [
        box
        for box in _outermost([box for box in boxes if "main" in (box.tag, box.role)])
        if box.headings or box.prose + box.linked > page.prose / 5
    ]
    if landmarks:
        return {box for root in landmarks for box in _Pruner(root, is_landmark=True).kept}
    return set(_named_content(_Pruner(page).kept))


def article_by_rule(article: Box) -> list[Box]:
    """Return the boxes of a marked article that are neither boilerplate nor furniture."""
    return _Pruner(article, is_landmark=True, is_article=True).kept


def is_furniture(box: Box) -> bool:
    if box.titles or box.tag in HEADINGS or not (box.names or box.controls):
        return False
    if box.tag == "form" and box.controls and not box.code_blocks and box.prose < 5 * SENTENCE:
        return True
    return _names_furniture(box.names) or bool(
        box.controls and _SIGN_UP.search(" ".join(box.names))
    )


@lru_cache(maxsize=2048)
def _names_furniture(names: tuple[str, ...]) -> bool:
    return _FURNITURE.search(" ".join(names)) is not None


def _outermost(boxes: list[Box]) -> list[Box]:
    found: list[Box] = []
    for box in boxes:
        if not found or box.offset >= found[-1].end:
            found.append(box)
    return found


def all_within(box: Box) -> list[Box]:
    return [box, *(inner for child in box.children for inner in all_within(child))]


def _named_content(kept: list[Box]) -> list[Box]:
    """Narrow the page to the one box named as its content, if that holds nearly all the text."""
    matches = set(kept[0].element.select(_CONTENT_NAMES))
    named = _outermost([box for box in kept if box.element in matches])
    if len(named) != 1 or named[0].code_blocks < kept[0].code_blocks:
        return kept
    within = set(all_within(named[0]))
    inside = [box for box in kept if box in within]
    prose = [sum(len(box.text) - box.own_linked for box in some) for some in (inside, kept)]
    return inside if prose[0] > 0.9 * prose[1] else kept


class _Pruner:
    """Gathers in `kept` the boxes under one root that are not boilerplate, in document order."""

    def __init__(self, root: Box, *, is_landmark: bool = False, is_article: bool = False) -> None:
        self.kept: list[Box] = []
        self._root = root
        self._is_landmark = is_landmark
        self._is_article = is_article
        self._content_start = -1 if is_landmark else float("inf")  # Where the content starts.
        self._keep(root, in_text=is_landmark)

    def _keep(self, box: Box, *, in_text: bool) -> None:
        self.kept.append(box)
        if box.text_start is not None and not (box.heading and box.mostly_links and not box.prose):
            self._content_start = min(self._content_start, box.text_start)
        in_text = in_text or box.tag in ("article", "figure")
        texts = box.paragraphs + bool(box.heading) + sum(c.tag in ("p", "h1") for c in box.children)
        among_text = in_text or (box.tag != "body" and texts > 1)
        menus = self._link_columns(box) if box.tag == "table" else ()
        for child in box.children:
            if child not in menus and not self._is_boilerplate(child, among_text):
                self._keep(child, in_text=in_text)

    def _link_columns(self, table: Box) -> set[Box]:
        """The menus of a table layout: cells of links beside the one with the text."""
        most = max(self._root.prose / 2, SENTENCE)
        rows = {cell.element.parent for cell in table.children if cell.prose > most}
        return {
            cell
            for cell in table.children
            if cell.element.parent in rows and cell.prose <= most and not cell.code_blocks
            if cell.mostly_links and cell.links > 2
        }

    def _is_boilerplate(self, box: Box, in_text: bool) -> bool:
        if self._is_article and is_furniture(box):
            # A wrapper such as <div class="comments-open"> starts with the article.
            return box.offset > self._root.offset + SENTENCE or box.prose < self._root.prose / 2
        if self._is_article and self._is_byline(box):
            return True
        if box.code_blocks or box.tag in _NEVER_BOILERPLATE:
            return False
        if box.tag in _ALWAYS_BOILERPLATE or box.role in _ALWAYS_BOILERPLATE:
            return not self._holds_the_page(box)
        if box.titles and box.titles == self._root.titles and not box.mostly_links:
            return False
        is_boilerplate = (
            self._is_named_boilerplate(box, in_text)
            or self._is_unnamed_navigation(box)
            or self._is_table_of_contents(box)
        )
        if is_boilerplate and in_text and box.prose and is_callout(box.element):
            return False
        return is_boilerplate and not self._holds_the_page(box)

    def _is_byline(self, box: Box) -> bool:
        """Whether this is a line of dates, authors or tags at either end of the article."""
        if box.headings or box.is_structure or box.images or box.prose > 2 * SENTENCE:
            return False
        if min(box.offset - self._root.offset, self._root.end - box.end) > 3 * SENTENCE:
            return False
        if box.tag == "footer":
            return not box.element.closest("blockquote, figure")
        is_label = box.prose < SENTENCE / 2 and box.tag not in ("td", "li")
        return is_label and box.element.select_one(_BYLINE_PARTS) is not None

    def _is_table_of_contents(self, box: Box) -> bool:
        """Whether this is a list of links that repeat the page's own headings, and its label."""
        if box.links < 2 or box.headings > 1 or box.prose > 40 + 4 * box.links or box.tag == "p":
            return False
        links = box.element.select("a[href*='#']")
        if len(links) < max(box.links - 1, 2) or not box.element.select_one("li, dt, br, p + p"):
            return False
        repeats = sum(_letters(link.text) in self._headings for link in links)
        is_named = "toc" in box.names or "contents" in box.names
        return repeats >= max(0.7 * len(links), 2 if is_named else 3)

    @cached_property
    def _headings(self) -> set[str]:
        return {_letters(heading.text) for heading in self._root.element.select(ANY_HEADING)}

    def _is_named_boilerplate(self, box: Box, in_text: bool) -> bool:
        match _kind(box):
            case "boilerplate":
                is_footer = box.tag == "footer" or any("footer" in name for name in box.names)
                small_print = is_footer and _COPYRIGHT.search(box.element.text)
                return not in_text or box.mostly_links or bool(small_print)
            case "menu" if box.links:
                is_label = box.prose < SENTENCE and not box.headings and box.tag != "p"
                return box.mostly_links or is_label
            case "banner" if not in_text and box.offset <= self._content_start:
                return box.role == "banner" or box.links > box.headings
        return False

    def _holds_the_page(self, box: Box) -> bool:
        """Whether this is a wrapper such as `<div class="with-sidebar">`, or was never closed."""
        root = self._root
        if box.mostly_links:  # A table of contents may be all that a page has to say.
            rest = root.prose + root.linked - box.prose - box.linked
            is_index = self._is_landmark and box.links >= 10 and rest < SENTENCE
            return not rest or (is_index and _kind(box) != "boilerplate")
        # A footer can outweigh a short page, but it doesn't also hold most of the headings.
        has_the_headings = box.headings * 2 > root.headings or (
            not root.headings and box.tag not in ("footer", "aside", "nav")
        )
        return box.prose > root.prose * (0.5 if has_the_headings else 0.95)

    def _is_unnamed_navigation(self, box: Box) -> bool:
        if box.headings or not (box.links or box.pager_links):
            return False
        if box.mostly_links and box.links <= 5 and PAGER_LABEL.match(box.element.text):
            return True
        if box.pager_links and box.tag != "td":
            is_sentence = box.tag == "p" and not box.mostly_links
            few_words = box.prose < 10 * box.links + 5 or box.tag == "table" or not box.links
            is_small = box.links <= 3 * box.pager_links + 1 and box.prose < 200
            return few_words and is_small and not (is_sentence or box.paragraphs)
        if box.offset > self._content_start or box.links < 3 or not box.mostly_links:
            return False
        # Links above the content are a menu, but on an index page the links are the content.
        return self._root.prose - box.prose >= max(box.linked, SENTENCE)


def _kind(box: Box) -> str | None:
    return _kind_named(box.tag, (box.role or "")[:_LONGEST_ROLE], box.names)


@lru_cache(maxsize=2048)
def _kind_named(tag: str, role: str, names: tuple[str, ...]) -> str | None:
    words = " ".join(names)
    kind = next((kind for kind, pattern in _KIND_PATTERNS.items() if pattern.search(words)), None)
    part = role_named(names) or (None if is_named_content(names) else landmark(tag, role))
    return kind if part is None or kind in ("content", "boilerplate") else _KINDS_OF_ROLES[part]


def _letters(text: str) -> str:
    """A table of contents may number its entries, or set their punctuation differently."""
    return "".join(_LETTERS.findall(text))
