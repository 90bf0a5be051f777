"""The files that load other files: stylesheets, SVG images and JavaScript modules."""

import re
from collections.abc import Iterator
from enum import Enum, auto

from ..urls import path_of
from .budget import Budget
from .css import Span, css_urls, decode_css
from .encoding import choose_encoding, decode
from .modules import imported_urls


class Syntax(Enum):
    CSS = auto()
    SVG = auto()
    SCRIPT = auto()


_BY_TYPE = {"text/css": Syntax.CSS, "image/svg+xml": Syntax.SVG}
_SCRIPT_TYPE = re.compile(r"(text|application)/(x-)?(java|ecma)script")
_XML_STYLESHEET = re.compile(r"""<\?xml-stylesheet\s[^<>]{0,500}?\bhref\s*=\s*["']([^"'<>]*)""")


def syntax_of(media_type: str | None, url: str, with_modules: bool) -> Syntax | None:
    """Return how a response names other files, if it can."""
    if media_type is None:  # Of the three, browsers take only a stylesheet without a type.
        return Syntax.CSS if path_of(url).endswith(".css") else None
    if with_modules and _SCRIPT_TYPE.fullmatch(media_type):
        return Syntax.SCRIPT
    return _BY_TYPE.get(media_type)


def decode_file(syntax: Syntax, body: bytes, charset: str | None) -> tuple[str, str]:
    """Return the text and its encoding."""
    if syntax is Syntax.CSS:
        return decode_css(body, charset)
    encoding = choose_encoding(body, charset, is_xml=True) if syntax is Syntax.SVG else "utf-8"
    return decode(body, encoding), encoding


def urls_in_text(syntax: Syntax, text: str, budget: Budget) -> Iterator[Span]:
    """Yield what a file loads. What the elements of an SVG file load is read from its tree."""
    if syntax is Syntax.SVG:
        return ((*match.span(1), match[1]) for match in _XML_STYLESHEET.finditer(text, 0, 4096))
    return (css_urls if syntax is Syntax.CSS else imported_urls)(text, budget)
