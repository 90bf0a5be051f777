"""A page's HTML, kept so that `changes` can tell content from template.

Telling them apart costs as much as parsing the page, and few pages ever change. So a crawl only
compresses the markup, and `changes` reads the pages that differ. The sample of a page's text
waits too, until a report wants it.
"""

import re
import sys
from binascii import a2b_base64, b2a_base64
from contextlib import suppress

from ..model.errors import TooComplexError
from ..model.fingerprints import TOKEN
from ..model.wording import is_timestamp
from ..read.dom import Dom
from ..read.html import HtmlDocument
from .similarity import sample_of

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

# What shows no text is most of many pages, and is where their tokens are.
_UNSEEN = re.compile(
    rb"<(?:!--(?:-?>|.*?(?:--!?>|\Z))|(script|style)(?=[\s>]).*?(?:</\1\s*>|\Z)"
    rb"|(?:input|meta|link)\s[^>]*+>?)",
    re.DOTALL | re.IGNORECASE,
)
_TAG = re.compile(  # The commonest tags need no work, and are passed over.
    rb"""(<[a-zA-Z][^\s<>]*+)(?!(?: (?:id|class|href)="[^"]*+")*+>)"""
    rb"""((?:[^<>"']++|"[^"]*+"|'[^']*+')*+)>"""
)
_ATTRIBUTE = re.compile(rb"""([^\s=]++)(?:\s*+=\s*+(?:"[^"]*+"|'[^']*+'|\S*+))?""")
_COMPRESSOR = zstd.ZstdCompressor(1)  # It has a lock, and is slow to set up for each page.
_KEPT_ATTRIBUTES = {b"id", b"class", b"role", b"hidden", b"href", b"datetime", b"/"}


def extract_markup(document: HtmlDocument) -> None:
    html = _UNSEEN.sub(b"", document.dom.html.encode(errors="replace"))
    if document.plan.is_logged_in:  # Any other attribute may hold a secret of the session.
        html = _TAG.sub(_with_few_attributes, html)
    packed = _COMPRESSOR.compress(html, zstd.ZstdCompressor.FLUSH_FRAME)
    document.facts.markup = b2a_base64(packed, newline=False).decode()


def _with_few_attributes(tag: re.Match[bytes]) -> bytes:
    kept = (x[0] for x in _ATTRIBUTE.finditer(tag[2]) if _is_kept(x))
    return b" ".join([tag[1], *kept]) + b">"


def _is_kept(attribute: re.Match[bytes]) -> bool:
    if (name := attribute[1].lower()) != b"title":
        return name in _KEPT_ATTRIBUTES
    title = attribute[0].partition(b"=")[2].decode(errors="replace")
    return is_timestamp(title) and not TOKEN.search(title)


def stored_sample(markup: str | None) -> str | None:
    with suppress(TooComplexError):
        if markup:
            return sample_of(Dom(unpacked(markup)).text.encode())
    return None


def unpacked(markup: str) -> str:
    html: bytes = zstd.decompress(a2b_base64(markup))
    return html.decode(errors="replace")
