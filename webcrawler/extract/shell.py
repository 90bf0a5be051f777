"""Whether scripts supply a page's content or links, judged by that page alone.

`is_shell` makes an error row, so it must be sure. `needs_browser` costs only time if it is wrong,
so it takes any good sign. Both look at the page's own text, and for *slots*: containers that are
empty, or hold only a placeholder.
"""

import re
from collections.abc import Iterator

from turbohtml import Element, Node

from ..model.urls import route_of
from ..model.vocabulary import has_term, is_term, phrases, words_of
from ..read.html import HtmlDocument
from ..read.markup import selector
from ..read.regions import Regions

PLACEHOLDER_TEXT = 80  # Characters.
THIN_TEXT = 500
MAX_ICONS = 3  # More pictures beside "Loading…" are a gallery.

_IN_THE_TEXT = ":is(h1, h2, h3, h4, p) + *, :has(+ script[src]), :is(main, article) > *"
_THINGS = "a[href]:not([href^='#']), a[href*='/'], area, img, video, audio, iframe, object, embed"
_THINGS += ", input, select, textarea"
_NOT_IN_A_SLOT = f"script, svg:not([class*=spin]), h1, h2, :is({_THINGS}):not(img)"
_MENU_WITHOUT_SCRIPTS = ":scope > noscript :is(iframe[src]:not([src*='//']), li a[href])"
_CONTAINERS = {"div", "section", "main", "article", "nav", "aside", "ul", "ol", "table", "tbody"}
_PLACEHOLDER = re.compile(r"(\.\.\.|…|・・・)\W*$|^\W*loading\W*$|{{.*}}", re.IGNORECASE)
_BLANKS = ":is(span, td, b, strong)[id]:empty"  # For a value, such as a price.
_LINK = re.compile(r"""<a\s[^>]*href|createElement\(\s*["'`]a["'`]""")
_WRITES = re.compile(r"innerHTML|innerText|textContent|insertAdjacent|\.(append\w*|html|load)\(")


def extract_app_shell(document: HtmlDocument) -> None:
    """A crawl that trusts the status asks only if it checks anchors, which a shell lacks."""
    if not document.plan.options.trust_status or "references" in document.plan.extractors:
        document.facts.app_shell = is_shell(document)


def is_shell(document: HtmlDocument) -> bool:
    """Return whether a page has scripts, and no text of its own but a heading or a placeholder."""
    tree, regions = document.dom.tree, document.regions
    if not tree.find("script") or regions.is_plainly_full or not _scripts(document):
        return False
    if tree.select_one("meta[http-equiv=refresh i]:not(noscript *), frameset"):
        return False
    text, is_rendered = regions.own_text, document.body.rendered is not None
    if len(text) > 2 * PLACEHOLDER_TEXT:
        return False
    things = regions.own(f"{_THINGS}, canvas, svg" if is_rendered else _THINGS)
    notice = text if len(things) <= MAX_ICONS else ""
    if not all(_is_icon_of_placeholder(thing, notice) for thing in things):
        return False
    if sum(len(_text(x)) for x in document.dom.tags("noscript")) > THIN_TEXT:
        return False  # Some sites have all their content there.
    slots = list(filter(regions.is_own, _slots(document)))
    if tree.select_one("header h1 ~ p") and not any(_awaits_content(x, regions) for x in slots):
        return False  # A page of one screen may have all its text in its header.
    if is_rendered or not slots:  # No more is to come, or it has no place.
        has_no_way_on = not set(document.links) - {document.body.url}
        is_blank = not text or _is_brief_notice(text)
        return _says_loading(notice) or (bool(slots or has_no_way_on) and is_blank)
    headings = {_text(x) for heading in regions.own("h1") for x in heading.descendants}
    rest = " ".join(piece for piece in regions.own_texts if piece not in headings)
    is_plea = (
        "javascript" in rest.lower()
        and not (headings or document.links)
        and any(map(_is_mount, slots))
    )
    return (
        not rest or is_plea or _is_brief_notice(rest) or "{{" in rest or rest in map(_text, slots)
    )


def needs_browser(document: HtmlDocument) -> bool:
    url, tree, scripts = document.body.url, document.dom.tree, _scripts(document)
    regions = document.regions
    if not scripts:
        return False
    if route_of(url) or any(link.startswith(f"{url}#") for link in document.links):
        return True
    inline = "\n".join(script.text for script in scripts)
    if any(_makes_links(x.text) or _writes_in_place(x, regions) for x in scripts):
        return True
    if tree.select_one(selector("uncompiled")) or is_shell(document):
        return True
    length, writes = len(regions.own_text), _WRITES.search(inline)
    if length <= PLACEHOLDER_TEXT and not tree.select_one("p:not(footer *), a[href]"):
        return True
    if writes and any(_is_named_in(inline, x) for x in regions.own(_BLANKS)):
        return True
    has_files = any(script.attr("src") for script in scripts)
    return any(
        (writes and _is_named_in(inline, slot)) or (has_files and _awaits_content(slot, regions))
        for slot in _slots(document)
    )


def _makes_links(code: str) -> bool:
    """Many themes add a link that skips to the content, which leads to no other page."""
    return bool(_LINK.search(code) and _WRITES.search(code)) and "skip" not in code.lower()


def _writes_in_place(script: Element, regions: Regions) -> bool:
    """Old pages write where the script stands. In a footer, that is the year or a counter."""
    if source := script.attr("src"):
        is_own = "//" not in source and script.attr("async") is script.attr("defer") is None
        box = script.parent
        is_alone = isinstance(box, Element) and box.tag not in ("head", "body") and not _text(box)
        return is_own and is_alone and not script.closest("footer")
    is_loader = "<scr" in script.text or "%3Cscr" in script.text
    return "document.write" in script.text and not is_loader and regions.is_own(script)


def _is_named_in(code: str, slot: Element) -> bool:
    names = filter(None, [slot.attr("id"), *(slot.attr("class") or "").split()])
    names = filter(None, [*names, slot.tag * (slot.tag not in ("div", "span"))])
    return any(re.search(rf"(?<![\w-]){re.escape(name)}[\"'`.]", code) for name in names)


def _awaits_content(slot: Element, regions: Regions) -> bool:
    """Templates are full of empty boxes, so its tag, its name or its place must speak for it."""
    text_length = len(regions.own_text)
    if not regions.is_own(slot):  # A menu that a script builds.
        if slot.parent and slot.parent.select_one(_MENU_WITHOUT_SCRIPTS):
            return False
        is_menu = slot.tag in ("nav", "ul") or slot in regions.template
        is_custom_menu = "-" in slot.tag and slot.closest(selector("sidebar"))
        return bool(is_custom_menu or (is_menu and (slot.attr("id") or not slot.attr("class"))))
    if _is_mount(slot) or slot.tag in ("main", "article", "tbody"):
        return True
    names = [slot.tag, *(slot.attr("class") or "").split()]
    is_for_records = any(is_term(words_of(name), "record_slot_names") for name in names)
    is_waiting = _is_waiting(slot) or _says_loading(_text(slot))
    if (is_waiting or is_for_records) and slot.closest(f"article, {selector('main')}"):
        return True
    if name := slot.attr("id"):
        is_bare = text_length < 2 * PLACEHOLDER_TEXT and not slot.attr("class")
        return slot.tag != "div" or is_bare or _names_content(name) or slot.matches(_IN_THE_TEXT)
    is_named = any(map(_names_content, names[1:]))
    return text_length < THIN_TEXT and (is_named or slot.tag not in ("div", "section"))


def _names_content(name: str) -> bool:
    return has_term(words_of(name)[-1:], "slot_names")


def _scripts(document: HtmlDocument) -> list[Element]:
    """Leave out those that hold only data."""
    return [
        script
        for script in document.dom.tags("script")
        if re.search("^$|script|module|babel", (script.attr("type") or "").lower())
    ]


def _is_brief_notice(text: str) -> bool:
    """Such as "Loading…", in any language."""
    return len(text) <= 30 and bool(_PLACEHOLDER.search(text))


def _says_loading(text: str) -> bool:
    is_placeholder = len(text) <= PLACEHOLDER_TEXT and _PLACEHOLDER.search(text)
    return bool(is_placeholder and phrases("loading").search(text))


def _slots(document: HtmlDocument) -> Iterator[Element]:
    for element in document.dom.select("body *"):
        tag, name = element.tag, element.attr("id")
        if not (tag in _CONTAINERS or "-" in tag or (name and tag in ("p", "pre", "dl"))):
            continue
        if len(element) > 9 or element.select_one(_NOT_IN_A_SLOT):
            continue
        text = _text(element)
        if text or element.find("img"):
            is_bare_mount = _is_mount(element) and not element.find("p")
            is_waiting = _is_waiting(element) or _PLACEHOLDER.search(text) or is_bare_mount
            if len(text) > PLACEHOLDER_TEXT or not is_waiting:
                continue
        names = words_of(f"{name or ''} {element.attr('class') or ''} {tag}")
        is_anchor = name in ("top", "bottom") or f"#{name}" in document.urls
        is_extra = has_term(names, "extra_slot_names") or element.closest(
            f"button, a, {selector('hidden')}"
        )
        if _is_mount(element) or element.tag == "main" or not (is_extra or is_anchor):
            yield element


def _is_mount(element: Element) -> bool:
    """Return whether it has the name that frameworks give to an app's place."""
    words = words_of(element.attr("id") or element.tag)
    is_named_so = is_term(words, "mount_names") or is_term(words[1:], "mount_names")
    return is_named_so and not has_term(words, "extra_slot_names")


def _is_waiting(element: Element) -> bool:
    return element.matches(selector("waiting"))


def _is_icon_of_placeholder(thing: Element, page_text: str) -> bool:
    """An app may show its logo or a spinner while it starts."""
    boxes = [thing, *(x for x in thing.ancestors if isinstance(x, Element))][:3]
    return thing.tag in ("img", "svg") and (
        _says_loading(page_text) or any(map(_is_waiting, boxes))
    )


def _text(element: Node) -> str:
    return " ".join(element.text.split())
