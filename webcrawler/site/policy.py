"""Which links a crawl follows, and the reason when it doesn't."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

from ..options import Needs, Options
from ..page import Page
from ..urls import host_of, key_function, origin_of, path_of

MAX_URL_LENGTH = 2048
MAX_PATH_SEGMENTS = 32
MAX_REPEATS = 3


def is_trap(url: str) -> bool:
    """Return whether a URL has the shape that self-feeding links produce.

    It depends on the URL alone, so the verdict is the same in any order of crawling.
    """
    address, _, query = url.partition("?")
    segments = address.split("/")[3:]
    if len(url) > MAX_URL_LENGTH or len(segments) > MAX_PATH_SEGMENTS:
        return True
    pairs = query.split("&")
    return max(len(segments) - len(set(segments)), len(pairs) - len(set(pairs))) > MAX_REPEATS


def self_feeding(url: str, links: Sequence[str]) -> list[str]:
    """Return a page's links into its own subdirectories, if such links seem to have made its URL.

    A server that answers every path with the same relative menu gives /news/shop/about/, which
    offers news/, shop/ and about/ again. Those paths are too varied for `is_trap` to end soon.
    """
    directory = url.partition("?")[0].rpartition("/")[0] + "/"
    steps = directory.split("/")[3:-1][-MAX_REPEATS:]
    if len(steps) < MAX_REPEATS or any(map(str.isdigit, steps)):
        return []
    start, last = len(directory) - 1, f"/{steps[-1]}/"
    if last not in " ".join(links).replace(directory[:-1], ""):
        return []
    below = {
        link: link[start + 1 :].partition("?")[0].split("/")[:-1]
        for link in links
        if link.startswith(directory)
    }
    is_offered_again = set().union(*below.values()).issuperset(steps)
    return [link for link in below if below[link]] if is_offered_again else []


class LinkPolicy:
    """Its verdicts don't depend on the order of crawling, and only ever grow more lenient."""

    def __init__(self, options: Options, needs: Needs) -> None:
        self._options = options
        self._resources = needs.resources
        self._served_origin = needs.served.origin if needs.served else ""
        self._ignores_www = options.dedupe == "loose" or options.scope == "subdomains"
        self._directories: defaultdict[str, set[str]] = defaultdict(set)  # Of the seeds, by host.
        self.key = key_function(options.dedupe)
        self.refusal = lru_cache(maxsize=16_384)(self._refusal)  # Many pages have the same links.

    def add_seed(self, url: str) -> None:
        path = path_of(url)
        self._directories[self._host(url)].add(path[: path.rindex("/") + 1])
        self.refusal.cache_clear()

    def refusals_on(self, page: Page) -> dict[str, str]:
        """Return the links that are not followed from this page, though they may be from others."""
        return dict.fromkeys(self_feeding(page.url, page.links), "trap")

    def is_nofollow(self, page: Page) -> bool:
        return page.leads.nofollow and self.obeys_robots(page.url)

    def obeys_robots(self, url: str) -> bool:
        """A directory that we serve ourselves has no operator to be polite to."""
        return not self._options.ignore_robots and origin_of(url) != self._served_origin

    def resources_of(self, page: Page) -> list[str]:
        """Return what the job wants fetched for a page. `resource_refusal` has yet to judge it."""
        urls = list(page.references.assets) if self._resources else []
        if self._resources and self._resources.off_site_links and not self.is_nofollow(page):
            links = [page.redirect] if page.redirect and not page.error else page.links
            urls += [url for url in links if self.refusal(url) == "scope"]
        return urls

    def resource_refusal(self, url: str) -> str | None:
        if not (self._resources and self._resources.any_host) and not self._has_host(url):
            return "scope"
        return "excluded" if self._matches(self._options.exclude, url) else None

    def _refusal(self, url: str) -> str | None:
        """Return why a link is not followed, or None if it is."""
        if not self._contains(url):
            return "scope"
        include, exclude = self._options.include, self._options.exclude
        if (exclude and self._matches(exclude, url)) or (
            include and not self._matches(include, url)
        ):
            return "excluded"
        return "trap" if is_trap(url) else None

    def _contains(self, url: str) -> bool:
        if self._options.scope == "path":
            return path_of(url).startswith(tuple(self._directories.get(self._host(url), ())))
        return self._has_host(url)

    def _has_host(self, url: str) -> bool:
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
