"""`read_page`: what is at a URL, as Markdown. It is a crawl that follows no link."""

import re
from collections.abc import Iterable, Iterator
from copy import copy
from dataclasses import replace
from typing import Unpack
from urllib.parse import unquote

from ..config.keywords import CrawlOptions
from ..config.options import READ_OPTIONS, Options
from ..config.plan import Plan
from ..model.outcomes import follow
from ..model.page import Kind, Page, unwanted
from ..model.urls import route_of
from ..read.document import Body
from ..read.dom import Dom
from ..read.encoding import parse_content_type
from ..sinks.base import Sink, Source, is_content
from .pipeline import LiveCrawl, run_to_end

MOST_FORWARDS = 3
LONGEST_STUB = 500  # Characters of Markdown.


def read_page(url: str, **options: Unpack[CrawlOptions]) -> Page:
    """Return the page or document that `url` leads to, with its `markdown`.

    It takes the access and content options of `crawl_site`. `auto_render` is on if a browser is
    installed. Where there is no content, `markdown` is None and `error` says why.
    """
    checked = Options.of("read_page", with_auto_render(dict(options)), READ_OPTIONS)
    reading = Reading()
    run_to_end(LiveCrawl(reading_plan([url], checked), [reading]), [reading])
    return reading.pages[0]


def with_auto_render(given: dict[str, object]) -> dict[str, object]:
    """Unless they say otherwise, render where that is needed and possible."""
    if given.get("auto_render") is not None or given.get("render"):
        return given
    from ..fetch.installed import is_installed

    return given | {"auto_render": is_installed()}


def reading_plan(urls: Iterable[str], options: Options) -> Plan:
    options = copy(options)
    options.extras = tuple(dict.fromkeys([*options.extras, "markdown"]))
    options.max_depth, options.follow = MOST_FORWARDS, _next_urls
    plan = replace(Plan.of(urls, options), passes_nofollow=True, follows_links=False)
    return plan.extracting("references")


def offset_of(page: Page, fragment: str) -> int | None:
    """Return where a URL's fragment leads in the page's Markdown, or None if it names nothing."""
    if not fragment or route_of(page.url):
        return 0
    offsets = {name: offset for offset, name in reversed(page.facts.markdown_anchors)}
    names: list[str | None] = [unquote(fragment)]
    if page.facts.format == "pdf":
        names = [*fragment.split("&")]  # As in #page=2&zoom=50.
    elif page.html and names[0] not in offsets:  # The Markdown keeps only the best id of a block.
        found = Dom(page.html).select("[id], a[name]")
        ids = [x.attr(attribute) for x in found for attribute in ("id", "name")]
        if names[0] in ids:
            return next((offsets[x] for x in ids[ids.index(names[0]) :: -1] if x in offsets), 0)
    return next((offsets[name] for name in names if name in offsets), None)


def _next_urls(page: Page) -> list[str | None]:
    return [*_frames_of(page), _forward_of(page)]


def _frames_of(page: Page) -> list[str]:
    """A frameset has no body, so its frames are its only links."""
    return page.links if not page.markdown and re.search("(?i)<frameset", page.html or "") else []


def _forward_of(page: Page) -> str | None:
    """A static host can't redirect, so it serves a stub with a meta refresh."""
    is_stub = page.facts.refreshes and len(page.facts.markdown or "") < LONGEST_STUB
    return page.facts.forwards_to[0] if is_stub and page.facts.forwards_to else None


class Reading(Sink):
    """Collects the page that each seed leads to. It has Markdown, or else an error."""

    rows_only = False

    def open(self, source: Source) -> None:
        super().open(source)
        self.pages: list[Page] = []
        self._leads_to: dict[str, str | None] = {}
        self._held: dict[str, Page] = {}  # From the first frameset on, since any may be a frame.

    def add(self, page: Page) -> None:
        if page.kind is not Kind.PAGE:
            return
        forward = _forward_of(page)
        if forward and self.source.refusal(forward):
            forward = None
        target = self._leads_to[page.url] = None if page.error else page.redirect or forward
        if target:
            return
        if self._held or _frames_of(page):
            self._held[page.url] = page
        else:
            self.pages.append(_with_content_or_error(page))

    def commit(self) -> None:
        ends = map(self._end_of, self.source.plan.seed_urls)
        self.pages += [page for page in ends if page is not None]

    def _end_of(self, start: str) -> Page | None:
        """Return the page that a URL leads to, unless that has been given already."""
        url = follow(start, self._leads_to.get)[-1]
        if self._leads_to.get(url):
            return Page(url, error="redirect loop")
        if url not in self._leads_to:
            is_late = self.source.summary.stopped == "max_time"
            return Page(url, error="the time ran out" if is_late else "not requested")
        page = self._held.pop(url, None)
        return None if page is None else _with_content_or_error(self._with_frames(page))

    def _with_frames(self, page: Page) -> Page:
        frames = [x for x in map(self._end_of, _frames_of(page)) if x is not None]
        for frame in frames:
            if frame.error:
                self.source.summary.notes.append(f"Frame not read: {frame.url}: {frame.error}.")
        texts = [frame.markdown for frame in frames if frame.markdown]
        return page.replace(markdown="\n".join(texts)) if texts else page

    def take(self) -> Iterator[Page]:
        """Yield those that have come since the last call."""
        while self.pages:
            yield self.pages.pop(0)


def _with_content_or_error(page: Page) -> Page:
    if page.skip:
        error = "robots.txt bars it" if page.skip == "robots" else page.skip
    elif page.error:
        error = page.error
    elif not is_content(page):
        error = f"{page.facts.verdict}: it is a login form"
    elif markdown := page.facts.markdown or _as_code(page):
        return page.replace(markdown=markdown)
    elif forward := _forward_of(page):
        error = f"it forwards to another site, {forward}"
    elif frames := _frames_of(page):
        error = f"it has only frames, and none could be read, such as {frames[0]}"
    else:
        error = f"no text could be read from it ({page.content_type or 'no media type'})"
    return unwanted(page.replace(error=error))


def _as_code(page: Page) -> str | None:
    """JSON, CSV and source code are no part of a corpus, but can be asked for by name."""
    from ..read.text import text_of

    if not page.body or page.facts.parsed:
        return None
    media_type, charset = parse_content_type(page.headers.get("content-type", ""))
    if not (text := text_of(Body(page.url, page.body, media_type, charset))):
        return None
    fence = "`" * max([2, *map(len, re.findall("`+", text))]) + "`"
    return f"{fence}\n{text.rstrip()}\n{fence}\n"
