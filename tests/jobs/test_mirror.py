import os
import re
import shutil
from pathlib import Path
from urllib.parse import unquote

import pytest

from tests.support import html, redirect, reply
from webcrawler import CrawlError, mirror_site

PIXEL = "<svg xmlns='http://www.w3.org/2000/svg' width='7' height='7'/>"


def css(text):
    return reply(text, type="text/css")


def script(text):
    return reply(text, type="text/javascript")


def image():
    return reply(PIXEL, type="image/svg+xml")


def files(folder):
    found = (path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
    return sorted(name for name in found if not name.startswith(".webcrawler/"))


def targets(page):
    """The files that a saved page's links lead to."""
    written = re.findall(r'href="([^"?#]*)', page.read_text())
    return [page.parent / unquote(path) for path in written]


@pytest.fixture
def copy(tmp_path):
    return tmp_path / "copy"


def test_a_moved_copy_opens_in_a_browser_with_all_that_it_loads(serve, copy, tab):
    page = """<!doctype html><base href=/static/><title>Прилив</title>
      <meta http-equiv=Content-Security-Policy content="default-src http:">
      <link rel=stylesheet href="style?v=2" integrity=sha256-x crossorigin>
      <script src=/moved.js crossorigin></script><h1>Tide</h1>
      <img src=pic.php?id=1><img srcset="wide.svg 1x"><img data-src=lazy.svg id=lazy>
      <script>lazy.src = lazy.dataset.src</script><a href=/old#part>On</a>"""
    routes = {
        "/": reply(page.encode("koi8-r"), type="text/html; charset=koi8-r"),
        "/static/style?v=2": css("@import 'deep/more.css';"),
        "/static/deep/more.css": css("h1 {color: rgb(1, 2, 3); background: url(/bg.svg)}"),
        "/moved.js": redirect("/static/app.js"),
        "/static/app.js": script("window.hasRun = true"),
        "/old": redirect("/new/"),
        "/new/": html("/", title="New"),
    }
    routes |= dict.fromkeys(("/bg.svg", "/static/pic.php?id=1"), image())
    routes |= dict.fromkeys(("/static/wide.svg", "/static/lazy.svg"), image())
    site = serve(routes)
    assert mirror_site(site.url, copy).notes == []
    site.close()
    moved = Path(shutil.move(copy, copy.with_name("else where")))

    loaded, failed = [], []
    tab.on("requestfinished", lambda request: loaded.append(request.url))
    tab.on("requestfailed", lambda request: failed.append(request.url))
    tab.goto((moved / "index.html").as_uri())
    assert (tab.title(), tab.evaluate("window.hasRun")) == ("Прилив", True)
    assert tab.evaluate("[...document.images].map(image => image.naturalWidth)") == [7, 7, 7]
    assert tab.evaluate("getComputedStyle(document.querySelector('h1')).color") == "rgb(1, 2, 3)"
    with tab.expect_navigation():
        tab.click("a")
    assert (tab.title(), tab.url) == ("New", (moved / "new/index.html").as_uri() + "#part")
    assert (failed, (moved / "bg.svg").as_uri() in loaded) == ([], True)


def test_only_references_change_and_those_to_what_is_missing_become_absolute(serve, copy):
    page = "<!DOCTYPE html>\r\n<P  CLASS=x>a &amp b<!-- <a href=/a> --><a href='{}'>1</a><a {}>"
    site = serve({"/": page.format("mailto:a@b.c", "href=/a/b"), "/a/b": html("gone", "/f.pdf")})
    site.routes["/f.pdf"] = reply(bytes(range(256)), type="application/pdf")
    summary = mirror_site(site.url, copy)
    expected = page.format("mailto:a@b.c", 'href="a/b.html"')
    assert (copy / "index.html").read_bytes() == expected.encode()
    assert re.findall('href="(.*?)"', (copy / "a/b.html").read_text()) == [
        f"{site.url}/a/gone",
        "../f.pdf",
    ]
    assert (copy / "f.pdf").read_bytes() == bytes(range(256))
    assert summary.notes == [f"Not copied (HTTP 404 Not Found): {site.url}/a/gone"]


def test_every_kind_of_link_is_rewritten_each_time_that_it_is_written(serve, copy):
    tags = ["<a href={}>", "<area href={}>", "<link href={}>", "<form action={}></form>"]
    tags += ["<button formaction={}></button>", "<input formaction={}>", "<q cite={}></q>"]
    tags += ["<svg><a xlink:href={}></a></svg>", "<template><a href={}></a></template>"]
    tags += ["<iframe src={}></iframe>", "<noscript><ins cite={}></ins></noscript>"]
    links = {"a.html#1": "a.html#1", "/a.html": '"a.html"', "/a.html#2": '"a.html#2"', "#3": "#3"}
    page, expected = (
        "".join(f"{tag.format(link)}</a>" for tag in tags for link in written)
        for written in (links, links.values())
    )
    pattern = "<template><a href=/item/{id}></a></template>"
    mirror_site(serve({"/": page + pattern, "/a.html": html()}).url, copy)
    assert (copy / "index.html").read_text().endswith(expected + pattern)


def test_every_url_gets_a_file_of_its_own_inside_the_directory(serve, copy):
    paths = ["/a", "/a/", "/a/b", "/A", "/a.html", "/a.html/c", "/a?x=1", "/a?x=2", "/con", "/a:b"]
    paths += ["/%C3%A9", "/e%CC%81", "/%E9", "/" + "%E6%BD%AE" * 200, "/d" * 3 + "/e123456789" * 60]
    paths += ["/..%2F..%2Fout", "/%5C..%5Cout", "/.webcrawler/manifest.json", "/%00", "/index.html"]
    site = serve({"/": html(*paths), **{path: f"<p>{path}" for path in paths}})
    mirror_site(site.url, copy, follow_traps=True)
    assert [file.read_text() for file in targets(copy / "index.html")] == [f"<p>{p}" for p in paths]
    assert len({name.casefold() for name in files(copy)}) == len(paths) + 1
    assert max(len(name.encode()) for name in files(copy)) < 255
    assert os.listdir(copy.parent) == ["copy"]


def test_a_path_scope_takes_assets_from_outside_it_and_starts_at_the_index(serve, copy):
    page = html("/blog/", body="<img src=/logo.svg><script type=module src=/app.js></script>")
    page += "<link rel=search type=application/opensearchdescription+xml href=s.xml>"
    routes = {"/docs/": page, "/blog/": html(), "/logo.svg": image(), "/lib/dep.js": script("")}
    routes["/docs/s.xml"] = reply("", type="text/xml")
    site = serve({**routes, "/app.js": script("import '/lib/dep.js'")})
    summary = mirror_site(f"{site.url}/docs/", copy, scope="path")
    assert files(copy) == [
        "app.js",
        "docs/index.html",
        "docs/s.xml",
        "index.html",
        "lib/dep.js",
        "logo.svg",
    ]
    assert "url=docs/index.html" in (copy / "index.html").read_text()
    assert (copy / "app.js").read_text() == "import './lib/dep.js'"
    assert "only from a server" in summary.notes[0]


def test_pictures_that_a_script_names_are_looked_for_beside_it(serve, copy):
    toggle = script("icon.src = `${folder}plus.svg`; save('untitled.png')")
    site = serve(
        {
            "/": "Text. " * 50 + "<script src=s/a.js></script>",
            "/s/a.js": toggle,
            "/s/plus.svg": image(),
        }
    )
    assert mirror_site(site.url, copy).notes == []
    assert files(copy) == ["index.html", "s/a.js", "s/plus.svg"]


def test_other_hosts_are_counted_or_with_external_copied_without_credentials(serve, copy, cli):
    cdn, inside = serve({"/logo.svg": image()}), serve(address="127.0.0.2")
    body = f"<img src={cdn.url}/logo.svg><img src={inside.url}/x.png>"
    site = serve({"/": reply(html(f"{cdn.url}/page", body=body), Set_Cookie="session=1")})
    command = ["mirror", site.url, "--dir", copy, "--header", "X-Key: k"]
    assert "2 assets from other hosts" in cli(*command).err
    assert not cdn.log
    assert "private address" in cli(*command, "--external").err
    assert (cdn.paths, inside.log) == (["/logo.svg"], [])
    assert not any({"x-key", "cookie"} & seen.headers.keys() for seen in cdn.log)
    assert 'src="_hosts/127.0.0.1_' in (copy / "index.html").read_text()


def test_a_stopped_mirror_resumes_and_a_refresh_fetches_only_what_changed(serve, copy, tmp_path):
    def tagged(body):
        same, whole = reply(status=304), reply(body, ETag='"1"')
        return lambda request: (same if request.headers["If-None-Match"] else whole)(request)

    site = serve({"/": tagged(html("/a", "/b")), "/a": html(title="Old"), "/b": tagged(html("/"))})
    state = tmp_path / "db"
    mirror_site(site.url, copy, state=state, max_pages=2)
    assert f"{site.url}/b" in (copy / "index.html").read_text()
    mirror_site(site.url, copy, state=state)
    assert sorted(site.paths) == ["/", "/a", "/b"]
    site.routes["/a"] = html(title="New")
    mirror_site(site.url, copy, state=state, refresh=True)
    assert site.seen("/b")[-1].headers["if-none-match"] == '"1"'
    assert targets(copy / "index.html") == [copy / "a.html", copy / "b.html"]
    assert targets(copy / "b.html") == [copy / "index.html"]
    assert "New" in (copy / "a.html").read_text()


def test_a_site_that_is_down_leaves_the_earlier_copy_whole(serve, copy):
    site = serve({"/": html("/a"), "/a": html(title="A")})
    mirror_site(site.url, copy)
    site.routes["/a"] = reply(status=500)
    assert "Left as an earlier run wrote them" in mirror_site(site.url, copy).notes[-1]
    site.routes["/"] = reply(status=500)
    with pytest.raises(CrawlError, match="no seed gave a page"):
        mirror_site(site.url, copy)
    assert targets(copy / "index.html") == [copy / "a.html"]
    assert "<title>A" in (copy / "a.html").read_text()


def test_the_users_files_and_links_are_left_alone(serve, copy, cli, tmp_path):
    site = serve({"/": html("/notes.html", "/out/a"), "/notes.html": "Theirs", "/out/a": "A"})
    copy.mkdir()
    (outside := tmp_path / "outside").mkdir()
    (copy / "out").symlink_to(outside)
    (copy / "notes.html").write_text("Mine")
    (copy / "index.html").write_text("Mine")
    refused = cli("mirror", site.url, "--dir", copy)
    assert (refused.status, "index.html that is not ours" in refused.err) == (2, True)
    (copy / "index.html").unlink()
    assert cli("mirror", site.url, "--dir", copy).status == 0
    assert [file.read_text() for file in targets(copy / "index.html")] == ["Theirs", "A"]
    assert ((copy / "notes.html").read_text(), os.listdir(outside)) == ("Mine", [])


def test_processes_make_the_same_copy(serve, tmp_path):
    site = serve({"/": html("/a", body="<img src=i.svg>"), "/a": html("/"), "/i.svg": image()})
    copies = []
    for processes in (1, 2):
        mirror_site(site.url, folder := tmp_path / str(processes), processes=processes)
        copies.append({name: (folder / name).read_bytes() for name in files(folder)})
    assert copies[0] == copies[1]
    assert list(copies[0]) == ["a.html", "i.svg", "index.html"]


def test_a_link_with_an_ignored_parameter_leads_to_the_one_file(serve, copy):
    site = serve({"/": html("/a.html?ref=1", "/a.html?ref=2"), "/a.html": html(title="A")})
    mirror_site(site.url, copy, ignore_params="ref")
    assert targets(copy / "index.html") == [copy / "a.html"] * 2
