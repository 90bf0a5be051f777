"""The report of a check, which also knows the baseline and the directory."""

from dataclasses import replace
from typing import TYPE_CHECKING

from ..model.page import Page, is_row
from ..sinks.base import Destination, Source
from ..sinks.report import About, Report

if TYPE_CHECKING:
    from .check import Check


class CheckReport(Report):
    def __init__(self, destination: Destination, check: "Check") -> None:
        super().__init__(destination)
        self._check = check

    def open(self, source: Source) -> None:
        super().open(source)
        self.audit = self._check.audit
        self.site.outcomes = self.audit.targets

    def add(self, page: Page) -> None:
        if is_row(page):  # The check has given it to the audit.
            self.site.add(page)

    def about(self) -> About:
        about, check = super().about(), self._check
        if check.baseline.is_given:
            about = replace(about, is_new=check.baseline.lacks)
        if check.directory:
            about = replace(about, name=check.directory.path, unlinked=check.result.unlinked)
        return about
