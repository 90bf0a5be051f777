"""What the checks of the audit find, and the record in which they note it."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from ...model.wording import counted
from .inventory import Inventory, Place

MANY_PAGES = 5  # A fault that so many share is taken for one of the template.

Line = tuple[Place, str]  # With a remark.


class Entry(NamedTuple):
    """A page with what it refers to. Or, without a `page`, the pages that share something."""

    page: Place | None
    remark: str = ""
    lines: Sequence[Line] = ()
    target: Place | None = None  # What they share, if that is a URL.

    @property
    def pages(self) -> list[Place]:
        return [place for place, _ in self.lines] if self.page is None else [self.page]


def group(remark: str, pages: Iterable[Place], target: Place | None = None) -> Entry:
    return Entry(None, remark, [(place, "") for place in pages], target)


class Record:
    """`entries` has what each check found, and `notes` what it could not judge, by its id."""

    def __init__(self, site: Inventory) -> None:
        self.site = site
        self.documents = {n: row for n, row in enumerate(site.rows) if row.is_document}
        self.entries: dict[str, list[Entry]] = {}
        self.notes: defaultdict[str, list[str]] = defaultdict(list)

    def add_shared(self, check: str, faults: Iterable[tuple[Place, str | None, str]]) -> None:
        """Take pages, each with a URL and a remark. The pages of one such fault are one entry."""
        pages: defaultdict[tuple[str | None, str], dict[Place, None]] = defaultdict(dict)
        for page, url, remark in faults:
            pages[url, remark][page] = None
        self.add_groups(
            check,
            (
                group(remark, on, url and self.site.place(url))
                for (url, remark), on in pages.items()
            ),
        )

    def add_groups(self, check: str, entries: Iterable[Entry]) -> None:
        self.entries[check] = sorted(entries, key=lambda entry: -len(entry.lines))

    def note_unread(self, urls: Collection[str], *checks: str) -> None:
        for check in checks if urls else ():
            unread = f"{counted(len(urls), 'URL')} that the crawl did not read"
            self.notes[check].append(f"Not judged: {unread}, such as {min(urls)}")
