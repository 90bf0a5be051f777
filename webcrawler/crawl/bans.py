"""Telling a ban from pages that are closed to us.

Both look alike at first: one URL after another is refused, or gives the same dead end. So those
answers are held back for a moment. When many have come in a row, a page that was good is asked
for again, and if it now gives the same answer, the host has banned us.
"""

from collections.abc import Callable

from ..model.task import Attempt, Task

SUSPICIOUS_RUN = 6
LONGEST_RUN = 100
HOLD_SECONDS = 1


class BanWatch:
    """For one host. `finish` takes a task whose answer stands."""

    def __init__(self, finish: Callable[[Task, Attempt], None]) -> None:
        self.symptom: str | None = None  # That of the current run.
        self._finish = finish
        self._run = 0
        self._suspicious_run = SUSPICIOUS_RUN
        self._held: list[tuple[float, Task, Attempt]] = []  # Each with the end of its wait.

    @property
    def suspects_ban(self) -> bool:
        return self._run >= self._suspicious_run

    def hold(self, task: Task, attempt: Attempt, until: float) -> None:
        if attempt.symptom != self.symptom:
            self.release(float("inf"))
            self.symptom, self._run = attempt.symptom, 0
        self._run += 1
        self._held.append((until, task, attempt))

    def acquit(self, answer: Attempt, tests_host: bool) -> None:
        """Take a good answer. It says nothing about requests that began after its own."""
        if tests_host and self.suspects_ban:  # A closed section, which may be large.
            self._suspicious_run = min(2 * self._suspicious_run, LONGEST_RUN)
        self._release_if(lambda _, attempt: tests_host or attempt.started <= answer.started)
        self._run = len(self._held)

    def release(self, now: float) -> None:
        """Let the answers stand that have been held for long enough."""
        self._release_if(lambda until, _: until <= now)

    def take_back(self) -> list[Task]:
        """Return the tasks that have to be requested again, since the host was at fault."""
        held, self._held = self._held, []
        return [task for _, task, _ in held]

    def _release_if(self, is_due: Callable[[float, Attempt], bool]) -> None:
        held, self._held = self._held, []
        for until, task, attempt in held:
            if is_due(until, attempt):
                self._finish(task, attempt)
            else:
                self._held.append((until, task, attempt))
