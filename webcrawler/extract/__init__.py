"""An extractor for each fact: it reads an HTML document, and notes there what it finds."""

from collections.abc import Callable, Mapping
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Literal, NamedTuple

from ..config.checks import choice
from ..config.options import Options
from ..model.page import ROW_FIELDS, Shape

if TYPE_CHECKING:
    from ..read.html import HtmlDocument

Extract = Callable[["HtmlDocument"], None]


class Extractor(NamedTuple):
    function: str  # In this package. It is imported only if a plan names the extractor.
    columns: Mapping[str, Shape] = {}  # With any, `--extra NAME` adds them to the rows.
    also_for: Literal["resources", "errors"] | None = None  # It always runs on error-free pages.

    def load(self) -> Extract:
        function: Extract = resolve_name(f"{__name__}.{self.function}")
        return function


_SEO_COLUMNS: dict[str, Shape] = {"description": str, "h1": str, "canonical": str, "noindex": bool}
_SEO_COLUMNS |= {"lang": str, "words": int, "bytes": int, "seconds": float}
_META_COLUMNS = dict.fromkeys(["author", "published", "modified", "site_name", "image"], str)

# They run in this order.
EXTRACTORS = {
    "source": Extractor("content:extract_source", also_for="errors"),
    "robots": Extractor("directives:extract_directives"),
    "app_shell": Extractor("shell:extract_app_shell", also_for="resources"),
    "references": Extractor("references:extract_references", also_for="resources"),
    "assets": Extractor("references:extract_assets", also_for="resources"),
    "places": Extractor("references:extract_places"),
    "images": Extractor("references:extract_images"),
    "digest": Extractor("content:extract_digest"),
    "markup": Extractor("markup:extract_markup"),
    "seo": Extractor("seo:extract_seo", _SEO_COLUMNS),
    "sketch": Extractor("sketch:extract_sketch"),
    "session": Extractor("controls:extract_controls"),
    "fields": Extractor("selected:extract_fields"),
    "follow": Extractor("selected:extract_chosen_links"),
    "meta": Extractor("meta:extract_meta", _META_COLUMNS),
    "structured": Extractor("structured:extract_structured", {"structured": [dict]}),
    "listing": Extractor("main_content.listing:extract_listing"),
    "markdown": Extractor("markdown:extract_markdown", {"markdown": str}),  # Changes the tree.
}
EXTRAS: dict[str, Mapping[str, Shape]] = {"links": {"links": [str]}, "seed": {"seed": str}}
EXTRAS |= {name: x.columns for name, x in sorted(EXTRACTORS.items()) if x.columns}


def field_columns(options: Options) -> dict[str, Shape]:
    shapes = {"number": float, "boolean": bool}
    types = ((rule, shapes.get(rule.type, str)) for rule in options.fields)
    return {rule.name: [type] if rule.many else type for rule, type in types}


def row_columns(options: Options) -> dict[str, Shape]:
    """Return the keys of a row, with their types. Raises `OptionError` for an unknown extra."""
    columns: dict[str, Shape] = dict.fromkeys(ROW_FIELDS, str) | {"status": int, "depth": int}
    if options.auto_render:
        columns["rendered"] = bool
    for extra in options.extras:
        columns |= EXTRAS[choice(tuple(EXTRAS), "extras", extra)]
    if fields := field_columns(options):
        columns |= {"items": [fields]} if options.item else {"fields": fields}
    return columns
