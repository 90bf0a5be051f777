"""The loop of a site crawl. It runs in the caller's thread, and alone hands out work."""

import sqlite3
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, closing, suppress
from typing import Self

from ..config.plan import Plan
from ..model.errors import CrawlError, LoginError
from ..model.page import Kind, Page, is_row
from ..model.results import Skip, Stop, Summary
from ..model.task import NEVER, Attempt, Recorder, Task
from ..model.verdicts import GONE, Verdict, Visibility, is_login_url
from ..net.cookies import Cookies, starting_cookies
from ..store.memory import Store
from .follow import FollowError
from .notes import MAX_NOTES, ContentWatch, closing_notes
from .rendering import RenderingWatch
from .revalidation import confirmed, headers_for
from .session import SessionKeeper
from .stages import CrawlStages
from .workers import workers_for
from .workers.protocol import Job

COMMIT_SECONDS = 0.5
TICK_SECONDS = 0.05
POST_SECONDS = 5


class Coordinator:
    """Checks its plan when made, opens the state on `with`, and fetches in `pages`."""

    def __init__(self, plan: Plan, cookies: Cookies | None = None) -> None:
        self.plan = plan
        self.summary = Summary()
        self.has_fetched = False
        self.on_tick: Callable[[], None] = lambda: None  # Called before every wait.
        self.cookies = cookies or starting_cookies(plan.options)
        self._workers = workers_for(plan)
        self._jobs: dict[int, Job] = {}  # In flight, by number.
        self._unchecked: deque[tuple[Task, Attempt]] = deque()  # They wait for the session keeper.
        self._stack = ExitStack()
        self._recorder: Recorder | None = None
        self._session: SessionKeeper | None = None
        self._has_changes = True  # A new state is committed at once, so that it can be read.
        self._committed_at = NEVER
        self._has_page = False
        self._seed_failure: str | None = None
        self._visibility = Visibility()
        self._content = ContentWatch(plan.options)
        self._rendering = RenderingWatch(plan)

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            stack.callback(self._workers.close)
            store = self._store = self._open_store(stack)
            if self.plan.is_logged_in:
                self._session = SessionKeeper(self.plan, self.cookies, store.once_open, self._rush)
                stack.callback(self._session.close)
            if not store.is_finished:  # Before any output is overwritten.
                self._log_in_once()
            self.stages = CrawlStages(self.plan, store, self._workers.batch_size)
            for host, until in store.progress.pauses.items():
                self.stages.scheduler.pause(host, time.monotonic() + until - time.time())
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        self._stack.close()

    def pages(self) -> Generator[Page, None, None]:
        """Yield every page and resource in order, those that were skipped too."""
        self._started = time.monotonic()
        try:
            try:
                for page in self.stages.replay():
                    yield self._report(page)
                    if self.summary.stopped:
                        break
                else:
                    yield from self._crawl()
            except GeneratorExit:
                self.stop("closed")
            except (LoginError, FollowError) as error:
                self.stop("login" if isinstance(error, LoginError) else "error")
                self._finish()
                raise
            self._finish()
        except FollowError as failure:
            raise failure.error from failure.error.__cause__
        except (sqlite3.Error, OSError) as error:
            self.summary.stopped = "error"
            raise CrawlError(f"can't write or read the crawl's files: {error}") from error
        except BaseException as error:
            # It may have struck in mid-step, so a state file keeps its last commit.
            self.stop("error" if isinstance(error, Exception) else "interrupted")
            raise
        finally:
            self.summary.seconds = time.monotonic() - self._started

    def stop(self, reason: Stop) -> None:
        """End the crawl soon, with its state saved. Safe in other threads and signal handlers."""
        self.summary.stopped = self.summary.stopped or reason

    def record_to(self, recorder: Recorder) -> tuple[int, str]:
        """Return the recorder's bookmark from an earlier run."""
        self._recorder = recorder
        return self._store.progress.archive_size, self._store.progress.archive_mark

    def why_no_page(self) -> str | None:
        if self._has_page:
            return None
        cause = self._seed_failure or f"the crawl ended first ({self.summary.stopped})"
        return f"no seed gave a page: {cause}"

    def why_unseen(self) -> str | None:
        return self._rendering.why_unseen() or self._visibility.why_mostly_unseen()

    def skips(self) -> Iterator[Skip]:
        return self.stages.pages.all_skips()

    def sitemaps(self) -> Iterator[Page]:
        return self._store.sitemaps()

    def recheck(self, urls: Iterable[str]) -> Iterator[Page]:
        """After `pages`, request these URLs and where they redirect. They are no rows."""
        self.stages.add_unlinked(urls)
        while True:
            self._take_results()
            for page in self.stages.advance_unlinked():
                if page.status in GONE:
                    self._store.withdraw(page.key)
                yield page
            if self.stages.unlinked.head() is None or self.summary.stopped:
                return
            self._exchange_jobs(float("inf"))

    def retain(self, urls: Iterable[str]) -> None:
        self._store.retain(urls)

    def _rush(self, task: Task) -> None:
        self.stages.scheduler.add(task, urgent=True)

    def _open_store(self, stack: ExitStack) -> Store:
        options = self.plan.options
        if not options.state:
            return stack.enter_context(closing(Store()))
        from ..store.settings import settings_of
        from ..store.store import open_store

        how = options.refresh, options.retry_failed, self.plan.is_logged_in
        return stack.enter_context(open_store(options.state, settings_of(self.plan), *how))

    def _log_in_once(self) -> None:
        if self._session and self.plan.options.login and self._session.logged_in_at == NEVER:
            self._session.log_in()

    def _crawl(self) -> Iterator[Page]:
        stages = self.stages
        deadline = self._started + (self.plan.options.max_time or float("inf"))
        while True:
            self._take_results()
            for page in stages.advance():
                self._has_changes = True
                if page.facts.method:  # The caller may hold the row for long.
                    self._commit_if_due()
                yield self._report(page)
                if self.summary.stopped:
                    return
                self._commit_if_due()
            if stages.is_complete or self.summary.stopped:
                return
            if time.monotonic() >= deadline:
                return self.stop("max_time")
            stages.run_ahead()
            self._commit_if_due()
            self._exchange_jobs(deadline)

    def _exchange_jobs(self, deadline: float) -> None:
        """Send out what is due, and wait a moment for what comes back."""
        self.on_tick()
        scheduler = self.stages.scheduler
        while job := scheduler.take(time.monotonic()):
            self._send(job)
        wait = min(scheduler.next_due(), deadline) - time.monotonic()
        self._collect(max(0, min(wait, TICK_SECONDS)))

    def _send(self, job: Job) -> None:
        self._log_in_once()
        for task in job.tasks:
            task.headers = headers_for(task, self.plan, self._store)
            task.wants_gist = self.stages.judge.wants_gist(task)
        # A mirror sends no cookies to other hosts: a browser's file has many sites' cookies.
        if Kind.PAGE not in self.plan.saves or not self.stages.is_on_other_host(job.tasks[0]):
            job.cookies = self.cookies.of_site(job.tasks[0].url)
        if not job.tasks[0].may_repeat and self.plan.options.state:  # It has a job to itself.
            self.stages.pages.requests.set_sent(job.tasks[0].key, True)
            self._commit()
        self._jobs[job.number] = job
        self._workers.submit(job)
        self.has_fetched = True

    def _collect(self, seconds: float) -> None:
        scheduler = self.stages.scheduler
        for number, attempts in self._workers.collect(seconds).items():
            job = self._jobs.pop(number)
            if attempts is None:
                scheduler.lose(job, time.monotonic())
                continue
            if attempts and not job.tasks[0].may_repeat and attempts[0].was_not_taken:
                self.stages.pages.requests.set_sent(job.tasks[0].key, False)
                self._has_changes = True
            # A cookie from before the last login would undo it.
            is_stale = self._session and job.started < self._session.logged_in_at
            for attempt in () if is_stale else attempts:
                for url, lines in attempt.set_cookies:
                    self.cookies.accept(url, lines)
            scheduler.settle(job, attempts, time.monotonic())

    def _take_results(self) -> None:
        """Each leaves its queue only when it has been taken, so that after an error it is saved."""
        results, session = self.stages.scheduler.results, self._session
        while results:
            task, attempt = results[0]
            if session and session.looks.awaits(task):
                session.looks.take(task, attempt.page)
            elif session and task.kind is Kind.PAGE:
                self._unchecked.append((task, attempt))
            else:
                self._accept(task, attempt)
            results.popleft()
        while session and self._unchecked:
            task, attempt = self._unchecked[0]
            if (is_valid := session.accepts(attempt, is_seed=task.depth == 0)) is None:
                return
            if is_valid:
                self._accept(task, attempt)
            elif not task.may_repeat:
                error = "the session had expired, and a POST is not sent twice"
                attempt.page = attempt.page.replace(error=error)
                self._accept(task, attempt)
            else:
                self._rush(Task.restored(task.saved()))
            self._unchecked.popleft()

    def _accept(self, task: Task, attempt: Attempt) -> None:
        if attempt.is_abandoned and self.stages.is_of_site(task):
            self.summary.unrequested += 1
            self._store.progress.has_gaps = True
        if self._recorder:
            for url, wire in attempt.wires:
                self._recorder.record(url, wire)
        page = attempt.page
        if page.status == 304 and self._store.validators(task):
            page = confirmed(self._store.earlier_page(task) or page, page)
        self.stages.finish(task, page)
        if not task.may_repeat:  # Its answer can't be had again.
            self._committed_at = NEVER
        self._has_changes = True

    def _report(self, page: Page) -> Page:
        is_shut = page.facts.verdict == Verdict.LOGIN
        is_shut = is_shut and not (page.parent is None and is_login_url(page.url))
        if page.depth == 0 and page.kind is Kind.PAGE and not self._seed_failure:
            cause = page.error or (page.skip and f"skipped ({page.skip})")
            cause = cause or (Verdict.LOGIN if is_shut else None)
            self._seed_failure = cause and f"{page.url}: {cause}"
        if is_row(page):
            self.summary.count(page)
            # A login wall has pages of its own, such as one for a forgotten password.
            is_door = is_shut or (page.parent is not None and is_login_url(page.url))
            self._has_page |= page.error is None and page.redirect is None and not is_door
            self._content.add(page)
            self._rendering.add(page)
            self._visibility.add(page)
        return page

    def _commit_if_due(self) -> None:
        # A pause is saved at once, so that a restart can't cut it short.
        is_due = self._has_changes and time.monotonic() - self._committed_at >= COMMIT_SECONDS
        if self.plan.options.state and (is_due or self.stages.scheduler.has_new_pause):
            self._commit()

    def _commit(self, summary: Summary | None = None) -> None:
        stages, progress, now = self.stages, self._store.progress, time.monotonic()
        progress.stage, progress.notes = stages.stage, list(stages.notes)[: MAX_NOTES + 1]
        unfinished = [*stages.unfinished(), *(task for task, _ in self._unchecked)]
        progress.unfinished = [task.saved() for task in unfinished]
        progress.pauses = {
            name: time.time() + host.throttle.paused_until - now
            for name, host in stages.scheduler.troubled.items()
            if host.throttle.paused_until > now
        }
        if self._recorder is not None:
            progress.archive_size, progress.archive_mark = self._recorder.bookmark()
        self._store.commit(stages.bookmarks(), summary)
        self._committed_at = time.monotonic()
        self._has_changes = stages.scheduler.has_new_pause = False

    def _await_posts(self) -> None:
        """Before a stop, give those under way a moment, or a resume would make them error rows."""
        deadline, scheduler = time.monotonic() + POST_SECONDS, self.stages.scheduler
        while time.monotonic() < deadline and any(
            not job.tasks[0].may_repeat for job in self._jobs.values()
        ):
            self._collect(TICK_SECONDS)
        if any(not task.may_repeat for task, _ in scheduler.results):
            with suppress(LoginError):
                self._take_results()

    def _finish(self) -> None:
        if self.plan.options.state:
            self._await_posts()
        stages, summary, state = self.stages, self.summary, self.plan.options.state
        progress = self._store.progress
        summary.seconds = time.monotonic() - self._started
        if self.plan.follows_links:
            summary.skipped = stages.pages.skip_counts(is_final=stages.is_complete)
        summary.notes[:0] = closing_notes(stages, summary, bool(state))
        summary.notes += self._rendering.notes() + self._content.notes()
        if stages.is_complete:
            summary.stopped = "max_pages" if stages.is_cut_by_max_pages else None
            summary.stopped = "gave_up" if summary.unrequested else summary.stopped
            if self.why_unseen():
                summary.stopped = summary.stopped if summary.unrequested else "blocked"
                progress.has_gaps = True
            # A crawl that found nothing must not displace one that did.
            progress.has_gaps |= self._store.has_history and not self._has_page
        was_finished = self._store.is_finished
        self._commit(summary if stages.is_complete and not progress.has_gaps else None)
        if was_finished and stages.is_complete and not self.has_fetched:
            summary.notes.append(
                f"The crawl in {state} is already finished, so nothing was fetched. "
                "Use --refresh to crawl again."
            )
