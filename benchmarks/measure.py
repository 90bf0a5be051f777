"""Figures with their bounds, and the cost of a whole process."""

import os
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import psutil

WEBCRAWLER = [sys.executable, "-m", "webcrawler"]
PEERS_PYTHON = os.environ.get("PEERS_PYTHON", sys.executable)  # It has the `bench` extra.
LONGEST_RUN = 1800


@dataclass
class Figure:
    name: str
    value: float
    unit: str = ""
    at_least: float | None = None
    at_most: float | None = None

    @property
    def holds(self) -> bool:
        is_low = self.at_least is not None and self.value < self.at_least
        return not is_low and (self.at_most is None or self.value <= self.at_most)

    def __str__(self) -> str:
        limits = {"at least": self.at_least, "at most": self.at_most}
        bounds = [f"{word} {limit:,.10g}" for word, limit in limits.items() if limit is not None]
        verdict = "" if not bounds else "ok" if self.holds else "MISS"
        value = f"{self.value:,.0f}" if self.value >= 1000 else f"{self.value:.4g}"
        return f"{verdict:4}  {self.name:66} {value:>8} {self.unit:8} {', '.join(bounds)}".rstrip()


class Cost(NamedTuple):
    seconds: float
    cpu: float
    megabytes: float  # The peak of the resident memory of all its processes together.
    output: str


def is_chosen(site: str) -> bool:
    """Whether SITES, such as `oscar,redmine`, names this site. Without it, all are chosen."""
    chosen = os.environ.get("SITES")
    return not chosen or site in chosen.split(",")


def faults_found(name: str, faults: Collection[str], at_most: int = 0) -> Iterator[Figure]:
    """Yield their count, and then list the first few."""
    yield Figure(name, len(faults), at_most=at_most)
    sys.stderr.writelines(f"        {fault}\n" for fault in sorted(faults)[: at_most + 10])


def timed(function: Callable[..., object], *arguments: Any, **keywords: Any) -> float:
    started = time.perf_counter()
    function(*arguments, **keywords)
    return time.perf_counter() - started


def run(*command: object, statuses: tuple[int, ...] = (0,), **settings: Any) -> Cost:
    """Run a program to its end. Memory is sampled twenty times a second."""
    before, peak = psutil.Process().cpu_times(), 0
    with tempfile.TemporaryFile("w+") as output:
        started = time.perf_counter()
        process = psutil.Popen(list(map(str, command)), stdout=output, stderr=output, **settings)
        family, has_ended = [process], threading.Event()
        # Polling for the end would add up to 50 ms to the time.
        threading.Thread(target=lambda: (process.communicate(), has_ended.set())).start()
        try:
            for tick in range(LONGEST_RUN * 20):
                if has_ended.wait(0.05):
                    break
                with suppress(psutil.Error):
                    family = (
                        [process, *process.children(recursive=True)] if tick % 10 == 9 else family
                    )
                    peak = max(peak, sum(member.memory_info().rss for member in family))
            else:
                raise SystemExit(f"{command} did not end")
        finally:
            with suppress(psutil.Error):
                process.kill()
        seconds = time.perf_counter() - started
        output.seek(0)
        text = output.read()
    if (status := process.returncode) not in statuses:
        raise SystemExit(f"{command} exited with {status}:\n{text[-2000:]}")
    after = psutil.Process().cpu_times()
    cpu = after.children_user + after.children_system
    return Cost(seconds, cpu - before.children_user - before.children_system, peak / 1e6, text)
