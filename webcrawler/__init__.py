"""An exact, polite and fast web crawler with a small, readable core."""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.4.0"

# Each public name is imported on first use, so that `Crawler` doesn't pay for the HTTP stack.
_MODULES = {
    "CrawlError": ".model.errors",
    "Crawler": ".core.crawler",
    "Finding": ".model.results",
    "Hit": ".store.passages",
    "HttpLinks": ".jobs.http_links",
    "Page": ".model.page",
    "Request": ".model.request",
    "RobotParser": ".fetch.robots",
    "Summary": ".model.results",
    "Visit": ".core.crawler",
    "check_site": ".jobs.check",
    "crawl_fixture": ".jobs.fixtures",
    "crawl_images": ".jobs.images",
    "crawl_site": ".jobs.crawl",
    "extract_links": ".read.links",
    "mirror_site": ".jobs.mirror",
    "normalize_url": ".model.urls",
    "read_page": ".jobs.read",
    "same_domain": ".model.urls",
    "search_site": ".jobs.search",
}

if TYPE_CHECKING:
    from .core.crawler import Crawler as Crawler
    from .core.crawler import Visit as Visit
    from .fetch.robots import RobotParser as RobotParser
    from .jobs.check import check_site as check_site
    from .jobs.crawl import crawl_site as crawl_site
    from .jobs.fixtures import crawl_fixture as crawl_fixture
    from .jobs.http_links import HttpLinks as HttpLinks
    from .jobs.images import crawl_images as crawl_images
    from .jobs.mirror import mirror_site as mirror_site
    from .jobs.read import read_page as read_page
    from .jobs.search import search_site as search_site
    from .model.errors import CrawlError as CrawlError
    from .model.page import Page as Page
    from .model.request import Request as Request
    from .model.results import Finding as Finding
    from .model.results import Summary as Summary
    from .model.urls import normalize_url as normalize_url
    from .model.urls import same_domain as same_domain
    from .read.links import extract_links as extract_links
    from .store.passages import Hit as Hit
else:
    __all__ = list(_MODULES)

    def __getattr__(name):
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = value = getattr(import_module(_MODULES[name], __name__), name)
        return value

    def __dir__():
        return sorted({*globals(), *__all__})
