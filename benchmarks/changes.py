"""Whether `changes` names the edited pages of a real site, their listings, and nothing else.

With EARLIER_RELEASE, the folder of an earlier release, it also compares with a crawl by that one.
"""

import os
from collections.abc import Callable, Iterator
from datetime import timedelta
from decimal import Decimal
from typing import TypeVar

from webcrawler import crawl_site
from webcrawler.jobs.changes import compare

from .apps import dokuwiki, oscar, redmine, wordpress
from .apps.app import EditableApp
from .measure import WEBCRAWLER, Figure, faults_found, is_chosen, run

SITES = {
    "wordpress, block theme": lambda: wordpress.serve("de"),
    "wordpress, classic theme": lambda: wordpress.serve("en", "twentytwentyone"),
    "dokuwiki": lambda: dokuwiki.serve("ru"),
}
SENTENCE = "The committee has changed its mind about this."
NEW_TITLE = "Rules of the site"
MAX_PAGES = 5000

Edited = TypeVar("Edited", bound=EditableApp)


def figures() -> Iterator[Figure]:
    for name, serve in SITES.items():
        if is_chosen(name.partition(",")[0]):
            with serve() as app:
                for what, wrong in faults(app):
                    yield from faults_found(f"{name}: {what}", wrong)
    if is_chosen("oscar"):
        with oscar.serve() as shop:
            yield from after_edits("oscar", shop, edit_shop)
    if is_chosen("redmine"):
        with redmine.serve() as tracker:
            yield from after_edits("redmine", tracker, edit_tracker)


def edit_shop(shop: oscar.Shop) -> set[str]:
    """Reword one product, raise the price of another, and sell out a third."""
    reworded, dearer, sold_out = [product for product in shop.products() if product.stock][10::80]
    shop.edit(reworded.url, shop.sentences[reworded.url], "Ce modèle a été entièrement revu.")
    shop.set_price(dearer.url, dearer.price + Decimal("1.50"))
    shop.set_stock(sold_out.url, 0)
    return {reworded.url, dearer.url, sold_out.url}


def edit_tracker(tracker: redmine.Tracker) -> set[str]:
    """Two days later, reword a ticket, a wiki page of one sentence, and an item of news."""
    tracker.let_pass(timedelta(days=2))
    ticket = [ticket for ticket in tracker.tickets() if not ticket.is_closed][100]
    urls = {ticket.url, f"{tracker.home}projects/anlage/wiki/Ruhezeiten", f"{tracker.home}news/3"}
    for url in sorted(urls):
        tracker.edit(
            url, tracker.sentences[url], "Der Vorstand hat das inzwischen anders geregelt."
        )
    return urls


def after_edits(name: str, app: Edited, edit: Callable[[Edited], set[str]]) -> Iterator[Figure]:
    """`edit` returns the URLs of the pages that it edited."""
    state = str(app.folder / "state.db")

    def refresh() -> int:
        return sum(1 for _ in crawl_site(app.home, state=state, refresh=True, max_pages=MAX_PAGES))

    rows = Figure(f"{name}: rows", refresh(), at_most=MAX_PAGES - 1)
    yield rows
    if not rows.holds:
        return  # Two crawls that were cut short would differ in where they ended.
    edited = edit(app)
    refresh()
    changes = compare(state).changes
    changed = {change.url for change in changes if change.change == "changed"}
    others = [f"{change.change} {change.url}" for change in changes if change.url not in edited]
    yield from faults_found(f"{name}: edited, and not named", edited - changed)
    yield from faults_found(f"{name}: other pages named", others, at_most=20)


def faults(app: EditableApp) -> Iterator[tuple[str, set[str]]]:
    state, earlier = str(app.folder / "state.db"), str(app.folder / "earlier.db")

    def refresh() -> dict[str, str]:
        """Return what each page shows in its `main`."""
        pages = crawl_site(app.home, state=state, refresh=True)
        mains = ((page.url, page.soup and page.soup.find("main")) for page in pages)
        return {url: " ".join(main.text.split()) for url, main in mains if main}

    def named(*states: str) -> set[str]:
        return {change.url for change in compare(*states).changes}

    if released := os.environ.get("EARLIER_RELEASE"):
        run(*WEBCRAWLER, "crawl", app.home, "--state", earlier, cwd=released)
    refresh()
    before = refresh()
    yield "named with no edit", named(state)
    if released:
        yield "named with no edit, since the release", named(earlier, state)

    in_menu = next(url for url, article in app.content.items() if article.title == "Site rules")
    leads = {url: app.content[url].lead for url in (in_menu, list(app.content)[4])}
    for url, lead in leads.items():
        app.edit(url, lead, SENTENCE)
    app.replace_text(in_menu, "Site rules", NEW_TITLE)
    after = refresh()
    expected = {url for url in before.keys() & after.keys() if before[url] != after[url]}
    changes = {x.url: x.differences for x in compare(state).changes if x.change == "changed"}
    yield "edited or listing an edit, and not named", (expected | {*leads}) - changes.keys()
    yield "named, though its `main` is the same", changes.keys() - expected
    texts = {url: changes.get(url, {}).get("text", ((), ())) for url in leads}
    lacking = {x for x, (old, new) in texts.items() if leads[x] not in old or SENTENCE not in new}
    yield "edits without their two sentences", lacking
    if released:
        since = {x.url for x in compare(earlier, state).changes if x.change == "changed"}
        yield "edited and not named, since the release", {*leads} - since
        yield "named in error, since the release", since - expected
