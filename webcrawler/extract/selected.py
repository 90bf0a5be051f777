"""What the user's selectors find."""

from ..read.html import HtmlDocument
from ..read.resolver import INVALID
from ..read.soup import select_fields, select_items, select_links
from .typed import typed


def extract_fields(document: HtmlDocument) -> None:
    soup, options = document.soup, document.plan.options
    rules, resolver = options.fields, document.resolver
    if options.item:
        items = select_items(soup, options.item, rules)
        document.items = [typed(item, rules, resolver) for item in items]
    else:
        document.fields = typed(select_fields(soup, rules, soup.budget), rules, resolver)


def extract_chosen_links(document: HtmlDocument) -> None:
    written = select_links(document.soup, document.plan.options.follow_selector or "")
    urls = dict.fromkeys(document.urls.get(x) or document.resolver.crawlable(x) for x in written)
    document.facts.has_choice = True
    document.facts.chosen_links = [url for url in urls if url not in ("", INVALID)]
