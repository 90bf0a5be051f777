"""Resolving URLs by the WHATWG URL standard, and deciding when two are one page.

A parameter named `url` is already resolved, except in the two public functions. That is what
makes plain string operations safe. It has no fragment, unless that is a hash route.
"""

import re
from collections.abc import Callable, Collection
from fnmatch import fnmatchcase
from urllib.parse import quote, unquote, unquote_plus

from ada_url import join_url

WEB_SCHEMES = ("http://", "https://")
_WWW = ("http://www.", "https://www.")
_TRACKING_PARAMS = frozenset({"gclid", "fbclid", "msclkid"})
# A quick test of a query. An escape, with its "%", could spell one of the names.
_MAY_TRACK = re.compile("|".join(["%", "utm_", *_TRACKING_PARAMS]))
_HAS_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?!\d+(?:[/?#]|$))", re.IGNORECASE)  # Not host:port.
_HOSTNAME = re.compile(r"\[[0-9a-f:.]+\]|[a-z0-9_][a-z0-9_-]*(\.[a-z0-9_-]+)*\.?")
_SURROGATE = re.compile("[\ud800-\udfff]")
_ROUTE = re.compile(r"!?/")
_HOME = re.compile(r"/((index|default)\.\w+)?", re.IGNORECASE)
_FORM_OF_PAGE = re.compile(r"(/|/index|/README)?(\.html?)?(\.mdx?|\.markdown|(\.rst)?\.txt)?$")


def resolve(base: str | None, reference: str) -> str | None:
    """Return the absolute URL, of any scheme and with its fragment, or None if it is invalid."""
    if not reference.isascii():
        reference = _SURROGATE.sub("\ufffd", reference)
    try:
        return join_url(base or "about:blank", reference)
    except ValueError:
        return None


def origin_of(url: str) -> str:
    return url[: url.index("/", 8)]


def host_of(url: str) -> str:
    """Return the host, with its port unless that is the default: http and https are one site."""
    return url.split("/", 3)[2].rpartition("@")[2]


def hostname_of(url: str) -> str:
    host = host_of(url)
    return host[1 : host.index("]")] if host.startswith("[") else host.partition(":")[0]


def path_of(url: str) -> str:
    return url[url.index("/", 8) :].partition("?")[0]


def is_home(url: str) -> bool:
    return "?" not in url and bool(_HOME.fullmatch(path_of(url)))


def page_name(url: str) -> str:
    """Return what `a/`, `a.html`, `a.md` and `a/index.html.md` share, being forms of one page."""
    path, mark, query = url.partition("?")
    return _FORM_OF_PAGE.sub("", path, count=1) + mark + query


def split_userinfo(url: str) -> tuple[str, tuple[str, str] | None]:
    """Take `user:password@` out of a URL, and return both."""
    scheme, _, authority, rest = url.split("/", 3)
    userinfo, _, host = authority.rpartition("@")
    user, _, password = userinfo.partition(":")
    return f"{scheme}//{host}/{rest}", (unquote(user), unquote(password)) if userinfo else None


def escape_stray_bytes(text: str) -> str:
    """Percent-encode the bytes that `surrogateescape` could not decode: they mean themselves."""
    if text.isascii():
        return text
    return re.sub("[\udc80-\udcff]", lambda match: f"%{ord(match[0]) - 0xDC00:02X}", text)


def from_header(reference: str) -> str:
    """Headers arrive as latin-1. Escaping the bytes keeps them, whatever their encoding."""
    return quote(reference.encode("latin-1"), safe=bytes(range(128)))


def hide_password(text: str) -> str:
    """Take `user:password@` out of text that may not be a valid URL."""
    return re.sub(r"(?<=//)[^/]*@|^[^/@]*:[^/]*@", "", text)


def route_of(url: str) -> str:
    """Return the `#/guide` or `#!/guide` by which an app names a page, or "" if there is none.

    `#/` is the app's own page. A second "#" begins an anchor.
    """
    route = url.partition("#")[2].partition("#")[0]
    return f"#{route}" if _ROUTE.match(route) and not _ROUTE.fullmatch(route) else ""


def clean(url: str, ignore_params: Collection[str] = (), keeps_route: bool = False) -> str:
    """Return the URL to request: without fragment, userinfo or tracking parameters."""
    if keeps_route and (route := route_of(url)):
        return clean(url, ignore_params) + route_of(_without_ignored(route, ignore_params))
    url = url.partition("#")[0]
    return _without_ignored(split_userinfo(url)[0] if "@" in url else url, ignore_params)


def _without_ignored(url: str, ignore_params: Collection[str]) -> str:
    address, _, query = url.partition("?")
    if not query or not (ignore_params or _MAY_TRACK.search(query)):
        return url
    kept = [pair for pair in query.split("&") if not _is_ignored(pair, ignore_params)]
    return f"{address}?{'&'.join(kept)}" if kept else address


def _is_ignored(pair: str, ignore_params: Collection[str]) -> bool:
    name = unquote_plus(pair.partition("=")[0])
    if name.startswith("utm_") or name in _TRACKING_PARAMS or name in ignore_params:
        return True
    # Brackets are common in names, as in `ids[]`, so alone they don't make a glob.
    return any(fnmatchcase(name, glob) for glob in ignore_params if "*" in glob or "?" in glob)


def referrer_for(url: str, page_url: str) -> str:
    """As in browsers, another origin is told only the origin of the page that refers to it."""
    origin = origin_of(page_url)
    return page_url.partition("#")[0] if origin == origin_of(url) else f"{origin}/"


def spellings_of_file(url: str) -> tuple[str, ...]:
    """Return the URLs at which a static host serves the same file."""
    url = url.removesuffix("index.html") if url.endswith("/index.html") else url
    return (
        (url, f"{url}index.html", url[:-1]) if url[-1] == "/" else (url, url.removesuffix(".html"))
    )


def loose_key(url: str) -> str:
    if "#" in url:
        return loose_key(url.partition("#")[0]) + route_of(url).rstrip("/")
    address, _, query = url.partition("?")
    address = address.replace("://www.", "://", 1) if address.startswith(_WWW) else address
    address = address.rstrip("/")
    key = f"{address}/" if address.count("/") == 2 else address
    # The sort is stable, because the order of one name's values can matter.
    pairs = sorted(filter(None, query.split("&")), key=lambda pair: pair.partition("=")[0])
    return f"{key}?{'&'.join(pairs)}" if pairs else key


def no_query_key(url: str) -> str:
    return url.partition("#")[0].partition("?")[0] + route_of(url).partition("?")[0]


def key_function(dedupe: str) -> Callable[[str], str]:
    """Under the standard rule it is `str`: a cleaned URL is its own key."""
    keys: dict[str, Callable[[str], str]] = {"loose": loose_key, "no-query": no_query_key}
    return keys.get(dedupe, str)


def parse_seed(text: str) -> str | None:
    """Read a URL as a person types it, where `example.com` means `https://example.com/`."""
    text = text.strip()
    if not _HAS_SCHEME.match(text):
        text = text.removeprefix("//")
        if text.startswith(("/", "\\")) or "@" in text.partition("/")[0]:  # A path, or an email.
            return None
        text = f"https://{text}"
    url = resolve(None, text)
    if url is None or not url.startswith(WEB_SCHEMES):
        return None
    return url if _HOSTNAME.fullmatch(re.sub(r":\d+$", "", host_of(url))) else None


def normalize_url(base: str, url: str) -> str:
    """Resolve `url` against `base`, and return the key under which spellings of it are one.

    The key has no fragment, tracking parameters, leading `www.` or trailing slash (the root
    keeps its own), and its query is sorted by name. It is for comparing, not for fetching.
    Raises `ValueError` if `url` is not a valid URL.
    """
    resolved = resolve(base, url) or resolve(None, url)
    if resolved is None:
        raise ValueError(f"{url!r} is not a valid URL against the base {base!r}")
    if not resolved.startswith(WEB_SCHEMES):
        return resolved.partition("#")[0]
    return loose_key(clean(resolved))


def same_domain(a: str, b: str) -> bool:
    """Return whether two http(s) URLs have the same host and port.

    A subdomain is another host. http and https on their default ports are one site.
    """
    urls = [url for url in (resolve(None, a), resolve(None, b)) if url]
    hosts = [host_of(url) for url in urls if url.startswith(WEB_SCHEMES)]
    return len(hosts) == 2 and hosts[0] == hosts[1]
