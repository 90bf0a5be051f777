"""What a page tells robots, read as Google documents it: `noindex`, `nofollow`, a canonical URL."""

import re
import time
from collections.abc import Collection, Iterable
from datetime import UTC, datetime

import turbohtml
from turbohtml import Element

from ..model.facts import Facts
from ..model.headers import header_links
from ..net.dates import timestamp
from ..read.assets import source_url
from ..read.html import HtmlDocument
from ..read.links import forwarding_target
from ..read.resolver import INVALID

# Its `noindex` counts, since that is about search results. Its `nofollow` is no order to us.
_SEARCH_ENGINE = "googlebot"
_HAVE_VALUES = ("unavailable_after", "max-")
_WITH_VALUE = re.compile(r"max-[\w-]+\s*[:=]\s*[\w-]+")
_EXPIRY = re.compile(r"unavailable_after\s*:\s*((?:[a-z]+,)?[^,]+)")
_OF_ALTERNATES = ("hreflang", "lang", "media", "type")  # With one of these, a link is no canonical.
_HEAD_END = re.compile(r"</head|<body|\Z", re.IGNORECASE)

Rules = list[tuple[str, str]]  # A robot's name or "*", and what it is told.


def extract_directives(document: HtmlDocument) -> None:
    agent, rules = document.plan.options.robot_name, []
    has_refresh = "refresh" in document.body.headers
    for meta in document.dom.tags("meta"):
        name = (meta.attr("name") or "").strip().lower()
        if name and name in ("robots", _SEARCH_ENGINE, agent):
            rules.append(("*" if name == "robots" else name, (meta.attr("content") or "").lower()))
        elif (meta.attr("http-equiv") or "").lower() == "refresh":
            has_refresh |= not meta.closest("noscript")  # Search engines run scripts.
    facts, tags = document.facts, _note_rules(document.facts, rules, agent)
    if tags := tags + ["canonical"] * _note_canonical(document):
        facts.robots_tags = tags
    if has_refresh and (
        target := forwarding_target(document.dom, document.body.headers.get("refresh"))
    ):
        facts.refreshes = document.resolver.crawlable(target) != document.body.url


def note_robots_header(facts: Facts, headers: Iterable[str], agent: str) -> None:
    """Read `X-Robots-Tag`, where a robot's name holds for the rest of its line."""
    rules: Rules = []
    for header in headers:
        rules.append(("*", ""))
        for part in header.lower().split(","):
            name, colon, rest = part.strip().partition(":")
            if colon and " " not in name and not name.startswith(_HAVE_VALUES):
                rules.append((name, rest))
            else:
                rules[-1] = rules[-1][0], f"{rules[-1][1]},{part}"
    _note_rules(facts, rules, agent)


def header_canonical(header: str, url: str, ignore_params: Collection[str]) -> str | None:
    """Read `Link`, which is how a PDF names its canonical URL. Two that differ cancel out."""
    urls = _in_header(header, url, ignore_params)
    return urls[0] if len(set(urls)) == 1 else None


def _in_header(header: str, url: str, ignore_params: Collection[str]) -> list[str]:
    if "canonical" not in header.lower():
        return []
    return [
        link.url
        for link in header_links(header, url, ignore_params)
        if "canonical" in link.relations and link.parameters.keys().isdisjoint(_OF_ALTERNATES)
    ]


def _note_canonical(document: HtmlDocument) -> bool:
    """Weigh the markup's canonical links against the header's. Return whether they decide."""
    links = list(document.dom.select("link[rel~=canonical i]"))
    if not links:
        return False
    urls, ignored = [], None
    usable = _in_head(links, document.dom.html)
    if len(usable) < len(links):
        ignored = "It is outside <head>, or after an element that ends <head>"
    for link in usable:
        url = source_url(link.attr("href") or "", document.resolver)
        if name := next((name for name in _OF_ALTERNATES if link.attr(name) is not None), None):
            ignored = f"It has the attribute {name}"
        elif url not in ("", INVALID):
            urls.append(url)
    body, ignore_params = document.body, document.plan.options.ignore_params
    in_header = _in_header(body.headers.get("link", ""), body.url, ignore_params)
    if len({*urls, *in_header}) > 1:
        document.facts.canonical = None
        document.facts.ignored_canonical = "The page names several that differ"
    elif urls:
        document.facts.canonical = urls[0]
    elif not in_header:
        document.facts.ignored_canonical = ignored
    return bool(urls) or len(set(in_header)) > 1


def _in_head(links: list[Element], html: str) -> list[Element]:
    """In our tree an image inside `<noscript>` ends the head. In a browser's it does not."""
    if all(link.closest("head") for link in links):
        return links
    end = _HEAD_END.search(html)
    tree = turbohtml.parse(html[: end and end.start()], scripting=True)
    return tree.select("head link[rel~=canonical i]")


def _note_rules(facts: Facts, rules: Rules, agent: str) -> list[str]:
    """Return the names of the facts that the rules have set."""
    for robot, text in rules:
        # The `none` of `max-image-preview: none` is that rule's value, and no rule itself.
        words = set(re.split(r"[\s,;]+", _WITH_VALUE.sub(" ", text)))
        is_hidden = words & {"noindex", "none"} or any(map(_is_past, _EXPIRY.findall(text)))
        if robot in ("*", agent, _SEARCH_ENGINE) and is_hidden:
            facts.noindex = True
        if robot in ("*", agent) and words & {"nofollow", "none"}:
            facts.nofollow = True
    return ["noindex"] * facts.noindex + ["nofollow"] * facts.nofollow


def _is_past(date: str) -> bool:
    try:
        moment = datetime.fromisoformat(date.strip().upper())
    except ValueError:
        return (timestamp(date) or float("inf")) < time.time()
    return moment.replace(tzinfo=moment.tzinfo or UTC) < datetime.now(UTC)
