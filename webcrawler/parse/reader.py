"""From HTML to the records of a page, doing only what this crawl needs."""

import hashlib

from turbohtml import Element, Namespace

from ..options import Needs, Options
from ..page import Page
from ..records import Content, Leads, References
from . import references
from .directives import NOFOLLOW, NOINDEX, meta_directives
from .document import Document, expand_empty_elements
from .encoding import XHTML
from .links import INVALID, Resolver, header_link, link_elements, path_part, written_links

MAX_TITLE_LENGTH = 4096
APP_SHELL_TEXT = 200  # Bytes of visible text: room for "You need to enable JavaScript".


class Reader:
    def __init__(self, options: Options, needs: Needs, agent: str) -> None:
        self._options = options
        self._needs = needs
        self._agent = agent

    def read(self, page: Page, html: str, encoding: str, is_row: bool) -> None:
        """Add to what the response's head has said. Raises `TooComplexError`."""
        options, needs = self._options, self._needs
        if page.content_type == XHTML:
            html = expand_empty_elements(html)
        document = Document(html)
        page.title = _title(document)
        kept_html = html if needs.html else None
        if page.error is not None:  # An error page's links are not the site's.
            page.html = kept_html
            return

        resolver = Resolver(document, page.url, encoding, options.ignore_params)
        links, invalid_links, mentions = self._links(page, document, resolver)
        canonical, found = None, References()
        if needs.references:
            canonical = references.canonical_of(document, resolver)
            anchors = references.anchors_of(document)
            found = References(mentions, anchors, *references.assets_of(document, resolver))
        elif needs.images:
            found = References(assets=references.images_of(document, resolver))
        may_be_shell = links in ([], [page.url]) and document.tree.find("script") is not None
        text = _visible_text(document) if needs.digest or may_be_shell else b""
        directives = meta_directives(document, self._agent)
        markdown = self._select(page, document) if is_row else None

        page.html, page.links = kept_html, links
        page.references = found
        page.leads = Leads(page.leads.nofollow or bool(directives & NOFOLLOW), invalid_links)
        page.content = Content(
            parsed=True,
            noindex=page.content.noindex or bool(directives & NOINDEX),
            app_shell=may_be_shell and len(text) < APP_SHELL_TEXT,
            canonical=canonical,
            digest=hashlib.sha256(text).hexdigest()[:32] if text else None,
            markdown=markdown,
        )

    def _links(
        self, page: Page, document: Document, resolver: Resolver
    ) -> tuple[list[str], dict[str, str], list[tuple[int, str, str]]]:
        """Return the links, those that are no URL, and each mention of a link if that is needed."""
        from_header = {target: Element("meta")} if (target := header_link(page.headers)) else {}
        elements = link_elements(document) if self._needs.references else None
        hrefs = [*(written_links(document) if elements is None else elements), *from_header]
        urls = resolver.crawlable_by_path(document.budget.each(hrefs))
        distinct = dict.fromkeys(urls.values())
        links = [url for url in distinct if url and url != INVALID]
        invalid, mentions = {}, []
        if elements is not None or INVALID in distinct:
            numbers = (
                {url: number for number, url in enumerate(links)} if self._needs.references else {}
            )
            elements = link_elements(document) if elements is None else elements
            for href, element in document.budget.each((elements | from_header).items()):
                if (url := urls[path_part(href)]) in numbers:
                    fragment = href.partition("#")[2]
                    mentions.append((numbers[url], fragment, references.link_text(element)))
                elif url == INVALID:
                    invalid[references.shown(href)] = references.link_text(element)
        return links, invalid, mentions

    def _select(self, page: Page, document: Document) -> str | None:
        """Fill in the user's fields, and return the Markdown, which uses the tree up."""
        options = self._options
        has_selectors = options.wants_markdown and bool(options.main or options.drop)
        if options.fields or has_selectors:
            from .soup import BudgetedSoup, select_fields

            soup = BudgetedSoup(document.html, document.budget)
            page.fields = select_fields(soup, options.fields)
        if not options.wants_markdown:
            return None
        from .markdown import convert_document, marked

        if has_selectors:
            document = marked(soup, document, options.main, options.drop)
        return convert_document(document, page.url)


def _title(document: Document) -> str | None:
    for element in document.tags("title"):
        if element.namespace is Namespace.HTML and not element.closest("svg"):
            return references.collapse(element.text, MAX_TITLE_LENGTH) or None
    return None


def _visible_text(document: Document) -> bytes:
    """Without white space. Stored digests are of this, so it must stay as it is."""
    return document.text_without("script, style, [hidden]").encode().translate(None, b" \t\n\r\f")
