import json

import pytest

from tests.support import html, in_turn, redirect, reply
from webcrawler import read_page
from webcrawler.fetch import installed
from webcrawler.jobs.read import with_auto_render

GUIDE = html("/next", title="Guide", body="<h1>Guide</h1><p>Mind the <b>tide</b>.\x1b[2J</p>")


@pytest.fixture
def site(serve):
    return serve(
        {
            "/robots.txt": reply("User-agent: *\nDisallow: /staff", type="text/plain"),
            "/guide": GUIDE,
            "/guide.md": reply("# Guide\n\nMind the **tide**.", type="text/markdown"),
            "/old": redirect("/guide"),
            "/to-staff": redirect("/staff"),
            "/loop": redirect("/pool"),
            "/pool": redirect("/loop"),
            "/cookie": in_turn(redirect("/cookie", Set_Cookie="a=1"), GUIDE),
            "/to-file": redirect("file:///nowhere"),
            "/gone": reply(html(title="Sorry", body="<p>Not here.</p>"), 404),
            "/data": reply('{"fence": "```"}', type="application/json"),
            "/photo": reply(b"\x89PNG", type="image/png"),
            "/stub": "<meta http-equiv=refresh content=0;url=/old><meta name=robots content=none>",
            "/away": f"<meta http-equiv=refresh content='0;url={serve().url}'>",
            "/blank": "<html></html>",
        }
    )


def test_it_follows_redirects_and_no_link(site):
    page = read_page(f"{site.url}/old#part")
    assert (page.url, page.title, page.error) == (f"{site.url}/guide", "Guide", None)
    assert "Mind the **tide**." in page.markdown
    assert page.as_dict()["markdown"] == page.markdown
    assert site.paths == ["/old", "/guide"]


def test_a_redirect_to_itself_with_a_cookie_gives_the_page(site):
    assert read_page(f"{site.url}/cookie").title == "Guide"


def test_a_stub_that_forwards_at_once_counts_as_a_redirect(site):
    assert read_page(f"{site.url}/stub").title == "Guide"
    assert site.paths == ["/stub", "/old", "/guide"]


def test_seeds_that_redirect_to_each_other_are_a_loop(site, cli):
    status, _, err = cli("read", f"{site.url}/loop", f"{site.url}/pool")
    assert (status, err.count("redirect loop")) == (3, 2)


def test_data_is_given_as_code(site):
    assert read_page(f"{site.url}/data").markdown == '````\n{"fence": "```"}\n````\n'


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("/gone", "404"),
        ("/staff", "robots.txt"),
        ("/to-staff", "robots.txt"),
        ("/loop", "loop"),
        ("/to-file", "redirect"),
        ("/photo", "image/png"),
        ("/away", "another site"),
        ("/blank", "no text"),
    ],
)
def test_a_url_without_content_says_why(site, cli, path, cause):
    page = read_page(site.url + path)
    assert page.markdown is None
    assert cause in page.error
    status, out, err = cli("read", site.url + path)
    assert (status, out) == (3, "")
    assert cause in err


def test_the_command_prints_only_markdown_and_no_controls(site, cli):
    status, out, err = cli("read", f"{site.url}/guide", "--drop", "a")
    assert (status, err) == (0, "")
    assert out.startswith("# Guide\n\nMind the **tide**.")
    assert "\x1b" not in out


def test_several_urls_come_in_order_and_a_failure_loses_no_other(site, cli):
    urls = [site.url + path for path in ("/guide", "/gone", "/guide.md")]
    status, out, _ = cli("read", *urls)
    assert status == 3
    assert [line[5:-4] for line in out.splitlines() if line.startswith("<!--")] == urls[::2]
    rows = list(map(json.loads, cli("read", *urls, "--format", "jsonl").out.splitlines()))
    assert [(row["url"], bool(row["markdown"])) for row in rows] == [
        (url, "gone" not in url) for url in urls
    ]


def test_an_option_of_a_crawl_alone_is_refused(site):
    with pytest.raises(TypeError, match="max_depth"):
        read_page(site.url, max_depth=2)


@pytest.mark.parametrize("is_installed", [True, False])
def test_it_renders_by_default_where_it_can(monkeypatch, is_installed):
    monkeypatch.setattr(installed, "is_installed", lambda: is_installed)
    assert with_auto_render({}) == {"auto_render": is_installed}
    for given in {"auto_render": False}, {"auto_render": True}, {"render": True}:
        assert with_auto_render(given) == given


def frameset(*urls):
    frames = "".join(f"<frame src={url}>" for url in urls)
    return f"<title>Old</title><frameset>{frames}<noframes><a href=/no>No</a></noframes></frameset>"


def test_a_frameset_gives_its_frames_of_the_same_site(site, serve, cli):
    other = serve({"/": GUIDE})
    site.routes["/set"] = frameset("/inner", "/gone", other.url, "/old")
    site.routes["/inner"] = frameset("/menu", "/set")
    site.routes["/menu"] = "<p>The menu."
    status, out, err = cli("read", f"{site.url}/set")
    assert (status, out.startswith("The menu.\n\n"), "# Guide" in out) == (0, True, True)
    assert (err.count("Frame not read"), other.paths) == (2, [])
    assert read_page(f"{site.url}/set").title == "Old"


def test_a_frameset_of_another_site_names_its_frame(site, serve):
    site.routes["/set"] = frameset(url := serve().url)
    assert (
        f"only frames, and none could be read, such as {url}" in read_page(f"{site.url}/set").error
    )


def test_the_frame_in_an_ordinary_page_is_not_read(site):
    site.routes["/post"] = (
        "<p>Old pages used <code>&lt;frameset></code>.<iframe src=/guide></iframe>"
    )
    assert "tide" not in read_page(f"{site.url}/post").markdown
    assert site.paths == ["/post"]


@pytest.mark.parametrize("command", [["read", "--no-auto-render"], ["images", "--dir=pictures"]])
def test_a_job_that_follows_no_link_says_nothing_of_those_it_skipped(serve, cli, command):
    site = serve({"/": html("/logout", body="<h1>Orders</h1><p>You have none.")})
    status, _, err = cli(*command, site.url, "--header=Cookie: sid=1")
    assert status == 0
    assert "skipped" not in err.lower()
