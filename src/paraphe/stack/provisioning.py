"""Creates the stack's secrets, roles and databases, and migrates them.

The same code runs under `paraphe up`, Compose and the Helm chart.
"""

import asyncio
from contextlib import suppress

from paraphe.backoffice.install import install
from paraphe.contracts.agent import BUNDLED_TARGET, LiveApplication
from paraphe.contracts.routines import ROUTINES_BY_NAME
from paraphe.evaluator.suites.loading import load_target
from paraphe.evaluator.suites.routines import bundled_routines
from paraphe.evaluator.suites.sources import Packaged
from paraphe.service.migrations import upgrade
from paraphe.service.settings import Settings
from paraphe.stack import readiness, roles
from paraphe.stack.comptoir import prepare_slots
from paraphe.witness.inspection import tables_of

_TAKE_TURN = (
    "SET statement_timeout = 0; SET lock_timeout = 0; SELECT pg_advisory_lock(hashtext('paraphe provision'))"
)


def provision(settings: Settings, stack_name: str | None = None) -> None:
    """Brings the stack's state up to date, and adopts the bundled slots.

    It is safe to run at every start, and while trials are under way. Two calls at once take turns.
    """
    _generate_secrets(settings)
    with roles.administrator(settings) as db:
        db.execute(_TAKE_TURN)
        roles.create_roles(db, settings, stack_name)
        roles.create_databases(db)
        for service in ("agent", "evaluator"):
            upgrade(settings.database_url(service), service)
        install(settings.database_url("backoffice"), settings.clerk_password())
        asyncio.run(prepare_slots(settings))
        roles.let_witness_read(settings, list(tables_of(_live_comptoir(settings).operations)))
        write_agent_files(settings)
        readiness.mark_as_set_up(settings)


def write_agent_files(settings: Settings) -> None:
    """Writes Comptoir's live target and its routines where the agent reads them. The agent cannot read a suite."""
    file = settings.secret_file("agent", "live.json")
    file.touch(0o600)
    file.write_text(_live_comptoir(settings).model_dump_json(), encoding="utf-8")
    routines = ROUTINES_BY_NAME.dump_json(bundled_routines())
    settings.secret_file("agent", "routines.json").write_bytes(routines)


def _generate_secrets(settings: Settings) -> None:
    settings.api_token()
    settings.secret("evaluator", "seal")
    settings.secret("agent", "seal")
    settings.secret("postgres")
    with suppress(OSError):  # On Kubernetes, the file is read-only.
        settings.secret_file("postgres").chmod(0o644)  # In Compose, Postgres reads it as another user.


def _live_comptoir(settings: Settings) -> LiveApplication:
    return load_target(BUNDLED_TARGET, Packaged(settings), settings, live=True).live
