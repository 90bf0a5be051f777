"""What a page refers to, and what can be referred to in it: link texts, assets and anchors."""

import re

from turbohtml import Element

from ..options import Needs
from ..page import Page
from ..records import References
from ..urls import hide_password
from .document import Document
from .links import INVALID, Resolver, header_link, link_elements, path_part, written_links

MAX_TEXT_LENGTH = 200

_ASSET_ATTRIBUTES = {
    "img": ("src", "srcset"),
    "source": ("src", "srcset"),
    "script": ("src",),
    "link": ("href",),
    "video": ("src", "poster"),
    "audio": ("src",),
    "track": ("src",),
    "embed": ("src",),
    "object": ("data",),
    "input": ("src",),
}
_ASSET_RELATIONS = re.compile(r"stylesheet|icon|preload|manifest", re.IGNORECASE)
_SRCSET_CANDIDATE = re.compile(r"([^\s,](?:,*+[^\s,]++)*+)(?:,++|[^,]*+)")


def collapse(text: str, limit: int) -> str:
    return " ".join(text[: 50 * limit].split())[:limit]


def shown(invalid_url: str) -> str:
    text = hide_password(collapse(invalid_url, MAX_TEXT_LENGTH))
    return text.replace("\0", "\ufffd")  # SQLite's JSON functions would end the text there.


def link_text(element: Element) -> str:
    if words := element.text.split(None, MAX_TEXT_LENGTH):
        return " ".join(words)[:MAX_TEXT_LENGTH]
    get = (element.select_one("img[alt]") or element).attr
    return collapse(get("alt") or get("aria-label") or get("title") or "", MAX_TEXT_LENGTH)


def read_references(
    page: Page, document: Document, resolver: Resolver, needs: Needs
) -> tuple[list[str], dict[str, str], References]:
    """Return a page's links, those that are no URL, and whatever else this crawl needs."""
    links, invalid, mentions = _links(page, document, resolver, needs)
    found = References()
    if needs.images:
        found = References(assets=images_of(document, resolver))
    elif needs.references:
        found = References(mentions, anchors_of(document), *assets_of(document, resolver))
    return links, invalid, found


def _links(
    page: Page, document: Document, resolver: Resolver, needs: Needs
) -> tuple[list[str], dict[str, str], list[tuple[int, str, str]]]:
    """Return the links, those that are no URL, and each mention of a link if that is needed."""
    from_header = {target: Element("meta")} if (target := header_link(page.headers)) else {}
    elements = link_elements(document) if needs.references else None
    hrefs = [*(written_links(document) if elements is None else elements), *from_header]
    urls = resolver.crawlable_by_path(document.budget.each(hrefs))
    distinct = dict.fromkeys(urls.values())
    links = [url for url in distinct if url and url != INVALID]
    invalid, mentions = {}, []
    if elements is not None or INVALID in distinct:
        numbers = {url: number for number, url in enumerate(links)} if needs.references else {}
        elements = link_elements(document) if elements is None else elements
        for href, element in document.budget.each((elements | from_header).items()):
            if (url := urls[path_part(href)]) in numbers:
                fragment = href.partition("#")[2]
                mentions.append((numbers[url], fragment, link_text(element)))
            elif url == INVALID:
                invalid[shown(href)] = link_text(element)
    return links, invalid, mentions


def anchors_of(document: Document) -> list[str]:
    anchors = {element.attr("id"): None for element in document.select("[id]")}
    anchors |= {element.attr("name"): None for element in document.select("a[name]")}
    return list(filter(None, anchors))


def assets_of(document: Document, resolver: Resolver) -> tuple[dict[str, str], dict[str, str]]:
    """Return what a browser would load for the page, and the sources that are no URL."""
    assets, invalid = {}, {}
    for element in document.budget.each(document.tree.iter_elements(_ASSET_ATTRIBUTES)):
        tag, get = element.tag, element.attr
        if tag == "link" and not _ASSET_RELATIONS.search(get("rel") or ""):
            continue
        for name in _ASSET_ATTRIBUTES[tag]:
            for source in _srcset(get(name)) if name == "srcset" else (get(name),):
                if (url := _source_url(source, resolver)) and url not in assets:
                    assets[url] = collapse(get("alt") or "", MAX_TEXT_LENGTH) or f"<{tag}>"
                elif source and not url and resolver.absolute(source) == INVALID:
                    invalid[shown(source)] = f"<{tag}>"
    return assets, invalid


def canonical_of(document: Document, resolver: Resolver) -> str | None:
    links = document.select("link[rel~=canonical i]")
    return next(filter(None, (_source_url(link.attr("href"), resolver) for link in links)), None)


def images_of(document: Document, resolver: Resolver) -> dict[str, str]:
    """Return one URL for each `<img>`: its `src`, or failing that what lazy loading would use."""
    images = {}
    for element in document.tags("img"):
        get = element.attr
        sources = [get("src"), get("data-src"), *_srcset(get("srcset"))]
        urls = (_source_url(source, resolver) for source in sources + _srcset(get("data-srcset")))
        if url := next(filter(None, urls), None):
            images[url] = "<img>"
    return images


def _srcset(value: str | None) -> list[str | None]:
    return _SRCSET_CANDIDATE.findall(value) if value else []


def _source_url(source: str | None, resolver: Resolver) -> str | None:
    if not source or source.lstrip()[:1] in ("", "#"):
        return None
    url = resolver.crawlable(source)
    return None if url in ("", INVALID) else url
