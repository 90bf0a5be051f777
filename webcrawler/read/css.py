"""The URLs that CSS loads, and where they stand in its text.

Parsing a whole stylesheet in Python takes a second a megabyte, and many sites put theirs in
every page. So patterns find the few tokens that matter, and tinycss2 says what they mean.
"""

import re
from collections.abc import Iterator

from .budget import Budget
from .spans import Span

TOKENS_A_STEP = 1024
_LONGEST_URL = 65_536
_COMMENT = r"/\*(?:[^*]++|\*(?!/))*+(?:\*/)?"
_STRING = r""""(?:[^"\\\n]++|\\\r?.)*+"?|'(?:[^'\\\n]++|\\\r?.)*+'?"""
_BARE_URL = r"(?:[^)\\]++|\\.)*+"
_TOKENS = (
    rf"{_COMMENT}|\\.|(?P<string>{_STRING})"
    # These rules name URLs without loading them.
    rf"|@(?:namespace|supports|(?:-moz-)?document)\b(?:{_COMMENT}|{_STRING}|[^;{{])*+"
    rf"|@import(?:\s++|{_COMMENT})*+(?P<imported>{_STRING})"
    rf"|u(?<![\w-]u)rl\(\s*+(?:(?P<quoted>{_STRING})|(?P<bare>{_BARE_URL}))(?:\s*+\))?"
    r"|(?P<opens>image-set\("
)
_OUTSIDE_IMAGE_SET = re.compile(rf"(?=[/\\\"'@ui])(?:{_TOKENS}))", re.I | re.S)
_INSIDE_IMAGE_SET = re.compile(rf"{_TOKENS}|\()|(?P<closes>\))", re.I | re.S)
_MAY_LOAD = re.compile(r"url\(|@import|image-set\(", re.I)
_NEEDS_TOKENIZER = re.compile(r"""[\x00-\x20\x7f\\"'(]""")


def css_urls(css: str, budget: Budget) -> Iterator[Span]:
    """Yield the targets of `url()`, `@import` and `image-set()`, without their quotes."""
    if not _MAY_LOAD.search(css):
        return
    position = depth = tokens = 0
    while token := (_INSIDE_IMAGE_SET if depth else _OUTSIDE_IMAGE_SET).search(css, position):
        position, kind, tokens = token.end(), token.lastgroup, tokens + 1
        depth += (kind == "opens") - (kind == "closes")
        is_url = kind in ("imported", "quoted", "bare") or (kind == "string" and depth == 1)
        if is_url and (span := _url_in(token)):
            yield span
        if is_url or tokens % TOKENS_A_STEP == 0:
            budget.check()


def _url_in(token: re.Match[str]) -> Span | None:
    kind = token.lastgroup or ""
    written, (start, end) = token[kind], token.span(kind)
    inside = written
    if kind != "bare":
        inside = written[1:].removesuffix(written[0])
        start, end = start + 1, start + 1 + len(inside)
    if inside[:5].lower() == "data:" or len(inside) > _LONGEST_URL:
        return None
    if not _NEEDS_TOKENIZER.search(inside) and (kind == "bare" or len(inside) == len(written) - 2):
        return start, end, inside
    import tinycss2

    source = f"url({written})" if kind == "bare" else f"{written}\n"
    value = tinycss2.parse_one_component_value(source)
    return (start, end, value.value) if value.type in ("url", "string") else None
