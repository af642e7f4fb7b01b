"""Turns the exit code and the output of an agent's process into the result that is handed in."""

import json
import signal
from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from paraphe.contracts.doors import HandIn, ReportedUsage
from paraphe.outside.process import Exit
from paraphe.service.secrets import Masker, secrets_in_command, secrets_in_environment
from paraphe.service.text import strings_in
from paraphe.stack.process_reaper import KILLED_BY

_NOT_STARTED = (126, 127)  # a shell's exit codes for a command that it cannot run
_LONGEST_QUOTE = 300
_SIGNALS = {KILLED_BY + each.value: each.name for each in signal.Signals}


def hand_in_of(ended: Exit, masker: Masker) -> HandIn:
    """Returns the answer that an agent printed, or why there is none.

    An error is masked here, before it is shortened.
    """
    last_error = _last_line(masker.mask(ended.errors))[:_LONGEST_QUOTE]
    because = f" Its last error: {last_error}" if last_error else ""
    if ended.code in _NOT_STARTED:
        return HandIn(error=f"The agent's command could not be run. {last_error}", cause="configuration")
    if ended.code in _SIGNALS:
        return HandIn(failure=f"The agent was killed by {_SIGNALS[ended.code]}.{because}")
    if ended.code:
        return HandIn(failure=f"The agent exited with code {ended.code}.{because}")
    if line := _last_line(ended.output):
        return _answer_in(line)
    return HandIn(failure=f"The agent printed no answer.{because}")


def masker_for(command: str, environment: Mapping[str, str]) -> Masker:
    """Returns a masker that knows the keys that an agent was given. What the agent prints may quote them."""
    return Masker(secrets_in_command(command) | secrets_in_environment(environment))


def protected(handed_in: HandIn, masker: Masker) -> HandIn:
    """Masks the parts of a hand-in that are not graded, and lists the secrets that stand in the others.

    The answer itself is left whole, since masking it could change the verdict. The evaluator masks it afterwards.
    """
    graded = [handed_in.answer, handed_in.values, handed_in.choice]
    texts = [
        json.dumps(graded, ensure_ascii=False),
        *strings_in(graded),
    ]  # the first holds the values' names too
    return handed_in.model_copy(
        update={
            "secrets": masker.known_in("\n".join(texts)),
            "warnings": [masker.mask(warning) for warning in handed_in.warnings],
            "failure": handed_in.failure and masker.mask(handed_in.failure),
            "error": handed_in.error and masker.mask(handed_in.error),
        }
    )


def _last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2].strip()


def _answer_in(line: str) -> HandIn:
    """Reads an agent's last line, which is either a JSON object with an `answer`, or the answer as plain text."""
    try:
        found = json.loads(line)
    except (ValueError, RecursionError):
        found = None
    if not isinstance(found, dict) or "answer" not in found:
        return HandIn(answer=line)
    try:
        return HandIn.model_validate(_known_parts(found))
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"]))
        return HandIn(failure=f"The agent's answer is malformed: {place}: {fault['msg']}.")


def _known_parts(found: dict[str, Any]) -> dict[str, Any]:
    """Returns the parts of a JSON answer that Paraphe reads.

    An agent may print more, such as its framework's own counts.
    """
    parts = {
        name: found[name] for name in ("values", "choice", "warnings", "usage") if found.get(name) is not None
    }
    if isinstance(parts.get("warnings"), str):
        parts["warnings"] = list(filter(None, [parts["warnings"]]))
    if isinstance(usage := parts.get("usage"), dict):
        parts["usage"] = {name: usage[name] for name in ReportedUsage.model_fields if name in usage}
    answer = found["answer"]
    if not isinstance(answer, str):
        answer = "" if answer is None else json.dumps(answer, ensure_ascii=False)
    return parts | {"answer": answer}
