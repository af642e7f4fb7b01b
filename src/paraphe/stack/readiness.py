"""Holds a service back until the set-up has ended, where nothing else starts the two in order, as on Kubernetes.

Each image can import this module, whichever service's dependencies it has.
"""

import time
from collections.abc import Callable

import psycopg
from psycopg.sql import SQL, Identifier, Literal

from paraphe.service.migrations import latest_revision
from paraphe.service.settings import Settings

SERVICES_WITH_A_DATABASE = ("agent", "evaluator", "backoffice")
_COMMENT = "SELECT shobj_description(oid, 'pg_database') FROM pg_database WHERE datname = current_database()"
_IS_OWN_ADOPTION = "SELECT shape->>'database' = current_database() FROM paraphe.adoption"


def mark_as_set_up(settings: Settings) -> None:
    """Lets this version's services start. The schema's own revision would not do, since it moves before the set-up ends."""
    for service in SERVICES_WITH_A_DATABASE:
        with psycopg.connect(settings.database_url(service)) as db:
            db.execute(SQL("COMMENT ON DATABASE {} IS {}").format(Identifier(service), Literal(_mark(service))))


def lack_of_service(settings: Settings, service: str) -> str | None:
    """Returns why a service of this version may not start yet, or None if it may."""
    try:
        with psycopg.connect(settings.database_url(service), connect_timeout=5) as db:
            ((found,),) = db.execute(_COMMENT)
    except psycopg.OperationalError as error:
        return _first_line(error)
    if found == _mark(service):
        return None
    return f'The database {service} must be marked "{_mark(service)}", and is marked "{found or ""}".'


def lack_of_clone(url: str) -> str | None:
    """Returns why a copy of the application may not start on that clone yet, or None if it may."""
    try:
        with psycopg.connect(url, connect_timeout=5) as db:
            is_ready = db.execute(_IS_OWN_ADOPTION).fetchone() == (True,)
    except psycopg.Error as error:
        return _first_line(error)
    return None if is_ready else "The clone is still being made."


def wait_out(find_lack: Callable[[], str | None], tell: Callable[[str], None]) -> None:
    """Returns once nothing lacks. Meanwhile it tells of each new reason to wait."""
    told = None
    while lack := find_lack():
        if lack != told:
            tell(f"Waiting for the set-up. {lack}")
        told = lack
        time.sleep(1)


def _mark(service: str) -> str:
    return f"Set up by Paraphe at revision {latest_revision(service)}"


def _first_line(error: psycopg.Error) -> str:
    return str(error).strip().partition("\n")[0]
