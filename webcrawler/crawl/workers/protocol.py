"""What the coordinator asks of workers, wherever they run."""

import io
import pickle
import threading
from copy import copy
from dataclasses import dataclass, field, replace
from time import monotonic
from typing import Any, Protocol

from ...config.plan import Plan
from ...config.session import Cookie
from ...model.errors import OptionError
from ...model.task import Attempt, Task

# A job reports back after this long, so that slow pages share the slots and little is lost.
JOB_SECONDS = 0.2


@dataclass(eq=False, slots=True)
class Job:
    """Tasks of one host, fetched one after another in one of its slots. Its cookies go with it."""

    number: int
    host: str
    tasks: list[Task]
    started: float  # By the coordinator's clock.
    cookies: list[Cookie] = field(default_factory=list)
    # These two are the worker's.
    attempts: list[Attempt] = field(default_factory=list)
    deadline: float = 0

    def next_task(self) -> Task | None:
        """Return what the worker fetches next, or None if it is time to report back."""
        if not self.attempts:
            self.deadline = monotonic() + JOB_SECONDS
        elif self.attempts[-1].pauses_host or monotonic() > self.deadline:
            return None
        return self.tasks[len(self.attempts)] if len(self.attempts) < len(self.tasks) else None


# By a job's number, the attempts at its first tasks, or None if its worker died.
Done = dict[int, list[Attempt] | None]


class Workers(Protocol):
    batch_size: int  # The most tasks that a job should have.

    def submit(self, job: Job) -> None: ...

    def collect(self, seconds: float) -> Done:
        """Return the jobs that have ended, waiting at most so long for the first."""

    def close(self) -> None: ...


def pack(plan: Plan) -> bytes:
    """Pickle what another process needs. Thread-local state, as in digest auth, starts afresh."""

    class Pickler(pickle.Pickler):
        def reducer_override(self, value: object) -> Any:
            return (threading.local, ()) if type(value) is threading.local else NotImplemented

    # Workers never log in, and never call a `follow` function.
    options = copy(plan.options)
    options.cluster, options.login_fields, options.follow = None, {}, options.follow_selector
    try:
        Pickler(buffer := io.BytesIO()).dump(replace(plan, options=options))
    except (pickle.PicklingError, AttributeError, TypeError) as error:
        raise OptionError("auth", f"must be picklable to reach other processes: {error}") from None
    return buffer.getvalue()
