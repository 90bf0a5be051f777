"""Dates in HTTP headers."""

import time
from collections.abc import Mapping
from datetime import UTC


def timestamp(http_date: str) -> float | None:
    from email.utils import parsedate_to_datetime

    try:
        moment = parsedate_to_datetime(http_date)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return None


def retry_after(headers: Mapping[str, str]) -> float | None:
    """Return the seconds that a response asks us to wait."""
    value = headers.get("retry-after", "").strip()
    if value.replace(".", "", 1).isdecimal():
        return float(value)
    until = timestamp(value)
    # Measured from the server's own Date, since its clock may differ from ours.
    now = timestamp(headers.get("date", "")) or time.time()
    return None if until is None else max(0.0, until - now)
