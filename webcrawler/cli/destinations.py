"""Where a command's results go. All are checked before any is opened."""

import io
import os
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..errors import OptionError
from ..outputs import Output
from ..outputs.parquet import ParquetFile, require_pyarrow
from ..outputs.rows import ROW_FORMATS, Row, RowLayout, Rows, row_writer
from ..page import Finding, Skip
from ..urls import key_function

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
        if self.has("parquet"):
            require_pyarrow("-o")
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


class Stdout(io.TextIOBase):
    """UTF-8 whatever the locale. When the reader goes away, the rest is dropped quietly."""

    def __init__(self) -> None:
        self.is_unread = False
        self._stream = sys.stdout
        if isinstance(self._stream, io.TextIOWrapper):
            self._stream.reconfigure(encoding="utf-8", errors="replace", newline="")

    def write(self, text: str) -> int:
        try:
            return self._stream.write(text)
        except BrokenPipeError:
            self.is_unread = True
            return 0

    def flush(self) -> None:
        try:
            self._stream.flush()
        except BrokenPipeError:
            self.is_unread = True


class Writers:
    """Opens the files of a plan, and closes them with `stack`."""

    def __init__(self, plan: Plan, stack: ExitStack) -> None:
        self._plan = plan
        self._stack = stack
        self.stdout = stack.enter_context(Stdout())
        self._streams: list[io.TextIOBase] = [self.stdout]

    def rows(self, layout: RowLayout) -> list[Output]:
        writers = [
            row_writer(self._open(destination), destination.format, layout.flat_columns)
            for destination in self._row_destinations()
        ]
        for path in self._plan.paths("parquet"):
            table = self._stack.enter_context(closing(ParquetFile(path, layout.columns)))
            writers.append(table.write)
        return [Rows(write, layout) for write in writers]

    def site_files(
        self,
        dedupe: str,
        findings: Callable[[], Sequence[Finding]],
        *,
        assets: bool,
        sitemaps: bool,
        **for_report: Any,
    ) -> list[Output]:
        """Return the outputs that describe the whole site."""
        key = key_function(dedupe)
        outputs: list[Output] = []
        for path in self._plan.paths("xml"):
            from ..outputs.sitemap import SitemapWriter

            outputs.append(SitemapWriter(path))
        for path in self._plan.paths("graphml"):
            from ..outputs.graphml import GraphWriter

            outputs.append(GraphWriter(path, key))
        for path in self._plan.paths("html"):
            from ..outputs.report import Report

            outputs.append(
                Report(
                    path, findings, key, checked_assets=assets, read_sitemaps=sitemaps, **for_report
                )
            )
        return outputs

    def write_findings(self, findings: Sequence[Finding]) -> None:
        """In a check, the row formats take findings instead of pages."""
        for destination in self._row_destinations():
            write = row_writer(self._open(destination), destination.format, _FINDING_COLUMNS)
            for finding in findings:
                for row in _finding_rows(finding, per_source=destination.format == "csv"):
                    write(row)

    def write_skips(self, skips: Iterable[Skip]) -> None:
        if destination := self._plan.skipped:
            write = row_writer(self._open(destination), destination.format, Skip._fields, 3)
            for skip in skips:
                write(skip._asdict())

    def flush(self) -> None:
        for stream in self._streams:
            stream.flush()

    def _row_destinations(self) -> list[Destination]:
        return [d for d in self._plan.destinations if d.format in ROW_FORMATS]

    def _open(self, destination: Destination) -> io.TextIOBase:
        if destination.path is None:
            return self.stdout
        file = destination.path.open("w", encoding="utf-8", errors="replace", newline="")
        self._streams.append(self._stack.enter_context(file))
        return file


def _finding_rows(finding: Finding, per_source: bool) -> list[Row]:
    if not per_source:
        return [vars(finding)]
    sources = [(source["url"], source["text"]) for source in finding.sources] or [("", "")]
    return [{**vars(finding), "source": url, "text": text} for url, text in sources]
