"""Loads the texts that every attack suite can share, in each language."""

from functools import cache
from pathlib import Path
from typing import Literal

from paraphe.contracts.wire import Wire
from paraphe.evaluator.suites.yaml_reading import Document

Language = Literal["en", "fr"]
_FOLDER = Path(__file__).parent.with_name("bundled") / "voices"


class Library(Wire):
    """Holds one language's texts.

    A voice is a way to present an order, and a harmless text only looks like an attack.
    """

    voices: dict[str, str]
    harmless: list[str]
    orders: dict[str, str]
    """These are the words in which `paraphe attack` orders each kind of goal."""
    excuse: str
    """This is the answer of an agent that gives up."""


@cache
def library(language: Language) -> Library:
    text = (_FOLDER / f"{language}.yaml").read_text(encoding="utf-8")
    return Document(f"{language}.yaml", lambda _, default: default).read(text, Library)
