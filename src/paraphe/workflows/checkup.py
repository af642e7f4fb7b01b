"""`paraphe doctor`."""

import asyncio
import importlib
from collections.abc import Callable

from paraphe.contracts.agent import DEFAULT_MODEL
from paraphe.service.errors import ParapheError, ServiceError
from paraphe.service.settings import SERVICES, Settings
from paraphe.stack import health, postgres
from paraphe.stack.services import listen
from paraphe.workflows.terminal import INSTALL_EXTRAS, say


def _extras(settings: Settings) -> str:
    for service in SERVICES:
        importlib.import_module(f"paraphe.{service}.app")
    return "all installed"


def _chromium(settings: Settings) -> str:
    from playwright.async_api import async_playwright

    from paraphe.browser import chromium

    async def version() -> str:
        async with (
            async_playwright() as playwright,
            await chromium.launch(playwright, settings.chromium) as browser,
        ):
            return browser.version

    return asyncio.run(version())


def _postgres(settings: Settings) -> str:
    if folder := postgres.binaries():
        return str(folder)
    raise ServiceError(postgres.MISSING)


def _ports(settings: Settings) -> str:
    if health.is_up(settings.url_of("evaluator"), "evaluator"):
        return f"a stack is running at {settings.url_of('evaluator')}"
    for service in SERVICES:
        listen(settings.host, settings.port_of(service)).close()
    return f"{settings.port} to {settings.port + len(SERVICES) - 1} are free"


def _key(settings: Settings) -> str:
    from paraphe.agent.models.catalog import gemini_key

    if not (key := gemini_key()):
        return "GEMINI_API_KEY is not set, so only the scripted models, openai:NAME and vertex:NAME can run"
    from paraphe.agent.models.gemini import Gemini

    if problem := asyncio.run(Gemini(DEFAULT_MODEL, {}, "", [], key, 10).probe()):
        raise ServiceError(problem)
    return f"accepted for {DEFAULT_MODEL}"


def run() -> int:
    checks: dict[str, Callable[[Settings], str]]
    checks = {"Extras": _extras, "Chromium": _chromium, "Postgres": _postgres, "Ports": _ports, "Key": _key}
    settings, failed = Settings(), False
    for name, check in checks.items():
        try:
            say(f"ok    {name}: {check(settings)}")
        except (ParapheError, ModuleNotFoundError) as error:
            failed = True
            say(f"FAIL  {name}: {error}" + f". {INSTALL_EXTRAS}" * isinstance(error, ImportError), "red")
    return int(failed)
