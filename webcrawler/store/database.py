"""Opening a state file: is it ours, is it whole, is it free, and is it of this version?"""

import json
import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import orjson

from ..model.errors import CrawlError, StateRefusedError
from .schema import APPLICATION_ID, MIGRATIONS

FULL_CHECK_BYTES = 256 * 1024 * 1024  # Reading all of a larger file would delay every resume.


def to_json(value: object) -> str:
    # With the standard encoder, this is a tenth of a crawl's time. Named tuples need `default`.
    return orjson.dumps(value, default=list).decode()


@contextmanager
def read_only(path: str, is_strict: bool = True) -> Iterator[sqlite3.Connection]:
    """Give a snapshot of a sound state file, which a crawl may be writing meanwhile.

    Unless `is_strict`, damage shows only in the parts that are read, and another program's lock is
    not waited for.
    """
    if not os.path.isfile(path):
        raise StateRefusedError(f"{path} is {'not a' if os.path.exists(path) else 'no such'} file")
    if not _is_ours(path):
        raise StateRefusedError(f"{path} is not a webcrawler state file, or its start is damaged")
    try:
        with ExitStack() as stack:
            uri = _reading_uri(path, is_strict)
            connection = stack.enter_context(closing(_connect(uri, uri=True)))
            connection.execute("BEGIN")
            version = _check_contents(path, connection, is_strict)
            if version < len(MIGRATIONS):  # Reading must not change the file, so migrate a copy.
                copy = stack.enter_context(closing(_connect("")))
                connection.backup(copy)
                _migrate(connection := copy)
            yield connection
    except (sqlite3.Error, json.JSONDecodeError) as error:
        raise StateRefusedError(f"{path} is damaged or unreadable: {error}") from None


@contextmanager
def locked(path: str, is_private: bool = False) -> Iterator[None]:
    """Keep other crawls out, but not readers. The system frees the lock after kill -9."""
    lock_path = f"{os.path.realpath(path)}-lock"
    try:
        if is_private:
            make_private(lock_path)
        lock = _connect(lock_path, timeout=0)
    except (sqlite3.Error, OSError):
        raise StateRefusedError(f"{path}: its folder is missing or not writable") from None
    with closing(lock):
        try:
            lock.execute("PRAGMA journal_mode = OFF")
            lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.Error as error:
            is_busy = error.sqlite_errorcode == sqlite3.SQLITE_BUSY
            problem = "is in use by another crawl" if is_busy else f"can't be locked: {error}"
            raise StateRefusedError(f"{path} {problem}") from None
        try:
            yield
        finally:
            with suppress(OSError):
                os.unlink(lock_path)


def make_private(path: str) -> None:
    """Let only its owner read a file. SQLite gives the same mode to the files that it adds."""
    # Only a new file is opened: closing one that is in use would drop SQLite's locks on it.
    with suppress(FileExistsError):
        os.close(os.open(os.path.realpath(path), os.O_CREAT | os.O_EXCL, 0o600))
    for ending in ("", "-wal", "-shm", "-journal"):
        with suppress(FileNotFoundError):
            os.chmod(os.path.realpath(path) + ending, 0o600)


def is_new(path: str) -> bool:
    """Whether there is no state yet. A kill during creation leaves an empty file or a journal."""
    if os.path.exists(f"{path}-journal") and _is_ours(path):
        with suppress(sqlite3.Error), closing(_connect(path)) as connection:
            connection.execute("PRAGMA schema_version")  # Rolls it back, which a reader can't.
    return not os.path.exists(path) or (os.path.isfile(path) and os.path.getsize(path) == 0)


@contextmanager
def writable(path: str) -> Iterator[sqlite3.Connection]:
    """Give a connection in an open transaction. What is not committed is rolled back."""
    with storage_errors(path), closing(_connect(os.path.abspath(path))) as connection:
        _migrate(connection)
        connection.execute("PRAGMA journal_mode = WAL")
        connection.execute("PRAGMA synchronous = NORMAL")
        connection.execute("PRAGMA cache_size = -8192")
        connection.execute("PRAGMA wal_autocheckpoint = 8192")
        connection.execute("BEGIN")
        try:
            yield connection
        finally:
            # Leave WAL mode, so that the state is one file again. A reader can prevent that.
            with suppress(sqlite3.Error):
                connection.rollback()
                connection.execute("PRAGMA busy_timeout = 0")
                connection.execute("PRAGMA journal_mode = DELETE")


@contextmanager
def storage_errors(path: str) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, json.JSONDecodeError) as error:
        raise CrawlError(f"can't go on with {path}: {error}") from error


def get_meta(connection: sqlite3.Connection, name: str, default: Any = None) -> Any:
    row = connection.execute("SELECT value FROM meta WHERE name = ?", (name,)).fetchone()
    return default if row is None else json.loads(row[0])


def set_meta(connection: sqlite3.Connection, name: str, value: object) -> None:
    connection.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", (name, to_json(value)))


def _connect(path: str, uri: bool = False, timeout: float = 5) -> sqlite3.Connection:
    # A crawl can be handed from one thread to another, though only one uses it at a time.
    return sqlite3.connect(path, timeout, isolation_level=None, check_same_thread=False, uri=uri)


def _uri(path: str) -> str:
    # SQLite refuses the file://host/share of a Windows network path, but takes file:////host/share.
    return re.sub("^file://(?!/)", "file:////", Path(path).absolute().as_uri())


def _reading_uri(path: str, is_strict: bool) -> str:
    """Do without SQLite's locks where they can't be had, if the file itself holds all the data."""
    real, uri = os.path.realpath(path), f"{_uri(path)}?mode=ro"
    if any(os.path.exists(f"{real}-{ending}") for ending in ("wal", "journal")):
        return uri
    # To read a file that was left in WAL mode, SQLite would have to create files beside it.
    is_frozen = not os.access(os.path.dirname(real), os.W_OK) and not os.access(real, os.W_OK)
    return f"{uri}&immutable=1" if is_frozen or (not is_strict and _is_busy(uri)) else uri


def _is_busy(uri: str) -> bool:
    with closing(_connect(uri, uri=True, timeout=0.25)) as connection:
        try:
            connection.execute("PRAGMA schema_version")
        except sqlite3.Error as error:
            return error.sqlite_errorcode == sqlite3.SQLITE_BUSY
    return False


def _migrate(connection: sqlite3.Connection) -> None:
    (version,) = connection.execute("PRAGMA user_version").fetchone()
    for number, script in enumerate(MIGRATIONS[version:], version + 1):
        connection.executescript(
            f"BEGIN; {script}; PRAGMA application_id = {APPLICATION_ID};"
            f"PRAGMA user_version = {number}; COMMIT"
        )


def _is_ours(path: str) -> bool:
    # Through SQLite: closing a plain handle would drop the locks of a crawl in this process.
    uri = f"{_uri(path)}?immutable=1"
    with suppress(sqlite3.Error), closing(_connect(uri, uri=True)) as connection:
        connection.execute("PRAGMA writable_schema = ON")  # Read the header of a cut-off file too.
        return bool(connection.execute("PRAGMA application_id").fetchone()[0] == APPLICATION_ID)
    return False


def _check_contents(path: str, connection: sqlite3.Connection, is_strict: bool) -> int:
    version: int = connection.execute("PRAGMA user_version").fetchone()[0]
    if version > len(MIGRATIONS):
        raise StateRefusedError(
            f"{path} is from a newer version of webcrawler "
            f"(format {version}; this one reads up to {len(MIGRATIONS)})"
        )
    if is_strict and os.path.getsize(path) <= FULL_CHECK_BYTES:
        (verdict,) = connection.execute("PRAGMA quick_check(1)").fetchone()
        # SQLite 3.44 fails on any search index that it can't write to. It checks those last.
        if verdict != "ok" and "FTS5" not in verdict:
            raise StateRefusedError(f"{path} is damaged: {verdict.splitlines()[-1]}")
    return version
