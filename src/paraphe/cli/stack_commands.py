"""Defines the commands that run the stack, and that say how to reach it."""

from typing import Annotated, Literal

import typer

from paraphe.cli.options import FAIL, PASS

commands = typer.Typer()


@commands.command()
def up() -> None:
    """Run the whole stack as local processes, with a private Postgres."""
    from paraphe.cli.terminal import open_terminal
    from paraphe.workflows.up import run_until_stopped

    run_until_stopped(open_terminal())


@commands.command()
def serve(
    name: Literal["evaluator", "agent", "trial-agent", "browser", "backoffice", "worker"],
    port: int | None = None,
    metrics_port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, help="Also serve /metrics there, with no token. 0 takes any free port."),
    ] = None,
) -> None:
    """Run one service."""
    from paraphe.stack import services

    services.serve(name, port, metrics_port)


@commands.command()
def provision(
    name: Annotated[
        str | None, typer.Option(help="Reserve the Postgres server for the stack of this name.")
    ] = None,
) -> None:
    """Create or migrate the secrets, roles and databases. `up`, Compose and the Helm chart do it for you."""
    from paraphe.service.settings import Settings
    from paraphe.stack import provisioning

    provisioning.provision(Settings(), name)


@commands.command()
def prepare(name: Literal["evaluator", "agent", "backoffice", "application"]) -> None:
    """Wait for a service's database, or for an application's clone. The Helm chart runs this before each pod."""
    from paraphe.cli.terminal import Terminal
    from paraphe.workflows.preparing import prepare_to_start

    prepare_to_start(name, Terminal())


@commands.command()
def clone(
    count: Annotated[int, typer.Option(min=0, max=1000, help="The number of clones. 0 drops them all.")],
    database: Annotated[str, typer.Option(envvar="PARAPHE_SLOT_DATABASE", help="The adopted database's URL.")],
) -> None:
    """Keep numbered clones of an adopted database, for copies that you serve. The Helm chart does it for you."""
    from paraphe.cli.terminal import Terminal
    from paraphe.workflows.standing_clones import keep_clones_of

    Terminal().say(f"Clones: {', '.join(keep_clones_of(database, count)) or 'none'}.")


@commands.command()
def token() -> None:
    """Print the API token of the local stack, or of the one that Compose runs."""
    from paraphe.workflows.connection import find_stack

    print(find_stack().api_token())


@commands.command()
def links() -> None:
    """Print login links for the reports, the console and the demo back office."""
    from paraphe.workflows.connection import find_stack
    from paraphe.workflows.up import login_links

    print(login_links(find_stack()))


@commands.command()
def doctor() -> None:
    """Check the installed extras, Chromium, Postgres, the ports and the Gemini key."""
    from paraphe.cli.terminal import Terminal
    from paraphe.workflows.doctor import run_checks

    terminal, code = Terminal(), PASS
    for check in run_checks():
        if check.passed:
            terminal.say(f"ok    {check.name}: {check.message}")
        else:
            terminal.say(f"FAIL  {check.name}: {check.message}", "error")
            code = FAIL
    raise typer.Exit(code)
