"""The report's first screen: how much of the site it covers, and the charts."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ...model.results import PAST_A_LIMIT, Finding, Summary
from ...model.verdicts import GONE
from .about import About
from .inventory import Row

MAX_DEPTH_BARS = 8
MANY_BROKEN = 10
TIME_LIMITS_MS = (50, 100, 250, 500, 1000, 3000)
TIME_LABELS = ("< 50 ms", "50–100 ms", "100–250 ms", "250–500 ms", "0.5–1 s", "1–3 s", "≥ 3 s")

_ENDINGS = {
    "max_pages": "It reached the page limit.",
    "max_time": "It ran out of time.",
    "interrupted": "It was interrupted.",
    "closed": "It was closed before the end.",
    "error": "An error stopped it.",
    "gave_up": "It gave up on a host that had stopped answering.",
    "blocked": "Most pages were blocked or unavailable.",
    "login": "The login failed, or its session ran out.",
}
# By the reason for skipping: what was skipped, and what to say of it.
_SKIPS = {
    "scope": ("off-site link", "not checked"),
    "depth": ("URL", "beyond the depth limit"),
    "limit": ("URL", "beyond the limit for its host"),
    "trap": ("URL", "cut as part of an endless family"),
    "action": ("link", "not followed, for seeming to act"),
    "robots": ("URL", "barred by robots.txt"),
    "nofollow": ("link", "not followed, being on nofollow pages"),
    "private address": ("URL", "not requested, being at a private address"),
    "excluded": ("URL", "left out by --include or --exclude"),
    "follow": ("link", "left out by --follow"),
    "invalid": ("link", "not a valid URL"),
}
_CUT_SHORT = {*PAST_A_LIMIT, "trap", "action"}  # The crawl could have gone there.
_BARRED = {"robots", "nofollow", "private address"}  # It was not allowed to.


class Coverage(NamedTuple):
    heading: str
    tone: str
    reasons: list[str]
    left_out: list[str]

    @property
    def is_incomplete(self) -> bool:
        return self.tone == "warn"


class Bar(NamedTuple):
    label: str
    pages: int
    tone: str = "plain"
    address: str | None = None  # Of the list of these pages.


def coverage(rows: Sequence[Row], about: About) -> Coverage:
    summary, checked_external = about.summary, about.checked_external
    reasons = _why_incomplete(rows, summary, about.why_no_page)
    if about.unchecked:
        reasons.append(_were(about.unchecked, "linked URL", "not checked"))
    # Off-site links are checked last, so a crawl that was stopped has not got through them.
    got_to_external = checked_external and summary.stopped in (None, "max_pages", "gave_up")
    left_out = []
    for reason, count in (+summary.skipped).most_common():
        noun, fate = _SKIPS.get(reason, ("URL", f"skipped ({reason})"))
        if reason == "scope" and checked_external:
            fate = "checked, but not crawled" if got_to_external else "found, and not all checked"
        left_out.append(_were(count, noun, fate))
    unread = sum(not row.unanswered and _hides_links(row) for row in rows)
    if unread and not reasons:
        left_out.append(_were(unread, "URL", "not readable, so links from there are unknown"))
    skipped = set(+summary.skipped)
    if reasons or skipped & _CUT_SHORT:
        return Coverage("The crawl is incomplete", "warn", reasons, left_out)
    if unread or skipped & _BARRED:
        return Coverage("The crawl reached all that it could", "plain", [], left_out)
    return Coverage("The crawl is complete", "good", [], left_out)


def _why_incomplete(rows: Sequence[Row], summary: Summary, why_no_page: str | None) -> list[str]:
    reasons = [_ENDINGS.get(summary.stopped, summary.stopped)] if summary.stopped else []
    failed_seeds = [row for row in rows if row.depth == 0 and row.error]
    if why_no_page:
        reasons.append(f"{why_no_page[0].upper()}{why_no_page[1:].rstrip('.')}.")
    elif failed_seeds:
        seed, others = failed_seeds[0], len(failed_seeds) - 1
        reasons.append(f"The seed {seed.url} failed: {seed.error}.")
        reasons += [f"So did {others:,} more."] if others else []
    elif all(row.error or row.redirect for row in rows):
        reasons.append("No seed gave a page.")
    if unasked := summary.unrequested or sum(row.unanswered for row in rows):
        reasons.append(_were(unasked, "URL", "never requested"))
    return reasons


def _hides_links(row: Row) -> bool:
    """A page that is gone has no links. Any other that failed may have."""
    return bool(row.error) and not row.redirect and row.status not in GONE


def _were(count: int, noun: str, fate: str) -> str:
    return f"1 {noun} was {fate}." if count == 1 else f"{count:,} {noun}s were {fate}."


def worst_page(findings: Sequence[Finding]) -> tuple[str, int] | None:
    """A page with many dead links is one job, though each of them is only a small fix."""
    counts = Counter(x["url"] for f in findings if f.verdict == "broken" for x in f.sources)
    return next((pair for pair in counts.most_common(1) if pair[1] >= MANY_BROKEN), None)


def status_bars(rows: Sequence[Row]) -> list[Bar]:
    counts = Counter(row.status for row in rows)
    unanswered = counts.pop(None, 0)
    bars = [
        Bar(
            str(status),
            counts[status],
            "good" if status < 300 else "warn" if status < 400 else "bad",
            f"#pages?status={status}",
        )
        for status in sorted(status for status in counts if status is not None)
    ]
    no_answer = Bar("No answer", unanswered, "bad", "#pages?status=No+answer")
    return [*bars, no_answer] if unanswered else bars


def depth_bars(depths: Sequence[int | None]) -> list[Bar]:
    """A bar for each depth, with the last one standing for all that are deeper too."""
    last = MAX_DEPTH_BARS - 1
    counts = Counter(min(depth, last) for depth in depths if depth is not None)
    bars = [
        Bar(f"{depth} or more", counts[depth], address=f"#pages?depth={depth}%2B")
        if depth == last
        else Bar(str(depth), counts[depth], address=f"#pages?depth={depth}")
        for depth in sorted(counts)
    ]
    no_path = Bar("No path", depths.count(None), "warn", "#pages?depth=none")
    return [*bars, no_path] if no_path.pages else bars


def time_bars(times: Sequence[int]) -> list[Bar]:
    counts = Counter(bisect_right(TIME_LIMITS_MS, time) for time in times)
    return [Bar(label, counts[band]) for band, label in enumerate(TIME_LABELS)] if times else []
