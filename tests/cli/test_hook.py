"""The hook's entry, run as pre-commit runs it."""

import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.support import write_files

ROOT = Path(__file__).parents[2]


@pytest.mark.skipif(not shutil.which("git"), reason="git is not on the PATH")
def test_it_checks_all_the_tracked_markdown_and_nothing_else(tmp_path, monkeypatch):
    [hook] = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    assert (hook["id"], hook["always_run"]) == ("webcrawler-check", True)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    monkeypatch.chdir(tmp_path)

    def run_after(git_command, *arguments):
        subprocess.run(["git", *shlex.split(git_command)], check=True)
        command = [sys.executable, *hook["entry"].split()[1:], "--format=txt", *arguments]
        done = subprocess.run(command, capture_output=True, text=True)
        return done.returncode, done.stdout.split()

    files = {"README.md": "", ".github/a b.md": "[a](../-é.md)", "-é.md": ""}
    write_files(tmp_path, files | {"index.html": "<a href=no>", "draft.md": "[a](no)"})
    assert run_after("init -q") == (0, [])
    assert run_after("add -- README.md .github index.html -é.md") == (0, [])
    assert run_after("rm -qf -- -é.md") == (1, ["/-%C3%A9.md"])
    assert run_after("add README.md", "--exclude", "^/.github/") == (0, [])
