"""python details_with_scrapy.py URL OUTPUT"""

import sys
from collections.abc import Iterator

import scrapy
from scrapy.crawler import CrawlerProcess
from scrapy.http import Response
from scrapy_settings import settings


class Details(scrapy.Spider):
    name = "details"

    def parse(self, response: Response) -> Iterator[object]:
        for card in response.css(".product"):
            price = card.css(".price::text").get()
            yield response.follow(card.css("a")[0], self.parse_product, cb_kwargs={"price": price})
        yield from response.follow_all(css=".pager a")

    def parse_product(self, response: Response, price: str | None) -> dict[str, object]:
        code = response.xpath('string(//th[.="Code"]/../td)').get()
        return {"url": response.url, "price": price, "code": code}


process = CrawlerProcess(settings(sys.argv[2]))
process.crawl(Details, start_urls=[sys.argv[1]])
process.start()
