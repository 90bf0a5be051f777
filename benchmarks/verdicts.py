"""No ordinary page is taken for a challenge, an outage or a login form."""

from collections.abc import Iterator

from webcrawler.config.options import Options
from webcrawler.config.plan import Plan
from webcrawler.fetch.verdict import judge, note_looks
from webcrawler.model.urls import clean, resolve
from webcrawler.read.document import Body
from webcrawler.read.html import HtmlDocument

from .measure import Figure
from .wcxb import samples


def figures() -> Iterator[Figure]:
    pages, flagged, suspected = [*samples(set_aside=True), *samples(set_aside=False)], 0, 0
    for page in pages:
        url = clean(resolve(None, page.url or "") or "https://unknown.test/")
        body = Body(url, page.html.encode(errors="replace"), "text/html", "utf-8")
        document = HtmlDocument(body, Plan([url], Options()))
        if judgement := judge(document, is_success=True):
            print(f"  {judgement.verdict}: {url} ({document.title})")
            flagged += 1
        note_looks(document, wants_gist=False)
        suspected += bool(document.facts.looks_like)
    yield Figure(f"flagged, of {len(pages):,} real pages", flagged, at_most=0)
    yield Figure("compared with other pages for their looks", suspected)
