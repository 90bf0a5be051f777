"""What a URL alone says about whether requesting it may change something.

The table in `extract/controls.py` says what follows from it.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote

from .urls import origin_of, path_of
from .vocabulary import Words, has_term, is_term, only_terms, words_of

_TOKEN = re.compile(r".*(csrf|xsrf|nonce|token).*|sesskey|sectok|form(key|hash)|(mypost|f)key")
_PAGING_TOKEN = re.compile(r".*(page|paging|pagination|next|prev|continu|cursor|skip|resum).*")
_SCRIPT = re.compile(r"\.(php\d?|aspx?|ashx|jspa?|jsf|do|action|cgi|pl|cfm|p?html?)$", re.I)
# /pages/logout.php is no title.
_PROGRAM = re.compile(r"\.(php|aspx?|jsp|cgi|cfm)$", re.IGNORECASE)
_FILE = re.compile(r"\.[a-z][a-z0-9]{1,4}$")
# In a URL with an id, these endings belong to a route: /posts/5/delete.json, /del.py?id=5.
_HANDLER = re.compile(r"\.(json|xml)($|\?)|\.(py|rb|dll|exe)\?")
_ASSET = re.compile(r"\.(css|m?js|png|jpe?g|gif|svg|webp|avif|ico|woff2?|ttf|pdf|mp[34])$", re.I)
_YEAR = re.compile(r"(19|20)\d\d")
_ARTICLE = re.compile(r"\.html?$|\.php/[A-Z][^/:]*$")  # A static page, or a wiki's title.
_DATE = re.compile(r"/(19|20)\d\d(/\d\d?){1,2}(?=/|$)")
_ID = re.compile(r"(?=[a-f-]*\d)[0-9a-f-]{12,}|(?=[a-z]*\d)[0-9a-z]{16,}|\d+", re.IGNORECASE)
_LONGEST_PART = 200

Outline = tuple[bool | str, ...]  # Where a URL has ids, and the names of its parameters.


class Address(NamedTuple):
    """A URL taken apart, to be compared with others."""

    segments: tuple[str, ...]  # Of the path, without endings such as `.php`.
    query: dict[str, str]
    ids: frozenset[str]  # Its numbers and hashes, but for dates, pages and preferences.
    words: frozenset[str]
    shape: str  # The URL with `#` for each number or hash.
    parts: tuple[str, ...]  # Its segments, and the values in its query.
    outline: Outline
    is_record: bool  # It has a sure id. The numbers in /v2/, /chapter-1/ and /2024/ may be none.

    @property
    def is_asset(self) -> bool:
        return any(map(_ASSET.search, self.segments[-1:]))

    @property
    def is_file(self) -> bool:
        return any(map(_FILE.search, self.segments[-1:]))


class _Step(NamedTuple):
    words: Words
    has_object: bool  # An id or a query comes after it.
    is_final: bool  # It is the last, or marked as a command: /_new/main.
    is_document: bool  # Such as /delete.html.
    follows_id: bool


@lru_cache(maxsize=4096)
def address_of(url: str) -> Address:
    path = unquote(path_of(url))
    segments = tuple(_SCRIPT.sub("", x)[:_LONGEST_PART] for x in path.split("/") if x)
    pairs = parse_qsl(url.partition("?")[2], keep_blank_values=True, errors="replace")
    query = {name[:_LONGEST_PART]: value[:_LONGEST_PART] for name, value in pairs}
    undated = _DATE.sub("", "/" + "/".join(segments)).split("/")
    named = [*zip(["", *undated], undated, strict=False), *query.items()]
    values = [value for name, value in named if name == "p" or not _is_view_parameter(name)]
    ids = frozenset(number for value in values for number in _ID.findall(value))
    masked = [_ID.sub("#", x) for x in (*segments, *(f"{k}={v}" for k, v in query.items()))]
    words = frozenset(word for part in masked for word in words_of(part))
    shape, parts = "/".join([origin_of(url), *masked]), (*segments, *query.values())
    outline: Outline = (*(part in ids for part in parts), *query)
    is_record = any(part in ids and not _YEAR.fullmatch(part) for part in parts)
    return Address(segments, query, ids, words, shape, parts, outline, is_record)


def shape_of(url: str) -> str:
    """Return what a control's URL has in common with that of the same control of other records."""
    address = address_of(url)
    return address.shape if address.ids else url


def is_paging(name: str) -> bool:
    return is_term(words_of(name), "paging", "page_parameters")


def _is_view_parameter(name: str) -> bool:
    return is_term(words_of(name), "paging", "page_parameters", "preferences", "orderings")


def is_token(name: str) -> bool:
    """Return whether a parameter or header is named like an anti-forgery token."""
    name = "".join(words_of(name[:_LONGEST_PART]))
    return bool(_TOKEN.fullmatch(name)) and not _PAGING_TOKEN.fullmatch(name)


def acts(url: str) -> bool:
    """Return whether a URL spells out an action, or carries a token for one."""
    return signs_out(url) or has_token(url) or spells_action(url)


def has_token(url: str) -> bool:
    return "?" in url and any(map(is_token, address_of(url).query))


def spells_action(url: str) -> bool:
    address = address_of(url)
    for name, value in address.query.items():
        words = words_of(name)
        is_method = words == ("method",) and value.lower() in ("post", "put", "patch")
        if is_method or _is_command(words, "verbs") or (_is_verb(words) and value in address.ids):
            return True
    if any(has_term(action, "verbs", "ambiguous_verbs") for action in actions_of(url)):
        return True
    steps = [step for step in _route(url) if not step.is_document]
    # In /mod/assign/view.php, the script says what is done and the folders only say where.
    is_view = _PROGRAM.search(path_of(url)) and steps and is_term(steps[-1].words, "shows")
    # A verb that also names pages needs something to work on: /posts/5/like, /account/close.
    for before, step in zip([(), *(x.words for x in steps)], steps, strict=False):
        is_noun = not _is_verb(step.words) and (is_view or not before or _holds_names(before))
        is_of_record = step.follows_id or (step.has_object and not is_noun)
        is_verb = is_term(step.words, "ambiguous_verbs") and is_of_record
        if is_verb or is_order(step.words) or is_order((*step.words, *before[-1:])):
            return True
    return _commands(url, "verbs")


def has_verb_and_name(url: str) -> bool:
    """Return whether a verb is beside what may be a name: /users/kim/block, /follow/kim."""
    steps = [step for step in _route(url) if not step.is_document]
    *_, before, last = (), (), *(step.words for step in steps)
    if is_term(last, "verbs_for_belongings") and steps[-1].follows_id:  # /messages/5/archive
        return address_of(url).is_record
    is_deep = sum(len(x) > 2 for x in address_of(url).segments) > 2  # Not counting /en/.
    return _is_verb(before) or (is_deep and is_term(last, "ambiguous_verbs"))


def has_verb_in_slug(url: str) -> bool:
    """Return whether a URL ends in a verb with a word or two, as /remove-avatar does."""
    slugs = (x.words for x in _route(url) if x.is_final and not (x.is_document or x.follows_id))
    return any(has_term(x[:1], "verbs") or has_term(x[-1:], "verbs") for x in slugs if len(x) < 4)


def is_order(words: Words) -> bool:
    """Return whether the words are a verb and something of the user's, as "close my account" is."""
    verbs = "verbs", "ambiguous_verbs", "verbs_for_belongings"
    is_about_belonging = has_term(words, "belongings") and has_term(words, *verbs)
    return len(words) > 1 and is_about_belonging and only_terms(words, "belongings", *verbs)


def is_download(url: str) -> bool:
    address = address_of(url)
    return address.is_file and any(only_shows(words_of(x)) for x in address.segments[:-1])


def signs_out(url: str) -> bool:
    names = map(words_of, address_of(url).query)
    steps = (step.words for step in _route(url))
    return any(
        is_term(words[start:], "sign_out")
        for words in (*names, *actions_of(url), *steps)
        for start in (0, 1)  # As in `UserLogout`.
    )


def edits_record(url: str) -> bool:
    """Return whether a URL opens the editor of what it names: /posts/5/edit, ?id=Soil&do=edit."""
    has_object = address_of(url).is_record and not is_reading_matter(url)
    is_asked = any(has_term(words, "editors") for words in actions_of(url))
    return is_asked or (has_object and _commands(url, "editors") and not back_office_of(url))


def opens_tool(url: str) -> bool:
    """Return whether a URL is that of an editor or of settings. Opening one can take a lock."""
    if address_of(url).is_asset:
        return False
    if any(has_term(words, "editors", "creators", "settings") for words in actions_of(url)):
        return True
    if back_office_of(url):  # It has no articles, so a word means what it says: theme-editor.php.
        lists = "editors", "creators", "settings", "verbs", "ambiguous_verbs", "maintenance"
        if any(has_term(step.words, *lists) for step in _route(url)):
            return True
    namespaces = (x.partition(":")[0] for x in address_of(url).segments[:-1] if ":" in x)
    if any(is_term(words_of(name), "special_namespaces") for name in namespaces):
        return True  # A wiki's tool, with what it is to work on: /Special:Move/Soil.
    ends = (step.words for step in _route(url) if step.is_final and not step.is_document)
    return _commands(url, "editors", "settings") or any(is_term(x, "creators") for x in ends)


def back_office_of(url: str) -> str | None:
    """Return the name of the administrators' area that a URL lies in, if it does."""
    steps = () if address_of(url).is_asset else _route(url)
    for words in (*(x.words for x in steps if not x.is_document), *actions_of(url)):
        if is_term(words, "back_office"):
            return f"{origin_of(url)} {''.join(words)}"
    return None


def is_reading_matter(url: str) -> bool:
    """Return whether a URL ends in a title, so that its words are a subject and no command."""
    address, path = address_of(url), path_of(url)
    folders = list(map(words_of, address.segments[:-1]))
    is_title = any(is_term(x, "reading") for x in folders[-1:]) and not _PROGRAM.search(path)
    is_title |= bool(_ARTICLE.search(path))
    is_in_manual = any(is_term(folder, "manuals") for folder in folders)
    is_in_manual = is_in_manual and not any(map(_is_marked_command, address.segments))
    return bool(is_title or is_in_manual) and all(map(is_paging, address.query))


def actions_of(url: str) -> list[Words]:
    """Return the values of parameters such as `action` and `do`."""
    query = address_of(url).query.items()
    return [words_of(v) for k, v in query if v and is_term(words_of(k), "action_parameters")]


def only_shows(words: Words) -> bool:
    return only_terms(words, "shows", "paging", "manuals")


def _route(url: str) -> Iterator[_Step]:
    """Yield the steps of a URL's path, but for those that are a title or a file's name."""
    address = address_of(url)
    steps = list(address.segments)
    if steps and _FILE.search(steps[-1]):
        is_handler = address.is_record and _HANDLER.search(url)
        steps[-1] = _FILE.sub("", steps[-1]) if is_handler else ""
    for name, route in address.query.items():  # A router's parameter holds a path, or one step.
        is_path = name in ("title", "route", "r", "page", "q") and re.search("[:/]", route)
        if is_path or (route[:1].islower() and is_term((name,), "routers")):
            steps += route.split("/")
    has_query = not all(map(is_paging, address.query))
    is_script = _PROGRAM.search(path_of(url)) or not all(map(_is_view_parameter, address.query))
    last_id = max((n for n, step in enumerate(steps, 1) if step in address.ids), default=0)
    above: Words = ()
    for number, step in enumerate(steps, 1):
        namespace, _, name = step.rpartition(":")
        has_object, is_last = has_query or number < last_id, number == len(steps)
        is_name = not has_object or (len(words_of(name)) > 1 and not has_query)
        is_name &= not (is_last and _PROGRAM.search(path_of(url)))
        # /posts/new is a route. So is /projects/garden/wiki/destroy, whose verb has an object.
        routes = ("creators", "editors", "verbs") if number > 3 or not is_last else ("creators",)
        is_name &= _holds_names(above) or not (name.islower() and is_term((name,), *routes))
        if not (is_term(above, "reading") and is_name) or namespace or name == "wp-admin":
            is_document = is_last and not has_query and bool(_ARTICLE.search(path_of(url)))
            is_final = is_last or name.startswith("_")
            is_document &= not last_id
            follows_id = number > 1 and steps[number - 2] in address.ids
            yield _Step(words_of(name), has_object, is_final, is_document, follows_id)
        above = words_of(step)
        goes_on = (address.is_record and has_object) or (is_script and number == len(steps) - 1)
        goes_on = goes_on or any(map(_is_marked_command, steps[number : number + 1]))
        if is_term(above, "manuals") and not goes_on:  # /src/signout.php is no chapter.
            return


def _is_marked_command(step: str) -> bool:
    """A repository named `docs` has /docs/_new/main. Sphinx's /docs/_modules/ is no command."""
    return step.startswith("_") and is_term(words_of(step), "creators", "editors", "verbs")


def _is_verb(words: Words) -> bool:
    return is_term(words, "ambiguous_verbs") and not is_term(words, "also_nouns")


def _holds_names(folder: Words) -> bool:
    """Return whether any word may follow a folder as a name, as in /tag/delete."""
    return is_term(folder, "reading") and is_term(folder, "topics")


def _commands(url: str, *lists: str) -> bool:
    """Return whether a step is a verb, or a verb and a noun before an id: /delete-post/5."""
    return any(
        _is_command(step.words, *lists) if step.has_object else is_term(step.words, *lists)
        for step in _route(url)
        if not step.is_document
    )


def _is_command(words: Words, *lists: str) -> bool:
    return is_term(words, *lists) or (len(words) == 2 and has_term(words, *lists))
