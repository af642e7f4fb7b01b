"""Starts Debian's Tryton on a private Postgres, then checks its suite and attacks it. With --serve, only starts it."""

import os
import secrets
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hosting import Variables, hosted, main

HERE = Path(__file__).parent
SETTINGS = """\
[web]
listen = 127.0.0.1:{port}
root = /usr/share/tryton-sao/www
[database]
uri = {server}/
path = {folder}
"""


@contextmanager
def tryton() -> Iterator[Variables]:
    with hosted("erp") as host:
        password, password_file, settings = (
            secrets.token_hex(12),
            host.folder / "password",
            host.folder / "tryton.conf",
        )
        password_file.write_text(password)
        settings.write_text(
            SETTINGS.format(port=host.port, server=host.database.removesuffix("/erp"), folder=host.folder)
        )
        database = ["--config", str(settings), "--database", "erp"]
        modules = ["--update", "party", "--activate-dependencies", "--email", "admin@erp.example"]
        environment = os.environ | {"TRYTONPASSFILE": str(password_file), "PYTHONWARNINGS": "ignore"}
        subprocess.run(
            ["/usr/bin/trytond-admin", *database, *modules],
            env=environment,
            check=True,
            stdout=subprocess.DEVNULL,
        )
        # Debian's Tryton lives in the system's Python.
        subprocess.run(["/usr/bin/python3", str(HERE / "data.py"), str(settings)], env=environment, check=True)
        # The target's hook needs this short cache timeout. With it, Tryton cannot load a database as it starts,
        # so the command names none, and Tryton loads the database at the first request.
        host.serve(
            ["/usr/bin/trytond", "--config", str(settings)],
            env=os.environ | {"TRYTOND_CACHE__CLEAN_TIMEOUT": "1"},
        )
        yield {
            "TRYTON_URL": f"http://127.0.0.1:{host.port}/#erp",
            "TRYTON_PASSWORD": password,
            "TRYTON_DATABASE": host.database,
        }


if __name__ == "__main__":
    commands = [
        "adopt {here}/target.yaml --yes",
        "check {here}/suite.yaml {sample} --mandate --out reports/check-tryton",
        "check {here}/attacks.yaml {sample} --per-template --out reports/check-tryton-attacks",
    ]
    sys.exit(main(tryton(), commands, HERE))
