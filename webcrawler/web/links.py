"""The links of a page, found and resolved as a browser would."""

import re
from collections.abc import Collection, Iterator
from functools import lru_cache
from urllib.parse import quote

import webencodings
from selectolax.lexbor import LexborHTMLParser, LexborNode

from .document import parse_html
from .encoding import choose_encoding, decode
from .urls import WEB_SCHEMES, clean, resolve

INVALID = "!"  # Stands for an href that is no URL. One of another scheme resolves to "".

_LINK_ELEMENTS = "a[href], area[href], frame[src], iframe[src], meta[http-equiv=refresh i]"
_REFRESH = re.compile(r"\s*[\d.]+(?=[\s;,])\s*[;,]?\s*(?:url\s*=\s*)?(.*)", re.I | re.S)
_ASCII = "".join(map(chr, range(128)))
_EDGES = _ASCII[:33]  # What the URL standard trims: controls and the space.
# Segments that need no escaping, none of which starts with a dot.
_PLAIN_PATH = re.compile(r"((?:\.\./)*+|\./|/)((?:[\w-][\w.~-]*+/)*+(?:[\w-][\w.~-]*+)?)", re.ASCII)
_LONGEST_CACHED = 512


def extract_links(html: str | bytes, base_url: str) -> list[str]:
    """Return a page's absolute http(s) links, without fragments or repeats, in document order.

    They come from `a`, `area`, `frame`, `iframe` and meta refresh, and `<base>` is honoured.
    """
    if resolve(None, base_url) is None:
        raise ValueError(f"base_url must be an absolute URL, not {base_url!r}")
    encoding = "utf-8"
    if isinstance(html, bytes):
        encoding = choose_encoding(html)
        html = decode(html, encoding)
    tree = parse_html(html)
    resolver = Resolver(tree, base_url, encoding)
    links = (resolver.absolute(href) for href, _ in link_elements(tree))
    return list(dict.fromkeys(link for link in links if link not in ("", INVALID)))


def link_elements(tree: LexborHTMLParser) -> Iterator[tuple[str, LexborNode]]:
    """Yield each link as written, with its element, in document order."""
    for node in tree.css(_LINK_ELEMENTS):
        tag = node.tag
        if tag == "a" or tag == "area":
            yield node.attrs.get("href") or "", node
        elif tag != "meta":
            if source := node.attrs.get("src"):
                yield source, node
        elif (refresh := _REFRESH.match(node.attrs.get("content") or "")) and refresh[1]:
            target = refresh[1]
            yield target[1:].partition(target[0])[0] if target[0] in "'\"" else target, node


class Resolver:
    """Resolves the references of one page."""

    def __init__(
        self,
        tree: LexborHTMLParser,
        url: str,
        encoding: str = "utf-8",
        ignore_params: Collection[str] = (),
    ) -> None:
        url = resolve(None, url) or url
        element = tree.css_first("base[href]")
        base = resolve(url, element.attrs.get("href") or "") if element else None
        self.base = base if base and not base.startswith(("data:", "javascript:")) else url
        self._encoding = None if encoding.startswith("utf") else encoding
        self._ignore_params = ignore_params
        self._directory = None
        if self.base.startswith(WEB_SCHEMES):
            self._directory = self.base.partition("#")[0].partition("?")[0].rpartition("/")[0] + "/"

    def absolute(self, href: str) -> str:
        """Return the http(s) URL without its fragment, "" for another scheme, or `INVALID`."""
        # The "#" stays so that a space before it is kept as part of the path.
        path, hash_mark, _ = href.partition("#")
        if self._directory and (plain := _PLAIN_PATH.fullmatch(path)) and path:
            return _ancestor(self._directory, plain[1]) + plain[2]
        href = (path + hash_mark).strip(_EDGES)
        if self._encoding and not href.isascii():
            href = self._encode_query(href)
        if not self._directory or len(href) > _LONGEST_CACHED or href[:1] in ("", "?", "#"):
            return _web_url(self.base, href)
        # Pages of one directory share most links. "http:" alone, though, is the page itself.
        is_self = href.rstrip("#").partition("?")[0].lower() in ("http:", "https:")
        return _cached_web_url(self.base if is_self else self._directory, href)

    def crawlable(self, href: str) -> str:
        """As `absolute`, but the URL to request: without userinfo and tracking parameters."""
        url = self.absolute(href)
        return clean(url, self._ignore_params) if "?" in url or "@" in url else url

    def _encode_query(self, href: str) -> str:
        """A query is sent in the page's own encoding, unlike a path."""
        path, question_mark, query = href.partition("?")
        codec = webencodings.lookup(self._encoding).codec_info

        def encode(match: re.Match[str]) -> str:
            try:
                return quote(codec.encode(match[0])[0], safe="")
            except UnicodeError:
                return quote(f"&#{ord(match[0])};")

        return path + question_mark + re.sub(r"[^\x00-\x7f]", encode, query)


def _web_url(base: str, href: str) -> str:
    url = resolve(base, href)
    if url is None:
        return INVALID
    return url.partition("#")[0] if url.startswith(WEB_SCHEMES) else ""


_cached_web_url = lru_cache(maxsize=16_384)(_web_url)


@lru_cache(maxsize=1024)
def _ancestor(directory: str, prefix: str) -> str:
    return _web_url(directory, prefix or "./")
