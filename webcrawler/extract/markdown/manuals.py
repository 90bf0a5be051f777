"""Give a reference manual's page the structure that its stylesheet would show.

Stylesheets are not read, so this knows only the generators that `read/markup.toml` lists.
"""

from turbohtml import Element, Text

from ...read.budget import Budget
from ...read.elements import ANY_HEADING
from ...read.markup import selector

_TAGS = ("h1", "h2", "h3", "h4", "pre", "blockquote", "b", "div", "span")


def is_manual(body: Element) -> bool:
    return body.matches(selector("manual")) or body.select_one(selector("manual")) is not None


def content_of_manual(body: Element) -> list[Element]:
    """Nothing if there is an <h1> elsewhere: then the manual is only a part of another page."""
    content = selector("manual_content")
    parts = body.select(f":is({content}):not(:is({content}) *)")
    return parts if sum(len(part.select("h1")) for part in parts) == len(body.select("h1")) else []


def restyle(body: Element, budget: Budget) -> None:
    # Find all first, since a new tag changes what the other selectors match.
    found = [(tag, body.select(selector(f"looks_like_{tag}"))) for tag in _TAGS]
    furniture = body.select(selector("manual_furniture"))
    for tag, nodes in found:
        for node in budget.each(nodes):
            node.tag = tag
    for node in budget.each(body.select(selector("beside_heading"))):
        section = node.closest("[id]")
        heading = section.select_one(ANY_HEADING) if section else None
        if heading and node not in (heading, *heading.ancestors):
            heading.insert_after(node)
    for node in budget.each(furniture):
        node.extract()
    for badge in budget.each(body.select(selector("badge"))):
        badge.insert_before(Text(" "))
        badge.insert_after(Text(" "))
