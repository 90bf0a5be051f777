"""The HTML report: one file that opens offline.

The template draws the overview. Whatever grows with the site goes in as JSON, and the script
draws it a screenful at a time.
"""

from __future__ import annotations

import base64
import hashlib
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Sequence
from importlib.resources import files
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, StrictUndefined

from ..page import Finding, Page, Summary
from .audit import Audit, Row

TEMPLATES = files("webcrawler.outputs") / "templates"
COLUMNS = (
    "url",
    "status",
    "depth",
    "parent",
    "title",
    "content_type",
    "redirect",
    "error",
    "milliseconds",
)
MAX_DEPTH_BARS = 8
TIME_LIMITS_MS = (50, 100, 250, 500, 1000, 3000)
TIME_LABELS = ("< 50 ms", "50–100 ms", "100–250 ms", "250–500 ms", "0.5–1 s", "1–3 s", "≥ 3 s")


class Bar(NamedTuple):
    label: str
    pages: int
    tone: str = "plain"


class Report:
    """Collects a crawl's pages, then writes them up."""

    def __init__(
        self,
        path: Path,
        findings: Callable[[], Sequence[Finding]],
        key: Callable[[str], str] = str,
        *,
        checked_assets: bool,
        read_sitemaps: bool,
    ) -> None:
        self._path = path
        self._findings = findings
        self._audit = Audit(key)
        self._coverage = {"checked_assets": checked_assets, "read_sitemaps": read_sitemaps}

    def add(self, page: Page) -> None:
        self._audit.add(page)

    def finish(self, summary: Summary) -> None:
        rows = self._audit.rows
        times = sorted(row.milliseconds for row in rows if row.milliseconds is not None)
        style, script = _read("report.css"), _read("report.js")
        environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
        environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
        environment.filters.update(number="{:,}".format, csp_hash=_csp_hash)
        chunks = environment.from_string(_read("report.html")).generate(
            style=style,
            script=script,
            summary=summary,
            **self._coverage,
            seeds=[row.url for row in rows if row.parent is None],
            total=len(rows),
            failed=sum(row.error is not None for row in rows),
            median=times[len(times) // 2] if times else None,
            status_bars=_status_bars(rows),
            depth_bars=_depth_bars(rows),
            time_bars=_time_bars(times),
            problems=self._problems(self._findings()),
            pages=self._pages(),
            referrers=[_gaps(self._audit.referrers(row)) for row in rows],
        )
        # UTF-8 has no lone surrogates. As character references they show as U+FFFD.
        with self._path.open("w", encoding="utf-8", errors="xmlcharrefreplace") as file:
            file.writelines(chunks)

    def _pages(self) -> dict[str, object]:
        rows = self._audit.rows
        origin = _shared_origin(rows)
        columns = {name: [getattr(row, name) for row in rows] for name in COLUMNS}
        columns["url"] = [row.url.removeprefix(origin) for row in rows]
        columns["referrers"] = [len(self._audit.referrers(row)) for row in rows]
        return {"origin": origin, **columns}

    def _problems(self, findings: Sequence[Finding]) -> dict[str, Sequence[object]]:
        audit = self._audit
        by_verdict: dict[str, list[object]] = {"broken": [], "unverified": []}
        for finding in sorted(findings, key=lambda finding: len(finding.sources), reverse=True):
            sources = [
                (audit.positions.get(source["url"], source["url"]), source["text"])
                for source in finding.sources
            ]
            by_verdict[finding.verdict].append({**vars(finding), "sources": sources})
        return {
            **by_verdict,
            "redirects": audit.redirect_chains(),
            "untitled": audit.untitled(),
            "titles": audit.sharing(lambda row: row.title),
            "copies": audit.sharing(lambda row: row.digest),
            "orphans": audit.orphans(),
        }


def _read(name: str) -> str:
    return (TEMPLATES / name).read_text(encoding="utf-8")


def _csp_hash(source: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()


def _shared_origin(rows: Sequence[Row]) -> str:
    """The scheme and host that every row has, or nothing."""
    match = re.match(r"https?://[^/]+(?=/)", rows[0].url) if rows else None
    return match[0] if match and all(row.url.startswith(f"{match[0]}/") for row in rows) else ""


def _gaps(positions: Sequence[int]) -> str:
    """Rising numbers as their differences: shorter, and left unparsed until a page is opened."""
    return ",".join([str(after - before) for before, after in pairwise([0, *positions])])


def _status_bars(rows: Sequence[Row]) -> list[Bar]:
    counts = Counter(row.status for row in rows)
    unanswered = counts.pop(None, 0)
    bars = [
        Bar(
            str(status),
            counts[status],
            "good" if status < 300 else "warn" if status < 400 else "bad",
        )
        for status in sorted(status for status in counts if status is not None)
    ]
    return [*bars, Bar("No answer", unanswered, "bad")] if unanswered else bars


def _depth_bars(rows: Sequence[Row]) -> list[Bar]:
    """A bar for each depth, with the last one standing for all that are deeper too."""
    last = MAX_DEPTH_BARS - 1
    counts = Counter(min(row.depth, last) for row in rows)
    return [
        Bar(f"{depth} or more" if depth == last else str(depth), counts[depth])
        for depth in sorted(counts)
    ]


def _time_bars(times: Sequence[int]) -> list[Bar]:
    counts = Counter(bisect_right(TIME_LIMITS_MS, time) for time in times)
    return [Bar(label, counts[band]) for band, label in enumerate(TIME_LABELS)] if times else []
