"""The real pages of real sites that an earlier release got, and that this checkout does not.

A full run is long. SITES chooses among the sites, as in `SITES=redmine,sqlite3-doc`.
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from urllib.parse import unquote

from . import nginx
from .measure import WEBCRAWLER, Figure, is_chosen, run

RELEASES = ["dfaff4a", "6c286ca"]
CHECKOUT = Path(__file__).resolve().parents[1]
APPLICATIONS = ["wordpress", "dokuwiki", "mediawiki", "datasette", "gitea", "oscar", "redmine"]
GENERATORS = ["sphinx", "mkdocs"]
# Limits far above the real pages, since a release may never leave a trap.
APPLICATION_PAGES, MANUAL_PAGES = 5000, 20_000


def figures() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        releases = [unpack(commit, Path(folder, commit)) for commit in RELEASES]
        for name in filter(is_chosen, APPLICATIONS + GENERATORS):
            with import_module(f"benchmarks.apps.{name}").serve() as app:
                real = set(map(unquote, app.articles))
                yield from losses(name, app.home, releases, real)
                if name in GENERATORS:  # The others are too slow to crawl twice.
                    yield from losses(name, app.home, releases, real, with_markdown=True)
        for name in filter(is_chosen, nginx.ROOTS):
            with nginx.serve(name) as site:
                yield from losses(name, site.home, releases)
                yield from losses(name, site.home, releases, with_markdown=True)


def unpack(commit: str, folder: Path) -> Path:
    folder.mkdir()
    archive = subprocess.check_output(["git", "archive", commit, "webcrawler"], cwd=CHECKOUT)
    subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)
    return folder


def losses(
    name: str,
    home: str,
    releases: list[Path],
    real: set[str] | None = None,
    with_markdown: bool = False,
) -> Iterator[Figure]:
    """Without `real`, the site is a manual, and each of its HTML pages is real."""
    name += ", with Markdown" * with_markdown
    limit = MANUAL_PAGES if real is None else APPLICATION_PAGES
    ours = pages_got(CHECKOUT, home, limit, with_markdown)
    for release in releases:
        theirs = pages_got(release, home, limit, with_markdown)
        theirs = theirs if real is None else theirs & real
        lost = sorted(theirs - ours)
        yield Figure(f"{name}: real pages that {release.name} got", len(theirs), at_least=1)
        yield Figure(f"{name}: of those, lost", len(lost), at_most=0)
        sys.stderr.writelines(f"        {url}\n" for url in lost)


def pages_got(code: Path, home: str, limit: int, with_markdown: bool) -> set[str]:
    """Crawl with the package in the folder `code`. If Markdown is wanted, a page must have some."""
    options = ["--no-config", "--ignore-robots", f"--max-pages={limit}"]
    options += ["--extra=markdown"] * with_markdown
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "rows.jsonl")
        # A crawl that gives up with status 3 is judged by its rows, like any other.
        run(*WEBCRAWLER, "crawl", home, *options, "-o", output, cwd=code, statuses=(0, 3))
        if not output.exists():
            return set()
        with output.open(encoding="utf-8") as lines:
            return {
                unquote(row["url"])
                for row in map(json.loads, lines)
                if row["status"] == 200 and not row["error"]
                if "html" in (row["content_type"] or "")
                if not with_markdown or row["markdown"]
            }
