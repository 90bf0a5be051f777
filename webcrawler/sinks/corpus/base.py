"""An output that holds something of each page, and carries it over from run to run."""

import os
from collections.abc import Collection, Iterable
from enum import Enum, auto
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ...model.errors import OptionError
from ...model.page import Page
from ...model.urls import WEB_SCHEMES, origin_of, resolve
from ..base import FileSink, Source
from ..files import STDOUT, Draft, has_content
from ..text import Stdout

MISLEADING_ENDS = ("error", "login", "blocked")  # What the crawl saw may not be the site.


class Fate(Enum):
    """What may have become of a page since the last run."""

    UPDATED = auto()  # It answered, and the output has taken it anew.
    MOVED = auto()  # For good, to a page that was fetched.
    OUTSIDE = auto()  # This run's scope or filters leave it out.
    GONE = auto()  # It answered 404 or 410, or the output no longer wants it.
    DISPLACED = auto()  # A notice seems to stand in its place.
    FAILED = auto()
    UNREACHED = auto()  # A limit or a failure kept the crawl from it.
    UNLINKED = auto()  # No link leads to it any more, but it did not say that it is gone.
    UNASKED = auto()  # No link leads to it any more, and it can't be asked for.

    @property
    def is_kept(self) -> bool:
        return self in (Fate.DISPLACED, Fate.FAILED, Fate.UNREACHED, Fate.UNLINKED)


def is_page_url(text: str) -> bool:
    """An earlier file may have been edited, so what it holds is checked."""
    return text.startswith(WEB_SCHEMES) and text.isascii() and resolve(None, text) == text


def quote_after_host(url: str, safe: str) -> str:
    origin = origin_of(url)
    return origin + quote(url.removeprefix(origin), safe)


class CorpusSink(FileSink):
    """The `Ledger` says which earlier pages it keeps, and has it `prepare` and then `publish`."""

    is_by_url = True
    holds_text = False
    removes = True  # Whether it ever lets a page go.
    stays_after: Collection[str] = (*MISLEADING_ENDS, "gave_up", "interrupted")
    earlier: dict[str, Any]  # The URLs that it held before this run, in order.
    fresh: dict[str, Any]  # Those that it took in this run.

    def open(self, source: Source) -> None:
        super().open(source)
        self.earlier, self.fresh = {}, {}
        self.earlier_titles: dict[str, str | None] = {}  # Only where it `holds_text`.
        self._drafts: list[Draft] = []
        try:
            self.read_earlier()
        except OSError as error:
            raise OptionError(self.option, f"{self.target}: {error.strerror}") from None

    def read_earlier(self) -> None:
        raise NotImplementedError

    def earlier_text(self, url: str) -> str:
        """Return whatever it has that tells this page from others."""
        return ""

    def wants(self, page: Page) -> bool:
        """Judge a page that answered, and that the filters have seen."""
        return not page.facts.is_unwanted

    def spelt(self, url: str) -> str:
        """Return a row's URL as this output writes it, and as `earlier` and `fresh` have it."""
        return url

    def withdraw(self, url: str) -> None:
        """Let go of a page that it took in this run."""
        self.fresh.pop(self.spelt(url), None)

    def has_earlier(self) -> bool:
        return has_content(self.target)

    def keeps(self, fate: Fate) -> bool:
        return fate.is_kept

    def prepare(self, kept: Collection[str], others: Collection[Path]) -> None:
        """Do all that may fail for lack of room. `others` are the other sinks' files."""
        raise NotImplementedError

    def publish(self) -> None:
        for draft in self._drafts:
            draft.publish()

    def end(self) -> None:
        """The ledger ends all its sinks together."""

    def merged(self, kept: Collection[str]) -> list[str]:
        """Return the URLs to write. With any kept, the order is the earlier one."""
        known = [url for url in self.earlier if url in kept or url in self.fresh] if kept else []
        return list(dict.fromkeys([*known, *self.fresh]))

    def earlier_lines(self, path: Path) -> Iterable[bytes]:
        if path == STDOUT:
            return
        if not has_content(path):
            if not os.path.lexists(path):  # To refuse a place that can't be written to now.
                path.touch()
                path.unlink()
            elif path.is_dir() or path.is_file():
                path.open("ab").close()
            return
        with path.open("r+b") as file:
            yield from file

    def write(self, path: Path, parts: Iterable[bytes]) -> None:
        if path == STDOUT:
            with Stdout(lambda: self.source.stop("closed")) as stdout:
                stdout.writelines(part.decode() for part in parts)
            return
        self._drafts.append(draft := Draft(path))
        self.cleanup.callback(draft.remove)
        with draft.path.open("wb") as file:
            file.writelines(parts)
