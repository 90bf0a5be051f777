"""Where a command's results go. All are checked before any is opened."""

import io
import os
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from ..errors import OptionError
from ..outputs.rows import ROW_FORMATS, Row, page_row, row_writer
from ..page import ROW_FIELDS, Finding, Page, Skip, Summary
from ..web.urls import key_function

PAGE_FORMATS = (*ROW_FORMATS, "xml", "graphml", "html")
_FINDING_COLUMNS = ("target", "kind", "verdict", "status", "error", "source", "text")


@dataclass(frozen=True)
class Destination:
    format: str
    path: Path | None  # None is stdout.


class Plan:
    """The checked `-o`, `--format` and `--skipped` arguments."""

    def __init__(
        self,
        outputs: Sequence[str],
        format: str | None,
        formats: Sequence[str],
        skipped: str | None = None,
        inputs: Iterable[str | None] = (),
    ) -> None:
        taken = {os.path.realpath(name) for name in inputs if name}
        self.destinations = [_check("-o", name, formats, taken) for name in outputs]
        self.destinations += [Destination(format, None)] if format else []
        self.skipped = _check("skipped", skipped, ROW_FORMATS, taken) if skipped else None
        if len(self.paths("warc.gz")) > 1:
            raise OptionError("-o", "takes only one .warc.gz file")

    def add_report(self, path: Path) -> None:
        self.destinations.append(Destination("html", path))

    def has(self, *formats: str) -> bool:
        return any(destination.format in formats for destination in self.destinations)

    def paths(self, format: str) -> list[Path]:
        return [d.path for d in self.destinations if d.format == format and d.path]


def _check(option: str, name: str, formats: Sequence[str], taken: set[str]) -> Destination:
    path = Path(name)
    format = next((f for f in formats if name.lower().endswith(f".{f}")), None)
    if format is None:
        problem = f"must end in one of {', '.join(f'.{f}' for f in formats)}"
    elif os.path.realpath(path) in taken:
        problem = "is already used by another argument"
    elif os.path.isdir(path):
        problem = "is a directory"
    elif not os.path.isdir(path.parent):
        problem = "is in a folder that does not exist"
    elif not os.access(path if os.path.exists(path) else path.parent, os.W_OK):
        problem = "is not writable"
    else:
        taken.add(os.path.realpath(path))
        return Destination(format, path)
    raise OptionError(option, f"{name} {problem}")


def stdout() -> TextIO:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace", newline="")
    return sys.stdout


class Writers:
    """The open outputs. Rows are written as they come, and the rest by `finish`."""

    def __init__(self, plan: Plan, dedupe: str, stack: ExitStack) -> None:
        key = key_function(dedupe)
        self._plan = plan
        self._stack = stack
        self._streams: list[TextIO] = []
        self._adders: list[Callable[[Page], object]] = []
        self._finishers: list[Callable[[], None]] = []
        for path in plan.paths("xml"):
            from ..outputs.sitemap import SitemapWriter

            self._adders.append((sitemap := SitemapWriter(path)).add)
            self._finishers.append(sitemap.finish)
        for path in plan.paths("graphml"):
            from ..outputs.graphml import GraphWriter

            self._adders.append((graph := GraphWriter(path, key)).add)
            self._finishers.append(graph.finish)
        if plan.has("html"):
            from ..outputs.report import Report

            self._report = Report(key)
            self._adders.append(self._report.add)

    def open_rows(self, extras: Sequence[str], field_names: Sequence[str]) -> None:
        """Have the row formats take pages. In a check they take findings instead."""
        extras = list(dict.fromkeys(extras))
        columns = [*ROW_FIELDS, *extras, *(f"field.{name}" for name in field_names)]
        writers = [
            self._open(d, columns) for d in self._plan.destinations if d.format in ROW_FORMATS
        ]

        def add(page: Page) -> None:
            row = page_row(page, extras, field_names)
            for write in writers:
                write(row)

        self._adders.append(add)

    def add(self, page: Page) -> None:
        for add in self._adders:
            add(page)

    def flush(self) -> None:
        for stream in self._streams:
            stream.flush()

    def write_findings(self, findings: Sequence[Finding]) -> None:
        for destination in self._plan.destinations:
            if destination.format in ROW_FORMATS:
                write = self._open(destination, _FINDING_COLUMNS)
                for finding in findings:
                    for row in _finding_rows(finding, per_source=destination.format == "csv"):
                        write(row)

    def write_skips(self, skips: Iterable[Skip]) -> None:
        if self._plan.skipped is not None:
            write = self._open(self._plan.skipped, Skip._fields, len(Skip._fields))
            for skip in skips:
                write(skip._asdict())

    def finish(
        self, summary: Summary, findings: Sequence[Finding], *, assets: bool, sitemaps: bool
    ) -> None:
        for finish in self._finishers:
            finish()
        for path in self._plan.paths("html"):
            with path.open("w", encoding="utf-8") as stream:
                self._report.write(
                    stream, summary, findings, checked_assets=assets, read_sitemaps=sitemaps
                )

    def _open(
        self, destination: Destination, columns: Sequence[str], text_columns: int = 1
    ) -> Callable[[Row], object]:
        if destination.path is None:
            stream = stdout()
        else:
            file = destination.path.open("w", encoding="utf-8", errors="replace", newline="")
            stream = self._stack.enter_context(file)
        self._streams.append(stream)
        return row_writer(stream, destination.format, columns, text_columns)


def _finding_rows(finding: Finding, per_source: bool) -> list[Row]:
    if not per_source:
        return [vars(finding)]
    sources = [(source["url"], source["text"]) for source in finding.sources] or [("", "")]
    return [{**vars(finding), "source": url, "text": text} for url, text in sources]
