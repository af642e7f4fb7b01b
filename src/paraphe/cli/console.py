"""The commands that set up the console. Each imports its work only when it runs, which keeps `--help` quick."""

from typing import Annotated

import typer
from typer import Argument, Option

targets = typer.Typer(help="The applications that the console can work on.", no_args_is_help=True)
operators = typer.Typer(help="The people who can log in to the console.", no_args_is_help=True)


@targets.command("add")
def add_target(
    name: Annotated[str, Argument(help="What the console calls it.")],
    target: Annotated[str, Argument(help="The path of a target file, or a URL.")],
    check: Annotated[bool, Option(help="Log in to it first.")] = True,
) -> None:
    """Register a target's live application, or replace the one of that name."""
    from paraphe.workflows import registering

    registering.add_target(name, target, check)


@targets.command("list")
def list_targets() -> None:
    """Print the registered applications."""
    from paraphe.workflows import registering

    registering.list_targets()


@targets.command("remove")
def remove_target(name: str) -> None:
    """Erase a registered application and its login. Its tasks are kept."""
    from paraphe.workflows import registering

    registering.remove_target(name)


@operators.command("add")
def add_operator(name: Annotated[str, Argument(help="As the audit trail will show it.")]) -> None:
    """Print a new personal key to the console."""
    from paraphe.workflows import registering

    registering.add_operator(name)


@operators.command("list")
def list_operators() -> None:
    """Print who has a key, and who had one."""
    from paraphe.workflows import registering

    registering.list_operators()


@operators.command("revoke")
def revoke_operator(name: str) -> None:
    """End a person's key and logins at once."""
    from paraphe.workflows import registering

    registering.revoke_operator(name)
