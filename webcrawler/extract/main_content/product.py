"""Correct the model on a product's page, of which it has seen few.

A shop says much besides what the product is, and the further a text is from the product's name, the
less likely it is about the product. The weights are log-odds, chosen on the model's training pages.
"""

import re
from itertools import islice, pairwise
from math import log, log1p

from turbohtml import Element, Text

from ...model.wording import is_price
from ...read.budget import Budget
from ...read.cards import cards_in
from .boxes import Box
from .declared import Declared
from .features import chance

_WEIGHTS_OF_NAMES = {
    re.compile(r"\b(reviews?|testimonials?|yotpo|jdgm|okendo|stamped)\b"): -1.3,
    re.compile(r"\b(shipping|delivery|returns|usps?|cart|newsletter|payments?)\b"): -0.8,
    re.compile(r"\b(related|upsells?|cross ?sells?|recently|sponsored)\b"): -0.8,
    re.compile(r"\b(popover|tooltip|popup|modal|faqs?|questions?|\w*footer)\b"): -0.5,
    re.compile(r"\b(description|specs?|specifications?|features?|attributes)\b"): 0.5,
}
_TERMS_OF_SALE = re.compile(r"\b(shipping|delivery|orders?|returns|refund|checkout|payment)\b")
_USUAL_LENGTH = 1500  # Of what a shop says about a product, in characters.
_OPENING = 300  # So many characters of a text are enough to tell what it is.
_NEAR, _PRICE_TAG = 40, 30  # A product's price is within so many nodes of its name, and so short.
_SHORTEST_DESCRIPTION = 16  # In words. Less is a slogan.


def corrected(chances: dict[Box, float], boxes: list[Box], declared: Declared) -> dict[Box, float]:
    by_name: dict[Box | None, float] = {None: 0.0}
    weights = {names: _weight_of(names) for names in {box.names for box in boxes}}
    for box in boxes:
        is_wrapper = box.titles or box.end - box.offset > 0.7 * boxes[0].end
        own, inherited = 0 if is_wrapper else weights[box.names], by_name[box.parent]
        by_name[box] = min(own, inherited, 0) or max(own, inherited)

    title = next((box for box in boxes if box.tag == "h1" and box.prose), boxes[0])
    described = _pairs(declared.product_description or declared.summary)
    found, content_above = {}, 0.0
    for box, by_model in chances.items():
        opening, length = box.text[:_OPENING].lower(), len(box.text)
        found[box] = chance(
            0.5
            + 0.8 * log(by_model / max(1 - by_model, 1e-9))
            + by_name[box]
            - log1p(content_above / _USUAL_LENGTH)
            - (
                0.25 * log1p((box.offset - title.offset) / _USUAL_LENGTH)
                if box.offset >= title.offset
                else 0.7
            )
            - 1.5 * max(0, log(length / _USUAL_LENGTH / 1.5))
            - box.own_linked / length
            - 0.7 * bool(_TERMS_OF_SALE.search(opening))
        )
        # What the page itself declares the product to be is surely content.
        if length > 30 and len((pairs := _pairs(opening)) & described) > max(len(pairs) / 2, 5):
            found[box] = max(found[box], 0.9)
        content_above += by_model * length
    return found


def remove_other_products(body: Element, budget: Budget) -> None:
    """On a page whose heading has a price under it, cards with prices are of other products."""
    heading = body.find("h1")
    nearby = (x for x in islice(heading.following if heading else (), _NEAR) if type(x) is Text)
    own = next((x for x in nearby if len(x.data.strip()) < _PRICE_TAG and is_price(x.data)), None)
    if own is None:
        return
    cards = [card for card in cards_in(body, budget, str) if is_price(card.text)]
    if not set(cards).isdisjoint(own.ancestors):  # It is a catalogue.
        return
    for card in cards:
        # Its list and the list's heading go with the last card.
        while isinstance(card.parent, Element) and card.parent.text.strip() == card.text.strip():
            card = card.parent
        before = next((x for x in card.previous_siblings if x.text.strip()), None)
        is_last = not any(x.text.strip() for x in card.next_siblings)
        if is_last and isinstance(before, Element) and _is_only_subheading(before):
            before.extract()
        card.extract()


def _is_only_subheading(element: Element) -> bool:
    heading = element if element.matches("h2, h3, h4") else element.select_one("h2, h3, h4")
    return heading is not None and heading.text.strip() == element.text.strip()


def add_missing_description(body: Element, description: str) -> None:
    """A shop may leave it to a script to show the description, which is then only in JSON-LD."""
    shown, size = " ".join(body.stripped_strings), len(description.split())
    if size >= _SHORTEST_DESCRIPTION and len(shown) < 2 * len(description):
        pairs = _pairs(description)
        if len(pairs & _pairs(shown)) < len(pairs) / 2:
            body.append(Element("p", children=[Text(description)]))


def _pairs(text: str) -> set[tuple[str, str]]:
    return set(pairwise(text.lower().split()))


def _weight_of(names: tuple[str, ...]) -> float:
    words = " ".join(names)
    return sum(weight for kind, weight in _WEIGHTS_OF_NAMES.items() if kind.search(words))
