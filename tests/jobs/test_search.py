import json
import os
import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from tests.support import Server, html, read_jsonl, reply
from webcrawler import CrawlError, crawl_site, search_site
from webcrawler.crawl import coordinator
from webcrawler.store import indexing, passages
from webcrawler.store.store import FileStore

FILLER = "<p>" + "The shore is wide and the sand is wet. " * 8
TEXTS = {
    "backup": f"<h1>Care</h1>{FILLER}<h2 id=dump>Backups</h2><p>Dumping a database.{FILLER}",
    "view": "<p>The view <code>pg_stat_activity</code> lists sessions.",
    "scattered": "<p>Each activity has a stat, and pg has an activity for each stat.",
    "c": "<p>Write it in C. Plain C is enough.",
    "cpp": "<p>Write it in C++17 or later.",
    "sharp": "<p>Write it in C#.",
    "ja": "<p>東京都の天気は晴れです。データベースのバックアップを取る。",
    "zh": "<p>如何备份数据库？我有一只猫",
    "ko": "<p>데이터베이스를 설치합니다",
    "hi": "<p>यह किताब अच्छी है",
    "hi2": "<p>कुतुब",
    "fr": "<p>Un café à Zürich, Straße. <a href=/unspoken>Voir</a>",
    "twin": "<p>Write it in C#.",
    "faq": "<h1>Boats</h1><h2 id=oars>Oars</h2><p>Ash.<h2 id=sails>Sails</h2><p>Canvas.",
    "confirm": "<p>Confirm the order.",
    "configure": "<p>Configure the printer.",
}
# A query, and the one text that it must find first.
SPELLINGS = [
    ("ядро", "Сборка ядра"),
    ("как отпугнуть крота", "Кротов отпугивает шум"),
    ("елка", "Ёлка"),
    ("замок", "за\u0301мок"),
    ("شجرة", "غرس شَجَرَةً"),
    ("مدرسه", "وبالمدرسة"),
    ("احمد", "أحـــمد"),
    ("كتاب", "کتاب\u200cها"),
    ("2019", "٢٠١٩"),
    ("שלום", "שָׁלוֹם"),
    ("ספר", "והספרים"),
    ("Auflage", "Auf&zwnj;lage"),
    ("Häuser", "Ein Haus"),
    ("Warning", "⚠️Warning"),
    ("Hint", "ℹ️Hint"),
    ("7450", "7450₽"),
    ("Acme", "Acme™"),
    ("ΔΡΟΜΟΣ", "των δρόμων"),
    ("isik", "IŞIKLAR"),
    ("istanbul", "İstanbul’da"),
    ("ştiinţă", "științele"),
    ("talossa", "talon katto"),
    ("canciones", "una canción"),
    ("l'école", "des écoles"),
    ("lodz", "Łódź"),
    ("duong", "đường phố"),
    ("má", "má tôi"),
    ("mã", "mã số"),
    ("लडकियों", "लड़की"),
    ("ข้าวผัด", "ฉันชอบกินข้าวผัดมาก"),
    ("집에서", "집을 샀다"),
    ("葛城", "葛\U000e0100城市"),
    ("日本", "⽇本語"),
    ("リンゴ", "りんごを食べた"),
    ("ठंड", "ठण्ड"),
    ("घर", "घरों"),
    ("ev", "evlerde"),
    ("gölde", "göl"),
    ("мʼясо", "м’ясо"),
    ("ኢትዮጵያ", "የኢትዮጵያ"),
    ("thủ đô Mỹ", "thủ đô Mỹ"),
    ("đô thủ Mỹ", "đô thủ Mỹ"),
]


def routes(texts):
    index = "".join(f"<a href=/{name}>.</a>" for name in texts)
    return {"/": index} | {f"/{name}": html(body=text) for name, text in texts.items()}


def crawl(site, path, **options):
    return list(crawl_site(site.url, state=path, extras="markdown", **options))


def found(path, query, limit=10):
    return [hit.url.split("/", 3)[3] for hit in search_site(path, query, limit)]


@pytest.fixture(scope="module")
def manual(tmp_path_factory):
    path = tmp_path_factory.mktemp("search") / "site.db"
    with closing(Server(routes(TEXTS))) as site:
        crawl(site, path, chunks=path.with_name("chunks.jsonl"))
    return path


@pytest.fixture
def no_temporary_index(monkeypatch):
    original = indexing.Indexer.__init__

    def init(self, state, index, *steps):
        assert index is state
        original(self, state, index, *steps)

    monkeypatch.setattr(indexing.Indexer, "__init__", init)


@pytest.mark.parametrize(
    ("query", "best"),
    [
        ("How do I dump my databases?", "backup#dump"),
        ("pg_stat_activity", "view"),
        ("東京", "ja"),
        ("バックアップの取り方は？", "ja"),
        ("ﾃﾞｰﾀﾍﾞｰｽ", "ja"),
        ("备份", "zh"),
        ("猫", "zh"),
        ("데이터베이스", "ko"),
        ("ZURICH", "fr"),
        ("strasse", "fr"),
    ],
)
def test_the_best_passage_comes_first(manual, no_temporary_index, query, best):
    assert found(manual, query)[0] == best


@pytest.mark.parametrize(
    ("query", "all"),
    [("C++", ["cpp"]), ("c#", ["sharp"]), ("C", ["c"]), ("किताब", ["hi"]), ("unspoken", [])],
)
def test_only_these_passages_match(manual, query, all):
    assert found(manual, query) == all


@pytest.mark.parametrize("noise", ['"', "NOT", "title:", "(*", "^ - +", "'; --", "\0", "\udcff"])
def test_a_query_is_never_syntax(manual, noise):
    assert found(manual, noise) == []
    assert found(manual, f"{noise} sessions {noise}") == ["view"]


@pytest.fixture(scope="module")
def languages(tmp_path_factory):
    path = tmp_path_factory.mktemp("search") / "site.db"
    texts = {n: f"<p>{text}" for n, (_, text) in enumerate(SPELLINGS)}
    with closing(Server(routes(texts))) as site:
        crawl(site, path)
    return path


@pytest.mark.parametrize("number", range(len(SPELLINGS)), ids=[x for x, _ in SPELLINGS])
def test_a_word_is_found_whatever_its_ending_marks_and_neighbours(languages, number):
    assert found(languages, SPELLINGS[number][0], 1) == [str(number)]


def test_an_english_word_finds_none_that_only_begins_like_it(manual):
    assert found(manual, "confirming") == ["confirm"]


def test_an_english_name_in_a_query_leaves_the_other_words_their_endings(serve, tmp_path):
    site = serve(routes({"en": "<p>Start the nginx server.", "ru": "<p>Сборка ядра"}))
    crawl(site, path := tmp_path / "site.db")
    assert sorted(found(path, "ядро nginx")) == ["en", "ru"]


def test_the_index_needs_nothing_that_sqlite_3_26_lacks(manual):
    """Its `unicode61` has fewer options, and refuses a file that names a newer one."""
    with closing(sqlite3.connect(manual)) as connection:
        schema = "".join(
            sql or "" for (sql,) in connection.execute("SELECT sql FROM sqlite_master")
        )
    assert re.findall('tokenize = "(.*)"', schema) == ["porter ascii"]


def test_an_index_of_an_older_version_is_rebuilt(serve, tmp_path, cli, monkeypatch):
    site, path = serve(routes({"a": "<p>Ёлка"})), tmp_path / "site.db"
    with monkeypatch.context() as patch:
        for module in passages, indexing:
            patch.setattr(module, "INDEX_VERSION", 1)
        patch.setattr(indexing, "indexed_form", str)
        crawl(site, path)
    assert found(path, "елка") == ["a"]
    crawl(site, path)
    assert (found(path, "елка"), cli("search", path, "елка").err) == (["a"], "")


def test_a_hit_names_its_own_section_however_small(manual):
    [hit] = search_site(manual, "canvas")
    assert (hit.url.rpartition("/")[2], hit.headings) == ("faq#sails", ["Boats", "Sails"])


def test_one_page_does_not_crowd_out_an_answer_that_is_almost_as_good(serve, tmp_path):
    many = "".join(f"<h2>Bay {n}</h2><p>Kelp grows." for n in range(5))
    site = serve(routes({"a": many, "b": "<h2>Bay 9</h2><p>Kelp grows tall."}))
    crawl(site, path := tmp_path / "site.db")
    assert "b" in found(path, "kelp", 4)


def test_hits_are_chunks(manual, cli):
    status, out, err = cli("search", manual, "sand", "dumping", "--format=jsonl")
    hits = list(map(json.loads, out.splitlines()))
    assert (status, err) == (0, "")
    assert hits[0].pop("score") > hits[1].pop("score")
    chunks = read_jsonl(manual.with_name("chunks.jsonl"))
    assert all(any(hit.items() < chunk.items() for chunk in chunks) for hit in hits)
    assert "#dump\nCare > Backups\n    **Dumping** a data" in cli("search", manual, "dumping").out
    assert cli("search", manual, "zebra")[:2] == (0, "")
    assert len(found(manual, "write", limit=2)) == 2


@pytest.mark.parametrize(
    ("arguments", "message"), [([" "], "query must"), (["a", "--limit=0"], "--limit must")]
)
def test_bad_arguments(manual, cli, arguments, message):
    status, _, err = cli("search", manual, *arguments)
    assert (status, message in err) == (2, True)


def test_a_large_crawl_is_asked_for_the_rarest_words(manual, monkeypatch):
    monkeypatch.setattr(passages, "COMMON", 3)
    assert found(manual, "write sessions") == ["view"]
    assert len(found(manual, "write zebra")) == 3


def test_the_index_follows_a_refresh(serve, tmp_path, no_temporary_index):
    site = serve(routes({"a": "<p>Limpets", "b": "<p>Crabs", "c": "<p>Kelp", "d": "<p>Eels"}))
    crawl(site, path := tmp_path / "site.db")
    site.routes = routes({"a": "<p>Whelks", "c": "<p>Kelp", "d": "", "e": "<p>Dulse"})
    site.routes["/d"] = reply("<p>Eels", 404)
    with crawl_site(site.url, state=path, extras="markdown", refresh=True) as halfway:
        next(iter(halfway))
    assert found(path, "limpets whelks") == found(path, "limpets") == ["a"]
    crawl(site, path)
    words = ["limpets", "crabs", "eels", "whelks", "kelp", "dulse"]
    assert [found(path, word) for word in words] == [[], [], [], ["a"], ["c"], ["e"]]
    with closing(sqlite3.connect(path)) as connection:
        assert connection.execute("SELECT * FROM passage_words('limpets')").fetchall() == []


def test_it_searches_while_a_crawl_has_the_file(serve, tmp_path, cli, monkeypatch):
    monkeypatch.setattr(coordinator, "COMMIT_SECONDS", 0)
    site, path = serve(routes({"a": "<p>Kelp", "b": "<p>Eels"})), tmp_path / "site.db"
    for page in crawl_site(site.url, state=path, extras="markdown"):
        if page.url.endswith("/b"):
            status, out, err = cli("search", path, "kelp")
    assert (status, "Kelp" in out, "not finished" in err) == (0, True, True)
    assert found(path, "eels") == ["b"]


def test_an_index_that_another_release_left_behind_is_not_used(serve, tmp_path, cli, monkeypatch):
    site, path = serve(routes({"a": "<p>Kelp"})), tmp_path / "site.db"
    crawl(site, path)
    site.routes["/a"] = "<p>Dulse"
    with monkeypatch.context() as patch:
        patch.setattr(FileStore, "keep_index", lambda *_: None)
        crawl(site, path, refresh=True)
    assert (found(path, "kelp"), found(path, "dulse")) == ([], ["a"])
    assert "temporary" in cli("search", path, "dulse").err
    site.close()
    crawl(site, path)
    assert cli("search", path, "dulse").err == ""
    assert (found(path, "kelp"), found(path, "dulse")) == ([], ["a"])


@pytest.mark.parametrize("version", [1, 2, "2-indexed"])
def test_a_released_file_is_searched_and_left_as_it_is(tmp_path, version):
    released = Path(__file__).parents[1] / f"store/released/version-{version}-refreshed.db"
    path = Path(shutil.copy(released, tmp_path))
    path.chmod(0o444)
    assert found(path, "orphans") == ["orphan"]
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], released.read_bytes())


def test_a_file_in_wal_mode_is_read_where_nothing_can_be_written(manual, tmp_path, monkeypatch):
    path = Path(shutil.copy(manual, tmp_path))
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA journal_mode = WAL")
    monkeypatch.setattr(os, "access", lambda *_: False)  # Root may write anywhere.
    assert found(path, "sessions") == ["view"]
    assert list(tmp_path.iterdir()) == [path]


def test_a_file_that_another_program_has_locked_is_searched(manual):
    with closing(sqlite3.connect(manual)) as connection:
        connection.execute("BEGIN EXCLUSIVE")
        assert found(manual, "sessions") == ["view"]


def test_a_crawl_without_markdown_has_no_index_and_says_how_to_get_one(serve, tmp_path):
    list(crawl_site(serve(routes({})).url, state=(path := tmp_path / "site.db")))
    with pytest.raises(CrawlError, match="--state FILE --extra markdown"):
        search_site(path, "kelp")
    assert b"passage_words" not in path.read_bytes()


def test_a_missing_or_damaged_file_is_named(manual, tmp_path):
    with pytest.raises(CrawlError, match="no such file"):
        search_site(path := tmp_path / "site.db", "kelp")
    path.write_bytes(manual.read_bytes()[:9000])
    with pytest.raises(CrawlError, match="damaged"):
        search_site(path, "kelp")


def test_a_query_imports_no_crawler(manual):
    code = "import sys; from webcrawler.cli.main import run; run(sys.argv[1:]); print(*sys.modules)"
    command = [sys.executable, "-c", code, "search", manual, "sessions"]
    words = set(subprocess.check_output(command, text=True).split())
    assert "**sessions**." in words
    assert words.isdisjoint({"pycurl", "turbohtml", "markdown_it", "bs4"})
