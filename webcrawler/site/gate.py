"""What stands between a claimed URL and its request: robots.txt, and answers we already have."""

from collections.abc import Callable

from ..options import Needs, Options
from ..page import Facts, Page
from ..task import AGAIN, ALREADY_FETCHED, Attempt, Kind, Task
from ..web.client import user_agent_of
from ..web.robots import RobotParser, RobotsBook, Unreadable
from ..web.urls import WEB_SCHEMES, clean, origin_of, path_of, resolve


class Gate:
    def __init__(
        self,
        options: Options,
        needs: Needs,
        was_page: Callable[[str], bool],
        note: Callable[[str], None],
    ) -> None:
        self._options = options
        self._needs = needs
        self._was_page = was_page
        self._note = note
        self._robots = RobotsBook(user_agent_of(options))

    def screen(self, task: Task) -> float | Page | Task:
        url = task.url.removesuffix(AGAIN)
        if task.kind is Kind.RESOURCE and not self._needs.download_dir and self._was_page(url):
            return Page(url, facts=Facts(skip=ALREADY_FETCHED))
        # The search for an origin's sitemaps starts at its robots.txt.
        lists_sitemaps = task.kind is Kind.SITEMAP and path_of(url) == "/robots.txt"
        if not lists_sitemaps and not self.obeys_robots(url):
            return 0
        rules = self._robots.look_up(url)
        if isinstance(rules, str):
            return Task(rules, Kind.ROBOTS)
        if lists_sitemaps:
            return Page(url, facts=Facts(sitemaps=_sitemaps(url, rules)))
        if isinstance(rules, Unreadable):
            return self._bar(url, rules)
        return (
            (rules.crawl_delay or 0) if rules.allows(url) else Page(url, facts=Facts(skip="robots"))
        )

    def learn(self, attempt: Attempt) -> None:
        self._robots.learn(attempt)

    def obeys_robots(self, url: str) -> bool:
        """A directory that we serve ourselves has no operator to be polite to."""
        served = self._needs.served
        return not self._options.ignore_robots and not (served and origin_of(url) == served.origin)

    def _bar(self, url: str, robots: Unreadable) -> Page:
        if robots.skip:
            return Page(url, facts=Facts(skip=robots.skip))
        self._note(f"{origin_of(url)} was not crawled: its robots.txt failed ({robots.error}).")
        if robots.answered:
            return Page(url, facts=Facts(skip="robots"))
        return Page(url, error=f"{robots.error} (asking for robots.txt)")


def _sitemaps(robots_url: str, rules: RobotParser | Unreadable) -> list[str]:
    named = rules.sitemaps if isinstance(rules, RobotParser) else []
    urls = (resolve(robots_url, name) for name in named or ["/sitemap.xml"])
    return [clean(url) for url in urls if url and url.startswith(WEB_SCHEMES)]
