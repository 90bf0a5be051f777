"""What a page holds besides its links: title, robots rules, anchors, assets, text and fields."""

import hashlib
import re
from collections.abc import Iterable

from selectolax.lexbor import LexborHTMLParser, LexborNode

from ..options import FieldRule
from ..page import Facts, FieldValue, make_soup
from .links import INVALID, Resolver
from .seeds import hide_password

MAX_TITLE_LENGTH = 4096
MAX_TEXT_LENGTH = 200

_ASSET_ATTRIBUTES = {
    "img": ("src", "srcset"),
    "source": ("src", "srcset"),
    "script": ("src",),
    "link": ("href",),
    "video": ("src", "poster"),
    "audio": ("src",),
    "track": ("src",),
    "embed": ("src",),
    "object": ("data",),
    "input": ("src",),
}
_ASSET_RELATIONS = re.compile(r"stylesheet|icon|preload|manifest", re.IGNORECASE)
_SRCSET_CANDIDATE = re.compile(r"[\s,]*+(\S*[^\s,])(?:,+(?=\s|$)|[^,]*+)")
_DIRECTIVES_WITH_VALUES = ("unavailable_after", "max-")


def collapse(text: str, limit: int) -> str:
    return " ".join(text[: 50 * limit].split())[:limit]


def shown(invalid_url: str) -> str:
    text = hide_password(collapse(invalid_url, MAX_TEXT_LENGTH))
    return text.replace("\0", "\ufffd")  # SQLite's JSON functions would end the text there.


def title_of(tree: LexborHTMLParser) -> str | None:
    element = tree.css_first("title:not(svg title)")
    return (collapse(element.text(), MAX_TITLE_LENGTH) or None) if element else None


def link_text(node: LexborNode) -> str:
    if words := node.text().split(None, MAX_TEXT_LENGTH):
        return " ".join(words)[:MAX_TEXT_LENGTH]
    attributes = (node.css_first("img[alt]") or node).attributes
    label = attributes.get("alt") or attributes.get("aria-label") or attributes.get("title")
    return collapse(label or "", MAX_TEXT_LENGTH)


def header_directives(header: str, agent: str) -> set[str]:
    """Return the `X-Robots-Tag` rules for every robot, and those after our own name."""
    directives = set()
    addressee = agent
    for part in header.lower().split(","):
        name, colon, rest = part.strip().partition(":")
        if colon and " " not in name and not name.startswith(_DIRECTIVES_WITH_VALUES):
            addressee, part = name, rest
        if addressee in (agent, "*"):
            directives.update(part.split())
    return directives


def meta_directives(tree: LexborHTMLParser, agent: str) -> set[str]:
    directives = set()
    for node in tree.tags("meta"):
        if (node.attrs.get("name") or "").strip().lower() in ("robots", agent):
            directives.update(re.split(r"[\s,;]+", (node.attrs.get("content") or "").lower()))
    return directives


def anchors_of(tree: LexborHTMLParser) -> list[str]:
    ids = [node.id for node in tree.css("[id]")]
    ids += [node.attrs.get("name") for node in tree.css("a[name]")]
    return list(dict.fromkeys(filter(None, ids)))


def read_assets(tree: LexborHTMLParser, resolver: Resolver, facts: Facts) -> None:
    """Note what a browser would load for the page, and its canonical URL."""
    for node in tree.css("link, object, [src], [srcset], [poster]"):
        tag, get = node.tag, node.attributes.get
        if tag == "link" and not _ASSET_RELATIONS.search(relations := get("rel") or ""):
            if "canonical" in relations.lower().split() and facts.canonical is None:
                facts.canonical = _source_url(get("href"), resolver)
            continue
        for name in _ASSET_ATTRIBUTES.get(tag or "", ()):
            for source in _srcset(get(name)) if name == "srcset" else (get(name),):
                if (url := _source_url(source, resolver)) and url not in facts.assets:
                    alt = get("alt")
                    facts.assets[url] = (alt and collapse(alt, MAX_TEXT_LENGTH)) or f"<{tag}>"
                elif source and not url and resolver.absolute(source) == INVALID:
                    facts.invalid_assets[shown(source)] = f"<{tag}>"


def images_of(tree: LexborHTMLParser, resolver: Resolver) -> dict[str, str]:
    """Return one URL for each `<img>`: its `src`, or failing that what lazy loading would use."""
    images = {}
    for node in tree.tags("img"):
        get = node.attributes.get
        sources = [get("src"), get("data-src"), *_srcset(get("srcset"))]
        urls = (_source_url(source, resolver) for source in sources + _srcset(get("data-srcset")))
        if url := next(filter(None, urls), None):
            images[url] = "<img>"
    return images


def _srcset(value: str | None) -> list[str | None]:
    return _SRCSET_CANDIDATE.findall(value) if value else []


def _source_url(source: str | None, resolver: Resolver) -> str | None:
    if not source or source.lstrip()[:1] in ("", "#"):
        return None
    url = resolver.crawlable(source)
    return None if url in ("", INVALID) else url


def take_visible_text(tree: LexborHTMLParser) -> bytes:
    """Return what a reader sees, less white space. This strips the tree, so do it last."""
    for node in tree.css("script, style, [hidden]"):
        node.decompose(recursive=False)
    return tree.body.text().encode().translate(None, b" \t\n\r\f") if tree.body else b""


def digest_of(text: bytes) -> str | None:
    return hashlib.sha256(text).hexdigest()[:32] if text else None


def select_fields(html: str, rules: Iterable[FieldRule]) -> dict[str, FieldValue]:
    soup = make_soup(html)
    fields: dict[str, FieldValue] = {}
    for rule in rules:
        values = []
        for element in soup.css.iselect(rule.selector):
            if rule.attribute is None:
                values.append(element.get_text().strip())
            elif element.has_attr(rule.attribute):
                values.append(" ".join(element.get_attribute_list(rule.attribute)).strip())
            if values and not rule.many:
                break
        fields[rule.name] = values if rule.many else next(iter(values), None)
    return fields
