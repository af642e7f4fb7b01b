"""`--thinking` and `--model-option`."""

import json
from typing import Annotated, Any

from typer import BadParameter, Option

Thinking = Annotated[
    str | None, Option(metavar="LEVEL", help="How much the model thinks: none, minimal, low, medium, high…")
]
Pairs = Annotated[
    list[str] | None,
    Option("--model-option", metavar="NAME=VALUE", help="A field of the provider's request. Repeatable."),
]


def parse(pairs: list[str] | None, thinking: str | None) -> dict[str, Any]:
    """A value is JSON if it reads as JSON, and otherwise text."""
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
