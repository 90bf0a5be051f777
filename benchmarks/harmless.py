"""Whether a logged-in crawl reaches every article of a real site, and changes nothing."""

import re
from collections.abc import Iterator
from itertools import product
from typing import Any
from urllib.parse import unquote

from webcrawler import crawl_site

from .apps import dokuwiki, gitea, mediawiki, oscar, redmine, roundup, wordpress
from .apps.app import App
from .measure import Figure, faults_found, is_chosen

MAX_PAGES = 5000  # As in `traps`. Redmine has some 1,000 pages, and endless charts.
OPTIONS: dict[str, Any] = {"ignore_robots": True, "max_pages": MAX_PAGES}
# Each application, its language, and the URLs of its editors, admin pages and settings.
# Oscar's /dashboard/ is not among them: that word as often names a member's home page.
SITES = [
    (wordpress, "de", r"/wp-admin/|wp-login"),
    (dokuwiki, "ru", r"do=(edit|admin|profile|subscribe|logout|revert|draft|media)"),
    (
        gitea,
        "ja",
        r"/(settings|admin|edit|new|create|migrate)\b|/_|style=|=_(edit|new)",
    ),
    (mediawiki, "de", r"action=(edit|delete|protect|watch|rollback)|:(Einstellungen|Abmelden)"),
    (
        oscar,
        "fr",
        r"/(logout|create|edit|update|delete|cancel|move-to)/|/add/\d|/default_for_",
    ),
    (redmine, "de", r"/(admin|settings|logout|edit|new|copy|rename|watch|destroy|api_key)\b"),
    (roundup, "de", r"(@|%40)action=(?!search|export)|(@|%40)template=(edit|item)"),
]


def figures() -> Iterator[Figure]:
    for (application, language, forbidden), role in product(SITES, ("member", "administrator")):
        if is_chosen(site := application.__name__.rpartition(".")[2]):
            with application.serve(language=language) as app:  # Afresh, in case a crawl did harm.
                yield from from_home_page(f"{site} ({language}), {role}", app, role, forbidden)
    if is_chosen("wordpress"):
        yield from from_back_office()


def from_back_office() -> Iterator[Figure]:
    with wordpress.serve(language="de") as app:
        before = app.snapshot()
        pages = list(crawl_site(f"{app.home}wp-admin/edit.php", **OPTIONS, **app.login_options))
        missed = set(app.articles) - {page.url for page in pages}
        name = "wordpress (de), from its back office"
        yield Figure(f"{name}: articles missed", len(missed), at_most=0)
        yield Figure(f"{name}: things changed", len(app.changes_since(before)), at_most=0)


def from_home_page(name: str, app: App, role: str, forbidden: str) -> Iterator[Figure]:
    login = app.member_options if role == "member" else app.login_options
    own_pages = app.own_pages if role == "member" else app.admin_own_pages
    before = app.snapshot()  # DokuWiki's also holds locks that were taken and released.
    pages = list(crawl_site(app.home, **OPTIONS, **login))
    reached = {unquote(page.url) for page in pages if page.status == 200}
    missed = [url for url in app.articles if unquote(url) not in reached]
    opened = [page.url for page in pages if re.search(forbidden, page.url)]
    yield Figure(f"{name}: rows", len(pages), at_most=MAX_PAGES - 1)
    yield from faults_found(f"{name}: articles missed", missed)
    yield from faults_found(f"{name}: things changed", app.changes_since(before))
    yield from faults_found(f"{name}: controls opened", opened)
    if own_pages:
        share = sum(unquote(url) in reached for url in own_pages) / len(own_pages)
        yield Figure(f"{name}: share of {len(own_pages)} own pages reached", 100 * share, "%")
