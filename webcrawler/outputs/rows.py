"""The formats that are written a row at a time: text, JSON Lines and CSV."""

import csv
import json
import re
from collections.abc import Callable, Mapping, Sequence
from io import TextIOBase

from ..page import ROW_FIELDS, Page, Summary

ROW_FORMATS = ("txt", "jsonl", "csv")

Row = Mapping[str, object]

# What a terminal would act on, or a reader would take for the end of a line.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\n]")
_encode_json = json.JSONEncoder(ensure_ascii=False).encode


def printable(text: str) -> str:
    """Return one line that a terminal shows as it is."""
    return _CONTROLS.sub("\ufffd", text).replace("\n", " ").replace("\t", " ")


class Rows:
    """Writes each page as a row."""

    def __init__(
        self, stream: TextIOBase, format: str, extras: Sequence[str], field_names: Sequence[str]
    ) -> None:
        self._names = (*ROW_FIELDS, *dict.fromkeys(extras))
        self._has_fields = bool(field_names)
        columns = [*self._names, *(f"field.{name}" for name in field_names)]
        self._write = row_writer(stream, format, columns)

    def add(self, page: Page) -> None:
        row = {name: getattr(page, name) for name in self._names}
        self._write({**row, "fields": page.fields} if self._has_fields else row)

    def finish(self, summary: Summary) -> None:
        """The stream is closed by its owner."""


def row_writer(
    stream: TextIOBase, format: str, columns: Sequence[str], text_columns: int = 1
) -> Callable[[Row], object]:
    """Return a function that writes a row. Text has the first `text_columns`, between tabs."""
    if format == "jsonl":
        return lambda row: stream.write(_json(row) + "\n")
    if format == "txt":
        shown = columns[:text_columns]
        return lambda row: stream.write(
            "\t".join(printable(str(row[c] or "")) for c in shown) + "\n"
        )
    writer = csv.writer(stream)
    writer.writerow(map(_cell, columns))
    return lambda row: writer.writerow(_cell(_column(row, name)) for name in columns)


def _json(value: object) -> str:
    text = _encode_json(value)
    if text.isascii() and "\x7f" not in text:
        return text
    return _CONTROLS.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def _column(row: Row, name: str) -> object:
    fields = row.get("fields")
    if name.startswith("field.") and isinstance(fields, Mapping):
        return fields.get(name.removeprefix("field."))
    return row[name]


def _cell(value: object) -> object:
    if isinstance(value, list):
        return _json(value)
    if not isinstance(value, str):
        return value
    # A leading apostrophe keeps a spreadsheet from running the text as a formula.
    return "'" * bool(_FORMULA.match(value)) + _CONTROLS.sub("\ufffd", value)
