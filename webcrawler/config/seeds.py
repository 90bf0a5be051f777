"""Seeds, from arguments and from a list as people save it."""

import csv
import io
import os
import re
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

from ..model.errors import OptionError
from ..model.urls import hide_password, parse_seed
from .textfile import read_text

_DELIMITERS = "\t;,|"
_URL_HEADING = re.compile(r"(?<![a-z])(urls?|uri|links?|address|(web)?sites?|domains?)(?![a-z])")
# Stricter than `parse_seed`, which would take a heading for a host, and 3.5 for an address.
_LOOKS_LIKE_URL = re.compile(
    r"(https?:)?//\S|(localhost|\[.+\]|(\d+\.){3}\d+|[^\s/:,;]+\.[^\W\d_][\w-]+\.?|[\w-]+(?=:\d))"
    r"(:\d+)?([/?#]|$)",
    re.IGNORECASE,
)

Row = tuple[int, list[str]]  # A line's number and its cells.


def gather_seeds(seeds: str | Iterable[str], seeds_file: str | None) -> dict[str, str]:
    """Return each seed's absolute URL and how it was written, or name the one that is no URL."""
    if not isinstance(seeds, Iterable):
        raise OptionError("seeds", f"must be a URL or several, not {seeds!r}")
    given = [seeds] if isinstance(seeds, str) else list(seeds)
    refuse_paths(given)
    written: dict[str, str] = {}
    for seed in given + (read_seeds_file(seeds_file) if seeds_file is not None else []):
        url = parse_seed(seed) if isinstance(seed, str) else None
        if url is None:
            raise OptionError("seed", f"{hide_password(str(seed))!r} is not an http(s) URL")
        written.setdefault(url, seed)
    if not written:
        raise OptionError("seeds", "are missing: give at least one URL")
    return written


def refuse_paths(seeds: Iterable[object]) -> None:
    """Keep a file from being looked up as a host. But a mirror's folder is named for its host."""
    for seed in (x for x in seeds if isinstance(x, str) and os.path.exists(x)):
        if not _LOOKS_LIKE_URL.match(seed) or (os.path.isfile(seed) and "/" not in seed):
            advice = "Give a list of URLs to --seeds-file, and write https:// before such a host"
            raise OptionError("seed", f"{seed!r} is a file or folder here, not a URL. {advice}")


def read_seeds_file(path: str) -> list[str]:
    text = read_text("seeds_file", path)
    try:
        return parse_seed_list(text)
    except (ValueError, csv.Error) as error:
        raise OptionError("seeds_file", f"{path}: {error}") from None


def parse_seed_list(text: str) -> list[str]:
    """Return the URLs of a plain list, or of a table's URL column, as they are written."""
    text = re.sub("[\u200b\ufeff]", "", text)
    lines = ["\n" if re.match(r'\s*"?#(?![,;\t])', x) else x for x in io.StringIO(text, None)]
    rows = _split(lines)
    first = next((n for n, (_, cells) in enumerate(rows) if any(map(_is_url, cells))), None)
    if first is None:
        raise ValueError("it holds no URL")
    headings, body = rows[:first], rows[first:]
    column = _url_column(headings[-1][1] if headings else [], body)
    # Above the first URL, words are a title or a header. A mistyped URL is not.
    mistyped = [row for row in headings if re.match(r"\S*:/|http\S*\.", "".join(row[1]))]

    urls = []
    for number, cells in mistyped + body:
        cell = cells[column] if column < len(cells) else ""
        if not cell and not any(map(_is_url, cells)):
            continue
        if not _is_url(cell):
            raise ValueError(f"line {number}: {hide_password(cell)[:80]!r} is not an http(s) URL")
        urls.append(cell)
    return urls


def _is_url(cell: str) -> bool:
    return bool(_LOOKS_LIKE_URL.match(cell) and parse_seed(cell))


def _split(lines: list[str]) -> list[Row]:
    """Split into cells only if the file is a table: a URL in a plain list may hold commas."""
    plain = [(n, [_trim(line)]) for n, line in enumerate(lines, 1) if _trim(line)]
    for delimiter in _DELIMITERS:
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        rows = [(reader.line_num, list(map(_trim, cells))) for cells in reader]
        rows = [row for row in rows if any(row[1])]
        start = next((n for n, (_, cells) in enumerate(rows) if any(map(_is_url, cells))), None)
        if start is None:
            continue
        widths = [len(cells) for _, cells in rows[start:]]
        has_header = start > 0 and len(rows[start - 1][1]) == max(widths) > 1
        # Without a header: either the lines aren't URLs as they stand, or they line up.
        are_urls = all(_is_url(cells[0]) for number, cells in plain if number >= rows[start][0])
        line_up = len(widths) > 1 and len(set(widths)) == 1
        in_query = all("?" in cells[0] for _, cells in rows[start:])
        in_path = all(_ends_in_numbers(cells) for _, cells in rows[start:])
        is_table = delimiter == "\t" or not are_urls or (line_up and not in_query and not in_path)
        if has_header or (2 * widths.count(1) < len(widths) and is_table):
            return rows
    return plain


def _ends_in_numbers(cells: list[str]) -> bool:
    """Whether the separator stands between numbers, as in `/p/1,2` or `/@48.8,2.3,12z`."""
    return all(re.fullmatch(r"\d[-\d]", a[-1:] + b[:1]) for a, b in pairwise(cells))


def _trim(cell: str) -> str:
    cell = re.sub(r"\s+#\s.*", "", cell.strip())  # A comment after the URL.
    return re.sub(r"""^["'<“](.*)["'>”]$""", r"\1", cell).strip()


def _url_column(header: list[str], body: list[Row]) -> int:
    """Prefer a column headed as URLs, then the one with the most full URLs, then the first."""
    scores: Counter[int] = Counter()
    for _, cells in body[:1000]:
        scores.update({n: 1 + ("://" in cell) for n, cell in enumerate(cells) if _is_url(cell)})
    headed = [n for n in scores if n < len(header) and _URL_HEADING.search(header[n].lower())]
    return max(sorted(headed or scores), key=scores.__getitem__)
