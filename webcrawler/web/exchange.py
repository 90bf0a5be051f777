"""One request and its response on a socket: a deadline over all of it, and a way to abort it.

urllib3 has no way to pass such things down to a connection, so the exchange under way is
kept per thread.
"""

import http.client
import io
import socket
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from time import monotonic
from typing import Any

from ..errors import CrawlError
from .addresses import AddressGuard

DEADLINE_SLACK = 0.05  # Setting a timeout gives up the GIL, so small differences are let be.
MAX_HEADER_BYTES = 256 * 1024
# urllib3 copies the headers three times, so it gets only those it uses, unless an auth hook looks.
_BODY_HEADERS = ("content-length", "content-encoding", "transfer-encoding")
_BLANKS = " \t\r\n"  # Not `str.strip`'s own set, which would cut bytes off raw UTF-8.


class TooLargeError(CrawlError):
    def __init__(self, limit: int) -> None:
        super().__init__(f"response too large: over the size limit of {limit:,} bytes")


@dataclass(eq=False, slots=True)
class Exchange:
    deadline: float
    guard: AddressGuard
    target: str = ""  # The request target, exactly as it must go out.
    has_hooks: bool = False
    lingers: bool = False  # Until a server that said it would close has done so.
    may_reuse: bool = True
    reused: bool = False
    aborted: bool = False
    sock: Any = None
    sent: bytearray | None = None  # Copies of the wire, when archiving.
    received: bytearray | None = None
    most_received: int = 0
    head: bytes = b""  # The status line and headers,
    headers: Sequence[tuple[str, str]] = ()  # and those parsed, with names in lower case.

    def remaining(self) -> float:
        seconds = self.deadline - monotonic()
        if seconds <= 0 or self.aborted:
            raise TimeoutError
        return seconds

    def hurry(self) -> None:
        """What is left to read is not worth a wait."""
        self.deadline = min(self.deadline, monotonic() + 0.1)

    def abort(self) -> None:
        """From another thread: wake the one that is blocked on this exchange."""
        self.aborted = True
        sock = getattr(self.sock, "socket", self.sock)  # TLS inside TLS wraps the real socket.
        if sock is not None:
            with suppress(OSError):
                socket.socket.shutdown(sock, socket.SHUT_RDWR)


class _Current(threading.local):
    exchange: Exchange


current = _Current()


class _DeadlineReader(io.RawIOBase):
    """Gives each read only the time that is left, so that a dripping server can't hold us."""

    def __init__(self, sock: Any, exchange: Exchange) -> None:
        self._sock = exchange.sock = sock
        self._file = sock.makefile("rb", buffering=0)  # Keeps the socket open while we read.
        self._exchange = exchange

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        remaining = self._exchange.remaining()
        if self._sock.gettimeout() > remaining + DEADLINE_SLACK:
            self._sock.settimeout(remaining)
        size: int = self._sock.recv_into(buffer)
        if self._exchange.received is not None:
            self._exchange.received += buffer[:size]
            if len(self._exchange.received) > self._exchange.most_received:
                raise TooLargeError(self._exchange.most_received)
        return size

    def close(self) -> None:
        self._file.close()
        super().close()


class _DeadlineSocket:
    """All that `HTTPResponse` asks of a socket."""

    def __init__(self, sock: Any) -> None:
        self._sock = sock

    def makefile(self, mode: str) -> io.BufferedReader:
        return io.BufferedReader(_DeadlineReader(self._sock, current.exchange), 64 * 1024)


class DeadlineResponse(http.client.HTTPResponse):
    """A response that keeps to the deadline, and reads its head as browsers do.

    The standard library takes a 103 for the final answer, gives up at 100 headers, and
    drops every header after a malformed one.
    """

    def __init__(self, sock: Any, *args: Any, **kwargs: Any) -> None:
        super().__init__(_DeadlineSocket(sock), *args, **kwargs)  # type: ignore[arg-type]

    def begin(self) -> None:
        exchange = current.exchange
        if exchange.received is not None:
            exchange.received.clear()  # Of a proxy's answer, or an authentication challenge.
        head_size = 0
        self.status = 100
        while 100 <= self.status < 200 and self.status != 101:
            lines = self._read_head(MAX_HEADER_BYTES - head_size)
            head_size += sum(map(len, lines))
            self._parse_head([line.decode("latin-1") for line in lines], exchange)
        exchange.head = b"".join(lines)
        if exchange.received is not None:
            del exchange.received[:head_size]

    def _read_next_chunk_size(self) -> int:
        size: int = super()._read_next_chunk_size()  # type: ignore[misc]
        if size < 0:  # Which the standard library would take as "read it all".
            raise ValueError(size)
        return size

    def _close_conn(self) -> None:
        if self.will_close is True and self.length == 0 and current.exchange.lingers:
            current.exchange.hurry()
            with suppress(OSError):
                self.fp.peek(1)
        super()._close_conn()  # type: ignore[misc]

    def _read_head(self, budget: int) -> list[bytes]:
        start = self.fp.peek(5)[:5]
        if not start:
            raise http.client.RemoteDisconnected("closed without an answer")
        if not b"HTTP/".startswith(start):
            raise http.client.BadStatusLine(repr(start))
        lines: list[bytes] = []
        while not lines or lines[-1] not in (b"\r\n", b"\n"):
            lines.append(self.fp.readline(budget + 1))
            budget -= len(lines[-1])
            if budget < 0:
                raise http.client.LineTooLong("headers")
            if not lines[-1]:
                raise http.client.IncompleteRead(b"")
        return lines

    def _parse_head(self, lines: list[str], exchange: Exchange) -> None:
        version, status, reason, *_ = *lines[0].split(None, 2), "", ""
        if not (len(status) == 3 and status.isdecimal() and status >= "100"):
            raise http.client.BadStatusLine(lines[0])
        self.code = self.status = int(status)
        self.reason = reason.strip()
        self.version = 10 if version == "HTTP/1.0" else 11

        pairs: list[tuple[str, str]] = []
        for line in lines[1:-1]:
            name, colon, value = line.partition(":")
            if line[0] in " \t" and pairs:
                pairs[-1] = (pairs[-1][0], f"{pairs[-1][1]} {line.strip(_BLANKS)}")
            elif colon:
                pairs.append((name.strip(_BLANKS).lower(), value.strip(_BLANKS)))
        exchange.headers = pairs
        self.headers = self.msg = http.client.HTTPMessage()
        for name, value in pairs:
            if exchange.has_hooks or name in _BODY_HEADERS:
                self.msg.set_raw(name, value)
        self.msg.set_payload("")

        # How the body ends: RFC 9112, section 6.3.
        framing = dict(pairs)
        length = framing.get("content-length", "").partition(",")[0].strip()
        has_body = self.status >= 200 and self.status not in (204, 304)
        has_body = has_body and self._method != "HEAD"  # type: ignore[attr-defined]
        self.chunked = has_body and framing.get("transfer-encoding", "").lower().endswith("chunked")
        self.chunk_left = None
        self.length = None if has_body else 0
        if has_body and not self.chunked and length.isdecimal() and len(length) < 20:
            self.length = int(length)
        connection = framing.get("connection", "").lower()
        keeps_alive = "keep-alive" in connection or self.version == 11
        ends_by_closing = self.length is None and not self.chunked
        self.will_close = not keeps_alive or "close" in connection or ends_by_closing
