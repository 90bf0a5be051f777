"""The links of a page, as a browser finds them."""

import re
from collections.abc import Iterator, Mapping
from itertools import repeat
from typing import cast

from turbohtml import Element, Namespace

from ..model.headers import header_links
from ..model.urls import from_header, hide_password, resolve
from .dom import Dom
from .encoding import choose_encoding, decode
from .resolver import INVALID, Resolver

MAX_TEXT_LENGTH = 200

_META_REFRESH = "meta[http-equiv=refresh i]"
_LINK_ELEMENTS = f"a, area, frame, iframe, {_META_REFRESH}"
_FRAMES_AND_MAPS = ("area", "frame", "iframe")
_MAX_SRCDOC_NESTING = 5
_PAGING = frozenset({"next", "prev", "previous"})
_REFRESH = re.compile(r"\s*[\d.]+(?=[\s;,])\s*[;,]?\s*(?:url\s*=\s*)?(.*)", re.I | re.S)
# A longer wait is a page that is meant to be read, such as one whose session runs out.
_SOON = re.compile(r"\s*+(?:10|\d)(?!\d)")


def extract_links(html: str | bytes, base_url: str) -> list[str]:
    """Return a page's absolute http(s) links, without fragments or repeats, in document order.

    They come from `a`, `area`, `frame`, `iframe` and meta refresh, and `<base>` is honoured.
    Those of `<link rel=next>` and `<link rel=prev>` come last.
    """
    url = resolve(None, base_url)
    if url is None:
        raise ValueError(f"base_url must be an absolute URL, not {base_url!r}")
    encoding = "utf-8"
    if isinstance(html, bytes):
        encoding = choose_encoding(html)
        html = decode(html, encoding)
    dom = Dom(html)
    links = map(Resolver(dom, url, encoding).absolute, [*written_links(dom)[0], *paging_links(dom)])
    return list(dict.fromkeys(link for link in links if link not in ("", INVALID)))


def written_links(dom: Dom) -> tuple[list[str], list[Element]]:
    """Return the links as written and their elements, in document order and with repeats."""
    tree = dom.tree
    has_svg_links = tree.find("svg") and tree.select_one("svg a")
    if has_svg_links or any(map(tree.find, _FRAMES_AND_MAPS)) or tree.select_one(_META_REFRESH):
        found = list(_links_of_all_kinds(dom, _MAX_SRCDOC_NESTING))
        hrefs, elements = [href for href, _ in found], [element for _, element in found]
    else:  # Most pages have only `<a>`, and need no loop in Python.
        elements = tree.find_all("a")
        hrefs = list(map(Element.attr, dom.budget.each(elements), repeat("href")))
    if None in hrefs:
        elements = [x for x, href in zip(elements, hrefs, strict=True) if href is not None]
        hrefs = [href for href in hrefs if href is not None]
    return cast("list[str]", hrefs), elements


def _links_of_all_kinds(dom: Dom, nesting: int) -> Iterator[tuple[str | None, Element]]:
    for element in dom.select(_LINK_ELEMENTS):
        get = element.attr
        if element.tag in ("a", "area"):
            in_svg = element.namespace is Namespace.SVG and get("href") is None
            yield get("xlink:href" if in_svg else "href"), element
        elif element.tag == "meta":
            yield refresh_target(get("content") or ""), element
        elif element.tag == "iframe" and nesting and (markup := get("srcdoc")) is not None:
            # A browser shows this in place of `src`. It has the page's base, unless it sets one.
            inner = Dom(markup, dom.budget)
            base = inner.tree.select_one("base[href]")
            for href, link in _links_of_all_kinds(inner, nesting - 1):
                yield (base and href and resolve(base.attr("href"), href)) or href, link
        else:
            yield get("src") or None, element


def paging_links(dom: Dom, header: str = "", url: str = "") -> dict[str, Element]:
    """Return the links to the next and the previous page, in `<link>` or in a `Link` header."""
    in_header = (
        Element("link", {"href": link.url, "rel": " ".join(link.relations)})
        for link in header_links(header, url)
    )
    return {
        href: link
        for link in (*dom.tags("link"), *in_header)
        if _PAGING.intersection((link.attr("rel") or "").lower().split())
        and (href := link.attr("href"))
    }


def link_text(element: Element) -> str:
    if words := element.text.split(None, MAX_TEXT_LENGTH):
        return " ".join(words)[:MAX_TEXT_LENGTH]
    get = (element.select_one("img[alt]") or element).attr
    name = get("alt") or get("aria-label") or get("title") or ""
    return collapse(f"<link rel={get('rel')}>" if element.tag == "link" else name, MAX_TEXT_LENGTH)


def collapse(text: str, limit: int) -> str:
    return " ".join(text[: 50 * limit].split())[:limit]


def shown(invalid_url: str) -> str:
    text = hide_password(collapse(invalid_url, MAX_TEXT_LENGTH))
    return text.replace("\0", "\ufffd")  # SQLite's JSON functions would end the text there.


def header_link(headers: Mapping[str, str]) -> str | None:
    """Return where a `Refresh` header leads, as written."""
    return refresh_target(from_header(value)) if (value := headers.get("refresh")) else None


def forwarding_target(dom: Dom, header: str | None = None) -> str | None:
    """Return where a refresh, in the page or in its header, soon takes a visitor."""
    element = dom.tree.select_one(_META_REFRESH)
    content = from_header(header) if header else (element and element.attr("content")) or ""
    return refresh_target(content) if _SOON.match(content) else None


def refresh_target(content: str) -> str | None:
    refresh = _REFRESH.match(content)
    if refresh is None or not (target := refresh[1]):
        return None
    return target[1:].partition(target[0])[0] if target[0] in "'\"" else target
