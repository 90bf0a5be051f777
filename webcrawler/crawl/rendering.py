"""Telling the user what a crawl missed for want of a browser, or in the browser."""

from collections import Counter

from ..config.plan import Plan
from ..model.page import Page
from ..model.wording import counted


class RenderingWatch:
    """Takes a crawl's rows."""

    def __init__(self, plan: Plan) -> None:
        self._options = plan.options
        self._minds_shells = not plan.saves  # A job that saves files takes them as they are.
        self._pages = self._shells = 0
        self._shortfalls: Counter[str] = Counter()
        self._examples: dict[str, str] = {}

    def add(self, page: Page) -> None:
        facts = page.facts
        has_given_fields = not page.error and (page.records or any(page.fields.values()))
        self._pages += facts.parsed
        if facts.app_shell and self._minds_shells and (page.error or not facts.rendered):
            self._shells += not has_given_fields
        if facts.shortfall:
            self._shortfalls[facts.shortfall] += 1
            self._examples.setdefault(facts.shortfall, page.url)

    def why_unseen(self) -> str | None:
        if 2 * self._shells <= self._pages or self._options.trust_status:
            return None
        share = f"{self._shells:,} of {counted(self._pages, 'page')}"
        return f"{share} could not be seen (needs a browser). {self._advice()}"

    def notes(self) -> list[str]:
        notes = [
            f"{self._examples[cause]}{f' and {count - 1:,} more' * (count > 1)} "
            f"may be incomplete: {cause}."
            for cause, count in self._shortfalls.items()
        ]
        if self._shells:
            shells = f"Empty shells of a JavaScript app: {self._shells:,}"
            notes.append(f"{shells}. {self._advice()}.")
        return notes

    def _advice(self) -> str:
        from ..fetch.installed import what_is_missing

        missing = what_is_missing()
        if self._options.may_render and not missing:
            return "If the app is only slow, --wait-for CSS waits for it"
        needs = f". That needs {missing}" if missing else ""
        return f"--auto-render or --render runs the scripts{needs}"
