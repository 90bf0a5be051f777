"""Formulas as TeX between dollar signs."""

import re

from turbohtml import Element

from ...read.budget import Budget
from ...read.elements import elements_in
from ...read.markup import selector
from .marks import printable

_TEMPLATES = {
    "mfrac": r"\frac{%s}{%s}",
    "mroot": r"{%s}^{1/{%s}}",
    "msup": "{%s}^{%s}",
    "msub": "{%s}_{%s}",
    "msubsup": "{%s}_{%s}^{%s}",
    "mover": "{%s}^{%s}",
    "munder": "{%s}_{%s}",
    "munderover": "{%s}_{%s}^{%s}",
}
_SEPARATORS = {"mtable": r" \\ ", "mtr": " & "}
_DELIMITED = re.compile(
    r"(?P<open>\\[(\[]|\$\$?|(?=\\begin\{))(?P<tex>.*?)(\\[)\]]|\$\$?|(?<=\}))", re.DOTALL
)


def formula(node: Element, budget: Budget) -> str | None:
    """Return the Markdown if this is MathML, or TeX that is marked up for a script to typeset."""
    is_display = node.attr("display") == "block" or node.tag == "div"
    number = node.select_one(selector("equation_number"))
    label = number.extract().text.strip() if number and "\\" in node.text else ""
    if node.tag == "math":
        source = node.select_one("annotation[encoding$=tex i]")
        tex = source.text if source else node.attr("alttext") or _from_mathml(node, budget)
    elif node.tag == "script":
        tex, is_display = node.text, "display" in (node.attr("type") or "")
    elif node.tag == "img" and (alt := node.attr("alt")):
        tex = alt
    elif found := _DELIMITED.fullmatch(node.text.strip()):
        tex, is_display = found["tex"], is_display or found["open"] in ("\\[", "$$")
    else:
        return None
    tex += rf" \tag{{{label.strip('()')}}}" if label else ""
    # These spaces mean nothing to TeX, and keep a renderer without formulas from seeing markup.
    tex = re.sub(r"<(?=\S)|\](?=\()", r"\g<0> ", " ".join(printable(tex).split()))
    dollars = "$$" if is_display else "$"
    return tex and dollars + tex.replace("`", "‘") + dollars


def _from_mathml(node: Element, budget: Budget) -> str:
    children = elements_in(node)
    if node.tag.startswith(("annotation", "mphantom")):
        return ""
    if not children:
        return node.text.strip()
    parts = tuple(_from_mathml(child, budget) for child in budget.each(children))
    template = _TEMPLATES.get(node.tag, "")
    if template.count("%s") == len(parts):
        return re.sub(r"^\{(\w)\}", r"\1", template % parts)
    joined = _SEPARATORS.get(node.tag, " ").join(filter(None, parts))
    return rf"\sqrt{{{joined}}}" if node.tag == "msqrt" else joined
