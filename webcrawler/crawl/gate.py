"""What stands between a claimed URL and its request: robots.txt, and answers we already have."""

from collections.abc import Callable

from ..config.plan import Plan
from ..fetch.robots import RobotParser, RobotsBook, Unreadable
from ..model.page import Kind, Page
from ..model.task import Attempt, Task
from ..model.urls import WEB_SCHEMES, clean, origin_of, path_of, resolve
from .sharing import SharedHosts


class Gate:
    def __init__(
        self,
        plan: Plan,
        known_answer: Callable[[Task], Page | None] = lambda task: None,
        note: Callable[[str], None] = lambda sentence: None,
    ) -> None:
        self._plan = plan
        self._known_answer = known_answer
        self._note = note
        self._robots = RobotsBook(plan.options.agent)
        self.shared: SharedHosts | None = None

    def screen(self, task: Task) -> float | Page | Task:
        """Return the host's Crawl-delay if the task may go, its answer, or a task to do first."""
        url = task.url
        # The search for an origin's sitemaps starts at its robots.txt.
        lists_sitemaps = task.kind is Kind.SITEMAP and path_of(url) == "/robots.txt"
        if not lists_sitemaps and (known := self._known_answer(task)):
            return known
        if not lists_sitemaps and not self._plan.obeys_robots(url):
            return 0
        rules = self._robots.look_up(url)
        if self.shared:
            rules = self.shared.exchange_rules(origin_of(url), rules)
        if isinstance(rules, str):
            return Task(rules, Kind.ROBOTS)
        if lists_sitemaps:
            listing = task.unrequested()
            listing.facts.sitemaps = _sitemaps(url, rules)
            listing.facts.names_sitemaps = isinstance(rules, RobotParser) and bool(rules.sitemaps)
            return listing
        if isinstance(rules, Unreadable):
            return self._bar(task, rules)
        return (rules.crawl_delay or 0) if rules.allows(url) else task.unrequested(skip="robots")

    def rules_url(self, task: Task) -> str:
        return f"{origin_of(task.url)}/robots.txt"

    def learn(self, attempt: Attempt) -> None:
        self._robots.learn(attempt)

    def _bar(self, task: Task, robots: Unreadable) -> Page:
        if robots.skip:
            return task.unrequested(skip=robots.skip)
        origin = origin_of(task.url)
        self._note(f"{origin} was not crawled: its robots.txt failed ({robots.error}).")
        if robots.answered:
            return task.unrequested(skip="robots")
        return task.unrequested(error=f"{robots.error} (asking for robots.txt)")


def _sitemaps(robots_url: str, rules: RobotParser | Unreadable) -> list[str]:
    named = rules.sitemaps if isinstance(rules, RobotParser) else []
    urls = (resolve(robots_url, name) for name in named or ["/sitemap.xml"])
    return [clean(url) for url in urls if url and url.startswith(WEB_SCHEMES)]
