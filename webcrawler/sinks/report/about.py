"""What a report says besides the pages."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime

from ...model.results import Finding, Summary


@dataclass(frozen=True)
class About:
    summary: Summary
    findings: Sequence[Finding] = ()
    # By a finding's target and source, what the page's further links to it say.
    other_texts: Mapping[tuple[str, str], Sequence[str]] = field(default_factory=dict)
    checked_assets: bool = False
    checked_external: bool = False
    unchecked: int = 0  # The links and assets that a crawl which was stopped did not get to.
    read_sitemaps: bool = False
    listed: Iterable[str] = ()  # The URLs that sitemaps list.
    crawled_at: datetime = field(default_factory=lambda: datetime.now(UTC))
    why_no_page: str | None = None
    is_new: Callable[[Finding], bool] | None = None  # With a baseline.
    # For a directory.
    name: str | None = None  # It heads the report, in place of the first seed.
    origin: str = ""  # It is taken out of every URL, which is then a path.
    unlinked: Sequence[str] | None = None
