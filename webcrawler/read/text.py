"""The reader of plain text, and what all the readers of documents share."""

import json
import re
from contextlib import suppress
from textwrap import dedent
from urllib.parse import unquote

from ..config.plan import Plan
from ..model.errors import CrawlError
from ..model.fingerprints import digest_of
from ..model.urls import host_of, path_of
from .document import Body, Document
from .encoding import decode, guess_encoding, standard_name
from .links import MAX_TEXT_LENGTH, collapse

MAX_CHARACTERS = 16 * 2**20  # Of a document's Markdown.

_NOT_TEXT = re.compile(r"[\x00-\x08\x0e-\x19]")
_UNDERLINED = re.compile(r"(?:[=-]{3,}\n)?(.+)\n(?:(=){3,}|-{3,})$", re.MULTILINE)
_LAID_OUT = re.compile(r"\S(?: {3}|\t)\s*\S|^ *\+[-=]{3}|^ *\|.*\|$", re.MULTILINE)
# The characters that Markdown would take for marks. Lists mean the same in both.
_MARK = re.compile(
    r"[`]|\\(?=[^\w ])|\*(?=\S)|(?<![^\W_])_|~(?=~)|<(?=[a-zA-Z/!?])|&(?=#?\w+;)|\](?=[(:])"
    r"|^(?:[#>]|[-=](?=[-= ]*$))",
    re.MULTILINE,
)


def read_text(body: Body, plan: Plan) -> Document:
    text = text_of(body)
    if text is None or _is_data(text):
        return Document(body=body.data if "source" in plan.extractors else None)
    paragraphs = re.split(r"\n{2,}", re.sub(r"(?m)(?<![ \t])[ \t]+$|\f", "", text).strip("\n"))
    first_line = re.search(r"(?m)^.*?[^\W_].*", text[:10_000])
    title = first_line and first_line[0].strip("#=*- \t")
    return as_page(body, plan, "text", title, "\n\n".join(map(_as_markdown, paragraphs)))


def text_of(body: Body) -> str | None:
    """Return None for bytes that are no text, whatever they were served as."""
    text = decode(body.data, standard_name(body.charset) or guess_encoding(body.data))
    if len(_NOT_TEXT.findall(text, 0, 2000)) > min(len(text), 2000) / 50:
        return None
    return tidied(text)


def tidied(text: str) -> str:
    """As a Markdown parser sees it, so that both count the same lines."""
    return re.sub(r"\r\n?", "\n", text).replace("\0", "\ufffd")


def as_page(body: Body, plan: Plan, format: str, title: str | None, markdown: str) -> Document:
    """Return a document with the facts that the plan's extractors would give a page."""
    name = unquote(path_of(body.url).rstrip("/").rpartition("/")[2]) or host_of(body.url)
    document, wanted = Document(collapse(title or "", MAX_TEXT_LENGTH) or name), plan.extractors
    facts = document.facts
    facts.format = format
    if "source" in wanted and format in ("text", "markdown"):
        document.source = body.data
    if "digest" in wanted:
        # As a page's, it is of the text alone, without the targets of links.
        text = re.sub(r"\]\([^\s()]*+\)|\s+", "", markdown)
        facts.digest = digest_of(text.encode(errors="replace"))
    if "markdown" in wanted:
        facts.parsed, facts.markdown = True, within_limit(markdown) and f"{markdown}\n"
    return document


def within_limit(markdown: str) -> str:
    if len(markdown) > MAX_CHARACTERS:
        raise CrawlError(f"too large: the file has more than {MAX_CHARACTERS >> 20} MB of text")
    return markdown


def _is_data(text: str) -> bool:
    """JSON, XML and keys are often served as plain text."""
    text = text.lstrip()
    with suppress(ValueError, RecursionError):
        first, end = json.JSONDecoder().raw_decode(text)
        if isinstance(first, dict) or (isinstance(first, list) and not text[end:].strip()):
            return True
    return text.startswith(("<?xml", "-----BEGIN", "#!/"))


def _as_markdown(paragraph: str) -> str:
    """Columns and drawings become code, which keeps their layout."""
    paragraph = dedent(paragraph)
    if heading := _UNDERLINED.match(paragraph):
        rest = escaped(paragraph[heading.end() :].strip("\n"))
        return f"{'#' if heading[2] else '##'} {escaped(heading[1])}\n\n{rest}".rstrip()
    if _LAID_OUT.search(paragraph):
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", paragraph))])
        return f"{fence}\n{paragraph}\n{fence}"
    return escaped(paragraph)


def escaped(text: str) -> str:
    return _MARK.sub(r"\\\g<0>", "\n".join(line.lstrip() for line in text.split("\n")))
