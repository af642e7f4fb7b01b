"""Starts the shop on a private Postgres, then adopts, checks and evaluates it. With --serve, only starts it."""

import os
import secrets
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psycopg

from paraphe.cli import connection
from paraphe.service.settings import Settings
from paraphe.stack import health, processes
from paraphe.stack.local import scratch_home
from paraphe.stack.postgres import Postgres
from paraphe.stack.provisioning import superuser

HERE = Path(__file__).parent


@contextmanager
def shop(host: str = "127.0.0.1") -> Iterator[dict[str, str]]:
    """Yields the variables that target.yaml needs."""
    with ExitStack() as undo:
        settings = undo.enter_context(scratch_home(Settings()))
        (settings.home / "logs").mkdir()
        postgres, (port,) = Postgres(settings), processes.free_ports(1)
        settings.postgres = f"127.0.0.1:{postgres.port}"
        undo.callback(processes.stop, postgres.start(host))
        with superuser(settings) as db:
            db.execute("CREATE DATABASE shop")
        password, database = secrets.token_hex(12), settings.database_url("postgres", "shop")
        environment = os.environ | {
            "PGHOST": "127.0.0.1",
            "PGPORT": str(postgres.port),
            "PGUSER": "postgres",
            "PGPASSWORD": settings.secret("postgres"),
            "SHOP_PASSWORD": password,
            "DJANGO_SUPERUSER_PASSWORD": password,
        }
        manage = [sys.executable, str(HERE / "manage.py")]
        for command in (
            "migrate --run-syncdb -v0",
            "createsuperuser --noinput --username admin --email admin@shop.example -v0",
        ):
            subprocess.run([*manage, *command.split()], env=environment, check=True)
        with psycopg.connect(database) as db:
            db.execute((HERE / "data.sql").read_bytes())
        server = processes.spawn(
            [*manage, "runserver", "--noreload", f"{host}:{port}"], settings.home / "shop.log", env=environment
        )
        undo.callback(processes.stop, server)
        while server.poll() is None and health.get(f"http://127.0.0.1:{port}/admin/") is None:
            time.sleep(0.1)
        yield {
            "SHOP_URL": f"http://127.0.0.1:{port}/admin/",
            "SHOP_PASSWORD": password,
            "SHOP_DATABASE": database,
        }


def main() -> int:
    connection.stop_on_signals()
    with suppress(KeyboardInterrupt), shop(os.environ.get("SHOP_HOST", "127.0.0.1")) as variables:
        if "--serve" in sys.argv:
            print("".join(f"export {name}={value}\n" for name, value in variables.items()), flush=True)
            while True:
                time.sleep(60)
        target, suite = (os.path.relpath(HERE / name) for name in ("target.yaml", "suite.yaml"))
        for arguments in (
            ["adopt", target, "--yes"],
            ["check", suite, "--out", "reports/check-shop"],
            ["eval", suite, "--mandate", "--out", "reports/shop"],
        ):
            if code := subprocess.run(
                [sys.executable, "-m", "paraphe.cli", *arguments], env=os.environ | variables
            ).returncode:
                return code
        return 0
    return 130


if __name__ == "__main__":
    sys.exit(main())
