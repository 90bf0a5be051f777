"""Making the copy from the saved bodies, once it is known which URLs it holds."""

import os
import posixpath
import shutil
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import lru_cache, partial
from html import escape
from pathlib import Path
from urllib.parse import quote

from ...model.errors import CrawlError, TooComplexError
from ...model.urls import host_of
from ...model.wording import counted
from ...read.asset_files import Syntax, syntax_of
from ...read.document import Body
from ...read.encoding import HTML, XHTML
from .catalog import MANIFEST, OWN_FOLDER, Catalog, Saved
from .names import INDEX
from .rewrite import rewrite_markup, rewrite_text

_MAX_REASONS = 8
_START_PAGE = '<!doctype html>\n<meta charset="utf-8">\n<title>A copy</title>\n{}<ul>\n{}</ul>\n'


class CopyWriter:
    """Reads one file at a time, and only those that may hold references, so memory stays flat."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._directory = catalog.directory
        self._made_folders: set[Path] = set()
        self._page_encodings: set[str] = set()
        self._missing: dict[str, None] = {}  # URLs that saved files load, and the copy lacks.
        self._too_large: list[str] = []
        self._pages_needing_server: list[str] = []
        # The pages of one folder share most of their links.
        self._locate = lru_cache(maxsize=16_384)(self._reference)

    def write(self, starts: list[str]) -> None:
        catalog = self._catalog
        # The manifest is first: after a crash, the next run takes unlisted files for the user's.
        self._put(MANIFEST, catalog.manifest())
        # Pages go before stylesheets and scripts, whose encoding depends on that of the pages.
        for url in sorted(catalog.saved, key=lambda url: catalog.saved[url].media_type != HTML):
            self._put(catalog.paths[url], self._content(url, catalog.saved[url]))
        if catalog.paths[starts[0]] != INDEX:
            self._put(INDEX, self._start_page(starts).encode())

    def notes(self, refusal: Callable[[str], str | None]) -> list[str]:
        """Say what the copy lacks. `refusal` says why the crawl would not ask for an asset."""
        catalog = self._catalog
        by_reason: defaultdict[str, list[str]] = defaultdict(list)
        for url in catalog.failures | self._missing:
            by_reason[catalog.failures.get(url) or refusal(url) or "not fetched"].append(url)
        notes = []
        if elsewhere := by_reason.pop("scope", None):
            hosts = [host for host, _ in Counter(map(host_of, elsewhere)).most_common(4)]
            named = ", ".join(hosts[:3]) + " and more" * (len(hosts) > 3)
            notes.append(
                f"The copy loads {counted(len(elsewhere), 'asset')} from other hosts ({named}). "
                "--external copies them too."
            )
        ranked = sorted(by_reason.items(), key=lambda item: -len(item[1]))
        for reason, urls in ranked[:_MAX_REASONS]:
            notes.append(f"Not copied ({reason}): {_such_as(urls)}")
        if others := [url for _, urls in ranked[_MAX_REASONS:] for url in urls]:
            notes.append(f"Not copied (for other reasons): {_such_as(others)}")
        if self._too_large:
            notes.append(f"Too large to rewrite, so kept as served: {_such_as(self._too_large)}")
        if earlier := [url for url in catalog.paths if url not in catalog.saved]:
            notes.append(f"Left as an earlier run wrote them: {_such_as(earlier)}")
        if self._pages_needing_server:
            notes.append(
                "Browsers load JavaScript modules and SVG sprites only from a server. They are "
                f"used by {_such_as(self._pages_needing_server, 'page')}. To see those in full, "
                f"run `python -m http.server --bind 127.0.0.1` in {self._directory}."
            )
        return notes

    def _content(self, url: str, saved: Saved) -> bytes | Path:
        """Return the rewritten file, or the path of the saved body if nothing in it changes."""
        body, syntax = self._catalog.bodies / saved.body, syntax_of(saved.media_type, url)
        is_page = saved.media_type in (HTML, XHTML)
        if not saved.was_read:
            self._too_large.append(url)
        if not saved.was_read or not (is_page or syntax):
            return body
        original = Body(url, body.read_bytes(), saved.media_type, saved.charset)
        locate = partial(self._locate, posixpath.dirname(self._catalog.paths[url]))
        try:
            if syntax is None or syntax is Syntax.SVG:
                new = rewrite_markup(original, locate)
            else:
                new = rewrite_text(original, syntax, locate, self._page_encodings)
        except TooComplexError:
            self._too_large.append(url)
            return body
        if is_page:
            self._page_encodings.add(new.encoding)
            if new.needs_server:
                self._pages_needing_server.append(url)
        return body if new.data == original.data else new.data

    def _reference(self, directory: str, url: str, is_loaded: bool) -> str | None:
        """Return the way from a directory of the copy to a URL's file, or None if it has none."""
        url, fragment = self._catalog.follow(url)
        if (path := self._catalog.path_of(url)) is None:
            if is_loaded:
                self._missing[url] = None
            return None
        # The file system ignores a query, but a page or a script may read its own.
        reads_query = path.endswith((".html", ".htm", ".xhtml", ".js", ".mjs"))
        query = "".join(url.partition("?")[1:]) if reads_query else ""
        return quote(posixpath.relpath(f"/{path}", f"/{directory}")) + query + fragment

    def _start_page(self, starts: list[str]) -> str:
        links = {escape(self._reference("", url, False) or ""): escape(url) for url in starts}
        items = "".join(f'<li><a href="{link}">{url}</a></li>\n' for link, url in links.items())
        onward = f'<meta http-equiv="refresh" content="0; url={next(iter(links))}">\n'
        return _START_PAGE.format(onward if len(links) == 1 else "", items)

    def _put(self, path: str, content: bytes | Path) -> None:
        """Write and rename, so that no file is seen half written and no symlink is followed."""
        target, staged = self._directory / path, self._directory / OWN_FOLDER / "next"
        if target.parent not in self._made_folders:
            if not target.parent.resolve().is_relative_to(self._directory.resolve()):
                raise CrawlError(f"{target.parent} is a link that leads out of the copy")
            target.parent.mkdir(parents=True, exist_ok=True)
            self._made_folders.add(target.parent)
        staged.unlink(missing_ok=True)
        if isinstance(content, bytes):
            staged.write_bytes(content)
        else:
            try:
                os.link(content, staged)
            except OSError:  # Not every file system has hard links.
                shutil.copyfile(content, staged)
        staged.replace(target)
        staged.unlink(missing_ok=True)  # A rename does nothing if both are links to one file.


def _such_as(urls: list[str], noun: str = "file") -> str:
    example = urls[0][:200]
    return example if len(urls) == 1 else f"{counted(len(urls), noun)}, such as {example}"
