"""`Page`: one requested URL, and what came of it."""

from __future__ import annotations

import json
from collections.abc import Callable, Collection, ItemsView, Iterable, Iterator, Mapping, Sequence
from copy import copy
from enum import StrEnum, auto
from functools import cached_property
from typing import TYPE_CHECKING, Any, Final, NamedTuple, TypedDict, Unpack

from .facts import Anchor, Facts

if TYPE_CHECKING:
    from bs4 import BeautifulSoup

    from .request import Request

ROW_FIELDS = ("url", "status", "depth", "parent", "title", "content_type", "redirect", "error")

FieldValue = str | float | list[str | float | None] | None
Record = dict[str, FieldValue]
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
    # Takes the HTML and the URL, and gives the Markdown with its anchors.
    convert: Callable[[str, str], tuple[str, Sequence[Anchor]]] | None = None
    chunk_size: int = 2000


class Changes(TypedDict, total=False):
    """What `Page.replace` takes."""

    url: str
    status: int | None
    depth: int
    parent: str | None
    title: str | None
    content_type: str | None
    redirect: str | None
    error: str | None
    headers: Headers
    links: list[str]
    fields: Record
    html: str | None
    stored: bool
    body: bytes | None
    items: list[Record]
    markdown: str | None
    kind: Kind
    skip: str | None
    facts: Facts
    view: View


class Items(list[Record]):
    """A page's records. Called, it gives the pairs of the page's row, as any mapping's does."""

    def __init__(self, page: Page) -> None:
        super().__init__(page.records)
        self._page = page

    def __call__(self) -> ItemsView[str, Any]:
        return ItemsView(self._page)

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)


class Page(Mapping[str, Any]):
    """One requested URL and what came of it. It is also a mapping of its row, and never changes."""

    def __init__(
        self,
        url: str,
        status: int | None = None,
        depth: int = 0,
        parent: str | None = None,
        title: str | None = None,
        content_type: str | None = None,
        redirect: str | None = None,
        error: str | None = None,
        headers: Headers | None = None,
        links: list[str] | None = None,
        fields: Record | None = None,
        html: str | None = None,
        stored: bool = False,
        body: bytes | None = None,
        items: list[Record] | None = None,
        kind: Kind = Kind.PAGE,
        skip: str | None = None,
        facts: Facts | None = None,
        view: View = View(),  # noqa: B008  It is immutable.
    ) -> None:
        self.url: Final = url
        self.status: Final = status
        self.depth: Final = depth
        self.parent: Final = parent
        self.title: Final = title
        self.content_type: Final = content_type
        self.redirect: Final = redirect
        self.error: Final = error
        self.headers: Final = headers or Headers()
        self.links: Final = links or []
        self.fields: Final = fields or {}
        self.html: Final = html
        self.stored: Final = stored
        self.body: Final = body
        # The rest are internal.
        self.records: Final = items or []
        self.kind: Final = kind
        self.skip: Final = skip  # Why it was not requested.
        self.facts: Final = facts or Facts()  # The crawl adds to these as it learns more.
        self.view: Final = view

    @property
    def items(self) -> Items:
        """The records that `item` found."""
        return Items(self)

    @cached_property
    def soup(self) -> BeautifulSoup | None:
        """The parsed document, or None where there is no `html`."""
        from ..read.soup import make_soup

        return None if self.html is None else make_soup(self.html)

    def xpath(self, expression: str) -> list[str] | str | float | bool:
        """Evaluate XPath 1.0. Nodes give their texts. A page without `html` counts as empty."""
        if self.html is None and self.stored and self.facts.is_html:
            raise ValueError(
                f"{self.url} came from a state file, which keeps no HTML: see `stored`"
            )
        from ..read.xpath import evaluate

        return evaluate(self.html or "", expression)

    @property
    def markdown(self) -> str | None:
        """The main content as Markdown, or None where there is none to convert."""
        return self._with_markdown.markdown

    @property
    def chunks(self) -> list[dict[str, Any]]:
        """What `--chunks` writes for the page."""
        from ..sinks.corpus.chunks import chunks_of

        return chunks_of(self.replace(facts=self._with_markdown), self.view.chunk_size)

    @cached_property
    def context(self) -> Any:
        """The `context` of the `Request` that ended here, or None."""
        return self.facts.context and json.loads(self.facts.context)

    @property
    def key(self) -> str:
        """Internal: what tells it from other rows with the same URL."""
        return self.facts.key or self.url

    def json(self) -> Any:
        """Return the body, parsed. Raise `ValueError` if it is no JSON."""
        from ..read.encoding import parse_content_type

        if (source := self.html if self.body is None else self.body) is None:
            cause = "a state file keeps none" if self.stored else self.error or self.content_type
            raise ValueError(f"{self.url} has no body to read as JSON ({cause})")
        charset = parse_content_type(self.headers.get("content-type", ""))[1]
        try:
            text = source.decode(charset) if charset and isinstance(source, bytes) else source
            return json.loads(text.removeprefix("\ufeff") if isinstance(text, str) else text)
        except (ValueError, LookupError, RecursionError) as error:
            raise ValueError(f"{self.url} is not JSON ({self.content_type}): {error}") from None

    def form_request(
        self,
        selector: str = "form",
        fields: Mapping[str, Any] | None = None,
        *,
        button: str | None = None,
        context: Any = None,
    ) -> Request:
        """Return what a browser would send for that form, with these values in its fields.

        `button` is a CSS selector. Without it none is pressed, as when a script submits the form.
        """
        from ..read.forms import request_of_form

        return request_of_form(self, selector, fields or {}, button, context)

    def as_dict(self) -> dict[str, Any]:
        """Return what the page's line in a JSONL file holds."""
        return values_of(self, self.view.columns)

    def replace(self, **changes: Unpack[Changes]) -> Page:
        """Return a copy with these attributes changed."""
        values: dict[str, Any] = {name: getattr(self, name) for name in _PARAMETERS}
        values |= {"items": self.records, **changes}
        if "markdown" in changes or (self.html and values["html"] != self.html):
            facts = values["facts"] = copy(values["facts"])
            if (markdown := values.pop("markdown", None)) != facts.markdown:
                facts.markdown, facts.markdown_anchors = markdown, ()
        return Page(**values)

    @cached_property
    def _with_markdown(self) -> Facts:
        facts, convert = self.facts, self.view.convert
        if facts.markdown is None and not facts.is_unwanted and convert and self.html is not None:
            facts = copy(facts)
            facts.markdown, facts.markdown_anchors = convert(self.html, self.url)
        return facts

    def __getitem__(self, column: str) -> Any:
        if column not in self.view.columns:
            raise KeyError(column)
        return values_of(self, [column])[column]

    def __iter__(self) -> Iterator[str]:
        return iter(self.view.columns)

    def __len__(self) -> int:
        return len(self.view.columns)

    def __setattr__(self, name: str, value: object) -> None:
        if "view" in self.__dict__:  # The last that `__init__` sets.
            raise AttributeError("a Page never changes: use its `replace`")
        object.__setattr__(self, name, value)

    def __eq__(self, other: object) -> bool:
        names = (*ROW_FIELDS, "links", "fields", "records")
        return isinstance(other, Page) and all(getattr(self, x) == getattr(other, x) for x in names)

    def __repr__(self) -> str:
        return f"Page({', '.join(f'{name}={getattr(self, name)!r}' for name in ROW_FIELDS)})"


_PARAMETERS: tuple[str, ...] = (*ROW_FIELDS, "headers", "links", "fields", "html", "stored", "body")
_PARAMETERS += ("kind", "skip", "facts", "view")


def values_of(page: Page, columns: Iterable[str]) -> dict[str, Any]:
    """Each column is an attribute of the page, one of its facts, or one of its SEO facts."""
    facts = page.facts
    special = {"items": page.records, "bytes": facts.size}
    known = vars(page) | special | {"markdown": None if page.error else facts.markdown}
    return {
        name: known[name] if name in known else getattr(facts, name, facts.seo.get(name))
        for name in columns
    }


def unwanted(page: Page) -> Page:
    """Return the page without Markdown, and marked so that none is made on demand."""
    page = page.replace(markdown=None)
    page.facts.is_unwanted = True
    return page


def is_row(page: Page) -> bool:
    return page.kind is Kind.PAGE and page.skip is None


def ends_chain(page: Page) -> bool:
    """Return whether a URL was requested and did not redirect, which is what `max_pages` counts."""
    return page.redirect is None and page.skip is None


def with_links_respelt(page: Page, respell: Callable[[str], str]) -> Page:
    """Links that become the same are merged."""
    facts, urls = copy(page.facts), list(map(respell, page.links))
    if facts.chosen_links:
        as_made = set(facts.chosen_requests)
        chosen = (key if key in as_made else respell(key) for key in facts.chosen_links)
        facts.chosen_links = list(dict.fromkeys(chosen))
    if urls == page.links:
        return page.replace(facts=facts)
    numbers = {url: number for number, url in enumerate(dict.fromkeys(urls))}
    spellings = dict(zip(page.links, urls, strict=True))
    places = {}
    for key, place in facts.places.items():
        url, mark, fragment = key.partition("#")
        places[spellings.get(url, url) + mark + fragment] = place
    facts.places = places
    facts.references = [(numbers[urls[n]], anchor, text) for n, anchor, text in facts.references]
    facts.controls = {
        name: {respell(url): value for url, value in by_url.items()}
        for name, by_url in facts.controls.items()
    }
    return page.replace(links=list(numbers), facts=facts)
