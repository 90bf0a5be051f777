"""The course of a crawl: the seeds' chains, the sitemaps, the pages, then their resources.

Pages, sitemaps and resources each have a traversal, and all three feed one scheduler.
"""

import sys
from collections import deque
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import filterfalse
from time import monotonic

from ..config.plan import Plan
from ..extract import row_columns
from ..model.facts import Anchor
from ..model.page import Kind, Page, View, ends_chain
from ..model.results import Skip
from ..model.served import StaticSite
from ..model.task import ALREADY_FETCHED, MAYBE_SENT, Task
from ..model.urls import host_of, origin_of
from ..model.verdicts import Verdict
from ..store.memory import Bookmark, Store
from .follow import ask, with_source_back, with_source_held
from .gate import Gate
from .host_limit import HostLimitedTraversal
from .judge import Judge
from .policy import LinkPolicy, is_trap
from .scheduler import Scheduler
from .second_looks import SecondLooks
from .traversal import LinkRules, PrefetchLinks, SiteTraversal

RUN_AHEAD_AFTER = 0.5
GUESS_AFTER = 1  # Seconds behind a stuck page, after which likely links are followed too.
MAX_SITEMAPS = 50_000
MAX_SITEMAP_NESTING = 5
MAX_ASSET_NESTING = 30
LOST_SECRET = "not sent: its password or credential goes to no state file and no other origin"


class CrawlStages:
    """Takes results in any order, gives them back in the crawl's, and queues what they lead to."""

    def __init__(self, plan: Plan, store: Store, batch_size: int) -> None:
        self.stage = store.progress.stage
        self.notes = dict.fromkeys(store.progress.notes)  # An ordered set.
        self.is_complete = False
        options = self._options = plan.options
        self._store = store
        self._served = plan.served
        self._has_placed_files = False
        # A resource that is also a page is fetched again only if its body was not saved then.
        self._reuses_pages = Kind.PAGE in plan.saves or Kind.RESOURCE not in plan.saves
        self._origins: dict[str, None] = {}  # Of the seeds' pages, in order.
        # Finished pages whose links nobody has followed yet, oldest first.
        self._unfollowed: dict[tuple[Kind, str], tuple[float, Task, Page]] = {}
        self._held: deque[PrefetchLinks] = deque()  # Of passed pages whose links have no place yet.
        self._guesses: dict[str, PrefetchLinks] = {}
        # A `follow` function needs the body, which is not stored. So until the cursor has passed a
        # page, a state file counts it as unfinished.
        self._awaiting_follow: dict[str, Task] = {}
        convert = partial(_convert, options.main, options.drop, options.plain_links)
        self._view = View(tuple(row_columns(options)), convert, options.chunk_size)
        self._moved_at = monotonic()  # When the cursor last moved.
        gate = Gate(plan, self._known_answer, self.note)
        self.scheduler = Scheduler(options, gate, host_of, store.backlog, batch_size)
        self._looks = looks = SecondLooks(partial(self.scheduler.add, urgent=True))
        self.judge = Judge(plan, looks, self._upcoming, self._leads_on, store.earlier_page)
        policy = self.policy = LinkPolicy(plan, self.note)

        def traversal(kind: Kind, rules: LinkRules, *limits: int | None) -> SiteTraversal:
            return SiteTraversal(kind, store.containers[kind], rules, *limits)

        page_rules = LinkRules(
            policy.links_of,
            policy.refusal,
            policy.refusals_on,
            policy.split_by_certainty,
            policy.is_nofollow,
            policy.key,
            policy.is_control,
            policy.must_wait if plan.avoids_actions else None,
            policy.detail,
            self._on_arrival,
        )
        sitemap_rules = LinkRules(lambda page: page.facts.sitemaps)
        resource_rules = LinkRules(
            partial(_loaded_by, plan), policy.resource_refusal, on_arrival=self._judged
        )
        limits = options.max_depth, options.max_pages
        self.pages: SiteTraversal
        if most := options.max_host_pages:
            containers, earlier = store.containers[Kind.PAGE], store.stored(Kind.PAGE)
            self.pages = HostLimitedTraversal(
                Kind.PAGE, containers, page_rules, *limits, most=most, earlier=earlier
            )
        else:
            self.pages = traversal(Kind.PAGE, page_rules, *limits)
        # An earlier page may yet show that a link is a control, or give a URL its headers.
        if plan.avoids_actions or callable(options.follow) or plan.seed_requests:
            self.pages.runs_ahead = False
        self._sitemaps = traversal(Kind.SITEMAP, sitemap_rules, MAX_SITEMAP_NESTING, MAX_SITEMAPS)
        self._resources = traversal(Kind.RESOURCE, resource_rules)
        # Pages of an earlier corpus that no link led to. They are asked for last, and not stored.
        unlinked_rules = LinkRules(lambda page: (), policy.refusal, on_arrival=self._judged)
        self.unlinked = SiteTraversal(Kind.PROBE, store.containers[Kind.PROBE], unlinked_rules)
        traversals = self.pages, self._sitemaps, self._resources, self.unlinked
        self._traversals = {traversal.kind: traversal for traversal in traversals}

        for seed in plan.seed_urls:
            policy.add_seed(seed)
            if store.has_history:
                self.scheduler.vouch_for(seed)
        self.pages.holds_links = self.stage != "pages"
        for key, request in plan.seed_requests.items():
            if request:
                self.pages.requests[key] = request
        self.pages.place(plan.seed_requests or plan.seed_urls, depth=0, parent=None)
        for saved in store.progress.unfinished:
            self.scheduler.add(Task.restored(saved), urgent=True)

    @property
    def queued(self) -> int:
        return sum(traversal.queued for traversal in self._traversals.values())

    @property
    def is_cut_by_max_pages(self) -> bool:
        following = next(self.pages.remaining(), None)
        has_more = following is not None and following.depth <= self.pages.max_depth
        return has_more or self._awaits_sitemaps

    def bookmarks(self) -> dict[Kind, Bookmark]:
        return {x.kind: x.bookmark() for x in (self.pages, self._sitemaps, self._resources)}

    def unfinished(self) -> list[Task]:
        tasks = [*self._awaiting_follow.values(), *self.scheduler.unfinished()]
        return [task for task in tasks if task.kind is not Kind.PROBE]

    def note(self, sentence: str) -> None:
        self.notes[sentence] = None

    def is_of_site(self, task: Task) -> bool:
        return task.kind is not Kind.PROBE and (
            task.kind is not Kind.RESOURCE or self.policy.refusal(task.url) != "scope"
        )

    def is_on_other_host(self, task: Task) -> bool:
        return task.kind in (Kind.RESOURCE, Kind.ROBOTS) and not self.policy.has_host(task.url)

    def replay(self) -> Iterator[Page]:
        """Yield what an earlier run has passed."""
        for page in map(self._prepared, self._store.stored(Kind.PAGE)):
            self.judge.remember(page)
            self.policy.refusals_on(page)
            if page.status is not None and page.error is None:
                is_good_page = not (
                    page.redirect
                    or page.facts.key
                    or page.facts.is_dead_end
                    or page.facts.looks_like
                )
                self.scheduler.vouch_for(page.url, is_good_page)
            self._after_page(page)
            yield page
        yield from self._store.stored(Kind.RESOURCE)

    def finish(self, task: Task, page: Page) -> None:
        """Take a result, in whatever order they come."""
        if self._looks.awaits(task):
            self._looks.take(task, self.policy.prepare(page))
            return
        if task.kind is Kind.PROBE:
            self.unlinked.finish(task.key, page)
            return
        if task.kind is Kind.PAGE and task.depth == 0 and ends_chain(page):
            self.policy.add_seed(page.url)  # Ahead of the cursor, so that its links run ahead.
        if task.kind is Kind.PAGE:
            page = self.policy.prepare(page)
        if task.kind is not Kind.PAGE or not callable(self._options.follow):
            self._store.keep(task, page)
        elif task.may_repeat:
            self._awaiting_follow[task.key] = task
        elif self._options.state:
            self._store.keep(task, with_source_held(page))
        self._traversals[task.kind].finish(task.key, page)
        if page.redirect:
            self._run_ahead_from(task, page)
        else:
            self._unfollowed[task.kind, task.key] = monotonic(), task, page

    def run_ahead(self) -> None:
        """Follow the links of pages that the cursor has not passed.

        While a host has other work, the cursor gets a moment to come by first. It queues links
        in the order in which it will need them, so that fewer pages have to wait for it.
        """
        while self._held:
            self._add(self.pages.run_ahead(self._held.popleft()))
        overdue = monotonic() - RUN_AHEAD_AFTER
        while self._unfollowed:
            since, task, page = next(iter(self._unfollowed.values()))
            if since > overdue and self.scheduler.has_work(task.url):
                break
            del self._unfollowed[task.kind, task.key]
            self._run_ahead_from(task, page)
        while self._guesses and self._moved_at < monotonic() - GUESS_AFTER:
            self._add(self.pages.run_ahead(self._guesses.pop(next(iter(self._guesses)))))

    def advance(self) -> Iterator[Page]:
        """Yield what is now in order, and queue what that makes certain."""
        pages = self.pages
        if self.stage == "seeds":
            yield from self._pass_all(pages)
            if not pages.queued:
                self._end_seeds()
        while self._awaits_sitemaps and pages.room:
            needs_sitemap = self._needs_next_sitemap()
            if needs_sitemap and self._sitemaps.head() is None:
                self._end_sitemaps()
            elif page := self._pass(self._sitemaps if needs_sitemap else pages):
                if not needs_sitemap:
                    yield page
            else:
                self._add(pages.tasks())
                self._add(self._sitemaps.tasks(self._sitemap_window) if needs_sitemap else ())
                return
        if self.stage == "pages":
            yield from self._pass_all(pages)
            if self._served and not self._has_placed_files and not pages.queued:
                self._place_unreached_files(self._served)
                yield from self._pass_all(pages)
        if pages.head() is None:
            yield from self._pass_all(self._resources)
            self.is_complete = self._resources.head() is None

    def add_unlinked(self, urls: Iterable[str]) -> None:
        self.unlinked.place(filterfalse(self.policy.refusal, urls), depth=1, parent=None)

    def advance_unlinked(self) -> Iterator[Page]:
        while passed := self.unlinked.advance():
            yield from [] if passed[1].skip else [passed[1]]
        for task in self.unlinked.tasks():
            self.scheduler.add(task, urgent=True)  # The backlog is part of the state file.

    @property
    def _awaits_sitemaps(self) -> bool:
        return self.stage == "sitemaps" and self.pages.max_depth > 0

    @property
    def _sitemap_window(self) -> int:
        """How many sitemaps to ask for at once. Under `max_pages` the next may be the last."""
        return 1 + self._sitemaps.passed // 4 if self._options.max_pages else sys.maxsize

    def _needs_next_sitemap(self) -> bool:
        """Under `max_pages`, sitemaps are read only while they can change the rows."""
        if self.pages.queued < self.pages.room or self._sitemaps.head() is None:
            return True
        # Where a redirect's target comes in the order depends on whether a sitemap lists it.
        page = self.pages.next_page()
        return bool(page and page.redirect and self.pages.unplaced([page.redirect]))

    def _pass_all(self, traversal: SiteTraversal) -> Iterator[Page]:
        while page := self._pass(traversal):
            yield page
        self._add(traversal.tasks())

    def _pass(self, traversal: SiteTraversal) -> Page | None:
        if (passed := traversal.advance()) is None:
            return None
        key, page = passed
        unfollowed = self._unfollowed.pop((traversal.kind, key), None)
        task = unfollowed[1] if unfollowed else None
        if task and traversal.holds_links and (ahead := traversal.links_ahead(task, page)):
            self._held.append(ahead)
        if traversal is self.pages:
            self._guesses.pop(key, None)
            self._awaiting_follow.pop(key, None)
            self._moved_at = monotonic()
            if page.facts.method and page.redirect and not self.pages.frontier.follow:
                self.note(
                    f"A POST redirected to {page.redirect}, which is skipped or already a row. If "
                    "that page shows the last form that was sent, send each in a crawl of its own."
                )
            self._after_page(page)
        elif traversal is self._sitemaps:
            self._after_sitemap(page)
        self._store.report(key, page)
        return page

    def _run_ahead_from(self, task: Task, page: Page) -> None:
        traversal = self._traversals[task.kind]
        if ahead := traversal.links_ahead(task, page):
            self._add(traversal.run_ahead(ahead))
            if ahead.likely:
                self._guesses[task.key] = PrefetchLinks(ahead.likely, ahead.depth, 0)

    def _add(self, tasks: Iterable[Task]) -> None:
        for task in tasks:
            self.scheduler.add(task, urgent=task.hops > 0)  # The cursor waits for a redirect.

    def _on_arrival(self, page: Page) -> Page | None:
        """Take the next page in order. Return None while a request for evidence is under way."""
        examined = self.policy.examined(page, self._looks.answer_to)
        judged = examined and self._judged(examined)
        return judged and self._prepared(judged)

    def _judged(self, page: Page) -> Page | None:
        if not self.judge.has_evidence(page):
            return None
        page = self.judge.judged(page)
        self._looks.forget()
        return page

    def _prepared(self, page: Page) -> Page:
        """Make a page ready for the caller, and apply the rules that change its links."""
        options, follow = self._options, self._options.follow
        page = with_source_back(page).replace(view=self._view)
        if options.fields and not page.fields and not options.item:  # Every row has every field.
            page = page.replace(fields={x.name: [] if x.many else None for x in options.fields})
        may_lead_on = not page.error or page.facts.verdict == Verdict.LOGIN  # It may be filled in.
        if callable(follow) and ends_chain(page) and may_lead_on and not page.facts.has_choice:
            self.pages.offer(ask(follow, page, options))
        return self.policy.without_session_ids(page)

    def _upcoming(self, page: Page) -> list[Page] | None:
        return self._traversals[page.kind].upcoming(host_of(page.url))

    def _leads_on(self, page: Page) -> bool:
        return not all(map(self.policy.refusal, self.pages.unplaced(page.links)))

    def _after_page(self, page: Page) -> None:
        policy = self.policy
        if page.depth == 0 and ends_chain(page):
            policy.add_seed(page.url)
            self._origins[origin_of(page.url)] = None
        if urls := policy.resources_of(page):
            allowed = filterfalse(policy.resource_refusal, self._resources.unplaced(urls))
            self._resources.place(allowed, 1, page.url)

    def _after_sitemap(self, sitemap: Page) -> None:
        if problem := sitemap.error or sitemap.skip:
            self.note(f"The sitemap {sitemap.url} was not read in full: {problem}.")
        elif sitemap.facts.parsed and not sitemap.links and not sitemap.facts.sitemaps:
            self.note(f"The sitemap {sitemap.url} lists no URLs.")
        self.pages.skip(Skip(url, "invalid", sitemap.url) for url in sitemap.facts.invalid_links)
        self.pages.place_links(sitemap.links, 1, sitemap.url, nofollow=False)

    def _end_seeds(self) -> None:
        self.pages.place_held_links(depth=1)
        self._add(self.pages.tasks())
        self.stage = "sitemaps" if self._options.sitemaps else "pages"
        self.pages.holds_links = self._options.sitemaps  # What sitemaps list has to come first.
        if self._options.sitemaps:
            starts = [f"{origin}/robots.txt" for origin in self._origins]
            self._sitemaps.place(self._served.sitemaps if self._served else starts, 0, None)

    def _place_unreached_files(self, served: StaticSite) -> None:
        """They have no parent, and count as one click further than any page that was reached."""
        self._has_placed_files = True
        missed = served.pages_besides(self.pages.placed_urls())
        self.pages.place_links(missed, self.pages.last_depth + 1, None, nofollow=False)

    def _end_sitemaps(self) -> None:
        if next(self._sitemaps.remaining(), None):
            self.note("Some sitemaps were not read: there are too many, or they nest too deeply.")
        self.pages.place_held_links(depth=2)
        self.stage, self.pages.holds_links = "pages", False

    def _known_answer(self, task: Task) -> Page | None:
        """Give the task its `Request`, if it has one. Return its page, if that takes no request."""
        may_be_page = task.kind is Kind.RESOURCE and self._reuses_pages
        if may_be_page and self.pages.has_claimed(task.url):
            return task.unrequested(skip=ALREADY_FETCHED)
        if task.kind is not Kind.PAGE:
            return self._store.recall(task)
        request = task.request = self.pages.requests.get(task.key)
        if request is None and self.policy.has_shown_to_act(task.url):
            return task.unrequested(skip="action")
        if (recalled := self._store.recall(task)) or request is None:
            return recalled
        if self.pages.requests.was_sent(task.key):
            return task.unrequested(error=MAYBE_SENT)
        return None if request.is_whole else task.unrequested(error=LOST_SECRET)


def _loaded_by(plan: Plan, resource: Page) -> list[str]:
    """Return what a stylesheet, an SVG, a module or a copy's frame loads.

    A server that answers every path alike would make these nest for ever.
    """
    has_frames = plan.resources is not None and plan.resources.is_copy
    deepest = int(has_frames) if resource.facts.parsed else MAX_ASSET_NESTING
    assets = resource.facts.assets if resource.depth <= deepest else ()
    return [url for url in assets if not is_trap(url.partition("?")[0])]


def _convert(
    main: str | None, drop: tuple[str, ...], plain_links: bool, html: str, url: str
) -> tuple[str, list[Anchor]]:
    from ..extract.markdown import convert_html

    return convert_html(html, url, main, drop, plain_links)
