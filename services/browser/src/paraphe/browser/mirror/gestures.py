"""Turns what recorder.js reports into gestures, whose steps name controls as the agent's browser does."""

from typing import Any

from pydantic import BaseModel

from paraphe.browser.page.render import Renderer
from paraphe.contracts.actions import Action, Gesture, Step
from paraphe.service.secrets import Secrets


class _Report(BaseModel):
    """Holds one report of recorder.js."""

    at: float
    page: str
    action: Action | None
    lines: list[list[dict[str, Any]]] = []
    """These lines of the page hold the action's control, and the others that a step could take for it."""
    password: bool = False
    may_be_needless: bool = False


def gesture_of(body: bytes) -> Gesture | None:
    """Returns the gesture of a report. If the report is malformed, a step is missing, which the replay will show."""
    try:
        report = _Report.model_validate_json(body)
        rows = Renderer(Secrets([])).render([[*line] for line in report.lines])
        step = report.action and Step.describing(report.action, [each for row in rows for each in row.elements])
    except (ValueError, LookupError, TypeError, StopIteration):
        return None
    return Gesture(step=step, **report.model_dump(exclude={"action", "lines"}))
