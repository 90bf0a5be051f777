"""A plan: the seeds, the options, and the parts that a job adds to a plain crawl."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

from ..model.page import Kind
from ..model.request import Request
from ..model.served import StaticSite
from ..model.urls import clean, hide_password, origin_of, parse_seed, split_userinfo
from .options import Options
from .seeds import gather_seeds

Seeds = str | Request | Iterable[str | Request]


class Resources(NamedTuple):
    """What a job fetches after the pages."""

    name: str  # What a state file calls them.
    facts: tuple[str, ...] = ("assets",)  # The facts of a page that list their URLs.
    any_host: bool = False
    off_site_links: bool = False
    trap_links: bool = False  # The links of real pages that were skipped only as traps.
    is_copy: bool = False  # A copy also needs frames, and what modules import.


@dataclass(frozen=True)
class Plan:
    """It is sent to worker processes, so it holds only values that can be pickled."""

    seeds: list[str]  # Absolute, with any `user:password@`.
    options: Options
    extractors: frozenset[str] = frozenset()
    resources: Resources | None = None
    passes_nofollow: bool = False  # A check goes on from a page that says `nofollow`.
    follows_links: bool = True  # If not, the summary says nothing of skipped links.
    # The transport.
    trusts_seeds: bool = True  # The user chose them, so they may be at private addresses.
    saves: tuple[Kind, ...] = ()  # Bodies of these kinds become files in `save_to`.
    save_to: str = ""
    keeps_wire: bool = False  # Exchanges are kept as they crossed the network.
    counts_idle_connections: bool = False  # `max_workers` limits all open connections.
    served: StaticSite | None = None  # A directory that answers in place of a server.
    # How the user wrote each of `seed_urls`, where that differs. Passwords are taken out.
    written_seeds: Mapping[str, str] = field(default_factory=dict)
    # If any seed is a `Request`, all of them by key. A plain URL has None.
    seed_requests: Mapping[str, Request | None] = field(default_factory=dict)

    @classmethod
    def of(cls, seeds: Seeds, options: Options) -> Self:
        """Return the plan of a plain crawl, from the seeds as a user gives them."""
        listed = [seeds] if isinstance(seeds, str) or not isinstance(seeds, Iterable) else [*seeds]
        urls = [seed.url if isinstance(seed, Request) else seed for seed in listed]
        given = gather_seeds(urls, options.seeds_file)
        written: dict[str, str] = {}
        for url, text in given.items():
            requested = clean(url, options.ignore_params, options.may_render)
            written.setdefault(requested, hide_password(text))
        written = {url: text for url, text in written.items() if url != text}
        plan = cls(list(given), options, written_seeds=written)
        if any(isinstance(seed, Request) for seed in listed):
            as_arguments = set(urls)
            of_file = [url for url, text in given.items() if text not in as_arguments]
            plan = replace(plan, seed_requests=_by_key([*listed, *of_file], options))
        return plan.with_usual_extractors()

    def with_usual_extractors(self) -> Self:
        """Add those that the crawl itself needs, and those that the options ask for."""
        options = self.options
        is_wanted = {
            "robots": True,
            "app_shell": True,
            "sketch": not options.follow_traps,
            "session": self.is_logged_in,
            "fields": options.fields,
            "follow": options.follow_selector,
            "source": callable(options.follow),
            "markdown": options.wants_markdown,
        }
        # A state file keeps whatever may be exported from it later.
        kept = ("references", "assets", "digest", "markup", "seo") if options.state else ()
        return self.extracting(*filter(is_wanted.get, is_wanted), *options.extras, *kept)

    def extracting(self, *names: str) -> Self:
        return replace(self, extractors=self.extractors.union(names))

    @cached_property
    def seed_urls(self) -> list[str]:
        """The seeds as they are requested."""
        ignored, keeps_route = self.options.ignore_params, self.options.may_render
        return list(dict.fromkeys(clean(seed, ignored, keeps_route) for seed in self.seeds))

    @cached_property
    def is_logged_in(self) -> bool:
        return self.options.has_credentials or any(split_userinfo(url)[1] for url in self.seeds)

    @property
    def has_session(self) -> bool:
        """A login or cookies were given. With a mere password, only a page can show a session."""
        options = self.options
        has_header = any(name.lower() == "cookie" for name in options.headers)
        return bool(options.login or options.cookies or options.lent_cookies or has_header)

    @property
    def avoids_actions(self) -> bool:
        return self.is_logged_in and not self.options.follow_actions

    def obeys_robots(self, url: str) -> bool:
        """A directory that we serve ourselves has no operator to be polite to."""
        return not self.options.ignore_robots and not self.serves(url)

    def serves(self, url: str) -> bool:
        return self.served is not None and origin_of(url) == self.served.origin

    def obeys_nofollow(self, url: str) -> bool:
        return not self.passes_nofollow and self.obeys_robots(url)


def _by_key(seeds: list[str | Request], options: Options) -> dict[str, Request | None]:
    found: dict[str, Request | None] = {}
    for seed in seeds:
        absolute = parse_seed(seed if isinstance(seed, str) else seed.url) or ""
        url = clean(absolute, options.ignore_params, options.may_render)
        request = None if isinstance(seed, str) else seed.at(url)
        found.setdefault(request.key if request else url, request)
    return found
