"""Requests that are made only for evidence: a made-up URL, or a page that we already have."""

from collections.abc import Callable

from ..model.page import Kind, Page
from ..model.task import Task


class SecondLooks:
    """The cursor waits for these, so what they decide is the same in any order of fetching."""

    def __init__(self, queue: Callable[[Task], None]) -> None:
        self._queue = queue
        self._answers: dict[str, Page | None] = {}

    def answer_to(self, url: str) -> Page | None:
        """Return None until the answer is in. The URL is requested once."""
        if url not in self._answers:
            self._answers[url] = None
            self._queue(Task(url, Kind.PROBE))
        return self._answers[url]

    def take(self, task: Task, answer: Page) -> None:
        self._answers[task.url] = answer

    def forget(self) -> None:
        """The cursor has moved on, and what the answers showed has been noted."""
        self._answers.clear()
