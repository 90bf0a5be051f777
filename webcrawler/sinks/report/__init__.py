"""The HTML report: what is broken, an audit, and every page."""

from functools import cached_property

from ...model.page import Page, is_row
from ...model.urls import key_function
from ..base import FileSink, Sink, Source
from ..link_audit import Checker, LinkAudit
from .about import About
from .audit import Check, run_audit
from .document import ReportDocument
from .inventory import Inventory


class Report(FileSink):
    """Of several in one run, such as `-o report.html` and `--audit`, the first works for all."""

    extractors = (*LinkAudit.extractors, "digest", "seo", "sample")
    rows_only = False

    def share(self, sinks: list[Sink]) -> None:
        self.first: Report = next(sink for sink in sinks if isinstance(sink, Report))
        self._check = next((sink for sink in sinks if isinstance(sink, Checker)), None)

    def open(self, source: Source) -> None:
        super().open(source)
        dedupe = source.plan.options.dedupe
        self._audit = self._check.audit if self._check else LinkAudit(dedupe)
        self.site = Inventory(key_function(dedupe), self._audit.targets)

    def add(self, page: Page) -> None:
        if self is self.first and not self._check:
            self._audit.add(page)
        if self is self.first and is_row(page):
            self.site.add(page)

    def commit(self) -> None:
        ReportDocument(self.first.site, self.first.about, self.first.checks).write(self.path)

    @cached_property
    def checks(self) -> list[Check]:
        return run_audit(self.site, self.about)

    @cached_property
    def about(self) -> About:
        source, resources, served = self.source, self.source.plan.resources, self.source.plan.served
        check = self._check
        self._audit.add_sitemaps(source.sitemaps())  # The check may be the later to commit.
        return About(
            source.summary,
            check.result.broken + check.result.unverified if check else self._audit.findings(),
            self._audit.other_texts,
            checked_assets=resources is not None,
            checked_external=resources is not None and resources.off_site_links,
            unchecked=self._unchecked() if source.summary.stopped else 0,
            read_sitemaps=source.plan.options.sitemaps,
            listed=(url for sitemap in source.sitemaps() for url in sitemap.links),
            crawled_at=source.started,
            why_no_page=source.why_no_page(),
            is_new=check.is_new if check else None,
            name=check.directory_name if check else None,
            origin=served.origin if served else "",
            unlinked=check.result.unlinked if check and served else None,
        )

    def _unchecked(self) -> int:
        """Count what the crawl would have gone on to request."""
        source, resources = self.source, self.source.plan.resources
        wanted = (None, "scope") if resources and resources.off_site_links else (None,)
        urls = self._audit.unchecked() if resources else self._audit.unchecked(["link"])
        return sum(source.refusal(url) in wanted for url in urls)
