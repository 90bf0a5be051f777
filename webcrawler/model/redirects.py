"""The rules of a `_redirects` file, as Netlify and Cloudflare Pages read it."""

import re
from collections import defaultdict
from functools import cache
from typing import NamedTuple
from urllib.parse import quote, unquote

# A line with more after its status, such as `Country=de`, is for some visitors only.
_RULE = re.compile(
    r"(/[^\s#]*)\S*((?:\s+[^\s=/]+=\S+)*)\s+(\S+)(?:\s+(\d{3})(!)?)?(?:\s+Signed=\S+)?(?:\s+#.*)?"
)
_PLACEHOLDER = re.compile(r":([A-Za-z]\w*)", re.ASCII)


class _Rule(NamedTuple):
    line: int
    source: str
    parameters: list[str]  # What the query must have, such as `id=:id`.
    target: str
    status: int
    is_forced: bool  # It applies even where there is a file.


class Redirects:
    def __init__(self, text: str = "", origin: str = "") -> None:
        """Rules that name a host apply only if it is `origin`, where the site is published."""
        self._plain: defaultdict[str, list[_Rule]] = defaultdict(list)  # There may be thousands.
        self._with_wildcards: list[_Rule] = []
        for number, line in enumerate(text.splitlines()):
            if match := _RULE.fullmatch(line.strip().removeprefix(origin)):
                source, status = _normalized(match[1]), int(match[4] or 301)
                rules = self._with_wildcards if re.search("[*:]", source) else self._plain[source]
                rules.append(
                    _Rule(number, source, match[2].split(), match[3], status, bool(match[5]))
                )

    def apply(self, path: str, query: str, has_file: bool) -> tuple[int, str] | None:
        """Return the status and the target of the first rule that matches, if it applies."""
        key = _normalized(path)
        given = dict(pair.partition("=")[::2] for pair in query.split("&"))
        for rule in sorted([*self._plain.get(key, ()), *self._with_wildcards]):
            if (values := _values(rule, key, given)) is None:
                continue
            if has_file and not rule.is_forced:
                return None
            if values.get("splat") and path.endswith("/") and rule.source.endswith("*"):
                values["splat"] += "/"
            target = _PLACEHOLDER.sub(lambda x: values.get(x[1], x[0]), rule.target)
            if query and not rule.parameters and "?" not in target:
                address, mark, fragment = target.partition("#")
                target = f"{address}?{query}{mark}{fragment}"
            return rule.status, target
        return None


def _normalized(path: str) -> str:
    """A slash at the end makes no difference, and nor does escaping."""
    return quote(unquote(path), safe="/:*@+,=").removesuffix("/")


def _values(rule: _Rule, path: str, query: dict[str, str]) -> dict[str, str] | None:
    """Return what the rule's placeholders stand for, or None if it does not match."""
    if not (match := _pattern(rule.source).fullmatch(path)):
        return None
    names = _PLACEHOLDER.findall(rule.source.replace("*", ":splat/"))
    values = dict(zip(names, match.groups(""), strict=True))
    for name, _, wanted in (parameter.partition("=") for parameter in rule.parameters):
        if name in query and wanted.startswith(":"):
            values[wanted[1:]] = query[name]
        elif query.get(name) != wanted:
            return None
    return values


@cache
def _pattern(source: str) -> re.Pattern[str]:
    pattern = _PLACEHOLDER.sub("([^/]+)", re.escape(source))
    pattern = re.sub(r"/\\\*$", "(?:/(.*))?", pattern)  # `/news/*` also matches `/news`.
    return re.compile(pattern.replace(r"\*", "(.*)"))
