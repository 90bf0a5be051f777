"""Write elements as Markdown blocks, and note where the page's anchors fall among them."""

import re
from itertools import islice

from turbohtml import Element, Text

from ...model.facts import Definition
from ...read.budget import Budget
from ...read.elements import ANY_HEADING, BLOCKS, HEADINGS, LISTS, is_code_block, number_in
from ...read.markup import selector
from .callouts import callouts_in
from .code import fenced
from .formulas import formula
from .inline import InlineWriter
from .layout import Container, Layout
from .marks import BREAK
from .tables import grid

_MAX_INDENTS = 10  # Each list and quotation makes every line inside it longer.
_DISPLAY = re.compile(r"(?<![\w-])display\s*:\s*([\w-]+)", re.IGNORECASE)
_KEEPS_LINES = re.compile(r"white-space\s*:\s*(pre|break-spaces)", re.IGNORECASE)
_PLAIN_BLOCKS = frozenset({"div", "p", "section", "li", "td"})
_UNUSUAL = (
    f"{selector('formula')}, {selector('code_by_lines')}, math, script, pre, listing, plaintext,"
    "xmp, [style*=display i], [style*=white-space i]"
)
_USABLE_ID = re.compile(r"\S(.{0,298}\S)?")


class Writer(InlineWriter):
    def __init__(self, base: str, budget: Budget, plain_links: bool) -> None:
        super().__init__(base, budget, plain_links)
        self.layout = Layout()
        self._anchor: tuple[int, str] | None = None  # The next block's best anchor: rank and name.
        self._ids: set[str] = set()  # Of two blocks with one id, a link leads to the first.
        self._in_line = False  # In a heading or a cell, where blocks can only be lines.
        self._last_item = (-1, "")  # Where the last list item ended, and its sign, such as "-".
        self._last_paragraph = -1  # Where the last paragraph ended.
        self._unusual: set[Element] = set()
        self._callouts: set[Element] = set()

    def write(self, root: Element) -> None:
        self._callouts = callouts_in(root, self.budget)
        self._unusual = {root, *root.select(_UNUSUAL), *self._callouts}
        self.element(root)
        self._end_paragraph()

    def element(self, node: Element) -> None:
        self.budget.step()
        tag = node.tag
        if name := node.attr("id") or (tag == "a" and node.attr("name")):
            self._note_anchor(node, name)
        if node in self._unusual:
            self._unusual_element(node, tag)
        elif tag in _PLAIN_BLOCKS:
            self._end_paragraph()
            self.children(node)
            self._end_paragraph()
        elif tag == "span":
            self.children(node)
        elif tag in BLOCKS:
            self._block(node, tag)
        elif tag == "br":
            self._break()
        else:
            self.inline(node, tag)

    def _unusual_element(self, node: Element, tag: str) -> None:
        """Write what may be a formula or code, or has a style that sets how it is shown."""
        is_formula = tag in ("math", "script") or node.matches(selector("formula"))
        style, kept_lines = node.attr("style") or "", self.keeps_lines
        display = found[1].lower() if (found := _DISPLAY.search(style)) else ""
        self.keeps_lines |= bool(_KEEPS_LINES.search(style))
        if is_formula and (tex := formula(node, self.budget)) is not None:
            self._formula(tex, is_block=tag == "div")
        elif tag == "br":
            self._break()
        elif not self._in_line and is_code_block(node):
            self._end_paragraph()
            self._add(fenced(node, self.budget))
        elif display.startswith("inline-") or (display == "inline" and tag in ("li", "dd", "dt")):
            self.paragraph.pieces.append(" " if tag in BLOCKS else "")
            self.with_gaps(node) if tag in BLOCKS else self.inline(node, tag)
        elif (tag in BLOCKS and display != "inline") or display in ("block", "flex", "grid"):
            self._block(node, tag, is_row=display in ("flex", "grid"))
        else:
            self.inline(node, tag)
        self.keeps_lines = kept_lines

    def _block(self, node: Element, tag: str, is_row: bool = False) -> None:
        self._end_paragraph()
        can_indent = len(self.layout.containers) < _MAX_INDENTS
        if tag in LISTS and can_indent:
            self._list(node)
        elif self._in_line:
            self.inline(node, tag)
        elif tag in HEADINGS and not node.select_one(f"pre, table, {ANY_HEADING}"):
            self._heading(node)
        elif tag == "table" and (cells := grid(node, self.budget)):
            self._table(node, cells)
        elif (tag == "blockquote" or node in self._callouts) and can_indent:
            self._contained(node, Container("> ", "> "))
        elif tag == "dl":
            self._definitions(node)
        elif tag == "hr":
            self._add("___" if self.layout.containers else "---")  # "- ---" is read as a rule.
        else:
            if is_row:
                for child in list(node):
                    child.insert_after(Text(" "))
            self.inline(node, tag)
        self._end_paragraph()

    def _formula(self, tex: str, is_block: bool) -> None:
        if is_block:
            self._end_paragraph()
        if tex:
            self.atom(tex)
        if is_block:
            self._end_paragraph()

    def _break(self) -> None:
        recent = [piece for piece in self.paragraph.pieces[-2:] if piece.strip()]
        if recent[-1:] == [BREAK]:
            self._end_paragraph()
        else:
            self.paragraph.pieces.append(BREAK)

    def _end_paragraph(self) -> None:
        if self._in_line:
            self.paragraph.pieces.append(BREAK)
        elif self.paragraph.pieces and (text := self.take_paragraph()):
            self._add(text.replace("\n", "  \n"))
            self._last_paragraph = self.layout.size

    def _add(self, block: str) -> None:
        if block:
            if self._anchor and self._anchor[1] not in self._ids:
                self.layout.waiting.append(self._anchor[1])
                self._ids.add(self._anchor[1])
            self._anchor = None
            self.layout.add(block)

    def _line(self, node: Element, target: str | None = None) -> str:
        self._in_line = True
        self.linked(node, target)
        self._in_line = False
        return self.take_paragraph(starts_line=False)

    def _heading(self, node: Element) -> None:
        self.in_heading = True
        text = self._line(node, self.card_target).replace("\n", " ")
        self.in_heading = False
        if text:
            self.card_target = None
            text = re.sub(r"(^| )(#+)$", r"\1\\\2", text)
            self._add(f"{'#' * int(node.tag[1])} {text}")

    def _table(self, table: Element, cells: list[list[Element | None]]) -> None:
        for caption in table.find_all("caption"):
            self.element(caption)
        rows = [[self._line(cell) if cell else "" for cell in row] for row in cells]
        if any(map(any, rows)):
            rows.insert(1, ["---"] * len(rows[0]))
            lines = (" | ".join(cell.replace("|", "\\|") for cell in row) for row in rows)
            self._add("\n".join(f"| {line} |".replace("\n", "<br>") for line in lines))

    def _contained(self, node: Element, container: Container) -> None:
        self.layout.containers.append(container)
        self.children(node)
        self._end_paragraph()
        self.layout.containers.pop()

    def _list(self, node: Element) -> None:
        layout, is_numbered = self.layout, node.tag == "ol"
        signs = ".)" if is_numbered else "-*"
        step = -1 if is_numbered and "reversed" in node.attrs else 1
        number = number_in(node, "start", len(node.select(":scope > li")) if step < 0 else 1) - step
        item: Container | None = None
        last_written = None
        # Directly after another list, the same sign would merge the two.
        sign = signs[self._last_item == (layout.size, signs[0])]
        for child in node:
            if isinstance(child, Element) and child.tag == "li":
                self._end_item(item)
                if item and item.has_begun:
                    last_written = number
                number = number_in(child, "value", max(0, number + step))
                if is_numbered and last_written not in (None, number - 1):
                    # Markdown counts up by itself, so a jump takes a new list.
                    sign = signs[self._last_item[1] == signs[0]]
                marker = f"{number}{sign} " if is_numbered else f"{sign} "
                if self._in_line:
                    self.text(marker)
                else:
                    follows_text = bool(layout.containers) and self._last_paragraph == layout.size
                    can_interrupt = not is_numbered or number == 1
                    is_tight = last_written is not None or (follows_text and can_interrupt)
                    item = Container(marker, " " * len(marker), is_tight)
                    layout.containers.append(item)
                self._note_anchor(child, child.attr("id") or "")
                self.children(child)
                self._end_paragraph()
            # What stands between items, often a sublist, joins the item before it.
            elif isinstance(child, Element):
                self.element(child)
            elif isinstance(child, Text) and (self.paragraph.pieces or child.data.strip()):
                self.text(child.data)
        self._end_item(item)

    def _end_item(self, item: Container | None) -> None:
        self._end_paragraph()
        if item:
            self.layout.containers.pop()
            if item.has_begun:
                self._last_item = (self.layout.size, item.marker[-2])
                self._last_paragraph = -1

    def _definitions(self, node: Element) -> None:
        for group in node.select(":scope > div:has(> dt)"):
            group.unwrap()
        last = None  # The tag of the last term or description.
        for child in node:
            if isinstance(child, Text):
                self.text(child.data)
            elif isinstance(child, Element):
                if child.tag == "dt" and last != "dt":
                    self._end_paragraph()
                    if last:
                        self.layout.waiting.append(Definition.END)
                    self.layout.waiting.append(Definition.START)
                    last = "dt"
                elif child.tag == "dd" and last:
                    last = "dd"
                self.element(child)
        self._end_paragraph()
        self.layout.waiting += [Definition.END] if last else []

    def _note_anchor(self, node: Element, name: str) -> None:
        """Of the ids before a block, a heading's own is best, and then a section's."""
        tag = node.tag
        if tag in BLOCKS and not self._in_line:
            self._end_paragraph()
            rank = 3 if tag in HEADINGS or tag == "dt" else 1
            if tag in ("div", "main", "article", "body") and not self.layout.size:
                return  # The page's own URL leads to its top.
        elif self.in_heading:
            rank = 2
        elif self._in_line or tag not in ("a", "span") or len(node):
            return
        else:
            rank = 0
            rest = islice(node.next_siblings, 2)
            is_last = all(isinstance(x, Text) and not x.data.strip() for x in rest)
            if is_last and node.closest("p") == node.parent:
                self._end_paragraph()  # At a paragraph's end, it marks what follows.
        if _USABLE_ID.fullmatch(name) and (self._anchor is None or rank >= self._anchor[0]):
            self._anchor = (rank, name)
