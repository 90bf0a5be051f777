"""Which parts of a page are its site's template, and which text is the page's own.

Verdicts, traps, main content and `changes` all ask here, so that they agree.
"""

import re
from enum import Enum, auto
from functools import cached_property, lru_cache
from itertools import accumulate, islice

from turbohtml import Element, Node

from ..model.vocabulary import has_term
from .dom import Dom
from .markup import selector


class Role(Enum):
    """What a part of the template is for."""

    NAVIGATION = auto()
    HEADER = auto()
    FOOTER = auto()
    ASIDE = auto()


# Tags, and ARIA roles.
_LANDMARKS = dict.fromkeys(["nav", "navigation"], Role.NAVIGATION)
_LANDMARKS |= dict.fromkeys(["header", "banner"], Role.HEADER)
_LANDMARKS |= dict.fromkeys(["footer", "contentinfo"], Role.FOOTER)
_LANDMARKS |= dict.fromkeys(["aside", "complementary", "dialog"], Role.ASIDE)
_MAY_BE_NAMED = ("div", "section", "ul", "ol", "p", "td", "table")
_CANDIDATES = ", ".join(
    [
        *_LANDMARKS,
        "[role]",
        *(f"{tag}[{name}]" for tag in _MAY_BE_NAMED for name in ("class", "id")),
    ]
)
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+")
# Classes such as "has-sidebar" and "tag-social" describe the content, and "md:flex" its style.
_IGNORED_PREFIXES = ("has-", "with-", "no-", "tag-", "category-")
_LONGEST_NAME = 160
_LONGEST_LABEL = 100  # Characters beside the links of navigation, such as the last breadcrumb.
_SEVERAL_LINKS, _MUCH_TEXT = 5, 1500
_NOT_TEXT = "a[href], script, style, svg, option, textarea, noscript, title"


class Regions:
    """Each answer is worked out on first use, so the tree must not have been changed by then."""

    def __init__(self, dom: Dom) -> None:
        self._dom = dom
        self._is_own: dict[Node, bool] = {}

    @cached_property
    def template(self) -> dict[Element, Role]:
        """The parts of the template, in document order. One may lie inside another."""
        roles = ((x, self.role_of(x)) for x in self._dom.select(_CANDIDATES))
        return {element: role for element, role in roles if role}

    @cached_property
    def own_texts(self) -> list[str]:
        """The visible pieces of text that are neither the template's nor a link's."""
        unseen = self._dom.select(f"{_NOT_TEXT}, {selector('hidden')}")
        texts = self._dom.texts_without([*self.template, *unseen])
        return [" ".join(text.split()) for text in texts if not text.isspace()]

    @cached_property
    def own_text(self) -> str:
        return " ".join(self.own_texts)

    @cached_property
    def own_links(self) -> list[Element]:
        return self.own("a[href]")

    @cached_property
    def is_plainly_full(self) -> bool:
        """A quick yes for most pages: several links of its own in a row, or long paragraphs."""
        links = self._dom.tree.find_all("a")
        onward = (x for x in links[len(links) // 2 :] if (x.attr("href") or "#")[0] != "#")
        if sum(map(self.is_own, islice(onward, _SEVERAL_LINKS))) == _SEVERAL_LINKS:
            return True
        lengths = (len(x.text) for x in self._dom.tags("p") if self.is_own(x))
        return any(total > _MUCH_TEXT for total in accumulate(lengths))

    def own(self, css: str) -> list[Element]:
        """Return the matches that are visible, and outside the template."""
        return list(filter(self.is_own, self._dom.select(css)))

    def is_own(self, element: Element) -> bool:
        unknown: list[Element] = []
        above: Node | None = element
        while isinstance(above, Element) and above.tag != "body" and above not in self._is_own:
            unknown.append(above)
            above = above.parent
        is_own = above is None or self._is_own.get(above, True)
        for inner in reversed(unknown):
            is_own = is_own and inner.tag != "noscript" and not inner.matches(selector("hidden"))
            is_own = self._is_own[inner] = is_own and self.role_of(inner) is None
        return is_own

    def role_of(self, element: Element) -> Role | None:
        """Judge one element by its role, its tag, or the whole words of its id and classes."""
        tag = element.tag
        role = landmark(tag, element.attr("role") or "")
        if role is None and tag in _MAY_BE_NAMED:
            role = role_named(names_of(element))
            if role and (self._is_wrapper(element) or _belies(element, role)):
                return None
        if role is None or element.select_one(selector("main")):  # As when it was never closed.
            return None
        is_title = role is Role.HEADER and element.closest(f"article, {selector('main')}")
        return None if is_title else role

    def _is_wrapper(self, element: Element) -> bool:
        """A layout such as `<div class="sidebar-left">` may hold the content as well."""
        if element.find("h1"):
            return True
        return len(names_of(element)) > 1 and 2 * len(element.text) > self._length

    @cached_property
    def _length(self) -> int:
        return len(self._dom.tree.text)


def _belies(element: Element, role: Role) -> bool:
    """A restaurant's `menu` and a paper's `related-work` are text, where navigation is links."""
    if role is not Role.NAVIGATION:
        return False
    linked = sum(len("".join(link.text.split())) for link in element.select("a"))
    unlinked = len("".join(element.text.split())) - linked
    return unlinked > (max(linked, _LONGEST_LABEL) if linked else 0)


def landmark(tag: str, aria_role: str) -> Role | None:
    return _LANDMARKS.get(aria_role) or _LANDMARKS.get(tag)


def is_named_content(names: tuple[str, ...]) -> bool:
    """A `card-header` or an `entry-footer` is no part of the template."""
    return has_term(names, "content_names")


@lru_cache(maxsize=2048)
def role_named(names: tuple[str, ...]) -> Role | None:
    """Return the role that the words of an element's id and classes give it."""
    named = (x for x in Role if has_term(names, f"{x.name.lower()}_names"))
    return None if is_named_content(names) else next(named, None)


def names_of(element: Element) -> tuple[str, ...]:
    """Return the words of an element's id and classes, in lower case."""
    classes = element.attr("class") or ""
    name = element.attr("id") or element.attr("itemprop")
    # A section's id is made from its heading, so it names a topic and not a part of the layout.
    if name and element.tag != "section" and not classes.startswith(("sect", "chapter")):
        classes = f"{name} {classes}"
    return _words_in(classes[:_LONGEST_NAME])


@lru_cache(maxsize=2048)  # A page, and a site, use the same classes over and over.
def _words_in(classes: str) -> tuple[str, ...]:
    names = classes.split()
    own = [name for name in names if ":" not in name and not name.startswith(_IGNORED_PREFIXES)]
    return tuple(dict.fromkeys(map(str.lower, _WORD.findall(" ".join(own)))))
