"""The requests that a rendered page makes, sent through our own client."""

import threading
from typing import TYPE_CHECKING, NamedTuple

from ..log import log
from ..task import MAX_REDIRECTS, REDIRECT_STATUSES, Attempt
from .client import Client
from .cookies import Cookies
from .urls import WEB_SCHEMES, origin_of, resolve, split_userinfo

if TYPE_CHECKING:
    from playwright.async_api import Request

CACHE_BYTES = 64 * 1024 * 1024
_HOP_HEADERS = (
    "host",
    "accept-encoding",
    "content-encoding",
    "content-length",
    "transfer-encoding",
)


class Answer(NamedTuple):
    status: int
    headers: dict[str, str]
    body: bytes


class Subrequests:
    """Thread-safe. Scripts and stylesheets are kept, since every page of an app asks for them."""

    def __init__(self, client: Client, max_size: int) -> None:
        self._client = client
        self._max_size = max_size
        self._cache: dict[tuple[str, str], Answer] = {}
        self._cached_bytes = 0
        self._lock = threading.Lock()

    def get(self, request: "Request", attempt: Attempt, cookies: Cookies) -> Answer | None:
        """Return the answer, or None if the request failed or was refused."""
        key = origin_of(attempt.page.url), request.url
        is_static = request.resource_type in ("script", "stylesheet")
        if is_static and (answer := self._cache.get(key)):
            return answer
        try:
            answer = self._fetch(request, attempt, cookies)
        except Exception as error:
            log.info("a request of %s failed: %r", attempt.page.url, error)
            return None
        if is_static and answer and answer.status == 200:
            with self._lock:
                self._cached_bytes += len(answer.body)
                if self._cached_bytes > CACHE_BYTES:
                    self._cache, self._cached_bytes = {}, len(answer.body)
                self._cache[key] = answer
        return answer

    def _fetch(self, request: "Request", attempt: Attempt, cookies: Cookies) -> Answer | None:
        """Redirects are followed here: the browser would follow them without asking us."""
        url: str | None = request.url
        method, body, headers = request.method, request.post_data_buffer, _passed(request.headers)
        for _ in range(MAX_REDIRECTS):
            if url is None or not url.startswith(WEB_SCHEMES):
                break
            url = split_userinfo(url.partition("#")[0])[0]
            if origin_of(url) != origin_of(request.url):
                headers = {}
            with self._client.open(
                url, cookies, headers, method=method, body=body, asked_by=attempt.page.url
            ) as reply:
                if reply.set_cookies:
                    attempt.set_cookies.append((url, reply.set_cookies))
                if reply.status not in REDIRECT_STATUSES or "location" not in reply.headers:
                    # Playwright would allow any origin that the server hasn't.
                    given = {"access-control-allow-origin": "none", **_passed(reply.headers)}
                    return Answer(reply.status, given, b"".join(reply.chunks(self._max_size)))
            url = resolve(url, reply.headers["location"])
            if reply.status < 307:
                method, body = "GET", None
        return None


def _passed(headers: dict[str, str]) -> dict[str, str]:
    return {name: value for name, value in headers.items() if name not in _HOP_HEADERS}
