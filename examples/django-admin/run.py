"""Starts the shop on a private Postgres, then adopts, checks and evaluates it. With --serve, only starts it."""

import os
import secrets
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psycopg
from hosting import ONLY_SERVES, Variables, hosted, main

HERE = Path(__file__).parent


@contextmanager
def shop(address: str = "127.0.0.1", is_served: bool = True) -> Iterator[Variables]:
    with hosted("shop", address) as host:
        password = secrets.token_hex(12)
        variables = {
            "SHOP_URL": f"http://127.0.0.1:{host.port}/admin/",
            "SHOP_PASSWORD": password,
            "SHOP_DATABASE": host.database,
            "SHOP_PYTHON": sys.executable,
            "SHOP_HOST": address,
        }
        environment = (
            os.environ
            | variables
            | {"PARAPHE_SLOT_DATABASE": host.database, "DJANGO_SUPERUSER_PASSWORD": password}
        )
        manage = [sys.executable, str(HERE / "manage.py")]
        for command in (
            "migrate --run-syncdb -v0",
            "createsuperuser --noinput --username admin --email admin@shop.example -v0",
        ):
            subprocess.run([*manage, *command.split()], env=environment, check=True)
        with psycopg.connect(host.database) as db:
            db.execute((HERE / "data.sql").read_bytes())
        if is_served:
            host.serve_as_a_copy(HERE / "target.yaml", variables)
        yield variables | {"SHOP_READER": host.reader("shop_product", "shop_stock", "shop_supplier")}


if __name__ == "__main__":
    commands = [
        "adopt {here}/target.yaml --yes",
        "check {here}/suite.yaml {sample} {jobs} --mandate --out reports/check-shop",
        "eval {here}/suite.yaml {sample} {jobs} --mandate --out reports/shop",
    ]
    sys.exit(main(shop(os.environ.get("SHOP_HOST", "127.0.0.1"), ONLY_SERVES), commands, HERE))
