"""What the tests of rendering share."""

from tests.support import reply
from webcrawler import crawl_site


def script(code):
    return reply(code, type="text/javascript")


def rendered(site, paths, **options):
    """Render these pages in one browser. Return them by path, and the summary's notes."""
    crawl = crawl_site([site.url + path for path in paths], render=True, max_depth=0, **options)
    pages = dict(zip(paths, list(crawl), strict=True))
    assert [page.error for page in pages.values()] == [None] * len(paths)
    return pages, crawl.summary.notes
