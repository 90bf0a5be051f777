"""The text of a PDF page in Arabic or Hebrew script, which liteparse scrambles.

A PDF holds glyphs as they stand on the line. pypdf turns each run of them round, but leaves the
runs as they were drawn. So each line is laid out from left to right, and then read as a whole.
"""

import re
from unicodedata import normalize

from pypdf import PageObject

_RTL = "\u0590-\u065f\u066e-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"  # Without the digits.
_RTL_RUN = re.compile(rf"[{_RTL}](?:[\W{_RTL}]*[{_RTL}])?")
_LTR_RUN = re.compile(rf"[^\W\d{_RTL}](?:[^{_RTL}]*[^\W{_RTL}])?|\d+(?:[.,:/٫٬]\d+)*%?")
_HAS_DIRECTION = re.compile(r"[^\W٠-٩۰-۹]")  # pypdf turns Arabic digits with the run before them.
_MIRRORED = str.maketrans("()[]", ")(][")


def share_of(text: str) -> float:
    """Return how many of its letters run from right to left."""
    return len(re.findall(f"[{_RTL}]", text)) / max(1, sum(map(str.isalpha, text)))


def in_reading_order(page: PageObject) -> str:
    lines: list[list[tuple[float, str]]] = [[]]  # Each stretch's place and glyphs.
    last_x, is_turned = 0.0, False

    def visit(run: str, cm: list[float], tm: list[float], font: object, size: float) -> None:
        nonlocal last_x, is_turned
        if glyphs := run.strip("\n"):
            is_turned = share_of(glyphs) > 0 or (is_turned and not _HAS_DIRECTION.search(glyphs))
            x = tm[4] * cm[0] + cm[4]
            goes_on = lines[-1] and x > last_x - size * abs(tm[0] * cm[0])
            start, before = lines[-1].pop() if goes_on else (x, "")
            lines[-1].append((start, before + (glyphs[::-1] if is_turned else glyphs)))
            last_x = x
        if "\n" in run:
            lines.append([])

    page.extract_text(visitor_text=visit)
    texts = [_read(" ".join(glyphs for _, glyphs in sorted(line))) for line in lines if line]
    full = max(map(len, texts), default=0) * 0.7  # A shorter line ends a paragraph.
    text = "".join(f"{x}\n" if len(x) > full else f"{x}\n\n" for x in texts).strip()
    # Some fonts name a bracket by its shape, and others by its meaning.
    is_mirrored = len(re.findall(r"\s\)\w", text)) > len(re.findall(r"\s\(\w", text))
    return text.translate(_MIRRORED) if is_mirrored else text


def _read(glyphs: str) -> str:
    is_rtl = share_of(glyphs) > 1 / 3
    line = (_LTR_RUN if is_rtl else _RTL_RUN).sub(lambda run: run[0][::-1], glyphs)
    # NFKC gives plain letters for the forms that they take inside a word.
    return " ".join(normalize("NFKC", line[::-1] if is_rtl else line).split())
