"""Answering the requests of one rendered page, and knowing which are still under way."""

import asyncio
import re
from base64 import b64decode
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic
from typing import Any

from ..model.task import Attempt
from ..model.urls import WEB_SCHEMES, split_userinfo
from ..net.cookies import Cookies
from ..read.document import Body
from ..read.encoding import HTML
from ..read.html import decode_html
from .subrequests import Answer, Asker, Subrequest, Subrequests

POLLING_AFTER = 3  # A request that has been answered so often is not waited for again.
MAX_QUEUED_SECONDS = 120  # A page may ask faster than its host answers, for ever.
_AWAITED_TYPES = ("Script", "Stylesheet", "XHR", "Fetch")
_CACHE_BUSTER = re.compile(r"\b(1\d{12}|0\.\d{8,})\b")  # The time, or a random number.

Event = dict[str, Any]  # Of the Chrome DevTools Protocol.


class Traffic:
    """A request may reach `answer` late. The page's own events come in step with its work."""

    def __init__(
        self, attempt: Attempt, body: Body, cookies: Cookies, subrequests: Subrequests
    ) -> None:
        self.navigations: list[str] = []  # Where scripts and frames tried to go: more links.
        self.has_refused_form = False  # After a press.
        self.started = 0
        self.answered: Counter[str] = Counter()
        self.is_idle = asyncio.Event()
        self.is_idle.set()
        self._pending: dict[object, str] = {}  # What each request asks for.
        self._follows_press = False
        self._body: Body | None = body
        self._asker = Asker(attempt, cookies, self._queuing)
        self._subrequests = subrequests
        self._queued = 0
        self._queued_seconds, self._counted_until = 0.0, monotonic()

    def clock(self) -> float:
        """Return a time that stands still while any of the page's requests waits for a slot."""
        now = monotonic()
        self._queued_seconds += now - self._counted_until if self._queued else 0
        self._counted_until = now
        return now - min(self._queued_seconds, MAX_QUEUED_SECONDS)

    def before_press(self) -> None:
        """From now on nothing that may act is sent, and a request that repeats is no mere poll."""
        self._follows_press = True
        self.answered.clear()

    def stop_waiting(self) -> None:
        self._pending.clear()
        self.is_idle.set()

    def on_sent(self, event: Event) -> None:
        # A worker's request has no loader, and its end is not reported here.
        if event["loaderId"] and event.get("type") in _AWAITED_TYPES:
            request = event["request"]
            self._start(event["requestId"], f"sent {request['url']} {request.get('postData')}")

    def on_head(self, event: Event) -> None:
        if event["type"] == "Fetch":  # It never finishes if no script reads its body.
            self.on_end(event)

    def on_end(self, event: Event) -> None:
        if request := self._pending.pop(event["requestId"], None):
            self.answered[request] += 1
        if not self._pending:
            self.is_idle.set()

    def on_popup(self, event: Event) -> None:
        self.navigations += [event["url"]] if event["url"].startswith(WEB_SCHEMES) else []

    async def answer(self, event: Event) -> Answer | None:
        """Return None for a request that is to fail."""
        request = _request_of(event)
        if request.type == "Document" and (body := self._body):
            self._body = None
            # A script that names no encoding has that of its page.
            content_type = f"{body.media_type or HTML}; charset={decode_html(body)[1]}"
            return Answer(200, [("content-type", content_type)], body.data)
        if request.type == "Document":
            self.navigations += [request.url] if request.method == "GET" else []
            self.has_refused_form |= self._follows_press and request.method != "GET"
            return Answer(204, [], b"")  # Which leaves the page where it is.
        if not _is_needed(request):
            return None
        self._start(event["requestId"], f"paused {request.url} {request.data!r}")
        try:
            return await self._subrequests.get(request, self._asker, self._follows_press)
        finally:
            self.on_end(event)

    def _start(self, identity: object, request: str) -> None:
        request = _CACHE_BUSTER.sub("", request)
        if self.answered[request] < POLLING_AFTER:
            self.started += 1
            self._pending[identity] = request
            self.is_idle.clear()

    @contextmanager
    def _queuing(self) -> Iterator[None]:
        self.clock()
        self._queued += 1
        try:
            yield
        finally:
            self.clock()
            self._queued -= 1


def _request_of(event: Event) -> Subrequest:
    request = event["request"]
    headers = {name.lower(): value for name, value in request["headers"].items()}
    data = b"".join(b64decode(x.get("bytes", "")) for x in request.get("postDataEntries", []))
    url = split_userinfo(request["url"])[0]
    return Subrequest(url, request["method"], headers, data or None, event["resourceType"])


def _is_needed(request: Subrequest) -> bool:
    """Pictures, fonts, media, beacons, prefetches and streams of events are not."""
    accepted = request.headers.get("accept", "")
    if request.type == "Other":  # A worker's script, data that is preloaded, or the page's icon.
        is_for_scripts = not accepted.startswith("image/")
    else:
        is_for_scripts = request.type in _AWAITED_TYPES and accepted != "text/event-stream"
    is_prefetch = "sec-purpose" in request.headers
    return is_for_scripts and not is_prefetch and request.url.startswith(WEB_SCHEMES)
