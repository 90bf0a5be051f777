"""What a `Page` offers to the caller's loop."""

import copy
import pickle

import pandas
import pytest

from webcrawler import Page, crawl_site

HTML = "<h1> Pots </h1><ul><li><a href=/1>Pan<br>lid</a><li>Kettle</ul><template><li>No</template>"
PAGE = Page("http://x.test/", 200, html=HTML)


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("//li", ["Pan lid", "Kettle"]),
        ("//a/@href", ["/1"]),
        ("//h1/text()", [" Pots "]),
        ("//h2", []),
        ("string(//h1)", " Pots "),
        ("count(//li)", 2.0),
        ("boolean(//h2)", False),
        ("//li[last()-count(a) = 2 and (a or not (b))][. != 'f(']/child::text()", ["Kettle"]),
        ("count(//li) div (1) + count(//div)", 2.0),
    ],
)
def test_xpath_gives_plain_values(expression, value):
    assert repr(PAGE.xpath(expression)) == repr(value)
    assert pickle.loads(pickle.dumps(PAGE.xpath(expression))) == value


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("", "expected"),
        ("//li[", "expected a node test"),
        ("//h2[nope()]", "unknown function"),
        ("//h2[contains(.)]", "contains"),
        ("count(1)", "node-set"),
        ("//x:y", "prefix"),
    ],
)
def test_a_broken_xpath_raises_with_its_cause(expression, cause):
    with pytest.raises(ValueError, match=f"not an XPath expression: .*{cause}"):
        PAGE.xpath(expression)


def test_a_page_without_html_is_empty_to_xpath():
    redirect = Page("http://x.test/", 301)
    assert (redirect.xpath("//a"), redirect.xpath("string(//h1)")) == ([], "")


def test_it_reads_as_a_mapping_of_its_row():
    assert (PAGE.get("url"), PAGE.get("html"), PAGE.get("nope", 1)) == (PAGE.url, None, 1)
    assert dict(PAGE) == dict(zip(PAGE.keys(), PAGE.values(), strict=True)) == PAGE.as_dict()


def test_replace_forgets_what_was_made_from_the_old_html():
    assert (PAGE.soup.h1.text, PAGE.xpath("//h1")) == (" Pots ", ["Pots"])
    new = PAGE.replace(html="<h1>Pans</h1>")
    assert (new.soup.h1.text, new.xpath("//h1")) == ("Pans", ["Pans"])
    assert (new.status, PAGE.html) == (200, HTML)


def test_a_mistyped_change_is_refused_and_a_page_never_changes():
    with pytest.raises(TypeError, match="titel"):
        PAGE.replace(titel="x")
    with pytest.raises(AttributeError, match="replace"):
        PAGE.title = "x"


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_crawled_page_can_be_pickled_and_copied(serve, clone):
    (page,) = crawl_site(serve({"/": HTML}).url, item="li", fields="a=:scope", max_depth=0)
    assert (page.soup.a.text, page.xpath("count(//a)")) == ("Panlid", 1)
    twin = clone(page)
    assert (twin, dict(twin), twin.markdown) == (page, dict(page), page.markdown)
    assert (twin.soup.a.text, twin.headers["Content-Type"]) == (
        "Panlid",
        page.headers["content-type"],
    )
    assert clone(page.items) == [{"a": "Pan lid"}, {"a": "Kettle"}]


def test_a_data_frame_of_a_scrape_has_its_items(serve):
    frame = pandas.DataFrame(crawl_site(serve({"/": HTML}).url, item="li", fields="a=:scope"))
    assert frame["items"].tolist() == [[{"a": "Pan lid"}, {"a": "Kettle"}], []]
