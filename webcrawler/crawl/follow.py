"""Asking the caller's `follow` function where to go on from a page."""

import re
from collections.abc import Callable, Iterable

from ..config.options import Options
from ..model.errors import OptionError
from ..model.page import Page
from ..model.urls import WEB_SCHEMES, clean, resolve
from ..read.dom import Dom
from ..read.links import shown
from ..read.resolver import Resolver

Follow = Callable[[Page], Iterable[str | None] | None]

_BASE = re.compile(r"<base\s", re.IGNORECASE)


class FollowError(Exception):
    """Carries the function's own exception past the handlers that are meant for ours."""

    def __init__(self, error: Exception) -> None:
        self.error = error


def ask(follow: Follow, page: Page, options: Options) -> Page:
    """Return the page with the links that the function chooses."""
    try:
        references = _listed(follow(page))
    except Exception as error:
        raise FollowError(error) from None
    base = page.url
    if page.html and _BASE.search(page.html):
        base = Resolver(Dom(page.html), page.url).base
    urls, invalid = [], dict(page.facts.invalid_links)
    for reference in references:
        if (url := resolve(base, reference)) is None:
            invalid.setdefault(shown(reference), "")
        elif url.startswith(WEB_SCHEMES):
            urls.append(clean(url, options.ignore_params, options.may_render))
    facts = page.facts
    facts.has_choice, facts.chosen_links, facts.invalid_links = (
        True,
        list(dict.fromkeys(urls)),
        invalid,
    )
    return page


def _listed(returned: Iterable[str | None] | None) -> list[str]:
    """None is nothing to follow, so that `[data.get("next")]` works on the last page too."""
    if isinstance(returned, str | bytes) or not isinstance(returned, Iterable | None):
        kind = "a string" if isinstance(returned, str) else type(returned).__name__
        raise OptionError("follow", f"must return a list of URLs, not {kind}")
    references = [reference for reference in returned or () if reference is not None]
    for reference in references:
        if not isinstance(reference, str):
            raise OptionError("follow", f"must return URLs as strings, not {reference!r:.80}")
    return references
