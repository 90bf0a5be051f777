"""What a crawl and a check have to tell besides their rows."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypedDict

from .page import Page

Stop = Literal[
    "max_pages", "max_time", "interrupted", "closed", "error", "gave_up", "blocked", "login"
]


@dataclass
class Summary:
    """How a crawl went."""

    pages: int = 0  # Rows, redirects and failures included.
    failed: int = 0  # Rows with an error.
    statuses: Counter[int | None] = field(default_factory=Counter)
    skipped: Counter[str] = field(default_factory=Counter)
    seconds: float = 0.0
    stopped: Stop | None = None
    notes: list[str] = field(default_factory=list)  # Sentences for the user, such as a barred host.
    unrequested: int = 0  # URLs of the site that were left because their host was given up on.

    def count(self, page: Page) -> None:
        self.pages += 1
        self.failed += page.error is not None
        self.statuses[page.status] += 1


# The reasons for a skip which mean that a limit of the user's ended the crawl there.
PAST_A_LIMIT = frozenset({"depth", "limit"})


class Skip(NamedTuple):
    """A URL that was found and not requested."""

    url: str
    reason: str
    parent: str | None
    detail: str | None = None  # Why it was taken for an action or a trap.


class Source(TypedDict):
    """A page that holds a link, and the link's text."""

    url: str
    text: str
    line: int | None  # Of the first such link in the page.
    count: int  # How often the page holds it.


@dataclass
class Finding:
    """A target that is broken or could not be verified, with every page that refers to it."""

    target: str
    kind: Literal["link", "anchor", "asset"]
    verdict: Literal["broken", "unverified"]
    status: int | None
    error: str | None
    sources: list[Source]


@dataclass
class CheckResult:
    broken: list[Finding]
    unverified: list[Finding]
    new: list[Finding]  # Those of `broken` that the baseline doesn't have.
    summary: Summary
    spread: list[Finding] = field(default_factory=list)  # Known, with the sources that are not.
    fixed: list[str] = field(default_factory=list)  # The baseline's targets that are gone.
    unlinked: list[str] = field(default_factory=list)  # A directory's pages that none links to.
