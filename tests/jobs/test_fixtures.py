import pytest

from webcrawler import crawl_fixture

PAGES = {
    "/": "<a href='café#x'></a><iframe src=/frame></iframe><a href='http://[oops'></a><a href=/b>",
    "/café": "<table><tr><td><a href=/d></a></td><a href=/c></a></table><a href=/missing>",
    "/b": "<a href=/><a href=/e>",
    **dict.fromkeys(["/c", "/d", "/e", "/frame"], ""),
}


def test_breadth_first_in_source_order_over_the_keys():
    assert crawl_fixture(PAGES, "/") == ["/", "/café", "/b", "/d", "/c", "/e"]
    assert crawl_fixture(PAGES, "/", 2) == ["/", "/café"]


def test_the_default_limit_is_ten():
    assert len(crawl_fixture({str(n): f"<a href={n + 1}>" for n in range(20)}, "0")) == 10


@pytest.mark.parametrize(
    "arguments", [("/nowhere",), ("/", 0), ("/", True), ("/", 1.0), ("/", None)]
)
def test_bad_arguments(arguments):
    with pytest.raises(ValueError, match=r"start|max_pages"):
        crawl_fixture(PAGES, *arguments)
