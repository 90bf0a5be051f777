"""BeautifulSoup, for all that users select, so that a selector means the same everywhere."""

from collections.abc import Iterable, Iterator
from typing import Any

from bs4 import BeautifulSoup
from bs4.builder import LXMLTreeBuilder  # type: ignore[attr-defined]
from bs4.element import PageElement

from ..options import FieldRule
from ..records import FieldValue
from .budget import Budget

_FEED_CHARACTERS = 8 * 1024


def make_soup(html: str) -> BeautifulSoup:
    return BeautifulSoup(_with_doctype(html), "lxml")


class BudgetedSoup(BeautifulSoup):
    """The same tree as `make_soup` gives, built and searched within a page's budget."""

    def __init__(self, html: str, budget: Budget) -> None:
        self.budget = budget
        super().__init__(_with_doctype(html), builder=_Builder(budget))

    @property
    def descendants(self) -> Iterator[PageElement]:
        for element in super().descendants:
            self.budget.check()  # Matching one element can mean a walk over all the others.
            yield element


class _Builder(LXMLTreeBuilder):  # type: ignore[misc]
    def __init__(self, budget: Budget) -> None:
        super().__init__()
        self._budget = budget

    def feed(self, markup: Any) -> None:
        parser = self.parser_for(None)
        for start in range(0, len(markup), _FEED_CHARACTERS):
            parser.feed(markup[start : start + _FEED_CHARACTERS])
            self._budget.check()
        parser.close()


def _with_doctype(html: str) -> str:
    """It stops BeautifulSoup from warning that XHTML, or a very short page, isn't HTML."""
    return html if html[:9].lower() == "<!doctype" else f"<!DOCTYPE html>{html}"


def select_fields(soup: BeautifulSoup, rules: Iterable[FieldRule]) -> dict[str, FieldValue]:
    fields: dict[str, FieldValue] = {}
    for rule in rules:
        values = []
        for element in soup.css.iselect(rule.selector):
            if rule.attribute is None:
                values.append(element.get_text().strip())
            elif element.has_attr(rule.attribute):
                values.append(" ".join(element.get_attribute_list(rule.attribute)).strip())
            if values and not rule.many:
                break
        fields[rule.name] = values if rule.many else next(iter(values), None)
    return fields
