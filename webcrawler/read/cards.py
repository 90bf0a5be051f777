"""Cards: the parts of a page that stand for other pages, such as a teaser or a product's tile."""

from collections import Counter
from collections.abc import Mapping
from urllib.parse import urlsplit

from turbohtml import Element

from .dom import Dom
from .elements import ANY_HEADING

ENTRY = "article, .hentry, .h-entry"
TITLE_LINKS = f":is({ANY_HEADING}) a[href], a[href]:has({ANY_HEADING})"
LONGEST_CARD = 400  # Characters. More is an entry with a text of its own, as in a changelog.


def cards_in(root: Element, dom: Dom, url: str, targets: Mapping[str, str]) -> dict[Element, str]:
    """Return each card with the page that it stands for. `targets` has each link's URL by `href`.

    A card's title or picture is a link to another page of the site, and it says little else.
    """
    links = dom.budget.each(root.select(f"{TITLE_LINKS}, a[href]:has(img)"))
    by_target: dict[str, Element] = {}
    for link in links:
        if is_elsewhere(link, url, targets):
            by_target.setdefault(targets[link.attr("href") or ""], link)
    pages = {link: target for target, link in by_target.items()}
    entries = entries_around(set(pages), root, dom)
    return {
        entry: pages[link]
        for entry, link in entries.items()
        if 0 < len(" ".join(entry.text.split())) <= LONGEST_CARD
    }


def is_elsewhere(link: Element, url: str, targets: Mapping[str, str]) -> bool:
    """Whether it leads to another page of the site. The title of a forum's post has a fragment."""
    href = link.attr("href") or "#"
    here, there = urlsplit(url), urlsplit(targets.get(href, ""))
    return "#" not in href and there.netloc == here.netloc and there[2:4] != here[2:4]


def entries_around(titles: set[Element], root: Element, dom: Dom) -> dict[Element, Element]:
    """Find each title's <article> or item, or else the largest element with no other title."""
    barriers = {*titles, *root.select("h1")[:1]} if titles else titles
    counts = Counter(above for title in dom.budget.each(barriers) for above in title.ancestors)
    entries = {}
    for title in dom.budget.each(titles):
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
