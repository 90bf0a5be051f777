"""The checks of the options.

Each takes an option's name and value, and returns the value to use, or raises `OptionError`.
"""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from inspect import isasyncgenfunction, iscoroutinefunction
from typing import Any, NamedTuple

from ..core.arguments import amount, count
from ..model.errors import OptionError
from .session import Cookie, cookies_in

LONGEST_WAIT = 86_400 * 365  # Sockets and locks overflow on much more.
FIELD_TYPES = ("number", "url")
_XPATH_TYPES: dict[type, str] = {float: "number", bool: "boolean"}
_SCRAPY_SUFFIX = re.compile(r"\s*::(?:text|attr\(['\"]?([^)'\"]*)['\"]?\))\Z")


def is_xpath(selector: str) -> bool:
    return selector.startswith(("/", "./", "("))


class FieldRule(NamedTuple):
    name: str
    selector: str
    attribute: str | None
    many: bool
    type: str = ""  # One of `FIELD_TYPES`, "boolean" for an XPath test, or else it is text.

    @classmethod
    def read(cls, name: str, spelt_out: str, type: str = "") -> "FieldRule":
        text = spelt_out.removeprefix("every ")
        match = not is_xpath(text) and re.fullmatch(r"(.*[^\\])@([\w:.-]+)", text, re.DOTALL)
        selector, attribute = (match[1], match[2].lower()) if match else (text, None)
        return cls(name, selector, attribute, text != spelt_out, type)

    def spelt_out(self) -> str:
        attribute = f"@{self.attribute}" if self.attribute else ""
        return f"{'every ' * self.many}{self.selector}{attribute}"


def switch(name: str, value: object) -> bool:
    if not isinstance(value, bool):
        raise OptionError(name, f"must be True or False, not {value!r}")
    return value


def nonempty(name: str, value: object) -> str:
    if not isinstance(value, str) or not value.strip():
        raise OptionError(name, f"must be text that isn't empty, not {value!r}")
    return value.strip()


def file_path(name: str, value: object) -> str:
    if not isinstance(value, str | os.PathLike) or not os.fspath(value):
        raise OptionError(name, f"must be a path, not {value!r}")
    return os.fspath(value)


def seconds(name: str, value: object, allow_zero: bool = False) -> float:
    return min(amount(name, value, allow_zero=allow_zero), LONGEST_WAIT)


def size(name: str, value: object) -> int:
    if not isinstance(value, str):
        return count(name, value)
    match = re.fullmatch(r"\s*(\d+(?:\.\d+)?)\s*(?:([kmg])i?)?b?\s*", value.lower())
    if match is None:
        raise OptionError(name, f"must be a size such as 500KB or 32MB, not {value!r}")
    return count(name, int(float(match[1]) * 1024 ** " kmg".index(match[2] or " ")))


def choice(choices: tuple[str, ...], name: str, value: object) -> str:
    if value not in choices:
        raise OptionError(name, f"must be one of {', '.join(choices)}, not {value!r}")
    return str(value)


def each(check: Callable[[str, Any], Any], name: str, value: object) -> tuple[Any, ...]:
    """Check a repeatable option, given as one value or several."""
    several = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    return tuple(check(name, item) for item in several)


def regex(name: str, value: Any) -> re.Pattern[str]:
    try:
        pattern = re.compile(value)
        pattern.search("")  # Fails on a pattern for bytes.
    except (re.error, TypeError) as error:
        raise OptionError(name, f"{value!r} is not a regular expression: {error}") from None
    return pattern


def _pairs(
    name: str, value: object, separator: str, form: str, strip: bool = True
) -> list[tuple[str, str]]:
    """Read a mapping, or strings of the given form. The error omits values: they may be secret."""
    pairs = []
    for item in value.items() if isinstance(value, Mapping) else each(lambda _, x: x, name, value):
        match item.split(separator, 1) if isinstance(item, str) else item:
            case [str(key), str(text)] if key.strip():
                pairs.append((key.strip(), text.strip() if strip else text))
            case _:
                raise OptionError(name, f"must have the form {form}")
    return pairs


def header_value(name: str, value: object) -> str:
    text = value.strip() if isinstance(value, str) else "\n"
    if re.search(r"[\x00-\x08\x0a-\x1f\x7f\ud800-\udfff]", text):
        raise OptionError(name, "must be one line of text without control characters")
    return text


def header_map(name: str, value: object) -> dict[str, str]:
    headers = {}
    for key, text in _pairs(name, value, ":", "'Name: value'"):
        if not re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", key, re.ASCII):
            raise OptionError(name, "must have the form 'Name: value', with a valid name")
        headers[key] = header_value(name, text)
    return headers


def css_selector(name: str, value: object) -> str:
    import soupsieve

    selector = nonempty(name, value)
    try:
        soupsieve.compile(selector)
    except (soupsieve.SelectorSyntaxError, NotImplementedError, ValueError) as error:
        cause = str(error).splitlines()[0]
        raise OptionError(name, f"{selector!r} is not a CSS selector: {cause}") from None
    return selector


def selector(name: str, value: object, gives: tuple[type, ...] = (list,)) -> str:
    """Check CSS or XPath. `gives` are the types of result that are of use."""
    text = nonempty(name, value)
    if is_xpath(text):
        if _result_type(name, text) not in gives:
            raise OptionError(name, f"{text!r} gives a value, and must select nodes")
        return text
    if suffix := _SCRAPY_SUFFIX.search(text):
        ours = text[: suffix.start()] or ":scope"
        ours += f"@{suffix[1]}" if suffix[1] and name == "fields" else ""
        raise OptionError(name, f"{text!r} is Scrapy's spelling: write {ours!r}")
    try:
        return css_selector(name, text)
    except OptionError as error:
        advice = f". If it is XPath, write {f'({text})'!r}" if "/" in text else ""
        raise OptionError(name, error.problem + advice) from None


def _result_type(name: str, expression: str) -> type:
    from ..read.xpath import result_type

    try:
        return result_type(expression)
    except ValueError as error:
        raise OptionError(name, str(error)) from None


def field_rules(name: str, value: object) -> tuple[FieldRule, ...]:
    rules: dict[str, FieldRule] = {}
    for key, text in _pairs(name, value, "=", "NAME=CSS"):
        head, colon, type = key.rpartition(":")
        key, type = (head, type) if colon and type in FIELD_TYPES else (key, "")
        label = nonempty(name, key.removesuffix("[]"))
        if label in rules:
            raise OptionError(name, f"names {label!r} twice")
        rule = FieldRule.read(label, f"every {text}" if key.endswith("[]") else text, type)
        if is_xpath(rule.selector):  # A count or a test has its own type.
            type = _XPATH_TYPES.get(_result_type(name, text), type)
        checked = selector(name, rule.selector, (list, str, float, bool))
        rules[label] = rule._replace(selector=checked, type=type)
    return tuple(rules.values())


def web_url(name: str, value: object) -> str:
    from ..model.urls import clean, parse_seed

    if (url := parse_seed(nonempty(name, value))) is None:
        raise OptionError(name, "must be an http(s) URL")
    return clean(url)


def login_fields(name: str, value: object) -> dict[str, str]:
    values = {}
    for key, text in _pairs(name, value, "=", "NAME=VALUE", strip=False):
        variable = text.removeprefix("env:") if text.startswith("env:") else None
        if variable is not None and variable not in os.environ:
            raise OptionError(name, f"{key} reads the variable {variable}, which is not set")
        values[key] = text if variable is None else os.environ[variable]
    return values


def follow_rule(name: str, value: object) -> object:
    if iscoroutinefunction(value) or isasyncgenfunction(value):
        raise OptionError(name, "must be a plain function, not `async def`")
    return value if callable(value) else selector(name, value, (list, str))


def table_file(name: str, value: object, endings: tuple[str, ...] = (".jsonl", ".csv")) -> str:
    path = file_path(name, value)
    if not path.lower().endswith(endings):
        raise OptionError(name, f"{path} must end in one of {', '.join(endings)}")
    return path


def items_file(name: str, value: object) -> str:
    return table_file(name, value, (".jsonl", ".csv", ".parquet"))


def cookie_source(name: str, value: object) -> str | tuple[Cookie, ...]:
    is_file = isinstance(value, str | os.PathLike)
    return file_path(name, value) if is_file else cookies_in(name, value)


def auth(name: str, value: object) -> object:
    if not callable(value) and not (isinstance(value, tuple) and len(value) == 2):
        raise OptionError(name, "must be a (user, password) tuple or a requests auth object")
    return value


def cluster(name: str, value: object) -> object:
    if not isinstance(value, str) and not hasattr(value, "scheduler_info"):
        raise OptionError(name, f"must be an address or a Dask Client, not {value!r}")
    return value
