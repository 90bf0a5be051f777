import pytest

from webcrawler.config.options import Options
from webcrawler.config.plan import Plan
from webcrawler.extract.shell import is_shell, needs_browser
from webcrawler.read.document import Body
from webcrawler.read.html import HtmlDocument

URL = "https://garden.test/"
FILE = "<script src=/app.js></script>"
PROSE = f"<h1>Sowing</h1><p>{'Sow thinly, and water well. ' * 30}</p>"
FRAME = (
    "<header><a href=/>Garden</a><nav><a href=/a>A</a><a href=/b>B</a></nav></header>{}"
    f"<footer><p>{'All rights are reserved. ' * 20}</p><a href=/c>C</a></footer>{FILE}"
).format
BOOK = (
    "<nav id=sidebar><mdbook-sidebar-scrollbox></mdbook-sidebar-scrollbox>{}</nav>"
    f"<main>{PROSE}</main>{FILE}"
).format

SHELLS = [
    FILE,
    f"<noscript>Bitte JavaScript aktivieren.</noscript><div id=root></div>{FILE}",
    f"<app-root>Wird geladen</app-root>{FILE}",
    f"<div id=app><div class=loader><img src=logo.png></div></div>{FILE}",
    FRAME("<main></main>"),
    FRAME("<main><p>読み込み中…</p></main>"),
    FRAME("<main><h1>Seeds</h1><div id=list></div></main>"),
    f"<div class=header><a href=/a>Our garden</a></div><div id=view></div>{FILE}",
    f"<header><h1>Garden</h1><p>Plan your beds.</p></header><div id=app></div>{FILE}",
]
PARTLY_SCRIPTED = [
    FRAME(f"<main>{PROSE}<table><tbody></tbody></table></main>"),
    FRAME(f"<main>{PROSE}</main><div id=related></div>"),
    FRAME(f"<div>{PROSE}<h2>Termine</h2><div id=termine></div></div>"),
    f"<nav id=menu></nav>{PROSE}{FILE}",
    f"<div><script src=menu.js></script></div>{PROSE}",
    f"{PROSE}<div class=more></div><script>$('.more').load('/more.html')</script>",
    f"{PROSE}<script>document.body.append(document.createElement('a'))</script>",
    f"{PROSE}<a href=#/guide>Guide</a>{FILE}",
    FRAME(f"<main>{PROSE}<div class=product-list></div></main>"),
    FRAME(f"<main>{PROSE}<div>Loading opening hours…</div></main>"),
    FRAME(f"<main>{PROSE}<div hx-get=/more hx-trigger=revealed></div></main>"),
    f"{PROSE}<span id=price></span><script>$('#price').html(7)</script>",
    BOOK(""),
    BOOK("<noscript>The contents need JavaScript.</noscript>"),
    BOOK("<noscript><iframe src=https://counter.test/></iframe></noscript>"),
]
STATIC = [
    FRAME(f"<main>{PROSE}<div class=block-content></div><ul class=tag-list></ul></main>"),
    f"{PROSE}<span id=old-name></span><script>x.append(document.createElement('span'))</script>",
    "<div id=app></div>",
    BOOK("<noscript><iframe src=toc.html></iframe></noscript>"),
    FRAME(
        f"<div id=sidebar-resize-handle></div><header><ul id=searchresults></ul></header>{PROSE}"
    ),
    "<div id=app></div><script type=application/ld+json>{}</script>",
    FRAME(f"<main>{PROSE}<div class=clear></div></main><div id=ad-1></div>"),
    FRAME("<main><h1>Contact</h1><p>Ring 555 0100.</p></main><div id=modal-root></div>"),
    FRAME("<main><img src=plot.jpg></main>"),
    f"<div id=app>{PROSE}</div>{FILE * 20}",
    f"<a href=/a>A</a>{FILE}",
    f"<header><h1>Jane</h1><p>I plan gardens.</p></header><div class=overlay></div>{FILE}",
    FRAME(f"<div id=siteNotice></div><main>{PROSE}</main><div id=screen-mode></div>"),
    FRAME("<main><p>No repositories.</p><div class=divider></div></main>"),
    f"{PROSE}<script>skip = document.createElement('a'); document.body.append(skip)</script>",
    f"{PROSE}<footer><script>document.write(new Date().getFullYear())</script></footer>",
]


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        *((x, (True, True)) for x in SHELLS),
        *((x, (False, True)) for x in PARTLY_SCRIPTED),
        *((x, (False, False)) for x in STATIC),
    ],
    ids=lambda value: str(value)[-60:],
)
def test_what_is_a_shell_and_what_needs_a_browser(markup, expected):
    plan = Plan([URL], Options(auto_render=True))
    document = HtmlDocument(Body(URL, markup.encode(), charset="utf-8"), plan)
    assert (is_shell(document), needs_browser(document)) == expected


@pytest.mark.parametrize(
    ("middle", "expected"),
    [
        ("", True),
        ("Laden…", True),
        ("Hi", False),
        ("<canvas></canvas>", False),
        ("<div><div>Loading ...</div><svg></svg></div>", True),
        ("<p>Lädt…</p><img src=logo.png>", True),
        ("<p>At dusk…</p><img src=plot.jpg>", False),
        ("<svg></svg>", False),
        ("<p>Wird geladen …</p><svg></svg>", True),
        ("<p>Loading the API definition, one moment...</p>", True),
        ("<img src=plot.jpg>" * 4 + "<div>Loading more…</div>", False),
    ],
)
def test_a_page_that_stays_empty_in_the_browser_is_still_a_shell(middle, expected):
    body = Body(URL, b"", rendered=FRAME(f"<main>{middle}</main>"))
    assert is_shell(HtmlDocument(body, Plan([URL], Options(render=True)))) == expected
