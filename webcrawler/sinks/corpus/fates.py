"""What may have become of a page since the last run."""

from enum import Enum, auto

from ...model.page import Page
from ...model.verdicts import GONE, Verdict
from ..base import is_content


class Fate(Enum):
    UPDATED = auto()  # It answered, and the output has taken it anew.
    MOVED = auto()  # For good, to a page that was fetched.
    OUTSIDE = auto()  # This run's scope or filters leave it out.
    GONE = auto()  # It answered 404 or 410, or the output no longer wants it.
    DISPLACED = auto()  # A notice seems to stand in its place.
    FAILED = auto()
    UNREACHED = auto()  # A limit or a failure kept the crawl from it.
    UNLINKED = auto()  # No link leads to it any more, but it did not say that it is gone.
    UNASKED = auto()  # No link leads to it any more, and it can't be asked for.

    @property
    def is_kept(self) -> bool:
        return self in (Fate.DISPLACED, Fate.FAILED, Fate.UNREACHED, Fate.UNLINKED)


def fate_by_response(page: Page) -> Fate:
    """Other pages may yet correct it, such as the target of a redirect."""
    verdict = page.facts.verdict
    if page.status in GONE and verdict in (Verdict.PAGE, Verdict.NOT_FOUND):
        return Fate.GONE
    if verdict == Verdict.NOT_FOUND or (verdict == Verdict.LOGIN and not page.error):
        return Fate.DISPLACED  # Only a guess, which deletes nothing.
    if page.status in (301, 308) and page.redirect and not page.error:
        return Fate.MOVED
    has_text = is_content(page) and page.facts.parsed and page.status in (200, 203)
    return Fate.UPDATED if has_text else Fate.FAILED
