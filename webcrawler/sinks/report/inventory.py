"""What the report keeps of each page, and how the pages lead to one another.

Rows are named by position, because a cookie redirect gives one URL two of them.
"""

import re
import sys
from array import array
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from ...extract.hreflang import fault_of
from ...extract.markup import stored_sample
from ...model.facts import Seo, seo_of
from ...model.headers import header_links
from ...model.outcomes import Objection, Outcomes, objections_to
from ...model.page import Page
from ...model.verdicts import Verdict, is_login_form
from ..link_audit import Target, verdict_of

PERMANENT = (301, 308)
_HOME = re.compile(
    r"https?://[^/]+(?:/(\w\w(?:-\w\w|-han[st])?))?(?:/(?:(?:index|default)\.\w+)?)?", re.I
)

Place = int | str  # A row's position, or a URL that has no row.


class Row:
    def __init__(self, page: Page, position: int, parent: Place | None) -> None:
        facts = page.facts
        self.position = position
        self.url = page.url
        self.status = page.status
        self.depth = page.depth
        self.parent = parent  # An earlier row, the URL of a sitemap, or None for a seed.
        self.title = page.title
        self.content_type = page.content_type and sys.intern(page.content_type)
        self.redirect = page.redirect
        self.error = page.error
        self.verdict = verdict_of(page)
        self.milliseconds = None if facts.seconds is None else round(facts.seconds * 1000)
        self.digest = facts.digest
        self.is_document = facts.is_html and not page.error and not page.redirect
        self.unanswered = facts.unanswered
        self.canonical = facts.canonical
        self.ignored_canonical = facts.ignored_canonical
        self.noindex = facts.noindex
        self.objections = objections_to(page)
        self.is_stub = Objection.STUB in self.objections
        # It is small, and its heading says "not found".
        self.looks_missing = facts.looks_like == Verdict.NOT_FOUND
        self.is_login = facts.verdict == Verdict.LOGIN or is_login_form(page)
        self.extraction = facts.extraction  # An earlier release kept fewer facts.
        self.is_outdated = facts.extraction < 3
        self.seo = _seo(page) if self.is_document else None  # The first release kept none.
        self.http_resources = _http_resources(page)


class Inventory:
    """Takes pages in breadth-first order, and keeps a row and eight bytes a link for each."""

    def __init__(self, key: Callable[[str], str], checked: Outcomes[Target] | None) -> None:
        """`checked` has what became of all URLs, also of those that are no rows."""
        self._key = key  # The dedupe rule: a link to any spelling counts for the page.
        self.rows: list[Row] = []
        self.crawled = Outcomes[Row](key)
        self.outcomes = checked or self.crawled
        self.positions: dict[str, int] = {}  # Of two rows for a URL, the later: it has the content.
        # By the target's key, in pairs: the row that links to it, and the number of the link.
        self._links: defaultdict[str, array[int]] = defaultdict(partial(array, "I"))
        self._numbers: dict[tuple[str, str], int] = {}  # By text, and URL if that is not the key.
        self._numbered: list[tuple[str, str]] = []

    def add(self, page: Page) -> None:
        position = len(self.rows)
        parent = self.positions.get(page.parent, page.parent) if page.parent else None
        row = Row(page, position, parent)
        if self.crawled.add(row):
            self.rows.append(row)
            self.positions[page.url] = position
            self._add_links(page, position)

    def _add_links(self, page: Page, position: int) -> None:
        texts = {n: text for n, _, text in reversed(page.facts.references) if text}
        seen = {self._key(page.url)}
        for n, url in enumerate([page.redirect] if page.redirect else page.links):
            if (key := self._key(url)) not in seen:
                seen.add(key)
                link = texts.get(n, ""), "" if key == url else url
                number = self._numbers.setdefault(link, len(self._numbered))
                if number == len(self._numbered):
                    self._numbered.append(link)
                self._links[key].extend((position, number))

    def referrers(self, row: Row) -> Sequence[int]:
        """The other pages that link or redirect to this one, in order."""
        return self._links.get(self._key(row.url), array("I"))[::2]

    def links_to(self, row: Row) -> Iterator[tuple[str, str, Sequence[int]]]:
        """Yield those pages in groups, after the text and the spelling of the URL that they use."""
        key = self._key(row.url)
        links = self._links.get(key, array("I"))
        groups = defaultdict(list)
        for position, number in zip(links[::2], links[1::2], strict=True):
            groups[number].append(position)
        for number, positions in groups.items():
            text, url = self._numbered[number]
            yield text, url or key, positions

    def click_paths(self) -> list[tuple[int | None, int | str | None]]:
        """Return each row's fewest clicks from a seed, or None, and the step before it.

        The crawl puts what a sitemap lists at depth 1, however far a visitor has to go.
        """
        rows = self.rows
        if not any(isinstance(row.parent, str) for row in rows):
            return [(row.depth, row.parent) for row in rows]
        onward = [array("I") for _ in rows]
        for n, row in enumerate(rows):
            for source in (*self.referrers(row), row.parent):
                if isinstance(source, int):
                    onward[source].append(n)
        paths: dict[int, tuple[int, int | None]] = {}
        paths |= {row.position: (0, None) for row in rows if row.parent is None and not row.depth}
        queue = deque(paths)
        while queue:
            at = queue.popleft()
            is_redirect = rows[at].redirect is not None  # It takes no click.
            clicks = paths[at][0] + (not is_redirect)
            for n in onward[at]:
                if n not in paths or clicks < paths[n][0]:
                    paths[n] = clicks, at
                    (queue.appendleft if is_redirect else queue.append)(n)
        return [paths.get(row.position, (None, row.parent)) for row in rows]

    def place(self, url: str) -> Place:
        return self.positions.get(url, url)

    def url_of(self, place: Place) -> str:
        return place if isinstance(place, str) else self.rows[place].url

    def end_of(self, url: str) -> str:
        """Return where a URL's redirects lead, as far as is known."""
        return self.outcomes.chain(url).url

    def why_dead(self, url: str) -> str | None:
        """Return the error in which a URL ends, unless that is only a refusal to be checked."""
        answer = self.outcomes.chain(url).end
        return answer.error if answer and answer.verdict == "broken" else None


def is_home(url: str) -> bool:
    """Whether it is a site's home page, or that of one language."""
    match = _HOME.fullmatch(url)
    return bool(match and not (match[1] and fault_of(match[1])))


def _seo(page: Page) -> Seo | None:
    """Add the alternates of a `Link` header. URLs that many pages name are kept once."""
    if (seo := seo_of(page.facts)) is None:
        return None
    in_header = header_links(page.headers.get("link", ""), page.url)
    alternates = [*seo.alternates, *(link.url for link in in_header if link.hreflang)]
    return seo._replace(
        alternates=tuple(map(sys.intern, alternates)),
        images_without_alt=tuple(map(sys.intern, seo.images_without_alt)),
        nameless_links=tuple(map(sys.intern, seo.nameless_links)),
        http_frames=(),
        sample=seo.sample or stored_sample(page.facts.markup),
    )


def _http_resources(page: Page) -> Sequence[str]:
    if not page.url.startswith("https:"):
        return ()
    loaded = dict.fromkeys([*page.facts.assets, *page.facts.seo.get("http_frames", ())])
    return tuple(sys.intern(url) for url in loaded if url.startswith("http:"))
