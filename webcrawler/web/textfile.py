"""Reading a text file that a user names in an option."""

import sys
from pathlib import Path

import webencodings

from ..errors import OptionError


def read_text(option: str, path: str) -> str:
    """Return the text of `path`, or of stdin for `-`: UTF-8, or what its BOM says."""
    try:
        data = sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes()
    except OSError as error:
        raise OptionError(option, f"{path}: {error.strerror}") from None
    try:
        text: str = webencodings.decode(data, "utf-8", errors="strict")[0]
    except UnicodeDecodeError:
        text = data.decode("cp1252", "replace")  # What Windows saves as "ANSI".
    if "\0" in text:
        raise OptionError(option, f"{path} is not a text file; save it as UTF-8 text or CSV")
    return text
