"""One page in the browser: waiting until it is ready, unfolding it, and taking it."""

import asyncio
from collections.abc import Callable, Coroutine
from html import escape
from importlib.resources import files
from typing import Any, NamedTuple, TypeVar

from playwright.async_api import Page

from ..config.options import Options
from ..model.errors import CrawlError
from ..model.log import log
from ..model.urls import clean
from ..net.errors import TooLargeError
from .pagers import NAMING_ATTRIBUTES, PRESSABLE, Control
from .traffic import Traffic

SETTLE_SECONDS = 10
SCROLL_SECONDS = 10
TAKE_SECONDS = 5  # Beyond the timeout, for a list that has used it up.
CALM_ROUNDS = 3  # Of a frame or two each, after a request: its answer may still be being decoded.
MAX_PRESSES = 100

_IN_PAGE = (files(__package__) / "in_page.js").read_text(encoding="utf-8")
_REFRESH = '<meta http-equiv="refresh" content="0; url={}">'
_Result = TypeVar("_Result")


class Rendering(NamedTuple):
    html: str
    shown_url: str | None  # These two are facts of the page.
    shortfall: str | None


class Visit:
    def __init__(self, url: str, traffic: Traffic, options: Options, is_logged_in: bool) -> None:
        self._awaited = "the page to load"
        self.url = url
        self.traffic = traffic
        self._options = options
        self._may_press = bool(options.click or (options.item and not is_logged_in))
        self._deadline = traffic.clock() + options.timeout
        self._grace = 0
        self._shortfall: str | None = None

    async def run(self, page: Page) -> Rendering:
        try:
            return await self._within(lambda: self._seconds_left + self._grace, self._run(page))
        except TimeoutError:
            cause = f"timed out after {self._options.timeout:g} s waiting for {self._awaited}"
            raise CrawlError(cause) from None

    async def _run(self, page: Page) -> Rendering:
        options, address = self._options, self.url.partition("#")[0]
        await page.goto(self.url, wait_until="commit")
        if options.wait_for:
            self._awaited = repr(options.wait_for)
            await page.wait_for_selector(f"css={options.wait_for}", state="attached")
        selectors = {"item": options.item, "click": options.click, "pressable": PRESSABLE}
        settings = {**selectors, "naming": NAMING_ATTRIBUTES, "keepsServed": not options.render}
        self._tools = await page.evaluate_handle(_IN_PAGE, settings)
        await self._settle(min(SETTLE_SECONDS, options.timeout / 2), CALM_ROUNDS)
        has_list = options.item or options.click
        if unknown := has_list and await self._call("unknown"):
            self._shortfall = f"no list was unfolded, as Chromium can't read {unknown[0]}"
        if has_list and not unknown:
            self._grace = TAKE_SECONDS
            await self._unfold()
        elif not await self._scroll(min(SCROLL_SECONDS, self._seconds_left / 2)):
            log.warning("%s may be incomplete: scrolling did not reach its end", self.url)
        html, lost, location, has_refused_form = await self._call("take", address)
        if has_refused_form or self.traffic.has_refused_form:
            self._shortfall = "a control that was pressed submits a form, which is never sent"
        html += f"<div hidden>{''.join(lost)}</div>" if lost else ""
        if len(html) > options.max_size:
            raise TooLargeError(options.max_size)
        html += "".join(_REFRESH.format(escape(url)) for url in self.traffic.navigations)
        shown = clean(location, keeps_route=True)
        html = html.encode(errors="replace").decode()
        return Rendering(html, None if shown == self.url else shown, self._shortfall)

    @property
    def _seconds_left(self) -> float:
        return self._deadline - self.traffic.clock()

    async def _call(self, name: str, argument: object = None) -> Any:
        return await self._tools.evaluate(f"(tools, x) => tools.{name}(x)", argument)

    async def _within(
        self, seconds_left: Callable[[], float], work: Coroutine[Any, Any, _Result]
    ) -> _Result:
        """Like `asyncio.wait_for`, on the page's clock, which may stand still meanwhile."""
        task = asyncio.create_task(work)
        try:
            while not (await asyncio.wait([task], timeout=max(seconds_left(), 0.05)))[0]:
                if seconds_left() <= 0:
                    raise TimeoutError
            return task.result()
        finally:
            task.cancel()

    async def _settle(self, longest: float, rounds: int = 1) -> None:
        end = self.traffic.clock() + longest
        try:
            await self._within(lambda: end - self.traffic.clock(), self._calm(rounds))
        except TimeoutError:
            self.traffic.stop_waiting()  # An open request must not hold up every later step.
            self._shortfall = "it was still loading or changing when it had to be taken"

    async def _calm(self, rounds: int) -> None:
        """Wait until no request is under way, and the page's scripts have nothing in hand."""
        traffic, left = self.traffic, rounds
        while left:
            if not traffic.is_idle.is_set():
                left = rounds = CALM_ROUNDS
                await traffic.is_idle.wait()
            started = traffic.started
            is_calm = await self._call("isCalm", len(traffic.answered))
            if traffic.started != started:
                left = rounds = CALM_ROUNDS
            else:
                left = left - 1 if is_calm else rounds
            if left == rounds:  # Leave the processor to the page.
                await asyncio.sleep(0.02)

    async def _scroll(self, longest: float) -> bool:
        """Go to the bottom, and on while that makes the page grow. Return whether it ended."""
        clock = self.traffic.clock
        end = clock() + longest
        while (left := end - clock()) > 0:
            if not await self._call("scroll", 1000 * left):
                return True
            await self._settle(min(SETTLE_SECONDS, end - clock()))
            await self._call("collect", False)
        return False

    async def _unfold(self) -> None:
        """Scroll and press by turns, for as long as that brings something new."""
        proven: list[Control] = []  # The control of each press that brought something.
        await self._call("collect", False)
        for presses in range(MAX_PRESSES + 1):
            if not await self._scroll(self._seconds_left):
                self._shortfall = "--timeout came before the end of its list"
                return
            if (choice := await self._choose(proven)) is None:
                return
            if presses == MAX_PRESSES:
                self._shortfall = f"its list had not ended after {MAX_PRESSES} presses"
                return
            number, control = choice
            self.traffic.before_press()
            await self._call("press", number)
            await self._settle(min(SETTLE_SECONDS, self._seconds_left), CALM_ROUNDS)
            if await self._call("collect", True):
                proven.append(control)
            elif self._seconds_left > 0:
                await self._call("giveUp")
                await self._settle(min(SETTLE_SECONDS, self._seconds_left))

    async def _choose(self, proven: list[Control]) -> tuple[int, Control] | None:
        """Once a control has paged the list, no other kind is tried."""
        refusal = None
        controls = enumerate(Control(**x) for x in await self._call("controls"))
        # A page's number comes last, since the list may not have begun with 1.
        for number, control in sorted(controls, key=lambda x: x[1].text.strip().isdigit()):
            if not self._options.click and not control.pages_a_list(self.url, len(proven) + 2):
                continue
            if control.may_act():
                refusal = refusal or "a control was not pressed, as it submits a form or may act"
            elif not self._may_press:
                refusal = "its list may have more, but when logged in only --click is pressed"
            elif self._options.click or not proven or control.is_like(proven[-1]):
                return number, control
        if refusal and not proven:
            self._shortfall = refusal
        return None
