import asyncio
import json
import threading

import pytest

from tests.support import after, drip, free_port, raw, redirect, reply
from webcrawler import crawl_images


def png(content="png"):
    return reply(content, type="image/png")


def page(*sources, title="T"):
    return f"<title>{title}</title>" + "".join(f'<img src="{source}">' for source in sources)


def files(directory):
    return {path for path in directory.rglob("*") if path.is_file()} - {directory / "manifest.json"}


def test_a_row_for_each_url_and_a_file_for_each_image(serve, tmp_path):
    cdn = serve({"/a.png": png("cdn"), "/landed": page("a.png")})
    cut_short = raw(b"HTTP/1.1 200 OK\r\nContent-Type: image/png\r\nContent-Length: 99\r\n\r\nx")
    lazy = (
        """<base href=/img/><img src="data:," data-src=a.png><img srcset="A.png 1x, no.png 2x">"""
    )
    images = ["/img/a.png", "/img/A.png", "/img/a.png?2", "/..%2F..%2Fup.png", "/run.exe"]
    site = serve({path: png(path) for path in images})
    site.routes |= {
        "/robots.txt": "User-agent: *\nDisallow: /barred",
        "/one": page(*images, images[0], "/dead", "/cut", "/one", title="\n A &amp;\n B "),
        "/two": lazy + page(f"{cdn.url}/a.png", "/moved"),
        "/away": redirect(f"{cdn.url}/landed"),
        "/moved": redirect("/run.exe"),
        "/cut": cut_short,
    }
    urls = [site.url + path for path in ("/one", "/two", "/away", "/one#again", "/dead", "/barred")]
    urls += ["not a url", f"http://127.0.0.1:{free_port()}/"]
    rows = asyncio.run(crawl_images(iter(urls), tmp_path / "new", retries=0))
    assert [row["url"] for row in rows] == urls
    assert [row["images_downloaded"] for row in rows] == [5, 4, 1, 5, 0, 0, 0, 0]
    assert [row["title"] for row in rows] == ["A & B", "T", "T", "A & B", *[None] * 4]
    assert [bool(row["error"]) for row in rows] == [False] * 4 + [True] * 4
    assert [len(site.seen(path)) for path in images] + [len(cdn.seen("/a.png"))] == [1] * 6

    manifest = json.loads((tmp_path / "new/manifest.json").read_text())
    assert {tmp_path / "new" / name for name in manifest.values()} == files(tmp_path / "new")
    assert len({name.lower() for name in manifest.values()}) == 6
    for path in images:
        assert (tmp_path / "new" / manifest[site.url + path]).read_text() == path
    assert manifest[f"{site.url}/run.exe"].endswith(".png")


def test_open_connections_over_all_hosts_never_pass_the_concurrency(serve, tmp_path):
    site = serve({"/robots.txt": ""})
    hosts = [serve(default=png(), tally=site) for _ in range(5)]
    together = threading.Barrier(3)
    for n in range(6):
        site.routes[f"/{n}"] = after(together, page(*(f"{host.url}/{n}.png" for host in hosts)))
    rows = asyncio.run(crawl_images([f"{site.url}/{n}" for n in range(6)], tmp_path, 3))
    assert [row["images_downloaded"] for row in rows] == [5] * 6
    assert site.peak["connections"] == 3


def test_a_server_that_closes_its_connections_never_counts_one_too_many(serve, tmp_path):
    closing = raw(b"HTTP/1.0 200 OK\r\nContent-Type: image/png\r\nContent-Length: 1\r\n\r\nx")
    site = serve({"/": page(*range(100)), "/robots.txt": ""}, default=closing)
    (row,) = asyncio.run(crawl_images([site.url], tmp_path, 2))
    assert (row["images_downloaded"], site.peak["connections"] <= 2) == (100, True)


def test_the_loop_runs_meanwhile_and_cancelling_stops_the_work(serve, tmp_path):
    slow = drip(b"HTTP/1.1 200 OK\r\nContent-Type: image/png\r\n\r\n")
    site = serve({"/": page("/slow", "/never"), "/slow": slow})

    async def cancel_midway():
        task = asyncio.create_task(crawl_images([site.url], tmp_path, concurrency=1))
        await asyncio.to_thread(site.wait_for, lambda: site.seen("/slow"))
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task

    asyncio.run(cancel_midway())
    site.wait_for(lambda: site.now["connections"] == 0)
    assert (site.paths, files(tmp_path)) == (["/", "/slow"], set())


def test_no_urls_and_bad_arguments(tmp_path):
    assert asyncio.run(crawl_images([], tmp_path)) == []
    with pytest.raises(ValueError, match="concurrency"):
        asyncio.run(crawl_images([], tmp_path, 0))


def test_an_empty_image_and_a_foreign_manifest(serve, tmp_path):
    site = serve({"/": page("/a.png"), "/a.png": png("")})
    assert asyncio.run(crawl_images([site.url], tmp_path))[0]["images_downloaded"] == 0
    (tmp_path / "manifest.json").write_text('{"name": "My app"}')
    with pytest.raises(ValueError, match="not ours"):
        asyncio.run(crawl_images([site.url], tmp_path))


def test_the_command(serve, cli):
    site = serve({"/": page("/a.png"), "/a.png": png()})
    status, out, _ = cli("images", site.url, "--dir", "pictures")
    row = {"url": site.url, "title": "T", "images_downloaded": 1, "error": None}
    assert (status, json.loads(out)) == (0, row)
    assert cli("images", f"{site.url}/dead", "--dir", "pictures").status == 3


def test_a_lazy_image_that_needs_its_page_as_referer(serve, tmp_path):
    def guarded(request):
        (png("real") if request.headers["Referer"] == f"{site.url}/a" else reply("", 403))(request)

    site = serve({"/a": "<img src=blank.gif data-lazy-src=real.png>", "/real.png": guarded})
    asyncio.run(crawl_images([f"{site.url}/a"], tmp_path))
    assert [file.read_text() for file in files(tmp_path)] == ["real"]
