"""The traversal with what real sites add: redirects, dedupe keys and links that are refused.

A redirect is a page with one link. Its target adds no depth and comes directly after it, so a
whole chain takes one place in the order and gives at most one row that counts as a page.

What the traversal calls a URL is a request's key, which for a GET is the same.
"""

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import filterfalse, islice
from typing import NamedTuple

from ..core.traversal import Frontier, Place, Traversal
from ..extract.controls import FIRST_ACTED
from ..model.actions import acts
from ..model.page import Kind, Page, ends_chain
from ..model.request import SECOND_VISIT, Request, respelt, url_of
from ..model.results import Skip
from ..model.task import MAX_REDIRECTS, Task
from ..model.urls import host_of
from ..model.verdicts import Verdict
from ..store.memory import Bookmark, Containers, WaitingPages

RELEASE_AT_ONCE = 10_000
HOLD_AT_ONCE = 100  # SQLite reads the whole of a long entry for each one that it adds beside it.
REMEMBERED_REFUSALS = 10_000
LOOK_AHEAD = 200  # Places, among which a page that looks like a notice may have its twin.
# Reasons to skip one page's link. Another page's link to the same URL may still be followed.
_PER_LINK_REASONS = {"nofollow", "trap", "action", "follow"}
_GUESSES = ("trap", "action")  # They don't apply to what the user asks for.


class PrefetchLinks(NamedTuple):
    """Where a finished page leads, for running ahead of the cursor."""

    links: Sequence[str]  # Certain to be in the result.
    depth: int
    hops: int
    likely: Sequence[str] = ()  # In it too, unless a page before this one shows them to be a trap.


class SiteFrontier(Frontier[Page]):
    """All that a site's traversal remembers, in the containers that it is given."""

    finished: WaitingPages

    def __init__(self, containers: Containers) -> None:
        self.visited, self.placed = containers.visited, containers.placed
        self.order, self.finished = containers.order, containers.finished
        # URLs already reported as a redirect's target. The cursor skips their queued place.
        self.redirected = containers.redirected
        self.held_links = containers.held_links  # A page's URL, its links, and its nofollow.
        self.skipped, self.skips = containers.skipped, containers.skips

        mark = containers.bookmark
        self.cursor, self.released, self.pages = mark.cursor, mark.released, mark.pages
        self.chain = list(mark.chain)  # The redirects passed since the cursor last moved.
        self.chain_set_cookie = mark.chain_set_cookie
        self.follow = mark.follow  # Where the last of those redirects leads.
        self.skip_counts = Counter(mark.skip_counts)


@dataclass(frozen=True)
class LinkRules:
    """What the traversal must be told about URLs. Only what runs at the cursor depends on order."""

    links: Callable[[Page], Sequence[str]]
    refusal: Callable[[str], str | None] = lambda url: None  # May only ever grow more lenient.
    refusals_on: Callable[[Page], Mapping[str, str]] = lambda page: {}
    split_by_certainty: Callable[[Page, list[str]], tuple[list[str], list[str]]] = (
        lambda page, links: (links, [])
    )
    nofollow: Callable[[Page], bool] = lambda page: False
    key: Callable[[str], str] | None = None  # Under `dedupe`, what spellings of a URL share.
    is_control: Callable[[str], bool] = lambda url: False  # These three by the pages before.
    must_wait: Callable[[str], bool] | None = None
    detail: Callable[[str, str], str | None] = lambda url, reason: None
    # At the cursor. It may raise, or return None to keep the cursor waiting for evidence.
    on_arrival: Callable[[Page], Page | None] = lambda page: page


class SiteTraversal(Traversal[Page]):
    """While `holds_links` is set, the links of passed pages wait for `place_held_links`."""

    frontier: SiteFrontier

    def __init__(
        self,
        kind: Kind,
        containers: Containers,
        rules: LinkRules,
        max_depth: int | None = None,
        max_pages: int | None = None,
    ) -> None:
        super().__init__(SiteFrontier(containers), max_depth, max_pages)
        self.kind = kind
        self.key = partial(respelt, respell=rules.key) if rules.key else str
        self.requests = containers.requests
        self._held_choices: set[str] = set()
        self.holds_links = False
        self._rules = rules
        self._refused_lately: set[str] = set()  # Most pages of a site have the same links off it.
        # After a resume, this tells `requests` again which POST to each URL came first.
        self._end_of_free(self.passed, self.frontier.released)
        # Only the cursor knows which spelling comes first, or which page first needs a resource.
        if rules.key or kind is Kind.RESOURCE:
            self.runs_ahead = False

    @property
    def queued(self) -> int:
        return len(self.frontier.order) - self.frontier.cursor

    @property
    def passed(self) -> int:
        return self.frontier.cursor

    @property
    def room(self) -> int:
        """How many more pages `max_pages` allows."""
        return self.max_pages - self.frontier.pages

    @property
    def last_depth(self) -> int:
        return self.frontier.order[len(self.frontier.order) - 1].depth

    def placed_urls(self) -> Iterator[str]:
        order = self.frontier.order
        return (order[number].url for number in range(len(order)))

    def bookmark(self) -> Bookmark:
        frontier = self.frontier
        counts = frontier.cursor, frontier.released, frontier.pages
        chain = frontier.chain, frontier.chain_set_cookie, frontier.follow
        return Bookmark(*counts, *chain, frontier.skip_counts)

    def has_claimed(self, url: str) -> bool:
        return self.frontier.visited.number(url) is not None

    def place(self, urls: Iterable[str], depth: int, parent: str | None) -> None:
        spellings: dict[str, str] = {}
        for url in urls:
            spellings.setdefault(self.key(url), url)
        for key in self.frontier.placed.claim(spellings):
            self.frontier.order.append(Place(spellings[key], depth, parent))

    def offer(self, chosen: Mapping[str, Request | None]) -> None:
        """Take what the user asks for next. Of several with one key, the first stands."""
        has_requests = any(chosen.values()) or not self.requests.is_empty
        for key in self.unplaced(list(chosen)) if has_requests else ():
            if key in self._held_choices:
                continue
            if request := chosen[key]:
                self.requests[key] = request
                self._refused_lately.discard(key)
            else:
                self.requests.discard(key)  # It was offered by a page whose links were refused.
        if self.holds_links:
            self._held_choices.update(chosen)

    def place_links(
        self, links: Sequence[str], depth: int, parent: str | None, nofollow: bool
    ) -> None:
        """Place the links that are new and allowed, and note the others as skipped."""
        if allowed := self._admit(links, parent, nofollow):
            self.place(allowed, depth, parent)

    def place_held_links(self, depth: int) -> None:
        held = self.frontier.held_links
        for url, links, nofollow in map(held.__getitem__, range(len(held))):
            self.place_links(links, depth, url, nofollow)

    def unplaced(self, urls: Sequence[str]) -> list[str]:
        if not self._rules.key:
            return self.frontier.placed.unclaimed(urls)
        keys = {url: self.key(url) for url in urls}
        new_keys = set(self.frontier.placed.unclaimed(keys.values()))
        return [url for url, key in keys.items() if key in new_keys]

    def skip(self, skips: Iterable[Skip]) -> None:
        frontier = self.frontier
        by_name = {f"{skip.reason} {skip.url}": skip for skip in skips}
        for name in frontier.skipped.claim(by_name) if by_name else ():
            skip = by_name[name]
            skip = skip._replace(detail=skip.detail or self._rules.detail(skip.url, skip.reason))
            frontier.skips.append(skip)
            frontier.skip_counts[skip.reason] += 1

    def tasks(self, window: int = sys.maxsize) -> Iterator[Task]:
        """Claim and yield what the cursor has made certain, at most `window` places beyond it."""
        frontier = self.frontier
        if frontier.follow and frontier.visited.claim([frontier.follow.url]):
            referrer = self._referrer(frontier.order[frontier.cursor])
            url, depth, _ = frontier.follow
            yield Task(url, self.kind, depth, len(frontier.chain), referrer)
        end = self._end_of_free(
            frontier.released, min(len(frontier.order), frontier.cursor + window)
        )
        for start in range(frontier.released, end, RELEASE_AT_ONCE):
            for place in self.release(min(RELEASE_AT_ONCE, end - start)):
                yield Task(place.url, self.kind, place.depth, 0, self._referrer(place))

    def _end_of_free(self, start: int, end: int) -> int:
        """Return where the first place is that must wait for the cursor, or else `end`."""
        cursor, must_wait = self.frontier.cursor, self._rules.must_wait
        end = min(end, cursor + self.room)
        for number in range(start, end) if must_wait or not self.requests.is_empty else ():
            key, depth, _ = self.frontier.order[number]
            waits = number > cursor and must_wait and must_wait(url_of(key))
            if waits or depth > self.max_depth or self.requests.must_wait(key, number, cursor):
                return number
        return end

    def links_ahead(self, task: Task, page: Page) -> PrefetchLinks | None:
        """Return where a finished page leads, if that may be run ahead to."""
        if not self.runs_ahead or page.error or page.facts.looks_like == Verdict.BLOCKED:
            return None
        if page.redirect is not None:
            target = PrefetchLinks([page.redirect], task.depth, task.hops + 1)
            return target if task.hops < MAX_REDIRECTS else None
        links = self.frontier.visited.unclaimed(self._unrefused(self._rules.links(page)))
        if not links or self._rules.nofollow(page):
            return None
        certain, likely = self._rules.split_by_certainty(page, links)
        return PrefetchLinks(certain, task.depth + 1, 0, likely)

    def run_ahead(self, ahead: PrefetchLinks) -> list[Task]:
        """Claim what is certain to be in the result. It is optional: the cursor would, later."""
        new = self.frontier.visited.unclaimed(ahead.links)
        allowed = [url for url in new if self._refusal(url, ahead.depth) is None]
        places = self.claim_ahead(allowed, ahead.depth) if allowed else ()
        return [Task(place.url, self.kind, ahead.depth, ahead.hops) for place in places]

    def advance(self) -> tuple[str, Page] | None:
        """Pass the next page in order if it has finished, and return it with its task's key."""
        frontier = self.frontier
        if (place := self.head()) is None or place.url not in frontier.finished:
            return None
        finished = frontier.finished[place.url].replace(depth=place.depth, parent=place.parent)
        if request := self.requests.get(place.url):
            finished.facts.context = request.context_json
            finished.facts.key = None if request.is_plain else place.url
        if (page := self._rules.on_arrival(finished)) is None:
            return None
        frontier.finished.pop(place.url)
        frontier.follow = None
        if page.redirect and not page.error:
            page = self._follow(page, page.redirect, request)
        if frontier.follow is None:
            frontier.chain, frontier.chain_set_cookie = [], False
            self.step(is_page=ends_chain(page))
        else:
            page.facts.context = None
        if page.skip:
            self.skip([Skip(page.url, page.skip, page.parent)])
        if page.facts.invalid_links:
            self.skip(Skip(link, "invalid", page.url) for link in page.facts.invalid_links)
        refused = self._rules.refusals_on(page)
        links = self._rules.links(page)
        if page.facts.chosen_requests:  # The user made them, so they are no traps or actions.
            refused = {
                url: x for url, x in refused.items() if url not in page.facts.chosen_requests
            }
        if refused:
            links = [url for url in links if url not in refused]
            self.skip(
                Skip(url, self._rules.refusal(url) or reason, page.url)
                for url, reason in refused.items()
                if not self._has_place(url)
            )
        nofollow = self._rules.nofollow(page)
        if links and self.holds_links:
            # The seeds' links can't be judged yet, because a redirect can add to the scope.
            links = self._admit(links, page.url, nofollow) if page.depth else list(links)
            for start in range(0, len(links), HOLD_AT_ONCE):
                part = links[start : start + HOLD_AT_ONCE]
                frontier.held_links.append((page.url, part, nofollow))
        elif links:
            self.place_links(links, page.depth + 1, page.url, nofollow)
        return place.url, page

    def next_page(self) -> Page | None:
        """Return the page that `advance` would pass now."""
        place, finished = self.head(), self.frontier.finished
        return finished[place.url] if place and place.url in finished else None

    def upcoming(self, host: str) -> list[Page] | None:
        """Return a host's next pages behind the cursor's, or None until they have all finished."""
        order, cursor = self.frontier.order, self.frontier.cursor
        end = self._end_of_free(cursor, min(len(order), cursor + LOOK_AHEAD))
        places = filter(self.is_live, map(order.__getitem__, range(cursor + 1, end)))
        urls = (x.url for x in places if x.depth <= self.max_depth and host_of(x.url) == host)
        certain, finished = list(islice(urls, self._room_on(host) - 1)), self.frontier.finished
        return [finished[x] for x in certain] if all(x in finished for x in certain) else None

    def _room_on(self, host: str) -> int:
        return self.room

    def head(self) -> Place | None:
        return self.frontier.follow or super().head()

    def is_live(self, place: Place) -> bool:
        return not self._is_redirected(place.url)

    def remaining(self) -> Iterator[Place]:
        """Yield the places that the cursor has not passed."""
        order = self.frontier.order
        return filter(self.is_live, (order[n] for n in range(self.frontier.cursor, len(order))))

    def all_skips(self) -> Iterator[Skip]:
        for number in range(len(self.frontier.skips)):
            skip = self.frontier.skips[number]
            is_per_link = skip.reason in _PER_LINK_REASONS and skip.detail != FIRST_ACTED
            if not (is_per_link and self._has_place(skip.url)):
                yield skip
        for place in self.remaining():
            if place.depth > self.max_depth:
                yield Skip(url_of(place.url), "depth", place.parent)

    def skip_counts(self, is_final: bool) -> Counter[str]:
        counts = self.frontier.skip_counts
        if is_final and (self.max_depth < sys.maxsize or counts.keys() & _PER_LINK_REASONS):
            return Counter(skip.reason for skip in self.all_skips())
        return counts.copy()

    def _referrer(self, place: Place) -> str | None:
        return place.parent if self.kind is Kind.RESOURCE else None

    def _unrefused(self, links: Sequence[str]) -> list[str]:
        return list(filterfalse(self._refused_lately.__contains__, links))

    def _admit(self, links: Sequence[str], parent: str | None, nofollow: bool) -> list[str]:
        allowed, refused = [], []
        if len(self._refused_lately) > REMEMBERED_REFUSALS:
            self._refused_lately.clear()
        for url in self.unplaced(self._unrefused(links)):
            reason = self._rules.refusal(url_of(url))
            if reason in _GUESSES and url in self.requests:
                reason = None
            if reason:
                self._refused_lately.add(url)
            elif nofollow:
                reason = "nofollow"
            if reason is None:
                allowed.append(url)
            elif not self._is_redirected(url):
                refused.append(Skip(url_of(url), reason, parent))
        self.skip(refused)
        return allowed

    def _follow(self, page: Page, target: str, request: Request | None) -> Page:
        """Put a redirect's target next, if its chain goes on. Return the redirect's own row."""
        frontier = self.frontier
        chain = frontier.chain = [*frontier.chain, page.key.removesuffix(SECOND_VISIT)]
        if request:
            request = request.redirected(target, page.status)
            target = request.key
        frontier.chain_set_cookie |= page.facts.set_cookie
        onward: str | None = target
        if target in chain:
            if not frontier.chain_set_cookie or len(set(chain)) < len(chain):
                return page.replace(error="redirect loop")
            onward = target + SECOND_VISIT
        elif len(chain) > MAX_REDIRECTS:
            return page.replace(error=f"too many redirects: more than {MAX_REDIRECTS} in a row")
        elif self.key(target) not in map(self.key, chain) or self._refusal(target, page.depth):
            onward = self._move_up(target, page, is_request=bool(request))
        if onward and request:
            self.requests[onward] = request
        frontier.follow = None if onward is None else Place(onward, page.depth, page.url)
        return page

    def _move_up(self, target: str, source: Page, is_request: bool) -> str | None:
        """Return the URL to go on to, or None if it is refused or already placed no deeper."""
        frontier, key = self.frontier, self.key(target)
        number = frontier.placed.number(key)
        reason = self._refusal(target, source.depth)
        if reason and not (is_request and reason in _GUESSES):
            if not self._has_place(target):
                self.skip([Skip(url_of(target), reason, source.url)])
            return None
        if number is not None:
            if frontier.order[number].depth <= source.depth:
                return None
            target = frontier.order[number].url  # That spelling may be under way already.
        return target if frontier.redirected.claim([key]) else None

    def _refusal(self, target: str, depth: int) -> str | None:
        reason = self._rules.refusal(target := url_of(target))
        if not depth:  # A seed may redirect anywhere, even into a back office, but may not act.
            return reason if reason == "action" and acts(target) else None
        return reason or ("action" if self._rules.is_control(target) else None)

    def _is_redirected(self, url: str) -> bool:
        return self.frontier.redirected.number(self.key(url)) is not None

    def _has_place(self, url: str) -> bool:
        return self.frontier.placed.number(self.key(url)) is not None or self._is_redirected(url)
