"""Sinks that write text, to a file or to stdout."""

import errno
import io
import sys
from collections.abc import Callable

from ..model.wording import use_utf8
from .base import FileSink
from .files import STDOUT


class Stdout(io.TextIOBase):
    """When the reader goes away, the rest is dropped quietly."""

    def __init__(self, on_closed: Callable[[], object] = lambda: None) -> None:
        self._on_closed = on_closed
        self._stream = use_utf8(sys.stdout)

    def write(self, text: str) -> int:
        self._try(self._stream.write, text)
        return len(text)

    def flush(self) -> None:
        self._try(self._stream.flush)

    def _try(self, method: Callable[..., object], *arguments: str) -> None:
        try:
            method(*arguments)
        except OSError as error:
            # On Windows, a closed pipe gives EINVAL.
            if not isinstance(error, BrokenPipeError) and error.errno != errno.EINVAL:
                raise
            self._on_closed()


class TextSink(FileSink):
    _stream: io.TextIOBase | None = None

    def open_stream(self, grows: bool = False) -> io.TextIOBase:
        if self.target == STDOUT:
            self._stream = Stdout(lambda: self.source.stop("closed"))
        else:
            file = io.BufferedWriter(self.open_growing()) if grows else self.path.open("wb")
            self._stream = io.TextIOWrapper(file, "utf-8", errors="replace", newline="")
        return self.files.enter_context(self._stream)

    def flush(self) -> None:
        if self._stream is not None:
            self._stream.flush()
