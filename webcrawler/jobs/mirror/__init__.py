"""`mirror_site`: a copy of a site that opens from disk.

The crawl only saves bodies as they were served. The copy is written from them afterwards,
because whether a reference becomes relative depends on what else was saved.
"""

import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from time import monotonic
from typing import Unpack

from ...config.checks import file_path
from ...config.keywords import CrawlOptions
from ...config.options import Options
from ...config.paths import refuse_shared_files
from ...config.plan import Plan, Resources
from ...model.errors import CrawlError, OptionError
from ...model.page import Kind, Page
from ...model.results import Summary
from ...model.verdicts import has_lost_its_text
from ...read.document import Body
from ...read.html import HtmlDocument
from ...sinks.base import Sink, Source
from ..pipeline import LiveCrawl, run_to_end, sinks_named_by
from .catalog import MANIFEST, Catalog
from .names import INDEX
from .writer import CopyWriter


def mirror_site(
    seeds: str | Iterable[str],
    directory: str | os.PathLike[str],
    *,
    external: bool = False,
    **options: Unpack[CrawlOptions],
) -> Summary:
    """Copy a site's pages, files and assets into `directory`, to be opened at its `index.html`.

    The summary's `notes` say what the copy lacks.

    Args:
        external: Also copy the assets on other hosts.
        **options: Those of `crawl_site`, but for `render` and `cluster`.

    Raises:
        CrawlError: No seed gave a page, or the crawl could not go on.
    """
    checked = Options.of("mirror_site", options)
    sinks = [*sinks_named_by(checked), Mirror(directory, external, checked)]
    crawl = LiveCrawl(Plan.of(seeds, checked), sinks)
    run_to_end(crawl, sinks)
    if trouble := crawl.why_no_page() or crawl.why_unseen():
        raise CrawlError(trouble)
    return crawl.summary


class Mirror(Sink):
    extractors = ("assets",)
    rows_only = False

    def __init__(self, directory: str | os.PathLike[str], external: bool, options: Options) -> None:
        super().__init__()
        for name in ("render", "auto_render", "cluster"):
            if getattr(options, name) not in (None, False):
                raise OptionError(name, "can't make a mirror")
        self._directory = Path(file_path("directory", directory))
        own = (self._directory / name for name in (INDEX, MANIFEST))
        refuse_shared_files([*(("directory", str(x)) for x in own), *options.files])
        self._external = external
        self._catalog = Catalog(self._directory, options)
        self._bodies = self._catalog.bodies
        self.files = 0  # In the copy, once it is written.

    def amend(self, plan: Plan) -> Plan:
        name = "mirror with external" if self._external else "mirror"
        return replace(
            super().amend(plan),
            resources=Resources(name, any_host=self._external, is_copy=True),
            saves=(Kind.PAGE, Kind.RESOURCE),
            save_to=str(self._bodies.absolute()),
        )

    def open(self, source: Source) -> None:
        super().open(source)
        if self._bodies.is_symlink() or self._bodies.parent.is_symlink():
            raise OptionError("directory", f"{self._bodies} must not be behind a symbolic link")
        try:
            self._bodies.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise OptionError("directory", f"{self._directory}: {error.strerror}") from None
        self.cleanup.callback(self._remove_bodies)

    def add(self, page: Page) -> None:
        if not self._is_displaced(page):
            self._catalog.add(page)

    def _is_displaced(self, page: Page) -> bool:
        """Whether a notice seems to stand in the place of a page that the copy has."""
        name = self._catalog.paths.get(page.url, "")
        if page.facts.lacks_template and name and not self.source.plan.options.force_prune:
            with suppress(OSError, CrawlError):
                body = Body(page.url, (self._directory / name).read_bytes())
                earlier = HtmlDocument(body, self.source.plan)
                return has_lost_its_text(page, earlier.title, len(earlier.regions.own_text) // 5)
        return False

    def _remove_bodies(self) -> None:
        if not self.source.plan.options.state:
            shutil.rmtree(self._bodies, ignore_errors=True)
        with suppress(OSError):  # These go only if they are empty.
            if self._bodies.exists():
                self._bodies.rmdir()
            self._bodies.parent.rmdir()

    def commit(self) -> None:
        """Write what has been fetched, unless a crawl that failed would replace an earlier copy."""
        catalog, source, started = self._catalog, self.source, monotonic()
        if catalog.has_earlier_copy and (source.failure or source.summary.stopped == "blocked"):
            source.summary.notes.append(f"{self._directory} is left as it was.")
            return
        writer = CopyWriter(catalog)
        in_use = {saved.body for saved in catalog.saved.values()}
        try:
            if not (starts := catalog.name_files()):
                return
            writer.write(starts)
            if source.summary.stopped in (None, "max_pages"):
                for name in set(os.listdir(self._bodies)) - in_use:
                    (self._bodies / name).unlink()
        except OSError as error:
            raise CrawlError(f"can't write the copy: {error}") from error
        self.files = len(catalog.saved)
        source.summary.notes += writer.notes(source.resource_refusal)
        source.summary.seconds += monotonic() - started
