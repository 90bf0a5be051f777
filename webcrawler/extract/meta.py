"""Who wrote a page and when, its site's name and its picture.

What the page declares comes first: schema.org items, then `<meta>` tags. Failing those, its byline.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from html import unescape
from itertools import chain
from typing import Any

from ..model.urls import path_of
from ..read.html import HtmlDocument
from ..read.links import collapse
from ..read.resolver import INVALID
from .byline import Byline, as_date, as_name
from .structured import Item, is_a, json_ld_items, listed, microdata_items

MAX_TEXT_LENGTH = 300
MAX_URL_LENGTH = 4096

# The types of item that can stand for a page, best first. A review or a comment is only on it.
_OWN_TYPES = [
    r"\w*(Article|Posting)|Blog[pP]ost|Recipe|Question|Report|HowTo|APIReference",
    r"\w*Page|CreativeWork|Review|Dataset|\w*Episode",
]
_AUTHOR_TAGS = "citation_author author article:author dc.creator dcterms.creator parsely-author"
_AUTHOR_TAGS += " sailthru.author article:author_name og:article:author byl"
_PUBLISHED_TAGS = "article:published_time og:article:published_time og:published_time datepublished"
_PUBLISHED_TAGS += " citation_publication_date citation_date dcterms.issued dc.date.issued"
_PUBLISHED_TAGS += " dcterms.created dc.date.created parsely-pub-date sailthru.date pubdate"
_PUBLISHED_TAGS += " publishdate publish_date publish-date date dc.date dcterms.date"
_MODIFIED_TAGS = "article:modified_time og:updated_time datemodified dcterms.modified"
_MODIFIED_TAGS += " dc.date.modified last-modified revised"
_IMAGE_TAGS = "og:image og:image:secure_url og:image:url twitter:image twitter:image:src"
_DAY_IN_PATH = re.compile(r"/(\d{4}[/-]\d\d[/-]\d\d)[/-]")


def extract_meta(document: HtmlDocument) -> None:
    page, byline = _Declared(document), Byline(document.dom)
    site_name = _first(collapse(name, MAX_TEXT_LENGTH) for name in page.site_names())
    declared = list(filter(None, map(_joined, page.authors())))
    # Many sites declare themselves as the author of every page, and show the real one.
    people = (name for name in declared if name.casefold() != (site_name or "").casefold())
    published = chain(page.values("datePublished"), page.tags(_PUBLISHED_TAGS))
    published = chain(published, page.values("dateCreated"), byline.dates(of_change=False))
    in_address = _DAY_IN_PATH.findall(path_of(document.body.url))
    modified = chain(page.values("dateModified"), page.tags(_MODIFIED_TAGS))
    facts = document.facts
    facts.author = _first(chain(people, map(as_name, byline.authors()), declared))
    facts.published = _first(map(as_date, chain(published, in_address)))
    facts.modified = _first(map(as_date, chain(modified, byline.dates(of_change=True))))
    facts.site_name = site_name
    facts.image = _first(_url(written, document) for written in page.images())


class _Declared:
    def __init__(self, document: HtmlDocument) -> None:
        sources = json_ld_items(document.dom), microdata_items(document)
        self._items = [*chain(*sources)]
        self._by_id = {x["@id"]: x for x in _nodes(self._items) if isinstance(x.get("@id"), str)}
        self._own = [item for types in _OWN_TYPES for x in sources for item in self._main(x, types)]
        self._tags: defaultdict[str, list[str]] = defaultdict(list)
        for meta in document.dom.tags("meta"):
            for name in {meta.attr(key) or "" for key in ("name", "property", "http-equiv")}:
                self._tags[name.strip().lower()].append(meta.attr("content") or "")

    def values(self, name: str) -> Iterator[str]:
        for item in self._own:
            yield from self._texts(item.get(name), "@value")

    def tags(self, names: str) -> Iterator[str]:
        return chain.from_iterable(self._tags[name] for name in names.split())

    def authors(self) -> Iterator[Iterable[str]]:
        for item in self._own:
            yield self._texts(item.get("author") or item.get("creator"), "name")
        yield from map(self.tags, _AUTHOR_TAGS.split())

    def site_names(self) -> Iterator[str]:
        yield from self.tags("og:site_name")
        yield from self._texts([x for x in _nodes(self._items) if is_a(x, "WebSite")], "name")
        for item in self._own:
            yield from self._texts(item.get("publisher"), "name")
        yield from self.tags("application-name")

    def images(self) -> Iterator[str]:
        yield from self.tags(_IMAGE_TAGS)
        for item in *self._own, *(x for x in self._items if is_a(x, "Product")):
            image = item.get("image") or item.get("primaryImageOfPage") or item.get("thumbnailUrl")
            yield from self._texts(image, "contentUrl", "url")

    def _main(self, items: list[Item], types: str) -> list[Item]:
        inner = [x for item in items for x in listed(item.get("mainEntity")) if isinstance(x, dict)]
        found = [item for item in (*items, *inner) if is_a(item, types)]
        # Several with headlines of their own are a list of other pages.
        headlines = {str(item["headline"]) for item in found if "headline" in item}
        return found if len(headlines) < 3 else [x for x in found if "mainEntityOfPage" in x][:1]

    def _texts(self, value: Any, *names: str) -> Iterator[str]:
        """Yield each value that is text, and of each that is an item, the first of `names`."""
        for one in listed(value):
            if isinstance(one, dict):
                one = self._by_id.get(str(one.get("@id")), {}) | one
                one = _first(chain.from_iterable(listed(one.get(name)) for name in names))
            if isinstance(one, dict):  # A text with its language.
                one = one.get("@value")
            if isinstance(one, str):
                yield unescape(one)


def _nodes(value: Any) -> Iterator[Item]:
    """Yield the items at any depth, less those that only point to another."""
    for one in listed(value):
        if isinstance(one, dict):
            yield from _nodes(list(chain.from_iterable(map(listed, one.values()))))
            if one.keys() - {"@id", "@type"}:
                yield one


def _joined(names: Iterable[str]) -> str:
    return ", ".join(dict.fromkeys(filter(None, map(as_name, names))))[:MAX_TEXT_LENGTH]


def _url(written: str, document: HtmlDocument) -> str | None:
    url = document.resolver.absolute(written) if 0 < len(written.strip()) < MAX_URL_LENGTH else ""
    return None if url == INVALID else url


def _first(values: Iterable[Any]) -> Any:
    return next(filter(None, values), None)
