"""Fields, items, and the rows as dicts, CSV and Parquet."""

import csv
import sys

import pandas
import pyarrow.parquet
import pytest

from tests.support import html, read_jsonl
from webcrawler import crawl_site
from webcrawler.sinks import parquet

CARDS = """
<a class=card href=/1><h2>Kettle</h2><i class=price>-8.5</i><b>new</b><b>red</b></a>
<a class=card href=/2><h2>=1+1</h2></a>
<a class=card href=/3><i class=price>3</i></a>"""
FIELDS = ["name=h2", "price=.price", "tags[]=b", "link=:scope@href"]
FLAGS = ["--item=.card", *(f"--field={rule}" for rule in FIELDS)]
RECORDS = [
    {"name": "Kettle", "price": "-8.5", "tags": ["new", "red"], "link": "/1"},
    {"name": "=1+1", "price": None, "tags": [], "link": "/2"},
    {"name": None, "price": "3", "tags": [], "link": "/3"},
]


def read_parquet(path):
    return pyarrow.parquet.read_table(path).to_pylist()


def test_a_missing_field_is_null_and_shifts_nothing(serve):
    first, *others = crawl_site(serve({"/": CARDS}).url, item=".card", fields=FIELDS)
    assert first.items == first.as_dict()["items"] == RECORDS
    assert [page.items for page in others] == [[], [], []]


def test_the_three_formats_agree_also_from_a_state(serve, cli, tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "GROUP_ROWS", 2)
    site = serve({"/": CARDS})
    expected = [{"url": f"{site.url}/", **record} for record in RECORDS]
    assert cli("crawl", site.url, *FLAGS, "--items=a.jsonl", "--state=db").status == 0
    assert cli("crawl", site.url, *FLAGS, "--items=a.csv", "--state=db").status == 0
    assert cli("export", "db", "--items=a.parquet").status == 0
    assert read_jsonl(tmp_path / "a.jsonl") == read_parquet("a.parquet") == expected
    assert pyarrow.parquet.read_metadata("a.parquet").num_row_groups == 2
    assert [row[1:3] for row in csv.reader((tmp_path / "a.csv").read_text().splitlines())] == [
        ["name", "price"],
        ["Kettle", "-8.5"],
        ["'=1+1", ""],
        ["", "3"],
    ]


def test_a_field_called_url_keeps_its_name(serve, tmp_path):
    site, path = serve({"/": "<p><a href=#x>"}), tmp_path / "a.jsonl"
    list(crawl_site(site.url, item="p", fields="url=a@href", items=path))
    assert read_jsonl(path) == [{"page_url": f"{site.url}/", "url": "#x"}]


@pytest.mark.parametrize("options", [{}, {"fields": FIELDS}, {"fields": FIELDS, "item": ".card"}])
def test_as_dict_jsonl_and_parquet_hold_the_same(serve, cli, tmp_path, options):
    site = serve({"/": html(title="Shop", body=CARDS)})
    flags = FLAGS[("item" not in options) :] if options else []
    extras = ["--extra=links", "--extra=markdown"]
    assert cli("crawl", site.url, "-oa.jsonl", "-oa.parquet", *extras, *flags).status == 0
    dicts = [p.as_dict() for p in crawl_site(site.url, extras=["links", "markdown"], **options)]
    assert dicts == read_jsonl(tmp_path / "a.jsonl") == read_parquet("a.parquet")
    assert list(pandas.DataFrame(dicts)["status"]) == [200, 404, 404, 404]


def test_without_pyarrow_nothing_is_fetched(serve, cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    site = serve({"/": CARDS})
    for flags in (["-oa.parquet"], [*FLAGS, "--items=a.parquet"]):
        status, _, err = cli("crawl", site.url, *flags)
        assert (status, "parquet" in err.partition("webcrawler[")[2], site.log) == (2, True, [])


@pytest.mark.parametrize(
    ("inner", "text"),
    [
        ("Plot 4<br>12 Mill Lane<p>Open", "Plot 4 12 Mill Lane Open"),
        ("<table><tr><td>1<td>2</table>3", "1 2 3"),
        ("un<b>believ</b>able<!-- no --><script>no</script>", "unbelievable"),
        ("a\n<p>b</p>\n c", "a\nb\n c"),
    ],
)
def test_words_stay_apart_and_whole(serve, inner, text):
    (page,) = crawl_site(serve({"/": f"<div>{inner}</div>"}).url, fields="text=div")
    assert page.fields["text"] == text


def test_a_field_that_never_matches_is_mentioned(serve, cli):
    site = serve({"/": "<table><tr><td>1</table>"})
    err = cli("crawl", site.url, "--field=t=table > thead > tr", "--field=cell=td").err
    assert "The field 't' (table > thead > tr) matched on no page." in err
    assert "'cell'" not in err


@pytest.mark.parametrize("selector", ["p", ".a", "p.a", ".A", "P", "svg", "b.a.b", ".a-b", "x"])
def test_a_field_selects_what_the_soup_does(serve, selector):
    body = "<P class='a b'>1<b class='b\ta'>2</b><p class=A>3<svg class=a-b>4</svg><x:p class=a>5"
    (page,) = crawl_site(serve({"/": body}).url, fields={"all[]": selector})
    found = ["".join(text.split()) for text in page.fields["all"]]
    assert found == [tag.get_text() for tag in page.soup.select(selector)]


@pytest.mark.parametrize(
    ("text", "cell"), [("-8.5", "-8.5"), ("+1,200", "+1,200"), ("-1+1", "'-1+1")]
)
def test_a_plain_number_in_a_field_is_no_formula(serve, cli, text, cell):
    out = cli("crawl", serve({"/": f"<p>{text}"}).url, "--field=n=p", "--format=csv").out
    assert next(csv.DictReader(out.splitlines()))["field.n"] == cell
