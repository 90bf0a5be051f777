"""How each link stands to its page, and to the records that are linked around it.

A *record* is a post, a customer or the like. A control is about a record without being its page.
The methods of `Placed` are the tests that the table in `controls.py` names.
"""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from zlib import crc32

from turbohtml import Element

from ..model import actions
from ..model.actions import Address, is_paging, is_reading_matter, only_shows
from ..model.records import added_words, adds_code, extends, is_topic, shares_id, shares_slug
from ..model.vocabulary import has_term, is_term, only_terms, words_of
from .link_markup import LONGEST_COMMAND, Link
from .neighbours import Neighbours

_MOST_TABS = 5  # More pages directly under one are its table of contents. A record has twice that.
_NEIGHBOURS = 10  # How many links before or after one may be of the same record.
_TOOLS = ("editors", "creators", "settings", "back_office")
_FILE = re.compile(
    r"^[^?]*\.(pdf|txt|log|docx?|xlsx?|pptx?|od[tsp]|epub|jpe?g|png|mp[34]"
    r"|zip|t?gz|xz|bz2|whl|jar|deb|rpm|dmg|msi|apk|iso|sha\d+|md5|asc|sig)$"
)
# A folder's index, a report, or a chapter of one version of a manual: /2.1/notes/.
_STATIC_PAGE = re.compile(r"(/index\.html?|\.xml)$|/(v\d+|v?\d+(\.\d+)+)/[^/?]+(/|\.html?)$")


class Placed:
    """A link among its neighbours."""

    def __init__(self, link: Link, page: Neighbours) -> None:
        self.link, self._page, self._address = link, page, link.address
        self._is_short = link.is_icon or len(link.words) <= LONGEST_COMMAND
        self._names = page.names_of_shape.get(link.address.shape, 0)

    def sends_or_asks(self) -> bool:
        return self.link.sends_or_asks

    def signs_out(self) -> bool:
        return self.link.signs_out

    def names_action(self) -> bool:
        link = self.link
        is_verb = bool(self._address.ids) and is_term(link.words, "ambiguous_verbs")
        is_verb |= len(link.words) <= LONGEST_COMMAND and actions.is_order(link.words)
        return self._says("verbs", or_else=is_verb) or self._is_marked("action_names")

    def names_tool(self) -> bool:
        link = self.link
        # "Account settings", beside "Sign out".
        is_own = self._is_short and link.group in self._page.account_menus
        is_own = is_own and has_term(link.words, "editors", "settings", "back_office")
        is_marked = link.is_icon and has_term(link.names, "control_icons")
        is_marked |= link.element.attr("accesskey") == "e"
        is_named = self._says(*_TOOLS, or_else=is_own or self._offers_to_create())
        return is_marked or is_named or self._is_marked("control_names")

    def is_in_personal_menu(self) -> bool:
        region, page = self.link.region, self._page
        is_for_admin = region.is_admin_menu and not actions.back_office_of(page.url)
        is_among_commands = region.dropdown in page.command_menus and not self.link.shows
        return is_for_admin or region.is_own_menu or is_among_commands

    def is_switch(self) -> bool:
        link, page = self.link, self._page
        return page.is_switch(link) or (page.leads_back(link) and not self._names)

    def only_shows(self) -> bool:
        link, end = self.link, self._address.segments[-1:]
        # Of /get/plan.pdf and /discard/plan.pdf, either may be a control.
        twins = (x for x in self._near if x.url != link.url and x.address.ids == link.address.ids)
        is_file = _FILE.search(link.url) and not any(x.address.segments[-1:] == end for x in twins)
        return bool(link.shows or link.is_heading or is_file or actions.is_download(link.url))

    def turns_page(self) -> bool:
        """The link leads to the next page, or to another record like this one."""
        link, address, own = self.link, self._address, self._page.address
        if self._ends_in_word and self.adds_to_record():
            return False
        if address.shape == own.shape:
            return True
        is_view = address.segments == own.segments
        changed = {name for name, _ in address.query.items() - own.query.items()}
        if is_view and changed and all(map(is_paging, changed)):
            return True
        is_in_table = link.region.row is not None and link.region.row.tag == "tr"
        places = len(self._page.urls_by_label[link.label, address.outline])
        if is_in_table or (places > 2 and not link.is_listed):
            return False
        is_numbered = link.label.isdigit() and link.label in address.ids - own.ids
        return link.is_pager or is_numbered or (is_view and address.ids - own.ids == {"2"})

    def is_part_of_record(self) -> bool:
        for record, _ in self._records[:1]:
            is_chapter = self.link.is_title or self._is_in_contents(record)
            return is_chapter or only_shows(added_words(record, self._address))
        return False

    def adds_to_record(self) -> bool:
        return any(
            record.is_record
            and shares_id(record, self._address)
            and record.words <= self._address.words
            for record, _ in self._records
        )

    def is_about_record(self) -> bool:
        return any(
            self._is_tool_of(record, name)
            if extends(record, self._address) and not record.is_record
            else not self._is_alike_by_chance(name)
            for record, name in self._records
        )

    def names_record(self) -> bool:
        return bool(self._names) or only_terms(self.link.words, "opens")

    def is_only_link(self) -> bool:
        """The link is the one way to the page of the record that it stands in."""
        link, address, own = self.link, self._address, self._page.address
        if not (self.is_repeated() or self.is_lone_control()):
            return False
        if self._row is None or self._page.reader.text_around(self._row) <= 0:
            return False
        # A verb is not trusted in an icon, or beside the comments on a record's own page.
        is_listing = not own.is_record and (self._row.tag == "tr" or len(own.parts) < 2)
        if self._ends_in_word and (link.is_icon or not is_listing):
            return only_shows(words_of(address.parts[-1]))
        # A label that its URL repeats is a verb, unless the listing has it too, as /invoices does.
        repeated = address.words.intersection(link.words)
        if repeated and not (is_listing and any(x.startswith(tuple(repeated)) for x in own.words)):
            return False
        return not self._rivals

    def is_entry_of_listing(self) -> bool:
        """Such as /offers/spring, from /offers. Where only the last step varies, it is no verb."""
        address, own = self._address, self._page.address
        if own.is_record or address.query or address.segments[:-1] != own.segments:
            return False
        return self.is_repeated() and not self.link.is_icon

    def repeats_beside_record(self) -> bool:
        """Of two links that both repeat, the record's own is the one that the other adds to."""
        is_suspect = self.is_repeated() and not _STATIC_PAGE.search(self.link.url)
        return is_suspect and any(
            other.shows
            or not self._page.is_repeated(other)
            or extends(other.address, self._address)
            for other in self._rivals
        )

    def is_repeated(self) -> bool:
        return self._page.is_repeated(self.link)

    def has_verb_in_slug(self) -> bool:
        """In a list or a card, "Clear coat" to /clear-coat is a title."""
        is_title = self.link.spells_label and self.link.region.row and not self.link.is_tool
        return not is_title and actions.has_verb_in_slug(self.link.url)

    def is_topic(self) -> bool:
        return is_topic(self._address)

    def is_lone_control(self) -> bool:
        link, address = self.link, self._address
        if link.is_icon:
            return True
        if link.is_title or link.is_in_prose:
            return False
        if len(address.query) > 1 and not all(map(only_shows, actions.actions_of(link.url))):
            is_name = link.region.row and not link.is_listed
            return link.is_tool or not (link.region.is_navigation or is_name)
        if not address.is_record or link.region.is_navigation or any(map(str.isdigit, link.label)):
            return False
        is_one_of_many = len(self._page.ids_by_outline[address.outline]) > 1  # /soil/7 and /lime/8.
        return link.is_tool or (link.names_script and not is_one_of_many)

    def caption(self) -> str | None:
        """Return what would be the same on another record's page, if the link were a control."""
        link, address, own = self.link, self._address, self._page.address
        added = added_words(own, address)
        names_it = link.is_in_prose or link.is_person or not link.label
        is_safe = self.only_shows() or is_topic(address)
        is_judged = self._names or self.is_repeated()
        if names_it or is_safe or is_judged or not added or only_shows(added):
            return None
        if own.ids and own.ids < address.ids and address.parts[-1] in address.ids:
            return None  # A part of this record, or its next page.
        if address.is_record and not link.region.row and not link.region.is_navigation:
            return f"{link.label} {address.shape}"
        is_tab = extends(own, address) and not self._is_in_contents(own)
        return " ".join([link.label, *added]) if is_tab else None

    def label_pattern(self) -> str | None:
        """Return what the same link of every other record has in common with this one."""
        address = self._address
        has_object = len(address.parts) > 1 or address.ids or address.query
        if not has_object or self._names or self.link.is_pager or address.is_asset:
            return None
        return f"{self.link.label[:60]} {crc32(repr(address.outline).encode())}"

    def _says(self, *lists: str, or_else: bool) -> bool:
        link = self.link
        # /docs/sql/delete is a title in a table of contents. Loose beside /docs/sql, it may act.
        is_cited = link.is_listed or link.is_in_prose or link.region.is_navigation or link.is_pager
        is_cited |= link.url.endswith(".html")
        # Plain "Delete post" may be a title.
        has_object = self._is_short and (link.is_icon or link.is_tool or self.is_repeated())
        says = or_else or (has_term if has_object else is_term)(link.words, *lists)
        if not says or link.is_heading or self._names:
            return False
        is_loose = not is_cited and any(len(record.parts) > 1 for record, _ in self._records)
        return link.is_tool or is_loose or not is_reading_matter(link.url)

    def _offers_to_create(self) -> bool:
        """Such as "Create new", or "Add user" to /user. Not "Add-ons" or "New York"."""
        verb, rest = self.link.words[:1], set(self.link.words[1:]) - self._address.words
        is_verb = is_term(verb, "creators") and is_term(verb, "ambiguous_verbs")
        is_all = all(is_term((word,), "creators") for word in rest)
        return is_verb and is_all and self._is_short and not self.link.spells_label

    def _is_marked(self, names: str) -> bool:
        """Whether a class or an icon's name is in the list. A record's own link may have any."""
        is_name = self.link.is_heading or self._names > 2 or is_topic(self._address)
        return self._is_short and not is_name and has_term(self.link.names, names)

    @property
    def _ends_in_word(self) -> bool:
        """A word follows the id in its URL, as a verb would."""
        return self._address.is_record and self._address.parts[-1] not in self._address.ids

    @cached_property
    def _near(self) -> list[Link]:
        number = self.link.number
        return self._page.links[max(0, number - _NEIGHBOURS) : number + _NEIGHBOURS]

    @cached_property
    def _records(self) -> list[tuple[Address, Link | None]]:
        """The records whose address this link's resembles, each with the link that names it."""
        link, address, found = self.link, self._address, []
        for record, name in self._candidates():
            added, quotes = added_words(record, address), _quotes(link, name)
            is_alike = link.names_script and address.is_record and quotes
            is_alike |= link.looks_like_command and shares_slug(record, address)
            relations = (shares_id, extends, adds_code)
            if added and (is_alike or any(relation(record, address) for relation in relations)):
                found.append((record, name))
        return found

    def _candidates(self) -> Iterator[tuple[Address, Link | None]]:
        """Yield the page's own address, and those of the links that may name this link's record."""
        link = self.link
        yield self._page.address, None
        for other in (x for x in self._near if x.address.shape != link.address.shape):
            is_shorter = other.address.words < link.address.words
            is_name = not (other.looks_like_command or self._page.is_repeated(other))
            is_first = other.number < link.number or link.names_script or link.is_icon
            is_longer = link.address.words < other.address.words
            if is_shorter or (not is_longer and (other.shows or (is_name and is_first))):
                yield other.address, other

    @cached_property
    def _row(self) -> Element | None:
        """The largest element around the link that holds no other link with its label."""
        link = self.link
        twins = [x for x in self._near if x.label == link.label and x.url != link.url]
        if not twins:
            return link.region.row
        shared = {holder for twin in twins for holder in islice(twin.element.ancestors, 12)}
        own = [x for x in islice(link.element.ancestors, 8) if x not in shared]
        return own[-1] if own and isinstance(own[-1], Element) else None

    @cached_property
    def _rivals(self) -> list[Link]:
        """The other links in its row that may be the record's own."""
        if (row := self._row) is None:
            return []
        address, inside = self._address, set(row.select("a"))
        others = [x for x in self._near if x.element in inside and x.address.shape != address.shape]
        # A link that spells its row's heading is the record's own. The rest are about the record.
        heading = row.select_one("h2, h3, h4")
        if heading and address.parts and words_of(heading.text) == words_of(address.parts[-1]):
            others = [x for x in others if x.is_heading or address.parts[-1] in x.address.parts]
        # A row that links to several things of a kind, as an offer does, is none of them.
        kinds = Counter(map(_kind, {other.url: other.address for other in others}.values()))
        others = [x for x in others if address.is_record or kinds[_kind(x.address)] == 1]
        return [x for x in others if not Placed(x, self._page)._is_aside_from(address)]

    def _is_aside_from(self, address: Address) -> bool:
        """Whether the link is a tag or a control, beside a record that may be at this address."""
        adds_word = address.words < self._address.words
        return adds_word or self.is_topic() or self.names_action() or self.names_tool()

    def _is_in_contents(self, record: Address) -> bool:
        """Whether the link is one of the chapters under a page."""
        link = self.link
        is_tool = link.is_tool or link.is_icon or link.group in self._page.toolbars
        if is_tool or link.address.segments[:-1] != record.segments:
            return False
        is_long = len(self._page.children[record.segments]) > _MOST_TABS * (1 + record.is_record)
        return is_long or is_reading_matter(link.url)

    def _is_tool_of(self, record: Address, name: Link | None) -> bool:
        """Tell /recipes/soup/discard from /garden/soil/drainage, where no id helps."""
        link = self.link
        if link.is_in_prose:
            return False
        if len(record.parts) < 2:  # A section, such as /cart, and no record.
            return not name and has_term(link.names, "tool_names") and not self.is_repeated()
        if name:
            is_after = name.region.row == link.region.row and name.number < link.number
            is_in_card = name.number + 1 == link.number and not link.region.is_navigation
            return is_after and (link.region.row is not None or is_in_card)
        if link.is_icon or link.is_tool or link.address.segments[:-1] != record.segments:
            return not is_topic(link.address)
        is_entry = link.region.is_navigation or link.region.row
        return link.group in self._page.groups_with_self or not is_entry

    def _is_alike_by_chance(self, name: Link | None) -> bool:
        """Tell /authors/2 from /discard/2, where both are linked beside /posts/2."""
        link, address, row = self.link, self._address, self.link.region.row
        other = name.region.row if name and not link.is_tool else None
        if other and other != row and (other.tag == "tr" or (row and row.parent == other.parent)):
            return True  # They are two records.
        if _quotes(link, name):
            return False
        if not address.ids.isdisjoint(link.label.replace("#", " ").split()):
            return not name  # "Discard 2" stands beside the name of record 2.
        is_apart = link.region.is_navigation or link.is_in_prose or address.is_asset
        is_verb = link.names_script or link.is_icon
        is_apart |= not (address.is_record or is_verb)  # The 1 in /soil-1 may be no id.
        # A toggle has two labels, and records have more.
        return self._names > 2 or is_apart or is_topic(address) or link.is_person


def _kind(address: Address) -> tuple[tuple[str, ...], int]:
    return address.segments[:1], len(address.parts)


def _quotes(link: Link, name: Link | None) -> bool:
    """Return whether a label is a record's name with something added, as "Discard Smith" is."""
    return bool(name and name.words and set(name.words) < set(link.words))
