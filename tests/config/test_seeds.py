import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import write_files
from webcrawler.config.seeds import gather_seeds, parse_seed_list, read_seeds_file
from webcrawler.model.urls import parse_seed

A, B = "https://a.test/", "https://b.test/x"


@pytest.mark.parametrize(
    "text",
    [
        f"{A}\n{B}",
        f"# Mine\r\n\r\n  a.test \r\n{B}  # the second\r\n",
        f"url\r{A}\r{B}\r",
        f'Sites to crawl\n\nName,URL,Notes\nOne,{A},"x, y"\n,,\nTwo,b.test/x,"two\nlines"\n',
        "Export;;\nName;Website;Price\nA.Corp;a.test;1,50\nB.Corp;b.test/x;3.5\n",
        f"1\t{A}\n2\t{B}\n",
        f"{A},Home\n{B},About\n",
        f'"{A}"\n"{B}"\n',
        f"sep=;\nurl;title\n{A};Home\n{B};About\n",
        f"#,url\n1,{A}\n2,{B}\n",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_lists_as_people_save_them(tmp_path, text, encoding):
    (path := tmp_path / "seeds").write_bytes(text.encode(encoding))
    assert list(map(parse_seed, read_seeds_file(str(path)))) == [A, B]


def test_separators_inside_the_urls_of_a_plain_list_are_kept():
    for urls in (
        [f"{A}a,b", B],
        [f"{A}?at=1,2", f"{B}?at=3,4"],
        [f"{A}p;v=1"],
        [f"{A}p/1,2", f"{A}p/3,4"],
    ):
        assert parse_seed_list("\n".join(urls)) == urls


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{A}\n\n# c\nnot a url\n", "line 4: 'not a url'"),
        (f"htp://a.test\n{B}", "line 1: 'htp://a.test'"),
        (f"name,url\nOne,{A}\nTwo,ftp://b.test\n", "line 3: 'ftp://b.test'"),
        (f"{A}\nftp://me:hunter2@b.test", "line 2: 'ftp://b.test'"),
        ("url\n", "no URL"),
        ("PK\x03\x04\0\0", "not a text file"),
    ],
)
def test_a_bad_line_is_named(tmp_path, text, message):
    (path := tmp_path / "seeds").write_text(text)
    with pytest.raises(ValueError, match=message):
        read_seeds_file(str(path))


@given(st.lists(st.sampled_from([A, "b.test", *',;\t\n\r"# é', "url"])).map("".join))
def test_any_text_gives_urls_or_a_value_error(text):
    try:
        urls = parse_seed_list(text)
    except ValueError as error:
        assert "line" in str(error) or "no URL" in str(error)
    else:
        assert urls
        assert all(parse_seed(url).startswith("https://") for url in urls)


def test_a_mirrors_folder_does_not_hide_its_host(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_files(tmp_path, {"a.test/b.html": "", "localhost/b.html": ""})
    seeds = ["a.test", "a.test/b.html", "localhost"]
    assert list(gather_seeds(seeds, None).values()) == seeds
