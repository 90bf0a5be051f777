"""`--extra seed`: the seed from which each row was reached."""

from ..model.page import Page
from ..model.urls import host_of
from .base import Filter, Source


class SeedOfRow(Filter):
    def open(self, source: Source) -> None:
        super().open(source)
        written = source.plan.written_seeds
        self._seeds = {url: written.get(url, url) for url in source.plan.seed_urls}
        self._by_row: dict[str, str] = {}
        self._by_host: dict[str, str] = {}

    def apply(self, page: Page) -> Page:
        seed = (
            self._by_row.get(page.parent or "")
            or self._seeds.get(page.url)
            # A sitemap is no row. What it lists belongs to the seed that first led to its host.
            or self._by_host.get(host_of(page.url))
            or self._by_host.get(host_of(page.parent or page.url))
        )
        if seed:
            self._by_row.setdefault(page.url, seed)
            self._by_host.setdefault(host_of(page.url), seed)
        page.facts.seed = seed
        return page
