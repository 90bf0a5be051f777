"""The files that load other files: stylesheets, SVG images and JavaScript modules."""

import re
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from typing import NamedTuple

from ..config.plan import Plan
from ..model.facts import Facts
from . import CSS_READER, SCRIPT_READER, SVG_READER
from .assets import source_url, sources_in
from .budget import Budget
from .css import css_urls
from .document import Body, Document
from .dom import Dom
from .encoding import choose_encoding, decode
from .links import MAX_TEXT_LENGTH, collapse, shown
from .modules import imported_urls, pictures_named
from .resolver import INVALID, Resolver
from .spans import Span


class Syntax(Enum):
    CSS = CSS_READER
    SVG = SVG_READER
    SCRIPT = SCRIPT_READER


_XML_STYLESHEET = re.compile(r"""<\?xml-stylesheet\s[^<>]{0,500}?\bhref\s*=\s*["']([^"'<>]*)""")


def syntax_of(media_type: str | None, url: str) -> Syntax | None:
    """Return how a response names other files, if it can."""
    return next((x for x in Syntax if x.value.takes(media_type, url)), None)


def bom_of(body: bytes) -> bytes:
    return next(filter(body.startswith, (BOM_UTF8, BOM_UTF16_LE, BOM_UTF16_BE)), b"")


def decode_file(syntax: Syntax, body: bytes, charset: str | None) -> tuple[str, str]:
    """Return the text and its encoding."""
    if syntax is Syntax.CSS:  # By BOM, header, `@charset`, or else UTF-8.
        from tinycss2.bytes import decode_stylesheet_bytes

        css, found = decode_stylesheet_bytes(body, charset)
        return css, found.name
    # A script has nothing in it to declare its encoding, so only its BOM is looked at.
    encoding = choose_encoding(body if syntax is Syntax.SVG else bom_of(body), charset, True)
    return decode(body, encoding), encoding


def urls_in_text(syntax: Syntax, text: str, budget: Budget) -> Iterator[Span]:
    """Yield what a file loads. What the elements of an SVG file load is read from its tree."""
    if syntax is Syntax.SVG:
        return ((*match.span(1), match[1]) for match in _XML_STYLESHEET.finditer(text, 0, 4096))
    return (css_urls if syntax is Syntax.CSS else imported_urls)(text, budget)


class Use(Enum):
    LOADED = auto()
    GUESSED = auto()  # A script names it, and it may lie beside that script.
    DECLARED = auto()  # It is named for search engines, as a canonical URL is.
    INVALID = auto()


class Asset(NamedTuple):
    """One mention of something that is loaded."""

    use: Use
    url: str
    label: str
    line: int | None


class Places(dict[str, tuple[int, int]]):
    """For each reference, its first line and its count."""

    def add(self, key: str, line: int | None, count: int = 1) -> None:
        if line is not None:  # The tree has no lines, or the reference is a header's.
            first, earlier = self.get(key, (line, 0))
            self[key] = min(first, line), earlier + count


def read_asset(body: Body, plan: Plan) -> Document:
    syntax = syntax_of(body.media_type, body.url)
    assert syntax is not None
    text = decode_file(syntax, body.data, body.charset)[0]
    budget, has_lines = Budget(text), "places" in plan.extractors
    dom = Dom(text if syntax is Syntax.SVG else "", budget, has_lines=has_lines)
    resolver = Resolver(dom, body.url, "utf-8", plan.options.ignore_params, plan.served)
    label = "import" if syntax is Syntax.SCRIPT else "url()"
    assets, line, counted = list[Asset](), 1, 0
    for start, _, written in urls_in_text(syntax, text, budget):
        line, counted = line + text.count("\n", counted, start), start
        assets += _resolved(written, resolver, label, line if has_lines else None)
    assets += assets_in(dom, resolver, plan)
    for name in pictures_named(text) if syntax is Syntax.SCRIPT else ():
        assets += _resolved(name, resolver, "script", None, Use.GUESSED)
    document = Document()
    note_assets(document.facts, assets)
    document.facts.places = places_of(assets)
    return document


def assets_in(dom: Dom, resolver: Resolver, plan: Plan) -> Iterator[Asset]:
    holder, text, counted, line = None, "", 0, None  # Of the `<style>` or `<script>` being read.
    is_copy = plan.resources is not None and plan.resources.is_copy
    for source in sources_in(dom, with_modules=is_copy, with_frames=is_copy):
        element = source.element
        if source.attribute:
            holder, line = None, element.source_line
        elif element != holder:
            holder, text, counted, line = element, element.text, 0, element.source_line
        if holder is not None and line is not None:
            line, counted = line + text.count("\n", counted, source.start), source.start
        alt = collapse(element.attr("alt") or "", MAX_TEXT_LENGTH)
        label = source.declared_as or alt or f"<{element.tag[:MAX_TEXT_LENGTH]}>"
        use = Use.DECLARED if source.declared_as else Use.LOADED
        yield from _resolved(source.written, resolver, label, line, use)


def note_assets(facts: Facts, assets: Iterable[Asset]) -> None:
    labels: dict[Use, dict[str, str]] = {use: {} for use in Use}
    for asset in assets:
        labels[asset.use].setdefault(asset.url, asset.label)
    loaded = labels[Use.LOADED]
    guessed = {url: label for url, label in labels[Use.GUESSED].items() if url not in loaded}
    facts.assets, facts.guessed_assets = loaded | guessed, list(guessed)
    facts.declared, facts.invalid_assets = labels[Use.DECLARED], labels[Use.INVALID]


def places_of(assets: Iterable[Asset]) -> Places:
    places = Places()
    for asset in assets:
        places.add(asset.url, asset.line)
    return places


def _resolved(
    written: str, resolver: Resolver, label: str, line: int | None, use: Use = Use.LOADED
) -> Iterator[Asset]:
    if (url := source_url(written, resolver)) == INVALID:
        yield Asset(Use.INVALID, shown(written), label, line)
    elif url:
        yield Asset(use, url, label, line)
