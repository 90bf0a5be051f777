"""One account of what became of each earlier page, for all outputs that carry pages over.

A page leaves them only on good evidence, and none does when most of the site seems to vanish.
"""

from collections import Counter, defaultdict
from itertools import product
from typing import NamedTuple

from ...model.outcomes import follow
from ...model.page import Page, unwanted
from ...model.urls import clean, key_function
from ...model.verdicts import GONE, Verdict, has_lost_its_text, is_login_url
from ...read import OFFICE_READER
from ..base import Filter, Source, is_content
from .base import MISLEADING_ENDS, CorpusSink, Fate, quote_after_host
from .indexable import objection_to
from .texts import BLANK, wording_of

FEW = 2  # So many pages may go from a site of any size.


class _Answer(NamedTuple):
    fate: Fate  # As far as this response alone shows.
    is_row: bool  # If not, we asked for it afterwards.
    redirect: str | None
    wording: bytes | None = None
    is_outside_template: bool = False
    unwanted_by: tuple[CorpusSink, ...] = ()
    is_opted_out: bool = False  # It is of a kind that an option leaves out, however many go.


class Ledger(Filter):
    """It is the first filter, since it needs the text that `Indexable` takes away."""

    def __init__(self, sinks: list[CorpusSink]) -> None:
        super().__init__()
        self._sinks = sinks
        self.is_by_url = bool(sinks)
        self._earlier: dict[str, str] = {}  # Each URL. These three are by `_key`.
        self._answers: dict[str, _Answer] = {}
        self._skipped: dict[str, str] = {}  # With the reason.
        self._unread: dict[str, Fate] = {}  # The earlier pages that are no rows.
        self._shortened: set[str] = set()  # Pages that have lost their template and their text.
        self._alike: set[str] = set()  # Pages that had texts of their own, and now share one.
        self._fates: dict[CorpusSink, dict[str, Fate]] = {sink: {} for sink in sinks}
        self._has_failure = self._has_failed_seed = self._is_refused = False

    def open(self, source: Source) -> None:
        """The sinks are open by now."""
        super().open(source)
        for sink in self._sinks:
            for url in sink.earlier:
                self._earlier.setdefault(_key(url), url)
        self._with_text = [sink for sink in self._sinks if sink.holds_text and sink.earlier]
        self._repeats = None
        if self._sinks and source.plan.options.indexable:
            from .repeats import Repeats

            self._repeats = Repeats()
            self.cleanup.callback(self._repeats.close)

    def add(self, page: Page) -> None:
        if self._repeats:
            self._repeats.add(page)

    def apply(self, page: Page) -> Page:
        if self._earlier and self._note(page, is_row=True) in (Fate.FAILED, Fate.DISPLACED):
            self._has_failure |= page.error is not None or _key(page.url) in self._earlier
            self._has_failed_seed |= page.error is not None and page.depth == 0
        return page

    def settle(self) -> str | None:
        """Give each earlier page its fate. If most have vanished, return a sentence on that."""
        summary, is_forced = self.source.summary, self.source.plan.options.force_prune
        self._withdraw_repeats()
        if self._earlier and summary.stopped == "blocked":
            cause = self.source.why_no_page() or self.source.why_unseen()
            return cause and f"{cause}. Nothing is pruned or replaced then, even with --force-prune"
        if not self._earlier or not self.has_page or summary.stopped in MISLEADING_ENDS:
            return None
        self._alike = set() if is_forced else self._sharing_one_text()
        # A page that is still inside the site's template has been edited, whatever it now says.
        outside = {key for key in self._alike if self._answers[key].is_outside_template}
        displaced = sorted(outside | self._shortened)
        for key in self._unread.keys() - self._answers.keys():
            if displaced and self._unread[key] is Fate.UNASKED:  # A notice may hide the link to it.
                self._unread[key] = Fate.UNREACHED
        certain = self._redirected() | dict.fromkeys(displaced, Fate.DISPLACED)
        for sink, fates in self._fates.items():
            for url in sink.earlier:
                fates[url] = certain.get(_key(url)) or self._fate(url, sink)
        if displaced:
            summary.notes.append(
                f"Pages kept as they were, which now have no text of their own: {len(displaced):,}"
                f", such as {self._earlier[displaced[0]]}. --force-prune takes them as they are."
            )
        loss = next(filter(None, map(self._loss, self._sinks)), None)
        if loss and is_forced:
            self._let_unlinked_go()
        self._is_refused = bool(loss) and not is_forced
        return loss if self._is_refused else None

    def commit(self) -> None:
        """Write every output in full before any takes an earlier one's place."""
        summary, ready = self.source.summary, []
        for sink in self._sinks:
            is_sound = self.has_page and summary.stopped not in sink.stays_after
            if sink.has_earlier() and (self._is_refused or not is_sound):
                sink.note_left_alone()
            else:
                kept = {url for url, fate in self._fates[sink].items() if sink.keeps(fate)}
                sink.prepare(kept, [other.target for other in self._sinks])
                ready.append(sink)
        for sink in ready:
            sink.publish()
        fates = [self._fates[sink] for sink in ready if sink.removes]
        if kept := {_key(url) for some in fates for url in some if some[url].is_kept}:
            summary.notes.append(
                f"Pages kept from an earlier run, not read but not known to be gone: {len(kept):,}."
            )
            self.source.retain(self._earlier[key] for key in sorted(kept & self._unread.keys()))

    def _withdraw_repeats(self) -> None:
        urls = self._repeats.find() if self._repeats else set()
        for url, sink in product(urls, self._sinks):
            sink.withdraw(url)
        self._repeated = set(map(_key, urls))
        if urls:
            self.source.summary.notes.append(
                f"Left out, as their text is on other pages: {len(urls):,}, such as {min(urls)}."
            )

    def _has_lost_its_text(self, page: Page) -> bool:
        url = page.url
        if not page.facts.lacks_template or self.source.plan.options.force_prune:
            return False
        return any(
            has_lost_its_text(page, sink.earlier_titles[url], len(sink.earlier_text(url)) // 5)
            for sink in self._with_text
            if url in sink.earlier
        )

    def _note(self, page: Page, is_row: bool) -> Fate:
        key = _key(page.url)
        answer = _Answer(_fate_by_response(page), is_row, None if page.error else page.redirect)
        is_unread = not self.source.plan.options.documents and is_content(page)
        if is_unread and OFFICE_READER.takes(page.content_type, page.url):
            answer = answer._replace(fate=Fate.UPDATED, is_opted_out=True)
        elif answer.fate is Fate.UPDATED and key in self._earlier:
            seo = page.facts.seo  # Where no Markdown is kept, these stand for the text.
            outline = " ".join(str(seo.get(name)) for name in ("description", "h1", "words"))
            text = page.facts.markdown if self._with_text else f"{page.title} {outline}"
            if self.source.plan.options.indexable and objection_to(page):
                page = unwanted(page)
            answer = answer._replace(
                wording=None if text is None else wording_of(text, page.url),
                is_outside_template=page.facts.lacks_template
                or not (is_row or page.facts.has_template),
                unwanted_by=tuple(sink for sink in self._sinks if not sink.wants(page)),
                is_opted_out=page.facts.is_listing,
            )
            self._shortened |= {key} if self._has_lost_its_text(page) else set()
        self._answers[key] = answer
        return answer.fate

    def _missing(self) -> dict[str, Fate]:
        """Judge the earlier URLs that are no rows, as far as that takes no request."""
        source, options = self.source, self.source.plan.options
        urls = {key: url for key, url in self._earlier.items() if key not in self._answers}
        if not urls:
            return {}
        skips = (x for x in source.skips() if x.reason != "invalid")  # Those are no URLs.
        self._skipped = {key: x.reason for x in skips if (key := _key(x.url)) in urls}
        # Behind a page that failed or was skipped, there may be links that we did not see.
        has_gaps = self._has_failure or bool(self._skipped) or not source.is_complete()
        same_page = key_function(options.dedupe)
        read = {same_page(key) for key, x in self._answers.items() if x.fate is Fate.UPDATED}
        fates = {}
        for key, url in urls.items():
            reason = source.refusal(url) or self._skipped.get(key)
            is_respelt = same_page(key) in read or clean(url, options.ignore_params, True) != url
            # A seed's redirect adds to the scope, so without its answer the scope is not known.
            is_out_of_scope = reason == "scope" and not self._has_failed_seed
            if is_respelt or is_out_of_scope or reason in ("excluded", "follow"):
                fates[key] = Fate.OUTSIDE
            else:
                fates[key] = Fate.UNREACHED if has_gaps else Fate.UNASKED
        return fates

    def unlinked(self) -> list[str]:
        """Return what to request before `settle`: a page that no link led to may yet be there."""
        self._unread = self._missing()
        keys = [key for key, fate in self._unread.items() if fate is not Fate.OUTSIDE]
        if not self.has_page or not self.source.is_complete():
            return []
        keys = [key for key in keys if self._skipped.get(key) != "action"]
        if at_risk := {_key(url) for sink in self._sinks if sink.removes for url in sink.earlier}:
            keys = [key for key in keys if key in at_risk]
        else:  # Nothing will go, but a sample shows whether the seed has become a notice.
            keys = keys[: FEW + 1] if 2 * len(keys) > len(self._earlier) else []
        return [self._earlier[key] for key in keys]

    def take_recheck(self, page: Page) -> None:
        if not (known := self._answers.get(_key(page.url))) or not known.is_row:
            self._note(page, is_row=False)

    def _sharing_one_text(self) -> set[str]:
        """Return the pages that had texts of their own, and now all have the same, or none."""
        copies = Counter(answer.wording for answer in self._answers.values())
        found: set[str] = set()
        for sink in self._with_text or self._sinks:
            groups: defaultdict[bytes, dict[str, bytes]] = defaultdict(dict)  # Old wordings by new.
            for url in sink.earlier:
                now = answer.wording if (answer := self._answers.get(_key(url))) else None
                if now is None or (copies[now] == 1 and now != BLANK):
                    continue
                if (before := wording_of(sink.earlier_text(url), url)) not in (BLANK, now):
                    groups[now][_key(url)] = before
            for now, before_by_key in groups.items():
                if now == BLANK or len(set(before_by_key.values())) > 1:
                    found.update(before_by_key)
        return found

    def _redirected(self) -> dict[str, Fate]:
        keys = [key for key, x in self._answers.items() if x.redirect and key in self._earlier]
        ends = {key: follow(key, self._target_of)[-1] for key in keys}
        arrivals = Counter(map(_place, ends.values()))
        fates = {}
        for key, url in ends.items():
            end = self._answers.get(_key(url))
            # Many pages don't move to one: it is the home page, a notice or a login form.
            is_crowded = arrivals[_place(url)] > FEW
            if end is None:
                is_live, is_lost = False, bool(self.source.refusal(url)) and not is_login_url(url)
            else:
                is_live, is_lost = end.fate is Fate.UPDATED, end.fate is Fate.GONE
            if self._answers[key].fate is not Fate.MOVED or not (is_live or is_lost):
                fates[key] = Fate.DISPLACED if is_crowded else Fate.FAILED
            else:
                is_move = end and is_live and end.is_row and not is_crowded
                fates[key] = Fate.MOVED if is_move else Fate.GONE
        return fates

    def _target_of(self, url: str) -> str | None:
        return answer.redirect if (answer := self._answers.get(_key(url))) else None

    def _fate(self, url: str, sink: CorpusSink) -> Fate:
        answer, missing = self._answers.get(_key(url)), self._unread.get(_key(url))
        if answer is None or missing is Fate.OUTSIDE:
            return missing or Fate.UNREACHED
        if answer.fate in (Fate.GONE, Fate.DISPLACED):
            return answer.fate
        if answer.is_row and answer.fate is Fate.UPDATED:
            return Fate.UPDATED if url in sink.fresh else Fate.GONE
        if sink in answer.unwanted_by:
            return Fate.GONE
        if missing is Fate.UNASKED:
            return Fate.UNLINKED
        return Fate.FAILED if answer.fate is Fate.FAILED else Fate.UNREACHED

    def _loss(self, sink: CorpusSink) -> str | None:
        fates = self._fates[sink]
        # A blog may have more archives than posts, and those that `indexable` drops are no loss.
        opted_out = {key for key, answer in self._answers.items() if answer.is_opted_out}
        opted_out |= self._repeated - self._alike
        counts = Counter(
            Fate.DISPLACED if fate is Fate.UPDATED and _key(url) in self._alike else fate
            for url, fate in fates.items()
            if fate is not Fate.GONE or _key(url) not in opted_out
        )
        gone, displaced = counts[Fate.GONE], counts[Fate.DISPLACED]
        unlinked = counts[Fate.UNLINKED] + counts[Fate.UNASKED]
        if not sink.removes:  # It can lose only by being overwritten.
            gone = unlinked = 0
        vanished = gone + displaced + unlinked
        # Pages that failed, or that we did not ask for, speak neither way.
        remaining = counts[Fate.UPDATED] + counts[Fate.MOVED]
        remaining += sum(_key(x) in self._answers for x in fates if fates[x] is Fate.UNREACHED)
        if max(gone + displaced, unlinked) <= FEW or vanished <= remaining:
            return None
        ways = {"gone or not indexable": gone, "displaced": displaced, "no longer linked": unlinked}
        return (
            f"most of the site seems to have vanished: {vanished:,} of the {len(fates):,} pages "
            f"in {sink.target} ({', '.join(f'{way}: {n:,}' for way, n in ways.items() if n)}). "
            "Nothing was pruned or replaced. If the site has really changed so, use --force-prune"
        )

    def _let_unlinked_go(self) -> None:
        """Or every later run would find the same loss. A page that failed still stays."""
        for fates in self._fates.values():
            for url, fate in fates.items():
                if fate is Fate.UNLINKED and self._answers[_key(url)].fate is Fate.UPDATED:
                    fates[url] = Fate.GONE


def _fate_by_response(page: Page) -> Fate:
    """Other pages may yet correct it, such as the target of a redirect."""
    verdict = page.facts.verdict
    if page.status in GONE and verdict in (Verdict.PAGE, Verdict.NOT_FOUND):
        return Fate.GONE
    if verdict == Verdict.NOT_FOUND or (verdict == Verdict.LOGIN and not page.error):
        return Fate.DISPLACED  # Only a guess, which deletes nothing.
    if page.status in (301, 308) and page.redirect and not page.error:
        return Fate.MOVED
    has_text = is_content(page) and page.facts.parsed and page.status in (200, 203)
    return Fate.UPDATED if has_text else Fate.FAILED


def _place(url: str) -> str:
    """A query that holds a path only says where the visitor came from."""
    address, _, query = url.partition("?")
    return address if "/" in query or "%2f" in query.lower() else url


def _key(url: str) -> str:
    """A sitemap and llms.txt each escape some characters that a row's URL has as they are."""
    return quote_after_host(url, safe="%/?:@!$&'*+,;=~")
