import pytest

from webcrawler.model.vocabulary import phrases


@pytest.mark.parametrize(
    ("text", "is_outage"),
    [
        ("Site en maintenance", True),
        ("Garden maintenance", False),
        ("Tuin onderhoud", False),
        ("The website is temporarily unavailable", True),
        ("Heute: Serverwartungsarbeiten", True),
        ("Systemunderhåll pågår", True),
        ("ただいまメンテナンス中です", True),
        ("APP正在维护", True),
    ],
)
def test_a_phrase_starts_where_a_word_does(text, is_outage):
    assert bool(phrases("outage").search(text)) == is_outage
