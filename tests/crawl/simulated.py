"""A crawl of a generated site with the real reader, extractors and link policy, and no HTTP."""

from itertools import islice

from tests.crawl import adversaries, lookalikes  # noqa: F401  They add to SITES.
from tests.crawl.endless import SITES
from webcrawler.config.options import Options
from webcrawler.config.plan import Plan
from webcrawler.crawl.policy import LinkPolicy
from webcrawler.extract.directives import extract_directives
from webcrawler.extract.sketch import extract_sketch
from webcrawler.fetch.verdict import note_looks
from webcrawler.model.page import Page
from webcrawler.read.document import Body
from webcrawler.read.html import HtmlDocument

__all__ = ["ORIGIN", "SITES", "read", "simulate"]

ORIGIN = "http://x.test"
PLAN = Plan([f"{ORIGIN}/"], Options())


def read(url, html):
    if html is None:
        return Page(url, 404, error="HTTP 404")
    document = HtmlDocument(Body(url, html.encode(), "text/html", "utf-8"), PLAN)
    document.read_links()
    extract_directives(document)
    extract_sketch(document)
    note_looks(document, wants_gist=False)
    return document.into(Page(url, 200))


def simulate(answer, most):
    """Return the paths that are queued, in order, and those that are cut. Stop past `most`."""
    policy = LinkPolicy(PLAN, lambda note: None)
    policy.add_seed(f"{ORIGIN}/")

    def fetch(url):
        return policy.prepare(read(url, answer(url.removeprefix(ORIGIN))))

    queue, placed, cut = [(f"{ORIGIN}/", 0, None)], {f"{ORIGIN}/"}, set()
    for url, depth, parent in islice(queue, most + 1):
        page = fetch(url).replace(depth=depth, parent=parent)
        page = policy.without_session_ids(policy.examined(page, fetch))
        refused = policy.refusals_on(page)
        for link in (link for link in page.links if link not in placed):
            if not (reason := policy.refusal(link) or refused.get(link)):
                placed.add(link)
                queue.append((link, depth + 1, url))
            elif reason == "trap":
                cut.add(link)
    return [url.removeprefix(ORIGIN) for url, _, _ in queue], cut - placed
