"""Which optional parts are installed, and how to get the others. None of them is imported."""

import json
import os
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path

HEADLESS_SHELLS = ("chromium-headless-shell", "chrome-headless-shell")
FULL_BROWSERS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
OFFLINE_FLAGS = [
    "--host-resolver-rules=MAP * ~NOTFOUND",  # Literal addresses too, so no WebSocket gets out.
    "--no-proxy-server",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
]
_PYTHON = f'"{sys.executable}"' if " " in sys.executable else sys.executable
GET_A_BROWSER = f"install Chromium, or run `{_PYTHON} -m playwright install chromium`"
_EXTRAS = {"cluster": "distributed", "mcp": "mcp", "parquet": "pyarrow", "render": "playwright"}


def how_to_add(extra: str) -> str:
    """Name the command that installs this package again from where it came, with one more extra."""
    from importlib.metadata import distributions

    package = next(iter(distributions(name="webcrawler")), None)
    origin = json.loads((package and package.read_text("direct_url.json")) or "{}")  # PEP 610.
    source = origin.get("url", "git+GIT_URL")  # Never the bare name: on PyPI it is someone else's.
    if vcs := origin.get("vcs_info"):
        source = f"{vcs['vcs']}+{source}@{vcs.get('requested_revision', '')}".removesuffix("@")
    extras = ",".join(x for x, module in _EXTRAS.items() if x == extra or find_spec(module))
    spec = f'"webcrawler[{extras}] @ {source}"'
    is_pipx = Path(sys.prefix, "pipx_metadata.json").exists()
    if any((folder / "CACHEDIR.TAG").exists() for folder in Path(sys.prefix).parents[:2]):
        return f"start it as `{'pipx run --spec' if is_pipx else 'uvx --from'} {spec} webcrawler`"
    if is_pipx or Path(sys.prefix, "uv-receipt.toml").exists():
        return f"run `{'pipx install --force' if is_pipx else 'uv tool install'} {spec}`"
    installer = f"{_PYTHON} -m pip install" if find_spec("pip") else f"uv pip install -p {_PYTHON}"
    return f"run `{installer} {spec}`"


def programs() -> list[str | None]:
    """Return the browsers to try. Headless shells come first, as they take half the time.

    None stands for the one that Playwright downloads, which is such a shell.
    """
    shells = filter(None, map(shutil.which, HEADLESS_SHELLS))
    browsers = filter(None, map(shutil.which, FULL_BROWSERS))
    return [*shells, None, *browsers]


def is_installed() -> bool:
    """Return whether pages can be rendered. It neither imports Playwright nor starts anything."""
    return what_is_missing() is None


def what_is_missing() -> str | None:
    """Return what rendering needs and lacks, and how to get it."""
    package = find_spec("playwright")
    if package is None or package.origin is None:
        return f"Playwright and a browser: {how_to_add('render')}, and {GET_A_BROWSER}"
    if any(programs()) or any(_downloads(package.origin).glob("chromium*")):
        return None
    return f"a browser: {GET_A_BROWSER}"


def _downloads(package_file: str) -> Path:
    """Return the folder in which Playwright keeps its own browsers."""
    chosen = os.environ.get("PLAYWRIGHT_BROWSERS_PATH")
    if chosen == "0":
        return Path(package_file).parent / "driver/package/.local-browsers"
    caches = {"win32": os.environ.get("LOCALAPPDATA"), "darwin": "~/Library/Caches"}
    cache = caches.get(sys.platform, os.environ.get("XDG_CACHE_HOME")) or "~/.cache"
    return Path(chosen or os.path.expanduser(f"{cache}/ms-playwright"))
