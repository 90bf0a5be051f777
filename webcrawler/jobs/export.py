"""A state file as the source of rows."""

from collections.abc import Generator, Iterator
from dataclasses import replace

from ..config.options import Options
from ..crawl.policy import LinkPolicy
from ..model.errors import OptionError
from ..model.page import Kind, Page, is_row
from ..sinks.base import Source
from ..store.settings import extras_lacking, plan_of
from ..store.snapshot import Snapshot

_FILTERS = ("scope", "include", "exclude", "dedupe")


class StoredCrawl(Source):
    """The last complete crawl, or else the rows so far. `options` say what is to be written."""

    def __init__(self, path: str, snapshot: Snapshot, options: Options) -> None:
        if options.wants_markdown and not snapshot.settings["markdown"]:
            raise OptionError("state", f"{path} holds no Markdown: it was crawled without")
        if options.items and not snapshot.settings.get("item"):
            raise OptionError("state", f"{path} holds no items: it was crawled without --item")
        if lacking := extras_lacking(snapshot.settings, options.extras):
            raise OptionError("state", f"{path} was crawled without --extra {lacking}")
        self._snapshot = snapshot
        self.plan = plan_of(snapshot.settings, options)
        self.summary, self.started = snapshot.summary(), snapshot.started()
        filters = Options.of("export", {x: snapshot.settings.get(x) for x in _FILTERS})
        self._policy = LinkPolicy(replace(self.plan, options=filters), lambda note: None)

    def __exit__(self, *exception: object) -> None:
        """The snapshot is closed by its owner."""

    def pages(self) -> Generator[Page, None, None]:
        for kind in (Kind.PAGE, Kind.RESOURCE):
            for page in self._snapshot.pages(self._snapshot.current, kind):
                if kind is Kind.PAGE and page.depth == 0:
                    self._policy.add_seed(page.url)
                if is_row(page):
                    self.summary.count(page)
                yield page

    def refusal(self, url: str) -> str | None:
        return self._policy.refusal(url)

    def sitemaps(self) -> Iterator[Page]:
        return self._snapshot.pages(self._snapshot.current, Kind.SITEMAP)
