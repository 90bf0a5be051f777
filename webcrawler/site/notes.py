"""The sentences with which a summary says what a crawl gave up on or left out."""

from collections import Counter

from ..families import kinship
from ..page import Summary
from .stages import CrawlStages

MAX_NOTES = 20


def closing_notes(stages: CrawlStages, summary: Summary, has_state: bool) -> list[str]:
    for host, pace in stages.scheduler.troubled.items():
        if pace.given_up:
            stages.note(f"Gave up on {host}, which kept failing: {pace.given_up.page.error}.")
    notes = _at_most(list(stages.notes)) + _at_most(
        _on_traps(stages) if summary.skipped["trap"] else []
    )
    if summary.skipped["action"]:
        notes.append(
            f"{summary.skipped['action']:,} links look as if they act, by signing out or deleting "
            "say, and were not followed. --follow-actions follows them."
        )
    if summary.unrequested:
        way_on = "The same command carries on." if has_state else "With --state, it could carry on."
        notes.append(f"{summary.unrequested:,} URLs of the site were not fetched. {way_on}")
    return notes


def _on_traps(stages: CrawlStages) -> list[str]:
    counts, examples = Counter[str](), dict[str, str]()
    for skip in stages.pages.all_skips():
        if skip.reason == "trap":
            family = kinship(skip.url).family
            counts[family] += 1
            examples.setdefault(family, skip.url[:200])
    return [
        f"Cut {count:,} {'URL' if count == 1 else 'URLs'} of the endless family {family[:100]}, "
        f"such as {examples[family]}. --follow-traps follows them."
        for family, count in counts.most_common()
    ]


def _at_most(notes: list[str]) -> list[str]:
    more = ["More notes like these were left out."] if len(notes) > MAX_NOTES else []
    return notes[:MAX_NOTES] + more
