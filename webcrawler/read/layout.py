"""A stored page as lines of text and as links, each with the part of the page that holds it."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from turbohtml import Element, Node, PlainText, Text

from ..model.vocabulary import has_term, words_of
from ..model.wording import CLOCK, is_price, is_timestamp
from .cards import cards_in, is_other_page
from .dom import Dom
from .links import written_links
from .markup import selector
from .regions import Regions, Role
from .resolver import Resolver

# `to_text` would number, pad or indent the first of these, and leave out the second.
_LAID_OUT = ("ol li", "td", "th", "blockquote", "del", "s")
_LEFT_OUT = ("title", "noembed", "noframes", "datalist", "rp", "head", "template")
_PLAIN = PlainText(bullet="", layout="strict")
_INLINE = "a abbr b bdi cite code em font i img ins kbd label mark q rp rt ruby samp small"
_INLINE += " span strong sub sup time tt u var wbr"
# What stands around an element's text. A row is one line, and any other element is a block.
_EDGES = dict.fromkeys(_INLINE.split(), "") | {"td": " ", "th": " ", "del": "~~", "s": "~~"}
_LONGEST_DATE = 60
_PIECE = re.compile(r"[^\d\s]{1,4}|\d[\d., ]{0,12}")  # It may be a price's currency, or its number.
_PIECES = re.compile(rf"^ *+({_PIECE.pattern})( *\n\s*({_PIECE.pattern})){{1,3}} *$", re.M)
_UNSEEN = "script, style, [hidden]:not([role=tabpanel], [hidden=until-found])"
# What these say is compared, though a page's digest doesn't cover it.
BEYOND_DIGEST = re.compile("tabpanel|until-found|</del>|</s>|<td|<TD")
_BOXES = "div, section, article, p, ul, ol, dl, dd, table, tr, li:not(:has(> a))"


class Part(NamedTuple):
    """A part of a page. Without a role it is the content."""

    role: Role | None = None
    name: str = ""  # Tells it from the others of its role, and is the same on every page.
    card: str | None = None  # The URL of the page that it stands for.
    box: str = ""  # The way down to a block of the template. "+" marks a later one of its name.

    @property
    def is_content(self) -> bool:
        return self.role is None


class Layout(NamedTuple):
    texts: list[tuple[Part, str]]  # All the text in order, with a line for each block.
    links: dict[str, Part]  # One that the content holds counts as the content's.


def without(html: str, selectors: Sequence[str], main: str | None) -> Dom:
    """Apply a user's `--drop` and `--main`, whose selectors mean what they do everywhere else."""
    from .soup import make_soup

    soup = make_soup(html)
    chosen = soup.select(main) if main else []
    for tag in [tag for css in selectors for tag in soup.select(css)]:
        tag.clear()
        tag.attrs.clear()
    held = {id(tag) for outer in chosen for tag in outer.descendants}
    outermost = "".join(tag.decode() for tag in chosen if id(tag) not in held)
    return Dom(f"<main>{outermost}</main>" if chosen else soup.decode())


def align_relative_times(old: Dom, new: Dom) -> None:
    """Let "3 days ago" read as it does now, where the date that it stands for is unchanged."""
    now = {stamp: element.text for element, stamp in _times(new)}
    for element, stamp in _times(old):
        if stamp in now and _may_have_aged(element, now[stamp]):
            element.set_text(now[stamp])


def _may_have_aged(old: Element, text: str) -> bool:
    """A date may also be the tooltip of a status or a price, or lack the hour that is shown."""
    both = f"{old.text} {text}"
    hours = {tuple(CLOCK.findall(x)) for x in (old.text, text)} - {()}
    if old.text == text or len(hours) > 1 or is_price(both, needs_currency=True):
        return False
    is_worded = has_term(words_of(both), "time_units", "today", "yesterday")
    return is_worded or bool(old.attr("datetime") or re.search(r"\d", both))


def _times(dom: Dom) -> Iterator[tuple[Element, tuple[str, int]]]:
    """Yield the elements that stand for a date, each with it and the number of its mention."""
    counts = Counter[str]()
    for element in dom.select("[datetime]:not(ins, del), [title]"):
        stamp = element.attr("datetime") or element.attr("title") or ""
        is_date = element.attr("datetime") or is_timestamp(stamp)
        if is_date and len(element.text.strip()) <= _LONGEST_DATE:
            counts[stamp] += 1
            yield element, (stamp, counts[stamp])


def layout_of(dom: Dom, url: str, ignore_params: Collection[str], pages: Collection[str]) -> Layout:
    """`pages` are the URLs that the crawl read. Only those have cards."""
    if (body := dom.tree.find("body")) is None:  # A frameset.
        return Layout([], {})
    hrefs, elements = written_links(dom)
    urls = list(Resolver(dom, url, ignore_params=tuple(ignore_params)).all_crawlable(hrefs))
    parts = _template(dom)
    others = {
        x: y for x, y in zip(hrefs, urls, strict=True) if y in pages and is_other_page(y, url)
    }
    cards = cards_in(body, dom.budget, others.get)
    parts |= {card: Part(card=page) for card, page in cards.items()}
    holders = {link: part for x, part in parts.items() for link in (x, *x.select("a"))}
    for navigation in (x for x, part in parts.items() if part.role is Role.NAVIGATION):
        holders |= dict.fromkeys(navigation.select("a"), parts[navigation])
    links = sorted(
        ((target, holders.get(x, Part())) for target, x in zip(urls, elements, strict=True)),
        key=lambda link: (link[1] == Part(), link[1].role is not Role.NAVIGATION),
    )
    return Layout(_texts(dom, body, parts), dict(links))


def _template(dom: Dom) -> dict[Element, Part]:
    """Where a page marks its main content, all that is beside it counts as the template too."""
    main = selector("main")
    mains = [x for x in dom.select(f":is({main}):not(:is({main}) *)") if not x.closest("[hidden]")]
    holders = dict.fromkeys(above for x in mains for above in x.ancestors)
    inside = (x for x in holders if isinstance(x, Element) and x.closest("body"))
    beside = (x for holder in inside for x in holder if x not in holders and x not in mains)
    roles = {x: Role.ASIDE for x in beside if isinstance(x, Element)} | Regions(dom).template
    parts, counts = dict[Element, Part](), Counter[object]()
    for element, role in roles.items():
        counts[name := _name(element)] += 1  # Or one that always differs would hide its namesake.
        parts[element] = whole = Part(role, f"{name} {counts[name]}", box="/")
        for box in dom.budget.each([] if role is Role.NAVIGATION else element.select(_BOXES)):
            if _PIECE.fullmatch(s := box.text.strip()) and (s[0].isdigit() or is_price(f"1{s}")):
                continue  # It stays with the rest of its price.
            above = next(parts[x] for x in box.ancestors if isinstance(x, Element) and x in parts)
            counts[whole, path := f"{above.box[-200:]}/{_name(box)}"] += 1
            parts[box] = whole._replace(box=f"{path}+{counts[whole, path]}".removesuffix("+1"))
    return parts


def _name(element: Element) -> str:
    name = element.attr("id") or (element.attr("class") or "").partition(" ")[0]
    return re.sub(r"\d+", "", f"{element.tag} {name[:60]}")


def _texts(dom: Dom, body: Element, parts: dict[Element, Part]) -> list[tuple[Part, str]]:
    """Python goes down only as far as it must, and leaves whole subtrees to the parser's code."""
    unseen = set(body.select(_UNSEEN))
    holders = dom.holders_of([*unseen, *parts, *body.select(", ".join(_LAID_OUT + _LEFT_OUT))])
    runs: list[tuple[Part, list[str]]] = [(Part(), [])]
    stack: list[tuple[Node | str, Part]] = [(body, Part())]
    while stack:
        node, part = stack.pop()
        if isinstance(node, Element) and node not in unseen:
            dom.budget.step()
            part = part if part.role is Role.NAVIGATION or part.card else parts.get(node, part)
            text = _EDGES.get(node.tag, "\n")
            if node.tag in ("td", "th") and not node.text.strip():  # It holds a column's place.
                text = " [image] " if node.select_one("img, svg, i") else " | "
            elif node in holders:
                stack += [(text, part), *((child, part) for child in reversed(node.children))]
            else:
                text += (node.text if node.tag in _LEFT_OUT else node.to_text(_PLAIN)) + text
        elif isinstance(node, Text):
            text = node.text.replace("\n", " ")
        else:
            text = node if isinstance(node, str) else ""
        if part != runs[-1][0] and text.strip():
            runs.append((part, []))
        runs[-1][1].append(text)
    return [(part, _PIECES.sub(_in_one_line, "".join(texts))) for part, texts in runs]


def _in_one_line(pieces: re.Match[str]) -> str:
    return line if is_price(line := " ".join(pieces[0].split()), needs_currency=True) else pieces[0]
