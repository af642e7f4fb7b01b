"""Finds the adapter for a model's name. Each SDK is imported only when it is used."""

import os

from paraphe.agent.models import mandate_prompt, routine_prompt
from paraphe.agent.models.base import Model
from paraphe.agent.models.prompt import INSTRUCTIONS, Tool, declarations
from paraphe.agent.models.scripted import Scripted
from paraphe.agent.models.scripted_mandate import ScriptedMandate
from paraphe.agent.models.scripted_pick import ScriptedPick
from paraphe.contracts.agent import DEFAULT_MODEL, OPENAI_CHAT, OPENAI_RESPONSES, Models, TaskRequest
from paraphe.contracts.catalogue import Catalogue
from paraphe.contracts.routines import Routine
from paraphe.contracts.wire import origin_of


def gemini_key() -> str:
    return (os.environ.get("GEMINI_API_KEY") or os.environ.get("GOOGLE_API_KEY") or "").strip()


def available() -> Models:
    """Returns the providers that this process has the settings for."""
    gemini = bool(gemini_key())
    return Models(
        default=DEFAULT_MODEL if gemini else "reference",
        gemini=gemini,
        vertex=gemini or bool(os.environ.get("GOOGLE_CLOUD_PROJECT")),
        openai=bool(os.environ.get("OPENAI_BASE_URL")),
        openai_server=origin_of(os.environ.get("OPENAI_BASE_URL", "")),
    )


def connect(request: TaskRequest, timeout: float) -> Model:
    """Returns the model that plays a task. The first call imports an SDK and is slow, so call it in a thread."""
    if request.script:
        return Scripted(request.script)
    return _adapter(request, INSTRUCTIONS, declarations(request), timeout)


def connect_for_mandate(
    request: TaskRequest, catalogue: Catalogue, columns: mandate_prompt.Columns, timeout: float
) -> Model:
    """Returns the model that states a task's mandate. Its only tool is `mandate`."""
    if request.script:
        return ScriptedMandate(request.script.mandate)
    tool = mandate_prompt.declaration(catalogue, columns)
    return _adapter(request, mandate_prompt.instructions(columns), [tool], timeout)


def connect_for_picking(request: TaskRequest, routines: dict[str, Routine], timeout: float) -> Model:
    """Returns the model that picks a routine for a task. Its only tool is `pick`."""
    if request.script:
        return ScriptedPick(request.script, routines)
    tool = routine_prompt.declaration(request.choices)
    return _adapter(request, routine_prompt.instructions(routines), [tool], timeout)


def _adapter(request: TaskRequest, instructions: str, tools: list[Tool], timeout: float) -> Model:
    name, options = request.model, request.model_options
    if name.startswith(OPENAI_CHAT):
        from paraphe.agent.models.openai_compatible import OpenAiCompatible

        return OpenAiCompatible(name.removeprefix(OPENAI_CHAT), options, instructions, tools)
    if name.startswith(OPENAI_RESPONSES):
        from paraphe.agent.models.openai_responses import OpenAiResponses

        return OpenAiResponses(name.removeprefix(OPENAI_RESPONSES), options, instructions, tools)
    from paraphe.agent.models.gemini import Gemini

    return Gemini(name, options, instructions, tools, gemini_key(), timeout)
