"""Keeping a page out of the corpus a second time, where a site also serves it as `page.md`."""

from typing import NamedTuple

from ...model.page import Page, unwanted
from ...model.urls import page_name
from ..base import Filter
from .texts import clauses_in

_TELLING_CLAUSES = 12


class _Seen(NamedTuple):
    is_html: bool
    length: int
    clauses: list[int]  # A sample.


class Twins(Filter):
    """Of a page and a text file with its name and sentences, the later loses its Markdown."""

    def __init__(self) -> None:
        super().__init__()
        self._seen: dict[str, _Seen] = {}
        self._left_out = 0

    def apply(self, page: Page) -> Page:
        facts = page.facts
        if page.error or not facts.markdown or facts.format not in (None, "markdown", "text"):
            return page
        clauses = clauses_in(facts.markdown)
        own = _Seen(facts.is_html, len(facts.markdown), sorted(clauses)[:_TELLING_CLAUSES])
        first = self._seen.setdefault(page_name(page.url), own)
        # A page that only introduces a longer file is not its twin.
        may_be_twin = first.is_html != own.is_html and own.length < 2 * first.length + 500
        if may_be_twin and 2 * len(clauses.intersection(first.clauses)) > len(first.clauses):
            self._left_out += 1
            return unwanted(page)
        return page

    def commit(self) -> None:
        if self._left_out:
            self.source.summary.notes.append(
                f"Left out of the Markdown, as another format of a page: {self._left_out:,}."
            )
