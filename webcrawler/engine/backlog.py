"""The claimed tasks that have not been looked at yet, first in, first out for each host."""

from collections import deque

from ..task import Task


class Backlog:
    def __init__(self) -> None:
        self._queues: dict[str, deque[Task]] = {}

    def push(self, host: str, task: Task) -> None:
        if host not in self._queues:
            self._queues[host] = deque()
        self._queues[host].append(task)

    def pop(self, host: str) -> Task | None:
        queue = self._queues.get(host)
        if queue is None:
            return None
        if len(queue) == 1:
            del self._queues[host]
        return queue.popleft()

    def hosts(self) -> list[str]:
        return list(self._queues)
