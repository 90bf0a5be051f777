"""Verdicts that take more than one response. They are given at the cursor, in the crawl's order.

What a page looks like decides nothing. It is a notice or a login wall if several URLs give this
very page, and a soft 404 if a URL that we made up does. Only a seed that leads nowhere is judged by
its words, since there is nothing to compare it with. A verdict costs a page its content, and
only a challenge its links.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from ..config.plan import Plan
from ..model.fingerprints import ECHO
from ..model.page import Kind, Page
from ..model.patterns import query_of
from ..model.task import MADE_UP_NAME, TEMPORARY_REDIRECTS, Task
from ..model.urls import is_home, origin_of, page_name, path_of, route_of
from ..model.verdicts import Verdict, has_lost_its_text, is_login_url, links_into_site, rejected
from .second_looks import SecondLooks

MOST_HOPS = 3
# So many URLs must give one page for it to be a notice. A page that leads on takes one more,
# since an ordinary page often has a second address.
SEVERAL = 2
_NOTICES = {
    Verdict.BLOCKED: "a bot challenge or a ban",
    Verdict.UNAVAILABLE: "a notice of an outage",
    Verdict.LOGIN: "a login form",
    Verdict.NOT_FOUND: "a notice that it is missing",
}


@dataclass
class _Site:
    """An origin, or an app with hash routes, which answers for itself."""

    is_answered: bool = False  # The made-up URL has been.
    missing_gist: re.Pattern[str] | None = None  # What it shows for an unknown URL,
    missing_target: str | None = None  # or else where it redirects one.
    good_gists: list[str | None] = field(default_factory=list)  # Of its pages that are known good.
    has_template: bool = False
    urls_by_gist: dict[str, list[str]] = field(default_factory=dict)  # Of what looks like a notice.


class Judge:
    """`upcoming` gives the host's next pages in order, or None until they have all finished."""

    def __init__(
        self,
        plan: Plan,
        looks: SecondLooks,
        upcoming: Callable[[Page], list[Page] | None],
        leads_on: Callable[[Page], bool],
        earlier: Callable[[Task], Page | None],
    ) -> None:
        self._plan = plan
        self._looks = looks
        self._upcoming = upcoming
        self._leads_on = leads_on
        self._earlier = earlier
        self._seeds = Counter(map(origin_of, plan.seed_urls))
        self._sites: defaultdict[str, _Site] = defaultdict(_Site)
        self._crawled: set[str] = set()  # The origins of the pages so far. No other is asked.
        self._redirected_to: str | None = None  # By the last row.
        self._diverted: dict[str, list[str]] = {}  # The first URLs that lead to each, for now.

    def wants_gist(self, task: Task) -> bool:
        """Whether the response may have to be compared with the answer to the made-up URL."""
        if self._plan.options.trust_status or self._plan.serves(task.url):
            return False
        if task.kind is Kind.RESOURCE and origin_of(task.url) not in self._crawled:
            return False
        site = self._sites[_root_of(task.url)]
        is_comparable = not site.is_answered or bool(site.missing_gist or site.missing_target)
        return is_comparable or task.depth == 0 or task.kind is Kind.PROBE

    def has_evidence(self, page: Page) -> bool:
        """Return whether the next page can be judged now. If not, what it takes is on its way."""
        if page.error or page.facts.gist is None or self._is_off_site(page):
            return True
        may_be_notice = page.facts.looks_like in _NOTICES
        is_answered = (self._is_known_good(page) and not may_be_notice) or self._ask_made_up(page)
        return is_answered and (not may_be_notice or self._urls_giving(page) is not None)

    def judged(self, page: Page) -> Page:
        """Take the next page in order, once `has_evidence` has said yes."""
        if not page.error and page.facts.parsed:
            page = self._as_notice(page) or self._as_soft_404(page) or self._as_displaced(page)
        self.remember(page)
        # Only these gists are of any use to a sink, or after a resume.
        is_suspect = page.facts.looks_like or page.facts.lacks_template
        if page.facts.gist and not (is_suspect or self._is_known_good(page)):
            page.facts.gist = None
        return page

    def remember(self, page: Page) -> None:
        """Take a page that has been judged, in this run or an earlier one."""
        self._redirected_to, facts = page.redirect, page.facts
        if page.kind is not Kind.PAGE:
            return
        self._crawled.add(origin_of(page.url))
        if page.redirect and page.status in TEMPORARY_REDIRECTS:
            sources = self._diverted.setdefault(page.redirect, [])
            sources[:] = [*sources, page.url][: SEVERAL + 1]
        if facts.gist is None and not facts.has_template:
            return
        site = self._sites[origin_of(page.url)]
        site.has_template |= facts.has_template and page.depth == 0
        if self._is_known_good(page):
            site.good_gists.append(facts.gist)
        if facts.gist and facts.looks_like in _NOTICES:
            urls = site.urls_by_gist.setdefault(facts.gist, [])
            urls[:] = _distinct([*urls, page.url])[: SEVERAL + 1]

    def _as_notice(self, page: Page) -> Page | None:
        if page.facts.looks_like not in _NOTICES:
            return None
        verdict = Verdict(page.facts.looks_like)
        urls = [] if self._is_off_site(page) else self._urls_giving(page) or []
        is_repeated = len(urls) >= self._enough_urls(page)
        is_alone = self._is_off_site(page) or self._is_only_seed(page)
        has_way_on = any(not is_login_url(url) for url in links_into_site(page.url, page.links))
        is_alone = is_alone and verdict is not Verdict.NOT_FOUND  # It may be about that error.
        is_notice = is_repeated or (is_alone and not has_way_on)
        if verdict is Verdict.LOGIN:  # A login page is no content, but is no error either.
            is_login_page = is_login_url(page.url) or page.url == self._plan.options.login
            has_one_address = is_repeated and len(set(map(path_of, urls))) == 1
            if is_login_page or has_one_address or page.url == self._redirected_to:
                page.facts.verdict = verdict
                return page
        evidence = f"{_NOTICES[verdict]} was served in the page's place"
        return rejected(page, verdict, evidence) if is_notice else None

    def _as_soft_404(self, page: Page) -> Page | None:
        if self._is_off_site(page) or self._is_known_good(page) or page.facts.gist is None:
            return None
        site = self._sites[_root_of(page.url)]
        if page.url.partition("?")[0] == site.missing_target:
            is_missing = page.url == self._redirected_to
            evidence = "the site redirects any unknown URL here"
        else:
            good_gists = self._sites[origin_of(page.url)].good_gists
            is_missing = self._is_like_made_up(page) and page.facts.gist not in good_gists
            evidence = "the site gives this page for any unknown URL"
        # A site may also answer unknown URLs with a real page, such as its list of posts.
        if is_missing and (page.facts.looks_like == Verdict.NOT_FOUND or not self._leads_on(page)):
            return rejected(page, Verdict.NOT_FOUND, evidence)
        return None

    def _as_displaced(self, page: Page) -> Page:
        """An edit leaves a page in the site's template. A notice in any language does not."""
        facts = page.facts
        if not facts.is_dead_end or facts.has_template or page.kind is not Kind.PAGE or page.stored:
            return page
        has_no_links = self._is_known_good(page) and not links_into_site(page.url, page.links)
        if not (has_no_links or self._sites[origin_of(page.url)].has_template):
            return page
        facts.lacks_template = True
        earlier = None if self._plan.options.force_prune else self._earlier(Task(page.key))
        if earlier and has_lost_its_text(page, earlier.title, earlier.facts.seo.get("words", 0)):
            evidence = "a short page outside the site's template stands where a longer one was"
            return rejected(page, Verdict.UNAVAILABLE, evidence)
        return page

    def _urls_giving(self, page: Page) -> list[str] | None:
        """Return the URLs that give this very page, or redirect to it. None while more may."""
        gist = page.facts.gist or ""
        urls = [*self._sites[origin_of(page.url)].urls_by_gist.get(gist, ()), page.url]
        if self._is_like_made_up(page):
            urls.append(self._made_up_url(_root_of(page.url)))
        # A redirect to a login form is the first URL's fault, and `Visibility` counts it so.
        counts_redirects = page.facts.looks_like != Verdict.LOGIN
        diverted = self._diverted.get(page.url, []) if counts_redirects else []
        if len(known := _distinct(urls, diverted)) >= self._enough_urls(page):
            return known
        if (upcoming := self._upcoming(page)) is None:
            return None
        urls += [other.url for other in upcoming if other.facts.gist == gist]
        sources = (x for x in upcoming if x.redirect == page.url and counts_redirects)
        return _distinct(
            urls, diverted + [x.url for x in sources if x.status in TEMPORARY_REDIRECTS]
        )

    def _enough_urls(self, page: Page) -> int:
        """A home page is often what a site gives for unknown URLs, and proves nothing by that."""
        is_wall = page.facts.looks_like == Verdict.LOGIN and not self._is_known_good(page)
        return SEVERAL + (not page.facts.is_dead_end and not is_wall)

    def _is_like_made_up(self, page: Page) -> bool:
        missing = self._sites[_root_of(page.url)].missing_gist
        return bool(missing and missing.fullmatch(page.facts.gist or ""))

    def _is_off_site(self, page: Page) -> bool:
        return page.kind is not Kind.PAGE and origin_of(page.url) not in self._crawled

    def _is_only_seed(self, page: Page) -> bool:
        return page.depth == 0 and self._seeds[origin_of(page.url)] <= 1

    def _is_known_good(self, page: Page) -> bool:
        return page.kind is Kind.PAGE and (is_home(page.url) or self._is_only_seed(page))

    def _made_up_url(self, root: str) -> str:
        """It lies inside the scope."""
        if "#" in root:
            return f"{root}/{MADE_UP_NAME}"
        seeds = self._plan.seed_urls if self._plan.options.scope == "path" else ()
        seed = next((url for url in seeds if origin_of(url) == root), f"{root}/")
        return f"{root}{path_of(seed.partition('#')[0]).rpartition('/')[0]}/{MADE_UP_NAME}"

    def _ask_made_up(self, page: Page) -> bool:
        """Return whether it is known what the page's site gives for an unknown URL."""
        site = self._sites[root := _root_of(page.url)]
        if site.is_answered:
            return True
        answer = self._looks.answer_to(self._made_up_url(root))
        for _ in range(MOST_HOPS):  # A site may first add a slash to it, or a language.
            onward = (answer and answer.redirect) or ""
            if onward.startswith(f"{root}/") and MADE_UP_NAME in path_of(onward):
                answer = self._looks.answer_to(onward)
        if answer is None:
            return False
        facts, site.is_answered = answer.facts, True
        target = answer.redirect or (None if answer.error else facts.shown_url)
        site.missing_target = target and target.partition("?")[0]
        if facts.gist and not (answer.error or facts.app_shell):
            site.missing_gist = _pattern_of_missing(facts.gist, facts.rendered)
        return True


def _pattern_of_missing(gist: str, is_rendered: bool) -> re.Pattern[str] | None:
    """Return what matches the answer to the made-up URL, with any other URL quoted in it."""
    parts = gist.replace(MADE_UP_NAME, ECHO).split(ECHO, 4)
    # An answer that does little but quote the URL would match any page.
    says_enough = len(re.sub(r"[\W\d]", "", "".join(parts)).encode()) >= 7
    # An app that prints our made-up name may be showing its normal detail page.
    if not says_enough or (is_rendered and len(parts) > 1):
        return None
    return re.compile(".{0,300}?".join(map(re.escape, parts)))


def _distinct(urls: list[str], diverted: Sequence[str] = ()) -> list[str]:
    """Leave out other spellings of a URL, such as `/a/` and `/a?print=1` beside `/a`.

    The first URL that is `diverted` to a page is left out too: it may be a short link.
    """
    kept: dict[str, tuple[str, set[tuple[str, str]]]] = {}
    for url in sorted([*urls, *diverted[1:]], key=len):
        name, query = page_name(url.partition("?")[0]), set(query_of(url))
        if not any(name == other and pairs <= query for other, pairs in kept.values()):
            kept[url] = name, query
    return list(kept)


def _root_of(url: str) -> str:
    """Return the origin, or for a hash route all that comes before the route's path."""
    route = route_of(url)
    return url.removesuffix(route) + route.partition("/")[0] if route else origin_of(url)
