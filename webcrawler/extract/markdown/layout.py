"""Set finished blocks one below the other, inside their lists and quotations."""

from dataclasses import dataclass

from ...model.errors import TooComplexError
from ...model.facts import Anchor, Definition

_MAX_CHARACTERS = 64_000_000


@dataclass
class Container:
    """A list item or a quotation. It leaves no trace unless a block is written inside it."""

    marker: str  # What its first line starts with.
    indent: str  # What its other lines start with.
    is_tight: bool = False  # No blank line is needed before it.
    has_begun: bool = False


class Layout:
    def __init__(self) -> None:
        self.containers: list[Container] = []
        self.anchors: list[Anchor] = []
        self.waiting: list[str | Definition] = []  # Anchors for the next block.
        self.size = 0
        self._parts: list[str] = []

    def add(self, block: str) -> None:
        separator = "\n\n"
        if self.containers:
            separator, block = self._indented(block)
        if self._parts:
            self._parts.append(separator)
            self.size += len(separator)
        if self.waiting:
            self.anchors += [(self.size, name) for name in self.waiting]
            self.waiting.clear()
        self._parts.append(block)
        self.size += len(block)
        if self.size > _MAX_CHARACTERS:
            raise TooComplexError(f"the page's Markdown is over {_MAX_CHARACTERS:,} characters")

    def text(self) -> str:
        return "".join([*self._parts, "\n"]) if self._parts else ""

    def _indented(self, block: str) -> tuple[str, str]:
        """Return what goes before the block, and the block."""
        outer = indent = markers = ""
        is_tight = False
        for container in self.containers:
            indent += container.indent
            if container.has_begun:
                outer = indent
            else:
                is_tight = is_tight if markers else container.is_tight
                markers += container.marker
                container.has_begun = True
        if "\n" in block:
            first, *rest = block.split("\n")
            block = "\n".join(
                [first, *(indent + line if line else indent.rstrip() for line in rest)]
            )
        return "\n" if is_tight else f"\n{outer.rstrip()}\n", outer + markers + block
