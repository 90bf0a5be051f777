"""The audit's checks of what pages say and hold."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from ...extract.seo import MAX_EXAMPLES
from ...extract.similarity import near_duplicates
from ...model.urls import WEB_SCHEMES, host_of
from ...model.wording import counted
from .entries import MANY_PAGES, Entry, Record, group
from .inventory import Row

_EARLIER_MAX_EXAMPLES = 20


def check_wording(record: Record, pages: dict[int, Row]) -> None:
    read = [(n, row.seo) for n, row in pages.items() if row.seo]
    found = {
        "untitled": [n for n, row in pages.items() if not row.title],
        "undescribed": [n for n, seo in read if not seo.description],
        "no-h1": [n for n, seo in read if not seo.h1 and (seo.h1_count or 0) < 2],
        "several-h1": [n for n, seo in read if (seo.h1_count or 0) > 1],
    }
    for check, rows in found.items():
        # What nearly every page has is the template's fault, and is mended in one place.
        is_template = len(rows) >= max(2 * MANY_PAGES, 0.9 * len(pages))
        entries = [group("Throughout the site", rows)] if is_template else map(Entry, rows)
        record.entries[check] = list(entries)


def check_repeats(record: Record, pages: dict[int, Row]) -> None:
    def add(check: str, groups: Iterable[tuple[str, Sequence[int]]]) -> None:
        faults = (
            group(remark, rows) for remark, rows in groups if not _are_translations(record, rows)
        )
        record.add_groups(check, faults)

    add("copies", (("The same text", rows) for rows in _groups(pages, lambda x: x.digest).values()))
    # `/` and `/index.html` are one fault, and not five.
    pages = first_of_each(pages, lambda row: (row.digest or row.url, row.title))
    values: dict[str, Callable[[Row], str | None]] = {
        "titles": lambda row: row.title,
        "descriptions": lambda row: row.seo and row.seo.description,
        "h1s": lambda row: row.seo and row.seo.h1,
    }
    for check, value_of in values.items():
        add(check, _groups(pages, value_of).items())
    pages = first_of_each(pages, lambda row: row.digest or row.url)
    samples = {n: row.seo.sample for n, row in pages.items() if row.seo and row.seo.sample}
    add("near-copies", (("Nearly the same text", rows) for rows in near_duplicates(samples)))


def _are_translations(record: Record, rows: Sequence[int]) -> bool:
    """Pages that name each other by `hreflang` may be alike: a reader is shown only one of them."""

    def named_by(row: Row) -> set[str]:
        return set(map(record.site.end_of, row.seo.alternates if row.seo else ()))

    def is_in(row: Row, urls: set[str]) -> bool:
        return row.url in urls or row.canonical in urls

    first, *others = (record.documents[n] for n in rows)
    named = named_by(first)
    return all(is_in(row, named) and is_in(first, named_by(row)) for row in others)


def check_markup(record: Record) -> None:
    lists: dict[str, Callable[[Row], Sequence[str] | None]] = {
        "alt": lambda row: row.seo and row.seo.images_without_alt,
        "nameless": lambda row: row.seo and row.seo.nameless_links,
        "mixed": lambda row: row.http_resources,
    }
    for check, urls_of in lists.items():
        found = {n: urls for n, row in record.documents.items() if (urls := urls_of(row))}
        record.add_shared(check, _faults(record, found))
        cut = sum(
            len(urls)
            >= (_EARLIER_MAX_EXAMPLES if record.documents[n].is_outdated else MAX_EXAMPLES)
            for n, urls in found.items()
        )
        if cut and check != "mixed":
            record.notes[check].append(f"{counted(cut, 'page')} may have more than are listed.")


def _faults(
    record: Record, found: dict[int, Sequence[str]]
) -> Iterator[tuple[int, str | None, str]]:
    for n, urls in found.items():
        host = host_of(record.documents[n].url)
        for url in urls:
            if not url.startswith(WEB_SCHEMES):
                yield n, None, "To a place in the same page" if url == "#" else url
            elif "?" in url and host_of(url) != host:  # A "share" button names each page in turn.
                yield n, url.partition("?")[0], "with a query"
            else:
                yield n, url, ""


def first_of_each(pages: dict[int, Row], key: Callable[[Row], object]) -> dict[int, Row]:
    firsts: dict[object, int] = {}
    return {n: row for n, row in pages.items() if firsts.setdefault(key(row), n) == n}


def _groups(pages: dict[int, Row], value_of: Callable[[Row], str | None]) -> dict[str, list[int]]:
    """Return the values that several pages have, with those pages."""
    groups = defaultdict(list)
    for n, row in pages.items():
        if value := value_of(row):
            groups[value].append(n)
    return {value: rows for value, rows in groups.items() if len(rows) > 1}
