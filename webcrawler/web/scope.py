"""Which links a crawl follows, and the reason when it doesn't."""

import re
from collections import defaultdict
from collections.abc import Collection

from ..options import Options
from .urls import host_of, path_of

MAX_URL_LENGTH = 2048
MAX_PATH_SEGMENTS = 32
MAX_REPEATS = 3

_DESCENDS = re.compile(r"(\./)?[^./:?#][^/:?#]*/")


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


def self_feeding(url: str, hrefs: Collection[str]) -> list[str]:
    """Return a page's relative links into subdirectories, if such links seem to have made its URL.

    A server that answers every path with the same relative menu gives /news/shop/about/, which
    offers news/, shop/ and about/ again. Those paths are too varied for `is_trap` to end soon.
    """
    steps = path_of(url).split("/")[1:-1][-MAX_REPEATS:]
    if len(steps) < MAX_REPEATS or any(map(str.isdigit, steps)):
        return []
    last = f"{steps[-1]}/"
    if not any(last in href and _DESCENDS.match(href) for href in hrefs):
        return []
    descending = list(filter(_DESCENDS.match, hrefs))
    offered = {step for href in descending for step in href.split("/")[:-1]}
    return descending if offered.issuperset(steps) else []


class Scope:
    """The site, as its seeds define it. It only ever grows: a URL let in stays in."""

    def __init__(self, options: Options, hidden_origin: str = "") -> None:
        self._hidden_origin = hidden_origin  # Filters see URLs as the user does.
        self._options = options
        self._ignores_www = options.dedupe == "loose" or options.scope == "subdomains"
        self._directories: defaultdict[str, set[str]] = defaultdict(set)  # By host.

    def add_seed(self, url: str) -> None:
        path = path_of(url)
        self._directories[self._host(url)].add(path[: path.rindex("/") + 1])

    def refusal(self, url: str) -> str | None:
        """Return why a link is not followed, or None if it is."""
        if not self.contains(url):
            return "scope"
        include, exclude = self._options.include, self._options.exclude
        if (exclude and self.excludes(url)) or (include and not self._matches(include, url)):
            return "excluded"
        return "trap" if is_trap(url) else None

    def excludes(self, url: str) -> bool:
        return self._matches(self._options.exclude, url)

    def contains(self, url: str) -> bool:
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
        return any(rule.search(url.removeprefix(self._hidden_origin)) for rule in rules)

    def _host(self, url: str) -> str:
        return host_of(url).removeprefix("www.") if self._ignores_www else host_of(url)
