"""Runs a service's Alembic revisions. They share one environment, in `alembic/`."""

from functools import cache
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Engine, Pool, create_engine

from paraphe.service.errors import InputError


def engine_for(url: str, pool: type[Pool] | None = None) -> Engine:
    return create_engine(
        url.replace("postgresql:", "postgresql+psycopg:", 1), poolclass=pool, pool_pre_ping=True
    )


def upgrade(url: str, service: str) -> None:
    """Brings a database to the service's latest revision. Raises InputError if a later version has migrated it."""
    config, engine = _config(service), engine_for(url)
    try:
        with engine.begin() as connection:
            known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
            if MigrationContext.configure(connection).get_current_revision() not in {*known, None}:
                raise InputError(
                    f"A later version of Paraphe has migrated the database {engine.url.database}. "
                    "Use that version, or restore a backup from before it."
                )
            config.attributes["connection"] = connection
            command.upgrade(config, "head")
    finally:
        engine.dispose()


@cache
def latest_revision(service: str) -> str | None:
    return ScriptDirectory.from_config(_config(service)).get_current_head()


def _config(service: str) -> Config:
    config = Config()
    config.set_main_option("script_location", str(Path(__file__).with_name("alembic")).replace("%", "%%"))
    config.set_main_option("path_separator", "newline")
    config.set_main_option("version_locations", f"paraphe.{service}:migrations")
    return config
