"""Links that switch the language, the theme or a view's style, which a site may remember."""

from collections import Counter
from urllib.parse import unquote

from ..model.actions import Address, address_of, is_paging, only_shows
from ..model.urls import origin_of, path_of
from ..model.vocabulary import has_term, is_term, only_terms, words_of
from .link_markup import Link

_MOST_CHOICES = 3  # Of a switch. A parameter with more values selects records.


class Switches:
    """Those of the page at `url`."""

    def __init__(self, url: str, links: list[Link]) -> None:
        self._address = own = address_of(url)
        self._spellings = {unquote(url), unquote(url).removeprefix(origin_of(url))}
        views = [link.address for link in links if _script(link.address) == _script(own)]
        choices = {pair for view in views for pair in view.query.items()}
        self._choices = Counter(name for name, _ in choices)
        is_script = "." in path_of(url) or not own.segments
        self._is_router = is_script and len(views) * 2 > len(links)  # As in index.php?page=about.

    def returns(self, link: Link) -> bool:
        """Return whether a link says to come back to this page, as one that only acts does."""
        return not link.is_heading and not self._spellings.isdisjoint(self._changed(link).values())

    def holds(self, link: Link) -> bool:
        address, changed = link.address, self._changed(link)
        if _script(address) == _script(self._address) and address.ids >= self._address.ids:
            return bool(changed) and all(map(self._is_switch, changed.items()))
        # Such as /language/de and /set-theme?to=dark.
        steps = address.segments[-2:]
        is_language = is_term(link.words, "languages")
        return any(
            (is_language or has_term(words_of(name), "preferences"))
            and ((len(value) == 2 and value.isalpha()) or _is_preference(value))
            for name, value in zip(steps, [*steps[1:], *changed.values()], strict=False)
        )

    def _changed(self, link: Link) -> dict[str, str]:
        query = link.address.query.items()
        return {name: x for name, x in query if x and self._address.query.get(name) != x}

    def _is_switch(self, parameter: tuple[str, str]) -> bool:
        """A parameter that a link adds to its own page is a switch, unless it selects records."""
        name, value = parameter
        if has_term(words_of(name), "preferences", "orderings") or _is_preference(value):
            return True
        selects = is_term(words_of(name), "topics") or is_paging(name) or name == "id"
        selects |= only_shows(words_of(value)) or (value.isdigit() and value not in ("0", "1"))
        selects |= self._choices[name] > _MOST_CHOICES or (len(value) == 1 and value.isupper())
        return not (selects or self._is_router or name in self._address.query)


def _script(address: Address) -> tuple[str, ...]:
    """Return a path, in which /a/index.php is the same as /a/."""
    return address.segments[:-1] if address.segments[-1:] == ("index",) else address.segments


def _is_preference(value: str) -> bool:
    return only_terms(words_of(value), "preference_values")
