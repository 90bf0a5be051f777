"""The choice of content on crowded pages, which the model makes."""

import json
import random

import pytest

from webcrawler.extract.main_content.features import chance
from webcrawler.extract.main_content.model import LEAF_UNIT, WEIGHTS, fitted_model
from webcrawler.extract.markdown import to_markdown

STORY = [
    f"On day {n} the tide went out further than usual, and the pools below the wall, which are"
    " seldom uncovered, held more kinds of life than the survey had found in all of last year."
    for n in range(6)
]


def teaser(n):
    return f"<div class=card><a href=/{n}>Ten more beaches, part {n}</a><div>May {n}</div></div>"


def crowded(extra="", head="", is_marked=False):
    paragraphs = "".join(f"<p>{text}</p>" for text in STORY)
    page = (
        f"<title>Low water</title>{head}<main><div><h1>Low water</h1>"
        f"<div class={'entry-content' if is_marked else 'text'}>{paragraphs}{extra}</div></div>"
        f"<div class=more><h3>You may also like</h3>{''.join(map(teaser, range(12)))}</div>"
        "<div class=signup><div>Sign up to get our offers in your inbox.</div></div></main>"
    )
    return to_markdown(page, "https://h.org/")


@pytest.mark.parametrize("is_marked", [False, True])
def test_the_article_stays_with_its_code_and_table_and_the_teasers_go(is_marked):
    extra = "<div><pre>tide --low</pre></div><table><tr><th>Pool<tr><td>North</table>"
    assert crowded(extra, is_marked=is_marked).split("\n\n") == [
        "# Low water",
        *STORY,
        "```\ntide --low\n```",
        "| Pool |\n| --- |\n| North |\n",
    ]


def test_a_part_that_is_there_for_each_size_of_screen_is_said_once():
    text = "The survey goes on through the winter, whenever the weather and the tide allow it."
    assert crowded(f"<div>{text}</div><div>{text}</div>").count(text) == 1


def test_what_an_author_repeats_in_a_marked_article_stays():
    refrain = "And the tide comes in, and the tide goes out, and the pools are left behind."
    assert crowded(f"<p>{refrain}<p>A verse.<p>{refrain}", is_marked=True).count(refrain) == 2


def test_a_page_of_empty_code_blocks_has_no_content():
    assert to_markdown("<div><pre></pre><pre></pre></div>" * 20, "https://h.org/") == ""


def test_a_manual_is_left_to_the_rules():
    assert "part 11" in crowded(head="<meta name=generator content='mkdocs-1.6'>")


def test_the_masks_give_what_walking_the_trees_would():
    trees = json.loads(WEIGHTS.read_bytes())["trees"]
    thresholds = {}

    def gather(tree):
        if isinstance(tree, list):
            thresholds.setdefault(tree[0], []).append(tree[1])
            gather(tree[2])
            gather(tree[3])

    def walk(tree, row):
        return tree if isinstance(tree, int) else walk(tree[2 + (row[tree[0]] > tree[1])], row)

    for tree in trees:
        gather(tree)
    dice = random.Random(0)
    for _ in range(100):
        near = (dice.choice(thresholds.get(n, [0])) for n in range(max(thresholds) + 1))
        row = [value + dice.choice((-0.01, 0, 0.01)) for value in near]
        walked = chance(LEAF_UNIT * sum(walk(tree, row) for tree in trees))
        assert fitted_model().chance_of(row) == pytest.approx(walked)


CARDS = "<h2>Recently viewed</h2><ul>" + "".join(
    f"<li><article><a href=/{n}><img src=/{n}.jpg></a><h3><a href=/{n}>Rake {n}</a></h3>"
    f"<p>{n}9,99 €</p></article>"
    for n in (1, 2)
)


def test_a_products_page_has_no_other_products_but_a_catalogue_has():
    product = to_markdown(f"<h1>Spade</h1><p>67,24 €</p><p>Of ash.</p>{CARDS}", "http://h.test/")
    assert product.split() == ["#", "Spade", "67,24", "€", "Of", "ash."]
    for introduction in ("", "<p>All our tools are sent free of charge above 50,00 €."):
        assert "Rake 2" in to_markdown(f"<h1>Tools</h1>{introduction}{CARDS}", "http://h.test/")


def test_a_class_that_only_contains_the_word_sidebar_holds_content():
    menu = "<div class='flyout-menu'><h3>Projekt</h3><span></span><h3>Allgemein</h3></div>"
    page = (
        f"{menu}<div id=main class=nosidebar><div id=content><h2>Kurz</h2><p>Der Text.</div></div>"
    )
    assert "Der Text." in to_markdown(page, "http://h.test/")
