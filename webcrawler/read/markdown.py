"""The reader of Markdown files. It keeps what the author wrote, but makes links absolute."""

import re
from bisect import bisect
from collections.abc import Callable, Iterable
from functools import cache
from itertools import accumulate, takewhile
from typing import NamedTuple

from markdown_it import MarkdownIt, rules_inline
from markdown_it.common.utils import unescapeAll
from markdown_it.helpers import parseLinkLabel
from markdown_it.token import Token
from mdit_py_plugins.footnote import footnote_plugin

from ..config.plan import Plan
from ..model.urls import resolve
from .asset_files import Asset, Places, Use, note_assets
from .assets import source_url, sources_in
from .document import Body, Document
from .dom import Dom
from .links import MAX_TEXT_LENGTH, collapse, link_text, shown, written_links
from .resolver import INVALID, Resolver
from .spans import Span, spliced
from .text import as_page, read_text, text_of, tidied

_FRONT_MATTER = re.compile(r"(---|\+\+\+) *\n((?:#.*\n)*[\w\"-]+ *[:=].*\n(?:.*\n)*?)\1 *(\n|\Z)")
_TITLE = re.compile(r"""^title *[:=] *(["']?)([^|>\n].*?)\1 *$""", re.MULTILINE)
_URL_START = re.compile(r"(?<![A-Za-z\d/])https?://(?=[\w\[])|(?<![^\s*_~(])www\.(?=\w)")
_BARE_URL = re.compile(rf"(?:{_URL_START.pattern})[^\s<>|\u3000-\u303f\uff00-\uff65]+")
_MAY_LINK = re.compile(r"\]|<|://|www\.")
_CODE_TAG = re.compile(r"<(/?)(?:code|pre|kbd|samp|tt)\b", re.IGNORECASE)
_LINKABLE = ("http:", "https:", "mailto:", "tel:", "ftp:")

Locate = Callable[[int], int]  # From an offset in a block's text to one in the source.


def _noting_spans(rule: Callable[..., bool]) -> Callable[..., bool]:
    """Inline tokens have no positions, so note where a link starts, and where its parts end."""

    def noting(state: rules_inline.StateInline, silent: bool) -> bool:
        start, count = state.pos, len(state.tokens)
        matched = rule(state, silent)
        if matched and not silent:
            token = next(x for x in state.tokens[count:] if x.type in ("link_open", "image"))
            text_end = parseLinkLabel(state, start + (token.type == "image"))
            token.meta["span"] = start, text_end, state.pos
        return matched

    return noting


def _text(state: rules_inline.StateInline, silent: bool) -> bool:
    """Read plain text. A bare URL stays in one piece: a `_` or a `*` in it is no emphasis."""
    start = end = state.pos
    if not rules_inline.text(state, True):
        return False
    if not silent:
        # The library's rule has stopped at the first mark, which may be the colon of `https://h`.
        while found := _URL_START.search(state.src, end, state.pos + len("://h")):
            url = _BARE_URL.match(state.src, found.start(), state.posMax)
            if url is None or url.start() >= state.pos:
                break
            end = url.start() + len(_without_punctuation(url[0]))
        state.pos = max(state.pos, end)
        state.pending += state.src[start : state.pos]
    return True


def make_parser() -> MarkdownIt:
    parser = MarkdownIt(options_update={"maxNesting": 100}).disable("inline")
    parser.use(footnote_plugin, inline=False, move_to_end=False)
    parser.inline.ruler.at("text", _text)
    parser.inline.ruler.at("link", _noting_spans(rules_inline.link))
    parser.inline.ruler.at("image", _noting_spans(rules_inline.image))
    parser.normalizeLink = str  # type: ignore[method-assign,assignment]
    parser.validateLink = lambda url: True  # type: ignore[method-assign]
    return parser


class Mention(NamedTuple):
    href: str
    text: str
    line: int
    is_image: bool = False


class Markdown:
    """Reads `source`, which was served at `url`. `str()` gives the edited text."""

    # Tables are read as paragraphs, since a token for each cell would be slow on a large sheet.
    parser = make_parser()

    def __init__(self, source: str, url: str, plain_links: bool) -> None:
        source = tidied(source)
        self.mentions: list[Mention] = []
        self._heading = self._opening = ""
        self._source, self._url, self._plain_links = source, url, plain_links
        self._lines = source.split("\n")
        self._starts = [0, *accumulate(len(line) + 1 for line in self._lines)]
        self._edits: list[Span] = []
        self._env: dict[str, dict[str, dict[str, list[int]]]] = {}
        tokens = self.parser.parse(source, self._env)
        for before, token in zip([None, *tokens], tokens, strict=False):
            if before and token.type == "inline":
                self.read_inline(token, is_heading=before.type == "heading_open")
            elif token.type == "html_block":
                self.read_html(token.content, _first_line(token))
        for definition in self._env.get("references", {}).values():  # Its links now stand alone.
            start, end = definition["map"]
            self._edits.append((self._starts[start], self._starts[end], ""))

    @property
    def title(self) -> str:
        """The first heading, or else the first line if that is short and no table's."""
        return self._heading or ("" if re.search(r"\||.{100}", self._opening) else self._opening)

    def __str__(self) -> str:
        return spliced(self._source, self._edits).strip("\n")

    def inline_tokens(self, block: Token) -> list[Token]:
        return self.parser.inline.parse(block.content, self.parser, self._env, [])

    def read_inline(self, block: Token, is_heading: bool) -> None:
        may_be_title = not self._heading and (is_heading or not self._opening)
        if not may_be_title and not _MAY_LINK.search(block.content):
            return
        tokens = self.inline_tokens(block)
        if may_be_title:
            self._opening = _words(list(takewhile(lambda x: "break" not in x.type, tokens)))
            self._heading = _words(tokens) if is_heading else ""
        place, link, offset, is_code = self._locator(block), None, 0, False
        breaks = [match.start() for match in re.finditer("\n", block.content)]

        def line_at(offset: int) -> int:
            return _first_line(block) + bisect(breaks, offset - 1)

        for number, token in enumerate(tokens):
            if "span" in token.meta:
                offset = token.meta["span"][0]
            elif token.type in ("html_inline", "text", "softbreak", "hardbreak"):
                offset = max(offset, block.content.find(token.content or "\n", offset))
            line = line_at(offset)
            if token.type == "link_open":
                link = number, line
            elif token.type == "link_close" and link:
                self._read_link(tokens[link[0]], tokens[link[0] + 1 : number], place, link[1])
                link = None
            elif token.type == "image":
                self._read_link(token, token.children or [], place, line)
            elif token.type == "html_inline":
                self.read_html(token.content, line)
                if code := _CODE_TAG.match(token.content):
                    is_code = not code[1]
            elif token.type == "text" and link is None and not is_code:
                for url in map(_without_punctuation, _BARE_URL.findall(token.content)):
                    href = f"http://{url}" if url.startswith("www.") else self.href_of(url)
                    self.mentions.append(Mention(href, url, line + 1))
            offset += "break" in token.type

    def href_of(self, bare_url: str) -> str:
        return unescapeAll(bare_url)  # A converter may have written `_` as `\_`.

    def _locator(self, block: Token) -> Locate:
        """A block's text lacks the marks of lists and quotations that its source lines have."""
        rows = block.content.split("\n")
        starts = [0, *accumulate(len(row) + 1 for row in rows)]

        @cache
        def shift(number: int) -> int:
            line, row = _first_line(block) + number, rows[number].lstrip()
            column = self._lines[line].rfind(row) - (len(rows[number]) - len(row))
            return self._starts[line] + column - starts[number]

        return lambda offset: offset + shift(bisect(starts, offset) - 1)

    def _read_link(self, token: Token, inside: list[Token], place: Locate, line: int) -> None:
        is_image = token.type == "image"
        href = str(token.attrs["src" if is_image else "href"])
        self.mentions.append(Mention(href, _words(inside), line + 1, is_image))
        if "span" not in token.meta:  # It is written as <URL>.
            return
        start, text_end, end = map(place, token.meta["span"])
        url = resolve(self._url, href) or ""
        if self._plain_links or not url.startswith(_LINKABLE):
            self._edits += (start, start + 1 + is_image, ""), (text_end, end, "")
        else:
            target = re.sub(r"[()|\\]", r"\\\g<0>", url).replace(" ", "%20")
            self._edits.append((text_end, end, f"]({target})"))

    def read_html(self, html: str, line: int) -> None:
        if not re.search("href|src|poster", html, re.IGNORECASE):
            return
        dom = Dom(html, has_lines=True)
        for href, link in zip(*written_links(dom), strict=True):
            self.mentions.append(Mention(href, link_text(link), line + (link.source_line or 1)))
        for element, _, _, _, written, _ in sources_in(dom):
            if element.tag in ("img", "source", "video", "audio"):
                where = line + (element.source_line or 1)
                self.mentions.append(Mention(written, link_text(element), where, True))


def _first_line(block: Token) -> int:
    return block.map[0] if block.map else 0


def _words(tokens: list[Token]) -> str:
    texts = (" " if "break" in x.type else x.content for x in tokens if x.type != "html_inline")
    return collapse("".join(texts), MAX_TEXT_LENGTH)


def _without_punctuation(url: str) -> str:
    """A sentence's own marks may follow a URL."""
    end, unopened = len(url), url.count(")") - url.count("(")
    while url[end - 1] in ".,:;!?'\"*_~]" or (url[end - 1] == ")" and unopened > 0):
        end, unopened = end - 1, unopened - (url[end - 1] == ")")
    return url[:end]


def split_front_matter(source: str) -> tuple[str | None, str]:
    """Return its title, and the rest of the source, whose lines keep their numbers."""
    if not (front := _FRONT_MATTER.match(source)):
        return None, source
    title = _TITLE.search(front[2])
    return title and title[2], "\n" * front[0].count("\n") + source[front.end() :]


def read_markdown(body: Body, plan: Plan) -> Document:
    if (source := text_of(body)) is None:
        return read_text(body, plan)
    title, source = split_front_matter(source)
    markdown = Markdown(source, body.url, plan.options.plain_links)
    document = as_page(body, plan, "markdown", title or markdown.title, str(markdown))
    return with_links(document, markdown.mentions, body.url, plan)


def with_links(document: Document, mentions: Iterable[Mention], url: str, plan: Plan) -> Document:
    resolver = Resolver(Dom(""), url, "utf-8", plan.options.ignore_params, plan.served)
    numbers: dict[str, int] = {}
    references: dict[str, tuple[int, str, str]] = {}
    invalid, places, images = dict[str, str](), Places(), list[Asset]()
    later_texts: dict[str, list[str]] = {}
    for href, text, line, is_image in mentions:
        target = source_url(href, resolver) if is_image else resolver.crawlable(href)
        if not target or re.search("{[{%]", href):  # A template would have filled that in.
            continue
        key, fragment = shown(href) if target == INVALID else target, href.partition("#")[2]
        if is_image:
            use = Use.INVALID if target == INVALID else Use.LOADED
            images.append(Asset(use, key, text or "<img>", line))
        elif target == INVALID:
            invalid.setdefault(key, text)
        else:
            references.setdefault(href, (numbers.setdefault(key, len(numbers)), fragment, text))
            key += fragment and f"#{fragment}"
            if text != references[href][2]:
                later_texts.setdefault(key, []).append(text)
        places.add(key, line)
    document.links, facts, wanted = list(numbers), document.facts, plan.extractors
    facts.invalid_links = invalid
    facts.references = list(references.values()) if "references" in wanted else ()
    facts.places, facts.later_texts = (places, later_texts) if "places" in wanted else ({}, {})
    note_assets(facts, images if "assets" in wanted else ())
    facts.has_choice = "follow" in wanted  # The selector matches nothing here.
    return document
