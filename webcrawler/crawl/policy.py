"""Which links a crawl follows, and the reason when it doesn't."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from itertools import filterfalse

from ..config.plan import Plan
from ..model.actions import acts, address_of
from ..model.page import Page, with_links_respelt
from ..model.patterns import may_vary
from ..model.urls import clean, host_of, key_function, path_of
from .controls import Controls
from .session_ids import SessionIds, without_known_ids
from .traps import TrapWatch

MAX_URL_LENGTH = 2048
MAX_PATH_SEGMENTS = 32
MAX_REPEATS = 3
# The same few segments, five times on end. A source tree repeats names too, but not like that.
_LOOP = re.compile(r"((?:/[^/]++){1,3})\1{4}/")


_FEEDS_ITSELF = "its URL is too long, or repeats itself"


def is_trap(url: str) -> bool:
    """Return whether a URL has the shape that self-feeding links produce.

    It depends on the URL alone, so the verdict is the same in any order of crawling.
    """
    address, _, query = url.partition("?")
    segments = address.split("/")[3:]
    if len(url) > MAX_URL_LENGTH or len(segments) > MAX_PATH_SEGMENTS:
        return True
    pairs = query.split("&")
    return len(pairs) - len(set(pairs)) > MAX_REPEATS or bool(_LOOP.search(f"{address}/"))


def self_feeding(url: str, links: Sequence[str]) -> list[str]:
    """Return a page's links into its own subdirectories, if such links seem to have made its URL.

    A server that answers every path with the same relative menu gives /news/shop/about/, which
    offers news/, shop/ and about/ again. Those paths are too varied for `is_trap` to end soon.
    """
    directory = url.partition("?")[0].rpartition("/")[0] + "/"
    steps = directory.split("/")[3:-1][-MAX_REPEATS:]
    if len(steps) < MAX_REPEATS or any(map(str.isdigit, steps)):
        return []
    start, last = len(directory), f"{steps[-1]}/"
    if not any(last in link[start:] for link in links if link.startswith(directory)):
        return []
    inside = (link for link in links if link.startswith(directory))
    below = {link: link[start:].partition("?")[0].split("/")[:-1] for link in inside}
    is_offered_again = set().union(*below.values()).issuperset(steps)
    return [link for link in below if below[link]] if is_offered_again else []


class LinkPolicy:
    """`refusal` depends on the URL alone, and only ever grows more lenient.

    The rules that depend on order run once for each page, at the cursor, in
    `examined`, `without_session_ids` and `refusals_on`.
    """

    def __init__(self, plan: Plan, note: Callable[[str], None]) -> None:
        self._plan = plan
        options = self._options = plan.options
        self._note = note
        self._controls = Controls(plan.has_session, note) if plan.avoids_actions else None
        self._traps = TrapWatch()
        self._session_ids = SessionIds()
        self._last_refused: dict[str, str] = {}
        self._last_traps: dict[str, str] = {}  # With why each is one.
        self._resources = plan.resources
        self._served_origin = plan.served.origin if plan.served else ""
        self._ignores_www = options.dedupe == "loose" or options.scope == "subdomains"
        self._directories: defaultdict[str, set[str]] = defaultdict(set)  # Of the seeds, by host.
        self.key = None if options.dedupe == "standard" else key_function(options.dedupe)
        self.refusal = lru_cache(maxsize=16_384)(self._refusal)  # Many pages have the same links.

    def add_seed(self, url: str) -> None:
        path = path_of(url)
        self._directories[self._host(url)].add(path[: path.rindex("/") + 1])
        if self._controls:
            self._controls.add_seed(url)
        self.refusal.cache_clear()

    def prepare(self, page: Page) -> Page:
        """Take ignored parameters and well-known session ids out of a page's links."""
        if page.stored and self._options.ignore_params:  # They may be more than it was read with.
            respell = partial(clean, ignore_params=self._options.ignore_params, keeps_route=True)
            page = with_links_respelt(page, respell)
            if page.redirect and not page.error:
                page = page.replace(redirect=respell(page.redirect))
        if self._options.follow_traps:
            return page
        if any(without_known_ids(url) != url for url in page.links if "=" in url):
            page = with_links_respelt(page, without_known_ids)
        if page.redirect and not page.error:
            target = without_known_ids(page.redirect)
            if target != page.url or page.facts.set_cookie:  # Or the site insists on its id.
                page = page.replace(redirect=target)
        return page

    def links_of(self, page: Page) -> Sequence[str]:
        """A function chooses only at the cursor, so until then its page leads nowhere."""
        return page.links if self._options.follow is None else page.facts.chosen_links

    def examined(self, page: Page, again: Callable[[str], Page | None]) -> Page | None:
        """Note on the next page what a second request shows, before links are cut or respelt.

        `again` requests a URL once more. Both return None until its answer is in.
        """
        if self._options.follow_traps or page.facts.key:
            return page
        if self._session_ids.suspects(page) and not page.stored:
            if (second := again(page.url)) is None:
                return None
            page.facts.session_ids = self._session_ids.shown_by(page, second)
        steady = {}
        for pattern, url in self._traps.witnesses_for(page).items():
            if (second := again(url)) is None:
                return None
            steady[pattern] = self._traps.has_kept_numbers(pattern, second)
        page.facts.steady_numbers = steady
        return page

    def without_session_ids(self, page: Page) -> Page:
        """Take the next page in order, and drop the parameters that behave like session ids."""
        if self._options.follow_traps:
            return page
        if names := self._session_ids.learn(page):
            page.facts.session_ids = names
            for name in names:
                self._note(
                    f"The parameter {name!r} on {host_of(page.url)} behaves like a session id, so "
                    "it was dropped from links. --follow-traps keeps it."
                )
        ids = self._session_ids
        return with_links_respelt(page, ids.strip) if ids.dropped else page

    def refusals_on(self, page: Page) -> dict[str, str]:
        """Take the next page in order, and return the links that are not followed from it."""
        traps = self._last_traps = {} if self._options.follow_traps else self._traps.cut(page)
        actions = self._controls.refused_on(page) if self._controls else ()
        refused = dict.fromkeys(traps, "trap") | dict.fromkeys(actions, "action")
        self._last_refused = refused | self._refused_anyhow(page)
        return self._last_refused

    def split_by_certainty(self, page: Page, links: list[str]) -> tuple[list[str], list[str]]:
        """Return the links that are sure to be followed, and those that very likely are."""
        refused = self._refused_anyhow(page)
        links = [url for url in links if url not in refused]
        if self._options.follow_traps:
            return links, []
        doubtful = [url for url in links if may_vary(url) and "?" not in url]
        likely = [url for url in doubtful if self._traps.is_likely(page, url)]
        return list(filterfalse(may_vary, links)), likely

    def is_control(self, url: str) -> bool:
        """Call this only at the cursor: it depends on the pages that have passed."""
        return self._controls is not None and bool(self._controls.reason_against(url))

    def must_wait(self, url: str) -> bool:
        """Whether a placed URL may be requested only when the cursor has come to it."""
        return self._controls is not None and self._controls.must_wait(url)

    def has_shown_to_act(self, url: str) -> bool:
        return self._controls is not None and self._controls.has_shown_to_act(url)

    def detail(self, url: str, reason: str) -> str | None:
        """Say why a link of the page at the cursor was taken for an action or a trap."""
        if reason == "action" and self._controls:
            return self._controls.reason_against(url)
        return self._last_traps.get(url, _FEEDS_ITSELF) if reason == "trap" else None

    def is_nofollow(self, page: Page) -> bool:
        return page.facts.nofollow and self._plan.obeys_nofollow(page.url)

    def resources_of(self, page: Page) -> list[str]:
        """Return what the job wants fetched for a page. `resource_refusal` has yet to judge it."""
        if self._resources is None:
            return []
        urls = [url for name in self._resources.facts for url in getattr(page.facts, name)]
        if self._resources.off_site_links and not self.is_nofollow(page):
            links = [page.redirect] if page.redirect and not page.error else page.links
            urls += [url for url in links if self.refusal(url) == "scope"]
        if self._resources.trap_links and self._traps.was_real and not self.is_nofollow(page):
            urls += self._skipped_only_as_traps(page)
        return urls

    def _skipped_only_as_traps(self, page: Page) -> list[str]:
        """`refusals_on` has just taken this page."""
        if page.depth == self._options.max_depth:
            return []
        reasons = {url: {self.refusal(url), self._last_refused.get(url)} for url in page.links}
        return [url for url in page.links if reasons[url] - {None} == {"trap"}]

    def resource_refusal(self, url: str) -> str | None:
        if not (self._resources and self._resources.any_host) and not self.has_host(url):
            return "scope"
        if (
            self.has_host(url)
            and (acts(url) or not address_of(url).is_asset)
            and self.is_control(url)
        ):
            return "action"
        return "excluded" if self._matches(self._options.exclude, url) else None

    def _refused_anyhow(self, page: Page) -> dict[str, str]:
        traps = () if self._options.follow_traps else self_feeding(page.url, page.links)
        refused = dict.fromkeys(traps, "trap")
        if page.facts.has_choice:
            chosen = set(page.facts.chosen_links)
            refused |= {url: "follow" for url in page.links if url not in chosen}
        return refused

    def _refusal(self, url: str) -> str | None:
        """Return why a link is not followed, or None if it is."""
        if not self._contains(url):
            return "scope"
        include, exclude = self._options.include, self._options.exclude
        if (exclude and self._matches(exclude, url)) or (
            include and not self._matches(include, url)
        ):
            return "excluded"
        if self._controls and acts(url):
            return "action"
        return "trap" if not self._options.follow_traps and is_trap(url) else None

    def _contains(self, url: str) -> bool:
        if self._options.scope == "path":
            return path_of(url).startswith(tuple(self._directories.get(self._host(url), ())))
        return self.has_host(url)

    def has_host(self, url: str) -> bool:
        host = self._host(url)
        if self._options.scope == "subdomains":
            while host and host not in self._directories:
                host = host.partition(".")[2]
        return self._options.scope == "any" or host in self._directories

    def _matches(self, rules: tuple[re.Pattern[str], ...], url: str) -> bool:
        # Filters see a served directory's URLs as the user does: as paths.
        return any(rule.search(url.removeprefix(self._served_origin)) for rule in rules)

    def _host(self, url: str) -> str:
        return host_of(url).removeprefix("www.") if self._ignores_www else host_of(url)
