"""`Request`: what to ask for where a URL does not say enough, and the keys that tell them apart.

A crawl knows each request by its key. That of a GET is its URL, so a link and a `Request` for the
same page are one. Any other key is the URL, the method and a digest of the body.
"""

import hashlib
import json as json_module
import re
from collections.abc import Callable, Iterable, Mapping
from copy import copy
from typing import Any, Self
from urllib.parse import unquote_to_bytes

import orjson

from .headers import is_secret
from .urls import origin_of

Pairs = Mapping[str, Any] | Iterable[tuple[str, Any]] | str | bytes

SECOND_VISIT = "#again"  # Ends the key of the one return that a cookie redirect may make.
_METHOD = re.compile(r"[!#$%&'*+.^_`|~0-9A-Z-]+")
# Such a name with a value, in a form, in JSON, in XML or in a part of a multipart body.
_PASSWORD_FIELD = re.compile(
    rb"(?:passw|passphrase|pwd|secret(?![a-z])|(?<![a-z])pass(?![a-z])|api.?key|access.?token)"
    rb"""[\w\]$-]{0,20}"""
    rb"""(?:=([^&]+)|"\s*:\s*+(?!""|null)"?([^"]*)|>([^<]+)|"\r\n\r\n([^\r]+))""",
    re.IGNORECASE,
)


class Request:
    """It may stand wherever `crawl_site` takes a URL: as a seed, or from `follow`.

    `params`, `data`, `json` and `headers` are as in requests. `context` is any JSON value, and
    comes back as `page.context`. An `idempotent` request may be sent twice, as a GET may.
    """

    def __init__(
        self,
        url: str,
        *,
        method: str | None = None,
        params: Pairs | None = None,
        data: Pairs | None = None,
        json: Any = None,
        headers: Mapping[str, str | None] | None = None,
        context: Any = None,
        idempotent: bool = False,
    ) -> None:
        if not isinstance(url, str):
            raise ValueError(f"a Request's URL must be a string, not {url!r:.80}")
        if data is not None and json is not None:
            raise ValueError("a Request takes data or json, not both")
        has_body = data is not None or json is not None
        self.method = ("POST" if has_body else "GET") if method is None else str(method).upper()
        if not _METHOD.fullmatch(self.method):
            raise ValueError(f"a Request's method must be a word such as POST, not {method!r}")
        self.url = _with_params(url, params) if params else url
        self.headers: dict[str, str] = {}
        self.body: bytes | None = None
        if has_body or headers:
            self.headers, self.body = _encoded(headers or {}, data, json)
        if self.body is None and self.method in ("POST", "PUT", "PATCH"):
            self.body = b""  # Servers insist on its length.
        self.idempotent = idempotent
        self.context_json = _as_json(context)
        found = _PASSWORD_FIELD.findall(unquote_to_bytes(self.body or b""))
        self.passwords = [b"".join(groups).decode(errors="replace") for groups in found]
        self.has_password = bool(found)  # Unlike the passwords, this is kept in a state file.
        self.has_lost_headers = False  # To a state file, which holds no credentials.

    @property
    def context(self) -> Any:
        return self.context_json and json_module.loads(self.context_json)

    @property
    def key(self) -> str:
        if self.method == "GET" and not self.body:
            return self.url
        # State files hold keys, and a quick digest would let a password be guessed.
        rounds = 200_000 if self.has_password else 1
        digest = hashlib.pbkdf2_hmac("sha256", self.body or b"", self.method.encode(), rounds)
        return f"{self.url} {self.method} {digest[:12].hex()}"

    @property
    def may_repeat(self) -> bool:
        return self.idempotent or self.method in ("GET", "HEAD", "OPTIONS")

    @property
    def is_plain(self) -> bool:
        """Whether its URL alone would give the same answer."""
        is_get = self.method == "GET" and not self.body
        return is_get and all(name.lower() == "referer" for name in self.headers)

    @property
    def is_whole(self) -> bool:
        return not self.has_lost_headers and not (self.has_password and self.body is None)

    @property
    def has_secrets(self) -> bool:
        return self.has_password or bool(self.passwords) or any(map(is_secret, self.headers))

    def at(self, url: str) -> Self:
        moved = copy(self)
        moved.url = url
        return moved

    def redirected(self, target: str, status: int | None) -> Self:
        """Return what a browser would ask for next, by "HTTP-redirect fetch" in Fetch."""
        onward = self.at(target)
        if origin_of(target) != origin_of(self.url):
            onward.headers = {n: v for n, v in self.headers.items() if n.lower() == "content-type"}
        is_seen_other = status == 303 and self.method != "HEAD"
        if is_seen_other or (status in (301, 302) and self.method == "POST"):
            onward.method, onward.body, onward.has_password = "GET", None, False
            onward.headers = {n: v for n, v in onward.headers.items() if not _describes_body(n)}
        if onward.has_password and origin_of(target) != origin_of(self.url):
            onward.body = None
        return onward

    def __repr__(self) -> str:
        return f"Request({self.url!r}, method={self.method!r})"


def url_of(key: str) -> str:
    return key.partition(" ")[0].removesuffix(SECOND_VISIT)  # A cleaned URL has no spaces.


def respelt(key: str, respell: Callable[[str], str]) -> str:
    """Return the key with its URL spelt another way."""
    url, space, rest = key.partition(" ")
    return respell(url) + space + rest


def _describes_body(header: str) -> bool:
    return header.lower().startswith("content-") or header.lower() == "origin"


def _with_params(url: str, params: Any) -> str:
    from requests import PreparedRequest

    prepared = PreparedRequest()
    try:
        prepared.prepare_url("http://any.invalid/", params)  # Ours may still be relative.
    except (TypeError, ValueError) as error:
        raise ValueError(f"a Request's params can't be encoded: {error}") from None
    address, mark, fragment = url.partition("#")
    query = str(prepared.url).partition("?")[2]
    return f"{address}{'&' if '?' in address else '?'}{query}{mark}{fragment}" if query else url


def _encoded(
    headers: Mapping[str, str | None], data: Any, json: Any
) -> tuple[dict[str, str], bytes | None]:
    from requests import PreparedRequest
    from requests.exceptions import InvalidHeader, RequestException

    if not isinstance(data, Mapping | list | tuple | str | bytes | None):
        raise ValueError(f"a Request's data must be fields, text or bytes, not {data!r:.80}")
    prepared = PreparedRequest()
    try:
        prepared.prepare_headers({name: x for name, x in headers.items() if x is not None})
        prepared.prepare_body(data, None, json)
    except InvalidHeader:  # Its message quotes the value, which may be a secret.
        raise ValueError("a Request's headers must be text, without line breaks") from None
    except (RequestException, TypeError, ValueError, AttributeError) as error:
        raise ValueError(f"a Request's headers or body can't be encoded: {error}") from None
    prepared.headers.pop("content-length", None)
    texts = {n: v.decode() if isinstance(v, bytes) else v for n, v in prepared.headers.items()}
    body = prepared.body
    return texts, body.encode() if isinstance(body, str) else body


def _as_json(context: Any) -> str | None:
    """Each library refuses values that the other would change, such as dates or keys of 1."""
    if context is None:
        return None
    try:
        orjson.dumps(context, default=list)
        return json_module.dumps(context, allow_nan=False)
    except (TypeError, ValueError) as error:
        raise ValueError(f"a Request's context must be a JSON value: {error}") from None
