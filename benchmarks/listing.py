"""Scraping every product of a paginated listing, beside the same job in Scrapy."""

import json
import random
import statistics
import tempfile
from collections.abc import Iterator
from pathlib import Path

from . import nginx
from .measure import PEERS_PYTHON, WEBCRAWLER, Figure, run
from .speed import PEERS

PAGES = 2000
PRODUCTS = 20  # On each page.
ROUNDS = 3
MENU = "".join(f'<li><a href="/about/{n}.html">Department {n}</a></li>' for n in range(30))
FIELDS = ("name=h2", "price=.price", "link=a@href", "tags[]=.tag")


def write_listing(folder: Path, pages: int = PAGES) -> None:
    """One product in ten has no price. The pager shows the next five pages."""
    chance = random.Random(0)
    for page in range(pages):
        cards = []
        for n in range(page * PRODUCTS, (page + 1) * PRODUCTS):
            price = f'<span class="price">{chance.uniform(1, 99):.2f}</span>' if n % 10 else ""
            tags = "".join(f'<span class="tag">tag {chance.randrange(50)}</span>' for _ in range(2))
            link = f'<a href="/product/{n}.html"><img src="/{n}.png" alt=""></a>'
            cards.append(f'<div class="product">{link}<h2>Product {n}</h2>{price}{tags}</div>')
        later = range(page + 1, min(page + 6, pages))
        pager = "".join(f'<a href="/{n}.html">{n}</a>' for n in later)
        (folder / f"{page or 'index'}.html").write_text(
            f"<!doctype html><title>Page {page}</title><nav><ul>{MENU}</ul></nav>"
            f'<main>{"".join(cards)}</main><div class="pager">{pager}</div>'
        )


def figures() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        write_listing(Path(folder))
        with nginx.serve(folder) as site:
            ours, theirs = site.folder / "ours.jsonl", site.folder / "theirs.jsonl"
            crawl = [*WEBCRAWLER, "crawl", site.home, "--per-host=16", "--follow=.pager"]
            crawl += ["--item=.product", *(f"--field={rule}" for rule in FIELDS), f"--items={ours}"]
            scrapy = [PEERS_PYTHON, PEERS / "listing_with_scrapy.py", site.home, theirs]
            yield from race(crawl, scrapy, ours, theirs, PAGES * PRODUCTS, at_least=1)


def race(
    crawl: list, scrapy: list, ours: Path, theirs: Path, expected: int, at_least: float
) -> Iterator[Figure]:
    """Run two commands in turn, and compare their times and the files that they write."""
    times = [(run(*crawl).seconds, run(*scrapy).seconds) for _ in range(ROUNDS)]
    records = [
        sorted(json.dumps(json.loads(line)) for line in path.read_text().splitlines())
        for path in (ours, theirs)
    ]
    our_seconds, their_seconds = map(statistics.median, zip(*times, strict=True))
    yield Figure("records", len(records[0]), "", expected, expected)
    yield Figure("the same records as Scrapy's (1 is yes)", records[0] == records[1], "", 1)
    yield Figure("webcrawler", our_seconds, "s")
    yield Figure("as fast as Scrapy", their_seconds / our_seconds, "x", at_least)
