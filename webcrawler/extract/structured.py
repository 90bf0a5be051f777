"""A page's schema.org items, from JSON-LD and microdata, as JSON-LD objects."""

import json
import math
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

from turbohtml import Document, Element, MicrodataItem

from ..read.dom import Dom
from ..read.html import HtmlDocument

MAX_NESTING = 50

Item = dict[str, Any]

_CONTEXT = "https://schema.org"
_ALIASES = {"type": "@type", "id": "@id"}  # schema.org's context defines these.
_PREFIX = re.compile(r"(https?:)?(//)?(www\.)?schema\.org/|schema:", re.IGNORECASE)
# What templates leave in JSON: comments, the marks that hid scripts from old browsers, and a comma
# after the last member. The first group is a string, in which they are text.
_STRAY = re.compile(
    r'("(?:[^"\\]|\\.)*+"?)|/\*.*?(?:\*/|\Z)|//[^\n]*|<!--|-->|<!\[CDATA\[|\]\]>|,(?=\s*+[\]}])',
    re.DOTALL,
)
_BETWEEN_VALUES = re.compile(r"[\s,;]*")
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_WITH_CONTENT = "[itemprop][content]:not(meta, [itemscope], [content=''])"
_CODE_IN_TEXT = "[itemprop]:not([itemscope]) :is(script, style)"
_ORPHANS = "[itemscope][itemprop]:not([itemscope] *)"
_DECODER = json.JSONDecoder(strict=False)  # Strings often hold raw line breaks.


def extract_structured(document: HtmlDocument) -> None:
    document.facts.structured = [*json_ld_items(document.dom), *microdata_items(document)]


def json_ld_items(dom: Dom) -> list[Item]:
    """The parser's own `json_ld` drops a block for a fault that search engines forgive."""
    items: list[Item] = []
    for script in dom.select("script[type*='application/ld+json' i]"):
        with suppress(ValueError, RecursionError):
            for value in dom.budget.each(_values(script.text)):
                items += _flattened(_tidied(value), _CONTEXT)
    return items


def microdata_items(document: HtmlDocument) -> list[Item]:
    with suppress(ValueError, RecursionError):  # Items that nest too deep, or hold each other.
        found = _as_meant(document.dom).microdata(base_url=document.body.url)
        return [
            {"@context": _CONTEXT} | _tidied(_as_json_ld(item))
            for item in document.dom.budget.each(_of_schema_org(found))
        ]
    return []


def is_a(item: Item, types: str) -> bool:
    """`types` is a regular expression for the whole name of a type."""
    return any(re.fullmatch(types, str(name)) for name in listed(item.get("@type")))


def _of_schema_org(values: Iterable[object]) -> Iterator[MicrodataItem]:
    """Yield the outermost schema.org items, even inside an item of another type, or of none."""
    for value in values:
        if isinstance(value, MicrodataItem) and _PREFIX.search(value.type or ""):
            yield value
        elif isinstance(value, MicrodataItem):
            yield from _of_schema_org(chain(*value.properties.values()))


def _as_meant(dom: Dom) -> Document:
    """Authors write for search engines, so a copy of the page spells it as the standard wants.

    Any element may give its value as `content`, an item may be a property of nothing, and a script
    is no part of a text.
    """
    if not dom.tree.select_one(f"{_WITH_CONTENT}, {_ORPHANS}, {_CODE_IN_TEXT}"):
        return dom.tree
    tree = Dom(dom.html, dom.budget).tree
    tree.remove(_CODE_IN_TEXT)
    for element in dom.budget.each(tree.select(_WITH_CONTENT)):
        attributes = {name: element.attr(name) for name in ("itemprop", "content")}
        element.insert(0, Element("meta", attributes))
        del element.attrs["itemprop"]
    if not tree.select_one("[itemref]"):  # It may adopt them.
        for element in dom.budget.each(tree.select(_ORPHANS)):
            del element.attrs["itemprop"]
    return tree


def _values(text: str) -> list[object]:
    with suppress(ValueError):
        return [_DECODER.decode(text)]
    text, values, end = _STRAY.sub(r"\1", text).strip(), [], 0
    with suppress(ValueError):  # What came before the fault still counts.
        while end < len(text):
            value, end = _DECODER.raw_decode(text, end)
            values.append(value)
            end = gap.end() if (gap := _BETWEEN_VALUES.match(text, end)) else end
    return values


def _flattened(value: object, context: object) -> Iterator[Item]:
    if isinstance(value, list):
        for member in value:
            yield from _flattened(member, context)
    elif isinstance(value, dict):
        context, members = value.pop("@context", context), value.pop("@graph", None)
        if value.keys() - {"@id"} and "schema.org" in str(context).lower():
            yield {"@context": context} | value
        yield from _flattened(members, context)


def _tidied(value: Any, depth: int = 0) -> Any:
    """Make types bare names, and leave nothing that a JSON reader or a state file would refuse."""
    if depth > MAX_NESTING:
        return None
    if isinstance(value, dict):
        item = {_tidied(name): _tidied(inner, depth + 1) for name, inner in value.items()}
        for alias, keyword in _ALIASES.items():
            # A context may define the alias itself, as {"type": "@type"}.
            if keyword not in item and item.get(alias, keyword) != keyword:
                item[keyword] = item.pop(alias)
        if names := [
            _PREFIX.sub("", x, 1) for x in listed(item.get("@type")) if isinstance(x, str)
        ]:
            item["@type"] = _one_or_all(names)
        return item
    if isinstance(value, list):
        return [_tidied(inner, depth + 1) for inner in value]
    if isinstance(value, str):
        return _UNSTORABLE.sub("\ufffd", value)
    if isinstance(value, int) and abs(value) >= 2**63:
        return str(value)
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _as_json_ld(item: MicrodataItem) -> Item:
    found: Item = {"@type": item.type.split()} if item.type else {}
    found |= {"@id": item.id} if item.id else {}
    for name, values in item.properties.items():
        found[_PREFIX.sub("", name, 1)] = _one_or_all(
            [" ".join(x.split()) if isinstance(x, str) else _as_json_ld(x) for x in values]
        )
    return found


def listed(value: Any) -> list[Any]:
    """Any property may have one value, or a list of them."""
    return value if isinstance(value, list) else [] if value is None else [value]


def _one_or_all(values: list[Any]) -> Any:
    return values[0] if len(values) == 1 else values
