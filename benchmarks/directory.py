"""Checking a directory, beside lychee. Install that from conda-forge, and put it on the PATH."""

import re
import shutil
from collections.abc import Iterator
from statistics import median

from .measure import WEBCRAWLER, Figure, run
from .nginx import ROOTS

ROUNDS = 3


def figures() -> Iterator[Figure]:
    if (lychee := shutil.which("lychee")) is None:
        raise SystemExit("This needs lychee on the PATH.")
    root = ROOTS["openjdk-17-doc"]
    ours, theirs = [], []
    for _ in range(ROUNDS):
        ours.append(run(*WEBCRAWLER, "check", root, "--no-config", statuses=(0, 1)))
        flags = ["--offline", "--include-fragments", "--no-progress"]
        theirs.append(run(lychee, *flags, "**/*.html", cwd=root, statuses=(0, 2)))
    pages = re.search(r"Crawled ([\d,]+) pages", ours[0].output)[1]
    yield Figure("openjdk-17-doc: pages", int(pages.replace(",", "")), at_least=10_000)
    for name, costs in ("webcrawler check", ours), ("lychee", theirs):
        yield Figure(name, median(cost.seconds for cost in costs), "s")
        yield Figure("  memory", median(cost.megabytes for cost in costs), "MB")
    ratios = (their.seconds / our.seconds for our, their in zip(ours, theirs, strict=True))
    yield Figure("as fast as lychee", median(ratios), "x", at_least=1.5)
