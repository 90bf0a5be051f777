"""The one HTTP client. It sends a request, and follows nothing."""

import http.client
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from time import monotonic
from typing import Any

import requests
from requests.auth import HTTPBasicAuth
from requests.cookies import RequestsCookieJar
from requests.structures import CaseInsensitiveDict
from urllib3.util.request import ACCEPT_ENCODING

from ..errors import CrawlError
from ..options import Needs, Options
from ..task import Wire
from .addresses import AddressGuard
from .cookies import Cookies
from .exchange import Exchange, TooLargeError, current
from .failures import causes
from .transport import Transport
from .urls import host_of, hostname_of, origin_of, split_userinfo

CHUNK_BYTES = 256 * 1024
DRAIN_BYTES = 64 * 1024  # An unwanted body this small costs less to read than a new connection.
SPARE_CONNECTIONS = 100
_SECRET_HEADERS = {"authorization", "proxy-authorization", "cookie", "set-cookie", "set-cookie2"}

Site = tuple[bool, str]  # Whether it is https, and the host.


class Reply:
    """A response whose body has not been read yet."""

    def __init__(self, response: requests.Response, exchange: Exchange) -> None:
        self.status = response.status_code
        self.headers: dict[str, str] = {}
        self.set_cookies: list[str] = []
        for name, value in exchange.headers:
            if name == "set-cookie":
                self.set_cookies.append(value)
            else:
                self.headers[name] = (
                    f"{self.headers[name]}, {value}" if name in self.headers else value
                )
        self.raw = response.raw
        self.complete = False
        self._exchange = exchange

    def each(self, name: str) -> list[str]:
        """Return the values of a repeated header, which `headers` has joined."""
        return [value for other, value in self._exchange.headers if other == name]

    def chunks(self, limit: int | None) -> Iterator[bytes]:
        """Yield the decompressed body, and raise as soon as it passes `limit`."""
        if limit is not None and (self.raw.length_remaining or 0) > limit:
            raise TooLargeError(limit)
        total = 0
        while chunk := self.raw.read(CHUNK_BYTES, decode_content=True):
            total += len(chunk)
            if limit is not None and total > limit:
                raise TooLargeError(limit)
            if not self.raw.isclosed():
                self._exchange.remaining()  # Decompressing takes time, and no read may notice.
            yield chunk
        # If only a closed connection ends the body, just a compressed stream can show a cut.
        inflater = getattr(getattr(self.raw, "_decoder", None), "_obj", None)
        is_framed = self.raw.length_remaining is not None or self.raw.chunked
        if total and not is_framed and not getattr(inflater, "eof", True):
            raise http.client.IncompleteRead(b"")
        self.complete = True

    def discard(self) -> None:
        """Finish a short body that nobody wants, if it is already on its way."""
        if (self.raw.length_remaining or 0) <= DRAIN_BYTES:
            self._exchange.hurry()
            with suppress(Exception):
                self.raw.read(DRAIN_BYTES, decode_content=False)


class Client:
    """Thread-safe. `seeds` say whose credentials it holds and which private address it may use."""

    def __init__(self, options: Options, seeds: Iterable[str], needs: Needs) -> None:
        self._options = options
        # An image job promises a limit on open connections, and idle ones count.
        self._counts_connections = needs.resources == "images"
        spare = 0 if self._counts_connections else SPARE_CONNECTIONS
        self._transport = Transport(options, options.max_workers + spare, needs.served)
        self._exchanges: set[Exchange] = set()
        self._closed = False

        self._own_headers = {name: _as_sent(value) for name, value in options.headers.items()}
        self._common_headers = {
            "User-Agent": _as_sent(user_agent_of(options)),
            "Accept": "text/html,application/xhtml+xml,*/*;q=0.8",
            "Accept-Encoding": ACCEPT_ENCODING,
        }
        self._auth_by_site: dict[Site, Any] = {}
        hostnames = set()
        for seed in seeds:
            url, userinfo = split_userinfo(seed)
            hostnames.add(hostname_of(url))
            is_secure, host = _site(url)
            for site in {(is_secure, host), (True, host)}:  # Up to https, and never down to http.
                self._auth_by_site[site] = userinfo or self._auth_by_site.get(site) or options.auth
        if needs.served:
            hostnames.discard(hostname_of(f"{needs.served.origin}/"))  # It has no address.
        self._guard = AddressGuard(hostnames, options.allow_private)

    @contextmanager
    def open(
        self,
        url: str,
        cookies: Cookies,
        headers: Mapping[str, str] | None = None,
        *,
        method: str = "GET",
        body: bytes | None = None,
        asked_by: str | None = None,
        wire: list[Wire] | None = None,
    ) -> Iterator[Reply]:
        """Send one request. The timeout covers reading the body too.

        `asked_by` is the page whose script wants this, and `wire` gets a copy of the exchange.
        """
        request = requests.PreparedRequest()
        request.method, request.url = method, url  # `prepare_url` would requote it.
        request.headers = CaseInsensitiveDict({**self._common_headers, **(headers or {})})
        if body is not None:
            request.prepare_body(body, None)
        is_trusted = asked_by is None or _site(asked_by) in self._auth_by_site
        self._add_credentials(request, _site(url) if is_trusted else None, cookies.header(url))
        exchange = current.exchange = Exchange(monotonic() + self._options.timeout, self._guard)
        exchange.has_hooks = bool(request.hooks["response"])
        exchange.lingers = self._counts_connections
        if wire is not None:
            exchange.sent, exchange.received = bytearray(), bytearray()
            # Framing takes room too, and a compressed stream can go on without saying anything.
            exchange.most_received = 2 * self._options.max_size + 1024 * 1024
        self._exchanges.add(exchange)
        try:
            if self._closed:
                raise CrawlError("the crawl has stopped")
            with self._send(request, exchange) as response:
                reply = Reply(response, exchange)
                if reply.set_cookies:
                    cookies.accept(url, reply.set_cookies)
                try:
                    yield reply
                    if not reply.complete:
                        reply.discard()
                finally:
                    if wire is not None:
                        wire.append(self._wire(url, exchange, reply.complete))
        finally:
            self._exchanges.discard(exchange)

    def close(self) -> None:
        """Close every connection. Requests under way on other threads fail at once."""
        self._closed = True
        for exchange in self._exchanges.copy():
            exchange.abort()
        self._transport.close()

    def _add_credentials(
        self, request: requests.PreparedRequest, site: Site | None, cookie: str | None
    ) -> None:
        auth = None
        if site is not None and site in self._auth_by_site:
            request.headers.update(self._own_headers)
            auth = self._auth_by_site[site]
        if cookie:
            given = request.headers.get("Cookie")
            request.headers["Cookie"] = f"{given!s}; {cookie}" if given else cookie
        if isinstance(auth, tuple):
            auth = HTTPBasicAuth(*(x.encode() if isinstance(x, str) else x for x in auth))
        if auth is not None:
            request.prepare_cookies(RequestsCookieJar())  # Digest auth expects a jar.
            request.prepare_auth(auth)

    def _send(self, request: requests.PreparedRequest, exchange: Exchange) -> requests.Response:
        timeout = self._options.timeout
        try:
            response = self._transport.send(request, stream=True, timeout=timeout)
        except requests.ConnectionError as error:
            # A kept-alive connection may have gone stale while idle, which is nobody's fault.
            stale = (ConnectionError, http.client.BadStatusLine)
            if not exchange.reused or not any(isinstance(c, stale) for c in causes(error)):
                raise
            exchange.may_reuse = False
            response = self._transport.send(request, stream=True, timeout=timeout)
        for hook in request.hooks["response"]:  # Digest auth answers its challenge in one.
            answer = hook(response, stream=True, timeout=timeout)
            response = response if answer is None else answer
        return response

    def _wire(self, url: str, exchange: Exchange, complete: bool) -> Wire:
        # An auth object can add any header or parameter, so only what is known to be ours stays.
        public = {"host", *map(str.lower, self._common_headers)}
        lines = bytes(exchange.sent or b"").splitlines(keepends=True)[1:]
        sent = [f"GET {url[len(origin_of(url)) :]} HTTP/1.1\r\n".encode()]
        sent += [*(line for line in lines if _header_name(line) in public), b"\r\n"]
        head = exchange.head.replace(b"\r\n ", b" ").replace(b"\r\n\t", b" ")
        kept = [x for x in head.splitlines(keepends=True) if _header_name(x) not in _SECRET_HEADERS]
        return Wire(b"".join(sent), b"".join(kept), bytes(exchange.received or b""), complete)


def user_agent_of(options: Options) -> str:
    """A User-Agent among the headers is no credential, and counts as the option would."""
    return CaseInsensitiveDict(options.headers).get("user-agent", options.user_agent)


def _site(url: str) -> Site:
    return url.startswith("https:"), host_of(url).removeprefix("www.")


def _as_sent(value: str) -> str:
    return value.encode().decode("latin-1")  # So that UTF-8 goes out, as with curl.


def _header_name(line: bytes) -> str:
    return line.partition(b":")[0].strip().lower().decode("latin-1")
