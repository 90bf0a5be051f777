"""Which files a check of some paths covers, and the folder that is the root of their links."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..model.errors import OptionError
from ..model.served import is_html, is_markdown
from .gitignore import Rule, is_ignored, read_rules


class Files(NamedTuple):
    root: Path
    names: list[str]  # Relative to `root`, with slashes.
    are_sources: bool = False  # Some are Markdown, so links lead where they do in a repository.


def files_of(paths: list[str]) -> Files:
    for path in paths:
        if not os.path.exists(path):
            advice = f" (to check a host of that name, write https://{path})" * path[:1].isalnum()
            raise OptionError("directory", f"{path} does not exist: no such file or folder{advice}")
        if not os.path.isdir(path) and not is_markdown(path):
            problem = "is a file, and not Markdown: name the folder of a built site"
            raise OptionError("directory", f"{path} {problem}")
        if len(paths) > 1 and _is_built(Path(path)) and all(map(os.path.isdir, paths)):
            raise OptionError("directory", f"{path} is a built site, and must be checked alone")
    places = [_resolved(Path(path)) for path in paths]
    if len(places) == 1 and _is_built(places[0]):
        files = _walk(places[0], _rules_of_site(places[0]))
        return _under(places[0], [file for file in files if is_html(file.name)])
    found: dict[Path, None] = {}
    for place in places:
        found |= dict.fromkeys(
            _walk(place, _repository_of(place)[1]) if place.is_dir() else [place]
        )
    if not found:
        raise OptionError("directory", f"{', '.join(paths)} has no HTML or Markdown files")
    common = Path(os.path.commonpath([x if x.is_dir() else x.parent for x in places]))
    if not any(is_markdown(file.name) for file in found):
        return _under(common, list(found))
    is_here = places != [common] and common.is_relative_to(Path.cwd())
    root = _repository_of(common)[0] or (Path.cwd() if is_here else common)
    return _under(root, list(found))._replace(are_sources=True)


def _resolved(path: Path) -> Path:
    """A link to a file stays where it is, among the files beside it."""
    return path.resolve() if path.is_dir() else path.parent.resolve() / path.name


def _is_built(path: Path) -> bool:
    return (path / "index.html").is_file()


def _rules_of_site(folder: Path) -> list[Rule] | None:
    """A build is published whole. A site that is a repository lacks what git ignores."""
    root, rules = _repository_of(folder)
    is_built_here = is_ignored(folder / "index.html", rules + read_rules(folder))
    return rules if root == folder and not is_built_here else None


def _under(root: Path, files: list[Path]) -> Files:
    return Files(root, [file.relative_to(root).as_posix() for file in files])


def _repository_of(folder: Path) -> tuple[Path | None, list[Rule]]:
    """Return its root, and its rules from above `folder`. An ignored folder is no part of it."""
    root = next((x for x in (folder, *folder.parents) if (x / ".git").exists()), None)
    if root is None:
        return None, []
    rules, place = read_rules(root, ".git/info/exclude"), root
    for part in folder.relative_to(root).parts:
        rules += read_rules(place)
        if is_ignored(place := place / part, rules):
            return None, []
    return root, rules


def _walk(
    folder: Path, rules: list[Rule] | None, above: frozenset[str] = frozenset()
) -> Iterator[Path]:
    """Yield the HTML and Markdown files in order, outside hidden folders such as `.git`."""
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        raise OptionError("directory", f"{folder}: {error.strerror}") from None
    above |= {real := os.path.realpath(folder)}
    rules = None if rules is None else rules + read_rules(folder)
    for entry in entries:
        path, name = folder / entry.name, entry.name
        if rules and is_ignored(path, rules):
            continue
        if entry.is_dir():
            is_hidden = name.startswith(".") and name != ".well-known"
            is_submodule = rules is not None and (path / ".git").is_file()
            if not (is_hidden or is_submodule or os.path.realpath(entry) in above):
                yield from _walk(path, rules, above)
        # Markdown behind a symbolic link has its links written for where it really is.
        elif is_html(name) or (
            is_markdown(name) and real == str(folder) and not entry.is_symlink()
        ):
            yield path
