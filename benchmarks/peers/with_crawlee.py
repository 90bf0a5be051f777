"""python with_crawlee.py URL OUTPUT"""

import asyncio
import json
import sys

from crawlee import ConcurrencySettings
from crawlee.crawlers import ParselCrawler, ParselCrawlingContext
from crawlee.storage_clients import MemoryStorageClient

home, output = sys.argv[1:]
crawler = ParselCrawler(
    concurrency_settings=ConcurrencySettings(
        min_concurrency=16, desired_concurrency=16, max_concurrency=16
    ),
    storage_client=MemoryStorageClient(),
    use_session_pool=False,
    configure_logging=False,
)

with open(output, "w") as file:

    @crawler.router.default_handler
    async def handle(context: ParselCrawlingContext) -> None:
        title = context.selector.xpath("//title/text()").get()
        status = context.http_response.status_code
        print(json.dumps({"url": context.request.url, "status": status, "title": title}), file=file)
        await context.enqueue_links(strategy="same-origin")

    asyncio.run(crawler.run([home]))
