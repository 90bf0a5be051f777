"""Us and the peers in turn on real sites, as whole processes. It also draws docs/speed.svg.

PEERS_PYTHON names the Python that has Scrapy and Crawlee, if not this one.
"""

import shutil
import signal
import statistics
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from html import escape
from pathlib import Path

from . import nginx
from .measure import PEERS_PYTHON, WEBCRAWLER, Cost, Figure, run

PEERS = Path(__file__).with_name("peers")
CHART = Path(__file__).parents[1] / "docs" / "speed.svg"

ROUNDS = 5
SLOW_SECONDS = 20  # What takes longer than this is run only once.
ONE, TWO, TUNED = "webcrawler", "webcrawler --processes 2", "Scrapy, tuned"


def commands(site: nginx.Served) -> dict[str, list[object] | None]:
    """Return each crawler's command, or None if it is not installed."""
    home, output = site.home, site.folder / "rows.jsonl"
    ours = [*WEBCRAWLER, "crawl", home, "-o", output, "--per-host=16"]
    has_scrapy, has_crawlee = (
        subprocess.run([PEERS_PYTHON, "-c", f"import {name}"], capture_output=True).returncode == 0
        for name in ("scrapy", "crawlee")
    )
    has_spider = shutil.which("node") and (PEERS / "node_modules").exists()
    scrapy = [PEERS_PYTHON, PEERS / "with_scrapy.py"]
    wget2 = ["wget2", "-q", "-r", "-l0", "--max-threads=16", "--follow-tags=a", "--no-config"]
    is_secure = home.startswith("https:")
    if is_secure:
        ours += ["--ca-bundle=ca.pem"]
        wget2 += ["--ca-certificate=ca.pem", "--no-ocsp", "--compression=gzip"]
    crawlers = {
        ONE: ours,
        TWO: [*ours, "--processes=2"],
        "wget2": [*wget2, "--delete-after", home] if shutil.which("wget2") else None,
        "spider-rs": ["node", PEERS / "with_spider.cjs", home, output] if has_spider else None,
        TUNED: [*scrapy, "tuned", home, output] if has_scrapy else None,
        "Scrapy, CrawlSpider": [*scrapy, "stock", home, output] if has_scrapy else None,
        "Crawlee": [PEERS_PYTHON, PEERS / "with_crawlee.py", home, output] if has_crawlee else None,
    }
    return {name: crawlers[name] for name in (ONE, TWO, "wget2")} if is_secure else crawlers


def race(package: str, is_secure: bool = False) -> dict[str, Cost]:
    """Print a table, and return the medians of the runs that fetched the same pages as we did."""
    costs: defaultdict[str, list[Cost]] = defaultdict(list)
    connections: dict[str, int] = {}
    strays: dict[str, str] = {}
    expected = None
    with nginx.serve(package, is_secure) as site:
        crawlers = commands(site)
        for _ in range(ROUNDS):
            for name, command in crawlers.items():
                if command is None or any(cost.seconds > SLOW_SECONDS for cost in costs[name]):
                    continue
                # wget2 exits 8 after a 404. It can crash over HTTP/2, and then lacks pages.
                statuses = (0, 8, -signal.SIGSEGV) if name == "wget2" else (0,)
                cost = run(*command, cwd=site.folder, statuses=statuses)
                log = site.take_log()
                connections[name] = max(count for _, count, _ in log)
                pages = {
                    path for status, _, path in log if status == 200 and path.endswith(".html")
                }
                expected = expected or pages
                if pages == expected:
                    costs[name].append(cost)
                elif name in (ONE, TWO):
                    raise SystemExit(f"{name} fetched other pages than before")
                else:
                    strays[name] = f"fetched {len(pages):,} pages, so it is not compared"

    print(f"  {package}, {len(expected or ()):,} pages{', over TLS' * is_secure}")
    print(f"  {'':26} {'seconds':>8} {'CPU s':>7} {'MB':>6} {'to us':>7} {'runs':>5} connections")
    medians = {}
    for name in crawlers:
        if not costs[name]:
            print(f"  {name:26} {strays.get(name, 'missing')}")
            continue
        seconds, cpu, megabytes = map(statistics.median, list(zip(*costs[name], strict=True))[:3])
        medians[name] = Cost(seconds, cpu, megabytes, "")
        print(
            f"  {name:26} {seconds:8.2f} {cpu:7.2f} {megabytes:6.0f} "
            f"{seconds / medians[ONE].seconds:6.2f}x {len(costs[name]):5} {connections[name]:11}"
        )
    return medians


def figures() -> Iterator[Figure]:
    costs = race("postgresql-doc-15")
    if TUNED in costs:
        yield Figure(f"as fast as {TUNED}", costs[TUNED].seconds / costs[ONE].seconds, "x", 7.5)
    costs = race("openjdk-17-doc")
    yield from against_wget2(costs, cpu_bound=2, time_bound=1.7)
    yield Figure(f"{ONE}: memory", costs[ONE].megabytes, "MB", at_most=175)
    yield Figure(f"{TWO}: memory", costs[TWO].megabytes, "MB", at_most=296)
    if len(costs) > 3:
        CHART.write_text(chart(costs), encoding="utf-8")
    yield from against_wget2(race("openjdk-17-doc", is_secure=True))


def against_wget2(
    costs: dict[str, Cost], cpu_bound: float | None = None, time_bound: float | None = None
) -> Iterator[Figure]:
    if wget2 := costs.get("wget2"):
        yield Figure(f"{ONE}: CPU against wget2", costs[ONE].cpu / wget2.cpu, "x", None, cpu_bound)
        ratio = costs[TWO].seconds / wget2.seconds
        yield Figure(f"{TWO}: time against wget2", ratio, "x", at_most=time_bound)


def chart(costs: dict[str, Cost]) -> str:
    longest, height = max(cost.seconds for cost in costs.values()), 56 + 28 * len(costs)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="720" height="{height}" '
        'font-family="system-ui, sans-serif" font-size="14" fill="#1f2937">',
        '<rect width="100%" height="100%" rx="8" fill="#fff"/>',
        '<text x="16" y="28" font-weight="600">Seconds to crawl the OpenJDK 17 API docs</text>',
    ]
    for row, name in enumerate(sorted(costs, key=lambda name: costs[name].seconds)):
        y, width = 46 + 28 * row, max(2, 440 * costs[name].seconds / longest)
        color = "#0f766e" if name in (ONE, TWO) else "#9ca3af"
        parts += [
            f'<text x="206" y="{y + 15}" text-anchor="end">{escape(name)}</text>',
            f'<rect x="216" y="{y}" width="{width:.1f}" height="20" rx="2" fill="{color}"/>',
            f'<text x="{224 + width:.1f}" y="{y + 15}">{costs[name].seconds:.1f}</text>',
        ]
    return "\n".join([*parts, "</svg>", ""])
