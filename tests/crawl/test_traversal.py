"""One suite for both frontiers: in memory, and in SQLite with restarts along the way."""

import random
import re
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from tests.support import facts_of, with_facts
from webcrawler.config.options import Options
from webcrawler.config.plan import Plan
from webcrawler.crawl import stages as stages_module
from webcrawler.crawl import traps
from webcrawler.crawl.stages import CrawlStages
from webcrawler.crawl.traversal import LinkRules, SiteTraversal
from webcrawler.model.page import Kind, Page
from webcrawler.model.patterns import may_vary
from webcrawler.model.task import MAX_REDIRECTS, Attempt
from webcrawler.store import containers
from webcrawler.store.memory import Backlog, Containers, Store, WaitingPages
from webcrawler.store.store import open_store

BARRED = "barred"


@dataclass
class To:
    target: str
    sets_cookie: bool = False


def is_refused(url):
    return url.startswith("z")


def answer(site, url):
    match site.get(url, []):
        case To(target, sets_cookie):
            return Page(url, redirect=target, facts=facts_of(set_cookie=sets_cookie))
        case "barred":
            return Page(url, skip="robots")
        case links:
            return Page(url, links=list(dict.fromkeys(links)))


def sequential(site, seeds, key, max_depth, max_pages):
    """The rules of docs/architecture.md, one page at a time, on a plain list."""
    queue, depths, rows, pages = [], {}, [], 0
    for seed in seeds:
        if depths.setdefault(key(seed), 0) == 0 and all(key(seed) != key(q[0]) for q in queue):
            queue.append((seed, 0, None, []))
    while queue and pages != max_pages:
        url, depth, parent, chain = queue.pop(0)
        if max_depth is not None and depth > max_depth:
            break
        page, chain = answer(site, url), [*chain, url]
        rows.append((url, depth, parent))
        pages += not page.redirect and not page.skip
        for link in page.links:
            if not is_refused(link) and key(link) not in depths:
                depths[key(link)] = depth + 1
                queue.append((link, depth + 1, url, []))
        if (target := page.redirect) is None:
            continue
        if target in chain:
            has_cookie = any(site[step].sets_cookie for step in chain)
            goes_on = has_cookie and len(set(chain)) == len(chain)
        elif depth and is_refused(target):
            goes_on = False
        elif not (goes_on := key(target) in map(key, chain)):
            goes_on = depths.get(key(target), depth + 1) > depth
            for entry in [q for q in queue if goes_on and key(q[0]) == key(target)]:
                queue.remove(entry)
                target = entry[0]
        if goes_on:
            depths[key(target)] = depth
            queue.insert(0, (target, depth, url, chain))
    return rows


class InMemory:
    def open(self):
        self.backlog, self.store = Backlog(), None
        self.stack = ExitStack()
        return Containers(self.stack.enter_context(closing(WaitingPages(budget=7000))))


class OnDisk:
    def __init__(self, path):
        self.path = str(path)

    def open(self):
        self.stack = ExitStack()
        self.store = self.stack.enter_context(open_store(self.path, {}, refresh=False))
        self.backlog = self.store.backlog
        return self.store.containers[Kind.PAGE]


@pytest.fixture(params=["memory", "sqlite"])
def run(request, tmp_path_factory, monkeypatch):
    """Crawl a site with pages finishing in a random order. Return the rows and the fetches."""
    for name in ("CACHE_SIZE", "MAX_UNWRITTEN", "READ_AHEAD"):
        monkeypatch.setattr(containers, name, 2)

    def crawl(site, seeds, key=str, max_depth=None, max_pages=None, order=0):
        chance = random.Random(order)
        rules = LinkRules(
            lambda p: p.links,
            lambda u: "scope" if is_refused(u) else None,
            key=None if key is str else key,
        )
        is_stored = request.param == "sqlite"
        home = OnDisk(tmp_path_factory.mktemp("state") / "db") if is_stored else InMemory()
        traversal = SiteTraversal(Kind.PAGE, home.open(), rules, max_depth, max_pages)
        traversal.place(seeds, 0, None)
        rows, fetched, in_flight = [], [], []
        while traversal.head():
            for task in traversal.tasks():
                home.backlog.push("host", task)
            while len(in_flight) < 4 and (task := home.backlog.pop("host")):
                in_flight.append(task)
            task = in_flight.pop(chance.randrange(len(in_flight)))
            fetched.append(task.url)
            page = answer(site, task.url)
            traversal.finish(task.key, page)
            lead = traversal.links_ahead(task, page)
            for claimed in traversal.run_ahead(lead) if lead and chance.random() < 0.8 else ():
                home.backlog.push("host", claimed)
            if is_stored:
                home.store.keep(task, page)
            while passed := traversal.advance():
                rows.append(passed[1])
                if is_stored:
                    home.store.report(*passed)
            if is_stored and chance.random() < 0.2:
                home.store.commit({Kind.PAGE: traversal.bookmark()})
                home.stack.close()
                traversal = SiteTraversal(Kind.PAGE, home.open(), rules, max_depth, max_pages)
        assert not in_flight
        skips = list(traversal.all_skips())
        home.stack.close()
        return rows, fetched, skips

    return crawl


urls = st.sampled_from("abcdefghijABCDz")
links = st.lists(urls, min_size=1, max_size=4)
answers = links | links | st.builds(To, urls, st.booleans()) | st.just(BARRED)


@settings(max_examples=120)
@given(
    site=st.fixed_dictionaries(dict.fromkeys("abcdefghijABCDz", answers)),
    seeds=st.lists(urls, min_size=1, max_size=3),
    key=st.sampled_from([str, str, str.lower]),
    max_depth=st.none() | st.integers(0, 4),
    max_pages=st.none() | st.integers(1, 12),
    order=st.integers(0, 1000),
)
def test_any_completion_order_gives_the_sequential_result(
    run, site, seeds, key, max_depth, max_pages, order
):
    expected = sequential(site, seeds, key, max_depth, max_pages)
    rows, fetched, _ = run(site, seeds, key, max_depth, max_pages, order)
    assert [(page.url, page.depth, page.parent) for page in rows] == expected
    assert sorted(fetched) == sorted(url for url, _, _ in expected)


def test_a_target_queued_deeper_moves_up_behind_its_redirect(run):
    rows, _, _ = run({"a": "brc", "b": "t", "r": To("t"), "t": "u"}, "a", max_depth=2)
    assert [(p.url, p.depth, p.parent) for p in rows[2:]] == [
        ("r", 1, "a"),
        ("t", 1, "r"),
        ("c", 1, "a"),
        ("u", 2, "t"),
    ]


def test_loops_and_endless_chains_end_with_an_error(run):
    site = {"a": ["b", "0"], "b": To("c"), "c": To("b")}
    site |= {str(n): To(str(n + 1)) for n in range(100)}
    rows, fetched, _ = run(site, "a")
    errors = {page.url: page.error for page in rows if page.error}
    assert errors == {"c": "redirect loop", "20": "too many redirects: more than 20 in a row"}
    assert len(fetched) == 3 + MAX_REDIRECTS + 1


def test_each_skip_is_listed_once_with_its_first_parent(run):
    _, _, skips = run({"a": "bcz", "b": "zd", "c": BARRED}, "a", max_depth=1)
    assert [x[:3] for x in skips] == [
        ("z", "scope", "a"),
        ("c", "robots", "a"),
        ("d", "depth", "b"),
    ]


ORIGIN = "http://x.test"
endless_pages = st.tuples(
    st.sampled_from([1, 1, 1, 2, 3]),  # What it says.
    st.lists(st.sampled_from(["/cal/{next}", "/cal/{last}", "/s?a={next}", "/s?a=x&b=y", "/end"])),
)


def endless_answer(kinds, url):
    """Each URL answers as one of a few kinds, and leads on for ever."""
    number = int((re.findall(r"\d+", url) or [0])[0])
    says, links = kinds[number % len(kinds)]
    steps = {"next": number + 1, "last": max(0, number - 2)}
    links = list(dict.fromkeys(ORIGIN + link.format(**steps) for link in links))
    page = Page(url, 200, links=links)
    return (
        with_facts(page, parsed=True, sketch=[says, [says], [], [], [], False, []])
        if may_vary(url)
        else page
    )


@settings(max_examples=30, phases=[Phase.generate])
@given(kinds=st.lists(endless_pages, min_size=1, max_size=4), order=st.integers(0, 1000))
def test_traps_are_cut_alike_in_any_order_and_with_restarts(kinds, order, tmp_path_factory):
    def crawl(open_store, chance, width):
        rows, fetched = [], []
        while True:
            with open_store() as store:
                options = Options(ignore_robots=True, per_host=width)
                stages = CrawlStages(Plan([f"{ORIGIN}/cal/0"], options), store, 1)
                scheduler, in_flight = stages.scheduler, []
                assert [page.url for page in stages.replay()] == [row[0] for row in rows]
                while not stages.is_complete and (width == 1 or chance.random() > 0.1):
                    rows += [(page.url, page.depth, page.parent) for page in stages.advance()]
                    assert len(rows) < 300, "it does not end"
                    stages.run_ahead()
                    in_flight += iter(partial(scheduler.take, 0), None)
                    if in_flight:
                        batch = in_flight.pop(chance.randrange(len(in_flight)))
                        fetched.append(url := batch.tasks[0].url)
                        scheduler.settle(batch, [Attempt(endless_answer(kinds, url))], 0)
                        task, attempt = scheduler.results.popleft()
                        stages.finish(task, attempt.page)
                if stages.is_complete:
                    return rows, fetched
                store.progress.stage = stages.stage
                store.progress.unfinished = [task.saved() for task in stages.unfinished()]
                store.commit(stages.bookmarks())

    path = str(tmp_path_factory.mktemp("state") / "db")
    with pytest.MonkeyPatch.context() as patch:
        for limit in ("BUDGET", "REFUND"):
            patch.setattr(traps, limit, 3)
        patch.setattr(stages_module, "GUESS_AFTER", float("inf"))
        expected, _ = crawl(lambda: closing(Store()), random.Random(0), 1)
        rows, fetched = crawl(lambda: open_store(path, {}, False), random.Random(order), 4)
    assert rows == expected
    assert sorted(fetched) == sorted(url for url, _, _ in expected)
