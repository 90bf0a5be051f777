import pyarrow.parquet
import pytest

from tests.support import read_jsonl
from webcrawler import crawl_site

SHOP = """<h1>Pots</h1><template id=t><li class=card>Fake</template><ul>
<li class=card data-id=1><a href="/1?utm_source=list">Kettle</a> <b>1.299,50 €</b> new
<li class=card data-id=2><a href=/2>Pan<br>lid</a> <b>24<sup>95</sup></b></ul>
<table><tr><th>Code<td> K-1 </table><svg viewBox=0></svg><!--note--><nav><a href=/next>Next</a>"""


@pytest.fixture
def shop(serve):
    return serve({"/": SHOP})


@pytest.mark.parametrize(
    ("rule", "value"),
    [
        ('x=//th[.="Code"]/../td', "K-1"),
        ("x=//li/@data-id", "1"),
        ("x=//li/text()", "new"),
        ("x[]=//li/a", ["Kettle", "Pan lid"]),
        ("x[]:number=//li/b", [1299.5, 24.95]),
        ("x:number=(substring-after(//td, '-'))", 1),
        ("x=(count(//li))", 2),
        ("x=(number(//h1))", None),
        ("x=(//h1 = 'Pans')", False),
        ("x=(string(//h2))", None),
        ("x=//h2", None),
        ("x=//comment()", "note"),
        ("x=svg@viewBox", "0"),
        ("x=template@id", "t"),
    ],
)
def test_a_field(shop, rule, value):
    (page,) = crawl_site(shop.url, fields=rule, max_depth=0)
    assert page.fields == {"x": value}


@pytest.mark.parametrize("item", [".card", "//li[@class='card']", "//li/@data-id"])
@pytest.mark.parametrize(
    "selectors", [("a", ":scope@data-id", "b", "a"), ("./a", "./@data-id", ".//b", "./a/@href")]
)
def test_css_and_xpath_mix_and_a_url_joins_with_its_row(shop, item, selectors):
    fields = dict(zip(["name", "id", "price:number", "link:url"], selectors, strict=True))
    page, one, two, _ = crawl_site(shop.url, item=item, fields=fields | {"list": "//h1"})
    assert page.items == [
        {"name": "Kettle", "id": "1", "price": 1299.5, "link": one.url, "list": "Pots"},
        {"name": "Pan lid", "id": "2", "price": 24.95, "link": two.url, "list": "Pots"},
    ]


@pytest.mark.parametrize("start", ["", "\ufeff\ufeff", "<div>" * 600])
def test_css_finds_the_right_element_in_any_tree(serve, start):
    site = serve({"/": f"{start}<title>T</title><template></template><b>1</b><i>2</i>"})
    (page,) = crawl_site(site.url, fields=["a=title", "b=b", "c=i", "d=//i"])
    assert page.fields == {"a": "T", "b": "1", "c": "2", "d": "2"}


@pytest.mark.parametrize(
    "follow", ["//nav", "//a[.='Next']", "//nav/a/@href", "(concat('/ne', 'xt'))"]
)
def test_follow_takes_xpath(shop, follow):
    assert [page.url for page in crawl_site(shop.url, follow=follow)][1:] == [f"{shop.url}/next"]


def test_xpath_values_keep_their_types_through_a_state(shop, cli):
    fields = ["--field=n=(count(.//b))", "--field=new=(contains(., 'new'))", "--field=i=./@data-id"]
    cli("crawl", shop.url, "--item=//li", *fields, "--state=db")
    assert cli("export", "db", "--items=a.parquet").status == 0
    table = pyarrow.parquet.read_table("a.parquet", columns=["n", "new", "i"])
    assert table.to_pydict() == {"n": [1, 1], "new": [True, False], "i": ["1", "2"]}


@pytest.mark.parametrize(
    ("flag", "cause"),
    [
        ("--field=x=//p[", "expected a node test"),
        ("--field=x=//p[@a and contians(., 'a')]", "unknown function 'contians'"),
        ("--follow=//a[$x]", "variable"),
        ("--follow=(count(//a))", "must select nodes"),
        ("--item=(string(//p))", "must select nodes"),
        ("--field=x=count(//tr)", "write '(count(//tr))'"),
        ("--field=x=h1::text", "write 'h1'"),
        ("--field=x=::text", "write ':scope'"),
        ("--field=x=a::attr(href)", "write 'a@href'"),
        ("--follow=a.next::attr(href)", "write 'a.next'"),
    ],
)
def test_a_broken_selector_is_refused_before_the_crawl(shop, cli, flag, cause):
    status, _, err = cli("crawl", shop.url, "--field=y=p", flag)
    assert (status, shop.log) == (2, [])
    assert cause in err


@pytest.mark.parametrize(
    ("flags", "is_told"),
    [
        ([], True),
        (["-oa.txt", "--skipped=s.csv"], True),
        (["-oa.csv"], False),
        (["--format=jsonl"], False),
    ],
)
def test_fields_that_go_nowhere_are_mentioned(shop, cli, flags, is_told):
    assert ("add -o FILE" in cli("crawl", shop.url, "--field=x=h1", *flags).err) == is_told


def test_a_url_resolves_against_the_page(serve):
    hrefs = ["kettle?a=1#price", "//x.test/é", "mailto:a@x.test", "javascript:go()", "http://[", ""]
    site = serve({"/": "<base href=/shop/>" + "".join(f"<a href='{x}'>Buy</a>" for x in hrefs)})
    fields = {"all[]:url": "a@href", "first:url": "a", "og:title": "a", "og:url:url": "link@href"}
    (page,) = crawl_site(site.url, fields=fields, max_depth=0)
    kettle = f"{site.url}/shop/kettle?a=1#price"
    assert page.fields == {
        "all": [kettle, "http://x.test/%C3%A9", "mailto:a@x.test", None, None, None],
        "first": kettle,
        "og:title": "Buy",
        "og:url": None,
    }


def test_numbers_stay_numbers_in_every_format_and_from_a_state(serve, cli, tmp_path):
    site = serve({"/": "<p><b>-1.299,50 €</b><i>1</i><i>none</i><p><b>Sold out</b>"})
    flags = ["--item=p", "--field=price:number=b", "--field=sizes[]:number=i"]
    state, url = tmp_path / "crawl.db", f"{site.url}/"
    cli("crawl", url, *flags, f"--state={state}", f"--items={tmp_path}/items.jsonl")
    for ending in ("parquet", "csv"):
        cli("export", str(state), f"--items={tmp_path}/items.{ending}")
    expected = [
        {"url": url, "price": -1299.5, "sizes": [1, None]},
        {"url": url, "price": None, "sizes": []},
    ]
    assert read_jsonl(tmp_path / "items.jsonl") == expected
    assert pyarrow.parquet.read_table(tmp_path / "items.parquet").to_pylist() == expected
    assert f"{url},-1299.5," in (tmp_path / "items.csv").read_text()
