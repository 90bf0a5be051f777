"""How a link's address stands to that of a record, such as a post or a customer."""

from .actions import Address, is_paging, only_shows
from .vocabulary import Words, is_term, words_of


def added_words(record: Address, address: Address) -> Words:
    paging = (word for name in filter(is_paging, address.query) for word in words_of(name))
    return tuple(sorted(address.words.difference(record.words, paging)))


def shares_id(record: Address, address: Address) -> bool:
    own, places = (
        [n for n, segment in enumerate(x.segments) if segment in x.ids] for x in (record, address)
    )
    # The id in /team/5/wiki/Soil is not that page's, and /course/1/lesson/1 has one of its own.
    is_inherited = bool(own) and len(record.segments) - own[-1] > 2
    is_other = len(places) > max(1, len(own)) or is_inherited
    return bool(record.ids) and record.ids == address.ids and not is_other


def shares_slug(record: Address, address: Address) -> bool:
    """Return whether an address ends as a record's does, as /discard/soil and /posts/soil do."""
    if len(record.parts) < 2 or abs(len(address.parts) - len(record.parts)) > 1:
        return False
    is_preference = any(is_term(words_of(name), "preferences") for name in record.query)
    slug = record.parts[-1]
    return address.parts[-1] == slug and not (is_preference or only_shows(words_of(slug)))


def adds_code(record: Address, address: Address) -> bool:
    """Return whether an address is a record's with more parameters, as in ?id=7&op=3."""
    is_same_script = record.is_record and record.segments == address.segments
    return is_same_script and record.query.items() < address.query.items()


def extends(record: Address, address: Address) -> bool:
    """Return whether an address is a record's with a step or a few parameters added."""
    own, parts = record.parts, address.parts
    if not own or address.ids != record.ids:
        return False
    if address.query and len(parts) >= len(own) > 1:
        if record.query:
            return record.segments == address.segments and own[-1] in parts
        return own[-1] in parts  # It may be another script's: /edit?page=Soil.
    return len(parts) == len(own) + 1 and set(parts).issuperset(own)


def is_topic(address: Address) -> bool:
    """Return whether an address is that of a tag, an author or the like."""
    names = address.query or address.segments[-2:-1]
    return bool(names) and all(is_term(words_of(name), "topics") for name in names)
