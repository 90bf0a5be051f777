"""`--audit` and `--redirect-report`."""

import csv
import re
import shutil
from collections import Counter
from pathlib import Path

import pytest

from tests.support import html, in_turn, read_jsonl, redirect, reply, write_files
from webcrawler import Request, check_site, crawl_site
from webcrawler.extract.seo import MAX_EXAMPLES


def read_csv(path):
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def found(rows, site, check):
    return [row["url"].removeprefix(site.url) for row in rows if row["check"] == check]


def test_a_migration(serve, cli, tmp_path):
    routes = {
        "/moved": redirect("/new", 301),
        "/twice": redirect("/moved", 308),
        "/temporary": redirect("/moved", 302),
        "/lost": redirect("/gone", 301),
        "/loop": redirect("/loop", 301),
        "/cookie": in_turn(redirect("/cookie", Set_Cookie="a=b"), html(title="Cookie")),
        "/index.php": redirect("/", 302),
        **{f"/old/{n}": redirect("/", 301) for n in range(3)},
        **{f"/post/{n}": redirect("/?p=1", 301) for n in range(3)},
    }
    pages = {path: html(title=path, body=path) for path in ("/", "/new", "/?p=1")}
    robots = reply("User-agent: *\nDisallow: /barred", type="text/plain")
    site = serve(routes | pages | {"/robots.txt": robots})
    seeds = [*routes, "/new?utm_source=x", "/missing", "/barred"]
    (tmp_path / "old.csv").write_text("url\n" + "".join(f"{site.url}{x}\n" for x in seeds))
    flags = "--seeds-file=old.csv", "--max-depth=0", "--state=s.db"
    result = cli("crawl", *flags, "--redirect-report=out.csv", "--audit=audit.jsonl")
    rows = [",".join(row.values()).replace(site.url, "") for row in read_csv(tmp_path / "out.csv")]
    assert rows == [
        "/moved,/new,200,1,True",
        "/twice,/new,200,2,True",
        "/temporary,/new,200,2,False",
        "/lost,/gone,404,1,True",
        "/loop,/loop,301,1,True",
        "/cookie,/cookie,200,1,False",
        "/index.php,/,200,1,False",
        *(f"/old/{n},/,200,1,True" for n in range(3)),
        *(f"/post/{n},/?p=1,200,1,True" for n in range(3)),
        "/new?utm_source=x,/new,200,0,True",
        "/missing,/missing,404,0,True",
        "/barred,,,,",
    ]
    assert "out.csv has no final status for 1 URL" in result.err
    audit = read_jsonl(tmp_path / "audit.jsonl")
    assert found(audit, site, "Seeds that end in an error") == ["/lost", "/loop", "/missing"]
    assert found(audit, site, "Seeds with a temporary redirect") == ["/temporary"]
    assert found(audit, site, "Seeds that land on the home page") == ["/old/0", "/old/1", "/old/2"]
    cli("export", "s.db", "--redirect-report=again.jsonl", "--audit=again.csv")
    assert read_csv(tmp_path / "again.csv") == audit
    assert read_jsonl(tmp_path / "again.jsonl")[2] == {
        "url": f"{site.url}/temporary",
        "final_url": f"{site.url}/new",
        "final_status": 200,
        "hops": 2,
        "permanent": False,
    }


def test_old_urls_that_all_fail_replace_an_earlier_table(serve, cli, tmp_path):
    (tmp_path / "r.csv").write_text("earlier")
    cli("crawl", f"{serve({}).url}/old", "--redirect-report=r.csv")
    assert read_csv(tmp_path / "r.csv")[0]["final_status"] == "404"


def test_rows_that_redirect_follow_the_seeds_and_no_password_is_written(serve, tmp_path):
    site = serve({"/": html("/a", "/b"), "/a": html(), "/b": redirect("http://other.test/")})
    list(crawl_site(site.url.replace("//", "//me:secret@"), redirect_report=tmp_path / "r.jsonl"))
    assert [list(row.values()) for row in read_jsonl(tmp_path / "r.jsonl")] == [
        [f"{site.url}/", f"{site.url}/", 200, 0, True],
        [f"{site.url}/b", "http://other.test/", None, 1, False],
    ]


def test_the_worst_is_first_and_a_fault_of_the_template_is_one_group(serve, tmp_path):
    paths = [f"/{n}" for n in range(11)]
    footer = "<h1>Shop</h1><img src=/logo.png><a href='//x.test/share?u={0}'></a>{0}".format
    routes = {p: html("/gone", title="=1+1" if p < "/10" else p, body=footer(p)) for p in paths}
    site = serve({"/": html(*paths, "/gone", title="Home", body=footer("/")), **routes})
    list(crawl_site(site.url, audit=tmp_path / "a.csv"))
    rows = read_csv(tmp_path / "a.csv")
    groups = Counter((row["severity"], row["check"], row["group"]) for row in rows)
    assert [(severity, check, size) for (severity, check, _), size in groups.items()] == [
        ("error", "Broken links", 12),
        ("warning", "Links with no text", 12),
        ("warning", "Images without alt", 12),
        ("warning", "Repeated titles", 2),
        ("notice", "Missing descriptions", 12),
        ("notice", "Repeated h1", 12),
    ]
    assert found(rows, site, "Images without alt") == ["/", *paths]
    assert rows[24]["detail"].startswith(f"{site.url}/logo.png – Describe")
    assert rows[36]["detail"].startswith("'=1+1")


def test_each_page_that_shares_a_title_is_a_row_of_one_group(serve, tmp_path):
    routes = {f"/{n}": html(title="Shop" if n < 120 else "Blog", body=str(n)) for n in range(122)}
    site = serve({"/": html(*routes, title="Home"), **routes})
    list(crawl_site(site.url, audit=tmp_path / "a.csv"))
    rows = [row for row in read_csv(tmp_path / "a.csv") if row["check"] == "Repeated titles"]
    assert list(rows[0]) == ["severity", "check", "url", "detail", "group"]
    assert found(rows, site, "Repeated titles") == list(routes)
    assert list(Counter(row["group"] for row in rows).values()) == [120, 2]


def test_the_audit_of_markdown_files_agrees_with_the_findings(cli, tmp_path):
    links = "[a](b.md#nowhere) [b](gone.md) [again](gone.md) [c]({{url}}) ![d](no.png)"
    write_files(tmp_path / "docs", {"a.md": links, "b.md": "# Here"})
    cli("check", "docs", "-o", "f.jsonl", "-o", "report.html", "--audit=a.jsonl")
    findings = {(f"Broken {x['kind']}s", x["target"]) for x in read_jsonl(tmp_path / "f.jsonl")}
    audit = {(x["check"], x["detail"].split(" – ")[0]) for x in read_jsonl(tmp_path / "a.jsonl")}
    assert audit == findings
    assert len(findings) == 3
    report = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert re.search(r"Broken anchors</span>\s*<b>1 anchor, 1 page", report)
    assert '"b",1,2,"again"]' in report  # The link's second text, for the search.
    assert any("“b”, “again”" in x["detail"] for x in read_jsonl(tmp_path / "a.jsonl"))


def test_posts_to_one_address_are_one_page_in_the_audit(serve, tmp_path):
    site = serve({"/api": html("/gone", title="Results")})
    seeds = [Request(f"{site.url}/api", json={"page": n}) for n in range(3)]
    pages = list(crawl_site(seeds, audit=tmp_path / "a.csv", redirect_report=tmp_path / "r.csv"))
    assert [page.status for page in pages] == [200, 200, 200, 404]
    assert [(row["check"], row["url"]) for row in read_csv(tmp_path / "a.csv")] == [
        (check, f"{site.url}/api")
        for check in ("Broken links", "Missing descriptions", "Missing h1")
    ]
    assert [row["final_status"] for row in read_csv(tmp_path / "r.csv")] == ["200"]


def test_a_check_requests_what_headers_name_and_a_crawl_says_that_it_did_not(serve, cli, tmp_path):
    link = "</fr>; rel=alternate; hreflang=fr_FR, </copy>; rel=canonical"
    site = serve({"/": reply(html(title="Home"), Link=link)})
    check_site(site.url, audit=tmp_path / "a.jsonl")
    errors = [
        row["check"] for row in read_jsonl(tmp_path / "a.jsonl") if row["severity"] == "error"
    ]
    assert errors == ["Dead canonicals", "hreflang with a dead target", "hreflang with a bad code"]
    assert "Not judged: 1 URL" in cli("crawl", site.url, "--audit=a.jsonl").err


def test_a_page_with_too_many_faults_to_list_says_so(serve, cli):
    site = serve({"/": "".join(f"<img src={n}>" for n in range(MAX_EXAMPLES + 1))})
    assert "1 page may have more than are listed" in cli("crawl", site.url, "--audit=a.csv").err


def test_a_directory_is_audited_by_its_paths(cli, tmp_path):
    write_files(tmp_path / "site", {"index.html": html("gone.html"), "alone.html": html(title="A")})
    assert cli("check", "site", "--audit=a.jsonl").status == 1
    first = read_jsonl(tmp_path / "a.jsonl")[0]
    assert (first["check"], first["url"]) == ("Broken links", "/")
    assert first["detail"].startswith("/gone.html – HTTP 404")
    assert '"Files that nothing links to", "url": "/alone.html"' in Path("a.jsonl").read_text(
        "utf-8"
    )
    assert "invalid" not in (tmp_path / "a.jsonl").read_text(encoding="utf-8")


@pytest.mark.parametrize("version", [1, 2])
def test_what_an_earlier_release_did_not_keep_is_not_judged(cli, tmp_path, version):
    shutil.copy(Path(__file__).parents[2] / f"store/released/version-{version}-finished.db", "s.db")
    result = cli("export", "s.db", "--audit=a.csv", "--redirect-report=r.csv")
    assert "Links with no text" in result.err
    assert "An earlier release" in result.err
    checks = {row["check"] for row in read_csv(tmp_path / "a.csv")}
    assert ("Missing descriptions" in checks) == (version == 2)
    assert read_csv(tmp_path / "r.csv")[0]["final_status"] == "200"
