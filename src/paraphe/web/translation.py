"""Messages in the reader's language. Each package keeps the French of its own messages in its `fr.po`.

A message is plain text with `{named}` places, never HTML. So it is escaped like any other value, and so is what fills it.
"""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from gettext import GNUTranslations, NullTranslations
from pathlib import Path
from typing import Literal

from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po
from babel.numbers import format_decimal
from markupsafe import Markup, escape

import paraphe
from paraphe.service.text import visible

Language = Literal["en", "fr"]
_LANGUAGE: ContextVar[Language] = ContextVar("language", default="en")


def language() -> Language:
    return _LANGUAGE.get()


@contextmanager
def speaking(lang: Language) -> Iterator[None]:
    """Outside of this, messages are in English: so they are on the wire, in storage and in the terminal."""
    token = _LANGUAGE.set(lang)
    try:
        yield
    finally:
        _LANGUAGE.reset(token)


def _(message: str, /, **values: object) -> str:
    return fill(_translations(language()).gettext(message), values)


def ngettext(singular: str, plural: str, count: int, /, **values: object) -> str:
    """The number stands at `{count}`."""
    message = _translations(language()).ngettext(singular, plural, count)
    return fill(message, {"count": format_decimal(count, locale=language())} | values)


def pgettext(context: str, message: str, /, **values: object) -> str:
    """For English words that French says in two ways."""
    return fill(_translations(language()).pgettext(context, message), values)


def english_or(message: str, otherwise: str) -> str:
    """A service's own message is in English. A reader of another language gets what can be said in theirs."""
    return message if language() == "en" else otherwise


def fill(message: str, values: dict[str, object]) -> str:
    """A value that is already HTML makes the whole HTML, which no template will escape again."""
    if any(isinstance(value, Markup) for value in values.values()):
        return escape(message).format(**{name: shown(value) for name, value in values.items()})
    return message.format(**values)


def shown(value: object) -> object:
    """Text, with its invisible characters spelt out."""
    if isinstance(value, str) and not isinstance(value, Markup):
        return visible(value, keep="\n")
    return value


@cache
def _translations(lang: Language) -> NullTranslations:
    # Compiled here and not at build time, so that every way to install has them.
    translations = NullTranslations()
    for root in paraphe.__path__:
        for path in Path(root).glob(f"*/{lang}.po"):
            compiled = io.BytesIO()
            write_mo(compiled, read_po(io.BytesIO(path.read_bytes())))
            translations.add_fallback(GNUTranslations(io.BytesIO(compiled.getvalue())))
    return translations
