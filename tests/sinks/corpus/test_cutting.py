import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from webcrawler.extract.markdown import convert_document, convert_html
from webcrawler.read.dom import Dom
from webcrawler.sinks.corpus.cutting import cut
from webcrawler.sinks.corpus.outline import plain


def pieces(html, size=2000):
    document = Dom(f"<main data-webcrawler-main>{html}</main>")
    return list(cut(*convert_document(document, "https://h.org/", False), size))


def texts(html, size):
    return [piece.text for piece in pieces(html, size)]


def test_each_section_has_its_path_and_the_nearest_anchor():
    html = (
        "<h1>Tides</h1><p>Twice a day.<h2 id=s>Spring</h2><h3 id=w><code>why()</code></h3><p>Moon."
        "<h3>When</h3><p>Full moon.<section id=n><h2><a href=/n>Neap</a></h2><p>Small.</section>"
    )
    assert pieces(html, 100) == [
        ("# Tides\n\nTwice a day.", ["Tides"], None),
        ("## Spring\n\n### `why()`\n\nMoon.", ["Tides", "Spring", "why()"], "w"),
        ("### When\n\nFull moon.", ["Tides", "Spring", "When"], "s"),
        ("## [Neap](https://h.org/n)\n\nSmall.", ["Tides", "Neap"], "n"),
    ]


@pytest.mark.parametrize("words", [1, 100])
@pytest.mark.parametrize("bare", ["<h2>Bare</h2>", "<h3>Bare</h3><p>Short."])
def test_the_anchor_and_the_path_name_the_same_section(bare, words):
    long = "Words. " * 100
    html = f"<h1>Top</h1><h2 id=a>A</h2><p>{long}{bare}<h2 id=b>B</h2><p>{'Last. ' * words}"
    html += f"<h2>C</h2><p>{long}"
    anchors = {"A": "a", "B": "b", "C": None, "Top": None}
    found = pieces(html)
    assert [x.anchor for x in found] == [anchors[x.headings[-1]] for x in found]
    assert words == 1 or "b" in [x.anchor for x in found]


def test_an_id_leads_only_to_its_first_section_and_may_hold_a_space():
    ids = {"A": "use", "B": "use", "C": "next step"}
    html = "".join(f"<h2 id='{id}'>{name}</h2><p>{'Words. ' * 50}" for name, id in ids.items())
    assert [piece.anchor for piece in pieces(html)] == ["use", None, "next step"]


def test_a_tiny_section_joins_a_neighbour_and_an_edit_moves_no_cut_far_from_it():
    def page(first):
        bodies = [first, *(["Few words.", "Many words. " * 30] * 6)]
        return "".join(f"<h2>Part {n}</h2><p>{body}" for n, body in enumerate(bodies))

    before, after = texts(page("Start. " * 40), 2000), texts(page("Other start. " * 300), 2000)
    assert min(map(len, before)) >= 200
    assert before[-5:] == after[-5:]


def test_a_callouts_heading_is_in_no_path():
    html = "<h1>JSON</h1><h2>Paths</h2><p>One.<div class=note><h3>Note</h3><p>Two.</div><p>Three."
    assert pieces(html, 20)[-1][:2] == ("Three.", ["JSON", "Paths"])


def test_a_comment_in_code_is_no_heading_and_a_blank_line_there_no_seam():
    html = "<p>One two three.<pre># a\n\nb\n\n# c</pre><p>Four five six."
    assert texts(html, 20) == ["One two three.", "```\n# a\n\nb\n\n# c\n```", "Four five six."]


def test_a_long_section_is_cut_at_its_definitions_and_they_at_their_paragraphs():
    html = (
        "<h1>Functions</h1><p>All of them.<dl><dt id=abs>abs(<em>x</em>)<dd>Its size.</dl>"
        "<dl><dt id=open>open(file)<dd><p>Opens a file for you.<p>It may fail at that.</dl>"
        "<p>The end."
    )
    assert pieces(html, 40) == [
        ("# Functions\n\nAll of them.", ["Functions"], None),
        ("abs(*x*)\n\nIts size.", ["Functions"], "abs"),
        ("open(file)\n\nOpens a file for you.", ["Functions"], "open"),
        ("It may fail at that.", ["Functions", "open(file)"], "open"),
        ("The end.", ["Functions"], None),
    ]


def test_definitions_without_ids_share_a_piece():
    html = "<dl>" + "".join(f"<dt>t{n}<dd>d{n}" for n in range(3)) + "</dl>"
    assert texts(html, 20) == ["t0\n\nd0\n\nt1\n\nd1", "t2\n\nd2"]


def test_code_stays_with_the_line_that_announces_it():
    html = "<p>Some words first.<p>Like so:<pre>run()\nstop()</pre>"
    assert texts(html, 32) == ["Some words first.", "Like so:\n\n```\nrun()\nstop()\n```"]


def test_a_note_stays_with_its_label():
    assert texts("<p>Some words first.<p>Note<p>Mind the tide.", 25)[1] == "Note\n\nMind the tide."


def test_code_that_alone_is_too_long_is_fenced_in_each_piece():
    html = "<pre class=language-py>" + "\n".join(f"  step({n})" for n in range(4)) + "</pre>"
    assert texts(html, 30) == [
        "```py\n  step(0)\n  step(1)\n```",
        "```py\n  step(2)\n  step(3)\n```",
    ]


def test_a_table_that_alone_is_too_long_has_its_head_in_each_piece():
    html = "<table><tr><th>a<th>b" + "".join(f"<tr><td>row {n}<td>cell" for n in range(4))
    head = "| a | b |\n| --- | --- |\n"
    assert texts(html, 60) == [
        f"{head}| row 0 | cell |\n| row 1 | cell |",
        f"{head}| row 2 | cell |\n| row 3 | cell |",
    ]


def test_a_long_paragraph_is_cut_after_sentences_and_not_in_a_link():
    html = "<h2>Long</h2><p>It is high. It is low again. Do see the <a href=/t>tide table</a> now"
    found = pieces(html, 32)
    assert [piece.text for piece in found] == [
        "It is high. It is low again.",
        "Do see the",
        "[tide table](https://h.org/t)",
        "now",
    ]
    assert {tuple(piece.headings) for piece in found} == {("Long",)}


@pytest.mark.parametrize(
    ("markdown", "text"),
    [
        (r"*class* **int**(*x*, *\**, *\*\*kw*)", "class int(x, *, **kw)"),
        ("[`a*b`](https://h.org/a_(b)) and ![c](https://h.org/c.png)", "a*b and c"),
        ("PyObject *f(char *s)", "PyObject *f(char *s)"),
        ("`a [`[`b`](https://h.org/)`]`", "a [b]"),
        (r"2 * 3, a_b and \[x\](y)", "2 * 3, a_b and [x](y)"),
    ],
)
def test_a_path_is_plain_text(markdown, text):
    assert plain(markdown) == text


LEAVES = st.sampled_from(
    [
        "<p>W W W. W W:</p>",
        "<h2>H</h2>",
        "<h3>H</h3>",
        "<pre>W\n\n  W\n# W</pre>",
        "<table><tr><th>h<th>h<tr><td>W<td>W<tr><td>W<td>W</table>",
    ]
)
WRAPPERS = st.sampled_from(
    ["<ul><li>{}<li>W</ul>", "<blockquote>{}</blockquote>", "<dl><dt id=x>W<dd>{}</dl>"]
)
PAGES = st.recursive(
    LEAVES, lambda inner: st.builds(str.format, WRAPPERS, st.lists(inner).map("".join))
)


@settings(max_examples=80)
@given(st.lists(PAGES, max_size=8), st.integers(20, 200))
def test_every_word_is_in_one_piece_in_order_and_no_piece_is_too_long(blocks, size):
    numbers = iter(range(10_000))
    html = re.sub("W", lambda _: f"w{next(numbers)}", "".join(blocks))
    found = texts(html, size)
    assert re.findall(r"w\d+", " ".join(found)) == re.findall(r"w\d+", html)
    assert all(0 < len(text) <= size for text in found)
    assert size < 100 or all(text.count("```") % 2 == 0 for text in found)


@pytest.mark.parametrize(("rest", "marked"), [("\n", "# Next"), (" more", "Words more")])
def test_an_anchor_at_the_end_of_a_paragraph_marks_what_follows(rest, marked):
    html = f"<main><h1>Top</h1><p>Words<a name=here></a>{rest}</p><h1>Next</h1><p>Text</main>"
    markdown, anchors = convert_html(html, "http://x.test/", None, (), False)
    assert [markdown[at:].partition("\n")[0] for at, _ in anchors] == [marked]
