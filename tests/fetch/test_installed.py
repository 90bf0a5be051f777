import importlib.metadata
import json
import sys

import pytest

from tests.support import write_files
from webcrawler.fetch import installed

SPEC = '"webcrawler[mcp,parquet] @ git+https://git.test/w@v1"'


@pytest.mark.parametrize(
    ("marks", "command"),
    [
        (["tools/w/uv-receipt.toml"], f"`uv tool install {SPEC}`"),
        (["tools/w/pipx_metadata.json"], f"`pipx install --force {SPEC}`"),
        (["CACHEDIR.TAG"], f"`uvx --from {SPEC} webcrawler`"),
        (["tools/CACHEDIR.TAG", "tools/w/pipx_metadata.json"], f"`pipx run --spec {SPEC} webcr"),
        (["tools/w/CACHEDIR.TAG"], f" -m pip install {SPEC}`"),
    ],
)
def test_the_advice_fits_the_installer_and_keeps_the_other_extras(
    tmp_path, monkeypatch, marks, command
):
    origin = {"url": "https://git.test/w", "vcs_info": {"vcs": "git", "requested_revision": "v1"}}
    about = {"METADATA": "Name: webcrawler", "direct_url.json": json.dumps(origin)}
    write_files(tmp_path / "webcrawler-1.dist-info", about)
    write_files(tmp_path, dict.fromkeys(marks, ""))
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "prefix", str(tmp_path / "tools/w"))
    monkeypatch.setattr(installed, "find_spec", {"pyarrow", "pip"}.__contains__)
    assert command in installed.how_to_add("mcp")


def test_the_advice_never_names_the_package_without_its_source(monkeypatch):
    monkeypatch.setattr(importlib.metadata, "distributions", lambda name: [])
    assert '] @ git+GIT_URL"' in installed.how_to_add("mcp")
