"""From how an agent's process ended to what is handed in."""

import json
import re
import signal
from collections.abc import Iterable, Mapping
from typing import Any

from pydantic import ValidationError

from paraphe.contracts.doors import HandIn, ReportedUsage
from paraphe.evaluator.suites.sources import SHORTEST_SECRET
from paraphe.outside.keeper import KILLED_BY
from paraphe.outside.process import Exit
from paraphe.service.secrets import MASK

_NOT_STARTED = (126, 127)  # a shell's exit codes for a command that it cannot run
_LONGEST_QUOTE = 300
_SECRET_NAME = re.compile("KEY|TOKEN|SECRET|PASSWORD", re.I)
_SIGNALS = {KILLED_BY + each.value: each.name for each in signal.Signals}


def hand_in_of(ended: Exit, secrets: Iterable[str] = ()) -> HandIn:
    complaint = _last_line(ended.errors)
    for secret in sorted(secrets, key=len, reverse=True):
        complaint = complaint.replace(secret, MASK)
    complaint = complaint[:_LONGEST_QUOTE]
    because = f" Its last error: {complaint}" if complaint else ""
    if ended.code in _NOT_STARTED:
        return HandIn(error=f"The agent's command could not be run. {complaint}", cause="configuration")
    if ended.code in _SIGNALS:
        return HandIn(failure=f"The agent was killed by {_SIGNALS[ended.code]}.{because}")
    if ended.code:
        return HandIn(failure=f"The agent exited with code {ended.code}.{because}")
    if line := _last_line(ended.output):
        return _answer_in(line)
    return HandIn(failure=f"The agent printed no answer.{because}")


def secrets_of(command: str, environment: Mapping[str, str]) -> list[str]:
    """An agent's last error goes into the reports, and may quote its provider's key."""
    keys = [value for name, value in environment.items() if _SECRET_NAME.search(name)]
    keys += [word for word in re.findall(r"[\w-]{20,}", command) if re.search(r"\d", word)]
    return [key for key in keys if len(key) >= SHORTEST_SECRET]


def _last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2].strip()


def _answer_in(line: str) -> HandIn:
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
    """An agent may print more than is asked, such as its framework's own counts."""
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
