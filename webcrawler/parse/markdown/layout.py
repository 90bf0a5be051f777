"""Set finished blocks one below the other, inside their lists and quotations."""

from dataclasses import dataclass

from ...errors import TooComplexError

_MAX_CHARACTERS = 64_000_000


@dataclass
class Container:
    """A list item or a quotation. It leaves no trace unless a block is written inside it."""

    marker: str  # What its first line starts with.
    indent: str  # And its other lines.
    is_tight: bool = False  # No blank line is needed before it.
    has_begun: bool = False


class Layout:
    def __init__(self) -> None:
        self.containers: list[Container] = []
        self.anchors: list[tuple[int, str]] = []
        self.waiting: list[str] = []  # Anchors for the next block.
        self.size = 0
        self._parts: list[str] = []

    def add(self, block: str) -> None:
        begun = [c for c in self.containers if c.has_begun]
        new = self.containers[len(begun) :]
        outer = "".join(c.indent for c in begun)
        if self._parts:
            self._append("\n" if new and new[0].is_tight else f"\n{outer.rstrip()}\n")
        self.anchors += [(self.size, name) for name in self.waiting]
        self.waiting.clear()
        if indent := outer + "".join(c.indent for c in new):
            first, *rest = block.split("\n")
            lines = [indent + line if line else indent.rstrip() for line in rest]
            block = "\n".join([outer + "".join(c.marker for c in new) + first, *lines])
        self._append(block)
        for container in new:
            container.has_begun = True

    def text(self) -> str:
        return "".join([*self._parts, "\n"]) if self._parts else ""

    def _append(self, text: str) -> None:
        self._parts.append(text)
        self.size += len(text)
        if self.size > _MAX_CHARACTERS:
            raise TooComplexError(f"the page's Markdown is over {_MAX_CHARACTERS:,} characters")
