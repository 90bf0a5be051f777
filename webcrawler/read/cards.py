"""Cards: the parts of a page that stand for other pages, such as a teaser or a product's tile."""

from collections import Counter
from collections.abc import Callable
from urllib.parse import urlsplit

from turbohtml import Element

from .budget import Budget
from .elements import ANY_HEADING
from .markup import selector

ENTRY = "article, .hentry, .h-entry"
TITLE_LINKS = f":is({ANY_HEADING}) a[href], a[href]:has({ANY_HEADING})"
LONGEST_CARD = 400  # Characters. More is an entry with a text of its own, as in a changelog.


def cards_in(
    root: Element, budget: Budget, page_at: Callable[[str], str | None]
) -> dict[Element, str]:
    """Return each card with its page. `page_at` says to which other page an `href` leads, if any.

    A card's title or picture is a link to its page, and it says little else.
    """
    first_links: dict[str, Element] = {}
    in_card = f":is({selector('card')}) a[href]"
    for link in budget.each(root.select(f"{TITLE_LINKS}, a[href]:has(img), {in_card}")):
        href = link.attr("href") or "#"
        if "#" not in href and (page := page_at(href)):
            first_links.setdefault(page, link)
    pages = {link: page for page, link in first_links.items()}
    return {
        entry: pages[link]
        for entry, link in entries_around(set(pages), root, budget).items()
        if 0 < len(" ".join(entry.text.split())) <= LONGEST_CARD
    }


def is_other_page(target: str, url: str) -> bool:
    """Whether a link's target is another page of the site of the page at `url`."""
    here, there = urlsplit(url), urlsplit(target)
    return there.netloc == here.netloc and there[2:4] != here[2:4]


def entries_around(titles: set[Element], root: Element, budget: Budget) -> dict[Element, Element]:
    """Find each title's <article> or item, or else the largest element with no other title."""
    barriers = {*titles, *root.select("h1")[:1]} if titles else titles
    counts = Counter(above for title in budget.each(barriers) for above in title.ancestors)
    entries = {}
    for title in budget.each(titles):
        entry = title
        while isinstance(above := entry.parent, Element) and counts[above] == 1 and above != root:
            if entry.matches(f"{ENTRY}, li"):
                break
            entry = above
        entries[entry] = title
    # A wrapper that stands alone may hold the page's own text beside its one link.
    siblings = Counter(entry.parent for entry in entries)
    return {
        entry: title
        for entry, title in entries.items()
        if siblings[entry.parent] > 1 or entry.matches(f"{ENTRY}, li")
    }
