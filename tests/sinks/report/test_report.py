"""The report, as real Chromium shows it."""

from collections import Counter
from datetime import UTC, datetime

import pytest

from tests.support import facts_of, html, with_facts
from webcrawler.model.page import Page
from webcrawler.model.results import Finding, Summary
from webcrawler.sinks.report.about import About
from webcrawler.sinks.report.audit import run_audit
from webcrawler.sinks.report.document import ReportDocument
from webcrawler.sinks.report.inventory import Inventory

sync_api = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
expect = sync_api.expect

SITE = "https://site.test"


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

    def show(pages, findings=(), at="", *, summary=None, thorough=True, width=1200, **more):
        site = Inventory(more.pop("key", str), None)
        for page in pages:
            site.add(page)
        about = About(
            summary or Summary(), findings, checked_assets=thorough, read_sitemaps=thorough, **more
        )
        ReportDocument(site, about, run_audit(site, about)).write(path)
        tab.set_viewport_size({"width": width, "height": 800})
        tab.goto("about:blank")
        tab.goto(f"{path.as_uri()}#{at}")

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
        facts=facts_of(parsed=True, digest=digest, seconds=seconds),
    )


def redirect(path, target, parent=None):
    return Page(SITE + path, 301, parent=parent and SITE + parent, redirect=SITE + target)


def broken(target, *sources, text="here", verdict="broken", kind="link", line=None, count=1):
    sources = [{"url": source, "text": text, "line": line, "count": count} for source in sources]
    return Finding(target, kind, verdict, 404, "HTTP 404", sources)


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
            facts=facts_of(parsed=True),
        ),
        Page(f"{SITE}/file", 200, 1, f"{SITE}/", content_type="text/csv"),
        document("/docs/deep", "/b", depth=2, digest="same"),
    ]


def texts(tab, selector):
    found = tab.locator(selector).filter(visible=True).all_inner_texts()
    return [" ".join(text.split()).removesuffix(" #") for text in found]


def listed(tab):
    return texts(tab, "tbody .url")


def items(tab, address=None):
    if address:
        tab.goto(f"{tab.url.partition('#')[0]}#{address}")
    return texts(tab, ".items > li")


def test_a_healthy_complete_crawl(tab, show):
    summary, when = Summary(skipped=Counter(scope=1200)), datetime(2030, 1, 2, 3, 4, tzinfo=UTC)
    show([document("/", title="Home")], summary=summary, crawled_at=when)
    assert texts(tab, ".verdict.good h2") == ["Nothing broken was found", "The crawl is complete"]
    assert texts(tab, "#completeness li") == ["1,200 off-site links were not checked."]
    assert texts(tab, "header time") == ["2030-01-02 03:04 UTC"]
    assert "webcrawler check" not in tab.inner_text("#health")


@pytest.mark.parametrize(
    ("summary", "reason"),
    [
        (Summary(stopped="max_pages"), "page limit"),
        (Summary(skipped=Counter(depth=2)), "depth limit"),
        (Summary(stopped="error", notes=["The disk is full."]), "The disk is full."),
        (Summary(stopped="gave_up", unrequested=1902), "1,902 URLs were never requested"),
    ],
)
def test_an_incomplete_crawl_says_why(tab, show, summary, reason):
    show(small_site(), summary=summary)
    assert texts(tab, "#completeness h2") == ["The crawl is incomplete"]
    assert reason in tab.inner_text("#completeness")


def test_a_dead_seed_is_unhealthy_without_any_finding(tab, show):
    show([Page(f"{SITE}/", error="connection refused")])
    assert texts(tab, ".verdict h2") == ["1 URL failed", "The crawl is incomplete"]
    assert texts(tab, "#statuses tr") == ["No answer 1"]


def test_a_barred_seed_and_what_was_not_checked(tab, show):
    show([], thorough=False, why_no_page="robots.txt bars the seed")
    assert texts(tab, ".verdict h2") == ["Nothing was crawled", "The crawl is incomplete"]
    assert "bars the seed" in tab.inner_text("#completeness")
    assert "webcrawler check also checks assets" in tab.inner_text("#health")
    assert items(tab, "audit?check=orphans") == []
    assert "--sitemaps" in tab.inner_text("#check")
    tab.get_by_role("link", name="Pages", exact=True).click()
    assert texts(tab, ".pager") == ["No pages match."]


def test_charts(tab, show):
    show([*small_site(), document("/far", "/a", depth=9), document("/further", "/far", depth=10)])
    assert texts(tab, "#statuses tr") == ["200 7", "404 1"]
    assert texts(tab, "#depths tr") == ["0 1", "1 4", "2 1", "7 or more 2"]
    bands = [band for band in texts(tab, "#times tr") if not band.endswith(" 0")]
    assert bands == ["< 50 ms 1", "250–500 ms 1", "≥ 3 s 1"]
    assert texts(tab, "#times p") == ["Median 300 ms"]
    tab.get_by_role("link", name="404").click()
    assert listed(tab) == ["/gone"]
    tab.go_back()
    tab.get_by_role("link", name="7 or more").click()
    assert listed(tab) == ["/far", "/further"]


def test_a_page_that_a_sitemap_lists_has_its_real_clicks(tab, show):
    steps = [document(f"/{n}", "/sitemap.xml", [f"/{n + 1}"]) for n in range(11, 1, -1)]
    moved = redirect("/1", "/2", "/0").replace(depth=1)
    alone = document("/alone", "/sitemap.xml", ["/behind"])
    start = [document("/", None, ["/0"]), document("/0", "/", ["/1"]), moved]
    show([*start, *steps, alone, document("/behind", "/alone", depth=2)])
    assert texts(tab, "#depths tr")[-2:] == ["7 or more 5", "No path 2"]
    tab.get_by_role("link", name="No path").click()
    assert listed(tab) == ["/alone", "/behind"]
    items(tab, "pages?page=/11")
    assert "Depth 11" in texts(tab, "dialog dl div")
    assert texts(tab, "dialog .path .url") == ["/", *(f"/{n}" for n in range(12))]


def test_findings_name_their_sources(tab, show):
    findings = [
        broken("https://other.test/", f"{SITE}/b", verdict="unverified", line=7, count=2),
        broken(f"{SITE}/gone", f"{SITE}/", f"{SITE}/a"),
    ]
    show(small_site(), findings)
    assert texts(tab, "#health h2") == ["1 broken target"]
    assert items(tab, "findings") == [
        "link /gone HTTP 404 2 pages on / “here” on /a “here”",
        "unverified link https://other.test/ HTTP 404 on /b “here” line 7, 2 times",
    ]
    items(tab, "pages?page=/a")
    assert texts(tab, "dialog .found li") == ["link /gone HTTP 404 “here”"]


def test_findings_are_filtered_grouped_and_marked_as_new(tab, show):
    findings = [
        broken(f"{SITE}/gone", f"{SITE}/"),
        broken(f"{SITE}/a#x", f"{SITE}/", kind="anchor"),
        broken(f"{SITE}/a#y", f"{SITE}/b", kind="anchor"),
    ]
    show(small_site(), findings, "findings", is_new=lambda finding: finding.target.endswith("y"))
    assert items(tab)[0].startswith("new anchor /a#y")
    tab.get_by_label("Kind").select_option("anchor")
    assert texts(tab, ".headline .url") == ["/a#y", "/a#x"]
    tab.get_by_label("Verdict").select_option("new")
    assert texts(tab, ".headline .url") == ["/a#y"]
    items(tab, "findings?group=target")
    assert texts(tab, ".items > li > .headline") == [
        "/a 2 findings, 2 references on 2 pages",
        "/gone 1 finding, 1 reference on 1 page",
    ]


def test_long_lists_give_their_true_length_and_can_be_read_to_the_end(tab, show):
    findings = [broken(f"/dead-{n}", "/") for n in range(39)]
    show([], [*findings, broken("/everywhere", *(f"/page-{n}" for n in range(40)))], "findings")
    tab.get_by_role("button", name="3 of 40 shown").click()
    assert texts(tab, ".items > li:first-child li")[-1] == "on /page-39 “here”"
    tab.get_by_role("button", name="Next").press("Enter")
    assert texts(tab, "[role=status]") == ["21–40 of 40"]
    expect(tab.get_by_role("button", name="Next")).to_be_focused()
    tab.get_by_label("Search findings").fill("dead-38")
    assert texts(tab, ".headline .url") == ["/dead-38"]


def test_titles_and_copies_count_only_working_html(tab, show):
    show(small_site())
    assert items(tab, "audit?check=untitled") == ["200 /docs/deep"]
    assert items(tab, "audit?check=titles") == ["Twin 2 pages 200 /b Twin 200 /a Twin"]
    assert items(tab, "audit?check=copies") == ["The same text 2 pages 200 /b Twin 200 /docs/deep"]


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
    assert items(tab, "audit?check=redirects") == [
        "2 hops 301 /start 301 /middle 200 /end",
        "A loop of 2 hops 301 /ping 301 /pong back to 301 /ping",
    ]
    tab.get_by_role("link", name="/end").click()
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
    assert items(tab, "audit?check=orphans") == ["200 /alone"]
    tab.click("#check .url")
    assert texts(tab, "dialog .path li") == ["Sitemap /sitemap.xml", "200 /alone"]


def test_search_and_filters(tab, show):
    show(small_site(), at="pages")
    tab.get_by_label("Search pages").fill("TWIN")
    assert listed(tab) == ["/b", "/a"]
    tab.get_by_label("Search pages").clear()
    tab.select_option("[name=status]", "failed")
    assert listed(tab) == ["/gone"]
    tab.select_option("[name=status]", "200")
    tab.fill("[name=depth]", "1")
    assert listed(tab) == ["/b", "/a", "/file"]
    tab.select_option("[name=type]", "text/csv")
    assert listed(tab) == ["/file"]


@pytest.mark.parametrize("query", ["café", "CAFE", "caf%C3%A9"])
def test_urls_are_shown_and_searched_as_people_write_them(tab, show, query):
    show([document("/"), document("/caf%C3%A9.html", "/")], at="pages")
    tab.get_by_label("Search pages").fill(query)
    assert listed(tab) == ["/café.html"]


def test_a_url_can_be_pasted_as_it_is_shown(tab, show):
    pages = [document(f"/caf%C3%A9%20{n}") for n in (1, 12)]
    show(pages, [broken(f"{SITE}/th%C3%A9", *(page.url for page in pages))])
    assert texts(tab, "#fixes .subject")[0] == "/thé"
    tab.click("#fixes li a")
    tab.get_by_label("Search this list").fill(f"{SITE}/café%201")
    assert texts(tab, ".lines .url") == ["/café%201"]


def test_sorting_keeps_blanks_last_and_returns_to_crawl_order(tab, show):
    show(small_site(), at="pages")
    blanks = ["/gone", "/file", "/docs/deep"]
    for timed in (["/", "/b", "/a"], ["/a", "/b", "/"]):
        tab.click("[data-column=milliseconds] button")
        assert listed(tab) == timed + blanks
    tab.click("[data-column=url] button")
    assert listed(tab) == ["/", "/a", "/b", "/docs/deep", "/file", "/gone"]
    tab.click("[data-column=url] button", click_count=2)
    assert listed(tab) == ["/", "/b", "/a", *blanks]


def test_a_page_shows_its_click_path_and_referrers_by_keyboard(tab, show):
    show(small_site(), at="pages")
    opener = tab.locator("tbody a:text-is('/docs/deep')")
    tab.focus("tbody a:text-is('/file')")
    tab.keyboard.press("Tab")
    tab.keyboard.press("Enter")
    assert texts(tab, "dialog .path .url") == ["/", "/b", "/docs/deep"]
    assert texts(tab, "dialog .referrers .url") == ["/b", "/a"]
    tab.keyboard.press("Escape")
    expect(tab.locator("dialog")).to_be_hidden()
    expect(opener).to_be_focused()


def test_a_link_by_another_spelling_counts(tab, show):
    show([document("/", None, ["/A"]), document("/a", "/")], at="pages?page=/a", key=str.lower)
    assert texts(tab, "dialog .referrers .url") == ["/"]


def test_folders_show_their_size_depth_and_faults_and_narrow_the_list(tab, show):
    paths = ["/a/1", "/a/2", "/b/x/1", "/b/x/2", "/b/3", "/c/1"]
    pages = [document(path, "/", depth=path.count("/")) for path in paths]
    gone = Page(f"{SITE}/a/gone", 404, 2, f"{SITE}/", error="HTTP 404")
    findings = [broken(f"{SITE}/{name}", f"{SITE}/b/x/1", f"{SITE}/b/3") for name in "yz"]
    show([document("/"), *pages, gone], findings, "pages")
    assert texts(tab, "#folders li") == [
        "/a/ 3 pages, depth 2 1 failed",
        "/b/ 3 pages, depth 2–3 2 with broken links",
    ]
    tab.click("#folders li a:text-is('/b/')")
    assert texts(tab, "#folders li") == ["x/ 2 pages, depth 3 1 with broken links"]
    assert texts(tab, "#folders .trail")[0].endswith("3 pages, depth 2–3 2 with broken links")
    assert listed(tab) == paths[2:5]


def test_a_very_deep_site(tab, show):
    pages = (document(f"/{n + 1}", f"/{n}", depth=n + 1) for n in range(20_000))
    show([document("/0"), *pages], at="pages?depth=20000")
    tab.click("tbody .url")
    assert "20 of 20,001 shown" in tab.inner_text("dialog")


def test_several_hosts_keep_their_names(tab, show):
    seeds = [f"{SITE}/", f"{SITE}.example/"]
    show([Page(seed, 200) for seed in seeds], at="pages")
    assert listed(tab) == seeds
    assert "1 more seed" in tab.inner_text("header")


def test_text_from_the_site_stays_text(tab, show):
    markup = "</script></title><!--<script><img src=x>{{ 7 * 7 }}\"'&amp;"
    text = f"{markup}\ud800"
    page = Page(f"{SITE}/{markup}", 200, title=text, content_type=text, error=text)
    show([page], [broken(text, page.url, text=text)], "findings", summary=Summary(notes=[text]))
    tab.get_by_role("link", name="Pages", exact=True).click()
    tab.click("tbody .url")
    assert tab.locator("img").count() == 0
    for place in ("h1", ".notes", ".headline", ".items .lines", "[data-view=pages] tbody"):
        assert markup in tab.text_content(place)
    assert markup in tab.text_content("dialog h2")


def test_only_http_urls_become_links(tab, show):
    targets = ["javascript:void(0)", "data:text/html,x", "//other.test/", "/guide/", f"{SITE}/x"]
    show([Page("/", 200)], [broken(target, "/") for target in targets], "findings?page=/")
    assert texts(tab, ".headline .url") == targets
    links = tab.locator("a:not([href^='#'])[href]").all()
    assert {link.get_attribute("href") for link in links} == {f"{SITE}/x"}


def test_nothing_overflows_a_narrow_screen(tab, show):
    long = "x" * 300
    page = Page(f"{SITE}/{long}", 200, title=long, content_type=long)
    findings = [broken(page.url + str(n), page.url, text=long) for n in range(10)]
    for view in ("overview", "findings", "audit", "pages"):
        show([page, *small_site()], findings, view, width=375)
        assert tab.evaluate("document.documentElement.scrollWidth") <= 375
    label = "cell => getComputedStyle(cell, '::before').content"
    assert "Depth" in tab.locator("td[data-label=Depth]").first.evaluate(label)
    tab.click("tbody .url")
    assert tab.locator("dialog").evaluate("node => node.scrollWidth <= node.clientWidth")
    tab.locator("dialog h3").last.scroll_into_view_if_needed()
    expect(tab.get_by_role("button", name="Close")).to_be_in_viewport()


def test_on_a_phone_the_pager_is_one_row_and_hides_no_focused_link(tab, show):
    pages = [document(f"/{n}", "/0" if n else None) for n in range(1200)]
    show(pages, at="pages?screen=47", width=390)
    pager = tab.locator(".pager").filter(visible=True)
    assert pager.bounding_box()["height"] < 60
    expect(tab.get_by_role("button", name="Next")).to_be_in_viewport(ratio=1)
    tab.focus("tbody a")
    for _ in range(12):
        tab.keyboard.press("Tab")
        link = tab.locator(":focus").bounding_box()
        assert link["y"] + link["height"] <= pager.bounding_box()["y"]


def test_the_overview_opens_with_the_worst_faults_that_are_on_most_pages(tab, show):
    logo = {"description": "-", "h1": "-", "images_without_alt": [f"{SITE}/<b>logo.png"]}
    pages = [
        with_facts(document(f"/{n}", "/0" if n else None, title=str(n)), seo=logo)
        for n in range(12)
    ]
    urls = [page.url for page in pages]
    show(
        [*pages, document("/bare", "/0")],
        [broken(f"{SITE}/x", urls[0]), broken(f"{SITE}/y", *urls)],
    )
    assert texts(tab, "[data-view=overview] h2")[0] == "Fix these first"
    assert texts(tab, "#fixes .badge") == ["error", "error", "warning", "notice", "notice"]
    assert texts(tab, "#fixes li")[0].startswith("error Broken links /y Correct")
    assert texts(tab, "#fixes .subject")[:3] == ["/y", "/x", "/<b>logo.png"]
    assert texts(tab, "#fixes b")[:3] == ["12 pages", "1 page", "12 pages"]
    tab.get_by_role("link", name="Images without alt").click()
    assert texts(tab, ".headline") == ["/<b>logo.png 12 pages"]
    tab.get_by_label("Search this list").fill(f"{SITE}/11")
    assert texts(tab, ".lines .url") == ["/11"]


def test_fixes_are_single_and_ranked_by_the_pages_that_each_mends(tab, show):
    pages = [document(f"/{n}", "/0" if n else None, title=str(n)) for n in range(30)]
    urls = [page.url for page in pages]
    links = [broken(f"{SITE}/dead{n}", *urls[n : n + 2]) for n in range(0, 30, 2)]
    anchors = [broken(f"{SITE}/0#{n}", *urls[:n], kind="anchor") for n in (4, 9, 3)]
    show(pages, [*links, broken(f"{SITE}/five", *urls[:5]), *anchors])
    assert texts(tab, "#fixes .subject") == ["/0#9", "/five", "/0#4", "/0#3", "/dead0"]
    assert texts(tab, "#fixes b") == [f"{n} pages" for n in (9, 5, 4, 3, 2)]
    tab.click("#fixes li a")
    assert texts(tab, ".headline") == ["/0#9 HTTP 404 9 pages"]
    show([*pages, document("/twin", "/0", title="0")])
    assert texts(tab, "#fixes li a") == ["Missing descriptions", "Missing h1", "Repeated titles"]


def test_the_policy_refuses_any_other_script(tab, show):
    show([])
    with tab.context.browser.new_page(offline=True) as other:  # `show` would fail on the refusal.
        other.goto(tab.url)
        with pytest.raises(sync_api.Error, match="Content Security Policy"):
            other.add_script_tag(content="document.title = 'ran'")
        assert other.title() != "ran"


def test_it_follows_the_colour_scheme(tab, show):
    show(small_site())
    reds = {}
    for scheme in ("dark", "light"):
        tab.emulate_media(color_scheme=scheme)
        colour = tab.evaluate("getComputedStyle(document.body).backgroundColor")
        reds[scheme] = int(colour.removeprefix("rgb(").split(",")[0])
    assert reds["dark"] < 64 < 192 < reds["light"]


@pytest.mark.parametrize("dead", [9, 10])
def test_a_page_with_many_dead_links_is_named_first(serve, cli, tmp_path, dead):
    site = serve({"/": "<a href=/list>List</a>", "/list": html(*(f"/{n}" for n in range(dead)))})
    assert "See report.html." in cli("crawl", site.url, "-o", "report.html").err
    named = f"{dead} of the broken targets are on one page</a>: {site.url}/list"
    assert (named in (tmp_path / "report.html").read_text(encoding="utf-8")) == (dead == 10)
