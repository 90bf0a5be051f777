"""A scrape that has broken fails, and a list's first page counts once."""

from pathlib import Path

import pytest

from tests.support import html, read_jsonl
from webcrawler import CrawlError, crawl_site

FLAGS = ["--item=.card", "--field=name=:scope"]


def cards(*names, links=(), name="card"):
    return html(*links, body="".join(f"<p class={name}>{x}</p>" for x in names))


@pytest.mark.parametrize("file", ["a.csv", "a.jsonl", "a.parquet"])
def test_when_the_class_is_renamed_the_good_file_stays(serve, cli, file):
    site = serve({"/": cards("Kettle")})
    command = ["crawl", site.url, *FLAGS, f"--items={file}"]
    assert cli(*command).status == 0
    good = Path(file).read_bytes()
    site.routes["/"] = cards("Kettle", name="tile")
    status, _, err = cli(*command, "--state=db", "-orows.jsonl")
    assert (status, Path(file).read_bytes(), len(read_jsonl("rows.jsonl"))) == (3, good, 1)
    assert "--force-prune" in err.splitlines()[-1]
    assert cli("export", "db", f"--items={file}").status == 3
    assert cli("export", "db", "-orows.csv").status == 0
    with pytest.raises(CrawlError, match="no records"):
        list(crawl_site(site.url, item=".card", fields="name=b", items=file))
    assert Path(file).read_bytes() == good
    assert cli(*command, "--force-prune").status == 0
    assert b"Kettle" in good
    assert b"Kettle" not in Path(file).read_bytes()


def test_no_match_fails_a_command_but_not_a_loop_over_rows(serve, cli):
    site = serve({"/": html()})
    assert cli("crawl", site.url, *FLAGS, "-oa.jsonl").status == 3
    assert [page.items for page in crawl_site(site.url, item=".card", fields="a=b")] == [[]]


def test_the_file_is_replaced_at_the_first_record_and_no_sooner(serve, tmp_path):
    site, path = serve({"/": html("/a"), "/a": cards("Pan")}), tmp_path / "a.jsonl"
    path.write_text("earlier")
    options = {"item": ".card", "fields": "name=:scope", "items": path, "force_prune": True}
    with crawl_site(site.url, **options) as crawl:
        next(iter(crawl))
    assert path.read_text() == "earlier"
    list(crawl_site(site.url, **options))
    assert read_jsonl(path) == [{"url": f"{site.url}/a", "name": "Pan"}]


@pytest.mark.parametrize(
    ("first", "again"),
    [
        ("/shop/", "/shop/?page=1"),
        ("/shop?page=1", "/shop"),
        ("/shop?sort=a", "/shop?start=0&sort=a"),
        ("/shop?sort=a", "/shop?sort=a&strona=1"),
        ("/shop/", "/shop/page/1/"),
        ("/shop", "/shop/1"),
        ("/shop/index.html", "/shop/page-1.html"),
        ("/", "/page/1/"),
        ("/shop?cat=2", "/shop?cat=2&offset=0&limit=24&sortBy=name"),
        ("/shop/", "/shop/index.html"),
    ],
)
def test_the_first_page_of_a_list_counts_once(serve, cli, first, again):
    listing = cards("Kettle", "Pan", links=[again, "/two"])
    site = serve({first: listing, again: listing, "/two": cards("Pot")})
    status, _, err = cli("crawl", site.url + first, *FLAGS, "--items=a.jsonl")
    assert (status, [x["name"] for x in read_jsonl("a.jsonl")]) == (0, ["Kettle", "Pan", "Pot"])
    assert f"first page of a list, such as {site.url}{again}." in err


@pytest.mark.parametrize(
    "pages",
    [
        {"/p/1": "In stock", "/p/2": "In stock", "/q/1": "In stock"},
        {"/p?id=0": "In stock", "/p?id=1": "In stock"},
        {"/list": "In stock", "/list?page=2": "In stock", "/list?page=11": "In stock"},
        {"/list": "Kettle", "/list?page=1": "Pan"},  # It counts from 0.
        {"/list": "Kettle", "/list?colour=red&page=1": "Kettle", "/list?sort=a": "Kettle"},
    ],
)
def test_other_pages_keep_their_records(serve, pages):
    site = serve({"/": html(*pages)} | {path: cards(name) for path, name in pages.items()})
    crawl = crawl_site(site.url, item=".card", fields="name=:scope")
    assert [item["name"] for page in crawl for item in page.items] == list(pages.values())
