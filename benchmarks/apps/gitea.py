"""Gitea on SQLite, with one repository: a source tree, issues and a wiki."""

import base64
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath
from typing import Any

from . import handbook
from .app import ADMIN, MEMBER, PASSWORD, App, Snapshot, local_session, sqlite_snapshot
from .handbook import Article
from .processes import folder_and_port, ordinary_user, program, run, server

SETTINGS = """
APP_NAME = {title}
RUN_USER = {user}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
PATH = {folder}/gitea.db
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
[i18n]
LANGS = {locale},en-US
NAMES = {locale},en-US
[cron.update_checker]
ENABLED = false
[migrations]
ALLOWED_DOMAINS = example.invalid
[openid]
ENABLE_OPENID_SIGNIN = false
"""
REPOSITORY = f"{ADMIN}/handbook"
OWN_PAGES = ["issues", "pulls", "milestones", "notifications"]  # And a user's profile.
# Sessions, caches, and what was last seen. Also what Gitea works out in the background.
IGNORED = ["session", "user.last_login_unix", "user.updated_unix", "issue_user.is_read"]
IGNORED += ["action", "language_stat", "repo_indexer_status", "repo_license", "sqlite_sequence"]
IGNORED += ["repository.size", "repository.git_size", "repository.updated_unix", "repo_archiver"]


@contextmanager
def serve(language: str = "de") -> Iterator[App]:
    gitea, git = program("gitea", "conda-forge's gitea"), program("git", "Debian's git")
    user = ordinary_user()
    with folder_and_port("gitea") as (folder, port):
        origin, settings = f"http://127.0.0.1:{port}", folder / "app.ini"
        command = [gitea, f"--work-path={folder}", f"--config={settings}"]
        env = {"PATH": os.environ["PATH"], "HOME": str(folder), "USER": user.pw_name}
        as_user: dict[str, Any] = {"user": user.pw_uid, "group": user.pw_gid, "env": env}

        def configure(locale: str) -> None:
            values = {"title": handbook.SITE_TITLE, "user": user.pw_name, "locale": locale}
            settings.write_text(SETTINGS.format(port=port, folder=folder, **values))

        configure("en-US")
        for path in (folder, settings):
            os.chown(path, user.pw_uid, user.pw_gid)
        files = run([*command, "embedded", "list", "options/locale/*"], cwd=folder, **as_user)
        if not (found := re.search(rf"locale_({re.escape(language)}(-\w+)?)\.", files)):
            raise SystemExit(f"Gitea has no language {language!r}.")
        configure(found[1])

        def snapshot() -> Snapshot:
            rows = sqlite_snapshot(folder / "gitea.db", IGNORED)
            for path in folder.glob("data/gitea-repositories/*/*.git"):
                rows[path.name] = run([git, "--git-dir=.", "for-each-ref"], cwd=path, **as_user)
            return rows

        with server([*command, "web"], folder, port, **as_user):
            for name, rights in ((ADMIN, ["--admin"]), (MEMBER, [])):
                account = [f"--username={name}", f"--password={PASSWORD}", *rights]
                account += [f"--email={name}@example.invalid", "--must-change-password=false"]
                run([*command, "admin", "user", "create", *account], cwd=folder, **as_user)
            listings, content, commit = fill_repository(origin)
            app = App(
                origin=origin,
                folder=folder,
                articles=[*listings, *content],
                content=content,
                login=f"{origin}/user/login",
                login_fields={"user_name": ADMIN, "password": PASSWORD},
                member_fields={"user_name": MEMBER, "password": PASSWORD},
                own_pages=[f"{origin}/{page}" for page in (MEMBER, *OWN_PAGES)],
                admin_own_pages=[f"{origin}/{page}" for page in (ADMIN, *OWN_PAGES)],
                snapshot=snapshot,
            )
            app.visit_as_admin(commit)  # Stores the default language and style of diffs.
            app.visit_as_member(commit)
            yield app


def fill_repository(origin: str) -> tuple[list[str], dict[str, Article], str]:
    """Return the URLs of the repository's listings, its articles by URL, and a commit's URL."""
    book = handbook.articles(kinds=())
    issues, wiki, documents = book[:8], book[8:14], book[14:21]
    home = f"{origin}/{REPOSITORY}"
    with local_session() as session:
        session.auth = (ADMIN, PASSWORD)

        def post(path: str, **body: Any) -> Any:
            return session.post(f"{origin}/api/v1/{path}", json=body).json()

        post("user/repos", name="handbook", auto_init=True, readme="Default", default_branch="main")
        api = f"repos/{REPOSITORY}"
        files = {f"docs/{a.topic.lower()}/{a.slug}.md": a for a in documents}
        new = [{"operation": "create", "path": p, "content": encoded(a)} for p, a in files.items()]
        commit = post(f"{api}/contents", message="Add the first chapters", files=new)["commit"]
        content = {f"{home}/src/branch/main/{path}": article for path, article in files.items()}

        label = post(f"{api}/labels", name="proposal", color="#2a7f3f")["id"]
        milestone = post(f"{api}/milestones", title="Spring edition")["id"]
        for number, article in enumerate(issues, 1):
            fields = {"labels": [label] * (number % 2), "milestone": milestone}
            fields |= {"title": article.title, "body": markdown(article), "closed": number > 6}
            content[post(f"{api}/issues", **fields)["html_url"]] = article
        post(f"{api}/issues/1/comments", body="The treasurer should check these figures.")

        for article in wiki:
            page = post(f"{api}/wiki/new", title=article.title, content_base64=encoded(article))
            content[page["html_url"]] = article
        index = "".join(f"- [[{article.title}]]\n" for article in wiki)
        post(
            f"{api}/wiki/new",
            title="Home",
            content_base64=base64.b64encode(index.encode()).decode(),
        )
    folders = sorted({str(PurePosixPath(path).parent) for path in files} | {"docs"})
    listings = [home, f"{home}/wiki", *(f"{home}/src/branch/main/{name}" for name in folders)]
    return listings, content, commit["html_url"]


def markdown(article: Article) -> str:
    return article.lead + "".join(f"\n\n## {s.heading}\n\n{s.text}" for s in article.sections)


def encoded(article: Article) -> str:
    return base64.b64encode(f"# {article.title}\n\n{markdown(article)}\n".encode()).decode()
