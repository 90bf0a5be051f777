"""The `changes` command: what differs between two crawls, for a script or for a person."""

import sys
from collections.abc import Iterator, Sequence
from typing import cast

import click

from ..config.options import Options
from ..jobs.changes import Change, Comparison, compare
from ..model.wording import counted, printable
from ..sinks.tables import row_writer
from ..sinks.text import Stdout
from . import display
from .exits import OK

LINES_SHOWN = 8  # Of what went from a page, and of what came.
TEMPLATE_LINES_SHOWN = 3
LONGEST_LINE = 300


def changes(state: str, other: str | None, format: str | None, drop: Sequence[str]) -> int:
    comparison = compare(state, other, Options(drop=tuple(drop)).drop)
    # A script may split the line at its one tab, so only a terminal is told what differs.
    is_for_person = format != "jsonl" and sys.stdout.isatty()
    columns = ["change", "url", "what"][: 3 if is_for_person else 2]
    with Stdout() as stdout:
        write = row_writer(stdout, format or "txt", columns, len(columns))
        for change in comparison.changes:
            what = {"what": ", ".join(change.differences)} if is_for_person else {}
            write(change._asdict() | what)
            if is_for_person:
                stdout.write("".join(f"{line}\n" for line in _details(change)))
    for line in _summary(comparison):
        display.say(line)
    return OK


def _details(change: Change) -> Iterator[str]:
    for name, (old, new) in change.differences.items():
        if name not in ("text", "links"):
            yield f"  {name}: {_shown(old)} → {_shown(new)}"
        elif old is None:
            yield "  The text differs, but the state file does not hold both versions."
        else:
            went, came = cast("tuple[list[str], list[str]]", (old, new))
            if name == "links":
                went, came = sorted({*went} - {*came}), sorted({*came} - {*went})
            for sign, values in (("-", went), ("+", came)):
                yield from _marked(sign, values, LINES_SHOWN, " (--format jsonl has them all)")


def _marked(sign: str, values: Sequence[str], most: int, advice: str = "") -> Iterator[str]:
    yield from (f"  {sign} {_shown(value)}" for value in values[:most])
    if len(values) > most:
        yield f"  {sign} and {len(values) - most:,} more{advice}"


def _shown(value: object, longest: int = LONGEST_LINE) -> str:
    text = "none" if value is None else printable(str(value))
    return text if len(text) <= longest else f"{text[:longest]}…"


def _summary(comparison: Comparison) -> Iterator[str]:
    words = [change.change for change in comparison.changes]
    counts = (f"{words.count(word):,} {word}" for word in ("changed", "added", "removed"))
    yield click.style(", ".join(counts), bold=True)
    if comparison.template_pages:
        yield f"The template changed on {counted(comparison.template_pages, 'page')}:"
        # Sentences say more than links, and the commonest come first.
        edits = sorted(comparison.template.items(), key=lambda x: (x[0].is_link, -x[1], x[0].value))
        for sign, has_come in (("-", False), ("+", True)):
            side = ((edit.value, n) for edit, n in edits if edit.has_come == has_come)
            lines = [f"{_shown(x, 120)} ({counted(n, 'page')})" for x, n in side]
            yield from _marked(sign, lines, TEMPLATE_LINES_SHOWN)
    if comparison.unsure:
        yield click.style(
            f"For {counted(comparison.unsure, 'page')} only a checksum of one version was kept, as "
            "the first releases did. Those are listed even if only their template changed.",
            fg="yellow",
        )
