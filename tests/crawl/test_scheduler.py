"""The scheduler on a fake clock."""

import pytest

from webcrawler.config.options import Options
from webcrawler.crawl.scheduler import Scheduler
from webcrawler.model import task as task_module
from webcrawler.model.page import Page
from webcrawler.model.task import Attempt, Fault, Task, backoff
from webcrawler.store.memory import Backlog


@pytest.fixture(autouse=True)
def _real_backoff(monkeypatch, _no_proxy_and_short_backoff):
    monkeypatch.setattr(task_module, "FIRST_BACKOFF", 0.5)


class OpenGate:
    def screen(self, task):
        return 0

    def rules_url(self, task):
        return f"{task.url[0]}-1"


def make(urls, batch_size=1, **options):
    """A URL's first letter is its host."""
    scheduler = Scheduler(Options(**options), OpenGate(), lambda u: u[0], Backlog(), batch_size)
    for url in urls:
        scheduler.add(Task(url))
    return scheduler


def numbered(host, count):
    return [f"{host}{n}" for n in range(count)]


def ok(url):
    return Attempt(Page(url, 200))


def failing(fault, retry_after=None):
    return lambda url: Attempt(Page(url, 503, error="no"), fault, retry_after)


def simulate(scheduler, answer, latency=0.1):
    """Return the pages, and (time, URL, requests in flight) for each request."""
    now, running, log, pages = 0.0, [], [], []
    while True:
        while batch := scheduler.take(now):
            running.append((now + latency, batch))
            log += [(now, task.url, scheduler.in_flight) for task in batch.tasks]
        while scheduler.results:
            pages.append(scheduler.results.popleft()[1].page)
        now = max(now, min([scheduler.next_due(), *(end for end, _ in running)]))
        if now == float("inf"):
            return pages, log
        while running and running[0][0] <= now:
            batch = running.pop(0)[1]
            attempts = [answer(task.url, batch.started) for task in batch.tasks]
            if None in attempts:
                scheduler.lose(batch, now)
            else:
                scheduler.settle(batch, attempts, now)


def test_slots_are_limited_for_each_host_and_in_all():
    scheduler = make(
        numbered("a", 9) + numbered("b", 9) + numbered("c", 9), per_host=2, max_workers=5
    )
    hosts = [batch.host for batch in iter(lambda: scheduler.take(0), None)]
    assert sorted(hosts) == list("aabbc")


def test_a_delay_runs_from_the_end_of_the_last_response_and_holds_up_no_other_host():
    _, log = simulate(make(["a0", "a1", "a2", "b0", "b1"], delay=2), lambda url, _: ok(url), 0.5)
    assert [entry[:2] for entry in log] == [
        (0, "a0"),
        (0, "b0"),
        (2.5, "a1"),
        (2.5, "b1"),
        (5, "a2"),
    ]


def test_the_global_rate_spans_hosts_and_rules_out_batches():
    scheduler = make(numbered("a", 40) + numbered("b", 3), 8, requests_per_second=4)
    _, log = simulate(scheduler, lambda url, _: ok(url))
    assert [time for time, _, _ in log] == [n / 4 for n in range(43)]


def test_parallel_refusals_make_one_pause_and_the_concurrency_then_recovers():
    busy = failing(Fault.BUSY, retry_after=2)
    pages, log = simulate(
        make(numbered("a", 60)), lambda url, at: busy(url) if at == 0 else ok(url)
    )
    assert [page.status for page in pages] == [200] * 60
    assert [time for time, _, _ in log[:7]] == [0] * 6 + [2.1]
    in_flight = [count for _, _, count in log[6:]]
    assert in_flight[:3] == [1, 1, 1]
    assert max(in_flight) == 6


def test_a_paused_host_leaves_all_workers_to_the_others():
    busy = failing(Fault.BUSY, retry_after=100)
    scheduler = make(numbered("a", 5) + numbered("b", 50), max_workers=2)
    _, log = simulate(scheduler, lambda u, at: busy(u) if u[0] == "a" and at < 1 else ok(u))
    assert max(time for time, url, _ in log if url[0] == "b") < 2.6


def test_a_tight_rate_limit_costs_no_url():
    allowed_at = [0.0]

    def one_a_second(url, at):
        if at < allowed_at[0]:
            return failing(Fault.BUSY, retry_after=1)(url)
        allowed_at[0] = at + 1
        return ok(url)

    pages, _ = simulate(make(numbered("a", 40)), one_a_second)
    assert [page.status for page in pages] == [200] * 40


@pytest.mark.parametrize("latency", [0.01, 1])
def test_a_run_of_broken_pages_costs_only_those(latency):
    glitch = failing(Fault.GLITCH)
    scheduler = make(numbered("a", 110))
    pages, log = simulate(
        scheduler, lambda u, _: glitch(u) if 0 <= int(u[1:]) < 100 else ok(u), latency
    )
    assert sum(page.status == 200 for page in pages) == 10
    assert len([url for _, url, _ in log if 0 <= int(url[1:]) < 100]) == 100 * 3
    assert len(log) < 100 * 3 + 60  # A few probes ask whether the host is up.


@pytest.mark.parametrize("fault", Fault)
def test_a_host_that_keeps_failing_is_given_up_on(fault):
    pages, log = simulate(make(numbered("a", 5000)), lambda url, _: failing(fault)(url))
    assert len(pages) == 5000
    assert sum("gave up on the host" in page.error for page in pages) > 4500
    assert log[-1][0] < 45
    assert len(log) < 1000


def test_backoff_doubles_with_jitter_up_to_a_limit():
    for failures, longest in [(1, 0.5), (2, 1), (5, 8), (10_000, 8)]:
        waits = {backoff(failures) for _ in range(20)}
        assert len(waits) > 1
        assert longest / 2 <= min(waits) <= max(waits) <= longest


def test_a_batch_that_stops_early_gives_the_rest_back_in_order():
    scheduler = make(numbered("a", 4), 4, per_host=1)
    scheduler.settle(scheduler.take(0), [ok("a0")], 1)
    assert [task.url for task in scheduler.take(1).tasks] == ["a1", "a2", "a3"]


def test_a_page_that_kills_its_worker_is_at_last_tried_alone():
    scheduler = make(numbered("a", 60), 8, per_host=4)
    pages, log = simulate(scheduler, lambda url, _: None if url == "a3" else ok(url))
    assert {page.url: page.error for page in pages if page.error} == {
        "a3": "its worker process died every time"
    }
    assert len(pages) == 60
    last = max(time for time, url, _ in log if url == "a3")
    assert [url for time, url, _ in log if time == last] == ["a3"]


def outage(fault, start, end, spares=()):
    def answer(url, at):
        return failing(fault)(url) if start <= at < end and url not in spares else ok(url)

    return answer


@pytest.mark.parametrize("fault", Fault)
@pytest.mark.parametrize("seconds", [0.5, 2, 20, 110])
@pytest.mark.parametrize(("count", "spares"), [(7, ()), (8, ()), (500, ()), (500, ["a-1"])])
def test_an_outage_within_the_patience_costs_no_url(fault, seconds, count, spares, caplog):
    """Also when one URL is left, or when robots.txt comes from a cache that stays up."""
    pages, log = simulate(make(numbered("a", count)), outage(fault, 0.05, seconds, spares))
    assert [page.status for page in pages] == [200] * count
    assert sum(0.05 <= at < seconds for at, _, _ in log) < 160
    assert seconds < 20 or "waiting up to 120 s" in caplog.text


@pytest.mark.parametrize("fault", Fault)
def test_a_host_that_stays_down_is_given_up_on_when_the_patience_ends(fault):
    pages, log = simulate(make(numbered("a", 500), patience=40), outage(fault, 0.05, 9999))
    assert 40 <= log[-1][0] < 45
    assert [page.facts.unanswered for page in pages] == [False] * 6 + [True] * 494


def test_a_host_that_asks_for_too_long_a_wait_is_given_up_on_at_once():
    busy = failing(Fault.BUSY, retry_after=3600)
    pages, log = simulate(make(numbered("a", 500)), lambda u, at: busy(u) if at > 1 else ok(u))
    assert (len(pages), log[-1][0] < 3) == (500, True)


@pytest.mark.parametrize("fault", Fault)
def test_a_failing_section_is_not_taken_for_a_failing_host(fault):
    def answer(url, at):
        return failing(fault)(url) if 10 <= int(url[1:]) < 18 else ok(url)

    pages, log = simulate(make(numbered("a", 1018)), answer, latency=0.01)
    assert sorted(page.url for page in pages if page.error) == [f"a{n}" for n in range(10, 18)]
    assert log[-1][0] < 20


def test_after_a_pause_one_request_goes_out_and_not_a_batch():
    busy = failing(Fault.BUSY, retry_after=2)
    _, log = simulate(make(numbered("a", 400), 32), lambda u, at: busy(u) if at == 0 else ok(u))
    assert len([at for at, _, _ in log if at == 2.1]) == 1


def test_pages_that_always_fail_are_confirmed_alone_and_the_crawl_stays_parallel():
    broken = ("a10", "a30", "a50")
    glitch = failing(Fault.GLITCH)
    pages, log = simulate(
        make(numbered("a", 200)), lambda u, _: glitch(u) if u in broken else ok(u)
    )
    assert sorted(page.url for page in pages if page.error) == list(broken)
    for url in broken:
        starts = [at for at, other, _ in log if other == url]
        assert any([at for at, _, _ in log].count(start) == 1 for start in starts)
    assert log[-1][0] < 1.4 * 200 / 6 * 0.1
