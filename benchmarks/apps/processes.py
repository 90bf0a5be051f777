"""Starting and ending the programs that serve an application."""

import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any

Command = Sequence[str | Path]

# Each application's settings stop its calls to the internet. These stop any that they miss.
PHP_OFFLINE = [
    "-dallow_url_fopen=0",
    "-ddisable_functions=curl_exec,curl_multi_exec,fsockopen,pfsockopen,stream_socket_client",
    "-dsendmail_path=true",
]
# Runs a server, and ends its own process group when the server exits or stdin closes.
# So no server outlives a benchmark that was killed.
SUPERVISOR = '("$@"; kill -KILL 0) & read _; kill -KILL 0'


def program(name: str, package: str) -> str:
    if path := shutil.which(name) or shutil.which(name, path="/usr/sbin"):
        return path
    raise SystemExit(f"{name} is not on the PATH. It comes with {package}.")


def installed(path: str | Path, package: str) -> Path:
    if not Path(path).exists():
        raise SystemExit(f"{path} is missing. It comes with Debian's {package}.")
    return Path(path)


def ordinary_user() -> pwd.struct_passwd:
    """Return whom to run a server as, if it refuses root."""
    return pwd.getpwuid(os.getuid()) if os.getuid() else pwd.getpwnam("nobody")


def php(*arguments: str | Path) -> Command:
    return [program("php", "Debian's php-cli"), *PHP_OFFLINE, *arguments]


def run(command: Command, stdin: str = "", **options: Any) -> str:
    """Return what a command prints. If it fails, the error holds that."""
    done = subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8", **options)
    if done.returncode:
        raise RuntimeError(f"{command} failed:\n{done.stdout}{done.stderr}")
    return str(done.stdout)


@contextmanager
def folder_and_port(name: str) -> Iterator[tuple[Path, int]]:
    """Yield a temporary folder and a free port."""
    with tempfile.TemporaryDirectory(prefix=f"{name}-") as folder, socket.socket() as reservation:
        # While this is bound, Linux offers the port to nobody else, but lets our server take it.
        reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        reservation.bind(("127.0.0.1", 0))
        yield Path(folder), reservation.getsockname()[1]


@contextmanager
def server(command: Command, folder: Path, address: int | Path, **options: Any) -> Iterator[None]:
    """Run a server, and wait until it listens on `address`: a port or a Unix socket."""
    log = folder / "server.log"
    options |= {"cwd": folder, "stdin": subprocess.PIPE, "start_new_session": True}
    supervised = ["sh", "-c", SUPERVISOR, "sh", *command]
    with (
        log.open("a") as output,
        subprocess.Popen(supervised, stdout=output, stderr=output, **options) as process,
    ):
        try:
            deadline = time.monotonic() + 120
            while not is_listening(address):
                if process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"{command[0]} did not start:\n{log.read_text()}")
                time.sleep(0.05)
            yield
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)  # With its workers. No data is kept.


def is_listening(address: int | Path) -> bool:
    is_port = isinstance(address, int)
    with socket.socket(socket.AF_INET if is_port else socket.AF_UNIX) as probe:
        return probe.connect_ex(("127.0.0.1", address) if is_port else str(address)) == 0


def php_server(folder: Path, port: int, *router: Path, **env: str) -> AbstractContextManager[None]:
    """Serve `folder/site` with PHP's own server."""
    settings = ["-dopcache.enable_cli=1", "-dopcache.memory_consumption=256", "-dapc.shm_size=128M"]
    settings.append(f"-dsession.save_path={folder}")
    command = php(*settings, "-S", f"127.0.0.1:{port}", "-t", folder / "site", *router)
    return server(command, folder, port, env={**os.environ, "PHP_CLI_SERVER_WORKERS": "4", **env})
