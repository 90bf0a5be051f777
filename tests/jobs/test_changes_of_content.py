"""Which differences are a page's own, and which the template's."""

import sqlite3
import sys
from contextlib import closing
from zlib import crc32

import pytest

from tests.support import reply
from webcrawler import crawl_site
from webcrawler.extract.markup import unpacked
from webcrawler.jobs.changes import compare
from webcrawler.jobs.changes.edits import Edit
from webcrawler.jobs.changes.template import own_edits
from webcrawler.read.layout import Part
from webcrawler.read.regions import Role

PAGES = range(6)
LINKS = "".join(f"<a href=/{n}>{n}</a> " for n in PAGES)


@pytest.fixture
def recrawl(serve, tmp_path):
    """Take a function from a page's number and the crawl's, 0 or 1, to the page."""

    def run(page, as_released=False):
        site, state = serve(), str(tmp_path / "db")
        for crawl in (0, 1):
            site.routes |= {f"/{n}": reply(f"\ufeff{page(n, crawl)}{LINKS}") for n in PAGES}
            list(crawl_site(f"{site.url}/0", state=state, refresh=True, exclude=["/x"]))
            if as_released and not crawl:
                with closing(sqlite3.connect(state)) as database, database:
                    forget = "extraction = 2, facts = json_remove(facts, '$.markup')"
                    database.execute(f"UPDATE fetches SET {forget}")
        result = compare(state)
        return {int(x.url[-1]): x.differences for x in result.changes}, result

    return run


def noise(n, crawl):
    return f"{crc32(f'{n} {crawl}'.encode()):08x}"


def word(n, crawl):
    return noise(n, crawl).translate(str.maketrans("0123456789abcdef", "абвгдежзиклмнопр"))


TEMPLATES = {
    "a new sidebar": lambda n, c: "<div><p>Neu hier<p><a href=/x>Mehr</a></div>" * c,
    "a time": lambda n, c: f"<p>Erzeugt um 1{c}:0{n}:11 in 0.0{n}{c} s",
    "a token": lambda n, c: f"<p>{noise(n, c)}9 <a href=/x{n}?t=1{noise(n, c)}>x</a>",
    "a trail": lambda n, c: f"<div class=breadcrumbs>Путь: <a href=/{n}>{word(n, c)}</a></div>",
    "a random aside": lambda n, c: f"<aside>{word(n, c)} <a href=/x{noise(n, c)}>x</a></aside>",
    "one footer's date": lambda n, c: f"<footer>3 {'mai' if c and n else 'juin'} 202{n}</footer>",
    "a footer's version": lambda n, c: f"<footer>Wiki 1.2{c}, load 0.{n}{c}</footer>",
    "seconds in words": lambda n, c: f"<p>Erzeugt in 0.{n}{c} Sekunden",
    "one page's pager": lambda n, c: "<nav><a href=/x>Next</a></nav>" * (c and n == 3),
}


@pytest.mark.parametrize("name", TEMPLATES)
def test_the_template_changes_no_page_and_hides_no_edit(recrawl, name):
    def page(n, crawl):
        middle = "Es ist z. B. neu." if crawl and n == 2 else "Es ist <b>alt</b>."
        return f"<p>Seite {n} beginnt. {middle} Ende gut.</p>{TEMPLATES[name](n, crawl)}<hr>"

    changes, result = recrawl(page)
    assert changes == {2: {"text": (["Es ist alt."], ["Es ist z. B. neu."])}}
    assert result.template_pages > 0


def test_edits_that_look_like_the_templates_are_still_told(recrawl):
    versions = [
        ("<main>古い文です。同じです。</main>", "<main>新しい文です。同じです。</main>"),
        ("<main><p>One.<p>Two.</main>", "<main><p>Two.<p>One.</main>"),
        ("<main>Hat</main><aside>In stock</aside>", "<main>Hat</main><aside>Sold out</aside>"),
        ("<table><tr><td>Tea<td>3<tr><td>Jam<td>4", "<table><tr><td>Tea<td>3<tr><td>Jam<td>5"),
        ("<ol><li>A<li>B</ol>", "<ol><li>New<li>A<li>B</ol>"),
        ("<a href=/x?nonce=1>a</a><p>A b", "<a href=/x?nonce=2>a</a><p>A<p>b"),
    ]
    changes, _ = recrawl(lambda n, c: f"{versions[n][c]}</table><footer>{c}</footer>")
    assert {n: found["text"] for n, found in changes.items()} == {
        0: (["古い文です。"], ["新しい文です。"]),
        1: (["Two."], ["Two."]),
        2: (["In stock"], ["Sold out"]),
        3: (["Jam 4"], ["Jam 5"]),
        4: ([], ["New"]),
    }


def test_a_new_price_on_every_page_is_a_change_of_each(recrawl):
    changes, _ = recrawl(lambda n, c: f"<p>Preis: {n + 10 * c} €</p>")
    assert list(changes) == list(PAGES)


def test_only_the_links_of_the_content_count(recrawl):
    def page(n, crawl):
        own = "/x-new" if crawl and n == 1 else "/x-old"
        return f"<main><a href={own}>a</a></main><aside><a href=/x{n}{crawl}>b</a></aside><p>"

    changes, _ = recrawl(page)
    assert list(changes) == [1]
    assert [[url[-6:] for url in side] for side in changes[1]["links"]] == [["/x-old"], ["/x-new"]]


@pytest.mark.parametrize("name", ["a new sidebar", "a trail"])
def test_a_crawl_without_markup_lists_every_page_that_differs_and_says_so(recrawl, name):
    def page(n, crawl):
        sentences = [f"The {word(n, k)} is sentence {k}." for k in range(8)]
        sentences[4] += " Another one has come." * (crawl and n == 2)
        return f"<header>{TEMPLATES[name](n, crawl)}.</header><main>{' '.join(sentences)}</main><p>"

    changes, result = recrawl(page, as_released=True)
    assert ([found["text"] for found in changes.values()], result.unsure) == ([(None, None)] * 6, 6)


def test_a_terminal_shows_the_sentences_and_the_template_once(recrawl, cli, monkeypatch):
    words = "Old", "New\x1b"
    recrawl(lambda n, c: f"<p>{words[c and n == 1]}.<footer>Day {c}</footer>")
    assert cli("changes", "db").out.count("\n") == 1
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    _, out, err = cli("changes", "db")
    assert out.splitlines()[1:] == ["  - Old.", "  + New\ufffd."]
    assert "template changed on 6 pages:\n  - Day 0 (6 pages)\n  + Day 1 (6 pages)" in err


def test_a_report_finds_near_copies_in_the_kept_markup(serve, cli, tmp_path):
    text = " ".join(f"The {word(0, k)} is sentence {k}." for k in range(30))
    site = serve({"/": f"{text}<a href=/a>a</a>", "/a": f"<title>A</title>{text} And one more."})
    cli("crawl", site.url, "--audit=live.jsonl")
    cli("crawl", site.url, "--state=db")
    cli("export", "db", "--audit=stored.jsonl")
    live, stored = ((tmp_path / f"{x}.jsonl").read_text("utf-8") for x in ("live", "stored"))
    assert (stored, "near" in live.lower()) == (live, True)


def test_a_dropped_part_of_the_heading_is_no_change(recrawl, tmp_path):
    recrawl(lambda n, c: f"<h1>{word(n, c * (n == 2))} <span>{n + c}</span></h1>")
    assert [x.url[-1] for x in compare(str(tmp_path / "db"), drop=["span"]).changes] == ["2"]


def test_a_session_keeps_a_title_that_is_only_a_date(serve, tmp_path):
    dated = "<b title='Nov 3, 2026 at 3:04 pm'>a</b>"
    site = serve({"/": f"{dated}<b title='2026-11-03 1a2b3c4d'>b</b>"})
    (page,) = crawl_site(site.url, state=tmp_path / "db", headers={"Authorization": "Bearer a"})
    assert unpacked(page.facts.markup) == f"{dated}<b>b</b>"


def test_the_kept_markup_holds_no_secret_of_a_session(serve, tmp_path):
    body = "<meta name=t content=KEY><body data-t='a>KEY' class=c><script>KEY</script><!--KEY-->"
    site = serve({"/": f"{body}<input value=KEY>Text"})
    (page,) = crawl_site(site.url, state=tmp_path / "db", headers={"Authorization": "Bearer a"})
    assert unpacked(page.facts.markup) == "<body class=c>Text"


def product(n, aside="", price=10, more=""):
    text = f"<h1>Spade {word(n, 0)}</h1><p>£{price}</p>{more}"
    return f"<main>{text}</main><aside>{aside}</aside><footer>Shop"


def test_the_same_edit_outside_the_content_of_two_pages_is_theirs(recrawl):
    changes, _ = recrawl(lambda n, c: product(n, "Sold out" if c and n < 2 else "In stock"))
    assert changes == {n: {"text": (["In stock"], ["Sold out"])} for n in (0, 1)}


@pytest.mark.parametrize(
    "page",
    [
        lambda n, c: product(n, price=10 + 2 * c),
        lambda n, c: product(n, aside=f"{10 + 2 * c} CHF"),
        lambda n, c: f"<p>Trainer: {word(n, c)}</p>",
        lambda n, c: product(n, more=f"<p>Closes on 2031-0{n + 1}-1{c} at 1{c}:30"),
        lambda n, c: f"<p>{10 + c} Euro",
        lambda n, c: f"<p>{5 + c}.50 second hand",
        lambda n, c: f"<footer>Rs. {500 + c}</footer>",
    ],
    ids=["one price", "in an aside", "a name", "a date", "a word", "no seconds", "in a footer"],
)
def test_every_page_may_be_edited_at_once(recrawl, page):
    assert list(recrawl(page)[0]) == list(PAGES)


@pytest.mark.parametrize(
    "time", ['<a title="0{}.12.2026 10:02">{}</a>', "<time datetime=202{}>{}</time>"]
)
def test_a_relative_time_is_no_edit_until_its_date_changes(recrawl, time):
    def page(n, crawl):
        when = time.format(1 + (crawl and n == 4), f"{n + crawl} Tagen")
        return product(n, more=f"<p>Vor {when} hinzugefügt.")

    assert list(recrawl(page)[0]) == [4]


def test_a_date_in_the_markup_hides_only_what_may_have_aged(recrawl):
    versions = [
        ("<b title='1 de septiembre de 2026'>hace {}</b>", "un día", "un mes"),
        ("<b title='11/3/26, 10:02 AM'>{}</b>", "3d", "4d"),
        ("<time datetime=2026-12-01>{}, 10:00</time>", "Heute", "Gestern"),
        ("<time datetime=2026-12-01>1 May, {}</time>", "10:00", "14:00"),
        ("<b title='2026-12-01 10:02'>{}</b>", "Open", "Closed"),
        ("<b title='2026-12-01 10:02'>{}</b>", "£3", "£4"),
    ]
    assert list(recrawl(lambda n, c: versions[n][0].format(versions[n][1 + c]))[0]) == [3, 4, 5]


def test_a_tab_and_struck_text_are_compared_but_nothing_else_that_is_hidden(recrawl):
    versions = [
        ("<div role=tabpanel hidden>pip", "<div role=tabpanel hidden>uv"),
        ("<div>Concert", "<div><del>Concert</del>"),
        ("<div role=tabpanel hidden id=a>pip", "<div role=tabpanel id=b>pip"),
        ("<div><s>£5</s><p hidden>a", "<div><s>£5</s><p hidden>b"),
    ]
    changes, _ = recrawl(lambda n, c: f"{versions[min(n, 3)][c]}</div>")
    assert {n: found["text"] for n, found in changes.items()} == {
        0: (["pip"], ["uv"]),
        1: (["Concert"], ["~~Concert~~"]),
    }


def test_a_box_that_always_differs_hides_no_edit_to_the_next(recrawl):
    def page(n, crawl):
        stock = "Sold out" if crawl and n == 1 else "In stock"
        return f"<aside>{word(n, crawl)}</aside>{product(n, stock)}"

    assert recrawl(page)[0] == {1: {"text": (["In stock"], ["Sold out"])}}


@pytest.mark.parametrize("box", ["<div class=widget><h3>Box</h3><p>{}</p></div>", "<p>{}</p>"])
def test_a_widget_that_rotates_hides_no_edit_in_its_sidebar(recrawl, box):
    def page(n, crawl):
        tips = [word(n + k, crawl) for k in range(2 + (n + crawl) % 2)]
        stock = "Sold out" if crawl and n == 1 else "In stock"
        return product(n, "".join(map(box.format, [stock, *tips])))

    assert recrawl(page)[0] == {1: {"text": (["In stock"], ["Sold out"])}}


def test_a_short_text_directly_in_a_sidebar_is_judged_apart_too(recrawl):
    def page(n, crawl):
        return product(n, f"{'売切' if crawl and n == 1 else '在庫'}<p>{word(n, crawl)}")

    assert recrawl(page)[0] == {1: {"text": (["在庫"], ["売切"])}}


def test_a_mark_may_move_between_empty_cells(recrawl):
    versions = [
        ("<td>✓<td>", "<td>&nbsp;<td>✓"),
        ("<td><i class=tick></i><td>", "<td><td><i class=tick></i>"),
        ("<td>✓<td>", "<td><b>✓</b><td>&nbsp;<tr><td><td>"),
    ]
    changes, _ = recrawl(lambda n, c: f"<table><tr><td>Yoga{versions[min(n, 2)][c]}</table>")
    assert {n: found["text"] for n, found in changes.items()} == {
        0: (["Yoga ✓ |"], ["Yoga | ✓"]),
        1: (["Yoga [image] |"], ["Yoga | [image]"]),
    }


def test_a_price_may_be_in_several_blocks_but_a_count_is_none(recrawl):
    def page(n, crawl):
        aside = f"<div><p>{10 + crawl}</p><p>zł</p></div><div><p>Hits</p><p>{crawl}</p></div>"
        return product(n, aside, more=f"<div>$</div><div>5</div><div>{90 + crawl}</div>")

    text = ["$ 5 90", "10 zł"], ["$ 5 91", "11 zł"]
    assert recrawl(page)[0] == {n: {"text": text} for n in PAGES}


def test_a_comment_under_its_authors_link_is_no_card(recrawl):
    comment = "<article><h4><a href=/{}>Member</a></h4><p>{}</p></article>".format

    def page(n, crawl):
        more = {1: comment(0, "It caught fire."), 2: comment(0, "The start of its text…")}
        return product(n, more=comment(5, "Fine.") + more.get(n, "") * crawl)

    assert recrawl(page)[0] == {1: {"text": ([], ["It caught fire."])}}


@pytest.mark.parametrize("had, has, is_edit", [(3, 3, True), (0, 15, True), (15, 15, False)])
def test_a_box_on_a_minority_of_pages_is_the_templates_only_if_many_had_it(had, has, is_edit):
    box, urls = Part(Role.ASIDE, "aside 1"), [f"http://site/{n}" for n in range(40)]
    edits = {url: [Edit(True, word(url, 1), box)] for url in urls[:has]}
    assert any(own_edits(edits, urls, {box: had}).values()) == is_edit


def test_what_the_last_release_did_not_read_is_no_change(serve, tmp_path):
    state, page = str(tmp_path / "db"), "<link rel=next href=/b><h1></h1><h1>Kale</h1>"
    site = serve({"/": page, "/b": "Leek", "/c": "Pea"})
    list(crawl_site([site.url, f"{site.url}/b", f"{site.url}/c"], state=state))
    with closing(sqlite3.connect(state)) as database, database:
        forget = "extraction = 3, links = '[]', facts = json_set(facts, '$.seo.h1', NULL)"
        database.execute(f"UPDATE fetches SET {forget}")
    site.routes["/b"] = "<a href=/c>Leek</a>"
    list(crawl_site([site.url, f"{site.url}/b", f"{site.url}/c"], state=state, refresh=True))
    assert [(x.url[-1], *x.differences) for x in compare(state).changes] == [("b", "links")]


def test_a_title_that_says_more_than_a_date_hides_no_edit(recrawl):
    link = "<a title='Notes on the release of 01.12.2026 for users'>Version {}</a>"
    assert list(recrawl(lambda n, c: product(n, more=link.format(c * (n == 1))))[0]) == [1]


def cards(numbers, edited=None):
    card = "<li><a href=/{0}><img src=/{0}.jpg></a><h3><a href=/{0}>Spade {0}</a></h3><p>£{1}"
    return "<ul>" + "".join(card.format(n, 10 + (n == edited)) for n in numbers) + "</ul>"


def test_cards_of_other_pages_are_no_edits_but_a_listing_shows_its_own(recrawl):
    def page(n, crawl):
        edited = 2 if crawl else None
        if n == 5:
            return f"<main><h1>All</h1>{cards(range(5), edited)}</main><footer>"
        seen = [x for x in (2, (n + 1 + crawl) % 5) if x != n]
        return product(n, price=10 + (n == edited), more=cards(dict.fromkeys(seen), edited))

    assert list(recrawl(page)[0]) == [2, 5]


def test_drop_leaves_out_what_the_user_knows_to_be_noise(recrawl, cli):
    counter = "<p class=views>Seen {}{} times <a href=/x{}>x</a></p>"
    recrawl(lambda n, c: product(n, price=10 + (c and n == 3), more=counter.format(n, c, c + n)))
    assert cli("changes", "db").out.count("\n") == 6
    assert cli("changes", "db", "--drop=.views").out.rpartition("/")[2:] == ("3\n",)
    assert cli("changes", "db", "--drop=.views").out.count("\n") == 1
    assert cli("changes", "db", "--drop=>>").status == 2


@pytest.mark.parametrize("option", ["--main=article", "--drop=.views"])
def test_the_crawls_own_selectors_count_too(serve, cli, option):
    site = serve()
    for views in (1, 2):
        site.routes["/"] = f"<article>Kale</article><p class=views>Seen {views} times"
        cli("crawl", site.url, "--state=db", "--refresh", option)
    assert cli("changes", "db").out == ""


def test_a_class_that_only_contains_the_word_sidebar_is_none(recrawl):
    page = "<div id=main class=nosidebar><h2>Ticket</h2><p>{}</div><div class=menu>".format
    assert list(recrawl(lambda n, c: page(word(n, c * (n < 4))))[0]) == [0, 1, 2, 3]


def test_a_pager_that_follows_the_session_is_no_edit(recrawl):
    pager = "<div class='next-prev-links contextual'><a href=/x{0}>«</a> | {0}/180 | Weiter</div>"
    assert recrawl(lambda n, c: product(n, more=pager.format(n + c) * (n < 2 + c)))[0] == {}


@pytest.mark.parametrize(
    "before, after, is_edit",
    [
        ("Fällig in 40 Tagen (09.02.2027)", "Fällig in 38 Tagen (09.02.2027)", False),
        ("December 28, 2026: 3 days late", "December 28, 2026: 5 days late", False),
        ("30.12.2026 (seit 1 Tag)", "30.12.2026 (seit 3 Tagen)", False),
        ("2027-01-01 (due in 1 day)", "2027-01-01 (1 day late)", False),
        ("2027-01-05 (due in 5 days)", "2027-01-05 (on hold, 3 days)", True),
        ("Heute", "31.12.2026", False),
        ("Fällig in 40 Tagen (09.02.2027)", "Fällig in 40 Tagen (11.02.2027)", True),
        ("On 09.02.2027, for 5 days", "On 09.02.2027, for 3 days", True),
        ("09.02.2027: 12 seats left", "09.02.2027: 10 seats left", True),
        ("Ships in 5 days", "Ships in 3 days", True),
        ("Heute", "05.01.2027", True),
        ("Unknown", "31.12.2026", True),
    ],
)
def test_the_passing_of_two_days_is_no_edit(serve, tmp_path, before, after, is_edit):
    site, state = serve(), str(tmp_path / "db")
    for text, day in (before, "31 Dec 2026"), (after, "02 Jan 2027"):
        site.routes["/"] = reply(f"\ufeff<h1>Job</h1><p>{text}", Date=f"{day} 13:00:00 GMT")
        list(crawl_site(site.url, state=state, refresh=True))
    assert len(compare(state).changes) == is_edit


def test_a_sorted_view_is_named_only_for_what_its_list_does_not_show(serve, tmp_path):
    state = str(tmp_path / "db")
    site, views = serve(), ["/", "/?sort=size", "/?sort=name", "/?folder=2"]
    links = "".join(f"<a href={view}>view</a>" for view in views)
    for crawl in (0, 1):
        for n, view in enumerate(views):
            more = "<p>b.txt is new" * (crawl and view == "/?sort=name")
            site.routes[view] = f"<p>a.txt, fetched {crawl * (n + 1)} times{more}<p>{links}"
        list(crawl_site(site.url, state=state, refresh=True))
    named = {x.url.removeprefix(site.url) for x in compare(state).changes}
    assert named == set(views) - {"/?sort=size"}
