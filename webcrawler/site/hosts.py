"""One host's pace: how many requests it gets at once, when, and when to give up on it."""

from ..task import Attempt

SUCCESSES_PER_SLOT = 3
# A host is given up on when nothing has succeeded for this long,
GIVE_UP_SECONDS = 10
# and it has had this many pauses or this many failed requests in that time.
GIVE_UP_PAUSES = 8
GIVE_UP_FAILURES = 600
# An error page shows that the host is alive and may have only a broken section. Silence doesn't.
UNANSWERED_WEIGHT = 5


class Pace:
    """Rules only: the caller supplies the time."""

    def __init__(self, per_host: int, delay: float) -> None:
        self.delay = delay
        self.slots = self._per_host = per_host
        self.in_flight = 0
        self.paused_until = float("-inf")
        self.pauses = 0  # Since the last success, as are the failures.
        self.given_up: Attempt | None = None  # The last straw.
        self._failures = 0
        self._failing_since = 0.0
        self._successes = 0
        self._paused_at = self._last_response = float("-inf")

    @property
    def due(self) -> float:
        return max(self.paused_until, self._last_response + self.delay)

    @property
    def has_room(self) -> bool:
        # A delay runs from the end of the previous response, so it allows one at a time.
        return self.in_flight < (1 if self.delay else self.slots)

    def finish(self, now: float) -> None:
        self.in_flight -= 1
        self._last_response = now

    def record(self, attempt: Attempt, started: float, now: float) -> None:
        if attempt.fault is not None:
            self._fail(attempt, started, now)
        elif attempt.page.status is not None:
            self._failures = self.pauses = 0
            self.given_up = None
            self._successes += started >= self._paused_at
            if self._successes >= SUCCESSES_PER_SLOT and self.slots < self._per_host:
                self.slots += 1
                self._successes = 0

    def _fail(self, attempt: Attempt, started: float, now: float) -> None:
        if not self._failures:
            self._failing_since = now
        self._failures += UNANSWERED_WEIGHT if attempt.page.status is None else 1
        if attempt.pauses_host:
            wait = 0 if attempt.asks_too_long else attempt.retry_after or 0
            # Requests that were in flight together tell of one overload, so they make one pause.
            if started >= self._paused_at:
                self.pauses += 1
                self.slots, self._successes, self._paused_at = 1, 0, now
                wait = attempt.wait(self.pauses)
            self.paused_until = max(self.paused_until, now + wait)
        is_hopeless = self.pauses >= GIVE_UP_PAUSES or self._failures >= GIVE_UP_FAILURES
        if is_hopeless and now - self._failing_since >= GIVE_UP_SECONDS:
            self.given_up = attempt
