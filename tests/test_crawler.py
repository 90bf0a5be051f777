import logging
import signal
import subprocess
import sys
import threading
import time
from collections import Counter, deque
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

import webcrawler
from tests.support import PATIENCE, started
from webcrawler import Crawler

both = pytest.mark.parametrize("method", ["crawl", "crawl_concurrent"])


def crawl(method, graph, seed="a", **arguments):
    get_links = graph if callable(graph) else lambda url: graph.get(url, [])
    return getattr(Crawler(get_links), method)(seed, **{"max_workers": 4, **arguments})


def bfs(graph, seed, max_depth, max_pages):
    depths, queue = {seed: 0}, deque([seed])
    while queue:
        url = queue.popleft()
        for link in graph.get(url, []):
            if link not in depths:
                depths[link] = depths[url] + 1
                queue.append(link)
    return [url for url in depths if max_depth is None or depths[url] <= max_depth][:max_pages]


names = st.sampled_from("abcdefghijkl")


@both
@given(
    graph=st.dictionaries(names, st.lists(names, max_size=4), min_size=6),
    max_depth=st.none() | st.integers(0, 4),
    max_pages=st.none() | st.integers(1, 10),
    max_workers=st.integers(1, 6),
)
def test_equals_a_plain_search_and_calls_once_for_each_url(
    method, graph, max_depth, max_pages, max_workers
):
    calls = []

    def get_links(url):
        calls.append(url)
        return graph.get(url, [])

    limits = {"max_depth": max_depth, "max_pages": max_pages}
    expected = bfs(graph, "a", **limits)
    assert crawl(method, get_links, max_workers=max_workers, **limits) == expected
    assert Counter(calls) == Counter(expected)


def test_crawl_calls_in_order_on_the_calling_thread():
    calls = []

    def get_links(url):
        calls.append((url, threading.current_thread()))
        return {"a": "bc", "b": "d", "c": "e"}.get(url, "")

    crawl("crawl", get_links, max_workers=8)
    assert calls == [(url, threading.current_thread()) for url in "abcde"]


@both
def test_fragments_are_cut_and_nothing_else(method):
    graph = {"a": ["b#1", "b#2", "a#top", "B", "b/", "b?", "b?utm_source=x"]}
    assert crawl(method, graph, "a#x") == ["a", "b", "B", "b/", "b?", "b?utm_source=x"]


@both
def test_same_domain_keeps_the_netloc_alone(method):
    links = ["http://[oops", "https://X.test/1", "http://sub.x.test/", "http://x.test:81/", "/2"]
    graph = {"http://x.TEST/": [*links, "http://x.test/3"]}
    found = crawl(method, graph, "http://x.TEST/", same_domain=True)
    assert found == ["http://x.TEST/", "https://X.test/1", "http://x.test/3"]


@both
def test_a_failure_is_logged_and_costs_only_the_links_not_yet_given(method, caplog):
    def get_links(url):
        if url == "a":
            yield from ["b", None, "c"]
        if url == "b":
            yield "d"
            raise OSError("midway")

    with caplog.at_level(logging.WARNING, "webcrawler"):
        assert crawl(method, get_links) == ["a", "b", "c", "d"]
    assert "midway" in caplog.text
    assert "None" in caplog.text


@both
@pytest.mark.parametrize("exception", [KeyboardInterrupt, SystemExit])
def test_an_exit_stops_the_crawl_and_propagates(method, exception):
    calls = []

    def get_links(url):
        calls.append(url)
        if url == "0":
            raise exception
        return map(str, range(100))

    with pytest.raises(exception):
        crawl(method, get_links, max_workers=1)
    assert calls == ["a", "0"]


def test_an_exit_does_not_wait_for_a_stuck_call():
    stuck, release, returned = threading.Event(), threading.Event(), threading.Event()

    def get_links(url):
        if url == "stuck":
            stuck.set()
            release.wait(PATIENCE)
            returned.set()
        if url == "exit":
            stuck.wait(PATIENCE)
            raise SystemExit
        return ["stuck", "exit"]

    with pytest.raises(SystemExit):
        crawl("crawl_concurrent", get_links)
    assert not returned.is_set()
    release.set()


def test_ctrl_c_wakes_workers_that_wait_for_the_limiter():
    program = (
        "from webcrawler import Crawler\n"
        "def links(url): print(url, flush=True); return 'bcde'\n"
        "Crawler(links).crawl_concurrent('a', max_workers=4, requests_per_second=0.001)"
    )
    with started("-c", program, command=[sys.executable]) as process:
        assert process.stdout.readline() == "a\n"
        process.send_signal(signal.SIGINT)
        out, err = process.communicate(timeout=PATIENCE)
    assert out == ""
    assert "KeyboardInterrupt" in err


def test_a_slow_page_holds_up_nothing_and_still_sets_the_depth():
    graph = {"a": ["slow", "b"], "slow": ["x"], "b": ["c"], "c": ["x"], "x": ["y"], "y": ["z"]}
    x_fetched = threading.Event()

    def get_links(url):
        if url == "x":
            x_fetched.set()
        if url == "slow" and not x_fetched.wait(PATIENCE):
            return ["barrier between levels"]
        return graph[url]

    assert crawl("crawl_concurrent", get_links, max_depth=3) == ["a", "slow", "b", "x", "c", "y"]


def test_workers_that_find_the_same_links_at_once_fetch_them_once():
    together, calls = threading.Barrier(8), []
    shared = [f"shared{n}" for n in range(300)]

    def get_links(url):
        calls.append(url)
        if url.isdigit():
            together.wait(PATIENCE)
            return shared
        return map(str, range(8)) if url == "a" else []

    found = crawl("crawl_concurrent", get_links, max_workers=8)
    assert found == ["a", *map(str, range(8)), *shared]
    assert sorted(calls) == sorted(found)


def test_max_workers_is_reached_and_never_passed():
    full, threads = threading.Barrier(3), set()

    def get_links(url):
        if url == "a":
            return map(str, range(12))
        threads.add(threading.get_ident())
        full.wait(PATIENCE)
        return []

    crawl("crawl_concurrent", get_links, max_workers=3)
    assert len(threads) == 3
    assert not full.broken


@both
def test_the_rate_holds_across_workers(method):
    before = time.monotonic()
    crawl(method, {"a": "bcdef"}, requests_per_second=100)
    assert time.monotonic() - before >= 0.05


def test_one_instance_serves_several_threads_at_once():
    together = threading.Barrier(4)

    def get_links(url):
        if url == "a":
            together.wait(PATIENCE)
        return {"a": "bc", "b": "d"}.get(url, "")

    crawler = Crawler(get_links)
    with ThreadPoolExecutor(4) as pool:
        results = list(
            pool.map(lambda n: crawler.crawl_concurrent("a", max_workers=n), [1, 2, 3, 4])
        )
    assert results == [list("abcd")] * 4


@both
@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("max_workers", [0, -1, True, 1.5, None, "2"]),
        ("max_depth", [-1, False, 1.0]),
        ("max_pages", [0, True, "3"]),
        ("requests_per_second", [0, -1, float("nan"), True, "1"]),
    ],
)
def test_nonsense_is_refused_by_name(method, name, values):
    for value in values:
        with pytest.raises(ValueError, match=name):
            crawl(method, {}, **{name: value})


def test_the_core_imports_only_the_standard_library():
    program = (
        "import sys; before = set(sys.modules); from webcrawler import Crawler\n"
        "print(*{name.split('.')[0] for name in set(sys.modules) - before})"
    )
    imported = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert set(imported) - sys.stdlib_module_names == {"webcrawler"}


def test_the_public_names():
    names = """CrawlError Crawler Finding HttpLinks Page RobotParser Summary check_site
        crawl_fixture crawl_images crawl_site extract_links normalize_url same_domain"""
    assert webcrawler.__all__ == names.split()
    assert [getattr(webcrawler, name).__name__ for name in webcrawler.__all__] == names.split()
    assert not hasattr(webcrawler, "nothing")
