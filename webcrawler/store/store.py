"""A state file in use by a crawl. Everything up to a `commit` is kept, or none of it."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from functools import cache, partial
from typing import TYPE_CHECKING, Any

from ..core.traversal import Place
from ..model.page import Kind, Page
from ..model.results import Skip, Summary
from ..model.task import Task
from . import database, fetches
from .containers import StoredBacklog, StoredList, StoredSet
from .database import get_meta, set_meta, to_json
from .memory import Bookmark, Containers, Progress, Store, WaitingPages
from .requests import Requests
from .settings import Settings, compare
from .unreached import keep_unreached

if TYPE_CHECKING:
    from .indexing import Cut, Indexer, Sift

# Part of the file format: a container's id is the sum of its kind's number and its own.
_KIND_IDS = {Kind.PAGE: 10, Kind.SITEMAP: 20, Kind.RESOURCE: 30}
_NOW = "strftime('%Y-%m-%dT%H:%M:%SZ')"


@contextmanager
def open_store(
    path: str,
    settings: Settings,
    refresh: bool,
    retry_failed: bool = False,
    is_private: bool = False,
) -> Iterator[Store]:
    """Refuse, leaving the file as it is, or give a store that is ready to go on."""
    with ExitStack() as stack:
        stack.enter_context(database.locked(path, is_private))
        starts_anew, has_other_links = True, False
        if not database.is_new(path):
            with database.read_only(path) as connection:
                under_way = connection.execute("SELECT 1 FROM crawls WHERE finished IS NULL")
                starts_anew = not under_way.fetchall() and (refresh or not _has_pages(connection))
                old = get_meta(connection, "settings", {})
                was_stopped = _was_stopped(connection)
                has_other_links = compare(path, old, settings, starts_anew, was_stopped)
                if settings.get("passes_nofollow") and _obeyed_nofollow(connection):
                    has_other_links = True
        if is_private:  # Its pages may show what only the user may see.
            database.make_private(path)
        connection = stack.enter_context(database.writable(path))
        if starts_anew:
            _start_crawl(connection)
        elif (retries := retry_failed or _progress(connection).has_gaps) or has_other_links:
            _begin_again(connection, with_failures=not retries)
        if retry_failed:
            connection.execute("UPDATE requests SET was_sent = 0")
        set_meta(connection, "settings", settings)
        yield stack.enter_context(closing(FileStore(connection, path)))


def _progress(connection: sqlite3.Connection) -> Progress:
    return Progress(**get_meta(connection, "progress", {}))


def _was_stopped(connection: sqlite3.Connection) -> bool:
    """Whether the newest crawl was cut short, by a limit or otherwise."""
    query = (
        "SELECT finished IS NULL OR json_extract(summary, '$.stopped') NOT NULL"
        " OR json_extract(summary, '$.skipped.depth') NOT NULL FROM crawls ORDER BY id DESC"
    )
    return bool((connection.execute(query).fetchone() or [False])[0])


def _obeyed_nofollow(connection: sqlite3.Connection) -> bool:
    pages = get_meta(connection, "frontier", {}).get(Kind.PAGE, {})
    return "nofollow" in pages.get("skip_counts", ())


def _has_pages(connection: sqlite3.Connection) -> bool:
    query = "SELECT 1 FROM current_fetches WHERE error IS NULL AND redirect IS NULL LIMIT 1"
    return connection.execute(query).fetchone() is not None


def _start_crawl(connection: sqlite3.Connection) -> None:
    if not _has_pages(connection):  # A crawl of a site that was down is not worth comparing with.
        _delete_crawls(connection, "id = (SELECT id FROM current_crawl)")
    connection.execute(f"INSERT INTO crawls (started) VALUES ({_NOW})")
    connection.execute("DELETE FROM requests")
    _clear_frontier(connection, Progress(pauses=_progress(connection).pauses))


def _begin_again(connection: sqlite3.Connection, *, with_failures: bool) -> None:
    """Walk the site again from its seeds, with what has been fetched standing in for requests.

    A page that now answers, or a link that is now left out, changes the depth and the order of
    others. So the rows can't be corrected in place.
    """
    old = _progress(connection)
    newest = "SELECT id, finished FROM crawls ORDER BY id DESC"
    crawl, finished = connection.execute(newest).fetchone()
    fetches.set_aside(connection, crawl, with_failures=with_failures)
    if finished:  # The old crawl stays current until the new one is complete.
        connection.execute(f"INSERT INTO crawls (started) VALUES ({_NOW})")
    else:
        connection.execute("DELETE FROM fetches WHERE crawl = ?", (crawl,))
    progress = Progress(pauses=old.pauses, has_set_aside=True)
    progress.archive_size, progress.archive_mark = old.archive_size, old.archive_mark
    progress.replaces = crawl if finished else old.replaces
    _clear_frontier(connection, progress)


def _clear_frontier(connection: sqlite3.Connection, progress: Progress) -> None:
    for table in ("sets", "lists", "backlog"):
        connection.execute(f"DELETE FROM {table}")
    connection.execute("DELETE FROM meta WHERE name = 'frontier'")
    set_meta(connection, "progress", vars(progress))


def _delete_crawls(connection: sqlite3.Connection, condition: str) -> None:
    connection.execute(
        f"DELETE FROM fetches WHERE crawl IN (SELECT id FROM crawls WHERE {condition})"
    )
    connection.execute(f"DELETE FROM crawls WHERE {condition}")


class FileStore(Store):
    def __init__(self, connection: sqlite3.Connection, path: str) -> None:
        self._connection = connection
        crawls = connection.execute("SELECT id, finished FROM crawls ORDER BY id DESC").fetchall()
        self._crawl: int = crawls[0][0]
        self.is_finished = crawls[0][1] is not None
        self.progress = _progress(connection)
        earlier = (id for id, _ in crawls[1:] if id != self.progress.replaces)
        self._earlier: int | None = next(earlier, None)
        answered = "SELECT 1 FROM fetches WHERE status < 400 AND kind = 'page' LIMIT 1"
        self.has_history = connection.execute(answered).fetchone() is not None
        self._saved: dict[str, Any] = get_meta(connection, "frontier", {})
        self.backlog: StoredBacklog = StoredBacklog(connection, self._saved.get("backlog", 0))
        self._position: int = self._saved.get("position", 0)
        self._on_disk: dict[tuple[Kind, str], StoredSet | StoredList] = {}
        self.containers = {kind: self._open_containers(kind) for kind in _KIND_IDS}
        self.containers[Kind.PROBE] = Containers()
        pages = self.containers[Kind.PAGE]
        pages.requests.close()
        pages.requests = Requests(connection, cache(partial(database.make_private, path)))
        self._waiting: dict[tuple[Kind, str], Page] = {}
        self._records: list[fetches.Record] = []
        self._indexer: Indexer | None = None

    def _open_containers(self, kind: Kind) -> Containers:
        saved, connection = self._saved.get(kind, {}), self._connection

        def open_set(name: str, id: int) -> StoredSet:
            container = StoredSet(connection, _KIND_IDS[kind] + id, saved.get(name, 0))
            self._on_disk[kind, name] = container
            return container

        def open_list(name: str, id: int, make: Callable[[Any], Any]) -> StoredList:
            container = StoredList(connection, _KIND_IDS[kind] + id, saved.get(name, 0), make)
            self._on_disk[kind, name] = container
            return container

        bookmark = Bookmark(**{name: saved[name] for name in Bookmark._fields if name in saved})
        return Containers(
            finished=_ResumedPages(connection, self._crawl, kind),
            visited=open_set("visited", 0),
            placed=open_set("placed", 1),
            redirected=open_set("redirected", 2),
            skipped=open_set("skipped", 3),
            order=open_list("order", 4, Place._make),
            skips=open_list("skips", 5, lambda item: Skip(*item)),
            held_links=open_list("seed_links", 6, tuple),
            bookmark=bookmark._replace(follow=bookmark.follow and Place(*bookmark.follow)),
        )

    def keep_index(self, cut: "Cut", sift: "Sift") -> None:
        from .indexing import Indexer, has_fts5

        if has_fts5():
            self._indexer = Indexer(self._connection, self._connection, cut, sift)

    def stored(self, kind: Kind) -> Iterator[Page]:
        return fetches.in_order(self._connection, self._crawl, kind)

    def sitemaps(self) -> Iterator[Page]:
        return self.stored(Kind.SITEMAP)

    def validators(self, task: Task) -> dict[str, str] | None:
        if self._earlier is None:
            return None
        return fetches.validators(self._connection, self._earlier, task.kind, task.key)

    def earlier_page(self, task: Task) -> Page | None:
        """If the last crawl could not read it, its last known version counts."""
        find = partial(fetches.find, self._connection, self._earlier or -1, key=task.key)
        page, kept = find(task.kind), find(Kind.KEPT) if task.kind is Kind.PAGE else None
        is_read = page and page.status == 200 and not page.error
        return kept.replace(kind=Kind.PAGE) if kept and not is_read else page

    def recall(self, task: Task) -> Page | None:
        if not self.progress.has_set_aside:
            return None
        return fetches.find(self._connection, fetches.SET_ASIDE, task.kind, task.key)

    def once_open(self, other_than: str) -> list[Page]:
        return fetches.open_pages(self._connection, other_than) if self.has_history else []

    def keep(self, task: Task, page: Page) -> None:
        self._waiting[task.kind, task.key] = page  # Mostly the cursor passes it before a commit.

    def report(self, key: str, page: Page) -> None:
        self._waiting.pop((page.kind, key), None)
        self._records.append(fetches.encode(self._crawl, key, self._position, page))
        self._position += 1

    def retain(self, keys: Iterable[str]) -> None:
        connection = self._connection
        for key in keys:
            page = self.earlier_page(Task(key))
            if page and not fetches.find(connection, self._crawl, Kind.KEPT, key):
                page = page.replace(kind=Kind.KEPT, skip="unlinked")  # `changes` passes it over.
                place = "SELECT count(*) FROM fetches WHERE crawl = ? AND kind = 'kept'"
                (position,) = connection.execute(place, (self._crawl,)).fetchone()
                fetches.write(connection, [fetches.encode(self._crawl, key, position, page)])
                if self._indexer:
                    self._indexer.update(page)
        connection.commit()
        connection.execute("BEGIN")

    def withdraw(self, key: str) -> None:
        # The record stays, so that `changes` can call it removed once the way to it is open.
        forget = "UPDATE fetches SET facts = json_remove(facts, '$.markdown')"
        kept = f"{forget} WHERE crawl = ? AND kind = 'kept' AND task = ?"
        if self._connection.execute(kept, (self._crawl, key)).rowcount and self._indexer:
            self._indexer.remove(key)
            self._connection.commit()
            self._connection.execute("BEGIN")

    def commit(self, bookmarks: Mapping[Kind, Bookmark], summary: Summary | None = None) -> None:
        connection = self._connection
        for (_, key), page in self._waiting.items():
            self._records.append(fetches.encode(self._crawl, key, None, page))
        fetches.write(connection, self._records)
        if summary is not None:
            self._complete(summary)
        elif self._records and self.is_finished:  # A limit has been raised.
            connection.execute("UPDATE crawls SET finished = NULL WHERE id = ?", (self._crawl,))
            self.is_finished = False
        self._waiting.clear()
        self._records.clear()
        if self._indexer:
            self._indexer.catch_up()

        self.backlog.flush()
        self._saved.update(backlog=self.backlog.next_number, position=self._position)
        for kind, bookmark in bookmarks.items():
            self._saved[kind.value] = bookmark._asdict()
        for (kind, name), container in self._on_disk.items():
            container.flush()
            self._saved.setdefault(kind.value, {})[name] = container.size
        set_meta(connection, "frontier", self._saved)
        set_meta(connection, "progress", vars(self.progress))
        connection.commit()
        connection.execute("BEGIN")

    def _complete(self, summary: Summary) -> None:
        if self.is_finished and not self._records:
            return
        kept = {name: getattr(summary, name) for name in ("skipped", "seconds", "stopped", "notes")}
        self._connection.execute(
            f"UPDATE crawls SET finished = {_NOW}, summary = ? WHERE id = ?",
            (to_json(kept), self._crawl),
        )
        if self._earlier is not None:
            keep_unreached(self._connection, self._earlier, self._crawl)
        _delete_crawls(self._connection, f"id < {self._earlier or 0}")
        _delete_crawls(self._connection, f"id = {self.progress.replaces or -1}")
        self._connection.execute("DELETE FROM fetches WHERE crawl = ?", (fetches.SET_ASIDE,))
        self.progress.replaces, self.progress.has_set_aside = None, False
        self.is_finished = True


class _ResumedPages(WaitingPages):
    """Also holds the pages that an earlier run finished ahead of its cursor."""

    def __init__(self, connection: sqlite3.Connection, crawl: int, kind: Kind) -> None:
        super().__init__()
        self._source = connection, crawl, kind
        query = "SELECT task FROM fetches WHERE crawl = ? AND kind = ? AND position IS NULL"
        self._resumed = {url for (url,) in connection.execute(query, (crawl, kind.value))}

    def __contains__(self, url: str) -> bool:
        return url in self._resumed or super().__contains__(url)

    def __getitem__(self, url: str) -> Page:
        page = fetches.find(*self._source, url) if url in self._resumed else None
        return page or super().__getitem__(url)

    def pop(self, url: str) -> Page:
        page = super().pop(url)
        self._resumed.discard(url)
        return page
