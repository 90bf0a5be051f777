"""What each option takes as a Python keyword, for editors and type checkers."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal, TypedDict, Union

if TYPE_CHECKING:
    from http.cookiejar import CookieJar

    import requests

    from ..model.page import Page
    from ..model.request import Request

Path = str | os.PathLike[str]
Texts = str | Iterable[str]
Pairs = Mapping[str, str] | Texts | Iterable[tuple[str, str]]
Patterns = str | re.Pattern[str] | Iterable[str | re.Pattern[str]]
Auth = tuple[str | bytes, str | bytes] | Callable[..., Any]
Follow = str | Callable[["Page"], Iterable[Union[str, "Request", None]] | None]
Cookies = Union[Path, Mapping[str, str], "CookieJar"]
Session = Union["requests.Session", None]


class FetchOptions(TypedDict, total=False):
    max_size: int | str | None
    timeout: float | None
    retries: int | None
    user_agent: str | None
    headers: Pairs | None
    cookies: Cookies | None
    auth: Auth | None
    session: Session | None
    proxy: str | None
    ca_bundle: Path | None
    insecure: bool | None
    ignore_robots: bool | None
    allow_private: bool | None
    trust_status: bool | None


class ImageOptions(FetchOptions, total=False):
    max_time: float | None
    per_host: int | None
    requests_per_second: float | None
    delay: float | None
    patience: float | None


class CrawlOptions(ImageOptions, total=False):
    seeds_file: Path | None
    scope: Literal["host", "subdomains", "path", "any"] | None
    include: Patterns | None
    exclude: Patterns | None
    follow: Follow | None
    dedupe: Literal["standard", "loose", "no-query"] | None
    ignore_params: Texts | None
    sitemaps: bool | None
    follow_traps: bool | None
    follow_actions: bool | None
    max_depth: int | None
    max_pages: int | None
    max_host_pages: int | None
    max_workers: int | None
    processes: int | None
    cluster: Any | None
    login: str | None
    login_fields: Pairs | None
    fields: Pairs | None
    item: str | None
    extras: Texts | None
    main: str | None
    drop: Texts | None
    plain_links: bool | None
    documents: bool | None
    render: bool | None
    auto_render: bool | None
    click: str | None
    wait_for: str | None
    items: Path | None
    markdown_dir: Path | None
    chunks: Path | None
    chunk_size: int | None
    llms_txt: Path | None
    warc: Path | None
    audit: Path | None
    redirect_report: Path | None
    indexable: bool | None
    prune: bool | None
    force_prune: bool | None
    state: Path | None
    refresh: bool | None
    retry_failed: bool | None
