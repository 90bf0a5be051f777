"""One host's queue, and what follows when one of its requests succeeds or fails."""

from collections import deque
from collections.abc import Callable

from ..config.options import Options
from ..model.log import log
from ..model.page import Kind, Page
from ..model.task import Attempt, Fault, Task, backoff
from ..model.verdicts import Verdict, rejected
from .bans import HOLD_SECONDS, SUSPICIOUS_RUN, BanWatch
from .health import Event, Health
from .throttle import Throttle

LONG_WAIT = 2  # Seconds from which a wait is announced.
SEVERAL = 3  # When this many URLs fail in a row, it takes a page to show that the host is up.
# A host that has never answered is given up on when it has failed for this long,
GIVE_UP_SECONDS = 10
# and it has had this many pauses or this many failed requests in that time.
GIVE_UP_PAUSES = 8
GIVE_UP_FAILURES = 600
# An error page shows that the host is alive and may have only a broken section. Silence doesn't.
UNANSWERED_WEIGHT = 5


class Host:
    """`finish` takes a task that needs no further request, with its last attempt."""

    def __init__(
        self,
        name: str,
        options: Options,
        health: Health,
        rules_url: Callable[[Task], str],
        finish: Callable[[Task, Attempt], None],
    ) -> None:
        self.name = name
        self.health = health
        self.throttle = Throttle(options.per_host, options.delay)
        self.last_failure: Attempt | None = None  # Once it is given up on, this was the cause.
        self.queue: deque[Task] = deque()  # Filled from the backlog. The screened come first.
        self.retrying = 0  # Its tasks in the scheduler's retry queue.
        self.awaits_robots = False
        self.is_listed = False  # Among the scheduler's hosts that are due.
        self.is_probed = False  # A probe is queued or in flight.
        self._options = options
        self._rules_url = rules_url
        self._finish = finish
        self._bans = BanWatch(finish)
        self._is_reserved = False  # For a task that must run alone.
        self.good_page: tuple[str, str | None] | None = None  # The last URL and its symptom.
        self._in_doubt: list[Task] = []  # Out of retries, but the host may have been down.
        self._failing: dict[Task, None] = {}  # These three count from the last success.
        self._failures = 0
        self._failing_since = 0.0

    @property
    def _takes_batches(self) -> bool:
        """Not while it is failing or recovering: a batch would be a burst."""
        return self.throttle.is_at_full_speed and not self._failures

    @property
    def has_work(self) -> bool:
        return bool(self.queue) and self.queue[0].is_screened

    @property
    def can_start(self) -> bool:
        if not self.has_work or (self.throttle.in_flight and self._is_reserved):
            return False
        return (
            not self.throttle.in_flight if self.queue[0].must_run_alone else self.throttle.has_room
        )

    def start(self, batch_size: int) -> list[Task]:
        """Take the tasks of the next job. A short queue is shared among the slots."""
        queue = self.queue
        size = min(batch_size, len(queue) // self.throttle.slots) if self._takes_batches else 1
        tasks = [queue.popleft()]
        while len(tasks) < size and _may_share_job(tasks[0]) and _may_share_job(queue[0]):
            tasks.append(queue.popleft())
        self.throttle.in_flight += 1
        self._is_reserved = tasks[0].must_run_alone
        return tasks

    def holds_back(self, task: Task, attempt: Attempt, now: float) -> float | None:
        """Take an answer that may be part of a ban. If it has to wait, return until when."""
        if attempt.symptom is None or attempt.fault or self.good_page is None:
            return None
        if attempt.symptom == self.good_page[1]:  # Many pages of a site may look alike.
            return None
        if task.tests_host or self.health.is_down:
            if attempt.symptom == self._bans.symptom:
                attempt.fault, attempt.page = Fault.BUSY, _as_ban(attempt.page)
            return None
        until = now + HOLD_SECONDS + SUSPICIOUS_RUN * self.throttle.delay
        self._bans.hold(task, attempt, until)
        if self._bans.suspects_ban:
            self._probe(task)
        return until

    def succeed(self, task: Task, attempt: Attempt, now: float) -> None:
        if task.must_run_alone and task.last:
            self.throttle.shed_load(task.last.started, now)
        self._bans.acquit(attempt, task.tests_host)
        if self.health.is_down:
            log.warning("%s is answering again", self.name)
        is_plain_page = task.kind is Kind.PAGE and not attempt.page.facts.key
        if is_plain_page and not (attempt.page.error or attempt.page.redirect):
            self.good_page = attempt.page.url, attempt.symptom
        others_fail = len(self._failing) >= SEVERAL or self.health is Health.PARTLY_UP
        is_alone = task.tests_host and others_fail
        self.health = self.health.after(Event.ONLY_PROBE_ANSWERED if is_alone else Event.ANSWERED)
        self.throttle.succeed(attempt.started)
        self._failing.clear()
        self._failures = 0
        in_doubt, self._in_doubt = self._in_doubt, []
        for other in in_doubt:
            # A request that began before a failure does not show that the host was up after it.
            if other.last and other.last.started <= attempt.started:
                self._finish(other, other.last)
            else:
                self._in_doubt.append(other)

    def fail(self, task: Task, attempt: Attempt, now: float) -> float | None:
        """Take a failure that may pass. Return the time of the retry, if it has to wait."""
        if self.health is Health.PARTLY_UP and attempt.retry_after is None and not task.tests_host:
            attempt.fault = Fault.GLITCH  # So that the rest of the host does not wait for it.
        self._count_failure(attempt, now, task.tests_host)
        if task.tests_host:  # The host was at fault, and not the URLs that failed meanwhile.
            for other in self._failing:
                other.failures, other.must_run_alone = 0, False
            self._put_last([*self._in_doubt, *self._bans.take_back()])
            self._in_doubt.clear()
            return None
        task.last, self._failing[task] = attempt, None
        retry_at = self._requeue(task, attempt, now)
        is_suspect = self._in_doubt and len(self._failing) >= SEVERAL
        if self.health.is_down or self.throttle.pauses > 1 or is_suspect:
            self._probe(task)
        return retry_at

    def settle_doubts(self, now: float) -> None:
        """If the host is idle, release the held answers, and probe it for the failed ones."""
        is_idle = not self.has_work and not self.throttle.in_flight
        if not self.is_probed:
            self._bans.release(float("inf") if is_idle else now)
        if self._in_doubt and is_idle:
            self._probe(self._in_doubt[0])

    def _requeue(self, task: Task, attempt: Attempt, now: float) -> float | None:
        if self.health.is_down:
            self._put_last([task])
            return None
        task.failures += 1
        if attempt.may_be_overload and not attempt.was_concurrent:
            task.has_failed_alone = True
            self.throttle.excuse_load()
        is_confirmed = task.has_failed_alone or self.health is Health.UNWATCHED
        task.must_run_alone = attempt.may_be_overload and not is_confirmed
        if not task.must_run_alone and not attempt.may_retry(task.failures, self._options.retries):
            if self.health.has_answered:
                self._in_doubt.append(task)
            else:
                del self._failing[task]
                self._finish(task, attempt)
        elif attempt.fault is Fault.GLITCH:
            return now + attempt.wait(task.failures)
        elif self.throttle.pauses > 1:  # Perhaps it is only this URL: let another try first.
            self._put_last([task])
        else:
            self.queue.appendleft(task)
        return None

    def _put_last(self, tasks: list[Task]) -> None:
        """They stay ahead of what is not screened, which may be waiting for one of them."""
        end = sum(task.is_screened for task in self.queue)
        for task in reversed(tasks):
            self.queue.insert(end, task)

    def _count_failure(self, attempt: Attempt, now: float, tests_host: bool) -> None:
        """Update the health and the throttle."""
        if not self._failures:
            self._failing_since = now
        self._failures += UNANSWERED_WEIGHT if attempt.page.status is None else 1
        if self.health.is_given_up:
            return
        before, self.last_failure = self.health, attempt
        patience_left = self._failing_since + self._options.patience - now
        if tests_host:
            self.health = self.health.after(Event.PROBE_FAILED)
        if attempt.pauses_host or self.health.is_down:
            self._pause(attempt, now, patience_left)
        if self.health.has_answered:
            is_hopeless = tests_host and (attempt.asks_too_long or patience_left <= 0)
        else:
            is_often = self.throttle.pauses >= GIVE_UP_PAUSES or self._failures >= GIVE_UP_FAILURES
            is_hopeless = is_often and now - self._failing_since >= GIVE_UP_SECONDS
        if is_hopeless:
            self.health = self.health.after(Event.GAVE_UP)
        elif self.health is Health.DOWN and before is not Health.DOWN:
            cause, patience = attempt.page.error, self._options.patience
            log.warning("%s is down (%s); waiting up to %g s for it", self.name, cause, patience)

    def _pause(self, attempt: Attempt, now: float, patience_left: float) -> None:
        throttle = self.throttle
        throttle.pause(now + (0 if attempt.asks_too_long else attempt.retry_after or 0))
        if not throttle.slow_down(attempt.started, now):
            return
        if self.health.is_down:
            throttle.pause(now + min(backoff(throttle.pauses), patience_left))
            return
        throttle.pause(now + attempt.wait(throttle.pauses))
        if throttle.due - now >= LONG_WAIT:
            log.warning("%s: %s; pausing %.0f s", self.name, attempt.page.error, throttle.due - now)

    def _probe(self, failed: Task) -> None:
        """Ask for what the host gave before. robots.txt costs it least, but is often cached."""
        if self.is_probed or not self.health.has_answered or self.health.is_given_up:
            return
        if self.good_page and (len(self._failing) >= SEVERAL or self._bans.suspects_ban):
            url, kind = self.good_page[0], Kind.PROBE
        else:
            url, kind = self._rules_url(failed), Kind.ROBOTS
        self.is_probed = True
        self.queue.appendleft(Task(url, kind, is_screened=True, tests_host=True))


def _may_share_job(task: Task) -> bool:
    return task.is_screened and task.may_repeat and not task.losses and not task.must_run_alone


def _as_ban(page: Page) -> Page:
    if page.facts.verdict == Verdict.BLOCKED:
        return page
    if page.error:
        return rejected(page, Verdict.BLOCKED, f"every page answers {page.error}")
    answer = f"redirects to {page.redirect}" if page.redirect else "gives the same notice"
    is_challenge = page.facts.looks_like == Verdict.BLOCKED
    verdict = Verdict.BLOCKED if is_challenge else Verdict.UNAVAILABLE
    return rejected(page, verdict, f"every page {answer}")
