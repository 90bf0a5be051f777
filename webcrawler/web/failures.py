"""From an exception or a status to one line that names the cause, and whether it may pass."""

import http.client
import socket
import ssl
import time
from collections.abc import Iterator, Mapping
from datetime import UTC
from email.utils import parsedate_to_datetime

from urllib3 import exceptions as urllib3

from ..errors import CrawlError
from ..task import MAX_RETRY_AFTER, Fault
from .addresses import PrivateAddressError
from .connections import ConnectError

_STATUS_FAULTS = {
    429: Fault.BUSY,
    503: Fault.BUSY,
    500: Fault.GLITCH,
    502: Fault.GLITCH,
    504: Fault.GLITCH,
}


def causes(error: BaseException) -> Iterator[BaseException]:
    """Yield an exception and all that `requests` and urllib3 have wrapped inside it."""
    found = [error]
    for current in found:
        yield current
        for inner in (*current.args, getattr(current, "reason", None), current.__cause__):
            if isinstance(inner, BaseException) and inner not in found:
                found.append(inner)


def describe(error: Exception, timeout: float) -> tuple[str, Fault | None]:
    chain = list(causes(error))
    text = " ".join(str(chain[-1]).split())

    def caused_by(*kinds: type[BaseException]) -> bool:
        return any(isinstance(cause, kinds) for cause in chain)

    if isinstance(error, CrawlError | PrivateAddressError):
        return str(error), None
    if caused_by(ConnectError):
        peer = "the proxy" if caused_by(urllib3.ProxyError) else "the host"
        if caused_by(socket.gaierror):
            return f"could not resolve {peer} name (DNS)", Fault.UNREACHABLE
        cause = "timed out" if caused_by(TimeoutError) else getattr(chain[-1], "strerror", "")
        return f"could not connect to {peer}: {(cause or text).lower()}", Fault.UNREACHABLE
    if caused_by(TimeoutError, urllib3.TimeoutError):
        return f"timed out after {timeout:g} s (timeout)", Fault.GLITCH
    if caused_by(ssl.CertificateError):
        return f"TLS certificate error: {getattr(chain[-1], 'verify_message', text)}", None
    if caused_by(http.client.RemoteDisconnected, ssl.SSLEOFError):
        return "connection closed without a response", Fault.GLITCH
    if caused_by(ssl.SSLError):
        return f"TLS error: {getattr(chain[-1], 'reason', None) or text}", None
    if caused_by(ConnectionError):
        return "connection reset", Fault.GLITCH
    if caused_by(http.client.BadStatusLine):
        return "the reply is not HTTP", None
    if caused_by(http.client.LineTooLong):
        return "the response headers are too large", None
    if caused_by(urllib3.DecodeError):
        return "the body does not match its Content-Encoding", None
    if caused_by(urllib3.InvalidHeader):
        return "the response has conflicting Content-Length headers", None
    if caused_by(urllib3.ProxyError) or text.startswith("Tunnel connection failed"):
        return f"proxy error: {text[:200]}", Fault.GLITCH
    if caused_by(http.client.IncompleteRead, urllib3.ProtocolError):
        return "truncated response: the connection closed early", Fault.GLITCH
    return f"{type(chain[-1]).__name__}: {text[:200]}", None


def describe_status(
    status: int, headers: Mapping[str, str]
) -> tuple[str, Fault | None, float | None]:
    """Return the error line, the fault and the wait that the server asks for."""
    message = f"HTTP {status} {http.client.responses.get(status, '')}".strip()
    fault = _STATUS_FAULTS.get(status)
    wait = retry_after(headers) if fault is Fault.BUSY else None
    if wait is not None and wait > MAX_RETRY_AFTER:
        message += f", with a Retry-After past the limit of {MAX_RETRY_AFTER} s"
    return message, fault, wait


def retry_after(headers: Mapping[str, str]) -> float | None:
    value = headers.get("retry-after", "").strip()
    if value.replace(".", "", 1).isdecimal():
        return float(value)
    until = _timestamp(value)
    # Measured from the server's own Date, since its clock may differ from ours.
    now = _timestamp(headers.get("date", "")) or time.time()
    return None if until is None else max(0.0, until - now)


def _timestamp(http_date: str) -> float | None:
    try:
        moment = parsedate_to_datetime(http_date)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return None
