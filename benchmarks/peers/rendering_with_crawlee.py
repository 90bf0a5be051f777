"""python rendering_with_crawlee.py URL OUTPUT BROWSER FLAG..."""

import asyncio
import json
import sys

from crawlee import ConcurrencySettings
from crawlee.crawlers import PlaywrightCrawler, PlaywrightCrawlingContext
from crawlee.storage_clients import MemoryStorageClient

home, output, browser, *flags = sys.argv[1:]
crawler = PlaywrightCrawler(
    browser_launch_options={"executable_path": browser, "chromium_sandbox": False, "args": flags},
    concurrency_settings=ConcurrencySettings(
        min_concurrency=4, desired_concurrency=4, max_concurrency=4
    ),
    fingerprint_generator=None,
    storage_client=MemoryStorageClient(),
    use_session_pool=False,
    configure_logging=False,
)

with open(output, "w") as file:

    @crawler.router.default_handler
    async def handle(context: PlaywrightCrawlingContext) -> None:
        await context.page.wait_for_selector("h1")
        row = {"url": context.request.url, "title": await context.page.title()}
        print(json.dumps(row), file=file)
        await context.enqueue_links(strategy="same-origin")

    asyncio.run(crawler.run([home]))
