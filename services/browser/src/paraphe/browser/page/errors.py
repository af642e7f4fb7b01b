"""Explains why an action did not take effect, in words that a model can act on."""

from playwright.async_api import Error
from playwright.async_api import TimeoutError as PlaywrightTimeout

STALE = "That control is no longer on the page. Use a ref from the latest page."
COVERED = "Something covers that control. Close the dialog or banner first."
NO_RESPONSE = "The control did not respond in time. Check the page before trying again."


class ActionError(Exception):
    """Reports that an action did not take effect. The model reads the message."""


class NoResponseError(ActionError):
    """Reports that the page did not respond in time, which is not the agent's fault."""


def explain(error: Error) -> ActionError:
    """Turns an error of Playwright's into advice for the model."""
    for sign, advice in {
        "intercepts pointer events": COVERED,
        "not attached": STALE,
        "context was destroyed": STALE,
        "not visible": "That control is hidden. Open what contains it first.",
        "outside of the viewport": "That control is off screen, where it cannot be clicked.",
        "not enabled": "That control is disabled.",
        "Element is not an <input>": "That control does not take text.",
    }.items():
        if sign in error.message:
            return ActionError(advice)
    if isinstance(error, PlaywrightTimeout):
        return NoResponseError(NO_RESPONSE)
    return ActionError(error.message.splitlines()[0].split(": ", 1)[-1])
