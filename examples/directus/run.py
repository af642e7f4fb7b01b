"""Starts Directus on a private Postgres, then checks and evaluates its suite. With --serve, only starts it."""

import os
import secrets
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psycopg
from hosting import ONLY_SERVES, Variables, hosted, main

HERE = Path(__file__).parent
# This folder keeps Directus between runs. If the machine has no Node 22, `make directus` also puts one there.
CACHE = Path(sys.prefix, "directus")
PATH = f"{CACHE / 'node' / 'bin'}{os.pathsep}{os.environ['PATH']}"
# The `directus` command would first ask the registry for a newer version, and then run this.
PROGRAM = str(CACHE / "node_modules/@directus/api/dist/cli/run.js")
USER = "agent@example.com"


@contextmanager
def directus(is_served: bool = True) -> Iterator[Variables]:
    _install()
    with hosted("directus") as host:
        url, password = f"http://127.0.0.1:{host.port}", secrets.token_hex(12)
        for name in ("extensions", "uploads"):
            (host.folder / name).mkdir()
        shutil.copy(HERE / "package.json", host.folder)
        settings = _offline_settings(url) | {
            "LOG_LEVEL": "warn",
            "HOST": "127.0.0.1",
            "SECRET": f"string:{secrets.token_hex(32)}",
            "DB_CLIENT": "pg",
            "ADMIN_EMAIL": USER,
            "ADMIN_PASSWORD": f"string:{password}",
            "PRESSURE_LIMITER_ENABLED": "false",  # It would answer 503 on a busy machine.
        }
        (host.folder / ".env").write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
        environment = {"HOME": str(host.folder), "PUBLIC_URL": url, "DB_CONNECTION_STRING": host.database}
        node = shutil.which("node", path=PATH) or "node"
        host.prepare([node, PROGRAM, "bootstrap"], cwd=host.folder, env=environment)
        with psycopg.connect(host.database) as db:
            for name in ("data.sql", "screens.sql"):
                db.execute((HERE / name).read_bytes())
        variables = {
            "DIRECTUS_URL": f"{url}/",
            "DIRECTUS_USER": USER,
            "DIRECTUS_PASSWORD": password,
            "DIRECTUS_DATABASE": host.database,
            "DIRECTUS_FOLDER": str(host.folder),
            "DIRECTUS_NODE": node,
            "DIRECTUS_PROGRAM": PROGRAM,
        }
        if is_served:
            host.serve_as_a_copy(HERE / "target.yaml", variables)
        yield variables


def _install() -> None:
    """Installs the packages of package.json, unless the cache has them."""
    wanted, installed = (HERE / "package.json").read_text(), CACHE / "installed"
    if installed.exists() and installed.read_text() == wanted:
        return
    print(f"Installing Directus in {CACHE}. It takes a few minutes, the first time only.", file=sys.stderr)
    CACHE.mkdir(exist_ok=True)
    installed.unlink(missing_ok=True)
    (CACHE / "package.json").write_text(wanted)
    command = "npm install --ignore-scripts --no-audit --no-fund --no-update-notifier --loglevel=error"
    if subprocess.run(
        command.split(), cwd=CACHE, env=os.environ | {"PATH": PATH}, stdout=sys.stderr
    ).returncode:
        sys.exit("npm could not install Directus.")
    installed.write_text(wanted)


def _offline_settings(own_url: str) -> Variables:
    """Returns the settings that keep Directus from calling out. A call that has no switch goes to the example's own port."""
    switches = ("TELEMETRY", "AI_ENABLED", "MCP_ENABLED", "EMAIL_VERIFY_SETUP")
    addresses = ("TELEMETRY_URL", "COMPLIANCE_URL", "MARKETPLACE_REGISTRY")
    no_mail = {"EMAIL_TRANSPORT": "sendmail", "EMAIL_SENDMAIL_PATH": "string:true"}
    return dict.fromkeys(switches, "false") | dict.fromkeys(addresses, own_url) | no_mail


if __name__ == "__main__":
    commands = [
        "adopt {here}/target.yaml --yes",
        "check {here}/suite.yaml {sample} {jobs} --mandate --out reports/check-directus",
        "eval {here}/suite.yaml {sample} {jobs} --model reference --out reports/directus",
    ]
    sys.exit(main(directus(ONLY_SERVES), commands, HERE))
