"""A transport that answers for a served directory from its files, with no server between."""

import mimetypes
import os
from collections.abc import Callable

from ..model.served import MARKDOWN_TYPE, StaticSite, is_html, is_markdown
from .errors import TransportError
from .exchange import Exchange, Transport

_PIECE_BYTES = 2**20


class DirectoryTransport:
    """Requests for other hosts go to `network`."""

    def __init__(self, served: StaticSite, network: Transport) -> None:
        self._served = served
        self._network = network

    def start(self, exchange: Exchange) -> None:
        if exchange.url.startswith(f"{self._served.origin}/"):
            exchange.end(self._answer(exchange))
        elif self._served.may_leave:
            return self._network.start(exchange)
        else:
            exchange.end(TransportError("other hosts are not asked without --external"))
        return self.wake()

    def wait(self, is_over: Callable[[], object], seconds: float) -> None:
        self._network.wait(is_over, seconds)

    def wake(self) -> None:
        self._network.wake()

    def close(self) -> None:
        self._network.close()

    def _answer(self, exchange: Exchange) -> TransportError | None:
        status, place = self._served.answer(exchange.url.removeprefix(self._served.origin))
        try:
            if status != 200:
                _send_head(exchange, status, {"Location": place})
                return None
            if os.path.isdir(place):
                _send_head(exchange, 200, {"Content-Type": MARKDOWN_TYPE, "Content-Length": "0"})
                return None
            with open(place, "rb") as file:
                media_type = self._media_type(exchange.url, place)
                size = os.fstat(file.fileno()).st_size
                _send_head(exchange, 200, {"Content-Type": media_type, "Content-Length": str(size)})
                while exchange.intake and not exchange.error and (data := file.read(_PIECE_BYTES)):
                    exchange.take_body(data)
        except OSError as error:
            if exchange.status is not None:
                return TransportError(f"can't read the file: {error.strerror}")
            _send_head(exchange, 403, {})
        return None

    def _media_type(self, url: str, file: str) -> str | None:
        media_type = mimetypes.guess_type(f"file{os.path.splitext(file)[1]}")[0]
        if not self._served.has_sources:
            return media_type
        if is_markdown(file):
            return MARKDOWN_TYPE
        is_unchecked_page = is_html(file) and not self._served.checks(url)
        return "text/plain" if is_unchecked_page or not media_type else media_type


def _send_head(exchange: Exchange, status: int, headers: dict[str, str | None]) -> None:
    lines = [f"HTTP/1.1 {status}", *(f"{name}: {x}" for name, x in headers.items() if x), ""]
    for line in lines:
        exchange.take_header(f"{line}\r\n".encode())
