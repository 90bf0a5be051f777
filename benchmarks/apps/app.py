"""What a benchmark knows about a served application."""

import sqlite3
from collections.abc import Callable, Collection, Iterable
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import requests
from bs4 import BeautifulSoup

from .handbook import Article

ADMIN = "warden"
MEMBER = "tenant"
PASSWORD = "runner-beans-in-june"

Snapshot = dict[str, Any]


@dataclass(kw_only=True)
class App:
    origin: str
    folder: Path  # Holds the instance, and `server.log`.
    articles: list[str]  # The URL of every real page that a reader should reach.
    snapshot: Callable[[], Snapshot]  # Everything that a crawl must not change.
    content: dict[str, Article] = field(default_factory=dict)  # What was written, by URL.
    sentences: dict[str, str] = field(default_factory=dict)  # One of each page's own, by URL.
    login: str | None = None
    login_fields: dict[str, str] = field(default_factory=dict)  # The administrator's.
    member_fields: dict[str, str] = field(default_factory=dict)  # An ordinary member's.
    own_pages: list[str] = field(default_factory=list)  # The member's account, orders and such.
    admin_own_pages: list[str] = field(default_factory=list)  # The same for the administrator.

    @property
    def home(self) -> str:
        return f"{self.origin}/"

    @property
    def login_options(self) -> dict[str, Any]:
        """The crawler's keyword arguments for logging in as administrator."""
        return {"login": self.login, "login_fields": self.login_fields}

    @property
    def member_options(self) -> dict[str, Any]:
        """The crawler's keyword arguments for logging in as an ordinary member."""
        return {"login": self.login, "login_fields": self.member_fields}

    @property
    def login_arguments(self) -> list[str]:
        """The administrator's login, for the command line."""
        return self._arguments(self.login_fields)

    @property
    def member_arguments(self) -> list[str]:
        return self._arguments(self.member_fields)

    def _arguments(self, fields: dict[str, str]) -> list[str]:
        options = [f"--login-field={name}={value}" for name, value in fields.items()]
        return [f"--login={self.login}", *options] if fields else []

    def changes_since(self, before: Snapshot) -> dict[str, tuple[Any, Any]]:
        """Return the old and new value of each entry that differs. A missing one is None."""
        now = self.snapshot()
        pairs = {key: (before.get(key), now.get(key)) for key in before | now}
        return {key: (old, new) for key, (old, new) in pairs.items() if old != new}

    def visit_as_admin(self, *urls: str) -> None:
        """Log in without the crawler, and request each URL."""
        self._visit(self.login_fields, urls)

    def visit_as_member(self, *urls: str) -> None:
        self._visit(self.member_fields, urls)

    def _visit(self, fields: dict[str, str], urls: Iterable[str]) -> None:
        assert self.login
        with local_session() as session:
            page = BeautifulSoup(session.get(self.login).text, "lxml")
            form = page.select("form:has([type=password])")[0]
            inputs = form.select("[type=hidden][name]") + form.select("[type=submit][name]")[:1]
            given = {str(tag["name"]): str(tag.get("value", "")) for tag in inputs}
            landing = session.post(self.login, given | fields)
            asked = BeautifulSoup(landing.text, "lxml").select("[type=password]")
            if any(tag.get("name") in fields for tag in asked):  # A profile asks for a new one.
                raise RuntimeError(f"{self.login} refused the login")
            for url in urls:
                session.get(url)


@dataclass(kw_only=True)
class EditableApp(App):
    replace_text: Callable[[str, str, str], None] = field(repr=False)

    def edit(self, url: str, old: str, new: str) -> None:
        """Replace a sentence, as an author would. A lead also shows in WordPress's listings."""
        if url in self.content:
            self.content[url] = self.content[url].with_sentence(old, new)
        self.replace_text(url, old, new)
        if url in self.sentences:
            self.sentences[url] = self.sentences[url].replace(old, new)


def local_session() -> requests.Session:
    """Return a session that uses no proxy, and raises on an error status."""
    session = requests.Session()
    session.trust_env = False
    session.hooks["response"].append(lambda response, **_: response.raise_for_status())
    return session


def sqlite_rows(path: Path, query: str, **parameters: Any) -> list[dict[str, Any]]:
    with closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True, timeout=30)) as database:
        database.row_factory = sqlite3.Row
        return [dict(row) for row in database.execute(query, parameters)]


def sqlite_snapshot(path: Path, ignored: Collection[str] = ()) -> Snapshot:
    """Return every row of a database. `ignored` names tables, and columns as `table.column`."""
    snapshot = {}
    with closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True, timeout=30)) as database:
        database.row_factory = sqlite3.Row
        tables = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        for table in (name for (name,) in tables if name not in ignored):
            for number, row in enumerate(database.execute(f'SELECT * FROM "{table}"'), 1):
                kept = {k: v for k, v in dict(row).items() if f"{table}.{k}" not in ignored}
                snapshot[f"{table} {number}"] = kept
    return snapshot
