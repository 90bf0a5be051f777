"""Where a page's URLs stand in its text, so that a copy can change them without its tree.

Offsets count "\\r\\n" as one character, as the parser does. An element that the parser implied or
cloned has none.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

import webencodings
from turbohtml import Element, Namespace

from ..model.urls import path_of
from .assets import Source
from .dom import Dom
from .encoding import parse_content_type
from .links import refresh_target
from .spans import Span

PRESCAN_BYTES = 1024  # A browser need look no further into a file for its encoding.
# Tags and attributes that link to a URL without loading it. `sources_in` finds those that load one.
_LINK_ATTRIBUTES = (
    *((tag, "href") for tag in ("a", "area", "link")),
    ("a", "xlink:href"),
    ("form", "action"),
    *((tag, "formaction") for tag in ("button", "input")),
    *((tag, "cite") for tag in ("blockquote", "q", "ins", "del")),
)
# A fragment, or a relative path to an HTML file.
_PLAIN_LINK = re.compile(r"(?:(?:\./|(?:\.\./)*)\w[\w./-]*+(?<=\.html))?(?:#|\Z)", re.ASCII)
# The doctype, and the comments and spaces around it.
_PROLOGUE = re.compile(r"(?:\s++|<!--.*?-->|<[!?][^>]*+>)*+", re.DOTALL)

Place = tuple[int, int]


class Form(Enum):
    """How a URL is written."""

    WHOLE = auto()  # It runs to the end of an attribute.
    EMBEDDED = auto()  # In CSS, or in a `srcset`.
    IMPORT = auto()


class Holder(NamedTuple):
    """An attribute, or a piece of an element's text, with the URLs in it."""

    place: Place | None
    attribute: str | None
    value: str
    urls: Sequence[Span]  # Within the value.
    form: Form = Form.WHOLE
    is_loaded: bool = False
    is_svg_text: bool = False  # It takes entities, unlike HTML's `<style>` and `<script>`.
    # These two apply if one of its URLs leads to a local file.
    needs_server: bool = False
    obstacles: Sequence[Span] = ()  # Edits that remove what would keep a browser from loading it.


class UrlMap(NamedTuple):
    base: str
    holders: list[Holder]
    links: list[tuple[Place, str, str]]  # With the attribute's name and its value.
    unplaced: set[str]  # The paths of the links that were left out.
    obstacles: list[Span]  # Edits that remove the base and the security policy.
    declaration: list[Span]  # Edits that make the page declare its encoding.


def map_urls(
    dom: Dom, sources: Iterable[Source], base: str, encoding: str, stays: Callable[[str], object]
) -> UrlMap:
    """A link that `stays` gets no place: getting them all would take as long as parsing again."""
    loaded: defaultdict[tuple[Element, str | None], list[Source]] = defaultdict(list)
    for source in sources:
        if not _is_placeholder(source.written, source.element):
            loaded[source.element, source.attribute].append(source)
    holders = [holder for group in loaded.values() for holder in _holders_of(group)]
    links, unplaced = [], set()
    for tag, name in _LINK_ATTRIBUTES:
        for element in dom.tags(tag):
            if (written := element.attr(name)) is None:
                continue
            if stays(written):
                unplaced.add(written.partition("#")[0])
            elif (element, name) not in loaded and not _is_placeholder(written, element):
                links += [(place, name, written)] if (place := _place_of(element, name)) else []
    obstacles = _without_attributes(dom.tags("base"), "href")
    obstacles += _without_tags(dom.select("meta[http-equiv=content-security-policy i]"))
    declaration = _declaration_of(dom, encoding)
    return UrlMap(base, [*holders, *_refreshes(dom)], links, unplaced, obstacles, declaration)


def likely_to_stay(url: str) -> Callable[[str], object]:
    """Guess which links of a page its copy will keep: plain ones that take the shortest way."""
    folders = reversed(path_of(url).split("/")[1:-1])
    detours = tuple(f"{'../' * up}{folder}/" for up, folder in enumerate(folders, 1))
    return lambda link: not link.startswith(detours) and _PLAIN_LINK.match(link)


def _is_placeholder(written: str, element: Element) -> bool:
    """In a template, a URL such as `/item/{id}` is a pattern that a script fills in."""
    return "{" in written and element.closest("template") is not None


def _holders_of(sources: list[Source]) -> Iterator[Holder]:
    """Take the sources of one attribute, or of one element's text."""
    element, name, _, _, written, declared_as = sources[0]
    value = (element.attr(name) or "") if name else element.text
    form = Form.WHOLE if name and value == written else Form.EMBEDDED
    players = element.ancestors if element.tag in ("source", "track") else ()
    loaders = [x for x in (element, *players) if isinstance(x, Element)]
    holder = Holder(
        _place_of(element, name) if name else None,
        name,
        value,
        [(source.start, source.end, source.written) for source in sources],
        Form.IMPORT if name is None and element.tag == "script" else form,
        is_loaded=declared_as is None,
        needs_server=element.tag == "use" or _is_module(element),
        obstacles=_without_attributes(loaders, "integrity", "crossorigin"),
    )
    if name or not (location := element.source_location):
        yield holder
    elif element.namespace is Namespace.HTML:
        start = location.start_tag.end_offset
        for left, right, url in holder.urls:
            place = start + left, start + right
            yield holder._replace(place=place, value=url, urls=[(0, len(url), url)])
    elif location.end_tag:  # In SVG, entities or CDATA may shift the offsets, so take it whole.
        place = location.start_tag.end_offset, location.end_tag.start_offset
        yield holder._replace(place=place, is_svg_text=True)
    else:
        yield holder


def _is_module(element: Element) -> bool:
    kind = (element.attr("type") or "").strip().lower()
    return element.tag == "script" and kind in ("module", "importmap")


def _refreshes(dom: Dom) -> Iterator[Holder]:
    for element in dom.select("meta[http-equiv=refresh i]"):
        content = element.attr("content") or ""
        if target := refresh_target(content):
            start = re.split(r"[\s;,]", content.strip(), maxsplit=1)[0] + "; url="
            urls = [(len(start), len(start + target), target)]
            yield Holder(_place_of(element, "content"), "content", start + target, urls)


def _declaration_of(dom: Dom, encoding: str) -> list[Span]:
    """Make a `<meta>` near the start declare the encoding, and remove any that names another."""
    edits, is_declared = [], False
    for meta in dom.select("meta:is([charset], [http-equiv=content-type i])"):
        label = meta.attr("charset") or parse_content_type(meta.attr("content") or "")[1]
        declared = webencodings.lookup(label) if label and label.isascii() else None
        if declared and declared.name != encoding:
            edits += _without_tags([meta])
        elif declared and (location := meta.source_location):
            is_declared |= location.start_tag.end_offset <= PRESCAN_BYTES
    if not is_declared and not encoding.startswith("utf-16"):
        prologue = _PROLOGUE.match(dom.html.replace("\r\n", "\n"))
        start = prologue.end() if prologue else 0  # A tag before the doctype would void it.
        for element in (*dom.tags("html"), *dom.tags("head")):
            location = element.source_location
            start = location.start_tag.end_offset if location else start
        edits.append((start, start, f'<meta charset="{encoding}">'))
    return edits


def _place_of(element: Element, attribute: str) -> Place | None:
    location = element.source_location
    span = location and location.attrs.get(attribute)
    return (span.start_offset, span.end_offset) if span else None


def _without_attributes(elements: Iterable[Element], *names: str) -> list[Span]:
    places = (_place_of(x, name) for x in elements for name in names if name in x.attrs)
    return [(*place, "") for place in places if place]


def _without_tags(elements: Iterable[Element]) -> list[Span]:
    tags = (location.start_tag for x in elements if (location := x.source_location))
    return [(tag.start_offset, tag.end_offset, "") for tag in tags]
