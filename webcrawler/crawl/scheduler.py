"""Which task goes out next, and when. Hosts wait; workers never do.

A task moves from its host's backlog into the host's queue, where the gate screens it, then into a
job, and at last to `results`. Nothing here does I/O: the caller supplies the time.
"""

from collections import deque
from collections.abc import Callable
from heapq import heappop, heappush
from itertools import count

from ..config.options import Options
from ..model.log import log
from ..model.page import Kind, Page
from ..model.task import MADE_UP_NAME, MAYBE_SENT, Attempt, Fault, Task
from ..model.verdicts import Verdict
from ..store.memory import Backlog
from .gate import Gate
from .health import Event, Health
from .hosts import LONG_WAIT, Host
from .sharing import ASK_AGAIN_SECONDS, SharedHosts
from .workers.protocol import Job

MAX_RETRYING = 32  # A host with this many retries pending gets no new URLs.
MAX_RESULTS = 1000
MAX_LOSSES = 3


class Scheduler:
    def __init__(
        self,
        options: Options,
        gate: Gate,
        host_of: Callable[[str], str],
        backlog: Backlog,
        batch_size: int = 1,
        health: Health = Health.UNKNOWN,
    ) -> None:
        """Every host starts out with `health`."""
        self.results: deque[tuple[Task, Attempt]] = deque()
        self.in_flight = 0
        self.troubled: dict[str, Host] = {}  # The hosts that have ever failed.
        self.has_new_pause = False  # For the caller to reset.
        self._options = options
        self._gate = gate
        self._health = health
        self._host_of = host_of
        self._backlog = backlog
        self._batch_size = 1 if options.requests_per_second else batch_size
        self._hosts: dict[str, Host] = {}
        self._changed = dict.fromkeys(map(self._host, backlog.hosts()))  # An ordered set.
        self._due: list[tuple[float, int, Host]] = []
        self._retry_queue: list[tuple[float, int, Host, Task | None]] = []  # None only wakes it.
        self._sequence = count()
        self._waiting_for: dict[str, list[Host]] = {}  # By the URL of the robots.txt they need.
        self._in_hand: dict[Task, None] = {}  # Taken from the backlog, and not yet finished.
        self._suspects: set[Task] = set()  # Their workers died twice, so they now run alone.
        self._next_start = float("-inf")
        self._shared: SharedHosts | None = None

    def share(self, shared: SharedHosts) -> None:
        """Keep to each host's limits together with other crawls. `shared.leave` must follow."""
        self._shared = self._gate.shared = shared

    def add(self, task: Task, *, urgent: bool = False) -> None:
        host = self._host(self._host_of(task.url))
        if urgent:
            self._enqueue(task, host)
        else:
            self._backlog.push(host.name, task)
        self._changed[host] = None

    def has_work(self, url: str) -> bool:
        """Return whether the URL's host has work waiting for a slot."""
        return self._host(self._host_of(url)).has_work

    def pause(self, host_name: str, until: float) -> None:
        host = self.troubled[host_name] = self._host(host_name)
        host.throttle.pause(until)

    def vouch_for(self, url: str, is_good_page: bool = False) -> None:
        """Note that the URL's host answered in an earlier run."""
        host = self._host(self._host_of(url))
        host.good_page = (url, None) if is_good_page else host.good_page
        host.health = host.health.after(Event.ANSWERED)

    def unfinished(self) -> list[Task]:
        """Return the tasks that have left the backlog and whose result has not been taken."""
        return [*self._in_hand, *(task for task, _ in self.results)]

    def take(self, now: float) -> Job | None:
        """Return a job that may start now, if there is one."""
        while self._retry_queue and self._retry_queue[0][0] <= now:
            _, _, host, task = heappop(self._retry_queue)
            if task:
                host.retrying -= 1
                host.queue.appendleft(task)
            self._changed[host] = None
        while self._changed and len(self.results) < MAX_RESULTS:
            host = next(iter(self._changed))
            del self._changed[host]
            self._screen(host)
            host.settle_doubts(now)
            self._list(host, now)
        while self._has_capacity() and self._due and max(self._due[0][0], self._next_start) <= now:
            host = heappop(self._due)[2]
            host.is_listed = False
            if host.can_start and host.throttle.due <= now:
                if self._shared is None or self._shared.admits(self, host.name, host.throttle, now):
                    return self._start(host, now)
                self._list(host, now + ASK_AGAIN_SECONDS)
            else:
                self._list(host, now)  # A pause has begun since it was listed.
        return None

    def next_due(self) -> float:
        """Return when `take` may next have something, unless a job ends before that."""
        if self._changed or self.results:
            return float("-inf")
        due = self._retry_queue[0][0] if self._retry_queue else float("inf")
        if self._due and self._has_capacity():
            due = min(due, max(self._due[0][0], self._next_start))
        return due

    def settle(self, job: Job, attempts: list[Attempt], now: float) -> None:
        """Take a job back. It may have stopped early, with fewer attempts than tasks."""
        host, was_concurrent = self._hosts[job.host], self._end(job, now)
        host.queue.extendleft(reversed(job.tasks[len(attempts) :]))
        for task, attempt in zip(job.tasks, attempts, strict=False):
            attempt.started, attempt.longest_wait = job.started, self._options.longest_wait
            attempt.was_concurrent = was_concurrent
            host.is_probed &= not task.tests_host
            if MADE_UP_NAME in task.url and attempt.page.status is not None:
                attempt.fault = None  # Any answer will do, and none says how the real pages are.
            if task.kind is Kind.PROBE and not task.tests_host and not attempt.pauses_host:
                self._finish(task, attempt)
            elif not task.may_repeat and not attempt.was_not_taken:  # Whatever came, it stands.
                if attempt.fault is None and attempt.page.status is not None:
                    host.succeed(task, attempt, now)
                self._finish(task, attempt)
            elif (until := host.holds_back(task, attempt, now)) is not None:
                heappush(self._retry_queue, (until, next(self._sequence), host, None))
            elif attempt.fault is not None:
                self._settle_failure(host, task, attempt, now)
            else:
                if attempt.page.status is not None or task.tests_host:
                    host.succeed(task, attempt, now)
                if not task.tests_host:
                    self._finish(task, attempt)
        if self._shared:
            # A wait that is too long for this crawl still binds the next.
            asked = max((x.retry_after or 0 for x in attempts if x.pauses_host), default=0)
            until = max(host.throttle.paused_until, now + min(asked, self._options.longest_wait))
            self._shared.release(self, host.name, until, now)

    def lose(self, job: Job, now: float) -> None:
        """Take back a job whose worker died.

        After one crash, each URL is retried in its own job; after two, with nothing else running.
        """
        host = self._hosts[job.host]
        self._end(job, now)
        for task in reversed(job.tasks):
            task.losses += 1
            if task.tests_host:
                host.is_probed = False
                continue
            if not task.may_repeat:
                self._finish(task, _failure(task, MAYBE_SENT))
                continue
            if task.losses == MAX_LOSSES:
                self._finish(task, _failure(task, "its worker process died every time"))
                continue
            if task.losses == MAX_LOSSES - 1:
                self._suspects.add(task)
            host.queue.appendleft(task)

    def _settle_failure(self, host: Host, task: Task, attempt: Attempt, now: float) -> None:
        self.troubled[host.name] = host
        if (due := host.fail(task, attempt, now)) is not None:
            host.retrying += 1
            heappush(self._retry_queue, (due, next(self._sequence), host, task))
        self.has_new_pause |= attempt.pauses_host

    def _host(self, name: str) -> Host:
        if name not in self._hosts:
            rules_url = self._gate.rules_url
            self._hosts[name] = Host(name, self._options, self._health, rules_url, self._finish)
        return self._hosts[name]

    def _enqueue(self, task: Task, host: Host) -> None:
        self._in_hand[task] = None
        host.queue.append(task)

    def _has_capacity(self) -> bool:
        return self.in_flight < (1 if self._suspects else self._options.max_workers)

    def _list(self, host: Host, now: float) -> None:
        if host.can_start and not host.is_listed:
            host.is_listed = True
            heappush(self._due, (max(host.throttle.due, now), next(self._sequence), host))

    def _screen(self, host: Host) -> None:
        """Fill a host's slots with screened tasks, answering at once what needs no request."""
        throttle, queue = host.throttle, host.queue
        at = 0  # The tasks before this place in the queue are screened.
        while len(self.results) < MAX_RESULTS:
            if host.health.is_given_up and host.has_work:
                self._abandon(host, queue.popleft())
                continue
            is_full = at >= self._batch_size * throttle.slots
            if host.awaits_robots or is_full or host.retrying >= MAX_RETRYING:
                return
            if at == len(queue):
                if (following := self._backlog.pop(host.name)) is None:
                    return
                self._enqueue(following, host)
            if (task := queue[at]).is_screened:
                at += 1
                continue
            match self._gate.screen(task):
                case Page() as answer:
                    del queue[at]
                    self._finish(task, Attempt(answer))
                case _ if host.health is Health.LOST:
                    task.is_screened = True
                case Task() as first:
                    self._wait_for(first, host)
                case delay:
                    if delay > throttle.delay and delay >= LONG_WAIT:
                        log.warning("%s: Crawl-delay asks for %g s between pages", host.name, delay)
                    throttle.delay = max(throttle.delay, delay)
                    task.is_screened = True
        self._changed[host] = None

    def _abandon(self, host: Host, task: Task) -> None:
        """End a task of a host that has been given up on."""
        cause = host.last_failure
        assert cause is not None
        error = f"gave up on the host after repeated failures: {cause.page.error}"
        if task.tests_host:
            host.is_probed = False
        elif host.health is Health.DEAD:
            unanswered = cause.fault is not Fault.UNREACHABLE
            self._finish(task, task.last or _failure(task, error, unanswered))
        elif task.kind is Kind.ROBOTS:  # Hosts that need these rules can't go on either.
            for waiting in self._waiting_for.pop(task.url):
                waiting.health, waiting.last_failure = Health.LOST, cause
                waiting.awaits_robots = False
                self._changed[waiting] = None
        else:
            attempt = _failure(task, error)
            if (verdict := cause.page.facts.verdict) != Verdict.PAGE:
                error = f"{cause.page.error}, so the host was given up on"
                attempt.page = attempt.page.replace(error=error)
                attempt.page.facts.verdict = verdict
            attempt.is_abandoned = True
            self._finish(task, attempt)

    def _wait_for(self, first: Task, host: Host) -> None:
        host.awaits_robots = True
        if first.url not in self._waiting_for:
            owner = self._host(self._host_of(first.url))
            first.is_screened = True
            owner.queue.appendleft(first)
            self._changed[owner] = None
        self._waiting_for.setdefault(first.url, []).append(host)

    def _start(self, host: Host, now: float) -> Job:
        self.in_flight += 1
        if self._options.requests_per_second:
            self._next_start = now + 1 / self._options.requests_per_second
        self._changed[host] = None
        return Job(next(self._sequence), host.name, host.start(self._batch_size), now)

    def _end(self, job: Job, now: float) -> bool:
        """Return whether the host had other requests of ours meanwhile."""
        self.in_flight -= 1
        self._changed[host := self._hosts[job.host]] = None
        return host.throttle.finish(job.started, now)

    def _finish(self, task: Task, attempt: Attempt) -> None:
        self._suspects.discard(task)
        if task.kind is Kind.ROBOTS:
            self._gate.learn(attempt)
            for host in self._waiting_for.pop(task.url):
                host.awaits_robots = False
                self._changed[host] = None
        else:
            del self._in_hand[task]
            self.results.append((task, attempt))


def _failure(task: Task, error: str, unanswered: bool = True) -> Attempt:
    page = task.unrequested(error=error)
    page.facts.unanswered = unanswered
    return Attempt(page)
