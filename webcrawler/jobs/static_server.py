"""Serving a directory on loopback, as a static host would."""

import mimetypes
import shutil
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from socketserver import TCPServer
from typing import Any
from urllib.parse import unquote


class StaticServer(ThreadingHTTPServer):
    request_queue_size = socket.SOMAXCONN
    directory: Path
    prefix: str

    @property
    def origin(self) -> str:
        return f"http://127.0.0.1:{self.server_address[1]}"

    def server_bind(self) -> None:
        TCPServer.server_bind(self)  # Without the reverse lookup, which can take seconds.

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError):  # A crawler hangs up on big files.
            super().handle_error(request, client_address)


class StaticHandler(BaseHTTPRequestHandler):
    """`/a/` is `a/index.html`, and `/a` redirects there or is `a.html`. There are no listings."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: StaticServer

    def do_GET(self) -> None:
        target = self.path if self.path.startswith("/") else "/" + self.path.split("/", 3)[-1]
        path, question_mark, query = target.partition("?")
        if file := self._find(f"{path}index.html" if path.endswith("/") else path):
            self.send_file(file)
        elif self._find(f"{path}/index.html"):
            self.send_head(301, 0, Location=f"/{path.lstrip('/')}/{question_mark}{query}")
        elif file := self._find(f"{path}.html"):
            self.send_file(file)
        else:
            self.send_head(404, 0)

    def send_file(self, file: Path) -> None:
        try:
            content = file.open("rb")
        except OSError:
            return self.send_head(403, 0)
        with content:
            self.send_head(200, file.stat().st_size, file)
            return shutil.copyfileobj(content, self.wfile)

    def send_head(self, status: int, length: int, file: Path | None = None, **headers: str) -> None:
        self.send_response(status)
        self.send_header("Content-Length", str(length))
        if file and (media_type := mimetypes.guess_type(f"file{file.suffix}")[0]):
            self.send_header("Content-Type", media_type)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def _find(self, path: str) -> Path | None:
        path, prefix = unquote(path), self.server.prefix
        segments = path.removeprefix(prefix).split("/")
        if not path.startswith(prefix) or ".." in segments or "\\" in path:
            return None
        file = self.server.directory.joinpath(*segments)
        try:
            return file if file.is_relative_to(self.server.directory) and file.is_file() else None
        except OSError:  # A name too long, for one.
            return None


@contextmanager
def serve(
    handler: type[StaticHandler], directory: Path, prefix: str = "/", port: int = 0
) -> Iterator[str]:
    """Serve on a background thread, and give the server's origin."""
    with StaticServer(("127.0.0.1", port), handler) as server:
        server.directory, server.prefix = directory.absolute(), prefix
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server.origin
        finally:
            server.shutdown()
