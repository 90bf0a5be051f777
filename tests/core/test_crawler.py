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
from webcrawler import Crawler, Visit
from webcrawler.testing import FakeWeb

both = pytest.mark.parametrize("method", ["crawl", "crawl_concurrent"])


def crawl(method, graph, seed="a", **arguments):
    get_links = graph if callable(graph) else FakeWeb(graph)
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
    web = FakeWeb(graph)
    limits = {"max_depth": max_depth, "max_pages": max_pages}
    expected = bfs(graph, "a", **limits)
    assert crawl(method, web, max_workers=max_workers, **limits) == expected
    assert Counter(web.calls) == Counter(expected)


def test_crawl_calls_in_order_on_the_calling_thread():
    calls = []

    def get_links(url):
        calls.append((url, threading.current_thread()))
        return list({"a": "bc", "b": "d", "c": "e"}.get(url, ""))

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
        "def links(url): print(url, flush=True); return list('bcde')\n"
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
    crawl(method, {"a": list("bcdef")}, requests_per_second=100)
    assert time.monotonic() - before >= 0.05


def test_one_instance_serves_several_threads_at_once():
    together = threading.Barrier(4)

    def get_links(url):
        if url == "a":
            together.wait(PATIENCE)
        return list({"a": "bc", "b": "d"}.get(url, ""))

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


@both
@pytest.mark.parametrize("links", ["http://x.test/b", b"http://x.test/b"])
def test_a_string_is_not_crawled_letter_by_letter(method, links):
    with pytest.raises(ValueError, match="get_links must return a list of URLs, not the string"):
        crawl(method, lambda url: links)


async def coroutine(url):
    return ["b"]


async def async_generator(url):
    yield "b"


@both
@pytest.mark.parametrize("get_links", [coroutine, async_generator, lambda url: coroutine(url)])
def test_async_def_is_named_as_the_mistake(method, get_links):
    with pytest.raises(ValueError, match="async def"):
        crawl(method, get_links)


workers = pytest.mark.parametrize("max_workers", [1, 4])


@workers
def test_walk_gives_depths_parents_links_and_errors(max_workers):
    error = OSError("down")
    web = FakeWeb({"a": ["b#1", "c"], "z": ["c", "a"], "c": ["d"]}, errors={"b": error})
    assert list(Crawler(web).walk(iter(["a", "z", "a#top"]), max_workers=max_workers)) == [
        Visit("a", 0, None, ["b", "c"], None),
        Visit("z", 0, None, ["c", "a"], None),
        Visit("b", 1, "a", [], error),
        Visit("c", 1, "a", ["d"], None),
        Visit("d", 2, "c", [], None),
    ]


@given(st.integers(1, 60), st.integers(1, 4), st.integers(0, 99), st.none() | st.integers(0, 5))
def test_walk_is_the_same_search_at_any_number_of_workers(pages, links, seed, max_depth):
    web = FakeWeb.random(pages, links, seed)
    start = next(iter(web.graph))
    alone = list(Crawler(web).walk(start, max_depth=max_depth))
    assert [visit.url for visit in alone] == bfs(web.graph, start, max_depth, None) == web.calls
    assert list(Crawler(web).walk(start, max_depth=max_depth, max_workers=5)) == alone


def test_walk_stays_on_the_domains_of_all_its_seeds_and_still_lists_other_links():
    links = ["http://a.test/1", "http://b.test/1", "http://c.test/1"]
    web = FakeWeb({"http://a.test/": links})
    visits = list(Crawler(web).walk(["http://a.test/", "http://b.test/"], same_domain=True))
    assert (visits[0].links, [visit.url for visit in visits[2:]]) == (links, links[:2])


@workers
def test_retries_count_against_the_rate(max_workers):
    web = FakeWeb({"a": ["b", "c"]}, errors={"b": TimeoutError})
    before = time.monotonic()
    visits = list(Crawler(web).walk("a", False, None, max_workers, 100, retries=3))
    assert time.monotonic() - before >= 0.05
    assert Counter(web.calls) == {"a": 1, "b": 4, "c": 1}
    assert isinstance(visits[1].error, TimeoutError)


def test_a_retry_that_succeeds_leaves_no_trace():
    answers = iter([["half", 1j], ["b"], []])

    def get_links(url):
        for link in next(answers):
            yield link.lower()

    assert next(Crawler(get_links).walk("a", retries=1)) == Visit("a", 0, None, ["b"], None)


def test_walk_checks_at_once_and_calls_only_on_demand():
    web = FakeWeb.random(100)
    with pytest.raises(ValueError, match="retries"):
        Crawler(web).walk("a", retries=-1)
    with pytest.raises(ValueError, match="seeds"):
        Crawler(web).walk(None)
    visits = Crawler(web).walk("https://fake.test/0")
    assert web.calls == []
    assert [next(visits).url, next(visits).url] == web.calls


def test_leaving_the_loop_stops_the_workers():
    threads, calls = set(), []

    def endless(url):
        threads.add(threading.current_thread())
        calls.append(url)
        return [f"{url}/{n}" for n in range(50)]

    for _ in Crawler(endless).walk("a", max_workers=4):
        break
    for thread in list(threads):
        thread.join(PATIENCE)
        assert not thread.is_alive()
    assert len(calls) <= 9


def test_the_core_imports_only_the_standard_library():
    program = (
        "import sys; before = set(sys.modules); from webcrawler import Crawler, testing\n"
        "print(*{name.split('.')[0] for name in set(sys.modules) - before})"
    )
    imported = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert set(imported) - sys.stdlib_module_names == {"webcrawler"}


def test_the_public_names():
    names = """CrawlError Crawler Finding Hit HttpLinks Page Request RobotParser Summary Visit
        check_site crawl_fixture crawl_images crawl_site extract_links mirror_site normalize_url
        read_page same_domain search_site"""
    assert webcrawler.__all__ == names.split()
    assert [getattr(webcrawler, name).__name__ for name in webcrawler.__all__] == names.split()
    assert not hasattr(webcrawler, "nothing")


def test_a_failure_is_seen_under_pythons_default_logging():
    code = """
from webcrawler import CrawlError, Crawler
from webcrawler.model.log import log
def dead(url): raise CrawlError("HTTP 404")
Crawler(dead).crawl("a")
log.warning("%s", "\\x1b[2J")
Crawler(lambda: []).crawl("b")
"""
    err = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    assert err.startswith(
        "get_links('a') failed: CrawlError('HTTP 404')\n\ufffd[2J\nget_links('b')"
    )
    assert ("Traceback" in err, "takes 0 positional arguments" in err) == (True, True)
