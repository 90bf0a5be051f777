"""An exact, polite and fast web crawler with a small, readable core."""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"

__all__ = [
    "CrawlError",
    "Crawler",
    "Finding",
    "HttpLinks",
    "Page",
    "RobotParser",
    "Summary",
    "Visit",
    "check_site",
    "crawl_fixture",
    "crawl_images",
    "crawl_site",
    "extract_links",
    "mirror_site",
    "normalize_url",
    "same_domain",
]

if TYPE_CHECKING:
    from .crawler import Crawler, Visit
    from .errors import CrawlError
    from .fetch.robots import RobotParser
    from .jobs.check import check_site
    from .jobs.fixtures import crawl_fixture
    from .jobs.http_links import HttpLinks
    from .jobs.images import crawl_images
    from .jobs.mirror import mirror_site
    from .page import Finding, Page, Summary
    from .parse.links import extract_links
    from .site import crawl_site
    from .urls import normalize_url, same_domain
else:
    # A name is imported on first use, so that `Crawler` doesn't pay for the HTTP stack.
    _MODULES = {
        "CrawlError": ".errors",
        "Crawler": ".crawler",
        "Finding": ".page",
        "HttpLinks": ".jobs.http_links",
        "Page": ".page",
        "RobotParser": ".fetch.robots",
        "Summary": ".page",
        "Visit": ".crawler",
        "check_site": ".jobs.check",
        "crawl_fixture": ".jobs.fixtures",
        "crawl_images": ".jobs.images",
        "crawl_site": ".site",
        "extract_links": ".parse.links",
        "mirror_site": ".jobs.mirror",
        "normalize_url": ".urls",
        "same_domain": ".urls",
    }

    def __getattr__(name):
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = value = getattr(import_module(_MODULES[name], __name__), name)
        return value

    def __dir__():
        return sorted({*globals(), *__all__})
