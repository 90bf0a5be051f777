"""Pages that answer with success and say that nothing was found."""

import re

from ...model.verdicts import says_not_found
from .inventory import Inventory, Row

_MAX_OWN_WORDS = 150  # Beyond those of the site's shortest pages, which are mostly its template.
_MAX_WORDS = 1000

_ERROR_PAGE = re.compile(r"/404(?:\.html?|/(?:index\.html)?)?$")


def is_error_page(row: Row) -> bool:
    """A static site's `404.html` answers 200 under its own name, and is meant to."""
    return "404" in row.url and bool(_ERROR_PAGE.search(row.url))


def soft_404s(site: Inventory) -> list[int]:
    """A whole heading must say so, on a short page: an article about 404s is neither."""
    lengths = sorted(row.seo.words or 0 for row in site.rows if row.seo)
    template = lengths[len(lengths) // 4] if lengths else 0
    longest = min(template + _MAX_OWN_WORDS, _MAX_WORDS)
    return [
        n
        for n, row in enumerate(site.rows)
        if row.seo
        and (row.seo.words or 0) <= longest
        and says_not_found(row.title, row.seo.h1)
        and (not is_error_page(row) or any(site.rows[r].redirect for r in site.referrers(row)))
    ]
