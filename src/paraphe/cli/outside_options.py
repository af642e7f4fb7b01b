"""The options of `paraphe eval` for an outside agent."""

from typing import Annotated, Literal

from typer import Option

Command = Annotated[
    str | None,
    Option(
        metavar="COMMAND", help="An outside agent, in place of a model: a shell command, run once per trial."
    ),
]
Door = Annotated[Literal["mcp", "cdp"] | None, Option(help="How that agent reaches the browser. Default: mcp.")]
Name = Annotated[str | None, Option(help="What reports call that agent. Default: its script or its program.")]
Meter = Annotated[bool, Option("--meter", help="Count that agent's tokens on their way to its provider.")]
