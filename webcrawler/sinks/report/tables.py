"""The audit and the redirects as tables, for a spreadsheet or a script."""

from collections.abc import Iterable, Iterator, Sequence

from ...model.outcomes import Outcomes
from ...model.page import Page, is_row
from ...model.served import without_origin
from ...model.urls import clean, key_function, split_userinfo
from ...model.wording import counted
from ..base import Source
from ..link_audit import Target
from ..tables import Row, row_writer
from ..text import TextSink
from . import Report
from .audit import SEVERITIES, Check
from .entries import Entry
from .inventory import PERMANENT, Place

_REDIRECT_COLUMNS = ("url", "final_url", "final_status", "hops", "permanent")


class Spreadsheet(TextSink):
    def may_replace(self) -> bool:
        """That every old URL answers 404 is a result, which an earlier file must not hide."""
        summary = self.source.summary
        return any(summary.statuses) and summary.stopped not in ("error", "login")

    def write(self, columns: Sequence[str], rows: Iterable[Row]) -> None:
        stream = self.open_stream()
        if self.format == "csv":
            stream.write("\ufeff")  # Or Excel would not read it as UTF-8.
        write = row_writer(stream, self.format, columns)
        for row in rows:
            write(row)


class AuditTable(Spreadsheet, Report):
    """The worst comes first. `entryRows` in audit.js saves the same rows from the report."""

    def commit(self) -> None:
        checks = sorted(self.first.checks, key=lambda x: (SEVERITIES.index(x.severity), -x.pages))
        rows = (
            {
                "severity": check.severity,
                "check": check.name,
                "url": without_origin(self.first.site.url_of(place)),
                "detail": without_origin(detail),
                "group": f"{check.id}-{number}",
            }
            for check in checks
            for number, entry in enumerate(check.entries, 1)
            for place, detail in self._details(check, entry)
        )
        self.write(("severity", "check", "url", "detail", "group"), rows)
        gaps: dict[str, list[str]] = {}
        for check in checks:
            # That no sitemaps or assets were asked for needs no telling.
            if gap := check.note or (check.needs in ("seo", "current", "looks") and check.unmet):
                gaps.setdefault(without_origin(gap), []).append(check.name)
        for gap, names in gaps.items():
            self.source.summary.notes.append(f"{self.target} ({', '.join(names)}): {gap}")

    def _details(self, check: Check, entry: Entry) -> Iterator[tuple[Place, str]]:
        url_of, pages = self.first.site.url_of, entry.pages
        target = "" if entry.target is None else url_of(entry.target)

        def told(*parts: str) -> str:
            return " – ".join([*filter(None, parts), check.fix])

        if entry.page is not None:
            yield entry.page, told(entry.remark, *(f"{x} {url_of(at)}" for at, x in entry.lines))
        elif check.unit == "chain":
            yield pages[0], told(entry.remark, " → ".join(map(url_of, pages)))
        else:
            yield from ((page, told(target, entry.remark, text)) for page, text in entry.lines)


class RedirectTable(Spreadsheet):
    """A row for each seed, as it was given, and then for each other URL that redirects."""

    rows_only = False  # A check also learns where a redirect off the site ends.

    def open(self, source: Source) -> None:
        super().open(source)
        self._outcomes = Outcomes[Target](key_function(source.plan.options.dedupe))
        self._redirects: dict[str, bool] = {}  # Whether each row does.

    def add(self, page: Page) -> None:
        if is_row(page):
            self._redirects.setdefault(page.url, page.redirect is not None)
        if not page.skip:
            self._outcomes.add(Target(page.url, page.status, redirect=page.redirect))

    def commit(self) -> None:
        plan = self.source.plan
        ignored, keeps_route = plan.options.ignore_params, plan.options.may_render
        urls = {split_userinfo(x)[0]: clean(x, ignored, keeps_route) for x in plan.seeds}
        seeds = set(urls.values())
        urls |= {x: x for x, redirects in self._redirects.items() if redirects and x not in seeds}
        rows = [self._row(given, url) for given, url in urls.items()]
        self.write(_REDIRECT_COLUMNS, rows)
        if unknown := sum(row["final_status"] is None for row in rows):
            self.source.summary.notes.append(
                f"{self.target} has no final status for {counted(unknown, 'URL')}: "
                "the last request failed, or was not made."
            )

    def _row(self, given: str, url: str) -> Row:
        if url not in self._redirects:  # robots.txt bars it, or the crawl ended first.
            return dict.fromkeys(_REDIRECT_COLUMNS) | {"url": given}
        chain = self._outcomes.chain(url)
        return {
            "url": given,
            "final_url": chain.url,
            "final_status": chain.last and chain.last.status,
            "hops": len(chain.hops),
            "permanent": all(hop.status in PERMANENT for hop in chain.hops),
        }
