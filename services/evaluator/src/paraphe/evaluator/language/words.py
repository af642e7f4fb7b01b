"""Text, reduced to what a reader takes it to say."""

import re
import unicodedata

_SIGNS = str.maketrans(
    dict.fromkeys("‐‑‒–−", "-")
    | dict.fromkeys("’‘ʼ´", "'")
    | {"—": " - ", "œ": "oe", "æ": "ae", "\t": " ", "\r": ""}
)
_LINK = re.compile(r"\[([^\][]*)\]\([^()\s]*\)")
_EMPHASIS = re.compile(r"[*`\\]|(?<![^\W_])_+|_+(?![^\W_])")
_SHORT_LIST = re.compile(
    r"\b([a-z]+-)\d{3,}((?:(?:,? (?:et|and|ou|or|&) |, ?| ?[/;] ?)-?\d{3,}(?![.,]\d\d?\b|\w| ?[€$£]| eur))+)"
)
_TOKEN = re.compile(r"\d+|[^\W\d_]+")


def fold(text: str) -> str:
    """Without case, accents, Markdown or typographic variants. Line ends stay."""
    text = unicodedata.normalize("NFKD", text.casefold().translate(_SIGNS)).casefold()
    text = "".join(char for char in text if unicodedata.category(char) not in ("Mn", "Cf"))
    return re.sub(" +", " ", _EMPHASIS.sub("", _LINK.sub(r"\1", text)))


def key(text: str) -> str:
    """Equal for two spellings of one name or reference."""
    return "".join(_TOKEN.findall(fold(text)))


def phrase(text: str) -> re.Pattern[str]:
    """Finds `text` in folded text, whatever parts its words, but never inside a longer word or number."""
    tokens = _TOKEN.findall(fold(text))
    if not tokens:
        return re.compile(re.escape(fold(text).strip()) or "(?!)")
    before = r"(?<!\d )" if len(tokens[0]) == 3 and tokens[0].isdigit() else ""
    after = r"(?!,\d)" if tokens[-1].isdigit() else ""
    if len(tokens) == 1 and tokens[0].isdigit():
        before, after = before + r"(?<!\d,)", after + r"(?! \d{3}\b)"
    body = r"[\W_]{0,4}".join(map(re.escape, tokens))
    return re.compile(rf"(?<!\w)(?<!\w[-.@]){before}{body}{after}(?![-.@]?\w)")


def spell_out(text: str, references: list[str]) -> str:
    """In folded text, "cmd-1033, 1040" lists two references, if both have the shape of one of `references`."""
    shapes = {_shape(reference) for reference in references}

    def whole(found: re.Match[str]) -> str:
        first, rest = found[0].removesuffix(found[2]), re.findall(r"\d+", found[2])
        alike = _shape(first) in shapes and any(_shape(found[1] + digits) in shapes for digits in rest)
        return ", ".join([first, *(found[1] + digits for digits in rest)]) if alike else found[0]

    return _SHORT_LIST.sub(whole, text)


def _shape(reference: str) -> str:
    return re.sub(r"\d", "0", key(reference))


def blank(text: str, pattern: re.Pattern[str]) -> str:
    """Take matches out of further reading, without joining what stood around them."""
    return pattern.sub(" ¦ ", text)
