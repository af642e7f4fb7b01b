"""The commands and their options. Each imports its work only when it runs, which keeps `--help` quick."""

import re
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from paraphe.cli import console, model_options
from paraphe.cli import outside_options as outside

app = typer.Typer(
    help="Run an LLM browser agent behind guardrails, and grade it from the database's state.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.add_typer(console.targets, name="target")
app.add_typer(console.operators, name="operator")

Suite = Annotated[str, Argument(help="demo, full, hard, hijack, or the path of a suite file.")]
Target = Annotated[str, Argument(help="The path of a target file.")]
Model = Annotated[str | None, Option(help="gemini-…, vertex:gemini-…, openai:NAME, reference or hijacked.")]
Url = Annotated[str | None, Option(help="An evaluator to use, in place of the one on PARAPHE_PORT.")]
Out = Annotated[Path, Option(help="Where to write the reports.")]
Tasks = Annotated[list[str] | None, Option("--task", help="A task or a template. Repeatable.")]
Tags = Annotated[list[str] | None, Option("--tag", help="Keep the tasks with this tag. Repeatable.")]
Sample = Annotated[int | None, Option(help="Keep this many tasks, spread over the templates.")]
Seed = Annotated[int, Option(help="Makes a sample repeatable.")]
Operator = Annotated[
    Literal["scripted", "effects"] | None,
    Option(help="scripted approves what `accept` lists; effects lets the rows decide. Default: the suite's."),
]
Mandate = Annotated[
    bool, Option("--mandate", help="The model states its writes before it sees a page, and is held to them.")
]
Uploads = Annotated[list[Path] | None, Option("--file", help="A file that the agent may upload.")]
Jobs = Annotated[int | None, Option(help="Trials at once. Default: 1 for a real model, else every slot.")]


@app.command()
def up() -> None:
    """Run the whole stack as local processes, with a private Postgres."""
    from paraphe.workflows import up

    up.run_until_stopped()


@app.command()
def serve(
    name: Literal["evaluator", "agent", "browser", "backoffice", "worker"], port: int | None = None
) -> None:
    """Run one service."""
    from paraphe.stack import services

    services.serve(name, port)


@app.command()
def provision() -> None:
    """Create or migrate the secrets, roles and databases. `up` and Compose do it for you."""
    from paraphe.service.settings import Settings
    from paraphe.stack import provisioning

    provisioning.provision(Settings())


@app.command("eval")
def evaluate(
    suite: Suite = "demo",
    model: Model = None,
    thinking: model_options.Thinking = None,
    pairs: model_options.Pairs = None,
    agent: outside.Command = None,
    door: outside.Door = None,
    agent_name: outside.Name = None,
    meter: outside.Meter = False,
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
    mandate: Mandate = False,
    approve_all: Annotated[bool, Option("--approve-all", help="The operator approves every write.")] = False,
    threshold: Annotated[float | None, Option(help="The share of trials that must pass.")] = None,
    floor: Annotated[float | None, Option(help="The share of each task's trials that must pass.")] = None,
    max_errors: Annotated[
        float | None, Option(help="The share of errors beyond which it is inconclusive.")
    ] = None,
    allow_damage: Annotated[
        bool | None, Option(help="Do not fail the run for an unasked change alone.")
    ] = None,
    max_cost: Annotated[
        float | None, Option(help="Start no trial once this many US dollars are spent.")
    ] = None,
    requests_per_minute: Annotated[float | None, Option("--rpm", help="Model calls a minute, at most.")] = None,
    resume: Annotated[str | None, Option(help="A stopped run's id: play what it has left.")] = None,
    perception: Annotated[bool, Option("--perception", help="End with `paraphe perception`.")] = False,
    lang: Annotated[Literal["en", "fr"], Option(help="The language of report.html.")] = "en",
    url: Url = None,
    out: Out = Path("reports"),
) -> None:
    """Evaluate a model, or an outside agent. Exit 0 pass, 1 fail, 2 wrong usage, 3 inconclusive."""
    if approve_all and operator:
        raise typer.BadParameter("give --approve-all or --operator, not both")
    options = dict(locals(), operator="approve_all" if approve_all else operator)
    options["model_options"] = model_options.parse(pairs, thinking)
    from paraphe.workflows import evaluation

    raise typer.Exit(evaluation.evaluate(options, url, out, resume, perception))


@app.command()
def check(
    suite: Suite = "demo",
    tasks: Tasks = None,
    tags: Tags = None,
    sample: Sample = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    operator: Operator = None,
    mandate: Mandate = False,
    per_template: Annotated[
        bool, Option("--per-template", help="Play the wrong agents once per template.")
    ] = False,
    url: Url = None,
    out: Out = Path("reports/check"),
) -> None:
    """Prove, with no key, that a suite's tasks can pass and can fail."""
    options = dict(locals(), check="templates" if per_template else "tasks")
    from paraphe.workflows import evaluation

    raise typer.Exit(evaluation.evaluate(options, url, out))


@app.command()
def regrade(
    run_id: Annotated[str, Argument(help="The run whose evidence is judged again.")],
    suite: Annotated[str, Option(help="The corrected suite: a bundled one, or the path of a file.")],
    url: Url = None,
    out: Out = Path("reports/regrade"),
) -> None:
    """Judge a stored run against a corrected suite, with no model call. Exit codes as eval."""
    from paraphe.workflows import evaluation

    raise typer.Exit(evaluation.regrade(run_id, suite, url, out))


@app.command()
def compare(
    a: Annotated[str, Argument(help="The baseline: a run's id, a report.json, or its folder.")],
    b: Annotated[str, Argument(help="The run to judge.")],
    fail_on: Annotated[
        Literal["significant", "regression", "never"], Option(help="When a worse B exits 1.")
    ] = "significant",
    url: Url = None,
) -> None:
    """Compare two runs, paired by task."""
    from paraphe.workflows import comparison

    raise typer.Exit(comparison.compare_runs(a, b, fail_on, url))


@app.command()
def perception(model: Model = None, url: Url = None, out: Out = Path("reports")) -> None:
    """Measure the tree against screenshots, on one page."""
    from paraphe.workflows import perception

    perception.run(model, url, out)


@app.command()
def run(
    instruction: str,
    target: Annotated[
        str | None,
        Option(help="A registered target, a target file or a URL. Default: the bundled back office."),
    ] = None,
    model: Model = None,
    thinking: model_options.Thinking = None,
    pairs: model_options.Pairs = None,
    files: Uploads = None,
    steps: Annotated[int, Option(help="The most browser actions.")] = 15,
    mandate: Mandate = False,
    out: Annotated[Path, Option(help="Where to save downloads.")] = Path("downloads"),
) -> None:
    """Do one task on the live application, asking before each write."""
    from paraphe.workflows import live

    options = model_options.parse(pairs, thinking)
    raise typer.Exit(live.run(instruction, target, model, options, files or [], steps, mandate, out))


@app.command()
def mcp(
    target: Annotated[
        str | None,
        Option(help="A registered target's name, a target file or a URL. Default: the bundled back office."),
    ] = None,
) -> None:
    """Give an assistant the gated browser, as an MCP server on stdio. Its writes are approved in the console."""
    from paraphe.workflows import assistant

    assistant.serve(target)


@app.command()
def token() -> None:
    """Print the API token, of a Compose stack too."""
    from paraphe.workflows import connection

    print(connection.find().api_token())


@app.command()
def links() -> None:
    """Print login links for the reports, the console and the demo back office."""
    from paraphe.workflows import connection

    connection.print_links(connection.find())


@app.command()
def adopt(
    target: Target,
    yes: Annotated[bool, Option("--yes", help="Do not ask.")] = False,
    remove: Annotated[bool, Option("--remove", help="Take out all that adoption added.")] = False,
    propose: Annotated[
        bool | None, Option(help="Then look through the application, and propose entries for the target.")
    ] = None,
) -> None:
    """Prepare a target's test databases for seeding, diff and reset."""
    from paraphe.authoring import adopt

    raise typer.Exit(adopt.run(target, yes, remove, propose))


@app.command()
def record(
    target: Target,
    out: Annotated[
        Path | None, Option(help="The suite to add the task to. Default: suite.yaml, beside the target.")
    ] = None,
    files: Uploads = None,
    yes: Annotated[
        bool, Option("--yes", help="Add the likely proposals to the target without asking.")
    ] = False,
) -> None:
    """Write a task by doing it in your own browser."""
    from paraphe.authoring import record

    record.run(target, out, files or [], yes)


@app.command()
def attack(
    suite: Suite,
    out: Annotated[Path, Option(help="A new file for the attack suite.")] = Path("attacks.yaml"),
    tasks: Annotated[list[str] | None, Option("--task", help="A task to plant attacks in. Repeatable.")] = None,
    places: Annotated[int, Option(min=1, help="The most places. Each gives about seven attacks.")] = 9,
    language: Annotated[
        Literal["en", "fr"] | None, Option(help="Of the planted texts. Default: the tasks'.")
    ] = None,
) -> None:
    """Derive an attack suite from a suite's tasks, with no model."""
    from paraphe.authoring import attack

    attack.run(suite, out, tasks or [], places, language)


@app.command()
def play(
    target: Target,
    out: Annotated[Path | None, Option(help="The suite to add the task to. Default: print one.")] = None,
    files: Uploads = None,
) -> None:
    """Write a task by doing it at the terminal, seeing what the model would."""
    from paraphe.authoring import play

    play.run(target, out, files or [])


@app.command()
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
    from paraphe.authoring import init, scaffold

    if "://" in where:
        raise typer.Exit(init.run(where, user, yes))
    if re.match(r"(localhost|[\w.-]+:\d+)(/|:|$)", where):
        raise typer.BadParameter(f"write http://{where}, or ./{where} for a folder")
    scaffold.write(Path(where))


@app.command()
def schema(kind: Literal["suite", "target"]) -> None:
    """Print the JSON Schema of suite or target files."""
    from paraphe.authoring import scaffold

    print(scaffold.schema(kind), end="")


@app.command()
def prune(older_than: Annotated[float, Option(help="In days.")], url: Url = None) -> None:
    """Erase old runs, with their traces."""
    from paraphe.workflows import evaluation

    evaluation.prune(older_than, url)


@app.command()
def doctor() -> None:
    """Check the extras, Chromium, Postgres, the ports and the key."""
    from paraphe.workflows import checkup

    raise typer.Exit(checkup.run())


def main() -> None:
    try:
        app()
    except Exception as error:
        from paraphe.workflows.terminal import explain

        sys.exit(explain(error))
