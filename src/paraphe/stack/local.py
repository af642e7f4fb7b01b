"""Runs the whole stack as local processes."""

import fcntl
import os
import shutil
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Self

from paraphe.service.errors import ConflictError, ServiceError
from paraphe.service.settings import SERVICES, Settings
from paraphe.stack import health, processes
from paraphe.stack.postgres import Postgres
from paraphe.stack.services import listen

START_LIMIT = 120  # seconds
_MODEL_SECRETS = ("_API_KEY", "GOOGLE_APPLICATION_CREDENTIALS")


class Stack:
    """Starts Postgres and every service when it is entered, and stops them when it is left."""

    def __init__(self, settings: Settings, environment: dict[str, str] | None = None) -> None:
        self.settings, self._environment = settings, environment or {}
        self.processes: dict[str, processes.Process] = {}
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        from paraphe.stack.provisioning import provision

        with self._cleanup:
            (self.settings.home / "logs").mkdir(parents=True, exist_ok=True, mode=0o700)
            try:
                fcntl.flock(
                    self._cleanup.enter_context((self.settings.home / "lock").open("w")),
                    fcntl.LOCK_EX | fcntl.LOCK_NB,
                )
            except BlockingIOError:
                raise ConflictError(
                    f"Another stack uses {self.settings.home}: stop it, or set PARAPHE_HOME."
                ) from None
            for service in SERVICES:
                listen(self.settings.host, self._port(service)).close()
            self.postgres = Postgres(self.settings)
            self.settings = self.settings.model_copy(update={"postgres": f"127.0.0.1:{self.postgres.port}"})
            self._cleanup.callback(self._stop)
            self.start("postgres", "browser", "backoffice")
            provision(self.settings)
            self.start("agent", "evaluator", "worker")
            self.wait()
            self._cleanup = self._cleanup.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def start(self, *names: str) -> None:
        """Starts these processes, and does not wait for them to answer."""
        values = self.settings.model_dump(mode="json", exclude_none=True)
        environment = (
            os.environ
            | {f"PARAPHE_{name.upper()}": str(value) for name, value in values.items()}
            | self._environment
        )
        for name in names:
            if name == "postgres":
                self.processes[name] = self.postgres.start()
                continue
            command = [sys.executable, "-P", "-m", "paraphe.cli", "serve", name]
            command += ["--port", str(self._port(name))] if name in SERVICES else []
            # Only the agent holds a model's key.
            own = {k: v for k, v in environment.items() if name == "agent" or not k.endswith(_MODEL_SECRETS)}
            self.processes[name] = processes.spawn(command, self.log(name), env=own)

    def wait(self) -> None:
        """Waits until every service answers. Raises ServiceError if one dies or takes too long."""
        deadline = time.monotonic() + START_LIMIT
        for service in SERVICES:
            while not health.is_up(self.settings.url_of(service), service):
                if (dead := self.dead()) or time.monotonic() > deadline:
                    name = dead[0] if dead else service
                    raise ServiceError(
                        f"The {name} did not start: {processes.last_line(self.log(name))} ({self.log(name)})"
                    )
                time.sleep(0.1)

    def dead(self) -> list[str]:
        """Returns the names of the processes that have ended."""
        return [name for name, process in self.processes.items() if process.poll() is not None]

    def log(self, name: str) -> Path:
        return self.settings.home / "logs" / f"{name}.log"

    def _port(self, service: str) -> int:
        return int(self.settings.url_of(service).rpartition(":")[2])

    def _stop(self) -> None:
        """Stops each process before those that it needs in order to finish its work."""
        with _ctrl_c_ignored():
            for group in (("worker",), ("agent", "evaluator"), ("browser", "backoffice", "postgres")):
                processes.stop(*(process for name, process in self.processes.items() if name in group))


@contextmanager
def _ctrl_c_ignored() -> Iterator[None]:
    """Keeps a second Ctrl-C from cutting a shutdown short. Only the main thread ever receives one."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


def on_free_ports(settings: Settings) -> Settings:
    """Returns the settings with each service moved to a free loopback port."""
    ports = zip(SERVICES, processes.free_ports(len(SERVICES)), strict=True)
    return settings.model_copy(
        update={f"{name}_url": f"http://127.0.0.1:{port}" for name, port in ports} | {"host": "127.0.0.1"}
    )


@contextmanager
def scratch_home(settings: Settings) -> Iterator[Settings]:
    """Gives the settings with a temporary state folder, which is erased when the block ends."""
    with tempfile.TemporaryDirectory(prefix="paraphe-") as folder:
        Path(folder).chmod(0o711)
        try:
            yield settings.model_copy(update={"home": Path(folder)})
        finally:
            shutil.rmtree((Path(folder) / "postgres").resolve(), ignore_errors=True)
