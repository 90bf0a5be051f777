"""A page's source, and the checksum of its text."""

from ..model.fingerprints import digest_of
from ..read.html import HtmlDocument


def extract_source(document: HtmlDocument) -> None:
    document.html, document.source = document.dom.html, document.body.data


def extract_digest(document: HtmlDocument) -> None:
    document.facts.digest = digest_of(document.text)
