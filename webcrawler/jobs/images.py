"""`crawl_images`: the title and the images of each page in a list."""

import asyncio
import filecmp
import json
import mimetypes
import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any, Unpack

from ..config.keywords import ImageOptions
from ..config.options import DEFAULT_CONCURRENCY, IMAGE_OPTIONS, Options
from ..config.plan import Plan, Resources
from ..core.arguments import count
from ..model.errors import OptionError
from ..model.log import log
from ..model.outcomes import Outcomes
from ..model.page import Kind, Page
from ..model.urls import WEB_SCHEMES, clean, hide_password, parse_seed, path_of
from ..read.encoding import HTML, XHTML
from ..sinks.base import Sink, Source
from ..sinks.filenames import safe_path
from .pipeline import LiveCrawl, run_to_end

MANIFEST = "manifest.json"
_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".avif", ".svg", ".ico", ".bmp", ".tiff")


async def crawl_images(
    urls: Iterable[str],
    directory: str | os.PathLike[str],
    concurrency: int = DEFAULT_CONCURRENCY,
    **options: Unpack[ImageOptions],
) -> list[dict[str, Any]]:
    """Fetch each page, read its title and download its images into `directory`.

    Returns a row for each of `urls`, in order: `url`, `title`, `images_downloaded` and `error`.
    `manifest.json` in the directory maps image URLs to files. Cancelling stops the work.

    Args:
        concurrency: The most open connections, over pages and images together.
        **options: Those of `HttpLinks`, and `per_host` (by default `concurrency`),
            `requests_per_second`, `delay` and `max_time`.
    """
    Options.of("crawl_images", options, IMAGE_OPTIONS)
    images = Images(urls, directory, concurrency, dict(options))
    crawl = LiveCrawl(images.plan, [images])
    work = asyncio.ensure_future(asyncio.to_thread(run_to_end, crawl, [images]))
    try:
        await asyncio.shield(work)
    except asyncio.CancelledError:
        crawl.stop("interrupted")
        with suppress(Exception):
            await work
        raise
    return images.rows()


class Images(Sink):
    """Saves the images of a crawl that runs by its `plan`. Read `rows` afterwards."""

    rows_only = False

    def __init__(
        self,
        urls: Iterable[str],
        directory: str | os.PathLike[str],
        concurrency: int,
        given: dict[str, Any],
    ) -> None:
        super().__init__()
        count("concurrency", concurrency)
        if given.get("per_host") is None:
            given = {**given, "per_host": concurrency}
        self._urls = [urls] if isinstance(urls, str) else list(urls)
        self._seeds = [parse_seed(url) if isinstance(url, str) else None for url in self._urls]
        self._directory = Path(directory)
        # Files are written here and then moved, so that they appear only when whole.
        self._staging = self._directory / f".partial-{os.urandom(8).hex()}"
        self._pages, self._images = Outcomes[Page](), Outcomes[Page]()
        options = Options(**given, max_workers=concurrency, max_depth=0)
        self.plan = Plan(list(filter(None, self._seeds)), options).with_usual_extractors()

    @property
    def files(self) -> int:
        return sum(image.facts.file is not None for image in self._images)

    def amend(self, plan: Plan) -> Plan:
        return replace(
            plan.extracting("images"),
            resources=Resources("images", ("images",), any_host=True),
            follows_links=False,
            saves=(Kind.RESOURCE,),
            save_to=str(self._staging),
            counts_idle_connections=True,
        )

    def open(self, source: Source) -> None:
        super().open(source)
        self._own_files = set(map(str, self._read_manifest().values()))
        try:
            self._staging.mkdir(parents=True)
        except OSError as error:
            raise OptionError("directory", f"{self._directory}: {error.strerror}") from None
        self.cleanup.callback(shutil.rmtree, self._staging, ignore_errors=True)

    def add(self, page: Page) -> None:
        if page.kind is Kind.PAGE:
            self._pages.add(page.replace(links=[]))
            return
        # A web page in an image's place is mostly a notice that it is missing.
        is_image = page.facts.size and page.content_type not in (HTML, XHTML)
        name = self._move(page, page.facts.file) if page.facts.file and is_image else None
        page.facts.file = name
        self._images.add(page.replace(links=[]))

    def commit(self) -> None:
        manifest = self._read_manifest()  # Earlier runs' files are still there.
        manifest.update({x.url: file for x in self._images if (file := self._file(x.url))})
        (self._staging / MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n")
        (self._staging / MANIFEST).replace(self._directory / MANIFEST)

    def rows(self) -> list[dict[str, Any]]:
        return list(map(self._row, self._urls, self._seeds))

    def _move(self, image: Page, staged: str) -> str | None:
        name = safe_path(image.url, _suffix(image))
        new, path = self._staging / staged, self._directory / name
        try:
            if not path.parent.resolve().is_relative_to(self._directory.resolve()):
                raise OSError(f"{path.parent} is a link that leads out of the directory")
            # A run that was killed leaves files that the manifest lacks.
            is_unlisted = os.path.lexists(path) and str(name) not in self._own_files
            if is_unlisted and not filecmp.cmp(new, path, shallow=False):
                raise OSError(f"{path} is not ours")
            path.parent.mkdir(parents=True, exist_ok=True)
            os.replace(new, path)
        except OSError as error:
            log.warning("can't save %s: %s", image.url, error)
            return None
        return str(name)

    def _file(self, image_url: str) -> str | None:
        image = self._images.chain(image_url).end
        return image.facts.file if image else None

    def _row(self, url: object, seed: str | None) -> dict[str, Any]:
        page = self._pages.chain(clean(seed)).end if seed else None
        if page is None:
            error: str | None = "the job was stopped first" if seed else "not an http(s) URL"
        elif page.skip:
            error = "barred by robots.txt" if page.skip == "robots" else page.skip
        else:
            error = page.error or ("redirect loop" if page.redirect else None)
        images = page.facts.images if page else ()
        return {
            "url": hide_password(url) if seed and isinstance(url, str) else url,
            "title": page.title if page and not error else None,
            "images_downloaded": sum(self._file(image) is not None for image in images),
            "error": error,
        }

    def _read_manifest(self) -> dict[str, str]:
        path = self._directory / MANIFEST
        with suppress(OSError, ValueError):
            manifest = json.loads(path.read_bytes()) if path.exists() else {}
            if isinstance(manifest, dict) and all(url.startswith(WEB_SCHEMES) for url in manifest):
                return manifest
        raise OptionError("directory", f"{self._directory} holds a {MANIFEST} that is not ours")


def _suffix(image: Page) -> str:
    """Only image endings: a site doesn't get to name a file `.exe` or `.html`."""
    by_type = mimetypes.guess_extension(image.content_type or "")
    by_type = by_type or "." + (image.content_type or "").removeprefix("image/")
    candidates = (PurePosixPath(path_of(image.url)).suffix.lower(), by_type)
    return next((suffix for suffix in candidates if suffix in _SUFFIXES), ".bin")
