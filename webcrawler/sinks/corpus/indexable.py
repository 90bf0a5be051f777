"""Telling the pages that a search index wants from the rest."""

import hashlib
from collections import Counter

from ...config.plan import Plan
from ...model.outcomes import objections_to
from ...model.page import Page, unwanted
from ..base import Filter, is_content
from .texts import plainness, without_targets


class Indexable(Filter):
    """Removes the Markdown of each page that a search index would not want."""

    def __init__(self) -> None:
        super().__init__()
        self._seen: dict[bytes, str] = {}  # The plainest URL of each text.
        self._left_out: Counter[str] = Counter()

    def amend(self, plan: Plan) -> Plan:
        return plan.extracting("markdown", "seo")

    def apply(self, page: Page) -> Page:
        if page.facts.parsed and is_content(page) and (reason := self._objection(page)):
            self._left_out[reason] += 1
            return unwanted(page)
        return page

    def commit(self) -> None:
        if self._left_out:
            counts = ", ".join(f"{n:,} {reason}" for reason, n in self._left_out.most_common())
            self.source.summary.notes.append(f"Left out as not indexable: {counts}.")

    def _objection(self, page: Page) -> str | None:
        facts = page.facts
        # The first page names the site, even if it is a blog's list of posts.
        if reason := objection_to(page, may_list=not self._seen):
            return reason
        # A copy of a page differs from it in where its relative links lead.
        text = facts.digest if facts.markdown is None else without_targets(facts.markdown)
        digest = hashlib.sha256((text or "").encode(errors="replace")).digest()[:16]
        if digest in self._seen and plainness(self._seen[digest]) <= plainness(page.url):
            return "repeated"
        self._seen[digest] = page.url  # `Repeats` leaves out an earlier twin.
        return None


def objection_to(page: Page, may_list: bool = False) -> str | None:
    """Judge a page by itself."""
    if objections := objections_to(page):
        return objections[0]
    return "only listing others" if page.facts.is_listing and not may_list else None
