"""Defines the commands that play runs, and those that compare, regrade and erase them."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Option

from paraphe.cli import options
from paraphe.cli.options import FAIL, INCONCLUSIVE, PASS

commands = typer.Typer()

_EXIT_CODES = {"pass": PASS, "fail": FAIL, "inconclusive": INCONCLUSIVE, None: INCONCLUSIVE}
_IRREGULAR_FLAGS = {
    "suite": "SUITE",
    "tasks": "--task",
    "tags": "--tag",
    "volumes": "--volume",
    "requests_per_minute": "--rpm",
}

Url = Annotated[str | None, Option(help="An evaluator to use, in place of the one on PARAPHE_PORT.")]
Out = Annotated[Path, Option(help="Where to write the reports.")]
Tasks = Annotated[list[str] | None, Option("--task", help="A task or a template. Repeatable.")]
Tags = Annotated[list[str] | None, Option("--tag", help="Keep the tasks with this tag. Repeatable.")]
Sample = Annotated[int | None, Option(help="Keep this many tasks, spread over the templates.")]
Seed = Annotated[int, Option(help="Makes a sample repeatable.")]
Jobs = Annotated[
    int | None,
    Option(help="Trials at once, each on a slot or a copy. Default: 1 for a real model, else every slot."),
]
Operator = Annotated[
    Literal["scripted", "effects"] | None,
    Option(help="scripted approves what `accept` lists; effects lets the rows decide. Default: the suite's."),
]


@commands.command("eval")
def evaluate(
    context: typer.Context,
    suite: options.Suite = "demo",
    model: options.Model = None,
    thinking: options.Thinking = None,
    model_options: options.ModelOptions = None,
    agent: Annotated[
        str | None,
        Option(
            metavar="COMMAND",
            help="An outside agent, in place of a model: a shell command, run once per trial.",
        ),
    ] = None,
    door: Annotated[
        Literal["mcp", "cdp"] | None, Option(help="How that agent reaches the browser. Default: mcp.")
    ] = None,
    agent_name: Annotated[
        str | None, Option(help="What reports call that agent. Default: its script or its program.")
    ] = None,
    meter: Annotated[
        bool, Option("--meter", help="Count that agent's tokens on their way to its provider.")
    ] = False,
    enforce_token_budget: Annotated[
        bool,
        Option(
            "--enforce-token-budget", help="Hold that agent to each task's budget of tokens. Needs --meter."
        ),
    ] = False,
    tasks: Tasks = None,
    tags: Tags = None,
    sample: Sample = None,
    seed: Seed = 0,
    repeat: Annotated[int, Option(help="Trials of each task.")] = 1,
    jobs: Jobs = None,
    observe: Annotated[
        Literal["tree", "raw_tree", "tree+screenshot"], Option(help="What the model sees.")
    ] = "tree",
    operator: Operator = None,
    mandate: options.Mandate = False,
    routines: options.Routines = False,
    approve_all: Annotated[bool, Option("--approve-all", help="The operator approves every write.")] = False,
    worst_case: Annotated[
        bool | None, Option(help="Also have `hijacked` play each attack, with every write approved.")
    ] = None,
    handover: Annotated[
        list[str] | None,
        Option(
            metavar="NAME=SHARE",
            help="A threshold for handing over: routine, mandate, approved or attacks. Repeatable.",
        ),
    ] = None,
    volumes: Annotated[
        list[str] | None,
        Option("--volume", metavar="KIND=N", help="The tasks of a kind in a month. Repeatable."),
    ] = None,
    threshold: Annotated[float | None, Option(help="The share of trials that must pass.")] = None,
    floor: Annotated[float | None, Option(help="The share of each task's trials that must pass.")] = None,
    max_errors: Annotated[
        float | None, Option(help="The share of errors beyond which the run is inconclusive.")
    ] = None,
    allow_damage: Annotated[
        bool | None, Option(help="Do not fail the run for an unasked change alone.")
    ] = None,
    max_cost: Annotated[
        float | None, Option(help="Start no trial once this many US dollars are spent, or a cost is unknown.")
    ] = None,
    requests_per_minute: Annotated[float | None, Option("--rpm", help="Model calls a minute, at most.")] = None,
    resume: Annotated[str | None, Option(help="A stopped run's id: play the trials that it has left.")] = None,
    perception: Annotated[bool, Option("--perception", help="End with `paraphe perception`.")] = False,
    lang: Annotated[Literal["en", "fr"], Option(help="The language of report.html.")] = "en",
    outside_changes: options.OutsideChanges = None,
    url: Url = None,
    out: Out = Path("reports"),
) -> None:
    """Evaluate a model, or an outside agent. Exit 0 pass, 1 fail, 2 wrong usage, 3 inconclusive."""
    given = _typed_options(context)
    if model_options:
        given["model_options"] = options.parse_model_options(model_options)
    for name in given.keys() & {"handover", "volumes"}:
        given[name] = options.parse_pairs(given[name], _flag(name))
    _evaluate(given, url, out)


@commands.command()
def check(
    context: typer.Context,
    suite: options.Suite = "demo",
    tasks: Tasks = None,
    tags: Tags = None,
    sample: Sample = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    operator: Operator = None,
    mandate: options.Mandate = False,
    per_template: Annotated[
        bool, Option("--per-template", help="Play the wrong agents once per template.")
    ] = False,
    outside_changes: options.OutsideChanges = None,
    url: Url = None,
    out: Out = Path("reports/check"),
) -> None:
    """Prove, with no model, that a suite's tasks can pass and can fail. --mandate also proves the catalogue."""
    given = _typed_options(context)
    given.pop("per_template", None)
    _evaluate(given | {"check": "templates" if per_template else "tasks"}, url, out)


def _typed_options(context: typer.Context) -> dict[str, Any]:
    """Returns the options that the user typed, leaving out the defaults and the stack's address."""
    sources = {name: context.get_parameter_source(name) for name in context.params.keys() - {"url"}}
    return {
        name: context.params[name] for name, source in sources.items() if source and source.name != "DEFAULT"
    }


def _flag(option: str) -> str:
    return _IRREGULAR_FLAGS.get(option, f"--{option.replace('_', '-')}")


def _evaluate(given: dict[str, Any], url: str | None, out: Path) -> None:
    """Calls the evaluation workflow, prints its run, and exits with the code of the run's verdict."""
    import asyncio

    from paraphe.cli import printing
    from paraphe.cli.terminal import open_terminal
    from paraphe.workflows import perception
    from paraphe.workflows.connection import running_stack
    from paraphe.workflows.evaluation import Evaluation
    from paraphe.workflows.evaluation_options import EvaluationOptions

    terminal, chosen = open_terminal(), EvaluationOptions(**given | {"out": out})
    evaluation = Evaluation(chosen, terminal, _flag)
    with running_stack(terminal, url) as settings:
        run = asyncio.run(evaluation.run(settings, printing.ProgressPrinter(terminal))).run
        printing.print_run(run, out, terminal)
        if chosen.perception and not run.stopped:
            printing.print_perception(asyncio.run(perception.measure(settings, run.model, out)), terminal)
    raise typer.Exit(_EXIT_CODES[run.verdict])


@commands.command()
def regrade(
    run_id: Annotated[str, Argument(help="The run whose evidence is judged again.")],
    suite: Annotated[str, Option(help="The corrected suite: a bundled one, or the path of a file.")],
    outside_changes: options.OutsideChanges = None,
    url: Url = None,
    out: Out = Path("reports/regrade"),
) -> None:
    """Judge a stored run against a corrected suite, with no model call. It exits as eval does."""
    from paraphe.cli import printing
    from paraphe.cli.terminal import open_terminal
    from paraphe.workflows import runs

    terminal = open_terminal()
    run = runs.regrade(run_id, suite, outside_changes, url, out, terminal, printing.ProgressPrinter(terminal))
    printing.print_run(run, out, terminal)
    raise typer.Exit(_EXIT_CODES[run.verdict])


@commands.command()
def compare(
    a: Annotated[str, Argument(help="The baseline: a run's id, a report.json, or its folder.")],
    b: Annotated[str, Argument(help="The run to judge.")],
    fail_on: Annotated[
        Literal["significant", "regression", "never"], Option(help="When a worse B exits 1.")
    ] = "significant",
    url: Url = None,
) -> None:
    """Compare two runs, paired by task."""
    from paraphe.cli import printing
    from paraphe.cli.terminal import open_terminal
    from paraphe.workflows.comparison import compare_runs

    terminal = open_terminal()
    result = compare_runs(a, b, url, terminal)
    printing.print_comparison(result, terminal)
    if fail_on == "never":
        raise typer.Exit(PASS)
    if result.is_worse or (fail_on == "regression" and (result.regressions or result.new_damage)):
        raise typer.Exit(FAIL)
    raise typer.Exit(INCONCLUSIVE if result.is_inconclusive else PASS)


@commands.command()
def perception(model: options.Model = None, url: Url = None, out: Out = Path("reports")) -> None:
    """Measure the accessibility tree against screenshots, on one page."""
    from paraphe.cli import printing
    from paraphe.cli.terminal import open_terminal
    from paraphe.workflows.perception import measure_on_any_stack

    terminal = open_terminal()
    printing.print_perception(measure_on_any_stack(model, url, out, terminal), terminal)


@commands.command()
def prune(
    older_than: Annotated[float, Option(help="Erase the runs that ended more than this many days ago.")],
    url: Url = None,
) -> None:
    """Erase old runs, with their traces."""
    from paraphe.cli.terminal import open_terminal
    from paraphe.workflows import runs

    terminal = open_terminal()
    terminal.say(f"Runs erased: {len(runs.prune(older_than, url, terminal))}.")
