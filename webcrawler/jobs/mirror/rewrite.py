"""Changing the references in a saved page, stylesheet or script, and no other byte of it."""

import codecs
import re
from bisect import bisect_left
from collections.abc import Collection, Iterable
from html import escape
from typing import NamedTuple

import webencodings

from ...read.asset_files import Syntax, bom_of, decode_file, urls_in_text
from ...read.assets import sources_in
from ...read.budget import Budget
from ...read.dom import SourceDom, expand_empty_elements
from ...read.encoding import XHTML, choose_encoding, decode
from ...read.resolver import Resolver
from ...read.spans import Span, spliced
from ...read.url_map import PRESCAN_BYTES, Form, Holder, UrlMap, map_urls
from .relink import Locate, Relinker, is_local

_XML_ENCODING = re.compile(r"""\A(<\?xml[^>]*?encoding\s*=\s*["'])[\w.:-]+""")


class Original(NamedTuple):
    """A file as the server sent it."""

    url: str
    body: bytes
    media_type: str | None
    charset: str | None  # From the Content-Type header. A file on disk has to declare it itself.
    url_map: UrlMap | None = None  # From when the crawl read it.


class Rewritten(NamedTuple):
    body: bytes
    encoding: str
    needs_server: bool = False  # It uses something that browsers refuse to load from disk.


def rewrite_markup(
    original: Original, is_svg: bool, locate: Locate, ignore_params: tuple[str, ...]
) -> Rewritten:
    """Rewrite a page or an SVG file. Raises `TooComplexError`.

    It is parsed only if it has no map, or if a link that the map left out has to change.
    """
    is_xhtml = original.media_type == XHTML
    is_xml = is_svg or is_xhtml
    encoding = choose_encoding(original.body, original.charset, is_xml)
    text = _decode_exactly(original.body, encoding)
    text = expand_empty_elements(text) if is_xhtml else text
    url, url_map = original.url, original.url_map
    relink = Relinker(url, url_map.base if url_map else url, encoding, ignore_params, locate)
    if url_map is None or not all(map(relink.keeps, url_map.unplaced)):
        dom = SourceDom(text)
        base = Resolver(dom, url).base
        relink = Relinker(url, base, encoding, ignore_params, locate)
        url_map = map_urls(dom, sources_in(dom, is_copy=True), base, encoding, relink.keeps)
    edits, needs_server = _relinked(url_map, relink)
    if is_svg:
        spans = urls_in_text(Syntax.SVG, text.replace("\r\n", "\n"), Budget(text))
        edits += _edits_for(spans, relink, Syntax.SVG)
    is_unlabelled_ascii = original.charset is None and original.body.isascii()
    if not is_xml and not is_unlabelled_ascii and not bom_of(original.body):
        edits += url_map.declaration
    text = spliced(text, _counting_crlf(text, edits))
    if is_xml and encoding != choose_encoding(original.body, None, is_xml):
        text = _XML_ENCODING.sub(r"\1utf-8", text)
        return Rewritten(_utf8_with_bom(text), "utf-8", needs_server)
    if encoding.startswith("utf-16") and not bom_of(original.body):
        return Rewritten(_utf8_with_bom(text), "utf-8", needs_server)
    return Rewritten(_encode_like(original.body, text, encoding), encoding, needs_server)


def rewrite_text(
    original: Original,
    syntax: Syntax,
    locate: Locate,
    ignore_params: tuple[str, ...],
    page_encodings: Collection[str],
) -> Rewritten:
    """Rewrite a stylesheet or a script. On disk, it is read in the encoding of its page."""
    encoding = decode_file(syntax, original.body, original.charset)[1]
    text = _decode_exactly(original.body, encoding)
    relink = Relinker(original.url, original.url, "utf-8", ignore_params, locate)
    text = spliced(text, _edits_for(urls_in_text(syntax, text, Budget(text)), relink, syntax))
    without_header = decode_file(syntax, original.body[:PRESCAN_BYTES], None)[1]
    may_be_misread = {*page_encodings, without_header} != {encoding}
    if original.charset and may_be_misread and not original.body.isascii():
        return Rewritten(_utf8_with_bom(text), "utf-8")
    return Rewritten(_encode_like(original.body, text, encoding), encoding)


def _relinked(url_map: UrlMap, relink: Relinker) -> tuple[list[Span], bool]:
    """Return the edits to a page, and whether it will need a server."""
    edits, needs_server = list(url_map.obstacles), False
    for holder in url_map.holders:
        urls = [(start, end, _new_url(old, holder, relink)) for start, end, old in holder.urls]
        changes = [new for new, old in zip(urls, holder.urls, strict=True) if new != old]
        if changes and holder.place:
            value = spliced(holder.value, changes)
            if holder.attribute:
                value = _attribute(holder.attribute, value)
            elif holder.is_svg_text:
                value = _in_ascii(escape(value, quote=False))
            edits.append((*holder.place, value))
        if any(is_local(url) for _, _, url in urls):
            edits += holder.obstacles
            needs_server |= holder.needs_server
    for place, name, old in url_map.links:
        if (new := relink.plain(old, False)) != old:
            edits.append((*place, _attribute(name, new)))
    return edits, needs_server


def _new_url(written: str, holder: Holder, relink: Relinker) -> str:
    if holder.form is Form.IMPORT:
        return relink.specifier(written)
    rewrite = relink.plain if holder.form is Form.WHOLE else relink.embedded
    return rewrite(written, holder.is_loaded)


def _attribute(name: str, value: str) -> str:
    return f'{name}="{_in_ascii(escape(value))}"'


def _in_ascii(markup: str) -> str:
    return markup.encode("ascii", "xmlcharrefreplace").decode()


def _counting_crlf(text: str, edits: list[Span]) -> list[Span]:
    """Move the parser's offsets to the text, whose line endings stay as they are."""
    if "\r" not in text:
        return edits
    crlfs = [match.start() - n for n, match in enumerate(re.finditer("\r\n", text))]
    return [
        (start + bisect_left(crlfs, start), end + bisect_left(crlfs, end), new)
        for start, end, new in edits
    ]


def _edits_for(spans: Iterable[Span], relink: Relinker, syntax: Syntax) -> list[Span]:
    rewrite = relink.specifier if syntax is Syntax.SCRIPT else relink.embedded
    return [(start, end, new) for start, end, old in spans if (new := rewrite(old)) != old]


def _codec(encoding: str) -> codecs.CodecInfo:
    codec: codecs.CodecInfo = webencodings.lookup(
        "gb18030" if encoding == "gbk" else encoding
    ).codec_info
    return codec


def _decode_exactly(body: bytes, encoding: str) -> str:
    """Bytes that are not valid in the encoding are kept, to be written back as they were."""
    try:
        return _codec(encoding).decode(body[len(bom_of(body)) :], "surrogateescape")[0]
    except UnicodeError:
        return decode(body, encoding)


def _encode_like(body: bytes, text: str, encoding: str) -> bytes:
    """Encode `text` as `body` was encoded, or in UTF-8 if that can't hold it."""
    try:
        return bom_of(body) + _codec(encoding).encode(text, "surrogateescape")[0]
    except UnicodeError:
        return _utf8_with_bom(text)


def _utf8_with_bom(text: str) -> bytes:
    """A byte order mark overrides any other declaration of the encoding."""
    return codecs.BOM_UTF8 + text.encode(errors="replace")
