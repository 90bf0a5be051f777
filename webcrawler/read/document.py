"""What goes into a reader, and what comes out."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..model.facts import Facts
from ..model.page import Page, Record


class Body(NamedTuple):
    """A response's body, with what it takes to understand it."""

    url: str
    data: bytes
    media_type: str | None = None
    charset: str | None = None
    headers: Mapping[str, str] = {}
    rendered: str | None = None  # The HTML after its scripts have run, if they have.


class Document:
    """A body that has been read. Its reader, and then the extractors, fill in what they find."""

    links: Sequence[str] = ()

    def __init__(self, title: str | None = None, body: bytes | None = None) -> None:
        self.title = title
        self.source = body
        self.html: str | None = None
        self.problem: str | None = None  # Why only a part of it could be read.
        self.fields: Record = {}
        self.items: list[Record] = []
        self.facts = Facts()

    def into(self, page: Page) -> Page:
        """Return the page with all that was found."""
        page.facts.update(self.facts)
        return page.replace(
            title=self.title,
            error=page.error or self.problem,
            links=[] if page.error else list(self.links),  # An error page's links are ignored.
            fields=self.fields,
            items=self.items,
            html=self.html,
            body=self.source,
        )
