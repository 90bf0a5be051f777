"""Endless sites end with every real page, and finite ones that look like them lose none."""

import sqlite3
from collections import Counter
from contextlib import closing
from datetime import date, timedelta
from itertools import islice

import pytest

from tests.crawl.endless import chain, page, query, word
from tests.crawl.lookalikes import prose
from tests.crawl.simulated import SITES, simulate
from tests.support import reply, rows
from webcrawler import crawl_site
from webcrawler.crawl import traps
from webcrawler.crawl.novelty import NEAR
from webcrawler.extract import sketch

# `python -m benchmarks traps` runs every site whole, at the real budget, and these too. They are
# slow, and others here are of their kind.
SLOW = [
    "arabic_months_with_weeks_and_sharing",
    "calendar_with_five_views",
    "chinese_novel",
    "calendar_with_years_and_days",
    "numeric_filters_with_exports_and_a_clock",
    "japanese_days_with_a_clock_and_a_counter",
    "hidden_calendar_with_signed_links",
    "wiki_with_histories_and_comparisons",
    "days_under_bare_months",
    "downloads_behind_a_pager",
    "filters_in_the_path",
    "hidden_tides",
    "rare_incidents",
    "readings_with_four_options",
    "room_bookings_with_a_link_for_each_hour",
    "calendar_with_filters",
    "breadcrumbs_that_grow_in_the_query",
    "search_suggestions_beside_a_dull_chain",
    "stubs_before_the_texts",
    "scans",
    "calendar_with_a_quotation_and_a_banner",
    "match_results",
]
# The dull stretches of these, or what they cost, do not shrink with the budget.
AT_FULL_BUDGET = [
    "bulletins",
    "diary_with_a_pixel",
    "differ_in_a_number",
    "differ_in_their_own_number",
    "empty_pager_that_counts_its_records",
    "filters_that_combine",
    "hidden_tombstones",
    "session_that_counts",
    "withdrawn",
]
SHRUNK = [name for name in SITES if name not in SLOW + AT_FULL_BUDGET]
SHRINKAGE = 10
MISSING = {"/webcrawlernosuchpage": reply("", 404)}


@pytest.fixture
def small_budget(monkeypatch):
    monkeypatch.setattr(traps, "BUDGET", 60)
    monkeypatch.setattr(traps, "REFUND", 5)


@pytest.fixture
def shrunk_budget(monkeypatch):
    monkeypatch.setattr(traps, "BUDGET", traps.BUDGET // SHRINKAGE)
    monkeypatch.setattr(traps, "REFUND", traps.REFUND // SHRINKAGE)


def serve_generated(serve, name):
    def answer(request):
        reply(SITES[name][0](request.path))(request)

    return serve({"/robots.txt": ""}, default=answer)


@pytest.mark.parametrize("name", [name for name in SHRUNK if SITES[name][2]])
def test_an_endless_site_ends_by_itself_with_every_real_page(name, shrunk_budget):
    answer, real, most = SITES[name]
    # Only the requests in vain shrink with the budget. A real page may have a list of its own.
    most = min(most, most // SHRINKAGE + 2 * len(real) + NEAR)
    paths, _ = simulate(answer, most)
    assert real - set(paths) == set()
    assert len(paths) <= most


@pytest.mark.parametrize("name", [name for name in SHRUNK if not SITES[name][2]])
def test_a_finite_site_is_not_cut_in_three_times_the_budget(name, shrunk_budget):
    answer, real, _ = SITES[name]
    paths, cut = simulate(answer, most := 3 * traps.BUDGET)
    assert not cut
    assert len(paths) > most or real - set(paths) == set()


@pytest.mark.parametrize("name", AT_FULL_BUDGET)
def test_the_real_budget_ends_a_crawl_and_lasts_through_a_dull_stretch(name):
    answer, real, most = SITES[name]
    paths, cut = simulate(answer, most or 5000)
    assert real - set(paths) == set()
    assert len(paths) <= most if most else not cut


def test_few_requests_go_to_a_login_form_that_every_page_links_to():
    paths, _ = simulate(SITES["code_forge"][0], 1000)
    assert sum(path.startswith("/user/login") for path in paths) <= 100


def test_the_summary_names_the_family_and_the_option_lifts_the_cut(serve, small_budget):
    site = serve_generated(serve, "months_by_offset")
    crawl = crawl_site(site.url)
    paths = site.local(crawl)
    assert Counter(site.paths) == Counter(paths)
    assert crawl.summary.skipped == {"trap": 2}
    (note,) = crawl.summary.notes
    example = note.partition(f"such as {site.url}")[2].partition(". ")[0]
    assert note == (
        f"Cut 2 URLs of the endless family {site.url[7:]}/termine?versatz, "
        f"such as {site.url}{example}. --follow-traps follows them."
    )
    lifted = site.local(crawl_site(site.url, follow_traps=True, max_pages=len(paths) + 2))
    assert example in set(lifted) - set(paths)


@pytest.mark.parametrize("name", ["calendar_by_path", "anything_goes", "code_forge"])
def test_the_rows_are_the_same_alone_together_and_with_restarts(
    serve, tmp_path, small_budget, name
):
    site = serve_generated(serve, name)
    alone = rows(crawl_site(site.url, max_workers=1))
    site.log.clear()
    options = {"state": tmp_path / "db", "max_workers": 32, "per_host": 32}
    for stop in (20, 50, len(alone) - 9):
        with crawl_site(site.url, **options) as crawl:
            list(islice(crawl, stop))
    assert rows(crawl_site(site.url, **options)) == alone
    assert {site.url + path for path in site.paths} == {row[0] for row in alone}


def test_stored_pages_without_a_sketch_cost_nothing(serve, tmp_path, small_budget):
    """So it is in the state files of earlier releases."""
    site, state = serve_generated(serve, "months_by_offset"), tmp_path / "db"
    whole = rows(crawl_site(site.url))
    with crawl_site(site.url, state=state, max_pages=1000) as crawl:
        list(islice(crawl, 40))
    with closing(sqlite3.connect(state)) as database, database:
        database.execute("UPDATE fetches SET facts = json_remove(facts, '$.sketch')")
    resumed = rows(crawl_site(site.url, state=state, max_pages=1000))
    assert resumed[: len(whole)] == whole
    assert len(resumed) < 2 * len(whole)


@pytest.mark.parametrize(("media_type", "has_all"), [("image/png", True), ("text/calendar", False)])
def test_a_bare_pager_is_followed_for_its_files_but_not_for_its_exports(
    serve, small_budget, media_type, has_all
):
    def answer(request):
        n = int(request.path.partition("=")[2])
        if request.path.startswith("/get"):
            reply("x" * (n + 1), Content_Type=media_type)(request)
        else:
            reply(page("", (f"/get?id={n}", "↓"), *[(f"/l?p={n + 1}", "»")] * (n < 120)))(request)

    site = serve({"/robots.txt": "", "/": "", "/about": ""} | MISSING, default=answer)
    assert ("/get?id=120" in site.local(crawl_site(f"{site.url}/l?p=0"))) == has_all


def test_a_calendar_is_not_kept_alive_by_its_own_pdfs(serve, small_budget):
    def answer(request):
        n = int(request.path.partition("=")[2])
        if ".pdf" in request.path:
            reply("x" * (n + 1), type="application/pdf")(request)
        else:
            reply(page("", (f"/chart.pdf?m={n}", "PDF"), (f"/chart?m={n + 1}", "»")))(request)

    site = serve({"/robots.txt": "", "/": "", "/about": ""} | MISSING, default=answer)
    assert len(list(crawl_site(f"{site.url}/chart?m=0", max_pages=300))) < 150


def test_large_pages_of_one_size_are_told_apart_by_their_titles(small_budget, monkeypatch):
    monkeypatch.setattr(sketch, "HUGE_PAGE", 5000)

    def answer(path):
        n = int(path[3:-5] or 0)
        link = f"<a href=/p/{min(n + 1, 150):03}.html>Next</a>"
        return f"<title>{title(n)}</title>{link}<!--{'x' * 5000}-->"

    title = word
    assert simulate(answer, 1000)[0][-1] == "/p/150.html"
    title = lambda n: "Same"  # noqa: E731
    assert simulate(answer, 1000)[0][-1] != "/p/150.html"


def test_check_finds_a_broken_link_behind_a_run_of_dull_pages(serve, cli):
    dull = {f"/bulletin/{n}": f"No warnings. <a href={n + 1}>Next</a>" for n in range(150)}
    site = serve(dull)
    status, out, _ = cli("check", f"{site.url}/bulletin/0")
    assert (status, "/bulletin/150" in out) == (1, True)


def test_check_requests_the_cut_links_of_real_pages_once_and_goes_no_further(serve, cli):
    def answer(request):
        path, _, query = request.path.partition("?")
        n = int(path[3:])
        if not query:
            links = f"<a href=?reply=1>Reply</a><a href={min(n + 1, 59)}>Next</a>"
            return reply(prose(n) + links)(request)
        view = f"<link rel=canonical href={path}><a href=/p/{n}?reply=1&amp;more={n}>More</a>"
        return reply(view, 404 if n == 59 else 200)(request)

    site = serve({"/robots.txt": ""} | MISSING, default=answer)
    assert "/p/59?reply=1" not in site.local(crawl_site(f"{site.url}/p/0"))
    site.log.clear()
    status, out, _ = cli("check", f"{site.url}/p/0")
    assert (status, "/p/59?reply=1" in out) == (1, True)
    assert [path for path in site.paths if path.startswith("/p/58?")] == ["/p/58?reply=1"]


@pytest.mark.parametrize("name", ["session_by_any_name", "session_by_a_known_name"])
def test_a_session_id_is_no_change(serve, cli, name):
    site = serve_generated(serve, name)
    first = cli("crawl", site.url, "--state", "db").out
    assert cli("crawl", site.url, "--state", "db", "--refresh").out == first
    assert cli("changes", "db")[:2] == (0, "")


def test_ignore_param_takes_a_glob(serve):
    site = serve({"/": "<a href='/a?f[size]=1&f[fit]=2&ids[]=3&x=4'>a</a>"})
    assert site.local(crawl_site(site.url, ignore_params=["f*", "ids[]"])) == ["/", "/a?x=4"]


@pytest.mark.parametrize(
    ("text", "has_all"),
    [
        (lambda n: f"SKU{10_000 + n * 79}", True),
        (lambda n: f"Invoice 2031-{n * 79:05}", True),
        (lambda n: f"10.2.{n % 90}.{n}", True),
        (lambda n: f"{date(2031, 1, 1) + timedelta(n):%Y%m%d}", False),
        (lambda n: f"{date(1410, 1, 1) + timedelta(n):%Y/%m/%d}", False),
    ],
)
def test_a_code_is_data_and_a_date_is_not(small_budget, monkeypatch, text, has_all):
    monkeypatch.setattr(traps, "BUDGET", 10)
    assert ("/item/39" in simulate(chain(40, text), 100)[0]) == has_all


@pytest.mark.parametrize(
    ("start", "onward"),
    [("/l?limit=2&first=2", "/l?limit=2&first={}"), ("/l?sort=name", "/l?sort=name&page={}")],
)
def test_a_lists_only_pager_is_followed_past_records_that_we_have(start, onward):
    def answer(path):
        if not path.startswith("/l"):
            return page(word(path), ("/l", "List"), *((f"/{word(n)}", word(n)) for n in range(8)))
        n = int(query(path).get("first") or query(path).get("page") or 0)
        pager = [(start if path == "/l" else onward.format(n + 2), "On")] * (n < 10)
        return page("", *pager, *((f"/{word(x)}", word(x)) for x in (n, n + 1)))

    assert f"/{word(11)}" in simulate(answer, 100)[0]


def test_a_table_that_is_sorted_by_the_numbers_of_its_columns():
    def answer(path):
        keys = query(path).get("o", "").split(".")
        orders = (".".join([x, *(key for key in keys if key not in ("", x))]) for x in "123456")
        records = ((f"/{word(n)}", word(n)) for n in range(3))
        return page(" ".join(keys), *records, *((f"/?o={order}", "Sort") for order in orders))

    assert len(simulate(answer, 100)[0]) < 60


def test_a_chain_of_orders_is_no_list_in_another_order():
    def answer(path):
        number = int(query(path).get("order", 1000))
        return page(f"Total {number * 37 % 9000}", (f"/?order={min(number + 1, 1030)}", "Next"))

    assert "/?order=1030" in simulate(answer, 100)[0]
