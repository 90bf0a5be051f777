import tempfile
from pathlib import Path

from tests.support import started
from webcrawler import check_site


def test_the_demo_crawls_and_writes_a_report(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    status, out, err = cli("demo")
    assert (status, len(out.split()), out.count("/catalog/?")) == (0, 18, 2)
    assert "limpet-scar.svg" in Path(err.split("Report: ")[1].strip()).read_text(encoding="utf-8")
    out = cli("demo", "--dedupe", "no-query").out
    assert (len(out.split()), "?" in out) == (16, False)


def test_the_served_demo_has_its_faults():
    with started("demo", "--serve") as process:
        result = check_site(process.stdout.readline())
    assert sorted(finding.kind for finding in result.broken) == ["anchor", "asset", "link"]
    assert result.summary.skipped == {"robots": 1, "scope": 1}
