"""The index of what became of each URL."""

from tests.support import facts_of
from webcrawler.model.outcomes import Outcomes, follow
from webcrawler.model.page import Page
from webcrawler.model.task import MAX_REDIRECTS
from webcrawler.sinks.link_audit import LinkAudit
from webcrawler.sinks.report.inventory import Inventory


def index(*pages, key=str):
    outcomes = Outcomes(key)
    return outcomes, [outcomes.add(page) for page in pages]


def test_a_chain_ends_at_a_page_a_url_not_asked_for_or_a_repeat():
    targets = {"a": "b", "b": "c", "ping": "pong", "pong": "ping"}
    assert follow("a", targets.get) == ["a", "b", "c"]
    assert follow("ping", targets.get) == ["ping", "pong", "ping"]
    assert len(follow("x", lambda url: f"{url}x")) == MAX_REDIRECTS + 2


def test_a_visitor_gets_the_first_failure_on_the_way():
    outcomes, _ = index(Page("a", redirect="b"), Page("b", redirect="a", error="redirect loop"))
    assert [outcomes.chain(url).end.error for url in "ab"] == ["redirect loop"] * 2


def test_the_first_row_for_a_url_stands():
    pages = Page("a", 303, redirect="b"), Page("b", 200), Page("a", 500), Page("b", 404)
    outcomes, counted = index(*pages)
    assert counted == [True, True, False, False]
    assert outcomes.chain("a").end.status == 200


def test_a_redirect_that_returns_to_its_url_ends_at_the_second_row():
    pages = Page("a", redirect="set"), Page("set", redirect="a"), Page("a", 200), Page("a", 500)
    outcomes, counted = index(*pages)
    assert counted == [True, True, True, False]
    assert [hop.url for hop in outcomes.chain("a").hops] == ["a", "set"]
    assert outcomes.chain("a").end.status == outcomes.chain("set").end.status == 200


def test_another_spelling_has_the_same_outcome():
    outcomes, _ = index(Page("a", redirect="B"), Page("b", 200), key=str.lower)
    assert (outcomes.chain("A").url, outcomes.chain("A").end.status) == ("b", 200)


def test_rows_that_share_a_url_count_once_and_the_links_of_each_are_checked():
    api, gone, lost = (f"https://site.test/{name}" for name in ("api", "gone", "lost"))

    def answer(*links):
        references = [(n, "", "") for n in range(len(links))]
        return Page(api, 200, links=list(links), facts=facts_of(references=references))

    dead = (Page(url, 404, 1, api, error="HTTP 404") for url in (gone, lost))
    audit = LinkAudit("standard")
    site = Inventory(str, audit.targets)
    for page in (answer(gone), answer(gone, lost), Page(api, 500, error="HTTP 500"), *dead):
        audit.add(page)
        site.add(page)
    assert [(x.target, len(x.sources)) for x in audit.findings()] == [(gone, 1), (lost, 1)]
    assert [row.status for row in site.rows] == [200, 404, 404]
    assert list(site.referrers(site.rows[1])) == [0]
