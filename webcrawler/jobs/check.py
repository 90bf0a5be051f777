"""`check_site`: dead links, missing anchors and dead assets, in one crawl."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Unpack
from urllib.parse import quote, unquote

from ..errors import CrawlError, OptionError
from ..keywords import CrawlOptions
from ..options import Needs, Options, Resources, Served
from ..outputs import Output
from ..page import Finding, Page, Skip, Summary
from ..site.coordinator import Coordinator
from ..textfile import read_text
from .findings import LinkAudit
from .static_server import StaticHandler, serve

# A directory is crawled under this name, which no port number changes from run to run.
SERVED_ORIGIN = "http://directory.invalid"
# What is no URL: it starts like a path, or its first part has neither a dot nor a port.
_PATH = re.compile(r"[.~]|/(?!/)|(?!localhost(/|$))[\w-]+(/|$)")
_IS_BROKEN = {"broken": True, "unverified": False}  # Any other verdict is an error.

Target = str | os.PathLike[str] | Iterable[str]


@dataclass
class CheckResult:
    broken: list[Finding]
    unverified: list[Finding]
    new: list[Finding]  # Those of `broken` that the baseline doesn't have.
    summary: Summary


def check_site(
    seed: Target,
    *,
    external: bool = False,
    base: str | None = None,
    baseline: str | os.PathLike[str] | None = None,
    **options: Unpack[CrawlOptions],
) -> CheckResult:
    """Find what is broken on a site, or in a directory of static files.

    Args:
        seed: A URL, several, or a directory, whose findings are reported as paths.
        external: Also check off-site targets, without crawling on from them.
        base: The path under which a directory is served, such as `/docs/`.
        baseline: An earlier run's findings as JSON Lines, to tell what is `new`.
        **options: Those of `crawl_site`.

    Raises:
        CrawlError: No seed gave a page, or the crawl could not go on.
    """
    known = read_baseline(baseline)
    with checking(seed, Options.of(options), external, base) as coordinator:
        audit = LinkAudit(coordinator.options.dedupe)
        with coordinator as pages:
            for page in pages:
                audit.add(page)
    if not coordinator.has_page:
        raise CrawlError(coordinator.why_no_page())
    return conclude(findings_of(audit), known, coordinator.summary)


@contextmanager
def checking(
    target: Target, options: Options, external: bool, base: str | None, digest: bool = False
) -> Iterator[Coordinator]:
    """Give a crawl that fetches what a check needs, and serve the target if it is a directory."""
    resources = Resources("external" if external else "assets", external, external)
    needs = Needs(
        html=False, references=True, digest=digest, seo=digest, lines=True, resources=resources
    )
    targets = [target] if isinstance(target, str | os.PathLike) else list(target)
    paths = [os.fspath(target) for target in targets if _is_path(target)]
    if not paths:
        if base is not None:
            raise OptionError("base", "applies only when a directory is checked")
        yield Coordinator(list(map(str, targets)), options, needs)
        return
    directory, prefix = Path(paths[0]), _prefix(base or "/")
    if len(targets) > 1:
        raise OptionError("directory", f"{paths[0]} must be checked alone")
    if not (directory / "index.html").is_file():
        problem = "has no index.html" if directory.is_dir() else "does not exist, or is a file"
        raise OptionError("directory", f"{paths[0]} {problem}")
    if options.markdown_dir:
        raise OptionError("markdown_dir", "needs a site's real URLs, which a directory lacks")
    with serve(StaticHandler, directory, prefix) as server:
        served = Served(SERVED_ORIGIN, server, str(directory.resolve()))
        yield Coordinator(SERVED_ORIGIN + quote(prefix), options, replace(needs, served=served))


def _is_path(target: str | os.PathLike[str]) -> bool:
    return not isinstance(target, str) or os.path.exists(target) or bool(_PATH.match(target))


def findings_of(audit: LinkAudit) -> list[Finding]:
    findings = audit.findings()
    for finding in findings:
        finding.target = without_origin(finding.target)
        finding.error = finding.error and without_origin(finding.error)
        for source in finding.sources:
            source["url"] = without_origin(source["url"])
    return findings


def conclude(findings: list[Finding], known: set[tuple[str, str]], summary: Summary) -> CheckResult:
    summary.notes = list(map(without_origin, summary.notes))
    broken = [finding for finding in findings if finding.verdict == "broken"]
    unverified = [finding for finding in findings if finding.verdict == "unverified"]
    new = [finding for finding in broken if (finding.kind, finding.target) not in known]
    return CheckResult(broken, unverified, new, summary)


def read_baseline(path: str | os.PathLike[str] | None) -> set[tuple[str, str]]:
    """Return the kind and target of everything that an earlier run found broken."""
    known = set()
    lines = [] if path is None else read_text("baseline", os.fspath(path)).splitlines()
    for number, line in enumerate(lines, 1):
        try:
            if line.strip() and _IS_BROKEN[(finding := json.loads(line))["verdict"]]:
                known.add((finding["kind"], finding["target"]))
        except (ValueError, KeyError, TypeError):
            problem = f"{path}, line {number}: not a finding from `check -o FILE.jsonl`"
            raise OptionError("baseline", problem) from None
    return known


def without_origin(text: str) -> str:
    """Turn the URLs of a served directory into paths."""
    return text.replace(f"{SERVED_ORIGIN}/", "/")


@dataclass
class WithPaths:
    """An output that is given the URLs of a served directory as paths."""

    output: Output

    def add(self, page: Page) -> None:
        if page.url.startswith(SERVED_ORIGIN):
            page = replace(
                page,
                url=without_origin(page.url),
                parent=page.parent and without_origin(page.parent),
                redirect=page.redirect and without_origin(page.redirect),
                links=list(map(without_origin, page.links)),
            )
        self.output.add(page)

    def finish(self, summary: Summary) -> None:
        self.output.finish(replace(summary, notes=list(map(without_origin, summary.notes))))


def skip_with_paths(skip: Skip) -> Skip:
    return Skip(without_origin(skip.url), skip.reason, skip.parent and without_origin(skip.parent))


def _prefix(base: str) -> str:
    segments = [segment for segment in unquote(base).split("/") if segment]
    if "://" in base or {".", ".."} & set(segments):
        raise OptionError("base", f"must be a path such as /docs/, not {base!r}")
    return "/".join(["", *segments, ""])
