"""python listing_with_scrapy.py URL OUTPUT"""

import sys
from collections.abc import Iterator

import scrapy
from scrapy.crawler import CrawlerProcess
from scrapy.http import HtmlResponse
from scrapy_settings import settings

home, output = sys.argv[1:]


class Listing(scrapy.Spider):
    name = "listing"

    def parse(self, response: HtmlResponse) -> Iterator[object]:
        for product in response.css(".product"):
            yield {
                "url": response.url,
                "name": product.css("h2::text").get(),
                "price": product.css(".price::text").get(),
                "link": product.css("a::attr(href)").get(),
                "tags": product.css(".tag::text").getall(),
            }
        yield from response.follow_all(css=".pager a")


process = CrawlerProcess(settings(output))
process.crawl(Listing, start_urls=[home])
process.start()
