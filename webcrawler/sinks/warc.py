"""WARC 1.1, with each record a gzip member of its own, so the file can be cut between them."""

import hashlib
import os
import re
from dataclasses import replace
from io import BufferedWriter, BytesIO
from pathlib import Path
from typing import Any

from warcio.warcwriter import WARCWriter

from .. import __version__
from ..config.plan import Plan, Resources
from ..model.errors import OptionError, StateRefusedError
from ..model.task import Wire
from .base import FileSink, Source

_CHUNKED = re.compile(rb"\ntransfer-encoding\s*:[^\n]*chunked", re.IGNORECASE)


class Archive(FileSink):
    """It takes exchanges as they finish, and no rows."""

    extractors = ("assets",)

    def amend(self, plan: Plan) -> Plan:
        if plan.keeps_wire:
            raise OptionError("-o", "takes only one .warc.gz file")
        resources = Resources("archive", is_copy=True)
        return replace(super().amend(plan), resources=resources, keeps_wire=True)

    def open(self, source: Source) -> None:
        super().open(source)
        # What an earlier run wrote after its last bookmark will be fetched again.
        path, (size, mark) = self.target, source.record_to(self)
        if size and (not path.is_file() or path.stat().st_size < size or _mark(path) != mark):
            raise StateRefusedError(
                f"{path} is not the archive that this crawl was writing, and bodies are not "
                "stored. Put it back, or use a new state file"
            )
        self._held = self.open_growing(size)
        self._file = self.files.enter_context(BufferedWriter(self._held))
        self._written: set[bytes] = set()
        self._writer = _Writer(self._file, gzip=True, warc_version="1.1")
        if not size:
            about = {"software": f"webcrawler/{__version__}", "format": "WARC File Format 1.1"}
            self._writer.write_record(self._writer.create_warcinfo_record(path.name, about))

    def record(self, url: str, wire: Wire) -> None:
        # Every page of an app may ask for the same thing, and an asset is asked for once more.
        status_line = wire.response_head.partition(b"\n")[0]
        identity = hashlib.sha256(b"\0".join([url.encode(), wire.request, status_line, wire.body]))
        if identity.digest() in self._written:
            return
        self._written.add(identity.digest())
        truncated = {} if wire.complete else {"WARC-Truncated": "unspecified"}
        response = self._entry(url, "response", wire.response_head, wire.body, truncated)
        head, end, data = wire.request.partition(b"\r\n\r\n")
        request = self._entry(url, "request", head + end, data, {})
        self._writer.write_request_response_pair(request, response)

    def bookmark(self) -> tuple[int, str]:
        """Put all records on the disk, and return the file's size and a mark to know it by."""
        if self._held.is_held:  # The file is still an earlier archive.
            return 0, ""
        self._file.flush()
        os.fsync(self._file.fileno())
        return self._held.tell(), _mark(self.target)

    def _entry(self, url: str, kind: str, head: bytes, body: bytes, extra: dict[str, str]) -> Any:
        return self._writer.create_warc_record(
            url, kind, BytesIO(body), len(body), warc_headers_dict=extra, http_headers=_Head(head)
        )


def _mark(path: Path) -> str:
    """The file starts with the warcinfo record, which has a random id and is longer than this."""
    with path.open("rb") as file:
        return hashlib.sha256(file.read(200)).hexdigest()


class _Writer(WARCWriter):  # type: ignore[misc]
    def ensure_digest(self, record: Any, block: bool = True, payload: bool = True) -> None:
        """A chunked response gets only a block digest, as WARC 1.1 allows.

        The standard's payload is the body without its chunk framing. warcio digests the framing
        too, and would report the right value as damage.
        """
        is_chunked = record.http_headers and _CHUNKED.search(record.http_headers.headers_buff)
        super().ensure_digest(record, block, payload and not is_chunked)


class _Head:
    """What warcio asks of HTTP headers. Its own class would respell them."""

    def __init__(self, head: bytes) -> None:
        self.headers_buff = head

    def compute_headers_buffer(self, header_filter: object = None) -> None:
        pass
