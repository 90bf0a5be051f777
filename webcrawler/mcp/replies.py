"""What the tools say to the model, in parts that its client will not cut."""

import threading
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from ..jobs.read import offset_of
from ..model.errors import OptionError
from ..model.page import Page
from ..model.results import Finding
from ..model.wording import counted, printable
from ..sinks.base import Sink, is_content
from ..sinks.findings import Conclusion
from ..store.passages import Hit

LONGEST_REPLY = 20_000
KEPT_TEXTS = 8
EXAMPLES = 10
_PART = LONGEST_REPLY - 200  # The rest is for saying how to go on.
_SKIPS = {
    "scope": "outside the URL's folder or host",
    "robots": "barred by robots.txt",
    "trap": "part of an endless family of URLs",
}


class Reply(NamedTuple):
    text: str
    start: int = 0  # Where to begin, unless the call names an offset.


class Parts:
    """Keeps the last long replies, so that their parts fit together and cost no request."""

    def __init__(self) -> None:
        self._replies: dict[object, Reply] = {}
        self._lock = threading.Lock()

    def of(self, tool: Callable[..., Reply], call: object, offset: int | None, *given: Any) -> str:
        key = tool, given
        text, start = reply = (offset and self._replies.get(key)) or tool(call, *given)
        offset = start if offset is None else offset
        with self._lock:
            self._replies.pop(key, None)
            if len(text) > _PART:
                self._replies = dict([*self._replies.items(), (key, reply)][-KEPT_TEXTS:])
        if offset >= len(text):
            raise OptionError("offset", f"is past the end: there are {len(text)} characters")
        if len(text) - offset <= _PART:
            return text[offset:]
        limit = offset + _PART
        end = text.rfind("\n", limit - _PART // 10, limit) + 1 or limit
        return (
            f"{text[offset:end]}\n\n[Characters {offset} to {end} of {len(text)}. "
            f"For the rest, make the same call with offset={end}.]"
        )


class Tally(Sink):
    """Counts what a crawl stored, and keeps examples of what it did not."""

    def __init__(self) -> None:
        super().__init__()
        self.stored: list[str] = []
        self.failed: list[str] = []
        self.without_text: Counter[str] = Counter()  # By media type.

    def add(self, page: Page) -> None:
        if is_content(page) and page.facts.markdown:
            self.stored.append(f"{page.url} {page.title or ''}")
        elif page.error:
            self.failed.append(f"{page.url}: {page.error}")
        elif not page.redirect:
            self.without_text[shortened(page.content_type or "unknown", 80)] += 1


def shortened(text: str, length: int = 250) -> str:
    return printable(text if len(text) <= length else f"{text[: length - 3]}...")


def page(page: Page, fragment: str, notes: list[str]) -> Reply:
    if scans := page.facts.scanned_pages:
        notes = [*notes, f"{counted(scans, 'page')} of it could not be read, being scans."]
    if damaged := page.facts.damaged_pages:
        notes = [*notes, f"{counted(damaged, 'page')} of it could not be read, being damaged."]
    if (start := offset_of(page, fragment)) is None:
        notes = [*notes, f"It has no #{fragment}, so it was read from its start."]
    text = "\n".join([page.markdown or "", *(f"[{shortened(note)}]" for note in notes)])
    return Reply(text, start or 0)


def crawl(tally: Tally, advice: str) -> str:
    source = tally.source
    summary, max_pages = source.summary, source.plan.options.max_pages
    endings = {
        None: "The crawl is complete. The same call refreshes it.",
        "max_pages": f"It stopped at max_pages={max_pages}. Call with a higher one for the rest.",
    }
    ending = endings.get(summary.stopped, "The crawl is not finished. The same call carries on.")
    lines = [f"Stored {counted(len(tally.stored), 'page')} for `search`. {ending}{advice}"]
    lines += _examples("Stored", tally.stored) + _examples("Failed", tally.failed)
    left_out = [f"{n:,} {_SKIPS.get(why, why)}" for why, n in (+summary.skipped).most_common()]
    left_out += [f"{n:,} without text ({x})" for x, n in tally.without_text.most_common()]
    lines += _examples("Left out", left_out)
    lines += _examples("Notes", list(filter(None, [source.trouble(), *summary.notes])))
    return "\n".join(lines)


def hits(hits: Sequence[Hit], partial: Sequence[str]) -> Reply:
    blocks = [
        f"Result {n}: {hit.url}\n{printable(' > '.join(hit.headings) or hit.title or '')}\n\n"
        f"{hit.text}"
        for n, hit in enumerate(hits, 1)
    ]
    notes = [f"[Only a part of {url} is stored: crawl_site can get more.]" for url in partial]
    return Reply("\n\n".join([*notes, *(blocks or ["No passage has any of these words."])]))


def check(conclusion: Conclusion) -> Reply:
    result, summary = conclusion.result, conclusion.result.summary
    is_late = summary.stopped == "max_time"
    lines = [f"Checked {counted(summary.pages, 'page')}. {conclusion.sentence}"]
    if is_late:
        lines.append("The time ran out. Check a part of the site, with a lower max_pages.")
    elif summary.stopped == "max_pages":
        lines.append("Call with a higher max_pages for the rest.")
    lines += map(shortened, filter(None, [conclusion.trouble, *summary.notes]))
    for finding in [*result.broken, *result.unverified]:
        lines += _finding(finding)
    return Reply("\n".join(lines))


def _finding(finding: Finding) -> Iterable[str]:
    yield ""
    yield printable(f"{finding.verdict} {finding.kind} {finding.target}: {finding.error}")
    for source in finding.sources[:EXAMPLES]:
        line = f", line {source['line']}" if source["line"] else ""
        text = f': "{shortened(source["text"], 80)}"' if source["text"] else ""
        yield f"  on {source['url']}{line}{text}"
    if len(finding.sources) > EXAMPLES:
        yield f"  and on {counted(len(finding.sources) - EXAMPLES, 'more page')}"


def _examples(title: str, lines: Sequence[str]) -> list[str]:
    """Few and short, so that a crawl's reply always fits."""
    more = [f"- and {len(lines) - EXAMPLES:,} more"] if len(lines) > EXAMPLES else []
    shown = [f"- {shortened(line)}" for line in lines[:EXAMPLES]]
    return [f"\n{title}:", *shown, *more] if lines else []
