"""A Markdown file for each page, in a tree that mirrors the site."""

import hashlib
import json
import os
import re
import shutil
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from ...model.errors import OptionError, StateRefusedError
from ...model.page import Page
from ...store.database import locked
from ..base import is_content
from ..filenames import markdown_path, safe_path
from ..files import Draft
from .base import MISLEADING_ENDS, CorpusSink, Fate, is_page_url

# JSON leaves these as they are, but YAML forbids them or reads them as line breaks.
_UNSAFE_IN_YAML = re.compile("[\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]")
_META = ("author", "published", "modified", "site_name", "image")
_FRONT_MATTER = re.compile(
    rf'---\nurl: ("https?://.*")\ntitle: (".*")\n(?:(?:{"|".join(_META)}): ".*"\n)*---\n'
)


class MarkdownDir(CorpusSink):
    """Writes each page's Markdown under YAML front matter that gives its URL, title and meta.

    The first run writes as it goes. Later ones set their files aside until the crawl has ended.
    """

    holds_text = True
    stays_after = MISLEADING_ENDS  # Each file is whole, however few there are.
    earlier: dict[str, Path]
    fresh: dict[str, Draft | None]  # With the file that is still to be published.

    def read_earlier(self) -> None:
        self.removes = self.source.plan.options.prune
        self.target.mkdir(parents=True, exist_ok=True)
        self._root = self.target.resolve()
        # Named after the seeds, so that the same command clears what a killed run left.
        name = hashlib.sha256(" ".join(self.source.plan.seed_urls).encode()).hexdigest()[:16]
        self._staging = self._root / f".partial-{name}"
        if self._staging.is_symlink():
            self._staging.unlink()
        try:
            self.cleanup.enter_context(locked(str(self._staging)))
        except StateRefusedError as error:
            problem = str(error).replace(str(self._staging), str(self.target))
            raise OptionError(self.option, problem) from None
        shutil.rmtree(self._staging, ignore_errors=True)
        self.cleanup.callback(shutil.rmtree, self._staging, ignore_errors=True)
        self._in_the_way: list[Path] = []
        for path in sorted(self._root.rglob("*.md")):
            if found := self._read(path):
                url, title = found
                # Of two files, the one that is yet to be renamed was written later.
                if url not in self.earlier or path.name != markdown_path(url).name:
                    self.earlier[url], self.earlier_titles[url] = path, title

    def earlier_text(self, url: str) -> str:
        return _FRONT_MATTER.sub("", _text_in(self.earlier[url]), count=1)

    def has_earlier(self) -> bool:
        return bool(self.earlier)

    def keeps(self, fate: Fate) -> bool:
        """One directory may hold several crawls, so what is outside this one stays."""
        if fate in (Fate.GONE, Fate.MOVED):
            return not (self.removes and self.source.is_complete())
        return fate is not Fate.UPDATED

    def add(self, page: Page) -> None:
        if not is_content(page) or (markdown := page.markdown) is None:
            return
        data = (self._front_matter(page) + markdown).encode(errors="replace")
        path = self._path_of(page.url)
        is_ours = page.url in self.earlier or page.url in self.fresh
        if not is_ours and not self._is_free(path):
            self._in_the_way.append(path)
        elif is_ours and path.is_file() and path.read_bytes() == data:
            self.fresh[page.url] = None
        else:
            self._staging.mkdir(exist_ok=True)
            draft = self.fresh[page.url] = Draft(path, self._staging)
            draft.path.write_bytes(data)
            if not self.earlier:
                self._publish(page.url)

    def withdraw(self, url: str) -> None:
        if url in self.fresh and self.fresh.pop(url) is None and url not in self.earlier:
            self._delete(self._path_of(url))

    def prepare(self, kept: Collection[str], others: Collection[Path]) -> None:
        self._kept = kept

    def publish(self) -> None:
        for url in self.fresh:
            if url not in self._kept:
                self._publish(url)
        gone = [url for url in self.earlier if url not in self._kept and url not in self.fresh]
        for url in gone:
            self._delete(self.earlier[url])
        notes = self.source.summary.notes
        if renamed := sum(map(self._rename, self.earlier)):
            notes.append(
                f"Markdown files renamed to show their URL's folder or query: {renamed:,}."
            )
        if gone:
            notes.append(f"Markdown files pruned: {len(gone):,}.")
        if self.removes and not self.source.is_complete():
            notes.append("Nothing was pruned, because the crawl is incomplete.")
        if self._in_the_way:
            example = self.target / self._in_the_way[0].relative_to(self._root)
            notes.append(
                "Markdown files not written, because a file or link that is not ours is in the "
                f"way: {len(self._in_the_way):,}, such as {example}."
            )

    def _front_matter(self, page: Page) -> str:
        values, facts = {"url": page.url, "title": page.title or ""}, vars(page.facts)
        if "meta" in self.source.plan.options.extras:
            values |= {name: facts[name] for name in _META if facts.get(name)}
        lines = "".join(f"{name}: {_quote(value)}\n" for name, value in values.items())
        return f"---\n{lines}---\n"

    def _rename(self, url: str) -> bool:
        """Move a file whose name shows less of its URL, unless someone else's has the new name."""
        old, new = self.earlier[url], self._root / markdown_path(url)
        if old == new or not old.exists() or (os.path.lexists(new) and not self._read(new)):
            return False
        old.replace(new)
        return True

    def _publish(self, url: str) -> None:
        if draft := self.fresh[url]:
            self._path_of(url).parent.mkdir(parents=True, exist_ok=True)
            draft.publish()
            self.fresh[url] = None

    def _path_of(self, url: str) -> Path:
        return self.earlier.get(url) or self._root / markdown_path(url)

    def _is_free(self, path: Path) -> bool:
        """Nothing is there, and no file stands for a folder, and no link leads elsewhere."""
        nearest = next(filter(os.path.lexists, [path, *path.parents]))
        is_inside = Path(os.path.realpath(nearest)) == nearest
        return nearest != path and nearest.is_dir() and is_inside

    def _read(self, path: Path) -> tuple[str, str | None] | None:
        """Return the URL and title of a file with our front matter, if it lies where we put it."""
        with suppress(OSError, ValueError):
            is_plain = path.is_file() and not path.is_symlink()
            if is_plain and (found := _FRONT_MATTER.match(_text_in(path))):
                url, title = json.loads(found[1]), json.loads(found[2])
                names = markdown_path(url), safe_path(url, ".md")
                if is_page_url(url) and path in map(self._root.joinpath, names):
                    return url, title or None
        return None

    def _delete(self, path: Path) -> None:
        path.unlink(missing_ok=True)
        with suppress(OSError):  # At the first folder that is not empty.
            for folder in path.relative_to(self._root).parents[:-1]:
                (self._root / folder).rmdir()


def _text_in(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace")  # Git may have made its lines CRLF.


def _quote(text: str) -> str:
    """A double-quoted YAML scalar, which is a string whatever it holds."""
    quoted = json.dumps(text, ensure_ascii=False)
    return _UNSAFE_IN_YAML.sub(lambda match: f"\\u{ord(match[0]):04x}", quoted)
