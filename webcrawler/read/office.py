"""The reader of PDF and office files. Its parsers are native code, so it runs in isolation."""

import io
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime
from functools import cache
from itertools import groupby
from typing import TYPE_CHECKING
from xml.etree import ElementTree

from pypdf import PdfReader

from ..config.plan import Plan
from ..model.errors import CrawlError
from .document import Body, Document
from .links import MAX_TEXT_LENGTH, collapse
from .markdown import Markdown
from .right_to_left import in_reading_order, share_of
from .text import as_page, escaped, text_of, within_limit

if TYPE_CHECKING:
    from liteparse import ParsedPage, TextItem

MAX_PDF_PAGES = 5000
_PAGES_AT_ONCE = 250  # Each takes about a third of a megabyte.
_SCANNED_TEXT = 100  # Characters. A scan may still bear a stamp or a page number.
_RIGHT_TO_LEFT = 0.1  # Of a page's letters. With fewer, its headings and tables are worth more.
_ENCRYPTED = "encrypted: the file needs a password"

_NAMES_IN_WORD = {"initial-creator": "creator", "creation-date": "created", "date": "modified"}

# What programs put where the author gave no title, or no name.
_NO_TITLE = re.compile(
    r"\W*|\(?(untitled|anonymous|unspecified)\b.*|Microsoft \w+ - .*|.*\.[a-z]{3,4}"
    r"|.*PowerPoint.{0,14}|(Word )?Document ?\d*|Slide 1|about:blank",
    re.IGNORECASE,
)
# The stand-ins for a picture and for a blank page, and a rule that was only drawn.
_DRAWING = re.compile(r"^(!\[\]\(img_\S*\)|```text\n+```|-{3,})$\n*", re.MULTILINE)
_WORDS = re.compile(r"[^\W\d]{2,}").findall


def read_office(body: Body, plan: Plan) -> Document:
    # liteparse hands what is no PDF to other programs, so go by the bytes and not by the type.
    is_pdf = b"%PDF-" in body.data[:1024] and not body.data.startswith(b"PK")
    return _read_pdf(body, plan) if is_pdf else _read_other(body, plan)


def _read_pdf(body: Body, plan: Plan) -> Document:
    data = body.data[body.data.index(b"%PDF-") :]
    texts, anchors, margins, heading = list[str](), [], set[str](), ""
    pages = scanned = damaged = length = 0
    reader = cache(lambda: PdfReader(io.BytesIO(data)))
    for page in _pages(data):
        if page is None:
            damaged += 1
            continue
        pages += 1
        stats = page.complexity
        scanned += bool(stats and stats.full_page_image and len(page.text.strip()) < _SCANNED_TEXT)
        source = _DRAWING.sub("", page.markdown).strip()
        if share_of(page.text) > _RIGHT_TO_LEFT:
            with suppress(Exception):
                ordered = in_reading_order(reader().pages[page.page_num - 1])
                if len(_WORDS(ordered)) > len(_WORDS(page.text)) / 2:  # Else it lost the spaces.
                    source, heading = escaped(ordered), heading or ordered.partition("\n")[0]
        source = _without_margins(source, margins)
        if text := str(Markdown(source, body.url, plan.options.plain_links)).rstrip():
            heading = heading or _largest_text(page.text_items)
            anchors.append((length, f"page={page.page_num}"))
            texts.append(text)
            length += len(text) + 2
    if damaged and not texts:
        raise CrawlError("damaged: none of the PDF's pages can be read")
    if not texts or scanned == pages:
        raise CrawlError("scanned: the PDF has no text to read without OCR")
    properties = _pdf_properties(reader)
    title = _given(properties.get("title", "")) or heading
    document = as_page(body, plan, "pdf", title, "\n\n".join(texts))
    facts = document.facts
    facts.markdown_anchors, facts.scanned_pages, facts.damaged_pages = anchors, scanned, damaged
    return _with_meta(document, properties, plan)


def _pages(data: bytes) -> Iterator["ParsedPage | None"]:
    """None stands for a page that is damaged."""
    from liteparse import LiteParse, ParseError

    parser = LiteParse(
        ocr_enabled=False,
        output_format="markdown",
        quiet=True,
        max_pages=MAX_PDF_PAGES,
        include_complexity=True,
        continue_on_page_error=True,
        keep_headers_footers=True,  # Its own rule takes "Chapter 1" and "Chapter 2" for one header.
    )
    try:
        for batch in parser.parse_batches(data, _PAGES_AT_ONCE):
            if batch.total_pages > MAX_PDF_PAGES:
                raise CrawlError(f"too large: the PDF has more than {MAX_PDF_PAGES:,} pages")
            yield from batch.result.pages
            yield from (None for _ in batch.result.page_errors)
    except ParseError as error:
        is_locked = re.search("password|security", str(error), re.IGNORECASE)
        raise CrawlError(_ENCRYPTED if is_locked else f"damaged: {error}") from None


def _without_margins(page: str, seen: set[str]) -> str:
    """Drop a first or last line that is only a number, or that an earlier page had there too."""
    blocks = page.split("\n\n")
    for edge in (0, -1):
        if len(blocks) > 1 and "\n" not in (line := blocks[edge]):
            if line in seen or line.isdecimal():
                del blocks[edge]
            seen.add(line)
    return "\n\n".join(blocks)


def _read_other(body: Body, plan: Plan) -> Document:
    import anydoc

    try:
        source = anydoc.to_markdown_bytes(body.data)
    except anydoc.EncryptedError:
        raise CrawlError(_ENCRYPTED) from None
    except anydoc.ResourceLimitError as error:
        raise CrawlError(f"too large: {error}") from None
    except anydoc.UnsupportedError:
        if "EncryptedPackage".encode("utf-16-le") in body.data:  # It hides the file's format too.
            raise CrawlError(_ENCRYPTED) from None
        if body.media_type == "application/vnd.ms-excel" and text_of(body):
            return Document()  # A CSV export, typed so that Excel opens it.
        raise CrawlError("damaged: the file is no PDF or office file that can be read") from None
    except anydoc.ConvertError as error:
        raise CrawlError(f"damaged: {error}") from None
    format = anydoc.format_from_bytes(body.data) or "office"
    markdown = Markdown(within_limit(source), body.url, plan.options.plain_links)
    heading = None if format in ("xlsx", "ods") else markdown.title  # It would be "Sheet1".
    properties = _package_properties(body.data)
    title = _given(properties.get("title", "")) or heading
    return _with_meta(as_page(body, plan, format, title, str(markdown)), properties, plan)


def _with_meta(document: Document, properties: dict[str, str], plan: Plan) -> Document:
    def date(name: str) -> str | None:
        with suppress(ValueError):
            return datetime.fromisoformat(properties.get(name, "")).isoformat()
        return None

    if "meta" in plan.extractors:
        facts, author = document.facts, _given(properties.get("creator", ""))
        facts.author = author and collapse(author, MAX_TEXT_LENGTH)
        facts.published, facts.modified = date("created"), date("modified")
    return document


def _given(name: str) -> str | None:
    return None if _NO_TITLE.fullmatch(name[:300].strip()) else name


def _largest_text(items: list["TextItem"]) -> str:
    """Return the first run of text in the largest type, or if all is alike, the first line."""
    items = [item for item in items if sum(map(str.isalpha, item.text)) > 1]
    runs = [list(run) for _, run in groupby(items, lambda item: round(item.font_size or 0))]
    largest = max(runs, key=lambda run: round(run[0].font_size or 0), default=[])
    is_title = len(runs) > 1 and sum(len(item.text) for item in largest) < MAX_TEXT_LENGTH
    return " ".join(item.text for item in largest if is_title or item.y == largest[0].y)


def _pdf_properties(reader: Callable[[], PdfReader]) -> dict[str, str]:
    """liteparse does not give the title."""
    found: dict[str, str] = {}
    with suppress(Exception):  # The text is worth having without them.
        if info := reader().metadata:
            found |= {"title": str(info.title or ""), "creator": str(info.author or "")}
            found |= {"created": str(info.creation_date), "modified": str(info.modification_date)}
    return found


def _package_properties(data: bytes) -> dict[str, str]:
    """Return them under Word's names."""
    with suppress(Exception), zipfile.ZipFile(io.BytesIO(data)) as package:
        for name in {"docProps/core.xml", "meta.xml"}.intersection(package.namelist()):
            elements = ElementTree.fromstring(package.open(name).read(2**20)).iter()
            found = {x.tag.rpartition("}")[2]: x.text or "" for x in elements}
            return found | {ours: found[x] for x, ours in _NAMES_IN_WORD.items() if x in found}
    return {}
