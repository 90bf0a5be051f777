"""Tell a page's content from the rest.

The page is measured as `boxes`. Cautious `rules` drop what is certainly boilerplate. If the page
marks its `article`, that is the content. The rules are also enough for a plain page or a manual. On
other pages a `model` weighs the `features` of each box, with a correction for a `product`.
"""

import re
from collections import Counter
from itertools import takewhile

from turbohtml import Element, Node

from ...read.budget import Budget
from .article import is_in_furniture, marked_article, titles_of
from .boxes import SENTENCE, Box, measured
from .declared import Declared
from .features import features_of
from .model import fitted_model
from .product import add_missing_description, corrected, remove_other_products
from .rules import all_within, article_by_rule, boxes_by_rule

_MIN_BOXES_FOR_MODEL = 16  # Counting only boxes with text.
_SOLID = 0.9  # If the model keeps this share of a box's text, the gaps in it are filled.
_MIN_COPY_LENGTH = 60  # Shorter texts repeat by chance.
_MIN_SENTENCE = 20
_MOST_COPIES = 4  # A text that repeats more often does so on purpose, as in a listing.
# The rules alone are right for the pages that these programs write.
_MANUAL_GENERATORS = re.compile(
    "antora|asciidoc|docbook|docusaurus|docutils|doxygen|javadoc|mediawiki|mkdocs|pdoc|rustdoc"
    "|sphinx|starlight|texinfo|vitepress|vuepress|zensical",
    re.IGNORECASE,
)


def keep_main_content(body: Element, declared: Declared, budget: Budget) -> None:
    """Remove everything else from the tree, which must be shallow enough for recursion."""
    remove_other_products(body, budget)
    boxes = measured(body, budget)
    kept = by_rule = boxes_by_rule(boxes)
    article = marked_article(boxes, by_rule, declared)
    has_text = boxes[0].end > 0  # The text of a box with two empty code blocks is a space.
    is_crowded = has_text and sum(bool(box.text) for box in boxes) >= _MIN_BOXES_FOR_MODEL
    # A shop's theme marks the description of a product, but not its name, price or properties.
    if article.is_all and not declared.is_product:
        kept = article.boxes
    elif is_crowded and not _is_manual(body, declared):
        kept = _boxes_by_model(boxes, by_rule, declared, budget)
        kept |= _structures_among(boxes, by_rule, kept)
        kept |= set() if declared.is_product else article.boxes
    if not any(box.tag == "h1" and box.prose for box in kept):
        longest = max(filter(kept.__contains__, boxes), key=lambda box: len(box.text), default=None)
        kept = kept.union(*map(all_within, titles_of(boxes, longest or boxes[0], declared.title)))
    _prune(boxes, kept, budget)
    if declared.is_product:
        add_missing_description(body, declared.product_description)
    for box in boxes:
        box.children.clear()  # A cycle would keep the whole tree in memory for a while.


def _is_manual(body: Element, declared: Declared) -> bool:
    # Sphinx often has no generator tag, but its permalinks give it away.
    return bool(_MANUAL_GENERATORS.search(declared.generator) or body.select_one("a.headerlink"))


def _boxes_by_model(
    boxes: list[Box], by_rule: set[Box], declared: Declared, budget: Budget
) -> set[Box]:
    model = fitted_model()
    texts = [box for box in boxes if box.text]
    rows = budget.each(features_of(boxes, by_rule, declared, model.vocabulary))
    chances = dict(zip(texts, map(model.chance_of, rows), strict=True))
    if declared.is_product:
        chances = corrected(chances, boxes, declared)
    cutoff = _best_cutoff(chances)
    kept = _with_gaps_filled(boxes, by_rule, {box for box in texts if chances[box] >= cutoff})
    return kept - _second_copies([box for box in texts if box in kept])


def _structures_among(boxes: list[Box], by_rule: set[Box], chosen: set[Box]) -> set[Box]:
    """The tables and figures in a chosen text. The model counts words, and they have few."""
    sentences = [box for box in boxes if box in chosen and len(box.text) >= SENTENCE and box.prose]
    holders = {box for box in sentences if box.paragraphs}
    holders.update(box.parent for box in sentences if box.tag == "p" and box.parent)
    found: set[Box] = set()
    for holder in holders:
        for box in holder.children:
            inner = box
            while not inner.is_structure and not inner.text and len(inner.children) == 1:
                inner = inner.children[0]
            if inner.is_structure and box in by_rule and not is_in_furniture(inner):
                found.update(article_by_rule(box))
    return found


def _second_copies(boxes: list[Box]) -> set[Box]:
    """A page may hold a part once for each size of screen, and show one of them by its styles."""
    copies: set[Box] = set()
    counts = Counter(box.text for box in boxes)
    seen: set[str] = set()
    for box in boxes:
        if box.code_blocks or box.tag == "td" or counts[box.text] > _MOST_COPIES:
            continue
        # One copy may have a label or a sentence more than the other.
        sentences = [part for part in box.text.split(". ") if len(part) >= _MIN_SENTENCE]
        repeated = sum(len(part) for part in sentences if part in seen)
        if len(box.text) >= _MIN_COPY_LENGTH and (
            box.text in seen or repeated > 0.7 * len(box.text)
        ):
            copies.add(box)
        seen.update(sentences, [box.text])
    return copies


def _best_cutoff(chances: dict[Box, float]) -> float:
    """Return the probability above which keeping a box should raise the page's F1 score."""
    expected = sum(chance * len(box.text) for box, chance in chances.items())
    right = size = best = 0.0
    for box in sorted(chances, key=chances.__getitem__, reverse=True):
        right += chances[box] * len(box.text)
        size += len(box.text)
        best = max(best, right / (size + expected))
    return best


def _with_gaps_filled(boxes: list[Box], by_rule: set[Box], chosen: set[Box]) -> set[Box]:
    """Fill gaps: inside content, also keep code, pictures and boxes without a class or id."""
    surplus = dict.fromkeys(boxes, 0.0)
    for box in reversed(boxes):
        if box.text and box in by_rule:
            surplus[box] += len(box.text) * ((box in chosen) - _SOLID)
        if box.parent:
            surplus[box.parent] += surplus[box]
    solid: set[Box] = set()
    for box in boxes:
        is_plain = box.code_blocks or not box.names or not box.prose + box.linked
        if box in by_rule and (surplus[box] > 0 or (is_plain and box.parent in solid)):
            solid.add(box)
    return chosen | solid


def _prune(boxes: list[Box], kept: set[Box], budget: Budget) -> None:
    needed = set(kept)
    for box in reversed(boxes):
        if box in needed and box.parent:
            needed.add(box.parent)
    for box in budget.each(boxes):
        if box not in needed:
            if box.parent is None or box.parent in needed:
                box.element.clear()
        elif box not in kept and (box.text or box.images):
            _keep_only(box.element, [child.element for child in box.children if child in needed])


def _keep_only(element: Element, inner: list[Element]) -> None:
    """Remove all that the element holds, except `inner` and their ancestors."""
    ancestors: set[Node] = {element}
    for node in inner:
        ancestors.update(takewhile(lambda above: above not in ancestors, node.ancestors))
    spared = ancestors.union(inner)
    for ancestor in ancestors:
        for child in ancestor.children:
            if child not in spared:
                child.extract()
