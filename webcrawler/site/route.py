"""The course of a crawl: the seeds' chains, the sitemaps, the pages, then their resources.

Pages, sitemaps and resources each have a traversal, and all three feed one scheduler.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing
from time import monotonic
from typing import Any

from ..engine.backlog import Backlog
from ..engine.scheduler import Scheduler
from ..engine.site_traversal import Lead, LinkRules, SiteFrontier, SiteTraversal
from ..engine.spill import WaitingPages
from ..options import Needs, Options
from ..page import Page, Skip
from ..state.store import Store
from ..task import Kind, Task, ends_chain
from ..web.scope import Scope
from ..web.urls import host_of, key_function, origin_of
from .gate import Gate

RUN_AHEAD_AFTER = 0.5
MAX_SITEMAPS = 50_000
MAX_SITEMAP_NESTING = 5

Fetch = tuple[Kind, Page]


class Route:
    def __init__(
        self,
        seeds: list[str],
        options: Options,
        needs: Needs,
        store: Store | None,
        batch_size: int,
        stack: ExitStack,
    ) -> None:
        self.stage = store.progress.stage if store else "seeds"
        self.notes = dict.fromkeys(store.progress.notes if store else ())  # An ordered set.
        self.is_complete = False
        self._options = options
        self._needs = needs
        self._store = store
        self._scope = Scope(options, needs.served.origin if needs.served else "")
        self._origins: dict[str, None] = {}  # Of the seeds' pages, in order.
        self._leads: dict[tuple[Kind, str], tuple[float, Lead]] = {}  # Oldest first.
        self._gate = Gate(options, needs, self._was_page, self.note)
        backlog = store.backlog if store else Backlog()
        self.scheduler = Scheduler(options, self._gate, host_of, backlog, batch_size)

        def traversal(kind: Kind, rules: LinkRules, *limits: int | None) -> SiteTraversal:
            frontier, waiting = store.frontier(kind) if store else (SiteFrontier(), WaitingPages())
            finished: Any = stack.enter_context(closing(waiting))  # As much a dict as is needed.
            frontier.finished = finished
            return SiteTraversal(kind, frontier, rules, *limits)

        page_rules = LinkRules(
            links=_links_to_follow,
            refusal=self._scope.refusal,
            nofollow=self._is_nofollow,
            key=key_function(options.dedupe),
            defers_seed_links=True,
        )
        sitemap_rules = LinkRules(links=lambda page: page.facts.sitemaps)
        resource_rules = LinkRules(links=lambda page: (), refusal=self._resource_refusal)
        self.pages = traversal(Kind.PAGE, page_rules, options.max_depth, options.max_pages)
        self._sitemaps = traversal(Kind.SITEMAP, sitemap_rules, MAX_SITEMAP_NESTING, MAX_SITEMAPS)
        self._resources = traversal(Kind.RESOURCE, resource_rules)
        self._traversals = {t.kind: t for t in (self.pages, self._sitemaps, self._resources)}

        for seed in seeds:
            self._scope.add_seed(seed)
        self.pages.place(seeds, depth=0, parent=None)
        for task in store.progress.unfinished if store else ():
            self.scheduler.add(task, urgent=True)

    @property
    def queued(self) -> int:
        frontiers = (traversal.frontier for traversal in self._traversals.values())
        return sum(len(frontier.order) - frontier.cursor for frontier in frontiers)

    @property
    def awaits_sitemaps(self) -> bool:
        return self.stage == "sitemaps" and self.pages.max_depth > 0

    def note(self, sentence: str) -> None:
        self.notes[sentence] = None

    def replay(self) -> Iterator[Fetch]:
        """Yield what an earlier run has passed."""
        if self._store is not None:
            for page in self._store.stored(Kind.PAGE):
                self._after_page(page)
                yield Kind.PAGE, page
            for page in self._store.stored(Kind.RESOURCE):
                yield Kind.RESOURCE, page

    def finish(self, task: Task, page: Page) -> None:
        """Take a result, in whatever order they come."""
        if task.kind is Kind.PAGE and task.depth == 0 and ends_chain(page):
            self._scope.add_seed(page.url)  # Ahead of the cursor, so that its links run ahead.
        if self._store is not None:
            self._store.keep(task, page)
        traversal = self._traversals[task.kind]
        if (lead := traversal.finish(task, page)) is None:
            return
        if lead.hops or lead.depth <= 1 or not self.scheduler.has_ready(task.url):
            self._add(traversal.run_ahead(lead))
        else:
            self._leads[task.kind, task.url] = monotonic(), lead

    def run_ahead(self) -> None:
        """Follow the links of pages that the cursor has not passed.

        While a host has other work, the cursor gets a moment to come by first. It queues links
        in the order in which it will need them, so that fewer pages have to wait for it.
        """
        overdue = monotonic() - RUN_AHEAD_AFTER
        while self._leads:
            (kind, url), (since, lead) = next(iter(self._leads.items()))
            if since > overdue and self.scheduler.has_ready(url):
                break
            del self._leads[kind, url]
            self._add(self._traversals[kind].run_ahead(lead))

    def advance(self) -> Iterator[Fetch]:
        """Yield what is now in order, and queue what that makes certain."""
        pages = self.pages
        if self.stage == "seeds":
            yield from self._pass(pages, self._after_page)
            if pages.frontier.cursor == len(pages.frontier.order):
                self._end_seeds()
        if self.awaits_sitemaps and pages.frontier.pages < pages.max_pages:
            for _ in self._pass(self._sitemaps, self._after_sitemap):
                pass
            if self._sitemaps.head() is not None:
                return
            self._end_sitemaps()
        if self.stage == "pages":
            yield from self._pass(pages, self._after_page)
        if pages.head() is None:
            yield from self._pass(self._resources, lambda page: None)
            self.is_complete = self._resources.head() is None

    def _pass(self, traversal: SiteTraversal, after: Callable[[Page], None]) -> Iterator[Fetch]:
        while passed := traversal.advance():
            task_url, page = passed
            self._leads.pop((traversal.kind, task_url), None)
            after(page)
            if self._store is not None:
                self._store.report(traversal.kind, task_url, page)
            yield traversal.kind, page
        self._add(traversal.tasks())

    def _add(self, tasks: Iterable[Task]) -> None:
        for task in tasks:
            self.scheduler.add(task, urgent=task.hops > 0)  # The cursor waits for a redirect.

    def _after_page(self, page: Page) -> None:
        if page.depth == 0 and ends_chain(page):
            self._scope.add_seed(page.url)
            self._origins[origin_of(page.url)] = None
        if self._needs.resources is None:
            return
        urls = list(page.facts.assets)
        if self._needs.resources == "external" and not self._is_nofollow(page):
            links = [page.redirect] if page.redirect and not page.error else page.links
            urls += [url for url in links if not self._scope.contains(url)]
        new = self._resources.frontier.placed.unclaimed(urls)
        self._resources.place([url for url in new if not self._resource_refusal(url)], 1, page.url)

    def _after_sitemap(self, sitemap: Page) -> None:
        if problem := sitemap.error or sitemap.facts.skip:
            self.note(f"The sitemap {sitemap.url} was not read in full: {problem}.")
        elif sitemap.facts.parsed and not sitemap.links and not sitemap.facts.sitemaps:
            self.note(f"The sitemap {sitemap.url} lists no URLs.")
        self.pages.skip(Skip(url, "invalid", sitemap.url) for url in sitemap.facts.invalid_links)
        self.pages.place_links(sitemap.links, 1, sitemap.url, nofollow=False)
        self._add(self.pages.tasks())

    def _end_seeds(self) -> None:
        seed_links = self.pages.frontier.seed_links
        for number in range(len(seed_links)):
            url, links, nofollow = seed_links[number]
            self.pages.place_links(links, 1, url, nofollow)
        self._add(self.pages.tasks())
        self.stage = "sitemaps" if self._options.sitemaps else "pages"
        if self._options.sitemaps:
            self._sitemaps.place([f"{origin}/robots.txt" for origin in self._origins], 0, None)

    def _end_sitemaps(self) -> None:
        if next(self._sitemaps.remaining(), None):
            self.note("Some sitemaps were not read: there are too many, or they nest too deeply.")
        self.stage = "pages"

    def _is_nofollow(self, page: Page) -> bool:
        return page.facts.nofollow and self._gate.obeys_robots(page.url)

    def _was_page(self, url: str) -> bool:
        return self.pages.frontier.visited.number(url) is not None

    def _resource_refusal(self, url: str) -> str | None:
        goes_anywhere = self._needs.resources in ("external", "images")
        if not goes_anywhere and not self._scope.has_host(url):
            return "scope"
        return "excluded" if self._scope.excludes(url) else None


def _links_to_follow(page: Page) -> list[str]:
    traps = set(page.facts.trap_links)
    return [url for url in page.links if url not in traps] if traps else page.links
