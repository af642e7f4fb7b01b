"""Knows which differences between characters change a meaning, in any script."""

import re
import unicodedata
from collections import defaultdict
from functools import cache, lru_cache

_VARIANTS = str.maketrans(
    dict.fromkeys("‐‑‒–−", "-")
    | dict.fromkeys("’‘ʼ´", "'")
    | dict.fromkeys("®™℠©ـ\r", "")
    | {"—": " - ", "œ": "oe", "æ": "ae", "\t": " ", "٫": ".", "٬": ",", "٪": "%"}
)
_RAISED_AFTER_DIGIT = re.compile(r"(?<=\d)(?=[⁺⁻]?[⁰¹²³⁴-⁹])")
_LOWERED_AFTER_DIGIT = re.compile(r"(?<=\d)(?=[₀-₉])")
_FRACTION_AFTER_DIGIT = re.compile(r"(?<=\d)(?=[¼-¾⅐-⅞])")
# The sign of "− 45" belongs to its number. After another number, as in "50 € − 4 €", it subtracts.
_SPACED_MINUS = re.compile(r"(?P<term>\d\s?[^\w\s:=|(,;.]?\s)?− ")
_NOT_ASCII = re.compile(r"[^\0-\x7f]")
_EMOJI_TAGS = range(0xE0020, 0xE0080)

_ACCENTS = "\u0300-\u036f"
_LATIN_OR_GREEK = "a-z\u00df-\u00f6\u00f8-\u02af\u0370-\u03ff"
_HEBREW_AND_ARABIC_VOWELS = "\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7\u064b-\u0652\u0670"
_ACCENTED_WORD = re.compile(rf"(?<![{_LATIN_OR_GREEK}])(?:[{_LATIN_OR_GREEK}]+[{_ACCENTS}]+)+")
_ACCENT = re.compile(f"[{_ACCENTS}]")
# A hook, a horn, a dot below, or a tone on top of another accent.
_ONLY_IN_VIETNAMESE = re.compile("[\u0309\u031b\u0323]|[\u0302\u0306][\u0300\u0301\u0303]")
# Russian usually writes ё as е, and marks a stressed vowel only as a help. Other marks make another letter, as in й.
_OTHER_OPTIONAL_MARKS = re.compile(
    f"(?<=е)\u0308|(?<=[аеиоуыэюяіє])[\u0300\u0301]|[{_HEBREW_AND_ARABIC_VOWELS}]"
)
_LETTER_WITH_MARKS = re.compile(rf"([^\W\d_])([{_ACCENTS}{_HEBREW_AND_ARABIC_VOWELS}]*)")
_WORD_WITH_MARKS = re.compile(f"(?:{_LETTER_WITH_MARKS.pattern})+")
_FRENCH_VOWELS = set("àâéèêëîïôùûü")
_COMMA_BELOW, _CEDILLA = "\u0326", "\u0327"

# These are the letters of Thai, Lao, Tibetan, Burmese, Khmer, Japanese, Chinese and Korean.
UNSPACED = "\u0e01-\u0e3a\u0e40-\u109f\u1780-\u17d3\u3005\u3041-\u9fff\uac00-\ud7a3\U00020000-\U0003ffff"
"""A word of these scripts may touch the next one, with no space between them."""
_UNSPACED_LETTER = re.compile(f"[{UNSPACED}]")
_CHANGE_OF_SCRIPT = re.compile(f"(?<=[{UNSPACED}])(?=[!-~])|(?<=[!-~])(?=[{UNSPACED}])")


def fold_letters(text: str, keeps_tones: bool = True) -> str:
    """Returns the text without case, typographic variants, or the marks that writers may leave out.

    A mark that makes another letter stays, as in が, й and कु. So do the tones of a word that can only be Vietnamese,
    unless `keeps_tones` is false. Digits of every script become 0 to 9.
    """
    if text.isascii():
        return text.lower().translate(_VARIANTS)
    if "− " in text:
        text = _SPACED_MINUS.sub(lambda minus: minus[0] if minus["term"] else "−", text)
    text = _with_small_digits_apart(text).casefold().translate(_VARIANTS)
    text = unicodedata.normalize("NFKD", text).casefold().translate(_VARIANTS)
    text = _NOT_ASCII.sub(lambda char: _plain(char[0]), text)

    def without_accents(word: re.Match[str]) -> str:
        return word[0] if keeps_tones and _ONLY_IN_VIETNAMESE.search(word[0]) else _ACCENT.sub("", word[0])

    text = _OTHER_OPTIONAL_MARKS.sub("", _ACCENTED_WORD.sub(without_accents, text))
    return unicodedata.normalize("NFC", text)


def _with_small_digits_apart(text: str) -> str:
    """Separates an exponent, an index or a fraction from its number, so that 10² does not become 102."""
    text = _RAISED_AFTER_DIGIT.sub("^", text)
    return _FRACTION_AFTER_DIGIT.sub(" ", _LOWERED_AFTER_DIGIT.sub("_", text))


@cache
def _plain(char: str) -> str:
    """Returns a digit as its value, nothing for a character that only guides the display, and any other as it is."""
    if char.isdecimal():
        return str(int(char))
    is_format = unicodedata.category(char) == "Cf" and ord(char) not in _EMOJI_TAGS
    return "" if is_format or "VARIATION SELECTOR" in unicodedata.name(char, "") else char


def accents_agree(wanted: str, text: str) -> bool:
    """Returns whether a text writes the words of `wanted` with no other accents than theirs.

    An accent may be left out, but má is not mà. Both texts are as they were written, since folding drops accents.
    """
    if wanted.isascii() or text.isascii():
        return True
    found = _spellings_by_bare_word(text)
    return all(
        any(all(map(_may_be_one_letter, spelling, other)) for other in found[word])
        for word, spellings in _spellings_by_bare_word(wanted).items()
        if word in found
        for spelling in spellings
    )


@lru_cache(maxsize=8)
def _spellings_by_bare_word(text: str) -> dict[str, set[tuple[str, ...]]]:
    """Returns each word without its marks, and the ways in which the text writes it, letter by letter."""
    decomposed = unicodedata.normalize("NFD", text.casefold()).replace(_COMMA_BELOW, _CEDILLA)
    spellings = defaultdict(set)
    for word in {found[0] for found in _WORD_WITH_MARKS.finditer(decomposed)}:
        letters = tuple(found[0] for found in _LETTER_WITH_MARKS.finditer(word))
        spellings["".join(letter[0] for letter in letters)].add(letters)
    return dict(spellings)


def _may_be_one_letter(one: str, other: str) -> bool:
    """Returns whether one letter only lacks marks of the other. French accents also stand for each other."""
    are_french = {unicodedata.normalize("NFC", letter) for letter in (one, other)} <= _FRENCH_VOWELS
    return are_french or set(one) <= set(other) or set(other) <= set(one)


def is_mark(char: str) -> bool:
    """Returns whether a character is written on the one before it, as a vowel sign is."""
    return unicodedata.category(char).startswith("M")


def with_scripts_apart(text: str) -> str:
    """Puts a space where a script that has none touches digits or Latin letters, so that these read as words."""
    return text if text.isascii() else _CHANGE_OF_SCRIPT.sub(" ", text)


def is_unspaced(text: str) -> bool:
    """Returns whether a text has a letter of a script whose words may touch each other."""
    return _UNSPACED_LETTER.search(text) is not None


def is_whole_words(text: str, start: int, end: int) -> bool:
    """Returns whether a part of a text can be read without cutting a word in two.

    Where words may touch, only a change of script surely ends one: nothing tells 张伟明, a name, from 张伟 and a verb.
    """
    return not (_is_inside_a_word(text, start) or _is_inside_a_word(text, end))


def _is_inside_a_word(text: str, place: int) -> bool:
    if not 0 < place < len(text):
        return False
    before, after = text[place - 1], text[place]
    if is_mark(after):
        return True
    if not all(char.isalnum() or char == "_" or is_mark(char) for char in (before, after)):
        return False
    return not is_unspaced(before + after) or _script(before) == _script(after)


def _script(char: str) -> str:
    """Returns the first word of a character's Unicode name, which for a letter is its script."""
    return re.split("[ -]", unicodedata.name(char, ""))[0]
