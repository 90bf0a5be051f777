"""What is broken: every reference of a crawl, matched with what became of its target."""

import re
from collections import defaultdict
from collections.abc import Mapping
from typing import Literal, NamedTuple
from urllib.parse import unquote

from ..page import Finding, Page, Source
from ..records import Kind
from ..task import ALREADY_FETCHED, MAX_REDIRECTS
from ..urls import key_function, resolve

_REFUSALS = (401, 403, 407, 429, 999)  # 999 is what some sites answer robots with.
_SKIP_ERRORS = {"robots": "barred by robots.txt", "private address": "a private address"}

FindingKind = Literal["link", "anchor", "asset"]
Verdict = Literal["broken", "unverified"]


class Target(NamedTuple):
    """What became of a URL that something refers to."""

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
        self._targets: dict[str, Target] = {}
        self._rows_by_key: dict[str, Target] = {}
        self._places: dict[str | None, int] = {}  # Of the sources, to list them in crawl order.
        # (kind, URL, fragment): {source: text}. A seed's source is None.
        self._open: dict[tuple[FindingKind, str, str], dict[str | None, str]] = defaultdict(dict)

    def add(self, page: Page) -> None:
        if page.outcome.skip == ALREADY_FETCHED:
            return
        if page.outcome.kind is Kind.RESOURCE:
            self._targets.setdefault(page.url, _target(page))
            return
        self._targets[page.url] = self._rows_by_key[self._key(page.url)] = _target(page)
        if page.parent is None or page.parent not in self._targets:  # A seed, or from a sitemap.
            self._refer("link", page.url, "", page.parent, "")
        for number, fragment, text in page.references.links:
            self._refer("link", page.links[number], fragment, page.url, text)
        for url, text in page.references.assets.items():
            self._refer("asset", url, "", page.url, text)
        self._refer_invalid("link", page.leads.invalid_links, page.url)
        self._refer_invalid("asset", page.references.invalid_assets, page.url)

    def target(self, url: str) -> Target | None:
        """Return what became of a URL, if it was asked for."""
        return self._targets.get(url)

    def findings(self) -> list[Finding]:
        found: dict[tuple[FindingKind, str], tuple[Target, dict[str | None, str]]] = {}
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
        known = self._targets.get(url)
        is_good = known is not None and known.verdict is None and known.redirect is None
        if not is_good or (fragment and known and not _has_anchor(known, fragment)):
            self._open[kind, url, fragment].setdefault(source, text)
            self._places.setdefault(source, len(self._places))

    def _refer_invalid(self, kind: FindingKind, texts: Mapping[str, str], source: str) -> None:
        for href, text in texts.items():
            self._targets[href] = Target(href, verdict="broken", error="not a valid URL")
            self._refer(kind, href, "", source, text)

    def _follow(self, url: str) -> tuple[Target | None, str | None]:
        """Return where a URL's redirects end, and the last fragment that one of them set."""
        fragment = None
        target = url
        for _ in range(MAX_REDIRECTS + 1):
            known = self._targets.get(target) or self._rows_by_key.get(self._key(target))
            if known is None or known.verdict or known.redirect is None:
                return known, fragment
            target = known.redirect
            fragment = fragment if known.redirect_fragment is None else known.redirect_fragment
        return Target(url, known and known.status, "broken", "redirect loop"), None

    def _list(self, texts: dict[str | None, str]) -> list[Source]:
        in_order = sorted(texts, key=self._places.__getitem__)
        return [
            Source(url=source, text=texts[source], line=None, count=1)
            for source in in_order
            if source
        ]


def _target(page: Page) -> Target:
    outcome = page.outcome
    error = _SKIP_ERRORS[outcome.skip] if outcome.skip else page.error
    # The target is there, or may be, but we couldn't see it: too large, say, or not http(s).
    is_unseen = outcome.skip or outcome.unanswered or page.status in _REFUSALS
    is_unseen = is_unseen or 200 <= (page.status or 0) < 300
    is_unseen = is_unseen or not (page.redirect or "http").startswith("http")
    return Target(
        page.url,
        page.status,
        None if error is None else "unverified" if is_unseen else "broken",
        error,
        page.redirect,
        outcome.redirect_fragment,
        frozenset(page.references.anchors) if page.content.parsed else None,
        page.content.app_shell,
    )


def _has_anchor(page: Target, fragment: str) -> bool:
    """https://html.spec.whatwg.org/#find-a-potential-indicated-element"""
    if page.anchors is None or fragment in page.anchors:
        return True
    escaped = (resolve(page.url, f"#{fragment}") or "").partition("#")[2]
    escaped = escaped.partition(":~:")[0]  # The rest is a text fragment.
    name = unquote(escaped)
    if escaped in page.anchors or name in page.anchors or name.lower() in ("", "top"):
        return True
    return bool(re.match("[/!]", name))  # A hash route, which a script interprets.
