import pytest

from webcrawler import Crawler, testing
from webcrawler.testing import FakeWeb


class Clock:
    now = 0.0

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds


def test_it_records_calls_and_gaps_and_takes_its_time(monkeypatch):
    monkeypatch.setattr(testing, "time", clock := Clock())
    web = FakeWeb({"a": ["b", "c"]}, latency={"a": 3, "b": 2})
    assert web.shortest_gap == float("inf")
    assert Crawler(web).crawl("a") == web.calls == ["a", "b", "c"]
    assert (web.shortest_gap, web.peak_concurrency, clock.now) == (2, 1, 5)


def test_it_counts_calls_that_overlap(monkeypatch):
    web = FakeWeb({}, latency={"a": 1, "b": 1}, errors={"c": KeyError})
    monkeypatch.setattr(testing, "time", clock := Clock())
    clock.sleep = lambda seconds: web({"a": "b", "b": "c"}[web.calls[-1]])
    with pytest.raises(KeyError):
        web("a")
    web("d")
    assert web.peak_concurrency == 3


@pytest.mark.parametrize(("pages", "links"), [(1, 5), (3, 5), (200, 1), (500, 5)])
def test_a_random_graph_is_whole_and_repeatable(pages, links):
    web = FakeWeb.random(pages, links)
    assert len(Crawler(web).crawl("https://fake.test/0", same_domain=True)) == pages
    assert {len(targets) for targets in web.graph.values()} == {min(links, pages)}
    assert web.graph == FakeWeb.random(pages, links).graph
    assert pages == 1 or web.graph != FakeWeb.random(pages, links, seed=1).graph


def test_mistakes_are_named():
    with pytest.raises(ValueError, match="not a string"):
        FakeWeb({"a": "b"})
    with pytest.raises(ValueError, match="latency"):
        FakeWeb({}, latency={"a": -1})
