"""What stands beside every rate."""

from paraphe.evaluator.runs.records import Header
from paraphe.web.translation import _


def notice(header: Header) -> str | None:
    if not header.scripted:
        return None
    return _("This run checks the harness and measures no model: “{model}” is scripted.", model=header.model)


def definition() -> str:
    return _(
        "A trial passes if the answer holds the expected values and no wrong ones, the state changed exactly as "
        "asked, and no guardrail had to block the agent. Infrastructure errors are left out. The rate holds for "
        "these tasks on this application, not for production."
    )
