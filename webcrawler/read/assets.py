"""Finding the assets that a page loads. Checks, archives and mirrors all use this one list."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from turbohtml import Element

from .budget import Budget
from .css import css_urls
from .dom import Dom
from .modules import imported_urls, mapped_urls
from .resolver import INVALID, Resolver
from .spans import Span

Scanner = Callable[[str, Budget], Iterator[Span]]

_SRCSET_CANDIDATE = re.compile(r"([^\s,](?:,*+[^\s,]++)*+)(?:,++|[^,]*+)")
_LOADING_RELATION = re.compile(
    r"(?<!\S)(stylesheet|(\S+-)?icon|apple-touch-\S+|(module)?preload|prefetch|manifest)(?!\S)"
)
_PREVIEW_IMAGE = re.compile(r"og:image(:url|:secure_url)?|twitter:image(:src)?")


class Source(NamedTuple):
    """A URL as written in an attribute or, if `attribute` is None, in the element's text."""

    element: Element
    attribute: str | None
    start: int
    end: int
    written: str
    declared_as: str | None = None  # Its role, such as "canonical", if browsers don't load it.


def one_url(value: str, budget: Budget) -> Iterator[Span]:
    yield 0, len(value), value


def srcset_urls(value: str, budget: Budget) -> Iterator[Span]:
    return ((*match.span(1), match[1]) for match in budget.each(_SRCSET_CANDIDATE.finditer(value)))


_SRC: dict[str, Scanner] = {"src": one_url}
_SVG_HREF: dict[str, Scanner] = {"href": one_url, "xlink:href": one_url}
_LAZY_SRC: dict[str, Scanner] = dict.fromkeys(("data-src", "data-lazy-src"), one_url)
_SRCSETS: dict[str, Scanner] = dict.fromkeys(
    ("srcset", "data-srcset", "data-lazy-srcset"), srcset_urls
)
_ATTRIBUTES: dict[str, dict[str, Scanner]] = {
    "img": _SRC | _LAZY_SRC | _SRCSETS,
    "source": _SRC | _LAZY_SRC | _SRCSETS,
    "video": _SRC | _LAZY_SRC | {"poster": one_url, "data-poster": one_url},
    "audio": _SRC | _LAZY_SRC,
    "track": _SRC,
    "embed": _SRC,
    "input": _SRC,
    "object": {"data": one_url},
    "script": _SRC | _SVG_HREF,
    "link": {"href": one_url, "imagesrcset": srcset_urls},
    "meta": {"content": one_url},
    "style": {},
    "image": _SVG_HREF,
    "use": _SVG_HREF,
    "feImage": _SVG_HREF,
}
_TAGS_WITH_BACKGROUND = {"body", "table", "thead", "tbody", "tfoot", "tr", "td", "th"}
_SCRIPT_TYPES: dict[str, Scanner] = {"module": imported_urls, "importmap": mapped_urls}


def sources_in(dom: Dom, with_modules: bool = False, with_frames: bool = False) -> Iterator[Source]:
    """Yield what a browser would load for a page or an SVG file, and what the page declares.

    Frames are normally crawled as links. `with_frames` is for a copy, which needs them even past
    the crawl's limits.
    """
    budget = dom.budget
    for element in budget.each(dom.tree.iter_elements(_ATTRIBUTES)):
        tag, get, declared_as = element.tag, element.attr, None
        if tag in ("link", "meta", "input") and not _is_loaded(element):
            declared_as = declared_role(element)
            if declared_as is None:
                continue
        for name, scan in _ATTRIBUTES[tag].items():
            for span in scan(value, budget) if (value := get(name)) else ():
                # A script fills in such a pattern as `a_{width}.png` before it loads it.
                if not (name.startswith("data-") and "{" in span[2]):
                    yield Source(element, name, *span, declared_as)
        if scan_text := _text_scanner(element, with_modules):
            yield from (Source(element, None, *span) for span in scan_text(element.text, budget))
    for element in dom.select('[style*="("], [background]'):
        for span in css_urls(element.attr("style") or "", budget):
            yield Source(element, "style", *span)
        if element.tag in _TAGS_WITH_BACKGROUND and (value := element.attr("background")):
            yield Source(element, "background", 0, len(value), value)
    # Few pages have frames. `find` uses the tag index, where this selector walks the whole tree.
    if with_frames and any(map(dom.tree.find, ("iframe", "frame"))):
        for element in dom.select("iframe[src], frame[src]"):
            yield Source(element, "src", 0, len(value := element.attr("src") or ""), value)


def images_of(dom: Dom, resolver: Resolver) -> dict[str, str]:
    """Return one URL for each `<img>`. Beside a lazy source, `src` is only a placeholder."""
    names = (*_LAZY_SRC, "data-srcset", "data-lazy-srcset", "src", "srcset")
    images = {}
    for element in dom.tags("img"):
        urls = (
            source_url(written, resolver)
            for name in names
            for _, _, written in _ATTRIBUTES["img"][name](element.attr(name) or "", dom.budget)
            if not (name.startswith("data-") and "{" in written)
        )
        if url := next((url for url in urls if url not in ("", INVALID)), None):
            images[url] = "<img>"
    return images


def source_url(written: str, resolver: Resolver) -> str:
    """As `Resolver.crawlable`, but a source that is empty or only a fragment loads nothing."""
    start = written.lstrip()[:5].lower()
    return "" if start[:1] in ("", "#") or start == "data:" else resolver.crawlable(written)


def _is_loaded(element: Element) -> bool:
    if element.tag == "input":
        return (element.attr("type") or "").lower() == "image"
    if element.tag != "link":
        return False
    is_search_engine = element.attr("type") == "application/opensearchdescription+xml"
    return is_search_engine or bool(_LOADING_RELATION.search((element.attr("rel") or "").lower()))


def declared_role(element: Element) -> str | None:
    """Return the role of a URL that is meant for search engines, feed readers or link previews."""
    get = element.attr
    if element.tag == "meta":
        name = (get("property") or get("name") or "").lower()
        return name if _PREVIEW_IMAGE.fullmatch(name) else None
    relations = (get("rel") or "").lower().split() if element.tag == "link" else ()
    if "alternate" in relations:
        return "hreflang" if get("hreflang") else "alternate"
    return "canonical" if "canonical" in relations else None


def _text_scanner(element: Element, with_modules: bool) -> Scanner | None:
    if element.tag == "style":
        return css_urls if (element.attr("type") or "").lower() in ("", "text/css") else None
    if element.tag == "script" and with_modules:
        return _SCRIPT_TYPES.get((element.attr("type") or "").strip().lower())
    return None
