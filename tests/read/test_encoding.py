import codecs

import pytest
from hypothesis import given
from hypothesis import strategies as st

from webcrawler.read.encoding import choose_encoding, decode, parse_content_type

META = b"<meta charset=euc-kr>"


@pytest.mark.parametrize(
    ("body", "charset", "encoding"),
    [
        (codecs.BOM_UTF8 + META, "koi8-r", "utf-8"),
        ("\ufeff<p>".encode("utf-16-be"), "koi8-r", "utf-16be"),
        (META, "KOI8-R", "koi8-r"),
        (META, "nonsense", "euc-kr"),
        (b"x" * 5000 + META, None, "euc-kr"),
        (b"<!--" + META + b"-->\xc3\xa9", None, "utf-8"),
        (b"<script>'" + META + b"'</script>\xe9 ", None, "euc-kr"),
        (b"<script>'" + META + b"'</script><meta charset=gbk>", None, "gbk"),
        (b"x" * 5000 + b"<script>'" + META + b"'</script>\xe9 ", None, "windows-1252"),
        (b"<p>charset" + b"x" * 70_000 + b"\xc3\xa9", None, "utf-8"),
        (b"<p>charset \xc3\xa9" + b"x" * 70_000 + b"\xe9 ", None, "windows-1252"),
        (b"\xc3\xa9\xc3", None, "utf-8"),
        (b"<meta charset=iso-2022-kr>", None, "windows-1252"),
        (b"<META HTTP-EQUIV=Content-Type CONTENT='text/html; Charset=sjis'>", None, "shift_jis"),
        (b"<title>On charsets</title>" + META, None, "euc-kr"),
        (b"<!-- <title>x -->" + META, None, "euc-kr"),
        (b"<meta name='<title>x' charset=euc-kr id='</title>'>", None, "euc-kr"),
        (b"<meta charset=utf-16>", None, "utf-8"),
        (b"<?xml version='1.0' encoding='iso-8859-2'?>", None, "iso-8859-2"),
        (b"<meta", "latin1", "windows-1252"),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_the_order_of_evidence(body, charset, encoding):
    assert choose_encoding(body, charset) == encoding


@pytest.mark.parametrize(
    ("text", "codec"),
    [
        ("今天天气很好，我们去公园散步。", "gbk"),
        ("今天天氣很好，我們去公園散步。", "big5"),
        ("今日はとても良い天気ですね。", "shift_jis"),
        ("今日はとても良い天気ですね。", "euc_jp"),
        ("今日はとても良い天気ですね。", "iso2022_jp"),
        ("오늘은 날씨가 아주 좋습니다.", "euc_kr"),
        ("Сегодня очень хорошая погода.", "cp1251"),
        ("Dziękuję, może później pójdę na łąkę, jeśli będzie słońce.", "iso8859_2"),
        ("It costs £5 today.", "cp1252"),
        ("A naïve guess at 10°C ± 2 µm ··· next", "cp1252"),
        ("Le fichier est déjà là, près de la fenêtre du château.", "cp1252"),
    ],
)
def test_an_encoding_that_is_not_declared_is_told_by_its_letters(text, codec):
    body = f"<p>{text}</p>".encode(codec)
    assert decode(body, choose_encoding(body)) == f"<p>{text}</p>"


def test_a_letter_that_a_template_cut_in_two_does_not_spoil_undeclared_utf_8():
    body = "<p>Сегодня очень хорошая погода".encode()[:-1] + b"...</p>"
    assert choose_encoding(body) == "utf-8"
    assert choose_encoding(b"<p>Caf\xe9 cr\xe8me, \xc3\xa9</p>") == "windows-1252"


def test_the_xml_declaration_outranks_a_meta_only_in_xml():
    body = b"<?xml version='1.0' encoding='iso-8859-2'?>" + META
    assert (choose_encoding(body), choose_encoding(body, is_xml=True)) == ("euc-kr", "iso-8859-2")


def test_labels_mean_what_they_mean_in_a_browser():
    assert decode("€".encode("cp1252"), choose_encoding(b"", "iso-8859-1")) == "€"
    assert decode("𠀀".encode("gb18030"), choose_encoding(b"", "gb2312")) == "𠀀"


@pytest.mark.parametrize(
    ("header", "parsed"),
    [
        ('Text/HTML ; Charset="UTF-8"', ("text/html", "UTF-8")),
        ("text/plain, text/html; charset=gbk, */*", ("text/html", "gbk")),
        ("html", (None, None)),
    ],
)
def test_content_types(header, parsed):
    assert parse_content_type(header) == parsed


pieces = [
    b"<meta",
    b" charset",
    b"=",
    b"'",
    b">",
    b"<!--",
    b"\xff",
    b"iso-2022-kr",
    b"utf-7",
    b"big5",
]


@given(st.lists(st.sampled_from(pieces) | st.binary(max_size=3)), st.none() | st.text(max_size=8))
def test_any_bytes_become_text_that_can_be_written(parts, charset):
    body = b"".join(parts)
    text = decode(body, choose_encoding(body, charset))
    assert text.encode().decode() == text
