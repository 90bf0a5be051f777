"""`check_site`: dead links, missing anchors and dead assets, in one crawl."""

import os
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import Unpack
from urllib.parse import unquote

from ..config.keywords import CrawlOptions
from ..config.options import Options
from ..config.paths import refuse_shared_files
from ..config.plan import Plan, Resources
from ..extract.controls import SIGNS_OUT
from ..model.errors import CrawlError, OptionError
from ..model.page import Page, is_row
from ..model.results import PAST_A_LIMIT, CheckResult, Finding, Skip
from ..model.served import without_origin
from ..model.verdicts import GONE, Verdict, Visibility
from ..model.wording import counted
from ..sinks import BY_OPTION, sink_for
from ..sinks.base import Destination, Sink
from ..sinks.findings import Conclusion, Findings
from ..sinks.link_audit import Checker, LinkAudit
from .baseline import Baseline
from .directory import Directory
from .pipeline import LiveCrawl, run_to_end, sinks_named_by

# A target is a path if it starts like one, or if its first part has neither a dot nor a port.
_PATH = re.compile(r"[.~]|/(?!/)|(?!localhost(/|$))[\w-]+(/|$)")
_FILE_NAME = re.compile(r"[^/:]+\.(md|markdown|rst|txt|x?html?|xml|json|toml|ya?ml|pdf|csv)", re.I)
_PLACEHOLDER = re.compile(r"{[{%]|<[%?]|\${")  # A repository's HTML may be a template.
_LEAVE_PAGES_OUT = {*PAST_A_LIMIT, "excluded", "follow", "robots", "action"}
FEW_PAGES = 2  # Beyond the seeds.

Target = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


def check_site(
    seed: Target,
    *,
    external: bool = False,
    base: str | None = None,
    baseline: str | os.PathLike[str] | None = None,
    **options: Unpack[CrawlOptions],
) -> CheckResult:
    """Find what is broken on a site, in a directory of static files, or in Markdown files.

    Args:
        seed: URLs, a built site's directory, or Markdown files and folders that hold them.
            Findings in files are reported as paths.
        external: Also check off-site targets, without crawling on from them.
        base: The URL at which a directory will be published, or only its path, such as `/docs/`.
        baseline: An earlier run's findings as JSON Lines, to tell what is `new`.
        **options: Those of `crawl_site`.

    Raises:
        CrawlError: No seed gave a page, or the crawl could not go on, had to give up, or
            could see little of the site.
    """
    checked = Options.of("check_site", options)
    if baseline is not None:
        refuse_shared_files([*checked.files, ("baseline", os.fspath(baseline))])
    check = Check(seed, checked, base, external, baseline)
    sinks = [*sinks_named_by(checked), check]
    crawl = LiveCrawl(Plan.of(check.seeds, checked), sinks)
    run_to_end(crawl, sinks)
    if trouble := check.trouble():
        raise CrawlError(without_origin(trouble))
    return check.result


def _directory_of(
    targets: list[str | os.PathLike[str]], base: str | None, options: Options, external: bool
) -> Directory | None:
    """Return the files that `targets` name, or None if they are URLs."""
    paths = [os.fspath(target) for target in targets if _is_path(target)]
    if not paths:
        if base is not None:
            raise OptionError("base", "applies only when a directory is checked")
        return None
    if len(paths) < len(targets) and os.path.exists(paths[0]):
        raise OptionError("directory", f"{paths[0]} can't be checked together with URLs")
    directory = Directory(paths, base, options, external)
    for name in BY_OPTION:
        if name != "audit" and getattr(options, name, None):
            raise OptionError(name, "needs a site's real URLs, which a directory lacks")
    return directory


def _is_path(target: str | os.PathLike[str]) -> bool:
    if not isinstance(target, str) or os.path.exists(target):
        return True
    return bool(_PATH.match(target) or _FILE_NAME.fullmatch(target))


class Check(Checker):
    """Collects what is broken in a crawl of its `seeds`. Read `result` afterwards."""

    extractors = LinkAudit.extractors
    rows_only = False

    def __init__(
        self,
        target: Target,
        options: Options,
        base: str | None = None,
        external: bool = False,
        baseline: str | os.PathLike[str] | None = None,
    ) -> None:
        super().__init__()
        if not isinstance(target, Iterable | os.PathLike):
            raise OptionError("seed", f"must be URLs or paths, not a {type(target).__name__}")
        targets = [target] if isinstance(target, str | os.PathLike) else list(target)
        self.directory = _directory_of(targets, base, options, external)
        self.seeds = [self.directory.start] if self.directory else list(map(str, targets))
        self.baseline = Baseline(baseline)
        self.is_new = self.baseline.lacks if self.baseline.is_given else None
        self.directory_name = self.directory.path if self.directory else None
        self.audit = LinkAudit(options.dedupe)
        self._external = external
        self._visibility = Visibility()
        self._beyond_seeds = 0  # Rows that are neither seeds nor redirects.
        self._was_banned = False
        self._remaining: set[str] = set()  # Targets that are linked to, and were not found well.

    def amend(self, plan: Plan) -> Plan:
        external = self._external
        name = "external" if external else "assets"
        facts = ("assets", "declared")
        resources = Resources(name, facts, external, off_site_links=external, trap_links=True)
        served = self.directory.served if self.directory else None
        return replace(
            super().amend(plan), resources=resources, served=served, passes_nofollow=True
        )

    def sink_for(self, destination: Destination) -> Sink:
        """In a check, the formats that take rows take the findings instead."""
        if destination.option == "skipped" or destination.format in ("xml", "graphml", "html"):
            return sink_for(destination)
        return Findings(destination, lambda: self.conclusion)

    def add(self, page: Page) -> None:
        self.audit.add(page)
        if is_row(page):
            self._visibility.add(page)
            self._beyond_seeds += page.depth > 0 and not page.redirect
            self._was_banned |= page.facts.unanswered and page.facts.verdict == Verdict.BLOCKED
        if self.directory:
            self.directory.add(page)

    def commit(self) -> None:
        self.audit.add_sitemaps(self.source.sitemaps())
        _ = self._actions  # A state file is closed by the time that `result` is read.

    @cached_property
    def result(self) -> CheckResult:
        for skip in self._actions:
            self.audit.add_unrequested(skip)
        findings, summary = self.audit.findings(), self.source.summary
        if self.directory and self.directory.served.has_sources:
            findings = [x for x in findings if not _PLACEHOLDER.search(unquote(x.target))]
        broken = [finding for finding in findings if finding.verdict == "broken"]
        unverified = [finding for finding in findings if finding.verdict == "unverified"]
        result = CheckResult(broken, unverified, list(filter(self.baseline.lacks, broken)), summary)
        result.spread = self.baseline.spread(broken)
        unchecked = self.audit.unchecked()
        self._remaining = {*(x.target for x in findings), *map(without_origin, unchecked)}
        saw_all = not summary.stopped and _LEAVE_PAGES_OUT.isdisjoint(+summary.skipped)
        result.fixed = self.baseline.fixed(
            self._remaining,
            lambda url: self.audit.is_well(self._url_of(url)),
            lambda source: saw_all and self._was_read(source),
        )
        if directory := self.directory:
            if not summary.stopped and PAST_A_LIMIT.isdisjoint(summary.skipped):
                result.unlinked = list(map(without_origin, directory.unlinked()))
            dead = [directory.served.origin + x.target for x in broken if x.target[:1] == "/"]
            summary.notes += directory.notes([*unchecked, *dead])
        summary.notes = list(map(without_origin, summary.notes))
        return result

    @cached_property
    def _actions(self) -> list[Skip]:
        skips = self.source.skips() if self.source.summary.skipped["action"] else ()
        return [skip for skip in skips if skip.reason == "action"]

    def _url_of(self, target: str) -> str:
        """Findings in a directory are given as paths."""
        origin = self.directory.served.origin if self.directory else ""
        return origin + target if target[:1] == "/" else target

    def _was_read(self, source: str) -> bool:
        """Whether a page's links were checked. Those of a file that is only linked to are not."""
        url = self._url_of(source)
        return self.audit.is_well(url) and (not self.directory or self.directory.served.checks(url))

    def _still_known(self) -> list[Finding]:
        """Return the baseline's findings that this run can neither confirm nor call fixed."""
        result, audit, served = self.result, self.audit, self.source.plan.served
        has_gaps = not self.source.is_complete() or audit.has_unseen_page

        def is_unseen(source: str) -> bool:
            if page := audit.targets.get(url := self._url_of(source)):
                return not self._was_read(source) and page.status not in GONE
            if served and not served.checks(url):
                return served.locate(source)[0] == 200
            return has_gaps or self.source.refusal(url) is not None

        settled = {*(finding.target for finding in result.broken), *result.fixed}
        return self.baseline.unchecked(settled, self._remaining, is_unseen)

    def trouble(self) -> str | None:
        """Return why the check has no result. What is broken fails it, however little it saw."""
        source = self.source
        is_kept_out = source.summary.stopped == "blocked" or self._was_banned
        if self.result.new and not source.failure and not source.why_no_page() and is_kept_out:
            return None
        return source.trouble() or (None if self.result.new else self._why_unseen())

    def _why_unseen(self) -> str | None:
        summary = self.source.summary
        if not summary.stopped and self._beyond_seeds <= FEW_PAGES:
            so_few = f"so only {counted(self._visibility.rows, 'page')} could be checked"
            barred = summary.skipped["robots"]
            actions = sum(skip.detail != SIGNS_OUT for skip in self._actions)
            if barred > 2 * self._beyond_seeds:
                advice = "On your own site, use --ignore-robots"
                return f"robots.txt bars {counted(barred, 'URL')}, {so_few}. {advice}"
            if actions > 2 * self._beyond_seeds:
                advice = "--skipped FILE says why"
                return f"{counted(actions, 'URL')} may change something, {so_few}. {advice}"
        return self._visibility.why_mostly_unseen(counts_refusals=True)

    @cached_property
    def conclusion(self) -> Conclusion:
        result, summary = self.result, self.source.summary
        trouble = self.trouble()
        if summary.stopped == "interrupted":
            trouble = "the check was interrupted"
        elif summary.stopped == "max_time" and not result.new:
            trouble = trouble or "the time ran out before the check was complete"
        kinds = Counter(finding.kind for finding in result.broken)
        sentence = ", ".join(counted(n, f"broken {kind}") for kind, n in kinds.items())
        sentence = sentence or "Nothing broken"
        if result.broken and self.baseline.is_given:
            sentence += f" ({len(result.new):,} new)"
        if summary.stopped or summary.skipped.keys() & {*PAST_A_LIMIT, "trap", "follow"}:
            sentence += " within the limits; links beyond them were not checked"
        sentence += f"; {len(result.unverified):,} unverified" if result.unverified else ""
        sentence += f"; {len(result.fixed):,} fixed" if result.fixed else ""
        return Conclusion(
            "The check could not be completed." if trouble else f"{sentence}.",
            result,
            trouble and without_origin(trouble),
            self.directory.file_of if self.directory else lambda url: None,
            self._still_known(),
        )
