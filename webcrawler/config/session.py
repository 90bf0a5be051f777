"""What a crawl takes from a requests session or a cookie jar, as plain values.

They are copied when the crawl is made, so that it changes neither, and so that they can be pickled.
"""

import os
from collections.abc import Mapping
from typing import Any, NamedTuple

from ..model.errors import OptionError


class Cookie(NamedTuple):
    name: str
    value: str
    domain: str  # Empty for one that names none: it goes where the crawl's headers go.
    path: str = "/"
    for_subdomains: bool = False
    secure: bool = False
    expires: float = float("inf")
    http_only: bool = False


class SessionSettings(NamedTuple):
    headers: dict[str, Any]  # Without those that requests sets by itself.
    cookies: tuple[Cookie, ...]
    auth: Any
    proxies: dict[str, str]
    trusts_environment: bool
    verify: bool | str
    certificate: tuple[str, str | None] | None  # The client's, and any separate key file.


def settings_of(name: str, session: object) -> SessionSettings:
    import requests

    if not isinstance(session, requests.Session):
        raise OptionError(name, f"must be a requests.Session, not {type(session).__name__}")
    own_adapters = [x for x in session.adapters.values() if not _is_plain_adapter(x)]
    unused = {"params": session.params, "hooks": any(session.hooks.values())}
    if parts := [part for part, x in (unused | {"adapters": own_adapters}).items() if x]:
        advice = "Use `auth` to change requests, and `retries` and `max_workers` for connections"
        raise OptionError(name, f"has its own {' and '.join(parts)}, which can't be used. {advice}")
    usual = requests.utils.default_headers()
    headers = {
        key: value.decode("latin-1") if isinstance(value, bytes) else value
        for key, value in session.headers.items()
        if value not in (None, usual.get(key)) and key.lower() != "accept-encoding"
    }
    verify = session.verify is not False
    return SessionSettings(
        headers,
        cookies_in(name, session.cookies),
        session.auth,
        dict(session.proxies),
        session.trust_env,
        os.fspath(session.verify) if isinstance(session.verify, str | os.PathLike) else verify,
        _certificate(name, session.cert) if session.cert else None,
    )


def _is_plain_adapter(adapter: object) -> bool:
    """At most its pool has another size, which changes no request."""
    from requests.adapters import HTTPAdapter

    return type(adapter) is HTTPAdapter and not adapter.max_retries.total


def cookies_in(name: str, jar: object) -> tuple[Cookie, ...]:
    """Read a dict of names and values, or an `http.cookiejar` jar."""
    from http.cookiejar import CookieJar

    if isinstance(jar, CookieJar):
        cookies = [cookie for entry in jar for cookie in _from_jar(entry)]
    elif isinstance(jar, Mapping) and all(isinstance(x, str) for x in (*jar, *jar.values())):
        cookies = [Cookie(key, value, "") for key, value in jar.items()]
    else:
        raise OptionError(name, "must be a cookie file, a dict of strings or a cookie jar")
    if any(set(cookie.name + cookie.value) & set("\r\n\0") for cookie in cookies):
        raise OptionError(name, "has a cookie with a line break in it")
    return tuple(cookies)


def _from_jar(entry: Any) -> list[Cookie]:
    domain = entry.domain.lower().lstrip(".")
    # A jar adds ".local" to a host without a dot, and can't tell that from a real one.
    bare = domain.removesuffix(".local")
    is_wide = entry.domain_specified or entry.domain.startswith(".")
    rest = entry.path or "/", is_wide, bool(entry.secure), entry.expires or float("inf")
    names = dict.fromkeys([domain] if "." in bare else [domain, bare.strip("[]")])
    http_only = any(map(entry.has_nonstandard_attr, ("HttpOnly", "httponly", "HTTPOnly")))
    return [Cookie(entry.name, entry.value or "", name, *rest, http_only) for name in names]


def _certificate(name: str, given: Any) -> tuple[str, str | None]:
    import ssl

    certificate, key = (given, None) if isinstance(given, str | os.PathLike) else given
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_cert_chain(certificate, key, password="")
    except OSError as error:
        problem = f"has a client certificate that can't be loaded, {certificate}: {error.strerror}"
        raise OptionError(name, problem) from None
    return os.fspath(certificate), key and os.fspath(key)
