"""BeautifulSoup, for all the CSS that users write, so that it means the same everywhere."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import turbohtml
from bs4 import BeautifulSoup, Comment, Doctype, Tag
from bs4.builder import HTMLTreeBuilder
from bs4.element import PageElement

from .budget import Budget
from .dom import MAX_DEPTH, Dom, parse_html

_SIMPLE_SELECTOR = re.compile(r"([a-z][a-z\d]*)?(?:\.([a-zA-Z_][\w-]*))?", re.ASCII)


def make_soup(html: str) -> BeautifulSoup:
    return BeautifulSoup(_as_markup(html), builder=_BrowserTreeBuilder())


class BudgetedSoup(BeautifulSoup):
    """The same tree as `make_soup` gives, built and searched within a page's budget."""

    def __init__(self, html: str, budget: Budget) -> None:
        self.budget = budget
        super().__init__(_as_markup(html), builder=_BrowserTreeBuilder(budget))
        self._tags: dict[turbohtml.Node, Tag] = {}
        self._elements: dict[int, turbohtml.Node] = {}  # By id(), since tags compare by content.

    def elements(self, selector: str, within: turbohtml.Node, dom: Dom) -> Iterator[turbohtml.Node]:
        """Select in the soup, and yield the same elements of the page's own tree."""
        if not self._tags:
            self._pair_with(dom)
        if (scope := self._tags.get(within)) is None:  # A comment.
            return iter(())
        is_itself = selector == ":scope" and scope is not self
        found = [scope] if is_itself else _matches(scope, selector)
        return (self._elements[id(tag)] for tag in found)

    def _pair_with(self, dom: Dom) -> None:
        """Both trees have the same elements in the same order, but `dom` has no templates."""
        elements = iter(dom.tree.select("*"))
        self._tags[dom.tree] = self
        for tag in (node for node in self.unchecked if isinstance(node, Tag)):
            if tag.name == "template":
                attributes = {name: " ".join(tag.get_attribute_list(name)) for name in tag.attrs}
                self._tags[turbohtml.Element("template", attributes)] = tag
            else:
                self._tags[next(elements)] = tag
        self._elements = {id(tag): element for element, tag in self._tags.items()}

    @property
    def unchecked(self) -> Iterator[PageElement]:
        """The descendants without budget checks, for a loop that does very little with each."""
        return super().descendants

    @property
    def descendants(self) -> Iterator[PageElement]:
        for element in self.unchecked:
            self.budget.check()  # Matching one element can mean a walk over all the others.
            yield element


class _BrowserTreeBuilder(HTMLTreeBuilder):
    """Copies into a soup the tree that the HTML standard gives."""

    NAME = "turbohtml"

    def __init__(self, budget: Budget | None = None) -> None:
        super().__init__()
        self._budget = budget

    def feed(self, markup: Any) -> None:
        soup, budget = self.soup, self._budget
        if soup is None or not markup:  # BeautifulSoup starts a copy of itself from no markup.
            return
        markup = markup.removeprefix("\n")
        tree = parse_html(markup, budget) if budget else turbohtml.parse(markup, positions=False)
        stack: list[tuple[str, Iterator[turbohtml.Node]]] = [(soup.name, iter(tree))]
        while stack:
            for node in stack[-1][1]:
                if type(node) is turbohtml.Text:
                    soup.handle_data(node.data)
                elif type(node) is turbohtml.Element:
                    if budget:
                        budget.step()
                    # SVG has names like viewBox, but BeautifulSoup expects lower case in HTML.
                    name = node.tag.lower()
                    attributes = {key.lower(): node.attr(key) or "" for key in node.attrs}
                    soup.handle_starttag(name, None, None, attributes)
                    # In a browser, what a template holds is not part of the document.
                    children: Iterable[turbohtml.Node] = () if name == "template" else node
                    # Past its depth limit the parser leaves an element empty, with its text behind.
                    is_flat = len(stack) >= MAX_DEPTH and not len(node)
                    if is_flat and type(node.next_sibling) is turbohtml.Text:
                        children = [next(stack[-1][1])]
                    stack.append((name, iter(children)))
                    break
                elif type(node) is turbohtml.Comment:
                    soup.endData()
                    soup.object_was_parsed(Comment(node.data))
                elif type(node) is turbohtml.Doctype:
                    doctype = Doctype.for_name_and_ids(node.name, node.public_id, node.system_id)
                    soup.object_was_parsed(doctype)
            else:
                soup.handle_endtag(stack.pop()[0])


def _as_markup(html: str) -> str:
    """BeautifulSoup would warn of a page that looks like a URL. `feed` drops the line feed."""
    return f"\n{html}"


def _matches(within: Tag, selector: str) -> Iterator[Tag]:
    """As `select`, but much faster for the usual selector, which is one tag or class."""
    if not (simple := _SIMPLE_SELECTOR.fullmatch(selector)):
        return within.css.iselect(selector)
    name, class_name = simple.groups()
    return (
        node
        for node in (within.unchecked if isinstance(within, BudgetedSoup) else within.descendants)
        if isinstance(node, Tag)
        and (name is None or node.name == name)
        and (class_name is None or class_name in node.attrs.get("class", ()))
    )
