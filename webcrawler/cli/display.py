"""What the user sees: progress and the summary on stderr, and findings on stdout."""

import logging
import os
import shutil
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress

import click

from ..model.log import log
from ..model.results import CheckResult, Finding, Source, Summary
from ..model.wording import counted, printable
from ..sinks.text import Stdout

SOURCES_SHOWN = 5
URLS_SHOWN = 20
_SPINNER = "|/-\\"
_ENDINGS = {
    None: "Crawled",
    "max_pages": "Reached --max-pages after",
    "max_time": "Reached --max-time after",
    "interrupted": "Interrupted after",
    "closed": "Output closed after",
    "gave_up": "Incomplete after",
    "blocked": "Mostly blocked, unavailable or empty:",
    "login": "Lost the session after",
    "error": "Stopped by an error after",
}


def say(text: str = "") -> None:
    """Write a line to stderr. Colour is dropped in a pipe, and where NO_COLOR is set."""
    with suppress(OSError):
        click.echo(text, err=True, color=_color())


def show(lines: Iterable[str]) -> None:
    """Write lines to stdout, with colour as in `say`."""
    text = "".join(f"{line}\n" for line in lines)
    with Stdout() as stdout:
        stdout.write(text if sys.stdout.isatty() and _color() is None else click.unstyle(text))


def _color() -> bool | None:
    return False if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb" else None


class Progress(logging.Handler):
    """A status line on a terminal, which makes way for the library's warnings."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self._is_live = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
        self._is_drawn = False
        self._started = time.monotonic()

    @contextmanager
    def shown(self) -> Iterator[None]:
        log.addHandler(self)
        try:
            yield
        finally:
            log.removeHandler(self)
            self.erase()

    def draw(self, summary: Summary, queued: int) -> None:
        if self._is_live:
            seconds = time.monotonic() - self._started
            line = (
                f"{_SPINNER[int(seconds * 8) % 4]} {summary.pages:,} done, {queued:,} queued, "
                f"{summary.failed:,} failed, {summary.pages / max(seconds, 0.1):,.1f} pages/s"
            )
            width = shutil.get_terminal_size().columns - 1
            click.echo(f"\r{line[:width]}\x1b[K", nl=False, err=True)
            self._is_drawn = True

    def erase(self) -> None:
        if self._is_drawn:
            click.echo("\r\x1b[K", nl=False, err=True)
            self._is_drawn = False

    def emit(self, record: logging.LogRecord) -> None:
        self.erase()
        say(click.style(record.getMessage(), fg="yellow"))


def show_summary(summary: Summary) -> None:
    rate = f" ({summary.pages / summary.seconds:,.0f} a second)" if summary.seconds >= 1 else ""
    headline = f"{_ENDINGS[summary.stopped]} {counted(summary.pages, 'page')}"
    say(f"{click.style(headline, bold=True)} in {summary.seconds:.1f} s{rate}")
    statuses = sorted(summary.statuses.items(), key=lambda item: item[0] or 1000)
    if statuses:
        say("  status   " + ", ".join(f"{_status(status)}: {n:,}" for status, n in statuses))
    if summary.failed:
        say(f"  failed   {summary.failed:,}")
    if summary.skipped:
        reasons = summary.skipped.most_common()
        say("  skipped  " + ", ".join(f"{reason}: {n:,}" for reason, n in reasons))
    for note in summary.notes:
        say(click.style(printable(note), fg="yellow"))


def _status(status: int | None) -> str:
    color = "red" if status is None or status >= 400 else "yellow" if status >= 300 else "green"
    return click.style(str(status or "no answer"), fg=color)


def check_lines(result: CheckResult, title: str) -> Iterator[str]:
    """List what fails the run last, so that it shows at the end of a CI log."""
    from ..sinks.findings import without_barred

    unverified, notes = without_barred(result.unverified)
    yield from _list("Pages that nothing links to", result.unlinked)
    yield from _list("Fixed since the baseline", result.fixed)
    yield from (click.style(note, fg="yellow") + "\n" for note in notes)
    for heading, findings, color in (
        ("Unverified", unverified, "yellow"),
        ("Known to be broken, and now linked from more pages", result.spread, "yellow"),
        (title, result.new, "red"),
    ):
        if findings:
            yield click.style(f"{heading} ({len(findings):,})", fg=color, bold=True) + "\n"
            yield from (f"{block}\n" for block in finding_blocks(findings, color))


def _list(title: str, urls: Sequence[str]) -> Iterator[str]:
    if urls:
        yield click.style(f"{title} ({len(urls):,})", bold=True)
        yield from (f"  {printable(url)}" for url in urls[:URLS_SHOWN])
        if len(urls) > URLS_SHOWN:
            yield f"  and {len(urls) - URLS_SHOWN:,} more"
        yield ""


def finding_blocks(findings: Sequence[Finding], color: str) -> Iterator[str]:
    """Group targets under the pages that hold them, so that 400 findings don't take 400 blocks."""
    groups: dict[tuple[str, ...], list[Finding]] = {}
    for finding in sorted(findings, key=lambda finding: -len(finding.sources)):
        groups.setdefault(tuple(source["url"] for source in finding.sources), []).append(finding)
    for sources, group in groups.items():
        if len(sources) == 1 and len(group) > 1:
            lines = [f"    {_line(f, color)}{_where(f.sources[0])}" for f in group]
            yield "\n".join([f"  On {printable(sources[0])}:", *lines])
            continue
        for finding in group:
            lines = [
                f"    on {printable(x['url'])}{_where(x)}" for x in finding.sources[:SOURCES_SHOWN]
            ]
            if len(sources) > SOURCES_SHOWN:
                more = counted(len(sources) - SOURCES_SHOWN, "more page")
                lines.append(f"    and {more} (-o FILE lists them all)")
            yield "\n".join([f"  {_line(finding, color)}", *lines])


def _line(finding: Finding, color: str) -> str:
    cause = click.style(printable(finding.error or ""), fg=color)
    return f"{finding.kind:6} {click.style(printable(finding.target), bold=True)}  {cause}"


def _where(source: Source) -> str:
    text, line, count = source["text"], source["line"], source["count"]
    shown = text if len(text) <= 60 else f"{text[:57]}..."
    parts = [line and f"line {line}", text and f'"{printable(shown)}"', count > 1 and f"{count:,}×"]
    return click.style("".join(f"  {part}" for part in parts if part), dim=True)
