import pytest

from webcrawler.config.options import Options
from webcrawler.config.plan import Plan
from webcrawler.extract.main_content.listing import extract_listing
from webcrawler.read.document import Body
from webcrawler.read.html import HtmlDocument

TEXT = "<p>Фасоль сажают в мае, когда земля прогреется, и поливают по вечерам. " * 8


def posts(count=3, date="<time>2024年3月5日</time>", href="/p/{}"):
    post = "<article><h2><a href='{}'>記事 {}</a></h2>{}<p>豆は五月に植える。</article>"
    return "".join(post.format(href.format(n), n, date) for n in range(count))


def facts(html, url="https://h.org/x/"):
    document = HtmlDocument(Body(url, html.encode(), charset="utf-8"), Plan([], Options()))
    extract_listing(document)
    return vars(document.facts)


@pytest.mark.parametrize(
    "html",
    [
        f"<body class=tag-template><main><h1>タグ: 豆</h1>{posts()}</main>",
        f"<body class='archive tag'><main><h1>豆</h1>{posts(1, date='')}</main>",
        "<h1>Index</h1><table class=indextable><tr><td><a href=/a>a</a></table>",
    ],
)
def test_a_page_that_only_lists_others(html):
    assert facts(html) == {"is_listing": True}


@pytest.mark.parametrize(
    "html",
    [
        f"<main><h1>Фасоль</h1>{TEXT}{posts()}</main>",
        f"<main><h1>Short</h1><div class=entry-content>Closed today.</div>{posts()}</main>",
        f"<body class='archive tag'><main><h1>A tag with an essay</h1>{TEXT}{posts()}</main>",
        f"<main><h1>A manual's way in</h1>{posts(date='')}</main>",
        f"<main><h1>A thread</h1>{posts(href='/t/1#post-{}')}</main>",
        f"<main><h1>Press</h1>{posts(href='https://other.org/{}')}</main>",
    ],
)
def test_a_page_with_something_of_its_own(html):
    assert facts(html) == {"is_listing": False}
