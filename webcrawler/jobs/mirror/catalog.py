"""What a copy holds: which file stands for which URL, in this run and in earlier ones."""

import filecmp
import json
import os
import posixpath
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from ...config.options import Options
from ...crawl.session_ids import without_known_ids
from ...model.errors import OptionError, StateRefusedError
from ...model.outcomes import follow
from ...model.page import Kind, Page
from ...model.task import ALREADY_FETCHED
from ...model.urls import clean, host_of, key_function
from ...model.verdicts import GONE, Verdict
from ...read.encoding import parse_content_type
from ...sinks.link_audit import SKIP_ERRORS
from .names import INDEX, Names, suits

OWN_FOLDER = ".webcrawler"
MANIFEST = f"{OWN_FOLDER}/manifest.json"


class Saved(NamedTuple):
    body: str  # Its name among the bodies.
    media_type: str | None
    charset: str | None
    was_read: bool


class Catalog:
    """Takes what a crawl yields. It remembers a few strings for each URL, and no body."""

    def __init__(self, directory: Path, options: Options) -> None:
        self.directory = directory
        # With a state file the bodies are kept: a later run rewrites pages that it doesn't fetch.
        self.bodies = directory / OWN_FOLDER / ("bodies" if options.state else "partial")
        self.saved: dict[str, Saved] = {}
        self.failures: dict[str, str] = {}  # URL: why it was not saved.
        self.starts: list[str] = []  # The seeds.
        self.paths: dict[str, str] = {}  # With those of earlier runs.
        self._ignore_params = options.ignore_params
        self._key = key_function(options.dedupe)
        self._by_key: dict[str, str] = {}
        self._redirects: dict[str, str] = {}  # To a URL, with the fragment if it sets one.
        self._guesses: set[str] = set()  # Guessed asset URLs. A wrong guess is not a failure.
        self._gone: set[str] = set()
        self._session_ids: defaultdict[str, list[str]] = defaultdict(list)  # Names, by host.
        self._host = ""
        self._read_manifest()
        self.has_earlier_copy = bool(self.paths)

    def add(self, page: Page) -> None:
        url, facts = page.url, page.facts
        if page.skip == ALREADY_FETCHED or url in self.saved:
            return
        if page.kind is Kind.PAGE:
            self._by_key[self._key(url)] = url  # Of `/a` and the `/a/` it leads to, the last.
            self.starts += [url] if page.parent is None else []
        self._guesses.update(facts.guessed_assets)
        if facts.session_ids:
            self._session_ids[host_of(url)] += facts.session_ids
        if facts.verdict == Verdict.LOGIN and url in self.paths:
            return  # The earlier file may be the page behind this form.
        if facts.file and not (page.error and page.facts.parsed):  # Not an app's empty shell.
            if not (self.bodies / facts.file).is_file():
                raise StateRefusedError(
                    f"{self.directory} lacks the files that this crawl has fetched. "
                    "Put them back, or use a new state file"
                )
            charset = parse_content_type(page.headers.get("content-type", ""))[1]
            self.saved[url] = Saved(facts.file, page.content_type, charset, not page.error)
            self._redirects.pop(url, None)
        elif page.redirect and not page.error:
            fragment = facts.redirect_fragment
            self._redirects[url] = page.redirect + ("" if fragment is None else f"#{fragment}")
        elif url not in self._guesses:
            self.failures[url] = page.error or SKIP_ERRORS.get(page.skip or "", "it has no body")
            if page.status in GONE:
                self._gone.add(url)
                self._redirects.pop(url, None)

    def follow(self, url: str) -> tuple[str, str]:
        """Return the URL at which a reference ends, and the "#fragment" that a redirect set."""
        *hops, end = follow(self._spelt(clean(url, self._ignore_params)), self._target_of)
        targets = (self._redirects[hop] for hop in reversed(hops))
        return end, next((x[x.index("#") :] for x in targets if "#" in x), "")

    def _target_of(self, url: str) -> str | None:
        return (target := self._redirects.get(url)) and self._spelt(target.partition("#")[0])

    def _spelt(self, url: str) -> str:
        """Return the spelling under which the crawl asked for a URL."""
        if url not in self.saved and url not in self._redirects:
            url = clean(without_known_ids(url), self._session_ids.get(host_of(url), ()))
        if url not in self.saved and url not in self._redirects:
            url = self._by_key.get(self._key(url), url)
        return url

    def path_of(self, url: str) -> str | None:
        return None if url in self._gone else self.paths.get(url)

    def name_files(self) -> list[str]:
        """Give each saved URL its path, and return the URLs at which the copy starts."""
        self._merge_index_pages()
        ends = dict.fromkeys(self.follow(url)[0] for url in self.starts)
        starts = [url for url in ends if url in self.saved]
        if not starts:
            return []
        self._host = self._host or host_of(starts[0])
        self.paths = {
            url: path
            for url, path in self.paths.items()
            if path != INDEX and (self.directory / path).is_file()
        }
        names = Names(self.directory, self._host, self.paths.values())
        if len(starts) == 1 and names.wants_index(starts[0], self.saved[starts[0]].media_type):
            self.paths[starts[0]] = INDEX
        for url, saved in self.saved.items():
            if url not in self.paths or not suits(self.paths[url], saved.media_type):
                self.paths[url] = names.claim(url, saved.media_type)
        return starts

    def manifest(self) -> bytes:
        """Return what the next run reads."""
        content = {"host": self._host, "files": self.paths, "redirects": self._redirects}
        return json.dumps(content, indent=1).encode()

    def _merge_index_pages(self) -> None:
        """`/a/` and `/a/index.html` are mostly one page, which should be one file."""
        for url in [url for url in self.saved if url.endswith("/") and "?" not in url]:
            index = url + INDEX
            bodies = [self.bodies / self.saved[x].body for x in (url, index) if x in self.saved]
            if len(bodies) == 2 and filecmp.cmp(bodies[0], bodies[1], shallow=False):
                kept, other = (index, url) if index in self.paths else (url, index)
                self._redirects[other] = kept
                del self.saved[other]

    def _read_manifest(self) -> None:
        path = self.directory / MANIFEST
        if not os.path.lexists(path):
            if os.path.lexists(self.directory / INDEX):
                raise OptionError("directory", f"{self.directory} has an {INDEX} that is not ours")
            return
        try:
            manifest = json.loads(path.read_bytes())
            self._host, self._redirects = str(manifest["host"]), dict(manifest["redirects"])
            self.paths = {url: posixpath.normpath(file) for url, file in manifest["files"].items()}
            if any(file.startswith((".", "/")) for file in self.paths.values()):
                raise ValueError
        except (OSError, ValueError, KeyError, TypeError, AttributeError):
            raise OptionError("directory", f"{path} is damaged, or is not ours") from None
