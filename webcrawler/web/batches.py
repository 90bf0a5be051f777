"""What a worker in another process does with a batch of one host's URLs."""

from collections.abc import Iterable
from http.cookiejar import Cookie
from time import monotonic

from ..options import Needs, Options
from ..task import Attempt, Request
from .cookies import Cookies
from .fetcher import Fetcher

# A batch reports back after this long, so that slow pages share the slots and little is lost.
BATCH_SECONDS = 0.2


class BatchFetcher:
    def __init__(self, options: Options, seeds: Iterable[str], needs: Needs) -> None:
        self._fetcher = Fetcher(options, seeds, needs)

    def __call__(self, batch: tuple[list[Request], list[Cookie]]) -> list[Attempt]:
        """The site's cookies come with the batch, and new ones go back in its attempts."""
        requests, cookies = batch[0], Cookies(batch[1])
        deadline = monotonic() + BATCH_SECONDS
        attempts = []
        for request in requests:
            attempts.append(self._fetcher.fetch(request, cookies))
            if attempts[-1].pauses_host or monotonic() > deadline:
                break
        return attempts

    def close(self) -> None:
        self._fetcher.close()
