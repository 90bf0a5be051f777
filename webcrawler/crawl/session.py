"""Keeping a logged-in crawl logged in, and noticing when it no longer is.

A page that turns us away may only need other rights. So before its answer counts, pages that
were open to us are asked for again. If they turn us away too, the session has expired.
"""

import time
from collections import deque
from collections.abc import Callable

from ..config.plan import Plan
from ..model.errors import LoginError
from ..model.log import log
from ..model.page import Page
from ..model.task import NEVER, TEMPORARY_REDIRECTS, Attempt, Task
from ..model.urls import host_of, path_of
from ..model.verdicts import Verdict, is_login_form, is_login_url
from ..net.client import Client
from ..net.cookies import Cookies
from .second_looks import SecondLooks

MAX_FUTILE_LOGINS = 2  # In a row, of those that did not open the page that they were for.
USUAL_AFTER = 5  # Pages in a row that offer to sign out, after which one that doesn't is odd.


class SessionKeeper:
    """`once_open(url)` gives other pages that were open to an earlier run. `queue` takes probes."""

    def __init__(
        self,
        plan: Plan,
        cookies: Cookies,
        once_open: Callable[[str], list[Page]],
        queue: Callable[[Task], None],
    ) -> None:
        self.looks = SecondLooks(queue)
        self.logged_in_at = NEVER
        options = self._options = plan.options
        self._cookies = cookies
        self._once_open = once_open
        urls = [*plan.seeds, options.login] if options.login else plan.seeds
        self._hosts = set(map(host_of, urls))
        self._client = Client(Plan(urls, options))  # For the login form.
        self._witnesses: deque[Page] = deque(maxlen=2)  # The last pages that were open to us.
        self._offers_in_a_row = self._futile_logins = 0
        self._logged_in_for: str | None = None
        self._proven_at = NEVER  # When the session was last seen to hold.
        self._asked_at: float | None = None  # When the check that is under way began.

    def close(self) -> None:
        self._client.close()

    def log_in(self) -> None:
        from ..fetch.login import log_in

        log_in(self._client, self._cookies, self._options, self._hosts)
        self.logged_in_at = time.monotonic()

    def accepts(self, attempt: Attempt, is_seed: bool) -> bool | None:
        """Return False if the page must be asked for again. Raise `LoginError` if it can't be.

        None means that witnesses are being asked for. Call again, with the same attempt.
        """
        page = attempt.page
        if attempt.started == NEVER or host_of(page.url) not in self._hosts:
            return True
        is_shut = self._turns_away(page)
        is_open = not is_shut and page.facts.is_html and page.error is None
        lacks_offer = is_open and not page.facts.offers_sign_out
        if is_shut or _is_diverted(page) or (lacks_offer and self._offers_in_a_row >= USUAL_AFTER):
            if attempt.started < self.logged_in_at:
                return False
            if not (holds := self._holds(page, attempt.started, is_shut, is_seed)):
                return holds
        if page.url == self._logged_in_for and not is_shut:
            self._futile_logins = 0
        if is_open and not self._is_login(page.url) and not page.facts.key:
            self._witnesses.append(page)
            self._offers_in_a_row = self._offers_in_a_row + 1 if page.facts.offers_sign_out else 0
        return True

    def _holds(self, page: Page, started: float, is_shut: bool, is_seed: bool) -> bool | None:
        """Return True if the session still holds, and False if it has been renewed."""
        if started + (page.facts.seconds or 0) < self._proven_at:
            return True
        witnesses = list(self._witnesses)
        telling = [witness for witness in witnesses if witness.facts.offers_sign_out][-1:]
        witnesses = telling or [*witnesses, *self._once_open(page.url)]
        asked_at = self._asked_at = self._asked_at or time.monotonic()
        has_expired = is_shut and is_seed and not witnesses
        for witness in witnesses:
            if (answer := self.looks.answer_to(witness.url)) is None:
                return None
            if has_expired := self._has_closed(witness, answer):
                break
        self.looks.forget()
        self._asked_at = None
        can_log_in = bool(self._options.login) and self._futile_logins < MAX_FUTILE_LOGINS
        # Witnesses that are open to anybody prove nothing, so then a new login has to tell.
        is_unclear = is_shut and not telling and page.url != self._logged_in_for
        if can_log_in and (has_expired or is_unclear):
            if has_expired:
                log.warning("The session has expired; logging in again")
            self._futile_logins += 1
            self._logged_in_for = page.url
            self.log_in()
            return False
        if has_expired and (witnesses or page.status not in (401, 403)):
            advice = "logging in again did not help" if self._options.login else "log in again"
            raise LoginError(f"the session has expired or is not valid, at {page.url}: {advice}")
        self._proven_at = asked_at
        return True

    def _has_closed(self, witness: Page, page: Page) -> bool:
        has_lost_offer = witness.facts.offers_sign_out and not page.facts.offers_sign_out
        return (
            _is_diverted(page) or self._turns_away(page) or (page.facts.parsed and has_lost_offer)
        )

    def _turns_away(self, page: Page) -> bool:
        if self._is_login(page.url) or page.facts.verdict == Verdict.BLOCKED:
            return False
        if page.redirect:
            return self._is_login(page.redirect)
        return page.status in (401, 403) or is_login_form(page)

    def _is_login(self, url: str) -> bool:
        login = self._options.login or ""
        is_same = url.partition("?")[0] == login or (login and url.startswith(f"{login}&"))
        return bool(is_same or url == login or is_login_url(url))


def _is_diverted(page: Page) -> bool:
    """A login page can have any name. A redirect that keeps the page's own name is only a move."""
    if page.redirect is None or page.error or page.status not in TEMPORARY_REDIRECTS:
        return False
    old, new = (path_of(url).rstrip("/").rpartition("/")[2] for url in (page.url, page.redirect))
    return old != new or "?" in page.redirect
