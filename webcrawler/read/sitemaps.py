"""Reading a sitemap: XML, an index, RSS, Atom or plain text, gzipped or not."""

import gzip
import html.entities
import io
import re
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice

import webencodings
from turbohtml import Token, Tokenizer, TokenType

from ..config.plan import Plan
from ..model.urls import WEB_SCHEMES, clean, escape_stray_bytes, resolve
from . import MAX_SITEMAP_BYTES
from .document import Body, Document
from .encoding import xml_encoding
from .links import shown

MAX_SITEMAP_URLS = 50_000

_FEED_CHARACTERS = 64 * 1024
_MAX_DEPTH = 32  # Tags that are nested deeper are ignored.
_CDATA = re.compile(r"<!\[CDATA\[(.*?)(?:\]\]>|\Z)", re.DOTALL)
_RAW_TEXT_TAG = re.compile(
    r"<(/?(?:title|textarea|script|style|xmp|iframe|noembed|noframes|noscript|plaintext))\b", re.I
)
_ENTITY = re.compile(r"&(#?\w+;)")


@dataclass
class Sitemap:
    """The URLs as written, not yet resolved. `problem` says why some may be missing."""

    pages: list[str] = field(default_factory=list)
    sitemaps: list[str] = field(default_factory=list)
    problem: str | None = None


def read_sitemap(body: Body, plan: Plan) -> Document:
    invalid = {}

    def requested(references: list[str]) -> list[str]:
        urls: dict[str, None] = {}
        for reference in references:
            url = resolve(body.url, reference)
            if url and url.startswith(WEB_SCHEMES):
                urls[clean(url, plan.options.ignore_params, plan.options.may_render)] = None
            else:
                invalid[shown(reference)] = ""
        return plan.served.own_in_sitemap(list(urls)) if plan.served else list(urls)

    sitemap = parse_sitemap([body.data])
    links, nested = requested(sitemap.pages), requested(sitemap.sitemaps)
    if plan.served:  # A build's index lists the build's own sitemaps.
        nested = list(map(plan.served.adopt, nested))
    document = Document()
    document.links, document.problem, facts = links, sitemap.problem, document.facts
    facts.parsed, facts.sitemaps, facts.invalid_links = True, nested, invalid
    return document


def parse_sitemap(chunks: Iterable[bytes]) -> Sitemap:
    sitemap = Sitemap()
    data, sitemap.problem = _join(chunks)
    if data.startswith(b"\x1f\x8b"):
        data, problem = _join(iter(gzip.GzipFile(fileobj=io.BytesIO(data)).read1, b""))
        sitemap.problem = sitemap.problem or problem
    start = max(data.find(b"<?xml", 0, 1024), 0)  # Blank lines or a comment may come first.
    encoding = xml_encoding(data[start : start + 1024]) or "utf-8"
    try:
        text = webencodings.decode(data, encoding, "surrogateescape")[0]
    except UnicodeError as error:
        return Sitemap(problem=str(error))
    text = escape_stray_bytes(text).lstrip()
    if text.startswith("<"):
        entries = _xml_entries(text, sitemap)
    else:  # If the file is incomplete, its last line may be too.
        entries = _text_entries(text.rpartition("\n")[0] if sitemap.problem else text)
    for is_sitemap, url in islice(entries, MAX_SITEMAP_URLS):
        (sitemap.sitemaps if is_sitemap else sitemap.pages).append(url)
    if next(entries, None):
        sitemap.problem = f"it lists more than {MAX_SITEMAP_URLS:,} URLs"
    return sitemap


def _join(chunks: Iterable[bytes]) -> tuple[bytes, str | None]:
    """Return as much as can be read, and the reason if that is not all."""
    data = bytearray()
    try:
        for chunk in chunks:
            data += chunk
            if len(data) > MAX_SITEMAP_BYTES:
                return bytes(data), f"it is larger than {MAX_SITEMAP_BYTES >> 20} MB"
    except EOFError:
        return bytes(data), "it is cut short"
    except (gzip.BadGzipFile, zlib.error) as error:
        if not str(error).startswith("Not a gzipped file"):  # Stray bytes at the end do no harm.
            return bytes(data), "its gzip is damaged"
    return bytes(data), None


def _text_entries(text: str) -> Iterator[tuple[bool, str]]:
    for line in re.finditer(r"\S[^\r\n]*", text):
        if line[0].lower().startswith(WEB_SCHEMES):
            yield False, line[0].strip()


def _xml_entries(xml: str, sitemap: Sitemap) -> Iterator[tuple[bool, str]]:
    for is_sitemap, url in _written_urls(xml):
        if any(name[0] != "#" and name not in html.entities.html5 for name in _ENTITY.findall(url)):
            sitemap.problem = "a URL in it uses an entity of the file's own"
        # Without a semicolon, as in "?a&copy=1", an ampersand stands for itself.
        elif url := _ENTITY.sub(lambda entity: html.unescape(entity[0]), url).strip():
            yield is_sitemap, url


def _written_urls(xml: str) -> Iterator[tuple[bool, str]]:
    """Yield whether each entry is a sitemap, and its URL with the entities still in it."""
    link = guid = ""  # The first of each in a feed's current item.
    for parent, element, text in _elements(xml):
        parent_prefix, _, parent_name = (parent.tag or "").rpartition(":")
        prefix, _, name = (element.tag or "").rpartition(":")
        match parent_name, name:
            case ("url", "loc") if prefix == parent_prefix:  # Not an <image:loc>.
                yield False, text
            case ("sitemap", "loc") | ("sitemapindex", "sitemap"):
                yield True, text
            case (_, "item" | "entry"):
                yield False, link or guid
                link = guid = ""
            case ("item", "link"):
                link = link or text
            case ("item", "guid") if text.startswith(WEB_SCHEMES):
                guid = guid or text
            case ("entry", "link") if element.attr("rel", "alternate") == "alternate":
                link = link or (element.attr("href") or "").strip()


def _elements(xml: str) -> Iterator[tuple[Token, Token, str]]:
    """As each element ends, yield its parent's start tag, its own, and the text in it."""
    opened: list[Token] = []
    names: list[str | None] = []
    texts: list[str] = []
    for token in _tokens(xml):
        kind = token.type
        if kind is TokenType.TEXT:
            texts.append(token.data or "")
        elif kind is TokenType.START_TAG and len(opened) < _MAX_DEPTH:
            opened.append(token)
            names.append(token.tag)
            texts.clear()
        if (kind is TokenType.END_TAG or token.self_closing) and token.tag in names:
            while names.pop() != token.tag:  # Tags that were left open end here too.
                opened.pop()
            element = opened.pop()
            if opened:
                yield opened[-1], element, "".join(texts).strip()
            texts.clear()


def _tokens(xml: str) -> Iterator[Token]:
    """Many sitemaps are malformed. HTML's tokenizer reads on where an XML parser would stop."""
    # It knows no CDATA, and would take all that follows a <title/> for text.
    xml = _CDATA.sub(lambda cdata: html.escape(cdata[1]), xml)
    xml = _RAW_TEXT_TAG.sub(r"<\1-", xml)
    tokenizer = Tokenizer()
    for start in range(0, len(xml), _FEED_CHARACTERS):
        # Escaping the ampersands keeps the entities as they are written.
        yield from tokenizer.feed(xml[start : start + _FEED_CHARACTERS].replace("&", "&amp;"))
