"""`Page`: one requested URL, and what came of it."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, KeysView, Mapping
from dataclasses import dataclass, field
from enum import StrEnum, auto
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from .facts import Facts

if TYPE_CHECKING:
    from bs4 import BeautifulSoup

ROW_FIELDS = ("url", "status", "depth", "parent", "title", "content_type", "redirect", "error")

FieldValue = str | float | list[str | float | None] | None
# A column's type: `str`, `int`, `float` or `bool`, a list of one type, or a dict of them by name.
# `[dict]` is a list of any JSON objects.
Shape = type | list["Shape"] | Mapping[str, "Shape"]


class Kind(StrEnum):
    """Why a URL is fetched. Only pages become rows."""

    PAGE = auto()
    RESOURCE = auto()  # An asset, an image, or an off-site link to check.
    SITEMAP = auto()
    ROBOTS = auto()
    KEPT = auto()  # In a state file: a page of an earlier crawl that this one could not reach.
    PROBE = auto()  # Asked for only to be judged: a made-up URL, or a page that was good.


class Headers(Mapping[str, str]):
    """Response headers, found by name in any letter case."""

    def __init__(self, by_lowercase_name: dict[str, str] | None = None) -> None:
        self.values_by_name = by_lowercase_name or {}

    def __getitem__(self, name: str) -> str:
        return self.values_by_name[name.lower()]

    def __iter__(self) -> Iterator[str]:
        return iter(self.values_by_name)

    def __len__(self) -> int:
        return len(self.values_by_name)

    def __repr__(self) -> str:
        return repr(self.values_by_name)


class View(NamedTuple):
    """How a crawl's options shape what its pages show the caller."""

    columns: Collection[str] = ROW_FIELDS
    to_markdown: Callable[[str, str], str] | None = None  # Takes the HTML and the URL.


@dataclass(frozen=True)
class Page:
    """One requested URL and what came of it. It can also be read as a mapping of its row."""

    url: str
    status: int | None = None
    depth: int = 0
    parent: str | None = None
    title: str | None = None
    content_type: str | None = None
    redirect: str | None = None
    error: str | None = None

    headers: Headers = field(default_factory=Headers, repr=False, compare=False)
    links: list[str] = field(default_factory=list, repr=False)
    fields: dict[str, FieldValue] = field(default_factory=dict, repr=False)
    html: str | None = field(default=None, repr=False, compare=False)
    stored: bool = field(default=False, repr=False, compare=False)
    body: bytes | None = field(default=None, repr=False, compare=False)
    items: list[dict[str, FieldValue]] = field(default_factory=list, repr=False)

    # The rest are internal.
    kind: Kind = field(default=Kind.PAGE, repr=False, compare=False)
    skip: str | None = field(default=None, repr=False, compare=False)  # Why it was not requested.
    facts: Facts = field(default=Facts(), repr=False, compare=False)
    view: View = field(default=View(), repr=False, compare=False)

    def as_dict(self) -> dict[str, Any]:
        """Return what the page's line in a JSONL file holds."""
        return values_of(self, self.view.columns)

    def keys(self) -> KeysView[str]:
        return dict.fromkeys(self.view.columns).keys()

    def __getitem__(self, column: str) -> Any:
        if column not in self.view.columns:
            raise KeyError(column)
        return values_of(self, [column])[column]

    def __iter__(self) -> Iterator[str]:
        return iter(self.view.columns)

    def __len__(self) -> int:
        return len(self.view.columns)

    @cached_property
    def soup(self) -> BeautifulSoup | None:
        """The parsed document, or None where there is no `html`."""
        from ..read.soup import make_soup

        return None if self.html is None else make_soup(self.html)

    @property
    def markdown(self) -> str | None:
        """The main content as Markdown, or None where there is none to convert."""
        if self.facts.markdown is not None or self.facts.is_unwanted:
            return self.facts.markdown
        return self._converted

    @cached_property
    def _converted(self) -> str | None:
        convert = self.view.to_markdown
        return convert(self.html, self.url) if convert and self.html is not None else None

    def replace(self, **changes: object) -> Page:
        """Return a copy with these attributes changed. Any other name sets a fact."""
        attributes = vars(self) | changes
        if not _ATTRIBUTES.issuperset(changes):
            facts = {name: attributes.pop(name) for name in changes if name not in _ATTRIBUTES}
            attributes["facts"] = Facts(**vars(self.facts) | facts)
        page = object.__new__(Page)  # A fifth of the cost of `dataclasses.replace`.
        object.__setattr__(page, "__dict__", attributes)
        return page


_ATTRIBUTES = frozenset(Page.__dataclass_fields__)
# pandas would make a column of every field of a dataclass, the internal ones too. As a mapping,
# a page gives it only the row's columns.
del Page.__dataclass_fields__
Mapping.register(Page)


def values_of(page: Page, columns: Iterable[str]) -> dict[str, Any]:
    """Each column is an attribute of the page, one of its facts, or one of its SEO facts."""
    attributes, facts = vars(page), page.facts
    if page.error and facts.markdown:
        facts = page.replace(markdown=None).facts
    return {
        name: attributes[name]
        if name in attributes
        else getattr(facts, "size" if name == "bytes" else name, facts.seo.get(name))
        for name in columns
    }


def is_row(page: Page) -> bool:
    return page.kind is Kind.PAGE and page.skip is None


def ends_chain(page: Page) -> bool:
    """Return whether a URL was requested and did not redirect, which is what `max_pages` counts."""
    return page.redirect is None and page.skip is None


def with_links_respelt(page: Page, respell: Callable[[str], str]) -> Page:
    """Links that become the same are merged."""
    facts, urls = page.facts, list(map(respell, page.links))
    chosen = list(dict.fromkeys(map(respell, facts.chosen_links)))
    if urls == page.links:
        return page.replace(chosen_links=chosen) if chosen else page
    numbers = {url: number for number, url in enumerate(dict.fromkeys(urls))}
    spellings = dict(zip(page.links, urls, strict=True))
    places = {}
    for key, place in facts.places.items():
        url, mark, fragment = key.partition("#")
        places[spellings.get(url, url) + mark + fragment] = place
    return page.replace(
        links=list(numbers),
        references=[(numbers[urls[n]], fragment, text) for n, fragment, text in facts.references],
        places=places,
        chosen_links=chosen,
        acting_links=list(map(respell, facts.acting_links)),
        controls={
            name: {respell(x): by_url[x] for x in by_url} for name, by_url in facts.controls.items()
        },
    )
