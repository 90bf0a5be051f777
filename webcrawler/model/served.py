"""A directory of static files, crawled as the site that it will be."""

import os
import re
import sys
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple
from urllib.parse import quote, unquote

from .facts import Facts
from .redirects import Redirects
from .urls import WEB_SCHEMES, host_of, origin_of, path_of, resolve, spellings_of_file

# The made-up host of a served directory. It is the same in every run, and users never see it.
HOST = "directory.invalid"
_ORIGIN = re.compile(rf"(?:https?://)?{re.escape(HOST)}(?=/)")
MARKDOWN_TYPE = "text/markdown"
_LINES = re.compile(r"L(\d{1,12})(?:C\d+)?(?:-L?(\d{1,12})(?:C\d+)?)?")
_ASSET = re.compile(r"\.(css|m?js|png|jpe?g|gif|svg|webp|avif|ico|woff2?|pdf)$")
_AS_WRITTEN_IN_LINKS = "/!$&'()*+,;=:@[]|"


def is_html(name: str) -> bool:
    return name.lower().endswith((".html", ".htm", ".xhtml"))


def is_markdown(name: str) -> bool:
    return name.lower().endswith((".md", ".markdown", ".mdown", ".mkd", ".mdx"))


def without_origin(text: str) -> str:
    """Turn the URLs of a served directory into paths."""
    return _ORIGIN.sub("", text) if HOST in text else text


class SourceFile(NamedTuple):
    """What a link can point to in a file of a repository."""

    lines: int
    anchors: frozenset[str] | None  # None if it is neither Markdown nor HTML.

    @classmethod
    def of(cls, facts: Facts) -> "SourceFile | None":
        if facts.source_lines is None:
            return None
        anchors = facts.source_anchors
        return cls(facts.source_lines, None if anchors is None else frozenset(anchors))

    def has(self, fragment: str) -> bool:
        """GitHub puts a prefix before each id, and also tries the name in small letters."""
        name = unquote(fragment.partition(":~:")[0]).removeprefix("user-content-")
        if self.anchors is not None and not self.anchors.isdisjoint((name, name.lower())):
            return True
        if lines := _LINES.fullmatch(name):
            return all(1 <= int(line) <= self.lines for line in lines.groups() if line)
        return self.anchors is None or name.lower() in ("", "top")


class _Settings(NamedTuple):
    directory: str
    prefix: str = "/"  # The URL path under which the directory is served, unescaped.
    origin: str = f"http://{HOST}"
    published_host: str | None = None  # Where the site will be published, without "www.".
    may_leave: bool = True  # Whether the crawl may send requests to other hosts.
    pages: tuple[str, ...] = ()  # The URL of each file that is to be checked.
    sitemaps: tuple[str, ...] = ()
    has_sources: bool = False  # It is a repository, and any of its files or folders is a page.
    redirects: Redirects = Redirects()


class StaticSite(_Settings):
    """Maps URLs to files. It lists each folder once, so it does not see files added later."""

    def own(self, url: str) -> str:
        """Move a URL of the published site to `origin`. Any other URL stays as it is."""
        if self.published_host is None or self.published_host not in url:
            return url
        is_own_host = host_of(url).removeprefix("www.") == self.published_host
        return self.adopt(url) if is_own_host and self._is_under_prefix(url) else url

    def own_in_sitemap(self, urls: list[str]) -> list[str]:
        """Apply `own` to a sitemap's URLs. If the published host is unknown, they reveal it."""
        if self.published_host:
            return list(map(self.own, urls))
        # With no prefix, a host counts only if its home page is listed. Otherwise the site may be
        # published under a path that we were not told.
        homes = (url for url in urls if self.prefix != "/" or path_of(url) in ("/", "/index.html"))
        hosts = set(map(host_of, homes))
        return [
            self.adopt(url) if host_of(url) in hosts and self._is_under_prefix(url) else url
            for url in urls
        ]

    def adopt(self, url: str) -> str:
        """Move any URL to `origin`."""
        return self.origin + url[len(origin_of(url)) :]

    def url_of(self, name: str) -> str:
        """Return a file's URL. A URL can't climb above the root, so such a name is one segment."""
        safe = "" if name.split("/")[0] == ".." else _AS_WRITTEN_IN_LINKS
        path = quote(name + "/" * (name == ".."), safe=safe, errors="surrogateescape")
        url = self.origin + quote(self.prefix) + path
        is_index = url.endswith("/index.html") and not self.has_sources
        return url.removesuffix("index.html") if is_index else url

    def pages_besides(self, urls: Iterable[str]) -> list[str]:
        """Return the `pages` that none of these URLs names. In a repository, a file has one URL."""
        named = {unquote(url.partition("?")[0]) for url in urls}
        return [
            url
            for url in self.pages
            if named.isdisjoint(map(unquote, [url] if self.has_sources else spellings_of_file(url)))
        ]

    def checks(self, url: str) -> bool:
        """Whether the links in a URL's file are to be checked."""
        return not self.has_sources or self.locate(path_of(url))[1] in self._checked

    def answer(self, target: str) -> tuple[int, str]:
        """As `locate`, but under the site's `redirects`."""
        found, (path, _, query) = self.locate(target), target.partition("?")
        if not (ruled := self.redirects.apply(path, query, has_file=found[0] != 404)):
            return found
        status, url = ruled[0], resolve(self.origin + path, ruled[1]) or ruled[1]
        url = self.own(url) if url.startswith(WEB_SCHEMES) else url
        if status != 200:
            return status, url
        if not url.startswith(f"{self.origin}/"):  # The host is a proxy for that URL.
            return 302, url
        status, file = self.locate(path_of(url.partition("#")[0]))
        status, file = self.locate(file) if status == 301 else (status, file)
        # An app's page answers every path, but is of no use in place of an image or a script.
        return (404, "") if is_html(file) and _ASSET.search(path) else (status, file)

    def locate(self, target: str) -> tuple[int, str]:
        """Answer a request's path and query as a static host would: a status, and a file or URL.

        `/a/` is `a/index.html`, and `/a` redirects there or is `a.html`. There are no listings.
        In a repository, a file needs its whole name. A folder shows its README or its index.html,
        or else is a page with nothing on it.
        """
        path, question_mark, query = target.partition("?")
        if file := self._file(path):
            return 200, file
        if self.has_sources:
            if not os.path.isdir(folder := self._entry(path) or ""):
                return 404, ""
            names = self._listings[folder]
            readmes = (x for x in names if x.lower().rpartition(".")[0] == "readme")
            name = min(filter(is_markdown, readmes), default="index.html")
            return (301, f"{path.rstrip('/')}/{name}") if name in names else (200, folder)
        if index := self._file(f"{path}/index.html"):
            with_slash = f"/{path.lstrip('/')}/{question_mark}{query}"
            return (200, index) if path.endswith("/") else (301, with_slash)
        return (200, file) if (file := self._file(f"{path}.html")) else (404, "")

    def _is_under_prefix(self, url: str) -> bool:
        return f"{unquote(path_of(url))}/".startswith(self.prefix)

    def _file(self, path: str) -> str | None:
        file = None if unquote(path).endswith(("/", "/.")) else self._entry(path)
        return file if file and os.path.isfile(file) else None

    def _entry(self, path: str) -> str | None:
        """Each segment must be spelt exactly as its folder lists it, as on the published site.

        The disk may be laxer: it can ignore case, Unicode normalisation or a trailing dot. No
        folder lists ".." or "C:", so this also keeps a built site's paths inside its directory.
        """
        path = unquote(path, sys.getfilesystemencoding(), "surrogateescape")
        if not path.startswith(self.prefix):
            return None
        file = self.directory
        for segment in path.removeprefix(self.prefix).split("/"):
            if segment in self._listings[file] or (segment == ".." and self.has_sources):
                file = os.path.join(file, segment)
            elif segment not in ("", "."):
                return None
        return file

    @cached_property
    def _checked(self) -> frozenset[str]:
        return frozenset(self.locate(path_of(url))[1] for url in self.pages)

    @cached_property
    def _listings(self) -> "_Listings":
        return _Listings()


class _Listings(dict[str, frozenset[str]]):
    """The names in each folder, read on first use."""

    def __missing__(self, folder: str) -> frozenset[str]:
        try:
            self[folder] = frozenset(os.listdir(folder))
        except OSError:  # It is a file, or may not be read.
            self[folder] = frozenset()
        return self[folder]
