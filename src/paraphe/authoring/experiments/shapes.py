"""Recognises by its look a value that another trial would not get again, and writes a pattern for a text that has one.

Playing a task twice shows most of them. It cannot show today's date, or the address of the slot.
"""

import ipaddress
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime

from paraphe.rows.parsing.clocks import MOMENT
from paraphe.service.secrets import ANY_MASK

_PIECE = re.compile(rf"{ANY_MASK.pattern}|{MOMENT}|https?://[\w.:-]+|\w(?:[\w.@+-]*\w)?|\r\n|.", re.S)
_RANDOM = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[\w+/=$.\\-]{20,}")


def has_a_time(clock: str | None) -> bool:
    """Returns whether a clock's column has been set. One that counts seconds holds 0 until then."""
    return clock not in (None, "", "0")


def is_random(text: str) -> bool:
    """Returns whether a text looks like a token or a uuid."""
    return _RANDOM.fullmatch(text) is not None


def describes_the_browser(text: str) -> bool:
    """Returns whether a text is a browser's name or a network address, which differ from one machine to another."""
    with suppress(ValueError):
        return bool(ipaddress.ip_interface(text))
    return text.startswith("Mozilla/5.0")


def holds_this_year(text: str) -> bool:
    """Returns whether a text has this year among other digits or words, as an invoice's number or a date has."""
    year = str(datetime.now(UTC).year)
    return text != year and re.search(rf"(?<!\d){year}(\d{{2}}|\d{{4}})?(?!\d)", text) is not None


def pieces_of(text: str) -> list[str]:
    """Splits a text into words, timestamps, origins, masks and single signs."""
    return [found[0] for found in _PIECE.finditer(text)]


def pattern_for(samples: list[str], is_variable: Callable[[str], bool]) -> str | None:
    """Returns a regular expression that keeps what the samples share, apart from the pieces that are variable.

    Returns None if they share no word, so that a pattern would check nothing.
    """
    split = [pieces_of(sample) for sample in samples]
    if len({len(pieces) for pieces in split}) == 1:
        parts = [_pattern_of_piece(list(pieces), is_variable) for pieces in zip(*split, strict=True)]
    else:
        start = _shared_start(split)
        end = _shared_start([pieces[len(start) :][::-1] for pieces in split])[::-1]
        parts = [_pattern_of_piece([piece], is_variable) for piece in start]
        parts += [".*", *(_pattern_of_piece([piece], is_variable) for piece in end)]
    pattern = "".join(parts)
    return pattern if re.search(r"(?<!\\)\w", pattern) else None


def _shared_start(split: list[list[str]]) -> list[str]:
    shared = []
    for pieces in zip(*split, strict=False):
        if len(set(pieces)) > 1:
            break
        shared.append(pieces[0])
    return shared


def _pattern_of_piece(samples: list[str], is_variable: Callable[[str], bool]) -> str:
    first = samples[0]
    if first in ("\n", "\r\n"):
        return r"\r?\n"
    if len(set(samples)) == 1 and not is_variable(first) and not ANY_MASK.fullmatch(first):
        return " " if first == " " else re.escape(first)
    skeletons = {re.sub(r"\d+", "0", sample) for sample in samples}
    if len(skeletons) == 1 and re.fullmatch(r"[^\W\d]+[-_]?0([-_.]0)*", skeleton := skeletons.pop()):
        return skeleton.replace(".", r"\.").replace("0", r"\d+")  # It is a reference, such as ORD-1042.
    return ".+"
