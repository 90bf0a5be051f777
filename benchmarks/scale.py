"""Memory and time with a state file, as a crawl grows."""

import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from .generated import HOME, Site, serve, stats
from .measure import WEBCRAWLER, Cost, Figure, run

HUBS, LINKS = 500, 10_000


def figures() -> Iterator[Figure]:
    # Small runs on both sides of the large one, so that drift cancels out.
    before, large, after = (crawl(Site(pages))[0] for pages in (20_000, 200_000, 20_000))
    yield Figure("200,000 pages: peak memory", large.megabytes, "MB", at_most=250)
    growth = large.megabytes / min(before.megabytes, after.megabytes)
    yield Figure("200,000 against 20,000 pages: peak memory", growth, "x", at_most=1.3)
    slowing = large.seconds / 10 / ((before.seconds + after.seconds) / 2)
    yield Figure("200,000 against 20,000 pages: time per page", slowing, "x", at_most=1.3)
    yield Figure("200,000 pages: speed", 200_000 / large.seconds, "pages/s")

    cost, finished = crawl(Site(80_000, stall_until=50_000), "--timeout=900", "--retries=0")
    yield Figure("one page stalls: others finished meanwhile", finished, "pages", at_least=50_000)
    yield Figure("one page stalls: peak memory", cost.megabytes, "MB", at_most=250)

    with tempfile.TemporaryDirectory() as folder:
        queueing, resuming = (
            run(sys.executable, "-m", __spec__.name, Path(folder, "db"), step)
            for step in ("queue", "resume")
        )
    yield Figure("URLs queued with a fake fetch", int(queueing.output), "", HUBS * LINKS - 100)
    memory = max(queueing.megabytes, resuming.megabytes)
    yield Figure("5 million queued: peak memory", memory, "MB", at_most=300)
    yield Figure("5 million queued: from start to the next fetch", resuming.seconds, "s", at_most=5)


def crawl(site: Site, *options: str) -> tuple[Cost, int]:
    with serve(site) as (origin,), tempfile.TemporaryDirectory() as folder:
        files = ["--state", Path(folder, "db"), "-o", Path(folder, "rows.jsonl")]
        cost = run(*WEBCRAWLER, "crawl", origin + HOME, *files, *options)
        seen = stats(origin)
    if seen["pages"] != site.pages:
        raise SystemExit(f"{seen['pages']} of {site.pages} pages were fetched")
    return cost, seen["released_after"]


def crawl_a_fake_site(state: str, step: str) -> None:
    from webcrawler.config.options import Options
    from webcrawler.config.plan import Plan
    from webcrawler.crawl.coordinator import Coordinator
    from webcrawler.fetch.fetcher import Fetcher
    from webcrawler.model.page import Page
    from webcrawler.model.task import Attempt, Task

    def fetch(self: Fetcher, task: Task, cookies: object) -> Attempt:
        if step == "resume":
            os._exit(0)
        count = {3: HUBS, 4: LINKS}.get(task.url.count("/"), 0)
        page = Page(task.url, 200, links=[f"{task.url}{n}/" for n in range(count)])
        page.facts.parsed = True
        return Attempt(page)

    Fetcher.fetch = fetch
    # With an auth object, every request goes through `Fetcher.fetch`.
    coordinator = Coordinator(
        Plan.of("http://site.test/", Options(state=state, ignore_robots=True, auth=str))
    )
    with coordinator:
        for _ in coordinator.pages():
            if step == "queue" and coordinator.summary.pages > HUBS:
                print(coordinator.stages.queued)
                return
    raise SystemExit("nothing was left to fetch")


if __name__ == "__main__":
    crawl_a_fake_site(*sys.argv[1:])
