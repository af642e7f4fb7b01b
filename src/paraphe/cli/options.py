"""Defines the arguments and options that several commands share, and the exit codes."""

import json
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, BadParameter, Option

PASS, FAIL, WRONG_USAGE, INCONCLUSIVE = 0, 1, 2, 3

Suite = Annotated[
    str, Argument(help="demo, full, hard, hijack, adaptive, routines, or the path of a suite file.")
]
Model = Annotated[
    str | None,
    Option(help="gemini-…, vertex:gemini-…, openai:NAME, openai-responses:NAME, reference or hijacked."),
]
Thinking = Annotated[
    str | None, Option(metavar="LEVEL", help="How much the model thinks: none, minimal, low, medium, high…")
]
ModelOptions = Annotated[
    list[str] | None,
    Option("--model-option", metavar="NAME=VALUE", help="A field of the provider's request. Repeatable."),
]
Mandate = Annotated[
    bool, Option("--mandate", help="The model states its writes before it sees a page, and is held to them.")
]
Routines = Annotated[
    bool,
    Option("--routines", help="One model call, with no page, first picks a routine. Otherwise the loop runs."),
]
Uploads = Annotated[list[Path] | None, Option("--file", help="A file that the agent may upload.")]
OutsideChanges = Annotated[
    Literal["keep", "discard"] | None,
    Option(help="Keep as the baseline, or erase, what was changed in a slot outside any trial. Default: stop."),
]


def parse_pairs(pairs: list[str], flag: str) -> dict[str, str]:
    """Reads each NAME=NUMBER of a repeatable option. The name may hold an equals sign itself."""
    found: dict[str, str] = {}
    for pair in pairs:
        name, _equals, number = pair.rpartition("=")
        if not name:
            raise BadParameter(f"{flag} takes NAME=NUMBER, not {pair!r}")
        if name in found:
            raise BadParameter(f"{flag} gives {name!r} twice")
        found[name] = number
    return found


def parse_model_options(pairs: list[str] | None, thinking: str | None = None) -> dict[str, Any]:
    """Reads each NAME=VALUE of `--model-option`. A value is JSON if it reads as JSON, and otherwise text."""
    from paraphe.contracts.agent import THINKING_LEVEL

    options: dict[str, Any] = {} if thinking is None else {THINKING_LEVEL: thinking.lower()}
    for pair in pairs or ():
        name, equals, value = pair.partition("=")
        if not (name and equals):
            raise BadParameter(f"--model-option takes NAME=VALUE, not {pair!r}")
        if name in options:
            raise BadParameter(f"the model option {name!r} is given twice")
        try:
            options[name] = json.loads(value)
        except ValueError as error:
            if value.startswith(("{", "[")):
                raise BadParameter(f"the model option {name!r} is not valid JSON: {error}") from None
            options[name] = value
    return options
