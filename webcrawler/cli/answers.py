"""What `read`, `search` and `mcp` do. Each imports its own parts, since start-up is their cost."""

import os
import sys
from collections.abc import Sequence
from shutil import get_terminal_size
from textwrap import wrap
from typing import TYPE_CHECKING, Any

import click

from ..model.wording import CONTROLS, printable
from ..sinks.tables import json_line
from ..sinks.text import Stdout
from .exits import FAILED, OK

if TYPE_CHECKING:
    from ..store.passages import Hit


def read(urls: Sequence[str], format: str | None, no_auto_render: bool, **given: Any) -> int:
    from ..config.options import Options
    from ..extract import row_columns
    from ..jobs.pipeline import LiveCrawl, run
    from ..jobs.read import Reading, reading_plan, with_auto_render
    from ..model.page import values_of
    from . import display

    given["auto_render"] = False if no_auto_render else given["auto_render"] or None
    plan = reading_plan(urls, Options.of("read", with_auto_render(given)))
    reading = Reading()
    crawl = LiveCrawl(plan, [reading])
    status = OK

    def show() -> None:
        nonlocal status
        for page in reading.take():
            if format == "jsonl":
                stdout.write(json_line(values_of(page, row_columns(plan.options))))
            elif page.markdown and len(plan.seeds) > 1:
                stdout.write(f"<!-- {page.url} -->\n\n{_shown(page.markdown)}\n\n")
            elif page.markdown:
                stdout.write(f"{_shown(page.markdown)}\n")
            stdout.flush()
            if page.error:
                display.say(f"webcrawler: error: {page.url}: {printable(page.error)}")
                status = FAILED

    with Stdout(lambda: crawl.stop("closed")) as stdout, display.Progress().shown():
        for _ in run(crawl, [reading]):
            show()
        if crawl.summary.stopped != "closed":
            show()
    for note in crawl.summary.notes:
        display.say(printable(note))
    return status


def search(state: str, words: Sequence[str], limit: int, format: str | None) -> int:
    from ..jobs.search import search

    def say(note: str) -> None:
        click.echo(printable(note), err=True)

    hits = search(state, query := " ".join(words), limit, say)
    text = "".join(json_line(vars(x)) if format == "jsonl" else _passage(x, query) for x in hits)
    with Stdout() as stdout:
        stdout.write(text)
    if not hits:
        say("No passage has any of these words.")
    return OK


def mcp(directory: str | None, no_auto_render: bool, **given: Any) -> int:
    from importlib.util import find_spec

    from ..fetch.installed import how_to_add

    if find_spec("mcp") is None:
        raise click.UsageError(f"mcp needs the MCP SDK: {how_to_add('mcp')}")
    from ..mcp.server import serve

    serve(directory, given | {"auto_render": False} if no_auto_render else given)
    return OK


def _shown(markdown: str) -> str:
    return CONTROLS.sub("\ufffd", markdown).rstrip()


def _passage(hit: "Hit", query: str) -> str:
    from .excerpt import excerpt

    place = printable(" > ".join(hit.headings) or hit.title or "")
    is_styled = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    text = excerpt(hit.text, query, *(("\x1b[1m", "\x1b[0m") if is_styled else ("**", "**")))
    width = min(get_terminal_size().columns, 100) - 4
    lines = wrap(text, width, break_long_words=False, break_on_hyphens=False)
    return "\n    ".join([f"{printable(hit.url)}\n{place}", *lines]) + "\n\n"
