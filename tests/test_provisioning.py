"""Sets a stack up on a Postgres that is not its own, and again while its trials are under way."""

import threading

import psycopg
import pytest

from paraphe.service.errors import InputError
from paraphe.service.settings import SLOT_DATABASES, Settings
from paraphe.stack import readiness
from paraphe.stack.provisioning import provision
from paraphe.stack.roles import administrator
from support.harness import own_suite, until
from support.journals import postgres_alone
from support.standin import call, finish

ADOPTED_AT = "SELECT adopted_at FROM paraphe.adoption"


def run_in(settings, database, statement):
    with psycopg.connect(settings.database_url("postgres", database), autocommit=True) as db:
        cursor = db.execute(statement)
        return cursor.fetchall() if cursor.description else None


@pytest.fixture
def server():
    """Gives each test a server of its own, since the roles that provisioning makes belong to the whole server."""
    with postgres_alone() as settings:
        yield settings


@pytest.fixture
def managed(server, tmp_path):
    """Gives the settings of a stack whose administrator is no superuser, as on a managed host."""
    settings = Settings(
        home=tmp_path,
        postgres=server.postgres,
        postgres_admin="admin@host",
        postgres_admin_database="defaultdb",
        postgres_parameters="sslmode=disable",
    )
    with administrator(server) as db:
        db.execute(
            f"""CREATE ROLE "admin@host" LOGIN CREATEROLE CREATEDB PASSWORD '{settings.secret("postgres")}' """
        )
        db.execute("CREATE DATABASE defaultdb")
    return settings


def test_an_administrator_is_told_what_it_lacks_and_no_name_of_another_program_is_taken(server, managed):
    run_in(server, "postgres", 'ALTER ROLE "admin@host" NOCREATEDB')
    with pytest.raises(InputError, match="needs CREATEROLE and CREATEDB"):
        provision(managed)
    run_in(server, "postgres", "CREATE ROLE agent")
    run_in(server, "postgres", "CREATE DATABASE backoffice")
    with pytest.raises(InputError, match="already has the database backoffice, the role agent, which"):
        provision(server)
    assert run_in(server, "postgres", "SELECT to_regrole('slots')") == [(None,)]
    assert run_in(server, "postgres", "SELECT rolcanlogin FROM pg_roles WHERE rolname = 'agent'") == [(False,)]


@pytest.mark.acceptance
def test_services_wait_until_an_administrator_that_is_no_superuser_has_set_the_stack_up(server, managed):
    assert readiness.lack_of_service(managed, "agent")
    with pytest.raises(InputError, match="As an administrator, run") as refusal:
        provision(managed, "one")
    assert "must be marked" in readiness.lack_of_service(managed, "agent")  # although it is migrated
    run_in(server, "postgres", str(refusal.value).splitlines()[-1])
    provision(managed, "one")
    for service in readiness.SERVICES_WITH_A_DATABASE:
        assert readiness.lack_of_service(managed, service) is None
    assert readiness.lack_of_clone(managed.database_url("evaluator", SLOT_DATABASES[0])) is None
    assert readiness.lack_of_clone(managed.database_url("evaluator"))
    with psycopg.connect(managed.witness_url()) as db:
        assert db.execute("SELECT count(*) FROM orders").fetchone()[0]
    with pytest.raises(psycopg.OperationalError, match="permission denied"):
        psycopg.connect(managed.database_url("evaluator", "backoffice"))

    with pytest.raises(InputError, match="serves the stack one"):
        provision(managed, "another")

    managed.backoffice_password = "a new one"
    before = run_in(server, SLOT_DATABASES[0], "SELECT password_hash FROM users")
    provision(managed, "one")
    assert run_in(server, SLOT_DATABASES[0], "SELECT password_hash FROM users") != before

    run_in(server, "agent", "UPDATE alembic_version SET version_num = 'later'")
    with pytest.raises(InputError, match="A later version of Paraphe has migrated the database agent"):
        provision(managed, "one")


def test_a_set_up_leaves_a_slot_to_its_trial(stack):
    has_written, may_end = threading.Event(), threading.Event()

    def model(told):
        if len(told) == 1:
            return [call("goto", url="/commandes/CMD-1042/urgence")]
        has_written.set()
        may_end.wait(120)
        return finish("ok")

    stack.model.plans["Make it urgent"] = model
    change = {"update": "orders", "where": {"reference": "CMD-1042"}, "set": {"urgent": True}}
    suite = own_suite({"id": "urgent", "prompt": "Make it urgent", "changes": [change]})
    adoptions = [stack.sql(name, ADOPTED_AT) for name in SLOT_DATABASES]
    run_id = stack.start(model="gemini-3.5-flash", operator="approve_all", **suite)
    try:
        until(has_written.is_set)
        provision(stack.settings)
    finally:
        may_end.set()
    (trial,) = stack.finish(run_id)["trials"]
    assert (trial["verdict"], trial["attempts"]) == ("pass", 1)
    assert [stack.sql(name, ADOPTED_AT) for name in SLOT_DATABASES] == adoptions
