"""Checking a directory: its files, those that nothing links to, and where it will be published."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import quote, unquote

from ..config.options import Options
from ..config.textfile import read_text
from ..fetch.robots import RobotParser
from ..model.errors import OptionError
from ..model.page import Page, is_row
from ..model.redirects import Redirects
from ..model.served import HOST, StaticSite, is_markdown, without_origin
from ..model.urls import WEB_SCHEMES, host_of, origin_of, path_of, resolve, spellings_of_file
from ..model.wording import counted
from .files import files_of

_LONGEST_PREFIX = 3  # In segments, of those that a hint looks for.
_MARKDOWN_LEFT_OUT = (
    "This directory has an index.html, so it was checked as a built site. To check its Markdown, "
    "name the files and folders, as in `check README.md docs`."
)
_ANY_PATH = "_redirects answers any path with a page, so no link to a page can be found dead."


class Directory:
    """Takes the pages of its own crawl, to learn what they link to."""

    def __init__(self, paths: list[str], base: str | None, given: Options, external: bool) -> None:
        self.path = ", ".join(paths)
        self._files = files = files_of(paths)
        self._has_published_url = "://" in (base or "")
        self._linked: set[str] = set()
        published, prefix = _read_base(base or "/")
        origin = f"{(published or 'http:').partition(':')[0]}://{HOST}"
        host = published and host_of(published).removeprefix("www.")
        may_leave, exclude = external or given.scope == "any", given.exclude
        served = StaticSite(str(files.root), prefix, origin, host, may_leave)
        served = served._replace(has_sources=files.are_sources)
        if not files.are_sources and os.path.isfile(rules := str(files.root / "_redirects")):
            site = origin_of(published) if published else ""
            served = served._replace(redirects=Redirects(read_text("directory", rules), site))
        self._root = origin + quote(prefix)
        pages = tuple(map(served.url_of, files.names))
        # No filter applies to the seed, so it must not be a file that one leaves out.
        wanted = (url for url in pages if not any(x.search(without_origin(url)) for x in exclude))
        self.start = self._root if self._root in pages else next(wanted, pages[0])
        self.served = served._replace(pages=pages, sitemaps=self._sitemaps(served))

    def add(self, page: Page) -> None:
        if is_row(page):
            itself = set(spellings_of_file(page.url.partition("?")[0])) - self._linked
            self._linked.update([page.redirect] if page.redirect else page.links)
            self._linked -= itself
            if page.facts.refreshes:  # It stands at an old address, for links from outside.
                self._linked.add(page.url)

    def unlinked(self) -> list[str]:
        """Return the pages that no other links to. Home, error and redirect pages need none."""
        if self.served.has_sources:  # A repository lists its files.
            return []
        unlinked = self.served.pages_besides([self.start, *self._linked])
        return [url for url in unlinked if not re.search(r"/404(\.html|/)$", url)]

    def file_of(self, path: str) -> str | None:
        """Return the file behind a page's path, as seen from the current directory."""
        status, file = self.served.answer(path)
        if status != 200:
            return None
        if not self.served.has_sources and os.path.isdir(self.path):
            file = os.path.join(self.path, os.path.relpath(file, self.served.directory))
        is_here = Path(file).absolute().is_relative_to(Path.cwd())
        return Path(os.path.relpath(file) if is_here else file).as_posix()

    def notes(self, unreached: Iterable[str]) -> list[str]:
        if self.start == self._root and not self.served.has_sources:
            has_readme = os.path.isfile(os.path.join(self.served.directory, "README.md"))
            has_all = self.served.answer(f"{path_of(self._root)}no/such/page")[0] == 200
            notes = [_MARKDOWN_LEFT_OUT] * has_readme + [_ANY_PATH] * has_all
            return notes + self._hints(unreached)
        markdown = sum(map(is_markdown, self._files.names))
        html = counted(len(self._files.names) - markdown, "HTML file")
        note = f"Found {counted(markdown, 'Markdown file')} and {html} to check."
        return [note] if markdown else [note, *self._hints(unreached)]

    def _hints(self, unreached: Iterable[str]) -> list[str]:
        """Suggest a base, if links that went nowhere would lead to our own files under it."""
        if self._has_published_url:
            return []
        bases, by_origin = Counter[str](), Counter[str]()
        for url in set(unreached):
            if url.startswith(WEB_SCHEMES) and path_of(url) != "/":
                by_origin[origin_of(url)] += 1
                bases.update(self._bases_for(url))
        for base, count in bases.most_common(1):
            if 2 * count > by_origin[origin_of(base)] and base != self._root:
                shown = without_origin(base)
                return [
                    f"{count:,} of the links lead to {shown}, and name files that are in this "
                    f"directory. If it is published there, check it with --base {shown}"
                ]
        return []

    def _bases_for(self, url: str) -> Iterator[str]:
        segments = path_of(url).split("/")[1:]
        for length in range(min(_LONGEST_PREFIX + 1, len(segments))):
            rest = "/".join(segments[length:])
            if rest and self.served.locate(quote(self.served.prefix) + rest)[0] != 404:
                yield "/".join([origin_of(url), *segments[:length], ""])

    def _sitemaps(self, served: StaticSite) -> tuple[str, ...]:
        """Those that its robots.txt names, on whatever host, or else the usual one."""
        robots = Path(served.directory, "robots.txt")
        named = RobotParser(robots.read_bytes(), "").sitemaps if robots.is_file() else []
        urls = (resolve(self._root, name) or "" for name in named)
        own = [served.adopt(url) for url in urls if url.startswith(WEB_SCHEMES)]
        found = tuple(url for url in own if served.locate(path_of(url))[0] == 200)
        return found or (f"{self._root}sitemap.xml",)


def _read_base(base: str) -> tuple[str | None, str]:
    """Return the published URL, if `base` is one, and its path."""
    published = resolve(None, base) if "://" in base else None
    is_url = published is not None and published.startswith(WEB_SCHEMES)
    path = path_of(published) if published and is_url else base
    segments = [segment for segment in unquote(path).split("/") if segment]
    if ("://" in base and not is_url) or {".", ".."} & set(segments) or set("?#") & set(base):
        forms = "a path such as /docs/ or a URL such as https://example.com/docs/"
        raise OptionError("base", f"must be {forms}, not {base!r}")
    return published, "/".join(["", *segments, ""])
