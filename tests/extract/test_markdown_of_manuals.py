"""Pages in the markup of each generator, and ordinary pages that use the same class names."""

import pytest

from webcrawler.extract.markdown import convert_document, to_markdown
from webcrawler.read.dom import Dom
from webcrawler.sinks.corpus.cutting import cut

URL = "https://h.org/"


def blocks(html, **options):
    return to_markdown(html, URL, **options).removesuffix("\n").split("\n\n")


def doxygen(contents):
    return f"""<div id=top><div id=titlearea><table><tr><td id=projectlogo><img src=logo.png>
    <td><div id=projectname>Tides 2.1</div><div id=projectbrief>For sailors</div></table>
    </div></div>
    <div class=header><div class=summary><a href=#f>Functions</a></div>
    <div class=headertitle><div class=title>Gauges</div></div></div><!-- header -->
    <div class=contents>{contents}</div><hr class=footer>
    <address class=footer>By Doxygen</address>"""


def test_doxygen_has_its_title_above_its_sections_and_no_banner():
    page = doxygen(
        "<div class=toc><h3>Contents</h3><ul><li><a href=#u>Use</a></ul></div>"
        "<div class=textblock><h1>Use</h1><p>Open one.<h2>Ports</h2><h3>Serial</h3></div>"
    )
    assert blocks(page) == ["# Gauges", "## Use", "Open one.", "### Ports", "#### Serial"]


def test_doxygen_code_has_no_tooltips():
    page = doxygen(
        "<div class=fragment><div class=line>gauge_open();</div><div class=ttc>"
        "<div class=ttname>gauge_open</div><div class=ttdoc>Opens it.</div></div></div>"
    )
    assert blocks(page)[1:] == ["```\ngauge_open();\n```"]


def test_doxygen_declarations_are_one_line_and_no_parameter_is_a_tables_head():
    page = doxygen(
        """<table class=memberdecls><tr><td colspan=2><h2>Functions</h2>
        <tr><td class=memItemLeft>int&nbsp;<td class=memItemRight>level (int port)
        <tr><td class=mdescLeft>&nbsp;<td class=mdescRight>The height.</table>
        <h2 class=memtitle><span class=permalink><a href=#l>◆&nbsp;</a></span>level()</h2>
        <table class=mlabels><tr><td><table class=memname><tr><td>int level</td> <td>(</td>
        <td>int port,</td></tr> <tr><td></td> <td>int unit</td> <td>)</td></tr></table>
        <td><span class=mlabel>inline</span><span class=mlabel>static</span></table>
        <dl class=params><dt>Parameters<dd><table class=params><tr><td>port<td>Where</table></dl>"""
    )
    assert blocks(page)[1:] == [
        "## Functions",
        "int level (int port)",
        "The height.",
        "### level()",
        "int level ( int port, int unit )",
        "inline static",
        "Parameters",
        "|  |  |\n| --- | --- |\n| port | Where |",
    ]


@pytest.mark.parametrize(
    "version",
    [
        "<span class=rightside><span class=since>1.4.0</span> · <a href=s>source</a></span>",
        "<a class='src rightside' href=s>Source</a><span class='since rightside'>1.4.0</span>",
    ],
)
def test_rustdoc_has_no_controls_and_each_version_under_its_own_heading(version):
    page = f"""<body class=rustdoc><main><a href=i><img src=logo.svg></a><section id=main-content>
    <div class=main-heading><h1>Struct Gauge</h1><span class=out-of-band><a href=s>source</a> ·
    <a href=#>[−]</a></span></div>
    <details open><summary class=hideme>Expand description</summary><div class=example-wrap>
    <pre class="rust rust-example-rendered"><code>Gauge::new();</code></pre>
    <a class=test-arrow href=play>Run</a></div></details>
    <section id=method.next>{version}<h4 class=code-header>fn next() -> Levels<span
    class=notable-traits>ⓘ<span>Notable traits for Levels</span></span></h4></section>"""
    assert blocks(page) == [
        "# Struct Gauge",
        "```rust\nGauge::new();\n```",
        "#### fn next() -> Levels",
        "1.4.0",
    ]


def test_mdbook_has_neither_the_books_title_nor_the_hidden_lines_of_an_example():
    page = """<div class=page><div class=menu-bar><div class=left-buttons></div>
    <h1 class=menu-title>The Tide Book</h1></div><div class=content><main><h2>Ebb</h2>
    <div><button>Show diagram</button></div><p>Press <button>Run</button> now.</p>
    <pre><pre class=playground><code class=language-rust><span class=boring>fn main() {
</span>ebb();
<span class=boring>}</span></code></pre></pre></main></div></div>"""
    assert blocks(page) == ["## Ebb", "Press Run now.", "```rust\nebb();\n```"]


def folded_source(declaration):
    return f"""<input class=view-source-toggle-state type=checkbox><div class=attr>{declaration}
    <label class=view-source-button>View Source</label></div><a class=headerlink href=#x></a>
    <div class="pdoc-code codehilite"><pre>raise NotImplementedError</pre></div>"""


PDOC = f"""<main class=pdoc><section><h1>tides</h1>
<label class=view-source-button>View Source</label>
<div class=pdoc-code><pre>import moon</pre></div></section>
<section id=Page>{folded_source("class Page:")}
<div class=docstring><div class=pdoc-code><pre>Page().footer()</pre></div></div>
<div id=Page.footer class=classattr>
{folded_source("<div class=decorator>@cache</div> def footer():")}
<div class=docstring><h6>Returns</h6><p>The <a href=l>last line of the page</a>.</div></div>
</section>
<section id=PORTS><div class=attr>PORTS = <label class=view-value-button></label>
<span class=default_value>'Brest Cork'</span></div></section></main>"""


def test_pdoc_keeps_examples_and_drops_folded_source():
    assert blocks(PDOC, plain_links=True) == [
        "# tides",
        "## class Page:",
        "```\nPage().footer()\n```",
        "### @cache def footer():",
        "###### Returns",
        "The last line of the page.",
        "## PORTS =",
        "'Brest Cork'",
    ]


def test_a_chunk_of_pdoc_is_under_its_own_member():
    last = list(cut(*convert_document(Dom(PDOC), URL, True), 40))[-1]
    assert (last.headings, last.anchor) == (["tides", "PORTS ="], "PORTS")


def test_typedoc_has_each_member_once_and_its_signature_as_code():
    page = """<div class=col-content><div class=tsd-page-title>
    <ul class=tsd-breadcrumb><li>tides</ul>
    <h1>Class Gauge<code class=tsd-tag>Abstract</code></h1></div>
    <section class=tsd-index-group><h3>Methods</h3><a href=#read>read</a></section>
    <details class=tsd-member-group open><summary><h2>Methods</h2></summary><h3>read</h3>
    <ul class=tsd-signatures><li><div class=tsd-signature>read(<br>&nbsp;&nbsp;port,<br>)</div>
    <div class=tsd-typography><pre><code class=ts>read(1)</code><button>Copy</button></pre></div>
    <h4>Returns <a href=l>Level</a></h4></ul></details></div>"""
    assert blocks(page) == [
        "# Class Gauge `Abstract`",
        "## Methods",
        "### read",
        "```\nread(\n  port,\n)\n```",
        "```ts\nread(1)\n```",
        "#### Returns [Level](https://h.org/l)",
    ]


RESPONSE = "<div><button><svg></svg><strong>404 </strong><div><p>No such port</div></button></div>"
REDOC = f"""<div class=redoc-wrap><div class=menu-content><ul><li>Read a gauge</ul></div>
<div class=api-content><div id=operation/read><div><h2>Read a gauge</h2>
<table><tr><td kind=field>port<td>string</table><h3>Responses</h3>{RESPONSE}</div>
<div><div><button><span class=http-verb>get</span><span>/gauges</span></button></div>
<h3>Samples</h3><div><div><button>Copy</button><button>Expand all</button></div>
<div><div class=redoc-json><code>{{<ul><li><div>"levels": [<ul><li><div>4.5</div></ul>]</div></ul>}}
</code></div></div></div></div></div></div></div>"""


def test_redoc_has_its_endpoints_responses_and_samples():
    assert blocks(REDOC) == [
        "## Read a gauge",
        "get /gauges",
        "|  |  |\n| --- | --- |\n| port | string |",
        "### Responses",
        "**404** No such port",
        "### Samples",
        '```\n{\n  "levels": [\n    4.5\n  ]\n}\n```',
    ]


def test_a_page_that_embeds_a_manual_keeps_its_own_text():
    page = blocks(f"<main><h1>Our API</h1><p>Ask us for a key.</p>{REDOC}</main>")
    assert page[:2] == ["# Our API", "Ask us for a key."]
    assert {"get /gauges", "**404** No such port"} <= set(page)


def test_any_button_with_a_label_and_its_text_is_content():
    page = f"<h1>Errors</h1>{RESPONSE}<div><button><p>Add to basket</button></div>"
    assert blocks(page) == ["# Errors", "**404**", "No such port"]


def test_main_replaces_a_manuals_content():
    assert blocks(REDOC, main=".menu-content") == ["- Read a gauge"]


@pytest.mark.parametrize(
    "note",
    [
        "<div class=tip><table><tr><td rowspan=2><img alt=[Tip] src=tip.png><th>Tip"
        "<tr><td><p>Go at ebb.</table></div>",
        "<div class='admonitionblock tip'><table><tr><td class=icon><div class=title>Tip</div>"
        "<td class=content>Go at ebb.</table></div>",
    ],
    ids=["DocBook", "Asciidoctor"],
)
def test_a_note_that_is_laid_out_as_a_table_is_a_callout(note):
    assert blocks(note) == ["> **Tip**\n>\n> Go at ebb."]


@pytest.mark.parametrize(
    "lines",
    [
        "<span class=line>ports:</span>\n<span class='line diff remove'><span>- 80</span></span>\n"
        "<span class='line diff add'>- 443</span>",
        "<span>ports:<br></span><span class=code-block-diff-remove-line>- 80<br></span>"
        "<span class=code-block-diff-add-line>- 443<br></span>",
        "<div class=ec-line><div>ports:</div></div><div class='ec-line del'><div>- 80</div></div>"
        "<div class='ec-line ins'><div>- 443</div></div>",
    ],
    ids=["Shiki", "Docusaurus", "Expressive Code"],
)
def test_changed_lines_of_code_get_a_diffs_signs(lines):
    assert blocks(f"<pre><code>{lines}</code></pre>") == ["```\n ports:\n-- 80\n+- 443\n```"]


@pytest.mark.parametrize(
    ("image", "fallback", "expected"),
    [
        ("class=lazy src=blank.gif", "src=real.png", "real.png"),
        ("src=data:,", "src=real.png", "real.png"),
        ("class=lazy src=blank.gif data-src=real.png", "src=small.png", "real.png"),
        ("src=real.png", "src=counter.gif", "real.png"),
        ("src=real.png loading=lazy", "src=counter.gif", "real.png"),
    ],
)
def test_only_a_placeholder_gives_way_to_the_image_in_noscript(image, fallback, expected):
    page = f"<p>Chart: <img {image}> <noscript><img {fallback}></noscript>"
    assert blocks(page) == [f"Chart: ![]({URL}{expected})"]


@pytest.mark.parametrize(
    "images",
    [
        "<picture><img src=blank.gif></picture><noscript><picture><img src=real.png></noscript>",
        "<img class=lazy src=real.png><noscript><img src=counter.gif width=1></noscript>",
    ],
)
def test_the_placeholder_may_be_wrapped_and_a_counter_is_no_picture(images):
    assert blocks(f"<p>Chart: {images}") == [f"Chart: ![]({URL}real.png)"]


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<p>12 € <span class=ttc>TTC</span>", "12 € TTC"),
        ("<div id=titlearea><h1>Harbour</h1></div>", "# Harbour"),
        ("<div class=menu-bar><h1 class=menu-title>Dinner</h1></div>", "# Dinner"),
        ("<p>Not <span class=boring>dull</span>", "Not dull"),
        ("<p class=rightside>Open daily", "Open daily"),
        ("<details class=source><summary></summary><pre>ebb()</pre></details>", "```\nebb()\n```"),
        (
            "<div class=note><table><tr><th>Port<th>Depth<tr><td>Cork<td>9</table></div>",
            "| Port | Depth |\n| --- | --- |\n| Cork | 9 |",
        ),
    ],
)
def test_an_ordinary_page_may_use_a_generators_class_names(html, expected):
    slide = "<div class=fragment>Welcome</div>"  # Doxygen has this class too.
    assert blocks(html + slide) == [expected, "Welcome"]
