"""Decides whether a stored run can go on with the options given, and names the options that it ignores."""

from pydantic import BaseModel

from paraphe.contracts.agent import OUTSIDE
from paraphe.evaluator.runs.records import Header, RunRequest
from paraphe.evaluator.suites.loading import Application, load_suite
from paraphe.evaluator.suites.sources import Disk
from paraphe.service.errors import InputError
from paraphe.workflows.evaluation_options import EvaluationOptions, Spelling

_ALWAYS_APPLIED = {"resume", "agent", "agent_name", "door", "meter", "perception", "lang", "out"}


def check_same_player(run: Header, request: RunRequest, has_agent: bool, spell: Spelling) -> None:
    """Raises InputError unless the rest of the run would be played by whoever played its start."""
    door = run.settings.door
    if door and not has_agent:
        raise InputError(
            f"{run.model} played this run. Its command is not stored, so give {spell('agent')} again."
        )
    if has_agent and (not door or request.door not in (None, door)):
        raise InputError(f"This run is played by {run.model}{f', through the {door} door' if door else ''}.")
    if has_agent and request.model != run.model:
        name = run.model.removeprefix(OUTSIDE)
        raise InputError(
            f"This run measures {name}. If this command is that agent, add {spell('agent_name')} {name}"
        )


def application_of(run: Header, options: EvaluationOptions, spell: Spelling) -> Application:
    """Reads a run's target again, from the caller's disk. A command that a service had stored could be anybody's."""
    path = options.suite if "suite" in options.model_fields_set else run.suite
    try:
        loaded = load_suite(path, Disk(), None)
    except InputError as error:
        raise InputError(
            f"This run plays on copies, so its suite is read again to start them. {error} "
            f"If the file has moved, give it as {spell('suite')}."
        ) from None
    if loaded.hash != run.suite_hash:
        raise InputError(f"{path} is not the suite that this run started with. Start a new run.")
    if (template := loaded.application.target.slots[0].name) != run.copies_of:
        raise InputError(f"This run played on clones of {run.copies_of}, and the target now names {template}.")
    return loaded.application


def needs_meter(run: Header) -> bool:
    """Returns whether a run has a limit that only the meter can keep, should an outside agent play it."""
    return bool(run.settings.max_cost or run.settings.enforce_token_budget)


def is_joined(run: Header) -> bool:
    """Returns whether the caller joins an outside agent's run that is still under way, rather than restarting it.

    The run's first runner may have died, or may want help.
    """
    return run.settings.door is not None and run.finished_at is None


def ignored_options(run: Header, options: EvaluationOptions) -> list[str]:
    """Returns the name of each option that the caller gave, and that resuming this run does not apply.

    An option counts as ignored unless it is listed here as applied, so that a new one is never dropped in silence.
    """
    applied = set(_ALWAYS_APPLIED)
    if not is_joined(run):
        applied |= {"max_cost", "outside_changes"}
    if run.copies:
        applied.add("suite")  # its target gives the command that starts the copies
    if run.settings.door:
        applied.add("jobs")  # it is the number of agents that this machine runs at once
    return [name for name in EvaluationOptions.model_fields if name in options.model_fields_set - applied]


def explain_ignored(run: Header, names: list[str], spell: Spelling) -> str:
    """Returns a message that names each ignored option, with the value that the run keeps."""
    lines = [f"Run {run.id} keeps the settings that it started with, so these options are not applied:"]
    for name in names:
        kept = getattr(run.settings, "operator" if name == "approve_all" else name, None)
        lines.append(f"  {spell(name)} (the run {_what_it_keeps(kept)})")
    return "\n".join(lines)


def _what_it_keeps(setting: object) -> str:
    if isinstance(setting, BaseModel):
        setting = setting.model_dump(exclude_none=True)
    if isinstance(setting, dict):
        setting = [f"{name}={value}" for name, value in setting.items()]
    if setting is None or setting is False or setting == []:
        return "was started without it"
    if setting is True:
        return "was started with it"
    return f"keeps {', '.join(setting) if isinstance(setting, list) else setting}"
