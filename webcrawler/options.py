"""Every crawl option: its name, default, help text and validation.

The command line builds its flags from `Options`, and the Python functions pass their
keywords to it.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Mapping
from copy import copy
from dataclasses import dataclass, field, fields
from functools import partial
from inspect import isasyncgenfunction, iscoroutinefunction
from typing import TYPE_CHECKING, Any, NamedTuple

from . import __version__
from .errors import OptionError
from .lending import Cookie, Loan, borrow, cookies_in
from .validation import amount, count

if TYPE_CHECKING:
    from .served import Served

SCOPES = ("host", "subdomains", "path", "any")
DEDUPE_RULES = ("standard", "loose", "no-query")
EXTRAS = ("links", "markdown", "seo")
DEFAULT_USER_AGENT = f"webcrawler/{__version__}"
DEFAULT_CONCURRENCY = 10  # Of an image job.
LONGEST_WAIT = 86_400 * 365  # Sockets and locks overflow on much more.


class FieldRule(NamedTuple):
    name: str
    selector: str
    attribute: str | None
    many: bool

    def spelt_out(self) -> str:
        attribute = f"@{self.attribute}" if self.attribute else ""
        return f"{'every ' * self.many}{self.selector}{attribute}"


def _switch(name: str, value: object) -> bool:
    if not isinstance(value, bool):
        raise OptionError(name, f"must be True or False, not {value!r}")
    return value


def _text(name: str, value: object) -> str:
    if not isinstance(value, str) or not value.strip():
        raise OptionError(name, f"must be text that isn't empty, not {value!r}")
    return value.strip()


def _path(name: str, value: object) -> str:
    if not isinstance(value, str | os.PathLike) or not os.fspath(value):
        raise OptionError(name, f"must be a path, not {value!r}")
    return os.fspath(value)


def _seconds(name: str, value: object, allow_zero: bool = False) -> float:
    return min(amount(name, value, allow_zero=allow_zero), LONGEST_WAIT)


def _size(name: str, value: object) -> int:
    if not isinstance(value, str):
        return count(name, value)
    match = re.fullmatch(r"\s*(\d+(?:\.\d+)?)\s*(?:([kmg])i?)?b?\s*", value.lower())
    if match is None:
        raise OptionError(name, f"must be a size such as 500KB or 32MB, not {value!r}")
    return count(name, int(float(match[1]) * 1024 ** " kmg".index(match[2] or " ")))


def _choice(choices: tuple[str, ...], name: str, value: object) -> str:
    if value not in choices:
        raise OptionError(name, f"must be one of {', '.join(choices)}, not {value!r}")
    return str(value)


def _each(check: Callable[[str, Any], Any], name: str, value: object) -> tuple[Any, ...]:
    """Check a repeatable option, given as one value or several."""
    several = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    return tuple(check(name, item) for item in several)


def _pattern(name: str, value: Any) -> re.Pattern[str]:
    try:
        pattern = re.compile(value)
        pattern.search("")  # Fails on a pattern for bytes.
    except (re.error, TypeError) as error:
        raise OptionError(name, f"{value!r} is not a regular expression: {error}") from None
    return pattern


def _pairs(
    name: str, value: object, separator: str, form: str, strip: bool = True
) -> list[tuple[str, str]]:
    """Read a mapping, or strings of the given form. The error omits values: they may be secret."""
    pairs = []
    for item in value.items() if isinstance(value, Mapping) else _each(lambda _, x: x, name, value):
        match item.split(separator, 1) if isinstance(item, str) else item:
            case [str(key), str(text)] if key.strip():
                pairs.append((key.strip(), text.strip() if strip else text))
            case _:
                raise OptionError(name, f"must have the form {form}")
    return pairs


def _header_value(name: str, value: object) -> str:
    text = value.strip() if isinstance(value, str) else "\n"
    if re.search(r"[\x00-\x08\x0a-\x1f\x7f\ud800-\udfff]", text):
        raise OptionError(name, "must be one line of text without control characters")
    return text


def _headers(name: str, value: object) -> dict[str, str]:
    headers = {}
    for key, text in _pairs(name, value, ":", "'Name: value'"):
        if not re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", key, re.ASCII):
            raise OptionError(name, "must have the form 'Name: value', with a valid name")
        headers[key] = _header_value(name, text)
    return headers


def _selector(name: str, value: object) -> str:
    import soupsieve

    selector = _text(name, value)
    try:
        soupsieve.compile(selector)
    except (soupsieve.SelectorSyntaxError, NotImplementedError, ValueError) as error:
        cause = str(error).splitlines()[0]
        raise OptionError(name, f"{selector!r} is not a CSS selector: {cause}") from None
    return selector


def _field_rules(name: str, value: object) -> tuple[FieldRule, ...]:
    rules: dict[str, FieldRule] = {}
    for key, text in _pairs(name, value, "=", "NAME=CSS"):
        label = _text(name, key.removesuffix("[]"))
        if label in rules:
            raise OptionError(name, f"names {label!r} twice")
        match = re.fullmatch(r"(.*[^\\])@([\w:.-]+)", text, re.DOTALL)
        selector, attribute = (match[1], match[2].lower()) if match else (text, None)
        rules[label] = FieldRule(label, _selector(name, selector), attribute, key.endswith("[]"))
    return tuple(rules.values())


def _url(name: str, value: object) -> str:
    from .urls import clean, parse_seed

    if (url := parse_seed(_text(name, value))) is None:
        raise OptionError(name, "must be an http(s) URL")
    return clean(url)


def _login_fields(name: str, value: object) -> dict[str, str]:
    values = {}
    for key, text in _pairs(name, value, "=", "NAME=VALUE", strip=False):
        variable = text.removeprefix("env:") if text.startswith("env:") else None
        if variable is not None and variable not in os.environ:
            raise OptionError(name, f"{key} reads the variable {variable}, which is not set")
        values[key] = text if variable is None else os.environ[variable]
    return values


def _follow(name: str, value: object) -> object:
    if iscoroutinefunction(value) or isasyncgenfunction(value):
        raise OptionError(name, "must be a plain function, not `async def`")
    return value if callable(value) else _selector(name, value)


def _items_file(name: str, value: object) -> str:
    path = _path(name, value)
    if not path.lower().endswith((".jsonl", ".csv", ".parquet")):
        raise OptionError(name, f"{path} must end in one of .jsonl, .csv, .parquet")
    return path


def _cookies(name: str, value: object) -> str | tuple[Cookie, ...]:
    return _path(name, value) if isinstance(value, str | os.PathLike) else cookies_in(name, value)


def _auth(name: str, value: object) -> object:
    if not callable(value) and not (isinstance(value, tuple) and len(value) == 2):
        raise OptionError(name, "must be a (user, password) tuple or a requests auth object")
    return value


def _cluster(name: str, value: object) -> object:
    if not isinstance(value, str) and not hasattr(value, "scheduler_info"):
        raise OptionError(name, f"must be an address or a Dask Client, not {value!r}")
    return value


def _option(
    default: Any,
    check: Callable[[str, Any], Any],
    metavar: str | None = None,
    help: str | None = None,  # Without it, the option is for Python only.
    *,
    flag: str | None = None,
    fetch: bool = False,  # It concerns one fetch, so `HttpLinks` takes it too.
) -> Any:
    about = {"check": check, "metavar": metavar, "help": help, "flag": flag, "fetch": fetch}
    return field(default=default, metadata=about)


@dataclass(frozen=True, repr=False)  # No repr: some values are secrets.
class Options:
    """The checked options of a crawl. `None` given for any of them means its default."""

    seeds_file: str | None = _option(
        None, _path, "FILE", "More seeds, from a text or CSV file; - is stdin."
    )
    scope: str = _option(
        "host", partial(_choice, SCOPES), "|".join(SCOPES), "Which links belong to the site."
    )
    include: tuple[re.Pattern[str], ...] = _option(
        (), partial(_each, _pattern), "REGEX", "Follow only URLs that match. Repeatable."
    )
    exclude: tuple[re.Pattern[str], ...] = _option(
        (), partial(_each, _pattern), "REGEX", "Skip URLs that match. Repeatable."
    )
    follow: str | Callable[..., Any] | None = _option(
        None, _follow, "CSS", "Follow only the links that match, or lie inside a match."
    )
    dedupe: str = _option(
        "standard",
        partial(_choice, DEDUPE_RULES),
        "|".join(DEDUPE_RULES),
        "When two URLs are one page.",
    )
    ignore_params: tuple[str, ...] = _option(
        (),
        partial(_each, _text),
        "NAME",
        "Drop this query parameter; * is a wildcard. Repeatable.",
        flag="--ignore-param",
    )
    sitemaps: bool = _option(False, _switch, None, "Add the URLs in the site's sitemaps.")
    follow_traps: bool = _option(False, _switch, None, "Don't cut endless families of URLs.")
    follow_actions: bool = _option(
        False, _switch, None, "When logged in, also follow links that act, such as signing out."
    )

    max_depth: int | None = _option(
        None, partial(count, least=0), "N", "Most clicks from a seed, which is depth 0."
    )
    max_pages: int | None = _option(None, count, "N", "End at the Nth row that isn't a redirect.")
    max_time: float | None = _option(None, _seconds, "SECONDS", "Time for the whole run.")
    max_size: int = _option(
        "32MB", _size, "SIZE", "Largest response, after decompression.", fetch=True
    )

    max_workers: int = _option(16, count, "N", "Requests in flight, over all hosts.")
    per_host: int = _option(6, count, "N", "Requests in flight to one host.")
    requests_per_second: float | None = _option(None, amount, "RATE", "Limit over all hosts.")
    delay: float = _option(
        0,
        partial(_seconds, allow_zero=True),
        "SECONDS",
        "Wait between requests to one host; a larger Crawl-delay wins.",
    )
    timeout: float = _option(30, _seconds, "SECONDS", "Time for one whole request.", fetch=True)
    retries: int = _option(
        2, partial(count, least=0), "N", "Further tries after a passing fault.", fetch=True
    )
    patience: float = _option(
        120,
        partial(_seconds, allow_zero=True),
        "SECONDS",
        "How long to wait for a host that has answered before.",
    )
    processes: int = _option(1, count, "N", "Fetch and parse in N worker processes.")
    cluster: Any = _option(None, _cluster, "ADDRESS", "Fetch and parse on this Dask cluster.")

    user_agent: str = _option(
        DEFAULT_USER_AGENT, _header_value, "TEXT", "Also picks the robots.txt rules.", fetch=True
    )
    headers: Mapping[str, str] = _option(
        (),
        _headers,
        "'NAME: VALUE'",
        "Send this to the seeds' hosts. Repeatable.",
        flag="--header",
        fetch=True,
    )
    cookies: str | tuple[Cookie, ...] | None = _option(
        None, _cookies, "FILE", "A Netscape cookie file.", fetch=True
    )
    login: str | None = _option(None, _url, "URL", "Fill in and send the form on this page first.")
    login_fields: Mapping[str, str] = _option(
        (),
        _login_fields,
        "NAME=VALUE",
        "A field of that form; NAME=env:VAR reads the environment. Repeatable.",
        flag="--login-field",
    )
    auth: Any = _option(None, _auth, fetch=True)
    session: Loan | None = _option(None, borrow, fetch=True)
    proxy: str | None = _option(None, _text, "URL", "An HTTP, HTTPS or SOCKS proxy.", fetch=True)
    ca_bundle: str | None = _option(None, _path, "FILE", "Certificates to trust.", fetch=True)
    insecure: bool = _option(False, _switch, None, "Don't verify certificates.", fetch=True)
    ignore_robots: bool = _option(
        False, _switch, None, "Disregard robots.txt and nofollow.", fetch=True
    )
    allow_private: bool = _option(
        False, _switch, None, "Connect to any private address.", fetch=True
    )

    state: str | None = _option(None, _path, "FILE", "Keep the crawl in this file, or resume it.")
    refresh: bool = _option(False, _switch, None, "Crawl a finished state again.")
    retry_failed: bool = _option(False, _switch, None, "Ask again for what failed in the state.")

    fields: tuple[FieldRule, ...] = _option(
        (),
        _field_rules,
        "NAME=CSS",
        "Add a field: NAME=CSS, NAME=CSS@attribute, or NAME[]=CSS for a list. Repeatable.",
        flag="--field",
    )
    item: str | None = _option(
        None, _selector, "CSS", "Make a record of each match, with the fields read inside it."
    )
    items: str | None = _option(
        None, _items_file, "FILE", "Write those records, as .jsonl, .csv or .parquet."
    )
    extras: tuple[str, ...] = _option(
        (),
        partial(_each, partial(_choice, EXTRAS)),
        "|".join(EXTRAS),
        "Add this to each row. Repeatable.",
        flag="--extra",
    )
    markdown_dir: str | None = _option(None, _path, "DIR", "Write a Markdown file per page.")
    main: str | None = _option(None, _selector, "CSS", "The main content, for Markdown.")
    drop: tuple[str, ...] = _option(
        (), partial(_each, _selector), "CSS", "Leave this out of Markdown. Repeatable."
    )
    plain_links: bool = _option(False, _switch, None, "In Markdown, a link's text alone.")
    indexable: bool = _option(
        False, _switch, None, "Markdown and chunks only for pages that a search index wants."
    )
    prune: bool = _option(False, _switch, None, "Delete the Markdown files of pages that are gone.")
    chunks: str | None = _option(None, _path, "FILE", "Write the Markdown in pieces, as JSONL.")
    chunk_size: int = _option(2000, count, "N", "Most characters in a chunk.")
    llms_txt: str | None = _option(None, _path, "FILE", "Write an index in the llms.txt format.")
    render: bool = _option(False, _switch, None, "Run pages in headless Chromium.")
    wait_for: str | None = _option(None, _selector, "CSS", "Wait for this when rendering.")

    def __post_init__(self) -> None:
        for option in fields(self):
            value = getattr(self, option.name)
            value = option.default if value is None else value
            if value is not None:
                value = option.metadata["check"](option.name, value)
            object.__setattr__(self, option.name, value)
        if self.session is not None:
            vars(self).update(self._lent_by(self.session))
        if self.item and not self.fields:
            raise OptionError("item", "needs at least one field to read in each match")
        for name in ("refresh", "retry_failed"):
            if getattr(self, name) and not self.state:
                raise OptionError(name, "needs a state file")
        if self.login and not self.login_fields:
            raise OptionError("login", "needs the fields to fill in")
        if self.login_fields and not self.login:
            raise OptionError("login_fields", "needs the URL of the login page")
        if self.prune and not self.markdown_dir:
            raise OptionError("prune", "needs a directory of Markdown files")
        if self.wait_for and not self.render:
            raise OptionError("wait_for", "applies only when pages are rendered")
        if self.cluster is not None and (self.render or self.processes > 1):
            raise OptionError("cluster", "can't be combined with rendering or local processes")

    @classmethod
    def of(cls, keywords: Mapping[str, Any]) -> Options:
        """Take keywords in the forms that users give them, which `keywords.py` declares."""
        return cls(**keywords)

    def _lent_by(self, session: Loan) -> dict[str, object]:
        """An option that is given outright wins over the session's."""
        taken = {name.lower() for name in self.headers}
        taken |= {"user-agent"} if self.user_agent != DEFAULT_USER_AGENT else set()
        headers = {name: x for name, x in session.headers.items() if name.lower() not in taken}
        bundle = session.verify if isinstance(session.verify, str) else None
        return {
            "headers": {**_headers("session", headers), **self.headers},
            "auth": self.auth or (session.auth and _auth("session", session.auth)),
            "ca_bundle": self.ca_bundle or bundle,
            "insecure": self.insecure or not (session.verify or self.ca_bundle),
        }

    def for_workers(self) -> Options:
        """Return a copy without the login's secrets, or what can't be pickled."""
        return self._with(cluster=None, login_fields={}, follow=self.follow_selector)

    def for_one_fetch(self) -> Options:
        """Return a copy that fetches a page in the same way, and reads no more than it must."""
        return Options()._with(**{name: getattr(self, name) for name in FETCH_OPTIONS})

    def for_inquiry(self) -> Options:
        """Return a copy that asks for its seeds alone, as politely."""
        kept = {name: getattr(self, name) for name in (*IMAGE_OPTIONS, "max_workers")}
        return Options(max_depth=0)._with(**kept)

    def _with(self, **checked: object) -> Options:
        options = copy(self)
        vars(options).update(checked)
        return options

    @property
    def longest_wait(self) -> float:
        """The longest Retry-After that is obeyed."""
        return max(2.5 * self.patience, 10)

    @property
    def has_credentials(self) -> bool:
        secret = re.compile("auth|cookie|token|key|session", re.IGNORECASE)
        has_header = any(map(secret.search, self.headers))
        lent = self.session and (self.session.cookies or self.session.certificate)
        return bool(self.login or self.cookies or self.auth or has_header or lent)

    @property
    def lent_cookies(self) -> tuple[Cookie, ...]:
        """Those of the session, and then those of a dict or a jar."""
        given = self.cookies if isinstance(self.cookies, tuple) else ()
        return (*self.session.cookies, *given) if self.session else given

    @property
    def follow_selector(self) -> str | None:
        return self.follow if isinstance(self.follow, str) else None

    @property
    def files(self) -> list[str]:
        """Those that the options name, which no output may overwrite."""
        named = (self.state, self.seeds_file, self.cookies, self.ca_bundle)
        return [x for x in (*named, self.items, self.chunks, self.llms_txt) if isinstance(x, str)]

    @property
    def agent(self) -> str:
        """The User-Agent. One among the headers is no credential, and counts as the option."""
        given = (value for name, value in self.headers.items() if name.lower() == "user-agent")
        return next(given, self.user_agent)

    @property
    def wants_markdown(self) -> bool:
        return "markdown" in self.extras or bool(self.markdown_dir or self.chunks)


FETCH_OPTIONS = tuple(option.name for option in fields(Options) if option.metadata["fetch"])
IMAGE_OPTIONS = (*FETCH_OPTIONS, "per_host", "requests_per_second", "delay", "max_time", "patience")


def refuse_others(function: str, given: Iterable[str], known: Iterable[str]) -> None:
    if unknown := sorted(set(given).difference(known)):
        raise TypeError(f"{function}() got an unexpected keyword argument {unknown[0]!r}")


class Resources(NamedTuple):
    """What else a job fetches after the pages: their assets, and perhaps more."""

    name: str  # What a state file calls it.
    any_host: bool = False
    off_site_links: bool = False
    declared: bool = False  # Also canonicals, translations and preview images.
    modules: bool = False  # Also what JavaScript modules import.
    saved: bool = False  # Their bodies go to `Needs.save_to`.


@dataclass(frozen=True)
class Needs:
    """What a job or its outputs need of a crawl beyond the rows. Users don't set these."""

    html: bool = True  # Pages keep their HTML.
    references: bool = False  # Link texts, anchors, assets and the canonical URL.
    images: bool = False  # As its assets, a page lists one URL for each image and nothing else.
    digest: bool = False
    seo: bool = False
    lines: bool = False  # Where in its page each reference stands.
    logged_in: bool = False  # Then nothing that acts is requested, unless `follow_actions`.
    save_to: str | None = None  # The directory for the bodies that are saved.
    saves_pages: bool = False
    resources: Resources | None = None
    archive: str | None = None  # The WARC file to write.
    counts_idle_connections: bool = False  # `max_workers` limits all open connections.
    served: Served | None = None

    @property
    def keeps_site(self) -> bool:
        """Whether this is a mirror or an archive, for which a frame is one of a page's assets."""
        return self.saves_pages or self.archive is not None
