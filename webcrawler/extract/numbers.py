"""The first number in a text, in whichever way its language separates the digits.

Only a separator before exactly three digits, as in 4.125, needs the rest of the page to be read.
"""

import math
import re
import unicodedata
from functools import cached_property

from turbohtml import Element, Node

from ..model.vocabulary import written_terms
from ..read.dom import Dom
from ..read.xpath import SET_APART, pieces_of

_LONGEST_TEXT = 1000
# Languages by their decimal mark. One that is in neither list, such as plain `es`, has both.
_COMMA_LANGUAGES = re.compile(
    r"(af|az|be|bg|bs|ca|cs|da|de|el|et|eu|fi|fr|gl|hr|hu|hy|id|is|it|ka|kk|lt|lv|mk|nb|nl|nn|no"
    r"|pl|pt|ro|ru|sk|sl|sq|sr|sv|tr|uk|uz|vi)(?!-ch|-li)\b|es-(ar|cl|co|es|py|uy|ve)\b"
)
_POINT_LANGUAGES = re.compile(
    r"(ar|bn|cy|en|fa|ga|he|hi|ja|ko|ms|mt|my|ne|sw|ta|th|ur|zh)(?!-za|-ma|-dz|-tn)\b"
    r"|(de|it)-(ch|li)\b|es-(mx|pe|us)\b"
)

_EDGE = "\u2063"  # The invisible separator. We write it where an element starts or ends.
# Full-width forms become ASCII. Other compatibility forms stay: the 2 of m² is no digit.
_FULL_WIDTH = map(chr, (0x3000, *range(0xFF01, 0xFF61), *range(0xFFE0, 0xFFE7)))
_PLAIN_SIGNS = str.maketrans(
    {"\u066b": ".", "\u066c": "'", "\u2019": "'"}
    | dict.fromkeys("\u2010\u2011\u2012\u2013\u2212", "-")
    | {wide: unicodedata.normalize("NFKC", wide) for wide in _FULL_WIDTH}
    | dict.fromkeys("\u2007\u2009\u202f", "\xa0")
    | dict.fromkeys("\xad\u061c\u200b\u200e\u200f\u2060\u202a\u202b\u202c\ufeff", "")
)
_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_WITHOUT_CENTS = r"[¥₩₫円원]|\b(?:Rp|IDR|VND|CLP|COP)(?![a-zA-Z])|đ\b|Ft\b"
_CURRENCY_WORDS = "|".join(written_terms("currencies"))
_CURRENCY = rf"[$£\u20a0-\u20c0฿৳]|{_WITHOUT_CENTS}|(?<![^\W\d])(?:{_CURRENCY_WORDS})(?![^\W\d])"

_GAP = rf"(?:{_EDGE}[{_EDGE} \t\n]*{_EDGE}|{_EDGE})?"
_SEPARATOR_BETWEEN_ELEMENTS = re.compile(rf"(?<=\d){_GAP}([.,'\xa0]){_GAP}(?=\d)")
_NUMBER = re.compile(
    r"""(?P<whole>
          (?!0)\d{1,3} (?P<group>[.,' \xa0]) \d{3} (?:(?P=group)\d{3})* (?!\d)
        | \d{1,2} (?:,\d\d)+ ,\d{3} (?!\d)  # In India.
        | \d+
        | (?<![\w.,]) (?=[.,]\d)
    ) (?: (?!(?P=group)) [.,] (?P<fraction>\d+) )? (?P<exponent>[eE][-+]?\d+\b)?""",
    re.VERBOSE,
)
_RAISED_CENTS = re.compile(rf"[.,\s]*(?:(?:{_CURRENCY})[.,\s]*)?([⁰¹²³⁴-⁹]{{2}})(?![⁰¹²³⁴-⁹])")
# As in 12€99, and in 12 € 99 where nothing follows.
_CENTS_AFTER_EURO = re.compile(r"(?:€[.,]?|\s?€\s?(?=\d\d\s*\Z))(\d\d)(?![.,]?\d|\s?[€%])")
_SPACED_CENTS = re.compile(r"[.,]\s+(\d\d)(?![.,]?\d)")  # 118, 99 TL. It may also be a list.
_SMALL_CENTS = re.compile(r"\W*\d\d\W*")
_GOES_ON = re.compile(r"[.,千万萬億亿천만억]\d|\s?[¼-¾⅐-⅞]")  # A date, a version, 1万2000, 1½.
_TOUCHES_DIGITS = re.compile(rf"{_EDGE}+\d|\s[1-7][/\u2044][2348]\b")  # Maybe cents; or 1 1/2.
# A minus stands right before the number or its currency, as in -$5 and -KWD 5, but not in SKU-5.
_MINUS = re.compile(
    rf"(?:(?<![\w-])|{_CURRENCY})-(?:(?:[A-Z]{{0,3}}(?:{_CURRENCY})\.?|[A-Z]{{3}}|%)\s?)?\Z"
)
# Beside a short word that may be a currency, a dash may be a minus or a hyphen.
_DASH_BY_WORD = re.compile(r"(?<![\w-])(?:-[^\d\s>:-]{1,4}\s?|[^\W\d]{1,3}-)\Z")
_DASH_BEHIND = re.compile(r"-\s*[^\d\s]{0,3}\s*\Z")  # As in a bank statement's 12,50-.
_LOOSE_SIGN = re.compile(r"\s*(?:-\s*[^\d\s>:-]{0,4}|[▲△▼])\s*")  # It may be a bullet.
_IN_BRACKETS = re.compile(r"\s*\([^\d+]{0,6}\)\s*")  # Without the number. Accounts write a loss so.
_WITH_DECIMALS = re.compile(r"(?<![\d.,])\d+(?:[.,]\d{3})*([.,])\d\d?(?![.,]?\d)")


def number_text(node: Node) -> str:
    """Return an element's text, with what its markup says about where a number ends."""
    parts = []
    for piece in pieces_of(node):
        if isinstance(piece, Element):
            parts.append(";" if piece.tag in SET_APART or piece.tag in ("s", "del") else _EDGE)
        else:
            parts.append(piece.data.translate(_SUPERSCRIPTS if _is_raised(piece, node) else {}))
    return "".join(parts)


def _is_raised(text: Node, root: Node) -> bool:
    """Return whether a text is set as cents or a footnote's mark are."""
    holder = text.parent.closest("sup, small") if isinstance(text.parent, Element) else None
    if holder is None or root.text.strip() in holder.text:  # Then it is the value itself.
        return False
    return holder.tag == "sup" or bool(_SMALL_CENTS.fullmatch(holder.text))


class NumberReader:
    """Reads the numbers of one page."""

    def __init__(self, dom: Dom) -> None:
        self._dom = dom

    def read(self, text: str) -> tuple[float | None, bool]:
        """Return the first number or None, and whether that is certain."""
        text = re.sub(r"\A\s*\u2212\s", "-", text[:_LONGEST_TEXT]).translate(_PLAIN_SIGNS)
        text = _SEPARATOR_BETWEEN_ELEMENTS.sub(r"\1", text)
        if (found := _NUMBER.search(text)) is None:
            return None, True
        rest = text[found.end() :]
        before, after = text[: found.start()].replace(_EDGE, ""), rest.replace(_EDGE, "")
        whole, fraction, is_certain = re.sub(r"\D", "", found["whole"]), found["fraction"], True
        cents = _RAISED_CENTS.match(after) or ("€" not in before and _CENTS_AFTER_EURO.match(after))
        if cents and not fraction:
            fraction = unicodedata.normalize("NFKC", cents[1])
        elif _GOES_ON.match(rest) or (not fraction and _TOUCHES_DIGITS.match(rest)):
            return None, False
        elif not fraction and (cents := _SPACED_CENTS.match(after)):
            is_price = _is_beside(_CURRENCY, before, after[cents.end() :])
            fraction, is_certain = cents[1] if is_price else None, False
        elif not fraction and found["group"] == " ":  # In English, 5 120 reviews is two numbers.
            is_certain = self._declared_mark != "." or _is_beside(_CURRENCY, before, after)
        elif not fraction and (ambiguous := re.fullmatch(r"\d{1,3}([.,])\d{3}", found[0])):
            is_decimal, is_certain = self._is_decimal(ambiguous[1], before, after)
            if is_decimal:
                whole, fraction = whole[:-3], whole[-3:]
        number = float(f"{whole}.{fraction or 0}{found['exponent'] or ''}")
        if not math.isfinite(number):
            return None, False
        sign, is_sign_certain = _sign(before, found[0], after)
        return sign * number, is_certain and is_sign_certain and int(whole or 0) <= 2**53

    def _is_decimal(self, separator: str, before: str, after: str) -> tuple[bool, bool]:
        """Return whether a separator before three digits is decimal, and if that is certain."""
        if _is_beside(_WITHOUT_CENTS, before, after):
            return False, True
        declared, (of_prices, of_numbers) = self._declared_mark, self._shown_marks
        if _is_beside("BHD|JOD|KWD|LYD|OMR|TND", before, after):  # These have three decimals.
            return separator == (declared or "."), declared is not None
        if not _is_beside(_CURRENCY, before, after):
            marks = [mark for mark in (declared, of_prices, of_numbers) if mark]
            return marks[:1] == [separator], len(set(marks)) == 1
        if of_prices:
            return separator == of_prices, True
        # Few prices have three decimals, and many shops format them for another language.
        return separator == declared, declared not in (separator, None)

    @cached_property
    def _declared_mark(self) -> str | None:
        root = self._dom.tree.find("html")
        language = (root.attr("lang") or "" if root else "").lower().replace("_", "-")
        if _COMMA_LANGUAGES.match(language):
            return ","
        return "." if _POINT_LANGUAGES.match(language) else None

    @cached_property
    def _shown_marks(self) -> tuple[str | None, str | None]:
        """The decimal mark of the page's prices, and of all its numbers, where they agree."""
        text, of_prices, of_numbers = " ".join(self._dom.text.split()), set(), set()
        for found in self._dom.budget.each(_WITH_DECIMALS.finditer(text)):
            start, end = found.span()
            of_numbers.add(found[1])
            if _is_beside(_CURRENCY, text[max(0, start - 5) : start], text[end : end + 5]):
                of_prices.add(found[1])
        prices, numbers = (x.pop() if len(x) == 1 else None for x in (of_prices, of_numbers))
        return prices, numbers


def _sign(before: str, digits: str, after: str) -> tuple[int, bool]:
    """Return 1 or -1, and whether that is certain."""
    if _MINUS.search(before):
        is_zero = re.fullmatch(r",\d\d", digits) or (digits[0] == "." and "Fr" in before)
        may_be_model = digits.isdigit() and re.search(r"\w-\Z", before)  # As GEL-1090 is.
        return 1 if is_zero else -1, not may_be_model  # The dash of -,99 € and Fr. -.50 is a 0.
    has_cents = re.search(r"[.,]\d\d\Z", digits)
    if has_cents and (_DASH_BY_WORD.search(before) or _DASH_BEHIND.match(after)):
        return -1, False
    rest = before + after
    is_loss = _IN_BRACKETS.fullmatch(rest) and (has_cents or re.search(_CURRENCY, rest))
    return 1, not (is_loss or _LOOSE_SIGN.fullmatch(before))


def _is_beside(currency: str, before: str, after: str) -> bool:
    """A currency between two numbers belongs to the first, unless it touches the second."""
    leads = re.search(rf"(?<!\d)(?<!\d )(?:{currency})\.?\s*-?\Z|(?:{currency})\Z", before)
    return bool(leads or re.match(rf"\s*(?:{currency})", after))
