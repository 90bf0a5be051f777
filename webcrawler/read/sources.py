"""The reader of a repository's files, which finds links and anchors where GitHub would."""

import posixpath
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from urllib.parse import unquote

from markdown_it.token import Token

from ..config.plan import Plan
from ..model.served import MARKDOWN_TYPE, StaticSite, is_html
from ..model.urls import path_of
from .document import Body, Document
from .dom import Dom
from .elements import ANY_HEADING
from .markdown import Markdown, Mention, make_parser, split_front_matter, with_links
from .text import text_of

_HAS_HOST = re.compile(r"[a-zA-Z][a-zA-Z\d+.-]*:|//")
# A file is shown at OWNER/REPO/blob/BRANCH/. So one level above the root are the other branches,
# two above are the repository's other pages, and three or four above are other repositories.
_HOSTS_PAGE = re.compile(
    r"\.\./(main|master|develop|trunk|gh-pages|HEAD)(/|$)|\.\./\.\.$"
    r"|\.\./\.\./(\.\./[^/]+/|\.\./\.\./[^/]+/[^/]+/)?"
    r"((actions|archive|blame|blob|branches|commits?|compare|deployments|discussions|edit|fork"
    r"|graphs|issues|labels|milestones?|network|pkgs|projects|pulls?|raw|releases|security|settings"
    r"|stargazers|tags|tarball|tree|wiki|workflows|zipball)(/|$)"
    r"|(activity|community|contributors|forks|generate|packages|pulse|search|watchers)$)"
)
_OTHER_BRANCH = re.compile(r"/\.\./(?!\.\./)[^/]+/")  # Written so, it is no miscount of the dots.
_CUSTOM_ID = re.compile(r"\{\s*:?\s*#([^\s{}]+)[^{}]*\}\s*$")  # As site generators read it.
_JOINERS = "\u200c\u200d"


class _Source(Markdown):
    parser = make_parser().enable("table")

    def __init__(self, source: str, url: str) -> None:
        self.headings: list[str] = []
        self.ids: list[str] = []
        super().__init__(source, url, plain_links=True)

    def read_inline(self, block: Token, is_heading: bool) -> None:
        super().read_inline(block, is_heading)
        if is_heading:
            tokens = self.inline_tokens(block)
            text = "".join(x.content for x in tokens if x.type not in ("html_inline", "image"))
            self.headings.append(text)
            self.ids += _CUSTOM_ID.findall(text)

    def href_of(self, bare_url: str) -> str:
        return bare_url  # GitHub takes a backslash or `&amp;` in it literally.

    def read_html(self, html: str, line: int) -> None:
        super().read_html(html, line)
        if html.startswith("</") and html.count("<") == 1:
            return
        dom = Dom(html)
        self.ids += _ids(dom)
        self.headings += (x.text for x in dom.select(ANY_HEADING))


def read_source(body: Body, plan: Plan) -> Document:
    """Any file gives its anchors. Only one that is to be checked gives its links."""
    text, served = text_of(body), plan.served
    assert served is not None
    if text is None:
        return Document()
    document = Document()
    facts = document.facts
    facts.source_lines = text.count("\n") + (not text.endswith("\n"))
    if body.media_type != MARKDOWN_TYPE:
        is_page = is_html(served.locate(path_of(body.url))[1])
        facts.source_anchors = [*_ids(Dom(text)), "top"] if is_page else None
        return document
    title, text = split_front_matter(text)
    source = _Source(text, body.url)
    document.title = title or source.title
    facts.source_anchors = [*source.ids, *_slugs(source.headings), "readme"]
    mentions = _located(source.mentions, body.url, served) if served.checks(body.url) else ()
    return with_links(document, mentions, body.url, plan)


def _ids(dom: Dom) -> list[str]:
    elements = dom.select("[id], [name]")
    return [name for x in elements for name in (x.attr("id"), x.attr("name")) if name]


def _slugs(headings: Iterable[str]) -> Iterator[str]:
    """A repeated heading gets -1, -2 and so on, past any that another heading has taken."""
    taken, repeats = set[str](), Counter[str]()
    for heading in headings:
        slug = base = "".join(filter(_is_kept, heading.lower())).replace(" ", "-")
        while slug in taken:
            repeats[base] += 1
            slug = f"{base}-{repeats[base]}"
        taken.add(slug)
        yield from {slug, re.sub(f"[{_JOINERS}]", "", slug)}


def _is_kept(character: str) -> bool:
    category = unicodedata.category(character)
    return category[0] in "LM" or category in ("Nd", "Nl", "Pc") or character in f" -{_JOINERS}"


def _located(mentions: Iterable[Mention], url: str, served: StaticSite) -> Iterator[Mention]:
    """Spell each link to a file in one way, so that the file is read once."""
    folder = posixpath.dirname(_unescaped(path_of(url)).removeprefix(served.prefix))
    for mention in mentions:
        address, mark, fragment = mention.href.strip().partition("#")
        path = _unescaped(address.partition("?")[0])
        if _HAS_HOST.match(address) or re.search("{[{%]", address):
            yield mention
        elif not path:
            yield mention._replace(href=mark + fragment)
        elif not _OTHER_BRANCH.match(path):
            name = posixpath.normpath(posixpath.join(folder, path).lstrip("/") or ".")
            if not _HOSTS_PAGE.match(name):
                name = "" if name == "." else name + "/" * path.endswith("/")
                yield mention._replace(href=served.url_of(name) + mark + fragment)


def _unescaped(path: str) -> str:
    return unquote(path, errors="surrogateescape")
