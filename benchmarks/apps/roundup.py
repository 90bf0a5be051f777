"""The issue tracker Roundup on SQLite, with its classic template. Each article is an issue."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from . import handbook
from .app import MEMBER, PASSWORD, App, sqlite_snapshot
from .processes import folder_and_port, ordinary_user, program, run, server


@contextmanager
def serve(language: str = "de") -> Iterator[App]:
    admin = program("roundup-admin", "PyPI's roundup")
    web = program("roundup-server", "PyPI's roundup")
    with folder_and_port("roundup") as (folder, port):
        origin, site = f"http://127.0.0.1:{port}/garden", folder / "site"

        def call(*arguments: str) -> str:
            return run([admin, "-i", site, *arguments]).strip()

        settings = f"tracker_web={origin}/,tracker_language={language},mail_debug={folder}/mail"
        settings += ",mail_domain=example.invalid,mail_host=127.0.0.1"
        call("install", "classic", "sqlite", settings)
        call("initialise", PASSWORD)
        member = call("create", "user", f"username={MEMBER}", f"password={PASSWORD}", "roles=User")
        issues = []
        for article in handbook.articles():
            message = call("create", "msg", f"content={article.lead}", f"author={member}")
            fields = f"title={article.title}", f"messages={message}", f"assignedto={member}"
            issues.append(call("create", "issue", *fields, "priority=bug"))
        command = [web, "-n", "127.0.0.1", "-p", str(port), f"garden={site}"]
        user = ordinary_user()
        for path in (folder, *folder.rglob("*")):
            os.chown(path, user.pw_uid, user.pw_gid)
        with server(command, folder, port, user=user.pw_uid, group=user.pw_gid):
            yield App(
                origin=origin,
                folder=folder,
                articles=[f"{origin}/issue{number}" for number in issues],
                login=f"{origin}/",
                login_fields={"__login_name": "admin", "__login_password": PASSWORD},
                member_fields={"__login_name": MEMBER, "__login_password": PASSWORD},
                own_pages=[f"{origin}/user{member}"],
                admin_own_pages=[f"{origin}/user1"],
                snapshot=lambda: sqlite_snapshot(site / "db/db"),
            )
