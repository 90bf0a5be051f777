"""The one HTTP client: it decides what a request may carry, and gives it to the transport."""

import re
import weakref
from base64 import b64encode
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

from ..config.plan import Plan
from ..model.headers import is_secret
from ..model.task import Wire
from ..model.urls import WEB_SCHEMES, host_of, hostname_of, origin_of, split_userinfo
from .addresses import AddressGuard
from .cookies import Cookies
from .curl import CurlTransport
from .exchange import Exchange, Transport
from .routes import Routes

if TYPE_CHECKING:
    from .adapter import Session

SPARE_CONNECTIONS = 100
SHORTEST_SECRET = 6  # Anything shorter would be found in other headers by chance.
_PUBLIC_IN_REQUESTS = re.compile(
    r"accept|content-|if-|sec-|x-forwarded-|(user-agent|referer|origin|host|cache-control|pragma)$"
)
_NEEDED_FOR_REPLAY = ("content-type", "content-length", "content-encoding", "transfer-encoding")

Site = tuple[bool, str]  # Whether it is https, and the host.


class Client:
    """Thread-safe. The seeds say who gets its credentials, and which private address is ours."""

    def __init__(self, plan: Plan) -> None:
        options = plan.options
        self._own_headers = {name: _as_sent(value) for name, value in options.headers.items()}
        # A cookie that names no domain has the scope of a header.
        hostless = {c.name: _as_sent(c.value) for c in options.lent_cookies if not c.domain}
        self._own_cookies = [f"{name}={value}" for name, value in hostless.items()]
        for name in [name for name in self._own_headers if name.lower() == "cookie"]:
            self._own_cookies += re.split(r";\s*", self._own_headers.pop(name))
        self._common_headers = {
            "User-Agent": _as_sent(options.agent),
            "Accept": "text/html,application/xhtml+xml,*/*;q=0.8",
            # Replay tools can undo only the first two.
            "Accept-Encoding": "gzip,deflate" if plan.keeps_wire else "gzip,deflate,br,zstd",
        }
        self._auth_by_site: dict[Site, Any] = {}
        hostnames = set()
        for seed in plan.seeds:
            url, userinfo = split_userinfo(seed)
            hostnames.add(hostname_of(url))
            is_secure, host = _site(url)
            for site in {(is_secure, host), (True, host)}:  # Up to https, and never down to http.
                self._auth_by_site[site] = userinfo or self._auth_by_site.get(site) or options.auth
        passwords = [x[1] for x in self._auth_by_site.values() if isinstance(x, tuple)]
        self._passwords = [
            x.decode("latin-1") if isinstance(x, bytes) else _as_sent(str(x))
            for x in (*passwords, *options.login_fields.values())
        ]
        if plan.served:
            hostnames.discard(hostname_of(f"{plan.served.origin}/"))  # It has no address.
        if not plan.trusts_seeds:
            hostnames.clear()
        guard = AddressGuard(hostnames, options.allow_private, is_wary=not plan.trusts_seeds)
        own_sites = self._auth_by_site
        routes = Routes(options, guard, lambda url: _site(url) in own_sites)
        is_strict = plan.counts_idle_connections
        connections = options.max_workers + (0 if is_strict else SPARE_CONNECTIONS)
        self.transport: Transport = CurlTransport(routes, options.timeout, connections, is_strict)
        if plan.served:
            from .directory import DirectoryTransport

            self.transport = DirectoryTransport(plan.served, self.transport)
        self._finalizer = weakref.finalize(self, self.transport.close)

    def start(self, exchange: Exchange, cookies: Cookies) -> None:
        """Send a request without waiting. Only `send` can apply an auth object, which may block."""
        self._add_headers(exchange, cookies, is_trusted=True)
        self.transport.start(exchange)

    def send(self, exchange: Exchange, cookies: Cookies, asked_by: str | None = None) -> Exchange:
        """Send a request through a requests session, and return the exchange that answered it.

        `asked_by` is the page whose script wants this.
        """
        is_trusted = asked_by is None or _site(asked_by) in self._auth_by_site
        return self._session.carry(exchange, self._add_headers(exchange, cookies, is_trusted))

    def close(self) -> None:
        """Close every connection, as garbage collection would. Requests under way fail at once."""
        self._finalizer()

    def readable_cookies(self, url: str, cookies: Cookies) -> list[tuple[str, str]]:
        """Return the names and values that a script of the page at `url` would find."""
        own = self._own_cookies if _site(url) in self._auth_by_site else []
        readable = dict(pair.partition("=")[::2] for pair in own)
        for cookie in reversed(cookies.sent_to(url)):
            readable.pop(cookie.name, None)
            readable |= {} if cookie.http_only else {cookie.name: cookie.value}
        return [(name, _as_given(value)) for name, value in readable.items()]

    def wire(self, url: str, exchange: Exchange, data: bytes = b"") -> Wire:
        """Return an exchange for the archive.

        An auth object can add any header or parameter, so only what is known to be public stays.
        `data` is the request's body, if that is.
        """
        sent = [f"{exchange.method} {url[len(origin_of(url)) :]} HTTP/1.1", f"Host: {host_of(url)}"]
        sent += [f"{name}: {value}" for name, value in self._common_headers.items()]
        if data:
            by_name = {name.lower(): value for name, value in exchange.request_headers.items()}
            sent += [f"Content-Type: {by_name.get('content-type', '')}"]
            sent += [f"Content-Length: {len(data)}"]
        head = b"".join(exchange.head).replace(b"\r\n ", b" ").replace(b"\r\n\t", b" ")
        secrets = [x for x in self._secrets(exchange) if len(x) >= SHORTEST_SECRET]
        lines = head.splitlines(keepends=True)
        kept = lines[:1] + [x for x in lines[1:] if _is_public(x.decode("latin-1"), secrets)]
        request = "\r\n".join([*sent, "", ""]).encode("latin-1") + data
        return Wire(request, b"".join(kept), b"".join(exchange.wire), exchange.is_complete)

    def without_echoes(self, exchange: Exchange) -> dict[str, str]:
        """Return the response's headers, less those that repeat a credential of ours."""
        secrets = [x for x in self._secrets(exchange) if len(x) >= SHORTEST_SECRET]
        return {
            name: value
            for name, value in exchange.headers.items()
            if name in _NEEDED_FOR_REPLAY or not _echoes(value, secrets)
        }

    def _secrets(self, exchange: Exchange) -> Iterator[str]:
        """Yield the values of ours that a response might echo, whatever it calls them."""
        yield from self._passwords
        yield from map(_as_sent, exchange.passwords)
        for name, value in [*self._own_headers.items(), *exchange.request_headers.items()]:
            if name.lower() == "cookie":
                values = (pair.partition("=")[2].strip('"') for pair in value.split("; "))
                # A cookie may only remember a page, to which `Location` then leads.
                yield from (x for x in values if not unquote(x).startswith(("/", *WEB_SCHEMES)))
            elif not _PUBLIC_IN_REQUESTS.match(name.lower()):
                yield value.rpartition(" ")[2] if is_secret(name) else value  # Without "Bearer".
                yield value

    @cached_property
    def _session(self) -> "Session":
        from .adapter import Session

        return Session(self.transport)

    def _add_headers(self, exchange: Exchange, cookies: Cookies, is_trusted: bool) -> Any:
        """Complete the request's headers, and return the auth object that is still to apply."""
        given = [*self._common_headers.items(), *exchange.request_headers.items()]
        auth, own_cookies = None, []
        if is_trusted and (site := _site(exchange.url)) in self._auth_by_site:
            given += self._own_headers.items()
            auth, own_cookies = self._auth_by_site[site], self._own_cookies
        if isinstance(auth, tuple):
            secret = b":".join(x if isinstance(x, bytes) else str(x).encode() for x in auth)
            given.append(("Authorization", f"Basic {b64encode(secret).decode()}"))
            auth = None
        given += [(name, _as_sent(value)) for name, value in exchange.users_headers.items()]
        headers = {name.lower(): (name, value) for name, value in given}
        if any(name.lower() == "cookie" for name in exchange.users_headers):  # As in requests.
            exchange.request_headers = dict(headers.values())
            return auth
        if from_browser := headers.pop("cookie", None):
            # Take what a page's scripts have set. Ours keep their own, narrower scope.
            names = tuple(f"{x.partition('=')[0]}=" for x in self._own_cookies)
            theirs = [x for x in from_browser[1].split("; ") if not x.startswith(names)]
            own_cookies = [*own_cookies, *theirs]
        if (stored := cookies.header(exchange.url)) or own_cookies:
            # Once the site has set a cookie of the same name, that takes the place of ours.
            ours = [x for x in own_cookies if f"; {x.partition('=')[0]}=" not in f"; {stored}"]
            headers["cookie"] = ("Cookie", "; ".join([*ours, stored] if stored else ours))
        exchange.request_headers = dict(headers.values())
        return auth


def _is_public(header_line: str, secrets: list[str]) -> bool:
    name, _, value = header_line.partition(":")
    if name.strip().lower() in _NEEDED_FOR_REPLAY:
        return True
    return not is_secret(name) and not _echoes(value, secrets)


def _echoes(value: str, secrets: list[str]) -> bool:
    """A secret may come back escaped, or with a form's `+` for each space."""
    spellings = [text.replace("+", " ") for text in (value, unquote(value, "latin-1"))]
    return any(secret.replace("+", " ") in text for secret in secrets for text in spellings)


def _site(url: str) -> Site:
    return url.startswith("https:"), host_of(url).removeprefix("www.")


def _as_sent(value: str) -> str:
    return value.encode().decode("latin-1")  # So that UTF-8 goes out, as with curl.


def _as_given(value: str) -> str:
    return value.encode("latin-1", "replace").decode(errors="replace")
