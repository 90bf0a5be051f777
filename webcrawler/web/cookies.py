"""Cookies: one small jar for each site, and the Netscape cookie file."""

import re
import threading
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC
from email.utils import format_datetime, parsedate_to_datetime
from http.client import HTTPMessage
from http.cookiejar import Cookie, CookieJar, DefaultCookiePolicy
from typing import Any
from urllib.request import Request

from requests.cookies import create_cookie

from ..errors import OptionError
from .addresses import is_address
from .textfile import read_text
from .urls import hostname_of

MAX_COOKIE_BYTES = 4096
MAX_COOKIES_PER_HOST = 180  # As in browsers.
_USABLE_ATTRIBUTE = re.compile(r"secure|(domain|path)\s*=.+|max-age\s*=\s*-?\d{1,12}", re.I | re.A)


class _SetCookies(HTTPMessage):
    """What `CookieJar` asks of a response."""

    def info(self) -> HTTPMessage:
        return self


class Cookies:
    """Thread-safe. A jar per site keeps a request's cost independent of other sites' cookies."""

    def __init__(self, cookies: Iterable[Cookie] = ()) -> None:
        self._jars: dict[str, CookieJar] = {}
        self._lock = threading.Lock()
        for cookie in cookies:
            self._jar(cookie.domain).set_cookie(cookie)

    def header(self, url: str) -> str | None:
        jar = self._jars.get(_site(hostname_of(url))) if self._jars else None
        if jar is None:
            return None
        request = Request(url)
        with self._lock:
            jar.add_cookie_header(request)
        return request.get_header("Cookie")

    def accept(self, url: str, set_cookies: Iterable[str]) -> None:
        response: Any = _SetCookies()
        for line in set_cookies:
            if len(line) <= MAX_COOKIE_BYTES and "\r" not in line:
                response.set_raw("Set-Cookie", _without_odd_attributes(line))
        request = Request(url)
        with self._lock:
            jar = self._jar(hostname_of(url))
            for cookie in jar.make_cookies(response, request):
                with suppress(KeyError):
                    jar.clear(cookie.domain, cookie.path, cookie.name)  # So it counts as newest.
                jar.set_cookie_if_ok(cookie, request)
                neighbours = [other for other in jar if other.domain == cookie.domain]
                for old in neighbours[:-MAX_COOKIES_PER_HOST]:
                    jar.clear(old.domain, old.path, old.name)

    def for_site(self, url: str) -> list[Cookie]:
        """Return what a worker in another process needs for this URL's host."""
        with self._lock:
            return list(self._jars.get(_site(hostname_of(url)), ()))

    def _jar(self, domain: str) -> CookieJar:
        site = _site(domain)
        if site not in self._jars:
            policy = DefaultCookiePolicy(
                strict_domain=True, strict_ns_domain=DefaultCookiePolicy.DomainStrictNonDomain
            )
            self._jars[site] = CookieJar(policy)
        return self._jars[site]


def _without_odd_attributes(line: str) -> str:
    """RFC 6265 ignores an attribute that it can't use, where `CookieJar` drops the cookie."""
    cookie, *attributes = map(str.strip, line.split(";"))
    kept = [cookie, *filter(_USABLE_ATTRIBUTE.fullmatch, attributes)]
    for attribute in attributes:
        if attribute.lower().startswith("expires="):
            with suppress(ValueError, OverflowError):
                moment = parsedate_to_datetime(attribute[8:].strip('"'))
                kept.append(f"Expires={format_datetime(moment.replace(tzinfo=UTC), usegmt=True)}")
    return "; ".join(kept)


def _site(domain: str) -> str:
    # `http.cookiejar` files a dotless host under "NAME.local", and an IPv6 one in brackets.
    domain = domain.removesuffix(".local").strip(".[]")
    return domain if is_address(domain) else ".".join(domain.split(".")[-2:])


def read_cookie_file(path: str) -> list[Cookie]:
    """Read a file as curl and browser extensions write it.

    `MozillaCookieJar` insists on the title line, and takes an expiry of 0 for the past.
    """
    cookies = []
    for number, line in enumerate(read_text("cookies", path).splitlines(), 1):
        line = line.strip().removeprefix("#HttpOnly_")
        if not line or line.startswith("#"):
            continue
        parts = line.split("\t", 6) if line.count("\t") >= 5 else line.split(None, 6)
        try:
            domain, subdomains, cookie_path, secure, expires, name, *value = map(str.strip, parts)
            expiry = int(float(expires or 0))
            if not {subdomains.upper(), secure.upper()} <= {"TRUE", "FALSE"}:
                raise ValueError
        except (ValueError, OverflowError):
            problem = f"{path}, line {number}: not a line of a Netscape cookie file"
            raise OptionError("cookies", problem) from None
        domain = domain.lower().lstrip(".")
        is_shared = subdomains.upper() == "TRUE" and "." in domain
        cookie = create_cookie(  # type: ignore[no-untyped-call,unused-ignore]
            name,
            "".join(value).encode().decode("latin-1"),
            domain="." * is_shared + domain + ("" if "." in domain else ".local"),
            path=cookie_path,
            secure=secure.upper() == "TRUE",
            expires=expiry if expiry > 0 else None,
        )
        cookie.domain_specified = is_shared
        cookies.append(cookie)
    return cookies
