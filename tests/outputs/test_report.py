"""The report, as real Chromium shows it."""

import shutil
from collections import Counter

import pytest

from webcrawler.fetch.browser import OFFLINE_FLAGS
from webcrawler.outputs.report import Report
from webcrawler.page import Finding, Page, Summary
from webcrawler.records import Content, Outcome

sync_api = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
expect = sync_api.expect

SITE = "https://site.test"


@pytest.fixture(scope="module")
def tab():
    chromium = shutil.which("chromium")
    if chromium is None:
        pytest.skip("chromium is not on the PATH")
    with (
        sync_api.sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=chromium, args=OFFLINE_FLAGS) as browser,
    ):
        yield browser.new_page(offline=True)


@pytest.fixture
def show(tab, tmp_path):
    """Opens a report, and fails the test on any error in it or any request that it makes."""
    path = tmp_path / "report.html"
    trouble = []
    listeners = {
        "pageerror": lambda error: trouble.append(error),
        "console": lambda message: trouble.append(message.text),
        "request": lambda request: request.url == path.as_uri() or trouble.append(request.url),
    }

    def show(pages, findings=(), *, summary=None, thorough=True, width=1200, key=str):
        report = Report(
            path, lambda: findings, key, checked_assets=thorough, read_sitemaps=thorough
        )
        for page in pages:
            report.add(page)
        report.finish(summary or Summary())
        tab.set_viewport_size({"width": width, "height": 800})
        tab.goto(path.as_uri())

    for event, listener in listeners.items():
        tab.on(event, listener)
    yield show
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert trouble == []


def document(path, parent=None, links=(), *, depth=1, title=None, digest=None, seconds=None):
    return Page(
        SITE + path,
        200,
        depth if parent else 0,
        parent and SITE + parent,
        title,
        "text/html",
        links=[SITE + link for link in links],
        content=Content(parsed=True, digest=digest),
        outcome=Outcome(seconds=seconds),
    )


def redirect(path, target, parent=None):
    return Page(SITE + path, 301, parent=parent and SITE + parent, redirect=SITE + target)


def broken(target, *sources, text="here", verdict="broken"):
    sources = [{"url": source, "text": text} for source in sources]
    return Finding(target, "link", verdict, 404, "HTTP 404", sources)


def small_site():
    return [
        document("/", None, ["/b", "/a", "/gone", "/file"], title="Home", seconds=0.01),
        document("/b", "/", ["/", "/b", "/docs/deep"], title="Twin", digest="same", seconds=0.3),
        document("/a", "/", ["/docs/deep", "/gone"], title="Twin", digest="other", seconds=4),
        Page(
            f"{SITE}/gone",
            404,
            1,
            f"{SITE}/",
            "Twin",
            error="HTTP 404",
            content=Content(parsed=True),
        ),
        Page(f"{SITE}/file", 200, 1, f"{SITE}/", content_type="text/csv"),
        document("/docs/deep", "/b", depth=2, digest="same"),
    ]


def texts(tab, selector):
    return [" ".join(text.split()) for text in tab.locator(selector).all_inner_texts()]


def listed(tab):
    return texts(tab, "#pages tbody .url")


def problems(tab, kind):
    tab.get_by_role("radio", name=kind).check()
    return texts(tab, ".items > li")


def test_a_healthy_complete_crawl(tab, show):
    show([document("/", title="Home")], summary=Summary(skipped=Counter(scope=1200)))
    assert texts(tab, ".verdict.good h2") == ["Nothing broken was found", "The crawl is complete"]
    assert texts(tab, "#completeness li") == ["scope 1,200"]
    assert "webcrawler check" not in tab.inner_text("#health")


@pytest.mark.parametrize(
    ("summary", "reason"),
    [
        (Summary(stopped="max_pages"), "page limit"),
        (Summary(skipped=Counter(depth=2)), "depth limit"),
        (Summary(stopped="error", notes=["The disk is full."]), "The disk is full."),
    ],
)
def test_an_incomplete_crawl_says_why(tab, show, summary, reason):
    show(small_site(), summary=summary)
    assert texts(tab, "#completeness h2") == ["The crawl is incomplete"]
    assert reason in tab.inner_text("#completeness")


def test_a_dead_seed_is_unhealthy_without_any_finding(tab, show):
    show([Page(f"{SITE}/", error="connection refused")])
    assert texts(tab, "#health.bad h2") == ["1 URL failed"]
    assert texts(tab, "#statuses tr") == ["No answer 1"]


def test_an_empty_crawl_and_what_was_not_checked(tab, show):
    show([], thorough=False)
    assert texts(tab, "#health h2") == ["Nothing was crawled"]
    assert "webcrawler check also checks assets" in tab.inner_text("#health")
    assert problems(tab, "Sitemap orphans") == []
    assert "--sitemaps" in tab.inner_text("#problems")
    assert texts(tab, "#pages .pager") == ["No pages match."]


def test_charts(tab, show):
    show([*small_site(), document("/far", "/a", depth=9), document("/further", "/far", depth=10)])
    assert texts(tab, "#statuses tr") == ["200 7", "404 1"]
    assert texts(tab, "#depths tr") == ["0 1", "1 4", "2 1", "7 or more 2"]
    bands = [band for band in texts(tab, "#times tr") if not band.endswith(" 0")]
    assert bands == ["< 50 ms 1", "250–500 ms 1", "≥ 3 s 1"]
    assert texts(tab, "#times p") == ["Median 300 ms"]


def test_findings_name_their_sources(tab, show):
    findings = [
        broken("https://other.test/", f"{SITE}/b", verdict="unverified"),
        broken(f"{SITE}/gone", f"{SITE}/", f"{SITE}/a"),
    ]
    show(small_site(), findings)
    assert texts(tab, "#health h2") == ["1 broken target"]
    assert problems(tab, "Broken") == ["link /gone HTTP 404 on / “here” on /a “here”"]
    assert problems(tab, "Unverified") == ["link https://other.test/ HTTP 404 on /b “here”"]


def test_long_lists_give_their_true_length_and_can_be_read_to_the_end(tab, show):
    findings = [broken(f"/dead-{n}", "/") for n in range(399)]
    show([], [*findings, broken("/everywhere", *(f"/page-{n}" for n in range(40)))])
    tab.get_by_role("button", name="3 of 40 shown").click()
    assert texts(tab, ".items > li:first-child li")[-1] == "on /page-39 “here”"
    tab.locator("#problems").get_by_role("button", name="Next").click()
    assert texts(tab, "#problems [role=status]") == ["11–20 of 400"]
    tab.get_by_label("Search problems").fill("dead-398")
    assert texts(tab, ".headline .url") == ["/dead-398"]


def test_titles_and_copies_count_only_working_html(tab, show):
    show(small_site())
    assert problems(tab, "Missing titles") == ["200 /docs/deep"]
    assert problems(tab, "Repeated titles") == ["Twin 2 pages /b /a"]
    assert problems(tab, "Identical content") == [
        "2 pages with the same text 200 /b Twin 200 /docs/deep"
    ]


def test_redirect_chains(tab, show):
    show(
        [
            redirect("/", "/"),  # It sets a cookie.
            document("/", "/", ["/middle", "/start", "/ping", "/away"]),
            redirect("/middle", "/end", "/"),
            document("/end", "/middle"),
            redirect("/start", "/middle", "/"),
            redirect("/ping", "/pong", "/"),
            redirect("/pong", "/ping", "/ping"),
            redirect("/away", "/barred", "/"),
        ]
    )
    assert problems(tab, "Redirect chains") == [
        "2 hops 301 /start 301 /middle 200 /end",
        "1 hop 301 / 200 /",
        "A loop of 2 hops 301 /ping 301 /pong Back to /ping",
        "1 hop 301 /away Not followed: /barred",
    ]
    tab.click("#pages button:text-is('/end')")
    assert texts(tab, "dialog .path li") == ["301 /", "200 /", "301 /middle", "200 /end"]


def test_an_orphan_has_no_link_or_redirect_from_another_page(tab, show):
    show(
        [
            document("/", None, ["/hub"]),
            document("/hub", "/", ["/linked", "/old"]),
            document("/alone", "/sitemap.xml", ["/alone"]),
            document("/linked", "/sitemap.xml"),
            document("/moved", "/sitemap.xml"),
            redirect("/old", "/moved", "/hub"),
        ]
    )
    assert problems(tab, "Sitemap orphans") == ["200 /alone"]
    tab.click(".items button.url")
    assert texts(tab, "dialog .path li") == ["Sitemap /sitemap.xml", "200 /alone"]


def test_search_and_filters(tab, show):
    show(small_site())
    tab.get_by_label("Search pages").fill("TWIN")
    assert listed(tab) == ["/b", "/a", "/gone"]
    tab.select_option("#status", "failed")
    assert listed(tab) == ["/gone"]
    tab.get_by_label("Search pages").clear()
    tab.select_option("#status", "200")
    tab.fill("#depth", "1")
    assert listed(tab) == ["/b", "/a", "/file"]
    tab.select_option("#type", "text/csv")
    assert listed(tab) == ["/file"]


def test_sorting_keeps_blanks_last_and_returns_to_crawl_order(tab, show):
    show(small_site())
    blanks = ["/gone", "/file", "/docs/deep"]
    for timed in (["/", "/b", "/a"], ["/a", "/b", "/"]):
        tab.click("[data-column=milliseconds] button")
        assert listed(tab) == timed + blanks
    tab.click("[data-column=url] button")
    assert listed(tab) == ["/", "/a", "/b", "/docs/deep", "/file", "/gone"]
    tab.click("[data-column=url] button", click_count=2)
    assert listed(tab) == ["/", "/b", "/a", *blanks]


def test_a_page_shows_its_click_path_and_referrers_by_keyboard(tab, show):
    show(small_site())
    opener = tab.locator("#pages button:text-is('/docs/deep')")
    tab.focus("#pages button:text-is('/file')")
    tab.keyboard.press("Tab")
    tab.keyboard.press("Enter")
    assert texts(tab, "dialog .path .url") == ["/", "/b", "/docs/deep"]
    assert texts(tab, "dialog .referrers .url") == ["/b", "/a"]
    tab.keyboard.press("Escape")
    expect(tab.locator("dialog")).to_be_hidden()
    expect(opener).to_be_focused()


def test_a_link_by_another_spelling_counts(tab, show):
    show([document("/", None, ["/A"]), document("/a", "/")], key=str.lower)
    tab.click("#pages button:text-is('/a')")
    assert texts(tab, "dialog .referrers .url") == ["/"]


def test_the_structure_by_clicks_and_by_folder(tab, show):
    show(small_site())
    assert texts(tab, ".block") == ["/ 6", "/b 2", "/docs/deep", "/gone", "/a", "/file"]
    assert texts(tab, ".block.failing") == ["/ 6", "/gone"]
    tab.click(".block:has-text('/b')")
    assert texts(tab, ".block") == ["/b 2", "/docs/deep"]
    tab.click(".trail button")
    assert texts(tab, ".tree > .block") == ["/ 6"]
    tab.select_option("#structure select", "folders")
    assert texts(tab, ".branch:has(.branch) .block") == ["docs/", "deep"]


def test_the_structure_accounts_for_every_page_of_a_wide_site(tab, show):
    show([document("/"), *(document(f"/{n}", "/") for n in range(30))])
    shown = texts(tab, ".branch .block:not(.merged)")
    tab.click(".block.merged")
    assert shown + texts(tab, ".branch .block") == [f"/{n}" for n in range(30)]


def test_a_very_deep_site(tab, show):
    show([document("/0"), *(document(f"/{n + 1}", f"/{n}", depth=n + 1) for n in range(20_000))])
    assert texts(tab, ".tree > .block") == ["/0 20,001"]
    tab.fill("#depth", "20000")
    tab.click("#pages tbody .url")
    assert "20 of 20,001 shown" in tab.inner_text("dialog")


def test_several_hosts_keep_their_names(tab, show):
    seeds = [f"{SITE}/", f"{SITE}.example/"]
    show([Page(seed, 200) for seed in seeds])
    assert listed(tab) == seeds
    assert "1 more seed" in tab.inner_text("header")


def test_text_from_the_site_stays_text(tab, show):
    markup = "</script></title><!--<script><img src=x>{{ 7 * 7 }}\"'&amp;"
    text = f"{markup}\ud800"
    page = Page(f"{SITE}/{text}", 200, title=text, content_type=text, error=text)
    show([page], [broken(text, page.url, text=text)], summary=Summary(notes=[text]))
    tab.click("#pages tbody .url")
    assert tab.locator("img").count() == 0
    for place in (
        "h1",
        ".notes",
        ".headline",
        ".items .lines",
        ".tree",
        "#pages tbody",
        "dialog h2",
    ):
        assert markup in tab.text_content(place)


def test_only_http_urls_become_links(tab, show):
    targets = ["javascript:void(0)", "data:text/html,x", "//other.test/", "/guide/", f"{SITE}/x"]
    show([Page("/", 200)], [broken(target, "/") for target in targets])
    tab.click("#pages tbody .url")
    assert texts(tab, ".headline .url") == targets
    links = tab.locator("main a, dialog a").all()
    assert [link.get_attribute("href") for link in links] == [f"{SITE}/x"]


def test_the_policy_refuses_any_other_script(tab, show):
    show([])
    with tab.context.browser.new_page(offline=True) as other:  # `show` would fail on the refusal.
        other.goto(tab.url)
        with pytest.raises(sync_api.Error, match="Content Security Policy"):
            other.add_script_tag(content="document.title = 'ran'")
        assert other.title() != "ran"


def test_nothing_overflows_a_narrow_screen(tab, show):
    long = "x" * 300
    page = Page(f"{SITE}/{long}", 200, title=long, content_type=long)
    show([page, *small_site()], [broken(page.url, page.url, text=long)], width=375)
    assert tab.evaluate("document.documentElement.scrollWidth") <= 375
    tab.click("#pages tbody .url")
    assert tab.locator("dialog").evaluate("node => node.scrollWidth <= node.clientWidth")


def test_it_follows_the_colour_scheme(tab, show):
    show(small_site())
    reds = {}
    for scheme in ("dark", "light"):
        tab.emulate_media(color_scheme=scheme)
        colour = tab.evaluate("getComputedStyle(document.body).backgroundColor")
        reds[scheme] = int(colour.removeprefix("rgb(").split(",")[0])
    assert reds["dark"] < 64 < 192 < reds["light"]
