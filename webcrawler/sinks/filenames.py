"""Map URLs to file paths that mirror the site and never collide.

A path is either plain or hashed. A plain path can be read back into its URL, and is lowercase
ASCII, so no file system can confuse two of them. A hashed path ends in "~" and a hash of the URL,
and no plain path holds a "~". No directory under a host ends in an extension, as every file does.
"""

import hashlib
import re
from pathlib import PurePosixPath
from urllib.parse import unquote

_MAX_NAME = 80  # Bytes of a component, before the hash and the suffix.
_MAX_DIRECTORIES = 120  # Bytes of all directories. Windows allows a whole path 260 characters.

_URL = re.compile(r"(https?)://(?:[^/?#]*@)?([^/?#]*)([^?#]*)", re.IGNORECASE)
_PLAIN = re.compile(r"[a-z0-9_./-]+")
_EXTENSION = re.compile(r"\.\d*[^\W\d]\w*$")
RESERVED_NAME = re.compile(r"(con|prn|aux|nul|com[\d¹²³]|lpt[\d¹²³])(\.|$)", re.IGNORECASE)


def safe_path(url: str, suffix: str) -> PurePosixPath:
    """The relative path for an absolute http(s) URL's file, which ends in `suffix` (".md")."""
    parts = _URL.match(re.sub(r"/?#!?/", "/", url, count=1))  # A hash route names its file too.
    if not parts:
        raise ValueError(f"not an absolute http or https URL: {url!r}")
    scheme, host, path = parts.groups()
    if scheme == "http" and not re.search(r":\d+$", host):
        host += ":80"
    *segments, last = path.removeprefix("/").split("/")

    directories = [_clean(host)]
    for segment in segments:
        directory = _clean(segment)
        directory += "_" if _EXTENSION.search(directory) else ""
        if len("/".join([*directories, directory]).encode()) > _MAX_DIRECTORIES:
            break
        directories.append(directory)

    ending = ".html" if suffix == ".md" else suffix  # What the suffix replaces.
    if not last:
        name = "index"
    elif last.endswith(ending) and last != f"index{ending}":
        name = _clean(last.removesuffix(ending))
    else:
        name = _clean(last) + "_"

    plain = "/".join([*directories, name])
    if _PLAIN.fullmatch(plain) and _read_back(plain, ending) == url:
        return PurePosixPath(plain + suffix)
    digest = hashlib.sha256(url.encode(errors="surrogatepass")).hexdigest()[:16]
    return PurePosixPath(f"{plain.removesuffix('_')}~{digest}{suffix}")


def markdown_path(url: str) -> PurePosixPath:
    """As `safe_path`, but the name also shows the query, or a last folder that found no room."""
    path = safe_path(url, ".md")
    address, _, query = url.partition("#")[0].partition("?")
    name, _, ending = path.name.rpartition("~")
    if not query:
        *folders, last = address.split("/")[2:]
        is_cut = not last and len(path.parent.parts) < len(folders)
        return path.with_name(f"{_clean(folders[-1])}~{ending}") if is_cut else path
    room = max(_MAX_NAME // 2, _MAX_NAME - len(_clean(query).encode()) - 1)
    name = name.encode()[:room].decode(errors="ignore")
    return path.with_name(f"{_clean(f'{name}_{query}')}~{ending}")


def _read_back(plain: str, ending: str) -> str:
    """The one URL that may have this path without a hash."""
    host, *directories, name = plain.split("/")
    if with_port := re.fullmatch(r"(.+)_(\d+)", host):
        origin = f"http://{with_port[1]}:{with_port[2]}".removesuffix(":80")
    else:
        origin = f"https://{host}"
    last = "" if name == "index" else name[:-1] if name.endswith("_") else name + ending
    return "/".join([origin, *(directory.removesuffix("_") for directory in directories), last])


def _clean(segment: str) -> str:
    """A readable name that is legal on every file system."""
    name = re.sub(r"[^\w.-]", "_", unquote(segment[: 3 * _MAX_NAME]))
    name = name.encode()[:_MAX_NAME].decode(errors="ignore").strip(".")
    return f"_{name}" if not name or RESERVED_NAME.match(name) else name
