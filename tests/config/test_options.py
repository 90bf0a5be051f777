import re

import pytest

from webcrawler import crawl_site
from webcrawler.config.checks import FieldRule
from webcrawler.config.keywords import CrawlOptions, FetchOptions, ImageOptions
from webcrawler.config.options import FETCH_OPTIONS, IMAGE_OPTIONS, OPTIONS, Options


@pytest.mark.parametrize(
    "options",
    [
        {"max_workers": 0},
        {"per_host": True},
        {"max_depth": -1},
        {"timeout": float("nan")},
        {"delay": -1},
        {"max_size": "lots"},
        {"max_size": 0},
        {"scope": "world"},
        {"dedupe": "none"},
        {"include": "("},
        {"exclude": [b"bytes"]},
        {"headers": ["no colon"]},
        {"headers": {"X": "two\r\nLines: yes"}},
        {"headers": {"Bad name": "x"}},
        {"user_agent": "a\nb"},
        {"fields": ["a=h1", "a[]=h2"]},
        {"fields": {"a": "p["}},
        {"fields": ["a=p::text"]},
        {"fields": ["h1"]},
        {"extras": ["all"]},
        {"main": ">>"},
        {"auth": "user:password"},
        {"sitemaps": "yes"},
        {"refresh": True},
        {"wait_for": "p"},
        {"cluster": "tcp://127.0.0.1:1", "processes": 2},
        {"proxy": "ftp://127.0.0.1:1"},
        {"ca_bundle": "/no/such/file"},
        {"cookies": "/no/such/file"},
        {"follow": "a["},
        {"follow": 3},
        {"item": ".card"},
        {"items": "a.csv"},
        {"items": "a.xlsx", "item": "p", "fields": "a=b"},
        {"session": {}},
        {"cookies": {"a": 1}},
        {"cookies": {"a": "two\r\nLines: yes"}},
        {"seeds_file": "/no/such/file"},
    ],
)
def test_a_bad_option_is_refused_at_the_call_and_by_name(options):
    with pytest.raises(ValueError, match=f"^{next(iter(options))} "):
        crawl_site("http://127.0.0.1:1/", **options)


def test_a_bad_header_is_not_repeated_in_the_error():
    with pytest.raises(ValueError, match="headers") as error:
        Options(headers=["Authorization Bearer hunter2"])
    assert "hunter2" not in str(error.value)


@pytest.mark.parametrize(
    ("text", "size"), [("32MB", 32 << 20), ("1.5 kb", 1536), ("2GiB", 2 << 30), ("70", 70), (9, 9)]
)
def test_sizes(text, size):
    assert Options(max_size=text).max_size == size


def test_repeatable_options_take_one_value_or_several():
    assert Options(include="ab").include == Options(include=[re.compile("ab")]).include
    assert Options(headers="A: b: c").headers == Options(headers={"A": "b: c"}).headers


def test_field_rules():
    rules = ["name=h1", "price=.price@data-value", "tags[]=.tag", 'mail=a[href="mailto:a@b"]']
    assert Options(fields=rules).fields == (
        FieldRule("name", "h1", None, False),
        FieldRule("price", ".price", "data-value", False),
        FieldRule("tags", ".tag", None, True),
        FieldRule("mail", 'a[href="mailto:a@b"]', None, False),
    )


def test_the_typed_keywords_are_up_to_date():
    assert FetchOptions.__optional_keys__ == set(FETCH_OPTIONS)
    assert ImageOptions.__optional_keys__ == set(IMAGE_OPTIONS)
    assert CrawlOptions.__optional_keys__ == set(OPTIONS)


@pytest.mark.parametrize("name", ["X-Monkey", "X-Author", "X-Keyboard", "Accept-Language"])
def test_an_ordinary_header_is_no_login(serve, name):
    site = serve({"/": "<a href=/posts/1/delete>Delete</a>"})
    assert site.local(crawl_site(site.url, headers={name: "1"})) == ["/", "/posts/1/delete"]


@pytest.mark.parametrize(
    "name", ["Authorization", "X-API-Key", "apikey", "X-MyKey", "Cookie", "X-AuthToken", "X-JWT"]
)
def test_a_header_that_carries_a_secret_is_a_login(name):
    assert Options(headers={name: "1"}).has_credentials
