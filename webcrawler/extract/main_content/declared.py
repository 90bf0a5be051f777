"""What a page says of itself outside its text: in <head>, JSON-LD and microdata."""

import re
from html import unescape
from typing import NamedTuple

from ...read.dom import Dom
from ..structured import is_a, json_ld_items

_PRODUCT_TYPES = "Product|ProductGroup|ProductModel|IndividualProduct"
_PRODUCT_MARKUP = (
    "[itemtype$='schema.org/Product']:has(h1), body.single-product, body.template-product"
)
_CART_BUTTONS = "[id*=add-to-cart], [id*=addtocart i], [name=add-to-cart], [class*=add-to-cart]"
_TAG = re.compile(r"<[^<>]*>")


class Declared(NamedTuple):
    title: str
    summary: str
    generator: str
    kind: str  # Open Graph's type.
    is_product: bool
    product_description: str


def declared_by(dom: Dom) -> Declared:
    """Call this while the page still has its scripts."""
    page = dom.tree

    def content(selector: str) -> str:
        head = page.find("head")
        found = head.select(selector) if head else []
        return " ".join(tag.attr("content") or tag.text for tag in found)

    products = [item for item in json_ld_items(dom) if is_a(item, _PRODUCT_TYPES)]
    kind = content("meta[property='og:type']")
    names = {_text(product.get("name"))[:12] for product in products}  # Variants start alike.
    is_product = (
        0 < len(names) < 3  # More are a catalogue.
        or kind in ("product", "og:product", "product.item")
        or page.select_one(_PRODUCT_MARKUP) is not None
        or (
            kind != "article"
            and 0 < len(page.select(f":is(button, input):is({_CART_BUTTONS})")) < 4
        )
    )
    return Declared(
        title=content("title"),
        summary=content("meta[name=description i]"),
        generator=content("meta[name=generator i]"),
        kind=kind,
        is_product=is_product,
        product_description=max(
            (_text(p.get("description")) for p in products), key=len, default=""
        ),
    )


def _text(value: object) -> str:
    return unescape(_TAG.sub(" ", unescape(value))) if isinstance(value, str) else ""
