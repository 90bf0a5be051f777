"""Running a source through filters into sinks. Every job and every front end comes through here."""

from collections.abc import Generator, Iterable
from contextlib import ExitStack, closing
from datetime import UTC, datetime
from pathlib import Path
from typing import NoReturn, Self

from ..config.options import Options
from ..config.plan import Plan
from ..crawl.coordinator import Coordinator
from ..extract import row_columns
from ..model.errors import CrawlError
from ..model.page import Page, is_row
from ..sinks import BY_OPTION, sink_for
from ..sinks.base import Destination, Filter, Sink, Source, is_content
from ..sinks.corpus.base import CorpusSink
from ..sinks.corpus.indexable import Indexable
from ..sinks.corpus.ledger import Ledger
from ..sinks.corpus.twins import Twins
from ..sinks.records import RecordWatch
from ..sinks.seed import SeedOfRow


def run(source: Source, sinks: list[Sink]) -> Generator[Page, None, None]:
    """Yield the rows. However that ends, the sinks commit what they have."""
    ledger = Ledger([sink for sink in sinks if isinstance(sink, CorpusSink)])
    filters = [ledger, *(sink for sink in sinks if isinstance(sink, Filter))]
    sinks = [*sinks, ledger]
    take_all = [sink for sink in sinks if not sink.rows_only]
    has_page = False
    with ExitStack() as stack:
        for sink in sinks:
            stack.enter_context(sink.cleanup)
            sink.share(sinks)
        stack.enter_context(source)  # It may refuse to start, so it comes before any file.
        for sink in sinks:
            sink.open(source)
        try:
            with closing(source.pages()) as pages:
                for page in pages:
                    try:
                        if row := is_row(page):
                            if not has_page and (has_page := is_content(page)):
                                for sink in sinks:
                                    sink.release()
                            for step in filters:
                                page = step.apply(page) if step.takes(page) else page
                        for sink in sinks if row else take_all:
                            if sink.takes(page):
                                sink.add(page)
                    except Exception as error:
                        _fail(source, error)
                    if row:
                        yield page
        except CrawlError as error:
            source.failure = str(error)
            source.stop("error")
            raise
        finally:
            loss = _end(source, ledger, sinks)
        if loss:
            raise CrawlError(loss)


def _end(source: Source, ledger: Ledger, sinks: list[Sink]) -> str | None:
    """End every sink, even if one fails. Return what the ledger refused to let go, if anything."""
    loss, errors = None, []
    try:
        unlinked = ledger.unlinked()
        for page in source.recheck(unlinked) if unlinked else ():
            ledger.take_recheck(page)
        loss = ledger.settle()
        source.failure = source.failure or loss
    except Exception as error:
        source.summary.stopped = "error"
        errors.append(error)
    for sink in sinks:
        try:
            sink.end()
        except Exception as error:
            errors.append(error)
    if errors:
        _fail(source, errors[0])
    return loss


def _fail(source: Source, error: Exception) -> NoReturn:
    source.summary.stopped = "error"
    if isinstance(error, OSError):
        source.failure = source.failure or f"can't write or read the crawl's files: {error}"
        raise CrawlError(source.failure) from error
    raise error


def run_to_end(source: Source, sinks: list[Sink]) -> None:
    for _ in run(source, sinks):
        pass


def sinks_named_by(options: Options) -> list[Sink]:
    sinks: list[Sink] = [Indexable()] if options.indexable else []
    sinks += [Twins()] if options.wants_markdown else []
    sinks += [SeedOfRow()] if "seed" in options.extras else []
    sinks += [RecordWatch()] if options.item else []
    for option in BY_OPTION:
        if name := getattr(options, option, None):
            sinks.append(sink_for(Destination(option, Path(name).suffix.lower()[1:], Path(name))))
    return sinks


class LiveCrawl(Coordinator, Source):
    """A crawl as the source of these sinks, each of which adds what it needs to the plan."""

    def __init__(self, plan: Plan, sinks: Iterable[Sink]) -> None:
        row_columns(plan.options)  # To refuse an unknown extra now.
        for sink in sinks:
            plan = sink.amend(plan)
        super().__init__(plan)
        self.started = datetime.now(UTC)

    def __enter__(self) -> Self:
        super().__enter__()
        if self.plan.options.state and self.plan.options.wants_markdown:
            from .search import left_out_of, passages_of

            self._store.keep_index(passages_of, left_out_of)
        return self

    def resource_refusal(self, url: str) -> str | None:
        return self.stages.policy.resource_refusal(url)

    def refusal(self, url: str) -> str | None:
        return self.stages.policy.refusal(url)
