"""The requests that a rendered page makes, sent through our own client."""

import threading
import time
from typing import TYPE_CHECKING, NamedTuple

from ..log import log
from ..options import Options
from ..task import LONGEST_BACKOFF, MAX_REDIRECTS, REDIRECT_STATUSES, Attempt, backoff
from .client import Client
from .cookies import Cookies
from .failures import describe, describe_status
from .urls import WEB_SCHEMES, clean, origin_of, resolve, split_userinfo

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

    def __init__(self, client: Client, options: Options) -> None:
        self._client = client
        self._options = options
        self._cache: dict[tuple[str, str], Answer] = {}
        self._cached_bytes = 0
        self._lock = threading.Lock()

    def get(self, request: "Request", attempt: Attempt, cookies: Cookies) -> Answer | None:
        """Return the answer, or None if the request failed or was refused."""
        key = origin_of(attempt.page.url), request.url
        is_static = request.resource_type in ("script", "stylesheet")
        if is_static and (answer := self._cache.get(key)):
            return answer
        answer = self._fetch_with_retries(request, attempt, cookies)
        if is_static and answer and answer.status == 200:
            with self._lock:
                self._cached_bytes += len(answer.body)
                if self._cached_bytes > CACHE_BYTES:
                    self._cache, self._cached_bytes = {}, len(answer.body)
                self._cache[key] = answer
        return answer

    def _fetch_with_retries(
        self, request: "Request", attempt: Attempt, cookies: Cookies
    ) -> Answer | None:
        """A script that fails can cost a whole app its links, so that is never silent."""
        retries = self._options.retries if request.method == "GET" else 0
        for failures in range(1, retries + 2):
            wait = None
            try:
                answer = self._fetch(request, attempt, cookies)
                if answer is None or answer.status < 400:
                    return answer
                problem, fault, wait = describe_status(answer.status, answer.headers)
            except Exception as error:
                answer, (problem, fault) = None, describe(error, self._options.timeout)
            if fault is None or failures > retries or (wait or 0) > LONGEST_BACKOFF:
                break
            time.sleep(wait or backoff(failures))
        if fault is not None or request.resource_type == "script":
            log.warning(
                "%s may be incomplete: %s: %s", attempt.page.url, clean(request.url), problem
            )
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
                    return Answer(
                        reply.status, given, b"".join(reply.chunks(self._options.max_size))
                    )
            url = resolve(url, reply.headers["location"])
            if reply.status < 307:
                method, body = "GET", None
        return None


def _passed(headers: dict[str, str]) -> dict[str, str]:
    return {name: value for name, value in headers.items() if name not in _HOP_HEADERS}
