"""The audit's checks of what a site tells search engines."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache

from ...extract.hreflang import fault_of
from ...model.outcomes import Objection
from ...model.urls import WEB_SCHEMES, path_of
from .entries import MANY_PAGES, Entry, Record, group
from .inventory import Row, is_home

# How many different pages must name one canonical URL for that to be a mistake. The smaller
# number is for the home page, and for most of a site.
_FEW, _MANY = 3, 10
# A static site's `404.html` answers 200 under its own name, and is meant to.
_ERROR_PAGE = re.compile(r"/404(?:\.html?|/(?:index\.html)?)?$")


def check_indexing(record: Record, mistaken: set[int], is_incomplete: bool) -> dict[int, Row]:
    """Return the pages that are meant for search results. Others need no title of their own."""
    site, documents = record.site, record.documents
    not_found = [
        n
        for n, row in documents.items()
        if row.looks_missing
        if not _ERROR_PAGE.search(row.url)
        or any(site.rows[r].redirect for r in site.referrers(row))
    ]
    copies = {
        n: original
        for n, row in documents.items()
        if row.canonical
        and n not in mistaken
        and (original := site.positions.get(site.end_of(row.canonical), n)) != n
        and original in documents
    }
    is_hidden = _is_noindex_throughout(documents, is_incomplete)
    hidden = [
        n for n, row in enumerate(site.rows) if row.noindex and not (row.error or row.redirect)
    ]
    record.entries |= {
        "soft-404": [Entry(n) for n in not_found],
        "site-noindex": [group("", hidden)] if is_hidden else [],
        "canonicalised": _views_together(
            record, [Entry(n, "", [(copies[n], "canonical")]) for n in copies]
        ),
    }
    if not is_hidden or all(row.is_outdated for row in documents.values()):
        record.entries["noindex"] = _views_together(record, [Entry(n) for n in hidden])
    left_out = {*not_found, *copies}
    # `copies` has the canonicals that hold. A site that is all noindex may be a preview.
    overruled = {Objection.CANONICAL, *[Objection.NOINDEX] * is_hidden}
    return {
        n: row
        for n, row in documents.items()
        if n not in left_out and overruled.issuperset(row.objections)
        if not _ERROR_PAGE.search(row.url)
    }


def _views_together(record: Record, entries: list[Entry]) -> list[Entry]:
    """A site hides its edit forms and sort orders on purpose. They would bury the other pages."""
    views = dict.fromkeys(x for e in entries for x in e.pages if "?" in record.site.url_of(x))
    if len(views) < MANY_PAGES:
        return entries
    return [*(e for e in entries if e.page not in views), group("URLs with a query", views)]


def _is_noindex_throughout(documents: dict[int, Row], is_incomplete: bool) -> bool:
    """A wiki has many noindex views of each page, but its first page is none of them."""
    rows = [row for row in documents.values() if not (row.is_stub or row.is_login)]
    if not rows or (is_incomplete and len(rows) < _FEW and not is_home(rows[0].url)):
        return False
    return rows[0].noindex and sum(row.noindex for row in rows) >= 0.95 * len(rows)


def check_shared_canonicals(record: Record) -> set[int]:
    """Return the pages whose canonical URL seems to be the template's, and not their own."""
    site, documents = record.site, record.documents
    naming: defaultdict[str, list[int]] = defaultdict(list)
    for n, row in documents.items():
        if row.canonical and not row.is_stub and (end := site.end_of(row.canonical)) != row.url:
            naming[end].append(n)
    found = []
    for url, rows in naming.items():
        original = documents.get(site.positions.get(url, -1))
        others = [n for n in rows if not _is_view(documents[n], url, original)]
        different = len({documents[n].digest or n for n in others})
        if different >= (_FEW if is_home(url) or 2 * different > len(documents) else _MANY):
            found.append(group("", others, site.place(url)))
    record.add_groups("canonical-shared", found)
    return {n for entry in found for n in entry.pages if isinstance(n, int)}


def _is_view(row: Row, url: str, original: Row | None) -> bool:
    """Whether a page may be the one at `url` again: sorted, in part, or under another path."""
    # A redirect may lead off the web, to `mailto:` say, where a URL has no path.
    is_same_path = url.startswith(WEB_SCHEMES) and path_of(row.url) == path_of(url)
    if original is None:
        return is_same_path
    if row.digest == original.digest or (row.noindex and not original.noindex):
        return True
    if is_same_path:  # Its title may add "page 2".
        own, shared = _words(row.title), _words(original.title)
        return shared <= own and len(own - shared) <= 1
    headings = {(x.title, x.seo and x.seo.h1) for x in (row, original)}
    return len(headings) == 1 and bool(row.title) and not is_home(url)


def _words(title: str | None) -> set[str]:
    return set(re.findall(r"[^\W\d]+", title or ""))


def check_canonicals(record: Record) -> None:
    site, documents = record.site, record.documents
    dead, redirected, chained, unread = [], [], [], set()
    for n, row in documents.items():
        if (url := row.canonical) is None or url == row.url:
            continue
        answer, end = site.outcomes.get(url), site.end_of(url)
        target = documents.get(site.positions.get(end, -1))
        if error := site.why_dead(url):
            dead.append((n, url, error))
        elif end != url:
            redirected.append((n, url, f"redirects to {end}"))
        elif target and target.canonical not in (None, end):
            chained.append((n, url, f"has the canonical {target.canonical}"))
        elif answer is None or answer.error:
            unread.add(url)
    for fault, found in {"dead": dead, "redirected": redirected, "chained": chained}.items():
        record.add_shared(f"canonical-{fault}", found)
        record.note_unread(unread, f"canonical-{fault}")
    ignored = ((n, None, why) for n, row in documents.items() if (why := row.ignored_canonical))
    record.add_shared("canonical-ignored", ignored)


def check_translations(record: Record, pages: dict[int, Row]) -> None:
    site = record.site

    @cache
    def document_at(url: str) -> Row | None:
        return record.documents.get(site.positions.get(site.end_of(url), -1))

    def identity(row: Row) -> str:  # `/fr/` may name `/`, for the page at `/index.html`.
        return row.digest or row.url

    @cache
    def named_by(alternates: Sequence[str]) -> frozenset[str]:
        return frozenset(map(identity, filter(None, map(document_at, alternates))))

    one_way, dead, codes, unread, only_checked = [], [], [], set(), set()
    for n, row in record.documents.items():
        if row.seo is None:
            continue
        codes += [(n, None, f"“{code}” {fault_of(code)}") for code in row.seo.bad_hreflangs]
        for url in row.seo.alternates:
            other = document_at(url)
            if other and other.seo:
                names = {identity(other), *named_by(other.seo.alternates)}
                if n in pages and identity(row) not in names:
                    one_way.append((n, url, "does not link back"))
            elif error := site.why_dead(url):
                dead.append((n, url, error))
            elif (answer := site.outcomes.chain(url).end) is None or answer.error:
                unread.add(url)
            else:
                only_checked.add(url)
    record.add_shared("hreflang", one_way)
    record.add_shared("hreflang-dead", dead)
    record.add_shared("hreflang-code", codes)
    record.note_unread(unread, "hreflang-dead")
    record.note_unread(unread | only_checked, "hreflang")


def check_sitemaps(record: Record, listed: Iterable[str]) -> None:
    site = record.site
    dead, redirected, noindex, unread = [], [], [], set()
    for url in listed:
        n = site.positions.get(url)
        if n is None or site.rows[n].verdict == "unverified":
            unread.add(url)
            continue
        row = site.rows[n]
        if error := site.why_dead(url):
            dead.append(Entry(n, error))
        elif row.redirect:
            redirected.append(Entry(n, "", [(site.place(site.end_of(url)), "redirects to")]))
        elif row.is_stub:
            redirected.append(Entry(n, "by meta refresh"))
        elif row.noindex:
            noindex.append(Entry(n))
    for fault, found in {"dead": dead, "redirected": redirected, "noindex": noindex}.items():
        record.entries[f"sitemap-{fault}"] = found
        record.note_unread(unread, f"sitemap-{fault}")
    record.entries["orphans"] = [
        Entry(n)
        for n, row in enumerate(site.rows)
        if isinstance(row.parent, str) and not (row.error or row.redirect or site.referrers(row))
    ]
