"""Why a crawl with credentials skips a link, or follows it. The first rule that fits decides.

A *control* is a link that may change something. `URL_RULES` are the strongest, and also judge
redirects and assets. `LINK_RULES` read the page: `link_markup.py` says what a link looks like,
`neighbours.py` counts the page's links, and `placed.py` says how one stands to the records around
it. A link that no rule fits is followed. `crawl/controls.py` then applies the last three reasons,
which take more than one page.
"""

from collections.abc import Callable
from enum import StrEnum, auto
from typing import Generic, NamedTuple, TypeVar

from ..model import actions
from ..model.actions import address_of, is_token
from ..model.urls import origin_of
from ..read.html import HtmlDocument
from .link_markup import MOST_LINKS, LinkReader
from .neighbours import Neighbours
from .placed import Placed

Subject = TypeVar("Subject")
LONGEST_QUESTION = 400  # Characters, on a page that only asks to confirm.
# Not `csp-nonce`, or a search service's token, which static pages have too.
_TOKEN_FIELDS = "input[type=hidden i], meta:is([name*=srf i], [name*=request i], [name=_token])"


class Outcome(StrEnum):
    """From the weakest to the strongest, where one page has several links to a URL."""

    UNREMARKABLE = auto()
    DOUBT = auto()  # Skip it, until some link names it.
    FOLLOW = auto()
    SKIP = auto()  # Skip it, and the same link of every other record.


class Rule(NamedTuple, Generic[Subject]):
    outcome: Outcome
    reason: str  # What `--skipped` says.
    fits: Callable[[Subject], object]
    needs_session: bool = True  # If so, it does not apply behind a mere password or token.


UNREMARKABLE, DOUBT, FOLLOW, SKIP = Outcome
SIGNS_OUT, BACK_OFFICE = "it signs out", "it leads into a back office"

# A rule that ends in False needs no session. docs/logins.md has an example of each.
URL_RULES: tuple[Rule[str], ...] = (
    Rule(SKIP, SIGNS_OUT, actions.signs_out, needs_session=False),
    Rule(SKIP, "it carries an anti-forgery token", actions.has_token, needs_session=False),
    Rule(SKIP, "its URL spells an action", actions.spells_action, needs_session=False),
    Rule(SKIP, "it opens a record's editor", actions.edits_record, needs_session=False),
    Rule(SKIP, "it opens an editor or settings", actions.opens_tool),
    Rule(SKIP, "its URL has a verb beside a name", actions.has_verb_and_name),
    Rule(SKIP, BACK_OFFICE, actions.back_office_of),
)
LINK_RULES: tuple[Rule[Placed], ...] = (
    # What the link says of itself.
    Rule(DOUBT, "it asks first, or is sent by another method", Placed.sends_or_asks, False),
    Rule(DOUBT, SIGNS_OUT, Placed.signs_out, needs_session=False),
    Rule(DOUBT, "its label or icon names an action", Placed.names_action, needs_session=False),
    Rule(DOUBT, "its label or icon names an editor or settings", Placed.names_tool),
    Rule(DOUBT, "it is in the user's or the administrator's menu", Placed.is_in_personal_menu),
    Rule(DOUBT, "it switches a preference, or only comes back here", Placed.is_switch),
    Rule(FOLLOW, "it is a heading, a download, or known only to show", Placed.only_shows, False),
    Rule(FOLLOW, "it turns the page", Placed.turns_page, needs_session=False),
    # How it stands to a record.
    Rule(FOLLOW, "it is a chapter or a view of a record", Placed.is_part_of_record, False),
    Rule(SKIP, "its URL is a record's with something added", Placed.adds_to_record),
    Rule(DOUBT, "it is about a record, and is not its page", Placed.is_about_record),
    Rule(FOLLOW, "its label is its record's name", Placed.names_record, needs_session=False),
    Rule(FOLLOW, "it is the only way to its record", Placed.is_only_link, needs_session=False),
    Rule(DOUBT, "it repeats beside each record's own link", Placed.repeats_beside_record, False),
    Rule(FOLLOW, "it is an entry of this listing", Placed.is_entry_of_listing),
    Rule(DOUBT, "its label repeats, and so names nothing", Placed.is_repeated),
    # It has nothing to be compared with.
    Rule(FOLLOW, "it leads to a tag, an author or the like", Placed.is_topic),
    Rule(DOUBT, "its URL ends in a verb and a noun", Placed.has_verb_in_slug),
    Rule(DOUBT, "it is a lone icon or button", Placed.is_lone_control),
)
LIKE_A_CONTROL = "it is like a control on an earlier page"
ON_EACH_RECORD = "the same link is on another record's page"
FIRST_ACTED = "the first link like it only redirected back, or asked to confirm"


def extract_controls(document: HtmlDocument) -> None:
    """Whether there is a session may show only later, so the page is judged both ways."""
    reader = LinkReader(document)
    home = f"{origin_of(document.body.url)}/"
    page = Neighbours(document.body.url, reader)
    links = [Placed(link, page) for link in page.links if link.url not in (page.url, home)]
    controls: dict[str, object] = {
        "in_session": _judged(document, links, has_session=True),
        "captions": _by_url(links, Placed.caption),
        "labels": _by_url(links, Placed.label_pattern),
    }
    sign_outs = reader.sign_outs
    if not document.plan.has_session:
        controls["behind_password"] = _judged(document, links, has_session=False)
        # /auth/logout.html is not requested, but it may be a chapter and so shows no session.
        chapters = (x for x in page.links if x.is_listed and x.url.endswith(".html"))
        sign_outs = sign_outs - {x.element for x in chapters if len(x.address.segments) > 1}
    fields = (x.attr("name") or "" for x in document.dom.select(_TOKEN_FIELDS))
    # A token for a download, or for another site, is no sign of a session here.
    signed = (x for x in document.links if x.startswith(home) and actions.has_token(x))
    facts = document.facts
    facts.controls, facts.offers_sign_out = controls, bool(sign_outs)
    facts.has_token = any(map(is_token, fields)) or any(not address_of(x).is_file for x in signed)
    facts.only_confirms = _only_confirms(document)


def _judged(
    document: HtmlDocument, links: list[Placed], has_session: bool
) -> dict[str, tuple[str, str]]:
    """Return the outcome and the reason for each URL that a rule fits."""
    rules = [rule for rule in LINK_RULES if has_session or not rule.needs_session]
    strength = list(Outcome).index
    found: dict[str, tuple[Outcome, str]] = {}
    for placed in document.dom.budget.each(links):
        rule = next((rule for rule in rules if rule.fits(placed)), None)
        new = (rule.outcome, rule.reason) if rule else (UNREMARKABLE, "")
        old = found.setdefault(placed.link.url, new)
        found[placed.link.url] = max(old, new, key=lambda x: strength(x[0]))
    if len(document.written_links[0]) > MOST_LINKS:
        safe = {_family(url) for url in found}
        safe -= {_family(url) for url in found if found[url][0] in (DOUBT, SKIP)}
        unlike = (x for x in document.links if x not in found and _family(x) not in safe)
        found |= dict.fromkeys(unlike, (DOUBT, "it is unlike a very long page's first links"))
    return {
        url: (outcome.value, reason if outcome is not FOLLOW else "")
        for url, (outcome, reason) in found.items()
        if outcome is not UNREMARKABLE
    }


def _by_url(links: list[Placed], key: Callable[[Placed], str | None]) -> dict[str, str]:
    """A URL has no key if any link to it has none, such as the one with its record's name."""
    keys = [(placed.link.url, key(placed)) for placed in links]
    named = {url for url, value in keys if value is None}
    return {url: value for url, value in keys if value and url not in named}


def _family(url: str) -> str:
    """Return a URL without its ids, or else its folder."""
    address = address_of(url)
    return address.shape if address.ids else url.rstrip("/").rpartition("/")[0]


def _only_confirms(document: HtmlDocument) -> bool:
    """Whether the page is a question or a bare heading, and a form with nothing to fill in."""
    regions = document.regions
    forms = regions.own("form[method=post i]")
    fields = "select, textarea, input:not([type=hidden i], [type=submit i], [type=checkbox i])"
    if len(forms) != 1 or forms[0].select_one(fields) or len(regions.own_text) > LONGEST_QUESTION:
        return False
    if not forms[0].select_one("button, [type=submit i]"):
        return False
    bare = "".join(x.text for x in (*forms, *regions.own("h1, h2")))
    is_bare = all(piece in " ".join(bare.split()) for piece in regions.own_texts)
    return not regions.own("img") and (is_bare or any(x in regions.own_text for x in "?？؟"))
