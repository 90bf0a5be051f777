"""The requests that a rendered page makes, sent through our own client."""

import asyncio
import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from itertools import count
from typing import NamedTuple

from ..config.plan import Plan
from ..model.actions import acts, is_token
from ..model.log import log
from ..model.task import LONGEST_BACKOFF, REDIRECT_STATUSES, Attempt
from ..model.urls import clean, origin_of
from ..net.client import Client
from ..net.cookies import Cookies
from ..net.exchange import Exchange, Intake
from .heads import attempt_from
from .slots import Slot

OPEN_SECONDS = 3  # A request that takes longer may be meant to stay open, and gives up its slot.
MAX_THREADS = 100
CACHE_BYTES = 64 * 1024 * 1024
_FIELD_NAME = re.compile(rb'([\w-]{1,40})(?:=|"\s*:|"\r\n)')  # In a form, JSON or multipart.
_MUTATION = re.compile(rb'"\s*mutation\b')
_MADE_ANEW = re.compile(r"cache-control:.*no-store|vary:.*(referer|cookie|\*)", re.IGNORECASE)
_HOP_HEADERS = (
    "host",
    "accept-encoding",
    "content-encoding",
    "content-length",
    "transfer-encoding",
)


class Subrequest(NamedTuple):
    url: str
    method: str
    headers: dict[str, str]  # With names in lower case.
    data: bytes | None
    type: str  # As Chromium names it.


class Answer(NamedTuple):
    status: int
    headers: list[tuple[str, str]]
    body: bytes


class Asker(NamedTuple):
    """The page whose request it is."""

    attempt: Attempt
    cookies: Cookies
    queuing: Callable[[], AbstractContextManager[None]]  # Entered while it waits for a slot.


class Subrequests:
    """Scripts and stylesheets are kept, since every page of an app asks for them.

    A redirect is an answer like any other. The browser follows it, and so asks us again.
    """

    def __init__(self, client: Client, plan: Plan) -> None:
        self._client = client
        self._options = plan.options
        self._avoids_actions = plan.avoids_actions
        self._wire_limit = plan.options.max_size if plan.keeps_wire else 0
        self._threads = ThreadPoolExecutor(MAX_THREADS, thread_name_prefix="webcrawler-browser")
        self._cache: dict[tuple[str | None, ...], Answer] = {}
        self._cached_bytes = 0
        self._warned_of: set[str] = set()

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)

    async def get(self, request: Subrequest, asker: Asker, follows_press: bool) -> Answer | None:
        """Return the answer, or None if the request failed or was refused."""
        page_url = asker.attempt.page.url
        key = origin_of(page_url), request.headers.get("origin"), request.url
        is_static = request.type in ("Script", "Stylesheet")
        if is_static and (answer := self._cache.get(key)):
            return answer
        must_not_act = self._avoids_actions or (follows_press and not is_static)
        if must_not_act and _may_act(request):
            log.warning("%s: a script's %s was held back, as it may act", page_url, request.method)
            return None
        answer = await self._fetch_with_retries(request, asker)
        if not answer or any(_MADE_ANEW.match(": ".join(pair)) for pair in answer.headers):
            return answer  # The first page's copy must not serve the others.
        if is_static and answer.status in (200, *REDIRECT_STATUSES):
            self._cached_bytes += len(answer.body)
            if self._cached_bytes > CACHE_BYTES:
                self._cache, self._cached_bytes = {}, len(answer.body)
            self._cache[key] = answer
        return answer

    async def _fetch_with_retries(self, request: Subrequest, asker: Asker) -> Answer | None:
        """A script that fails can cost a whole app its links, so that is never silent."""
        retries = self._options.retries if request.method == "GET" else 0
        for failures in count(1):
            exchange = await self._fetch_in_turn(request, asker)
            result = attempt_from(exchange)
            if not result.may_retry(failures, retries) or result.wait(failures) > LONGEST_BACKOFF:
                break
            await asyncio.sleep(result.wait(failures))
        problem = result.page.error or result.page.skip
        is_worth_a_warning = problem and (result.fault or request.type == "Script")
        if is_worth_a_warning and (url := clean(request.url)) not in self._warned_of:
            self._warned_of.add(url)  # Every page may ask for it.
            log.warning("%s may be incomplete: %s: %s", asker.attempt.page.url, url, problem)
        if exchange.error or exchange.status is None:
            return None
        dropped = _HOP_HEADERS if request.type == "XHR" else (*_HOP_HEADERS, "set-cookie")
        headers = [(name, value) for name, value in exchange.pairs if name not in dropped]
        return Answer(exchange.status, headers, exchange.body)

    async def _fetch_in_turn(self, request: Subrequest, asker: Asker) -> Exchange:
        slot = Slot(request.url, self._options)
        try:
            with asker.queuing():
                await asyncio.wrap_future(slot.granted)
            job = self._threads.submit(self._fetch, request, asker.attempt, asker.cookies)
        except BaseException:  # The page has been taken, or the crawl has stopped.
            slot.release()
            raise
        job.add_done_callback(lambda _: slot.release())
        asyncio.get_running_loop().call_later(OPEN_SECONDS, slot.release)
        return await asyncio.wrap_future(job)

    def _fetch(self, request: Subrequest, attempt: Attempt, cookies: Cookies) -> Exchange:
        url, method, headers, data, _ = request
        exchange = Exchange(
            url,
            {name: value for name, value in headers.items() if name not in _HOP_HEADERS},
            self._choose_intake,
            method=method,
            data=data,
            wire_limit=self._wire_limit,
        )
        exchange = self._client.send(exchange, cookies, asked_by=attempt.page.url)
        if self._wire_limit and exchange.status:
            public = b"" if _may_act(request) else data or b""  # An action may carry a token.
            attempt.wires.append((url, self._client.wire(url, exchange, public)))
        if lines := exchange.each("set-cookie"):
            cookies.accept(url, lines)
            attempt.set_cookies.append((url, lines))
        return exchange

    def _choose_intake(self, exchange: Exchange) -> Intake | None:
        is_redirect = exchange.status in REDIRECT_STATUSES and "location" in exchange.headers
        return None if is_redirect else Intake(self._options.max_size)


def _may_act(request: Subrequest) -> bool:
    """Apps also read by POST, so one is held back only with a token or as a GraphQL mutation."""
    url, method, headers, data = request.url, request.method, request.headers, request.data or b""
    if method in ("GET", "HEAD", "OPTIONS"):
        return acts(url)
    names = [*headers, *(name.decode("latin-1") for name in _FIELD_NAME.findall(data[:65536]))]
    is_read = method == "POST" and not any(map(is_token, names)) and not _MUTATION.search(data)
    return acts(url) or not is_read
