"""Reading the `Seo` record from a page. Every page of a crawl with a state file pays for this."""

import string
from collections.abc import Iterable

from turbohtml import Element

from ..model.facts import Seo
from ..model.headers import header_links
from ..read.assets import declared_role, source_url
from ..read.html import HtmlDocument
from ..read.links import collapse, shown
from ..read.markup import selector
from ..read.resolver import INVALID, Resolver
from .hreflang import fault_of
from .similarity import sample_of

MAX_TEXT_LENGTH = 1000
MAX_LANG_LENGTH = 35
MAX_ALTERNATES = 500
MAX_EXAMPLES = 200  # Of one kind of fault in one page. The audit says when that is reached.
MAX_URL_LENGTH = 4096

# Words are counted in UTF-8 without splitting the text, which would cost more than parsing it.
# Each character becomes a space, a letter (x), or a Chinese or Japanese character (c).
_SPACES = b" \t\n\r\f\xc2"  # C2 leads the no-break space, and signs such as © and ».
_CLASSES = bytes(
    ord(" " if byte in _SPACES else "c" if 0xE3 <= byte <= 0xE9 else "x") for byte in range(256)
)
# Continuation bytes, and punctuation: E2 leads dashes, curly quotes and arrows.
_NOT_LETTERS = bytes(range(0x80, 0xC0)) + string.punctuation.encode() + b"\xe2"
_WIDE_PUNCTUATION = (b"\xe3\x80", b"\xef\xbc")  # First bytes of Chinese and Japanese punctuation.
_NAMES = ("aria-label", "aria-labelledby", "alt", "title")


def extract_seo(document: HtmlDocument) -> None:
    dom, resolver, text = document.dom, document.resolver, document.text
    descriptions = (
        collapse(meta.attr("content") or "", MAX_TEXT_LENGTH)
        for meta in dom.tags("meta")
        if (meta.attr("name") or "").strip().lower() == "description"
    )
    headings = list(dom.tags("h1"))
    alternates = [link for link in dom.tags("link") if declared_role(link) == "hreflang"]
    images = [image for image in dom.tags("img") if _lacks_alt(image)]
    frames = [
        frame
        for frame in dom.tags("iframe")
        if (frame.attr("src") or "").lstrip()[:5].lower() == "http:"
    ]
    in_header = header_links(document.body.headers.get("link", ""), document.body.url)
    codes = [link.attr("hreflang") for link in alternates] + [link.hreflang for link in in_header]
    root = dom.tree.root
    seo = Seo(
        description=next(filter(None, descriptions), None),
        h1=next(filter(None, map(_heading_text, dom.budget.each(headings))), None),
        lang=collapse((root and root.attr("lang")) or "", MAX_LANG_LENGTH) or None,
        words=_count_words(text),
        h1_count=len(headings),
        alternates=_urls(alternates, ("href",), resolver, MAX_ALTERNATES),
        images_without_alt=_urls(images, ("src", "data-src", "srcset"), resolver)
        or (["<img>"] if images else []),
        http_frames=_urls(frames, ("src",), resolver),
        # A state file needs none: a report can make it from the markup.
        sample=sample_of(text) if "sample" in document.plan.extractors else None,
        nameless_links=_nameless_links(document),
        bad_hreflangs=[
            code[:MAX_LANG_LENGTH] for code in dict.fromkeys(codes) if code and fault_of(code)
        ][:MAX_EXAMPLES],
    )
    document.facts.seo = {
        name: value for name, value in seo._asdict().items() if value or value == 0
    }


def _count_words(text: bytes) -> int:
    for lead in _WIDE_PUNCTUATION:
        if lead[0] in text:  # One byte is much faster to look for.
            text = text.replace(lead, b" ")
    classes = (b" " + text).translate(_CLASSES, _NOT_LETTERS)
    words = classes.count(b" x")
    return words + classes.count(b"c") + classes.count(b"cx") if b"c" in classes else words


def _heading_text(heading: Element) -> str | None:
    """A heading that is only a logo says what the logo's `alt` says."""
    text = heading.text
    if heading.select_one("br, p, div"):
        text = " ".join(heading.strings)
    text = collapse(text, MAX_TEXT_LENGTH)
    for permalink in heading.select("a[href*='#']")[:2]:  # Its sign is no part of the heading.
        if (sign := permalink.text.strip()) and len(sign) <= 2 and not sign.isalnum():
            text = text.removesuffix(sign) if text.endswith(sign) else text.removeprefix(sign)
            text = text.strip()
    if not text and (logo := heading.select_one("img[alt]")):
        text = collapse(logo.attr("alt") or "", MAX_TEXT_LENGTH)
    return text or None


def _lacks_alt(image: Element) -> bool:
    """An image needs none if it is named in another way, is decoration, or is a tracking pixel."""
    get = image.attr
    return get("alt") is None and not (
        get("aria-label")
        or get("aria-labelledby")
        or get("aria-hidden") == "true"
        or get("role") in ("none", "presentation")
        or (get("width") in ("0", "1") and get("height") in ("0", "1"))
    )


def _nameless_links(document: HtmlDocument) -> list[str]:
    """Return where the links lead that a screen reader has no name for. "#" is the page itself."""
    hrefs, elements = document.written_links
    targets: dict[str, None] = {}
    unseen = f"{selector('hidden')}, [aria-hidden=true]"
    textless = [n for n, link in enumerate(elements) if not link.text.strip()]
    for n in document.dom.budget.each(textless):
        href, link = hrefs[n], elements[n]
        if link.tag not in ("a", "area") or link.closest(unseen):
            continue
        # The parser makes this of a link inside a link.
        if hrefs[n + 1 : n + 2] == [href] and not link.select_one("img, svg"):
            continue
        parts = (link, *link.select("[alt], [aria-label], [aria-labelledby], [title]"))
        if not any((part.attr(name) or "").strip() for part in parts for name in _NAMES):
            url = "#" if href.startswith("#") else document.urls[href]
            targets[shown(href) if url in ("", INVALID) else url[:MAX_URL_LENGTH]] = None
    return list(targets)[:MAX_EXAMPLES]


def _urls(
    elements: Iterable[Element],
    names: tuple[str, ...],
    resolver: Resolver,
    most: int = MAX_EXAMPLES,
) -> list[str]:
    """Return for each element the first of these attributes that holds an http(s) URL."""
    urls: dict[str, None] = {}
    for element in elements:
        if len(urls) == most:
            break
        for name in names:
            written = element.attr(name)
            if written is None or len(written) > MAX_URL_LENGTH:
                continue
            if name == "srcset":
                written = written.strip().partition(" ")[0]
            # An empty link leads to the page itself, but an empty source loads nothing.
            url = resolver.crawlable(written) if name == "href" else source_url(written, resolver)
            if url not in ("", INVALID) and len(url) <= MAX_URL_LENGTH:
                urls[url] = None
                break
    return list(urls)
