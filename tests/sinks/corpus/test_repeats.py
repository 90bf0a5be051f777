"""Each thing once: what `--indexable` leaves out by its sentences, in every output alike."""

import json
from pathlib import Path

import pytest

from tests.support import read_jsonl
from webcrawler import crawl_site, search_site

TOOLS = ["Spade", "Rake", "Hoe", "Fork", "Sieve", "Shears"]
NOINDEX = "<meta name=robots content=noindex>"


def page(title, body, head=""):
    return f"<title>{title} | Shed</title>{head}<main><h1>{title}</h1>{body}</main>"


def about(name):
    return f"<p>The {name} is forged in a small workshop. Oil the {name} before the winter comes."


def product(name, title=None, more=""):
    price = f"<p>£{len(name)}.{ord(name[0])}<p>In stock"
    return page(title or name, price + about(name) + more)


def entries(names, text=about, href="/p/{}"):
    entry = "<article><h2><a href={}>{}</a></h2><time>2024-03-05</time>{}</article>"
    return "".join(entry.format(href.format(name), name, text(name)) for name in names)


def cards(names):
    card = "<li><a href=/p/{0}><img src=/{0}.png alt='Photo of {0}'></a><h3><a href=/p/{0}>{0}</a>"
    return "<ul>" + "".join(f"{card.format(x)}</h3><p>£4.50<p>In stock" for x in names) + "</ul>"


def items(date=""):
    return "<ul>" + "".join(f"<li>{date} <a href=/p/{x}>{x}</a>" for x in TOOLS) + "</ul>"


PRODUCTS = {f"/p/{name}": product(name) for name in TOOLS}
FORM = "<h2>Your review</h2><form><label>Stars</label><textarea></textarea></form>"
SHARED = "<p>This shirt is woven from flax that grew beside the mill."


@pytest.fixture
def crawl(serve, cli):
    """Crawl these pages, which come before the products. Return those of them in the corpus."""

    def run(routes, *options):
        routes = routes | {path: x for path, x in PRODUCTS.items() if path not in routes}
        menu = "".join(f"<a href='{path}'>more</a>" for path in routes)
        run.site = serve({"/": f"<nav>{menu}</nav>{page('Shed', '<p>Welcome.')}", **routes})
        outputs = "--chunks=c.jsonl", "--markdown-dir=md", "--llms-txt=llms.txt", "--state=s.db"
        run.result = cli("crawl", run.site.url, *outputs, *options)
        urls = {chunk["url"].partition("#")[0] for chunk in read_jsonl("c.jsonl")}
        assert urls == {json.loads(x.read_text().split("\n")[1][5:]) for x in Path().rglob("*.md")}
        assert Path("llms.txt").read_text().count("\n- ") == len(urls)
        assert urls == {x.url.partition("#")[0] for x in search_site("s.db", "shed", 100)}
        paths = {url.removeprefix(run.site.url) for url in urls}
        assert paths >= {"/", *PRODUCTS}
        return paths - {"/", *PRODUCTS}

    return run


REPEATS = {
    "archives of whole posts": {"/2024": page("2024", entries(TOOLS))},
    "an archive of one post, with a part of its name": {
        "/p/Spade": product("Spade", "A good spade"),
        "/tag": page("Spade", entries(["A good spade"], lambda _: about("Spade"), "/p/Spade")),
    },
    "teasers that are cut short": {
        "/news": page("News", entries(TOOLS, lambda name: f"{about(name)[:-20]} […]"))
    },
    "teasers that quote descriptions": {
        "/p/Hoe": "<meta name=description content='All about hoeing.'>" + product("Hoe"),
        "/news": page("News", entries(["Hoe"], lambda _: "<p>All about hoeing.")),
    },
    "dated titles": {"/all": page("All", items("2024-03-05"))},
    "categories of cards": {
        f"/c/{n}": page(f"Aisle {n}", f"<p>Showing 1 to {n} of {n} results.{cards(TOOLS[:n])}")
        for n in (1, 3, 6)
    },
    "each product with a form": {f"/p/{x}/review": product(x, more=FORM) for x in TOOLS},
    "the same, named after it": {f"/r?p={x}": product(x, f"Review: {x}", FORM) for x in TOOLS},
    "a twin that comes first": {"/p/Hoe?from=home": product("Hoe")},
    "a book on one page": {"/print": "<title>Shed</title>" + "".join(map(product, TOOLS))},
    "the same, which says noindex": {"/print": page("Shed", entries(TOOLS), NOINDEX)},
}


@pytest.mark.parametrize("options", [[], ["--plain-links"]])
@pytest.mark.parametrize("kind", REPEATS)
def test_a_page_whose_text_is_on_others_is_left_out(crawl, kind, options):
    assert crawl(REPEATS[kind], "--indexable", *options) == set()
    assert "Left out" in crawl.result.err


OWN = {
    "a changelog with linked headings": {
        "/log": page("Changes", entries(TOOLS, lambda x: f"<p>The {x} now has an ash handle."))
    },
    "a changelog of a few words": {
        "/log": page("Changes", entries(TOOLS, lambda x: f"<ul><li>New {x}</ul>"))
    },
    "a category with an introduction": {
        "/c": page("Digging", f"<p>Dig when the soil is neither wet nor frozen.{cards(TOOLS)}")
    },
    "products with one description": {f"/{x}": page(f"{x} shirt", SHARED) for x in "ABCD"},
    "the same, with prices and cards": {
        f"/{x}": page(f"{x} shirt", f"<p>£9.00{SHARED}{cards(TOOLS)}") for x in "ABCD"
    },
    "a model and its larger one": {
        "/s": page("Shirt", f"{SHARED}<p>Chest: 90 cm"),
        "/xl": page("Shirt XL", f"{SHARED}<p>Chest: 120 cm"),
    },
    "tables that differ in numbers": {
        f"/t/{n}": page("Buses", f"{SHARED}<table><tr><th>From<th>To<tr><td>9:1{n}<td>10</table>")
        for n in range(4)
    },
    "a picture above cards": {
        "/x": page("Dawn", f"<p><img src=/d.png><h2>More</h2>{cards(TOOLS)}")
    },
    "a page of contents": {"/toc": page("Spade and others", items())},
    "labels alone": {"/contact": page("Contact", "<p>1 Mill Lane<p>0123 456")},
}


@pytest.mark.parametrize("kind", OWN)
def test_a_page_with_something_of_its_own_stays(crawl, kind):
    assert crawl(OWN[kind], "--indexable") == set(OWN[kind])


def test_lists_of_other_shapes_give_way_to_their_posts(crawl):
    def each(shape, names=TOOLS):
        return "".join(shape.format(x, about(x)) for x in names)

    more = "<p><a href=/p/{0}>{0}</a>{1} <a href=/p/{0}#more>Continue reading {0}</a>"
    notes = {f"/n/{x}": page("Notes", about(f"old {x}")) for x in TOOLS[:3]}
    posts = {f"/b/{x}": page(f"Yard {x}", about(f"new {x}")) for x in TOOLS[:2]}
    front = entries([f"Yard {x}" for x in TOOLS[:2]], lambda x: about(f"new {x[5:]}"), "'/{}'")
    lists = {
        "/items": page("Latest", f"<ul>{each('<li><a href=/p/{0}>{0}</a>{1}')}</ul>"),
        "/more": page("News", each(more) + "<p>Page 1 of 3"),
        "/stream": page("Stream", each("{1}<p><a href=/p/{0}>Permalink</a>")),
        "/notes": page("Notes", "".join(about(f"old {x}") for x in TOOLS[:3])),
        "/b/": page("Yard", front),
    }
    assert crawl(notes | posts | lists, "--indexable") == {*notes, *posts}


def test_posts_outlast_many_archives_with_plainer_urls(crawl):
    names = [f"Spade {x}" for x in ("care", "sizes")]
    posts = {f"/b/1/{x[6:]}": page(x, about(x) + cards(TOOLS[1:2] * (len(x) % 2))) for x in names}
    archives = {f"/{n}": page(f"Year {n}", entries(names, href="'/{}'")) for n in range(3)}
    assert crawl(posts | archives, "--indexable") == set(posts)


def test_variants_stay_and_forms_go_with_their_note(crawl):
    note = "<p>We read every review before it is shown here."
    forms = {f"/r/{x}": product(x, f"Review: {x}", note) for x in TOOLS}
    notices = {f"/recall/{x}": page(f"Recall: {x}", SHARED) for x in TOOLS[:3]}
    variants = {"/p/red-hoe": product("Hoe", "Hoe, red")} | {
        f"/v/{x}{colour}": page(f"{x} shirt", f"{about(x)}<p>Colour: {colour}")
        for x in "ABC"
        for colour in ("red", "blue")
    }
    assert crawl(forms | notices | variants, "--indexable") == {*variants, "/recall/Spade"}


def test_a_print_view_never_displaces_its_article(serve, tmp_path):
    routes = {"/": "".join(f"<a href={x}>more</a>" for x in ("/print1", "/a/b/1", "/a/b/2"))}
    site = serve(routes)
    routes |= {
        "/a/b/1": page("One", about("one")),
        "/print1": page("One", f"{about('one')}<hr><p>Quelle: {site.url}/a/b/1<p>2024-03-05"),
        "/a/b/2": f"<nav><a href=/print2>Print</a></nav>{page('Two', about('two'))}",
        "/print2": page("Two", f"{about('two')}<p>Druckansicht"),
    }
    list(crawl_site(site.url, indexable=True, chunks=tmp_path / "c.jsonl"))
    paths = {x["url"].removeprefix(site.url) for x in read_jsonl(tmp_path / "c.jsonl")}
    assert paths - {"/", "/print2"} == {"/a/b/1", "/a/b/2"}


def test_a_list_stays_only_for_words_of_its_own(crawl):
    def table(text):
        rows = "".join(f"<tr><td><a href=/p/{x}>{x}</a><td>{text(x)}" for x in TOOLS)
        return f"<table><tr><th>Tool<th>Summary{rows}</table>"

    log = "<li>2024-03-05 <a href=/p/{0}>{0}</a> now comes with a handle of ash."
    own = {
        "/picks": page("Picks", entries(TOOLS, lambda x: f"<p>My {x} was fine, but then...")),
        "/log": page("Changes", f"<ul>{''.join(map(log.format, TOOLS))}</ul>"),
        "/advice": page("Advice", table(lambda x: f"Never leave a {x} out in the rain.")),
        "/weights": page("Weights", table(lambda x: f"{len(x)}00 g")),
    }
    teasers = {
        "/whole": page("All", table(lambda x: about(x)[3:])),
        "/cut": page("Some", table(lambda x: f"{about(x)[3:35]}…")),
    }
    assert crawl(own | teasers, "--indexable") == set(own)


def test_a_page_stays_though_others_quote_parts_of_it(crawl):
    quotes = {f"/q/{x}": page(f"Said of {x}", about(f"old {x}")) for x in TOOLS[:2]}
    essay = page("Essay", "".join(about(f"old {x}") for x in TOOLS[:3]))
    assert "/essay" in crawl(quotes | {"/essay": essay}, "--indexable")


def test_a_sentence_that_only_repeats_have_stays_once(crawl):
    intro = "<p>Dig when the soil is neither wet nor frozen."
    routes = {f"/c{x}": page("Digging", intro + cards(TOOLS[len(x) // 3 :])) for x in ("?p=2", "")}
    assert crawl(routes, "--indexable") == {"/c"}


def test_without_indexable_a_page_ranks_above_those_that_repeat_it(crawl):
    routes = {"/tag": page("Winter oil", entries(TOOLS)), **REPEATS["the same, which says noindex"]}
    assert crawl(routes) == set(routes)
    for name in TOOLS:
        assert search_site("s.db", f"oil {name} winter")[0].url == f"{crawl.site.url}/p/{name}"


def test_repeats_are_pruned_however_many_and_search_follows_the_last_run(crawl, cli):
    routes = {f"/tag/{n}": page(f"Tag {n}", entries(TOOLS)) for n in range(12)}
    assert crawl(routes) == set(routes)
    again = "crawl", crawl.site.url, "--state=s.db", "--indexable"
    assert cli(*again, "--markdown-dir=md", "--prune").status == 0
    assert len(list(Path().rglob("*.md"))) == len(search_site("s.db", "shed", 100)) == 7
    assert cli(*again, "--chunks=-").out.count("\n") == 7


def test_a_page_has_the_chunks_that_are_written_for_it(serve, tmp_path):
    site = serve({"/": page("Tools", "".join(f"<h2 id={x}>{x}</h2>{about(x)}" for x in TOOLS))})
    list(crawl_site(site.url, chunks=tmp_path / "c.jsonl", chunk_size=100))
    [home] = crawl_site(site.url, chunk_size=100)
    assert home.chunks == read_jsonl(tmp_path / "c.jsonl")
    assert home.chunks[-1]["url"] == f"{site.url}/#Shears"


@pytest.mark.parametrize("path", ["/tag", "/tag?of[]=tools", "/tag_(tools)"])
def test_a_repeat_leaves_each_list_however_that_spells_its_url(crawl, path):
    assert not crawl({path: page("Tag", entries(TOOLS))}, "--indexable", "-omap.xml")
    assert "/tag" not in Path("map.xml").read_text()
