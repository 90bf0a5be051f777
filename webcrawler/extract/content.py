"""A page's source, and what its visible text says about it as a whole."""

import hashlib

from ..read.html import HtmlDocument


def extract_source(document: HtmlDocument) -> dict[str, object]:
    return {"html": document.dom.html, "body": document.body.data}


def extract_digest(document: HtmlDocument) -> dict[str, object]:
    return {"digest": digest_of(document.text)}


def digest_of(text: bytes) -> str | None:
    text = text.translate(None, b" \t\n\r\f")  # Stored digests are of this: keep it so.
    return hashlib.sha256(text).hexdigest()[:32] if text else None
