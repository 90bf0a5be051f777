"""`--extra meta` on real pages against their labelled author and date, beside trafilatura.

WCXB_BYLINES names the labels, which are from WCXB too: JSON lines of `id`, `author` and
`published`. A value that is given where the label is null counts as wrong.
"""

import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from webcrawler.extract.meta import extract_meta

from .measure import PEERS_PYTHON, Figure
from .wcxb import samples, words

PEER = Path(__file__).parent / "peers" / "bylines_with_trafilatura.py"


def is_same_author(found: str, label: str) -> bool:
    a, b = set(words(found)), set(words(label))
    return 2 * len(a & b) >= max(len(a), len(b))


def is_same_day(found: str, label: str) -> bool:
    return found[:10] == label[:10]


def f1(found: list, labels: list, is_same: Callable[[str, str], bool]) -> float:
    right = sum(bool(a and b and is_same(a, b)) for a, b in zip(found, labels, strict=True))
    return 2 * right / sum(map(bool, found + labels))


def figures() -> Iterator[Figure]:
    if not (path := os.environ.get("WCXB_BYLINES")):
        sys.exit("Set WCXB_BYLINES to the file of labelled bylines.")
    with open(path, encoding="utf-8") as file:
        labels = {row["id"]: row for row in map(json.loads, file)}
    pages = samples(set_aside=True)
    ours = []
    for document in (page.document() for page in pages):
        extract_meta(document)
        ours.append(vars(document.facts))
    asked = "".join(json.dumps([page.html, page.url]) + "\n" for page in pages)
    answers = subprocess.check_output([PEERS_PYTHON, "-Wignore", PEER], input=asked, text=True)
    theirs = list(map(json.loads, answers.splitlines()))
    for name, is_same in ("author", is_same_author), ("published", is_same_day):
        wanted = [labels[page.id][name] for page in pages]
        our, their = (f1([x.get(name) for x in rows], wanted, is_same) for rows in (ours, theirs))
        title = f"{name} ({len(pages)} pages): F1 {our:.3f}, above trafilatura's {their:.3f} by"
        yield Figure(title, our - their, at_least=0.05)
