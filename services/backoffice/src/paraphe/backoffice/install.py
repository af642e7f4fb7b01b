"""Brings one of the back office's databases up to date."""

from pathlib import Path

import psycopg

from paraphe.backoffice.accounts import hash_password
from paraphe.service.migrations import latest_revision, upgrade
from paraphe.service.settings import ALL_SLOT_DATABASES

CLERK = "camille"
# The X-Dossier header chooses the database. No header means the real orders, and the others are practice copies.
DATABASES = {"": "backoffice"} | {name.removeprefix("backoffice_"): name for name in ALL_SLOT_DATABASES}


def install(url: str, password: str) -> None:
    """Migrates a database, loads the demo data if it is new, and sets the clerk's password."""
    upgrade(url, "backoffice")
    with psycopg.connect(url) as db:
        if db.execute("SELECT FROM users LIMIT 1").fetchone() is None:
            db.execute(Path(__file__).with_name("demo.sql").read_bytes())
        db.execute(
            "INSERT INTO users VALUES (%s, 'C. Roussel', %s) "
            "ON CONFLICT (login) DO UPDATE SET password_hash = excluded.password_hash",
            (CLERK, hash_password(password)),
        )


def is_installed(url: str, password: str) -> bool:
    """Returns whether `install` would have nothing to change in a database."""
    with psycopg.connect(url) as db:
        try:
            revision = db.execute("SELECT version_num FROM alembic_version").fetchone()
            stored = db.execute("SELECT password_hash FROM users WHERE login = %s", (CLERK,)).fetchone()
        except psycopg.ProgrammingError:  # A table or a column is missing.
            return False
    if stored is None or revision != (latest_revision("backoffice"),):
        return False
    return stored == (hash_password(password, stored[0].partition("$")[0]),)
