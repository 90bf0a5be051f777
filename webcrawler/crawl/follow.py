"""Asking the caller's `follow` function where to go on from a page."""

import re
from collections.abc import Callable, Iterable
from copy import copy

from ..config.options import Options
from ..model.errors import OptionError
from ..model.page import Page
from ..model.request import Request
from ..model.urls import WEB_SCHEMES, clean, resolve
from ..read.dom import Dom
from ..read.links import shown
from ..read.resolver import Resolver

Follow = Callable[[Page], Iterable[str | Request | None] | None]

_BASE = re.compile(r"<base\s", re.IGNORECASE)


class FollowError(Exception):
    """Carries the function's own exception past the handlers that are meant for ours."""

    def __init__(self, error: Exception) -> None:
        self.error = error


def ask(follow: Follow, page: Page, options: Options) -> dict[str, Request | None]:
    """Note on the page what the function chooses, and return that by key. A URL has None."""
    try:
        references = _listed(follow(page))
    except Exception as error:
        raise FollowError(error) from None
    base = page.url
    if page.html and _BASE.search(page.html):
        base = Resolver(Dom(page.html), page.url).base
    chosen: dict[str, Request | None] = {}
    invalid = dict(page.facts.invalid_links)
    for reference in references:
        written = reference if isinstance(reference, str) else reference.url
        if (url := resolve(base, written)) is None:
            invalid.setdefault(shown(written), "")
        elif url.startswith(WEB_SCHEMES):
            url = clean(url, options.ignore_params, options.may_render)
            request = None if isinstance(reference, str) else reference.at(url)
            chosen.setdefault(request.key if request else url, request)
    facts = page.facts
    facts.has_choice, facts.chosen_links, facts.invalid_links = True, list(chosen), invalid
    facts.chosen_requests = [key for key, request in chosen.items() if request]
    return chosen


def with_source_held(page: Page) -> Page:
    """For a state file. It keeps no bodies, but a POST can't be sent again to get one."""
    facts = copy(page.facts)
    facts.held_source = page.html, None if page.body is None else page.body.decode("latin-1")
    return page.replace(facts=facts)


def with_source_back(page: Page) -> Page:
    if not page.facts.held_source:
        return page
    (html, body), page.facts.held_source = page.facts.held_source, ()
    return page.replace(html=html, body=None if body is None else body.encode("latin-1"))


def _listed(returned: Iterable[str | Request | None] | None) -> list[str | Request]:
    """None is nothing to follow, so that `[data.get("next")]` works on the last page too."""
    if isinstance(returned, str | bytes) or not isinstance(returned, Iterable | None):
        kind = "a string" if isinstance(returned, str) else f"a {type(returned).__name__}"
        raise OptionError("follow", f"must return a list of URLs or Requests, not {kind}")
    references = [reference for reference in returned or () if reference is not None]
    for reference in references:
        if not isinstance(reference, str | Request):
            problem = f"must return URLs as strings, or Requests, not {reference!r:.80}"
            raise OptionError("follow", problem)
    return references
