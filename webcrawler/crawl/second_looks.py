"""Requests that are made only for evidence: a made-up URL, or a page that we already have."""

from collections.abc import Callable

from ..model.page import Kind, Page
from ..model.task import Task


class SecondLooks:
    """Whoever asks waits for the answer, so it decides the same in any order of fetching."""

    def __init__(self, queue: Callable[[Task], None]) -> None:
        self._queue = queue
        self._tasks: dict[str, Task] = {}
        self._answers: dict[str, Page] = {}

    def answer_to(self, url: str) -> Page | None:
        """Return None until the answer is in. The URL is requested once."""
        if url not in self._tasks:
            self._tasks[url] = Task(url, Kind.PROBE)
            self._queue(self._tasks[url])
        return self._answers.get(url)

    def awaits(self, task: Task) -> bool:
        return self._tasks.get(task.url) is task

    def take(self, task: Task, answer: Page) -> None:
        self._answers[task.url] = answer

    def forget(self) -> None:
        """What the answers showed has been noted, so the next question makes a new request."""
        self._tasks.clear()
        self._answers.clear()
