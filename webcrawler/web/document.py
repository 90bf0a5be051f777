"""Parsing any page by the HTML standard, in bounded time and memory.

Lexbor can't be interrupted, and three things make it quadratic: deep nesting, unclosed
formatting elements (which are copied into every later paragraph), and a tag with very many
attributes. A page that could hold too much of these is flattened first.
"""

import re
from collections import Counter

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser

MAX_NESTING = 512  # Where Chromium starts to flatten, too.
MAX_ATTRIBUTES = 256
MAX_TAGS = 2_000_000
_SAFE_LENGTH = 8000
_SAFE_TAGS = 40_000  # At worst a second or two.
_PEELINGS = 6
_SAFE_COPIES = 1_000_000
_SAFE_TAG_LENGTH = 16 * 1024

_VOID = "area base br col embed frame hr img input link meta param source track wbr"
_NEVER_NESTS = {*_VOID.split(), "html", "head", "body"}
_FORMATTING = "b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u"
_FORMATTING_NAMES = set(_FORMATTING.split("|"))
_FORMATTING_WITH_ATTRIBUTES = re.compile(rf"<(?:{_FORMATTING}|{_FORMATTING.upper()})[\s/]")
_LEAF_ELEMENT = re.compile(r"""<(\w++)(?:\s++[\w:-]++="[^"<]*+")*+>[^<]*+</\1>""")
_SVG_SHAPES = {"path", "rect", "circle", "ellipse", "line", "polygon", "polyline", "use", "stop"}
_CELL = {"p", "td", "th"}
_CLOSED_BY = {
    "a": {"a"},
    "p": {"p"},
    "li": {"p", "li"},
    "dd": {"p", "dd", "dt"},
    "dt": {"p", "dd", "dt"},
    "td": _CELL,
    "th": _CELL,
    "tr": {*_CELL, "tr"},
    "option": {"option"},
}
_END_TAG_OPTIONAL = {*_CLOSED_BY, "tbody", "thead", "tfoot"} - {"a"}
_ATTRIBUTE = r"""[\s/]*+[^\s/>][^\s/>=]*+(?:\s*+=\s*+(?:"[^"]*+"?|'[^']*+'?|[^\s>]*+))?+"""
_TOKEN = re.compile(
    rf"""<!(?=--).*?(?:--!?>|\Z)
    | <(?P<raw>script|style|textarea|title)(?=[\s/>]).{{0,{_SAFE_TAG_LENGTH}}}?>.*?(?:</(?P=raw)|\Z)
    | <(?P<end>/?)(?P<name>[a-z][^\s/>]*+)(?P<attributes>(?:{_ATTRIBUTE}){{0,{MAX_ATTRIBUTES}}}+)
      (?P<surplus>(?:{_ATTRIBUTE})*+)(?P<close>[\s/]*+)>?""",
    re.IGNORECASE | re.DOTALL | re.VERBOSE | re.ASCII,
)


def parse_html(html: str) -> LexborHTMLParser:
    # Without events, since they make a long <select> quadratic.
    return LexborHTMLParser(make_safe(html), options=LexborDocumentOptions.WO_EVENTS)


def make_safe(html: str) -> str:
    """Return the page, flattened if need be. Raise `ValueError` if it has too many tags."""
    if len(html) > _SAFE_LENGTH:
        tags = html.count("<")
        if tags > MAX_TAGS:
            raise ValueError(f"the page has more than {MAX_TAGS:,} tags")
        if _is_risky(html, tags):
            html = _TOKEN.sub(_Flattener(max(2, _SAFE_COPIES // tags)).rewrite, html)
    return html


def expand_empty_elements(xhtml: str) -> str:
    """Spell `<script/>` as `<script></script>`, or HTML parsing would read on for its end."""

    def expand(match: re.Match[str]) -> str:
        return match[0] if match[1] in _NEVER_NESTS else f"<{match[1]}{match[2]}></{match[1]}>"

    return re.sub(r"<([a-z][\w:-]*+)([^<>]*)/>", expand, xhtml)


def _is_risky(html: str, tags: int) -> bool:
    stretches = range(_SAFE_TAG_LENGTH, len(html), _SAFE_TAG_LENGTH)
    if tags and any(html.find(">", end - _SAFE_TAG_LENGTH, end) < 0 for end in stretches):
        return True
    if tags * tags <= 4 * _SAFE_COPIES:
        return False
    # Elements that are closed properly are harmless, and taking them out is quick.
    for _ in range(_PEELINGS):
        copies = len(_FORMATTING_WITH_ATTRIBUTES.findall(html)) * tags
        if html.count("<") * tags <= _SAFE_TAGS**2 and copies <= _SAFE_COPIES:
            return False
        html = _LEAF_ELEMENT.sub("", html)
    return True


class _Flattener:
    """Turns the elements that would nest too deeply into empty ones. Links and ids survive.

    It follows the open elements only roughly, and errs towards thinking them still open.
    """

    def __init__(self, max_unclosed: int) -> None:
        self._open: list[str] = []
        self._unclosed: Counter[str] = Counter()  # Formatting elements with attributes.
        self._max_unclosed = max_unclosed

    def rewrite(self, token: re.Match[str]) -> str:
        end, name, attributes, surplus, close = token.group(
            "end", "name", "attributes", "surplus", "close"
        )
        if name is None:
            return token[0]
        name = name.lower()
        if end:
            self._close(name)
        elif name not in _NEVER_NESTS and not self._may_open(name, attributes, close):
            return f"<iframe{attributes}></iframe>" if name == "iframe" else f"<wbr{attributes}>"
        return f"<{end}{name}{attributes}>" if surplus else token[0]

    def _may_open(self, name: str, attributes: str, close: str) -> bool:
        stack = self._open
        if close.endswith("/") and "svg" in stack[-16:] and name in _SVG_SHAPES:
            return True
        while name in _CLOSED_BY and stack and stack[-1] in _CLOSED_BY[name]:
            stack.pop()
        if len(stack) >= MAX_NESTING and name != "a":  # A link ends the one before it.
            return False
        if attributes and name in _FORMATTING_NAMES:
            if self._unclosed.total() >= self._max_unclosed:
                return False
            self._unclosed[name] += 1
        stack.append(name)
        return True

    def _close(self, name: str) -> None:
        stack = self._open
        for index in range(len(stack) - 1, max(-1, len(stack) - 9), -1):
            if stack[index] == name:
                del stack[index:]
                if self._unclosed.get(name):
                    self._unclosed[name] -= 1
                return
            if stack[index] not in _END_TAG_OPTIONAL and stack[index] not in _FORMATTING_NAMES:
                return
