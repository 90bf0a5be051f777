"""The `webcrawler` command: its arguments and its exit statuses.

What the commands do is imported only when one runs, so that `--help` is instant.
"""

import gc
import os
import sys
import threading
from contextlib import suppress
from importlib import import_module
from typing import Any, NoReturn

import click

from .. import __version__
from ..config.options import DEFAULT_CONCURRENCY, IMAGE_OPTIONS, READ_OPTIONS
from ..crawl.tuning import tune_process
from ..model.errors import CrawlError, OptionError, StateRefusedError
from ..model.wording import printable, use_utf8
from .config import ConfigurableCommand
from .exits import BAD_USAGE, FAILED, INTERRUPTED, OK
from .flags import (
    CHECK_FORMATS,
    CRAWL_FORMATS,
    EXPORT_FORMATS,
    FLAGS,
    GroupedCommand,
    crawl_flags,
    flag,
    output_flags,
    skipped_flag,
)

_OWN_FLAGS = ("base", "baseline", "concurrency", "config", "junit", "skipped", "port", "limit")
_EXPORT_OPTIONS = {
    "extras", "items", "markdown_dir", "indexable", "chunks", "chunk_size", "llms_txt",
    "force_prune", "audit", "redirect_report",
}  # fmt: skip


def _call(name: str, arguments: dict[str, Any], module: str = "commands") -> int:
    status: int = getattr(import_module(f".{module}", __package__), name)(**arguments)
    return status


class _Commands(click.Group):
    command_class = ConfigurableCommand

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        if set(name) & set(".:/") and not ctx.resilient_parsing:
            ctx.fail("a command must come first, as in `webcrawler crawl URL` or `check PATH`")
        return super().get_command(ctx, name)


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, message="webcrawler %(version)s")
def webcrawler() -> None:
    """Crawl a site: list it, check its links, archive it or feed it to an index.

    \b
    Examples:
      webcrawler demo
      webcrawler crawl example.com -o pages.csv -o report.html
      webcrawler check example.com --external
      webcrawler read example.com/guide
    """


@webcrawler.command()
@click.argument("urls", nargs=-1, metavar="URL...")
@output_flags(CRAWL_FORMATS)
@skipped_flag
@crawl_flags()
def crawl(**arguments: Any) -> int:
    """Crawl a site, and print its URLs or write a row for each.

    \b
    Examples:
      webcrawler crawl example.com
      webcrawler crawl example.com --max-depth 2 -o pages.jsonl -o report.html
      webcrawler crawl example.com/docs/ --scope path --markdown-dir docs
      webcrawler crawl example.com --field name=h1 --field 'tags[]=.tag' -o pages.csv
      webcrawler crawl example.com --follow .pager --item .card --field name=h2 --items all.csv
      webcrawler crawl example.com --state crawl.db     (run it again to resume)
    """
    return _call("crawl", arguments)


@webcrawler.command()
@click.argument("targets", nargs=-1, metavar="URL_OR_PATH...")
@output_flags(CHECK_FORMATS, "github", note=" The first four hold the findings.")
@flag("--junit", metavar="FILE", help="Write the findings as JUnit XML.", safe=True)
@flag("--external", is_flag=True, help="Also check off-site targets.")
@flag(
    "--baseline",
    metavar="FILE",
    help="An earlier run's .jsonl: only new breakage fails.",
    safe=True,
)
@flag(
    "--base",
    metavar="URL",
    help="Where the directory will be published: a URL, or a path.",
    safe=True,
)
@skipped_flag
@crawl_flags()
def check(**arguments: Any) -> int:
    """Find broken links, anchors and assets. Exits 1 if there are any.

    \b
    Examples:
      webcrawler check example.com --external -o report.html
      webcrawler check ./public --base https://example.com/docs/ --format github
      webcrawler check ./public --baseline known.jsonl
      webcrawler check README.md docs
    """
    return _call("check", arguments)


@webcrawler.command()
@click.argument("urls", nargs=-1, metavar="URL...")
@flag("--dir", "directory", required=True, metavar="DIR", help="Where the images go.", safe=True)
@flag(
    "--concurrency", default=DEFAULT_CONCURRENCY, show_default=True, metavar="N", safe=True,
    help="Open connections, over pages and images; also the default for --per-host.",
)  # fmt: skip
@crawl_flags({"seeds_file", *IMAGE_OPTIONS})
def images(**arguments: Any) -> int:
    """Download the images of the listed pages, and list them.

    \b
    Example:
      webcrawler images example.com/a example.com/b --dir pictures
    """
    return _call("images", arguments)


@webcrawler.command()
@click.argument("urls", nargs=-1, metavar="URL...")
@flag("--dir", "directory", required=True, metavar="DIR", help="Where the copy goes.", safe=True)
@flag("--external", is_flag=True, help="Also copy the assets on other hosts.")
@skipped_flag
@crawl_flags(FLAGS.keys() - {"cluster", "render", "auto_render", "click", "wait_for"})
def mirror(**arguments: Any) -> int:
    """Copy a site to a directory that opens without a server.

    \b
    Examples:
      webcrawler mirror example.com --dir copy
      webcrawler mirror example.com --dir copy --external --state copy.db --refresh
    """
    return _call("mirror", arguments)


@webcrawler.command()
@click.argument("state")
@click.argument("other", required=False)
@flag("--format", type=click.Choice(["txt", "jsonl"]), help="jsonl has the differences.", safe=True)
@flag("--drop", metavar="CSS", multiple=True, help="Don't compare this. Repeatable.", safe=True)
def changes(**arguments: Any) -> int:
    """List what changed between two crawls.

    They are the last two of one state file, or the latest of two.

    \b
    Examples:
      webcrawler changes crawl.db
      webcrawler changes production.db staging.db --format jsonl
    """
    return _call("changes", arguments, "changes")


@webcrawler.command()
@click.argument("state")
@output_flags(EXPORT_FORMATS)
@crawl_flags(_EXPORT_OPTIONS)
def export(**arguments: Any) -> int:
    """Write outputs from a state file, without the network.

    \b
    Example:
      webcrawler export crawl.db -o pages.csv -o report.html
    """
    return _call("export", arguments)


@webcrawler.command()
@click.argument("urls", nargs=-1, metavar="URL...")
@flag("--format", type=click.Choice(["md", "jsonl"]), help="jsonl has a row for each.", safe=True)
@flag("--no-auto-render", is_flag=True, help="Use no browser, even if one is needed.", safe=True)
@crawl_flags({"seeds_file", *READ_OPTIONS})
def read(**arguments: Any) -> int:
    """Print pages or documents as Markdown, and follow no link.

    \b
    Examples:
      webcrawler read example.com/guide
      webcrawler read example.com/a example.com/b.pdf --format jsonl
    """
    return _call("read", arguments, "answers")


@webcrawler.command()
@click.argument("state")
@click.argument("words", nargs=-1, required=True, metavar="QUERY")
@flag("--limit", default=10, show_default=True, metavar="N", help="Most passages.", safe=True)
@flag("--format", type=click.Choice(["txt", "jsonl"]), help="jsonl has the scores.", safe=True)
def search(**arguments: Any) -> int:
    """Print the passages of a stored crawl that best answer a query.

    \b
    Example:
      webcrawler crawl example.com --state site.db --extra markdown
      webcrawler search site.db 'how do I change my password?'
    """
    return _call("search", arguments, "answers")


@webcrawler.command(cls=GroupedCommand)  # No config file: a client may start it in any folder.
@flag("--dir", "directory", metavar="DIR", help="Keep crawls here.  [default: ~/.cache/webcrawler]")
@flag("--no-auto-render", is_flag=True, help="Use no browser, even if one is needed.")
@crawl_flags({"allow_private", "ca_bundle", "user_agent", "proxy"})
def mcp(**arguments: Any) -> int:
    """Let an MCP client read, crawl, search and check sites."""
    return _call("mcp", arguments, "answers")


@webcrawler.command()
@flag("--serve", is_flag=True, help="Only serve the site, until Ctrl-C.")
@flag("--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="Its port.")
@output_flags(CRAWL_FORMATS)
@skipped_flag
@crawl_flags(FLAGS.keys() - {"seeds_file", "state", "refresh", "retry_failed", "cluster"})
def demo(**arguments: Any) -> int:
    """See what this tool does, on a bundled site.

    It serves the site on loopback, checks it, reads a page and writes a report.

    \b
    Examples:
      webcrawler demo
      webcrawler demo --dedupe no-query --format txt
      webcrawler demo --serve --port 8000
    """
    return _call("demo", arguments)


def run(arguments: list[str] | None = None) -> int:
    """Run a command and return its exit status. No error of the user's becomes a traceback."""
    use_utf8(sys.stdout)
    use_utf8(sys.stderr, "backslashreplace")
    try:
        status: int = webcrawler.main(
            arguments, "webcrawler", standalone_mode=False, windows_expand_args=False
        )
        return status
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message(), err=True)
        return BAD_USAGE
    except click.ClickException as error:
        return _fail(error.format_message(), BAD_USAGE)
    except OptionError as error:
        name = f"--{error.name}" if error.name in _OWN_FLAGS else FLAGS.get(error.name, error.name)
        return _fail(f"{name} {error.problem}", BAD_USAGE)
    except StateRefusedError as error:
        return _fail(str(error), BAD_USAGE)
    except (CrawlError, OSError) as error:
        return _fail(str(error), FAILED)
    except (click.Abort, KeyboardInterrupt):
        return INTERRUPTED


def main() -> NoReturn:
    tune_process()
    status = run() or OK
    try:
        sys.stdout.flush()
    except OSError:  # A closed pipe: keep Python from complaining of it at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    # Python would wait for a worker that is stuck in an auth object or a browser.
    for thread in threading.enumerate():
        if thread.name.startswith("webcrawler") and not thread.daemon:
            thread.join(0.05)
            if thread.is_alive():
                with suppress(OSError):
                    sys.stderr.flush()
                os._exit(status)
    gc.freeze()  # Or Python would spend its last moments collecting what is about to go anyway.
    sys.exit(status)


def _fail(message: str, status: int) -> int:
    with suppress(OSError):
        click.echo(f"webcrawler: error: {printable(message)}", err=True)
    return status
