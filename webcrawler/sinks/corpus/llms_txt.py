"""An index of the pages in the format of llmstxt.org."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote

from ...model.page import Page
from ...model.urls import host_of, path_of
from ...model.wording import printable
from ..base import is_content
from .base import CorpusSink, is_page_url

_MARK = re.compile(r"[\\`*<~]|&(?=#?\w+;)|(?<![^\W_])_|^[#>+-]|(?<= )#+$")
_LINE = re.compile(r"- \[([^\]]*)\]\(([^\s()]+)\)(?:: (.*?))?\r?\n?")


class _Entry(NamedTuple):
    """As it is written, with its escapes."""

    title: str
    url: str
    description: str | None


class LlmsTxt(CorpusSink):
    """The first page names and describes the site. Each of its top folders is a section."""

    extractors = ("seo",)
    earlier: dict[str, _Entry]
    fresh: dict[str, _Entry]

    def read_earlier(self) -> None:
        lines = [line.decode(errors="replace") for line in self.earlier_lines(self.target)]
        entries = (_Entry(*found.groups()) for found in map(_LINE.fullmatch, lines) if found)
        self.earlier = {x.url: x for x in entries if is_page_url(x.url)}
        # The first page's description is written only as the summary.
        summary = next((line[2:].strip() for line in lines if line.startswith("> ")), None)
        for url in list(self.earlier)[:1]:
            self.earlier[url] = self.earlier[url]._replace(description=summary)

    def earlier_text(self, url: str) -> str:
        return f"{self.earlier[url].title} {self.earlier[url].description}"

    def add(self, page: Page) -> None:
        if page.facts.parsed and is_content(page) and self.wants(page):
            url = self.spelt(page.url)
            description = page.facts.seo.get("description")
            self.fresh[url] = _Entry(
                _text(page.title or page.url), url, description and _text(description)
            )

    def spelt(self, url: str) -> str:
        return re.sub(r"[\s()<>\\`]", lambda found: quote(found[0]), url)

    def prepare(self, kept: Collection[str], others: Collection[Path]) -> None:
        entries = [(self.earlier if url in kept else self.fresh)[url] for url in self.merged(kept)]
        self.write(self.target, (line.encode(errors="replace") for line in _lines(entries)))


def _lines(entries: list[_Entry]) -> Iterator[str]:
    counts = Counter(entry.description for entry in entries)
    shared = {text for text, count in counts.items() if count > max(1, len(entries) / 2)}
    if entries:
        title, url, summary = entries[0]
        summary = summary or next(iter(shared), None)
        yield f"# {_text(host_of(url)) if title == _text(url) else title}\n"
        # The format's own parser needs a summary, and finds it only if a line of text follows.
        yield f"\n> {summary or _text(f'The pages of {host_of(url)}.')}\n"
        yield f"\nEach link leads to a page of {_text(host_of(url))}.\n"
    for name, section in _sections(entries).items():
        yield f"\n## {_text(name)}\n\n"
        for title, url, about in section:
            is_own = about and about != summary and about not in shared
            yield f"- [{title}]({url}){f': {about}' if is_own else ''}\n"


def _sections(entries: list[_Entry]) -> dict[str, list[_Entry]]:
    paths = [path_of(entry.url).split("/")[:-1] for entry in entries]
    levels = zip(*paths, strict=False)
    shared = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
    folders: defaultdict[str, list[_Entry]] = defaultdict(list)
    for entry, path in zip(entries, paths, strict=True):
        folders[unquote(path[shared]) if path[shared:] else ""].append(entry)
    sections: defaultdict[str, list[_Entry]] = defaultdict(list)
    for folder, inside in folders.items():
        name = folder if folder.strip() and len(inside) > 1 else "Pages"
        # The format tells a reader to skip a section of this name.
        sections[f"{name}/" if name.lower() == "optional" else name] += inside
    return sections


def _text(text: str) -> str:
    """Brackets become entities, since the format's own parser knows no backslash."""
    return _MARK.sub(r"\\\g<0>", printable(text)).replace("[", "&#91;").replace("]", "&#93;")
