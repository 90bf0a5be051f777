"""What passes between the engine and the web layer: a request out, an attempt back."""

import random
from dataclasses import dataclass, field
from enum import Enum, StrEnum, auto
from typing import NamedTuple

from .page import Page

MAX_REDIRECTS = 20  # As in browsers.
REDIRECT_STATUSES = (301, 302, 303, 307, 308)
AGAIN = "#again"  # Marks the one second visit that a cookie redirect may pay to a URL.
ALREADY_FETCHED = "already fetched"  # Why a resource that is also a page is skipped.
MAX_RETRY_AFTER = 300
FIRST_BACKOFF = 0.5
LONGEST_BACKOFF = 8.0


def backoff(failures: int) -> float:
    """Return the seconds to wait after so many failures in a row, with jitter."""
    longest = min(FIRST_BACKOFF * 2.0 ** min(failures - 1, 16), LONGEST_BACKOFF)
    return random.uniform(longest / 2, longest)


class Kind(StrEnum):
    """Why a URL is fetched. Only pages become rows."""

    PAGE = auto()
    RESOURCE = auto()  # An asset, an image, or an off-site link to check.
    SITEMAP = auto()
    ROBOTS = auto()


def is_row(kind: Kind, page: Page) -> bool:
    return kind is Kind.PAGE and page.facts.skip is None


def ends_chain(page: Page) -> bool:
    """Return whether a URL was requested and did not redirect, which is what `max_pages` counts."""
    return page.redirect is None and page.facts.skip is None


class Task(NamedTuple):
    url: str
    kind: Kind = Kind.PAGE
    depth: int = 0  # Of the path by which the URL was claimed; the row's depth may be less.
    hops: int = 0  # Redirects since the last link.


class Request(NamedTuple):
    url: str
    kind: Kind = Kind.PAGE
    headers: dict[str, str] | None = None


class Fault(Enum):
    """A failure that may pass."""

    GLITCH = auto()  # Of this URL: try it again later.
    BUSY = auto()  # The host asks for a pause.
    UNREACHABLE = auto()  # No connection to the host: pause too.


class Wire(NamedTuple):
    """An exchange as it crossed the network, without credentials."""

    request: bytes
    response_head: bytes
    body: bytes
    complete: bool


@dataclass(slots=True)
class Attempt:
    """One try at one URL."""

    page: Page
    fault: Fault | None = None
    retry_after: float | None = None
    set_cookies: list[tuple[str, list[str]]] = field(default_factory=list)  # URL, header lines
    body: bytes = b""  # Of a robots.txt only.
    wire: Wire | None = None

    @property
    def may_retry(self) -> bool:
        return self.fault is not None and (self.retry_after or 0) <= MAX_RETRY_AFTER

    @property
    def pause(self) -> float | None:
        """The wait that the server asked for, unless that is more than we will give."""
        return self.retry_after if self.may_retry else None

    @property
    def pauses_host(self) -> bool:
        return self.fault in (Fault.BUSY, Fault.UNREACHABLE)
