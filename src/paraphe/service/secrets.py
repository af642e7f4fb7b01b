"""Keeps a session's passwords, cookies and tokens out of everything that it reports."""

import re
from urllib.parse import quote, quote_plus, unquote_plus

MASK = "••••••"
_SECRET_NAME = re.compile(r"pass(word|wd|phrase)|mot.?de.?passe|csrf|xsrf|token$|secret$|api.?key$", re.I)
_TOKEN_LIKE = re.compile(r"(?=.*\d)\S{16,}")
_QUERY_PAIR = re.compile(r"([?&#]([^=&#]+)=)[^&#]*")
# A shorter password is likely an ordinary word, and masking it would garble pages.
_SHORTEST = 6


def is_form_token(name: str) -> bool:
    """It may differ each time that a form is drawn, and says nothing of what the form does."""
    return re.search(r"csrf|xsrf|authenticity_token", name, re.I) is not None


class Secrets:
    def __init__(self, field_names: list[str]) -> None:
        self._names = set(field_names)
        self._names_from_pages: set[str] = set()
        self._values: set[str] = set()

    def add(self, value: str) -> None:
        if len(value) >= _SHORTEST:
            self._values |= {value, quote(value, safe=""), quote_plus(value)}

    def add_key(self, key: str) -> None:
        """An authenticator's key, which pages show in either case and often in groups of four."""
        in_groups = " ".join(key[start : start + 4] for start in range(0, len(key), 4))
        for spelling in (key, in_groups):
            self.add(spelling.upper())
            self.add(spelling.lower())

    def add_if_token(self, value: str) -> None:
        """For cookies and hidden fields, which also hold plain data that must stay readable."""
        if _TOKEN_LIKE.fullmatch(value):
            self.add(value)

    def add_name(self, name: str) -> None:
        if name:
            self._names_from_pages.add(name)

    def is_secret(self, name: str) -> bool:
        return self.is_declared(name) or name in self._names_from_pages

    def is_declared(self, name: str) -> bool:
        """Secret by its name or by the policy, and not on a page's word."""
        return name in self._names or _SECRET_NAME.search(name) is not None

    def scrub(self, text: str) -> str:
        for value in sorted((value for value in self._values if value in text), key=len, reverse=True):
            text = text.replace(value, MASK)
        return text

    def scrub_url(self, url: str) -> str:
        masked = _QUERY_PAIR.sub(lambda m: m[1] + MASK if self.is_secret(unquote_plus(m[2])) else m[0], url)
        return self.scrub(masked)
