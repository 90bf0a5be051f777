"""What a page refers to and where, and what can be referred to in it."""

from collections import Counter, defaultdict

from ..model.headers import header_links
from ..read.asset_files import Asset, Use, note_assets, places_of
from ..read.assets import images_of
from ..read.html import HtmlDocument
from ..read.links import forwarding_target, link_text, shown
from ..read.resolver import INVALID


def extract_references(document: HtmlDocument) -> None:
    dom = document.dom
    numbers = {url: number for number, url in enumerate(document.links)}
    anchors = {element.attr("id"): None for element in dom.select("[id]")}
    anchors |= {element.attr("name"): None for element in dom.select("a[name]")}
    facts = document.facts
    facts.anchors = list(filter(None, anchors))
    facts.references = [
        (numbers[url], document.anchor_in(href), link_text(element))
        for href, url, element in document.mentions()
        if url in numbers
    ]
    if target := forwarding_target(dom, document.body.headers.get("refresh")):
        facts.forwards_to = document.resolver.crawlable(target), target.partition("#")[2]


def extract_assets(document: HtmlDocument) -> None:
    assets, body = list(document.assets), document.body
    ignore_params = document.plan.options.ignore_params
    for link in header_links(body.headers.get("link", ""), body.url, ignore_params):
        if link.hreflang or "canonical" in link.relations:
            role = "hreflang" if link.hreflang else "canonical"
            assets.append(Asset(Use.DECLARED, link.url, role, None))
    note_assets(document.facts, assets)


def extract_images(document: HtmlDocument) -> None:
    document.facts.images = list(images_of(document.dom, document.resolver))


def extract_places(document: HtmlDocument) -> None:
    places, counts = places_of(document.assets), Counter(document.written_links[0])
    texts: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for href, element in document.dom.budget.each(zip(*document.written_links, strict=True)):
        if counts[href] > 1:
            texts[href][link_text(element)] = None
    later_texts: dict[str, list[str]] = {}
    for href, url, element in document.mentions():
        if url:
            fragment = document.anchor_in(href)
            key = shown(href) if url == INVALID else f"{url}#{fragment}" if fragment else url
            places.add(key, element.source_line, counts[href])
            if len(texts.get(href, ())) > 1:
                later_texts.setdefault(key, []).extend(list(texts[href])[1:])
    document.facts.places, document.facts.later_texts = places, later_texts
