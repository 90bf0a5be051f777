"""`Options`: the groups together, checked, with what follows from them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Self

from ..model.errors import OptionError
from ..model.headers import is_secret, product_token
from . import checks
from .declaring import Option
from .groups import DEFAULT_USER_AGENT, GROUPS, Access, Extraction, Output, Pace, Scope
from .paths import refuse_shared_files
from .session import Cookie, SessionSettings

DEFAULT_CONCURRENCY = 10  # Of an image job.

OPTIONS: dict[str, Option] = {
    field.name: field.metadata[Option] for group in GROUPS for field in fields(group)
}
FETCH_OPTIONS = [name for name in OPTIONS if OPTIONS[name].taken_by == "fetch"]
IMAGE_OPTIONS = [name for name in OPTIONS if OPTIONS[name].taken_by in ("fetch", "images")]
READ_OPTIONS = [
    *IMAGE_OPTIONS,
    *(field.name for group in (Access, Extraction) for field in fields(group)),
]

# An option, another that it needs, and how to say so.
_DEPENDENCIES = (
    ("item", "fields", "needs at least one field to read in each match"),
    ("refresh", "state", "needs a state file"),
    ("retry_failed", "state", "needs a state file"),
    ("login", "login_fields", "needs the fields to fill in"),
    ("login_fields", "login", "needs the URL of the login page"),
    ("prune", "markdown_dir", "needs a directory of Markdown files"),
    ("wait_for", "may_render", "applies only when pages are rendered"),
    ("click", "may_render", "applies only when pages are rendered"),
)


@dataclass(repr=False)  # No repr: some values are secrets.
class Options(Scope, Pace, Access, Extraction, Output):
    """The checked options of a crawl. `None` given for any of them means its default."""

    def __post_init__(self) -> None:
        for name, option in OPTIONS.items():
            value = option.default if getattr(self, name) is None else getattr(self, name)
            setattr(self, name, None if value is None else option.check(name, value))
        if self.session is not None:
            self._take_from(self.session)
        if self.force_prune and self.markdown_dir:
            self.prune = True
        for name, needed, problem in _DEPENDENCIES:
            if getattr(self, name) and not getattr(self, needed):
                raise OptionError(name, problem)
        if self.cluster is not None and (self.may_render or self.processes > 1):
            raise OptionError("cluster", "can't be combined with rendering or local processes")
        refuse_shared_files(self.files)

    @classmethod
    def of(cls, function: str, keywords: Mapping[str, Any], known: Iterable[str] = OPTIONS) -> Self:
        """Take the keywords that a user gave to `function`, which accepts those in `known`."""
        if unknown := sorted(set(keywords).difference(known)):
            problem = f"{function}() got an unexpected keyword argument {unknown[0]!r}"
            guess = _nearest(unknown[0], known)
            raise TypeError(f"{problem}. Did you mean {guess!r}?" if guess else problem)
        return cls(**keywords)

    def only(self, *names: str) -> "Options":
        """Return a copy in which all other options have their defaults."""
        options = Options()
        for name in names:
            setattr(options, name, getattr(self, name))
        return options

    def _take_from(self, session: SessionSettings) -> None:
        """An option that is given outright wins over the session's."""
        taken = {name.lower() for name in self.headers}
        taken |= {"user-agent"} if self.user_agent != DEFAULT_USER_AGENT else set()
        headers = {name: x for name, x in session.headers.items() if name.lower() not in taken}
        bundle = session.verify if isinstance(session.verify, str) else None
        self.headers = {**checks.header_map("session", headers), **self.headers}
        self.auth = self.auth or (session.auth and checks.auth("session", session.auth))
        self.insecure = self.insecure or not (session.verify or self.ca_bundle)
        self.ca_bundle = self.ca_bundle or bundle

    @property
    def may_render(self) -> bool:
        return self.render or self.auto_render

    @property
    def longest_wait(self) -> float:
        """The longest Retry-After that is obeyed."""
        return max(2.5 * self.patience, 10)

    @property
    def has_credentials(self) -> bool:
        has_header = any(map(is_secret, self.headers))
        in_session = self.session and (self.session.cookies or self.session.certificate)
        return bool(self.login or self.cookies or self.auth or has_header or in_session)

    @property
    def lent_cookies(self) -> tuple[Cookie, ...]:
        """Those of the session, and then those of a dict or a jar."""
        given = self.cookies if isinstance(self.cookies, tuple) else ()
        return (*self.session.cookies, *given) if self.session else given

    @property
    def follow_selector(self) -> str | None:
        return self.follow if isinstance(self.follow, str) else None

    @property
    def files(self) -> list[tuple[str, str]]:
        """Each option that names a file or a folder, with its path."""
        names = (name for name in OPTIONS if OPTIONS[name].metavar in ("FILE", "DIR"))
        return [(name, path) for name in names if isinstance(path := getattr(self, name), str)]

    @property
    def agent(self) -> str:
        """The User-Agent. One among the headers is no credential, and counts as the option."""
        given = (value for name, value in self.headers.items() if name.lower() == "user-agent")
        return next(given, self.user_agent)

    @cached_property
    def robot_name(self) -> str:
        return product_token(self.agent)

    @property
    def wants_markdown(self) -> bool:
        return "markdown" in self.extras or bool(self.markdown_dir or self.chunks)


def _nearest(name: str, known: Iterable[str]) -> str | None:
    """Return the option whose name or flag is most like `name`: `header` gives `headers`."""
    from difflib import get_close_matches

    flags = {(OPTIONS[x].flag or x).lstrip("-").replace("-", "_"): x for x in known}
    names = flags | {x: x for x in known}
    guesses = get_close_matches(name, names, n=1)
    return names[guesses[0]] if guesses else None
