"""The sentences with which a summary says what a crawl gave up on or left out."""

from collections import Counter

from ..config.options import Options
from ..model.page import Page
from ..model.patterns import pattern_of
from ..model.results import Summary
from ..model.wording import counted
from .stages import CrawlStages

MAX_NOTES = 20


class ContentWatch:
    """Notices a selector that matches on no page, and a number that was in doubt."""

    def __init__(self, options: Options) -> None:
        self._fields = {rule.name: rule for rule in options.fields}
        self._item, self._follow = options.item, options.follow_selector
        self._documents = 0
        self._doubts: dict[str, str] = {}  # By field.

    def add(self, page: Page) -> None:
        self._documents += page.facts.is_html
        for name, (text, number) in page.facts.unclear_numbers.items():
            self._doubts.setdefault(
                name,
                f"The field {name!r} has numbers that can be read in two ways: on {page.url}, "
                f"{text!r} became {'null' if number is None else number}. Check them, or take "
                "the text.",
            )
        if page.records:
            self._item = None
        if page.facts.chosen_links:
            self._follow = None
        for record in [page.fields, *page.records] if self._fields else ():
            for name in [name for name in self._fields if record.get(name) not in (None, [])]:
                del self._fields[name]

    def notes(self) -> list[str]:
        return [*self._on_selectors(), *self._doubts.values()] if self._documents else []

    def _on_selectors(self) -> list[str]:
        unmatched = {f"The field {name!r}": rule.spelt_out() for name, rule in self._fields.items()}
        if self._item:  # Then no field could match.
            unmatched = {"--item": self._item}
        if self._follow:
            unmatched["--follow"] = self._follow
        return [f"{name} ({selector}) matched on no page." for name, selector in unmatched.items()]


def closing_notes(stages: CrawlStages, summary: Summary, has_state: bool) -> list[str]:
    for name, host in stages.scheduler.troubled.items():
        if host.health.is_given_up and host.last_failure:
            stages.note(f"Gave up on {name}, which kept failing: {host.last_failure.page.error}.")
    notes = _at_most(list(stages.notes))
    if summary.skipped["trap"]:
        notes += _at_most(_on_traps(stages))
    if summary.skipped["action"]:
        notes.append(
            f"Skipped {counted(summary.skipped['action'], 'link')} that may change something: "
            "signing out, deleting, or a control that is repeated beside every record. "
            "--skipped FILE says why, and --follow-actions follows them."
        )
    if summary.skipped["nofollow"] >= max(1, summary.pages / 2):
        links = counted(summary.skipped["nofollow"], "link")
        notes.append(f"Pages that say nofollow held {links}. --ignore-robots follows them.")
    if summary.unrequested:
        advice = "The same command carries on." if has_state else "With --state, it could carry on."
        notes.append(f"{summary.unrequested:,} URLs of the site were not fetched. {advice}")
    return notes


def _on_traps(stages: CrawlStages) -> list[str]:
    counts, examples = Counter[str](), dict[str, str]()
    families: dict[str, str] = {}  # A list has many patterns, which are named by its first.
    for skip in stages.pages.all_skips():
        if skip.reason == "trap":
            pattern = pattern_of(skip.url)
            family = families.setdefault(pattern.partition("?")[0], pattern)
            counts[family] += 1
            examples.setdefault(family, skip.url[:200])
    return [
        f"Cut {counted(count, 'URL')} of the endless family {family[:100]}, "
        f"such as {examples[family]}. --follow-traps follows them."
        for family, count in counts.most_common()
    ]


def _at_most(notes: list[str]) -> list[str]:
    more = ["More notes like these were left out."] if len(notes) > MAX_NOTES else []
    return notes[:MAX_NOTES] + more
