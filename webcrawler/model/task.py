"""What passes between the coordinator and its workers: a task out, an attempt back."""

import random
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple, Protocol

from .page import Kind, Page
from .request import Request, url_of
from .verdicts import Verdict

MAX_REDIRECTS = 20  # As in browsers.
TEMPORARY_REDIRECTS = (302, 303, 307)
REDIRECT_STATUSES = (301, 308, *TEMPORARY_REDIRECTS)
MADE_UP_NAME = "webcrawlernosuchpage"  # One word, so that a page which quotes it does so whole.
ALREADY_FETCHED = "already fetched"  # Why a resource that is also a page is skipped.
MAYBE_SENT = (
    "it may have reached the server before the crawl or its worker ended, and is not resent"
)
MAX_RETRY_AFTER = 300
NEVER = float("-inf")
FIRST_BACKOFF = 0.5
LONGEST_BACKOFF = 8.0


def backoff(failures: int) -> float:
    """Return the seconds to wait after so many failures in a row, with jitter."""
    longest = min(FIRST_BACKOFF * 2.0 ** min(failures - 1, 16), LONGEST_BACKOFF)
    return random.uniform(longest / 2, longest)


@dataclass(eq=False, slots=True)
class Task:
    """One thing to fetch, from when a traversal claims it until its result is taken."""

    key: str  # What the crawl knows it by. Mostly that is its URL.
    kind: Kind = Kind.PAGE
    depth: int = 0  # Of the path by which the URL was claimed; the row's depth may be less.
    hops: int = 0  # Redirects since the last link.
    referrer: str | None = None  # For a resource, the first page that needs it.
    url: str = field(init=False)

    # For the worker. These are set on the task's way out.
    request: Request | None = None
    headers: dict[str, str] | None = None
    wants_gist: bool = False

    # How it has fared in the scheduler.
    is_screened: bool = False  # It has passed the gate.
    failures: int = 0
    losses: int = 0  # Times that its worker died.
    last: "Attempt | None" = None
    tests_host: bool = False  # It only asks whether the host is up.
    must_run_alone: bool = False  # To show whether our own load made it fail.
    has_failed_alone: bool = False

    def __post_init__(self) -> None:
        self.url = url_of(self.key)

    @property
    def may_repeat(self) -> bool:
        return self.request is None or self.request.may_repeat

    def saved(self) -> "SavedTask":
        return self.key, self.kind, self.depth, self.hops, self.referrer

    @classmethod
    def restored(cls, saved: "SavedTask") -> "Task":
        return cls(saved[0], Kind(saved[1]), *saved[2:])

    def unrequested(self, *, skip: str | None = None, error: str | None = None) -> Page:
        """Return the page of a task that ends without a request."""
        return Page(self.url, error=error, kind=self.kind, skip=skip)


SavedTask = tuple[str, str, int, int, str | None]  # As a backlog or a state file holds it.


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


class Recorder(Protocol):
    """Takes exchanges as they finish. A state file keeps its bookmark in step with the rows."""

    def record(self, url: str, wire: Wire) -> None: ...

    def bookmark(self) -> tuple[int, str]: ...


@dataclass(slots=True)
class Attempt:
    """One try at one URL."""

    page: Page
    fault: Fault | None = None
    retry_after: float | None = None
    set_cookies: list[tuple[str, list[str]]] = field(default_factory=list)  # URL, header lines
    wires: list[tuple[str, Wire]] = field(default_factory=list)  # With their URLs.
    started: float = NEVER  # When the request was handed out, by the coordinator's clock.
    longest_wait: float = MAX_RETRY_AFTER  # The longest Retry-After that is obeyed.
    is_abandoned: bool = False  # Its host had been answering, and was then given up on.
    may_be_from_proxy: bool = False  # A 5xx, which is how a proxy says that a host is down.
    was_concurrent: bool = False  # Its host had other requests of ours at the time.
    symptom: str | None = None  # What it has in common with the others, if it is part of a ban.

    def may_retry(self, failures: int, retries: int) -> bool:
        """Return whether to try again, when this is the URL's `failures`th failure."""
        return self.fault is not None and failures <= retries and not self.asks_too_long

    def wait(self, failures: int) -> float:
        """Return the seconds to wait after this, when it is the `failures`th failure in a row."""
        if self.retry_after is None or self.asks_too_long:
            return backoff(failures)
        return self.retry_after

    @property
    def asks_too_long(self) -> bool:
        return (self.retry_after or 0) > self.longest_wait

    @property
    def may_be_overload(self) -> bool:
        """A server that is overloaded says so in many ways, few of them as plain as Retry-After."""
        is_server_error = (
            self.page.status or 0
        ) >= 500 or self.page.facts.verdict == Verdict.UNAVAILABLE
        return is_server_error and self.retry_after is None

    @property
    def was_not_taken(self) -> bool:
        """The server has certainly not acted on the request."""
        return self.fault is Fault.UNREACHABLE or self.page.status in (429, 503)

    @property
    def pauses_host(self) -> bool:
        return self.fault in (Fault.BUSY, Fault.UNREACHABLE)
