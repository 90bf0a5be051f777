"""Reading a sitemap as it arrives: XML, an index, RSS, Atom or plain text, gzipped or not."""

import codecs
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from lxml import etree

from .urls import WEB_SCHEMES

MAX_SITEMAP_BYTES = 50 * 1024 * 1024
MAX_SITEMAP_URLS = 50_000

_BARE_AMPERSAND = re.compile(rb"(<!\[CDATA\[.*?(?:\]\]>|\Z))|&(?!#?\w+;)", re.DOTALL)


@dataclass
class Sitemap:
    """The entries as written. `problem` says why they stop short of the file's end."""

    pages: list[str] = field(default_factory=list)
    sitemaps: list[str] = field(default_factory=list)
    problem: str | None = None


class _UnreadableError(Exception):
    pass


def read_sitemap(chunks: Iterable[bytes]) -> Sitemap:
    sitemap = Sitemap()
    try:
        start, rest = _peek(iter(chunks))
        start, rest = _peek(_within_limit(_gunzip(rest) if start[:2] == b"\x1f\x8b" else rest))
        if start[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
            start, rest = _peek(map(str.encode, codecs.iterdecode(rest, "utf-16", "replace")))
            encoding = "utf-8"  # Whatever the declaration still says.
        else:
            encoding = None
        body = chain([next(rest, b"").removeprefix(codecs.BOM_UTF8).lstrip()], rest)
        is_xml = start.removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"<")
        for is_sitemap, url in _xml_entries(body, encoding) if is_xml else _text_entries(body):
            if len(sitemap.pages) + len(sitemap.sitemaps) == MAX_SITEMAP_URLS:
                raise _UnreadableError(f"it lists more than {MAX_SITEMAP_URLS:,} URLs")
            (sitemap.sitemaps if is_sitemap else sitemap.pages).append(url)
    except (_UnreadableError, zlib.error, etree.XMLSyntaxError, UnicodeError) as error:
        sitemap.problem = str(error)
    return sitemap


def _peek(chunks: Iterator[bytes]) -> tuple[bytes, Iterator[bytes]]:
    """Return enough of the start to tell the format, and the whole stream."""
    start = b""
    for chunk in chunks:
        start += chunk
        if len(start) >= 4096:
            break
    return start, chain([start], chunks)


def _gunzip(chunks: Iterable[bytes]) -> Iterator[bytes]:
    inflater = zlib.decompressobj(wbits=31)
    for chunk in chunks:
        while chunk:
            if inflater.eof:  # Another member follows, or padding.
                if not chunk.strip(b"\0"):
                    break
                inflater = zlib.decompressobj(wbits=31)
            yield inflater.decompress(chunk, 256 * 1024)
            chunk = inflater.unused_data if inflater.eof else inflater.unconsumed_tail
    yield inflater.flush()
    if not inflater.eof:
        raise _UnreadableError("it is cut short")


def _within_limit(chunks: Iterable[bytes]) -> Iterator[bytes]:
    total = 0
    for chunk in chunks:
        total += len(chunk)
        if total > MAX_SITEMAP_BYTES:
            raise _UnreadableError(f"it is larger than {MAX_SITEMAP_BYTES >> 20} MB")
        yield chunk


def _cut_after(separator: bytes, chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Cut the stream anew, so that no piece ends in the middle of a URL."""
    pending: list[bytes] = []
    for chunk in chunks:
        whole, found, tail = chunk.rpartition(separator)
        if found:
            yield b"".join([*pending, whole, found])
            pending.clear()
        pending.append(tail)
    yield b"".join(pending)


def _text_entries(chunks: Iterable[bytes]) -> Iterator[tuple[bool, str]]:
    for piece in _cut_after(b"\n", chunks):
        for line in piece.decode(errors="replace").splitlines():
            if line.strip().lower().startswith(WEB_SCHEMES):
                yield False, line.strip()


def _xml_entries(chunks: Iterable[bytes], encoding: str | None) -> Iterator[tuple[bool, str]]:
    parser: Any = etree.XMLPullParser(
        recover=True, resolve_entities=False, no_network=True, encoding=encoding
    )
    in_feed_item: dict[str, str] = {}  # The first link and the first guid.
    for piece in _cut_after(b"</", chunks):
        # An unescaped "&" is the commonest mistake, and recovery would drop the text after it.
        parser.feed(_BARE_AMPERSAND.sub(lambda match: match[1] or b"&amp;", piece))
        for _, element in parser.read_events():
            role, url = _read_element(element)
            if role == "item":
                role, url = "page", in_feed_item.get("link") or in_feed_item.get("guid", "")
                in_feed_item.clear()
            if url and role in ("page", "sitemap"):
                yield role == "sitemap", url
            elif url:
                in_feed_item.setdefault(role, url)
            element.clear()
            with suppress(TypeError):  # The root's siblings are comments, and have no parent.
                while element.getprevious() is not None:
                    del element.getparent()[0]


def _read_element(element: Any) -> tuple[str, str]:
    """Return the part that an element plays, if any, and its URL."""
    parent = element.getparent()
    if parent is None or any(child.tag is etree.Entity for child in element):
        return "", ""
    text = (element.text or "").strip()
    match _name(parent), _name(element):
        case ("url", "loc") if element.prefix == parent.prefix:  # Not an <image:loc>.
            return "page", text
        case ("sitemap", "loc") | ("sitemapindex", "sitemap"):
            return "sitemap", text
        case (_, "item" | "entry"):
            return "item", ""
        case ("item", "link"):
            return "link", text
        case ("item", "guid") if text.startswith(WEB_SCHEMES):
            return "guid", text
        case ("entry", "link") if element.get("rel", "alternate") == "alternate":
            return "link", element.get("href", "").strip()
    return "", ""


def _name(element: Any) -> str:
    return str(element.tag).rpartition("}")[2].rpartition(":")[2]
