"""What `.gitignore` files leave out, by git's own rules. The git program is not needed."""

import os
import re
from pathlib import Path
from typing import NamedTuple

_MEMBER = r"\[:\w+:]|(\\.|.)(?:-(\\.|[^]]))?"  # Of brackets: a class, a character or a range.
_TOKEN = re.compile(rf"(?<![^/])\*\*+(?:/|$)|\*+|\[[!^]?+(?>(?>{_MEMBER})+?])|\\?.")
_CLASSES = {
    "alnum": "0-9A-Za-z", "alpha": "A-Za-z", "blank": " \t", "cntrl": "\0-\x1f\x7f",
    "digit": "0-9", "graph": "!-~", "lower": "a-z", "print": " -~", "punct": r"!-/:-@\[-`{-~",
    "space": " \t\n\r", "upper": "A-Z", "xdigit": "0-9A-Fa-f",
}  # fmt: skip
_NOTHING = "(?!)"


class Rule(NamedTuple):
    pattern: re.Pattern[str]  # For a whole absolute path.
    ignores: bool
    is_for_folders: bool


def read_rules(folder: Path, name: str = ".gitignore") -> list[Rule]:
    try:
        text = (folder / name).read_bytes().removeprefix(b"\xef\xbb\xbf").decode("latin-1")
    except OSError:
        return []
    start, rules = re.escape(_as_bytes(folder).rstrip("/")), []
    for line in re.split("\r?\n|\r$", text):
        line = re.sub(r"(\\.)| +$", r"\1", line)  # Spaces at the end count only if escaped.
        glob = line.removeprefix("!").removesuffix("/")
        if glob and not line.startswith("#"):
            glob = glob.removeprefix("/") if "/" in glob else f"**/{glob}"
            pattern = re.compile(f"{start}/{_TOKEN.sub(_translate, glob)}")
            rules.append(Rule(pattern, not line.startswith("!"), line.endswith("/")))
    return rules


def is_ignored(path: Path, rules: list[Rule]) -> bool:
    """The last rule that matches decides. The caller has asked about the folders above `path`."""
    name, is_folder = _as_bytes(path), path.is_dir()
    fitting = (rule for rule in reversed(rules) if is_folder or not rule.is_for_folders)
    return next((rule.ignores for rule in fitting if rule.pattern.fullmatch(name)), False)


def _as_bytes(path: Path) -> str:
    """git matches bytes, so `?` stands for only half of an é."""
    return os.fsencode(path.as_posix()).decode("latin-1")


def _translate(match: re.Match[str]) -> str:
    token = match[0]
    if token.startswith("**") and match.string[: match.start()][-1:] in ("", "/"):
        if token.endswith("/"):
            return "(?:.*/)?"
        if match.end() == len(match.string):
            return ".*"
    if token in ("[", "\\"):  # It is never closed, or escapes nothing.
        return _NOTHING
    if token.startswith("["):
        is_negated = token[1] in "!^"
        members = "|".join(map(_member, re.finditer(_MEMBER, token[1 + is_negated : -1])))
        if _NOTHING in members:  # A class that git does not know spoils the whole rule.
            return _NOTHING
        return f"(?{'!' if is_negated else '='}{members})[^/]"
    return {"*": "[^/]*", "?": "[^/]"}.get(token[0]) or re.escape(token[-1])


def _member(match: re.Match[str]) -> str:
    if match[1] is None:
        return f"[{ranges}]" if (ranges := _CLASSES.get(match[0][2:-2])) else _NOTHING
    first, last = match[1][-1], (match[2] or match[1])[-1]
    return f"[{re.escape(first)}-{re.escape(max(first, last))}]"  # `a-Z` is only `a`.
