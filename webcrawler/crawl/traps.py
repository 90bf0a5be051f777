"""Leaving the endless parts of a site: a pattern of URLs is followed while it leads to real pages.

It is shown the pages in the crawl's order and nothing else, so its
verdicts are the same at any number of workers, and a resume replays the stored pages to it.
"""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass

from ..model.actions import is_paging
from ..model.facts import Sketch
from ..model.page import Page
from ..model.patterns import form_of, may_vary, pattern_of, query_of, series_of, settings_of
from ..model.verdicts import Verdict
from ..model.vocabulary import is_term, words_of
from .novelty import NEAR, Appraisal, Novelty, Seen, Worth

BUDGET = 1200  # Links to one pattern, from pages that are not real.
REFUND = 50  # What a real page earns back. A budget applies after as many pages that are not real.
MIX_COST = 20  # What a link that combines several filters of a list counts for.
VIEWS = 10  # Of one form, and as many again for each real page.
SORTED_VIEWS = 3  # When so many have shown nothing new, a pattern's lists are sorted no more.
MAX_ACCOUNTS = 5000
_SEVERAL_KEYS = re.compile(r".*[,|]|-?\d(\.-?\d)+$")  # To sort by: `name,size`, or `2.-1`.


@dataclass(slots=True)
class _Account:
    """What some URLs have cost, less what they have earned back."""

    pages: int = 0
    links: int = 0
    with_numbers: int = 0  # Of those pages, the ones that had new numbers.
    sorted_views: int = 0  # Those of them that were a list in another order.

    @property
    def is_mostly_numbers(self) -> bool:
        """A calendar has a new number now and then, where nearly every record has one."""
        return 2 * self.with_numbers > self.pages


class TrapWatch:
    def __init__(self) -> None:
        self.was_real = True  # Of the last page.
        self._novelty = Novelty()
        self._followed, self._mixes = Seen(), Seen()  # Links.
        self._sorted, self._soft_404s, self._paged_lists = Seen(), Seen(), Seen()
        self._filtered_forms, self._view_sources = Seen(), Seen()
        self._accounts = defaultdict[str, _Account](_Account)
        self._views = Counter[tuple[str, ...]]()  # By form, less what its real pages have earned.
        # By pattern: a page whose numbers may be data, with those numbers, and then the answer.
        self._witnesses: dict[str, tuple[str, frozenset[int]]] = {}
        self._has_steady_numbers: dict[str, bool] = {}

    def witnesses_for(self, page: Page) -> dict[str, str]:
        """Return the page to ask for again, for each pattern that this page's links may exhaust."""
        if not self._witnesses:
            return {}
        links = {self._pattern(url): url for url in page.links if may_vary(url)}
        return {
            pattern: self._witnesses[pattern][0]
            for pattern in links.keys() & self._witnesses.keys()
            if self._room(links[pattern]) < len(page.links)
            and self._accounts[pattern].is_mostly_numbers
        }

    def has_kept_numbers(self, pattern: str, again: Page) -> bool:
        """A clock or a counter has moved on by the second request. What stays is data."""
        sketch = again.facts.sketch and Sketch(*again.facts.sketch)
        numbers = [*sketch.numbers, *sketch.positions] if sketch else []
        return not self._witnesses[pattern][1].isdisjoint(numbers)

    def cut(self, page: Page) -> dict[str, str]:
        """Take the next page in order. Return the links not to follow from it, and why."""
        for pattern, is_steady in page.facts.steady_numbers.items():
            self._settle(pattern, is_steady)
        url, is_mix = page.url, hash(page.url) in self._mixes
        pattern = self._pattern(url) if may_vary(url) else ""
        has_data = self._has_steady_numbers.get(pattern, False)
        appraisal = self._novelty.appraise(page, pattern, is_mix, has_data)
        self.was_real = appraisal.worth is Worth.REAL
        self._record(page, appraisal)
        if "?" in url:
            self._followed.add([hash(settings_of(url))])
            self._filtered_forms.add([hash(form_of(url))] if _has_filters(page) else [])
        links = [x for x in page.links if "?" in x or (not self.was_real and may_vary(x))]
        if page.facts.verdict == Verdict.NOT_FOUND:
            self._soft_404s.add([hash(url)])
            if hash(page.parent) in self._soft_404s:
                return dict.fromkeys(links, "one soft 404 leads to the next")
        is_same_list = not self.was_real and self._is_same_list(page)
        if self.was_real and page.facts.sketch:
            # Remember its links, so that they aren't charged when a dull page repeats them.
            self._followed.add(hash(x) for x in page.links if "?" not in x)
        objections = ((x, self._objection(url, x, appraisal.worth, is_same_list)) for x in links)
        return {link: objection for link, objection in objections if objection}

    def is_likely(self, page: Page, link: str) -> bool:
        """Guess whether a link will be followed, on a page that the cursor has not reached."""
        return page.depth <= NEAR and not self._accounts.get(pattern_of(link), _Account()).pages

    def _settle(self, pattern: str, is_steady: bool) -> None:
        self._witnesses.pop(pattern, None)
        self._has_steady_numbers[pattern] = is_steady
        if is_steady:
            self._accounts[pattern] = _Account()

    def _record(self, page: Page, appraisal: Appraisal) -> None:
        worth, numbers = appraisal
        if worth is Worth.REAL:  # It speaks for the page that led to it, too.
            for url in filter(may_vary, filter(None, (page.url, page.parent))):
                if "?" in url:
                    self._views[form_of(url)] -= VIEWS
                for account in self._accounts_of(url):
                    account.pages = max(0, account.pages - REFUND)
                    account.links = max(0, account.links - REFUND)
                    account.with_numbers = min(account.with_numbers, account.pages)
            return
        own, mixes, _ = self._accounts_of(page.url)
        own.pages += 1
        mixes.pages += MIX_COST
        mixes.sorted_views += hash(page.url) in self._sorted
        if numbers and (pattern := self._pattern(page.url)) not in self._has_steady_numbers:
            own.with_numbers += 1
            self._witnesses[pattern] = page.url, numbers
        # Every page has its views. What one listing leads to may be a run of closed records.
        if worth is Worth.VIEW and self._view_sources.is_new(form_of(page.url), page.parent):
            self._views[form_of(page.url)] += 1

    def _is_same_list(self, page: Page) -> bool:
        """Whether it has its parent's path, and lists only records that we have."""
        address = page.url.partition("?")[0]
        if not page.facts.sketch or (page.parent or "").partition("?")[0] != address:
            return False
        records = (url for url in page.links if "?" not in url)
        is_known = all(hash(url) in self._followed for url in records)
        return is_known and Sketch(*page.facts.sketch).lists_records

    def _objection(self, source: str, link: str, worth: Worth, is_same_list: bool) -> str | None:
        if hash(link) in self._followed:
            return None
        is_variation = "?" in link and link.partition("?")[0] == source.partition("?")[0]
        if is_variation and "?" in source and hash(settings_of(link)) in self._followed:
            return "it has the parameters of a URL that we have, repeated or in another order"
        is_step = series_of(link) == series_of(source)  # Real pages may lie further along.
        if not is_step and self._views[form_of(link)] >= VIEWS:
            return "URLs like it have only been views of other pages"
        changes = _changes(source, link) if is_variation else {}
        turns_page = [x.isdigit() and x != "1" for x in changes.values()] == [True]  # 1 is "on".
        # A pager may spell out the usual order, which makes its next page no other view.
        numbered = (name for name, x in changes.items() if x.isdigit() and x not in ("0", "1"))
        is_pager = any(map(is_paging, changes)) or not all(map(_sorts, numbered))
        sorts_anew = _sorts(*changes) and not is_pager
        sorts_anew |= is_same_list and any(map(_SEVERAL_KEYS.match, changes.values()))
        is_sorted = sorts_anew or (hash(source) in self._sorted and _sorts(*dict(query_of(link))))
        if is_pager and self._paged_lists.is_new(link.partition("?")[0]):
            is_sorted = False  # Some lists have a pager only once they are sorted.
        if is_step and turns_page and "&" not in link:
            is_sorted = False  # From `?order=1001` to `?order=1002`, the number may be an id.
        if is_sorted and not self._may_sort(source, link, worth, sorts_anew and not is_step):
            return "it sorts a list that we have"
        # A mix sets several filters of a listing, and whatever query it leads to is one too.
        is_mix = "?" in link and hash(source) in self._mixes
        is_mix |= worth is Worth.VIEW and "&" in link and not is_step
        is_mix |= is_same_list and is_variation and not all(map(str.isdigit, changes.values()))
        if not is_step and hash(form_of(source)) in self._filtered_forms:
            is_mix |= "&" in link and not (turns_page and link.count("&") == 1)
        is_free = worth is Worth.REAL or (worth is Worth.REPEAT and is_step and not is_mix)
        if not is_free and not self._pays(source, link, is_mix):
            kind = "combinations of its list's filters" if is_mix else "pages of its pattern"
            return f"many {kind} have shown nothing new"
        self._followed.add([hash(link), hash(settings_of(link))])
        self._mixes.add([hash(link)] if is_mix else [])
        self._sorted.add([hash(link)] if is_sorted and is_variation else [])
        return None

    def _may_sort(self, source: str, link: str, worth: Worth, adds_key: bool) -> bool:
        """A name such as `order` may also select records, so it takes a dull view to cut one."""
        if hash(source) in self._sorted:
            return worth is Worth.REAL and not adds_key
        return self._accounts_of(link)[1].sorted_views < SORTED_VIEWS

    def _pays(self, source: str, link: str, is_mix: bool) -> bool:
        own, mixes, section = self._accounts_of(source if is_mix else link)
        account, room = (mixes, BUDGET - mixes.links) if is_mix else (own, self._room(link))
        if room <= 0 and account.pages >= REFUND:
            return False
        account.links += MIX_COST if is_mix else 1
        section.links += 1
        return True

    def _room(self, link: str) -> int:
        """A calendar has patterns for days, weeks and years, and is not paid in full for each."""
        own, _, section = self._accounts_of(link)
        return (BUDGET if section.links < 1.5 * BUDGET else BUDGET // 4) - own.links

    def _pattern(self, url: str) -> str:
        """Past the limit, new patterns share one account, or there could be endlessly many."""
        pattern = pattern_of(url)
        return pattern if pattern in self._accounts or len(self._accounts) < MAX_ACCOUNTS else ""

    def _accounts_of(self, url: str) -> list[_Account]:
        """Return those of its pattern, of the mixes at its path, and of its top-level section."""
        path = (pattern := self._pattern(url)).partition("?")[0]
        return [self._accounts[x] for x in (pattern, f"{path}&", " ".join(path.split("/")[:2]))]


def _has_filters(page: Page) -> bool:
    """Whether it offers to change four parameters, one at a time. Variants have fewer."""
    start = page.url.partition("?")[0] + "?"
    changes = (_changes(page.url, url) for url in page.links if url.startswith(start))
    return len({name for change in changes if len(change) == 1 for name in change}) >= 4


def _sorts(*names: str) -> bool:
    return any(is_term(words_of(name), "orderings") for name in names)


def _changes(source: str, link: str) -> dict[str, str]:
    return dict(set(query_of(link)).difference(query_of(source)))
