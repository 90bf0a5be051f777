"""Running the audit. `checks.toml` words the checks. Each takes linear time."""

import tomllib
from collections.abc import Iterable, Sequence
from importlib.resources import files
from typing import NamedTuple

from ...model.results import Source
from . import content, indexing, overview, redirects
from .about import About
from .entries import Entry, Record
from .inventory import Inventory, Place

TEMPLATES = files(__package__) / "templates"
SEVERITIES = ("error", "warning", "notice")
MAX_FIXES = 5

_EARLIER = "An earlier release read the pages, and did not keep this. --refresh reads them anew."
_EARLIER_RULES = "An earlier release read these by looser rules. --refresh reads them anew."
_NO_PAGES = "No HTML page was read."


class Check(NamedTuple):
    """The fields up to `entries` come from the file, which explains them."""

    id: str
    name: str
    severity: str
    why: str
    fix: str
    unit: str = "page"
    needs: str = "pages"
    is_fault: bool = True
    entries: Sequence[Entry] = ()
    unmet: str | None = None  # Why it could not be run.
    note: str = ""  # What it could not judge.

    @property
    def pages(self) -> int:
        if self.unit == "chain":
            return len(self.entries)
        return len({page for entry in self.entries for page in entry.pages})


class Fix(NamedTuple):
    """One thing to do, and the number of pages that it mends."""

    check: Check
    entry: Entry
    pages: int


def run_audit(site: Inventory, about: About) -> list[Check]:
    """Return every check that applies, in the file's order."""
    record, listed = Record(site), dict.fromkeys(about.listed)
    mistaken = indexing.check_shared_canonicals(record)
    is_incomplete = overview.coverage(site.rows, about).is_incomplete
    pages = indexing.check_indexing(record, mistaken, is_incomplete)
    content.check_wording(record, pages)
    # Pages that name one canonical URL have settled which of them counts.
    distinct = content.first_of_each(pages, lambda row: row.canonical or row.url)
    content.check_repeats(record, {n: pages[n] for n in pages if n in distinct or n in mistaken})
    content.check_markup(record)
    indexing.check_canonicals(record)
    indexing.check_translations(record, pages)
    indexing.check_sitemaps(record, listed)
    redirects.check_redirects(record)
    if not about.origin:  # Each file of a directory is a seed.
        redirects.check_seeds(record)
    _add_findings(record, about)
    if about.unlinked is not None:
        record.entries["unlinked"] = [Entry(site.place(about.origin + x)) for x in about.unlinked]
    is_outdated = any(row.is_outdated for row in record.documents.values())
    for check in filter(record.entries.get, record.entries):
        if is_incomplete and check in ("orphans", "unlinked"):
            record.notes[check].append("A page that the crawl did not reach may link to them.")
        if is_outdated and ("noindex" in check or "canonical" in check):
            record.notes[check].append(_EARLIER_RULES)
    unmet, partly = _needs(record, about, has_listed=bool(listed))
    table = tomllib.loads((TEMPLATES / "checks.toml").read_text(encoding="utf-8"))
    checks = (Check(id, **fields) for id, fields in table.items())
    return [
        check._replace(unmet=unmet[check.needs])
        if check.needs in unmet
        else check._replace(
            entries=record.entries[check.id],
            note=" ".join([*partly.get(check.needs, ()), *record.notes[check.id]]),
        )
        for check in checks
        if check.id in record.entries
    ]


def _needs(
    record: Record, about: About, has_listed: bool
) -> tuple[dict[str, str], dict[str, list[str]]]:
    """Return what the crawl lacks for a check, wholly and in part, by the name of that need."""
    documents = record.documents.values()
    unmet, partly = {}, {}
    if not about.checked_assets:
        unmet["assets"] = "Assets were not requested. `webcrawler check` requests them."
    if not any(row.url.startswith("https:") for row in documents):
        unmet["https"] = "No page was crawled over https."
    if not about.read_sitemaps:
        unmet["sitemaps"] = "Sitemaps were not read. --sitemaps reads them."
    elif not has_listed and not record.entries["orphans"]:
        unmet["sitemaps"] = "No sitemap that lists a URL was found."
    lacking = {
        "seo": sum(row.seo is None for row in documents),
        "current": sum(row.is_outdated for row in documents),
        "looks": sum(row.extraction < 4 for row in documents),
    }
    for need, count in lacking.items():
        if count == len(documents):
            unmet[need] = _EARLIER
        elif count:
            partly[need] = [f"Not judged: {count:,} of the pages. {_EARLIER}"]
    if not documents:
        unmet |= dict.fromkeys(["pages", "https", *lacking], _NO_PAGES)
    return unmet, partly


def _add_findings(record: Record, about: About) -> None:
    """Dead seeds, canonicals, translations and pages of a sitemap have checks of their own."""
    site, origin = record.site, about.origin

    def place(url: str) -> Place:
        return site.place(origin + url if url.startswith("/") else url)

    def texts(target: str, source: Source) -> str:
        every = source["text"], *about.other_texts.get((target, source["url"]), ())
        return ", ".join(f"“{text}”" for text in dict.fromkeys(every) if text)

    declared = {
        (page, entry.target, role)
        for role in ("canonical", "hreflang")
        for entry in record.entries[f"{role}-dead"]
        for page in entry.pages
    }
    sitemaps = {row.parent for row in site.rows if isinstance(row.parent, str)}
    found: dict[str, list[Entry]] = {"link": [], "anchor": [], "asset": []}
    for finding in about.findings:
        target = place(finding.target)
        lines = [
            (page, texts(finding.target, source))
            for source in finding.sources
            if (page := place(source["url"])) not in sitemaps or source["text"]
            if (page, target, source["text"]) not in declared
        ]
        if lines and finding.verdict == "broken":
            found[finding.kind].append(Entry(None, finding.error or "", lines, target))
    for kind, entries in found.items():
        record.add_groups(f"broken-{kind}", entries)


def first_fixes(checks: Iterable[Check]) -> list[Fix]:
    """Return the single fixes that mend most pages, but no advice before an error."""
    fixes = [
        Fix(check, entry, 1 if check.unit == "chain" else len(entry.pages))
        for check in sorted(checks, key=lambda check: SEVERITIES.index(check.severity))
        if check.is_fault
        for entry in check.entries[:MAX_FIXES]  # The largest are first.
    ]
    return sorted(fixes, key=lambda fix: (fix.check.severity != "error", -fix.pages))[:MAX_FIXES]
