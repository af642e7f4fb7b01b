"""Tells from the look of a text whether it is a secret, or contains one."""

import re

_HASH_OR_JWT = re.compile(
    r"(?<![\w$])(?:[a-z][a-z0-9_]{2,30}\$?)?\$[\w-]{1,30}\$[\w$./+=,-]{20,}"  # crypt, PHC and Django's forms
    r"|(?<![\w$])\$[PHS]\$[\w./]{30,}"  # phpass
    r"|(?<![\w-])eyJ[\w-]{8,}+\.[\w-]{2,}+\.[\w.-]*+"  # a JSON Web Token
    r"|-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[^-]*+(?:-----END [A-Z ]{0,20}PRIVATE KEY-----)?",
    re.A,
)
# A file's name is no token, and nor is binary data, which Postgres writes as `\x` and hexadecimal digits.
_LONG_RUN = re.compile(r"(?<![\w+-])(?!(?<=\\)x)[\w+-]{24,}+={0,2}+(?!\.[a-z]{2,4}\b)", re.A)
_BASE64 = re.compile(r"[A-Za-z0-9][A-Za-z0-9+/]{31,}={0,2}")
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.I)
_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|\d+")
_TOKEN_LIKE = re.compile(r"(?=.*\d)\S{16,}")
CREDENTIALS = re.compile(r"://[^\s/:@]*+:([^\s/@]++)@|\bBearer ((?=[\w.+/=-]*\d)[\w.+/=-]{8,})")


def is_token_like(value: str) -> bool:
    """Returns whether the value of a cookie or a hidden field may be a token: it is long, and has a digit and no space."""
    return _TOKEN_LIKE.fullmatch(value) is not None


def find_by_shape(text: str) -> list[re.Match[str]]:
    """Finds password hashes, JSON Web Tokens, private keys and long random tokens."""
    if len(text) < 24:
        return []
    candidates = [*_LONG_RUN.finditer(text), *filter(None, [_BASE64.fullmatch(text)])]
    return [*_HASH_OR_JWT.finditer(text), *(each for each in candidates if _looks_random(each[0]))]


def _looks_random(text: str) -> bool:
    """Returns whether a text changes between capitals, small letters and digits more often than words and references do."""
    text = _UUID.sub("", text)
    stretches = re.findall(r"[A-Za-z0-9]+", text)
    longest = max(stretches, key=len, default="")
    if len(longest) >= 32 and len(longest) < 5 * len(_PIECE.findall(longest)) and not longest.isalpha():
        return True
    letters = "".join(stretches)
    has_both_cases = min(sum(map(str.isupper, letters)), sum(map(str.islower, letters))) >= len(letters) / 7
    return len(longest) >= 10 and has_both_cases and len(letters) < 3.3 * len(_PIECE.findall(text))


def mixes_letters_and_digits(text: str) -> bool:
    stretches = re.findall(r"[A-Za-z0-9]{12,}", _UUID.sub("", text))
    return " " not in text and any(len(_PIECE.findall(stretch)) > 3 for stretch in stretches)
