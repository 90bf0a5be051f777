"""`search_site`: the passages of a stored crawl that best answer a query.

What makes an index is imported only when one has to be made, so that a query is instant.
"""

import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing

from ..config import checks
from ..core.arguments import count
from ..model.errors import CrawlError, StateRefusedError
from ..model.page import Page
from ..store.database import get_meta, read_only
from ..store.passages import Hit, best_passages, has_fresh_index, stamp_of_rows

DEFAULT_LIMIT = 10
PASSAGE_SIZE = 2000


def search_site(state: str | os.PathLike[str], query: str, limit: int = DEFAULT_LIMIT) -> list[Hit]:
    """Return the best passages of a crawl that was made with Markdown, best first.

    The query is plain words, or a whole question. The file is only read, also during a crawl.
    Raises `CrawlError` if it is no state file, or holds no Markdown.
    """
    return search(checks.file_path("state", state), query, limit)


def search(
    path: str, query: str, limit: int, note: Callable[[str], object] = lambda sentence: None
) -> list[Hit]:
    query, limit = checks.nonempty("query", query), count("limit", limit)
    with read_only(path, is_strict=False) as state:
        settings = get_meta(state, "settings", {})
        indexable = settings.get("indexable", False)
        if not settings.get("markdown"):
            raise StateRefusedError(
                f"{path} holds no Markdown to search. Crawl into a new state file with it: "
                "webcrawler crawl URL --state FILE --extra markdown"
            )
        if stamp_of_rows(state).finished is None:
            note(f"The crawl in {path} is not finished: only its pages so far are searched.")
        if has_fresh_index(state):
            return best_passages(state, query, limit, indexable)
        from ..store.indexing import Indexer, has_fts5

        if not has_fts5():
            raise CrawlError("searching needs FTS5, which this Python's SQLite was built without")
        note(
            f"{path} has no current index, so a temporary one is made. "
            "To keep one, run the command that crawled it again."
        )
        with closing(sqlite3.connect("")) as index:
            Indexer(state, index, passages_of, left_out_of).catch_up()
            return best_passages(index, query, limit, indexable)


def left_out_of(pages: Iterable[Page], is_whole: bool) -> set[str]:
    """Return the URLs that `indexable` keeps out of the chunks, by the very same steps."""
    from ..sinks.corpus.indexable import Indexable
    from ..sinks.corpus.repeats import Repeats
    from ..sinks.corpus.twins import Twins

    indexable, twins, urls = Indexable(), Twins(), set()
    with closing(Repeats()) as repeats:
        for row in pages:
            page = twins.apply(indexable.apply(row))
            if page.facts.is_unwanted:
                urls.add(page.url)
            elif is_whole:
                repeats.add(page)
        return urls | repeats.find()


def passages_of(page: Page) -> Iterator[Hit]:
    """They are the default chunks, but a tiny section stays apart, so that a hit can name it."""
    from ..sinks.corpus.chunks import chunks_of

    for chunk in chunks_of(page, PASSAGE_SIZE, joins_tiny=False):
        yield Hit(chunk["url"], chunk["title"], chunk["headings"], chunk["text"])
