"""Tell whether a page says that it lists others, as a CMS's archive or search results do.

Other listings are found by their sentences, once the crawl has ended (`sinks/corpus/repeats.py`).
"""

from urllib.parse import parse_qsl, urlsplit

from turbohtml import Element, Node, Text

from ...read.cards import TITLE_LINKS, entries_around, is_other_page
from ...read.elements import HEADINGS
from ...read.html import HtmlDocument
from ...read.markup import selector
from ...read.regions import Regions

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
    if not (is_search or is_archive):
        return False
    entries = set(entries_around(_titles(root, document), root, dom.budget))
    if body.has_class("archive"):
        entries.update(root.select(".hentry"))
    others = entries | _around(root, regions, "dt")
    bodies = root.select(selector("article_body"))[:50]
    own_bodies = (x for x in bodies if others.isdisjoint([x, *x.ancestors]))
    if any(_own_text(x, others) > _MOST_OWN_TEXT for x in own_bodies):
        return False
    most = _MOST_IF_DECLARED if len(entries) > 1 else _MOST_OWN_TEXT * 2
    return is_search or (bool(entries) and _own_text(root, others) <= most)


def _around(root: Element, regions: Regions, more: str) -> set[Element]:
    """Return what is no part of a page's own text."""
    return {*regions.template, *root.select(f"{_NO_CONTENT}, {selector('hidden')}, {more}")}


def _shows_its_query(body: Element, url: str) -> bool:
    """Whether a search field holds the words that the URL asks for."""
    if not (asked := set(parse_qsl(urlsplit(url).query))):
        return False
    fields = body.select("input[type=search], :is([role=search], search) input:not([type=hidden])")
    return any((field.attr("name"), field.attr("value")) in asked for field in fields)


def _titles(root: Element, document: HtmlDocument) -> set[Element]:
    """The titles that are links to other pages of the site."""
    return {
        link
        for link in document.dom.budget.each(root.select(TITLE_LINKS))
        # The title of a forum's post links to a place in its thread.
        if "#" not in (href := link.attr("href") or "#") and document.regions.is_own(link)
        if is_other_page(document.urls.get(href, ""), document.body.url)
    }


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
