"""A Markdown file for each page, in a tree that mirrors the site."""

from __future__ import annotations

import json
import re
from pathlib import Path

from ..errors import OptionError
from ..page import Page, Summary
from .filenames import safe_path

# JSON leaves these as they are, but YAML forbids them or reads them as line breaks.
_UNSAFE_IN_YAML = re.compile("[\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]")


class MarkdownDir:
    """Writes each page's Markdown under YAML front matter that gives its URL and title."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        try:
            directory.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise OptionError("markdown_dir", f"{directory}: {error.strerror}") from None

    def add(self, page: Page) -> None:
        if page.error is not None or (markdown := page.markdown) is None:
            return
        front_matter = f"---\nurl: {_quote(page.url)}\ntitle: {_quote(page.title or '')}\n---\n"
        path = self.directory / safe_path(page.url, ".md")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes((front_matter + markdown).encode(errors="replace"))

    def finish(self, summary: Summary) -> None:
        """Each file was complete when it was written."""


def _quote(text: str) -> str:
    """A double-quoted YAML scalar, which is a string whatever it holds."""
    quoted = json.dumps(text, ensure_ascii=False)
    return _UNSAFE_IN_YAML.sub(lambda match: f"\\u{ord(match[0]):04x}", quoted)
