"""The names, signatures, options and flags of every release, as `released.json` records them."""

import inspect
import json
from operator import attrgetter
from pathlib import Path

import pytest

import webcrawler.testing
from webcrawler.cli.main import webcrawler as command
from webcrawler.config.options import Options

RELEASED = json.loads(Path(__file__).with_name("released.json").read_text())


def spelt_out(parameter):
    stars = "**" * (parameter.kind is parameter.VAR_KEYWORD)
    default = "" if parameter.default is parameter.empty else f"={parameter.default!r}"
    return f"{stars}{parameter.name}{default}".replace("<factory>", "None")


@pytest.mark.parametrize(("name", "released"), RELEASED["signatures"].items())
def test_a_released_call_still_fits(name, released):
    assert name.partition(".")[0] in [*webcrawler.__all__, "testing"]
    signature = inspect.signature(attrgetter(name)(webcrawler))
    now = [p for p in signature.parameters.values() if p.name != "self"]
    # A list or dict that is made for each call may as well be written as None.
    were = list(filter(None, released.replace("<factory>", "None").split(", ")))
    by_position = were[: were.index("*")] if "*" in were else were
    by_position = [text for text in by_position if not text.startswith("**")]
    assert [spelt_out(p) for p in now if p.kind is p.POSITIONAL_OR_KEYWORD][
        : len(by_position)
    ] == by_position
    assert set(were) - {"*"} <= set(map(spelt_out, now))
    assert all(spelt_out(p) in were for p in now if p.default is p.empty)


def test_released_options_keep_their_defaults():
    options = Options()
    assert {name: repr(getattr(options, name)) for name in RELEASED["options"]} == RELEASED[
        "options"
    ]
    assert options.user_agent.startswith("webcrawler/")


@pytest.mark.parametrize(("name", "flags"), RELEASED["flags"].items())
def test_released_flags_are_still_taken(name, flags):
    now = {flag for parameter in command.commands[name].params for flag in parameter.opts}
    assert set(flags.split()) <= now


def test_released_results_keep_their_attributes(serve):
    site = serve({"/": "<a href=/dead>x</a>"})
    result = webcrawler.check_site(site.url)
    assert (len(result.broken), result.unverified, result.new) == (1, [], result.broken)
    assert result.summary.pages == 2
    assert issubclass(webcrawler.CrawlError, Exception)


def test_a_released_page_keeps_what_it_works_out(serve):
    (page,) = webcrawler.crawl_site(serve({"/": "<h1>Tides</h1>"}).url)
    assert (page.soup.h1.text, page.markdown.strip()) == ("Tides", "# Tides")
    assert (page["url"], dict(page)) == (page.url, page.as_dict())
