"""The traversal with what real sites add: redirects, dedupe keys and links that are refused.

A redirect is a page with one link. Its target adds no depth and comes directly after it, so a
whole chain takes one place in the order and gives at most one row that counts as a page.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..page import Page, Skip
from ..task import AGAIN, MAX_REDIRECTS, Kind, Task, ends_chain
from .traversal import Frontier, Traversal, Visit
from .visited import VisitedSet

RELEASE_AT_ONCE = 10_000


class Lead(NamedTuple):
    links: Sequence[str]
    depth: int
    hops: int


class SiteFrontier(Frontier[Page]):
    def __init__(self) -> None:
        super().__init__()
        self.redirected = VisitedSet()  # Keys that a chain has taken, which voids their own place.
        self.chain: list[str] = []  # The redirects passed since the cursor last moved,
        self.chain_set_cookie = False
        self.follow: Visit | None = None  # and where the last of them leads.
        self.seed_links: list[tuple[str, list[str], bool]] = []  # URL, links, nofollow
        self.skipped = VisitedSet()
        self.skips: list[Skip] = []
        self.skip_counts: dict[str, int] = {}


@dataclass(frozen=True)
class LinkRules:
    """What the traversal must be told about URLs. All of it depends on the URL or page alone."""

    links: Callable[[Page], Sequence[str]]
    refusal: Callable[[str], str | None] = lambda url: None  # May only ever grow more lenient.
    nofollow: Callable[[Page], bool] = lambda page: False
    key: Callable[[str], str] = str
    defers_seed_links: bool = False  # Until every seed's chain has had its say on the scope.


class SiteTraversal(Traversal[Page]):
    frontier: SiteFrontier

    def __init__(
        self,
        kind: Kind,
        frontier: SiteFrontier,
        rules: LinkRules,
        max_depth: int | None = None,
        max_pages: int | None = None,
    ) -> None:
        super().__init__(frontier, max_depth, max_pages)
        self.kind = kind
        self._rules = rules
        self.key = rules.key
        # Where spellings share a key, the first is the one fetched, and that depends on order.
        self.runs_ahead &= rules.key is str

    def place(self, urls: Iterable[str], depth: int, parent: str | None) -> None:
        spellings: dict[str, str] = {}
        for url in urls:
            spellings.setdefault(self.key(url), url)
        for key in self.frontier.placed.claim(spellings):
            self.frontier.order.append(Visit(spellings[key], depth, parent))

    def place_links(self, links: Sequence[str], depth: int, parent: str, nofollow: bool) -> None:
        """Place the links that are new and allowed, and note the others as skipped."""
        if self._rules.key is str:
            links = self.frontier.placed.unclaimed(links)
        else:
            keys = {url: self.key(url) for url in links}
            new_keys = set(self.frontier.placed.unclaimed(keys.values()))
            links = [url for url, key in keys.items() if key in new_keys]
        allowed = []
        refused = []
        for url in links:
            reason = self._rules.refusal(url) or ("nofollow" if nofollow else None)
            if reason is None:
                allowed.append(url)
            elif not self._is_redirected(url):
                refused.append(Skip(url, reason, parent))
        if allowed:
            self.place(allowed, depth, parent)
        self.skip(refused)

    def skip(self, skips: Iterable[Skip]) -> None:
        frontier = self.frontier
        by_name = {f"{skip.reason} {skip.url}": skip for skip in skips}
        for name in frontier.skipped.claim(by_name) if by_name else ():
            skip = by_name[name]
            frontier.skips.append(skip)
            frontier.skip_counts[skip.reason] = frontier.skip_counts.get(skip.reason, 0) + 1

    def tasks(self) -> Iterator[Task]:
        """Claim and yield what the cursor has made certain."""
        frontier = self.frontier
        if frontier.follow and frontier.visited.claim([frontier.follow.url]):
            yield Task(frontier.follow.url, self.kind, frontier.follow.depth, len(frontier.chain))
        released = None
        while released != frontier.released < len(frontier.order):
            released = frontier.released
            for visit in self.release(RELEASE_AT_ONCE):
                yield Task(visit.url, self.kind, visit.depth)

    def finish(self, task: Task, page: Page) -> Lead | None:
        """Keep a page for the cursor, and return what it leads to if that may be run ahead to."""
        self.frontier.finished[task.url] = page
        if not self.runs_ahead or page.error is not None:
            return None
        if page.redirect is None:
            links = () if self._rules.nofollow(page) else self._rules.links(page)
            return Lead(links, task.depth + 1, hops=0) if links else None
        return (
            Lead([page.redirect], task.depth, task.hops + 1) if task.hops < MAX_REDIRECTS else None
        )

    def run_ahead(self, lead: Lead) -> list[Task]:
        """Claim what is certain to be in the result. It is optional: the cursor would, later."""
        new = self.frontier.visited.unclaimed(lead.links)
        allowed = [url for url in new if lead.depth == 0 or self._rules.refusal(url) is None]
        visits = self.claim_ahead(allowed, lead.depth) if allowed else ()
        return [Task(visit.url, self.kind, lead.depth, lead.hops) for visit in visits]

    def advance(self) -> tuple[str, Page] | None:
        """Pass the next page in order if it has finished, and return it with its task's URL."""
        taken = self.take()
        if taken is None:
            return None
        visit, page = taken
        page.depth, page.parent = visit.depth, visit.parent
        frontier = self.frontier
        frontier.follow = self._follow(page) if page.redirect and not page.error else None
        if frontier.follow is None:
            frontier.chain, frontier.chain_set_cookie = [], False
            self.step(is_page=ends_chain(page))
        if page.facts.skip:
            self.skip([Skip(page.url, page.facts.skip, page.parent)])
        if page.facts.invalid_links:
            self.skip(Skip(link, "invalid", page.url) for link in page.facts.invalid_links)
        if traps := page.facts.trap_links:
            self.skip(Skip(url, "trap", page.url) for url in traps if not self._has_place(url))
        if links := self._rules.links(page):
            nofollow = self._rules.nofollow(page)
            if page.depth == 0 and self._rules.defers_seed_links:
                frontier.seed_links.append((page.url, list(links), nofollow))
            else:
                self.place_links(links, page.depth + 1, page.url, nofollow)
        return visit.url, page

    def head(self) -> Visit | None:
        return self.frontier.follow or super().head()

    def is_live(self, visit: Visit) -> bool:
        return not self._is_redirected(visit.url)

    def remaining(self) -> Iterator[Visit]:
        """Yield the places that the cursor has not passed."""
        order = self.frontier.order
        return filter(self.is_live, (order[n] for n in range(self.frontier.cursor, len(order))))

    def all_skips(self) -> Iterator[Skip]:
        for number in range(len(self.frontier.skips)):
            skip = self.frontier.skips[number]
            # A link on a nofollow page may have been followed from another page since.
            if skip.reason != "nofollow" or not self._has_place(skip.url):
                yield skip
        for visit in self.remaining():
            if visit.depth > self.max_depth:
                yield Skip(visit.url, "depth", visit.parent)

    def _follow(self, page: Page) -> Visit | None:
        """Return the visit that comes directly after a redirect, if its chain goes on."""
        frontier, target = self.frontier, page.redirect
        assert target is not None
        chain = frontier.chain = [*frontier.chain, page.url]
        frontier.chain_set_cookie |= page.facts.set_cookie
        if target in chain:
            if not frontier.chain_set_cookie or len(set(chain)) < len(chain):
                page.error = "redirect loop"
                return None
            target += AGAIN
        elif len(chain) > MAX_REDIRECTS:
            page.error = f"too many redirects: more than {MAX_REDIRECTS} in a row"
            return None
        elif self.key(target) not in map(self.key, chain) or self._refusal(target, page):
            target = self._move_up(target, page)
        return None if target is None else Visit(target, page.depth, page.url)

    def _move_up(self, target: str, source: Page) -> str | None:
        """Take a URL for the chain, unless it is refused or already comes as early."""
        frontier, key = self.frontier, self.key(target)
        place = frontier.placed.number(key)
        if reason := self._refusal(target, source):
            if not self._has_place(target):
                self.skip([Skip(target, reason, source.url)])
            return None
        if place is not None:
            if frontier.order[place].depth <= source.depth:
                return None
            target = frontier.order[place].url  # That spelling may be under way already.
        return target if frontier.redirected.claim([key]) else None

    def _refusal(self, target: str, source: Page) -> str | None:
        return self._rules.refusal(target) if source.depth else None  # Seeds go where they like.

    def _is_redirected(self, url: str) -> bool:
        return self.frontier.redirected.number(self.key(url)) is not None

    def _has_place(self, url: str) -> bool:
        return self.frontier.placed.number(self.key(url)) is not None or self._is_redirected(url)
