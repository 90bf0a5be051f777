"""A price from the listing and a code from each detail page, beside the same spider in Scrapy."""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from . import nginx
from .listing import MENU, PRODUCTS, race, write_listing
from .measure import PEERS_PYTHON, Figure
from .speed import PEERS

PAGES = 200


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
            yield from race(spider, scrapy, ours, theirs, PAGES * PRODUCTS, at_least=1.5)
