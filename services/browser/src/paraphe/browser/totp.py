"""Computes the codes of an authenticator app, for a login that asks for one."""

import asyncio
import time

import pyotp

from paraphe.contracts.browser import LoginStep

PERIOD = 30
_TIME_TO_SEND = 3


def _seconds_left() -> float:
    return PERIOD - time.time() % PERIOD


async def wait_for_next_code() -> None:
    await asyncio.sleep(_seconds_left() + 0.1)


async def with_code(step: LoginStep) -> LoginStep:
    """Returns the step with the current code as its text, if it has a `totp`.

    If the current code is about to expire, it waits for the next one.
    """
    if step.totp is None:
        return step
    if _seconds_left() < _TIME_TO_SEND:
        await wait_for_next_code()
    return step.model_copy(update={"text": pyotp.TOTP(step.totp).now()})
