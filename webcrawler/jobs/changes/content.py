"""Comparing what two readings of each page say, and which links they hold."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from typing import NamedTuple

from ...extract.markup import unpacked
from ...model.errors import TooComplexError
from ...model.fingerprints import digest_of
from ...model.page import Page
from ...model.vocabulary import is_term, words_of
from ...model.wording import is_price
from ...read.dom import Dom
from ...read.layout import Layout, Part, align_relative_times, layout_of, without
from ...read.regions import Role
from .days import without_passing_days
from .edits import Edit, sentences_of, text_edits
from .template import own_edits, with_wholes

Differences = dict[str, tuple[object, object]]

LISTINGS_OWN_TEXT = 60  # Characters. With no more in one line outside its cards, a page lists them.

_TOKEN = re.compile(r"([?&][\w-]{0,30}(?:nonce|token|sectok|csrf|xsrf|signature)=)[^&]*", re.I)


class Reader(NamedTuple):
    """How the pages of one crawl are read for a comparison."""

    spell: Callable[[str], str]  # How a URL in a page is written, to be compared.
    pages: Collection[str]  # The URLs that the crawl read.
    ignore_params: Sequence[str]
    drop: Sequence[str]
    main: str | None

    def dom(self, page: Page) -> Dom | None:
        """Return None if the state file doesn't hold the page's whole text, as its digest tells."""
        with suppress(TooComplexError):
            if page.facts.markup is not None:
                dom = Dom(html := unpacked(page.facts.markup))
                if page.facts.digest == digest_of(dom.text.encode()):
                    return without(html, self.drop, self.main) if self.drop or self.main else dom
        return None

    def layout(self, page: Page, dom: Dom | None) -> Layout | None:
        if page.facts.format and page.facts.markdown:
            return Layout([(Part(), page.facts.markdown)], dict.fromkeys(page.links, Part()))
        with suppress(TooComplexError):
            return layout_of(dom, page.url, self.ignore_params, self.pages) if dom else None
        return None

    def links(self, page: Page, layout: Layout | None) -> dict[str, Part]:
        """Return each link as it is compared, with the part that holds it."""
        parts = layout.links if layout else {}
        is_narrowed = layout and (self.drop or self.main)
        links = [url for url in page.links if url in parts or not is_narrowed]
        return {_TOKEN.sub(r"\1", self.spell(url)): parts.get(url, Part()) for url in links}


class Contents:
    """Takes pages one by one, and judges them together: only then does the template show.

    `urls` are all the pages that both crawls read.
    """

    def __init__(self, old: Reader, new: Reader, urls: list[str]) -> None:
        self.template = Counter[Edit]()  # Its changes, each with the number of its pages.
        self.template_pages = 0
        self.unsure: set[str] = set()  # Their text differs, but one version of it was not kept.
        self._old, self._new, self._urls = old, new, urls
        self._lasting = set(map(new.spell, urls))
        self._edits: dict[str, list[Edit]] = {}
        self._links: dict[str, list[str]] = {}  # All those in the content, if any differ.
        self._listings: set[str] = set()
        self._holders = Counter[Part]()
        self._sightings = Counter[int]()  # How many pages have a sentence, by its hash.
        self._moved: dict[str, set[str]] = {}  # The cards that came to a page, or left it.

    def count_parts(self, page: Page, stands_for: int) -> None:
        """Take a page that has not changed, as a sample of so many."""
        if layout := self._new.layout(page, self._new.dom(page)):
            self._holders.update(dict.fromkeys(_template_parts(layout), stands_for))
            self._sightings.update({hash(x.value) for x in sentences_of(layout, True)})

    def add(self, old_page: Page, page: Page) -> None:
        old_dom, dom = self._old.dom(old_page), self._new.dom(page)
        if old_dom and dom:
            align_relative_times(old_dom, dom)
        old, new = self._old.layout(old_page, old_dom), self._new.layout(page, dom)
        self._holders.update(_template_parts(old) & _template_parts(new))
        before, after = self._old.links(old_page, old), self._new.links(page, new)
        edits = [Edit(True, x, part, True) for x, part in after.items() if x not in before]
        edits += [Edit(False, x, part, True) for x, part in before.items() if x not in after]
        if new and old_page.facts.extraction < page.facts.extraction:
            # Earlier releases took fewer links from a page's head and headers.
            unshown = {self._new.spell(url) for url in page.links if url not in new.links}
            edits = [edit for edit in edits if edit.value not in unshown]
        if edits:
            self._links[page.url] = [link for link, part in after.items() if part.is_content]
        if old and new:
            had = {self._old.spell(part.card) for part, _ in old.texts if part.card}
            has = {self._new.spell(part.card) for part, _ in new.texts if part.card}
            self._moved[page.url] = (had ^ has) & self._lasting
            went, came = sentences_of(old, False), sentences_of(new, True)
            self._sightings.update({hash(x.value) for x in went + came})
            edits = without_passing_days(text_edits(went, came), old_page, page) + edits
            lines = (x for part, text in new.texts if part == Part() for x in text.split("\n"))
            if not any(len(x.strip()) > LISTINGS_OWN_TEXT or is_price(x) for x in lines):
                self._listings.add(page.url)
        elif old_page.facts.digest != page.facts.digest:
            self.unsure.add(page.url)
        self._edits[page.url] = edits

    def judge(self) -> dict[str, Differences]:
        """Return the differences in each page's own `text` and `links`."""
        self._drop_quoted_edits()
        found: dict[str, Differences] = {}
        edits = own_edits(self._edits, self._urls, self._holders)
        for url, own in edits.items():
            if _repeats_unsorted_list(url, edits):
                continue
            differences = found[url] = {}
            if url in self.unsure:
                differences["text"] = None, None
            elif any(not edit.is_link for edit in own):
                differences["text"] = _went_and_came(own, is_link=False)
            went, came = _went_and_came(own, is_link=True)
            if went or came:
                links = {*self._links[url], *came}
                differences["links"] = sorted(links.difference(came).union(went)), sorted(links)
            if others := set(self._edits[url]).difference(own):
                self.template_pages += 1
                self.template.update({edit._replace(part=Part(Role.ASIDE)) for edit in others})
        return found

    def _drop_quoted_edits(self) -> None:
        """A card comes and goes, and changes with its page. Only a listing is named for that."""
        edited = {
            self._new.spell(url)
            for url, edits in self._edits.items()
            if any(edit.part == Part() for edit in edits)
        }
        for url, edits in self._edits.items():
            cards = self._moved.get(url, set()), set() if url in self._listings else edited
            self._edits[url] = [x for x in edits if all(self._quoted(x) not in y for y in cards)]

    def _quoted(self, edit: Edit) -> str | None:
        """A comment under its author's link looks like a card, but no other page has its words."""
        text, reader = edit.value, self._new if edit.has_come else self._old
        is_adapted = text.endswith(("…", "...")) or (len(text.split()) <= 3 and is_price(text))
        is_quote = edit.is_link or is_adapted or self._sightings[hash(text)] > 1
        return reader.spell(edit.part.card) if edit.part.card and is_quote else None


def _template_parts(layout: Layout | None) -> set[Part]:
    parts = [*(part for part, _ in layout.texts), *layout.links.values()] if layout else []
    return with_wholes(part for part in parts if not part.is_content)


def _repeats_unsorted_list(url: str, edits: dict[str, list[Edit]]) -> bool:
    """Whether it is a sorted view, and its list is named for the same lines. Counts may differ."""
    address, _, query = url.partition("?")
    pairs = query.split("&")
    others = "&".join(x for x in pairs if not is_term(words_of(x.partition("=")[0]), "orderings"))
    if others == query or not edits[url]:
        return False
    unsorted = edits.get(f"{address}?{others}" if others else address, [])
    return set(map(_without_counts, edits[url])) <= set(map(_without_counts, unsorted))


def _without_counts(edit: Edit) -> str:
    return edit.value if is_price(edit.value) else re.sub(r"(?<= )\d+(?= |$)", "", edit.value)


def _went_and_came(edits: list[Edit], is_link: bool) -> tuple[list[str], list[str]]:
    edits = [edit for edit in edits if edit.is_link == is_link]
    return [x.value for x in edits if not x.has_come], [x.value for x in edits if x.has_come]
