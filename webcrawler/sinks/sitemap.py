"""sitemap.xml, split under an index past the protocol's limits."""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from html import escape, unescape
from itertools import count
from pathlib import Path
from urllib.parse import quote, unquote, urljoin

from ..config.plan import Plan
from ..model.errors import OptionError
from ..model.outcomes import objections_to
from ..model.page import Page
from .corpus.base import CorpusSink, is_page_url, quote_after_host

MAX_URLS = 50_000
MAX_BYTES = 50 * 1024 * 1024
MAX_URL_LENGTH = 2047

_HEAD = '<?xml version="1.0" encoding="UTF-8"?>\n<{} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">\n'
_FRAME_BYTES = 200
_ENTRY_BYTES = len("<url><loc></loc></url>\n")
_TAGS = {"urlset": "url", "sitemapindex": "sitemap"}


class Sitemap(CorpusSink):
    """Lists the HTML pages that answer 200, may be indexed and are their own canonical URL."""

    def amend(self, plan: Plan) -> Plan:
        if plan.served:
            raise OptionError(
                "-o", "can't write a sitemap for a directory, which has no public URLs"
            )
        return plan

    def read_earlier(self) -> None:
        """A numbered part is ours if our index lists it, and it is written as we would."""
        self.earlier = dict.fromkeys(self._read(self.target, "urlset"))
        self._own_parts: set[Path] = set()
        for url in self._read(self.target, "sitemapindex"):
            if number := re.search(r"-(\d{1,9})\.\w+$", unquote(url)):
                part = self._part(int(number[1]))
                is_plain = part.is_file() and not part.is_symlink()
                if is_plain and (urls := self._read(part, "urlset")):
                    self._own_parts.add(part)
                    self.earlier |= dict.fromkeys(urls)

    def wants(self, page: Page) -> bool:
        is_indexable = page.facts.is_html and not page.error and not objections_to(page)
        is_published_here = page.facts.canonical in (None, page.url)
        return is_indexable and is_published_here and len(page.url) <= MAX_URL_LENGTH

    def add(self, page: Page) -> None:
        if self.wants(page):
            self.fresh[self.spelt(page.url)] = None

    def spelt(self, url: str) -> str:
        """The protocol wants RFC 3986, which is stricter than browsers are."""
        return quote_after_host(url, safe="%/?:@!$&'()*+,;=~")

    def prepare(self, kept: Collection[str], others: Collection[Path]) -> None:
        parts = list(_in_parts(urls := self.merged(kept)))
        if len(parts) == 1:
            return self.write(self.target, _lines("urlset", urls))
        taken = set(map(os.path.realpath, others))
        paths = (
            path
            for path in map(self._part, count(1))
            if path in self._own_parts or not os.path.lexists(path)
            if os.path.realpath(path) not in taken
        )
        index = []
        for part, path in zip(parts, paths, strict=False):
            self.write(path, _lines("urlset", part))
            self._own_parts.discard(path)
            # The parts are expected at the root of the site, beside the index.
            index.append(urljoin(urls[0], f"/{quote(path.name)}"))
        return self.write(self.target, _lines("sitemapindex", index))

    def publish(self) -> None:
        super().publish()
        for path in self._own_parts:  # The index no longer lists these.
            path.unlink(missing_ok=True)

    def _part(self, number: int) -> Path:
        return self.target.with_stem(f"{self.target.stem}-{number}")

    def _read(self, path: Path, root: str) -> list[str]:
        """Return the URLs of a file that we wrote, and none of any other."""
        data = b"".join(self.earlier_lines(path)).replace(b"\r\n", b"\n")
        urls = list(map(unescape, re.findall("<loc>([^<]*)</loc>", data.decode(errors="replace"))))
        return list(filter(is_page_url, urls)) if b"".join(_lines(root, urls)) == data else []


def _in_parts(urls: list[str]) -> Iterator[list[str]]:
    part: list[str] = []
    size = _FRAME_BYTES
    for url in urls:
        length = _ENTRY_BYTES + len(escape(url))
        if len(part) == MAX_URLS or size + length > MAX_BYTES:
            yield part
            part, size = [], _FRAME_BYTES
        part.append(url)
        size += length
    yield part


def _lines(root: str, urls: Iterable[str]) -> Iterator[bytes]:
    yield _HEAD.format(root).encode()
    for url in urls:
        yield f"<{_TAGS[root]}><loc>{escape(url)}</loc></{_TAGS[root]}>\n".encode()
    yield f"</{root}>\n".encode()
