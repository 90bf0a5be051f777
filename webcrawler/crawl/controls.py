"""What a crawl with credentials remembers about controls, from one page to the next.

The rules and their reasons are in `extract/controls.py`. Under them lies a net, for a link that
repeats on each record and that they let through: the first goes alone, and shows what it does.
Such a crawl never runs ahead of the cursor, so this sees each page before its links.
"""

from collections.abc import Callable
from http import HTTPStatus

from ..extract import controls as rules
from ..extract.controls import URL_RULES, Outcome
from ..model.actions import back_office_of, shape_of
from ..model.page import Page
from ..model.task import TEMPORARY_REDIRECTS
from ..model.urls import origin_of
from ..model.verdicts import is_login_url

_MOST_UNCLEAR = 5  # After so many answers that show nothing, links no longer go alone.


class Controls:
    def __init__(self, has_session: bool, note: Callable[[str], None]) -> None:
        self._has_session = has_session
        self._note = note
        self._seed_scripts: set[str] = set()  # The seeds, without their queries.
        self._open_offices: set[str | None] = set()
        self._control_shapes: set[str] = set()
        self._doubts: dict[str, str] = {}  # Each URL with its reason.
        self._first_with_caption: dict[str, str] = {}
        # The net. A pattern is a label and the outline of its URLs.
        self._known: set[str] = set()  # The pages so far, and their links.
        self._patterns: dict[str, str] = {}  # By URL, until the cursor passes it.
        self._first_of_pattern: dict[str, str] = {}
        self._unclear: dict[str, int] = {}  # How many answers of a pattern showed nothing.
        self._acts: dict[str, bool] = {}  # By pattern, once one of its links has shown it.
        self._notes: dict[str, str] = {}  # By pattern, until a second link of it is held back.

    def add_seed(self, url: str) -> None:
        """Take a seed, or where a seed's redirects end."""
        self._seed_scripts.add(url.partition("?")[0])
        self._open_offices.add(back_office_of(url))

    def reason_against(self, url: str) -> str | None:
        """Judge a link, a redirect's target or an asset, by its URL and by the pages so far."""
        # A seed's own path is fair whatever it is called, so that its listing can be paged.
        address, _, query = url.partition("?")
        for rule in (rule for rule in URL_RULES if self._has_session or not rule.needs_session):
            is_own = rule.needs_session and address in self._seed_scripts
            is_open = rule.reason == rules.BACK_OFFICE and back_office_of(url) in self._open_offices
            if not is_open and rule.fits(f"{origin_of(url)}/?{query}" if is_own else url):
                return rule.reason
        if self.has_shown_to_act(url):
            return rules.FIRST_ACTED
        is_like_control = shape_of(url) in self._control_shapes
        return self._doubts.get(url) or (rules.LIKE_A_CONTROL if is_like_control else None)

    def refused_on(self, page: Page) -> dict[str, str]:
        """Take the next page in order. Return the links not to follow from it, with the reasons."""
        facts, controls = page.facts, page.facts.controls
        self._learn_from(page)
        self._has_session |= facts.offers_sign_out or facts.has_token
        # An earlier release stored only a list.
        self._doubts |= dict.fromkeys(facts.acting_links, "an earlier run took it for a control")
        judged = controls.get("in_session" if self._has_session else "behind_password")
        for url, (outcome, reason) in (judged or {}).items():
            if outcome == Outcome.FOLLOW:
                self._doubts.pop(url, None)
            else:
                self._doubts[url] = reason
            if outcome == Outcome.SKIP:
                self._control_shapes.add(shape_of(url))
        for url, caption in controls.get("captions", {}).items() if self._has_session else ():
            if self._first_with_caption.setdefault(caption, url) != url:
                self._doubts.setdefault(url, rules.ON_EACH_RECORD)
        for url, pattern in controls.get("labels", {}).items():
            if self._acts.get(pattern, True) and url not in self._known:
                self._patterns[url] = pattern
                self._first_of_pattern.setdefault(pattern, url)
        self._known.update(page.links, [page.url])
        return {url: reason for url in page.links if (reason := self.reason_against(url))}

    def must_wait(self, url: str) -> bool:
        """Whether an earlier link of the same pattern has yet to show what it does."""
        pattern = self._patterns.get(url)
        if pattern is None or pattern in self._acts:
            return False
        return self._first_of_pattern[pattern] != url

    def has_shown_to_act(self, url: str) -> bool:
        pattern = self._patterns.get(url, "")
        if note := self._notes.pop(pattern, None):
            self._note(note)
        return self._acts.get(pattern, False)

    def _learn_from(self, page: Page) -> None:
        pattern = self._patterns.pop(page.url, None)
        if pattern is None or pattern in self._acts or page.skip:
            return
        target = page.redirect if page.status in TEMPORARY_REDIRECTS else None
        if page.facts.refreshes and len(page.links) == 1:  # "Done. You are being taken back."
            target = page.links[0]
        if page.status == HTTPStatus.NO_CONTENT:  # A browser stays where it was.
            target = page.parent
        # It may add a message to the URL. A login page means that the record is closed to us.
        spellings = {target, target.partition("?")[0]} - {page.url} if target else set()
        leads_back = any(url in self._known and not is_login_url(url) for url in spellings)
        unclear = self._unclear.get(pattern, 0)
        if (page.error or target) and not leads_back and unclear < _MOST_UNCLEAR:
            self._unclear[pattern] = unclear + 1  # It failed, or led on, perhaps to a cart.
            return
        self._acts[pattern] = leads_back or page.facts.only_confirms
        if self._acts[pattern]:
            what = "only led back to a known page" if leads_back else "only asked to confirm"
            note = f"{page.url} {what}, so it may act. No other link like it was requested."
            self._notes[pattern] = note
