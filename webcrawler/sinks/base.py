"""What a sink is, and what it may ask of the source of its rows."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Generator, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from ..config.plan import Plan
from ..model.page import Page
from ..model.results import PAST_A_LIMIT, Skip, Stop, Summary
from ..model.task import Recorder
from ..model.verdicts import Verdict
from .files import Draft, HeldFile, discard, has_content


def is_content(page: Page) -> bool:
    """Return whether a row is the page that was asked for. A login form never is."""
    return page.error is None and page.redirect is None and page.facts.verdict != Verdict.LOGIN


class Source(AbstractContextManager["Source"], ABC):
    """A crawl, or a state file. The default methods suit a source without a network."""

    plan: Plan
    summary: Summary
    started: datetime
    failure: str | None = None  # The error that ended it.

    @abstractmethod
    def pages(self) -> Generator[Page, None, None]:
        """Yield the pages and then the resources in order, those that were skipped too."""

    @abstractmethod
    def sitemaps(self) -> Iterator[Page]:
        """Yield each sitemap that was asked for, after the robots.txt or index that names it."""

    def stop(self, reason: Stop) -> None:
        self.summary.stopped = self.summary.stopped or reason

    def skips(self) -> Iterator[Skip]:
        return iter(())

    def recheck(self, urls: Iterable[str]) -> Iterator[Page]:
        """For the pipeline: request those of these URLs that the crawl would follow."""
        return iter(())

    def retain(self, urls: Iterable[str]) -> None:
        """Let `search` go on finding these pages, which no link leads to but a corpus keeps."""

    def record_to(self, recorder: Recorder) -> tuple[int, str]:
        """Send it every exchange. Return its bookmark from an earlier run."""
        return 0, ""

    def refusal(self, url: str) -> str | None:
        """Return why the crawl would not follow a link to this URL."""
        return None

    def is_complete(self) -> bool:
        """Return whether it ran to its end, and met no limit."""
        return not self.summary.stopped and PAST_A_LIMIT.isdisjoint(+self.summary.skipped)

    def resource_refusal(self, url: str) -> str | None:
        """Return why the crawl would not request an asset."""
        return None

    def why_no_page(self) -> str | None:
        return None

    def why_unseen(self) -> str | None:
        """Return why most of the pages could not be seen, if that is so."""
        return None

    def trouble(self) -> str | None:
        """Return why the job could not be done."""
        cause = self.failure or self.why_no_page() or self.why_unseen()
        if cause is None and self.summary.stopped == "gave_up":
            urls = f"{self.summary.unrequested:,} URLs of the site"
            return f"a host was given up on, and {urls} were not fetched or checked"
        return cause


class Sink:
    """Receives rows and writes an output. It must touch no file before `open`."""

    extractors: Collection[str] = ()  # Those whose facts it reads.
    rows_only = True  # If not, it is also given resources, and URLs that were skipped.
    is_by_url = False

    def __init__(self) -> None:
        self.cleanup = ExitStack()  # It is closed at the very end, whatever has happened.

    def amend(self, plan: Plan) -> Plan:
        """Return the plan of a crawl that gives this sink what it needs."""
        return plan.extracting(*self.extractors)

    def share(self, sinks: "list[Sink]") -> None:
        """Called before `open` with all sinks of the run, so that two needn't do the same work."""

    def open(self, source: Source) -> None:
        self.source = source

    def release(self) -> None:
        """The first real page has come, so from now on earlier files may be replaced."""

    def takes(self, page: Page) -> bool:
        """An output that names each page by its URL has no place for the answer to a POST."""
        if not self.is_by_url or not page.facts.method:
            return True
        note = "Answers to POSTs are left out of Markdown files, chunks, sitemaps and search."
        if note not in self.source.summary.notes:
            self.source.summary.notes.append(note)
        return False

    def add(self, page: Page) -> None:
        """Take the next row."""

    def flush(self) -> None:
        """Show what has come so far, if the format allows that."""

    def commit(self) -> None:
        """The source has ended. Its summary says whether it was cut short."""

    def end(self) -> None:
        """What the pipeline calls last. Subclasses put their conditions around `commit` here."""
        self.commit()


class Filter(Sink):
    """It sees each row before the other sinks and the caller do, and may change it."""

    has_page = False

    def release(self) -> None:
        self.has_page = True

    def apply(self, page: Page) -> Page:
        return page


class Destination(NamedTuple):
    option: str  # The one that names it, for messages.
    format: str
    path: Path


class FileSink(Sink):
    """Each entry of the tables in this package names one of these.

    It writes to `path`, a draft that becomes `target` when it is whole, or else to `open_growing`.
    Either way, a run that got no page replaces no earlier file.
    """

    def __init__(self, destination: Destination) -> None:
        super().__init__()
        self.option, self.format, self.target = destination
        self.files = ExitStack()  # Those that are open. They are closed before `path` is published.
        self._growing: HeldFile | None = None
        self._is_released = False

    def open(self, source: Source) -> None:
        super().open(source)
        self._draft = Draft(self.target)
        self.path = self._draft.path
        self.cleanup.callback(self._draft.remove)
        self.cleanup.callback(discard, self.files)

    def open_growing(self, resume_at: int = 0) -> HeldFile:
        """Return the target itself, for a format that is of use before the crawl has ended."""
        self._growing = self.files.enter_context(HeldFile(self.target, resume_at))
        return self._growing

    def release(self) -> None:
        self._is_released = True
        if self._growing:
            self._growing.release()

    def may_replace(self) -> bool:
        return self._is_released and self.source.summary.stopped != "error"

    def end(self) -> None:
        if self._growing:
            is_left_alone = self._growing.is_held
        else:
            is_left_alone = has_content(self.target) and not self.may_replace()
        if is_left_alone:
            return self.note_left_alone()
        self.commit()
        self.files.close()
        return self._draft.publish()

    def note_left_alone(self) -> None:
        self.source.summary.notes.append(f"{self.target} is left as it was: the crawl fell short.")
