"""`check` leaves out the files that git does."""

import shutil
import subprocess

import pytest

from tests.support import write_files
from webcrawler.jobs.files import files_of

FOLDERS = ["", "a/", "a/b/", "a/b/a/", "b/", "a b/", "é/", "a.md.d/"]
NAMES = ["a.md", "b.md", "Z.md", "ab.md", "é.md", "#a.md", "!a.md", "].md", "1.md", "p.html"]


@pytest.mark.skipif(not shutil.which("git"), reason="git is not on the PATH")
@pytest.mark.parametrize(
    ("outer", "inner"),
    [
        ("*\n!*/\n!*.md", ""),
        ("*\n!*.md", ""),
        ("[a-Z]*.md\n[a-Z]*.log", ""),
        ("/*\n!/a\n/a/*\n!/a/b", ""),
        ("a/\n!a/b.md", "!*"),
        ("a/**\n!a/b.md\n!a/b/", ""),
        ("**/b\na/**/a.md\n**b.md", "/Z.md"),
        ("*.md\n!b", "!b/*.md"),
        ("a.md/\n*.d/", "b/a/"),
        ("?.md", "!??.md"),
        ("\ufeffa.md  \r\nb.md\\ \r\n Z.md\r\n#a.md\n\\!a.md", "\\#a.md"),
        ("[]1].md\n[![:lower:]].md\n[^a]b.md", "![[:upper:]].md"),
        ("[a.md\nb.md\\\n[a[:no:]].md\n!\n/\na[/]b\n1.md", "{a,b}.md"),
    ],
)
def test_the_files_are_those_that_git_lists(tmp_path, outer, inner):
    write_files(tmp_path, {folder + name: "" for folder in FOLDERS for name in NAMES})
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    write_files(tmp_path, {".gitignore": outer, "a/.gitignore": inner, ".git/info/exclude": "ab*"})
    command = ["git", "-c", "core.excludesFile=", "ls-files", "-zo", "--exclude-standard"]
    listed = subprocess.check_output(command, cwd=tmp_path).decode().split("\0")
    expected = {name for name in listed if name.endswith((".md", ".html"))}
    assert set(files_of([str(tmp_path)]).names) == expected


def test_git_is_not_needed_and_a_submodule_is_left_out(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    files = dict.fromkeys([".git/HEAD", "a/b.md", "a/c.html", "sub/.git", "sub/d.md"], "")
    write_files(tmp_path, files | {".gitignore": "*\n!*/\n!*.md"})
    assert files_of([str(tmp_path)]).names == ["a/b.md"]
    assert files_of([str(tmp_path / "sub")]).names == ["d.md"]


@pytest.mark.parametrize(
    ("git", "ignored", "count"),
    [("site/.git/HEAD", "lib", 1), ("site/.git/HEAD", "*.html", 2), (".git/HEAD", "lib", 2)],
)
def test_a_site_that_is_a_repository_lacks_what_git_ignores(tmp_path, git, ignored, count):
    files = {git: "", "site/.gitignore": ignored, "site/index.html": "", "site/lib/a.html": ""}
    write_files(tmp_path, files)
    assert files_of([str(tmp_path / "site")]).names == ["index.html", "lib/a.html"][:count]
