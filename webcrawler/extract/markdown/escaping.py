"""Put a backslash before the characters of a text that Markdown would misread, and no others.

Whether a character is misread depends on the rest of the paragraph, so the text is a whole one,
with `marks` in place of its markup.
"""

import re
from collections.abc import Iterator, Sequence
from html.entities import html5

from ...read.spans import spliced
from .marks import BOLD, END, END_DEL, ITALIC, LINK, STRUCK

_MAY_BE_MISREAD = re.compile(r"[\\`*_~<&\[\]]")
_BLOCK_START = re.compile(
    r"^(?:\d{1,9}(?=[.)](?: |$))"  # The backslash goes after the number of a list item.
    r"|(?=#{1,6}(?: |$)|>|[-+*](?: |$)|[-=]+$|(?:[*_] ?){3,}+$|```|~~~|<[A-Za-z/!?]"
    r"|(?=[|: ]*+-)[-|: ]++$|\[[ xX]\](?: |$)|\[(?:[^\[\]]|\\.)*+\]:))",
    re.MULTILINE,
)
_BACKSLASH = re.compile(r"\\(?=[\x00-\x1f!-/:-@\[-`{-~])")
_ENTITY = re.compile(r"&(#\d{1,7};|#[xX][\da-fA-F]{1,6};|\w{1,32};)")
_TAG = re.compile(r"<(?=[A-Za-z/!?]|[^\s<>@]++@)")
_BRACKET = re.compile(f"[\\[\\]{LINK}{END[LINK]}]")
_BEFORE_LINK = re.compile(f"\\](?=\\()|!(?={LINK})")
# TeX that a script would typeset. Nothing in it can be read as a link, a tag or code.
_TEX = re.compile(r"(?<![\\\w])(\$\$?)(?! )((?:[^$`<\]\x00-\x1f]|< |\](?!\())++)(?<! )\1(?!\w)")
_TEX_SIGN = re.compile(r"\\[A-Za-z]{2}|[_^]\{")


def escape(text: str, markup: Sequence[str], starts_line: bool) -> str:
    """`markup` is the Markdown that will replace the marks of code, images and link targets."""
    places: set[int] = set()
    if starts_line and ("\n" in text or not text[:1].isalpha()):
        places = {found.end() for found in _BLOCK_START.finditer(text)}
    if _MAY_BE_MISREAD.search(text) or f"!{LINK}" in text:
        # In a table's cell, a line break becomes <br>, which is not white space.
        inline = set(_misread(text if starts_line else text.replace("\n", ">"), "".join(markup)))
        for formula in _TEX.finditer(text) if inline and "$" in text else ():
            if _TEX_SIGN.search(formula[2]):
                inline.difference_update(range(*formula.span()))
        places |= inline
    return spliced(text, [(place, place, "\\") for place in places]) if places else text


def _misread(text: str, markup: str) -> Iterator[int]:
    for pattern in (_BACKSLASH, _BEFORE_LINK):
        yield from (found.start() for found in pattern.finditer(text))
    for found in _ENTITY.finditer(text):
        if found[1][0] == "#" or found[1] in html5:
            yield found.start()
    tags_end = len(text) if ">" in markup or END_DEL in text else text.rfind(">")
    yield from (found.start() for found in _TAG.finditer(text) if found.start() < tags_end)
    if text.count("`") + ("`" in markup) > 1:
        yield from (found.start() for found in re.finditer("`", text))
    for sign, is_used in ("*", BOLD in text or ITALIC in text), ("~", STRUCK in text), ("_", False):
        if sign in text:
            yield from _delimiters(text, sign, is_used)
    if LINK in text and ("[" in text or "]" in text):
        yield from _unpaired_in_links(text)


def _delimiters(text: str, sign: str, is_used: bool) -> Iterator[int]:
    """Find the runs of `sign` that could pair up, with each other or with our own."""
    padded = f" {text} "
    runs = []
    for run in re.finditer(f"[{sign}]+", padded):
        before, after = padded[run.start() - 1], padded[run.end()]
        opens = not after.isspace() and not (sign == "_" and before.isalnum())
        closes = not before.isspace() and not (sign == "_" and after.isalnum())
        runs.append((run.start() - 1, run.end() - 1, opens, closes))
    first_opener = next((start for start, _, opens, _ in runs if opens), len(text))
    last_closer = next((start for start, _, _, closes in reversed(runs) if closes), -1)
    for start, end, opens, closes in runs:
        pairs_up = (opens and start < last_closer) or (closes and start > first_opener)
        # A backslash in a run at the start of a line would split it in two that could pair up.
        is_split = end - start > 1 and (start == 0 or text[start - 1] == "\n")
        if pairs_up or is_split or (is_used and (opens or closes)):
            yield from range(start, end)


def _unpaired_in_links(text: str) -> Iterator[int]:
    opened: list[int] | None = None
    for found in _BRACKET.finditer(text):
        if found[0] == LINK:
            opened = []
        elif opened is None:
            continue
        elif found[0] == END[LINK]:
            yield from opened
            opened = None
        elif found[0] == "[":
            opened.append(found.start())
        elif not opened:
            yield found.start()
        elif not text.startswith("(", found.end()):  # That one is escaped, and so closes nothing.
            opened.pop()
