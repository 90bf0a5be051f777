"""What is broken: every reference of a crawl, matched with what became of its target."""

import re
from collections import defaultdict
from typing import Literal, NamedTuple
from urllib.parse import unquote

from ..page import Finding, Page, Source
from ..task import ALREADY_FETCHED, MAX_REDIRECTS, Kind
from ..web.urls import key_function, resolve

_REFUSALS = (401, 403, 407, 429, 999)  # 999 is what some sites answer robots with.
_SKIP_ERRORS = {"robots": "barred by robots.txt", "private address": "a private address"}

FindingKind = Literal["link", "anchor", "asset"]
Verdict = Literal["broken", "unverified"]


class Outcome(NamedTuple):
    url: str
    status: int | None = None
    verdict: Verdict | None = None
    error: str | None = None
    redirect: str | None = None
    redirect_fragment: str | None = None
    anchors: frozenset[str] | None = None  # None if it isn't HTML.
    app_shell: bool = False


class LinkAudit:
    """Takes what a crawl yields, and keeps only the references not yet known to be good."""

    def __init__(self, dedupe: str) -> None:
        self._key = key_function(dedupe)
        self._outcomes: dict[str, Outcome] = {}
        self._rows_by_key: dict[str, Outcome] = {}
        self._places: dict[str | None, int] = {}  # Of the sources, to list them in crawl order.
        # (kind, URL, fragment): {source: text}. A seed's source is None.
        self._open: dict[tuple[FindingKind, str, str], dict[str | None, str]] = defaultdict(dict)

    def add(self, kind: Kind, page: Page) -> None:
        if page.facts.skip == ALREADY_FETCHED:
            return
        if kind is Kind.RESOURCE:
            self._outcomes.setdefault(page.url, _outcome(page))
            return
        self._outcomes[page.url] = self._rows_by_key[self._key(page.url)] = _outcome(page)
        if page.parent is None or page.parent not in self._outcomes:  # A seed, or from a sitemap.
            self._refer("link", page.url, "", page.parent, "")
        for number, fragment, text in page.facts.references:
            self._refer("link", page.links[number], fragment, page.url, text)
        for url, text in page.facts.assets.items():
            self._refer("asset", url, "", page.url, text)
        self._refer_invalid("link", page.facts.invalid_links, page.url)
        self._refer_invalid("asset", page.facts.invalid_assets, page.url)

    def findings(self) -> list[Finding]:
        found: dict[tuple[FindingKind, str], tuple[Outcome, dict[str | None, str]]] = {}
        for (kind, target, fragment), sources in self._open.items():
            end, redirect_fragment = self._follow(target)
            if end is None:  # Out of scope, or beyond a limit.
                continue
            if end.verdict is None:
                wanted = fragment if redirect_fragment is None else redirect_fragment
                if not fragment or _has_anchor(end, wanted):
                    continue
                kind, target = "anchor", resolve(target, f"#{fragment}") or target
                verdict: Verdict = "unverified" if end.app_shell else "broken"
                end = end._replace(verdict=verdict, error=f"missing anchor #{wanted.strip()}")
            if end.url != target.partition("#")[0] and self._key(end.url) != self._key(target):
                end = end._replace(error=f"{end.error} (after a redirect to {end.url})")
            merged = found.setdefault((kind, target), (end, {}))[1]
            merged.update(sources | merged)
        return [
            Finding(target, kind, end.verdict or "broken", end.status, end.error, self._list(texts))
            for (kind, target), (end, texts) in found.items()
        ]

    def _refer(
        self, kind: FindingKind, url: str, fragment: str, source: str | None, text: str
    ) -> None:
        known = self._outcomes.get(url)
        is_good = known is not None and known.verdict is None and known.redirect is None
        if not is_good or (fragment and known and not _has_anchor(known, fragment)):
            self._open[kind, url, fragment].setdefault(source, text)
            self._places.setdefault(source, len(self._places))

    def _refer_invalid(self, kind: FindingKind, texts: dict[str, str], source: str) -> None:
        for href, text in texts.items():
            self._outcomes[href] = Outcome(href, verdict="broken", error="not a valid URL")
            self._refer(kind, href, "", source, text)

    def _follow(self, url: str) -> tuple[Outcome | None, str | None]:
        """Return where a URL's redirects end, and the last fragment that one of them set."""
        fragment = None
        target = url
        for _ in range(MAX_REDIRECTS + 1):
            outcome = self._outcomes.get(target) or self._rows_by_key.get(self._key(target))
            if outcome is None or outcome.verdict or outcome.redirect is None:
                return outcome, fragment
            target = outcome.redirect
            fragment = fragment if outcome.redirect_fragment is None else outcome.redirect_fragment
        return Outcome(url, outcome and outcome.status, "broken", "redirect loop"), None

    def _list(self, texts: dict[str | None, str]) -> list[Source]:
        in_order = sorted(texts, key=self._places.__getitem__)
        return [Source(url=source, text=texts[source]) for source in in_order if source]


def _outcome(page: Page) -> Outcome:
    facts = page.facts
    error = _SKIP_ERRORS[facts.skip] if facts.skip else page.error
    # The target is there, or may be, but we couldn't see it: too large, say, or not http(s).
    is_unseen = facts.skip or facts.unanswered or page.status in _REFUSALS
    is_unseen = is_unseen or 200 <= (page.status or 0) < 300
    is_unseen = is_unseen or not (page.redirect or "http").startswith("http")
    return Outcome(
        page.url,
        page.status,
        None if error is None else "unverified" if is_unseen else "broken",
        error,
        page.redirect,
        facts.redirect_fragment,
        frozenset(facts.anchors) if facts.parsed else None,
        facts.app_shell,
    )


def _has_anchor(page: Outcome, fragment: str) -> bool:
    """https://html.spec.whatwg.org/#find-a-potential-indicated-element"""
    if page.anchors is None or fragment in page.anchors:
        return True
    escaped = (resolve(page.url, f"#{fragment}") or "").partition("#")[2]
    escaped = escaped.partition(":~:")[0]  # The rest is a text fragment.
    name = unquote(escaped)
    if escaped in page.anchors or name in page.anchors or name.lower() in ("", "top"):
        return True
    return bool(re.match("[/!]", name))  # A hash route, which a script interprets.
