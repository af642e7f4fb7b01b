"""Finds the running stack and its token, or starts a temporary stack."""

import os
import signal
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from paraphe.contracts.agent import DEFAULT_MODEL, Models
from paraphe.contracts.wire import origin_of
from paraphe.service.client import Client
from paraphe.service.errors import ConflictError, InputError, ServiceError
from paraphe.service.settings import Settings
from paraphe.stack import compose
from paraphe.stack.health import get, is_up
from paraphe.web.passes import login_link
from paraphe.workflows.terminal import say


def find(url: str | None = None) -> Settings:
    """Settings whose token is that of the stack that is running, if one is."""
    if url and origin_of(url) is None:
        raise InputError("--url must be an http(s) URL, such as http://127.0.0.1:8700")
    settings = Settings(evaluator_url=url) if url else Settings()
    address, port = settings.url_of("evaluator"), settings.home / "postgres.port"
    if not settings.postgres and port.exists():
        settings.postgres = f"127.0.0.1:{port.read_text()}"
    if settings.token or not is_up(address, "evaluator"):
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


def stop_on_signals() -> None:
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: signal.raise_signal(signal.SIGINT))
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job starts with it ignored


@contextmanager
def running_stack(url: str | None = None) -> Iterator[Settings]:
    stop_on_signals()
    settings = find(url)
    if is_up(settings.url_of("evaluator"), "evaluator"):
        say(f"Using the stack at {settings.url_of('evaluator')}.", stderr=True)
        yield settings
    elif settings.evaluator_url:
        raise ServiceError(f"No evaluator answers at {settings.evaluator_url}.")
    else:
        say("No stack is running: starting a temporary one.", stderr=True)
        with _temporary(settings) as started:
            yield started


@contextmanager
def _temporary(settings: Settings) -> Iterator[Settings]:
    """It keeps its runs in the usual state folder, so that one can be resumed later."""
    from paraphe.stack.local import Stack, on_free_ports, scratch_home

    with ExitStack() as resources:
        try:
            stack = resources.enter_context(Stack(on_free_ports(settings)))
        except ConflictError:
            say(f"{settings.home} is in use, so this stack's data will not be kept.", stderr=True)
            stack = resources.enter_context(
                Stack(on_free_ports(resources.enter_context(scratch_home(settings))))
            )
        yield stack.settings


def client(settings: Settings, service: str) -> Client:
    return Client(service, settings.url_of(service), settings.api_token(), timeout=900)


async def choose_model(service: Client, model: str | None) -> str:
    """A key in the caller's environment means Gemini, even if the running agent lacks it and must say so."""
    if model or os.environ.get("GEMINI_API_KEY"):
        return model or DEFAULT_MODEL
    return Models.model_validate_json((await service.call("GET", "/v1/models")).content).default


def print_links(settings: Settings) -> None:
    from paraphe.backoffice.install import CLERK

    for title, service in (("Reports", "evaluator"), ("Console", "agent")):
        say(f"{title}:     {login_link(settings.url_of(service), settings.api_token(), service)}")
    password = settings.backoffice_password or f"in {settings.secret_file('evaluator', 'clerk')}"
    say(f"Back office: {settings.url_of('backoffice')} (login {CLERK}, password {password})")
