"""One URL in, one attempt out: transport, reader, verdict, extractors. Workers run this."""

import hashlib
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ..config.plan import Plan
from ..extract import EXTRACTORS
from ..extract.directives import header_canonical, note_robots_header
from ..extract.shell import needs_browser
from ..model.errors import CrawlError, OptionError, TooComplexError
from ..model.facts import Facts
from ..model.log import log
from ..model.page import Headers, Kind, Page
from ..model.task import REDIRECT_STATUSES, Attempt, Task
from ..model.urls import clean
from ..model.verdicts import Verdict
from ..net.client import Client
from ..net.cookies import Cookies
from ..net.errors import TooLargeError
from ..net.exchange import SNIFF_BYTES, Exchange, Intake
from ..read import HTML_READER, READERS, VAGUE_TYPES, Reader
from ..read.document import Body, Document
from ..read.encoding import HTML, looks_like_html, parse_content_type
from ..read.html import HtmlDocument
from ..read.isolation import Isolation
from .heads import STATUS_FAULTS, attempt_from
from .installed import what_is_missing
from .slots import QueuingClient
from .verdict import (
    Judgement,
    judge,
    judge_head,
    note_looks,
    symptom_of,
    unless_empty,
    with_verdict,
)

if TYPE_CHECKING:
    from .browser import Browser

LARGEST_READ_FILE = 64 * 2**20  # A larger saved file is not read, whatever the size limit is.
NO_BROWSER = "its scripts were not run, as no browser is installed"


class _BrowserNeededError(Exception):
    """Ends the plain reading of a page."""


class Fetcher:
    """Thread-safe. It never raises: a failure is an attempt that says why.

    `fetch` does it all, and blocks. To have many requests under way at once, start the result of
    `exchange_for` on the client, and call `read` when that exchange has ended.
    """

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._readers = [reader for reader in READERS if reader.is_used(plan)]
        self._extractors = [
            (extractor.also_for, extractor.load())
            for name, extractor in EXTRACTORS.items()
            if name in plan.extractors
        ]
        self._parsing = threading.Lock()  # A tree takes many times its page's size.
        self._isolation = Isolation(plan.options.timeout)
        self._seeds = set(plan.seed_urls)
        self.client = QueuingClient(plan) if plan.options.may_render else Client(plan)
        self._browser: Browser | None = None
        self._browser_lock = threading.Lock()
        self._can_render = plan.options.may_render and not what_is_missing()
        if plan.options.render and not self._can_render:
            raise OptionError("render", f"needs {what_is_missing()}")
        self.must_block = plan.options.render or callable(plan.options.auth)  # So use `fetch`.

    def fetch(self, task: Task, cookies: Cookies) -> Attempt:
        try:
            exchange = self.client.send(self.exchange_for(task), cookies)
        except Exception as error:  # From the user's auth object.
            return Attempt(task.unrequested(error=_describe(error)))
        result = self.read(task, exchange, cookies)
        return result if isinstance(result, Attempt) else result()

    def exchange_for(self, task: Task) -> Exchange:
        keeps_wire = self._plan.keeps_wire and task.kind in (Kind.PAGE, Kind.RESOURCE)
        exchange = Exchange(
            task.url.partition("#")[0],
            task.headers or {},
            partial(self._choose_intake, task),
            wire_limit=self._plan.options.max_size if keeps_wire else 0,
            may_repeat=task.may_repeat,
        )
        if request := task.request:
            exchange.method, exchange.data = request.method, request.body
            exchange.users_headers, exchange.passwords = request.headers, request.passwords
        return exchange

    def read(
        self, task: Task, exchange: Exchange, cookies: Cookies
    ) -> Attempt | Callable[[], Attempt]:
        """A page that needs the browser gives a function that renders it, and blocks."""
        url, options = task.url, self._plan.options
        address = url.partition("#")[0]
        media_type, charset = parse_content_type(exchange.headers.get("content-type", ""))
        reader = self._reader_for(task.kind, exchange.url, media_type, exchange.body)
        if isinstance(exchange.error, TooLargeError) and reader and not _file_of(exchange):
            if reader.is_optional and not task.request:
                exchange.error = exchange.intake = None
            elif reader.limit:  # It reads the start.
                exchange.error = None
        attempt = attempt_from(exchange, url, task.kind, options.ignore_params)
        if options.may_render and attempt.page.redirect and task.kind is not Kind.RESOURCE:
            attempt.page = _redirected_with_route(attempt.page, options.ignore_params)
        for _, lines in attempt.set_cookies:
            cookies.accept(address, lines)
        if exchange.wire_limit and exchange.status:
            attempt.wires.append((address, self.client.wire(address, exchange, _public_body(task))))
            if not exchange.is_complete and not exchange.error:
                log.warning("the record of %s is truncated: it is too large, or was cut off", url)
        facts = attempt.page.facts
        # A state file keeps the headers.
        users_secrets = exchange.users_headers or exchange.passwords
        if self._plan.is_logged_in or options.headers or users_secrets:
            attempt.page = attempt.page.replace(
                headers=Headers(self.client.without_echoes(exchange))
            )
        judgement = None if self._trusts(task) else judge_head(exchange.headers)
        if "x-robots-tag" in exchange.headers:
            note_robots_header(facts, exchange.each("x-robots-tag"), options.robot_name)
        if "link" in exchange.headers:
            facts.canonical = header_canonical(exchange.headers["link"], url, options.ignore_params)
        try:
            data = _body_of(exchange, reader, media_type, facts)
            if task.request and not _is_to_parse(exchange, reader, media_type):
                data = None
            if reader and data is not None:
                body = Body(url, data, media_type, charset, exchange.headers)
                if reader is HTML_READER and media_type is None:
                    attempt.page = attempt.page.replace(content_type=HTML)
                may_render = options.may_render and not judgement
                judgement = self._read_body(reader, body, task, attempt, may_render) or judgement
        except _BrowserNeededError:
            return partial(self._render, task, body, attempt, cookies)
        except Exception as error:
            _note_failure(error, attempt)
        if task.request and exchange.intake and not exchange.error and not facts.is_html:
            attempt.page = attempt.page.replace(body=exchange.body)
            facts.body_digest = hashlib.sha256(exchange.body).hexdigest()[:16]
        return self._conclude(task, attempt, judgement)

    def _render(self, task: Task, body: Body, attempt: Attempt, cookies: Cookies) -> Attempt:
        judgement, facts = None, attempt.page.facts
        facts.rendered = True
        try:
            html, facts.shown_url, facts.shortfall = self._get_browser().render(
                attempt, body, cookies
            )
            judgement = self._read_body(HTML_READER, body._replace(rendered=html), task, attempt)
        except Exception as error:
            _note_failure(error, attempt)
        return self._conclude(task, attempt, judgement)

    def _conclude(self, task: Task, attempt: Attempt, judgement: Judgement | None) -> Attempt:
        if task.request:  # The user chose it, so it is no sample of a pattern of URLs.
            facts, method = attempt.page.facts, task.request.method
            facts.key, facts.sketch = None if task.request.is_plain else task.key, ()
            facts.method = None if method == "GET" else method
        if judgement:
            with_verdict(attempt, judgement)
        if not self._plan.options.trust_status:
            attempt.page = unless_empty(attempt.page, self._plan)
        if not self._trusts(task):
            attempt.symptom = symptom_of(attempt.page, self._plan.is_logged_in)
        return attempt

    def is_slow_to_read(self, task: Task, exchange: Exchange) -> bool:
        """Whether `read` will wait for another process, and so needs a thread."""
        media_type = parse_content_type(exchange.headers.get("content-type", ""))[0]
        reader = self._reader_for(task.kind, exchange.url, media_type, exchange.body)
        return reader is not None and exchange.size >= reader.isolates_from

    def close(self) -> None:
        self._isolation.close()
        self.client.close()
        with self._browser_lock:
            self._can_render = False
        if self._browser:
            self._browser.close()

    def _get_browser(self) -> "Browser":
        from .browser import Browser

        with self._browser_lock:
            if not self._can_render:
                raise CrawlError("the crawl has stopped")
            self._browser = self._browser or Browser(self.client, self._plan)
            return self._browser

    def _trusts(self, task: Task) -> bool:
        """Whether the response is taken for what its status says."""
        return (
            self._plan.options.trust_status
            or task.kind in (Kind.ROBOTS, Kind.SITEMAP)
            or self._plan.serves(task.url)
        )

    def _wants_browser(self, document: HtmlDocument) -> bool:
        from .pagers import has_list_to_unfold

        return self._plan.options.render or needs_browser(document) or has_list_to_unfold(document)

    def _reader_for(
        self, kind: Kind, url: str, media_type: str | None, start: bytes = b""
    ) -> Reader | None:
        """A body without a media type goes to the HTML reader, if it looks like HTML."""
        kind = Kind.PAGE if kind is Kind.PROBE else kind
        for reader in self._readers:
            if kind in reader.kinds and reader.takes(media_type, url, start, url in self._seeds):
                return reader
        return HTML_READER if media_type is None else None

    def _choose_intake(self, task: Task, exchange: Exchange) -> Intake | None:
        kind, status, limit = task.kind, exchange.status or 0, self._plan.options.max_size
        if task.request:
            return None if status in REDIRECT_STATUSES else Intake(limit)
        media_type = parse_content_type(exchange.headers.get("content-type", ""))[0]
        reader = self._reader_for(kind, exchange.url, media_type)
        is_saved = kind in self._plan.saves
        if not 200 <= status < 300:  # An error page still has a title.
            needs_no_body = status in (*REDIRECT_STATUSES, 101, 304) or (
                status in STATUS_FAULTS and status not in (429, 503)  # These may be a challenge.
            )
            is_html = reader is HTML_READER and media_type is not None
            return Intake(limit) if is_html and not needs_no_body and not is_saved else None
        if is_saved:
            return Intake(limit, os.path.join(self._plan.save_to, os.urandom(16).hex()))
        if media_type in VAGUE_TYPES and reader in (None, HTML_READER):
            is_wanted = partial(self._is_recognised, kind, exchange.url, media_type)
            may_be_wanted = reader or any(x.signature and kind in x.kinds for x in self._readers)
            return Intake(limit, is_wanted=is_wanted) if may_be_wanted else None
        if reader is None:
            return None
        return Intake(reader.limit or limit, wants_start=bool(reader.limit))

    def _is_recognised(self, kind: Kind, url: str, media_type: str | None, start: bytes) -> bool:
        reader = self._reader_for(kind, url, media_type, start)
        return looks_like_html(start) if reader is HTML_READER else reader is not None

    def _read_in_isolation(self, reader: Reader, body: Body) -> Document:
        options = self._plan.options.only("plain_links", "ignore_params")  # And no credentials.
        plan = replace(self._plan, seeds=[], options=options)
        document = self._isolation.call(reader.load(), body, plan)
        if scanned := document.facts.scanned_pages:
            log.warning("%s: %s of its pages are scans, whose text was not read", body.url, scanned)
        if damaged := document.facts.damaged_pages:
            log.warning("%s: %s of its pages are damaged, and were not read", body.url, damaged)
        return document

    def _read_body(
        self,
        reader: Reader,
        body: Body,
        task: Task,
        attempt: Attempt,
        may_render: bool = False,
    ) -> Judgement | None:
        """Add what is found to the attempt's page. If this raises, that is only the title."""
        is_isolated = len(body.data) >= reader.isolates_from
        document = self._read_in_isolation(reader, body) if is_isolated else None
        with self._parsing:
            document = document or reader.load()(body, self._plan)
            try:
                judgement = None
                if isinstance(document, HtmlDocument):
                    judgement = self._extract(document, task, attempt.page, may_render)
            except Exception:
                attempt.page = attempt.page.replace(title=document.title)
                raise
            attempt.page = document.into(attempt.page)
        return judgement

    def _extract(
        self, document: HtmlDocument, task: Task, page: Page, may_render: bool
    ) -> Judgement | None:
        is_page = page.kind in (Kind.PAGE, Kind.PROBE) and not page.error
        role = None if is_page else "errors" if page.error else "resources"
        judgement = None if self._trusts(task) else judge(document, is_success=not page.error)
        if not page.error:
            document.read_links()
        if not page.error and not self._trusts(task):
            note_looks(document, task.wants_gist)
        # A browser might pass a challenge, which we never try to do.
        verdicts = judgement and judgement.verdict, document.facts.looks_like
        if (
            may_render
            and is_page
            and Verdict.BLOCKED not in verdicts
            and self._wants_browser(document)
        ):
            if self._can_render:
                raise _BrowserNeededError
            document.facts.shortfall = NO_BROWSER
        for also_for, extract in self._extractors:
            if role is None or role == also_for:
                extract(document)
        return judgement


def _body_of(
    exchange: Exchange, reader: Reader | None, media_type: str | None, facts: Facts
) -> bytes | None:
    """Return the body to read. A saved one comes back into memory only if it has a reader."""
    path = _file_of(exchange)
    if path and exchange.error:
        with suppress(OSError):
            os.unlink(path)
    if exchange.intake is None or exchange.error:
        return None
    if not path:
        return exchange.body
    facts.file = os.path.basename(path)
    if reader is HTML_READER and media_type is None:
        with open(path, "rb") as file:
            reader = reader if looks_like_html(file.read(SNIFF_BYTES)) else None
    if reader is None or (reader.is_optional and exchange.size > LARGEST_READ_FILE):
        return None
    if exchange.size > LARGEST_READ_FILE:
        raise TooComplexError("the file is too large to look for references in")
    return Path(path).read_bytes()


def _is_to_parse(exchange: Exchange, reader: Reader | None, media_type: str | None) -> bool:
    """A `Request` takes in every body. Only those are parsed that a link's would be."""
    if reader is not HTML_READER:
        return 200 <= (exchange.status or 0) < 300
    return exchange.method != "HEAD" and (media_type is not None or looks_like_html(exchange.body))


def _public_body(task: Task) -> bytes:
    request = task.request
    return request.body if request and request.body and not request.has_password else b""


def _file_of(exchange: Exchange) -> str | None:
    return exchange.intake and exchange.intake.file


def _redirected_with_route(page: Page, ignore_params: tuple[str, ...]) -> Page:
    """As in a browser, a redirect without a fragment of its own passes on the one it was given."""
    own = page.facts.redirect_fragment
    fragment = page.url.partition("#")[2] if own is None else own
    target = clean(f"{page.redirect}#{fragment}", ignore_params, keeps_route=True)
    return page if page.error else page.replace(redirect=target)


def _note_failure(error: Exception, attempt: Attempt) -> None:
    log.debug("%s failed", attempt.page.url, exc_info=error)
    attempt.page = attempt.page.replace(error=attempt.page.error or _describe(error))


def _describe(error: Exception) -> str:
    text = " ".join(str(error).split())[:200]
    return text if isinstance(error, CrawlError) else f"{type(error).__name__}: {text}"
