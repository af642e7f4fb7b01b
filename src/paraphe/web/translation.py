"""Translates messages into the reader's language. Each package keeps the French of its messages in its `fr.po`.

A message is plain text with `{named}` placeholders, never HTML. So it is escaped like any other value, and so
is what fills it.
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
    """Sets the language of the messages that are made inside the block.

    Everywhere else they are in English: on the wire, in storage and in the terminal.
    """
    token = _LANGUAGE.set(lang)
    try:
        yield
    finally:
        _LANGUAGE.reset(token)


def _(message: str, /, **values: object) -> str:
    """Translates a message and fills its placeholders."""
    return fill(_translations(language()).gettext(message), values)


def ngettext(singular: str, plural: str, count: int, /, **values: object) -> str:
    """Translates a message in the plural form that suits `count`. The number replaces `{count}`."""
    message = _translations(language()).ngettext(singular, plural, count)
    return fill(message, {"count": format_decimal(count, locale=language())} | values)


def pgettext(context: str, message: str, /, **values: object) -> str:
    """Translates a message whose English words have several translations. `context` says which one is meant."""
    return fill(_translations(language()).pgettext(context, message), values)


def english_or(message: str, otherwise: str) -> str:
    """Returns `message` for an English reader, and `otherwise` for any other.

    It is for a service's own messages, which exist only in English.
    """
    return message if language() == "en" else otherwise


def fill(message: str, values: dict[str, object]) -> str:
    """Fills a message's placeholders.

    If a value is already HTML, the rest is escaped here and the result is HTML, which no template will escape
    again.
    """
    if any(isinstance(value, Markup) for value in values.values()):
        return escape(message).format(**{name: shown(value) for name, value in values.items()})
    return message.format(**values)


def shown(value: object) -> object:
    """Spells out the invisible characters of a plain text. Returns any other value unchanged."""
    if isinstance(value, str) and not isinstance(value, Markup):
        return visible(value, keep="\n")
    return value


@cache
def _translations(lang: Language) -> NullTranslations:
    # The catalogues are compiled here and not at build time, so that every way to install Paraphe has them.
    translations = NullTranslations()
    for root in paraphe.__path__:
        for path in Path(root).glob(f"*/{lang}.po"):
            compiled = io.BytesIO()
            write_mo(compiled, read_po(io.BytesIO(path.read_bytes())))
            translations.add_fallback(GNUTranslations(io.BytesIO(compiled.getvalue())))
    return translations
