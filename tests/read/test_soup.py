"""A user's selector sees the tree that a browser builds."""

import copy
import gc
import pickle

import pytest

from webcrawler import crawl_site
from webcrawler.extract.markdown import to_markdown
from webcrawler.read.budget import SMALL_PAGE, Budget
from webcrawler.read.soup import BudgetedSoup, make_soup

CASES = [
    ("<table><tr><td>4.50</table>", "table > tbody > tr > td", ["4.50"]),
    ("<table><tr><td>4.50</table>", "table > tr", []),
    ("<table><col><tr><td>a</table>", "colgroup + tbody", ["a"]),
    ("<table><b>a</b><tr><td>b</table>", "body > b:first-child", ["a"]),
    ("<b>a<i>b</b>c</i>", "i", ["b", "c"]),
    ("<b>a<p>b</b>c</p>", "body > p > b", ["b"]),
    ("<p>a<div>b</div></p>", "body > *", ["a", "b", ""]),
    ("<a href=1>a<a href=2>b", "body > a", ["a", "b"]),
    ("<p>a</p></body></html><p>b", "body > p", ["a", "b"]),
    ("<p>a<table><td>b</table>", "p > table", ["b"]),
    ("<!doctype html><p>a<table><td>b</table>", "p > table", []),
    ("<template><p class=card>a</template><p class=card>b", ".card", ["b"]),
    ("<div><template>a</template><p>b</div>", "template:empty + p", ["b"]),
    ("<svg viewBox=0><clipPath>a</clipPath></svg>", "[viewBox] > clipPath", ["a"]),
    ("<p hidden class=' x  y'>a<!--b-->c", "[hidden=''].y", ["ac"]),
    ("https://h.org/a.html", "body", ["https://h.org/a.html"]),
]


@pytest.mark.parametrize(("html", "selector", "texts"), CASES)
def test_the_tree_is_a_browsers(html, selector, texts):
    large = f"{html}<!--{'x' * SMALL_PAGE}-->"  # This one is parsed in pieces.
    for soup in make_soup(html), *(BudgetedSoup(page, Budget(page)) for page in (html, large)):
        assert [tag.get_text() for tag in soup.select(selector)] == texts


def test_every_option_that_takes_a_selector_sees_that_tree(serve):
    row = "<tr class=card><td><a href=/{0}>{0}</a><td>sale"
    html = f"<template>{row.format('fake')}</template><p>Intro</p><table>{row.format('real')}"
    site = serve({"/": html, "/real": "<p>x"})
    cell = "table > tbody > tr > td"
    page, followed = crawl_site(site.url, fields=[f"a={cell}", "b=.card"], follow=cell)
    assert (page.fields, followed.url) == ({"a": "real", "b": "real sale"}, f"{site.url}/real")
    assert page.soup.select_one(".card a").text == "real"
    [page] = crawl_site(site.url, max_depth=0, item=".card", fields=["a=td"])
    assert page.items == [{"a": "real"}]
    assert to_markdown(html, site.url, main=cell, drop=["tbody a"]) == "sale\n"


def test_the_callers_garbage_collector_stays_on(monkeypatch):
    page, seen = f"<p>a<!--{'x' * SMALL_PAGE}-->", set()
    budget = Budget(page)
    monkeypatch.setattr(budget, "step", lambda: seen.add(gc.isenabled()))
    BudgetedSoup(page, budget)
    assert seen == {True}


def test_a_soup_can_be_copied_and_pickled():
    html = "<!DOCTYPE html>\n<html><head></head><body><p>a<br/><!--b--></p></body></html>"
    soup = make_soup(html)
    assert str(soup) == str(copy.copy(soup)) == str(pickle.loads(pickle.dumps(soup))) == html
