"""Telling the control that brings more of a list from one that may act.

Only a control that is known to show more is pressed unasked: by its label, or by the name that
its programmer gave it. A word that is missing here costs rows, which `--click` gets, and no harm.
"""

import re
from functools import cache
from typing import Any, NamedTuple

from ..extract.selected import select_items
from ..model.actions import acts
from ..model.urls import route_of
from ..model.vocabulary import Words, has_term, is_term, words_of, written_terms
from ..read.html import HtmlDocument

# A link to another page is none of these: the crawl follows it.
PRESSABLE = (
    "button, input[type=button i], [role=button], [onclick], a:not([href]), a[href=''],"
    "a[href^='#'], a[href^='javascript:' i],"
    ":is([class$=next i], [class*='next ' i], [class*=more i], [id*=more i])"
    ":not(a, a *, button *, :has(a, button, * + *))"
)
NAMING_ATTRIBUTES = ["id", "class", "rel", "data-testid", "data-action"]
_UNSPACED = "[\u0900-\u0e7f\u1100-\u11ff\u3040-\u9fff]"  # Scripts in which words run together.
_FORWARD = re.compile(r"\s*[>›❯→⟩▶»]\s*")
_WATCHES_SCROLLING = re.compile(r"IntersectionObserver|onscroll|[\"']scroll[\"']")


class Control(NamedTuple):
    text: str
    hint: str = ""  # Its accessible name.
    names: str = ""  # Its id and classes,
    around: str = ""  # and those of the elements that it is in.
    wrapper: str = ""  # Those of its parent, if that holds nothing else.
    submits: bool = False
    url: str = ""

    def pages_a_list(self, page_url: str, next_number: int = 2) -> bool:
        if self.url and (route_of(self.url) or not _is_same_document(self.url, page_url)):
            return False
        names, around = words_of(self.names), words_of(self.around)
        label = words_of(self.text) or words_of(self.hint)
        if _asks_for_more(label) or has_term(names, "more_names"):
            return True
        if _FORWARD.fullmatch(self.text) and not self.hint:
            return True
        is_icon = not label or is_term(label, "forward_icons")  # Which a font may draw from a word.
        names += label + words_of(self.wrapper) if is_icon else ()
        is_forward = "next" in names or (is_icon and has_term(names, "forward_icons"))
        is_forward &= not has_term(names, "skipping_names")
        is_in_pager = has_term(names + around, "pager_names") or has_term(names, "more_names")
        if self.text.strip() == str(next_number):
            return is_in_pager and not has_term(names + words_of(self.wrapper), "current_names")
        return is_in_pager and (is_forward or bool(_FORWARD.fullmatch(self.text)))

    def may_act(self) -> bool:
        label = words_of(f"{self.text} {self.hint}")
        is_known_safe = all(_asks_for_more(x) for x in map(words_of, (self.text, self.hint)) if x)
        says_so = has_term(label, "verbs", "sign_out") or _has(label, "commits")
        is_named_so = has_term(words_of(self.names), "action_names", "control_names")
        is_acting_link = bool(self.url) and "#" not in self.url and acts(self.url)
        return self.submits or is_named_so or is_acting_link or (says_so and not is_known_safe)

    def is_like(self, other: "Control") -> bool:
        is_named_alike = bool(self.names.strip()) and self.names == other.names
        return is_named_alike or words_of(self.text) == words_of(other.text)


def has_list_to_unfold(document: HtmlDocument) -> bool:
    """Return whether a page, as served, has something that rendering would press or scroll."""
    options, dom = document.plan.options, document.dom
    if not (options.click or options.item) or not dom.tree.select_one("script, [onclick]"):
        return False
    if options.click and document.soup.select_one(options.click):
        return True
    if not options.item or not select_items(document, options.item):
        return False
    for element in dom.select(PRESSABLE):  # Described as `controls` in `in_page.js` would.
        inner: Any = element.select_one("*")
        names, around = _names(element, inner), _names(*[*element.ancestors][:-1][:3])
        wrapper = _names(element.parent) if element.matches(":only-child") else ""
        text = element.text.strip() or element.attr("value") or ""
        hint = element.attr("aria-label") or element.attr("title") or (inner and inner.attr("alt"))
        if Control(text[:200], hint or "", names, around, wrapper).pages_a_list(document.body.url):
            return True
    return any(_WATCHES_SCROLLING.search(script.text) for script in dom.tags("script"))


def _names(*elements: Any) -> str:
    return " ".join(x.attr(name) or "" for x in elements if x for name in NAMING_ATTRIBUTES)


def _is_same_document(url: str, other: str) -> bool:
    return url.partition("#")[0] == other.partition("#")[0]


def _asks_for_more(label: Words) -> bool:
    """Beside "show" and "more" may stand a noun that we don't know: "Show more seeds"."""
    shows = _has(label, "loads")
    more = ("more", "more_or_add") if shows else ("more",)
    known = _pattern(*more, "loads", "beside_more")
    unknown = tuple(word for word in label if known.sub("", word))
    may_be_verb = _has(unknown, "commits") or has_term(unknown, "verbs", "ambiguous_verbs")
    return _has(label, *more) and len(unknown) <= shows and not may_be_verb


def _has(label: Words, *lists: str) -> bool:
    return any(map(_pattern(*lists).search, label))


@cache
def _pattern(*lists: str) -> re.Pattern[str]:
    words = sorted({word for term in written_terms(*lists) for word in words_of(term)}, key=len)
    return re.compile("|".join(x if re.match(_UNSPACED, x) else f"^{x}$" for x in reversed(words)))
