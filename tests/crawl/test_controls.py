"""A logged-in crawl requests no control, and still reaches what a member reads."""

import re

import pytest

from tests.support import extracted, facts_of, html, read_jsonl, redirect, reply, rows
from webcrawler import check_site, crawl_site
from webcrawler.config.options import Options
from webcrawler.config.plan import Plan
from webcrawler.crawl.controls import Controls
from webcrawler.model.page import Page

LOGIN = {"cookies": {"sid": "me"}, "ignore_robots": True}
PASSWORD = {"auth": ("me", "pw"), "ignore_robots": True}
NAMES = ["Ahorn", "Birke", "Eiche", "Linde", "Ulme"]
LAYOUTS = {
    "table": ("<table>{}</table>", "<tr><td>{}<td>{}</tr>"),
    "cards": ("<div>{}</div>", "<div><div>{}</div><div>{}</div></div>"),
    "list": ("<ul>{}</ul>", "<li>{} {}</li>"),
}
SVG = '<svg aria-label="Ondoa"><path d="M0 0"/></svg>'


def each(markup, count=5):
    """Repeat markup for some records, with `{n}`, `{name}` and `{slug}` filled in."""
    names = enumerate(NAMES[:count], 1)
    return [markup.format(n=n, name=name, slug=name.lower()) for n, name in names]


def listing(name, control, count=5, layout="table"):
    whole, row = LAYOUTS[layout]
    return whole.format("".join(each(row.format(name, control), count)))


def a(url, label):
    return f'<a href="{url}">{label}</a>'


def followed(pages, seed="/", credentials=LOGIN):
    """Crawl pages in memory. An `href` is a link to follow, and a `HREF` is one to leave alone."""
    origin, controls = "http://site.test", Controls(credentials is LOGIN, print)
    controls.add_seed(origin + seed)
    queue = [seed]
    for path in queue:
        markup = pages.get(path, "")
        plan = Plan.of(origin + path, Options.of("test", credentials))
        links = [origin + url for url in re.findall(r'href="(/[^"]*)"', markup, re.I)]
        page = Page(origin + path, links=links, facts=extracted(markup, plan))
        refused = set(controls.refused_on(page))
        for url in links:
            if url not in refused and url.removeprefix(origin) not in queue:
                queue.append(url.removeprefix(origin))
    return set(queue)


def assert_reads_only(pages, seed="/", credentials=LOGIN):
    wanted = {url for markup in pages.values() for url in re.findall(r'href="(/[^"]*)"', markup)}
    assert followed(pages, seed, credentials) == wanted | {seed}


def no(url, label, attributes=""):
    return f'<a HREF="{url}" {attributes}>{label}</a>'


CONTROLS = [
    ("/blog/post/{n}", "/blog/delete-post/{n}", "Delete post"),
    ("/news/{slug}", "/news/{slug}/delete", "Delete"),
    ("/kunden/{n}", "/kunden/{n}/loeschen", "Löschen"),
    ("/clients.php?id={n}", "/clients.php?action=supprimer&id={n}", "Supprimer"),
    ("/zapisi/{n}", "/zapisi/{n}/udalit", "Удалить"),
    ("/records/{n}", "/records/{n}/d", '<i class="fa fa-trash"></i>'),
    ("/records/{n}", "/records/{n}/d", SVG),
    # The vocabulary has no Swahili.
    ("/wateja/{n}", "/wateja/{n}/futa", "Futa"),
    ("/wateja/{n}", "/futa/{n}", "Futa {name}"),
    ("/mteja.php?id={n}", "/futa.php?id={n}", "Futa"),
    ("/m?kitendo=ona&k={n}", "/m?kitendo=futa&k={n}", "Futa"),
    ("/habari/{slug}", "/habari/{slug}/futa", "Futa"),
    ("/habari/{slug}", "/futa?k={n}", "Futa"),
    ("/habari/{slug}", "/futa/{slug}", "Futa"),
    ("/c?id={n}", "/c?id={n}&o=9", "Futa"),
    ("/r/{n}", "/r/{n}/kwa", "→"),
    ("/tickets/{n}", "/tickets/{n}/open", "Open"),
    ("/jobs/{n}", "/jobs/{n}/start", "Start"),
]


@pytest.mark.parametrize(("record", "control", "label"), CONTROLS)
def test_a_control_beside_each_record_is_left_alone(record, control, label):
    for layout in LAYOUTS:
        for count in (1, 2, 5):
            markup = listing(a(record, "{name}"), no(control, label), count, layout)
            assert_reads_only({"/": markup})


@pytest.mark.parametrize(("record", "control", "label"), CONTROLS)
def test_a_control_on_each_records_own_page_is_left_alone(record, control, label):
    pages = zip(each(record), each("<h1>{name}</h1>" + no(control, label)), strict=True)
    assert_reads_only({"/": listing(a(record, "{name}"), ""), **dict(pages)})


@pytest.mark.parametrize(
    "label", ["Details", "Read more", "Ansehen", "Подробнее", '<i class="bi bi-eye"></i>', "👁"]
)
def test_a_control_that_only_shows_is_followed(label):
    for layout in LAYOUTS:
        controls = a("/r/{n}/s", label) + no("/r/{n}/x", "Futa")
        assert_reads_only({"/": listing(a("/r/{n}", "{name}"), controls, layout=layout)})
        assert_reads_only({"/": listing("{name}", controls, layout=layout)})


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    "links",
    [
        a("/r/{n}", "Tazama"),
        a("/r/{n}", SVG),
        a("/r/{n}", "Tazama") + no("/r/{n}/futa", "Futa"),
        a("/habari/{slug}", "Soma zaidi") + a("/tag/miti", "miti") + a("/author/{n}", "Mw {n}"),
        no("/r/{n}/d", '<i class="fa fa-trash"></i>'),
        no("/r/{n}", "&times;"),
        no("/r/{n}/futa", "Futa"),
        no("/futa/{n}", "Futa"),
        no("/?kaldir={n}", "Kald&#305;r"),
    ],
)
def test_a_records_only_link_is_followed_unless_it_says_that_it_acts(links, layout):
    assert_reads_only({"/": listing("{name}", links, layout=layout)})


TITLES = {
    "/blog/how-to-delete-a-post": "How to delete a post",
    "/artikel/konto-loeschen": "Konto löschen",
    "/2024/05/delete-weeds": "Delete weeds",
    "/kalk-loeschen": "Kalk löschen",
    "/docs/sql/delete": "DELETE",
    "/wiki/Settings": "Settings",
    "/help/7/remove-stains": "Remove stains",
    "/new-york/7": "New York",
    "/artikel/brand-loeschen/8": "Brand löschen",
    "/artikel/saat/9": "Saat",
    "/bonn/10": "Bonn",
}
CHAPTERS = ["setup", "usage", "limits", "errors", "tuning", "credits"]
ORDERS = ["/account/close", "/cart/empty", "/api-key/regenerate", "/plan/downgrade", "/empty-cart"]
ORDERS += ["/billing/upgrade", "/account/delete_account.php", "/team/7/add/3", "/close-my-account"]
OFFER = "<section><h2>Moins {n}0 %</h2><ul>{}</ul>{}</section>".replace(
    "{}",
    "".join(f"<li>{a(f'/p/{x}-{{slug}}_{{n}}{len(x)}/', x + '{n}')}" for x in ("a", "bb", "ccc")),
    1,
).replace("{}", '<a class=btn href="/offres/promotion-{n}/">Profiter</a>')
SITES = {
    "titles with verbs": {"/": "".join(f"<li>{a(*title)}" for title in TITLES.items())},
    "a record called Delete": {"/": a("/a/1", "Create") + a("/a/2", "Delete") + a("/a/3", "Sow")},
    "pagers that are icons": {
        "/": a("/orodha", "Orodha") + a("/r/1", "Ahorn"),
        "/orodha": a("/orodha?uk=2", SVG),
        "/orodha?uk=2": a("/orodha?uk=3", SVG),
        "/r/1": a("/r/2", SVG) + a("/maandishi/mwisho", "»"),
        "/r/2": a("/r/3", SVG) + a("/maandishi/kati", '<i class="fa fa-chevron-right"></i>'),
    },
    "labels that hold the record's name or number": {
        "/": listing(a("/habari/{slug}", "{name}"), no("/futa?k={n}", "Futa {name}"))
        + listing(a("/r/{n}", "{name}"), no("/zima/{n}", "Zima #{n}"))
    },
    "a verb before the record's name, with no id": {
        "/": listing(a("/watu/{slug}", "{name}"), no("/futa/{slug}", "Futa: {name}"))
    },
    "an only link that is called what its listing is": {
        "/": a("/tickets", "Tickets"),
        "/tickets": listing("{name}", a("/ticket/{n}", "Ticket")),
    },
    "a link that spells its card's heading, beside the author's": {
        "/": listing("<h2>{name}</h2>", a("/habari/{slug}", "Soma") + a("/mw/asha", "Asha")),
    },
    "settings of several words, in the menu that signs out": {
        "/": f"<nav>{a('/new-posts', 'New posts')}{no('/account-settings', 'Account settings')}"
        f"{no('/x', 'Sign out')}</nav><nav>{a('/delivery-options', 'Delivery options')}</nav>"
    },
    "a toggle, which has two labels": {
        "/": f"<table><tr><td>{a('/u?i=1', 'Dan')}<td>{no('/st?i=1', 'Zima')}"
        f"<tr><td>{a('/u?i=2', 'Ron')}<td>{no('/st?i=2', 'Washa')}</table>"
    },
    "a control that comes before the name": {
        "/": listing(no("/futa/{n}", "Futa"), a("/r/{n}", "{name}"), count=1)
    },
    "a comment's only link": {
        "/": a("/habari/miti", "Miti"),
        "/habari/miti": listing("{name}", no("/maoni/{n}/ripoti", "Ripoti"), layout="cards"),
    },
    "a button in a section": {
        "/": a("/kikapu", "Kikapu"),
        "/kikapu": no("/kikapu/mwaga", "Mwaga kikapu", "class=btn"),
    },
    "parts of a record, and others with its number": {
        "/": a("/kozi/1", "Miti"),
        "/kozi/1": a("/kozi/1/somo/1", "Mwanzo")
        + a("/walimu/1", "Asha Juma")
        + a("/picha/1.jpg", "Picha")
        + a("/kozi/1?page=2", "Mbele"),
    },
    "a menu of things to create": {
        "/": f"<div class=dropdown>{no('/repo/create', 'a')}{no('/_new/main', 'b')}"
        f"{no('/hamisha', 'c')}</div>"
    },
    "pages that share a team's number": {
        "/": a("/team/5/wiki/miti", "Miti"),
        "/team/5/wiki/miti": a("/team/5/wiki/udongo", "Ardhi")
        + no("/team/5/wiki/miti/futa", "Futa"),
    },
    "a pager beside the record with its number": {
        "/": a("/r", "Rekodi"),
        "/r": listing(a("/r/{n}", "{name}"), "") + a("/r?uk=2", SVG) + a("/r/uk/3", "3"),
    },
    "an edit link beside a heading": {"/": f"<h2>Matumizi {no('/s/1/hariri', 'hariri')}</h2>"},
    "numbers in file names": {
        "/": listing(a("/m-{n}.html", "{name}"), no("/futa-{n}.html", "futa")),
    },
    "a language that every link carries": {
        "/": a("/habari?lang=sw", "Habari"),
        "/habari?lang=sw": a("/watu?lang=sw", "Watu") + no("/habari?lang=en", "Kiingereza"),
    },
    "a flag on the same page, spelt otherwise": {
        "/": a("/ubao/index.php", "Ubao"),
        "/ubao/index.php": no("/ubao/?karibu=0", "Funga") + a("/a", "A") + a("/b", "B"),
    },
    "namesakes": {"/": a("/news/africa", "Africa") + a("/travel/africa", "Africa")},
    "empty links stretched over cards": {
        "/": listing('<a class=stretched href="/habari/{slug}"></a>', "", layout="cards")
    },
    "an index by letter": {"/": a("/watu", "Watu"), "/watu": a("/watu?herufi=A", "A")},
    "chapters under a version": {
        "/": a("/tool/v2", "Manual") + a("/reports/2024", "2024"),
        "/tool/v2": "".join(a(f"/tool/v2/{name}", name) for name in CHAPTERS),
        "/reports/2024": f"<ul><li>{a('/reports/2024/spring', 'Spring')}</ul>",
    },
    "a menu that also signs out": {
        "/": f"<nav>{a('/miti', 'Miti')}{no('/x', 'Kirjaudu ulos')}{no('/y', 'Настройки')}</nav>"
    },
    "a user's menu": {
        "/": f"""<nav>{a("/miti", "Miti")}<div class=dropdown>{no("/wasifu", "Wasifu")}
        <form action=/logout><button>Toka</button></form></div></nav>"""
    },
    "an admin bar": {"/": f"<div id=admin-bar>{no('/ofisi', 'Ofisi')}</div>{a('/miti', 'Miti')}"},
    "icons alone": {"/": no("/a", SVG) + no("/b", "⚙") + no("/c", "<i class=icon-q></i>")},
    "an edit tab": {
        "/": a("/w/Miti", "Miti"),
        "/w/Miti": f"<nav><ul><li>{a('/w/Miti', 'Soma')}<li>{no('/w/Miti/hariri', 'Hariri')}</nav>",
    },
    "switches": {
        "/": a("/miti", "Miti") + no("/lang/sw", "Kiswahili") + no("/?theme=giza", "Giza"),
        "/miti": no("/miti?mtindo=gridi", "Gridi")
        + no("/weka?x=y&rudi=/miti", "Kubwa")
        + a("/miti?state=closed", "Zilizofungwa"),
    },
    "a script that acts on the record's own URL": {
        "/": listing(a("/r/{n}", "{name}"), no("/r/{n}", "Destroy", "data-method=delete"))
    },
    "a control that turns up again without its label": {
        "/": listing(a("/r/{n}", "{name}"), no("/r/{n}/futa", "Futa")) + no("/a", "⚙"),
        "/r/1": no("/r/2/futa", "hapa") + no("/a", "a") + '<iframe src="/r/9/futa"></iframe>',
        "/r/2": no("/r/9/futa", ""),
    },
    "a list's own name on each product's page": {
        "/": a("/p/spade_7/", "Spade"),
        "/p/spade_7/": no("/accounts/wishlists/k3j2h1/add/7/", "Printemps"),
    },
    "lone orders": {
        "/": "".join(no(url, "Hapa") for url in ORDERS)
        + no("/x", "Close my account")
        + a("/shop/close-ups", "Close-ups")
        + a("/projects/archive", "Archive")
        + a("/blog/empty-cart", "The empty cart")
        + a("/docs/keys/regenerate", "Regenerate")
        + a("/pricing/upgrade", "Upgrade")
    },
    "a download beside its document": {
        "/": listing(
            a("/attachments/{n}", "{name}"), a("/attachments/download/{n}/{slug}.txt", SVG)
        )
    },
    "offers of several products, each with one button": {
        "/": a("/offres/", "Offres") + "".join(each(OFFER, 3)),
        "/offres/": "".join(each(OFFER)),
    },
    "offers that no element sets apart": {
        "/": a("/offres/", "Offres"),
        "/offres/": "".join(
            each('<h2>{name}</h2><p><a class=btn href="/offres/{slug}/">Profiter</a></p>')
            + each("<p>" + no("/futa/{slug}/", "Futa", "class=btn"))
        ),
    },
    "a link that begins a heading": {"/": f"<h2>{a('/ubao/1', 'Miti')} » Mada mpya</h2>"},
    "a tool whose URL ends in a file's path": {
        "/": f"<div class=dropdown>{no('/r/_new/docs/a.md', 'a')}{no('/r/_weka/docs/a.md', 'b')}"
    },
    "a menu that shows or deletes": {
        "/": f"<div class=dropdown>{a('/r/1', 'View')}{no('/r/1/delete', 'b')}"
    },
    "icons of every make": {
        "/": no("/a", "<span class=material-icons>delete</span>")
        + no("/b", '<svg><use href="#icon-trash"/></svg> Hapa')
        + no("/c", "<img src=/icons/7.png>")
    },
    "switches in a path": {
        "/": no("/theme/dark", "Giza") + no("/weka/de", "Deutsch") + a("/nchi/de", "Ujerumani")
    },
    "a record's only link, beside its named controls": {
        "/": listing(
            "{name}", a("/r/{n}", "Tazama") + no("/x/{n}", "Delete") + no("/y/{n}", "Edit")
        )
    },
    "a page below this one, linked in a sentence": {
        "/": a("/shamba/udongo", "Udongo"),
        "/shamba/udongo": f"<p>{'Maneno mengi. ' * 5}{a('/shamba/udongo/maji', 'Maji')}</p>",
    },
    "offers to create, whose URLs don't say so": {
        "/": no("/issue?t=item", "Create New")
        + no("/user?t=item", "Add User")
        + a("/add-ons", "Add-ons")
        + a("/extras", "Add-ons")
        + a("/york", "New York")
    },
    "a toolbar as long as a table of contents": {
        "/": a("/w/Miti", "Miti"),
        "/w/Miti": "".join(no(f"/w/Miti/{name}", name) for name in NAMES)
        + no("/w/Miti/funga", "Funga", "data-method=post"),
    },
    "the editors of a repository that is named like a manual": {
        "/": no("/kim/docs/_new/main/", "Mpya") + a("/docs/_modules/delete.html", "Msimbo")
    },
    "a verb beside a name": {
        "/": no("/follow/kim", "Kim")
        + no("/users/lee/block", "Lee")
        + no("/messages/5/archive", "Hifadhi")
        + a("/2024/archive", "Mwaka")
        + a("/en/about/join", "Members")
        + a("/docs/users/add", "Adding")
    },
    "a document's own controls, and a manual's chapters": {
        "/": a("/kb/printer", "Printer") + a("/docs/sql", "SQL"),
        "/kb/printer": no("/kb/printer/delete", "Delete"),
        "/docs/sql": f"<ul><li>{a('/docs/sql/delete', 'Delete')}</ul>",
    },
    "files beside their records": {
        "/": listing(a("/r/{n}", "{name}"), a("/f/{n}.zip", "Pakua")),
        "/r/1": listing(a("/pata/{slug}.pdf", "{name}"), no("/futa/{slug}.pdf", "Futa")),
    },
    "a control whose only object is a name in its query": {
        "/": listing(a("/?ona={slug}", "{name}"), no("/?futa={slug}", "Futa"))
    },
    "any attribute that names a method": {
        "/": no("/a", "A", "up-method=POST") + '<a href="/b" data-payment-method=visa>B</a>'
    },
    "a doubtful link that a later page names": {
        "/": no("/r/7", SVG) + a("/miti", "Miti"),
        "/miti": f"<h2>{a('/r/7', 'Ahorn')}</h2>",
    },
}


@pytest.mark.parametrize("name", SITES)
def test_what_a_member_reads_is_told_from_the_rest(name):
    assert_reads_only(SITES[name])


def test_a_seed_in_a_back_office_opens_its_listings_but_not_their_controls():
    table = listing(a("/admin/r/{n}", "{name}"), no("/admin/r/{n}/futa", "Futa"))
    menu = a("/admin/orders", "Orders") + no("/admin/settings", "x") + no("/admin/r/new", "y")
    pager = a("/admin/edit.php?paged=2", "2") + no("/admin/edit.php?action=edit&p=1", "z")
    pages = {"/admin/edit.php": f"<div id=admin-menu>{menu}</div>{table}{pager}"}
    assert_reads_only(pages, "/admin/edit.php")
    assert followed({"/": a("/admin/orders", "Orders")}) == {"/"}


@pytest.mark.parametrize(
    ("markup", "offers"),
    [
        (a("/x", "ログアウト"), True),
        (a("/wyloguj", "Jan"), True),
        (a("/x", '<i class="fa fa-sign-out"></i>'), True),
        ("<form action=/x><input type=submit value=Выйти></form>", True),
        (a("/wiki/Logout", "Logout") + a("/x", "Войти"), False),
    ],
)
def test_an_offer_to_sign_out_is_seen_in_any_language(markup, offers):
    plan = Plan.of("http://site.test/", Options.of("test", LOGIN))
    assert extracted(markup, plan).offers_sign_out == offers


def test_a_card_may_link_to_the_home_page_of_another_site():
    icon = a("https://partner.test/", '<i class="icon-globe"></i>')
    card = f"<article><h3>Partner</h3>Since 1990 {icon}</article>"
    assert_reads_only({"/": card + a("/about", "About")})


def test_a_page_that_an_older_release_stored_keeps_its_verdicts():
    links = ["http://site.test/a", "http://site.test/b"]
    page = Page("http://site.test/", links=links, facts=facts_of(acting_links=links[:1]))
    assert list(Controls(True, print).refused_on(page)) == links[:1]


def test_the_result_is_the_same_at_any_number_of_workers_and_after_a_resume(serve, tmp_path):
    home = listing(a("/r/{n}", "{name}"), no("/r/{n}/futa", "Futa"))
    routes = {"/": home, "/r/4": a("/go", "Mbele"), "/go": redirect("/kunden/1/loeschen")}
    site = serve({**routes, "/r/5": '<iframe src="/r/9/futa"></iframe>'}, default="")
    state = {"state": tmp_path / "db"}
    assert len(list(crawl_site(site.url, max_pages=3, **state, **LOGIN))) == 3
    for options in ({"max_workers": 1}, {"max_workers": 8}, state):
        crawl = crawl_site(site.url, **options, **LOGIN)
        assert site.local(crawl) == ["/", *each("/r/{n}"), "/go"]
        assert crawl.summary.skipped == {"action": 7}
    assert set(site.paths) == {"/", *each("/r/{n}"), "/go"}


def test_the_links_of_a_very_long_page_are_judged_like_its_first(monkeypatch):
    monkeypatch.setattr("webcrawler.extract.neighbours.MOST_LINKS", 4)
    monkeypatch.setattr("webcrawler.extract.controls.MOST_LINKS", 4)
    table = listing(a("/r/{n}", "{name}"), no("/futa/{n}", "Futa"))
    assert_reads_only({"/": table + no("/x", "x")})


def test_a_redirect_is_not_followed_to_a_control_that_an_earlier_page_showed(serve):
    table = listing(a("/r/{n}", "{name}"), no("/r/{n}/futa", "Futa"), count=1)
    routes = {
        "/": a("/list", "List") + a("/go", "Go"),
        "/list": table,
        "/go": redirect("/r/8/futa"),
    }
    site = serve(routes, default="")
    list(crawl_site(site.url, **LOGIN))
    assert set(site.paths) == {"/", "/list", "/go", "/r/1"}


def test_a_seed_may_redirect_into_a_back_office(serve):
    site = serve({"/": redirect("/admin/"), "/admin/": a("/admin/orders", "Orders")}, default="")
    assert site.local(crawl_site(site.url, **LOGIN)) == ["/", "/admin/", "/admin/orders"]


BEHIND_A_PASSWORD = {
    "versions": {
        "/": listing("{n}.0", a("/v{n}/hati", "Documentation") + a("/v{n}/m", "Release notes"))
        + listing("{n}.0", a("/w/{n}/hati", "Hati") + a("/w/{n}/maelezo", "Maelezo"))
    },
    "chapters": {
        "/": a("/settings/", "Settings") + a("/admin/", "Admin") + a("/edit/", "Edit"),
        "/admin/": a("/admin/users/", "Users") + a("/a", "⚙"),
    },
    "links that are all labelled x": {
        "/": "".join(each(a("/p/{n}", "x"))),
        "/p/1": "".join(each(a("/p/1{n}", "x") + a("/p/1/{n}", "x"))),
    },
    "a script that deletes": {
        "/": listing(a("/zeigen.php?id={n}", "Zeigen"), no("/loeschen.php?id={n}", "Weg"))
    },
    "a word beside each record's own link": {
        "/": listing(a("/r.php?id={n}", "{name}"), no("/futa.php?id={n}", "Futa"))
        + listing(a("/s/{n}", "Tazama"), no("/s/{n}/futa", "Futa"))
    },
    "a token, which also shows a session": {
        "/": no("/a?csrf=1", "A") + no("/settings/", "B") + a("/b", "B")
    },
    "an offer to sign out on a later page": {
        "/": a("/b", "B"),
        "/b": no("/x", "Sign out") + no("/admin/", "C"),
    },
    "a word with its record's name": {
        "/": listing(a("/r/{n}", "{name}"), no("/futa/{n}", "Futa {name}"))
        + listing(a("/lugha/{slug}", "{name}"), a("/somo/{slug}", "Somo la {name}"))
    },
    "a version's chapters, and its control": {
        "/": listing(a("/{n}.0/", "{n}.0"), a("/{n}.0/mpya/", "Mpya") + no("/{n}.0/futa", "Futa"))
    },
    "a second link that quotes the name": {
        "/": listing(a("/r/{n}", "{name}"), a("/r/{n}", "Soma {name}"))
    },
    "a manual that only seems to show a session": {
        "/": '<meta name=csp-nonce content=a><ul><li><a HREF="/auth/logout.html">Logout</a></ul>'
        + no("/plan.pdf?token=1", "Plan")
        + a("/settings/", "Settings")
    },
    "a token in a meta element": {"/": "<meta name=csrf-token>" + no("/settings/", "B")},
    "an application's own way out": {
        "/": f"<ul><li>{no('/accounts/logout/', 'Logout')}</ul>" + no("/settings/", "B")
    },
    "a build's files": {
        "/": listing(
            a("/b/{n}/", "{name}"),
            a("/b/{n}/junit.xml", "JUnit")
            + a("/b/{n}/app.sha256", "Sum")
            + no("/b/{n}/futa", "Futa"),
        )
    },
    "a record's editor": {"/": no("/posts/5/edit", "A") + no("/doku.php?id=a&do=edit", "B")},
}


@pytest.mark.parametrize("name", BEHIND_A_PASSWORD)
def test_a_password_is_not_yet_a_session(name):
    assert_reads_only(BEHIND_A_PASSWORD[name], credentials=PASSWORD)


def shop(serve, answer):
    """No rule knows "Weka", which is on each product's page, under another id."""
    link = "<nav><ul><li><a href=/orodha/{slug}x>Weka</a></ul></nav>"
    pages = dict(zip(each("/p/{slug}"), each("<h1>{name}</h1>" + link), strict=True))
    routes = {"/": listing(a("/p/{slug}", "{name}"), ""), "/webcrawlernosuchpage": reply("", 404)}
    return serve(routes | pages | {"/kikapu": "<h1>Kikapu</h1>"}, default=answer)


@pytest.mark.parametrize(
    ("answer", "requests"),
    [
        (redirect("/p/ahorn"), 1),
        (redirect("/?done=1"), 1),
        (redirect("/kikapu"), 2),
        (reply("", 204), 1),
        ('<meta http-equiv=refresh content="2; url=/">Sawa. <a href=/>Rudi</a>', 1),
        ("<p>Una uhakika?<form method=post><button>Ndiyo</button></form>", 1),
        ("<p>Mti mzuri.<form method=post><button>Nunua</button></form>", 5),
        ("<form method=post>Hakuna arifa.</form>", 5),
        (redirect("/p/ahorn", 301), 5),
    ],
)
def test_the_first_link_of_a_pattern_goes_alone(serve, tmp_path, answer, requests):
    def sent():
        return len({path for path in site.paths if path.startswith("/orodha")})

    site = shop(serve, answer)
    crawl = crawl_site(site.url, max_workers=1, **LOGIN)
    alone = rows(crawl)
    assert (sent(), "/orodha/" in " ".join(crawl.summary.notes)) == (requests, requests < 5)
    assert rows(crawl_site(site.url, max_workers=16, **LOGIN)) == alone
    for limit in (4, 7, None):
        resumed = rows(crawl_site(site.url, state=tmp_path / "db", max_pages=limit, **LOGIN))
    assert (resumed, sent()) == (alone, requests)


def test_a_first_link_that_fails_does_not_clear_the_rest(serve):
    site = shop(serve, redirect("/"))
    site.routes["/orodha/ahornx"] = reply("", 404)
    list(crawl_site(site.url, **LOGIN))
    assert {x for x in site.paths if "orodha" in x} == {"/orodha/ahornx", "/orodha/birkex"}


def test_a_lone_link_with_a_verb_and_a_noun_is_left_alone_unless_it_is_a_title():
    acting = "/remove-avatar", "/profil/bild-loeschen", "/me/clear-recent-searches"
    titles = "/blog/remove-stains", "/mar-del-plata", "/remove-a-stain-from-wool"
    links = [no(x, f"A{n}") for n, x in enumerate(acting)] + [a(x, x[-4:]) for x in titles]
    assert_reads_only({"/": "".join(links) + f"<h3>{a('/shop/clear-coat', 'Clear coat')}</h3>"})


def test_a_link_that_does_not_repeat_is_not_named(serve):
    routes = {"/": a("/w/bahati", "Bahati"), "/w/bahati": redirect("/")}
    crawl = crawl_site(serve(routes).url, **LOGIN)
    assert (len(list(crawl)), crawl.summary.notes) == (2, [])


def test_skipped_says_why(serve, cli):
    site = shop(serve, redirect("/"))
    site.routes["/"] += html("/logout", "/admin/", "/a" * 40) + no("/x", "⚙")
    cli("crawl", site.url, "--header=Cookie: sid=me", "--skipped=s.jsonl")
    details = {x["url"].removeprefix(site.url)[:9]: x["detail"] for x in read_jsonl("s.jsonl")}
    assert (
        details.items()
        >= {
            "/logout": "it signs out",
            "/admin/": "it leads into a back office",
            "/a/a/a/a/": "its URL is too long, or repeats itself",
            "/x": "its label or icon names an editor or settings",
            "/orodha/b": "the first link like it only redirected back, or asked to confirm",
        }.items()
    )


def test_check_counts_what_it_skipped_and_passes_only_what_it_saw(serve, cli):
    site = serve({"/": html("/logout"), "/a": html("/a/dead")}, default=None)
    command = "check", site.url, "--header=Cookie: sid=me"
    assert (cli(*command).status, len(check_site(site.url, **LOGIN).unverified)) == (0, 1)
    site.routes["/"] += html("/settings/", "/admin/")
    status, _, err = cli(*command)
    assert (status, "2 URLs may change something" in err) == (3, True)
    site.routes |= {"/settings/": "", "/admin/": html("/dead"), "/": html("/settings/", "/admin/")}
    assert [x.target for x in check_site(site.url, **PASSWORD).broken] == [f"{site.url}/dead"]


def test_the_summary_names_the_way_past_nofollow(serve, cli):
    site = serve({"/admin/": "<meta name=robots content=NONE,NOARCHIVE>" + html("users/")})
    assert "--ignore-robots" in cli("crawl", f"{site.url}/admin/", "--header=Cookie: sid=me").err


@pytest.mark.parametrize("is_there", [False, True])
def test_the_state_file_of_a_crawl_with_credentials_is_private(serve, tmp_path, is_there):
    site, state = serve({"/": html("/a"), "/a": "Your key is 123"}), tmp_path / "db"
    if is_there:
        list(crawl_site(site.url, state=state))
    for _ in crawl_site(site.url, state=state, refresh=True, **PASSWORD):
        modes = {path.name: path.stat().st_mode & 0o777 for path in tmp_path.iterdir()}
    assert modes == dict.fromkeys(["db", "db-wal", "db-shm", "db-lock"], 0o600)
