import tempfile
from pathlib import Path

from tests.support import started
from webcrawler import check_site


def test_the_demo_shows_on_one_screen_what_the_tool_is_for(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    status, out, err = cli("demo")
    assert (status, len((out + err).splitlines()) <= 23) == (0, True)
    assert "/catalog/urchin.html  HTTP 404 Not Found\n    on /catalog/starfish.html  line 24" in out
    assert "# Reading the tides" in out
    assert "limpet-scar.svg" in Path(err.split("Report: ")[1].strip()).read_text(encoding="utf-8")


def test_the_demo_takes_the_options_of_a_crawl(cli):
    out = cli("demo", "--format=txt", "-oa.html", "-oa.txt", "-oa.warc.gz").out
    assert (len(out.split()), out.count("/catalog/?"), Path("a.txt").read_text()) == (18, 2, out)
    out = cli("demo", "--format=txt", "-oa.html", "--dedupe", "no-query").out
    assert (len(out.split()), "?" in out) == (16, False)


def test_the_served_demo_has_its_faults():
    with started("demo", "--serve") as process:
        result = check_site(process.stdout.readline())
    assert sorted(finding.kind for finding in result.broken) == ["anchor", "asset", "link"]
    assert result.summary.skipped == {"robots": 1, "scope": 1}
