"""A price from the listing and a code from each detail page, beside the same spider in Scrapy."""

import json
import statistics
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from . import nginx
from .listing import MENU, PRODUCTS, write_listing
from .measure import PEERS_PYTHON, Figure, run
from .speed import PEERS

PAGES = 200
ROUNDS = 3


def write_products(folder: Path) -> None:
    folder.mkdir()
    for n in range(PAGES * PRODUCTS):
        facts = {"Weight": f"{n % 90} g", "Code": f"C-{n * 7919 % 100_000}", "Origin": "Here"}
        rows = "".join(f"<tr><th>{name}</th><td>{value}</td></tr>" for name, value in facts.items())
        text = f"<p>Product {n} is made well, and lasts for a long time.</p>" * 20
        (folder / f"{n}.html").write_text(
            f"<!doctype html><title>Product {n}</title><nav><ul>{MENU}</ul></nav>"
            f"<main><h1>Product {n}</h1>{text}<table>{rows}</table></main>"
        )


def figures() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        write_listing(Path(folder), PAGES)
        write_products(Path(folder, "product"))
        with nginx.serve(folder) as site:
            ours, theirs = site.folder / "ours.jsonl", site.folder / "theirs.jsonl"
            spider = [sys.executable, "-m", "benchmarks.details_spider", site.home, ours]
            scrapy = [PEERS_PYTHON, PEERS / "details_with_scrapy.py", site.home, theirs]
            times = [(run(*spider).seconds, run(*scrapy).seconds) for _ in range(ROUNDS)]
            records = [
                sorted(json.dumps(json.loads(line)) for line in path.read_text().splitlines())
                for path in (ours, theirs)
            ]
    our_seconds, their_seconds = map(statistics.median, zip(*times, strict=True))
    yield Figure("records", len(records[0]), "", PAGES * PRODUCTS, PAGES * PRODUCTS)
    yield Figure("the same records as Scrapy's (1 is yes)", records[0] == records[1], "", 1)
    yield Figure("webcrawler", our_seconds, "s")
    yield Figure("as fast as Scrapy", their_seconds / our_seconds, "x", at_least=1.5)
