"""A libcurl handle and the exchange that it carries: its options, callbacks and error codes."""

import os
import socket
import sys
from contextlib import suppress
from time import monotonic
from typing import Any

import pycurl

from ..model.task import Fault
from .errors import TimedOutError, TransportError, TruncatedError
from .exchange import Exchange
from .routes import Route

BUFFER_BYTES = 128 * 1024
CLOSE_WAIT_SECONDS = 0.1
_STOP = -1  # What a callback returns to end the transfer.
_E_HTTP2_STREAM, _E_PROXY, _E_TOO_LARGE = 92, 97, 100  # pycurl has no names for these.
HTTP2_ERRORS = (pycurl.E_HTTP2, _E_HTTP2_STREAM)
# How OpenSSL and Windows' TLS library say that the answer to a handshake was something else.
_NOT_TLS = ("wrong version number", "packet length too long", "SEC_E_INVALID_TOKEN")
_CLOSED = (pycurl.E_GOT_NOTHING, pycurl.E_PARTIAL_FILE, pycurl.E_RECV_ERROR, pycurl.E_SEND_ERROR)


class Transfer:
    """Used for one exchange after another, since setting a handle up takes time."""

    exchange: Exchange
    allows_http2: bool

    def __init__(self, timeout: float, closes_gracefully: bool) -> None:
        self.timeout = timeout
        self.is_added = False  # To the multi handle.
        self._closes_gracefully = closes_gracefully
        self._is_connected = False
        self._route: Route | None = None
        self.handle = pycurl.Curl()

    def _set_route(self, route: Route) -> None:
        """Start from a clean handle, so that no option of one origin is used for the next."""
        self._route = None
        self._last_request: tuple[object, ...] = ()
        handle = self.handle
        handle.reset()
        handle.setopt(pycurl.PROTOCOLS, pycurl.PROTO_HTTP | pycurl.PROTO_HTTPS)
        handle.setopt(pycurl.NOSIGNAL, True)
        handle.setopt(pycurl.CONNECTTIMEOUT, min(int(self.timeout) + 1, 2_000_000))
        handle.setopt(pycurl.BUFFERSIZE, BUFFER_BYTES)
        handle.setopt(pycurl.HTTP_CONTENT_DECODING, False)  # libcurl accepts a cut-off stream.
        handle.setopt(pycurl.OPENSOCKETFUNCTION, self._open_socket)
        handle.setopt(pycurl.PREREQFUNCTION, self._on_connected)
        handle.setopt(pycurl.HEADERFUNCTION, self._on_header)
        handle.setopt(pycurl.WRITEFUNCTION, self._on_body)
        if self._closes_gracefully:
            handle.setopt(pycurl.CLOSESOCKETFUNCTION, _close_gracefully)
        for option, value in route.options.items():
            handle.setopt(option, value)
        self._route = route

    @property
    def origin(self) -> str:
        return self._route.origin if self._route else ""

    @property
    def can_read_leniently(self) -> bool:
        return self.exchange.method == "GET" and not self.exchange.is_forwarded

    def assign(self, exchange: Exchange) -> None:
        self.exchange = exchange
        self._is_connected = False
        exchange.deadline = monotonic() + self.timeout

    def unassign(self) -> Exchange:
        exchange = self.exchange
        del self.exchange  # Or a spare handle would keep a body in memory.
        return exchange

    def prepare(self, route: Route, allows_http2: bool) -> None:
        exchange, set_option = self.exchange, self.handle.setopt
        if route is not self._route:
            self._set_route(route)
        exchange.is_forwarded = route.is_forwarded
        # The target is given apart from the URL, which libcurl would respell.
        target = exchange.url if route.is_forwarded else exchange.url[len(route.origin) :]
        set_option(pycurl.REQUEST_TARGET, target.encode())
        # If a kept connection turns out to be closed, libcurl sends the request again.
        set_option(pycurl.FRESH_CONNECT, not exchange.may_repeat)
        # HTTP/2 has no status line and no chunks to archive.
        self.allows_http2 = allows_http2 and not exchange.keeps_chunking
        http = pycurl.CURL_HTTP_VERSION_2TLS if self.allows_http2 else pycurl.CURL_HTTP_VERSION_1_1
        set_option(pycurl.HTTP_VERSION, http)
        request = exchange.method, exchange.keeps_chunking, exchange.request_headers, exchange.data
        if request != self._last_request:  # Mostly, only the target differs from the last one's.
            self._set_request()
            self._last_request = request

    def _set_request(self) -> None:
        exchange, set_option = self.exchange, self.handle.setopt
        lines = self.header_lines()
        if exchange.data is not None:
            # A header without a value keeps libcurl from adding its own.
            has_type = any(name.lower() == "content-type" for name in exchange.request_headers)
            lines += [b"Expect:"] if has_type else [b"Expect:", b"Content-Type:"]
            set_option(pycurl.NOBODY, False)  # The handle's last request may have been a HEAD.
            set_option(pycurl.POSTFIELDS, exchange.data)
        else:
            set_option(pycurl.NOBODY if exchange.method == "HEAD" else pycurl.HTTPGET, True)
        set_option(pycurl.HTTPHEADER, lines)
        set_option(pycurl.CUSTOMREQUEST, exchange.method)
        set_option(pycurl.HTTP_TRANSFER_DECODING, not exchange.keeps_chunking)

    def header_lines(self) -> list[bytes]:
        lines = [f"{n}: {v}" if v else f"{n};" for n, v in self.exchange.request_headers.items()]
        text = "".join(lines)
        if "\n" in text or "\r" in text or "\0" in text:
            raise TransportError("a request header holds a line break")
        return [line.encode("latin-1", "replace") for line in lines]

    def is_overdue(self, now: float) -> bool:
        return self.exchange.deadline <= now

    def has_malformed_head(self, code: int) -> bool:
        """Whether libcurl gave up in the middle of the headers, where a browser may read on."""
        is_in_head = bool(self.exchange.head) and not self.exchange.status
        return is_in_head and code == pycurl.E_FTP_WEIRD_SERVER_REPLY

    def timed_out(self) -> TransportError:
        if self._is_connected:
            return TimedOutError(self.timeout)
        return self._no_connection("timed out")

    def explain(self, code: int, message: str) -> TransportError:
        """Turn libcurl's error into ours."""
        detail = " ".join(message.split())[:200]
        if code == pycurl.E_OPERATION_TIMEDOUT:
            return self.timed_out()
        if code == pycurl.E_COULDNT_CONNECT and not self.handle.getinfo(pycurl.HTTP_CONNECTCODE):
            number = self.handle.getinfo(pycurl.OS_ERRNO)
            has_text = number and sys.platform != "win32"  # `strerror` lacks Winsock's numbers.
            return self._no_connection(os.strerror(number).lower() if has_text else detail)
        if code in (pycurl.E_SSL_CACERT, pycurl.E_SSL_CACERT_BADFILE):
            return TransportError(f"TLS certificate error: {detail}")
        if code == _E_PROXY or "CONNECT" in detail:
            return TransportError(f"proxy error: {detail}", Fault.GLITCH)
        if code == _E_TOO_LARGE:
            return TransportError("the response headers are too large")
        if code in (pycurl.E_UNSUPPORTED_PROTOCOL, pycurl.E_FTP_WEIRD_SERVER_REPLY):
            return TransportError("the reply is not HTTP")
        if code == pycurl.E_SSL_CONNECT_ERROR and any(sign in detail for sign in _NOT_TLS):
            return TransportError("the server does not speak TLS: try http:// in place of https://")
        if "reset" in detail.lower() or code in HTTP2_ERRORS:
            return TransportError("connection reset", Fault.GLITCH)
        if code in _CLOSED and self.exchange.head:
            return TruncatedError()
        is_tls = code == pycurl.E_SSL_CONNECT_ERROR or "SSL" in detail
        if "eof" in detail.lower() or "SYSCALL" in detail or (code in _CLOSED and not is_tls):
            return TransportError("connection closed without a response", Fault.GLITCH)
        return TransportError(
            f"TLS error: {detail}" if is_tls else detail or f"libcurl error {code}"
        )

    def close(self) -> None:
        self.handle.close()

    def _no_connection(self, cause: str) -> TransportError:
        peer = "the proxy" if self._route and self._route.has_proxy else "the host"
        return TransportError(f"could not connect to {peer}: {cause}", Fault.UNREACHABLE)

    def _open_socket(self, purpose: int, peer: Any) -> socket.socket | int:
        """Connect only to the addresses that were vetted, whatever libcurl made of the name."""
        if self._route is not None and self._route.leads_to(peer.addr[0]):
            with suppress(OSError):
                return _SelfClosingSocket(peer.family, peer.socktype, peer.protocol)
        return pycurl.SOCKET_BAD

    def _on_connected(self, *addresses: object) -> int:
        self._is_connected = True
        return pycurl.PREREQFUNC_OK

    def _on_header(self, line: bytes) -> int | None:
        # What comes before the connection stands is a proxy's answer to CONNECT.
        return None if not self._is_connected or self.exchange.take_header(line) else _STOP

    def _on_body(self, data: bytes) -> int | None:
        return None if self.exchange.take_body(data) else _STOP


def lacks_close_notify(code: int, message: str) -> bool:
    """Whether the server closed TCP normally without ending TLS first. Browsers accept that."""
    # A reset or a corrupt record has the same code. The wording depends on libcurl's build.
    wordings = ("close_notify", "unexpected eof", "closed abruptly")
    return code == pycurl.E_RECV_ERROR and any(wording in message for wording in wordings)


class _SelfClosingSocket(socket.socket):
    """pycurl takes a duplicate of a socket, and leaves the original to the garbage collector."""

    def __del__(self) -> None:
        self.close()


def _close_gracefully(descriptor: int) -> int:
    """Close, and let the server notice before another connection takes this one's place."""
    with suppress(OSError), socket.socket(fileno=descriptor) as connection:
        connection.settimeout(CLOSE_WAIT_SECONDS)
        connection.shutdown(socket.SHUT_WR)
        connection.recv(1024)
    return 0
