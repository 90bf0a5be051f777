"""One URL in, one attempt out. This is what a worker runs, in any process."""

import os
import threading
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from itertools import chain
from pathlib import Path
from time import monotonic
from urllib.parse import quote

from ..errors import CrawlError
from ..log import log
from ..options import Needs, Options
from ..page import Headers, Page
from ..task import AGAIN, REDIRECT_STATUSES, Attempt, Kind, Request, Wire
from .addresses import PrivateAddressError
from .client import Client, Reply, user_agent_of
from .cookies import Cookies
from .details import header_directives
from .encoding import HTML, XHTML, choose_encoding, decode, looks_like_html, parse_content_type
from .exchange import TooLargeError
from .failures import describe, describe_status
from .reader import Reader
from .robots import MAX_ROBOTS_BYTES, product_token
from .urls import WEB_SCHEMES, clean, resolve

LARGE_PAGE_BYTES = 512 * 1024
_ASCII = bytes(range(128))


class Fetcher:
    """Thread-safe. `fetch` never raises: a failure is an attempt that says why."""

    def __init__(self, options: Options, seeds: Iterable[str], needs: Needs) -> None:
        self._options = options
        self._needs = needs
        self._agent = product_token(user_agent_of(options))
        self._client = Client(options, seeds, needs)
        self._reader = Reader(options, needs, self._agent)
        self._large_page_turn = threading.Lock()
        self._browser = None
        if options.render:
            from .browser import Browser

            self._browser = Browser(self._client, options)

    def fetch(self, request: Request, cookies: Cookies) -> Attempt:
        page = Page(request.url.removesuffix(AGAIN))
        attempt = Attempt(page)
        archives = self._needs.resources == "archive" and request.kind in (Kind.PAGE, Kind.RESOURCE)
        wire: list[Wire] | None = [] if archives else None
        started = monotonic()
        try:
            with self._client.open(page.url, cookies, request.headers, wire=wire) as reply:
                charset = self._read_head(reply, attempt)
                body = self._read_body(request.kind, reply, attempt)
            page.facts.seconds = round(monotonic() - started, 4)
            if body is not None:
                self._read_html(request.kind, body, charset, attempt, cookies)
        except PrivateAddressError:
            page.facts.skip = "private address"
        except Exception as error:
            log.debug("%s failed", page.url, exc_info=True)
            if page.error is None and page.redirect is None:  # Else the head has said it all.
                page.error, attempt.fault = describe(error, self._options.timeout)
        attempt.wire = wire[0] if wire else None
        return attempt

    def close(self) -> None:
        self._client.close()
        if self._browser is not None:
            self._browser.close()

    def _read_head(self, reply: Reply, attempt: Attempt) -> str | None:
        """Fill in what the status and the headers say, and return the charset."""
        page, headers = attempt.page, reply.headers
        page.status, page.headers = reply.status, Headers(headers)
        page.content_type, charset = parse_content_type(headers.get("content-type", ""))
        if reply.set_cookies:
            attempt.set_cookies.append((page.url, reply.set_cookies))
            page.facts.set_cookie = True
        if "x-robots-tag" in headers:
            for value in reply.each("x-robots-tag"):
                self._reader.obey(page, header_directives(value, self._agent))
        if reply.status in REDIRECT_STATUSES:
            self._read_location(page, next(iter(reply.each("location")), ""))
        elif reply.status >= 400 or reply.status == 101 or reply.status == 304:
            page.error, attempt.fault, attempt.retry_after = describe_status(reply.status, headers)
        return charset

    def _read_location(self, page: Page, location: str) -> None:
        # Headers arrive as latin-1. Escaping the bytes keeps them, whatever their encoding.
        target = resolve(page.url, quote(location.encode("latin-1"), _ASCII)) if location else None
        if target is None:
            page.error = f"redirect with {'an invalid' if location else 'no'} Location header"
        elif not target.startswith(WEB_SCHEMES):
            page.redirect = target
            page.error = f"redirect to a {target.partition(':')[0]}: URL, which is not http(s)"
        else:
            page.redirect = clean(target, self._options.ignore_params)
            page.facts.redirect_fragment = target.partition("#")[2] if "#" in target else None

    def _read_body(self, kind: Kind, reply: Reply, attempt: Attempt) -> bytes | None:
        """Read as much as this kind of request needs, and return the body if it is HTML."""
        page = attempt.page
        succeeded = reply.status < 300 and page.error is None
        if kind is Kind.ROBOTS or kind is Kind.SITEMAP:
            if succeeded and kind is Kind.ROBOTS:
                attempt.body = _robots_body(reply.chunks(None))
            elif succeeded:
                self._read_sitemap(page, reply)
            return None
        if kind is Kind.RESOURCE and self._needs.download_dir:
            if succeeded:
                self._download(page, reply, self._needs.download_dir)
            return None

        chunks = reply.chunks(self._options.max_size)
        if page.content_type is None and succeeded:
            start = reply.raw.read(1024, decode_content=True)
            page.content_type = HTML if looks_like_html(start) else None
            chunks = chain([start], chunks)
        has_document = reply.status not in (*REDIRECT_STATUSES, 304) and attempt.fault is None
        if has_document and page.content_type in (HTML, XHTML):
            return b"".join(chunks)
        if self._needs.resources == "archive":
            _read_for_archive(page, chunks, self._options.timeout)
        return None

    def _read_html(
        self, kind: Kind, body: bytes, charset: str | None, attempt: Attempt, cookies: Cookies
    ) -> None:
        page = attempt.page
        encoding = choose_encoding(body, charset, is_xml=page.content_type == XHTML)
        rendered = None
        if self._browser is not None and kind is Kind.PAGE and page.error is None:
            rendered = self._browser.render(attempt, decode(body, encoding), cookies)
        # A tree takes many times its page's size, so large pages take turns.
        with self._large_page_turn if len(rendered or body) > LARGE_PAGE_BYTES else nullcontext():
            html = rendered or decode(body, encoding)
            self._reader.read(page, html, encoding, is_row=kind is Kind.PAGE)

    def _read_sitemap(self, page: Page, reply: Reply) -> None:
        from .sitemaps import read_sitemap

        sitemap = read_sitemap(reply.chunks(None))
        page.error = sitemap.problem
        page.facts.parsed = True
        page.links = self._reader.resolve_all(page, sitemap.pages)
        page.facts.sitemaps = self._reader.resolve_all(page, sitemap.sitemaps)

    def _download(self, page: Page, reply: Reply, directory: str) -> None:
        if page.content_type in (HTML, XHTML):
            raise CrawlError("the answer is a web page, not an image")
        path = Path(directory, os.urandom(16).hex())
        try:
            with path.open("xb") as file:
                file.writelines(reply.chunks(self._options.max_size))
                if not file.tell():
                    raise CrawlError("the answer is empty")
        except BaseException:
            path.unlink(missing_ok=True)
            raise
        page.facts.file = str(path)


def _robots_body(chunks: Iterable[bytes]) -> bytes:
    body = b""
    for chunk in chunks:
        body += chunk
        if len(body) > MAX_ROBOTS_BYTES:  # A rule cut in half would say something else.
            return body[: max(body.rfind(end, 0, MAX_ROBOTS_BYTES) for end in b"\r\n") + 1]
    return body


def _read_for_archive(page: Page, chunks: Iterator[bytes], timeout: float) -> None:
    """Read a body only so that it is copied. A failure truncates the record, not the row."""
    try:
        for _ in chunks:
            pass
    except TooLargeError:
        log.warning("%s is over the size limit, so its record is truncated", page.url)
    except Exception as error:
        log.warning("the record of %s is truncated: %s", page.url, describe(error, timeout)[0])
