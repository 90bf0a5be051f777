"""How well `search` answers questions and finds a manual's terms, and how soon it and `read` do.

The questions are XQuAD's, by Artetxe, Ruder and Yogatama (CC BY-SA 4.0), and are not part of this
project. XQUAD names a `.json.xz` file of {language: [[{"text": ..., "questions": [...]}]]}.
"""

import json
import lzma
import os
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from html import escape
from pathlib import Path
from statistics import mean, median

from bs4 import BeautifulSoup

from webcrawler import search_site

from . import nginx
from .measure import PEERS_PYTHON, WEBCRAWLER, Figure, run

ROUNDS = 11
QUERIES = [
    "ConcurrentHashMap",
    "How do I read all the lines of a file into a list of strings?",
    "java",  # It is in the title of every page.
    "comment convertir des interfaces javanaises avec méthodes retournées spécifiques",
]
# MRR@3 with English endings alone, below which no language may fall.
FLOORS = {"en": 0.951, "de": 0.896, "ru": 0.834, "ar": 0.855}
BM25S = Path(__file__).with_name("peers") / "with_bm25s.py"


def figures() -> Iterator[Figure]:
    yield from languages()
    yield from quality()
    with nginx.serve("openjdk-17-doc") as site:
        state = crawled(site)
        first = against_help("search", state, "thread pool", rounds=1)
        yield Figure("openjdk-17-doc: the first search against --help", first, "x", at_most=2)
        for query in QUERIES:
            yield Figure(f"  {query}", against_help("search", state, query), "x", at_most=2)
    with nginx.serve("postgresql-doc-15") as site:
        ratio = against_help("read", f"{site.origin}/tutorial-join.html")
        yield Figure("postgresql-doc-15: read against --help", ratio, "x", at_most=3)


def languages() -> Iterator[Figure]:
    """XQuAD: each article is a page, with a section for each paragraph."""
    if not (path := os.environ.get("XQUAD")):
        raise SystemExit("Set XQUAD to the file of questions.")
    ours, theirs = [], []
    for language, articles in json.loads(lzma.decompress(Path(path).read_bytes())).items():
        paragraphs = [
            (f"{page}.html#p{section}", paragraph)
            for page, article in enumerate(articles)
            for section, paragraph in enumerate(article)
        ]
        asked = [(url, question) for url, x in paragraphs for question in x["questions"]]
        with tempfile.TemporaryDirectory() as folder:
            write_site(Path(folder), articles)
            with nginx.serve(folder) as site:
                state = crawled(site)
                hits = [search_site(state, question, 3) for _, question in asked]
        found = [[hit.url.rpartition("/")[2] for hit in some] for some in hits]
        ours.append(reciprocal_rank(asked, found))
        yield Figure(f"XQuAD, {language}: MRR@3", ours[-1], at_least=FLOORS.get(language))
        numbers = json.loads(run(PEERS_PYTHON, BM25S, path, language).output.splitlines()[-1])
        theirs.append(reciprocal_rank(asked, [[paragraphs[n][0] for n in x] for x in numbers]))
        yield Figure("  bm25s, with its stemmer", theirs[-1])
    yield Figure("XQuAD: the mean", mean(ours), at_least=0.935)
    yield Figure("  bm25s, with its stemmer", mean(theirs))


def write_site(folder: Path, articles: list[list[dict]]) -> None:
    links = "".join(f"<a href={page}.html>Article</a> " for page in range(len(articles)))
    (folder / "index.html").write_text(links)
    for page, article in enumerate(articles):
        sections = (f"<h2 id=p{n}>§</h2><p>{escape(x['text'])}" for n, x in enumerate(article))
        html = f"<meta charset=utf-8><main>{''.join(sections)}</main>"
        (folder / f"{page}.html").write_text(html, encoding="utf-8")


def reciprocal_rank(asked: list[tuple[str, str]], found: list[list[str]]) -> float:
    pairs = zip(asked, found, strict=True)
    return mean(1 / (urls.index(url) + 1) if url in urls else 0 for (url, _), urls in pairs)


def quality() -> Iterator[Figure]:
    with nginx.serve("postgresql-doc-15") as site:
        yield from top_three(crawled(site, "--exclude", "/bookindex.html"))


def top_three(state: Path) -> Iterator[Figure]:
    terms, ranks = index_terms(), []
    for term, pages in terms.items():
        found = [hit.url.partition("#")[0].rpartition("/")[2] for hit in search_site(state, term)]
        ranks.append(next((n for n, page in enumerate(found, 1) if page in pages), 1000))
    yield Figure("postgresql-doc-15: terms of its index", len(terms), at_least=2000)
    for name, most, bound in (
        ("first", 1, 0.665),
        ("first three", 3, 0.843),
        ("first ten", 10, 0.933),
    ):
        rate = sum(rank <= most for rank in ranks) / len(ranks)
        yield Figure(f"  an indexed page has a passage among the {name}", rate, at_least=bound)


def index_terms() -> dict[str, set[str]]:
    """Return each entry that links to pages. A subentry is asked for after its parent's words."""
    html = Path(nginx.ROOTS["postgresql-doc-15"], "bookindex.html").read_text(encoding="utf-8")
    terms = defaultdict(set)
    for link in BeautifulSoup(html, "html.parser").select("dt > a.indexterm"):
        entries = [*(x.find_previous_sibling("dt") for x in link.find_parents("dd")), link.parent]
        term = " ".join(str(entry.contents[0]).strip(", \n") for entry in entries)
        terms[term].add(link["href"].partition("#")[0])
    return terms


def crawled(site: nginx.Served, *options: str) -> Path:
    state = site.folder / "site.db"
    run(*WEBCRAWLER, "crawl", site.home, "--state", state, "--extra", "markdown", *options)
    return state


def against_help(*command: object, rounds: int = ROUNDS) -> float:
    """Return the median of a command's time over that of `--help` just before it."""
    ratios = []
    for _ in range(rounds):
        usual = run(*WEBCRAWLER, "--help")
        ratios.append(run(*WEBCRAWLER, *command).seconds / usual.seconds)
    return median(ratios)
