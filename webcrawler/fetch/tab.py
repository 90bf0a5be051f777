"""A tab that shows one page after another, none of which finds what an earlier one left.

Its requests are taken over by the DevTools protocol, since Playwright's routes miss redirects.
"""

import asyncio
from base64 import b64encode
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib.resources import files

from playwright.async_api import Browser, CDPSession, Error, Page

from ..model.urls import origin_of
from .traffic import Event, Traffic
from .visit import Rendering, Visit

MAX_PAGES = 200  # Then it is replaced, since a tab's memory only grows.
CLEANING_SECONDS = 5

_SETTLING = (files(__package__) / "settling.js").read_text(encoding="utf-8")
# These belong to the tab, or are cached by its process, so only a script can be sure to clear them.
_FORGET = "if (window === top) { window.name = ''; sessionStorage.clear(); localStorage.clear() }"
_LISTENERS = {
    "Network.requestWillBeSent": Traffic.on_sent,
    "Network.responseReceived": Traffic.on_head,
    "Network.loadingFinished": Traffic.on_end,
    "Network.loadingFailed": Traffic.on_end,
    "Page.windowOpen": Traffic.on_popup,
}


class Tab:
    def __init__(self, page: Page, session: CDPSession) -> None:
        self.is_reusable = False
        self._page = page
        self._session = session
        self._traffic: Traffic | None = None  # Of the page that it shows.
        self._answering: set[asyncio.Task[None]] = set()
        self._pages_shown = 0
        session.on("Fetch.requestPaused", self._on_request)
        for name, listener in _LISTENERS.items():
            session.on(name, partial(self._tell, listener))

    @classmethod
    async def open(cls, browser: Browser, user_agent: str) -> "Tab":
        """It has a context of its own, so it shares nothing with the other tabs."""
        page = await browser.new_page(
            user_agent=user_agent, service_workers="block", accept_downloads=False
        )
        page.set_default_timeout(0)
        await page.add_init_script(_FORGET)
        await page.add_init_script(_SETTLING)
        session = await page.context.new_cdp_session(page)
        await session.send("Network.enable", {"maxTotalBufferSize": 1, "maxResourceBufferSize": 1})
        await session.send("Page.enable")
        await session.send("Fetch.enable")
        return cls(page, session)

    async def show(self, visit: Visit, cookies: list[tuple[str, str]]) -> Rendering:
        self.is_reusable, self._traffic = False, visit.traffic
        self._pages_shown += 1
        origin = origin_of(visit.url)
        try:
            for name, value in cookies:
                with suppress(Error):  # One that Chromium would not have accepted.
                    await self._page.context.add_cookies(
                        [{"name": name, "value": value, "url": origin}]
                    )
            rendering = await visit.run(self._page)
        finally:
            self._traffic = None
            for task in self._answering:
                task.cancel()
        with suppress(Error, TimeoutError):
            await asyncio.wait_for(self._clean(origin), CLEANING_SECONDS)
            has_popups = len(self._page.context.pages) > 1
            self.is_reusable = not has_popups and self._pages_shown < MAX_PAGES
        return rendering

    async def close(self) -> None:
        with suppress(Error, TimeoutError):
            await asyncio.wait_for(self._page.context.close(), CLEANING_SECONDS)

    async def _clean(self, origin: str) -> None:
        """No frame is ever loaded, so only this origin can have stored anything but cookies."""
        await self._page.goto("about:blank", wait_until="commit")  # A page may write as it leaves.
        send = self._session.send
        # The page reports its commit before the browser has it. This is held back until then.
        await send("Runtime.evaluate", {"expression": "0"})
        await asyncio.gather(
            send("Storage.clearDataForOrigin", {"origin": origin, "storageTypes": "all"}),
            send("Network.clearBrowserCookies"),
            send("Page.resetNavigationHistory"),
        )

    def _tell(self, listener: Callable[[Traffic, Event], None], event: Event) -> None:
        if self._traffic:
            listener(self._traffic, event)

    def _on_request(self, event: Event) -> None:
        task = asyncio.create_task(self._answer(self._traffic, event))
        self._answering.add(task)
        task.add_done_callback(self._answering.discard)

    async def _answer(self, traffic: Traffic | None, event: Event) -> None:
        request = {"requestId": event["requestId"]}
        with suppress(Exception):  # From the user's auth object, or a head that Chromium refuses.
            if traffic and (answer := await traffic.answer(event)):
                head = "\0".join(f"{name}: {value}" for name, value in answer.headers)
                response = {
                    "responseCode": answer.status,
                    "responsePhrase": "OK" if answer.status == 200 else "Other",
                    "binaryResponseHeaders": b64encode(head.encode("latin-1")).decode(),
                    "body": b64encode(answer.body).decode(),
                }
                await self._session.send("Fetch.fulfillRequest", request | response)
                return
        with suppress(Error):  # The page has given it up.
            await self._session.send("Fetch.failRequest", request | {"errorReason": "Failed"})
