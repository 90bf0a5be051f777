"""What one response says about itself, and what it merely looks like.

Only what the site *says* decides here: a vendor's mark, or a program's error output. What a page
*looks* like, by its words or its password field, is only noted. `crawl/judge.py` then compares it
with other responses.
"""

import re
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import unquote

from ..config.plan import Plan
from ..extract.sketch import files_of
from ..model.fingerprints import TOKEN, digest_of, gist_of
from ..model.page import Kind, Page
from ..model.task import TEMPORARY_REDIRECTS, Attempt, Fault
from ..model.urls import origin_of
from ..model.verdicts import Verdict, is_login_url, links_into_site, rejected, says_not_found
from ..model.vocabulary import phrases
from ..read.html import HtmlDocument
from ..read.markup import selector
from ..read.regions import Role

# A notice or a challenge is a small page. It has at most
MOST_LINKS = 12  # so many links outside the template,
MOST_SITE_LINKS = 3  # of which so many lead into the site,
SMALL_TEXT = 1200  # and so many characters of its own.
NOTICE_TEXT = 600  # In a longer text, words about an outage or robots are only its subject.
LOGIN_TEXT = 200  # Beside a login form; twice as much under the form's own heading.
SHORTEST_GIST, LONGEST_GIST = 8, 8000
SHORTEST_NOTICE = 36  # Bytes of a gist. Pages with less to say are often alike by chance.
FEW_IMAGES = 3  # So many are what a page is about. More may be suggestions that rotate.

_CHALLENGE_HEADERS = ("cf-mitigated", "x-vercel-mitigated", "x-amzn-waf-action", "x-dd-b")
_RELOAD = re.compile(r"location\.reload\(|document\.cookie\s*=")
_FIELDS = "textarea, input:not([type=hidden i], [type=submit i], [type=checkbox i])"
# The query of an image may be no more than a way round the browser's cache, unless it names a file.
_NONCE = re.compile(r"(?<==)[\w.]{5,}+(?<!\.[a-z]{3})")
_PHP_ENDS = re.compile(r"<b>(Fatal|Parse) error</b>:.* on line <b>\d+</b><br />\s*\Z", re.DOTALL)
_LAST_OF_PAGE = 5000  # Characters, in which a program that broke off says why.


class Judgement(NamedTuple):
    verdict: Verdict
    evidence: str


def judge_head(headers: Mapping[str, str]) -> Judgement | None:
    for name in _CHALLENGE_HEADERS:
        if name in headers:
            return Judgement(Verdict.BLOCKED, f"a bot challenge, by its {name} header")
    return None


def judge(document: HtmlDocument, is_success: bool) -> Judgement | None:
    """Return None unless the response itself says that it is not the page asked for."""
    if _is_outside_site(document):
        # An error status or `noindex` says that this is no content. Its words then say what it is.
        is_no_content = not is_success or _is_hidden_dead_end(document)
        if _has_vendors_mark(document) or (is_no_content and _sounds_like_challenge(document)):
            return Judgement(Verdict.BLOCKED, "a bot challenge was served in the page's place")
    if is_success and _is_error_output(document):
        return Judgement(Verdict.UNAVAILABLE, "a program's error was served in the page's place")
    return None


def note_looks(document: HtmlDocument, wants_gist: bool) -> None:
    """Note what the page looks like, and its gist if there may be a reason to compare it."""
    url, regions = document.body.url, document.regions
    is_small = _is_small(document)
    looks_like = _look_of_small_page(document) if is_small else None
    if looks_like is None and _is_only_login_form(document):
        looks_like = Verdict.LOGIN
    is_dead_end = is_small and document.site_links <= {f"{origin_of(url)}/"}
    if wants_gist or looks_like or is_dead_end:
        facts = document.facts
        facts.looks_like, facts.is_dead_end = looks_like, is_dead_end
        facts.has_template = any(part.select_one("a[href]") for part in regions.template)
        facts.gist = _gist(document, looks_like)


def with_verdict(attempt: Attempt, judgement: Judgement) -> None:
    attempt.page = rejected(attempt.page, *judgement)
    if judgement.verdict is Verdict.UNAVAILABLE:  # As for a 500. A challenge is not tried again.
        attempt.fault = Fault.GLITCH


def unless_empty(page: Page, plan: Plan) -> Page:
    """Where content was wanted, a shell is an error row. It keeps the links of its template."""
    if not page.facts.app_shell or page.error or page.kind is not Kind.PAGE:
        return page
    has_fields = page.records or any(page.fields.values())  # From its head, say.
    if "markdown" not in plan.extractors and (has_fields or not plan.options.fields):
        return page
    evidence = "its scripts were run, but it stayed empty"
    if not page.facts.rendered:
        evidence = "the page is an empty shell, which --auto-render fills"
    page.facts.verdict, page.facts.gist = Verdict.SHELL, None
    return page.replace(error=f"{Verdict.SHELL}: {evidence}", markdown=None)


def symptom_of(page: Page, is_logged_in: bool) -> str | None:
    """Return what would be the same in every answer, if this one were part of a ban.

    In a logged-in crawl, a refusal or a redirect is more likely the end of the session.
    """
    facts = page.facts
    if facts.verdict == Verdict.BLOCKED or (page.status in (401, 403) and not is_logged_in):
        return "refused"
    if page.redirect and page.status in TEMPORARY_REDIRECTS and not is_logged_in:
        return page.redirect.partition("?")[0]
    if page.error or facts.app_shell:  # All the pages of an app are alike until they are rendered.
        return None
    if facts.looks_like in (Verdict.BLOCKED, Verdict.UNAVAILABLE):
        return facts.gist
    says_enough = len((facts.gist or "").encode()) >= SHORTEST_NOTICE
    return facts.gist if facts.is_dead_end and says_enough and not facts.looks_like else None


def _gist(document: HtmlDocument, looks_like: Verdict | None) -> str | None:
    """Return None for a page that says too little or too much to be compared."""
    regions, text = document.regions, _words(document)
    if is_login := looks_like is Verdict.LOGIN:  # Links, photos or a price may be beside the box.
        text += " ".join(link.text for link in regions.own_links)
    elif looks_like is Verdict.UNAVAILABLE and phrases("outage").search(regions.own_text):
        text = regions.own_text  # A site may put each page's own title above one notice.
    if len(text) > LONGEST_GIST:
        return None
    gist = gist_of(text, document.body.url, keeps_numbers=is_login)
    if len(gist.encode()) < SHORTEST_GIST and not looks_like:
        return None
    shown = [_NONCE.sub("", source) for source in files_of(document, with_links=is_login)]
    files = digest_of(" ".join(shown).encode()) if is_login or len(shown) <= FEW_IMAGES else None
    return f"{len(regions.own_links)} {files or len(shown)}\n{gist}"


def _words(document: HtmlDocument) -> str:
    return f"{document.title or ''} {document.regions.own_text}".strip()


def _is_outside_site(document: HtmlDocument) -> bool:
    """Whether it has hardly a link into its site, as a page that another program served."""
    few = 2 * MOST_LINKS  # A vendor may link to itself in several places.
    return len(document.links) <= few and len(document.site_links) <= MOST_SITE_LINKS


def _is_small(document: HtmlDocument) -> bool:
    regions = document.regions
    if not _is_outside_site(document):
        if regions.is_plainly_full or len(regions.own_links) > MOST_LINKS:
            return False
        urls = [document.urls.get(link.attr("href") or "", "") for link in regions.own_links]
        if len(links_into_site(document.body.url, urls)) > MOST_SITE_LINKS:
            return False
    return len(regions.own_text) <= SMALL_TEXT


def _look_of_small_page(document: HtmlDocument) -> Verdict | None:
    words, heading = _words(document), document.dom.tree.find("h1")
    if says_not_found(document.title, heading.text if heading else None):
        return Verdict.NOT_FOUND
    if _is_outside_site(document) and (
        _sounds_like_challenge(document) or _comes_back_by_itself(document)
    ):
        return Verdict.BLOCKED
    is_notice = len(words) <= NOTICE_TEXT and phrases("outage").search(words)
    return Verdict.UNAVAILABLE if is_notice or phrases("program_error").search(words) else None


def _has_vendors_mark(document: HtmlDocument) -> bool:
    """A page that also shows the vendor's code is quoting it."""
    dom, code = document.dom, phrases("challenge_code")
    if dom.tree.select_one(selector("challenge")):
        return True
    scripts = dom.select("script:not([type*=json i])")
    return any(code.search(script.text) for script in scripts) and not code.search(dom.text)


def _sounds_like_challenge(document: HtmlDocument) -> bool:
    find, words = document.dom.tree.select_one, _words(document)
    if len(words) > SMALL_TEXT or find(_FIELDS):  # A form for people may have a captcha too.
        return False
    if find(selector("captcha")) or (
        len(words) <= NOTICE_TEXT and phrases("challenge").search(words)
    ):
        return True
    return bool(phrases("challenge_title").fullmatch((document.title or "").strip(" .…!")))


def _is_hidden_dead_end(document: HtmlDocument) -> bool:
    is_hidden = document.dom.tree.select_one("meta[name=robots i][content*=noindex i]")
    return bool(is_hidden) and not document.site_links


def _comes_back_by_itself(document: HtmlDocument) -> bool:
    """In any language, a challenge is not to be indexed, and reloads or quotes a request's id."""
    dom, text = document.dom, document.regions.own_text
    if not text or not _is_hidden_dead_end(document):
        return False
    reloads = dom.tree.select_one("meta[http-equiv=refresh i]:not([content*=url i])")
    has_id = any(token not in document.body.url for token in TOKEN.findall(text))
    return bool(reloads or _RELOAD.search(dom.html) or (has_id and dom.tree.find("script")))


def _is_error_output(document: HtmlDocument) -> bool:
    """Whether a program's message stands in place of the content, or breaks the page off."""
    if "error</b>" in (ending := document.dom.html[-_LAST_OF_PAGE:]) and _PHP_ENDS.search(ending):
        return True
    if not _is_small(document):
        return False
    regions, is_outside = document.regions, _is_outside_site(document)
    if is_outside and document.dom.tree.select_one(selector("error_page")):
        return True
    is_closed = not is_outside and ending.rstrip().lower().endswith("</html>")
    if is_closed or Role.FOOTER in regions.template.values():
        return False  # Inside a whole template, its words are only looks.
    # A page about an error has a heading of its own, or sets the message apart as code.
    is_quoted = regions.own("h1, h2, h3" if is_outside else "h1, h2, h3, pre, code")
    return not is_quoted and phrases("program_error").search(regions.own_text[:80]) is not None


def _is_only_login_form(document: HtmlDocument) -> bool:
    """It asks for one password (two would set one) or first for the name, and says little else."""
    regions = document.regions
    fields = regions.own("input[type=password i]") or regions.own("input[autocomplete~=username]")
    if len(fields) != 1 or "new-password" in (fields[0].attr("autocomplete") or ""):
        return False
    section = next((heading.parent for heading in regions.own("h1")), None)
    is_under_heading = section is not None and section in fields[0].ancestors
    if section and not is_under_heading and section.select_one("p"):
        return False  # The page has its own subject.
    form = fields[0].closest("form")
    in_form = len(" ".join(form.text.split())) if form else 0  # It may wrap the whole page.
    # A login that names the way back is no article, even with errors that a stylesheet hides.
    url = document.body.url
    names_way_back = is_login_url(url) and "/" in unquote(url.partition("?")[2])
    most = SMALL_TEXT if names_way_back else LOGIN_TEXT * (1 + is_under_heading)
    return in_form <= SMALL_TEXT and len(regions.own_text) - in_form <= most
