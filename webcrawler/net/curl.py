"""The transport: libcurl's multi interface, on a loop that has no thread of its own.

Whichever thread is waiting runs the loop, so a response reaches its reader with no hand-off.
When nobody has waited for a moment, a keeper thread does. A caller that is slow over one page
therefore makes no other time out.
"""

import selectors
import socket
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from time import monotonic

import pycurl

from .errors import StoppedError, TransportError
from .exchange import Exchange
from .routes import Routes
from .transfer import Transfer

KEEPER_SECONDS = 0.05  # Also how often deadlines are looked at.
STALL_SECONDS = 0.25
# Unlike epoll, these two keep nothing in the kernel, so a descriptor may be closed and reused.
_Selector = getattr(selectors, "PollSelector", selectors.SelectSelector)
_EVENTS = {
    pycurl.POLL_REMOVE: 0,
    pycurl.POLL_NONE: 0,
    pycurl.POLL_IN: selectors.EVENT_READ,
    pycurl.POLL_OUT: selectors.EVENT_WRITE,
    pycurl.POLL_INOUT: selectors.EVENT_READ | selectors.EVENT_WRITE,
}


class CurlTransport:
    def __init__(
        self, routes: Routes, timeout: float, max_connections: int, is_strict: bool
    ) -> None:
        """With `is_strict`, no server ever sees more than `max_connections` of ours."""
        self._routes = routes
        self._timeout = timeout
        self._is_strict = is_strict
        self._max_connections = max_connections
        self._chores: deque[Callable[[], object]] = deque()  # For whoever runs the loop next.
        self._under_way: dict[pycurl.Curl, Transfer] = {}
        self._spare: list[Transfer] = []
        self._watched: dict[int, int] = {}  # The events that the selector waits for, by socket,
        self._changes: dict[int, int] = {}  # and what libcurl has asked for since.
        self._lenient_origins: set[str] = set()
        self._turn = threading.Condition()
        self._runner: int | None = None  # The thread that is in the loop.
        self._is_open = False
        self._closed = threading.Event()
        self._last_turn = self._last_check = monotonic()

    def start(self, exchange: Exchange) -> None:
        with self._turn:
            is_closed = self._closed.is_set()
            if not is_closed:
                if not self._is_open:
                    self._open()
                self._chores.append(lambda: self._begin(exchange))
                self._interrupt_loop()
        if is_closed:
            exchange.end(StoppedError())

    def wait(self, is_over: Callable[[], object], seconds: float) -> None:
        deadline = monotonic() + seconds
        while True:
            with self._turn:
                left = max(0, deadline - monotonic())
                self._turn.wait_for(lambda: is_over() or self._may_run(), left)
                if not self._may_run() or (is_over() and not self._chores):
                    return
                self._runner = threading.get_ident()
                left = 0 if is_over() else max(0, deadline - monotonic())
            try:
                self._run_once(min(left, KEEPER_SECONDS))
            finally:
                with self._turn:
                    self._runner = None
                    self._turn.notify_all()
            if is_over() or monotonic() >= deadline:
                return

    def wake(self) -> None:
        with self._turn:
            self._interrupt_loop()
            self._turn.notify_all()

    def close(self) -> None:
        if self._runner == threading.get_ident():  # The garbage collector, from inside the loop.
            threading.Thread(target=self.close, daemon=True).start()
            return
        with self._turn:
            self._closed.set()
            self._interrupt_loop()
            self._turn.wait_for(lambda: self._runner is None)
            was_open, self._is_open = self._is_open, False
        if was_open:
            while self._chores:
                self._chores.popleft()()
            for transfer in list(self._under_way.values()):
                self._end(transfer, StoppedError())
            self._multi.close()
            for closable in (*self._spare, self._selector, self._alarm, self._alarm_button):
                closable.close()
            self.wake()

    def _open(self) -> None:
        self._multi = pycurl.CurlMulti()
        self._multi.setopt(pycurl.M_SOCKETFUNCTION, self._watch)
        self._multi.setopt(pycurl.M_MAXCONNECTS, min(self._max_connections, 2**30))
        if self._is_strict:
            self._multi.setopt(pycurl.M_MAX_TOTAL_CONNECTIONS, min(self._max_connections, 2**30))
        self._selector = _Selector()
        self._alarm, self._alarm_button = socket.socketpair()
        self._alarm_button.setblocking(False)
        self._selector.register(self._alarm, selectors.EVENT_READ)
        self._is_open = True
        self._turn.notify_all()
        threading.Thread(target=self._keep_going, name="webcrawler-keeper", daemon=True).start()

    def _may_run(self) -> bool:
        return self._is_open and self._runner is None and not self._closed.is_set()

    def _interrupt_loop(self) -> None:
        if self._runner is not None:
            with suppress(BlockingIOError):
                self._alarm_button.send(b"!")

    def _later(self, chore: Callable[[], object]) -> None:
        """From any thread: have the loop do this."""
        self._chores.append(chore)
        self.wake()

    def _keep_going(self) -> None:
        while not self._closed.wait(KEEPER_SECONDS):
            if monotonic() - self._last_turn >= KEEPER_SECONDS and self._runner is None:
                self.wait(lambda: not self._under_way and not self._chores, KEEPER_SECONDS)

    def _run_once(self, seconds: float) -> None:
        multi = self._multi
        # If something held the GIL for long, that time was not the servers' to use.
        if (stall := monotonic() - self._last_turn) > STALL_SECONDS:
            for transfer in self._under_way.values():
                transfer.exchange.deadline += stall
        if self._chores:
            seconds = 0  # One of them may end an exchange, which somebody is waiting for.
            while self._chores:
                self._chores.popleft()()
        if (milliseconds := multi.timeout()) == 0:
            multi.socket_action(pycurl.SOCKET_TIMEOUT, 0)
        if milliseconds >= 0:
            seconds = min(seconds, milliseconds / 1000)
        self._update_selector()
        for key, _ in self._selector.select(seconds):
            if key.fileobj is self._alarm:
                self._alarm.recv(4096)
            else:
                multi.socket_action(key.fd, 0)
        _, succeeded, failed = multi.info_read()
        for handle in succeeded:
            self._end(self._under_way[handle], None)
        for handle, code, message in failed:
            self._fail(self._under_way[handle], code, message)
        now = self._last_turn = monotonic()
        if now - self._last_check >= KEEPER_SECONDS / 2:
            self._last_check = now
            for transfer in [t for t in self._under_way.values() if t.is_overdue(now)]:
                self._end(transfer, transfer.timed_out())

    def _watch(self, event: int, descriptor: int, multi: object, data: object) -> None:
        """libcurl says here which sockets it waits for."""
        self._changes[descriptor] = _EVENTS[event]

    def _update_selector(self) -> None:
        """A reused connection is dropped and added again between two turns, which is no change."""
        for descriptor, events in self._changes.items():
            if (before := self._watched.pop(descriptor, 0)) != events:
                if before:
                    self._selector.unregister(descriptor)
                if events:
                    self._selector.register(descriptor, events)
            if events:
                self._watched[descriptor] = events
        self._changes.clear()

    def _begin(self, exchange: Exchange) -> None:
        transfer = self._spare.pop() if self._spare else Transfer(self._timeout, self._is_strict)
        transfer.take(exchange)
        self._under_way[transfer.handle] = transfer
        lookup = self._routes.find(exchange.url)

        def send() -> None:
            if exchange.has_ended:  # It ran out of time during the name lookup.
                return None
            try:
                transfer.prepare(lookup.result())
            except TransportError as error:
                return self._end(transfer, error)
            if transfer.origin in self._lenient_origins and transfer.may_be_lenient:
                return self._read_leniently(transfer)
            transfer.is_added = True
            return self._multi.add_handle(transfer.handle)

        if lookup.done():
            send()
        else:
            lookup.add_done_callback(lambda _: self._later(send))

    def _fail(self, transfer: Transfer, code: int, message: str) -> None:
        if transfer.has_sloppy_head(code) and transfer.may_be_lenient:
            self._lenient_origins.add(transfer.origin)
            self._read_leniently(transfer)
        else:
            self._end(transfer, transfer.explain(code, message))

    def _read_leniently(self, transfer: Transfer) -> None:
        from .lenient import read_leniently

        def read() -> None:
            transfer.exchange.end(read_leniently(transfer, self._closed))
            transfer.close()
            self.wake()

        self._release(transfer)
        threading.Thread(target=read, name="webcrawler-lenient", daemon=True).start()

    def _release(self, transfer: Transfer) -> None:
        del self._under_way[transfer.handle]
        if transfer.is_added:
            transfer.is_added = False
            self._multi.remove_handle(transfer.handle)

    def _end(self, transfer: Transfer, error: TransportError | None) -> None:
        self._release(transfer)
        self._spare.append(transfer)
        transfer.give_back().end(error)
