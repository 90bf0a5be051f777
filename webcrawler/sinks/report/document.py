"""Writing the report as one file that opens offline.

The template draws the overview. Whatever grows with the site goes in as JSON, and the scripts
draw it a screenful at a time.
"""

import base64
import hashlib
import re
from collections.abc import Sequence
from datetime import UTC
from functools import cache
from operator import sub
from pathlib import Path
from string import ascii_lowercase, ascii_uppercase
from typing import Any
from urllib.parse import quote, unquote

from jinja2 import Environment, StrictUndefined

from ...model.served import without_origin
from ...model.wording import printable
from . import overview
from .about import About
from .audit import TEMPLATES, Check, first_fixes
from .entries import Entry
from .inventory import Inventory, Place, Row

SCRIPTS = ("text", "address", "csv", "lists", "findings", "audit", "pages", "details", "start")
STYLES = ("base", "views")


class ReportDocument:
    def __init__(self, site: Inventory, about: About, checks: Sequence[Check]) -> None:
        self._checks, self._paths = checks, site.click_paths()
        self._site, self._about = site, about
        self._origin = "" if about.origin else _shared_origin(site.rows)  # Scripts put it back.
        self._spell_number = cache(_spell_number)

    def write(self, path: Path) -> None:
        about, summary = self._about, self._about.summary
        rows, checks = self._site.rows, self._checks
        times = sorted(row.milliseconds for row in rows if row.milliseconds is not None)
        seeds = [without_origin(row.url) for row in rows if row.parent is None]
        coverage = overview.coverage(rows, about)
        environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
        environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
        environment.filters.update(number="{:,}".format, csp_hash=_csp_hash, shown=without_origin)
        chunks = environment.from_string(_read("report.html")).generate(
            style="".join(_read(f"{name}.css") for name in STYLES),
            script="\n".join(_read(f"{name}.js") for name in SCRIPTS),
            site=about.name or (seeds[0] if seeds else "No pages"),
            more_seeds=0 if about.name else len(seeds[1:]),
            crawled_at=about.crawled_at.astimezone(UTC),
            summary=summary,
            coverage=coverage,
            checked_assets=about.checked_assets,
            has_baseline=about.is_new is not None,
            worst_page=overview.worst_page(about.findings),
            total=len(rows),
            failed=sum(row.error is not None for row in rows),
            median=times[len(times) // 2] if times else None,
            status_bars=overview.status_bars(rows),
            depth_bars=overview.depth_bars([depth for depth, _ in self._paths]),
            time_bars=overview.time_bars(times),
            findings=self._finding_data(),
            checks=checks,
            fixes=[(fix, *self._names(fix.entry)) for fix in first_fixes(checks)],
            check_data=list(map(self._check_data, checks)),
            pages=self._page_data(),
            details=list(map(self._details, rows)),
        )
        # UTF-8 has no lone surrogates. As character references they show as U+FFFD.
        with path.open("w", encoding="utf-8", errors="xmlcharrefreplace") as file:
            file.writelines(chunks)

    def _place(self, place: Place) -> Place:
        if isinstance(place, int):
            return place
        positions = self._site.positions
        position = positions.get(place, positions.get(self._about.origin + place))
        return without_origin(place) if position is None else position

    def _page_data(self) -> dict[str, object]:
        rows, shown, origin = self._site.rows, without_origin, self._origin
        plain = ("status", "title", "milliseconds")
        types: dict[str | None, int] = {}
        return {
            "origin": origin,
            "url": [shown(row.url).removeprefix(origin) for row in rows],
            "depth": [depth for depth, _ in self._paths],
            "parent": [shown(step) if isinstance(step, str) else step for _, step in self._paths],
            "redirect": {n: shown(row.redirect) for n, row in enumerate(rows) if row.redirect},
            "error": {n: shown(row.error) for n, row in enumerate(rows) if row.error},
            "content_type": [types.setdefault(row.content_type, len(types)) for row in rows],
            "types": list(types),
            "referrers": [len(self._site.referrers(row)) for row in rows],
            **{name: [getattr(row, name) for row in rows] for name in plain},
        }

    def _details(self, row: Row) -> list[object]:
        """Return what only a page's details show, in the order in which `details.js` takes it."""
        seo = (row.seo.description, row.seo.h1, row.seo.lang, row.seo.words) if row.seo else ()
        canonical = row.canonical and self._place(row.canonical)
        groups = self._site.links_to(row)
        links = [part for text, _, rows in groups for part in (text, self._gaps(rows))]
        return [links, canonical, int(row.noindex), *seo]

    def _gaps(self, positions: Sequence[int]) -> str:
        """Rising numbers as their differences. They are most of a large report."""
        return "".join(map(self._spell_number, map(sub, positions, [0, *positions])))

    def _finding_data(self) -> list[dict[str, Any]]:
        """What is broken comes first, of that what is new, and then what most pages refer to."""
        is_new, other_texts = self._about.is_new, self._about.other_texts
        found = [
            {
                "target": without_origin(finding.target),
                "kind": finding.kind,
                "verdict": finding.verdict,
                "error": without_origin(finding.error or str(finding.status or "")),
                "isNew": bool(finding.verdict == "broken" and is_new and is_new(finding)),
                "sources": [
                    (
                        self._place(source["url"]),
                        source["text"],
                        source["line"],
                        source["count"],
                        *other_texts.get((finding.target, source["url"]), ()),
                    )
                    for source in finding.sources
                ],
            }
            for finding in sorted(self._about.findings, key=lambda finding: -len(finding.sources))
        ]
        return sorted(found, key=lambda f: (f["verdict"] != "broken", not f["isNew"]))

    def _names(self, entry: Entry) -> tuple[str, str]:
        """Return what an entry is about, and its `entryName` (audit.js) for an address."""
        own = entry.target if entry.page is None else entry.page
        url = without_origin(self._site.url_of(entry.pages[0] if own is None else own))
        name = url.removeprefix(self._origin) if url.startswith(f"{self._origin}/") else url
        subject = without_origin(entry.remark) if own is None else printable(unquote(name))
        return subject, quote(name, errors="replace")

    def _check_data(self, check: Check) -> dict[str, object]:
        found, note = list(map(self._entry_data, check.entries)), without_origin(check.note)
        return check._replace(entries=(), note=note)._asdict() | {"found": found}

    def _entry_data(self, entry: Entry) -> object:
        """Most entries are a bare page, and most lines too."""
        page, target = (x if x is None else self._place(x) for x in (entry.page, entry.target))
        if page is not None and not entry.remark and not entry.lines:
            return page
        lines = [(self._place(p), text) if text else self._place(p) for p, text in entry.lines]
        return page, without_origin(entry.remark), lines, target


def _read(name: str) -> str:
    return (TEMPLATES / name).read_text(encoding="utf-8")


def _csp_hash(source: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()


def _shared_origin(rows: Sequence[Row]) -> str:
    """The scheme and host that every row has, or nothing."""
    match = re.match(r"https?://[^/]+(?=/)", rows[0].url) if rows else None
    return match[0] if match and all(row.url.startswith(f"{match[0]}/") for row in rows) else ""


def _spell_number(number: int) -> str:
    """In base 26, with capitals for all but the last digit. So no separator is needed."""
    number, last = divmod(number, 26)
    text = ascii_lowercase[last]
    while number:
        number, digit = divmod(number, 26)
        text = ascii_uppercase[digit] + text
    return text
