"""`check` on the Markdown of a repository."""

import json
from urllib.parse import unquote

import pytest

from tests.support import write_files
from webcrawler import check_site
from webcrawler.model.errors import OptionError


@pytest.fixture
def repo(tmp_path, monkeypatch):
    (tmp_path / "repo/.git").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "repo")
    return lambda files: write_files(tmp_path / "repo", files)


def found(target=".", **options):
    result = check_site(target, **options)
    assert result.unverified == result.unlinked == []
    return sorted(
        (unquote(s["url"]), s["line"], unquote(x.target)) for x in result.broken for s in x.sources
    )


def links(*targets):
    return "".join(f"[a](<{target}>)\n" for target in targets)


def test_each_kind_of_link_is_found_on_its_line_and_code_holds_none(repo):
    text = """---
title: "[a](no)"
---
[a](a) `two
lines` ![b](b.png "a
title") <img
src=c.png> [d][ref] [![e](e.svg)](f)

| x | y |
|---|---|
| ` | [g](g) |
| ` | `[a](no)` |

<picture>
<source srcset="h.png 2x">
</picture>

> - [i](i)

`[a](no)` <!-- [a](no) --> \\[a](no) x[0][1] [a]({{site}}/no) [a](mailto:a@b.c)

    [a](no)

~~~
<a href=no>
~~~
[ref]: d
[^1]: no
"""
    repo({"a.md": text})
    lines = {"a": 4, "b.png": 5, "c.png": 6, "d": 7, "e.svg": 7, "f": 7, "g": 11, "h.png": 15}
    assert found() == [("/a.md", n, f"/{name}") for name, n in (lines | {"i": 18}).items()]


def test_anchors_are_those_that_github_makes(repo):
    headings = ["Use", "Use", "Use-1", "Größe & 大小", "🎉 Party", "⚙️ Set", "`a.b(c_d)` _e_"]
    headings += ["[Link](#use) <kbd>K</kbd>", "Logo ![x](#)", ":tada: Yes", "Mine {#own}", "हिन्दी"]
    html = '<h2 align="center">Raw one</h2>\n\nA <a name="Old"></a><b id=new></b>\n\nUnder\n---\n'
    good = "use use-1 use-1-1 größe--大小 -party \ufe0f-set abc_d-e link-k logo- tada-yes own हिन्दी"
    good += " raw-one Old new under USE user-content-use top gr%C3%B6%C3%9Fe--大小"
    bad = ["use-2", "party", "logo", "fenced", "/route"]
    text = "".join(f"## {x}\n" for x in headings) + f"\n{html}```\n# Fenced\n```\n"
    repo({"a.md": links(*(f"b.md#{x}" for x in [*good.split(), *bad])), "b.md": text})
    assert [target for _, _, target in found()] == [f"/b.md#{x}" for x in bad]


def test_paths_lead_where_they_do_on_github(repo, tmp_path):
    good = ["/src", "../src/", "..", "/", "../#home", "/src/a.py#L2", "../src/a.py?plain=1#L1-L2"]
    good += [
        "/src/a.py#name",
        "/p.html#x",
        "a b.md",
        "a%20b.md",
        "../../../issues/1",
        "../../up.md",
    ]
    bad = {"/src/a.py#L3": "", "/src/a.py#L1-L9": "", "/SRC/a.py": "", "/#no": "", "/p.html#y": ""}
    bad |= {"../../src/a.py": "/../src/a.py", "..\\README.md": "/docs/..\\README.md"}
    repo({"docs/a b.md": links(*good, *bad), "src/a.py": "1\n2\n", "p.html": "<a id=x href=no>"})
    repo({"README.md": "# Home\n[not named, so not checked](no)", "../up.md": ""})
    assert [target for _, _, target in found("docs")] == [bad[x] or x for x in bad]
    assert found("docs/a b.md") == found("docs")


def test_hidden_and_ignored_folders_are_left_out_unless_named(repo, tmp_path):
    names = ["a.md", "b.html", ".github/c.md", "out/d.md", "x/tmp/e.md", "x/f.md", "x/g.md"]
    repo(dict.fromkeys(names, "<a href=/no>a</a> <a href='{{ url }}'>b</a>"))
    repo({".gitignore": "/out/\ntmp\n!\nx/*.md\n", "x/.gitignore": "!f.md"})
    (tmp_path / "repo/x/link.md").symlink_to("../a.md")
    assert [file for file, _, _ in found()] == ["/a.md", "/b.html", "/x/f.md"]
    assert check_site(".").summary.notes == ["Found 2 Markdown files and 1 HTML file to check."]
    assert (found("x"), found(".github"), found("out")) == (
        [("/x/f.md", 1, "/no")],
        [("/.github/c.md", 1, "/no")],
        [("/d.md", 1, "/no")],
    )


def test_a_built_site_says_that_its_readme_was_not_checked(repo):
    repo({"index.html": "Home", "README.md": links("no")})
    result = check_site(".")
    assert (result.broken, "check README.md" in result.summary.notes[0]) == ([], True)
    assert found(["README.md", "."]) == [("/README.md", 1, "/no")]


def test_urls_are_asked_for_only_with_external(repo, serve):
    other = serve({"/ok": "<p id=a>"})
    url = other.url
    repo({"a.md": f"<{url}/ok#a> `{url}/no` <code>{url}/no</code>\nSee {url}/gone.\n"})
    assert (found(allow_private=True), other.log) == ([], [])
    assert found(external=True, allow_private=True) == [("/a.md", 2, f"{url}/gone")]


def test_every_output_has_the_file_and_line_also_with_a_baseline(repo, cli, monkeypatch, tmp_path):
    repo({"docs/é.md": links("old")})
    monkeypatch.chdir(tmp_path / "repo")
    assert cli("check", "docs", "-o", "known.jsonl").status == 1
    repo({"docs/é.md": "\n" + links("old", "new")})
    flags = ["--baseline=known.jsonl", "--format=github", "--junit=j.xml", "-os.md", "-on.jsonl"]
    status, out, _ = cli("check", "docs", *flags)
    assert (status, out.count("\n")) == (1, 1)
    assert out.startswith("::error file=docs/é.md,line=3::Broken link /docs/new")
    texts = [(tmp_path / "repo" / x).read_text("utf-8") for x in ("j.xml", "s.md", "n.jsonl")]
    assert all("docs/é.md:3" in text for text in texts[:2])
    assert json.loads(texts[2].splitlines()[1])["sources"][0]["line"] == 3


def test_a_baseline_is_never_an_output_too(serve, tmp_path):
    (known := tmp_path / "known.jsonl").write_text("")
    with pytest.raises(OptionError, match="already used"):
        check_site(serve().url, baseline=known, state=known)


@pytest.mark.parametrize(
    ("targets", "problem"),
    [(["a.txt"], "not Markdown"), (["a.md", "b.md"], "b.md does not exist"), (["e"], "no HTML or")],
)
def test_what_cannot_be_checked_is_refused(repo, targets, problem):
    repo({"a.txt": "", "a.md": "", "e/x.txt": ""})
    with pytest.raises(OptionError, match=problem):
        check_site(targets)


def test_a_bare_url_is_read_as_github_reads_it(repo, serve):
    other = serve()
    written = ["{}/pkg/__init__.py", "*{}/a_b*", "({}/a_(b)).", "_see {}/*c*/d_", '"{}/e"']
    written += ["{}/f\\_g?h&amp;i", "[{0}/no]({0}/j_k_)", "{0}/l and `{0}/no`"]
    repo({"a.md": "\n\n".join(x.format(other.url) for x in written) + "\n\nhttp:// or https://"})
    paths = ["/pkg/__init__.py", "/a_b", "/a_(b)", "/*c*/d", "/e", "/f/_g?h&amp;i", "/j_k_", "/l"]
    assert [x[2] for x in found(external=True, allow_private=True)] == [
        other.url + x for x in paths
    ]
    repo({"a.md": "At www.a.test/__b__/c, but not awww.a.test or www. Then"})
    assert check_site(".").summary.skipped == {"scope": 1}


def test_a_footnote_may_have_paragraphs_and_code(repo):
    text = (
        "A[^1][^2]\n\n[^1]: [a](a)\n\n    [b](b)\n\n        [c](no)\n[^2]: no\n\nB\n\n    [d](no)"
    )
    repo({"a.md": text})
    assert found() == [("/a.md", 3, "/a"), ("/a.md", 5, "/b")]


def test_the_hosts_other_pages_are_not_files_but_a_miscount_is_broken(repo):
    good = ["/../main/x", "/../v2/x", "../master/x", "../../archive/master.zip", "/../../pulls"]
    good += ["../../../other/blob/main/x", "../../../../you/other/issues/1", "../../packages"]
    bad = ["../docs/a.md", "../../packages/a.md", "../../../docs/a.md", "/../a.md"]
    repo({"README.md": links(*good, *bad), "docs/a.md": ""})
    assert [line for _, line, _ in found()] == [len(good) + n + 1 for n in range(len(bad))]


def test_a_repository_has_no_pretty_urls_and_no_redirects(repo):
    repo({"a.md": links("docs/guide.html", "docs/#read", "site#page", "docs/guide", "old")})
    repo({"docs/guide.html": "", "docs/README.md": "# Read", "docs/index.html": "<a href=no>"})
    repo({"site/index.html": "<p id=page>", "_redirects": "/old /a.md"})
    assert found() == [
        ("/a.md", 4, "/docs/guide"),
        ("/a.md", 5, "/old"),
        ("/docs/index.html", 1, "/docs/no"),
    ]


def test_a_check_of_some_files_calls_nothing_fixed_in_the_others(repo, cli, tmp_path):
    repo({"a.md": links("b.md"), "b.md": links("x"), "c.md": links("y"), "d.md": links("z")})
    known, folder = tmp_path / "k.jsonl", tmp_path / "repo"
    cli("check", str(folder), f"-o{known}")
    (folder / "d.md").unlink()
    status, out, _ = cli("check", str(folder / "a.md"), f"--baseline={known}", f"-o{known}")
    assert (status, "Fixed" in out) == (0, False)
    assert [json.loads(line)["target"] for line in known.read_text().splitlines()] == ["/x", "/y"]
