"""Tell whether a page only lists or repeats others, as an archive or a page of search results does.

A listing has entries, each a title that links to another page of the site, and hardly any text
outside them. In doubt a page is not one, since a listing is left out of the corpus.
"""

from urllib.parse import parse_qsl, urlsplit

from turbohtml import Element, Node, Text

from ...model.wording import DATE
from ...read.cards import ENTRY, TITLE_LINKS, entries_around, is_other_page
from ...read.elements import ANY_HEADING, HEADINGS
from ...read.html import HtmlDocument
from ...read.markup import selector
from ...read.regions import Regions
from ..structured import is_a, json_ld_items
from .declared import PRODUCT_TYPES

_ITEM_LINKS = "li:has(time) a[href], li > span + a[href], dt + dd > a[href]:only-child"
_NO_CONTENT = "form, script, style, noscript, svg, button"
_MOST_OWN_TEXT = 120  # Characters, outside entries, links and headings.
_MOST_IF_DECLARED = 600  # An archive may describe its tag or its author.


def extract_listing(document: HtmlDocument) -> None:
    """Call this before the tree is changed."""
    document.facts.is_listing = _is_listing(document)


def _is_listing(document: HtmlDocument) -> bool:
    dom, regions = document.dom, document.regions
    if (body := dom.tree.find("body")) is None:
        return False
    if body.closest(selector("generated_page")):
        return True
    root = body.select_one(selector("main")) or body
    if body.select_one(selector("generated_index")):
        return _own_text(root, _around(root, regions, "table, li")) <= _MOST_IF_DECLARED

    is_search = _shows_its_query(body, document.body.url)
    is_archive = body.matches(selector("archive")) and not body.matches(selector("single_post"))
    is_declared = is_search or is_archive
    entries = set(entries_around(_titles(root, document), root, dom.budget))
    if body.has_class("archive") and is_declared:
        entries.update(root.select(".hentry"))
    if not entries and not is_search:
        return False
    things = json_ld_items(dom)
    if not is_declared and any(is_a(thing, *PRODUCT_TYPES) for thing in things):
        return False
    is_declared |= any(is_a(thing, "CollectionPage", "SearchResultsPage") for thing in things)
    others = entries | _around(root, regions, "dt")
    marks = root.select(selector("article_body"))[:50]
    if any(_is_own_article(mark, others, is_declared) for mark in marks):
        return False
    if is_search:
        return True
    own = _own_text(root, others)
    if is_declared:
        return own <= (_MOST_IF_DECLARED if len(entries) > 1 else _MOST_OWN_TEXT * 2)
    # Cards without dates are more likely a manual's way in, or the features of a product.
    is_in_article = any(h1.closest(ENTRY) not in (None, *entries) for h1 in root.select("h1")[:1])
    return sum(map(_is_dated, entries)) > 1 and own <= (0 if is_in_article else _MOST_OWN_TEXT)


def _around(root: Element, regions: Regions, more: str) -> set[Element]:
    """Return what is no part of a page's own text."""
    return {*regions.template, *root.select(f"{_NO_CONTENT}, {selector('hidden')}, {more}")}


def _is_own_article(mark: Element, others: set[Element], is_declared: bool) -> bool:
    """Whether this body is no entry's, and is more than a wrapper of entries, however short."""
    if not others.isdisjoint([mark, *mark.ancestors]):
        return False
    if is_declared:
        return _own_text(mark, others) > _MOST_OWN_TEXT
    return _own_text(mark, others) > 0 or others.isdisjoint(mark.select("*"))


def _shows_its_query(body: Element, url: str) -> bool:
    """Whether a search field holds the words that the URL asks for."""
    if not (asked := set(parse_qsl(urlsplit(url).query))):
        return False
    fields = body.select("input[type=search], :is([role=search], search) input:not([type=hidden])")
    return any((field.attr("name"), field.attr("value")) in asked for field in fields)


def _titles(root: Element, document: HtmlDocument) -> set[Element]:
    """The headings, and the dated items of lists, that are links to other pages of the site."""
    titles = set()
    for link in document.dom.budget.each(root.select(f"{TITLE_LINKS}, {_ITEM_LINKS}")):
        if not (words := link.text.strip()) or link.closest(_NO_CONTENT):
            continue
        heading = link.closest(ANY_HEADING) or link.select_one(ANY_HEADING)
        title = heading or link.closest("li, dd")
        if title is None or not (heading or _is_dated(title)) or not document.regions.is_own(link):
            continue
        if not heading and title.select_one(f"{ANY_HEADING}, p, li"):
            continue
        # The title of a forum's post links to a place in its thread.
        href = link.attr("href") or "#"
        is_elsewhere = "#" not in href and is_other_page(
            document.urls.get(href, ""), document.body.url
        )
        is_own = title.tag == "h1" and (document.title or "").startswith(words)
        is_all_of_it = len("".join(title.text.split())) < len(words) * 2 + 20 * (not heading)
        if is_all_of_it and not is_own and is_elsewhere:
            titles.add(title)
    return titles


def _is_dated(entry: Element) -> bool:
    if entry.matches(".hentry, .h-entry") or entry.select_one("time"):
        return True
    before = (node for node in entry.previous_siblings if isinstance(node, Element))
    holder = next(before, entry) if entry.tag == "dd" else entry  # The term is the date.
    return any(len(text) < 40 and DATE.search(text) for text in holder.stripped_strings)


def _own_text(root: Element, others: set[Element]) -> int:
    """Count the characters outside `others`, links and headings, as far as the count matters."""
    size, waiting = 0, list[Node]([root])
    while waiting and size <= _MOST_IF_DECLARED:
        node = waiting.pop()
        if isinstance(node, Text):
            size += len(" ".join(node.data.split()).encode())  # A Chinese sign counts as three.
        elif isinstance(node, Element) and node not in others:
            is_label = node.tag in HEADINGS or (node.tag == "a" and "href" in node.attrs)
            waiting += () if is_label else node
    return size
