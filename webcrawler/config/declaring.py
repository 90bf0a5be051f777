"""How an option is declared. Its flag, config key and help are derived from that."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import partial
from typing import Any

from ..core import arguments
from . import checks

Check = Callable[[str, Any], Any]


class Resume(Enum):
    """How an option may differ when a state file is resumed."""

    FREELY = auto()
    NEVER = auto()  # It decides which rows there are, or what is in them.
    HIGHER = auto()
    MORE = auto()  # A crawl that was stopped may be given further values.


@dataclass(frozen=True)
class Option:
    default: Any
    check: Check
    metavar: str | None = None  # A switch has none.
    help: str | None = None  # An option without it is for Python only.
    flag: str | None = None  # Only if it differs from the option's name.
    resume: Resume = Resume.FREELY
    # Every option is for crawls. "images" adds image jobs, and "fetch" adds `HttpLinks` as well.
    taken_by: str = "crawl"
    # Whether a config file that was only found may set it, or the values that it may give. Such a
    # file may be a stranger's, so a safe option sends nothing anywhere new and lifts no guard.
    safe: bool | tuple[str, ...] = False


def option(default: Any, *details: Any, **more: Any) -> Any:
    """Declare a dataclass field, with the arguments of `Option`."""
    return field(default=default, metadata={Option: Option(default, *details, **more)})


def switch(help: str, **more: Any) -> Any:
    return option(False, checks.switch, None, help, **more)


def count(default: int | None, help: str, least: int = 1, **more: Any) -> Any:
    return option(default, partial(arguments.count, least=least), "N", help, **more)


def seconds(default: float | None, help: str, allow_zero: bool = False, **more: Any) -> Any:
    check = partial(checks.seconds, allow_zero=allow_zero)
    return option(default, check, "SECONDS", help, **more)


def text(check: Check, metavar: str, help: str, **more: Any) -> Any:
    return option(None, check, metavar, help, **more)


def path(help: str, metavar: str = "FILE", **more: Any) -> Any:
    return text(checks.file_path, metavar, help, **more)


def choice(choices: tuple[str, ...], help: str, **more: Any) -> Any:
    """The first choice is the default."""
    return option(choices[0], partial(checks.choice, choices), "|".join(choices), help, **more)


def several(check: Check, metavar: str, help: str, **more: Any) -> Any:
    return option((), partial(checks.each, check), metavar, f"{help} Repeatable.", **more)


def pairs(check: Check, metavar: str, help: str, **more: Any) -> Any:
    return option((), check, metavar, f"{help} Repeatable.", **more)
