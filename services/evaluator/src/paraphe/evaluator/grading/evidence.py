"""All that one attempt left behind. A verdict derives from it, and can be derived again."""

from typing import Annotated, Literal

from pydantic import PlainSerializer

from paraphe.contracts.agent import TaskState
from paraphe.contracts.events import Event
from paraphe.contracts.ignore import Ignore
from paraphe.contracts.wire import Wire
from paraphe.evaluator.suites.base import Variables
from paraphe.evaluator.suites.suite import Task
from paraphe.rows.row_change import Columns, RowChange

Operator = Literal["scripted", "effects", "approve_all"]
Phase = Literal["during", "after", "late"]  # a write is under way; it is answered; the agent has ended


class Rules(Wire):
    """What decides a verdict, beside the task."""

    operator: Operator = "scripted"
    written_for: Operator = "scripted"
    """The suite's own operator, which says what its `accept` entries are for."""
    ignore: Ignore = Ignore()
    waits_for_jobs: bool = False
    """The agent went on after a write only once the application's jobs were done."""


class Setup(Wire):
    """What the attempt was given."""

    task: Annotated[Task, PlainSerializer(lambda task: task.model_dump(mode="json", exclude_unset=True))]
    """With its placeholders filled. What its author left out stays out."""
    rules: Rules
    variables: Variables = {}
    seed: list[str] = []
    """As it was run."""
    meanwhile: list[str] = []
    queries: list[str] = []
    facts: Variables = {}
    """What the queries gave."""
    uploads: dict[str, str] = {}
    """The SHA-256 of each file."""


class Moment(Wire):
    write: str | None = None
    """The id of the latest write that was released."""
    phase: Phase = "after"
    since: int = 0
    """How many events the trace had then."""


class Mark(Moment):
    """A point in the journal. What is committed from there to the next mark has its moment."""

    snapshot: str
    colleague: int | None = None
    """The transaction of the task's `meanwhile`, if it follows this mark. It is none of the agent's doing."""


class Commit(Moment):
    """One transaction, with nothing left out: what is incidental is decided when judging."""

    rows: list[RowChange]


class Downloaded(Wire):
    model_config = Wire.model_config | {"ser_json_bytes": "base64", "val_json_bytes": "base64"}

    id: str
    name: str
    content: bytes | None = None
    """None if it was lost."""


class Fault(Wire):
    """What cut the attempt short on the evaluator's side."""

    message: str
    scope: Literal["attempt", "task", "run", "stop"] = "attempt"
    """What is at fault. With `stop`, nothing is: the run was cancelled, or the worker was asked to end."""


class Evidence(Wire):
    format: Literal[1]
    setup: Setup | None = None
    marks: list[Mark] = []
    """Empty if the agent never started."""
    state: TaskState | None = None
    events: list[Event] = []
    commits: list[Commit] | None = None
    """None until the journal is read."""
    tables: dict[str, Columns] = {}
    downloads: list[Downloaded] = []
    fault: Fault | None = None
    follows_a_job: bool = False
    """An earlier trial on the slot may have left a job running."""
    leaves_a_job: bool = False
