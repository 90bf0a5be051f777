"""What is broken: every reference of a crawl, matched with what became of its target."""

import re
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Literal, NamedTuple
from urllib.parse import unquote

from ..model.outcomes import Outcomes
from ..model.page import Kind, Page
from ..model.results import CheckResult, Finding, Skip, Source
from ..model.served import SourceFile, without_origin
from ..model.task import ALREADY_FETCHED, MAX_REDIRECTS
from ..model.urls import key_function, page_name, resolve, route_of
from ..model.verdicts import GONE, REFUSALS, Verdict, is_login_form, is_login_url
from .base import Sink

SKIP_ERRORS = {"robots": "barred by robots.txt", "private address": "a private address"}
SKIP_ERRORS["action"] = "not requested, since it may change something"
_CLOUDFLARE_MAIL = "/cdn-cgi/l/email-protection"  # A script turns it into a mailto: link.
_LINES = re.compile(r"L\d+(C\d+)?(-L?\d+(C\d+)?)?$")

FindingKind = Literal["link", "anchor", "asset"]
FindingVerdict = Literal["broken", "unverified"]


class Target(NamedTuple):
    """What became of a URL that something refers to."""

    url: str
    status: int | None = None
    verdict: FindingVerdict | None = None
    error: str | None = None
    redirect: str | None = None
    redirect_fragment: str | None = None
    anchors: frozenset[str] | None = None  # None if it isn't HTML.
    app_shell: bool = False
    forwards_to: Sequence[str] = ()
    is_off_site: bool = False
    is_login: bool = False
    source: SourceFile | None = None


class _Mention(NamedTuple):
    text: str = ""
    line: int | None = None
    times: int = 1
    other_texts: Sequence[str] = ()


class LinkAudit:
    """Takes what a crawl yields, and keeps only the references not yet known to be good."""

    extractors = ("references", "assets", "places", "listing")

    def __init__(self, dedupe: str) -> None:
        self.has_unseen_page = False  # One that failed, and may have had links.
        # By a finding's target and source, what the page's further links to it say.
        self.other_texts: dict[tuple[str, str], Sequence[str]] = {}
        self._key = key_function(dedupe)
        self.targets = Outcomes[Target](self._key)
        self._good: dict[str, Target] = {}  # Those with neither an error nor a redirect.
        self._markdown_files: set[str] = set()
        self._soft_404s: set[str] = set()
        self._listings: set[str] = set()
        self._order: dict[str | None, int] = {}  # Of the sources, to list them in crawl order.
        # By kind, URL and fragment, and then by source. A seed's source is None.
        self._pending: defaultdict[tuple[FindingKind, str, str], dict[str | None, _Mention]]
        self._pending = defaultdict(dict)

    def add(self, page: Page) -> None:
        if page.skip == ALREADY_FETCHED:
            return
        target, source, facts = _target(page), page.url, page.facts
        if facts.verdict == Verdict.NOT_FOUND:
            self._soft_404s.add(source)
        # No link leads to the answer to a POST, so it says nothing of the links to its URL.
        is_target = facts.method in (None, "HEAD") or page.parent is None
        counts = is_target and self.targets.add(target, any_spelling=page.kind is Kind.PAGE)
        if page.kind is Kind.RESOURCE:
            if facts.parsed or page.error:  # A page of another site, whose faults are its own.
                return
        else:
            self.has_unseen_page |= target.verdict is not None and page.status not in GONE
            if page.parent is None or page.parent not in self.targets:  # A seed, or from a sitemap.
                self._order.setdefault(page.parent, len(self._order))
                self._pending["link", source, ""].setdefault(page.parent, _Mention())
        if counts and target.verdict is None and target.redirect is None:
            self._good[source] = target
        self._order.setdefault(source, len(self._order))
        if facts.format == "markdown":
            self._markdown_files.add(source)
        if facts.is_listing:
            self._listings.add(source)
        links, good = page.links, self._good
        for number, fragment, text in facts.references:
            known = good.get(links[number])
            if known is None or (fragment and not _has_anchor(known, fragment)):
                self._refer("link", links[number], fragment, page, text)
        for url, text in facts.assets.items():
            if url not in good and url not in facts.guessed_assets:
                self._refer("asset", url, "", page, text)
        for url, role in facts.declared.items():
            if url not in good:
                self._refer("asset" if "image" in role else "link", url, "", page, role)
        self._refer_invalid("link", facts.invalid_links, page)
        self._refer_invalid("asset", facts.invalid_assets, page)

    def add_sitemaps(self, sitemaps: Iterable[Page]) -> None:
        """A site need not have a sitemap, but one that it names must work."""
        named: set[str] = set()
        for sitemap in sitemaps:
            url, facts = sitemap.url, sitemap.facts
            if facts.parsed or facts.names_sitemaps:
                named.update(facts.sitemaps)
            if sitemap.parent is not None:  # The search starts at robots.txt.
                self.targets.add(_target(sitemap), any_spelling=False)
            if url in named or (sitemap.depth == 1 and (sitemap.status or 0) >= 500):
                source = sitemap.parent if url in named else None
                self._order.setdefault(source, len(self._order))
                self._pending["link", url, ""].setdefault(source, _Mention("sitemap"))

    def add_unrequested(self, skip: Skip) -> None:
        target = Target(skip.url, verdict="unverified", error=SKIP_ERRORS[skip.reason])
        self.targets.add(target, any_spelling=False)

    def is_well(self, url: str) -> bool:
        """Whether a URL was requested and found well, with its anchor if it names one."""
        address = url.partition("#")[0] + route_of(url)
        fragment = url[len(address) + 1 :]
        end = self._follow(address)[0]
        if end is None or end.verdict or self._is_behind_login(address, end):
            return False
        return not fragment or self._lacking(end, fragment) is None

    def unchecked(self, kinds: Collection[FindingKind] = ("link", "asset")) -> set[str]:
        """Return what is referred to and was not asked for, being off-site or beyond a limit."""
        urls = {url for kind, url, _ in self._pending if kind in kinds}
        return {url for url in urls if self._follow(url)[0] is None}

    def findings(self) -> list[Finding]:
        """Return what is broken or unverified. The URLs of a served directory become paths."""
        found: dict[tuple[FindingKind, str], tuple[Target, dict[str | None, _Mention]]] = {}
        twins = self._twins()
        for (kind, target, fragment), sources in self._pending.items():
            if not (sources := {url: x for url, x in sources.items() if url not in twins}):
                continue
            end, redirect_fragment = self._follow(target)
            if end is None or _CLOUDFLARE_MAIL in target:
                continue
            # The relative links of one soft 404 only lead to the next.
            if end.url in self._soft_404s:
                sources = {url: x for url, x in sources.items() if url not in self._soft_404s}
                if not sources:
                    continue
            if end.verdict is None and self._is_behind_login(target, end):
                end = end._replace(verdict="unverified", error=Verdict.LOGIN.value)
            if end.verdict is None:
                wanted = fragment if redirect_fragment is None else redirect_fragment
                if not fragment or (lacking := self._lacking(end, wanted)) is None:
                    continue
                anchored = resolve(target, f"{route_of(target)}#{fragment}")
                kind, target = "anchor", anchored or target
                verdict: FindingVerdict = "unverified" if lacking.app_shell else "broken"
                end = lacking._replace(verdict=verdict, error=f"missing anchor #{wanted.strip()}")
            if self._key(end.url) != self._key(target.partition("#")[0] + route_of(target)):
                end = end._replace(error=f"{end.error} (after a redirect to {end.url})")
            merged = found.setdefault((kind, target), (end, {}))[1]
            for source, mention in sources.items():
                merged[source] = _together(merged[source], mention) if source in merged else mention
        return [
            Finding(
                without_origin(target),
                kind,
                end.verdict or "broken",
                end.status,
                end.error and without_origin(end.error),
                self._list(without_origin(target), mentions),
            )
            for (kind, target), (end, mentions) in found.items()
        ]

    def _is_behind_login(self, url: str, end: Target) -> bool:
        return end.is_login and self._key(end.url) != self._key(url) and not is_login_url(url)

    def _refer(self, kind: FindingKind, url: str, fragment: str, page: Page, text: str) -> None:
        key, facts = f"{url}#{fragment}" if fragment else url, page.facts
        line, times = facts.places.get(key, (None, 1))
        mention = _Mention(text, line, times, facts.later_texts.get(key, ()))
        mentions = self._pending[kind, url, fragment]
        first = mentions.setdefault(page.url, mention)
        if first.text != text:  # The same link, written another way.
            mentions[page.url] = _together(first, mention._replace(times=0))

    def _twins(self) -> set[str]:
        """A page's source has links that only its build mends. The page's own are checked."""
        good = self._good.values() if self._markdown_files else ()
        pages = {page_name(target.url) for target in good if target.anchors is not None}
        return {url for url in self._markdown_files if page_name(url) in pages}

    def _refer_invalid(self, kind: FindingKind, texts: Mapping[str, str], page: Page) -> None:
        for href, text in texts.items():
            target = Target(href, verdict="broken", error="not a valid URL")
            self.targets.add(target, any_spelling=False)
            self._refer(kind, href, "", page, text)

    def _follow(self, url: str) -> tuple[Target | None, str | None]:
        """Return where a URL's redirects end, and the last fragment that one of them set."""
        chain = self.targets.chain(url)
        if (end := chain.end) and end.redirect and not end.verdict:
            return Target(url, end.status, "broken", "redirect loop"), None
        fragments = (hop.redirect_fragment for hop in reversed(chain.hops))
        return end, next((fragment for fragment in fragments if fragment is not None), None)

    def _lacking(self, page: Target, fragment: str) -> Target | None:
        """Return the page at which a visitor ends up, if that lacks the anchor."""
        for _ in range(MAX_REDIRECTS):
            if _has_anchor(page, fragment):
                return None
            if not page.forwards_to:
                break
            onward, own_fragment = page.forwards_to
            end = self._follow(onward)[0]
            if end is None or end.verdict or own_fragment:  # That is the forwarding page's link.
                return None
            page = end
        return page

    def _list(self, target: str, mentions: dict[str | None, _Mention]) -> list[Source]:
        """An archive only repeats the link of a post, which is the page to mend and comes first."""
        urls = sorted(filter(None, mentions), key=lambda x: (x in self._listings, self._order[x]))
        sources = []
        for url in urls:
            text, line, times, other_texts = mentions[url]
            sources.append(Source(url=without_origin(url), text=text, line=line, count=times))
            if other_texts:
                self.other_texts[target, without_origin(url)] = other_texts
        return sources


class Checker(Sink, ABC):
    """The sink of a check. A report in the same run shows its result, and works out no other."""

    audit: LinkAudit
    is_new: Callable[[Finding], bool] | None = None  # With a baseline.
    directory_name: str | None = None

    @cached_property
    @abstractmethod
    def result(self) -> CheckResult: ...


def _together(a: _Mention, b: _Mention) -> _Mention:
    """Join two links of one page to the same dead target."""
    first = b if a.line and b.line and b.line < a.line else a
    texts = dict.fromkeys([a.text, *a.other_texts, b.text, *b.other_texts])
    del texts[first.text]
    return first._replace(times=a.times + b.times, other_texts=tuple(texts))


def verdict_of(page: Page) -> FindingVerdict | None:
    """Judge a request. It is "unverified" if the target may be there, though we couldn't see it."""
    if page.error is None:
        return None
    if page.facts.verdict != Verdict.PAGE and not page.facts.unanswered:
        is_own_outage = page.facts.verdict == Verdict.UNAVAILABLE and page.kind is Kind.PAGE
        is_broken = is_own_outage or page.facts.verdict == Verdict.NOT_FOUND
        return "broken" if is_broken else "unverified"
    was_unreadable = 200 <= (page.status or 0) < 300  # Too large, say.
    leaves_web = not (page.redirect or "http").startswith("http")
    is_unseen = leaves_web or page.facts.unanswered or page.status in REFUSALS or was_unreadable
    return "unverified" if is_unseen else "broken"


def _target(page: Page) -> Target:
    facts = page.facts
    return Target(
        page.url,
        page.status,
        "unverified" if page.skip else verdict_of(page),
        SKIP_ERRORS[page.skip] if page.skip else page.error,
        page.redirect,
        facts.redirect_fragment,
        frozenset(facts.anchors) if facts.is_html else None,
        facts.app_shell,
        facts.forwards_to,
        page.kind is Kind.RESOURCE,
        is_login_form(page),
        SourceFile.of(facts),
    )


def _has_anchor(page: Target, fragment: str) -> bool:
    """https://html.spec.whatwg.org/#find-a-potential-indicated-element"""
    if page.source:
        return page.source.has(fragment)
    if page.anchors is None or fragment in page.anchors:
        return True
    escaped = (resolve(page.url, f"#{fragment}") or "").partition("#")[2]
    escaped = escaped.partition(":~:")[0]  # The rest is a text fragment.
    name = unquote(escaped)
    if escaped in page.anchors or name in page.anchors or name.lower() in ("", "top"):
        return True
    # Code hosts prefix the ids in what users write, and a script finds those and the lines.
    prefixed = f"user-content-{name}", f"user-content-{name.lower()}"
    if page.is_off_site and (not page.anchors.isdisjoint(prefixed) or _LINES.match(name)):
        return True
    return bool(re.match("[/!]", name))  # A hash route, which a script interprets.
