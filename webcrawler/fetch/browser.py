"""Running a page in headless Chromium.

The browser has no network of its own. It is handed the page that we have fetched, and every
request it then makes goes through our client, so the address guard and the limits hold.
"""

import asyncio
import threading
from contextlib import suppress
from copy import copy
from itertools import product

from playwright import async_api as playwright

from ..config.plan import Plan
from ..model.errors import CrawlError
from ..model.log import log
from ..model.page import Kind
from ..model.task import Attempt
from ..net.client import Client
from ..net.cookies import Cookies
from ..read.document import Body
from .installed import GET_A_BROWSER, OFFLINE_FLAGS, programs
from .subrequests import Subrequests
from .tab import Tab
from .traffic import Traffic
from .visit import Rendering, Visit

MAX_TABS = 4
LAUNCH_SECONDS = 30
CRASH_TRIES = 3

# A new frame for each document costs a fifth more. `--disable-features` is Playwright's to set.
_KEEP_FRAMES = "--enable-features=RenderDocument:level/crashed-frame"
_NO_SANDBOX = (
    "Chromium runs without its sandbox, which can't start as root or in some containers. "
    "Render only sites that you trust."
)


class Browser:
    """Thread-safe. Playwright lives on one thread of its own, from the first page on."""

    def __init__(self, client: Client, plan: Plan) -> None:
        self._client = client
        self._plan = plan
        self._subrequests = Subrequests(client, plan)
        self._loop: asyncio.AbstractEventLoop | None = None
        self._loop_lock = threading.Lock()
        self._closed = False
        self._playwright: playwright.Playwright | None = None
        self._browser: playwright.Browser | None = None
        self._launching = asyncio.Lock()
        self._room = asyncio.Semaphore(MAX_TABS)
        self._idle_tabs: list[Tab] = []
        self._renderings: set[asyncio.Task[object]] = set()
        # One on the PATH may be a stub that says how to install it.
        # Each is tried with the sandbox, and then without.
        self._launch_options = list(product(programs(), (True, False)))

    def render(self, attempt: Attempt, body: Body, cookies: Cookies) -> Rendering:
        """Run the page's scripts, and return what it then shows."""
        loop = self._start()
        return asyncio.run_coroutine_threadsafe(self._render(attempt, body, cookies), loop).result()

    def close(self) -> None:
        with self._loop_lock:
            loop, self._loop, self._closed = self._loop, None, True
        if loop is not None:
            stopping = asyncio.run_coroutine_threadsafe(self._stop(), loop)
            stopping.add_done_callback(lambda _: loop.call_soon_threadsafe(loop.stop))
            with suppress(Exception):  # If we exit first, Playwright's driver ends the browser.
                stopping.result(5)
        self._subrequests.close()

    def _start(self) -> asyncio.AbstractEventLoop:
        def run(loop: asyncio.AbstractEventLoop) -> None:
            loop.set_exception_handler(lambda *_: None)  # Requests of closed tabs end in errors.
            loop.run_forever()
            loop.close()

        with self._loop_lock:
            if self._closed:
                raise CrawlError("the crawl has stopped")
            if self._loop is None:
                self._loop = asyncio.new_event_loop()
                threading.Thread(target=run, args=(self._loop,), daemon=True).start()
            return self._loop

    async def _launched(self) -> playwright.Browser:
        async with self._launching:
            self._playwright = self._playwright or await playwright.async_playwright().start()
            if self._browser is None or not self._browser.is_connected():
                self._idle_tabs.clear()
                self._browser = await self._launch(self._playwright)
            return self._browser

    async def _launch(self, driver: playwright.Playwright) -> playwright.Browser:
        for program, is_sandboxed in self._launch_options:
            with suppress(playwright.Error):
                browser = await driver.chromium.launch(
                    executable_path=program,
                    chromium_sandbox=is_sandboxed,
                    args=[*OFFLINE_FLAGS, _KEEP_FRAMES],
                    handle_sigint=False,
                    timeout=1000 * LAUNCH_SECONDS,
                )
                if not is_sandboxed and self._browser is None:
                    log.warning(_NO_SANDBOX)
                # A restart must not drop the sandbox.
                self._launch_options = [(program, is_sandboxed)]
                return browser
        raise CrawlError(f"no browser would start: {GET_A_BROWSER}")

    async def _stop(self) -> None:
        for rendering in self._renderings:
            rendering.cancel()
        async with self._launching:
            if self._playwright is not None:
                await self._playwright.stop()  # The driver closes its browser.
        await asyncio.gather(*self._renderings, return_exceptions=True)

    async def _render(self, attempt: Attempt, body: Body, cookies: Cookies) -> Rendering:
        if task := asyncio.current_task():
            self._renderings.add(task)
            task.add_done_callback(self._renderings.discard)
        async with self._room:
            for _ in range(CRASH_TRIES):
                try:
                    return await self._run_in_tab(attempt, body, cookies)
                except (playwright.Error, TimeoutError) as error:
                    cause = str(error).partition("\n")[0] or "no tab would open"
        raise CrawlError(f"the browser failed: {cause}")

    async def _run_in_tab(self, attempt: Attempt, body: Body, cookies: Cookies) -> Rendering:
        options, browser = self._plan.options, await self._launched()
        if attempt.page.kind is Kind.PROBE:  # It has none of the parts that selectors name.
            options = copy(options)
            options.wait_for = options.item = options.click = None
        if self._idle_tabs:
            tab = self._idle_tabs.pop()
        else:
            tab = await asyncio.wait_for(Tab.open(browser, options.agent), LAUNCH_SECONDS)
        traffic = Traffic(attempt, body, cookies, self._subrequests)
        # The browser gets only what a script may read. The client sends the rest.
        readable = self._client.readable_cookies(body.url.partition("#")[0], cookies)
        try:
            visit = Visit(body.url, traffic, options, self._plan.is_logged_in)
            return await tab.show(visit, readable)
        finally:
            if tab.is_reusable and browser.is_connected():
                self._idle_tabs.append(tab)
            elif not self._closed:
                await tab.close()
