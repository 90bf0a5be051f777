"""Measure a page as a tree of boxes: the elements that are kept or dropped as a unit.

Plain paragraphs, headings and the cells of a data table belong to the box around them, so a
running text can't lose a part of itself.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from turbohtml import Element, Text

from ...read.budget import Budget
from ...read.elements import ANY_HEADING, HEADINGS
from ...read.regions import names_of

SENTENCE = 80  # Characters of unlinked text from which it counts as prose.
PAGER_LABEL = re.compile(r"\W*(Prev(ious)?|Next|Up):")

_TAGS = "address article aside center details dialog div figure footer form h1 header main menu nav"
_BOXES = frozenset(f"{_TAGS} ol search section table td ul".split())
_BOXES_IF_NAMED = HEADINGS | {"p", "li"}
_MENUS = frozenset({"nav", "navigation", "navbar", "menu", "footer", "dropdown", "modal", "drawer"})
_SIGNS_OF_CONTENT = "h1, main, [role=main], article, pre, p + p + p"
_STRUCTURES = HEADINGS | {"figure", "table", "ol", "ul"}
_NAMES = "admonition callout caption equation footnote footnotes formula katex math"
_STRUCTURE_NAMES = frozenset(_NAMES.split())
_CONTROLS = frozenset({"button", "input", "select", "textarea", "label"})
_PAGER_WORDS = r"\W*(Prev(ious)?|Next|Up|Back to [Tt]op)"
_PAGER_START = re.compile(_PAGER_WORDS + r"\b")
_PAGER_LINK = re.compile(_PAGER_WORDS + r"( [Pp](age|ost))?\W*")
_SKIP_LINK = re.compile(r"\s*(skip (to |nav)|jump to (nav|search|(main )?content))", re.IGNORECASE)
_LONE_CONTROLS = "button:not([aria-expanded]), a[href^='#']"


@dataclass(slots=True, eq=False)
class Box:
    element: Element
    tag: str
    parent: Box | None
    offset: int  # How many characters of the page's text come before it.
    role: str | None = None
    names: tuple[str, ...] = ()  # The words of its classes and id, in lower case.
    children: list[Box] = field(default_factory=list)

    # These describe the box without its child boxes.
    text: str = ""
    own_linked: int = 0  # Characters inside links.
    own_links: int = 0
    paragraphs: int = 0
    tables: int = 0  # Those with a head.
    heading: str = ""  # The tag of the first heading.
    text_start: int | None = None  # The offset of the first heading or sentence.

    # These include its child boxes.
    prose: int = 0  # Characters outside links.
    linked: int = 0  # Characters inside links.
    links: int = 0
    pager_links: int = 0
    headings: int = 0
    titles: int = 0  # <h1> elements with unlinked text. A site's name is usually just a link.
    code_blocks: int = 0
    images: int = 0
    controls: int = 0

    @property
    def end(self) -> int:
        return self.offset + self.prose + self.linked

    @property
    def is_structure(self) -> bool:
        """Whether it is a heading, table, figure, list, formula, callout, footnote or code."""
        if self.tables or self.code_blocks or not _STRUCTURE_NAMES.isdisjoint(self.names):
            return True
        return self.tag in _STRUCTURES and (self.tag == "figure" or not self.mostly_links)

    @property
    def mostly_links(self) -> bool:
        return self.links > 0 and self.linked >= self.prose


def measured(body: Element, budget: Budget) -> list[Box]:
    """Empty the lone controls, and return the boxes in document order.

    The tree must be shallow enough for recursion.
    """
    for control in budget.each(body.select(_LONE_CONTROLS)):
        if _is_lone_control(control):
            control.clear()
    measurer = _Measurer(budget)
    measurer.measure(body, "body", None, in_link=False)
    return measurer.boxes


class _Measurer:
    def __init__(self, budget: Budget) -> None:
        self.boxes: list[Box] = []
        self._budget = budget
        self._offset = 0

    def measure(self, element: Element, tag: str, parent: Box | None, in_link: bool) -> None:
        box = Box(element, tag, parent, self._offset, element.attr("role"), names_of(element))
        self.boxes.append(box)
        texts: list[str] = []
        if tag in HEADINGS:
            self._note_heading(box, tag)
        is_likely_menu = tag in _MENUS or box.role in _MENUS or not _MENUS.isdisjoint(box.names)
        if is_likely_menu and not element.select_one(_SIGNS_OF_CONTENT):
            self._skim_menu(box, texts)
        else:
            self._read(element, box, texts, in_link)
        box.text = " ".join(texts)
        box.linked += box.own_linked
        box.links += box.own_links
        box.titles += tag == "h1" and box.prose > 0
        if parent is not None:
            parent.children.append(box)
            parent.prose += box.prose
            parent.linked += box.linked
            parent.links += box.links
            parent.pager_links += box.pager_links
            parent.headings += box.headings
            parent.titles += box.titles
            parent.code_blocks += box.code_blocks
            parent.images += box.images
            parent.controls += box.controls

    def _read(self, node: Element, box: Box, texts: list[str], in_link: bool) -> None:
        for child in node:
            if type(child) is Text:
                if text := child.data.strip():
                    texts.append(text)
                    size = len(text)
                    if in_link:
                        box.own_linked += size
                    else:
                        box.prose += size
                        if size >= SENTENCE and box.text_start is None:
                            box.text_start = self._offset
                    self._offset += size
            elif type(child) is Element:
                self._budget.step()
                tag = child.tag
                if tag == "a" and child.attr("href") is not None:
                    box.own_links += 1
                    box.pager_links += _is_pager_link(child) and node.tag != "code"
                    self._read(child, box, texts, in_link=True)
                elif tag in _BOXES or (tag in _BOXES_IF_NAMED and _is_set_apart(child, tag)):
                    if tag == "table" and child.find("th") and not child.select_one("table, h1"):
                        box.tables += 1
                        self._skim(child, box, texts)
                    else:
                        self.measure(child, tag, box, in_link)
                elif tag == "pre":
                    box.code_blocks += 1
                    self._skim(child, box, texts)
                elif tag == "img":
                    box.images += 1
                else:
                    if tag == "p":
                        box.paragraphs += 1
                    elif tag in HEADINGS:
                        self._note_heading(box, tag)
                    elif tag in _CONTROLS:
                        box.controls += 1
                    if len(child):
                        self._read(child, box, texts, in_link)

    def _note_heading(self, box: Box, tag: str) -> None:
        box.headings += 1
        box.heading = box.heading or tag
        if box.text_start is None:
            box.text_start = self._offset

    def _skim(self, element: Element, box: Box, texts: list[str]) -> None:
        """Count all of the element's text as prose, without looking for boxes in it."""
        texts.append(text := " ".join(element.stripped_strings))
        box.pager_links += len(element.select("a:is([accesskey=p], [accesskey=n])"))
        box.prose += len(text)
        self._offset += len(text)

    def _skim_menu(self, box: Box, texts: list[str]) -> None:
        """Measure a menu as one box. It can hold most of a page's elements, so this saves time."""
        texts += box.element.stripped_strings
        links = box.element.select("a[href]")
        size = sum(map(len, texts))
        linked = "".join([text for link in links for text in link.stripped_strings])
        box.own_links, box.own_linked = len(links), min(len(linked), size)
        box.prose = size - box.own_linked
        box.headings += len(box.element.select(ANY_HEADING))
        box.pager_links = sum(map(_is_pager_link, links)) if len(links) < 10 else 0
        self._offset += size


def _is_lone_control(control: Element) -> bool:
    """A skip link, or a button that is neither part of a sentence nor a heading."""
    if control.tag == "a":
        return _SKIP_LINK.match(control.text) is not None
    neighbours = (control.previous_sibling, control.next_sibling)
    if any(isinstance(node, Text) and node.data.strip() for node in neighbours):
        return False
    if control.select_one("strong + p, strong + * p"):  # A label and its text, which unfold.
        return False
    return not (control.closest(f"{ANY_HEADING}, dt, th") or control.select_one(ANY_HEADING))


def _is_set_apart(element: Element, tag: str) -> bool:
    if tag == "li":
        return element.find("div") is not None
    return element.attr("class") is not None or (
        tag == "p" and _PAGER_START.match(element.text) is not None
    )


def _is_pager_link(link: Element) -> bool:
    if link.attr("rel") in ("prev", "next") or link.attr("accesskey") in ("p", "n"):
        return True
    return len(text := link.text) < 200 and _PAGER_LINK.fullmatch(text) is not None
