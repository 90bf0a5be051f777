"""Changing the references in a saved page, stylesheet or script, and no other byte of it."""

import codecs
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable
from html import escape
from typing import NamedTuple

import turbohtml
import webencodings
from turbohtml import Element

from ...read.asset_files import Syntax, bom_of, decode_file, urls_in_text
from ...read.assets import Source, sources_in
from ...read.budget import Budget
from ...read.document import Body
from ...read.dom import Dom, expand_empty_elements
from ...read.encoding import HTML, XHTML, choose_encoding, decode, parse_content_type, standard_name
from ...read.links import refresh_target
from ...read.spans import Span, spliced
from .relink import Locate, Relinker, is_local

# Tags and attributes that link to a URL without loading it. `sources_in` finds those that load one.
_LINK_ATTRIBUTES = (
    *((tag, "href") for tag in ("a", "area", "link")),
    ("a", "xlink:href"),
    ("form", "action"),
    *((tag, "formaction") for tag in ("button", "input")),
    *((tag, "cite") for tag in ("blockquote", "q", "ins", "del")),
)
# The doctype, and the comments and spaces around it.
_PROLOGUE = re.compile(r"(?:\s++|<!--.*?-->|<[!?][^>]*+>)*+", re.DOTALL)
_XML_ENCODING = re.compile(r"""\A(<\?xml[^>]*?encoding\s*=\s*["'])[\w.:-]+""")
_PRESCAN_BYTES = 1024  # A browser need look no further into a file for its encoding.


class Rewritten(NamedTuple):
    data: bytes
    encoding: str
    needs_server: bool = False  # It uses something that browsers refuse to load from disk.


def rewrite_markup(original: Body, locate: Locate) -> Rewritten:
    """Rewrite a page or an SVG file. Raises `TooComplexError`."""
    is_xml = original.media_type != HTML
    encoding = choose_encoding(original.data, original.charset, is_xml)
    text = _decode_exactly(original.data, encoding)
    markup = _Markup(expand_empty_elements(text) if original.media_type == XHTML else text)
    relink = Relinker(markup, original.url, encoding, locate)
    loaders = _relink_elements(markup, relink)
    _adapt_to_disk(markup, relink, loaders)
    needs_server = any(element.tag == "use" or _is_module(element) for element in loaders)
    if original.media_type not in (HTML, XHTML):  # It is SVG.
        spans = urls_in_text(Syntax.SVG, markup.source, markup.budget)
        markup.edits += _edits_for(spans, relink, Syntax.SVG)
    is_unlabelled_ascii = original.charset is None and original.data.isascii()
    if not is_xml and not is_unlabelled_ascii and not bom_of(original.data):
        _declare_encoding(markup, encoding)
    text = markup.result()
    if is_xml and encoding != choose_encoding(original.data, None, is_xml):
        text = _XML_ENCODING.sub(r"\1utf-8", text)
        return Rewritten(_utf8_with_bom(text), "utf-8", needs_server)
    if encoding.startswith("utf-16") and not bom_of(original.data):
        return Rewritten(_utf8_with_bom(text), "utf-8", needs_server)
    return Rewritten(_encode_like(original.data, text, encoding), encoding, needs_server)


def rewrite_text(
    original: Body, syntax: Syntax, locate: Locate, page_encodings: Collection[str]
) -> Rewritten:
    """Rewrite a stylesheet or a script. On disk, it is read in the encoding of its page."""
    encoding = decode_file(syntax, original.data, original.charset)[1]
    text = _decode_exactly(original.data, encoding)
    relink = Relinker(Dom(""), original.url, "utf-8", locate)
    text = spliced(text, _edits_for(urls_in_text(syntax, text, Budget(text)), relink, syntax))
    without_header = decode_file(syntax, original.data[:_PRESCAN_BYTES], None)[1]
    may_be_misread = {*page_encodings, without_header} != {encoding}
    if original.charset and may_be_misread and not original.data.isascii():
        return Rewritten(_utf8_with_bom(text), "utf-8")
    return Rewritten(_encode_like(original.data, text, encoding), encoding)


class _Markup(Dom):
    """A tree with the offsets of its tags, and the edits to make to its text.

    It keeps templates, since they have URLs too. It skips edits to elements that the parser
    implied or cloned, since those have no offsets.
    """

    def __init__(self, html: str) -> None:
        self.html, self.budget = html, Budget(html)
        self.tree = turbohtml.parse(
            html, source_locations=True, allow_declarative_shadow_roots=False
        )
        self.edits: list[Span] = []

    @property
    def source(self) -> str:
        """The text that the offsets of the parser, and so of `edits`, refer to."""
        return self.html.replace("\r\n", "\n")

    def set_attribute(self, element: Element, name: str, value: str | None) -> None:
        """Replace an attribute that the element has, or with None remove it."""
        location = element.source_location
        if span := location and location.attrs.get(name):
            quoted = escape(value or "").encode("ascii", "xmlcharrefreplace").decode()
            new = "" if value is None else f'{name}="{quoted}"'
            self.edits.append((span.start_offset, span.end_offset, new))

    def edit_text(self, element: Element, edits: list[Span]) -> None:
        if location := element.source_location:
            start = location.start_tag.end_offset
            if element.namespace is turbohtml.Namespace.HTML:
                self.edits += [(start + left, start + right, new) for left, right, new in edits]
            elif location.end_tag:
                # In SVG, entities or CDATA may shift the offsets, so replace the whole text.
                text = escape(spliced(element.text, edits), quote=False)
                text = text.encode("ascii", "xmlcharrefreplace").decode()
                self.edits.append((start, location.end_tag.start_offset, text))

    def remove_tag(self, element: Element) -> None:
        if location := element.source_location:
            self.edits.append((location.start_tag.start_offset, location.start_tag.end_offset, ""))

    def result(self) -> str:
        """Return the edited text, with its line endings as they were."""
        html = self.html
        if "\r" not in html:
            return spliced(html, self.edits)
        crlfs = [match.start() - n for n, match in enumerate(re.finditer("\r\n", html))]
        edits = (
            (start + bisect_left(crlfs, start), end + bisect_left(crlfs, end), new)
            for start, end, new in self.edits
        )
        return spliced(html, edits)


def _relink_elements(markup: _Markup, relink: Relinker) -> set[Element]:
    """Rewrite what the page loads and links to. Return the elements that now load a local file."""
    changes: defaultdict[tuple[Element, str | None], list[Span]] = defaultdict(list)
    loaders = set()
    for source in sources_in(markup, with_modules=True, with_frames=True):
        if _is_placeholder(source.written, source.element):
            continue
        new = _new_source(source, relink)
        edits = changes[source.element, source.attribute]
        if new != source.written:
            edits.append((source.start, source.end, new))
        if is_local(new):
            loaders.add(source.element)
    for (element, name), edits in changes.items():
        if edits and name:
            markup.set_attribute(element, name, spliced(element.attr(name) or "", edits))
        elif edits:
            markup.edit_text(element, edits)
    for tag, name in _LINK_ATTRIBUTES:
        for element in markup.tags(tag):
            written = element.attr(name)
            if written is None or (new := relink.plain(written, False)) == written:
                continue
            if (element, name) not in changes and not _is_placeholder(written, element):
                markup.set_attribute(element, name, new)
    return loaders


def _is_placeholder(written: str, element: Element) -> bool:
    """In a template, a URL such as `/item/{id}` is a pattern that a script fills in."""
    return "{" in written and element.closest("template") is not None


def _new_source(source: Source, relink: Relinker) -> str:
    if source.attribute is None and source.element.tag == "script":
        return relink.specifier(source.written)
    is_whole = source.attribute and source.element.attr(source.attribute) == source.written
    rewrite = relink.plain if is_whole else relink.embedded
    return rewrite(source.written, source.declared_as is None)


def _adapt_to_disk(markup: _Markup, relink: Relinker, loaders: set[Element]) -> None:
    """Remove what would keep a browser from loading local files, and relink a meta refresh."""
    for element in markup.select("[integrity], [crossorigin]"):
        if element in loaders or not loaders.isdisjoint(element.select("source, track")):
            markup.set_attribute(element, "integrity", None)
            markup.set_attribute(element, "crossorigin", None)
    for element in markup.select("base[href]"):
        markup.set_attribute(element, "href", None)
    for element in markup.select("meta[http-equiv=content-security-policy i]"):
        markup.remove_tag(element)
    for element in markup.select("meta[http-equiv=refresh i]"):
        content = element.attr("content") or ""
        if (target := refresh_target(content)) and (new := relink.plain(target, False)) != target:
            delay = re.split(r"[\s;,]", content.strip(), maxsplit=1)[0]
            markup.set_attribute(element, "content", f"{delay}; url={new}")


def _is_module(element: Element) -> bool:
    kind = (element.attr("type") or "").strip().lower()
    return element.tag == "script" and kind in ("module", "importmap")


def _declare_encoding(markup: _Markup, encoding: str) -> None:
    """Make a `<meta>` near the start declare the encoding, and remove any that names another."""
    is_declared = False
    for meta in markup.select("meta[charset], meta[http-equiv=content-type i]"):
        label = meta.attr("charset") or parse_content_type(meta.attr("content") or "")[1]
        declared = standard_name(label)
        if declared and declared != encoding:
            markup.remove_tag(meta)
        elif declared and (location := meta.source_location):
            is_declared |= location.start_tag.end_offset <= _PRESCAN_BYTES
    if not is_declared and not encoding.startswith("utf-16"):
        prologue = _PROLOGUE.match(markup.source)
        start = prologue.end() if prologue else 0  # A tag before the doctype would void it.
        for element in markup.select("html, head"):
            location = element.source_location
            start = location.start_tag.end_offset if location else start
        markup.edits.append((start, start, f'<meta charset="{encoding}">'))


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
