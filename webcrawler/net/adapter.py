"""A requests session that sends through our transport, for callers that block on the answer.

A requests auth object sees real requests and responses here, so digest auth can answer its
challenge as it always does.
"""

import io
from typing import Any

import requests
from requests.adapters import BaseAdapter
from requests.cookies import RequestsCookieJar
from requests.structures import CaseInsensitiveDict

from ..model.urls import WEB_SCHEMES, resolve
from .errors import TransportError
from .exchange import Exchange, Transport


class Session(requests.Session):
    """Thread-safe, as it keeps nothing: cookies and redirects are the crawler's own business."""

    def __init__(self, transport: Transport) -> None:
        super().__init__()
        self.trust_env = False
        for scheme in WEB_SCHEMES:
            self.mount(scheme, _Adapter(transport))

    def carry(self, exchange: Exchange, auth: Any) -> Exchange:
        """Send the request of `exchange`, and return the last exchange that this led to."""
        request = _Request(exchange)
        request.prepare_auth(auth)
        body = self.send(request, allow_redirects=False, stream=True).raw
        assert isinstance(body, _Body)
        return body.exchange

    def get_redirect_target(self, resp: requests.Response) -> None:
        return None


class _Request(requests.PreparedRequest):
    """Holds the exchange that says how to read the response. So do the copies that auth makes."""

    def __init__(self, original: Exchange) -> None:
        super().__init__()
        self.original = original
        # Set directly, since `prepare` would quote the URL again.
        self.method, self.url, self.body = original.method, original.url, original.data
        self.headers = CaseInsensitiveDict(original.request_headers)
        self.prepare_cookies(RequestsCookieJar())  # Digest auth expects a jar.

    def copy(self) -> "_Request":
        copy = _Request(self.original)
        vars(copy).update(vars(super().copy()))
        return copy


class _Body(io.BytesIO):
    def __init__(self, exchange: Exchange) -> None:
        super().__init__(exchange.body)
        self.exchange = exchange


class _Adapter(BaseAdapter):
    def __init__(self, transport: Transport) -> None:
        super().__init__()
        self._transport = transport

    def send(self, request: Any, *arguments: Any, **settings: Any) -> requests.Response:
        original: Exchange = request.original
        url = request.url if request.url == original.url else resolve(None, request.url)
        if url is None or not url.startswith(WEB_SCHEMES):
            raise TransportError("the auth object made a URL that is not http(s)")
        exchange = Exchange(
            url,
            {name: _as_text(value) for name, value in request.headers.items()},
            original.choose_intake,
            method=request.method,
            data=request.body.encode() if isinstance(request.body, str) else request.body,
            wire_limit=original.wire_limit,
            may_repeat=original.may_repeat,
        )
        exchange.users_headers, exchange.passwords = original.users_headers, original.passwords
        self._transport.start(exchange)
        while not exchange.has_ended:
            self._transport.wait(lambda: exchange.has_ended, 1)
        response: Any = requests.Response()
        response.status_code = exchange.status or 0
        response.headers = CaseInsensitiveDict(exchange.headers)
        response.raw, response.url = _Body(exchange), request.url
        response.request, response.connection = request, self
        return response  # type: ignore[no-any-return]

    def close(self) -> None:
        """The transport is closed by its owner."""


def _as_text(value: str | bytes) -> str:
    return value.decode("latin-1") if isinstance(value, bytes) else value
