"""Starts the shop on a private Postgres, then adopts, checks and evaluates it. With --serve, only starts it."""

import os
import secrets
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import psycopg
from hosting import Variables, hosted, main

HERE = Path(__file__).parent


@contextmanager
def shop(address: str = "127.0.0.1") -> Iterator[Variables]:
    with hosted("shop", address) as host:
        password, server = secrets.token_hex(12), urlsplit(host.database)
        environment = os.environ | {
            "PGHOST": "127.0.0.1",
            "PGPORT": str(server.port),
            "PGUSER": str(server.username),
            "PGPASSWORD": str(server.password),
            "SHOP_PASSWORD": password,
            "DJANGO_SUPERUSER_PASSWORD": password,
        }
        manage = [sys.executable, str(HERE / "manage.py")]
        for command in (
            "migrate --run-syncdb -v0",
            "createsuperuser --noinput --username admin --email admin@shop.example -v0",
        ):
            subprocess.run([*manage, *command.split()], env=environment, check=True)
        with psycopg.connect(host.database) as db:
            db.execute((HERE / "data.sql").read_bytes())
        host.serve([*manage, "runserver", "--noreload", f"{address}:{host.port}"], env=environment)
        yield {
            "SHOP_URL": f"http://127.0.0.1:{host.port}/admin/",
            "SHOP_PASSWORD": password,
            "SHOP_DATABASE": host.database,
            "SHOP_READER": host.reader("shop_product", "shop_stock", "shop_supplier"),
        }


if __name__ == "__main__":
    commands = [
        "adopt {here}/target.yaml --yes",
        "check {here}/suite.yaml {sample} --mandate --out reports/check-shop",
        "eval {here}/suite.yaml {sample} --mandate --out reports/shop",
    ]
    sys.exit(main(shop(os.environ.get("SHOP_HOST", "127.0.0.1")), commands, HERE))
