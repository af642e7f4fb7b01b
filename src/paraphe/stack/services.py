"""Runs one service in this process."""

import asyncio
import gc
import importlib
import logging
import signal
import socket
from collections.abc import Awaitable, Generator
from contextlib import contextmanager
from types import FrameType

import uvicorn
from prometheus_client import disable_created_metrics

from paraphe.service import logs
from paraphe.service.draining import Drain
from paraphe.service.errors import InputError, ServiceError
from paraphe.service.metrics import Measure, create_metrics_service
from paraphe.service.settings import Settings
from paraphe.web.login_tokens import login_link

_LARGEST_MESSAGE = 256 * 2**20  # A CDP client sends a whole file, encoded, in one WebSocket message.
# At Python 3.11's default of 700, a service spends a noticeable part of its start and of each page on collections.
_OBJECTS_BETWEEN_COLLECTIONS = 20_000


def listen(host: str, port: int, advice: str = "set PARAPHE_PORT") -> socket.socket:
    """Opens a listening socket, or raises InputError if the port is taken."""
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise InputError(
            f"Port {port} is in use or cannot be opened: stop what holds it, or {advice}."
        ) from error
    # Connections inherit this. Without it, a reply written in two parts waits 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve(name: str, port: int | None, metrics_port: int | None = None) -> None:
    """Runs a service or a worker until it is stopped. With a `metrics_port` of 0, the system chooses a free one."""
    settings = Settings()
    logs.configure(name)
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    disable_created_metrics()  # type: ignore[no-untyped-call]
    metrics_listener = None
    if metrics_port is not None:
        metrics_listener = listen(settings.host, metrics_port, "give another --metrics-port, or 0 for any")
        logging.getLogger(__name__).info("Metrics are on port %d", metrics_listener.getsockname()[1])
    if name == "worker":
        from paraphe.evaluator.runs.worker import Worker

        settings.home.mkdir(parents=True, exist_ok=True)
        worker = Worker(settings)
        return asyncio.run(_beside_metrics(worker.run(), metrics_listener, name, worker.measure))
    service = name.removeprefix("trial-")
    port = settings.port_of(service) if port is None else port
    module = importlib.import_module(f"paraphe.{service}.app")
    app = module.create_trial_app(settings) if name == "trial-agent" else module.create_app(settings)
    if name == "browser":
        from paraphe.browser import chromium

        if not chromium.find(settings.chromium):
            raise ServiceError(chromium.MISSING)
    listener = listen(settings.host, port)
    if name in ("agent", "evaluator"):
        link = login_link(f"http://127.0.0.1:{port}", settings.api_token(), name)
        logging.getLogger(__name__).info(
            "Log in to the %s: %s", "console" if name == "agent" else "reports", link
        )
    config = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        timeout_keep_alive=30,
        timeout_graceful_shutdown=1,
        ws_ping_interval=None,  # an agent that is busy answers no ping
        ws_per_message_deflate=False,
        ws_max_size=_LARGEST_MESSAGE,
    )
    serving = _DrainingServer(config, getattr(app.state, "drain", None)).serve([listener])
    return asyncio.run(_beside_metrics(serving, metrics_listener, name, app.state.measure))


async def _beside_metrics(
    work: Awaitable[None], listener: socket.socket | None, name: str, measure: Measure
) -> None:
    """Does a process's work, and meanwhile serves its metrics on a port of their own, if it has one."""
    if listener is None:
        return await work
    app = create_metrics_service(name, measure)
    config = uvicorn.Config(app, log_config=None, access_log=False, lifespan="off", timeout_graceful_shutdown=1)
    server = _MetricsServer(config)
    serving = asyncio.create_task(server.serve([listener]))
    try:
        return await work
    finally:
        server.should_exit = True
        await serving


class _MetricsServer(uvicorn.Server):
    """Leaves the signals to the process's main work."""

    @contextmanager
    def capture_signals(self) -> Generator[None]:
        yield


class _DrainingServer(uvicorn.Server):
    """Goes on answering after a SIGTERM until its service has drained. Uvicorn would close the port at once."""

    def __init__(self, config: uvicorn.Config, drain: Drain | None) -> None:
        super().__init__(config)
        self._drain = drain

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        if self._drain and sig == signal.SIGTERM:
            self._drain.begin()
        else:
            super().handle_exit(sig, frame)

    async def on_tick(self, counter: int) -> bool:
        if self._drain and self._drain.is_over:
            super().handle_exit(signal.SIGTERM, None)
        return await super().on_tick(counter)
