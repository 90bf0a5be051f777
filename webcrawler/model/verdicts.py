"""What a response really is, whatever its status says."""

import re
from collections import Counter
from collections.abc import Iterable
from enum import StrEnum

from .facts import Facts, Sketch
from .page import Page
from .urls import host_of
from .vocabulary import phrases

GONE = (404, 410)  # The only failures that say for certain what is no longer there.
REFUSALS = (401, 403, 407, 429, 999)  # 999 is what some sites answer robots with.
_LOGIN_URL = re.compile(
    r"(log|sign)[-_]?(in|on)(?![a-z])|/(sso|oauth2?|openid-connect|sessions?/new)\b"
    r"|(forgot|lost|reset)[-_]?password|password[-_/]?(reset|new)"
    r"|[?&](client_id|SAMLRequest)=",  # OAuth and SAML, on any sign-on service.
    re.IGNORECASE,
)
_TITLE_PARTS = re.compile(r"\s[-–—·•»/]+\s|\||::")
_APOLOGY = re.compile(r"^((oops|whoops|sorry|error|404) )+|( error| 404)+$")
SUBSTANTIAL_TEXT = 30  # Words.
# What a page that is not the one asked for still has: its links, and the evidence against it.
_KEPT_FACTS = ["seconds", "size", "rendered", "looks_like", "gist", "is_dead_end"]
_LINK_FACTS = ["references", "places", "nofollow", "has_choice", "chosen_links"]
_LINK_FACTS += ["acting_links", "controls", "offers_sign_out", "has_token"]


class Verdict(StrEnum):
    """An error row's message begins with the value, which is also what a state file stores."""

    PAGE = "page"
    NOT_FOUND = "soft 404"
    LOGIN = "login required"
    BLOCKED = "blocked"
    UNAVAILABLE = "unavailable"
    SHELL = "needs a browser"


def rejected(page: Page, verdict: Verdict, evidence: str) -> Page:
    """Return the error row for a response that is not the page asked for.

    It keeps no content. The guess may be wrong, so all but a challenge keep their links.
    """
    has_links, facts = verdict is not Verdict.BLOCKED, Facts()
    for name in _KEPT_FACTS + _LINK_FACTS * has_links:
        setattr(facts, name, getattr(page.facts, name))
    facts.verdict, links = verdict, page.links if has_links else []
    error = f"{verdict}: {evidence}"
    return page.replace(error=error, redirect=None, links=links, fields={}, items=[], facts=facts)


def has_lost_its_text(page: Page, old_title: str | None, old_words: int) -> bool:
    """An edit seldom takes a page's template, its title and most of its text, all at once."""
    if not page.facts.lacks_template or (old_title or None) == page.title:
        return False
    words = len((page.facts.gist or "").split())
    return old_words >= max(SUBSTANTIAL_TEXT, 2 * words)


def says_not_found(title: str | None, heading: str | None) -> bool:
    """A whole heading or part of the title must say so. An article about 404s has a longer one."""
    for text in (heading or "", *_TITLE_PARTS.split(title or "")):
        words = re.sub(r"[\W_]+", " ", text[:200].lower()).strip()
        if any(map(phrases("not_found").fullmatch, (words, _APOLOGY.sub("", words)))):
            return True
    return False


def is_login_url(url: str) -> bool:
    return bool(_LOGIN_URL.search(url, url.find("/", 8)))


def is_login_form(page: Page) -> bool:
    """Whether it is little but a login form. A redirect to it then shows a page to be closed."""
    return not page.error and Verdict.LOGIN in (page.facts.verdict, page.facts.looks_like)


def links_into_site(url: str, links: Iterable[str]) -> set[str]:
    """Return the links of the page at `url` that lead to other pages of its host."""
    host = host_of(url)
    return {link for link in links if host in link and host_of(link) == host} - {url}


class Visibility:
    """Takes a crawl's rows, and counts the requested pages that it did not get to see."""

    def __init__(self) -> None:
        self.rows = 0  # Without redirects.
        self._unseen: Counter[str] = Counter()  # By verdict.
        self._refused = 0
        self._bare: Counter[int] = Counter()  # Pages outside the template, by what they show.
        self._redirects: Counter[str] = Counter()  # By target, without its query.
        self._login_pages: set[str] = set()
        self._login_rows: Counter[str] = Counter()  # Forms, by URL without its query.

    def add(self, page: Page) -> None:
        verdict = page.facts.verdict
        if page.redirect:
            target = page.redirect.partition("?")[0]
            self._redirects[target] += 1
            if is_login_url(page.redirect) and not is_login_url(page.url):
                self._login_pages.add(target)
            return
        self.rows += 1
        if is_login_form(page):
            self._login_pages.add(address := page.url.partition("?")[0])
            self._login_rows[address] += verdict == Verdict.LOGIN
        elif verdict not in (Verdict.PAGE, Verdict.NOT_FOUND) and page.error:
            self._unseen[verdict] += 1
        elif page.status in REFUSALS:
            self._refused += 1
        elif page.facts.lacks_template and page.facts.sketch and "?" not in page.url:
            shown = Sketch(*page.facts.sketch)
            self._bare[hash((shown.text, *shown.numbers, *shown.positions, *shown.files))] += 1

    def why_mostly_unseen(self, *, counts_refusals: bool = False) -> str | None:
        """Any site has pages that a stranger may not see, so only a check counts those."""
        unseen, total = self._unseen.copy(), self.rows
        if counts_refusals:
            sent_to_login = sum(self._redirects[url] for url in self._login_pages)
            # A form to which nothing redirects stands in a page's place, unless its URL says so.
            sent_to_login += sum(
                count
                for url, count in self._login_rows.items()
                if not self._redirects[url] and not is_login_url(url)
            )
            unseen.update({Verdict.BLOCKED: self._refused, Verdict.LOGIN: sent_to_login})
            if (alike := max(self._bare.values(), default=0)) > 2:  # A notice, in any language.
                unseen[Verdict.UNAVAILABLE] += alike
            total += sent_to_login - self._login_rows.total()
        else:
            del unseen[Verdict.LOGIN]
        if 2 * unseen.total() <= total:
            return None
        causes = ", ".join(f"{cause}: {count:,}" for cause, count in (+unseen).most_common())
        return f"{unseen.total():,} of {total:,} pages could not be seen ({causes})"
