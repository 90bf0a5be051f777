"""State files that earlier releases wrote open whole, resume and refresh."""

import shutil
from pathlib import Path

import pytest

from tests.store.released.site import HOME, OPTIONS, as_proxy, routes
from tests.support import read_jsonl, rows
from webcrawler import crawl_site
from webcrawler.store import fetches

# The third release kept format 2, and added the text of pages and a search index.
pytestmark = pytest.mark.parametrize("version", [1, 2, "2-indexed", 3])


@pytest.fixture
def proxy(serve):
    return serve(as_proxy(routes()))


@pytest.fixture
def released(version, tmp_path):
    folder = Path(__file__).with_name("released")
    return lambda name: Path(shutil.copy(folder / f"version-{version}-{name}.db", tmp_path))


def crawl(proxy, **options):
    return list(crawl_site(HOME, proxy=proxy.url, **OPTIONS, **options))


def as_released(pages, version):
    """The first releases did not read PDFs, and so found no fault with the site's damaged one."""
    if version not in (1, 2):
        return rows(pages)
    return rows(page.replace(error=None) if page.url.endswith(".pdf") else page for page in pages)


@pytest.mark.parametrize("name", ["finished", "refreshed"])
def test_a_complete_crawl_is_read_without_the_network(
    released, proxy, cli, tmp_path, name, version
):
    path = released(name)
    before = path.read_bytes()
    assert cli("export", path, "-o", "rows.jsonl", "-o", "report.html").status == 0
    assert path.read_bytes() == before
    stored = crawl(proxy, state=path)
    assert proxy.log == []
    fresh = crawl(proxy)
    assert rows(stored) == as_released(fresh, version)
    assert [page.fields for page in stored] == [page.fields for page in fresh]
    exported = read_jsonl(tmp_path / "rows.jsonl")
    assert [(row["url"], row["links"], row["markdown"]) for row in exported] == [
        (page.url, page.links, page.markdown) for page in stored
    ]
    assert stored[1].markdown.endswith("# Number 0\n")


def test_a_crawl_that_stopped_halfway_carries_on(released, proxy, version):
    pages = crawl(proxy, state=released("halfway"))
    asked = set(proxy.paths)
    assert rows(pages) == as_released(crawl(proxy), version)
    assert f"{HOME}p/11" in asked
    assert asked.isdisjoint(page.url for page in pages[:8])


@pytest.mark.parametrize("name", ["finished", "refreshed"])
def test_a_refresh_reports_only_what_the_site_changed(released, proxy, cli, name):
    path = released(name)
    crawl(proxy, state=path, refresh=True)
    assert cli("changes", path)[:2] == (0, "")
    path = released(name)
    proxy.routes[f"{HOME}orphan"] = "<h1>Adopted</h1>"
    crawl(proxy, state=path, refresh=True)
    assert cli("changes", path).out == f"changed\t{HOME}orphan\n"


def test_a_page_that_an_older_version_read_is_asked_for_in_full(released, proxy, monkeypatch):
    monkeypatch.setattr(fetches, "EXTRACTION_VERSION", 99)
    crawl(proxy, state=released("finished"), refresh=True)
    assert [seen.headers.get("if-none-match") for seen in proxy.seen(f"{HOME}p/1")] == [None]
