import random

import pytest

from tests.support import extracted
from webcrawler.config.options import Options
from webcrawler.config.plan import Plan
from webcrawler.extract.seo import MAX_EXAMPLES
from webcrawler.extract.similarity import near_duplicates, sample_of
from webcrawler.model.facts import seo_of

SITE = "https://site.test"


def seo(html):
    return seo_of(extracted(html, Plan([f"{SITE}/docs/"], Options()).extracting("seo")))


def test_what_a_page_says_of_itself():
    found = seo(
        "<html lang=' en-GB '><meta name=description content=''>"
        "<meta name=DESCRIPTION content=' Rock\n pools '><meta name=description content=Later>"
        "<link rel=alternate hreflang=fr href=../fr/><link rel=alternate href=feed.xml>"
        "<h1>Tides</h1><h1>Again</h1><template><h1>Unused</h1></template>"
        "<iframe src=http://other.test/map></iframe><iframe src=//other.test/></iframe>"
    )
    assert found[:5] == ("Rock pools", "Tides", "en-GB", 2, 2)
    assert found.alternates == [f"{SITE}/fr/"]
    assert found.http_frames == ["http://other.test/map"]


@pytest.mark.parametrize("html", ["", "<frameset><frame src=a></frameset>"])
def test_a_page_that_says_nothing(html):
    assert seo(html) == (None, None, None, 0, 0, (), (), (), None, False, (), ())


@pytest.mark.parametrize("placeholder", ["", "#"])
def test_an_image_with_an_empty_source_is_not_named_by_its_page(placeholder):
    found = seo(f"<img src='{placeholder}' data-src=crab.jpg><link rel=alternate hreflang=en href>")
    assert found.images_without_alt == [f"{SITE}/docs/crab.jpg"]
    assert found.alternates == [f"{SITE}/docs/"]


@pytest.mark.parametrize(
    ("heading", "text"),
    [
        ("Usage<a href=#usage>¶</a>", "Usage"),
        ("<a href=#c>#</a> Learn <em>C</em>#x", "Learn C#x"),
        ("C#<a href=#c>#</a>", "C#"),
        ("Setup <a href=#setup>&ZeroWidthSpace;</a>", "Setup"),
        ("<a href=#go>Go</a>", "Go"),
        ("Plot 4<br>12 Mill Lane", "Plot 4 12 Mill Lane"),
        ("<a href=/><img src=logo.png alt='The Shop'></a>", "The Shop"),
        (" ", None),
        ("<a href=/><svg></svg></a></h1><h1>Tides</h1><h1>Later", "Tides"),
    ],
)
def test_the_heading_is_what_a_reader_sees(heading, text):
    assert seo(f"<h1>{heading}</h1>").h1 == text


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("<ul><li>one<li>two</ul><p>it's well-known", 4),
        ("one <script>a b</script><style>c d</style><p hidden>e</p><!-- f --> two", 2),
        ("café&nbsp;crème — naïve | © <a href=x>2024</a>.", 4),
        ("Привет, мир", 2),
        ("潮池 and 海", 4),
        ("潮池。海、カニ", 5),
        ("안녕하세요 세계", 2),
    ],
)
def test_words(body, words):
    assert seo(f"<title>Not counted</title><body>{body}").words == words


@pytest.mark.parametrize(
    ("markup", "targets"),
    [
        ("<a href=/a><img src=i alt=''></a><a href=/a>Text</a>", [f"{SITE}/a"]),
        (
            "<a href=/a>&nbsp;<i class=icon></i></a><a href=/b><img src=i></a>",
            [f"{SITE}/{x}" for x in "ab"],
        ),
        ("<a href=#one></a><a href=#two></a><a href=tel:1><svg></svg></a>", ["#", "tel:1"]),
        ("<map><area href=/a><area href=/b alt=B></map>", [f"{SITE}/a"]),
        ("<a href=/a><img alt=''><img alt=Logo></a><a href=/b aria-label=B></a>", []),
        ("<a href=/a><svg><title>A</title></svg></a><a href=/b title=B></a>", []),
        ("<p hidden><a href=/a></a></p><a href=/b aria-hidden=true></a><a name=c></a>", []),
        ("<a href=/a><em><a href=/a>Nested</a></em></a><iframe src=/b></iframe>", []),
    ],
)
def test_links_without_a_name(markup, targets):
    assert list(seo(markup).nameless_links) == targets


def test_hreflang_codes():
    good = ["de", "EN-gb", "zh-Hant", "zh-Hans-US", "x-default"]
    bad = ["en-UK", "en_US", "jp", "us-en", "es-419", "eng", "e"]
    links = "".join(f"<link rel=alternate hreflang={code} href=/>" for code in good + bad)
    assert seo(links).bad_hreflangs == bad


def test_only_images_that_need_an_alt_lack_one():
    found = seo(
        "<img src=a.png><img src=a.png><img src='data:,' data-src=b.png><img srcset='c.png 2x'>"
        "<img src=d.png alt=''><img src=e.png alt><img src=f.png role=presentation>"
        "<img src=g.png aria-label=G><img src=pixel.gif width=1 height=1>"
    )
    assert found.images_without_alt == [f"{SITE}/docs/{name}.png" for name in "abc"]
    assert seo("<img src='data:,'>").images_without_alt == ["<img>"]
    many = "".join(f"<img src={n}.png>" for n in range(1000))
    assert len(seo(many).images_without_alt) == MAX_EXAMPLES


def prose(seed, sentences=60):
    chance = random.Random(seed)
    return [f"Sentence {chance.random()} of the text." for _ in range(sentences)]


def groups(texts):
    samples = {n: sample_of(" ".join(text).encode()) for n, text in enumerate(texts)}
    return near_duplicates({n: sample for n, sample in samples.items() if sample})


def test_an_edited_copy_is_a_near_duplicate_and_half_a_copy_is_not():
    edited = [*prose(0)[:-1], "Updated on another day."]
    assert groups([prose(0), prose(1), edited, prose(0)[:30] + prose(2, 30)]) == [[0, 2]]


def test_a_long_footer_makes_no_two_pages_alike():
    pages = [prose(n, 2) + prose("footer") for n in range(30)]
    assert groups([*pages, prose(99) + prose("footer"), prose(99) + prose("footer")]) == [[30, 31]]


def test_a_short_text_is_not_judged():
    assert sample_of(b"Nothing here yet, come back later.") is None
