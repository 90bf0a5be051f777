"""The pages' Markdown in pieces for an embedding model, as JSON Lines."""

import hashlib
import json
import os
import tempfile
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...model.page import Page
from ...model.urls import resolve, route_of
from ..base import is_content
from ..files import STDOUT, discard
from ..tables import json_line
from .base import CorpusSink, is_page_url
from .cutting import cut


def chunks_of(page: Page, size: int, joins_tiny: bool = True) -> list[dict[str, Any]]:
    """Return the lines that `--chunks` writes for a page, from the Markdown among its facts."""
    markdown = page.facts.markdown if is_content(page) else None
    repeats: Counter[str] = Counter()
    chunks = []
    for piece in cut(markdown or "", page.facts.markdown_anchors, size, joins_tiny):
        # Nothing of where the piece stands, so that an edit elsewhere leaves its id alone.
        identity = f"{page.url}\n{repeats[piece.text]}\n{piece.text}"
        repeats[piece.text] += 1
        has_anchor = piece.anchor and not route_of(page.url)  # Each router has its own way.
        chunk = {
            "id": hashlib.sha256(identity.encode(errors="replace")).hexdigest()[:32],
            "url": resolve(page.url, f"#{piece.anchor}") if has_anchor else page.url,
            "title": page.title,
            "headings": piece.headings,
            "text": piece.text,
        }
        chunks.append(chunk)
    return chunks


class Chunks(CorpusSink):
    """The text stays on the disk: memory holds only where each page's lines are."""

    holds_text = True
    earlier: dict[str, list[int]]  # The offsets of its lines.
    fresh: dict[str, tuple[int, int]]  # An offset into `_lines`, and a length.

    def read_earlier(self) -> None:
        offset = 0
        for line in self.earlier_lines(self.target):
            with suppress(ValueError, LookupError, TypeError, AttributeError):  # It is no chunk.
                chunk = json.loads(line)
                url = chunk["url"].partition("#")[0] + route_of(chunk["url"])
                if is_page_url(url) and chunk["id"] and isinstance(chunk["text"], str):
                    self.earlier_titles.setdefault(url, chunk["title"])
                    self.earlier.setdefault(url, []).append(offset)
            offset += len(line)
        self._lines = tempfile.SpooledTemporaryFile(2**20)  # noqa: SIM115
        self.cleanup.callback(discard, self._lines)

    def earlier_text(self, url: str) -> str:
        return "\n\n".join(json.loads(line)["text"] for line in self._earlier_chunks(url))

    def add(self, page: Page) -> None:
        if not is_content(page) or not page.facts.markdown:
            return
        options = self.source.plan.options
        chunks = chunks_of(page, options.chunk_size)
        lines = (json_line(chunk).encode(errors="replace") for chunk in chunks)
        if self.target == STDOUT and not options.indexable:  # Nothing to merge or withdraw.
            self.write(STDOUT, lines)
        else:
            start = self._lines.seek(0, os.SEEK_END)
            self._lines.writelines(lines)
            self.fresh[page.url] = start, self._lines.tell() - start

    def prepare(self, kept: Collection[str], others: Collection[Path]) -> None:
        self.write(self.target, self._merged_lines(kept))

    def _merged_lines(self, kept: Collection[str]) -> Iterator[bytes]:
        for url in self.merged(kept):
            if url in kept:
                yield from self._earlier_chunks(url)
            else:
                start, length = self.fresh[url]
                self._lines.seek(start)
                yield self._lines.read(length)

    def _earlier_chunks(self, url: str) -> Iterator[bytes]:
        with self.target.open("rb") as file:
            for offset in self.earlier[url]:
                file.seek(offset)
                yield file.readline().rstrip(b"\r\n") + b"\n"
