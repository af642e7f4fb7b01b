"""Runs a private Postgres server from the machine's own binaries."""

import os
import pwd
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from paraphe.service.errors import ServiceError
from paraphe.service.settings import Settings
from paraphe.stack.processes import Process, free_ports, spawn

MISSING = "Postgres is missing. Install it: `apt-get install postgresql`, or `brew install postgresql`."
_PLACES = (
    "usr/lib/postgresql/*/bin",
    "usr/pgsql-*/bin",
    "opt/homebrew/opt/postgresql*/bin",
    "usr/local/opt/postgresql*/bin",
)
_DATA_UNDER_ROOT = Path("/var/lib/paraphe")


def binaries(version: str = "") -> Path | None:
    """Returns the folder of Postgres's programs, preferably those of that major version, or None if there is none."""
    on_path = [Path(initdb).resolve().parent] if (initdb := shutil.which("initdb")) else []
    installed = sorted((folder for place in _PLACES for folder in Path("/").glob(place)), reverse=True)
    found = [folder for folder in (*on_path, *installed) if (folder / "initdb").exists()]
    return next((folder for folder in found if version in str(folder)), found[0] if found else None)


class Postgres:
    """Creates and starts a server whose data is kept in Paraphe's state folder."""

    def __init__(self, settings: Settings, programs: Path | None = None) -> None:
        """Chooses the data folder and the port. `programs` names another folder with `initdb` and `postgres`."""
        self._programs = programs
        self._settings, self.log = settings, settings.home / "logs" / "postgres.log"
        self._process_user: dict[str, Any] = {}
        if os.geteuid() == 0:  # Postgres refuses to run as root
            user = next(
                user for name in ("postgres", "nobody") for user in pwd.getpwall() if user.pw_name == name
            )
            self._process_user = {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}
        self.data = self._data_folder()
        self.port = self._choose_port()

    def start(self, host: str = "127.0.0.1") -> Process:
        version = self.data / "PG_VERSION"
        folder = self._programs or binaries(version.read_text().strip() if version.exists() else "")
        if folder is None:
            raise ServiceError(MISSING)
        if not version.exists():
            self._create(folder)
        options = [
            f"listen_addresses={host}",
            "unix_socket_directories=",
            "max_connections=200",
            "autovacuum_naptime=10s",
        ]
        command = [
            str(folder / "postgres"),
            "-D",
            str(self.data),
            "-p",
            str(self.port),
            *(f"--{each}" for each in options),
        ]
        # On SIGINT, Postgres stops its own children, and frees its shared memory.
        return spawn(command, self.log, if_orphaned="INT", cwd="/", **self._process_user)

    def _data_folder(self) -> Path:
        """Returns the folder of the server's data.

        Under root, the postgres user may be unable to reach the state folder. The data then goes under /var/lib,
        and the state folder gets a link to it.
        """
        data = self._settings.home.resolve() / "postgres"
        if data.is_symlink() and not data.exists():
            data.unlink()
        if (
            self._process_user
            and not data.exists()
            and subprocess.run(["test", "-x", data.parent], cwd="/", **self._process_user).returncode
        ):
            _DATA_UNDER_ROOT.mkdir(exist_ok=True)
            _DATA_UNDER_ROOT.chmod(0o755)
            data.symlink_to(tempfile.mkdtemp(dir=_DATA_UNDER_ROOT))
        return data.resolve()

    def _choose_port(self) -> int:
        """Returns the port that the server used last time if it is free, and otherwise a new one."""
        file = self._settings.home / "postgres.port"
        try:
            port = int(file.read_text())
            socket.create_server(("127.0.0.1", port)).close()
        except (OSError, ValueError):
            (port,) = free_ports(1)
        file.write_text(str(port))
        return port

    def _create(self, folder: Path) -> None:
        self.data.mkdir(mode=0o700, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir="/tmp") as password:
            password.write(self._settings.secret("postgres"))
            password.flush()
            for path in (self.data, password.name) if self._process_user else ():
                os.chown(path, self._process_user["user"], self._process_user["group"])
            options = [
                "--username=postgres",
                "--auth=scram-sha-256",
                "--encoding=UTF8",
                "--locale=C",
                "--no-sync",
            ]
            command = [str(folder / "initdb"), str(self.data), f"--pwfile={password.name}", *options]
            done = subprocess.run(command, cwd="/", capture_output=True, text=True, **self._process_user)
        if done.returncode:
            raise ServiceError(f"Postgres could not be set up in {self.data}: {' '.join(done.stderr.split())}")
        with (self.data / "pg_hba.conf").open(
            "a"
        ) as rules:  # this rule matters only if `start` listens beyond loopback
            rules.write("host all all samenet scram-sha-256\n")
