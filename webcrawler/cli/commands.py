"""What each command does, between its parsed arguments and the library."""

import os
import tempfile
import threading
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import click

from ..config.options import Options
from ..config.plan import Plan
from ..jobs.pipeline import run_to_end, sinks_named_by
from ..model.errors import CrawlError, OptionError
from ..model.results import CheckResult
from ..model.wording import counted, printable
from ..sinks import sink_for
from ..sinks.base import Destination
from ..sinks.destinations import Destinations
from ..sinks.files import STDOUT
from ..sinks.tables import TEXT_FORMATS, row_writer
from ..sinks.text import Stdout
from . import display
from .exits import BROKEN, OK
from .flags import CHECK_FORMATS, CRAWL_FORMATS, EXPORT_FORMATS
from .terminal import Terminal

Names = Sequence[str]

LARGE_DIRECTORY = 1000  # From this many pages, worker processes are worth their start-up time.


def crawl(
    urls: Names, outputs: Names, format: str | None, skipped: str | None, **given: Any
) -> int:
    options = Options(**given)
    format = _stdout_format(format, outputs, options)
    destinations = _destinations(outputs, format, CRAWL_FORMATS, skipped)
    formats = {x.format for x in destinations if x.option != "skipped"}
    terminal = Terminal(Plan.of(urls, options), map(sink_for, destinations)).run()
    terminal.show_summary()
    if outputs and terminal.is_sound:
        display.say(f"See {', '.join(map(printable, outputs))}.")
    if options.fields and not (options.items or {"jsonl", "csv", "parquet"} & formats):
        display.say("The fields were not written: add -o FILE.csv, or --format jsonl to see them.")
    return terminal.status()


def check(
    targets: Names,
    outputs: Names,
    format: str | None,
    skipped: str | None,
    junit: str | None,
    external: bool,
    baseline: str | None,
    base: str | None,
    **given: Any,
) -> int:
    from ..jobs.check import Check

    options = Options(**given)
    destinations = _destinations(outputs, format, CHECK_FORMATS, skipped)
    if junit is not None:
        destinations.add("junit", "junit", junit)
    job = Check(targets, options, base, external, baseline)
    is_large = job.directory and len(job.directory.served.pages) >= LARGE_DIRECTORY
    if is_large and given["processes"] is None and options.cluster is None:
        options.processes = min(_cores(), options.per_host)
    sinks = [job, *map(job.sink_for, destinations)]
    terminal = Terminal(Plan.of(job.seeds, options), sinks).run()
    conclusion = job.conclusion
    if format is None:
        display.show(
            display.check_lines(conclusion.result, "Newly broken" if baseline else "Broken")
        )
    display.show_summary(job.source.summary)
    if terminal.signal_status:
        return terminal.signal_status
    if trouble := conclusion.trouble or job.source.failure:  # Writing the findings may fail too.
        raise CrawlError(trouble)
    color = "red" if conclusion.result.new else "green"
    display.say(click.style(conclusion.sentence, fg=color, bold=True))
    return BROKEN if conclusion.result.new else OK


def mirror(urls: Names, directory: str, external: bool, skipped: str | None, **given: Any) -> int:
    from ..jobs.mirror import Mirror
    from ..jobs.mirror.names import INDEX

    options = Options(**given)
    destinations = _destinations((), None, (), skipped)
    job = Mirror(directory, external, options)
    terminal = Terminal(Plan.of(urls, options), [job, *map(sink_for, destinations)]).run()
    terminal.show_summary()
    if job.files:
        display.say(f"Copied {counted(job.files, 'file')}. Open {os.path.join(directory, INDEX)}")
    return terminal.status()


def images(
    urls: Names, directory: str, concurrency: int, seeds_file: str | None, **given: Any
) -> int:
    from ..config.seeds import read_seeds_file, refuse_paths
    from ..jobs.images import Images

    refuse_paths(urls)
    urls = [*urls, *(read_seeds_file(seeds_file) if seeds_file else ())]
    if not urls:
        raise OptionError("seeds", "are missing: give at least one URL")
    job = Images(urls, directory, concurrency, given)
    terminal = Terminal(job.plan, [job]).run()
    with Stdout() as stdout:
        write = row_writer(stdout, "jsonl", ())
        for row in (rows := job.rows()):
            write(row)
    terminal.show_summary()
    display.say(f"{counted(job.files, 'image')} saved in {directory}")
    if job.source.failure:
        return terminal.status()
    if not terminal.signal_status and all(row["error"] for row in rows):
        raise CrawlError(f"none of the URLs gave a page: {rows[0]['error']}")
    return terminal.signal_status or OK


def export(state: str, outputs: Names, format: str | None, **given: Any) -> int:
    from ..jobs.export import StoredCrawl
    from ..store.snapshot import open_snapshot

    options = Options(**given)
    format = _stdout_format(format, outputs or options.files, options)
    destinations = _destinations(outputs, format, EXPORT_FORMATS)
    with open_snapshot(state) as snapshot:
        source = StoredCrawl(state, snapshot, options)
        summary, stored_notes = source.summary, len(source.summary.notes)
        sinks = [*sinks_named_by(source.plan.options), *map(sink_for, destinations)]
        for sink in sinks:
            sink.amend(source.plan)  # It refuses a plan that can't give it what it needs.
        run_to_end(source, sinks)
    unfinished = "" if snapshot.complete_crawls else " of a crawl that is not finished"
    display.say(f"Exported {counted(summary.pages, 'page')}{unfinished}")
    for note in summary.notes[stored_notes:]:
        display.say(note)
    return OK


def demo(
    serve: bool, port: int, outputs: Names, format: str | None, skipped: str | None, **given: Any
) -> int:
    from ..demo import serve_demo
    from ..jobs.check import Check

    options = Options(**given)
    if options.scope == "any":
        raise OptionError("scope", "any would lead the demo out to the internet")
    is_tour = not format and "-" not in (options.chunks, options.llms_txt)  # Stdout is free.
    format = None if is_tour else _stdout_format(format, outputs, options)
    destinations = _destinations(outputs, format, CRAWL_FORMATS, skipped)
    os.environ["no_proxy"] = "127.0.0.1"  # A proxy could not reach our loopback.
    with serve_demo(port) as origin:
        if serve:
            print(f"{origin}/", flush=True)
            display.say("Serving the demo site until Ctrl-C.")
            threading.Event().wait()
        report = next((d.path for d in destinations if d.format == "html"), None)
        if report is None:
            report = Path(tempfile.mkdtemp(prefix="webcrawler-demo-"), "report.html")
            destinations.add("-o", "html", str(report))
        job = Check(origin, options)
        terminal = Terminal(Plan.of(origin, options), [job, *map(sink_for, destinations)]).run()
        if is_tour and not terminal.status():
            display.show(_tour(origin, job.result))
        else:
            terminal.show_summary()
    display.say(f"{click.style('Report:', bold=True)} {report.absolute()}")
    return terminal.status()


def _tour(origin: str, result: CheckResult) -> Iterator[str]:
    """What two commands make of the demo site, on one screen."""
    from ..jobs.read import read_page

    heading = partial(click.style, bold=True)
    yield f"Crawled {counted(result.summary.pages, 'page')} of a bundled site with faults."
    yield from map(printable, result.summary.notes)
    yield heading("\n`webcrawler check URL` finds what is broken, and where:")
    yield from (x.replace(origin, "") for x in display.finding_blocks(result.broken, "red"))
    yield heading("\n`webcrawler read URL` gives a page as Markdown, without its menus:")
    markdown = read_page(f"{origin}/guide/tides.html", auto_render=False).markdown or ""
    yield from (f"  {line}".rstrip() for line in [*markdown.splitlines()[:7], "..."])
    yield heading("\nFor your site, `-o report.html` says what to fix first. Open the demo's:")


def _stdout_format(format: str | None, outputs: object, options: Options) -> str | None:
    """The URLs go to stdout if nothing else is asked for. Only one output can go there."""
    given = {"format": format and "-", "chunks": options.chunks, "llms_txt": options.llms_txt}
    on_stdout = [name for name, path in given.items() if path == "-"]
    if len(on_stdout) > 1:
        raise OptionError(on_stdout[1], f"can't share stdout with --{on_stdout[0]}")
    return format or (None if outputs or on_stdout else "txt")


def _destinations(
    outputs: Names, stdout_format: str | None, formats: Collection[str], skipped: str | None = None
) -> Destinations:
    destinations = Destinations()
    for name in outputs:
        destinations.add_by_ending("-o", name, formats)
    if stdout_format:
        destinations.append(Destination("format", stdout_format, STDOUT))
    if skipped:
        destinations.add_by_ending("skipped", skipped, TEXT_FORMATS)
    return destinations


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
