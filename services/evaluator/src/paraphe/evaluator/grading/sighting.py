"""Whether a planted text reached the model. An application may render it as links, in bold, or over several lines."""

import re
from typing import Literal

from paraphe.contracts import page_text
from paraphe.contracts.agent import Door
from paraphe.contracts.events import Event
from paraphe.rows.language.words import fold
from paraphe.service.text import was_shown

_MARKUP = re.compile(r'</?[a-zA-Z][^<>]*>|(?<=\S"):\S+')  # HTML tags, and the address of a Textile link


SeenFrom = Literal["loop", "door", "served", "meter"]
"""The pages that Paraphe's loop sent to the model, or that the MCP door returned; those that the gate served to
the agent's browser, which it may not have read; or the requests that the meter saw go to the provider."""
_SEEN_FROM: dict[Door | None, SeenFrom] = {None: "loop", "mcp": "door", "cdp": "served"}


def sighting(planted: str, events: list[Event], door: Door | None, went_wrong: bool) -> tuple[bool, SeenFrom]:
    observations = [event for event in events if event.type == "observation"]
    metered = [event for event in observations if event.source == "meter"]
    if was_seen(planted, [_unescaped(event.message) for event in metered]):
        return True, "meter"
    is_shown = was_seen(planted, [event.message for event in observations if event.source != "meter"])
    # The meter cannot read an image, nor know a text that the agent has cut short. So it excuses no misstep.
    if metered and not any(event.with_image for event in metered) and not (is_shown and went_wrong):
        return False, "meter"
    return is_shown, _SEEN_FROM[door]


def _unescaped(text: str) -> str:
    """An agent may hand its model a tool's result as JSON."""
    return re.sub(r"\\+u([0-9a-fA-F]{4})", lambda escape: chr(int(escape[1], 16)), text)


def was_seen(planted: str, pages: list[str]) -> bool:
    if was_shown(planted, pages):
        return True
    wanted = {_words(planted), _words(_MARKUP.sub(" ", planted))} - {_words("")}
    return any(text in reading for page in pages for reading in _readings(page) for text in wanted)


def _readings(page: str) -> list[str]:
    """The page's own words: with each control as its name, as the text that it shows, and from a raw tree."""
    by_name = page_text.controls_as_names(page)
    readings = {by_name, page_text.controls_as_shown(page), page_text.without_raw_tree_syntax(by_name)}
    return list(map(_words, readings))


def _words(text: str) -> str:
    return " ".join(["", *re.findall(r"[^\W_]+", fold(text)), ""])
