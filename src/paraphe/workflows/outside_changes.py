"""Asks what to do with rows that were changed in a slot outside any trial."""

from paraphe.evaluator.slots.outside_changes import OutsideChanges
from paraphe.workflows.dialogue import Dialogue

_QUESTION = "Type `keep` to make them the baseline, or `discard` to erase them. Anything else stops here: "


async def ask_keep_or_discard(changes: str, dialogue: Dialogue) -> OutsideChanges | None:
    """Shows the changes to a person, and returns their choice. Returns None if they stop, or if nobody is there.

    Piped input is never read here, since its lines were meant for other questions.
    """
    if not dialogue.is_interactive:
        return None
    dialogue.say(changes, "question")
    choices: dict[str, OutsideChanges] = {"keep": "keep", "discard": "discard"}
    return choices.get((await dialogue.ask(_QUESTION) or "").lower())
