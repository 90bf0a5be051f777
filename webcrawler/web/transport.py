"""The `requests` adapter: proxies, TLS settings, and the way to our own connections."""

import os
import ssl
import threading
from functools import cached_property, lru_cache
from typing import Any

import requests
from requests.adapters import HTTPAdapter
from urllib3.util import create_urllib3_context

from ..errors import CrawlError, OptionError
from ..options import Options, Served
from .connections import IdleConnections, Pool, TlsPool
from .exchange import current
from .urls import WEB_SCHEMES, hostname_of, origin_of, resolve

_CA_VARIABLES = ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE", "SSL_CERT_DIR")


class Transport(HTTPAdapter):
    """Works out each origin's route once, where `requests` would for every request."""

    def __init__(self, options: Options, max_connections: int, served: Served | None) -> None:
        super().__init__()
        self._options = options
        self._served = served
        self._idle = IdleConnections(max_connections)
        self._lock = threading.Lock()
        self._route = lru_cache(maxsize=4096)(self._find_route)
        if options.proxy and _parse_proxy(options.proxy) is None:
            raise OptionError("proxy", "must be an http:// or https:// URL")
        if options.ca_bundle:
            try:
                self._tls_context  # noqa: B018 - Loaded now, to refuse a bad file before any fetch.
            except CrawlError as error:
                raise OptionError("ca_bundle", f"is unusable: {error}") from None

    @cached_property
    def _tls_context(self) -> ssl.SSLContext:
        if self._options.insecure:
            return create_urllib3_context(cert_reqs=ssl.CERT_NONE)
        choices = (self._options.ca_bundle, *map(os.environ.get, _CA_VARIABLES))
        path = next(filter(None, choices), requests.utils.DEFAULT_CA_BUNDLE_PATH)
        context = create_urllib3_context()
        try:
            context.load_verify_locations(*(None, path) if os.path.isdir(path) else (path,))
        except OSError as error:
            raise CrawlError(f"can't load certificates from {path}: {error.strerror}") from None
        return context

    def _find_proxy(self, origin: str) -> str | None:
        if self._served and origin == self._served.origin:
            return self._served.server
        proxy = self._options.proxy or requests.utils.select_proxy(
            origin, requests.utils.get_environ_proxies(origin)
        )
        if proxy and _parse_proxy(proxy) is None:
            raise CrawlError("the proxy set in the environment is not an http(s) URL")
        return _parse_proxy(proxy) if proxy else None

    def _find_route(self, origin: str) -> Pool:
        proxy = self._find_proxy(origin)
        with self._lock:
            manager = self.poolmanager
            if proxy:
                tls = self._tls_context if proxy.startswith("https:") else None
                manager = self.proxy_manager_for(proxy, proxy_ssl_context=tls)
            manager.pool_classes_by_scheme = {"http": Pool, "https": TlsPool}
            settings = {}
            if origin.startswith("https:"):
                context = self._tls_context
                settings = {"ssl_context": context, "cert_reqs": context.verify_mode}
            pool = manager.connection_from_url(origin, settings)
        assert isinstance(pool, Pool)
        pool.idle = self._idle
        return pool

    def get_connection_with_tls_context(self, request: Any, *args: Any, **kwargs: Any) -> Pool:
        exchange = current.exchange
        origin = origin_of(request.url)
        pool = self._route(origin)
        if pool.proxy:
            exchange.guard.vet_proxied(hostname_of(request.url), exchange.deadline)
        is_forwarded = pool.proxy and origin.startswith("http:")
        exchange.target = request.url if is_forwarded else request.url[len(origin) :]
        return pool

    def request_url(self, request: Any, proxies: Any) -> str:
        # urllib3 only needs to see whether this is absolute; the connection sends the real one.
        return "/" if current.exchange.target.startswith("/") else "http://host/"

    def cert_verify(self, conn: Any, url: Any, verify: Any, cert: Any) -> None:
        """Do nothing: all pools share one TLS context, so certificates are loaded only once."""

    def build_response(self, req: Any, resp: Any) -> requests.Response:
        """Skip what `requests` does for cookies and encodings, both of which we do ourselves."""
        response = _Response()
        response.status_code, response.reason, response.headers = (
            resp.status,
            resp.reason,
            resp.headers,
        )
        response.raw, response.request, response.url = resp, req, req.url
        response.connection = self
        return response

    def close(self) -> None:
        self._idle.close()
        super().close()


class _Response(requests.Response):
    @property
    def content(self) -> bytes:
        """Nothing. Digest auth asks for this to discard a challenge, which could be endless."""
        return b""


def _parse_proxy(text: str) -> str | None:
    url = resolve(None, text if "://" in text else f"http://{text}")
    return url.rstrip("/") if url and url.startswith(WEB_SCHEMES) else None
