"""A check's findings as files: tables, workflow annotations, JUnit XML and a Markdown summary."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple
from xml.etree import ElementTree

from ..model.results import CheckResult, Finding, Source
from ..model.wording import counted, printable
from .base import Destination
from .graphml import NOT_IN_XML
from .link_audit import SKIP_ERRORS
from .tables import TEXT_FORMATS, Row, row_writer
from .text import TextSink

MOST_IN_SUMMARY = 200  # Of each list. GitHub takes a summary of 1 MiB at most.
MOST_SOURCES_IN_SUMMARY = 5
_NOT_CHECKED = {
    "robots": "barred by robots.txt. On your own site, use --ignore-robots.",
    "action": "that may change something.",
}
_COLUMNS = ("target", "kind", "verdict", "status", "error", "source", "text", "line", "count")


class Conclusion(NamedTuple):
    """The outcome of a check. Only new findings and `trouble` fail a run."""

    sentence: str
    result: CheckResult
    trouble: str | None  # Why the check could not be completed.
    file_of: Callable[[str], str | None]  # A page's file, if it is in a directory.
    still_known: Sequence[Finding] = ()  # The baseline's, which this run could not judge.

    def place(self, source: Source) -> str:
        line = f":{source['line']}" if source["line"] else ""
        file = self.file_of(source["url"])
        return f"{file}{line}" if file else source["url"] + line.replace(":", ", line ")


class Findings(TextSink):
    def __init__(self, destination: Destination, conclude: Callable[[], Conclusion]) -> None:
        super().__init__(destination)
        self._conclude = conclude

    def may_replace(self) -> bool:
        """The earlier file may be a baseline, and half a check would forget what it knows."""
        conclusion = self._conclude()
        was_kept_out = self.format == "jsonl" and conclusion.result.summary.stopped == "blocked"
        return super().may_replace() and not conclusion.trouble and not was_kept_out

    def commit(self) -> None:
        conclusion, stream = self._conclude(), self.open_stream()
        if self.format not in TEXT_FORMATS:
            writers = {"github": annotations, "junit": junit, "md": markdown_summary}
            stream.write(writers[self.format](conclusion))
            return
        write = row_writer(stream, self.format, _COLUMNS)
        known = conclusion.still_known if self.format == "jsonl" else ()  # It may be a baseline.
        for finding in (*conclusion.result.broken, *known, *conclusion.result.unverified):
            for row in _by_source(finding) if self.format == "csv" else [vars(finding)]:
                write(row)


def without_barred(findings: list[Finding]) -> tuple[list[Finding], list[str]]:
    """Put a note in place of what we ourselves did not request, which would bury all else."""
    notes = []
    for reason, sentence in _NOT_CHECKED.items():
        others = [x for x in findings if not (x.error or "").startswith(SKIP_ERRORS[reason])]
        if skipped := len(findings) - len(others):
            notes.append(f"Not checked: {counted(skipped, 'link')} {sentence}")
        findings = others
    return findings, notes


def _by_source(finding: Finding) -> list[Row]:
    sources = finding.sources or [Source(url="", text="", line=None, count=0)]
    return [{**vars(finding), **source, "source": source["url"]} for source in sources]


def annotations(conclusion: Conclusion) -> str:
    """Return a line for each page that holds a finding.

    GitHub shows only the first ten of each level, so every target gets one before any gets two.
    """
    result = conclusion.result
    unverified, notes = without_barred(result.unverified)
    lists = (
        ("error", "Broken", result.new),
        ("warning", "Known to be broken:", result.spread),
        ("warning", "Unverified", unverified),
    )
    by_finding: list[Iterable[str]] = [[f"::warning::{note}\n"] for note in notes]
    for level, word, findings in lists:
        for finding in findings:
            message = f"{word} {finding.kind} {finding.target}: {finding.error}"
            lines = (_annotation(level, message, source, conclusion) for source in finding.sources)
            # `/` and `/index.html` are two pages and one file.
            by_finding.append(dict.fromkeys(lines) or [f"::{level}::{_escaped(message)}\n"])
    if conclusion.trouble:
        by_finding.insert(0, [f"::error::{_escaped(conclusion.trouble)}\n"])
    ranked = ((rank, line) for lines in by_finding for rank, line in enumerate(lines))
    return "".join(line for _, line in sorted(ranked, key=lambda pair: pair[0]))


def _annotation(level: str, message: str, source: Source, conclusion: Conclusion) -> str:
    if (file := conclusion.file_of(source["url"])) is None:
        return f"::{level}::{_escaped(f'{message} (on {conclusion.place(source)})')}\n"
    name = _escaped(file).replace(":", "%3A").replace(",", "%2C")
    line = f",line={source['line']}" if source["line"] else ""
    return f"::{level} file={name}{line}::{_escaped(message)}\n"


def _escaped(text: str) -> str:
    return printable(text).replace("%", "%25").replace("##[", "## [")  # The older kind of command.


def junit(conclusion: Conclusion) -> str:
    """A case for each finding, and one for the check itself, which fails if it was cut short."""
    result = conclusion.result
    suite = ElementTree.Element(
        "testsuite", name="webcrawler check", time=f"{result.summary.seconds:.3f}"
    )

    def add_case(group: str, name: str, outcome: str | None, message: str, text: str) -> None:
        case = ElementTree.SubElement(suite, "testcase", classname=group, name=name)
        if outcome:
            ElementTree.SubElement(case, outcome, message=message).text = text

    trouble = conclusion.trouble or ""
    notes = "\n".join(result.summary.notes)
    add_case("check", "completed", "error" if trouble else None, trouble, notes)
    skipped = [*result.spread, *result.unverified]
    for outcome, findings in (("failure", result.new), ("skipped", skipped)):
        for finding in findings:
            places = "\n".join(
                f"{conclusion.place(s)} {s['text']}".strip() for s in finding.sources
            )
            add_case(finding.kind, finding.target, outcome, finding.error or "", places)
    suite.set("tests", str(len(suite)))
    suite.set("failures", str(len(result.new)))
    suite.set("errors", "1" if trouble else "0")
    root = ElementTree.Element("testsuites", suite.attrib)
    suite.set("skipped", str(len(skipped)))  # Jenkins's schema allows this on a suite alone.
    root.append(suite)
    ElementTree.indent(root)
    xml = NOT_IN_XML.sub("\ufffd", ElementTree.tostring(root, "unicode"))
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{xml}\n'


def markdown_summary(conclusion: Conclusion) -> str:
    """All text from the site is in code spans, where nothing is markup, a link or a mention."""

    def entry(finding: Finding) -> str:
        lines = [f"{finding.kind} {_code(finding.target)}: {_code(finding.error or '')}"]
        for source in finding.sources[:MOST_SOURCES_IN_SUMMARY]:
            text = f" {_code(source['text'])}" if source["text"] else ""
            times = f", {source['count']:,} times" if source["count"] > 1 else ""
            lines.append(f"  - on {_code(conclusion.place(source))}{text}{times}")
        if (more := len(finding.sources) - MOST_SOURCES_IN_SUMMARY) > 0:
            lines.append(f"  - and {more:,} more")
        return "\n".join(lines)

    result = conclusion.result
    unverified, notes = without_barred(result.unverified)
    sections = {
        "Broken": list(map(entry, result.new)),
        "Known to be broken, and now linked from more pages": list(map(entry, result.spread)),
        "Unverified": list(map(entry, unverified)),
        "Fixed": list(map(_code, result.fixed)),
        "Pages that nothing links to": list(map(_code, result.unlinked)),
        "Notes": list(map(_code, result.summary.notes + notes)),
    }
    blocks = ["## Link check", conclusion.sentence]
    blocks += [f"**Incomplete:** {_code(conclusion.trouble)}"] if conclusion.trouble else []
    for heading, entries in sections.items():
        if entries:
            more = len(entries) - MOST_IN_SUMMARY
            shown = entries[:MOST_IN_SUMMARY] + [f"and {more:,} more"] * (more > 0)
            blocks += [f"### {heading} ({len(entries):,})", "\n".join(f"- {x}" for x in shown)]
    return "\n\n".join(blocks) + "\n"


def _code(text: str) -> str:
    text = printable(text[:500])
    ticks = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{ticks} {text} {ticks}" if "`" in text or not text else f"`{text}`"
