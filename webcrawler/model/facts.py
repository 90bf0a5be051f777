"""What the crawler knows about a URL beyond its row."""

from collections.abc import Mapping, Sequence
from enum import IntEnum
from typing import Any, NamedTuple

# Raise this when a page would be read differently. A refresh then asks in full for every page
# that an older version read, since a 304 would keep the old reading.
EXTRACTION_VERSION = 4


class Definition(IntEnum):
    """Among `markdown_anchors`, these two stand around a term and its description."""

    START = 1
    END = 2


Anchor = tuple[int, str | Definition]  # An offset into the Markdown, and the page's id there.


class Facts:
    """JSON values by name, which is also how a state file stores them: never rename one.

    Only what has been set is held and stored. These are the defaults.
    """

    # From the request.
    seconds: float | None = None  # From sending it to the end of the response.
    size: int | None = None  # Of the body, in bytes: as read, or else as declared.
    unanswered: bool = False  # The error says nothing about the URL: it was never asked for.
    set_cookie: bool = False
    redirect_fragment: str | None = None
    file: str | None = None  # The name of the saved body, in `Plan.save_to`.
    extraction: int = EXTRACTION_VERSION

    # If the user gave a `Request` for it.
    key: str | None = None  # The request's, unless its URL alone would give this page.
    method: str | None = None  # Unless it is a GET. Then no URL leads to this page.
    context: str | None = None  # As JSON.
    body_digest: str | None = None  # Of what is no page, such as an API's answer.
    held_source: Sequence[str | None] = ()  # Its `html` and `body`, until `follow` has seen them.

    # What the response really is.
    verdict: str = "page"  # A `Verdict`.
    looks_like: str | None = None  # A `Verdict` that its words or its form suggest.
    gist: str | None = None  # What it says, to compare it with other responses.
    is_dead_end: bool = False  # It is small, and has no link into its site but to the home page.
    has_template: bool = False  # Known only for seeds, and for pages that have a gist.
    lacks_template: bool = False  # It is a dead end, outside the template that its site has.

    # From the reader.
    parsed: bool = False  # The body was read as a page, or as a sitemap.
    format: str | None = None  # Of a document: "markdown", "text", "pdf", "docx" and so on.
    scanned_pages: int = 0  # Of a PDF.
    damaged_pages: int = 0
    invalid_links: Mapping[str, str] = {}  # Each as written, with its text.
    sitemaps: Sequence[str] = ()  # What a sitemap index lists.
    names_sitemaps: bool = False  # Of a robots.txt. If not, `sitemaps` is only the usual place.

    # What the page tells robots.
    noindex: bool = False
    nofollow: bool = False
    robots_tags: Sequence[str] = ()  # Which of these three come from the markup, not a header.
    canonical: str | None = None
    ignored_canonical: str | None = None  # Why the one in its markup does not count.
    refreshes: bool = False  # It is a stub: a refresh soon leads to another URL.

    # What it refers to.
    references: Sequence[tuple[int, str, str]] = ()  # An index of `Page.links`, fragment and text.
    anchors: Sequence[str] = ()
    source_lines: int | None = None  # Of a file in a repository.
    source_anchors: Sequence[str] | None = None  # None if only its lines are known.
    forwards_to: Sequence[str] = ()  # The URL and the fragment that a refresh leads to at once.
    assets: Mapping[str, str] = {}  # Each URL, with its alt text or its element's name.
    guessed_assets: Sequence[str] = ()  # Those that a script only names, and may not load.
    invalid_assets: Mapping[str, str] = {}
    declared: Mapping[str, str] = {}  # URLs named for search engines, such as a canonical one.
    images: Sequence[str] = ()  # One URL for each `<img>`.
    # The first line that holds a reference, and how often the page does. The key is a URL, with
    # "#" and the fragment if a link has one.
    places: Mapping[str, tuple[int, int]] = {}
    later_texts: Mapping[str, Sequence[str]] = {}  # Of links that come again, by the same key.

    # What it says.
    app_shell: bool = False  # It has scripts, and nothing of its own inside its template.
    rendered: bool = False
    shown_url: str | None = None  # Where its router took the browser, if elsewhere.
    shortfall: str | None = None  # Why it may lack some of what its scripts would show.
    digest: str | None = None  # Of the visible text; None if there is none.
    markup: str | None = None  # Its HTML, reduced and compressed, for `changes`.
    markdown: str | None = None
    markdown_anchors: Sequence[Anchor] = ()
    seo: Mapping[str, Any] = {}  # The fields of `Seo`.
    structured: Sequence[Mapping[str, Any]] = []  # Its schema.org items.
    author: str | None = None
    published: str | None = None
    modified: str | None = None
    site_name: str | None = None
    image: str | None = None
    is_listing: bool = False  # It only lists other pages, as an archive does.
    is_unwanted: bool = False  # `indexable` left it out.

    # For each `:number` field that was in doubt here, one such text and what it was read as.
    unclear_numbers: Mapping[str, Sequence[Any]] = {}

    seed: str | None = None  # From which it was first reached, as the user wrote that.

    # For telling an endless pattern of URLs.
    sketch: Sequence[Any] = ()  # The fields of `Sketch`.
    # For each pattern of which a page was asked for again here, whether its numbers stayed.
    steady_numbers: Mapping[str, bool] = {}

    # Where the crawl goes on from it.
    has_choice: bool = False  # `follow` has been applied.
    chosen_links: Sequence[str] = ()  # What `follow` chose.
    chosen_requests: Sequence[str] = ()  # The keys of those among them that are `Request`s.
    session_ids: Sequence[str] = ()  # The query parameters that this page showed to be such.

    # In a logged-in crawl.
    acting_links: Sequence[str] = ()  # Only in the state files of earlier releases.
    controls: Mapping[str, Any] = {}  # Evidence of which links are controls.
    offers_sign_out: bool = False
    has_token: bool = False  # Against forgery, in a form or a link.
    only_confirms: bool = False  # It is a question and a button.

    def update(self, other: "Facts") -> None:
        """Take what has been set there."""
        vars(self).update(vars(other))

    def __copy__(self) -> "Facts":
        facts = Facts()
        facts.update(self)
        return facts

    @property
    def is_html(self) -> bool:
        """A document is a page to a corpus, but has no ids, tags or forms to judge."""
        return self.parsed and self.format is None


class Sketch(NamedTuple):
    """Checksums of what a page shows."""

    text: int  # All of it that is outside links.
    phrases: Sequence[int]  # Each piece of text, without its numbers.
    echoes: Sequence[Sequence[int]]  # Those that repeat words of the URL: with them, and without.
    numbers: Sequence[int]  # Those that are no dates. Some stand for several together.
    positions: Sequence[int]  # Those that count along with the URL, as a page's number does.
    lists_records: bool  # Its content links to several other paths.
    files: Sequence[int]  # Images, downloads and links to other sites.


class Seo(NamedTuple):
    """A search engine's view of a page."""

    description: str | None = None
    h1: str | None = None  # The text of the first that has any.
    lang: str | None = None
    words: int | None = None
    h1_count: int | None = None
    alternates: Sequence[str] = ()  # The URLs that `hreflang` names.
    images_without_alt: Sequence[str] = ()
    http_frames: Sequence[str] = ()  # Other resources are among the assets.
    sample: str | None = None  # Of the text, for finding near-duplicates.
    refreshes: bool = False  # Only in the state files of earlier releases.
    nameless_links: Sequence[str] = ()  # Where those lead that have no text, `alt` or label.
    bad_hreflangs: Sequence[str] = ()  # The codes that search engines don't take.


def seo_of(facts: Facts) -> Seo | None:
    """Return None for a page that the first release read, which kept no such facts."""
    return Seo(**facts.seo) if facts.extraction > 1 else None
