import html

import pytest
import turbohtml
from ada_url import join_url
from bs4 import BeautifulSoup
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import reply
from webcrawler import check_site, crawl_site, extract_links
from webcrawler.model.urls import clean
from webcrawler.read.dom import Dom
from webcrawler.read.resolver import Resolver

BASE = "http://x.test/a/b/page?q"


def local(markup):
    return [link.removeprefix("http://x.test") for link in extract_links(markup, BASE)]


@pytest.mark.parametrize(
    ("markup", "links"),
    [
        (
            "<a href=1></a><iframe src=/2></iframe><area href=/3><a href=1#x>",
            ["/a/b/1", "/2", "/3"],
        ),
        ("<frameset><frame src=/f></frameset>", ["/f"]),
        ('<base href="/lib/"><base href="/no/"><a href=x>', ["/lib/x"]),
        ('<a href=x></a><!-- <base href="/lib/"> -->', ["/a/b/x"]),
        ('<base href="javascript:1"><a href=x>', ["/a/b/x"]),
        ('<a href=" \n/x\ty \n">', ["/xy"]),
        ("<a href=../../../../help>", ["/help"]),
        ("<a href=/a><a href='http://[oops'><a href=/b>", ["/a", "/b"]),
        ("<a href=mailto:a><a href=javascript:b><a href=file:///c><a href=ftp://d><a>", []),
        ("<a href><a href=#x><a href=?z>", ["/a/b/page?q", "/a/b/page?z"]),
        ("<A HREF='/x?a=1&amp;b=2&copy=3'>", ["/x?a=1&b=2&copy=3"]),
        ("<script>'<a href=/1>'</script><textarea><a href=/2></textarea>", []),
        ("<template><a href=/1></template><link href=/2><img src=/3><form action=/4>", []),
        ("<meta http-equiv=Refresh content=\"0; URL = '/1'x\">", ["/1"]),
        ("<meta http-equiv=refresh content=5,/2><meta http-equiv=refresh content=30>", ["/2"]),
        ("<a href=/café?é>", ["/caf%C3%A9?%C3%A9"]),
        (
            "<meta charset=latin1><a href=/café?é&#x4e00;>".encode("latin-1"),
            ["/caf%C3%A9?%E9%26%2319968%3B"],
        ),
    ],
)
def test_links(markup, links):
    assert local(markup) == links


@settings(max_examples=400)
@given(
    st.sampled_from(
        [BASE, "https://x.test", "http://x.test/a//?q/r#f/g", "http://u:p@x.test:8/a/"]
    ),
    st.lists(
        st.sampled_from([*"ab./?#\\ \t~-:%é'<@", "../", "./", "//", "http:", "%2e", "?q"]),
        max_size=6,
    ),
)
def test_the_short_cuts_agree_with_the_url_standard(base, parts):
    href = "".join(parts)
    try:
        expected = [join_url(base, href).partition("#")[0]]
    except ValueError:
        expected = []
    expected = [url for url in expected if url.startswith(("http:", "https:"))]
    assert extract_links(f'<a href="{html.escape(href)}">', base) == expected
    resolver = Resolver(Dom(""), join_url(base, ""))
    assert resolver.crawlable(href) == clean(resolver.absolute(href))


@given(st.lists(st.tuples(st.sampled_from(["p", "div", "b", "li"]), st.integers(0, 9))))
def test_agrees_with_beautiful_soup(parts):
    markup = "".join(f"<{tag}><a href='/{n}'>x</a>" for tag, n in parts)
    anchors = BeautifulSoup(f"<html>{markup}", "html.parser").find_all("a")
    assert local(markup) == list(dict.fromkeys(anchor["href"] for anchor in anchors))


soup = st.lists(
    st.sampled_from(
        [
            *"<>\"'= /x\0",
            "<a href=/1>",
            "</a>",
            "<!--",
            "-->",
            "<b id=1>",
            "<p>",
            "<table>",
            "<svg>",
        ]
    )
).map("".join)


@given(soup | st.binary())
def test_any_input_gives_web_urls(markup):
    assert all(link.startswith("http") and link.isascii() for link in extract_links(markup, BASE))


@pytest.mark.parametrize(
    "middle",
    [
        "<div>" * 200_000,
        "<div></span>" * 100_000,
        "<div><!--</div>-->" * 100_000,
        "<li><dd>" * 100_000,
        "<p>" + "".join(f"<b id={n}>" for n in range(4000)) + "<p>x" * 4000,
        "<i " + " ".join(f"a{n}" for n in range(200_000)) + ">",
        "<select>" + "<option>x" * 100_000 + "</select>",
    ],
    ids=["deep", "stray ends", "ends in comments", "lists", "formatting", "attributes", "options"],
)
def test_pages_that_make_a_naive_parser_quadratic_are_read(middle):
    markup = f"<a href=/first>1</a>{middle}<p id=end><a href=/last>2</a>"
    assert local(markup) == ["/first", "/last"]
    tree = Dom(markup).tree
    assert tree.select_one("#end") is not None
    assert len(tree.select("*")) < 1_200_000


def test_a_large_page_parsed_in_pieces_gives_the_same_tree():
    row = "<tr><td><a href=/x><code class=c>x</code></a><td><p>text<br><svg><path d='M0'/></svg>"
    markup = f"<title>T</title><script>'<div>'</script><table>{row * 6000}</table>"
    assert Dom(markup).tree.html == turbohtml.parse(markup).html


def test_a_relative_base_is_refused():
    with pytest.raises(ValueError, match="base_url"):
        extract_links("<a href=x>", "/page")


@pytest.mark.parametrize(
    ("markup", "paths"),
    [
        ('<iframe srcdoc="<a href=&quot;/a&quot;>a</a>" src=/unused></iframe>', ["/a"]),
        ("<iframe srcdoc='<base href=http://x.test/d/><a href=a>'></iframe>", ["/d/a"]),
        ("<a href=/a></a><svg><a xlink:href=/b></a><a href=/c xlink:href=/no>", ["/a", "/b", "/c"]),
        ("<a xlink:href=/no>", []),
    ],
)
def test_links_in_inline_frames_and_svg(markup, paths):
    assert extract_links(markup, "http://x.test/") == [f"http://x.test{path}" for path in paths]


def test_the_next_and_the_previous_page_are_links_that_come_last(serve):
    head = "<link rel='Prefetch NEXT' href=/2><link rel=prev href=/a><link rel=author href=/no>"
    header = '</3>; rel="next", </gone>; rel=prev, </no>; rel=author'
    site = serve({"/": f"{head}<a href=/a>A</a>", "/a": "", "/2": reply("Two", Link=header)})
    site.routes["/3"] = "<link rel=next><link rel=next href=/4>"
    assert site.local(crawl_site(site.url)) == ["/", "/a", "/2", "/3", "/gone", "/4"]
    assert extract_links(head + "<a href=/b>", "http://x/") == [f"http://x/{x}" for x in "b2a"]
    assert [(x.target, x.sources[0]["text"]) for x in check_site(site.url).broken] == [
        (f"{site.url}/gone", "<link rel=prev>"),
        (f"{site.url}/4", "<link rel=next>"),
    ]
