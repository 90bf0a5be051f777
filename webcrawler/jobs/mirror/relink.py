"""What each reference of a saved file becomes in a copy on disk."""

import re
from collections.abc import Callable
from urllib.parse import quote

from ...read.assets import source_url
from ...read.dom import Dom
from ...read.resolver import EDGES, INVALID, Resolver

_ABSOLUTE = re.compile(r"https?://", re.IGNORECASE)
_NAMES_NO_FILE = re.compile(r"[\x00-\x20]*(#|\Z|[a-z][a-z\d+.-]*:)", re.IGNORECASE)
# What could end a URL early, or be misread, inside CSS, a script or a `srcset`.
_UNSAFE_WHEN_EMBEDDED = re.compile(r"""[\x00-\x20"'()<>\\]|[^\x00-\x7e]""")


# Given a URL and `is_loaded`: the relative reference to its file, or None if the copy lacks it.
Locate = Callable[[str, bool], str | None]


class Relinker:
    """Rewrites the references of the file from `url`, so that they work without its `<base>`.

    Each method returns the new reference, which is `written` itself if that works in the copy.
    `is_loaded` says that a browser loads the target with the file, and does not just link to it.
    """

    def __init__(self, dom: Dom, url: str, encoding: str, locate: Locate) -> None:
        self._resolver = Resolver(dom, url, encoding)
        self._has_base = self._resolver.base != url
        self._locate = locate
        self._new_paths: dict[tuple[str, bool], str] = {}

    def plain(self, written: str, is_loaded: bool) -> str:
        """For a reference that is the whole value of an attribute."""
        path, mark, fragment = written.strip(EDGES).partition("#")
        if not path and (is_loaded or not self._has_base):
            return written
        if (new := self._new_paths.get((path, is_loaded))) is None:
            new = self._new_paths[path, is_loaded] = self._new_path(path, is_loaded)
        if new == path:
            return written
        return new if "#" in new else new + mark + fragment  # A redirect's own fragment wins.

    def embedded(self, written: str, is_loaded: bool = True) -> str:
        """For a reference inside CSS, a script or a `srcset`."""
        if (new := self.plain(written, is_loaded)) == written:
            return written
        return _UNSAFE_WHEN_EMBEDDED.sub(lambda match: quote(match[0], errors="replace"), new)

    def specifier(self, written: str) -> str:
        """For a JavaScript import, where a name without `./` would mean a package."""
        new = self.embedded(written)
        return new if new.startswith(("./", "../")) or not is_local(new) else f"./{new}"

    def _new_path(self, path: str, is_loaded: bool) -> str:
        url = source_url(path, self._resolver) if path else self._resolver.crawlable("")
        if url in ("", INVALID):
            return path
        if local := self._locate(url, is_loaded):
            return path if path == f"./{local}" else local
        return path if _ABSOLUTE.match(path) else self._resolver.absolute(path)


def is_local(reference: str) -> bool:
    """Return whether a reference that `Relinker` gave leads to another file of the copy."""
    return not _NAMES_NO_FILE.match(reference)
