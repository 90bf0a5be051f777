"""`per_host` while rendering: pages and what their scripts load stand in one line for each host.

The scheduler counts only pages. The lines belong to the process, so its crawls share them.
"""

import threading
from concurrent.futures import Future

from ..config.options import Options
from ..config.plan import Plan
from ..model.urls import host_of
from ..net.client import Client
from ..net.cookies import Cookies
from ..net.exchange import Exchange

_lines: dict[str, list["Slot"]] = {}  # The requests in flight, and then those that wait.
_lock = threading.Lock()


class Slot:
    """Thread-safe. The request may start when `granted` is done. `release` must follow."""

    def __init__(self, url: str, options: Options) -> None:
        self.granted: Future[None] = Future()
        self._host = host_of(url)
        self._limit = 1 if options.delay else max(1, options.per_host // options.processes)
        self._is_waiting = True
        with _lock:
            _lines.setdefault(self._host, []).append(self)
        self._move_up()

    def release(self) -> None:
        """Leave the line, whether or not the turn has come. A second call does nothing."""
        with _lock:
            if line := [x for x in _lines.pop(self._host, []) if x is not self]:
                _lines[self._host] = line
        self._move_up()

    def _move_up(self) -> None:
        with _lock:
            line = enumerate(_lines.get(self._host, []))
            due = [slot for place, slot in line if slot._is_waiting and place < slot._limit]
            for slot in due:
                slot._is_waiting = False
        for slot in due:  # Outside the lock, since this may start the request.
            if slot.granted.set_running_or_notify_cancel():
                slot.granted.set_result(None)


class QueuingClient(Client):
    """Gives each of the crawl's own requests a slot. A script's request comes with one."""

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        self._options = plan.options

    def start(self, exchange: Exchange, cookies: Cookies) -> None:
        slot, on_end, start = Slot(exchange.url, self._options), exchange.on_end, super().start

        def end() -> None:
            slot.release()
            if on_end:
                on_end()

        exchange.on_end = end
        slot.granted.add_done_callback(lambda _: start(exchange, cookies))

    def send(self, exchange: Exchange, cookies: Cookies, asked_by: str | None = None) -> Exchange:
        if asked_by:
            return super().send(exchange, cookies, asked_by)
        slot = Slot(exchange.url, self._options)
        try:
            slot.granted.result()
            return super().send(exchange, cookies)
        finally:
            slot.release()
