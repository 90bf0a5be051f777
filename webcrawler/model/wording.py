"""Text for people."""

import io
import re
from typing import TextIO

# What a terminal would act on, or a reader would take for the end of a line.
CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Return one line that a terminal shows as it is."""
    return CONTROLS.sub("\ufffd", text).replace("\n", " ").replace("\t", " ")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def use_utf8(stream: TextIO, errors: str = "replace") -> TextIO:
    """A pipe would get the locale's encoding, which on Windows lacks most characters."""
    if isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(encoding="utf-8", errors=errors, newline="")
    return stream
