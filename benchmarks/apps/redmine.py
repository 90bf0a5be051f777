"""Debian's Redmine on SQLite: 200 tickets, a wiki, news, a forum and documents, all in German."""

import json
import os
import random
import re
import secrets
import shutil
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any, NamedTuple

from . import handbook
from .app import ADMIN, MEMBER, PASSWORD, EditableApp, Snapshot, sqlite_rows, sqlite_snapshot
from .processes import folder_and_port, installed, program, run, server

SCRIPTS = Path(__file__).with_name("redmine_ruby")
DATABASE = {"production": {"adapter": "sqlite3", "database": "redmine.db", "timeout": 30_000}}
# Last logins and counts of downloads. `snapshot` adds the tokens and preferences that matter.
IGNORED = ["users.last_login_on", "attachments.downloads", "sqlite_sequence"]
IGNORED += ["tokens", "user_preferences.others"]
# Preferences in which a view keeps how it was last shown.
DISPLAY_SETTINGS = (":recently_used_project_ids:", ":activity_scope:", ":gantt_", ":diff_type:")
TICKETS = """
SELECT issues.id, subject, name, is_closed, description, (
    SELECT group_concat(notes, ' ') FROM journals WHERE journalized_id = issues.id
) AS replies
FROM issues JOIN (SELECT id, name, is_closed FROM issue_statuses) AS status ON status.id = status_id
ORDER BY issues.id
"""


class Ticket(NamedTuple):
    url: str
    number: int
    subject: str
    status: str
    is_closed: bool
    description: str
    replies: str


@dataclass(kw_only=True)
class Tracker(EditableApp):
    def tickets(self) -> list[Ticket]:
        """Return what the database holds now."""
        return [
            Ticket(
                url=f"{self.origin}/issues/{row['id']}",
                number=row["id"],
                subject=row["subject"],
                status=row["name"],
                is_closed=bool(row["is_closed"]),
                description=row["description"],
                replies=row["replies"] or "",
            )
            for row in sqlite_rows(self.folder / "site/redmine.db", TICKETS)
        ]

    def search(self, word: str) -> list[Ticket]:
        """Return the tickets that Redmine's search should find for one word."""
        sought = word.encode().lower()  # SQLite folds the case of ASCII alone.
        texts = {t: f"{t.subject} {t.description} {t.replies}" for t in self.tickets()}
        return [ticket for ticket, text in texts.items() if sought in text.encode().lower()]

    def let_pass(self, time: timedelta) -> None:
        """Put Redmine's clock forward, so that "3 days ago" moves on while no record changes."""
        clock = self.folder / "site/clock"
        clock.write_text(str(int(clock.read_text()) + int(time.total_seconds())))


@contextmanager
def serve(language: str = "de") -> Iterator[Tracker]:
    source = installed("/usr/share/redmine", "redmine")
    ruby = program("ruby", "Debian's redmine")
    if not (source / f"config/locales/{language}.yml").exists():
        raise SystemExit(f"Redmine has no language {language!r}.")
    env = {**os.environ, "RAILS_ENV": "production", "REDMINE_INSTANCE": "default"}
    env["LC_ALL"] = "C.UTF-8"
    with folder_and_port("redmine") as (folder, port):
        origin, site = f"http://127.0.0.1:{port}", folder / "site"
        install(source, site)
        rails, database = [ruby, site / "bin/rails"], site / "redmine.db"

        def script(name: str, **request: Any) -> None:
            run([*rails, "runner", SCRIPTS / name], json.dumps(request), cwd=site, env=env)

        def replace_text(url: str, old: str, new: str) -> None:
            script("edit.rb", path=url.removeprefix(origin), old=old, new=new, author=ADMIN)

        def snapshot() -> Snapshot:
            rows = sqlite_snapshot(database, IGNORED)
            rows["tokens"] = sqlite_rows(database, "SELECT * FROM tokens WHERE action != 'session'")
            for row in sqlite_rows(database, "SELECT user_id, others FROM user_preferences"):
                entries = re.split(r"\n(?=:)", row["others"].strip())  # YAML, keyed by symbols.
                kept = [entry for entry in entries if not entry.startswith(DISPLAY_SETTINGS)]
                rows[f"preferences of user {row['user_id']}"] = kept
            return rows

        script("fill.rb", language=language, host=f"127.0.0.1:{port}", **records())
        paths = json.loads((site / "paths.json").read_text("utf-8"))
        sentences = {origin + path: text for path, text in paths["sentences"].items()}

        def own_pages(name: str) -> list[str]:
            pages = ["my/page", "my/account", f"users/{paths['users'][name]}"]
            return [f"{origin}/{page}" for page in pages]

        command = [*rails, "server", "--using=webrick", "--binding=127.0.0.1", f"--port={port}"]
        with server(["env", f"--chdir={site}", *command], folder, port, env=env):
            yield Tracker(
                origin=origin,
                folder=folder,
                articles=list(sentences),
                sentences=sentences,
                login=f"{origin}/login",
                login_fields={"username": ADMIN, "password": PASSWORD},
                member_fields={"username": MEMBER, "password": PASSWORD},
                own_pages=own_pages(MEMBER),
                admin_own_pages=own_pages(ADMIN),
                snapshot=snapshot,
                replace_text=replace_text,
            )


def install(source: Path, site: Path) -> None:
    """Copy Debian's tree, without its links to /etc and /var, and configure the copy."""
    shared = shutil.ignore_patterns("instances", "database.yml", "Gemfile.lock")
    shutil.copytree(source, site, ignore=shared)
    instance = site / "instances/default"
    for name in ("config", "files", "log", "tmp", "public/plugin_assets"):
        (instance / name).mkdir(parents=True)
    (instance / "config/database.yml").write_text(json.dumps(DATABASE))
    (instance / "config/secret_key.txt").write_text(secrets.token_hex())
    gemfile = site / "Gemfile"  # It looks for database.yml, to learn which adapter is needed.
    gemfile.write_text(gemfile.read_text().replace(str(source), str(site)))
    (site / "Gemfile.local").write_text('gem "webrick"\n')
    (site / "clock").write_text("0")
    shutil.copy(SCRIPTS / "additional_environment.rb", site / "config")
    shutil.copy(SCRIPTS / "clock.rb", site / "config/initializers")
    run([program("bundle", "Debian's redmine"), "install", "--local", "--quiet"], cwd=site)


def records() -> dict[str, Any]:
    """Return all that the tracker is filled with. It is the same on each run. Ages are in days."""
    words = tomllib.loads((SCRIPTS / "tracker.toml").read_text("utf-8"))
    start, *others = words["wiki"]
    start["text"] += "\n\n" + "\n".join(f"- [[{page['title']}]]" for page in others)
    for kind in ("wiki", "news", "documents", "topics"):
        for age, entry in enumerate(reversed(words[kind])):
            entry |= {"sentence": entry["text"].partition("\n")[0], "age": 3 + 4 * age}
    users = [{"name": name, "is_admin": name == ADMIN} for name in (ADMIN, MEMBER)]
    users += [{"name": name, "is_admin": False} for name in handbook.AUTHORS]
    extra = {"users": users, "password": PASSWORD, "categories": list(words["faults"])}
    return words | extra | {"tickets": list(tickets(words))}


def tickets(words: dict[str, Any]) -> Iterator[dict[str, Any]]:
    chance = random.Random(0)

    def some(kind: str, count: int) -> list[str]:
        return [text.format(n=chance.randint(2, 90)) for text in chance.sample(words[kind], count)]

    cases = [
        (category, f"{thing} {place}", fault)
        for category, faults in words["faults"].items()
        for thing, fault in faults.items()
        for place in words["places"]
    ]
    chance.shuffle(cases)
    for number, (category, thing, fault) in enumerate(cases):
        sentence = f"{thing} {fault}, und zwar seit {chance.choice(words['times'])}."
        replies = some("replies", chance.choice([0, 0, 0, 1, 1, 2]))
        note = {"name": f"notiz-{number + 1}.txt", "text": some("remarks", 1)[0]}
        yield {
            "title": f"{thing} {fault}",
            "category": category,
            "sentence": sentence,
            "text": " ".join([sentence, *some("remarks", chance.randint(0, 4))]),
            "replies": replies,
            "is_closed": bool(replies) and number % 5 == 0,
            "file": note if number % 25 == 7 else None,
            "age": (len(cases) - number) * 0.3,
        }
