import sys

import pytest

from webcrawler.cli import answers
from webcrawler.cli.excerpt import LENGTH, excerpt
from webcrawler.store.passages import Hit

FILLER = "Sand lies on a wide shore. " * 30


@pytest.mark.parametrize(
    ("markdown", "query", "shown"),
    [
        ("## Care\n\nIt **dumps** [it](http://h/dump).", "dumping", "It <dumps> it."),
        (
            "Use `pg_stat_activity`, count(*)",
            "pg_stat_activity",
            "Use <pg_stat_activity>, count(*)",
        ),
        ("Кротов отпугивает шум", "как отпугнуть крота", "<Кротов> <отпугивает> шум"),
        ("東京都でバックアップを取る", "バックアップ 東京", "<東京>都で<バックアップ>を取る"),
        ("ฉันชอบกินข้าวผัดที่ร้านนี้", "ข้าวผัด", "ฉันชอบกิน<ข้าวผัด>ที่ร้านนี้"),
        ("Found by its title.\x1b[2J", "kelp", "Found by its title.\ufffd[2J"),
        ("# Only a heading", "heading", ""),
    ],
)
def test_the_words_that_matched_are_marked(markdown, query, shown):
    assert excerpt(markdown, query, "<", ">") == shown


def test_it_shows_the_stretch_with_the_most_words_and_cuts_between_words():
    shown = excerpt(f"Kelp. {FILLER}Eels hide in kelp. {FILLER}", "kelp eels", "<", ">")
    assert "<Eels> hide in <kelp>." in shown
    assert len(shown) < LENGTH + 10
    assert set(shown.replace(".", "").split()) == {
        *FILLER.replace(".", "").split(),
        *("…", "<Eels>", "hide", "in", "<kelp>"),
    }


def test_a_terminal_gets_bold_words_in_lines_that_fit(monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "40")
    monkeypatch.delenv("NO_COLOR", raising=False)
    text = answers._passage(Hit("http://h/", "Shore", [], f"{FILLER}Kelp."), "kelp")
    assert "\x1b[1mKelp\x1b[0m." in text
    assert max(map(len, text.splitlines())) <= 40
