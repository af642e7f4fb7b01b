"""Recognises secrets and masks them. No other module keeps a list of secret names or a way to mask.

`Secrets` masks what a browser session reports while an agent works. It is cautious, because a masked field is hidden
from the operator. `Masker` masks what is kept afterwards, such as reports, recordings and logs. No decision depends on
those, so it goes further.
"""

import html
import json
import re
from base64 import b64encode
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Literal
from urllib.parse import quote, quote_plus, unquote_plus

from paraphe.service.text import escape

MASK = "••••••"
SHORTEST_SECRET = 6
"""A shorter value is likely an ordinary word, and masking it wherever it appears would garble the text."""

# Names

# A request's field with such a name is hidden from the operator and exempt from `accept`. A wider pattern would weaken
# the gate, and a narrower one would fail suites that pass. Add new names to the words below.
_EXEMPT_FIELD = re.compile(r"pass(word|wd|phrase)|mot.?de.?passe|csrf|xsrf|token$|secret$|api.?key$", re.I)
_SECRET_ENDINGS = (
    *("password", "passwd", "passphrase", "passcode", "pwd", "motdepasse", "token", "secret", "csrf", "xsrf"),
    *(f"{use}key" for use in ("api", "access", "auth", "encryption", "otp", "private", "secret", "session")),
)
# These end ordinary words too, as in "compass" or "basalt", so they count only as whole words.
_SECRET_WORDS = {"mdp", "salt", "otp", "totp", "cvv", "cvc"}
# These usually name a secret, but a business may also sell a pass, and a PIN may be a postcode.
_LIKELY_WORDS = {"pass", "pin", "jeton", "cookie"}
_PASSWORD_ANYWHERE = re.compile(r"password|passwd|motdepasse")
_AMBIGUOUS_WORDS = {
    "key",
    "keys",
    "hash",
    "digest",
    "session",
    "sid",
    "nonce",
    "auth",
    "authorization",
    "credentials",
}
# These say in which form a value is kept, and not what it is: `password_hash` is a password.
_FORM_WORDS = {"hash", "digest", "encrypted", "plain", "value", "old", "new", "confirm", "confirmation"}
_REFERENCE_WORDS = {"id", "ids", "uuid", "guid", "ref", "reference"}
_VAGUE_COLUMNS = {"id", "key", "value", "data"}
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")

# Shapes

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
_FLAG_OR_DATE = re.compile(r"true|false|null|yes|no|on|off|\d{1,3}|\d{4}-\d\d-\d\d[\d :.+TZ-]*|\W*", re.I)
_TOKEN_LIKE = re.compile(r"(?=.*\d)\S{16,}")
_QUERY_PAIR = re.compile(r"([?&#]([^=&#]+)=)[^&#]*")
_QUOTED_PAIRS = (
    re.compile(r'"(?P<name>[\w .\[\]-]{1,60}+)" ?(?::|=>) ?"(?P<value>(?:[^"\\]|\\.)*+)"'),
    re.compile(r"'(?P<name>[\w .\[\]-]{1,60}+)' ?(?::|=>) ?'(?P<value>[^']*+)'"),
)
_PARAMETER = re.compile(r"(?<![\w%\[\]-])([\w%\[\]-]{1,60}+)=")
_PARAMETER_VALUE = re.compile(r"[^\s&#;,\"'<>)]*")
_CREDENTIALS = re.compile(r"://[^\s/:@]*+:([^\s/@]++)@|\bBearer ((?=[\w.+/=-]*\d)[\w.+/=-]{8,})")
_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
ANY_MASK = re.compile(f"{MASK}[⁰¹²³⁴⁵⁶⁷⁸⁹]*")
_FEW_SECRETS = 500


def is_form_token(name: str) -> bool:
    """Returns whether a field is a CSRF token, which may change at each drawing of a form and says nothing of it."""
    return re.search(r"csrf|xsrf|authenticity_token", name, re.I) is not None


def is_token_like(value: str) -> bool:
    """Returns whether the value of a cookie or a hidden field may be a token: it is long, and has a digit and no space."""
    return _TOKEN_LIKE.fullmatch(value) is not None


def is_secret_name(name: str) -> bool:
    """Returns whether a column, a field, a label or a variable with this name holds a secret, whatever its value."""
    return _meaning_of(name) in ("secret", "likely")


def is_likely_secret_name(name: str) -> bool:
    """Returns whether a name only suggests a secret, as `pin` and `password_policy` do."""
    return _meaning_of(name) == "likely"


@lru_cache(maxsize=4096)
def _meaning_of(name: str) -> Literal["secret", "likely", "ambiguous", "reference", "ordinary"]:
    """Classifies a name by its last word: `reset_token` is a token, and `token_count` is a count."""
    words = [word.lower() for word in _WORD.findall(name)]
    noun = list(words)
    while len(noun) > 1 and noun[-1] in _FORM_WORDS:
        noun.pop()
    if not noun:
        return "ordinary"
    if noun[-1] in _SECRET_WORDS or "".join(noun).endswith(_SECRET_ENDINGS):
        return "secret"
    if noun[-1] in _REFERENCE_WORDS:
        return "ambiguous" if noun[-2:] == ["session", "id"] else "reference"
    if noun[-1] in _LIKELY_WORDS or "pwd" in words or _PASSWORD_ANYWHERE.search("".join(words)):
        return "likely"
    has_secret_word = _EXEMPT_FIELD.search(name) or any(word.endswith(_SECRET_ENDINGS) for word in words)
    return "ambiguous" if has_secret_word or _AMBIGUOUS_WORDS & {words[-1], noun[-1]} else "ordinary"


def _full_name(table: str, column: str, row: Mapping[str, str | None]) -> str:
    """Returns the name that says what a column holds.

    A vague column takes its meaning from its table, as in `tokens.value`, or from the row's own name, as in a table
    of settings.
    """
    if column.lower() not in _VAGUE_COLUMNS:
        return column
    setting = row.get("name") or row.get("key")
    if column.lower() == "value" and setting and is_secret_name(setting):
        return setting
    return f"{table.removesuffix('s')} {column}"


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


def _mixes_letters_and_digits(text: str) -> bool:
    stretches = re.findall(r"[A-Za-z0-9]{12,}", _UUID.sub("", text))
    return " " not in text and any(len(_PIECE.findall(stretch)) > 3 for stretch in stretches)


def _is_secret_by_name(name: str, value: str) -> bool:
    """Returns whether a value is secret because of its name. An ambiguous name, such as `key`, needs a token-like value."""
    meaning = _meaning_of(name)
    if meaning in ("reference", "ordinary") or ANY_MASK.fullmatch(value) or _FLAG_OR_DATE.fullmatch(value):
        return False
    return is_secret_name(name) or (value[0] not in "{[" and _mixes_letters_and_digits(value))


def _spellings(value: str) -> set[str]:
    """Returns a value as it is written in a URL, in JSON, in HTML, in a page's tree, in hexadecimal and in base64."""
    data = value.encode(errors="replace")
    in_json = {json.dumps(value, ensure_ascii=is_ascii)[1:-1] for is_ascii in (True, False)}
    found = {
        value,
        quote(data),
        quote(data, safe=""),
        quote_plus(data),
        html.escape(value),
        escape(value),
        data.hex(),
    }
    found |= (
        in_json | {text.replace("/", "\\/") for text in in_json} | {json.dumps(text)[1:-1] for text in in_json}
    )
    for offset in range(3):
        # Base64 encodes three bytes at a time. The characters at each end also depend on the neighbouring bytes.
        encoded = b64encode(b"\0" * offset + data).decode()
        found.add(encoded[(0, 2, 3)[offset] : (offset + len(data)) * 4 // 3])
    return found


def secrets_in_environment(environment: Mapping[str, str]) -> set[str]:
    """Returns the secrets among a process's variables. A variable such as `MY_KEY` counts, whatever its value."""
    found = set()
    for name, value in environment.items():
        has_key_in_name = re.search(r"KEYS?(?![A-Z])", name.upper()) is not None
        is_named = has_key_in_name or _meaning_of(name) in ("secret", "likely", "ambiguous")
        # `PWD` is the working directory, and some variables name the file that holds a key.
        if is_named and not _FLAG_OR_DATE.fullmatch(value) and not _is_a_path(value):
            found |= {value, *map(str.strip, value.split(","))} - {
                ""
            }  # it may list several keys, or end in a line break
        found |= {match[1] or match[2] for match in _CREDENTIALS.finditer(value)}
    return found


def _is_a_path(value: str) -> bool:
    with suppress(OSError):
        return value.startswith("/") and Path(value).exists()
    return False


def secrets_in_command(command: str) -> set[str]:
    """Returns the values of a shell command's secret options and variables, and its long words that hold a digit."""
    named = re.findall(
        r"""(?=(?<![\w-])(?:--([\w-]+)[ =]|(\w+)=)(?:"([^"]*)"|'([^']*)'|([^\s"']+)))""", command
    )
    variables = [{option or variable: "".join(value)} for option, variable, *value in named]
    long_words = {word for word in re.findall(r"[\w-]{20,}", command) if re.search(r"\d", word)}
    return long_words.union(*map(secrets_in_environment, variables))


def with_variable_names(text: str, variables: Mapping[str, str]) -> str:
    """Returns the text with `${NAME}` in place of each variable's value, so that a suite file can hold it."""
    names = {
        value: name for name, value in variables.items() if len(value) >= SHORTEST_SECRET and value in text
    }
    if not names:
        return text
    values = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    return re.sub(rf"{values}|\$\{{", lambda m: f"${{{names[m[0]]}}}" if m[0] in names else "$${", text)


class Secrets:
    """Keeps a browser session's passwords, cookies and tokens out of the pages and requests that it reports."""

    def __init__(self, field_names: list[str]) -> None:
        self._names = set(field_names)
        self._names_from_pages: set[str] = set()
        self._values: set[str] = set()

    def add(self, value: str) -> None:
        if len(value) >= SHORTEST_SECRET:
            self._values |= {value, quote(value, safe=""), quote_plus(value)}

    def add_key(self, key: str) -> None:
        """Adds an authenticator's key, which pages show in either case and often in groups of four."""
        in_groups = " ".join(key[start : start + 4] for start in range(0, len(key), 4))
        for spelling in (key, in_groups):
            self.add(spelling.upper())
            self.add(spelling.lower())

    def add_if_token(self, value: str) -> None:
        """Adds a value only if it looks like a token. Cookies and hidden fields also hold data that must stay readable."""
        if is_token_like(value):
            self.add(value)

    def add_name(self, name: str) -> None:
        """Adds the name of a field that a page presents as a password."""
        if name:
            self._names_from_pages.add(name)

    def is_secret(self, name: str) -> bool:
        return self.is_declared(name) or name in self._names_from_pages

    def is_declared(self, name: str) -> bool:
        """Returns whether a field is secret by its name or by the policy. What a page says of it does not count."""
        return name in self._names or _EXEMPT_FIELD.search(name) is not None

    def scrub(self, text: str) -> str:
        for value in sorted((value for value in self._values if value in text), key=len, reverse=True):
            text = text.replace(value, MASK)
        return text

    def scrub_url(self, url: str) -> str:
        masked = _QUERY_PAIR.sub(lambda m: m[1] + MASK if self.is_secret(unquote_plus(m[2])) else m[0], url)
        return self.scrub(masked)


class Masker:
    """Masks secrets in what is kept: by value where the value is known, by shape, and by name.

    Let it learn from every row and field first, so that a value that is secret in one place is masked in all.
    `asked` is the text of the task. A value that stands in it is not masked for its shape alone.
    """

    def __init__(self, secrets: Iterable[str] = (), asked: str = "") -> None:
        self._asked = asked
        self._spellings: dict[str, set[str]] = {}  # by their last characters, to find them quickly
        self._references: set[str] = set()
        self._kept: set[str] = set()
        self._numbers: dict[str, int] = {}
        for secret in secrets:
            self._add(secret)

    def learn(self, name: str, value: str) -> None:
        """Remembers a value as a secret or as a reference, if its name says so, and the secrets that it contains."""
        if _is_secret_by_name(name, value):
            self._add(value)
        elif _meaning_of(name) == "reference":
            self._references.add(value)
        else:
            for start, end in self._named_in(value):
                self._add(value[start:end])
                self._add(unquote_plus(value[start:end]))
                with suppress(ValueError):
                    self._add(json.loads(f'"{value[start:end]}"'))

    def learn_row(self, table: str, row: Mapping[str, str | None]) -> None:
        for column, value in row.items():
            if value:
                self.learn(_full_name(table, column, row), value)

    def keep(self, value: str) -> None:
        """Leaves a value readable from now on, even if it is a secret."""
        self._kept.add(value)

    def known_in(self, text: str) -> list[str]:
        """Returns the known secrets that stand in a text, as they are spelt there."""
        return sorted({text[start:end] for start, end in self._known_in(text)})

    def mask(self, text: str, name: str = "") -> str:
        """Returns the text with its secrets masked. `name` is that of the field that holds it, if any."""
        return self._mask(text, name, is_numbered=False)

    def mask_row(self, table: str, row: Mapping[str, str | None]) -> dict[str, str | None]:
        """Returns the row with its secrets masked.

        Each secret's mask has its own number, so that rows keep distinct keys and a changed value still differs.
        """
        return {
            column: value and self._mask(value, _full_name(table, column, row), is_numbered=True)
            for column, value in row.items()
        }

    def _add(self, secret: str) -> None:
        for spelling in _spellings(secret) if len(secret) >= SHORTEST_SECRET else ():
            self._spellings.setdefault(spelling[-SHORTEST_SECRET:], set()).add(spelling)

    def _mask(self, text: str, name: str, is_numbered: bool) -> str:
        if text in self._kept:
            return text
        if _is_secret_by_name(name, text):
            spans = [(0, len(text))]
        else:
            is_reference = _meaning_of(name) == "reference"
            spans = [
                *self._known_in(text),
                *self._named_in(text),
                *(() if is_reference else self._shaped_in(text)),
            ]
        parts, done = [], 0
        for start, end in _merged(span for span in spans if text[span[0] : span[1]] not in self._kept):
            parts += [text[done:start], MASK]
            if is_numbered:
                number = self._numbers.setdefault(text[start:end], len(self._numbers) + 1)
                parts.append(str(number).translate(_SUPERSCRIPTS))
            done = end
        return "".join([*parts, text[done:]])

    def _known_in(self, text: str) -> Iterator[tuple[int, int]]:
        if len(self._spellings) > min(
            _FEW_SECRETS, len(text)
        ):  # one pass over the text beats one for each secret
            for end in range(SHORTEST_SECRET, len(text) + 1):
                for spelling in self._spellings.get(text[end - SHORTEST_SECRET : end], ()):
                    if text.endswith(spelling, 0, end):
                        yield end - len(spelling), end
            return
        for ending, spellings in self._spellings.items():
            for spelling in spellings if ending in text else ():
                start = -1
                while (start := text.find(spelling, start + 1)) >= 0:
                    yield start, start + len(spelling)

    def _named_in(self, text: str) -> Iterator[tuple[int, int]]:
        """Finds the values that a URL, a JSON document or a header names as secrets."""
        if ":" not in text and "=" not in text and "Bearer" not in text:
            return
        for pattern in _QUOTED_PAIRS:
            for match in pattern.finditer(text):
                if _is_secret_by_name(match["name"], match["value"]):
                    yield match.span("value")
        yield from _secret_parameters_in(text)
        for match in _CREDENTIALS.finditer(text):
            if MASK not in match[0]:
                yield match.span(1 if match[1] else 2)

    def _shaped_in(self, text: str) -> Iterator[tuple[int, int]]:
        """Finds password hashes, JSON Web Tokens, private keys and long random tokens."""
        if len(text) < 24:
            return
        candidates = [*_LONG_RUN.finditer(text), *filter(None, [_BASE64.fullmatch(text)])]
        for match in (*_HASH_OR_JWT.finditer(text), *(each for each in candidates if _looks_random(each[0]))):
            if match[0] not in self._references and match[0] not in self._asked:
                yield match.span()


def _secret_parameters_in(text: str) -> Iterator[tuple[int, int]]:
    """Finds the secret values of `name=value` pairs, also in a URL that is itself a pair's value."""
    read_up_to = 0  # no value is read twice, so a page of nothing but `pwd=` takes no longer than another
    for parameter in _PARAMETER.finditer(text):
        name = unquote_plus(parameter[1])
        if parameter.start() >= read_up_to and _meaning_of(name) in ("secret", "likely", "ambiguous"):
            value = _PARAMETER_VALUE.match(text, parameter.end())
            assert value, "an empty value matches too"
            read_up_to = value.end()
            if _is_secret_by_name(name, value[0]):
                yield value.span()


def _merged(spans: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
    """Joins the spans that overlap, as a salt does with the hash that contains it."""
    merged: list[tuple[int, int]] = []
    for start, end in sorted(spans):
        if merged and start < merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged
