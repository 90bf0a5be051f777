"""One module for each output format."""

from pathlib import Path
from typing import Protocol

from ..options import Options
from ..page import Page, Summary


class Output(Protocol):
    def add(self, page: Page) -> None:
        """Take the next row."""

    def finish(self, summary: Summary) -> None:
        """Complete the file, also after a crawl that was cut short."""


def outputs_for(options: Options) -> list[Output]:
    """Return the outputs that options name. The command adds those of `-o`."""
    if not options.markdown_dir:
        return []
    from .markdown_dir import MarkdownDir

    return [MarkdownDir(Path(options.markdown_dir))]
