"""Turn a page's main content into Markdown.

The converter never sees the page itself, only a rewrite of it in a few plain elements, bounded in
depth and size. That keeps hostile markup from native code, and the converter's guesses out of play.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from html import escape
from itertools import islice
from typing import TYPE_CHECKING

from html_to_markdown import ConversionOptions, PreprocessingOptions, convert
from turbohtml import Element, Node, Text

from ..errors import TooComplexError
from ..urls import resolve
from .budget import Budget
from .document import Document
from .links import Resolver
from .main_content import HEADINGS, main_content, outermost

if TYPE_CHECKING:
    from bs4 import BeautifulSoup

_MAX_TAGS_AND_LINES = 500_000
_MAX_DEPTH = 80
_KEPT_HEIGHT = 8  # Levels kept at the tips of a branch that is deeper than that.
_MAX_INDENTS = 10  # Every line pays for each list and quotation around it.
_MAX_URL_CHARACTERS = 20_000_000  # In all. Every link pays for a long base URL.

_OPTIONS = ConversionOptions(
    compact_tables=True,
    br_in_tables=True,
    extract_metadata=False,
    preprocessing=PreprocessingOptions(enabled=False),
)

_MAIN_MARK, _DROP_MARK = "data-webcrawler-main", "data-webcrawler-drop"
_NEVER_CONTENT = (
    "script, style, template, title, svg, canvas, iframe, noembed, noframes, select, textarea,"
    "datalist, button:not([aria-expanded], :is(h1, h2, h3, h4, h5, h6, dt, th) > *),"
    "button:is([id*=copy], [class*=copy]),"
    # Labels of icons, and the visual copy of a formula.
    "a[href^='#'] > .sr-only, .katex-html,"
    # Line numbers.
    ":is(td, span):is(.linenos, .lineno, .gutter, .rouge-gutter), pre :is(.ln, .lnt)"
)
_INLINE = {"b": "b", "strong": "b", "i": "i", "em": "i", "del": "del", "s": "del"}
_INLINE |= {"code": "code", "tt": "code", "kbd": "code", "samp": "code"}
_INDENTED = {"ul", "ol", "blockquote"}
_BLOCKS = {"address", "article", "aside", "caption", "center", "dd", "details", "div", "dl", "dt"}
_BLOCKS |= {"fieldset", "figcaption", "figure", "footer", "form", "header", "legend", "li", "main"}
_BLOCKS |= {"nav", "p", "section", "summary", "table", "td", "th", "tr", *_INDENTED}

_OWN_LINES = re.compile(r"<(?:pre|h\d|table)\b")  # In the rewrite, where text has no "<".
_ANY_BLOCK = re.compile(r"<(?:pre|h\d|table|div|ul|ol|blockquote)\b")
_HEADING = re.compile(r"(<h\d>)(.*?)(</h\d>)", re.DOTALL)
# The converter leaves "List<T>" as it is, for Markdown to read as a tag, and would double a
# backslash put before it. A noncharacter stands in for the backslash until afterwards.
_TAG_START = re.compile(r"&lt;(?=[A-Za-z/!?]|$)")
_BACKSLASH = "\ufdd0"
_UNPRINTABLE = re.compile(f"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\u200b\ufeff{_BACKSLASH}]")
_PERMALINK_TEXT = re.compile(r"[\s#¶§◆⚓🔗∞\u200b\ue000-\uf8ff\ufe0f]*")
_PERMALINK_CLASS = re.compile(r"permalink|header-?link|hash-link|anchor-?link")
_LANGUAGE_CLASS = re.compile(
    r"(?:^|\s)(?:(?:language|lang|highlight(?:-source|-text)?|src)-|brush:\s*|sourceCode\s+)(\S+)"
)
_CODE_WRAPPERS = {"code", "div", "figure", "table", "tbody", "td", "tr"}
_NO_LANGUAGE = {"default", "none", "plain", "plaintext", "auto", "undefined", "wrap", "wrapper"}


def to_markdown(
    html: str,
    url: str,
    *,
    main: str | None = None,
    drop: Sequence[str] = (),
    plain_links: bool = False,
) -> str:
    """The main content of a page as Markdown.

    Whatever the selector `main` matches replaces the automatic choice and is kept whole, but for
    permalink marks and whatever a selector in `drop` matches.
    """
    document = Document(html.encode(errors="replace").decode())  # Without lone surrogates.
    if main or drop:
        from .soup import BudgetedSoup

        document = marked(BudgetedSoup(document.html, document.budget), document, main, drop)
    return convert_document(document, url, plain_links)[0]


def marked(
    soup: BeautifulSoup, document: Document, main: str | None, drop: Sequence[str]
) -> Document:
    """Return the page with the user's selections noted in attributes."""
    for mark, selector in [(_MAIN_MARK, main), *((_DROP_MARK, selector) for selector in drop)]:
        for tag in soup.select(selector) if selector else ():
            tag[mark] = ""
    return Document(soup.decode(), document.budget)


def convert_document(
    document: Document, url: str, plain_links: bool
) -> tuple[str, list[tuple[int, str]]]:
    """This takes the document's tree apart."""
    if document.html.count("<") + document.html.count("\n") > _MAX_TAGS_AND_LINES:
        raise TooComplexError(f"the page has more than {_MAX_TAGS_AND_LINES:,} tags and lines")
    if (body := document.tree.find("body")) is None:  # A frameset.
        return "", []
    rewriter = _Rewriter(Resolver(document, url).base, document.budget)
    _flatten(body, document.budget)
    chosen = [body] if body.closest(f"[{_MAIN_MARK}]") else outermost(body, f"[{_MAIN_MARK}]")
    body.remove(f"{_NEVER_CONTENT}, [{_DROP_MARK}]")
    for link in document.select("a[href]"):
        if _is_permalink(link):
            link.extract()
    roots = chosen or main_content(body, document.budget)
    simple = "".join(
        f"<div>{rewriter.rewrite(r)}</div>" for r in roots if _DROP_MARK not in r.attrs
    )
    markdown = (convert(simple, _OPTIONS).content or "").replace(_BACKSLASH, "\\").strip()
    return markdown and f"{markdown}\n", []


def _flatten(body: Element, budget: Budget) -> None:
    """Make the tree shallow enough for recursion.

    Only the middle of a deep branch goes, so that paragraphs and code under hundreds of unclosed
    tags keep their form.
    """
    levels = [[body]]
    while levels[-1]:
        levels.append([child for node in budget.each(levels[-1]) for child in _elements(node)])
    deep = [node for level in levels[_MAX_DEPTH:] for node in level]
    heights: dict[Element, int] = {}
    for node in budget.each(reversed(deep)):
        heights[node] = 1 + max((heights[child] for child in _elements(node)), default=0)
    for node in budget.each(deep):
        if heights[node] > _KEPT_HEIGHT:
            if node.tag in _BLOCKS:
                node.insert_before(Text(" "))
            node.unwrap()


def _elements(parent: Node) -> list[Element]:
    return [child for child in parent if isinstance(child, Element)]


def _is_permalink(link: Element) -> bool:
    if "#" not in (link.attr("href") or ""):
        return False
    text = link.text
    if _PERMALINK_CLASS.search(link.attr("class") or ""):
        # Some generators put that class on a link around the heading's own words.
        if text.strip().lower() in ("link", "permalink"):
            return True
    elif link.select_one("img"):
        return False
    return bool(_PERMALINK_TEXT.fullmatch(text))


def _resolve(base: str, reference: str) -> str | None:
    """The absolute URL, or None if it is invalid or is a script or data and not an address."""
    url = resolve(base, reference) or "about:"
    return None if url.startswith(("javascript:", "vbscript:", "data:", "blob:", "about:")) else url


class _Rewriter:
    """Writes elements as HTML in which everything has a direct Markdown form."""

    def __init__(self, base: str, budget: Budget) -> None:
        self.budget = budget
        self.base = base
        self.url_characters = 0
        self.indents = 0
        self.in_code = False

    def rewrite(self, node: Node) -> str:
        if isinstance(node, Text):
            text = _escape(re.sub(r"[ \t\r\n]+", " ", node.data))
            return text if self.in_code else _TAG_START.sub(f"{_BACKSLASH}&lt;", text)
        if not isinstance(node, Element):
            return ""
        self.budget.check()
        tag = node.tag
        if tag == "math" and (tex := node.select_one("annotation[encoding$=tex]")):
            return f"${_escape(tex.text.strip())}$"
        if tag in ("br", "hr"):
            return f"<{tag}>"
        if tag == "img":
            return self._image(node)
        if tag == "pre" or (tag == "div" and _is_listing(node)):
            code = _escape(_code(node).lstrip("\n").rstrip())
            return code and f'<pre><code class="{_language_class(node)}">{code}</code></pre>'
        if tag == "table" and (grid := _grid(node)):
            return self._table(node, grid)
        if tag in _INDENTED and self.indents < _MAX_INDENTS:
            return self._indented(node)

        was_in_code = self.in_code
        self.in_code |= _INLINE.get(tag) == "code"
        inner = self._children(node)
        self.in_code = was_in_code
        if tag == "a":
            return self._link(node, inner)
        if tag in HEADINGS and not _OWN_LINES.search(inner):
            return f"<{tag}>{inner}</{tag}>" if inner.strip() else ""
        if tag in _BLOCKS or tag in HEADINGS:
            return f"<div>{inner}</div>"
        if tag in _INLINE and not _ANY_BLOCK.search(inner):
            return f"<{_INLINE[tag]}>{inner}</{_INLINE[tag]}>"
        if tag == "sup" and inner.lstrip("-−").isalnum():
            return f"^{inner}"  # Or 2 to the 31st would read as 231.
        return inner

    def _children(self, node: Element) -> str:
        return "".join([self.rewrite(child) for child in node])

    def _indented(self, node: Element) -> str:
        self.indents += 1
        items: list[list[str]] = [[]]
        for child in node:
            if isinstance(child, Element) and child.tag == "li" and node.tag != "blockquote":
                items.append([self._children(child)])
            else:  # What stands between items, often a sublist, joins the item before it.
                items[-1].append(self.rewrite(child))
        self.indents -= 1
        lead, *rest = ("".join(item) for item in items)
        inner = lead + "".join(f"<li>{item}</li>" for item in rest if item.strip())
        return f'<{node.tag} start="{_number(node, "start")}">{inner}</{node.tag}>'

    def _table(self, table: Element, grid: list[list[Element | None]]) -> str:
        captions = "".join(self.rewrite(node) for node in _elements(table) if node.tag == "caption")
        rows: list[str] = []
        for row in grid:
            tag = "td" if rows else "th"
            cells = (f"<{tag}>{self._children(cell) if cell else ''}</{tag}>" for cell in row)
            rows.append(f"<tr>{''.join(cells)}</tr>")
        return f"{captions}<table>{''.join(rows)}</table>"

    def _link(self, node: Element, inner: str) -> str:
        href = node.attr("href")
        if href is None or not inner.strip() or not (url := self._url(href)):
            return inner
        if href.startswith("#") and inner.strip().lower().startswith("skip to "):
            return ""
        if (
            href.startswith("#")
            and isinstance(node.parent, Element)
            and node.parent.tag in HEADINGS
        ):
            return inner  # A heading that links to itself.
        if not _OWN_LINES.search(inner):
            return f'<a href="{url}">{inner}</a>'
        # A Markdown link can't hold blocks, so a card's link moves into its heading.
        return _HEADING.sub(lambda h: f'{h[1]}<a href="{url}">{h[2]}</a>{h[3]}', inner, count=1)

    def _image(self, node: Element) -> str:
        alt = _escape(" ".join((node.attr("alt") or "").split()))
        srcset = (node.attr("srcset") or "").split()
        # Where loading is lazy, src is a placeholder.
        for source in (node.attr("data-src"), node.attr("src"), *srcset[:1]):
            if source and (url := self._url(source.rstrip(","))):
                return f'<img src="{url}" alt="{alt}">'
        return alt

    def _url(self, reference: str) -> str | None:
        self.url_characters += len(self.base) + len(reference)
        if self.url_characters > _MAX_URL_CHARACTERS:
            raise TooComplexError("the page's links are too long for Markdown")
        url = _resolve(self.base, reference)
        return url and escape(url)


def _escape(text: str) -> str:
    return escape(_UNPRINTABLE.sub("", text))


def _number(node: Element, attribute: str) -> int:
    value = (node.attr(attribute) or "").strip()
    return int(value) if value.isdecimal() and len(value) < 6 else 1


def _is_listing(node: Element) -> bool:
    """Whether this is code written as an element for each line, with no `<pre>`."""
    if not re.search("code|fragment|highlight", node.attr("class") or ""):
        return False
    first = next(iter(_elements(node)), None)
    return first is not None and "line" in (first.attr("class") or "").split()


def _code(node: Element) -> str:
    parts = []
    previous = None
    for child in node:
        if not isinstance(child, Element):
            text = child.data if isinstance(child, Text) else ""
            parts.append(text.removeprefix("\n") if previous == "div" else text)
        elif child.tag == "br":
            parts.append("\n")
        elif child.tag == previous == "code":  # Alternative versions of one example.
            parts.append("\n" + _code(child))
        elif child.tag == "div":
            parts.append(_code(child).removesuffix("\n") + "\n")
        else:
            parts.append(_code(child))
        previous = getattr(child, "tag", None)
    return "".join(parts).replace("\xa0", " ")


def _language_class(block: Element) -> str:
    """The language that a code block, its `<code>` or a near wrapper names, as a class."""
    nodes = [*islice((node for node in _elements(block) if node.tag == "code"), 1), block]
    # It takes seven steps to leave a table that sets line numbers beside the code.
    while len(nodes) < 9 and isinstance(parent := nodes[-1].parent, Element):
        if parent.tag not in _CODE_WRAPPERS or parent.select_one(":scope > :nth-child(4)"):
            break  # A part of the page, whose "lang-en" is a human language.
        nodes.append(parent)
    for node in nodes:
        named = _LANGUAGE_CLASS.search((node.attr("class") or "")[:500])
        name = node.attr("data-lang") or node.attr("data-language")
        name = (name or (named[1] if named else "")).lower().rstrip(";")
        if name in _NO_LANGUAGE:
            break
        if re.fullmatch(r"[\w+#.-]{1,30}", name):
            return f"language-{name}"
    return ""


def _grid(table: Element) -> list[list[Element | None]] | None:
    """The cells by row and column, or None if the table is layout or too much for Markdown's."""
    if table.attr("role") in ("presentation", "none") or table.select_one("table, pre"):
        return None
    rows = [[c for c in _elements(row) if c.tag in ("td", "th")] for row in table.select("tr")]
    rows = [row for row in rows if row]
    if not table.select_one("th") and (
        len(rows) < 2
        or all(len(row) == 1 for row in rows)
        or table.select_one(", ".join(HEADINGS))
        or any(len(cell.text) > 1000 for row in rows for cell in row)
    ):
        return None

    limit = 10 * sum(map(len, rows))  # Spans and padding may multiply the cells only so far.
    places: dict[tuple[int, int], Element | None] = {}
    for y, row in enumerate(rows):
        x = 0
        for cell in row:
            while (y, x) in places:
                x += 1
            wide = max(1, _number(cell, "colspan") if len(row) > 1 else 1)
            tall = max(1, min(_number(cell, "rowspan"), len(rows) - y))
            if (x + wide) * len(rows) > limit or len(places) + wide * tall > limit:
                return None
            places.update({(y + j, x + i): None for j in range(tall) for i in range(wide)})
            places[y, x] = cell
    width = 1 + max((x for _, x in places), default=0)
    return [[places.get((y, x)) for x in range(width)] for y in range(len(rows))]
