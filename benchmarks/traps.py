"""Sites that never end, crawled with no limit of the user's: generated ones, and real software."""

import re
from collections.abc import Iterator
from typing import Any

from tests.crawl.simulated import SITES, simulate
from webcrawler import crawl_site

from .apps import datasette, gitea, mediawiki, oscar, redmine
from .apps.app import App
from .measure import Figure, faults_found, is_chosen

GIVE_UP_AT = 12_000  # Rows.
SLOW_SITE_GIVE_UP_AT = 5000
SORTED_VIEW = re.compile(r"[?&]sort(_by)?=")


def figures() -> Iterator[Figure]:
    if is_chosen("generated"):
        yield from generated()
    if is_chosen("datasette"):
        with datasette.serve() as app:
            yield from crawl("Datasette", app, 2500)
    if is_chosen("gitea"):
        with gitea.serve() as app:
            yield from crawl("Gitea", app, 2500, login_form="/user/login")
    if is_chosen("mediawiki"):
        with mediawiki.serve() as app:
            yield from crawl("MediaWiki", app, 5000)
            yield from crawl("MediaWiki as administrator", app, 5000, **app.login_options)
    for name, serve in (("Oscar", oscar.serve), ("Redmine", redmine.serve)):
        if is_chosen(name.lower()):
            with serve() as app:
                yield from crawl_and_read(name, app)


def generated() -> Iterator[Figure]:
    for name, (answer, real, most) in SITES.items():
        paths, _ = simulate(answer, GIVE_UP_AT)
        yield Figure(f"{name}: real pages lost", len(real.difference(paths)), at_most=0)
        if most:
            yield Figure(f"{name}: requests", len(paths), at_most=most)


def crawl(name: str, app: App, most: int, login_form: str = "", **options: Any) -> Iterator[Figure]:
    pages = crawl_site(app.home, ignore_robots=True, max_pages=GIVE_UP_AT, **options)
    urls = [page.url for page in pages]
    yield Figure(f"{name}: rows", len(urls), at_most=most)
    yield Figure(f"{name}: real pages lost", len(set(app.articles).difference(urls)), at_most=0)
    if login_form:
        yield Figure(f"{name}: login forms", sum(login_form in url for url in urls), at_most=100)
    yield Figure(f"{name}: cut as traps", pages.summary.skipped["trap"], "URLs")


def crawl_and_read(name: str, app: App) -> Iterator[Figure]:
    """For an application with sorted lists, whose real pages each have a known sentence."""
    urls, texts = [], {}
    pages = crawl_site(app.home, ignore_robots=True, max_pages=SLOW_SITE_GIVE_UP_AT)
    for page in pages:
        urls.append(page.url)
        if page.url in app.sentences and not page.error:
            texts[page.url] = " ".join((page.markdown or "").split())
    sorted_share = sum(bool(SORTED_VIEW.search(url)) for url in urls) / len(urls)
    textless = [url for url, text in texts.items() if app.sentences[url] not in text]
    yield Figure(f"{name}: rows", len(urls), at_most=SLOW_SITE_GIVE_UP_AT - 1)
    yield Figure(f"{name}: sorted views among them", 100 * sorted_share, "%", at_most=9.99)
    yield from faults_found(f"{name}: real pages lost", set(app.articles) - texts.keys())
    yield from faults_found(f"{name}: real pages whose Markdown lacks their sentence", textless)
    yield Figure(f"{name}: cut as traps", pages.summary.skipped["trap"], "URLs")
