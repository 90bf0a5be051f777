"""Comparing pages by their Markdown."""

import hashlib
import re

from ...model.fingerprints import ECHO, clauses_of, gist_of

BLANK = b""
LONGEST_NOTICE = 5000  # Characters.

_TARGET = r"\]\((?:\\.|[^\s()\\]|\([^\s()]*+\))*+\)"
_LINK = re.compile(rf"\\.|!?\[((?:\\.|[^\[\]\\]|\[[^\[\]]*+\](?!\())*+){_TARGET}")
_MARKS = b"\\`*_#>|~=+-"


def wording_of(markdown: str, url: str) -> bytes:
    """Return a hash that copies of one notice share, whatever ids, times and URLs they show."""
    if not markdown.strip():
        return BLANK
    text = without_targets(markdown).replace("\\", "")
    words = (gist_of(text, url).replace(ECHO, "") if len(text) <= LONGEST_NOTICE else text).split()
    return hashlib.sha256(" ".join(words).encode(errors="replace")).digest()[:16]


def clauses_in(markdown: str) -> set[int]:
    """They are the same however the Markdown is spelt, and wherever its links lead."""
    return clauses_of(without_targets(markdown).encode(errors="replace").translate(None, _MARKS))


def plainness(url: str) -> tuple[bool, int]:
    """Of twins, the one with the lowest value is kept, or else the earlier one."""
    return "?" in url, url.rstrip("/").count("/")


def without_targets(markdown: str) -> str:
    """Leave only the text of links and images."""
    for _ in range(2):  # An image may stand inside a link.
        markdown = _LINK.sub(lambda found: found[0] if found[1] is None else found[1], markdown)
    return markdown
