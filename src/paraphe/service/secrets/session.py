"""Masks what a browser session reports while an agent works."""

import re
from urllib.parse import quote, quote_plus, unquote_plus

from paraphe.service.secrets.mask import MASK, SHORTEST_SECRET
from paraphe.service.secrets.names import EXEMPT_FIELD
from paraphe.service.secrets.shapes import is_token_like

_QUERY_PAIR = re.compile(r"([?&#]([^=&#]+)=)[^&#]*")


class Secrets:
    """Keeps a browser session's passwords, cookies and tokens out of the pages and requests that it reports."""

    def __init__(self, field_names: list[str]) -> None:
        self._names = set(field_names)
        self._names_from_pages: set[str] = set()
        self._values: set[str] = set()

    def add(self, value: str) -> None:
        if len(value) >= SHORTEST_SECRET and value not in self._values:
            self._values |= {value, quote(value, safe=""), quote_plus(value)}

    def add_key(self, key: str) -> None:
        """Adds an authenticator's key, which pages show in either case and often in groups of four."""
        in_groups = " ".join(key[start : start + 4] for start in range(0, len(key), 4))
        for spelling in (key, in_groups):
            self.add(spelling.upper())
            self.add(spelling.lower())

    def add_if_token(self, value: str) -> None:
        """Adds a value to the secrets to mask, if it looks like a token.

        Cookies and hidden fields also hold ordinary data, which must stay readable.
        """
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
        return name in self._names or EXEMPT_FIELD.search(name) is not None

    def scrub(self, text: str) -> str:
        for value in sorted((value for value in self._values if value in text), key=len, reverse=True):
            text = text.replace(value, MASK)
        return text

    def scrub_url(self, url: str) -> str:
        masked = _QUERY_PAIR.sub(lambda m: m[1] + MASK if self.is_secret(unquote_plus(m[2])) else m[0], url)
        return self.scrub(masked)
