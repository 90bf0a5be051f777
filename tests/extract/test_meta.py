import csv
import json

import pytest

from tests.support import extracted, html, read_jsonl, reply
from webcrawler.config.options import Options
from webcrawler.config.plan import Plan

PLAN = Plan(["http://x.test/a/b"], Options()).extracting("meta", "structured")
NAMES = ("author", "published", "modified", "site_name", "image")
CONTEXT = {"@context": "https://schema.org"}


def script(value):
    text = value if isinstance(value, str) else json.dumps(value)
    return f'<script type="application/ld+json">{text}</script>'


def meta(markup):
    return {name: x for name, x in vars(extracted(markup, PLAN)).items() if name in NAMES}


def test_a_graph_is_followed_by_its_ids():
    article = {"@type": "BlogPosting", "author": [{"@id": "#a"}, "Bo &amp; Co"], "image": "i.png"}
    article |= {"datePublished": "2024-03-05T10:00:00Z", "dateModified": "2024-04-01"}
    people = {"@type": "Person", "@id": "#a", "name": "山田 花子"}
    graph = [article, people, {"@type": "WebSite", "name": "Plots"}]
    assert meta(script(CONTEXT | {"@graph": graph}) + '<meta name="author" content="Other">') == {
        "author": "山田 花子, Bo & Co",
        "published": "2024-03-05T10:00:00Z",
        "modified": "2024-04-01",
        "site_name": "Plots",
        "image": "http://x.test/a/i.png",
    }


@pytest.mark.parametrize(
    ("markup", "author"),
    [
        ('<meta name="DC.creator" content="Ann Lee">', "Ann Lee"),
        ('<meta property="article:author" content="https://x.test/ann">', None),
        ('<a rel="author" href="/u">Иван Петров</a>', "Иван Петров"),
        ('<p class="byline">Von <b>Jörg Maß</b></p>', "Jörg Maß"),
        ("<h1>T</h1><p>By Ann Lee | News</p>", "Ann Lee"),
        (
            script([{"type": "Article", "author": {"id": "#a"}}, {"id": "#a", "name": "Ann Lee"}]),
            "Ann Lee",
        ),
        ("<h1>T</h1><p>Sort by: Price</p><p>By Monday it had rained.</p>", None),
        ('<h1>T</h1><ol class="comments"><li><a rel="author">Ann</a></ol>', None),
        (script({"@type": "Product", "review": {"@type": "Review", "author": "Ann"}}), None),
        (
            '<meta name=author content=Plots><meta property="og:site_name" content=Plots>'
            '<span class="author">Ann</span>',
            "Ann",
        ),
    ],
)
def test_author(markup, author):
    assert meta(markup).get("author") == author


@pytest.mark.parametrize(
    ("markup", "published", "modified"),
    [
        ('<meta name="date" content="Tue, 05 Mar 2024 10:00:00 GMT">', "2024-03-05", None),
        ('<time datetime="2024-03-05 10:00+01:00">x</time>', "2024-03-05T10:00:00+01:00", None),
        ('<time class="updated" datetime="2024-03-05">x</time>', None, "2024-03-05"),
        ("<h1>T</h1><p>2024年3月5日</p>", "2024-03-05", None),
        ('<p class="date">5. März 2024</p>', "2024-03-05", None),
        ('<html lang="en-US"><p class="date">03/05/2024</p>', "2024-03-05", None),
        ('<html lang="fr"><p class="date">05/03/2024</p>', "2024-03-05", None),
        ('<meta name="date" content="0001-01-01T00:00:00Z"><p class="meta">v1.2.10', None, None),
        ('<li><h2><a href="/p">Post</a></h2><time datetime="2024-03-05">x</time>', None, None),
        ("<footer>Zuletzt aktualisiert: 2024/03/05</footer>", None, "2024-03-05"),
        ("<h1>T</h1><div>Zuletzt geändert: 2024/03/05 09:30</div>", None, "2024-03-05"),
        ("<footer>© 2024</footer>", None, None),
    ],
)
def test_dates(markup, published, modified):
    assert (meta(markup).get("published"), meta(markup).get("modified")) == (published, modified)


@pytest.mark.parametrize(
    ("markup", "items"),
    [
        (script('{"@graph": [{"@type": ["https://schema.org/Book"]}]}'), [{"@type": "Book"}]),
        (script('<!-- {"@type": "A", "b": "x\n//y,]",}; -->'), [{"@type": "A", "b": "x\n//y,]"}]),
        (script('{"a": NaN, "b": "\\ud800"}'), [{"a": None, "b": "\ufffd"}]),
        (script("{broken") + script("[" * 5000) + script('{"@type": "A"}'), [{"@type": "A"}]),
        (script({"@context": "https://other.test", "@type": "A"}), []),
        (
            script({"@graph": [{"type": "schema:Book", "id": "#b", "author": {"type": "Person"}}]}),
            [{"@type": "Book", "@id": "#b", "author": {"@type": "Person"}}],
        ),
        (script({"@type": "Car", "type": "van"}), [{"@type": "Car", "type": "van"}]),
        (
            script({"@context": ["https://schema.org", {"type": "@type"}], "type": "A"}),
            [{"@context": ["https://schema.org", {"type": "@type"}], "@type": "A"}],
        ),
        *(
            (
                f"<body itemscope {outer}><main itemprop=a itemscope><b itemprop=b>x</b>"
                "<p itemprop=c itemscope itemtype=https://schema.org/Product><i itemprop=name>Kale",
                [{"@type": "Product", "name": "Kale"}],
            )
            for outer in ("", "itemtype=https://other.test/Page")
        ),
        (
            '<div itemscope itemtype="http://schema.org/Product"><a itemprop="url" href="c"></a>'
            '<p itemprop="offers" itemscope itemtype="https://schema.org/Offer">'
            '<b itemprop="price"> 3 </b></div>',
            [
                {
                    "@type": "Product",
                    "url": "http://x.test/a/c",
                    "offers": {"@type": "Offer", "price": "3"},
                }
            ],
        ),
        (
            '<p itemprop="offers" itemscope itemtype="//schema.org/Offer">'
            '<b itemprop="price" content="3.5">3,50 €</b><i itemprop="name">Kale<script>x</script>',
            [{"@type": "Offer", "price": "3.5", "name": "Kale"}],
        ),
    ],
)
def test_structured(markup, items):
    assert extracted(markup, PLAN).structured == [CONTEXT | item for item in items]


def test_both_extras_reach_every_table_through_a_state_file(serve, cli):
    parquet = pytest.importorskip("pyarrow.parquet")
    item = CONTEXT | {"@type": "Article", "author": "Ann", "wordCount": 3}
    site = serve({"/": html("/i", body=script(item)), "/i": reply(type="image/png")})
    cli("crawl", site.url, "--extra", "meta", "--extra", "structured", "--state", "s.db")
    cli("export", "s.db", "-o", "o.jsonl", "-o", "o.csv", "-o", "o.parquet")
    rows = read_jsonl("o.jsonl")
    assert [(x["author"], x["structured"]) for x in rows] == [("Ann", [item]), (None, [])]
    with open("o.csv", newline="") as file:
        assert [json.loads(row["structured"]) for row in csv.DictReader(file)] == [[item], []]
    cells = parquet.read_table("o.parquet")["structured"].to_pylist()
    assert [list(map(json.loads, cell)) for cell in cells] == [[item], []]


def test_a_state_file_without_them_is_refused_rather_than_read_as_empty(serve, cli):
    site = serve({"/": html()})
    cli("crawl", site.url, "--state", "s.db")
    for command in ["export", "s.db"], ["crawl", site.url, "--state", "s.db", "--refresh"]:
        assert "crawled without --extra meta" in cli(*command, "--extra", "meta").err
