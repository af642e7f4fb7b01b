"""Runs a service's Alembic revisions. They share one environment, in `alembic/`."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from sqlalchemy import Engine, Pool, create_engine


def engine_for(url: str, pool: type[Pool] | None = None) -> Engine:
    return create_engine(
        url.replace("postgresql:", "postgresql+psycopg:", 1), poolclass=pool, pool_pre_ping=True
    )


def upgrade(url: str, service: str) -> None:
    config = Config()
    config.set_main_option("script_location", str(Path(__file__).with_name("alembic")).replace("%", "%%"))
    config.set_main_option("path_separator", "newline")
    config.set_main_option("version_locations", f"paraphe.{service}:migrations")
    engine = engine_for(url)
    with engine.begin() as connection:
        config.attributes["connection"] = connection
        command.upgrade(config, "head")
    engine.dispose()
