"""urllib3 connections that obey the current exchange, and one bounded store of idle ones."""

import socket
import threading
from contextlib import suppress
from typing import Any

from urllib3 import HTTPConnectionPool, HTTPSConnectionPool
from urllib3.connection import HTTPConnection, HTTPSConnection

from .addresses import look_up
from .exchange import DeadlineResponse, current

GOODBYE_SECONDS = 0.25


class ConnectError(OSError):
    """No connection was made. `__cause__` says why."""


class _Socket(socket.socket):
    def settimeout(self, value: float | None) -> None:
        if value != self.gettimeout():  # urllib3 sets it twice a request, giving up the GIL.
            super().settimeout(value)


class Connection(HTTPConnection):
    response_class = DeadlineResponse

    def _new_conn(self) -> socket.socket:
        """Connect to the very address that the guard has vetted."""
        exchange = current.exchange
        try:
            find = look_up if self.proxy else exchange.guard.addresses
            *first, last = find(self._dns_host.strip("[]"), exchange.deadline)
            for address in first:
                with suppress(OSError):  # Leave time for the next address.
                    return self._connect_to(address, exchange.remaining() / 2)
            return self._connect_to(last, exchange.remaining())
        except OSError as error:
            raise ConnectError from error

    def _connect_to(self, address: str, timeout: float) -> socket.socket:
        exchange = current.exchange
        sock = exchange.sock = _Socket(socket.AF_INET6 if ":" in address else socket.AF_INET)
        try:
            sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            sock.settimeout(timeout)
            sock.connect((address, self.port))
            sock.settimeout(exchange.remaining())
        except BaseException:
            sock.close()
            raise
        return sock

    def putrequest(self, method: str, url: str, *args: Any, **kwargs: Any) -> None:
        exchange = current.exchange
        if exchange.sent is not None:
            exchange.sent.clear()
        super().putrequest(method, exchange.target, *args, **kwargs)  # `url` has been requoted.

    def send(self, data: Any) -> None:
        if current.exchange.sent is not None:
            current.exchange.sent += data
        super().send(data)


class TlsConnection(Connection, HTTPSConnection):
    _spare: socket.socket | None = None

    def _new_conn(self) -> socket.socket:
        # The handshake takes the socket over, so an abort during it needs a second handle.
        sock = super()._new_conn()
        self._spare = current.exchange.sock = sock.dup()
        return sock

    def connect(self) -> None:
        try:
            super().connect()
        finally:
            if self._spare is not None:
                self._spare.close()

    def _tunnel(self) -> None:
        super()._tunnel()  # type: ignore[misc,unused-ignore]
        current.exchange.sock = self._spare
        if self.sock is not None:
            self.sock.settimeout(current.exchange.remaining())  # For the handshake.


class IdleConnections:
    """The kept-alive connections of all hosts. Idle and busy together stay within `limit`."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._busy = 0
        self._idle: list[tuple[object, HTTPConnection]] = []  # With their pools, oldest first.
        self._lock = threading.Lock()

    def take(self, pool: object) -> HTTPConnection | None:
        """Return an idle connection of `pool`, or make room for a new one and return None."""
        with self._lock:
            self._busy += 1
            for index in reversed(range(len(self._idle))):
                if self._idle[index][0] is pool:
                    return self._idle.pop(index)[1]
            if not self._idle or self._busy + len(self._idle) <= self._limit:
                return None
            oldest = self._idle.pop(0)[1]
        _hang_up(oldest)
        return None

    def give_back(self, pool: object, connection: HTTPConnection | None) -> None:
        with self._lock:
            self._busy -= 1
            if connection is not None and connection.sock is not None and self._limit:
                self._idle.append((pool, connection))
            elif connection is not None:
                connection.close()

    def close(self) -> None:
        with self._lock:
            self._limit = 0
            while self._idle:
                self._idle.pop()[1].close()


def _hang_up(connection: HTTPConnection) -> None:
    """Close, and let the server notice before another connection takes this one's place."""
    if isinstance(sock := connection.sock, socket.socket):
        with suppress(OSError):
            sock.settimeout(GOODBYE_SECONDS)
            sock.shutdown(socket.SHUT_WR)
            sock.recv(1024)
    connection.close()


class Pool(HTTPConnectionPool):
    ConnectionCls: Any = Connection
    idle: IdleConnections

    def _get_conn(self, timeout: float | None = None) -> Any:
        exchange = current.exchange
        connection = self.idle.take(self)
        if connection is not None and not (exchange.may_reuse and connection.is_connected):
            connection.close()
            connection = None
        exchange.reused = connection is not None
        return connection or self._new_conn()

    def _put_conn(self, conn: Any) -> None:
        current.exchange.sock = None  # It may serve another exchange from now on.
        self.idle.give_back(self, conn)


class TlsPool(Pool, HTTPSConnectionPool):
    ConnectionCls: Any = TlsConnection

    def _validate_conn(self, conn: Any) -> None:
        if conn.is_closed:  # As urllib3 does, but without a warning for every `insecure` request.
            conn.connect()
