"""python details_spider.py URL OUTPUT"""

import json
import sys
from collections.abc import Iterator

from webcrawler import Page, Request, crawl_site


def follow(page: Page) -> Iterator[str | Request]:
    if page.context is None and page.soup:
        for card in page.soup.select(".product"):
            price = card.select_one(".price")
            yield Request(card.a["href"], context={"price": price and price.text})
        yield from (link["href"] for link in page.soup.select(".pager a"))


with open(sys.argv[2], "w", encoding="utf-8") as file:
    for page in crawl_site(sys.argv[1], follow=follow, per_host=16):
        if page.context:
            code = page.xpath('string(//th[.="Code"]/../td)')
            print(json.dumps({"url": page.url, **page.context, "code": code}), file=file)
