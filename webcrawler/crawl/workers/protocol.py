"""What the coordinator asks of workers, wherever they run."""

import io
import pickle
import threading
from copy import copy
from dataclasses import replace
from typing import Any, NamedTuple, Protocol

from ...config.plan import Plan
from ...config.session import Cookie
from ...model.errors import OptionError
from ...model.task import Attempt, Request

# A job reports back after this long, so that slow pages share the slots and little is lost.
JOB_SECONDS = 0.2


class Job(NamedTuple):
    """Requests to one host, made one after another. Its cookies go with it."""

    number: int
    requests: list[Request]
    cookies: list[Cookie]

    def is_over(self, attempts: list[Attempt], seconds: float) -> bool:
        is_done = len(attempts) == len(self.requests)
        return is_done or attempts[-1].pauses_host or seconds > JOB_SECONDS


# By a job's number, the attempts at its first requests, or None if its worker died.
Done = dict[int, list[Attempt] | None]


class Workers(Protocol):
    batch_size: int  # The most requests that a job should have.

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
