"""Running a page in headless Chromium.

The browser has no network of its own. It is handed the page that we have fetched, and every
request it then makes goes through our client, so the address guard and the limits hold.
"""

import asyncio
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from copy import copy
from itertools import product
from typing import TYPE_CHECKING

from ..config.plan import Plan
from ..model.errors import CrawlError
from ..model.log import log
from ..model.page import Kind
from ..model.task import Attempt
from ..model.urls import origin_of
from ..net.client import Client
from ..net.cookies import Cookies
from ..read.document import Body
from .installed import GET_A_BROWSER, PROGRAMS
from .subrequests import Subrequests
from .tab import Rendering, Tab
from .traffic import Traffic

if TYPE_CHECKING:
    from playwright import async_api as playwright

MAX_TABS = 4
LAUNCH_SECONDS = 30
CRASH_TRIES = 3

OFFLINE_FLAGS = [
    "--host-resolver-rules=MAP * ~NOTFOUND",  # Literal addresses too, so no WebSocket gets out.
    "--no-proxy-server",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
]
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
        self._threads = ThreadPoolExecutor(3 * MAX_TABS, thread_name_prefix="webcrawler-browser")
        self._loop: asyncio.AbstractEventLoop | None = None
        self._loop_lock = threading.Lock()
        self._closed = False
        self._playwright: playwright.Playwright | None = None
        self._browser: playwright.Browser | None = None
        self._launching = asyncio.Lock()
        self._tabs = asyncio.Semaphore(MAX_TABS)
        self._renderings: set[asyncio.Task[object]] = set()
        programs = list(filter(None, map(shutil.which, PROGRAMS)))
        # One on the PATH may be a stub that says how to install it. None is Playwright's own.
        # Each is tried with the sandbox, and then without.
        self._launch_options = list(product([*programs, None], (True, False)))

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
        self._threads.shutdown(wait=False, cancel_futures=True)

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

    async def _launched(self) -> "playwright.Browser":
        from playwright.async_api import async_playwright

        async with self._launching:
            self._playwright = self._playwright or await async_playwright().start()
            if self._browser is None or not self._browser.is_connected():
                self._browser = await self._launch(self._playwright)
            return self._browser

    async def _launch(self, driver: "playwright.Playwright") -> "playwright.Browser":
        from playwright.async_api import Error

        for program, is_sandboxed in self._launch_options:
            with suppress(Error):
                browser = await driver.chromium.launch(
                    executable_path=program,
                    chromium_sandbox=is_sandboxed,
                    args=OFFLINE_FLAGS,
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
        from playwright.async_api import Error

        if task := asyncio.current_task():
            self._renderings.add(task)
            task.add_done_callback(self._renderings.discard)
        async with self._tabs:
            for _ in range(CRASH_TRIES):
                try:
                    return await self._run_tab(await self._launched(), attempt, body, cookies)
                except Error as error:
                    cause = str(error).partition("\n")[0]
        raise CrawlError(f"the browser failed: {cause}")

    async def _run_tab(
        self, browser: "playwright.Browser", attempt: Attempt, body: Body, cookies: Cookies
    ) -> Rendering:
        from playwright.async_api import Error

        options, url = self._plan.options, body.url.partition("#")[0]
        traffic = Traffic(attempt, body, cookies, self._subrequests, self._threads)
        if attempt.page.kind is Kind.PROBE:  # It has none of the parts that selectors name.
            options = copy(options)
            options.wait_for = options.item = options.click = None
        tab, context = Tab(body.url, traffic, options, self._plan.is_logged_in), None
        try:
            async with asyncio.timeout(options.timeout) as limit:
                # A context of its own, so that no page depends on which came before it.
                context = await browser.new_context(
                    user_agent=options.agent,
                    service_workers="block",
                    accept_downloads=False,
                )
                context.set_default_timeout(0)
                # The browser gets only what a script may read. The client sends the rest.
                for name, value in self._client.readable_cookies(url, cookies):
                    with suppress(Error):  # One that Chromium would not have accepted.
                        await context.add_cookies(
                            [{"name": name, "value": value, "url": origin_of(url)}]
                        )
                return await tab.run(await context.new_page(), limit)
        except TimeoutError:
            raise CrawlError(
                f"timed out after {options.timeout:g} s waiting for {tab.awaited}"
            ) from None
        finally:
            if context is not None and not self._closed:
                with suppress(Error, TimeoutError):
                    await asyncio.wait_for(context.close(), 5)
