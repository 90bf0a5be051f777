"""Code blocks: their lines and their language."""

import re
from itertools import islice
from textwrap import indent

from turbohtml import Element, Text

from ...read.budget import Budget
from ...read.elements import BLOCKS, elements_in
from ...read.markup import selector
from .marks import printable

_LANGUAGE_CLASS = re.compile(
    r"(?:^|\s)(?:(?:language|lang|highlight(?:-source|-text)?|src)-|brush:\s*|sourceCode\s+)(\S+)"
)
_WRAPPERS = {"code", "div", "figure", "table", "tbody", "td", "tr"}
_NO_LANGUAGE = {"default", "none", "plain", "plaintext", "auto", "undefined", "wrap", "wrapper"}


def fenced(block: Element, budget: Budget) -> str:
    """The block as Markdown, or "" if it is blank."""
    _sign_changed_lines(block, budget)
    parts: list[str] = []
    _gather(block, parts, budget)
    text = re.sub(r"\r\n?", "\n", printable("".join(parts))).replace("\xa0", " ")
    if not (code := text.lstrip("\n").rstrip()):
        return ""
    fence = "`" * (1 + max(map(len, re.findall("```+", code)), default=2))
    return f"{fence}{_language(block)}\n{code}\n{fence}"


def _sign_changed_lines(block: Element, budget: Budget) -> None:
    """Write a diff's signs where only a colour tells the old lines from the new."""
    signs = dict.fromkeys(block.select(selector("added_line")), "+")
    signs |= dict.fromkeys(block.select(selector("removed_line")), "-")
    for holder in {line.parent or block for line in signs}:
        for line in budget.each(elements_in(holder)):
            if first := next((text for text in line.descendants if isinstance(text, Text)), None):
                first.data = signs.get(line, " ") + first.data


def _gather(node: Element, parts: list[str], budget: Budget) -> None:
    previous = None
    for child in budget.each(node):
        if isinstance(child, Text):
            parts.append(child.data.removeprefix("\n") if previous in BLOCKS else child.data)
            previous = None
        elif isinstance(child, Element):
            tag = child.tag
            is_line = tag in BLOCKS and tag not in ("td", "th")
            # Two <code> in a row, each with its language, are alternative versions of one example.
            if is_line or (tag == previous == "code" and "class" in child.attrs):
                _end_line(parts)
            elif tag in ("td", "th") and previous:
                parts.append("\t")
            count = len(parts)
            _gather(child, parts, budget)
            if tag == "ul" and count:  # A level of a tree that can be folded, as of JSON.
                parts[count:] = [indent("".join(parts[count:]), "  ")]
                budget.check()
            if tag == "br" or (is_line and len(parts) == count):
                parts.append("\n")
            elif is_line:
                _end_line(parts)
            previous = tag


def _end_line(parts: list[str]) -> None:
    if parts and parts[-1] and not parts[-1].endswith("\n"):
        parts.append("\n")


def _language(block: Element) -> str:
    """The language that a code block, its `<code>` or a near wrapper names."""
    nodes = [block.find("code") or block, block]
    # If a table sets line numbers beside the code, the wrapper is up to seven levels above.
    while len(nodes) < 9 and isinstance(parent := nodes[-1].parent, Element):
        children = (child for child in parent if isinstance(child, Element))
        if parent.tag not in _WRAPPERS or any(islice(children, 3, None)):
            break  # This is no mere wrapper, so a class like "lang-en" names a human language.
        nodes.append(parent)
    for node in nodes:
        classes = (node.attr("class") or "")[:500]
        if node.matches(selector("first_class_is_language")):
            classes = f"language-{classes}"
        named = _LANGUAGE_CLASS.search(classes)
        name = node.attr("data-lang") or node.attr("data-language")
        name = (name or (named[1] if named else "")).lower().rstrip(";")
        if name in _NO_LANGUAGE:
            break
        if re.fullmatch(r"[\w+#.-]{1,30}", name):
            return name
    return ""
