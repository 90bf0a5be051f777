"""A search engine's view of a page. Every field is a JSON value, and is stored by its name."""

from typing import NamedTuple


class Seo(NamedTuple):
    description: str | None = None
    h1: str | None = None
    lang: str | None = None
    words: int | None = None
