"""The text of one block: gathered with marks in place of markup, then spelt out as Markdown."""

import re
import unicodedata
from string import punctuation

from ...read.budget import Budget
from ...read.spans import Span, spliced
from .escaping import escape
from .marks import (
    ATOM,
    BOLD,
    BREAK,
    CODE,
    DEL,
    END,
    END_DEL,
    END_SCRIPT,
    GAP,
    ITALIC,
    LINK,
    SCRIPT,
    STRUCK,
    WEAK_GAP,
)

_PAIRS = "".join(opener + closer for opener, closer in END.items())
_STARS, _END_STARS = BOLD + ITALIC, END[BOLD] + END[ITALIC]
_SPELLINGS = {BOLD: "**", ITALIC: "*", STRUCK: "~~"}
_SPELLINGS |= {END[opener]: spelling for opener, spelling in _SPELLINGS.items()}
_EMPHASIS = re.compile(f"[{''.join(_SPELLINGS)}]")
_SPELLINGS |= {LINK: "[", DEL: "<del>", END_DEL: "</del>"}
_MOST_ROUNDS = 4

# A joint is a run of marks and spaces between two pieces of text, but not a single space.
_IN_JOINT = f"{_PAIRS}{BREAK}{GAP}{WEAK_GAP}"
_JOINT = re.compile(f"[{_IN_JOINT} ](?:(?<! )|[{_IN_JOINT}])[{_IN_JOINT} ]*")
# The commonest joints need no work. One that opens a link does, since its target must be noted.
_TIDY_JOINTS = {space + opener for opener in (BOLD, ITALIC, CODE) for space in ("", " ")}
_TIDY_JOINTS |= {closer + space for closer in END.values() for space in ("", " ")}
_SCRIPT = re.compile(
    rf"{SCRIPT}([^{SCRIPT}{END_SCRIPT}]*){END_SCRIPT}(?=([{_PAIRS}]*+(?:[^\W_]|[.,]\d))?)"
)
_NEW_WORD = re.compile(r"[a-z][A-Z\d$€£]|[\d%][A-Z$€£]")
_CODE_OR_ATOM = re.compile(f"{CODE}([^{END[CODE]}]*){END[CODE]}|{ATOM}|{END[LINK]}")
_MARKUP = re.compile(f"[{_PAIRS}{ATOM}{DEL}{END_DEL}]")


class Paragraph:
    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self.pieces: list[str] = []
        self.atoms: list[str] = []  # One for each ATOM among the pieces.
        self.targets: list[str] = []  # One for each LINK.

    def markdown(self, *, starts_line: bool = True) -> str:
        """Return the text, in which a line feed is a line break."""
        text = " ".join("".join(self.pieces).split())
        if text.isprintable():  # It holds no mark.
            return escape(text, [], starts_line)
        if SCRIPT in text or END_SCRIPT in text:
            text = _SCRIPT.sub(lambda found: f"({found[1]})" if found[2] else found[1], text)
            text = text.replace(SCRIPT, "").replace(END_SCRIPT, "")
        text, targets = self._tidy_joints(text.replace(END[CODE] + CODE, ""))
        text = text.strip()
        if BOLD in text or ITALIC in text or STRUCK in text:
            text = _without_misread_emphasis(text, self.budget)

        atoms, links = iter(self.atoms), iter(targets)
        markup: list[str] = []

        def set_aside(found: re.Match[str]) -> str:
            if found[0] == END[LINK]:
                markup.append(f"]({next(links)})")
                return found[0]
            markup.append(next(atoms) if found[0] == ATOM else _code_span(found[1]))
            return ATOM

        def spell(found: re.Match[str]) -> str:
            return _SPELLINGS.get(found[0]) or next(finished)

        text = _CODE_OR_ATOM.sub(set_aside, text.replace(END[CODE] + CODE, ""))
        finished = iter(markup)
        self.budget.step()
        return _MARKUP.sub(spell, escape(text, markup, starts_line))

    def _tidy_joints(self, text: str) -> tuple[str, list[str]]:
        """Order each joint as closing marks, space, opening marks, and drop empty pairs.

        Return the text, and the targets of the links that are left.
        """
        targets, kept = iter(self.targets), []

        def tidy(joint: re.Match[str]) -> str:
            if joint[0] in _TIDY_JOINTS:
                return joint[0]
            closers: list[str] = []
            openers: list[str] = []
            for mark in joint[0]:
                if mark in END:
                    openers.append(mark)
                    if mark == LINK:
                        kept.append(next(targets))
                elif mark in _PAIRS and not openers:
                    closers.append(mark)
                elif mark in _PAIRS and openers.pop() == LINK:
                    kept.pop()
            around = text[joint.start() - 1 : joint.start()] + text[joint.end() : joint.end() + 1]
            space = _space(joint[0], around)
            while not space and closers and openers and END[openers[0]] == closers[-1] != END[LINK]:
                del closers[-1], openers[0]
            return "".join([*closers, space, *openers])

        return _JOINT.sub(tidy, text), kept


def _space(joint: str, around: str) -> str:
    if BREAK in joint:
        return "\n"
    if " " in joint or (WEAK_GAP in joint and _NEW_WORD.match(around)):
        return " "
    is_tight = around[:1] in '([{"“‘' or around[1:] in '.,:;!?)]}"”’'
    return " " if GAP in joint and not is_tight else ""


def _code_span(code: str) -> str:
    ticks = "`" * (1 + max(map(len, re.findall("`+", code)), default=0))
    padding = " " if code[0] == "`" or code[-1] == "`" else ""
    return f"{ticks}{padding}{code}{padding}{ticks}"


def _without_misread_emphasis(text: str, budget: Budget) -> str:
    """Drop emphasis that Markdown can't express, as in `a<b>(b)</b>c`. The words stay."""
    for _ in range(_MOST_ROUNDS):  # Taking one pair out gives its neighbours new neighbours.
        padded = f" {text} "
        edits: list[Span] = []
        opened: list[int] = []
        for found in budget.each(_EMPHASIS.finditer(padded)):
            if found[0] in END:
                opened.append(found.start())
                continue
            start, end = opened.pop(), found.start()
            if not _is_read_right(padded, start, end, is_nested=bool(opened)):
                # Striking text out changes its meaning, so that is kept as HTML.
                opener, closer = (DEL, END_DEL) if padded[start] == STRUCK else ("", "")
                edits += [(start - 1, start, opener), (end - 1, end, closer)]
        if not edits:
            return text
        text = spliced(text, edits)
    return _EMPHASIS.sub("", text)


def _is_read_right(text: str, start: int, end: int, is_nested: bool) -> bool:
    """Whether CommonMark would let the marks at `start` and `end` open and close emphasis."""
    before, first, last, after = text[start - 1], text[start + 1], text[end - 1], text[end + 1]
    if text[start] in _STARS and before in _END_STARS:
        return False
    could_close = before not in f" \n{_STARS}" and not (_is_boundary(before) and first.isalnum())
    if is_nested and could_close and text[start] in _STARS:
        return False
    opens = first.isalnum() or _is_boundary(before)
    return opens and (last.isalnum() or _is_boundary(after))


def _is_boundary(character: str) -> bool:
    """Whether every version of CommonMark takes this for white space or punctuation."""
    return (
        character <= " "
        or character in punctuation
        or unicodedata.category(character).startswith("P")
    )
