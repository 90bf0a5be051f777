"""Find the notes and warnings that have a heading of their own.

They are written as quotations. Otherwise that heading would seem to head all the text after them.
"""

import re

from turbohtml import Element, Text

from ...read.budget import Budget
from ...read.elements import ANY_HEADING, is_callout
from ...read.markup import selector

_BOXES = ("div", "aside", "section", "details")
_RUNNING_TEXT = ("p", "ul", "ol", "dl", "pre", "table", "figure", "blockquote")
_WORD = re.compile(r"\w")
_LONGEST = 5000  # Characters. Anything longer is a part of the page, whatever its class.
_MOST_WRAPPERS = 3


def callouts_in(root: Element, budget: Budget) -> set[Element]:
    found = set()
    for heading in budget.each(root.select("h2, h3, h4, h5, h6")):
        node = heading
        for _ in range(_MOST_WRAPPERS):
            # The heading opens its box.
            if _neighbour(node, -1) or not isinstance(box := node.parent, Element) or box == root:
                break
            if box.tag in _BOXES and _neighbour(node, 1) and _is_set_apart(box):
                if len(box.text) <= _LONGEST and not box.select_one("h1"):
                    found.add(box)
                break
            node = box
    return found


def _is_set_apart(box: Element) -> bool:
    if box.tag == "aside" or is_callout(box):
        return True
    # Whatever its name, a box in the midst of paragraphs interrupts them. A section would end them.
    parent = box.parent
    if isinstance(parent, Element) and not _neighbour(box, -1) and not _neighbour(box, 1):
        box = parent  # A mere wrapper.
    is_amid_text = _neighbour(box, -1) in _RUNNING_TEXT and len(box.select(ANY_HEADING)) == 1
    return is_amid_text and (_neighbour(box, 1) == "p" or box.matches(selector("coloured_box")))


def _neighbour(node: Element, step: int) -> str | None:
    """The tag of the nearest sibling that has words, before the node or after it."""
    for sibling in node.next_siblings if step > 0 else node.previous_siblings:
        if isinstance(sibling, Text) and sibling.data.strip():
            return "p"
        if isinstance(sibling, Element) and any(map(_WORD.search, sibling.strings)):
            return sibling.tag
    return None
