"""One request, and its response as it arrives: the head, then as much of the body as is wanted."""

import io
from collections.abc import Callable, Iterable
from itertools import chain
from time import monotonic
from typing import BinaryIO, NamedTuple, Protocol

from .codings import CodingError, Decoder, Unchunk, decoders_for
from .errors import TooLargeError, TransportError, TruncatedError

MAX_HEADER_BYTES = 256 * 1024
# An unwanted body that is this small and comes this soon is read, which keeps the connection.
DRAIN_BYTES = 64 * 1024
DRAIN_SECONDS = 0.1
SNIFF_BYTES = 1024
_BLANKS = " \t\r\n"  # Not `str.strip`'s own set, which would cut bytes off raw UTF-8.


class Intake(NamedTuple):
    """How to take in a body."""

    limit: int  # Bytes, after decompression.
    file: str | None = None  # Without it, the body is kept in memory.
    is_wanted: Callable[[bytes], bool] | None = None  # Asked once, about the body's start.
    wants_start: bool = False  # Read up to the limit even if the declared length is over it.


class Exchange:
    """A transport sends the request, and feeds the response to the `take_` methods.

    `choose_intake` is called when the head is in. If it returns None, the body is dropped.
    With a `wire_limit`, up to that much of the body is also kept as it crossed the network.
    """

    def __init__(
        self,
        url: str,
        headers: dict[str, str],
        choose_intake: Callable[["Exchange"], Intake | None],
        *,
        method: str = "GET",
        data: bytes | None = None,
        wire_limit: int = 0,
        may_repeat: bool = True,
    ) -> None:
        self.may_repeat = may_repeat
        self.users_headers: dict[str, str] = {}  # These win over the crawl's own.
        self.passwords: list[str] = []  # Those in a user's `Request`.
        self.url, self.request_headers, self.method, self.data = url, headers, method, data
        self.choose_intake, self.wire_limit = choose_intake, wire_limit
        self.on_end: Callable[[], object] | None = None
        self.has_ended = False
        self.is_forwarded = False  # A proxy relays the request, so the answer may be its own.
        self.keeps_chunking = bool(wire_limit)  # The body arrives with its chunk sizes in it.
        self.deadline = float("inf")
        self.seconds = 0.0

        self.status: int | None = None
        self.head: list[bytes] = []  # The status line and the header lines.
        self.pairs: list[tuple[str, str]] = []  # The headers, with names in lower case.
        self.headers: dict[str, str] = {}  # Repeated ones are joined.
        self.length: int | None = None  # As declared.
        self.ends_at_close = False  # Only the end of the connection marks the end of the body.
        self.intake: Intake | None = None
        self.body = b""
        self.size = 0  # Of what has been taken in, after decompression.
        self.wire: list[bytes] = []
        self.is_complete = False  # All of the response has come.
        self.error: TransportError | None = None  # A fault in an unwanted body is ignored.

        self._started = monotonic()
        self._head_bytes = self._received = 0
        self._decoders: list[Decoder] = []
        self._sink: BinaryIO | None = None

    def each(self, name: str) -> list[str]:
        return [value for other, value in self.pairs if other == name]

    def take_header(self, line: bytes) -> bool:
        """Take a line of the head, and return whether to go on."""
        self._head_bytes += len(line)
        if self._head_bytes > MAX_HEADER_BYTES:
            return self._fail(TransportError("the response headers are too large"))
        if self.status is not None:  # A trailer.
            return True
        self.head.append(line)
        if line not in (b"\r\n", b"\n"):
            return True
        status = [*self.head[0].split(None, 2), b"", b""][1]
        if not (self.head[0].startswith(b"HTTP/") and len(status) == 3 and status.isdigit()):
            return self._fail(TransportError("the reply is not HTTP"))
        if status < b"200" and status != b"101":
            self.head.clear()  # An interim response: the final one follows.
            return True
        self.status = int(status)
        try:
            return self._read_head()
        except (CodingError, OSError) as error:
            return self._fail(TransportError(str(error)))

    def take_body(self, data: bytes) -> bool:
        """Take a piece of the body, and return whether to go on."""
        self._received += len(data)
        if self.wire_limit:
            self.wire.append(data)
        if self.intake is None or self._sink is None:
            return self._received <= (self.wire_limit or DRAIN_BYTES)
        limit = self.intake.limit
        pieces: Iterable[bytes] = (data,)
        for decoder in self._decoders:
            pieces = chain.from_iterable(map(decoder.decode, pieces))
        try:
            for piece in pieces:
                self._sink.write(piece)
                before, self.size = self.size, self.size + len(piece)
                if before < SNIFF_BYTES <= self.size and not self._is_wanted():
                    return self._drop_body()
                if self.size > limit:
                    return self._fail(TooLargeError(limit))
        except (CodingError, OSError) as error:
            return self._fail(TransportError(str(error)))
        # A compressed stream can be endless and yet yield no bytes.
        return self._received <= 2 * limit + DRAIN_BYTES or self._fail(TooLargeError(limit))

    def end(self, error: TransportError | None) -> None:
        """Take the end of the response, or the reason why no more of it will come."""
        self.is_complete = error is None
        if self.status is None:
            self.error = self.error or error or TruncatedError()
        elif self._sink is not None and (self.size >= SNIFF_BYTES or self._is_wanted()):
            self.error = self.error or error
            # An empty body needs no compressed stream, but it does need its last chunk.
            due = [d for d in self._decoders if self._received or isinstance(d, Unchunk)]
            if not all(decoder.is_whole for decoder in due):
                self.error = self.error or TruncatedError("its encoded stream is cut short")
            if isinstance(self._sink, io.BytesIO):
                self.body = self._sink.getvalue()
            try:
                self._sink.close()
            except OSError as failure:
                self.error = self.error or TransportError(str(failure))
        else:
            self.intake = None
        self.seconds = monotonic() - self._started
        self.has_ended = True
        on_end, self.on_end = self.on_end, None
        if on_end is not None:
            on_end()

    def _read_head(self) -> bool:
        pairs = self.pairs = _header_pairs(self.head[1:-1])
        headers = self.headers = dict(pairs)
        if len(headers) < len(pairs):
            repeated: dict[str, list[str]] = {name: [] for name in headers}
            for name, value in pairs:
                repeated[name].append(value)
            headers.update({name: ", ".join(values) for name, values in repeated.items()})

        is_chunked = headers.get("transfer-encoding", "").lower().endswith("chunked")
        length, *others = set(map(str.strip, headers.get("content-length", "").split(",")))
        if self.status in (204, 304) or self.method == "HEAD":
            self.length = 0
        elif others and not is_chunked:
            return self._fail(TransportError("the response has conflicting Content-Length headers"))
        elif length.isdecimal() and len(length) < 20 and not is_chunked:
            self.length = int(length)
        elif not is_chunked:
            self.ends_at_close = self.head[0].startswith(b"HTTP/1")

        intake = self.intake = self.choose_intake(self)
        if intake is None:
            return self._drop_body()
        if (self.length or 0) > intake.limit and not (intake.wants_start or intake.is_wanted):
            return self._fail(TooLargeError(intake.limit))
        if is_chunked and self.keeps_chunking and self.length is None:
            self._decoders.append(Unchunk())
        if coding := headers.get("content-encoding"):
            self._decoders += decoders_for(coding, headers.get("content-type", ""))
        self._sink = open(intake.file, "wb") if intake.file else io.BytesIO()  # noqa: SIM115
        return True

    def _is_wanted(self) -> bool:
        is_wanted = self.intake and self.intake.is_wanted
        if not is_wanted or not isinstance(self._sink, io.BytesIO):
            return True
        return is_wanted(self._sink.getvalue())

    def _drop_body(self) -> bool:
        self.intake = self._sink = None
        if self.wire_limit:
            return True
        self.deadline = min(self.deadline, monotonic() + DRAIN_SECONDS)
        return (self.length or 0) <= DRAIN_BYTES

    def _fail(self, error: TransportError) -> bool:
        self.error = self.error or error
        return False


def _header_pairs(lines: list[bytes]) -> list[tuple[str, str]]:
    pairs: list[tuple[str, str]] = []
    for line in lines:
        text = line.decode("latin-1")
        if text[0] in " \t" and pairs:  # It continues the line before.
            name, value = pairs.pop()
            pairs.append((name, f"{value} {text.strip(_BLANKS)}"))
        elif ":" in text:
            name, _, value = text.partition(":")
            pairs.append((name.strip(_BLANKS).lower(), value.strip(_BLANKS)))
    return pairs


class Transport(Protocol):
    """Carries many exchanges at once, and follows no redirect. Thread-safe."""

    def start(self, exchange: Exchange) -> None:
        """Send the request soon. However that goes, `exchange.end` is called once."""

    def wait(self, is_over: Callable[[], object], seconds: float) -> None:
        """Move the exchanges along until `is_over()`, for at most so many seconds."""

    def wake(self) -> None:
        """Make every waiting thread check its `is_over` again."""

    def close(self) -> None:
        """End every exchange, and close every connection."""
