"""The table of what themes, products and vendors call the parts of a page."""

import tomllib
from functools import cache
from pathlib import Path


@cache
def selector(name: str) -> str:
    """Return the CSS selectors that `markup.toml` lists under a name, as one."""
    return ", ".join(_table()[name])


@cache
def _table() -> dict[str, list[str]]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
