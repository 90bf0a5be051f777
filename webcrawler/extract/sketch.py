"""A page in brief, for telling whether it says anything that earlier pages did not."""

import re
from collections.abc import Iterable
from itertools import filterfalse
from urllib.parse import unquote_plus
from zlib import crc32

from ..model.facts import Sketch
from ..model.fingerprints import TOKEN
from ..model.patterns import may_vary
from ..model.urls import origin_of, path_of
from ..read.html import HtmlDocument

HUGE_PAGE = 500_000  # Bytes. A larger one is slow to read, so its title and size stand in.
MAX_CHARACTERS = 200_000
MAX_PIECES = 2000
SEVERAL = 3  # So many times of day are a timetable and no clock. So many records are a list.
LARGEST_STEP = 100  # Records on a page, by which a pager's numbers may differ from its URL's.

_TOKENS = re.compile(f"({TOKEN.pattern})", TOKEN.flags)  # With a group, `split` keeps them.
_WORDS = re.compile(r"[^\W\d_]+|\0")
# A date, a time, a range or a duration is one number.
_NUMBERS = re.compile(r"\d\d*+(?:[-\u2013.,:/]\d++)*+(?: ?m?s\b)?")
_TIME = re.compile(r"\d:\d\d")
_DATE_OR_DURATION = re.compile(
    r"(?<![\d.,])(19|20)\d\d([01]\d[0-3]\d)?(?!\d|[./-]\d{3})"  # Not the invoice 2031-00123.
    r"|^(\d{4}[./-]\d\d?[./-]\d\d?|\d\d?[./-]\d\d?[./-](\d\d){1,2})(?![\d.])"  # In any era.
    r"|\d ?m?s$|\u2013"
)
_IMAGE_QUERY = re.compile(r"(\.(?:gif|png|jpe?g|webp|avif|svg))\?.*")
_DOWNLOADS = (".pdf", ".doc", ".docx", ".odt", ".xls", ".xlsx", ".zip", ".gz", ".mp3", ".mp4")


def extract_sketch(document: HtmlDocument) -> None:
    url, regions = document.body.url, document.regions
    if not may_vary(url) or document.plan.serves(url):
        return
    origin, title, size = origin_of(url), document.title or "", len(document.body.data)
    if size > HUGE_PAGE:
        links, text, files = [], _joined([title]), [str(size)]
    else:
        links, text = regions.own_links, _joined([title, *regions.own_texts])
        files = files_of(document)
    labels = _joined(link.text.strip() for link in links)
    address = unquote_plus(url.removeprefix(origin)).lower().replace("\0", "")
    parts = _TOKENS.split(text)
    plain, tokens = "".join(parts[::2]), parts[1::2]
    words = _WORDS.findall(f"{plain}\0{TOKEN.sub('', labels)}")
    bare = filterfalse(set(_WORDS.findall(address)).__contains__, words)
    phrases = dict(zip("".join(words).split("\0"), "".join(bare).split("\0"), strict=True))
    echoes = [(whole, rest) for whole, rest in phrases.items() if whole != rest][:MAX_PIECES]
    numbers, positions = _numbers([*_NUMBERS.findall(plain), *tokens], address)
    targets = {document.urls.get(link.attr("href") or "", "") for link in links}
    paths = {path_of(target) for target in targets if target.startswith(origin)}
    sketch = Sketch(
        text=crc32(plain.encode()),
        phrases=_checksums(phrases.keys() - dict(echoes)),
        echoes=[[crc32(whole.encode()), crc32(rest.encode())] for whole, rest in echoes],
        numbers=_checksums(numbers),
        positions=_checksums(positions),
        lists_records=len(paths - {path_of(url)}) >= SEVERAL,
        files=_checksums(files),
    )
    document.facts.sketch = list(sketch)


def _joined(texts: Iterable[str]) -> str:
    """Return the texts in lower case, with a NUL between them."""
    text = "\0".join(texts)
    if len(text) > MAX_CHARACTERS:
        text = text[: MAX_CHARACTERS // 2] + text[-MAX_CHARACTERS // 2 :]
    return text.lower()


def _numbers(written: list[str], address: str) -> tuple[list[str], list[str]]:
    """Return the numbers that may be data, and apart from them those that follow from the URL."""
    in_url = [int(number) for number in re.findall(r"\d{1,18}", address)]
    small, large, times, positions = list[str](), list[str](), list[str](), list[str]()
    for number in filterfalse(_DATE_OR_DURATION.search, written[:MAX_PIECES]):
        if _TIME.search(number):
            times.append(number)
        elif len(number) <= 2:
            small.append(number)
        else:
            is_position = number in address or _counts_along(number, in_url)
            (positions if is_position else large).append(number)
    # A table of readings soon has no new number, but each day's are a new combination. So are
    # those of a filtered list, whose URL has no number.
    groups = [small, large, times if len(times) >= SEVERAL else []] if in_url else []
    return [*large, *map(" ".join, filter(None, groups))], positions


def _counts_along(written: str, in_url: list[int]) -> bool:
    """Whether a number is about a multiple of the URL's, as "page 26" is at `?offset=100`."""
    for number in in_url if written.isdecimal() and len(written) < 18 else ():
        low, high = sorted((number, int(written)))
        step = round(high / max(low, 1))
        is_near = abs(high - step * low) <= max(step + 1, low / 20)
        if is_near and step <= LARGEST_STEP < low:  # Every number is near a small one's multiple.
            return True
    return False


def files_of(document: HtmlDocument, with_links: bool = True) -> list[str]:
    """Return what the page shows or offers besides text, without tracking pixels and sharing."""
    origin, own = origin_of(document.body.url), document.regions.own
    plain = [url for url in document.links if with_links and "?" not in url]
    files = [url for url in plain if url.endswith(_DOWNLOADS) or not url.startswith(origin)]
    for element in own("img, video, audio, source"):
        if {element.attr("width"), element.attr("height")}.isdisjoint(("0", "1")):
            source = element.attr("data-src") or element.attr("src") or element.attr("srcset")
            files.append(_IMAGE_QUERY.sub(r"\1", source or ""))
    # A frame that is told the page's address is a button for sharing it.
    frames = (unquote_plus(element.attr("src") or "") for element in own("iframe"))
    styles = (element.attr("style") or "" for element in own("[style*='url(']"))
    return [*files, *styles, *(url for url in frames if "/" not in url.partition("?")[2])]


def _checksums(pieces: Iterable[str]) -> list[int]:
    return sorted(map(crc32, map(str.encode, set(pieces))))[:MAX_PIECES]
