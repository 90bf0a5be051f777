"""A page's one tree, built by the HTML standard."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property

import turbohtml
from turbohtml import Element, Node

from .budget import Budget

NOT_IN_TEXT = "script, style, [hidden]"  # Stored digests are of the rest: keep it so.
MAX_DEPTH = 512  # The parser nests no deeper, as in a browser.

_FEED_CHARACTERS = 32 * 1024
_VOID = "area base br col embed frame hr img input link meta param source track wbr"
_HAVE_NO_END_TAG = {*_VOID.split(), "html", "head", "body"}


class Dom:
    """Raises `TooComplexError`, here or when it is read, if the page is past its budget."""

    def __init__(self, html: str, budget: Budget | None = None, *, has_lines: bool = False) -> None:
        self.html = html
        self.budget = budget or Budget(html)
        self.tree = parse_html(html, self.budget, has_lines=has_lines)
        # In a browser, what a template holds is not part of the document. `find_all` indexes the
        # tags, which makes every later search quick.
        if self.tree.find_all("template"):
            self.tree.remove("template")

    def tags(self, name: str) -> Iterator[Element]:
        return self.budget.each(self.tree.find_all(name))

    def select(self, selector: str) -> Iterator[Element]:
        return self.budget.each(self.tree.select(selector))

    @cached_property
    def text(self) -> str:
        """All the text of the body, with a space for each tag: `<li>a<li>b` is two words."""
        return " ".join(self.texts_without(self.tree.select(NOT_IN_TEXT)))

    def texts_without(self, elements: Iterable[Element]) -> list[str]:
        """Return the body's pieces of text, less those of these elements."""
        body = self.tree.find("body")
        if body is None:  # A frameset.
            return []
        left_out = set(elements) - {body}
        holders = self.holders_of(left_out)
        texts: list[str] = []
        stack: list[Node] = [body]
        while stack:
            node = stack.pop()
            if node in left_out:
                continue
            if node in holders:
                stack += reversed(node.children)
            elif isinstance(node, Element):
                texts += node.strings
            elif isinstance(node, turbohtml.Text):
                texts.append(node.data)
        return texts

    def holders_of(self, elements: Iterable[Element]) -> set[Node]:
        """Return all that has one of these elements inside it."""
        holders: set[Node] = set()
        for element in self.budget.each(elements):
            for ancestor in element.ancestors:
                if ancestor in holders:
                    break
                holders.add(ancestor)
        return holders


def parse_html(html: str, budget: Budget, *, has_lines: bool = False) -> turbohtml.Document:
    if budget.is_small:
        return turbohtml.parse(html, positions=has_lines)
    parser = turbohtml.IncrementalParser(positions=has_lines)
    for start in range(0, len(html), _FEED_CHARACTERS):
        parser.feed(html[start : start + _FEED_CHARACTERS])
        budget.check()
    return parser.close()


def expand_empty_elements(xhtml: str) -> str:
    """Spell `<script/>` as `<script></script>`, or HTML parsing would read on for its end."""

    def expand(match: re.Match[str]) -> str:
        return match[0] if match[1] in _HAVE_NO_END_TAG else f"<{match[1]}{match[2]}></{match[1]}>"

    Budget(xhtml)  # Refuses too many tags.
    return re.sub(r"<([a-z][\w:-]*+)([^<>]*)/>", expand, xhtml)
