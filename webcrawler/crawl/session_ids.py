"""Query parameters that only carry a session: those with a well-known name, and those of which two
values have given the same page.

As with traps, what is learnt depends only on the pages so far in the crawl's order.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection
from functools import lru_cache

from ..model.facts import Sketch
from ..model.fingerprints import TOKEN
from ..model.page import Page
from ..model.patterns import query_of
from ..model.urls import clean, host_of, path_of

ALIKE_PAIRS = 8  # Of URLs that differ in one parameter alone, and gave the same page.
NEARLY_ALL = 0.8  # Of a page's links into its site carry a session id.
MEMORY = 20_000

# Only names that a platform reserves: a `session_id` may well name a talk at a conference.
_KNOWN = re.compile(
    r";jsessionid=[^/?;]*"
    r"|(?<=[?&])(?:phpsessid|jsessionid|aspsessionid\w*|oscsid|zenid|cfid|cftoken)=[^&]*(?:&|$)",
    re.IGNORECASE,
)


@lru_cache(maxsize=256)  # The links of a site's template come with every page.
def without_known_ids(url: str) -> str:
    lower = url.lower()
    if "id=" not in lower and "cftoken=" not in lower and "sessionid" not in lower:
        return url
    stripped = _KNOWN.sub("", url)
    return url if stripped == url else stripped.rstrip("&").removesuffix("?")


class SessionIds:
    def __init__(self) -> None:
        self.dropped: defaultdict[str, list[str]] = defaultdict(list)  # Names, by host.
        self._pages: dict[int, int] = {}  # A URL less one parameter: what its page held.
        self._alike: Counter[tuple[str, str]] = Counter()  # These three by host and name.
        self._unlike: Counter[tuple[str, str]] = Counter()
        self._suspected: set[tuple[str, str]] = set()

    def suspects(self, page: Page) -> list[str]:
        """Return the names, met for the first time, that give nearly all links one random value."""
        host, own = host_of(page.url), dict(query_of(page.url))
        return [
            name
            for name, values in _carried_everywhere(page).items()
            if (host, name) not in self._suspected
            and len(distinct := set(values.values())) == 1
            and own.get(name) not in distinct
            and all(map(TOKEN.fullmatch, distinct))
            and len(set(map(path_of, values))) > 1
        ]

    def shown_by(self, page: Page, again: Page) -> list[str]:
        """Return the suspects that had another value, or none, when the page came a second time."""
        return [
            name
            for name in self.suspects(page)
            if _held(page, name) == _held(again, name) and page.links != again.links
        ]

    def learn(self, page: Page) -> list[str]:
        """Take the next page in order, and return the names that it shows to be session ids."""
        host, carried = host_of(page.url), _carried_everywhere(page)
        if carried:
            self._suspected.update((host, name) for name in self.suspects(page))
        idle = (name for name in carried if self._changes_nothing(page, name, carried[name]))
        found = dict.fromkeys([*page.facts.session_ids, *idle])
        new = [name for name in found if name not in self.dropped.get(host, ())]
        if new:
            self.dropped[host] += new
        return new

    def strip(self, url: str) -> str:
        names: Collection[str] = self.dropped.get(host_of(url), ()) if "?" in url else ()
        return clean(url, names, keeps_route=True) if names else url

    def _changes_nothing(self, page: Page, name: str, values: dict[str, str]) -> bool:
        """Compare the page with an earlier one whose URL differs in this parameter alone."""
        key, is_random = (host_of(page.url), name), all(map(TOKEN.fullmatch, values.values()))
        may_be_id = is_random or len(set(map(path_of, values))) > 1
        if may_be_id and page.facts.sketch and name in dict(query_of(page.url)):
            address = hash((name, clean(page.url, [name])))
            held = hash((_held(page, name), Sketch(*page.facts.sketch).text))
            if address in self._pages:
                (self._alike if self._pages[address] == held else self._unlike)[key] += 1
            elif len(self._pages) >= MEMORY:
                self._pages.clear()
            self._pages[address] = held
        tolerated = self._alike[key] // 4 if is_random else 0
        return self._alike[key] >= ALIKE_PAIRS and self._unlike[key] <= tolerated


def _carried_everywhere(page: Page) -> dict[str, dict[str, str]]:
    """Return the parameters that nearly all links into the site have, with the value in each."""
    host = host_of(page.url)
    if not any(host_of(url) == host for url in page.links if "?" in url):
        return {}
    links = [url for url in page.links if host_of(url) == host]
    carriers: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for url in links:
        for name, value in query_of(url):
            carriers[name][url] = value
    return {name: urls for name, urls in carriers.items() if len(urls) >= NEARLY_ALL * len(links)}


def _held(page: Page, name: str) -> int:
    """Return a checksum of a page's words, files and links, but for one parameter."""
    sketch = Sketch(*page.facts.sketch) if page.facts.sketch else None
    shown = sketch and (*sketch.phrases, *sketch.files)
    return hash((page.title, shown, frozenset(clean(url, [name]) for url in page.links)))
