"""The speed of `--render` on a Vue app, against Crawlee and against an earlier release.

It needs npm's `vue` and `esbuild`, with `node_modules/.bin` on the PATH.
"""

import json
import shutil
import statistics
import tempfile
from collections.abc import Iterator
from pathlib import Path

from webcrawler.fetch.installed import programs

from . import nginx
from .apps import handbook
from .apps.bundled import node_modules
from .measure import PEERS_PYTHON, WEBCRAWLER, Figure, run
from .releases import CHECKOUT, unpack

PAGES, RUNS, RELEASE = 80, 3, "6c286ca"
CRAWLEE = Path(__file__).with_name("peers") / "rendering_with_crawlee.py"
ONLY_LOOPBACK = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"]
SHELL = """<!doctype html><meta charset=utf-8><div id=app></div>
<script src=/vue.js></script><script src=/app.js></script>"""
APP = """Vue.createApp({
  data: () => ({page: null}),
  async created() {
    this.page = await (await fetch(location.pathname.replace(".html", ".json"))).json();
    document.title = this.page.title;
  },
  template: `<main v-if="page"><h1>{{ page.title }}</h1><p v-for="text in page.texts">{{ text }}</p>
    <ul><li v-for="name in page.links"><a :href="name">{{ name }}</a></li></ul></main>`,
}).mount("#app");"""


def figures() -> Iterator[Figure]:
    browser = next(filter(None, programs()))
    with tempfile.TemporaryDirectory() as folder:
        titles = write_app(Path(folder))
        release = unpack(RELEASE, Path(folder, RELEASE))
        with nginx.serve(folder) as site:
            output = site.folder / "rows.jsonl"

            def seconds(*command: object, code: Path = CHECKOUT) -> float:
                output.unlink(missing_ok=True)
                cost = run(*command, cwd=code)
                rows = map(json.loads, output.read_text("utf-8").splitlines())
                if sorted(row["title"] or "" for row in rows) != sorted(titles):
                    raise SystemExit(f"{command} did not get each page once")
                return cost.seconds

            crawl = *WEBCRAWLER, "crawl", site.home, "--no-config", "--render", "-o", output
            peer = PEERS_PYTHON, CRAWLEE, site.home, output, browser, *ONLY_LOOPBACK
            pairs = [(seconds(*crawl), seconds(*peer)) for _ in range(RUNS)]
            earlier = seconds(*crawl, code=release)
    ours = statistics.median(x for x, _ in pairs)
    yield Figure(f"{PAGES} pages of a Vue app, in {Path(browser).name}", ours, "s")
    lead = statistics.median(theirs / x for x, theirs in pairs)
    yield Figure("as fast as Crawlee, with that browser and four tabs", lead, "x", at_least=1.25)
    name = f"as fast as {RELEASE}, with the browser that it chooses"
    yield Figure(name, earlier / ours, "x", at_least=3)


def write_app(folder: Path) -> list[str]:
    """A tree of empty shells, each of which loads Vue and fetches its JSON. Return the titles."""
    book, titles = handbook.articles(), []
    shutil.copy(node_modules() / "vue/dist/vue.global.prod.js", folder / "vue.js")
    (folder / "app.js").write_text(APP)
    for number in range(PAGES):
        article, name = book[number % len(book)], number or "index"
        titles.append(f"{article.title}, part {number}")
        links = [f"/{x}.html" for x in range(4 * number + 1, min(4 * number + 5, PAGES))]
        page = {"title": titles[-1], "texts": [x.text for x in article.sections], "links": links}
        (folder / f"{name}.json").write_text(json.dumps(page))
        (folder / f"{name}.html").write_text(SHELL)
    return titles
