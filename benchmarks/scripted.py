"""JavaScript apps give every page, alike in each run, and the browser is used only where needed.

It needs `npm install` of `apps.bundled.PACKAGES`, with `node_modules/.bin` on the PATH.
SITES chooses among docsify, vue, react, mixed and postgresql-doc-15.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from webcrawler import crawl_site

from . import nginx
from .apps import docsify, handbook, react, vue
from .measure import WEBCRAWLER, Figure, is_chosen, run
from .sites import ratio

MIXED_PAGES = 100
TEMPLATE = """<!doctype html><meta charset=utf-8><title>Page {number}</title>
<script src=/count.js></script><header><a href=/index.html>Handbook</a></header>
<main>{middle}</main><div id=toast></div><footer>Kept by our tenants.</footer>"""
FILL = "fetch(location.pathname + '.txt').then(x => x.text()).then(x => text.innerHTML = x)"


def figures() -> Iterator[Figure]:
    yield from sameness()
    if is_chosen("mixed"):
        yield from mixed_site()
    if is_chosen("postgresql-doc-15"):
        yield from static_site()


def sameness(runs: int = 10) -> Iterator[Figure]:
    """Every second run has all cores busy."""
    for application in (docsify, vue, react):
        name, results = application.__name__.rpartition(".")[2], []
        if not is_chosen(name):
            continue
        with application.serve() as app:
            for number in range(runs):
                with busy_cores((os.cpu_count() or 1) * (number % 2)):
                    pages = crawl_site(app.home, auto_render=True, extras=["markdown"])
                    results.append({page.url: page.markdown or "" for page in pages})
        first = results[0]
        missed = [url for url, x in app.content.items() if x.lead not in first.get(url, "")]
        yield Figure(f"{name}: articles missed, of {len(app.content)}", len(missed), at_most=0)
        yield Figure(f"{name}: other rows", len(first.keys() - set(app.articles)), at_most=0)
        differing = sum(list(result.items()) != list(first.items()) for result in results)
        yield Figure(f"{name}: runs that differ, of {runs}", differing, at_most=0)


@contextmanager
def busy_cores(count: int) -> Iterator[None]:
    spin = "import time\nend = time.time() + 900\nwhile time.time() < end: pass"
    with ExitStack() as stack:
        for _ in range(count):
            process = stack.enter_context(subprocess.Popen([sys.executable, "-c", spin]))
            stack.callback(process.kill)
        yield


def mixed_site(size: int = MIXED_PAGES) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        write_mixed_site(Path(folder), size)
        with nginx.serve(folder) as site:
            seconds, rows = {}, {}
            for flag in ("--render", "--auto-render"):
                output = site.folder / "rows.jsonl"
                command = "crawl", site.home, flag, "--extra=markdown", "-o", output
                seconds[flag] = statistics.median(run(*WEBCRAWLER, *command).seconds for _ in "123")
                rows[flag] = list(map(json.loads, output.read_text("utf-8").splitlines()))
    rendered = sum(row.pop("rendered") for row in rows["--auto-render"])
    differing = sum(a != b for a, b in zip(*rows.values(), strict=True))
    name = "one page in ten needs scripts:"
    yield Figure(f"{name} rendered, of {size}", rendered, "", size // 10, size // 10)
    yield Figure(f"{name} rows that differ from --render's", differing, at_most=0)
    share = seconds["--auto-render"] / seconds["--render"]
    yield Figure(f"{name} --auto-render against --render", share, "x", at_most=1 / 3)


def write_mixed_site(folder: Path, size: int) -> None:
    """A binary tree of pages. All load a script, and every tenth gets its text and links by one."""
    book = handbook.articles()
    (folder / "count.js").write_text("window.visits = 1")
    (folder / "fill.js").write_text(FILL)
    for number in range(size):
        article, name = book[number % len(book)], f"{number or 'index'}.html"
        middle = f"<h1>{article.title}, part {number}</h1><p>{article.lead}</p>"
        middle += "".join(f"<h2>{x.heading}</h2><p>{x.text}</p>" for x in article.sections)
        children = range(2 * number + 1, min(2 * number + 3, size))
        middle += "".join(f"<p><a href=/{child}.html>Part {child}</a></p>" for child in children)
        if number % 10 == 3:
            (folder / f"{name}.txt").write_text(middle, "utf-8")
            middle = "<div id=text></div><script src=/fill.js></script>"
        (folder / name).write_text(TEMPLATE.format(number=number, middle=middle), "utf-8")


def static_site(runs: int = 7) -> Iterator[Figure]:
    name = "postgresql-doc-15:"
    with nginx.serve("postgresql-doc-15") as site:
        command = "crawl", site.home, "--auto-render", "-o", site.folder / "rows.jsonl"
        imports = run(sys.executable, "-Ximporttime", *WEBCRAWLER[1:], *command).output
        yield Figure(f"{name} Playwright imported (1 is yes)", "playwright" in imports, at_most=0)
        share = ratio(site, runs, "crawl", "--auto-render")
        yield Figure(f"{name} with --auto-render against without", share, "x", at_most=1.3)
