"""What one page may cost to read. Past that it is refused whole, never read in part.

Native code can't be interrupted, so all work is done in steps, with a look at the budget between.
"""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from time import thread_time
from typing import TypeVar

from ..errors import TooComplexError

MAX_SECONDS = 4  # Of CPU time, so that a busy machine refuses no more than an idle one.
MAX_MEMORY = 600 * 2**20
MAX_TAGS = 2_000_000
SMALL_PAGE = 512 * 1024  # Characters. A page this small can't reach the limits in the parser.
TINY_PAGE = 64 * 1024  # The parser needs only milliseconds for it, however it is made.
_STEP_CHARACTERS = 32 * 2**20

Item = TypeVar("Item")


class Budget:
    def __init__(self, html: str) -> None:
        # Reading the clock is a system call, so on a tiny page it starts at the first `check`.
        self._deadline = None if len(html) <= TINY_PAGE else thread_time() + MAX_SECONDS
        self.is_small = len(html) <= SMALL_PAGE
        # The parser copies unclosed tags, so any element can hold nearly the whole page.
        self._stride = max(1, min(_STEP_CHARACTERS // (len(html) + 1), 2048))
        self._most_memory = 0 if self.is_small else _memory_in_use() + MAX_MEMORY
        self._next_weighing = 0.0
        self._steps = 0
        if len(html) > MAX_TAGS and html.count("<") > MAX_TAGS:
            raise TooComplexError(f"the page has more than {MAX_TAGS:,} tags")

    def check(self) -> None:
        now = thread_time()
        if self._deadline is None:
            self._deadline = now + MAX_SECONDS
        if now > self._deadline:
            raise TooComplexError(f"the page takes more than {MAX_SECONDS} s to read")
        if not self.is_small and now >= self._next_weighing:
            self._next_weighing = now + 0.02
            if _memory_in_use() > self._most_memory:
                raise TooComplexError(f"the page takes more than {MAX_MEMORY >> 20} MB to read")

    def step(self) -> None:
        """Count the work on one element. Reading the clock each time would cost as much."""
        self._steps += 1
        if self._steps % self._stride == 0:
            self.check()

    def each(self, items: Iterable[Item]) -> Iterator[Item]:
        """Iterate over a page's elements, or over what they hold, within the budget."""
        if isinstance(items, list) and len(items) < self._stride:
            return iter(items)
        return chain.from_iterable(self._strides(iter(items)))

    def _strides(self, items: Iterator[Item]) -> Iterator[list[Item]]:
        while len(stride := list(islice(items, self._stride))) == self._stride:
            yield stride
            self.check()
        yield stride


def _memory_in_use() -> int:
    import psutil

    return int(psutil.Process().memory_info().rss)
