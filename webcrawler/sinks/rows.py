"""The sinks that write a table: a crawl's rows, its items, and the URLs that it skipped."""

from collections.abc import Collection, Mapping
from contextlib import closing
from copy import copy

from ..config.plan import Plan
from ..extract import field_columns, row_columns
from ..fetch.installed import how_to_add
from ..model.errors import OptionError
from ..model.page import Page, Shape, values_of
from ..model.results import Skip
from ..model.served import HOST, without_origin
from .base import Destination, Source
from .records import has_ended_well
from .tables import WriteRow, row_writer
from .text import TextSink


class TableSink(TextSink):
    grows = True

    def __init__(self, destination: Destination) -> None:
        super().__init__(destination)
        if self.format == "parquet":
            try:
                import pyarrow  # noqa: F401
            except ImportError:
                advice = how_to_add("parquet")
                raise OptionError(self.option, f"needs pyarrow for Parquet: {advice}") from None

    def open_table(
        self, columns: Mapping[str, Shape], own: Collection[str] = (), text_columns: int = 1
    ) -> WriteRow:
        """`own` are the columns that the user defined."""
        if self.format == "parquet":
            from .parquet import ParquetFile

            return self.files.enter_context(closing(ParquetFile(self.path, columns))).write
        stream = self.open_stream(self.grows)
        return row_writer(stream, self.format, list(columns), text_columns, own)


class Rows(TableSink):
    def open(self, source: Source) -> None:
        super().open(source)
        columns = self._columns = row_columns(source.plan.options)
        self._fields: Mapping[str, Shape] = {}  # In CSV, each has a column of its own.
        if self.format == "csv" and "fields" in columns:
            del columns["fields"]
            self._fields = field_columns(source.plan.options)
        own = {f"field.{name}": shape for name, shape in self._fields.items()}
        self._write = self.open_table(columns | own, own)

    def add(self, page: Page) -> None:
        row = values_of(with_paths(page), self._columns)
        for name in self._fields:
            row[f"field.{name}"] = page.fields.get(name)
        self._write(row)


class Items(TableSink):
    """A record for each item, with the URL of its page."""

    def amend(self, plan: Plan) -> Plan:
        if not plan.options.item:
            raise OptionError("items", "needs a selector that says what an item is")
        return plan

    def open(self, source: Source) -> None:
        super().open(source)
        fields = field_columns(source.plan.options)
        of_page = ["url", *(["seed"] if "seed" in source.plan.options.extras else [])]
        self._of_page = {_unused(name, fields): name for name in of_page}
        self._write = self.open_table(dict.fromkeys(self._of_page, str) | fields, fields)
        self._has_page = False

    def release(self) -> None:
        """A page is not enough here: an earlier file stays until the first record."""
        self._has_page = True

    def end(self) -> None:
        is_accepted = self.source.plan.options.force_prune and has_ended_well(self.source)
        if self._has_page and is_accepted:
            super().release()
        super().end()

    def add(self, page: Page) -> None:
        if page.records:
            super().release()
        row = values_of(page, self._of_page.values())
        for item in page.records:
            self._write({column: row[name] for column, name in self._of_page.items()} | item)
        self.flush()


class Skips(TableSink):
    grows = False

    def commit(self) -> None:
        if self.source.summary.stopped not in ("error", "login"):
            columns = dict.fromkeys(Skip._fields, str)
            write = self.open_table(columns, text_columns=len(columns))
            for skip in self.source.skips():
                write({name: x and without_origin(x) for name, x in skip._asdict().items()})


def _unused(name: str, fields: Collection[str]) -> str:
    """The user's own field keeps its name."""
    return _unused(f"page_{name}", fields) if name in fields else name


def with_paths(page: Page) -> Page:
    """Show the URLs of a directory that was checked as paths."""
    if HOST not in page.url:
        return page
    facts = copy(page.facts)
    facts.canonical = facts.canonical and without_origin(facts.canonical)
    return page.replace(
        url=without_origin(page.url),
        parent=page.parent and without_origin(page.parent),
        redirect=page.redirect and without_origin(page.redirect),
        links=list(map(without_origin, page.links)),
        facts=facts,
    )
