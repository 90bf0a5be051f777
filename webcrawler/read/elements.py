"""The kinds of element that readers and extractors tell apart."""

import re

from turbohtml import Element, Node

from .markup import selector

HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
ANY_HEADING = "h1, h2, h3, h4, h5, h6"
LISTS = frozenset({"ul", "ol", "menu", "dir"})
_OTHER_BLOCKS = (
    "address article aside blockquote body caption center dd details dialog div dl dt fieldset "
    "figcaption figure footer form header hgroup hr legend li listing main nav noscript p "
    "plaintext pre search section summary table tbody td tfoot th thead tr xmp"
)
BLOCKS = HEADINGS | LISTS | frozenset(_OTHER_BLOCKS.split())

_KEEPS_SPACE = re.compile(r"white-space\s*:\s*pre(-wrap)?(?!-)", re.IGNORECASE)
_CALLOUT = re.compile(
    r"(?:^|\s)(?:note|tip|hint|info|important|warning|caution|danger|attention|custom-block)(?!\S)"
    r"|admonition|call-?out|notecard|(?<![a-z])(?:alert|notice|aside)(?![a-z])"
    r"|(?:note|tip|info|warning)[-_]?(?:box|block|panel)|(?:box|wrap|hint)[-_]+(?:note|tip|info|warning)",
    re.IGNORECASE,
)


def elements_in(parent: Node) -> list[Element]:
    return [child for child in parent if isinstance(child, Element)]


def number_in(node: Element, attribute: str, default: int = 1) -> int:
    value = (node.attr(attribute) or "").strip()
    return int(value) if value.isdecimal() and len(value) < 9 else default


def is_callout(node: Element) -> bool:
    """Whether its role or class sets this apart from the text around it, as a note or a warning."""
    if node.attr("role") in ("note", "alert", "doc-tip", "doc-notice"):
        return True
    return _CALLOUT.search((node.attr("class") or "")[:200]) is not None


def is_code_block(node: Element) -> bool:
    """Whether this is a `<pre>`, is styled as one, or is code with an element for each line."""
    tag = node.tag
    if tag not in ("code", "div"):
        return tag in ("pre", "listing", "plaintext", "xmp")
    if (style := node.attr("style")) and (kept := _KEEPS_SPACE.search(style)):
        return (tag == "code" or not kept[1]) and "\n" in node.text.strip()
    return node.matches(selector("code_by_lines"))
