"""A page that marks its article is believed."""

import pytest

from webcrawler.extract.markdown import to_markdown

MENU = "".join(f"<div>Menu {n}</div>" for n in range(20))
TEXT = "Squashes are planted on the old manure heap, left to wander, and cut before the frost."


@pytest.mark.parametrize("mark", ["div class=entry-content", "div itemprop=articleBody", "article"])
def test_the_title_and_the_structures_stay_and_the_furniture_goes(mark):
    page = (
        f"<title>Squashes - Plots</title><div>{MENU}</div><main><h1>Squashes</h1><{mark}><p>{TEXT}"
        "<figure><table><tr><th>Bed<tr><td>North</table></figure>"
        "<figure><img src=/a.png><figcaption>In June</figcaption></figure>"
        "<div class=sharedaddy>Teilen: <a href=/s>E-Mail</a></div>"
        "<div id=comments><form><label>Kommentar</label><textarea></textarea></form></div>"
    )
    assert to_markdown(page, "https://h.org/").strip().split("\n\n") == [
        "# Squashes",
        TEXT,
        "| Bed |\n| --- |\n| North |",
        "![](https://h.org/a.png)",
        "In June",
    ]


def test_a_mark_is_not_all_when_the_text_waits_outside_main_for_a_script_to_move_it():
    parts = [" ".join(f"In bed {n}{row}: {TEXT}" for row in "abcdef") for n in range(4)]
    page = (
        f"<title>Squashes</title><div>{MENU}</div><main><h1>Squashes</h1>"
        "<div class=article-body><p>What we grew this year, and how.</div></main>"
    ) + "".join(f"<div><p>{part}</div>" for part in (p.replace(".", ";") for p in parts))
    assert to_markdown(page, "https://h.org/").count("manure heap") == 24


QUESTION = "".join(f"<p>In bed {n}: {TEXT}" for n in range(9))
REPLIES = ["Same here.", "It happens on clay too.", "Try straw.", "That worked.", "Closed."]


@pytest.mark.parametrize("menu", ["", MENU])
@pytest.mark.parametrize(
    "post",
    [
        "<div class=post><b>ann</b><div class=post-body>{}</div></div>",
        "<article class=message><b>ann</b>{}</article>",
    ],
)
def test_a_long_question_keeps_its_short_answer(post, menu):
    page = f"<div>{menu}</div><h1>Rot</h1>{post.format(QUESTION)}{post.format('<p>Try straw.')}"
    markdown = to_markdown(page, "https://h.org/")
    assert (markdown.count("manure heap"), markdown.count("Try straw.")) == (9, 1)


@pytest.mark.parametrize(
    "opening, kept",
    [
        (f"<article>{QUESTION}</article>", REPLIES),
        (f"<div class=markdown-body>{QUESTION}</div>", REPLIES),
        (f"<article><div class=entry-content>{QUESTION}</div></article>", []),
    ],
)
def test_an_issue_keeps_its_replies_and_a_blog_post_loses_its_comments(opening, kept):
    replies = "".join(f"<div class=comment><b>bob</b><p>{reply}</div>" for reply in REPLIES)
    page = f"<div>{MENU}</div><main><h1>Rot</h1>{opening}<div id=comments>{replies}</div></main>"
    markdown = to_markdown(page, "https://h.org/")
    assert [reply for reply in REPLIES if reply in markdown] == kept


def test_a_teaser_after_an_article_is_no_reply():
    teaser = "<article><h2><a href=/b>Beans</a></h2><p>How to sow them in May.</article>"
    page = f"<div>{MENU}</div><main><article><h1>Rot</h1>{QUESTION}</article>{teaser}</main>"
    assert "sow them" not in to_markdown(page, "https://h.org/")
