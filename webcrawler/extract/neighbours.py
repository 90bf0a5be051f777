"""What a page's links show only together: repeated labels, menus of commands, and switches.

A *switch* sets the language, the theme or a view's style, which a site may remember.
"""

from collections import Counter, defaultdict
from itertools import islice
from urllib.parse import unquote

from ..model.actions import Address, Outline, acts, address_of, is_paging, only_shows, opens_tool
from ..model.urls import origin_of, path_of
from ..model.vocabulary import has_term, is_term, only_terms, words_of
from .link_markup import MOST_LINKS, Link, LinkReader

_MOST_CHOICES = 3  # Of a switch. A parameter with more values selects records.


class Neighbours:
    """The links of the page at `url`, counted in the ways that the rules ask about."""

    def __init__(self, url: str, reader: LinkReader) -> None:
        self.url, self.address, self.reader = url, address_of(url), reader
        self.links = list(islice(reader.links(), MOST_LINKS))
        self.urls_by_label: defaultdict[tuple[str, Outline], set[str]] = defaultdict(set)
        self.children: defaultdict[tuple[str, ...], set[str]] = defaultdict(set)
        self.ids_by_outline: defaultdict[Outline, set[frozenset[str]]] = defaultdict(set)
        labels: defaultdict[str, dict[str, str]] = defaultdict(dict)
        for link in reader.each(self.links):
            # "Discard Smith" beside "Smith" repeats from row to row, as a plain "Discard" does.
            for name in self.links[max(0, link.number - 4) : link.number]:
                if link.address.is_record and name.address.ids == link.address.ids:
                    link.label = link.label.replace(name.label, "").strip() or link.label
            self.urls_by_label[link.label, link.address.outline].add(link.url)
            self.children[link.address.segments[:-1]].add(link.url)
            self.ids_by_outline[link.address.outline].add(link.address.ids)
            if not link.is_icon:
                labels[link.address.shape].setdefault(link.url, link.label)
        # How many different labels a shape has, if its URLs mostly have labels of their own.
        self.names_of_shape = {
            shape: count
            for shape, by_url in labels.items()
            if (count := len(set(by_url.values()))) > max(1, len(by_url) / 2)
        }
        self.groups_with_self = {link.group for link in self.links if link.url == url}
        self.toolbars = {link.group for link in self.links if link.sends_or_asks}
        self.account_menus = {link.group for link in self.links if link.signs_out}
        in_menus = reader.each([link for link in self.links if link.region.dropdown])
        commands = Counter(x.region.dropdown for x in in_menus if acts(x.url) or opens_tool(x.url))
        sizes = Counter(link.region.dropdown for link in self.links)
        self.command_menus = {menu for menu in commands if commands[menu] * 2 >= sizes[menu]}
        self.command_menus |= {reader.region(x).dropdown for x in reader.sign_outs} - {None}

        self._spellings = {unquote(url), unquote(url).removeprefix(origin_of(url))}
        views = [x.address for x in self.links if _script(x.address) == _script(self.address)]
        choices = {pair for view in views for pair in view.query.items()}
        self._choices = Counter(name for name, _ in choices)
        is_script = "." in path_of(url) or not self.address.segments
        # As in index.php?page=about.
        self._is_router = is_script and len(views) * 2 > len(self.links)

    def is_repeated(self, link: Link) -> bool:
        """Return whether a label leads to several places, and so names none of them."""
        address = link.address
        places = len(self.urls_by_label[link.label, address.outline])
        has_object = len(address.parts) > 1 or address.ids or address.query
        if places < 2 or not has_object:
            return False
        if link.is_icon or link.is_tool:
            return True
        has_slug = places == 2 and not set(link.words).isdisjoint(words_of(address.parts[-1]))
        is_namesake = not address.is_record and (link.region.is_navigation or has_slug)
        return bool(link.label) and not is_namesake

    def leads_back(self, link: Link) -> bool:
        """Return whether a link says to come back to this page, as one that only acts does."""
        return not link.is_heading and not self._spellings.isdisjoint(self._changed(link).values())

    def is_switch(self, link: Link) -> bool:
        address, changed = link.address, self._changed(link)
        if _script(address) == _script(self.address) and address.ids >= self.address.ids:
            return bool(changed) and all(map(self._is_setting, changed.items()))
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
        return {name: x for name, x in query if x and self.address.query.get(name) != x}

    def _is_setting(self, parameter: tuple[str, str]) -> bool:
        """A parameter that a link adds to its own page is a switch, unless it selects records."""
        name, value = parameter
        if has_term(words_of(name), "preferences", "orderings") or _is_preference(value):
            return True
        selects = is_term(words_of(name), "topics") or is_paging(name) or name == "id"
        selects |= only_shows(words_of(value)) or (value.isdigit() and value not in ("0", "1"))
        selects |= self._choices[name] > _MOST_CHOICES or (len(value) == 1 and value.isupper())
        return not (selects or self._is_router or name in self.address.query)


def _script(address: Address) -> tuple[str, ...]:
    """Return a path, in which /a/index.php is the same as /a/."""
    return address.segments[:-1] if address.segments[-1:] == ("index",) else address.segments


def _is_preference(value: str) -> bool:
    return only_terms(words_of(value), "preference_values")
