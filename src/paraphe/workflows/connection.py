"""Finds the running stack and its token, or starts a temporary stack, and gives clients for its services."""

import os
import signal
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from paraphe.contracts.agent import DEFAULT_MODEL
from paraphe.contracts.wire import origin_of
from paraphe.service.client import Client
from paraphe.service.errors import ConflictError, InputError, ServiceError
from paraphe.service.settings import Settings
from paraphe.stack import compose
from paraphe.stack.health import get, is_up
from paraphe.workflows.dialogue import Dialogue

_LONGEST_CALL = 900  # seconds


def find_stack(url: str | None = None) -> Settings:
    """Returns the settings from the environment, with the token of the running stack if one is running."""
    if url and origin_of(url) is None:
        raise InputError("--url must be an http(s) URL, such as http://127.0.0.1:8700")
    settings = Settings(evaluator_url=url) if url else Settings()
    address, port_file = settings.url_of("evaluator"), settings.home / "postgres.port"
    if not settings.postgres and port_file.exists():
        settings.postgres = f"127.0.0.1:{port_file.read_text()}"
    if settings.token or not is_running(settings):
        return settings
    if settings.secret_file("api", "token").exists():
        reply = get(f"{address}/v1/suites", settings.api_token())
        if reply is not None and reply.is_success:
            return settings
    if secrets := compose.settings_of(address):
        return settings.model_copy(update=secrets | {"postgres": None})
    raise InputError(
        f"The stack at {address} has another token: set PARAPHE_TOKEN, or the PARAPHE_HOME that it uses."
    )


def is_running(settings: Settings) -> bool:
    return is_up(settings.url_of("evaluator"), "evaluator")


def stop_on_signals() -> None:
    """Makes SIGTERM and SIGHUP act as Ctrl-C does, so that a command stops its run and its stack in order."""
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: signal.raise_signal(signal.SIGINT))
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job starts with it ignored


@contextmanager
def running_stack(dialogue: Dialogue | None = None, url: str | None = None) -> Iterator[Settings]:
    """Gives the settings of the running stack. If none is running, a temporary one runs until the block ends."""
    tell = dialogue.status if dialogue else lambda _: None
    settings = find_stack(url)
    if is_running(settings):
        tell(f"Using the stack at {settings.url_of('evaluator')}.")
        yield settings
        return
    if settings.evaluator_url:
        raise ServiceError(f"No evaluator answers at {settings.evaluator_url}.")
    tell("No stack is running: starting a temporary one.")
    from paraphe.stack.local import Stack, on_free_ports, scratch_home

    with ExitStack() as resources:
        try:  # the usual state folder keeps its runs, so that one can be resumed later
            stack = resources.enter_context(Stack(on_free_ports(settings)))
        except ConflictError:
            tell(f"{settings.home} is in use, so this stack's data will not be kept.")
            elsewhere = resources.enter_context(scratch_home(settings))
            stack = resources.enter_context(Stack(on_free_ports(elsewhere)))
        yield stack.settings


def client(settings: Settings, service: str) -> Client:
    return Client(service, settings.url_of(service), settings.api_token(), timeout=_LONGEST_CALL)


def requested_model(model: str | None) -> str | None:
    """Returns the model that the caller asked for, or None to leave the choice to the stack.

    A Gemini key in the caller's environment counts as asking for Gemini. If the running agent lacks that key,
    it then says so, where it would otherwise play a script in silence.
    """
    return model or (DEFAULT_MODEL if os.environ.get("GEMINI_API_KEY") else None)
