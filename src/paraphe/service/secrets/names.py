"""Tells from the name of a column, a field or a variable whether it holds a secret."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Literal

from paraphe.service.secrets.mask import ANY_MASK
from paraphe.service.secrets.shapes import mixes_letters_and_digits

# A request's field with such a name is hidden from the operator and exempt from `accept`. A wider pattern would weaken
# the gate, and a narrower one would fail suites that pass. Add new names to the words below.
EXEMPT_FIELD = re.compile(r"pass(word|wd|phrase)|mot.?de.?passe|csrf|xsrf|token$|secret$|api.?key$", re.I)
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

_FLAG_OR_DATE = re.compile(r"true|false|null|yes|no|on|off|\d{1,3}|\d{4}-\d\d-\d\d[\d :.+TZ-]*|\W*", re.I)


def is_form_token(name: str) -> bool:
    """Returns whether a field is a CSRF token, which may change at each drawing of a form and says nothing of it."""
    return re.search(r"csrf|xsrf|authenticity_token", name, re.I) is not None


def is_flag_or_date(value: str) -> bool:
    """Returns whether a value is too plain to be a secret or a token, as `on`, `1` and a date are."""
    return _FLAG_OR_DATE.fullmatch(value) is not None


def is_secret_name(name: str) -> bool:
    """Returns whether the name of a column, a field, a label or a variable says or suggests that it holds a secret."""
    return meaning_of(name) in ("secret", "likely")


def is_likely_secret_name(name: str) -> bool:
    """Returns whether a name only suggests a secret, as `pin` and `password_policy` do."""
    return meaning_of(name) == "likely"


@lru_cache(maxsize=4096)
def meaning_of(name: str) -> Literal["secret", "likely", "ambiguous", "reference", "ordinary"]:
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
    has_secret_word = EXEMPT_FIELD.search(name) or any(word.endswith(_SECRET_ENDINGS) for word in words)
    return "ambiguous" if has_secret_word or _AMBIGUOUS_WORDS & {words[-1], noun[-1]} else "ordinary"


def full_name(table: str, column: str, row: Mapping[str, str | None]) -> str:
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


def is_secret_by_name(name: str, value: str) -> bool:
    """Returns whether a value is secret because of its name. An ambiguous name, such as `key`, needs a token-like value."""
    meaning = meaning_of(name)
    if meaning in ("reference", "ordinary") or ANY_MASK.fullmatch(value) or is_flag_or_date(value):
        return False
    return is_secret_name(name) or (value[0] not in "{[" and mixes_letters_and_digits(value))
