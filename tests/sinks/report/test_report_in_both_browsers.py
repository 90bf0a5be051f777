"""What depends on a browser's history, pointer and downloads, in Chromium and in Firefox."""

import csv
import gc
import io
import shutil
import time

import pytest

from tests.support import Server, assert_history_works, free_port, html, reply
from webcrawler.cli.main import run

pytestmark = pytest.mark.filterwarnings("ignore::ResourceWarning")  # Marionette's open sockets.

TWINS = 244
FORMULA = '=HYPERLINK("x"),é'
TEXTS = """[...document.querySelectorAll(SELECTOR)].filter(x => x.checkVisibility())
  .map(x => x.name ? x.value : x.innerText.split(/\\s+/).join(" ").trim())"""
CENTRE = """(node => {
  node.scrollIntoView({block: "center"});
  const box = node.getClientRects()[0];
  return [box.x + box.width / 2, box.y + box.height / 2].map(Math.round);
})([...document.querySelectorAll(SELECTOR)]
  .find(x => x.checkVisibility() && x.innerText.includes(TEXT)))"""


def eventually(condition):
    deadline = time.monotonic() + 10
    while not condition():
        assert time.monotonic() < deadline


class Browser:
    def texts(self, selector):
        return self.evaluate(TEXTS.replace("SELECTOR", repr(selector)))

    def centre(self, selector, text=""):
        return self.evaluate(CENTRE.replace("SELECTOR", repr(selector)).replace("TEXT", repr(text)))

    def click(self, selector, text=""):
        self.drag(*[self.centre(selector, text)] * 2)

    def open(self, path, address=""):
        self.navigate("about:blank")
        self.navigate(f"{path.as_uri()}#{address}")

    def saved(self, selector):
        data = self.download(lambda: self.click(selector, "Save as CSV"))
        assert data.startswith(b"\xef\xbb\xbf")
        return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"), newline="")))


class Chromium(Browser):
    def __init__(self, tab):
        self._tab = tab
        self.navigate, self.evaluate, self.type = tab.goto, tab.evaluate, tab.keyboard.type
        self.back, self.forward, self.reload = tab.go_back, tab.go_forward, tab.reload

    def arrow_down(self):
        self._tab.keyboard.press("ArrowDown")

    def drag(self, start, end):
        mouse = self._tab.mouse
        mouse.move(*start)
        mouse.down()
        mouse.move(*end)
        mouse.up()

    def download(self, start):
        with self._tab.expect_download() as download:
            start()
        return download.value.path().read_bytes()


class Firefox(Browser):
    def __init__(self, driver, downloads):
        self._driver, self._downloads = driver, downloads
        self.navigate, self.reload = driver.navigate, driver.refresh
        self.back, self.forward = driver.go_back, driver.go_forward

    def evaluate(self, expression):
        script = f"const done = arguments[0]; setTimeout(() => done({expression}))"
        return self._driver.execute_async_script(script)

    def type(self, text):
        self._driver.actions.sequence("key", "keys").send_keys(text).perform()

    def arrow_down(self):
        self.type("\ue015")  # WebDriver's code for the key.

    def drag(self, start, end):
        mouse = self._driver.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})
        mouse.pointer_move(*start).pointer_down().pointer_move(*end).pointer_up().perform()

    def download(self, start):
        start()
        eventually(lambda: any(x.stat().st_size for x in self._downloads.glob("*.csv")))
        (path,) = self._downloads.glob("*.csv")
        data = path.read_bytes()
        path.unlink()
        return data


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request, tmp_path_factory):
    if request.param == "chromium":
        yield Chromium(request.getfixturevalue("tab"))
        return
    marionette = pytest.importorskip(
        "marionette_driver.marionette", reason="Marionette is not installed"
    )
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("firefox is not on the PATH")
    folder = tmp_path_factory.mktemp("firefox")
    preferences = {
        "network.dns.disabled": True,
        "browser.download.folderList": 2,
        "browser.download.dir": str(folder),
        "browser.download.alwaysOpenPanel": False,
    }
    driver = marionette.Marionette(
        bin=program,
        port=free_port(),
        headless=True,
        prefs=preferences,
        gecko_log=str(folder / "log"),
    )
    try:
        driver.start_session()
        yield Firefox(driver, folder)
    finally:
        driver.cleanup()
        gc.collect()  # While the warning is still ignored.


@pytest.fixture(scope="module")
def site():
    pages = [f"/p{n}" for n in range(2 * TWINS)]
    routes = {
        path: html(*["/gone"] * (n < 9), title=f"Twin {n // 2}", body=path)
        for n, path in enumerate(pages)
    }
    routes["/a"] = html(
        "/lost", "/gone", "/ab#x", title=FORMULA, body="<a href=/ab><img alt=''></a>"
    )
    routes["/ab"] = html("/other", title="Long", body="<a href=/other>See the appendix</a>")
    routes["/copy1"] = routes["/copy2"] = html(title="Copy", body="The same")
    routes["/robots.txt"] = reply("", type="text/plain")
    server = Server({"/": html(*pages, "/a", "/ab", "/copy1", "/copy2", title="Home"), **routes})
    yield server
    server.close()


@pytest.fixture(scope="module")
def reports(site, tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")
    run(["check", site.url, "-o", str(folder / "whole.html"), "--audit", str(folder / "a.csv")])
    run(["check", site.url, "-o", str(folder / "cut.html"), "--max-pages", "3"])
    return folder


@pytest.fixture
def show(browser, reports):
    return lambda address: browser.open(reports / "whole.html", address)


def test_every_view_survives_a_reload_back_and_forward(browser, show):
    def click(selector, text):
        return lambda: browser.click(selector, text)

    show("")
    steps = [
        click("nav a", "Pages"),
        lambda: (
            browser.evaluate("document.querySelector('[name=status]').focus()"),
            browser.type("2"),
        ),
        lambda: (browser.click("[aria-label='Search pages']"), browser.type("tw")),
        click("[data-column=url] button", ""),
        click("tbody a", "/p1"),
        click("dialog a", "Repeated titles"),
        click(".narrowed a", "Show all"),
    ]

    def screen():
        return browser.texts("main, dialog, main [name]")

    assert_history_works(steps, screen, browser.back, browser.forward, browser.reload)


def test_every_repeated_title_can_be_reached_and_saved(browser, show):
    show("audit?check=titles&screen=12")
    browser.click("button", "Next")
    assert browser.texts("[role=status]") == [f"241–{TWINS} of {TWINS}"]
    assert browser.texts(".headline")[-1] == f"Twin {TWINS - 1} 2 pages"
    rows = browser.saved(".save")
    assert len({row["url"] for row in rows}) == 2 * TWINS
    assert (rows[0]["severity"], rows[0]["check"]) == ("warning", "Repeated titles")


def test_saved_lists_are_filtered_and_safe_in_a_spreadsheet(browser, show, site):
    show("pages?q=hyperlink")
    (row,) = browser.saved(".save")
    assert (row["url"], row["status"], row["title"]) == (f"{site.url}/a", "200", f"'{FORMULA}")
    show("findings?q=gone")
    rows = browser.saved(".save")
    assert [row["source"].removeprefix(site.url) for row in rows[8:]] == ["/p8", "/a"]


def test_a_full_url_finds_all_of_a_pages_findings_and_saves_only_those(browser, show, site):
    show(f"findings?q={site.url}/a")
    assert browser.texts(".headline .url") == ["/gone", "/lost", "/ab#x"]
    assert browser.texts(".lines li:first-child .url") == ["/a"] * 3
    assert browser.texts(".headline")[0].endswith("1 of 10 pages")
    assert [row["source"] for row in browser.saved(".save")] == [f"{site.url}/a"] * 3
    show(f"findings?group=source&q={site.url}/a")
    assert browser.texts(".headline") == ["/a 3 findings"]
    show(f"findings?group=source&q={site.url}/lost")
    assert browser.texts(".headline") == ["/a 1 of 3 findings"]


@pytest.mark.parametrize("check", ["copies", "no-h1", "broken-link"])
def test_a_saved_list_has_the_rows_of_the_audit_file(browser, show, reports, check):
    with (reports / "a.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["group"].startswith(check)]
    show(f"audit?check={check}")
    assert len(rows) > len({row["group"] for row in rows})
    assert browser.saved(".save") == rows


def test_a_search_in_one_long_entry_shows_and_saves_only_the_matches(browser, show, site):
    show("audit?check=no-h1&q=/p48")
    assert browser.texts(".headline") == [f"Throughout the site 9 of {2 * TWINS + 5} pages"]
    wanted = [f"{site.url}/p{n}" for n in (48, *range(480, 488))]
    assert [row["url"] for row in browser.saved(".save")] == wanted


def test_a_links_second_text_and_a_url_with_a_fragment_are_found(browser, show, site):
    for query, target in (("appendix", "/other"), ("to+/other", "/other"), ("/ab%23x", "/ab#x")):
        show(f"findings?q={query}")
        assert browser.texts(".headline .url") == [target]
    show(f"findings?q={site.url}/lost%23part")
    assert browser.texts(".headline .url") == ["/lost"]
    show(f"pages?q={site.url}/ab%23x")
    assert browser.texts("tbody .url") == ["/ab"]


def test_the_arrow_keys_scroll_a_pages_details(browser, show):
    show("pages")
    browser.click("tbody a", "/p1")
    browser.evaluate("document.querySelector('dialog').style.maxHeight = '200px'")
    browser.arrow_down()
    eventually(lambda: browser.evaluate("document.querySelector('article').scrollTop") > 0)


def test_the_hidden_host_matches_nothing(browser, show, site):
    for view in ("pages?", "findings?", "audit?check=titles&"):
        show(f"{view}q=127.0")
        assert "match" in browser.texts("[role=status]")[0]
    show(f"pages?q={site.url}/a")
    assert browser.texts("tbody .url") == ["/a", "/ab"]


def test_a_pages_details_have_its_faults_and_the_text_of_links_to_it(browser, show, site):
    show("pages?page=/a")
    assert browser.texts(".faults li")[0] == "warning Links with no text /ab"
    show("pages?page=/p487")
    assert browser.texts(".referrers li") == ["200 / Home “to /p487”"]
    show("pages?page=/ab")
    assert [(row["url"], row["text"]) for row in browser.saved("dialog .save")] == [
        (f"{site.url}/", "to /ab"),
        (f"{site.url}/a", "to /ab#x"),
    ]


def test_a_check_that_was_cut_short_counts_the_unchecked_links(browser, reports):
    browser.open(reports / "cut.html")
    # The pages but two, /a, /ab, the copies and /gone.
    assert f"{2 * TWINS + 3} linked URLs were not checked." in browser.texts("#completeness")[0]


def test_the_dialog_stays_for_a_drag_and_back_does_not_reopen_it(browser, show):
    def close(action):
        action()
        eventually(lambda: browser.evaluate("location.hash") == "#pages")
        assert not browser.texts("dialog")

    show("audit")
    browser.click("nav a", "Pages")
    browser.click("tbody a", "/p1")
    browser.drag(browser.centre("dialog h2"), (3, 200))
    assert browser.texts("dialog h2") == ["Twin 0"]
    browser.click("dialog .referrers a")
    close(lambda: browser.drag((3, 200), (3, 200)))
    browser.back()
    assert browser.evaluate("location.hash") == "#audit"
    show("pages?page=/a")
    browser.reload()
    close(lambda: browser.click("dialog button", "Close"))
