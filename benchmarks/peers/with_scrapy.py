"""python with_scrapy.py stock|tuned URL OUTPUT"""

import re
import sys
from collections.abc import Iterator
from typing import Any
from urllib.parse import urljoin

import scrapy
from scrapy.crawler import CrawlerProcess
from scrapy.http import HtmlResponse, Response
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import CrawlSpider, Rule
from scrapy_settings import settings

mode, home, output = sys.argv[1:]
origin = urljoin(home, "/")


def row(response: Response) -> dict[str, Any]:
    is_html = isinstance(response, HtmlResponse)
    title = response.xpath("//title/text()").get() if is_html else None
    return {"url": response.url, "status": response.status, "title": title}


class Stock(CrawlSpider):
    name = "stock"
    rules = (Rule(LinkExtractor(allow=f"^{re.escape(origin)}"), "parse_page", follow=True),)

    def parse_page(self, response: Response) -> dict[str, Any]:
        return row(response)


class Tuned(scrapy.Spider):
    """XPath for the hrefs, its own seen set, and no `LinkExtractor`."""

    name = "tuned"

    def parse(self, response: Response) -> Iterator[object]:
        yield row(response)
        hrefs = response.xpath("//a/@href").getall() if isinstance(response, HtmlResponse) else []
        for href in dict.fromkeys(href.partition("#")[0] for href in hrefs):
            url = urljoin(response.url, href)
            if url.startswith(origin) and url not in seen:
                seen.add(url)
                yield scrapy.Request(url, dont_filter=True)


seen = {home}
process = CrawlerProcess(settings(output))
process.crawl(Stock if mode == "stock" else Tuned, start_urls=[home])
process.start()
