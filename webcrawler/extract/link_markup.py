"""What the markup of each link, and of what holds it, says about that link."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import count, islice
from typing import NamedTuple

from turbohtml import Element

from ..model.actions import address_of, is_reading_matter, only_shows, signs_out
from ..model.vocabulary import Words, has_term, is_term, words_of
from ..read.elements import ANY_HEADING, HEADINGS
from ..read.html import HtmlDocument
from ..read.links import collapse

LONGEST_COMMAND = 3  # Words. A longer label is a title.
MOST_LINKS = 3000  # That are judged one by one, to stay within a page's budget.
_SENDS_OR_ASKS = re.compile(r"confirm|(hx-|method=)(post|put|patch|delete)\b", re.IGNORECASE)
_TOOLTIPS = ("aria-label", "title", "alt", "data-tooltip-content", "data-tooltip", "data-title")
_NAMES = ("class", "id", "rel", "role", "data-icon", "data-lucide", "data-feather", "name")
_ICON_FONT = "i[class*=icon], [class*=material-icons], [class*=material-symbols], svg"
_SYMBOLS = dict.fromkeys("🗑❌✖✕✗✘\N{MULTIPLICATION SIGN}", "remove") | dict.fromkeys("✎✏📝", "edit")
_SYMBOLS |= {"⚙": "settings", "⏻": "logout", "🚪": "logout", "👁": "eye", "🔍": "search"}
_SYMBOLS |= dict.fromkeys("«»‹›<>←→◀▶◄►❮❯⟨⟩…", "next")
_ICON_NAMES = (
    "icon_names",
    "action_names",
    "control_names",
    "control_icons",
    "showing_icons",
    "paging_names",
)
_MOST_CHARACTERS = 200
_MOST_ITEM_NAMES = 5
_PROSE_CHARACTERS = 40  # Of text around a link.


class Region(NamedTuple):
    """What an element, or one around it, is for."""

    is_navigation: bool = False
    is_own_menu: bool = False  # The visitor's: account, theme and signing out.
    is_admin_menu: bool = False
    row: Element | None = None  # The nearest table row, list item or card.
    dropdown: Element | None = None


class Link:
    def __init__(self, number: int, url: str, element: Element, reader: "LinkReader") -> None:
        self.number = number  # Its place among the page's links.
        self.url, self.address = url, address_of(url)
        self.element, self.region = element, reader.region(element)
        self.signs_out = element in reader.sign_outs

        above = [x for x in islice(element.ancestors, 3) if isinstance(x, Element)]
        parent = above[0] if above else element
        is_bare_item = parent.tag == "li" and reader.text_around(parent) <= 0
        self.is_listed = is_bare_item and len(parent.select("a")) == 1  # It is all of a list item.
        self.is_in_prose = parent.tag == "p" and reader.text_around(parent) > _PROSE_CHARACTERS
        # What holds it and the links beside it.
        self.group = above[1] if self.is_listed and above[1:] else parent

        text, tooltip, names = _appearance(element)
        if self.is_listed and len(item := _names(parent)) <= _MOST_ITEM_NAMES:
            names += item  # As in `<li id="ca-edit">`.
        self.names = names  # The words of its classes and icons.
        self.words = words_of(text or tooltip)
        self.is_icon = not text and _is_icon(element, tooltip, names)
        self.is_heading = bool(text) and reader.is_heading(element, above)
        image = element.select_one("img")
        source = image.attr("src") if image else None
        icon = f"icon {' '.join(names)}" if self.is_icon else ""
        self.label = text or tooltip or source or icon

        around = tuple(word for x in above[: 1 + self.is_listed] for word in _names(x))
        self.is_pager = has_term(names + around, "paging_names")
        # A tool looks like a button, lies in a toolbar, or follows the text of a heading.
        self.is_tool = has_term(names + around, "tool_names") or has_term(names, "control_icons")
        self.is_tool |= parent.tag in HEADINGS and not parent.text.lstrip().startswith(text)

    @cached_property
    def shows(self) -> bool:
        """Whether it is known only to show something."""
        has_icon = self.is_icon and has_term(self.names, "showing_icons")
        return only_shows(self.words) or has_icon

    @cached_property
    def sends_or_asks(self) -> bool:
        """Whether a click would ask first, or use another method than GET."""
        get = self.element.attr
        names = (f"{x}={get(x)}" if x.endswith("method") else x for x in self.element.attrs)
        return bool(_SENDS_OR_ASKS.search(" ".join([*names, get("onclick") or ""])))

    @cached_property
    def spells_label(self) -> bool:
        """Whether its URL ends in its label, as a slug does."""
        last = self.address.parts[-1:]
        return bool(self.words and last) and words_of(last[0])[-len(self.words) :] == self.words

    @cached_property
    def names_script(self) -> bool:
        """In /discard?id=7, "Discard" names the script. In /7/soil, "Soil" names the record."""
        is_plain = len(self.words) <= LONGEST_COMMAND and not any(map(str.isdigit, self.label))
        return is_plain and not self.address.words.isdisjoint(self.words) and not self.spells_label

    @property
    def looks_like_command(self) -> bool:
        return self.is_icon or self.is_tool or self.names_script

    @cached_property
    def is_title(self) -> bool:
        return len(self.words) > LONGEST_COMMAND and self.spells_label and not self.is_tool

    @cached_property
    def is_person(self) -> bool:
        is_in_url = not self.address.words.isdisjoint(self.words)
        return len(self.words) > 1 and self.label.istitle() and not (self.is_tool or is_in_url)


class LinkReader:
    def __init__(self, document: HtmlDocument) -> None:
        self._document = document
        self._regions: dict[Element, Region] = {}
        self._lengths: dict[Element, int] = {}
        self.each = document.dom.budget.each
        landmarks = islice(document.dom.select("main, h1"), 2)
        self._wrappers = {holder for x in landmarks for holder in (x, *x.ancestors)}
        controls = list(document.dom.select("a, button, form, input[type=submit]"))
        del controls[MOST_LINKS:-100]  # A footer may offer to sign out.
        self.sign_outs = set(filter(self._signs_out, self.each(controls)))

    def links(self) -> Iterator[Link]:
        document = self._document
        numbers = count()
        for href, element in self.each(zip(*document.written_links, strict=True)):
            if (url := document.urls[href]).startswith("http"):
                yield Link(next(numbers), url, element, self)

    def text_around(self, holder: Element) -> int:
        """Return how many characters an element has outside its links."""
        if holder not in self._lengths:
            linked = sum(len(link.text.strip()) for link in holder.select("a"))
            self._lengths[holder] = len(" ".join(holder.text.split())) - linked
        return self._lengths[holder]

    def is_heading(self, element: Element, above: list[Element]) -> bool:
        """A link beside a heading's own text, such as a section's "edit", is not that heading."""
        if heading := next((x for x in above if x.tag in HEADINGS), None):
            return self.text_around(heading) <= 2 and heading.select_one("a") == element
        return element.select_one(ANY_HEADING) is not None

    def region(self, element: Element) -> Region:
        unknown, region = [], Region()
        for holder in element.ancestors:
            if not isinstance(holder, Element) or holder.tag == "body":
                break
            if holder in self._regions:
                region = self._regions[holder]
                break
            unknown.append(holder)
        for holder in reversed(unknown):
            names = _names(holder)
            is_row = holder.tag in ("tr", "li", "article") or "card" in names
            is_navigation = holder.tag == "nav" or has_term(names, "menu_names")
            is_dropdown = holder.tag == "details" or "dropdown" in names
            is_own, is_admin = has_term(names, "own_menus"), has_term(names, "admin_menus")
            # A layout's wrapper, such as `has-sidebar`, also holds the page's own content.
            if holder in self._wrappers:
                is_navigation = is_dropdown = is_own = is_admin = False
            region = self._regions[holder] = Region(
                region.is_navigation or is_navigation,
                region.is_own_menu or is_own,
                region.is_admin_menu or is_admin,
                holder if is_row else region.row,
                holder if is_dropdown else region.dropdown,
            )
        return region

    def _signs_out(self, element: Element) -> bool:
        target = element.attr("href") or element.attr("action") or element.attr("data-url") or ""
        url = self._document.urls.get(target) or self._document.resolver.absolute(target)
        is_elsewhere = url.startswith("http") and url != self._document.resolver.base
        if is_elsewhere and signs_out(url):
            return True
        if element.tag == "form" or (is_elsewhere and is_reading_matter(url)):
            return False
        text, tooltip, names = _appearance(element)
        label = (text or tooltip or element.attr("value") or "").partition("(")[0]
        return is_term(words_of(label), "sign_out") or has_term(names, "sign_out")


def _appearance(element: Element) -> tuple[str, str, Words]:
    """Return an element's text, its tooltip, and the names of its classes and icons."""
    text = collapse(element.text, _MOST_CHARACTERS)
    parts = [element, *element.select("i, span, svg, use, img, [class*=icon]")[:6]]
    tooltips = (part.attr(name) for part in parts for name in _TOOLTIPS)
    tooltip = collapse(next(filter(None, tooltips), ""), _MOST_CHARACTERS)
    names = [word for part in parts for word in _names(part)]
    for part in parts[1:]:
        if part.tag == "use" or (part.tag == "img" and _is_small(part)):
            source = part.attr("src") or part.attr("href") or part.attr("xlink:href") or ""
            names += words_of(source.rpartition("/")[2][:_MOST_CHARACTERS])
        elif part.matches(_ICON_FONT) and (name := collapse(part.text, _MOST_CHARACTERS)):
            names += words_of(name)  # A ligature, or a drawing's title.
            text, tooltip = text.replace(name, "", 1).strip(), tooltip or name
    if not any(map(str.isalnum, text)):
        names += [_SYMBOLS[symbol] for symbol in text if symbol in _SYMBOLS]
        text = ""
    return text, tooltip, tuple(names)


def _names(element: Element) -> Words:
    return words_of(" ".join(filter(None, map(element.attr, _NAMES)))[:_MOST_CHARACTERS])


def _is_icon(link: Element, tooltip: str, names: Words) -> bool:
    """Judge a link without text. It may also be a picture, or be stretched over a card."""
    if image := link.select_one("img"):
        return _is_small(image)
    has_sign = bool(link.select_one("svg, i") or link.text.strip())
    return has_sign or 0 < len(words_of(tooltip)) < LONGEST_COMMAND or has_term(names, *_ICON_NAMES)


def _is_small(image: Element) -> bool:
    """Return whether an image is an icon, and not a picture of what its link leads to."""
    source, width = (image.attr("src") or "")[:_MOST_CHARACTERS], image.attr("width") or ""
    name = words_of(source.rpartition("/")[2].rpartition(".")[0])
    is_named = is_term(name, *_ICON_NAMES)
    return is_named or "icon" in source or bool(re.fullmatch(r"[12]?\d", width))
