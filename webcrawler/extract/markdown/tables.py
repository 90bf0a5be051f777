"""Lay a table's cells out in the rows and columns of a Markdown table."""

from turbohtml import Element

from ...read.budget import Budget
from ...read.elements import ANY_HEADING, elements_in, number_in
from ...read.markup import selector

_SECTION_ORDER = {"thead": 0, "tbody": 1, "tfoot": 2}


def grid(table: Element, budget: Budget) -> list[list[Element | None]] | None:
    """Return the cells by row and column, or None for a layout table or too complex a one."""
    if table.attr("role") in ("presentation", "none") or table.select_one("table, pre"):
        return None
    sections = sorted(elements_in(table), key=lambda node: _SECTION_ORDER.get(node.tag, 1))
    rows: list[list[Element]] = []
    ends: list[int] = []  # For each row, where its section ends. No cell spans past that.
    for section in budget.each(sections):
        found = (elements_in(row) for row in budget.each(section.find_all("tr")))
        rows += filter(None, ([cell for cell in row if cell.tag in ("td", "th")] for row in found))
        ends += [len(rows)] * (len(rows) - len(ends))
    has_no_head = table.matches(selector("table_without_head"))
    if not table.find("th") and (
        len(rows) < (1 if has_no_head else 2)
        or all(len(row) == 1 for row in rows)
        or table.select_one(ANY_HEADING)
        or any(len(cell.text) > 1000 for row in rows for cell in row)
    ):
        return None

    limit = 10 * sum(map(len, rows))  # Spans and padding may multiply the cells only so far.
    places: dict[tuple[int, int], Element | None] = {}
    for y, row in enumerate(budget.each(rows)):
        x = 0
        for cell in budget.each(row):
            while (y, x) in places:
                x += 1
            wide = max(1, number_in(cell, "colspan") if len(row) > 1 else 1)
            tall = min(number_in(cell, "rowspan") or len(rows), ends[y] - y)  # 0 means all.
            if (x + wide) * len(rows) > limit or len(places) + wide * tall > limit:
                return None
            places.update({(y + j, x + i): None for j in range(tall) for i in range(wide)})
            places[y, x] = cell
    width = 1 + max((x for _, x in places), default=0)
    first = -1 if has_no_head else 0  # Row -1 is empty.
    return [[places.get((y, x)) for x in range(width)] for y in range(first, len(rows))]
