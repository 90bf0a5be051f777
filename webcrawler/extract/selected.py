"""What the user's selectors find, whether they are CSS or XPath."""

import math
import re
from collections.abc import Iterable, Iterator

from turbohtml import Element, Node, XPathString

from ..config.checks import FieldRule, is_xpath
from ..model.page import FieldValue, Record
from ..model.urls import resolve
from ..read.html import HtmlDocument
from ..read.resolver import INVALID, Resolver
from ..read.xpath import compiled, text_of
from .numbers import NumberReader, number_text

Match = Node | str | float | bool

_LINK_ATTRIBUTES = {"a": "href", "area": "href", "link": "href", "frame": "src", "iframe": "src"}
# These are written for programs, so a point in them is a decimal point in any language.
_DATA_ATTRIBUTE = re.compile(r"content|value|data-.*")
_DECIMAL = re.compile(r"-?\d+\.\d+")


def extract_fields(document: HtmlDocument) -> None:
    fields = _Fields(document)
    if selector := document.plan.options.item:
        document.items = [fields.record(item) for item in select_items(document, selector)]
    else:
        document.fields = fields.record(document.dom.tree)


def extract_chosen_links(document: HtmlDocument) -> None:
    written = _links(_select(document, document.plan.options.follow_selector or ""))
    urls = dict.fromkeys(document.urls.get(x) or document.resolver.crawlable(x) for x in written)
    document.facts.has_choice = True
    document.facts.chosen_links = [url for url in urls if url not in ("", INVALID)]


def select_items(document: HtmlDocument, selector: str) -> list[Node]:
    """An attribute or a text stands for its element."""
    found = (
        x.getparent() if isinstance(x, XPathString) else x for x in _select(document, selector)
    )
    return list(dict.fromkeys(node for node in found if isinstance(node, Node)))


def _select(document: HtmlDocument, selector: str, within: Node | None = None) -> Iterator[Match]:
    within = document.dom.tree if within is None else within
    found: Iterable[Match]
    if not is_xpath(selector):
        found = document.soup.elements(selector, within, document.dom)
    elif isinstance(result := compiled(selector)(within), list):
        # The white space between tags is text to XPath, but not to a reader.
        found = (
            x for x in result if not (isinstance(x, XPathString) and x.is_text and x.isspace())
        )
    else:
        found = [] if result == "" else [result]
    for match in found:
        document.dom.budget.check()
        yield match


def _links(matches: Iterable[Match]) -> Iterator[str]:
    """Yield the links, as written, that match or lie inside a match."""
    covered: set[Node] = set()
    for match in matches:
        if isinstance(match, str):
            yield str(match)
        elif isinstance(match, Node) and match not in covered:
            covered.update(nodes := [match, *match.descendants])
            for link in (x for x in nodes if isinstance(x, Element) and x.tag in _LINK_ATTRIBUTES):
                if href := link.attr(_LINK_ATTRIBUTES[link.tag]):
                    yield href


class _Fields:
    def __init__(self, document: HtmlDocument) -> None:
        self._document, self._numbers = document, NumberReader(document.dom)

    def record(self, within: Node) -> Record:
        record: dict[str, FieldValue] = {}
        for rule in self._document.plan.options.fields:
            values = self._values(rule, within)
            record[rule.name] = list(values) if rule.many else next(values, None)
        return record

    def _values(self, rule: FieldRule, within: Node) -> Iterator[str | float | None]:
        for match in _select(self._document, rule.selector, within):
            attribute = match.attrname if isinstance(match, XPathString) else rule.attribute
            if isinstance(match, Element):
                if attribute is None and rule.type == "url":
                    attribute = next((x for x in ("href", "src") if x in match.attrs), None)
                if attribute is not None:
                    if (written := _attribute(match, attribute)) is None:
                        continue
                    match = written
            if isinstance(match, float | int):
                yield match if math.isfinite(match) else None
            elif rule.type == "number":
                yield self._number(rule, match, attribute)
            else:
                yield _url(_text(match), self._document.resolver) if rule.type else _text(match)

    def _number(self, rule: FieldRule, match: Node | str, attribute: str | None) -> float | None:
        text = number_text(match) if isinstance(match, Node) else match.strip()
        if _DATA_ATTRIBUTE.fullmatch(attribute or "") and _DECIMAL.fullmatch(text[:100]):
            return float(text[:100])
        number, is_certain = self._numbers.read(text)
        if not is_certain:
            facts, shown = self._document.facts, " ".join(_text(match).split())[:40]
            facts.unclear_numbers = {rule.name: (shown, number), **facts.unclear_numbers}
        return number


def _attribute(element: Element, name: str) -> str | None:
    """SVG has names like viewBox, which a rule spells in lower case."""
    return next((element.attr(key) or "" for key in element.attrs if key.lower() == name), None)


def _text(match: Node | str) -> str:
    return text_of(match) if isinstance(match, Node) else match.strip()


def _url(text: str, resolver: Resolver) -> str | None:
    """Return the URL as its row would spell it, with any fragment."""
    if not text or (url := resolver.crawlable(text)) == INVALID:
        return None
    whole = resolve(resolver.base, text) or ""
    if not url:  # Another scheme.
        return None if whole.startswith(("javascript:", "data:", "vbscript:")) else whole
    return url + "".join(whole.partition("#")[1:])
