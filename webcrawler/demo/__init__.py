"""The bundled demo site and its server."""

from contextlib import AbstractContextManager
from pathlib import Path

from .server import StaticHandler, serve

_REDIRECTS = {"/old-catalog": "/catalog"}


class _DemoHandler(StaticHandler):
    def do_GET(self) -> None:
        if self.path in _REDIRECTS:
            self.send_head(301, 0, Location=_REDIRECTS[self.path])
        else:
            super().do_GET()

    def send_file(self, file: Path) -> None:
        content = file.read_bytes().replace(b"{{origin}}", self.server.origin.encode())
        self.send_head(200, len(content), file)
        self.wfile.write(content)


def serve_demo(port: int = 0) -> AbstractContextManager[str]:
    """Serve the site on loopback, and give its origin."""
    return serve(_DemoHandler, Path(__file__).with_name("site"), port=port)
