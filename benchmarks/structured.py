"""The items of `--extra structured` against extruct's, on all the pages of WCXB."""

import json
import re
import subprocess
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from webcrawler.extract.structured import json_ld_items, listed, microdata_items
from webcrawler.model.urls import resolve

from .measure import PEERS_PYTHON, Figure
from .wcxb import samples

PEER = Path(__file__).parent / "peers" / "with_extruct.py"
MISSED = "extruct finds something that we don't"


def without_aliases(item: dict) -> dict:
    """In schema.org's context, `type` and `id` stand for keywords."""
    aliases = [name for name in ("type", "id") if item.get(name, f"@{name}") != f"@{name}"]
    return {f"@{k}" if k in aliases and f"@{k}" not in item else k: x for k, x in item.items()}


def comparable(value) -> Iterator[str]:
    """Yield each item without what differs by design: graphs, contexts and how types are spelt."""
    for item in value if isinstance(value, list) else [value]:
        if isinstance(item, list):
            yield from comparable(item)
        elif isinstance(item, dict):
            own = {name: x for name, x in item.items() if name not in ("@context", "@graph")}
            if own.keys() - {"@id"}:
                text = json.dumps(own, sort_keys=True)
                text = re.sub(r'"@type": \[("[^"]*")\]', r'"@type": \1', text)
                yield re.sub(r'("@type": ")https?://schema\.org/', r"\1", text)
            yield from comparable(item.get("@graph"))


def json_ld_outcome(our_items: list, their_items: list | None) -> str:
    if their_items is None:
        return "extruct gives up at a block that is not JSON"
    their_items = json.loads(json.dumps(their_items), object_hook=without_aliases)
    ours, theirs = Counter(comparable(our_items)), Counter(comparable(their_items))
    if ours == theirs:
        return "the same items" if ours else "no items for either"
    return "we find more" if ours > theirs else MISSED


def in_our_form(value):
    """Spell extruct's microdata as JSON-LD."""
    if not isinstance(value, dict):
        return value
    properties = value.get("properties", {}).items()
    own = {name.rpartition("/")[2]: list(map(in_our_form, listed(x))) for name, x in properties}
    return own | {"@type": [name.rpartition("/")[2] for name in listed(value.get("type"))]}


def leaves(value, path: str = "") -> Iterator[tuple[str, str]]:
    """Yield each item and value under its path, without white space, and with URLs normalized."""
    for one in listed(value):
        if isinstance(one, dict):
            yield (inner := f"{path}/{' '.join(listed(one.get('@type')))}"), ""
            for name in one.keys() - {"@type", "@context", "@id"}:
                yield from leaves(one[name], f"{inner}.{name.rpartition('/')[2]}")
        else:
            text = "".join(str(one).split())
            yield path, (text.startswith("http") and resolve(None, text)) or text


def microdata_outcome(our_items: list, their_items: list, url: str) -> str:
    their_items = [x for x in their_items if "schema.org" in str(x.get("type")).lower()]
    ours, theirs = Counter(leaves(our_items)), Counter(leaves(list(map(in_our_form, their_items))))
    only_theirs = {(path, x) for path, x in theirs - ours if not re.search("-(in|out)put", path)}
    if ours == theirs:
        return "the same items" if ours else "no items for either"
    if not only_theirs:
        return "we find more, or keep a `query-input` as it is written"
    paths = {path for path, _ in ours}
    if all(path in paths and text in ("", resolve(None, url)) for path, text in only_theirs):
        return "for a missing value, extruct gives nothing or the page's URL"
    return MISSED


def figures() -> Iterator[Figure]:
    pages = samples(set_aside=True) + samples(set_aside=False)
    asked = "".join(json.dumps([page.html, page.url]) + "\n" for page in pages)
    answers = subprocess.check_output([PEERS_PYTHON, "-Wignore", PEER], input=asked, text=True)
    outcomes = {"JSON-LD": Counter(), "microdata": Counter()}
    for page, answer in zip(pages, answers.splitlines(), strict=True):
        document, (json_ld, microdata) = page.document(), json.loads(answer)
        outcomes["JSON-LD"][json_ld_outcome(json_ld_items(document.dom), json_ld)] += 1
        outcomes["microdata"][
            microdata_outcome(microdata_items(document), microdata, page.url)
        ] += 1
    for syntax, counts in outcomes.items():
        missed = counts.pop(MISSED, 0)
        for outcome, count in counts.most_common():
            yield Figure(f"{syntax}: {outcome}", count, "pages")
        yield Figure(f"{syntax}: {MISSED}", missed, "pages", at_most=0)
