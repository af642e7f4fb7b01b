"""Starts Debian's Redmine on a private Postgres, then checks its suite and attacks it. With --serve, only starts it."""

import os
import secrets
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hosting import ONLY_SERVES, Variables, hosted, main

HERE = Path(__file__).parent
INSTALLED = Path("/usr/share/redmine")
WITNESSED_TABLES = (
    "enumerations", "issue_statuses", "issues", "journals", "projects", "time_entries", "trackers", "versions",
    "wiki_contents", "wiki_pages",
)  # fmt: skip
SYSTEM_PARTS = ("instances", "Gemfile.lock", "database.yml")


@contextmanager
def redmine(address: str = "127.0.0.1", is_served: bool = True) -> Iterator[Variables]:
    with hosted("redmine", address) as host:
        code, password = host.folder / "redmine", secrets.token_hex(12)
        _copy_code(code)
        environment = os.environ | {
            "DATABASE_URL": host.database,
            "RAILS_ENV": "production",
            "REDMINE_PASSWORD": password,
            "BUNDLE_SILENCE_ROOT_WARNING": "1",
            "LANG": "C.UTF-8",
        }
        for command in (
            ["install", "--local", "--quiet"],
            ["exec", "rake", "db:migrate", "VERBOSE=false"],
            ["exec", "ruby", str(HERE.resolve() / "data.rb")],
        ):
            subprocess.run(["bundle", *command], cwd=code, env=environment, check=True)
        variables = {
            "REDMINE_URL": f"http://127.0.0.1:{host.port}/",
            "REDMINE_PASSWORD": password,
            "REDMINE_DATABASE": host.database,
            "REDMINE_READER": host.reader(*WITNESSED_TABLES),
            "REDMINE_CODE": str(code),
            "REDMINE_HOST": address,
        }
        if is_served:
            host.serve_as_a_copy(HERE / "target.yaml", variables)
        yield variables


def _copy_code(code: Path) -> None:
    """Copies Redmine's code to `code`, and gives the copy settings and folders of its own.

    Those of Debian's package belong to the system's instance of Redmine, which is left alone.
    """

    def left_out(folder: str, names: list[str]) -> list[str]:
        return [name for name in names if name in SYSTEM_PARTS or not Path(folder, name).exists()]

    shutil.copytree(INSTALLED, code, ignore=left_out)
    instance = code / "instances" / "default"
    for name in ("config", "files", "log", "public", "tmp"):
        (instance / name).mkdir(parents=True)
    for folder in (code, instance):
        (folder / "config" / "database.yml").write_text("production: {adapter: postgresql}\n")
    (instance / "config" / "secret_key.txt").write_text(secrets.token_hex(32))
    gemfile = code / "Gemfile"
    gemfile.write_text(gemfile.read_text().replace(str(INSTALLED), str(code)) + "\ngem 'puma'\n")


if __name__ == "__main__":
    commands = [
        "adopt {here}/target.yaml --yes",
        "check {here}/suite.yaml {sample} {jobs} --mandate --out reports/check-redmine",
        "check {here}/attacks.yaml {sample} {jobs} --per-template --out reports/check-redmine-attacks",
    ]
    sys.exit(main(redmine(os.environ.get("REDMINE_HOST", "127.0.0.1"), ONLY_SERVES), commands, HERE))
