"""Options from `webcrawler.toml` or `pyproject.toml`, as the defaults of a command's flags."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import click
from click.core import ParameterSource

from ..config.paths import is_in_plain_sight, refuse_shared_files
from ..config.textfile import read_text
from ..model.errors import OptionError
from ..model.wording import printable
from .flags import Flag, GroupedCommand

OWN_FILE, PROJECT_FILE = "webcrawler.toml", "pyproject.toml"


class ConfigurableCommand(GroupedCommand):
    """Takes `--config` and `--no-config`, and blames the file for a bad value that came from it."""

    def __init__(self, *arguments: Any, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        about = f"Read options from this file.  [default: {OWN_FILE}, or {PROJECT_FILE}]"
        self.params += [
            click.Option(["--config"], metavar="FILE", help=about, expose_value=False),
            click.Option(["--no-config"], is_flag=True, help="Read none.", expose_value=False),
        ]

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        given, _, used = self.make_parser(ctx).parse_args(list(args))
        if given.get("no_config") is not True and self.get_help_option(ctx) not in used:
            named = given["config"] if isinstance(given.get("config"), str) else None
            path, table = _find(named)
            ctx.meta["config"] = path
            ctx.default_map = _defaults(ctx, path, table, is_found=not named)
            if table:
                with suppress(OSError):
                    click.echo(f"Read options from {printable(path)}", err=True)
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            refuse_shared_files(self._files(ctx))
            return super().invoke(ctx)
        except OptionError as error:
            for key, option in _options_of(self).items():
                is_from_file = ctx.get_parameter_source(option.name) is ParameterSource.DEFAULT_MAP
                if is_from_file and error.name in (option.name, *option.opts):
                    raise _refusal(ctx.meta["config"], key, error.problem) from None
            raise

    def _files(self, ctx: click.Context) -> Iterator[tuple[str, str]]:
        """Yield each option that names a file, with its path."""
        values: dict[str, Any] = {"config": ctx.meta.get("config"), "state": None} | ctx.params
        findings = [x for x in values.get("outputs", ()) if x.lower().endswith(".jsonl")]
        if any(_is_same(x, values.get("baseline")) for x in findings):
            values["baseline"] = None  # It is read first, so this is how it is brought up to date.
        if _is_same(values.get("directory"), values.get("markdown_dir")):
            values["directory"] = None  # The two may share a folder.
        options = [x.name for x in self.params if x.metavar in ("FILE", "DIR")]
        for name in (x for x in values if x == "state" or x in options):
            paths = values[name] if name == "outputs" else [values[name]]
            yield from (("-o" if name == "outputs" else name, path) for path in paths if path)


def _is_same(path: str | None, other: str | None) -> bool:
    return bool(path and other and os.path.realpath(path) == os.path.realpath(other))


def _find(named: str | None) -> tuple[str, dict[str, Any]]:
    path = named or next(filter(os.path.isfile, (OWN_FILE, PROJECT_FILE)), None)
    if path is None:
        return "", {}
    text, is_project = read_text("config", path), os.path.basename(path) == PROJECT_FILE
    if is_project and not named and "webcrawler" not in text:
        return "", {}  # It has no options for us, so it need not be valid.
    import tomllib

    try:
        table = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise click.UsageError(f"{path} is not valid TOML: {error}") from None
    tools = table.get("tool")
    if is_project or (isinstance(tools, dict) and "webcrawler" in tools):
        table = tools.get("webcrawler") if isinstance(tools, dict) else None  # type: ignore[assignment]
    if not isinstance(table, dict) and (named or table is not None):
        raise click.UsageError(f"{path} has no table [tool.webcrawler]")
    return path, table or {}


def _defaults(
    ctx: click.Context, path: str, table: dict[str, Any], is_found: bool
) -> dict[str, Any]:
    """Check the whole file, so that a mistake shows whichever command runs."""
    group = ctx.find_root().command
    assert isinstance(group, click.Group)
    commands = {
        name: _options_of(command)
        for name, command in group.commands.items()
        if isinstance(command, ConfigurableCommand)
    }
    anywhere = {key: option for options in commands.values() for key, option in options.items()}
    own, shared, specific = commands[ctx.info_name or ""], {}, dict[str, Any]()
    read = partial(_value, path, is_found)
    for key, value in table.items():
        if key in commands and isinstance(value, dict):
            values = {k: read(f"{key}.", k, v, commands[key]) for k, v in value.items()}
            specific = values if key == ctx.info_name else specific
        else:
            shared[key] = read("", key, value, own if key in own else anywhere)
    return {own[key].name: value for key, value in (shared | specific).items() if key in own}


def _value(
    path: str, is_found: bool, table: str, key: str, value: Any, options: dict[str, Flag]
) -> Any:
    if (option := options.get(key)) is None:
        from difflib import get_close_matches

        guess = "".join(f"; did you mean {x}?" for x in get_close_matches(key, options, n=1))
        raise _refusal(path, table + key, f"is not an option{guess}")
    values = value if option.multiple and isinstance(value, list) else [value]
    for item in values:
        # The value may be a secret, so the message leaves it out.
        if wanted := _expected_type(option, item):
            several = ", or a list of them" if option.multiple else ""
            raise _refusal(path, table + key, f"must be {wanted}{several}")
        if is_found and (danger := _danger(option, item)):
            advice = f"If you trust this file, name it: --config {path}. --no-config ignores it"
            problem = f"{danger} in a config file that was only found. {advice}"
            raise _refusal(path, table + key, problem)
    if option.metavar in ("FILE", "DIR"):
        folder = os.path.dirname(path)
        values = [os.path.join(folder, os.path.expanduser(x)) if x != "-" else x for x in values]
    if option.is_flag and option.flag_value is False:  # Such as no-documents.
        return not value
    return values if option.multiple else values[0]


def _danger(option: Flag, value: Any) -> str | None:
    """Judge a value from a file in the current directory, which may be a stranger's."""
    if not option.safe:
        return "can't be set"
    if isinstance(option.safe, tuple) and value not in option.safe:
        return f"can only be one of {', '.join(option.safe)}"
    if option.metavar in ("FILE", "DIR") and not is_in_plain_sight(value, os.curdir):
        return "can't lead out of this directory, or to a hidden file or folder,"
    return None


def _expected_type(option: Flag, value: object) -> str | None:
    """Describe what the option takes, or return None if `value` fits."""
    if option.is_flag:
        return None if isinstance(value, bool) else "true or false"
    if isinstance(option.type, click.Choice):
        choices = option.type.choices
        return None if value in choices else f"one of {', '.join(choices)}"
    if isinstance(option.type, click.types.IntParamType):
        return None if type(value) is int else "a whole number"
    if isinstance(option.type, click.types.FloatParamType):
        return None if type(value) in (int, float) else "a number"
    is_size = option.metavar == "SIZE" and type(value) is int
    return None if isinstance(value, str) or is_size else "a string"


def _options_of(command: click.Command) -> dict[str, Flag]:
    return {
        flag[2:]: option
        for option in command.params
        for flag in option.opts
        if isinstance(option, Flag) and flag.startswith("--")
    }


def _refusal(path: str, key: str, problem: str) -> click.UsageError:
    return click.UsageError(f"{path}: {key} {problem}")
