"""Turn a page's main content into Markdown that, rendered, says what a browser shows.

`visible` takes out what no reader sees, `manuals` or `main_content` what is not the content, and
`writer` writes the rest.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ...model.errors import TooComplexError
from ...model.facts import Anchor
from ...model.urls import resolve
from ...read.dom import Dom
from ...read.html import HtmlDocument
from ...read.resolver import Resolver
from ..main_content import keep_main_content
from ..main_content.declared import declared_by
from ..main_content.listing import extract_listing
from .manuals import content_of_manual, is_manual, restyle
from .visible import keep_visible
from .writer import Writer

if TYPE_CHECKING:
    from bs4 import BeautifulSoup

_MAX_TAGS_AND_LINES = 500_000
_MAIN_MARK, _DROP_MARK = "data-webcrawler-main", "data-webcrawler-drop"


def extract_markdown(document: HtmlDocument) -> None:
    dom, options = document.dom, document.plan.options
    extract_listing(document)  # Always, so that an export can be `indexable`.
    if options.main or options.drop:
        dom = _marked(document.soup, dom, options.main, options.drop)
    facts, url = document.facts, document.body.url
    facts.markdown, facts.markdown_anchors = convert_document(dom, url, options.plain_links)


def to_markdown(
    html: str,
    url: str,
    *,
    main: str | None = None,
    drop: Sequence[str] = (),
    plain_links: bool = False,
) -> str:
    """The main content of a page as Markdown.

    Whatever the selector `main` matches replaces the automatic choice and is kept whole, but for
    what is hidden, permalink marks and whatever a selector in `drop` matches.
    """
    return convert_html(html, url, main, drop, plain_links)[0]


def convert_html(
    html: str, url: str, main: str | None, drop: Sequence[str], plain_links: bool
) -> tuple[str, list[Anchor]]:
    dom = Dom(html.encode(errors="replace").decode())  # Without lone surrogates.
    if main or drop:
        from ...read.soup import BudgetedSoup

        dom = _marked(BudgetedSoup(dom.html, dom.budget), dom, main, drop)
    return convert_document(dom, resolve(None, url) or url, plain_links)


def _marked(soup: BeautifulSoup, dom: Dom, main: str | None, drop: Sequence[str]) -> Dom:
    """Return the page with the user's selections noted in attributes."""
    for mark, selector in [(_MAIN_MARK, main), *((_DROP_MARK, selector) for selector in drop)]:
        for tag in soup.select(selector) if selector else ():
            tag[mark] = ""
    return Dom(soup.decode(), dom.budget)


def convert_document(dom: Dom, url: str, plain_links: bool) -> tuple[str, list[Anchor]]:
    """Return the Markdown and its anchors. Changes the tree."""
    if dom.html.count("<") + dom.html.count("\n") > _MAX_TAGS_AND_LINES:
        raise TooComplexError(f"the page has more than {_MAX_TAGS_AND_LINES:,} tags and lines")
    if (body := dom.tree.find("body")) is None:  # A frameset.
        return "", []
    writer = Writer(Resolver(dom, url).base, dom.budget, plain_links)
    outermost = f"[{_MAIN_MARK}]:not([{_MAIN_MARK}] *)"
    chosen = [body] if body.closest(f"[{_MAIN_MARK}]") else body.select(outermost)
    declared = declared_by(dom)
    body.remove(f"[{_DROP_MARK}]")
    keep_visible(body, dom.budget, chosen)
    if is_manual(body):
        restyle(body, dom.budget)
        chosen = chosen or content_of_manual(body)
    if not chosen:
        keep_main_content(body, declared, dom.budget)
    for root in chosen or [body]:
        if _DROP_MARK not in root.attrs:
            writer.write(root)
    return writer.layout.text(), writer.layout.anchors
