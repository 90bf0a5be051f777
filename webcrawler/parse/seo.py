"""Reading the `Seo` record from a page."""

from ..seo import Seo
from .document import Document
from .links import Resolver


def seo_of(document: Document, resolver: Resolver) -> Seo:
    root = document.tree.root
    return Seo(lang=root.attr("lang") if root else None)
