"""From HTML to the attributes of a page, doing only what this crawl needs."""

from collections.abc import Iterable

from selectolax.lexbor import LexborHTMLParser

from ..errors import CrawlError
from ..options import Needs, Options
from ..page import Page
from . import details
from .document import expand_empty_elements, make_safe, parse_html
from .encoding import XHTML
from .links import INVALID, Resolver, link_elements
from .scope import self_feeding
from .urls import WEB_SCHEMES, clean, resolve

APP_SHELL_TEXT = 200  # Bytes of visible text: room for "You need to enable JavaScript".


class Reader:
    def __init__(self, options: Options, needs: Needs, agent: str) -> None:
        self._options = options
        self._needs = needs
        self._agent = agent

    def read(self, page: Page, html: str, encoding: str, is_row: bool) -> None:
        options, needs, facts = self._options, self._needs, page.facts
        if page.content_type == XHTML:
            html = expand_empty_elements(html)
        if needs.html:
            page.html = html
        try:
            tree = parse_html(html)
        except ValueError as error:
            raise CrawlError(str(error)) from None
        page.title = details.title_of(tree)
        if page.error is not None:  # An error page's links are not the site's.
            return

        facts.parsed = True
        self.obey(page, details.meta_directives(tree, self._agent))
        resolver = Resolver(tree, page.url, encoding, options.ignore_params)
        self._read_links(page, tree, resolver)
        if needs.references:
            facts.anchors = details.anchors_of(tree)
            details.read_assets(tree, resolver, facts)
        elif needs.resources == "images":
            facts.assets = details.images_of(tree, resolver)
        may_be_shell = page.links in ([], [page.url]) and tree.css_first("script") is not None
        if needs.digest or may_be_shell:
            text = details.take_visible_text(tree)
            facts.digest = details.digest_of(text)
            facts.app_shell = may_be_shell and len(text) < APP_SHELL_TEXT

        if is_row and options.fields:
            page.fields = details.select_fields(make_safe(html), options.fields)
        if is_row and options.wants_markdown:
            from .markdown import to_markdown

            facts.markdown = to_markdown(html, page.url, main=options.main, drop=options.drop)

    def obey(self, page: Page, directives: set[str]) -> None:
        page.facts.nofollow |= not directives.isdisjoint(("nofollow", "none"))
        page.facts.noindex |= not directives.isdisjoint(("noindex", "none"))

    def resolve_all(self, page: Page, references: Iterable[str]) -> list[str]:
        """Return the URLs to request for a sitemap's entries."""
        urls = []
        for reference in references:
            url = resolve(page.url, reference)
            if url and url.startswith(WEB_SCHEMES):
                urls.append(clean(url, self._options.ignore_params))
            else:
                page.facts.invalid_links[details.shown(reference)] = ""
        return list(dict.fromkeys(urls))

    def _read_links(self, page: Page, tree: LexborHTMLParser, resolver: Resolver) -> None:
        elements = link_elements(tree)
        urls = list(map(resolver.crawlable, elements))
        distinct = dict.fromkeys(urls)
        if INVALID in distinct:
            invalid = (href for href, url in zip(elements, urls, strict=True) if url == INVALID)
            page.facts.invalid_links = {
                details.shown(href): details.link_text(elements[href]) for href in invalid
            }
        page.links = [url for url in distinct if url and url != INVALID]
        page.facts.trap_links = list(map(resolver.crawlable, self_feeding(page.url, elements)))
        if self._needs.references:
            numbers = {url: number for number, url in enumerate(page.links)}
            page.facts.references = [
                (numbers[url], href.partition("#")[2], details.link_text(node))
                for (href, node), url in zip(elements.items(), urls, strict=True)
                if url in numbers
            ]
