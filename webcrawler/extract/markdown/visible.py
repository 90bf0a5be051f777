"""Reduce a page to what its reader sees, or can open with a click, in the order of reading."""

import re
from collections.abc import Collection

from turbohtml import Element, Node, Text

from ...read.budget import Budget
from ...read.elements import BLOCKS, elements_in
from ...read.markup import selector

_MAX_DEPTH = 80
_KEPT_HEIGHT = 8  # How many innermost levels are kept of a branch that is too deep.

_NEVER_TEXT = "script:not([type^='math/tex']), style, title, noembed, noframes, datalist, rp"
_OPAQUE = "svg, canvas, iframe, video, audio, select, textarea, meter, progress"
_HIDDEN = f"{selector('hidden')}, noscript"
_PERMALINK_TEXT = re.compile(r"[\s#¶§◆⚓🔗∞\u200b\ue000-\uf8ff\ufe0f]*")


def keep_visible(body: Element, budget: Budget, chosen: Collection[Element] = ()) -> None:
    """Remove what is hidden, unless the user has `chosen` it, and limit the tree's depth."""
    has_scripts = body.parent is not None and body.parent.find("script") is not None
    body.remove(f"{_NEVER_TEXT}, {selector('never_text')}")
    for element in budget.each(body.select(_OPAQUE)):
        element.clear()  # The empty element still keeps the words around it apart.
    spared = set(chosen)
    _flatten(body, budget, spared)
    _load_lazy_images(body, budget)
    _label_panels(body, budget)
    _remove_hidden(body, budget, spared, has_scripts)
    for link in budget.each(body.select("a[href*='#']")):
        if _is_permalink(link):
            link.clear()  # Its id may be the heading's anchor.


def _flatten(body: Element, budget: Budget, spared: set[Element]) -> None:
    """Unwrap the middle levels of a deep branch, so that paragraphs and code keep their form."""
    tops = body.select(":scope" + " > *" * _MAX_DEPTH)
    for node in budget.each([x for top in tops for x in top.iter_elements(include_self=True)]):
        if node in spared or not node.select_one(":scope" + " > *" * _KEPT_HEIGHT):
            continue
        if node.matches(_HIDDEN):
            node.extract()
            continue
        if node.tag in BLOCKS:
            node.insert_before(Text(" "))
            node.insert_after(Text(" "))
        node.unwrap()


def _load_lazy_images(body: Element, budget: Budget) -> None:
    """Put the image that is meant for browsers without scripts in the place of its placeholder."""
    for box in budget.each(body.select(":is(img, picture):has(+ noscript img:not([width='1']))")):
        image = box.find("img") or box
        if image.matches(selector("placeholder_image")) and "data-src" not in image.attrs:
            noscript = next(node for node in box.next_siblings if isinstance(node, Element))
            box.replace_with(*noscript.select("img")[:1])


def _label_panels(body: Element, budget: Budget) -> None:
    """Move each label of a strip of tabs to the top of its panel, and show the panel."""
    strips = "[role=tablist], div:has(> label[for]):has(+ div)"
    for strip in body.select(strips):
        budget.check()
        has_roles = strip.attr("role") == "tablist"
        labels = strip.select("[role=tab]" if has_roles else ":scope > label[for]")
        panels = _panels(strip, len(labels), has_roles)
        if not panels:
            continue
        for label, panel in budget.each(zip(labels, panels, strict=True)):
            panel.attrs["role"] = "tabpanel"
            name = Element("b", children=[Text(label.text)])
            panel.insert(0, Element("p", children=[name]))
            label.extract()


def _panels(strip: Element, count: int, has_roles: bool) -> list[Element]:
    """The `count` panels that a strip switches between, or none if it is no such strip."""
    holder = strip.parent
    if has_roles:
        for _ in range(3):  # The strip may have wrappers of its own.
            if holder is not None and not holder.select_one("[role=tabpanel]"):
                holder = holder.parent
        found = holder.select("[role=tabpanel]") if holder else []
    elif isinstance(holder, Element) and holder.select_one("input[type=radio]"):
        # Tabs without scripts are the labels of radio buttons.
        following = next(node for node in strip.next_siblings if isinstance(node, Element))
        is_bare = all(node.tag in ("input", "label") for node in elements_in(strip))
        found = elements_in(following) if is_bare else []
        found = found if all(node.tag in ("div", "section") for node in found) else []
    else:
        found = []
    return found if len(found) == count else []


def _remove_hidden(body: Element, budget: Budget, spared: set[Element], has_scripts: bool) -> None:
    controlled = {
        name
        for control in budget.each(body.select("[aria-controls]"))
        for name in (control.attr("aria-controls") or "").split()
    }
    hidden = [
        node
        for node in budget.each(body.select(_HIDDEN))
        if node not in spared and not _can_be_opened(node, controlled)
    ]
    if hidden and has_scripts:
        # If one hidden part is most of the page, a script surely shows it.
        largest = max(budget.each(hidden), key=_characters)
        titles = len(largest.select("h1"))
        share = 0.3 if titles and titles == len(body.select("h1")) else 0.6
        if _characters(largest) > max(share * _characters(body), 200):
            hidden.remove(largest)
    for node in budget.each(hidden):
        node.extract()
    for node in budget.each(body.select(selector("for_screen_readers"))):
        if not node.matches(selector("not_only_for_screen_readers")) and not node.find("math"):
            node.replace_with(Element("canvas"))


def _characters(node: Node) -> int:
    return sum(map(len, node.stripped_strings))


def _can_be_opened(node: Element, controlled: set[str]) -> bool:
    """Whether this is a closed tab or accordion, or the source of a formula drawn beside it."""
    if node.tag == "dialog" or node.attr("role") in ("dialog", "alertdialog", "menu", "tooltip"):
        return False
    return node.attr("id") in controlled or node.matches(selector("can_be_opened"))


def _is_permalink(link: Element) -> bool:
    text = link.text
    if link.matches(selector("permalink")):
        # Some generators put that class on a link around the heading's own words.
        if text.strip().lower() in ("link", "permalink"):
            return True
    elif link.find("img"):
        return False
    return bool(_PERMALINK_TEXT.fullmatch(text))
