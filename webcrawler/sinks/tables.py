"""The formats that are written a row at a time: text, JSON Lines and CSV."""

import csv
import json
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from io import TextIOBase

from ..model.wording import CONTROLS, printable

TEXT_FORMATS = ("txt", "jsonl", "csv")

Row = Mapping[str, object]
WriteRow = Callable[[Row], object]

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\n]")
_NUMBER = re.compile(r" *[-+](\d[\d,]*\.?\d*|\.\d+)([eE][-+]?\d+)?%? *", re.ASCII)
_encode_json = json.JSONEncoder(ensure_ascii=False).encode


def row_writer(
    stream: TextIOBase,
    format: str,
    columns: Sequence[str],
    text_columns: int = 1,
    fields: Collection[str] = (),
) -> WriteRow:
    """Return a function that writes a row. Text has the first `text_columns`, between tabs.

    `fields` are the columns that are the user's own, and may hold numbers.
    """
    if format == "jsonl":
        return lambda row: stream.write(json_line(row))
    if format == "txt":
        shown = columns[:text_columns]
        return lambda row: stream.write(
            "\t".join(printable(str(row[c] or "")) for c in shown) + "\n"
        )
    writer = csv.writer(stream)
    writer.writerow(map(_cell, columns))
    return lambda row: writer.writerow(_cell(row[name], name in fields) for name in columns)


def json_line(row: Row) -> str:
    return _json(row) + "\n"


def _json(value: object) -> str:
    text = _encode_json(value)
    if text.isascii() and "\x7f" not in text:
        return text
    return CONTROLS.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def _cell(value: object, may_be_number: bool = False) -> object:
    if isinstance(value, list):
        return _json(value)
    if not isinstance(value, str):
        return value
    # A leading apostrophe keeps a spreadsheet from running the text as a formula.
    is_formula = _FORMULA.match(value) and not (may_be_number and _NUMBER.fullmatch(value))
    return "'" * bool(is_formula) + CONTROLS.sub("\ufffd", value)
