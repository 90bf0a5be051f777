"""Debian's documentation packages, served by nginx on loopback."""

import getpass
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import trustme

ROOTS = {
    "apache2-doc": "/usr/share/doc/apache2-doc/manual",
    "debian-reference-de": "/usr/share/debian-reference",
    "libusb-1.0-doc": "/usr/share/doc/libusb-1.0-doc/api-1.0",
    "openjdk-17-doc": "/usr/share/doc/openjdk-17-doc/api",
    "postgresql-doc-15": "/usr/share/doc/postgresql-doc-15/html",
    "python3.11-doc": "/usr/share/doc/python3.11/html",
    "rust-doc/book": "/usr/share/doc/rust-doc/html/book",
    "rust-doc/reference": "/usr/share/doc/rust-doc/html/reference",
    "sqlite3-doc": "/usr/share/doc/sqlite3",
}
CONFIGURATION = """
daemon off; user {user}; pid pid; error_log error.log; events {{ }}
http {{
    types {{ text/html html; text/css css; text/javascript js; image/svg+xml svg; }}
    default_type application/octet-stream;
    log_format brief '$status $connections_active $request_uri';
    access_log access.log brief;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .;
    uwsgi_temp_path .; scgi_temp_path .;
    sendfile on; etag off; keepalive_requests 100000;
    server {{ listen 127.0.0.1:{port} {listen}; root {root}; {extra} }}
}}
"""
_NO_PAGES = ("/robots.txt", "/webcrawlernosuchpage")
SECURE = "ssl_certificate site.pem; ssl_certificate_key site.pem; gzip on;"


@dataclass
class Served:
    origin: str
    folder: Path  # For the log, and for whatever a crawl writes.

    @property
    def home(self) -> str:
        return f"{self.origin}/index.html"

    def take_log(self) -> list[tuple[int, int, str]]:
        """Return the status, open connections and path of each request since the last call."""
        log = self.folder / "access.log"
        lines = [line.split(" ", 2) for line in log.read_text().splitlines()]
        log.write_text("")
        return [(int(status), int(n), path) for status, n, path in lines if path not in _NO_PAGES]


@contextmanager
def serve(package: str, is_secure: bool = False) -> Iterator[Served]:
    """`package` may also be a directory.

    With `is_secure` it speaks TLS, HTTP/2 and gzip. The CA's certificate is `ca.pem`.
    """
    root = ROOTS.get(package, package)
    program = shutil.which("nginx") or shutil.which("/usr/sbin/nginx")
    if program is None or not Path(root, "index.html").exists():
        raise SystemExit(f"This needs Debian's nginx and {package}.")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        listen, extra = ("ssl http2", SECURE) if is_secure else ("", "")
        text = CONFIGURATION.format(
            user=getpass.getuser(), port=port, root=root, listen=listen, extra=extra
        )
        (authority := trustme.CA()).cert_pem.write_to_path(Path(folder, "ca.pem"))
        pem = authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem
        pem.write_to_path(Path(folder, "site.pem"))
        Path(folder, "nginx.conf").write_text(text)
        with subprocess.Popen(
            [program, "-p", folder, "-c", "nginx.conf", "-e", "error.log"]
        ) as nginx:
            try:
                for _ in range(100):
                    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                        break
                    time.sleep(0.05)
                yield Served(f"http{'s' * is_secure}://127.0.0.1:{port}", Path(folder))
            finally:
                nginx.terminate()
