"""Gives each example a private Postgres, starts its server, and runs Paraphe's commands against it."""

import os
import secrets
import shlex
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import psycopg
import yaml
from psycopg.sql import SQL, Identifier, Literal

from paraphe.cli.terminal import Terminal
from paraphe.service.settings import Settings
from paraphe.stack import health, processes
from paraphe.stack.local import scratch_home
from paraphe.stack.postgres import Postgres
from paraphe.stack.roles import administrator
from paraphe.workflows import connection

Variables = dict[str, str]
ONLY_SERVES = "--serve" in sys.argv


@dataclass
class Host:
    """Holds an example's folder, empty database and free port. All three are gone when the example ends."""

    folder: Path
    database: str
    port: int
    undo: ExitStack

    def prepare(self, command: list[str], **options: Any) -> None:
        """Runs a command that sets the application up, and shows its output only if it fails."""
        done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options)
        if done.returncode:
            sys.exit(f"The application could not be set up:\n{done.stdout[-2000:]}")

    def reader(self, *tables: str) -> str:
        """Creates a role that can only read these tables, and returns the database's address for that role."""
        password, address = secrets.token_hex(12), urlsplit(self.database)
        with psycopg.connect(self.database) as db:
            db.execute(SQL("CREATE ROLE reader LOGIN PASSWORD {}").format(Literal(password)))
            db.execute(SQL("GRANT SELECT ON {} TO reader").format(SQL(", ").join(map(Identifier, tables))))
        return address._replace(netloc=f"reader:{password}@{address.hostname}:{address.port}").geturl()

    def serve_as_a_copy(self, target: Path, variables: Variables) -> None:
        """Serves this database with the command by which the target starts its copies."""
        command = yaml.safe_load(target.read_text())["copies"]["command"]
        slot = {"PARAPHE_SLOT_DATABASE": self.database, "PARAPHE_SLOT_PORT": str(self.port)}
        self.serve(["sh", "-c", command], cwd=target.parent, env=os.environ | variables | slot)

    def serve(self, command: list[str], **options: Any) -> None:
        """Starts the application's server, and waits until it answers on the port."""
        log = self.folder / "application.log"
        server = processes.spawn(command, log, **options)
        self.undo.callback(processes.stop, server)
        while health.get(f"http://127.0.0.1:{self.port}/") is None:
            if server.poll() is not None:
                sys.exit(f"The application did not start:\n{log.read_text()[-2000:]}")
            time.sleep(0.2)


@contextmanager
def hosted(database: str, address: str = "127.0.0.1") -> Iterator[Host]:
    with ExitStack() as undo:
        settings = undo.enter_context(scratch_home(Settings()))
        (settings.home / "logs").mkdir()
        postgres = Postgres(settings)
        settings.postgres = f"127.0.0.1:{postgres.port}"
        undo.callback(processes.stop, postgres.start(address))
        with administrator(settings) as db:
            db.execute(f"CREATE DATABASE {database}".encode())
        (port,) = processes.free_ports(1)  # Any sooner, Postgres or a connection to it could take this port.
        yield Host(settings.home, settings.database_url("postgres", database), port, undo)


def main(application: AbstractContextManager[Variables], commands: list[str], folder: Path) -> int:
    """Starts the application and runs the commands on it. Returns the exit code of the first that fails, or 0.

    With --serve, it only prints the application's variables, and waits for Ctrl-C.
    In a command, `{here}` is the example's folder, `{sample}` keeps as many tasks as SAMPLE says, if it is set,
    and `{jobs}` asks for as many copies as JOBS says, or two.
    """
    sample = ["--sample", os.environ["SAMPLE"]] if os.environ.get("SAMPLE") else []
    holes = {
        "here": shlex.quote(os.path.relpath(folder)),
        "sample": shlex.join(sample),
        "jobs": shlex.join(["--jobs", os.environ.get("JOBS") or "2"]),
    }
    connection.stop_on_signals()
    with suppress(KeyboardInterrupt), application as variables:
        if ONLY_SERVES:
            print("".join(f"export {name}='{value}'\n" for name, value in variables.items()), flush=True)
            while True:
                time.sleep(60)
        with connection.running_stack(Terminal()) as stack:
            urls = {
                f"PARAPHE_{name}_URL".upper(): stack.url_of(name) for name in ("evaluator", "agent", "browser")
            }
            environment = os.environ | variables | urls | {"PARAPHE_TOKEN": stack.api_token()}
            for command in commands:
                arguments = shlex.split(command.format(**holes))
                print(f"\n$ paraphe {' '.join(arguments)}", flush=True)
                if code := subprocess.run(
                    [sys.executable, "-m", "paraphe.cli", *arguments], env=environment
                ).returncode:
                    return code
        return 0
    return 130
