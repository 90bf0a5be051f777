from xml.etree import ElementTree

from bs4 import BeautifulSoup
from markdown_it import MarkdownIt

from tests.support import html, reply, silence, write_files

NASTY = "</failure>`` <b>*x*</b> [a](b) @you | \x01 ::error::x"


def test_annotations_name_the_file_and_line_once(cli, tmp_path):
    files = {"index.html": html("index.html", "gone"), "a,b/index.html": "\n\n<img src=x%0A.png>"}
    write_files(tmp_path / "out", files)
    status, out, _ = cli("check", tmp_path / "out", "--base=/docs/", "--format=github")
    assert status == 1
    assert out.splitlines() == [
        "::error file=out/index.html,line=1::Broken link /docs/gone: HTTP 404 Not Found",
        "::error file=out/a%2Cb/index.html,line=3::Broken asset /docs/a,b/x%250A.png: "
        "HTTP 404 Not Found",
    ]


def test_annotations_of_a_live_site_name_the_page(serve, cli):
    site = serve({"/": html("#a\n::stop-commands::x")})
    (line,) = cli("check", site.url, "--format=github").out.splitlines()
    assert line.startswith("::error::Broken anchor")
    assert line.endswith(f"(on {site.url}/, line 1)")


def test_site_text_stays_text_in_junit_and_markdown(serve, cli, tmp_path):
    text = NASTY.replace("<", "&lt;")
    site = serve({"/": f"<a href='/a_*b*_[c](d)'>{text}</a>"})
    assert cli("check", site.url, "--junit=j.xml", "-osummary.md").status == 1
    suite = ElementTree.parse(tmp_path / "j.xml").find("testsuite")
    assert [suite.get(name) for name in ("tests", "failures", "errors")] == ["2", "1", "0"]
    shown = NASTY.replace("\x01", "\ufffd")
    assert suite.find("testcase/failure").text == f"{site.url}/, line 1 {shown}"
    page = BeautifulSoup(MarkdownIt().render((tmp_path / "summary.md").read_text()), "lxml")
    assert {tag.name for tag in page.body.find_all()} == {"h2", "h3", "p", "ul", "li", "code"}
    assert {shown, f"{site.url}/a_*b*_[c](d)"} <= {code.text for code in page.select("code")}


def test_a_check_that_was_cut_short_passes_in_none_of_them(serve, cli, tmp_path):
    site = serve({"/": html("/stuck"), "/stuck": silence})
    flags = ["--max-time=0.3", "--junit=j.xml", "-osummary.md", "--format=github"]
    status, out, _ = cli("check", site.url, *flags)
    assert (status, out.startswith("::error::the time ran out")) == (3, True)
    assert ElementTree.parse(tmp_path / "j.xml").getroot().get("errors") == "1"
    assert "Nothing broken" not in (tmp_path / "summary.md").read_text()


def test_each_target_is_annotated_before_any_is_annotated_twice(cli, tmp_path):
    pages = {f"{n}.html": html("/often") for n in range(10)}
    write_files(tmp_path / "out", {"index.html": html(*pages), **pages, "9.html": html("/once")})
    lines = cli("check", "out", "--format=github").out.splitlines()
    assert ["/once" in line for line in lines] == [False, True, *[False] * 8]


def test_junit_counts_what_was_skipped_on_the_suite_alone(serve, cli, tmp_path):
    cli("check", serve({"/": ""}).url, "--junit=j.xml")
    root = ElementTree.parse(tmp_path / "j.xml").getroot()
    assert (root.get("skipped"), root.find("testsuite").get("skipped")) == (None, "0")


def test_what_robots_txt_bars_is_one_count_but_in_the_tables(serve, cli, tmp_path):
    pages = dict.fromkeys(["/a", "/b", "/c"], "") | {"/locked": reply(status=403)}
    barred = [f"/barred/{n}" for n in range(389)]
    site = serve(
        pages | {"/": html(*pages, *barred), "/robots.txt": "User-agent: *\nDisallow: /bar"}
    )
    shown = [cli("check", site.url, x).out for x in ("-oall.txt", "--format=github", "-os.md")]
    for text in [*shown, (tmp_path / "s.md").read_text()]:
        assert "389 links barred by robots.txt. On your own site, use --ignore-robots" in text
        assert ("/locked" in text, "/barred" in text) == (True, False)
    assert len((tmp_path / "all.txt").read_text().split()) == 390
