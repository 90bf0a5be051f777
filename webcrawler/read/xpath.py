"""XPath, for `Page.xpath` and the user's selectors, and the text of what either language finds."""

import re
from collections.abc import Iterator
from functools import lru_cache

from turbohtml import Comment, Document, Element, Node, Text, XPath, parse

from .dom import MAX_DEPTH, Dom
from .elements import BLOCKS

SET_APART = BLOCKS | {"br", "option"}

_NO_TEXT = {"script", "style", "rt", "rp"}
# A string, a variable, or a name or operator with any "(" that follows it, or a bracket.
_TOKEN = re.compile(
    r"""'[^']*'|"[^"]*"|\$[\w-]+|(?:and|or|div|mod)(?![\w.:-])|[^\W\d][\w.-]*(?::[\w-]+)?(\s*\()?|[()]"""
)


@lru_cache(maxsize=1024)
def compiled(expression: str) -> XPath:
    """Raises `ValueError` for a broken expression, even if no page would lead to the broken part.

    The parser checks a call or a variable only when it gets there, so each is tried by itself.
    """
    page, starts = parse(""), []
    try:
        (xpath := XPath(expression, smart_strings=True))(page)
        for token in _TOKEN.finditer(expression):
            if token[0].endswith("("):
                starts.append(token.start())
            elif token[0] == ")":
                page.xpath(expression[starts.pop() : token.end()])
            elif token[0].startswith("$"):
                page.xpath(token[0])
    except (ValueError, TypeError, re.error) as error:
        cause = str(error).removeprefix("xpath: ")
        raise ValueError(f"{expression!r} is not an XPath expression: {cause}") from None
    return xpath


def result_type(expression: str) -> type:
    """Return `list`, `str`, `float` or `bool`. An expression gives the same type on every page."""
    return type(compiled(expression)(parse("")))


@lru_cache(maxsize=1)  # A caller asks one page several things. Kept pages hold no tree this way.
def _tree_of(html: str) -> Document:
    return Dom(html).tree


def evaluate(html: str, expression: str) -> list[str] | str | float | bool:
    found = compiled(expression)(_tree_of(html))
    if not isinstance(found, list):
        return found
    return [str(node) if isinstance(node, str) else text_of(node) for node in found]


def text_of(node: Node) -> str:
    """Return the trimmed text, with a space where only a line break or a block parts two words."""
    parts: list[str] = []
    is_apart = False
    for piece in pieces_of(node):
        if isinstance(piece, Element):
            is_apart |= piece.tag in SET_APART
        elif text := piece.data:
            if is_apart and parts and not parts[-1][-1].isspace() and not text[0].isspace():
                parts.append(" ")
            parts.append(text)
            is_apart = False
    return "".join(parts).strip()


def pieces_of(root: Node) -> Iterator[Text | Comment | Element]:
    """Yield the texts inside a node, and each inner element both where it starts and ends."""
    if isinstance(root, Comment):
        yield root
    stack = [(root, _children(root))]
    while stack:
        for node in stack[-1][1]:
            if isinstance(node, Text):
                yield node
            elif isinstance(node, Element) and node.tag not in _NO_TEXT:
                yield node
                stack.append((node, iter(node)))
                break
        else:
            if isinstance(ended := stack.pop()[0], Element) and stack:
                yield ended


def _children(node: Node) -> Iterator[Node]:
    # Past its depth limit the parser leaves an element empty, with its text behind it.
    if not len(node) and isinstance(text := node.next_sibling, Text):
        return iter([text] if len(list(node.ancestors)) >= MAX_DEPTH else [])
    return iter(node)
