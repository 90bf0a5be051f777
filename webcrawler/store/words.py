"""The words of a passage and of a query, spelt alike in every script.

SQLite only splits them at ASCII signs and removes English endings, so its version doesn't matter.
"""

import re
from functools import cache
from itertools import pairwise
from unicodedata import category, combining, digit, normalize

TOKENIZER = "porter ascii"
MOST_TERMS = 128
STEM_LENGTHS = (4, 5, 7)  # Words that begin alike count as forms of one, and the longer the more.

LINK_TARGET = re.compile(r"\]\(<?(?:https?|mailto):(?:[^\s()]|\([^\s()]*+\))*+\)")
_SIGN = re.compile(r"\+\+(?<=\w\+\+)|#(?<=\b[A-Za-z]#)(?!\w)")  # C++ and C# are not C.
_SIGN_NAMES = {"++": "plusplus ", "#": "sharp "}
# Letters that people type for each other, though Unicode doesn't relate them.
_VARIANTS = dict(zip("’ʼʻıłøđðħىیےةەہھکךםןףץँ", "'''iloddhيييههههكכמנפצं", strict=True))
_VARIANTS |= {"æ": "ae", "œ": "oe", "\N{ARABIC TATWEEL}": "", "\N{INFORMATION SOURCE}": " "}
_VARIANTS |= {chr(n): chr(n + 0x60) for n in range(0x3041, 0x3097)}  # Hiragana, as katakana.
_HINDI_NASAL = "[ङञणनम]्(?=[क-घच-झट-ढत-धप-भ])"  # Before these, it may be written as a dot.

# Accents, the vowel points of Hebrew and Arabic, and selectors of a glyph. Other marks are letters.
_OPTIONAL_MARK = "[\u0300-\u08ff\u1ab0-\u20ff\ufe00-\ufe2f\U000e0100-\U000e01ef]"
# Scripts without spaces between words: Thai and Lao, Burmese, Khmer and kana; and then Han, and
# Hangul, whose words carry their particles. In those two, one character may be a word.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u3007\u3041-\u30fa\u30fc-\u30ff"
SYLLABLES = "\u3400-\u9fff\uac00-\ud7a3\U00020000-\U000323af"
_SEMITIC = "\u05d0-\u05ea\u0620-\u06d3\u1200-\u135a"  # These add to a word at both ends.
_ARABIC_ARTICLE = r"^(?:[وفبك]?ال|و?لل)(?=..)"
_VIETNAMESE = "[ơưđ\u1ea0-\u1ef9]"
_HAS_WORD = re.compile(r"[^\W_]").search
# A manual seldom has these, so they would count for more than what a question is about.
_ASKING = re.compile(r"how|w(hat|hy|ho|hich|here|hen)(['’]s)?|do|does|can|should|i|me|my|we")


def indexed_form(markdown: str) -> str:
    text = LINK_TARGET.sub("]", markdown)
    parts = _parts(text)
    parts[1::2] = (" ".join(_grams(run) + _syllables(run)) for run in parts[1::2])
    return " ".join(parts + _accented(text))


def terms_of(query: str) -> list[str]:
    """Return FTS5 phrases. `pg_stat_activity` is one, of three words that must come in a row."""
    parts, words = _parts(query), _spaced_words(query)
    # A few words are likely a name, and count more where they stand together.
    together = [" ".join(words)] if 1 < len(words) <= 4 and len(parts) == 1 else []
    if not query.isascii() and re.search(_VIETNAMESE, query):  # It has a space after each syllable.
        together += map(" ".join, pairwise(words))
    for run in parts[1::2]:
        words += _grams(run) + _syllables(run)
        together.append(" ".join(_grams(run)))
    terms = dict.fromkeys(words + _accented(query) + together)
    return ['"' + text.replace('"', " ") + '"' for text in terms][:MOST_TERMS]


def stems_of(query: str) -> list[str]:
    """Return FTS5 prefixes, which find the query's words with other endings, in any language."""
    stems, words = [], _spaced_words(query)
    shortest = 2 if len(words) <= 2 else 3  # In a sentence, so short a word is mostly grammar.
    for word in re.split("[ '-]", " ".join(words)):
        word = word.strip('.,:;!?()"')
        if len(word) >= shortest and all(x.isalpha() or not x.isascii() for x in word):
            stems += [word[:length] for length in STEM_LENGTHS if length <= len(word)]
            stems += [word[:3]] if len(word) <= 6 or not word.isascii() else []
    return [f'"{stem}"*' for stem in dict.fromkeys(stems)][:MOST_TERMS]


def _spaced_words(query: str) -> list[str]:
    if len(typed := query.split()) > 2:  # Before folding, which makes "my" of "Mỹ".
        query = " ".join(word for word in typed if not _ASKING.fullmatch(word.lower())) or query
    words = filter(_HAS_WORD, " ".join(_parts(query)[::2]).replace("\0", " ").split())
    return [re.sub(r"'s\W*$", "", word) for word in words]


def _parts(text: str) -> list[str]:
    """Return folded text: in turn what is indexed as words, and a run that `_grams` takes apart."""
    text = text.lower() if text.isascii() else normalize("NFC", "".join(map(_folded, text)))
    text = _SIGN.sub(lambda sign: _SIGN_NAMES[sign[0]], text)
    if text.isascii() or max(text) < "\u05d0":  # The patterns are slow to compile.
        return [text]
    return re.split(f"([{UNSPACED}{SYLLABLES}]+|[{_SEMITIC}]+)", re.sub(_HINDI_NASAL, "ं", text))


@cache
def _folded(character: str) -> str:
    """Return it without case or optional marks. A joiner becomes nothing, and a sign a space."""
    kind, plain = category(character), normalize("NFKD", character).casefold()
    if character in _VARIANTS:
        return _VARIANTS[character]
    if plain != character:
        plain = "".join(map(_folded, plain))
        return f" {plain} " if kind == "So" and plain.isascii() else plain  # "™" is no ending.
    is_nukta = combining(character) == 7  # A dot that Indic writers often leave out.
    if kind == "Cf" or is_nukta or (kind[0] == "M" and re.match(_OPTIONAL_MARK, character)):
        return ""
    if kind == "Nd":
        return str(digit(character))
    return character if kind[0] in "LMN" or character.isascii() else " "


def _grams(run: str) -> list[str]:
    """Return overlapping pieces, by which a word is found without knowing where it starts."""
    if re.match(f"[{_SEMITIC}]", run):
        word = f"0{re.sub(_ARABIC_ARTICLE, '', run)}0"  # With its two ends marked.
        return [word[n : n + 3] for n in range(len(word) - 2)]
    letters = re.findall(r".\W*", run)  # Each with its marks.
    return list(map("".join, pairwise(letters))) or letters


def _syllables(run: str) -> list[str]:
    return [character for character in run if character >= SYLLABLES[0]]


def _accented(text: str) -> list[str]:
    """Return the short words that have accents, as written. Only those tell "má" from "mã"."""
    words = [] if text.isascii() else re.findall(r"\b\w{1,5}\b", normalize("NFC", text).lower())
    return [word for word in words if re.search("[\xe0-\u024f\u1e00-\u1eff]", word)]
