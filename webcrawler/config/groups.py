"""Every option of a crawl, in the groups that `--help` shows under their docstrings."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from .. import __version__
from ..core.arguments import amount
from . import checks
from .declaring import Resume, choice, count, option, pairs, path, seconds, several, switch, text
from .session import Cookie, SessionSettings, settings_of

DEFAULT_USER_AGENT = f"webcrawler/{__version__}"
NEVER, HIGHER, MORE = Resume.NEVER, Resume.HIGHER, Resume.MORE


# fmt: off
@dataclass(repr=False)
class Scope:
    """What is crawled"""

    seeds_file: str | None = path("More seeds, from a text or CSV file; - is stdin.")
    scope: str = choice(
        ("host", "subdomains", "path", "any"), "Which links belong to the site.", resume=NEVER,
        safe=("host", "subdomains", "path"))
    include: tuple[re.Pattern[str], ...] = several(
        checks.regex, "REGEX", "Follow only URLs that match.", resume=NEVER, safe=True)
    exclude: tuple[re.Pattern[str], ...] = several(
        checks.regex, "REGEX", "Skip URLs that match.", resume=MORE, safe=True)
    follow: str | Callable[..., Any] | None = text(
        checks.follow_rule, "CSS", "Follow only the links in what this CSS or XPath matches.",
        resume=NEVER, safe=True)
    dedupe: str = choice(
        ("standard", "loose", "no-query"), "When two URLs are one page.", resume=NEVER, safe=True)
    ignore_params: tuple[str, ...] = several(
        checks.nonempty, "NAME", "Drop this query parameter; * is a wildcard.",
        flag="--ignore-param", resume=MORE, safe=True)
    sitemaps: bool = switch("Add the URLs in the site's sitemaps.", resume=NEVER, safe=True)
    follow_traps: bool = switch("Don't cut endless families of URLs.", resume=NEVER, safe=True)
    follow_actions: bool = switch("When logged in, also follow links that act, like signing out.")
    max_depth: int | None = count(
        None, "Most clicks from a seed, which is depth 0.", least=0, resume=HIGHER, safe=True)
    max_pages: int | None = count(
        None, "End at the Nth row that isn't a redirect.", resume=HIGHER, safe=True)
    max_host_pages: int | None = count(
        None, "Most rows for each host, redirects aside.", resume=NEVER, safe=True)
    max_time: float | None = seconds(None, "Time for the whole run.", taken_by="images", safe=True)
    max_size: int = option(
        "32MB", checks.size, "SIZE", "Largest response, after decompression.",
        taken_by="fetch", safe=True)


@dataclass(repr=False)
class Pace:
    """Pace"""

    max_workers: int = count(16, "Requests in flight, over all hosts.", safe=True)
    per_host: int = count(6, "Requests in flight to one host.", taken_by="images", safe=True)
    requests_per_second: float | None = text(
        amount, "RATE", "Limit over all hosts.", taken_by="images", safe=True)
    delay: float = seconds(
        0, "Wait between requests to one host; a larger Crawl-delay wins.", allow_zero=True,
        taken_by="images", safe=True)
    timeout: float = seconds(30, "Time for one whole request.", taken_by="fetch", safe=True)
    retries: int = count(
        2, "Further tries after a passing fault.", least=0, taken_by="fetch", safe=True)
    patience: float = seconds(
        120, "How long to wait for a host that has answered before.", allow_zero=True,
        taken_by="images", safe=True)
    processes: int = count(1, "Fetch and parse in N worker processes.", safe=True)
    cluster: Any = text(checks.cluster, "ADDRESS", "Fetch and parse on this Dask cluster.")


@dataclass(repr=False)
class Access:
    """Access"""

    user_agent: str = option(
        DEFAULT_USER_AGENT, checks.header_value, "TEXT", "Also picks the robots.txt rules.",
        taken_by="fetch")
    headers: Mapping[str, str] = pairs(
        checks.header_map, "'NAME: VALUE'", "Send this to the seeds' hosts.", flag="--header",
        taken_by="fetch")
    cookies: str | tuple[Cookie, ...] | None = text(
        checks.cookie_source, "FILE", "A Netscape cookie file.", taken_by="fetch")
    login: str | None = text(checks.web_url, "URL", "Fill in and send the form on this page first.")
    login_fields: Mapping[str, str] = pairs(
        checks.login_fields, "NAME=VALUE",
        "A field of that form; NAME=env:VAR reads the environment.", flag="--login-field")
    auth: Any = option(None, checks.auth, taken_by="fetch")
    session: SessionSettings | None = option(None, settings_of, taken_by="fetch")
    proxy: str | None = text(
        checks.nonempty, "URL", "An HTTP, HTTPS or SOCKS proxy.", taken_by="fetch")
    ca_bundle: str | None = path("Certificates to trust.", taken_by="fetch")
    insecure: bool = switch("Don't verify certificates.", taken_by="fetch")
    ignore_robots: bool = switch("Disregard robots.txt and nofollow.", taken_by="fetch")
    allow_private: bool = switch("Connect to any private address.", taken_by="fetch")


@dataclass(repr=False)
class Extraction:
    """What is taken from a page"""

    fields: tuple[checks.FieldRule, ...] = pairs(
        checks.field_rules, "NAME=CSS",
        "Add a field: NAME=CSS, NAME=CSS@attribute, NAME[]=CSS for a list; NAME:number=CSS or "
        "NAME:url=CSS for a type. What begins with /, ./ or ( is XPath.",
        flag="--field", resume=NEVER, safe=True)
    item: str | None = text(
        checks.selector, "CSS", "Make a record of the fields in each match of this CSS or XPath.",
        resume=NEVER, safe=True)
    # The table of extractors has the choices.
    extras: tuple[str, ...] = several(
        checks.nonempty, "NAME", "Add this to each row.", flag="--extra", safe=True)
    main: str | None = text(
        checks.css_selector, "CSS", "The main content, for Markdown.", resume=NEVER, safe=True)
    drop: tuple[str, ...] = several(
        checks.css_selector, "CSS", "Leave this out of Markdown.", resume=NEVER, safe=True)
    plain_links: bool = switch("In Markdown, a link's text alone.", resume=NEVER, safe=True)
    documents: bool = option(
        True, checks.switch, None, "Leave PDF and office files out of Markdown.",
        flag="--no-documents", resume=NEVER, safe=True)
    trust_status: bool = switch(
        "Take each response for what its status says.", taken_by="fetch", safe=True)
    render: bool = switch("Run pages in headless Chromium.", resume=NEVER, safe=True)
    auto_render: bool = switch("Render only the pages that need it.", resume=NEVER, safe=True)
    click: str | None = text(
        checks.css_selector, "CSS", "When rendering, press this until it brings nothing new.",
        resume=NEVER)
    wait_for: str | None = text(
        checks.css_selector, "CSS", "Wait for this when rendering.", resume=NEVER, safe=True)


@dataclass(repr=False)
class Output:
    """Output"""

    items: str | None = text(
        checks.items_file, "FILE", "Write --item's records, as .jsonl, .csv or .parquet.",
        safe=True)
    markdown_dir: str | None = path("Write a Markdown file per page.", "DIR", safe=True)
    chunks: str | None = path("Write the Markdown in pieces, as JSONL; - is stdout.", safe=True)
    chunk_size: int = count(2000, "Most characters in a chunk.", safe=True)
    llms_txt: str | None = path("Write an index in the llms.txt format.", safe=True)
    warc: str | None = path("Write an archive, as -o FILE.warc.gz does.")
    audit: str | None = text(
        checks.table_file, "FILE", "Write the report's audit, as .csv or .jsonl.",
        safe=True)
    redirect_report: str | None = text(
        checks.table_file, "FILE", "Write where each seed and redirect ends, as .csv or .jsonl.",
        safe=True)
    indexable: bool = switch(
        "Markdown and chunks only for pages that a search index wants.", safe=True)
    prune: bool = switch("Delete the Markdown files of pages that are gone.", safe=True)
    force_prune: bool = switch("As --prune, even if most of the site, or every item, has gone.")
    state: str | None = path("Keep the crawl in this file, or resume it.")
    refresh: bool = switch("Crawl a finished state again.")
    retry_failed: bool = switch("Ask again for what failed in the state.")
# fmt: on


GROUPS = (Scope, Pace, Access, Extraction, Output)
