"""The HTML report: what is broken, an audit, and every page."""

import os

from ...model.page import Page, is_row
from ...model.urls import key_function
from ..base import FileSink, Source
from ..link_audit import LinkAudit
from .about import About
from .document import ReportDocument
from .inventory import Inventory

__all__ = ["About", "Report"]


class Report(FileSink):
    extractors = ("references", "assets", "places", "digest", "seo", "sample")
    rows_only = False

    def open(self, source: Source) -> None:
        super().open(source)
        dedupe = source.plan.options.dedupe
        self.audit = LinkAudit(dedupe)
        self.site = Inventory(key_function(dedupe), self.audit.targets)

    def add(self, page: Page) -> None:
        self.audit.add(page)
        if is_row(page):
            self.site.add(page)

    def commit(self) -> None:
        ReportDocument(self.site, self.about()).write(self.path)

    def about(self) -> About:
        source, resources, served = self.source, self.source.plan.resources, self.source.plan.served
        return About(
            source.summary,
            self.audit.findings(),
            checked_assets=resources is not None,
            checked_external=resources is not None and resources.off_site_links,
            unchecked=self._unchecked() if source.summary.stopped else 0,
            read_sitemaps=source.plan.options.sitemaps,
            listed=source.listed(),
            crawled_at=source.started,
            why_no_page=source.why_no_page(),
            name=os.path.basename(served.directory) if served else None,
            origin=served.origin if served else "",
        )

    def _unchecked(self) -> int:
        """Count what the crawl would have gone on to request."""
        source, resources = self.source, self.source.plan.resources
        wanted = (None, "scope") if resources and resources.off_site_links else (None,)
        urls = self.audit.unchecked() if resources else self.audit.unchecked(["link"])
        return sum(source.refusal(url) in wanted for url in urls)
