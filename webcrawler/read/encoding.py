"""From bytes to text as a browser does it: is this HTML, and in which encoding?"""

import codecs
import re
from functools import lru_cache

import turbohtml
import webencodings

HTML = "text/html"
XHTML = "application/xhtml+xml"
# The standard looks at 1,024 bytes first, but browsers also honour a <meta> that comes later.
_META_SEARCH_BYTES = 64 * 1024
_LONGEST_BOM = 3
_LETTERS_PER_STRAY = 10
# What the parser may answer without a usable declaration.
_GUESSES = {"utf-8", "windows-1252", "replacement"}
_HIRAGANA_IN_SHIFT_JIS = re.compile(rb"(?:\x82[\x9f-\xf1]){3}")
_NON_ASCII_LETTERS = re.compile(rb"[\x80-\xff]{3,}|(?<=[a-z])[\x80-\xff]+(?=[a-z])")

_UNKNOWN_TYPES = {"unknown/unknown", "application/unknown", "*/*"}
_MEDIA_TYPE = re.compile(r"\s*([\w!#$%&'*+.^`|~-]+/[\w!#$%&'*+.^`|~-]+)\s*(?:;|$)", re.ASCII)
_CHARSET = re.compile(r"""charset\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s;"'][^\s;]*))""", re.I)
_XML_DECLARATION = re.compile(rb"""<\?xml[^>]*?encoding\s*=\s*["']([\w.:-]+)""")
# https://mimesniff.spec.whatwg.org/#identifying-a-resource-with-an-unknown-mime-type
_HTML_START = re.compile(
    r"\s*(<\?xml[^>]*>\s*)?<(!--|(!doctype\s+html|html|head|script|iframe|h1|div|font|table|a"
    r"|style|title|b|body|br|p|meta)[\s>])",
    re.IGNORECASE,
)


@lru_cache(maxsize=64)  # It is asked several times for each response.
def parse_content_type(header: str) -> tuple[str | None, str | None]:
    """Return the media type and the charset. Of repeated headers, the last valid one counts."""
    matches = filter(None, map(_MEDIA_TYPE.match, header.split(",")))
    types = [match[1].lower() for match in matches if match[1].lower() not in _UNKNOWN_TYPES]
    charset = _CHARSET.search(header.replace(",", ";"))
    return types[-1] if types else None, charset and (charset[1] or charset[2] or charset[3])


def looks_like_html(start: bytes) -> bool:
    return bool(_HTML_START.match(webencodings.decode(start[:1445], "windows-1252")[0]))


def choose_encoding(body: bytes, charset: str | None = None, is_xml: bool = False) -> str:
    """Return the encoding's name: by BOM, header, <meta>, valid UTF-8, or its letters."""
    given = standard_name(charset) or (xml_encoding(body) if is_xml else None)
    start = turbohtml.parse(body[:_LONGEST_BOM], encoding=given) if given else _parse_to_meta(body)
    name = (start.encoding or "").lower()
    if start.encoding_confidence == "certain" or name not in _GUESSES:
        return name
    if declared := xml_encoding(body):
        return declared
    if is_xml and body.isascii():
        return "utf-8"
    return guess_encoding(body)  # The parser's own guess is from the start alone.


def guess_encoding(body: bytes) -> str:
    if body.isascii():
        return "iso-2022-jp" if b"\x1b$B" in body else "windows-1252"
    text = codecs.utf_8_decode(body, "replace", False)[0]  # A cut-off last character is forgiven.
    stray = text.count("\ufffd") - body.count("\ufffd".encode())
    # A template may cut a teaser inside a letter. Other encodings are seldom half valid as UTF-8.
    if not stray or stray * _LETTERS_PER_STRAY < len(text) - len(text.encode("ascii", "ignore")):
        return "utf-8"
    if _HIRAGANA_IN_SHIFT_JIS.search(body):  # The detector takes a short text of it for Cyrillic.
        return "shift_jis"
    from turbohtml.detect import detect

    # From fewer letters, the detector takes "£5" for Polish, and "naïve" for Latvian.
    has_evidence = len(set(b"".join(_NON_ASCII_LETTERS.findall(body)))) >= 4
    return standard_name(detect(body).encoding if has_evidence else None) or "windows-1252"


def decode(body: bytes, encoding: str) -> str:
    # The standard decodes GBK with the larger GB18030 table.
    text: str = webencodings.decode(body, "gb18030" if encoding == "gbk" else encoding)[0]
    return text


def xml_encoding(body: bytes) -> str | None:
    """Return the encoding that the XML declaration names."""
    declaration = _XML_DECLARATION.match(body, 0, 1024)
    name = standard_name(declaration[1].decode()) if declaration else None
    # The declaration was readable as ASCII, so the file isn't UTF-16.
    return "utf-8" if name in ("utf-16le", "utf-16be") else name


def standard_name(label: str | None) -> str | None:
    encoding = webencodings.lookup(label) if label and label.isascii() else None
    return encoding.name if encoding else None


def _parse_to_meta(body: bytes) -> turbohtml.Document:
    """Parse as little as shows the BOM or the <meta>. Usually the first "charset" is in it."""
    end = body.find(b">", max(body.find(b"charset", 0, 1024), 0), 1024) + 1
    start = turbohtml.parse(body[: max(end, _LONGEST_BOM)], positions=False)
    if start.encoding_confidence != "certain" and b"charset" in body[:_META_SEARCH_BYTES].lower():
        return turbohtml.parse(body[:_META_SEARCH_BYTES], positions=False)
    return start
