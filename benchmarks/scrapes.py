"""Scraping real applications with `Request`s, and comparing the tables with their databases."""

from collections.abc import Iterator
from decimal import Decimal

from webcrawler import Page, Request, crawl_site

from .apps import oscar, redmine
from .measure import Figure, faults_found, is_chosen

WORDS = ("Pumpe", "Schlüssel", "der")  # The last has several pages of results.


def products() -> Iterator[Figure]:
    def follow(page: Page) -> Iterator[str | Request]:
        if page.context is None:
            for card in page.items:
                yield Request(card["link"], context=card["price"])
            yield from (link["href"] for link in page.soup.select(".pagination a"))

    fields = {"link:url": "h3 a@href", "price:number": ".price_color"}
    with oscar.serve() as shop:
        listing = f"{shop.origin}/catalogue/"
        pages = crawl_site(listing, follow=follow, item=".product_pod", fields=fields)
        scraped = {
            (page.url, Decimal(str(page.context)), page.xpath('string(//th[.="UPC"]/../td)'))
            for page in pages
            if page.context is not None
        }
        stored = {(product.url, product.price, product.upc) for product in shop.products()}
    yield Figure("oscar: products", len(scraped), at_least=1)
    yield from faults_found("oscar: unlike the database", list(map(str, scraped ^ stored)))


def tickets() -> Iterator[Figure]:
    def follow(page: Page) -> Iterator[Request]:
        if page.context is None:
            for word in WORDS:
                yield page.form_request("#search-form", {"q": word, "issues": 1}, context=word)
        elif link := page.soup.select_one(".next a"):
            yield Request(link["href"], context=page.context)

    fields = {"link:url": "a@href"}
    with redmine.serve() as tracker:
        # Its robots.txt bars the search.
        pages = crawl_site(
            f"{tracker.origin}/search",
            follow=follow,
            item="dt.issue, dt.issue-closed",
            fields=fields,
            ignore_robots=True,
        )
        scraped = {(page.context, item["link"]) for page in pages for item in page.items}
        stored = {(word, ticket.url) for word in WORDS for ticket in tracker.search(word)}
    yield Figure("redmine: tickets found", len(scraped), at_least=1)
    yield from faults_found("redmine: unlike the database", list(map(str, scraped ^ stored)))


def figures() -> Iterator[Figure]:
    yield from products() if is_chosen("oscar") else ()
    yield from tickets() if is_chosen("redmine") else ()
