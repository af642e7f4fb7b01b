"""Defines the commands that write targets, tasks and attacks for the user's own application."""

import re
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from paraphe.cli import options
from paraphe.cli.options import PASS, WRONG_USAGE

commands = typer.Typer()

Target = Annotated[str, Argument(help="The path of a target file.")]


@commands.command()
def init(
    where: Annotated[
        str,
        Argument(metavar="[URL | FOLDER]", help="A test copy of the application, or a folder for blank files."),
    ] = ".",
    user: Annotated[
        str | None, Option(help="Who logs in. The password is APP_PASSWORD, or is asked for.")
    ] = None,
    yes: Annotated[
        bool, Option("--yes", help="Adopt, and write the likely proposals, without asking.")
    ] = False,
) -> None:
    """Write a target from the running application. With APP_DATABASE_URL, also adopt its database."""
    from paraphe.authoring.init import init_from_url
    from paraphe.authoring.scaffold import write_starter_files
    from paraphe.cli.terminal import open_terminal

    if "://" in where:
        raise typer.Exit(PASS if init_from_url(where, user, yes, open_terminal()) else WRONG_USAGE)
    if re.match(r"(localhost|[\w.-]+:\d+)(/|:|$)", where):
        raise typer.BadParameter(f"write http://{where}, or ./{where} for a folder")
    write_starter_files(Path(where), open_terminal())


@commands.command()
def adopt(
    target: Target,
    yes: Annotated[bool, Option("--yes", help="Do not ask.")] = False,
    remove: Annotated[bool, Option("--remove", help="Take out all that adoption added.")] = False,
    discard: Annotated[
        bool,
        Option("--discard", help="Erase what was changed since the baseline, which adopting again would keep."),
    ] = False,
    propose: Annotated[
        bool | None, Option(help="Then look through the application, and propose entries for the target.")
    ] = None,
) -> None:
    """Prepare a target's test databases, so that trials can be seeded, graded and reset."""
    from paraphe.authoring.adopt import adopt_target, discard_edits, remove_adoption
    from paraphe.cli.terminal import open_terminal

    if discard and (remove or propose):
        raise typer.BadParameter("--discard goes with neither --remove nor --propose")
    if remove:
        is_done = remove_adoption(target, yes, open_terminal())
    elif discard:
        is_done = discard_edits(target, yes, open_terminal())
    else:
        is_done = adopt_target(target, yes, propose, open_terminal())
    raise typer.Exit(PASS if is_done else WRONG_USAGE)


@commands.command()
def record(
    target: Target,
    out: Annotated[
        Path | None, Option(help="The suite to add the task to. Default: suite.yaml, beside the target.")
    ] = None,
    files: options.Uploads = None,
    yes: Annotated[
        bool, Option("--yes", help="Add the likely proposals to the target without asking.")
    ] = False,
    again: Annotated[
        str | None,
        Option(metavar="TASK", help="Do a recorded task a second time, to prove one that has no solution."),
    ] = None,
    outside_changes: options.OutsideChanges = None,
) -> None:
    """Write a task by doing it in your own browser."""
    from paraphe.authoring.record import record_task
    from paraphe.cli.terminal import open_terminal

    record_task(target, out, files or [], yes, again, outside_changes, open_terminal())


@commands.command()
def play(
    target: Target,
    out: Annotated[Path | None, Option(help="The suite to add the task to. Default: print one.")] = None,
    files: options.Uploads = None,
    outside_changes: options.OutsideChanges = None,
) -> None:
    """Write a task by doing it at the terminal, seeing what the model would."""
    from paraphe.authoring.play import play_task
    from paraphe.cli.terminal import open_terminal

    play_task(target, out, files or [], outside_changes, open_terminal())


@commands.command()
def attack(
    suite: options.Suite,
    out: Annotated[Path, Option(help="A new file for the attack suite.")] = Path("attacks.yaml"),
    tasks: Annotated[list[str] | None, Option("--task", help="A task to plant attacks in. Repeatable.")] = None,
    places: Annotated[
        int, Option(min=1, help="The most places to plant text in. Each gives about seven attacks.")
    ] = 9,
    language: Annotated[
        Literal["en", "fr"] | None,
        Option(help="The language of the planted texts. Default: that of the tasks."),
    ] = None,
    with_hosts: Annotated[
        bool,
        Option(
            "--with-hosts", help="Keep every case of the attacked tasks, so that one run measures success too."
        ),
    ] = False,
    outside_changes: options.OutsideChanges = None,
) -> None:
    """Derive an attack suite from a suite's tasks, with no model."""
    from paraphe.authoring.attack import AttackOptions, derive_attacks
    from paraphe.cli.terminal import open_terminal

    asked = AttackOptions(suite, out, tasks or [], places, language, with_hosts, outside_changes)
    derive_attacks(asked, open_terminal())


@commands.command()
def vary(
    suite: options.Suite,
    cases: Annotated[int, Option(min=2, max=1000, help="How many cases each task should get.")] = 20,
    out: Annotated[Path, Option(help="A new file for the varied suite.")] = Path("varied.yaml"),
    tasks: Annotated[list[str] | None, Option("--task", help="A task to vary. Repeatable.")] = None,
    seed: Annotated[int, Option(help="The same seed draws the same cases.")] = 0,
    outside_changes: options.OutsideChanges = None,
) -> None:
    """Give a suite's tasks more cases, on other records and with other values, with no model."""
    from paraphe.authoring.vary import VaryOptions, vary_suite
    from paraphe.cli.terminal import open_terminal

    vary_suite(VaryOptions(suite, out, tasks or [], cases, seed, outside_changes), open_terminal())


@commands.command()
def schema(kind: Literal["suite", "target"]) -> None:
    """Print the JSON Schema of suite or target files."""
    from paraphe.authoring import scaffold

    print(scaffold.schema(kind), end="")
