"""What each command does, between its parsed arguments and the library."""

import os
import tempfile
import threading
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from ..errors import CrawlError, OptionError
from ..jobs.findings import LinkAudit
from ..options import Needs, Options
from ..outputs.rows import row_writer
from ..page import Page
from ..site.coordinator import Coordinator
from ..state.snapshot import open_snapshot
from ..task import Kind, is_row
from . import display
from .destinations import PAGE_FORMATS, Plan, Writers, stdout
from .exits import BROKEN, OK, Interrupts
from .session import Session

Names = Sequence[str]

_NO_SITEMAP = "can't write a sitemap for a directory, which has no public URLs"
_CRAWL_FORMATS = (*PAGE_FORMATS, "warc.gz")


def crawl(
    urls: Names, outputs: Names, format: str | None, skipped: str | None, **given: Any
) -> int:
    options = Options(**given)
    format = format or (None if outputs else "txt")
    return _crawl(urls, options, Plan(outputs, format, _CRAWL_FORMATS, skipped, _inputs(options)))


def _crawl(urls: Names, options: Options, plan: Plan, resources: str | None = None) -> int:
    archive = next(iter(plan.paths("warc.gz")), None)
    needs = Needs(
        html=False,
        references=plan.has("html", "xml", "warc.gz") or resources is not None,
        digest=plan.has("html"),
        resources="archive" if archive else resources,
    )
    coordinator = Coordinator(urls, options, needs, archive)
    audit = LinkAudit(options.dedupe) if plan.has("html") else None

    def consume(kind: Kind, page: Page) -> None:
        if audit is not None:
            audit.add(kind, page)
        if is_row(kind, page):
            session.writers.add(page)

    with Session(coordinator, plan) as session:
        session.writers.open_rows(options.extras, [rule.name for rule in options.fields])
        session.run(consume)
        session.writers.finish(
            coordinator.summary,
            audit.findings() if audit else [],
            assets=needs.resources is not None,
            sitemaps=options.sitemaps,
        )
    if not session.pipe_closed:
        display.show_summary(coordinator.summary)
    return session.status() or OK


def check(
    targets: Names,
    outputs: Names,
    format: str | None,
    skipped: str | None,
    external: bool,
    baseline: str | None,
    base: str | None,
    **given: Any,
) -> int:
    from ..jobs.check import checking, conclude, read_baseline, skip_with_paths, with_paths

    options = Options(**given)
    plan = Plan(outputs, format, PAGE_FORMATS, skipped, _inputs(options))
    if plan.has("xml") and any(map(os.path.isdir, targets)):
        raise OptionError("-o", _NO_SITEMAP)
    known = read_baseline(baseline)
    audit = LinkAudit(options.dedupe)

    def consume(kind: Kind, page: Page) -> None:
        audit.add(kind, page)
        if is_row(kind, page) and plan.has("html", "xml", "graphml"):
            session.writers.add(with_paths(page))

    with (
        checking(targets, options, external, base, digest=plan.has("html")) as coordinator,
        Session(coordinator, plan) as session,
    ):
        session.run(consume, skip_with_paths)
        result = conclude(audit, known, coordinator.summary)
        findings = result.broken + result.unverified
        session.writers.finish(result.summary, findings, assets=True, sitemaps=options.sitemaps)
        with suppress(BrokenPipeError):
            session.writers.write_findings(findings)
            session.writers.flush()
            if format is None:
                display.show_findings("Unverified", result.unverified, "yellow")
                display.show_findings("Newly broken" if baseline else "Broken", result.new, "red")
    display.show_summary(result.summary)
    if status := session.status():
        return status
    if result.summary.stopped == "max_time" and not result.new:
        raise CrawlError("the time ran out before the check was complete")
    display.show_verdict(result, has_baseline=baseline is not None)
    return BROKEN if result.new else OK


def images(
    urls: Names, directory: str, concurrency: int, seeds_file: str | None, **given: Any
) -> int:
    from ..jobs.images import ImageJob
    from ..web.seeds import read_seeds_file

    urls = [*urls, *(read_seeds_file(seeds_file) if seeds_file else ())]
    if not urls:
        raise OptionError("seeds", "are missing: give at least one URL")
    job = ImageJob(urls, directory, concurrency, given)
    interrupts, progress = Interrupts(job.stop), display.Progress()
    job.on_tick = progress.draw
    with interrupts.caught(), progress.shown():
        rows = job.run()
    with suppress(BrokenPipeError):
        write = row_writer(stdout(), "jsonl", ())
        for row in rows:
            write(row)
    job.summary.skipped.clear()  # Of links, which this job doesn't follow.
    display.show_summary(job.summary)
    display.say(f"{display.counted(job.files, 'image')} saved in {directory}")
    if interrupts.status is None and all(row["error"] for row in rows):
        raise CrawlError(f"none of the URLs gave a page: {rows[0]['error']}")
    return interrupts.status or OK


def changes(state: str) -> int:
    from ..jobs.changes import changes

    stream = stdout()
    with suppress(BrokenPipeError):
        for change, url in changes(state):
            stream.write(f"{change}\t{url}\n")
    return OK


def export(
    state: str, outputs: Names, format: str | None, extras: Names, markdown_dir: str | None
) -> int:
    from ..jobs.check import conclude, with_paths
    from ..outputs.markdown_dir import MarkdownDir

    options = Options(extras=tuple(extras), markdown_dir=markdown_dir)
    format = format or (None if outputs or markdown_dir else "txt")
    plan = Plan(outputs, format, PAGE_FORMATS, inputs=[state])
    with open_snapshot(state) as snapshot, ExitStack() as stack, suppress(BrokenPipeError):
        settings, summary = snapshot.settings, snapshot.summary()
        if options.wants_markdown and not settings["markdown"]:
            raise OptionError("state", f"{state} holds no Markdown: it was crawled without")
        if settings["directory"] and plan.has("xml"):
            raise OptionError("-o", _NO_SITEMAP)
        files = MarkdownDir(Path(markdown_dir)) if markdown_dir else None
        writers = Writers(plan, settings["dedupe"], stack)
        writers.open_rows([*settings["extras"], *extras], list(settings["fields"]))
        audit = LinkAudit(settings["dedupe"])
        for kind in (Kind.PAGE, Kind.RESOURCE):
            for page in snapshot.pages(snapshot.current, kind):
                if plan.has("html"):
                    audit.add(kind, page)
                if is_row(kind, page):
                    summary.count(page)
                    writers.add(with_paths(page))
                    if files is not None:
                        files.add(page)
        assets, sitemaps = settings["resources"] is not None, settings["sitemaps"]
        result = conclude(audit, set(), summary)
        writers.finish(summary, result.broken + result.unverified, assets=assets, sitemaps=sitemaps)
        writers.flush()
        unfinished = "" if snapshot.complete_crawls else " of a crawl that is not finished"
        display.say(f"Exported {display.counted(summary.pages, 'page')}{unfinished}")
    return OK


def demo(
    serve: bool, port: int, outputs: Names, format: str | None, skipped: str | None, **given: Any
) -> int:
    from ..demo import serve_demo

    options = Options(**given)
    if options.scope == "any":
        raise OptionError("scope", "any would lead the demo out to the internet")
    plan = Plan(outputs, format or (None if outputs else "txt"), _CRAWL_FORMATS, skipped)
    os.environ["no_proxy"] = "127.0.0.1"  # A proxy could not reach our loopback.
    with serve_demo(port) as origin:
        if serve:
            print(f"{origin}/", flush=True)
            display.say("Serving the demo site until Ctrl-C.")
            threading.Event().wait()
        if not plan.has("html"):
            plan.add_report(Path(tempfile.mkdtemp(prefix="webcrawler-demo-"), "report.html"))
        display.say(f"Crawling the demo site at {origin}/")
        status = _crawl([origin], options, plan, resources="assets")
    if options.dedupe == "standard":
        display.say(
            "/catalog/, /catalog/?sort=name and /catalog/?sort=zone are three pages here. "
            "With --dedupe no-query they collapse to one."
        )
    display.say(f"Report: {plan.paths('html')[0].absolute()}")
    return status


def _inputs(options: Options) -> list[str | None]:
    return [options.state, options.seeds_file, options.cookies, options.ca_bundle]
