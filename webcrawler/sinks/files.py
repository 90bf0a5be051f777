"""Writing a file so that its earlier content is not lost on the way."""

import filecmp
import io
import os
import shutil
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO, Any

STDOUT = Path("-")


def is_stream(path: Path) -> bool:
    """Return whether it is a pipe, a device, or a file that our caller holds open for us."""
    if path == STDOUT or os.path.realpath(path.parent) == os.path.realpath("/dev/fd"):
        return True
    with suppress(OSError):
        status = path.stat()
        return not path.is_file() or any(os.path.samestat(status, os.fstat(n)) for n in (1, 2))
    return False


def has_content(path: Path) -> bool:
    return not is_stream(path) and path.is_file() and path.stat().st_size > 0


def discard(file: IO[Any] | ExitStack) -> None:
    """Close a file that is not needed any more, even if the disk won't take the rest of it."""
    with suppress(OSError):
        file.close()


class Draft:
    """Write to `path`, and `publish` puts that in the target's place in one step."""

    def __init__(self, target: Path, folder: Path | None = None) -> None:
        self._is_stream = is_stream(target)
        self._target = Path(os.path.realpath(target))  # A symbolic link stays one.
        folder = folder or self._target.parent
        # A file that is mounted into a container, or lies in a closed folder, can't be renamed.
        self._renames = os.access(folder, os.W_OK) and not os.path.ismount(self._target)
        folder = folder if self._renames else Path(tempfile.gettempdir())
        self.path = target if self._is_stream else folder / f".webcrawler-{os.urandom(8).hex()}"

    def publish(self) -> None:
        """A file that would not change is left alone, so that its date stays."""
        if self._is_stream or not self.path.exists():
            return
        if self._target.exists():
            if filecmp.cmp(self.path, self._target, shallow=False):
                return
            shutil.copymode(self._target, self.path)
        (os.replace if self._renames else shutil.copyfile)(self.path, self._target)

    def remove(self) -> None:
        if not self._is_stream:
            with suppress(OSError):  # Mostly it has been published, or was never made.
                self.path.unlink()


class HeldFile(io.RawIOBase):
    """A file that grows with the crawl. An earlier one stays as it is until `release`.

    Then the earlier one is set aside, and comes back if the new one can't be written in full.
    """

    def __init__(self, path: Path, resume_at: int = 0) -> None:
        self._path = Path(os.path.realpath(path)) if has_content(path) else path
        self._earlier = self._path.with_name(f".{self._path.name}.earlier")
        self._is_set_aside = self._has_failed = False
        self.is_held = not resume_at and has_content(path)
        self._file: IO[bytes] = (
            tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
            if self.is_held
            else path.open("r+b" if resume_at else "wb", buffering=0)
        )
        if resume_at:
            self._file.truncate(resume_at)
            self._file.seek(resume_at)

    def release(self) -> None:
        if self.is_held:
            with suppress(OSError):  # A file that is mounted into a container can't be renamed.
                self._path.replace(self._earlier)
                self._is_set_aside = True
            with self._file as held:
                self._file, self.is_held = self._path.open("wb", buffering=0), False
                if self._is_set_aside:
                    shutil.copymode(self._earlier, self._path)
                held.seek(0)
                shutil.copyfileobj(held, self)

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        try:
            return self._file.write(data)
        except OSError:
            self._has_failed = True
            raise

    def tell(self) -> int:
        return self._file.tell()

    def fileno(self) -> int:
        return self._file.fileno()

    def close(self) -> None:
        super().close()
        self._file.close()
        if self._is_set_aside and self._has_failed:
            self._earlier.replace(self._path)
        elif self._is_set_aside:
            self._earlier.unlink()
        self._is_set_aside = False
