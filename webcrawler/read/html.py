"""The reader of HTML and XHTML, whose document is what extractors work on."""

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from turbohtml import Element, Namespace

from ..config.plan import Plan
from ..model.verdicts import links_into_site
from .document import Body, Document
from .dom import Dom, expand_empty_elements
from .encoding import XHTML, choose_encoding, decode
from .links import collapse, header_link, link_text, paging_links, shown, written_links
from .regions import Regions
from .resolver import INVALID, Resolver
from .routes import RouteLink, route_links

if TYPE_CHECKING:
    from .asset_files import Asset
    from .soup import BudgetedSoup

MAX_TITLE_LENGTH = 4096


def decode_html(body: Body) -> tuple[str, str]:
    """Return the text and its encoding."""
    encoding = choose_encoding(body.data, body.charset, is_xml=body.media_type == XHTML)
    return decode(body.data, encoding), encoding


class HtmlDocument(Document):
    """The page is parsed once, and what several extractors need is worked out once."""

    def __init__(self, body: Body, plan: Plan) -> None:
        self.body, self.plan = body, plan
        html, encoding = decode_html(body)
        html = html if body.rendered is None else body.rendered
        html = expand_empty_elements(html) if body.media_type == XHTML else html
        self.dom = Dom(html, has_lines="places" in plan.extractors and body.rendered is None)
        ignored = plan.options.ignore_params
        self.resolver = Resolver(self.dom, body.url, encoding, ignored, plan.served)
        super().__init__(_title(self.dom))

    def read_links(self) -> None:
        """This is left out for an error page."""
        self.facts.parsed = True
        if INVALID in self.urls.values():
            invalid = (mention for mention in self.mentions() if mention[1] == INVALID)
            self.facts.invalid_links = {shown(href): link_text(x) for href, _, x in invalid}

    @cached_property
    def written_links(self) -> tuple[list[str], list[Element]]:
        """The links as written, and their elements. Those that no visitor sees come last."""
        hrefs, elements = written_links(self.dom)
        paging = paging_links(self.dom, self.body.headers.get("link", ""), self.body.url)
        if unseen := {href: link for href, link in paging.items() if href not in hrefs}:
            hrefs, elements = [*hrefs, *unseen], [*elements, *unseen.values()]
        if target := header_link(self.body.headers):
            return [*hrefs, target], [*elements, Element("meta")]
        return hrefs, elements

    @cached_property
    def urls(self) -> dict[str, str]:
        """Where each link leads, by how it is written."""
        hrefs = dict.fromkeys(self.written_links[0])
        urls = dict(zip(hrefs, self.resolver.all_crawlable(hrefs), strict=True))
        return urls | {href: place.url for href, place in self._routes.items()}

    def anchor_in(self, href: str) -> str:
        """Return the part of its target that a link names, which a hash route is not."""
        return self._routes[href].anchor if href in self._routes else href.partition("#")[2]

    @cached_property
    def _routes(self) -> dict[str, RouteLink]:
        url, hrefs, options = self.body.url, self.written_links[0], self.plan.options
        if not options.may_render:
            return {}
        return route_links(url, hrefs, self.dom, self.resolver, options.ignore_params)

    @cached_property
    def links(self) -> list[str]:  # type: ignore[override]
        urls = dict.fromkeys(self.urls.values())
        urls.pop("", None)
        urls.pop(INVALID, None)
        return list(urls)

    @cached_property
    def site_links(self) -> set[str]:
        return links_into_site(self.body.url, self.links)

    def mentions(self) -> Iterator[tuple[str, str, Element]]:
        """Yield each link as written, where it leads, and the first element that has it."""
        hrefs, elements = self.written_links
        first = dict(zip(reversed(hrefs), reversed(elements), strict=True))
        urls = self.urls
        return self.dom.budget.each(
            zip(urls, urls.values(), map(first.__getitem__, urls), strict=True)
        )

    @cached_property
    def assets(self) -> list["Asset"]:
        from .asset_files import assets_in

        return list(assets_in(self.dom, self.resolver, self.plan))

    @cached_property
    def text(self) -> bytes:
        """All its text, as UTF-8."""
        return self.dom.text.encode()

    @cached_property
    def regions(self) -> Regions:
        return Regions(self.dom)

    @cached_property
    def soup(self) -> "BudgetedSoup":
        """The page for the user's selectors."""
        from .soup import BudgetedSoup

        return BudgetedSoup(self.dom.html, self.dom.budget)


def _title(dom: Dom) -> str | None:
    for element in dom.tags("title"):
        if element.namespace is Namespace.HTML and not element.closest("svg"):
            return collapse(element.text, MAX_TITLE_LENGTH) or None
    return None
