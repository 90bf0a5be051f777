"""Turning a response's status and headers, or a failed request, into an `Attempt`."""

from collections.abc import Collection
from http import HTTPStatus

from ..model.facts import Facts
from ..model.page import Headers, Kind, Page
from ..model.task import LONGEST_BACKOFF, REDIRECT_STATUSES, Attempt, Fault
from ..model.urls import WEB_SCHEMES, clean, from_header, resolve
from ..net.dates import retry_after
from ..net.errors import PrivateAddressError
from ..net.exchange import Exchange
from ..read.encoding import parse_content_type

# 501 and 505 say what the server can't do, which another try won't change.
STATUS_FAULTS = {status: Fault.GLITCH for status in range(500, 600) if status not in (501, 505)}
STATUS_FAULTS |= {429: Fault.BUSY, 503: Fault.BUSY}
_PHRASES = {status.value: status.phrase for status in HTTPStatus}


def attempt_from(
    exchange: Exchange,
    url: str | None = None,
    kind: Kind = Kind.RESOURCE,
    ignore_params: Collection[str] = (),
) -> Attempt:
    """`url` is the one that we asked for. An auth object may have changed the exchange's own."""
    url, status, headers = url or exchange.url, exchange.status, exchange.headers
    if isinstance(exchange.error, PrivateAddressError):
        return Attempt(Page(url, kind=kind, skip="private address"))
    facts = Facts()
    redirect = error = fault = wait = None
    if status in REDIRECT_STATUSES:
        redirect, facts.redirect_fragment, error = _location(exchange, url, ignore_params)
    elif status and (status >= 400 or status in (101, 304)):
        error = f"HTTP {status} {_PHRASES.get(status, '')}".strip()
        fault = STATUS_FAULTS.get(status)
        wait = retry_after(headers) if fault is Fault.BUSY else None
        if wait and wait > LONGEST_BACKOFF:
            error += f", with a Retry-After of {wait:,.0f} s"
    elif exchange.error:
        error, fault = str(exchange.error), exchange.error.fault
    if status and not exchange.error:
        facts.seconds = round(exchange.seconds, 4)
    facts.size = exchange.size if exchange.intake and not exchange.error else exchange.length
    set_cookies = []
    if headers.pop("set-cookie", None):
        address = url.partition("#")[0]
        set_cookies, facts.set_cookie = [(address, exchange.each("set-cookie"))], True
    page = Page(
        url,
        status,
        content_type=parse_content_type(headers.get("content-type", ""))[0],
        redirect=redirect,
        error=error,
        headers=Headers(headers),
        kind=kind,
        facts=facts,
    )
    from_proxy = exchange.is_forwarded and 500 <= (status or 0) < 600
    return Attempt(page, fault, wait, set_cookies, may_be_from_proxy=from_proxy)


def _location(
    exchange: Exchange, url: str, ignore_params: Collection[str]
) -> tuple[str | None, str | None, str | None]:
    """Return a redirect's target, its fragment, and why it can't be followed."""
    location = next(iter(exchange.each("location")), "")
    target = resolve(url, from_header(location)) if location else None
    if target is None:
        return None, None, f"redirect with {'an invalid' if location else 'no'} Location header"
    if not target.startswith(WEB_SCHEMES):
        return target, None, f"redirect to a {target.partition(':')[0]}: URL, which is not http(s)"
    return clean(target, ignore_params), target.partition("#")[2] if "#" in target else None, None
