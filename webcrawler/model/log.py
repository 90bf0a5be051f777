"""The library's logger. Unless the application sets up logging, Python prints its warnings."""

import logging

from .wording import printable


def _make_printable(record: logging.LogRecord) -> bool:
    """A message may quote a site, and end up on a terminal."""
    record.msg, record.args = printable(record.getMessage()), ()
    return True


log = logging.getLogger("webcrawler")
log.addFilter(_make_printable)
