"""What the paths in a run's options must not be: one file twice, or outside a folder."""

import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ..model.errors import OptionError

_BESIDE_STATE = ("-wal", "-shm", "-journal", "-lock")


def refuse_shared_files(named: Iterable[tuple[str, str]]) -> None:
    """Take pairs of an option and a path, and blame the later of two that mean one file."""
    taken: dict[object, str] = {}
    for option, path in named:
        if "\0" in path:
            raise OptionError(option, f"must be a path, not {path!r}")
        if path == "-":
            continue
        real = os.path.normcase(os.path.realpath(path))
        identities: list[object] = [real]
        identities += [real + ending for ending in _BESIDE_STATE if option == "state"]
        with suppress(OSError):
            if stat.S_ISCHR((status := os.stat(path)).st_mode):
                continue  # A terminal and /dev/null hold nothing.
            if status.st_ino:  # Hard links, and disks that ignore case.
                identities.append((status.st_dev, status.st_ino))
        if other := next(filter(None, map(taken.get, identities)), None):
            raise OptionError(option, f"{path} is already used by another argument ({other})")
        taken |= dict.fromkeys(identities, f"{option.replace('_', '-')} {path}")


def is_in_plain_sight(path: str, folder: str) -> bool:
    """Return whether it leads to a place inside `folder`, with no hidden name on the way."""
    try:
        real = Path(os.path.realpath(os.path.expanduser(path)))
        parts = real.relative_to(os.path.realpath(folder)).parts
    except ValueError:
        return False
    return not any(part.startswith(".") for part in parts)
