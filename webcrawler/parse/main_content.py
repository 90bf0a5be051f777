"""Tell a page's content from its chrome: navigation, sidebars, footers and the like.

Losing content is worse than keeping chrome, so a name alone condemns little: the element must
also stand outside the running text, or consist mostly of links.
"""

from __future__ import annotations

import re
from dataclasses import dataclass

from turbohtml import Element, Node, Text

from .budget import Budget

HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})

_BOXES = {"address", "aside", "center", "details", "dialog", "div", "footer", "form", "header"}
_BOXES |= {"menu", "nav", "noscript", "ol", "p", "search", "section", "table", "td", "ul"}
_CONTENT_NAMES = (
    "[itemprop=articleBody], #main-content, #maincontent, #content, #main, .main-content, article"
)
_SENTENCE = 80  # Characters of unlinked text from which a block counts as prose.

# These are matched against whole words of an element's tag, role, classes and id.
_ALWAYS_CHROME = {"nav", "navigation", "search", "dialog", "alertdialog", "menubar"}  # Tag or role.
_CHROME = re.compile(
    r"\b(aside|complementary|contentinfo|\w*(sidebar|footer|navbar)\w*|masthead|noscript"
    r"|cookies? (banner|bar|consent|notice)|consent|newsletter|ads?|advert(isement)?)\b"
)
_CHROME_IF_LINKS = re.compile(
    r"\b(nav(igation|header|path|links?|box)?|(top|side|sub|main|site|left|right)nav|bread ?crumbs?"
    r"|(main|sub|top)?menu(bar)?|pager|pagination|related|share|sharing|social|toolbar|skip)\b"
)
_BANNER = re.compile(r"\b(header|banner|top)\b")
_PART_OF_CONTENT = re.compile(r"\b((post|entry|article|card|product) (header|footer)|footnotes?)\b")
_COPYRIGHT = re.compile(r"©|\bcopyright\b", re.IGNORECASE)
_HIDDEN = re.compile(r"display:\s*none|visibility:\s*hidden", re.IGNORECASE)
_PAGER_LINK = re.compile(r"\W*(Prev(ious)?|Next|Back to [Tt]op)( [Pp](age|ost))?\W*")
_PAGER_LABEL = re.compile(r"\W*(Prev(ious)?|Next|Up):")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+")


@dataclass(slots=True)
class _Size:
    """What an element holds."""

    prose: int = 0  # Characters outside links.
    linked: int = 0  # Characters inside links.
    links: int = 0
    pager_links: int = 0
    headings: int = 0
    titles: int = 0  # <h1> elements that are more than a link, which a site's name seldom is.
    code_blocks: int = 0

    @property
    def mostly_links(self) -> bool:
        return self.links > 0 and self.linked >= self.prose


def main_content(body: Element, budget: Budget) -> list[Element]:
    """The elements that hold the content, with the chrome in them removed from the tree.

    The tree must be shallow enough to walk by recursion.
    """
    sizes: dict[Node, _Size] = {}
    page = _measure(body, sizes, budget)
    landmarks = [
        node
        for node in outermost(body, "main:not([hidden]), [role=main]:not([hidden])")
        if (size := sizes[node]).headings or size.prose + size.linked > page.prose / 5
    ]
    # Chosen before pruning, since it often stands in a banner or above the landmark.
    title = next((node for node in body.select("h1") if sizes[node].titles), None)

    for root in landmarks or [body]:
        _Pruner(sizes, root, budget, is_landmark=bool(landmarks)).prune(
            root, in_text=bool(landmarks)
        )
    roots = landmarks or [_named_content(body, budget)]
    opening = roots[0].select_one(", ".join([*HEADINGS, "p"]))
    has_heading = opening is not None and opening.tag != "p"
    if title and not has_heading and not any(root.find("h1") for root in roots):
        return [title, *roots]
    return roots


def outermost(root: Element, selector: str) -> list[Element]:
    """The matches that lie in no other match, in document order."""
    found = []
    covered: set[Node] = set()
    for node in root.select(selector):
        if node not in covered:
            found.append(node)
            covered.update(inner for inner in node.select(selector))
    return found


def _measure(node: Element, sizes: dict[Node, _Size], budget: Budget) -> _Size:
    size = sizes[node] = _Size()
    budget.check()
    for child in node:
        if isinstance(child, Text):
            size.prose += len(child.data.strip())
        elif isinstance(child, Element):
            inner = _measure(child, sizes, budget)
            size.prose += inner.prose
            size.linked += inner.linked
            size.links += inner.links
            size.pager_links += inner.pager_links
            size.headings += inner.headings
            size.titles += inner.titles
            size.code_blocks += inner.code_blocks
    tag = node.tag
    if tag == "a" and "href" in node.attrs:
        size.prose, size.linked, size.links = 0, size.prose + size.linked, 1
        size.titles = 0
        size.pager_links = int(
            node.attr("rel") in ("prev", "next")
            or node.attr("accesskey") in ("p", "n")
            or bool(size.linked < 20 and _PAGER_LINK.fullmatch(node.text.strip()))
        )
    elif tag == "code":
        size.pager_links = 0  # A method may be called Next.
    elif tag == "pre":
        size.code_blocks = 1
    elif tag in HEADINGS:
        size.headings = 1
        size.titles = int(tag == "h1" and size.prose > 0)
    return size


def _named_content(body: Element, budget: Budget) -> Element:
    """The one element named as the content, if it holds nearly all the text; else the body."""
    sizes: dict[Node, _Size] = {}
    page = _measure(body, sizes, budget)
    named = outermost(body, _CONTENT_NAMES)
    if len(named) == 1:
        size = sizes[named[0]]
        if size.prose > page.prose * 0.9 and size.code_blocks == page.code_blocks:
            return named[0]
    return body


class _Pruner:
    """Removes the chrome under one root, in document order."""

    def __init__(
        self, sizes: dict[Node, _Size], root: Element, budget: Budget, *, is_landmark: bool
    ) -> None:
        self.sizes = sizes
        self.budget = budget
        self.whole = sizes[root]
        self.is_landmark = is_landmark
        self.started = is_landmark  # Whether the content has begun.

    def prune(self, parent: Element, *, in_text: bool) -> None:
        self.budget.check()
        tags = (child.tag for child in parent if isinstance(child, Element))
        among_text = in_text or (
            parent.tag != "body" and sum(tag == "p" or tag in HEADINGS for tag in tags) > 1
        )
        if parent.tag == "tr":
            self._remove_link_columns(parent)
        for node in list(parent):
            if not isinstance(node, Element):
                self.started |= isinstance(node, Text) and len(node.data.strip()) >= _SENTENCE
            elif (tag := node.tag) in HEADINGS or tag == "pre":
                self.started |= not self.sizes[node].mostly_links
            elif tag in _BOXES and self._is_chrome(node, in_text=among_text):
                node.extract()
            else:
                self.prune(node, in_text=in_text or tag in ("article", "blockquote", "figure"))

    def _remove_link_columns(self, row: Element) -> None:
        """Remove the menus of a table layout: cells of links beside the one with the text."""
        cells = [(node, self.sizes[node]) for node in row.select(":scope > td")]
        most = max(self.whole.prose / 2, _SENTENCE)
        if not any(size.prose > most for _, size in cells):
            return
        for node, size in cells:
            if size.prose <= most and size.mostly_links and size.links > 2 and not size.code_blocks:
                node.extract()

    def _is_chrome(self, node: Element, *, in_text: bool) -> bool:
        size = self.sizes[node]
        kinds = {node.tag, node.attr("role")}
        if size.code_blocks or self._holds_the_page(node, size):
            return False
        if kinds & _ALWAYS_CHROME:
            return True
        if size.titles and size.titles == self.whole.titles and not size.mostly_links:
            return False
        if "hidden" in node.attrs or _HIDDEN.search(node.attr("style") or ""):
            # Closed tabs and accordions are content that a reader can reach.
            reachable = "tabpanel" in kinds or "aria-labelledby" in node.attrs
            if not (reachable or size.headings or size.prose >= _SENTENCE):
                return True

        return self._is_named_chrome(node, size, in_text) or self._is_unnamed_navigation(node, size)

    def _is_named_chrome(self, node: Element, size: _Size, in_text: bool) -> bool:
        names = _names(node)
        if _PART_OF_CONTENT.search(names):
            return False
        if _CHROME.search(names):
            small_print = "footer" in names and _COPYRIGHT.search(node.text)
            return not in_text or size.mostly_links or bool(small_print)
        if _CHROME_IF_LINKS.search(names) and size.links:
            return size.mostly_links or (size.prose < _SENTENCE and not size.headings)
        if _BANNER.search(names) and not in_text and not self.started:
            return node.attr("role") == "banner" or size.links > size.headings
        return False

    def _holds_the_page(self, node: Element, size: _Size) -> bool:
        """Whether this is a wrapper such as `<div class="with-sidebar">`, or was never closed."""
        if size.mostly_links:  # A table of contents may be all that a page has to say.
            rest = self.whole.prose + self.whole.linked - size.prose - size.linked
            is_index = self.is_landmark and size.links >= 10 and rest < _SENTENCE
            return not rest or (is_index and not _CHROME.search(_names(node)))
        # A footer can outweigh a short page, but it doesn't also hold most of the headings.
        has_the_headings = size.headings * 2 > self.whole.headings or (
            not self.whole.headings and node.tag not in ("footer", "aside", "nav")
        )
        return size.prose > self.whole.prose * (0.5 if has_the_headings else 0.95)

    def _is_unnamed_navigation(self, node: Element, size: _Size) -> bool:
        if size.headings or not size.links:
            return False
        if size.pager_links and node.tag != "td":
            few_words = size.prose < 10 * size.links + 5 or node.tag == "table"
            return few_words and size.links <= 3 * size.pager_links + 1 and size.prose < 200
        if size.mostly_links and size.links <= 5 and _PAGER_LABEL.match(node.text):
            return True
        if self.started or size.links < 3 or not size.mostly_links:
            return False
        # Links above the content are a menu, but on an index page the links are the content.
        return self.whole.prose - size.prose >= max(size.linked, _SENTENCE)


def _names(node: Element) -> str:
    """The words of an element's tag, role, classes and id, in lower case."""
    names = [node.tag, node.attr("role")]
    # Classes such as "has-sidebar" and "tag-social" describe the content.
    classes = (node.attr("class") or "").split()
    names += [c for c in classes if not re.match(r"(has|with|no|tag|category)-|.*[:\[]", c)]
    # A section's id is made from its heading, so it names a topic and not a part of the layout.
    if node.tag != "section" and not any(re.match("sect|chapter", c) for c in classes):
        names.append(node.attr("id"))
    return " ".join(_WORD.findall(" ".join(filter(None, names)))).lower()
