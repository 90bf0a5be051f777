"""What a crawl remembers, held in memory. `store.py` has the same, kept in a file."""

import pickle
import sqlite3
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from ..core.traversal import GrowingList, Place
from ..core.visited import VisitedSet
from ..model.page import Kind, Page
from ..model.results import Skip, Summary
from ..model.task import SavedTask, Task
from .requests import Requests

if TYPE_CHECKING:
    from .indexing import Cut, Sift

MEMORY_BUDGET = 24 * 1024 * 1024


class WaitingPages:
    """Finished pages that wait for the cursor. Past the budget, they go to a temporary file."""

    def __init__(self, budget: int = MEMORY_BUDGET) -> None:
        self._room = budget
        self._pages: dict[str, tuple[Page, int]] = {}
        # An empty name gives a private file, made when first needed and gone even after kill -9.
        self._disk = sqlite3.connect("", check_same_thread=False)
        self._disk.execute("PRAGMA journal_mode = OFF")
        self._disk.execute("CREATE TABLE pages (url TEXT PRIMARY KEY, page BLOB)")
        self._spilled = 0

    def __setitem__(self, url: str, page: Page) -> None:
        facts = page.facts
        items = len(page.links) + len(facts.references) + len(facts.anchors)
        items += sum(len(x) for x in facts.sketch if isinstance(x, list)) // 4
        items += 4 * len(page.records)
        content = len(page.html or "") + len(page.body or b"") + len(facts.markdown or "")
        size = 3000 + 150 * items + content  # An estimate, in bytes.
        if size <= self._room or not self._pages:
            self._pages[url] = page, size
            self._room -= size
            return
        self._disk.execute("INSERT INTO pages VALUES (?, ?)", (url, pickle.dumps(page)))
        self._spilled += 1

    def __contains__(self, url: str) -> bool:
        if url in self._pages or not self._spilled:
            return url in self._pages
        return bool(self._disk.execute("SELECT 1 FROM pages WHERE url = ?", (url,)).fetchone())

    def __getitem__(self, url: str) -> Page:
        if url in self._pages:
            return self._pages[url][0]
        (data,) = self._disk.execute("SELECT page FROM pages WHERE url = ?", (url,)).fetchone()
        spilled: Page = pickle.loads(data)
        return spilled

    def pop(self, url: str) -> Page:
        page = self[url]
        if url in self._pages:
            self._room += self._pages.pop(url)[1]
        else:
            self._spilled -= self._disk.execute("DELETE FROM pages WHERE url = ?", (url,)).rowcount
        return page

    def close(self) -> None:
        self._disk.close()


class Backlog:
    """The claimed tasks that have not been looked at yet, first in, first out for each host."""

    def __init__(self) -> None:
        self._queues: defaultdict[str, deque[SavedTask]] = defaultdict(deque)

    def push(self, host: str, task: Task) -> None:
        self._queues[host].append(task.saved())

    def pop(self, host: str) -> Task | None:
        queue = self._queues.get(host)
        if queue is None:
            return None
        if len(queue) == 1:
            del self._queues[host]
        return Task.restored(queue.popleft())

    def hosts(self) -> list[str]:
        return list(self._queues)


class Bookmark(NamedTuple):
    """Where a frontier stands. `SiteFrontier` says what each part means."""

    cursor: int = 0
    released: int = 0
    pages: int = 0
    chain: Sequence[str] = ()
    chain_set_cookie: bool = False
    follow: Place | None = None
    skip_counts: Mapping[str, int] = {}


@dataclass
class Containers:
    """The sets and lists in which a frontier keeps its state."""

    finished: WaitingPages = field(default_factory=WaitingPages)
    visited: VisitedSet = field(default_factory=VisitedSet)
    placed: VisitedSet = field(default_factory=VisitedSet)
    redirected: VisitedSet = field(default_factory=VisitedSet)
    skipped: VisitedSet = field(default_factory=VisitedSet)
    order: GrowingList[Place] = field(default_factory=list)
    skips: GrowingList[Skip] = field(default_factory=list)
    held_links: GrowingList[tuple[str, list[str], bool]] = field(default_factory=list)
    requests: Requests = field(default_factory=Requests)
    bookmark: Bookmark = field(default_factory=Bookmark)


@dataclass
class Progress:
    """What the coordinator keeps beside the frontiers."""

    stage: str = "seeds"
    unfinished: list[SavedTask] = field(default_factory=list)
    pauses: dict[str, float] = field(default_factory=dict)  # Host: until when, by the wall clock.
    notes: list[str] = field(default_factory=list)
    archive_size: int = 0
    archive_mark: str = ""
    has_gaps: bool = False  # Some rows stand for URLs that must still be asked for.
    has_set_aside: bool = False  # The crawl was restarted, and reuses the pages it had fetched.
    replaces: int | None = None  # The id of the complete crawl that this one will replace.


class Store:
    """The memory of a crawl that has no state file: no earlier run, and nothing for a later one."""

    def __init__(self) -> None:
        self.is_finished = False
        self.has_history = False  # An earlier run has fetched pages.
        self.progress = Progress()
        self.backlog = Backlog()
        self._sitemaps: list[Page] = []
        kinds = Kind.PAGE, Kind.SITEMAP, Kind.RESOURCE, Kind.PROBE
        self.containers = {kind: Containers() for kind in kinds}

    def keep_index(self, cut: "Cut", sift: "Sift") -> None:
        """From now on, each commit also brings the search index up to date."""

    def stored(self, kind: Kind) -> Iterator[Page]:
        """Yield what an earlier run's cursor has passed."""
        return iter(())

    def validators(self, task: Task) -> dict[str, str] | None:
        """Return the headers that ask whether a page has changed since the last crawl."""
        return None

    def earlier_page(self, task: Task) -> Page | None:
        return None

    def recall(self, task: Task) -> Page | None:
        """Return the page, if this crawl fetched it before it began again."""
        return None

    def once_open(self, other_than: str) -> list[Page]:
        """Return a few pages that an earlier run could read."""
        return []

    def keep(self, task: Task, page: Page) -> None:
        """Take a page that has finished."""

    def report(self, key: str, page: Page) -> None:
        """Take a page that the cursor has passed."""
        if page.kind is Kind.SITEMAP:
            self._sitemaps.append(page.replace(body=None))

    def retain(self, keys: Iterable[str]) -> None:
        """Keep these pages of the last crawl for the search, though no link leads to them."""

    def withdraw(self, key: str) -> None:
        """Take out of the search a page that a refresh kept, and that has proved to be gone."""

    def sitemaps(self) -> Iterator[Page]:
        return iter(self._sitemaps)

    def commit(self, bookmarks: Mapping[Kind, Bookmark], summary: Summary | None = None) -> None:
        """Save all, `progress` included. With a summary, the crawl is complete."""

    def close(self) -> None:
        for containers in self.containers.values():
            containers.finished.close()
            containers.requests.close()
