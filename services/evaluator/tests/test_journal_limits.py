"""Awkward databases: each comes back, or adoption refuses it and says why."""

import asyncio
import os
import shutil
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

import psycopg
import pytest

from paraphe.authoring import adopt as command
from paraphe.cli.terminal import Terminal
from paraphe.evaluator.slots import connection, writers
from paraphe.evaluator.slots.journal import open_journal
from paraphe.service.errors import ConflictError, InputError, ServiceError
from paraphe.stack.processes import free_ports, spawn, stop
from support.harness import until
from support.journals import (
    adopt,
    as_new_role,
    changes,
    column,
    new_database,
    play,
    release,
    slot_of,
    wait_for,
)

ITEMS = "CREATE TABLE items (id int PRIMARY KEY, name text); INSERT INTO items VALUES (1, 'old')"
NAMES = "SELECT name FROM items ORDER BY id"
RENAME = "UPDATE items SET name = 'new'"
(FORMAT_1,) = (Path(__file__).parents[3] / "tests" / "released").glob("*/adoption.sql")
PGBOUNCER = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")


@pytest.fixture
def db(server):
    with new_database(server) as database:
        database.execute(ITEMS)
        yield database


def follow_advice(db):
    with pytest.raises(InputError, match="lacks privileges") as error:
        adopt(db.slot)
    db.execute(str(error.value).partition("\n")[2])
    adopt(db.slot)
    return str(error.value)


def test_forced_row_security_never_hides_a_truncate(db):
    force = "ALTER TABLE items ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY"
    db.execute(f"ALTER TABLE items OWNER TO {as_new_role(db)}; {force}")
    follow_advice(db)
    assert len(changes(db, "TRUNCATE items")) == 1
    db.execute(force)
    with suppress(InputError):  # refused, unless the role is a superuser, as it is before Postgres 15
        changes(db, "TRUNCATE items")
    assert column(db, NAMES) == ["old"]


@pytest.mark.parametrize("next_step", [adopt, release])
def test_what_a_trial_left_never_joins_the_baseline(db, next_step):
    db.execute("CREATE TABLE parts (zone int) PARTITION BY LIST (zone)")
    adopt(db.slot)
    with pytest.raises(InputError, match=r"public\.p1 was added"):
        changes(
            db, "CREATE TABLE p1 PARTITION OF parts DEFAULT; INSERT INTO parts VALUES (1); DELETE FROM items"
        )
    with pytest.raises(InputError, match=r"still holds what a trial wrote.*p1 was added"):
        next_step(db.slot)
    db.execute("TRUNCATE p1")
    next_step(db.slot)
    assert column(db, NAMES) == ["old"]


def test_an_edit_between_trials_joins_the_baseline_at_the_next_adoption(db):
    adopt(db.slot)
    changes(db, "DELETE FROM items")
    db.execute(f"{RENAME}; ALTER TABLE items ADD more int")
    adopt(db.slot)
    changes(db, "DELETE FROM items")
    assert column(db, NAMES) == ["new"]


def test_removing_the_adoption_says_that_it_undoes_a_trial_and_does(db, tmp_path, capsys):
    (tmp_path / "t.yaml").write_text(f"slots: [{{url: 'http://app.test', database: '{db.url}'}}]")
    adopt(db.slot)
    changes(db, RENAME, reset=False)
    assert command.remove_adoption(str(tmp_path / "t.yaml"), True, Terminal())
    assert "undone" in capsys.readouterr().out
    assert column(db, NAMES) == ["old"] and column(db, "SELECT to_regnamespace('paraphe')") == [None]


@pytest.mark.parametrize(
    ("schema", "reason"),
    [
        ("ALTER TABLE items ADD CONSTRAINT recent CHECK (name NOT LIKE 'o%') NOT VALID", "items: .*NOT VALID .*recent"),
        (
            "CREATE DOMAIN word AS text; ALTER TABLE items ALTER name TYPE word;"
            "ALTER DOMAIN word ADD CONSTRAINT recent CHECK (VALUE <> 'old') NOT VALID",
            "items: .*recent",
        ),
        ("CREATE TABLE log (t text); CREATE PUBLICATION everything FOR ALL TABLES", "log: .*REPLICA IDENTITY"),
        (
            "CREATE TYPE boxed AS (x xml); CREATE TABLE boxes (b boxed);"
            "INSERT INTO boxes VALUES (ROW(E'\\n\\n\\n<a/>'))",
            "boxes: a value changes",
        ),
    ],
)  # fmt: skip
def test_adoption_refuses_what_a_reset_could_not_put_back(db, schema, reason):
    db.execute(schema)
    with pytest.raises(InputError, match=reason):
        adopt(db.slot)
    assert column(db, "SELECT to_regnamespace('paraphe')") == [None]


def test_a_not_null_that_an_old_row_breaks_is_refused(db):
    if db.info.server_version < 180_000:
        pytest.skip("NOT NULL NOT VALID came with Postgres 18")
    db.execute("UPDATE items SET name = NULL; ALTER TABLE items ADD CONSTRAINT named NOT NULL name NOT VALID")
    with pytest.raises(InputError, match="NOT VALID constraint named"):
        adopt(db.slot)


def test_a_virtual_column_has_its_value_in_the_diff(db):
    if db.info.server_version < 180_000:
        pytest.skip("virtual columns came with Postgres 18")
    db.execute("ALTER TABLE items ADD loud text GENERATED ALWAYS AS (upper(name)) VIRTUAL")
    adopt(db.slot)
    assert [row.before["loud"] for row in changes(db, "TRUNCATE items")] == ["OLD"]
    assert [(row.after["loud"], row.changed) for row in changes(db, RENAME)] == [("NEW", ["name"])]


@pytest.mark.parametrize(
    ("obstacle", "cause", "cure"),
    [
        ("ALTER TABLE items ADD CONSTRAINT recent CHECK (name <> 'old')", 'constraint "recent"',
         "ALTER TABLE items DROP CONSTRAINT recent"),
        ("CREATE FUNCTION stamp() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.name = 'x'; RETURN NEW; END $$;"
         "CREATE TRIGGER stamp BEFORE INSERT ON items FOR EACH ROW EXECUTE FUNCTION stamp();"
         "ALTER TABLE items ENABLE ALWAYS TRIGGER stamp", "the trigger stamp on items",
         "ALTER TABLE items DISABLE TRIGGER stamp"),
    ],
)  # fmt: skip
def test_a_reset_that_fails_names_the_real_cause_and_loses_nothing(db, obstacle, cause, cure):
    adopt(db.slot)
    with pytest.raises(InputError, match=f"public.items could not be put back.*{cause}"):
        changes(db, f"{RENAME}; {obstacle}")
    changes(db, cure)
    assert column(db, NAMES) == ["old"]


def test_a_session_does_not_keep_the_numbers_that_it_drew_before_a_reset(db):
    db.execute("CREATE TABLE cached (id int GENERATED ALWAYS AS IDENTITY (CACHE 20) PRIMARY KEY)")
    adopt(db.slot)
    insert = "INSERT INTO cached SELECT FROM generate_series(1, 15)"
    for _ in range(3):
        assert sorted(int(row.key["id"]) for row in changes(db, insert)) == list(range(1, 16))


def test_format_1_is_upgraded_with_the_rows_that_its_journal_holds(db):
    db.execute(FORMAT_1.read_bytes())
    db.execute(
        "CREATE EXTENSION ltree; CREATE TABLE kept AS SELECT 1 AS n; ALTER EXTENSION ltree ADD TABLE kept"
    )
    db.execute(f"{RENAME}; CREATE PUBLICATION p FOR TABLE paraphe.journal, paraphe.adoption")
    assert [row.table for row in changes(db, "DELETE FROM kept")] == ["kept"]
    assert column(db, NAMES) == ["old"] and column(db, "SELECT n FROM kept") == [1]


def test_format_1_gives_up_a_dead_trials_rows_before_it_is_removed(db):
    db.execute(FORMAT_1.read_bytes())
    db.execute(f"UPDATE paraphe.adoption SET last_task = 'dead'; {RENAME}")
    release(db.slot)
    assert column(db, NAMES) == ["old"]


def test_what_is_left_out_is_not_read_reset_or_watched_for_changes(db):
    db.execute(
        "CREATE SCHEMA auth; CREATE TABLE auth.users (id serial); CREATE TYPE auth.kind AS ENUM ('a');"
        "CREATE TABLE hits (id serial PRIMARY KEY)"
    )
    db.slot = slot_of(db.url, leave_out={"schemas": "au*", "tables": "hits"})
    adopt(db.slot)
    db.execute("CREATE TABLE auth.more (); ALTER TYPE auth.kind ADD VALUE 'b'")
    for _ in range(2):
        rows = changes(db, f"INSERT INTO auth.users DEFAULT VALUES; INSERT INTO hits DEFAULT VALUES; {RENAME}")
        assert [row.table for row in rows] == ["items"]
    assert column(db, "SELECT id FROM auth.users") == column(db, "SELECT id FROM hits") == [1, 2]
    with pytest.raises(InputError, match="another `leave_out`"):
        play(slot_of(db.url), lambda: None)


@pytest.mark.parametrize(
    ("sign", "advice"),
    [
        ("rds_superuser", "GRANT rds_superuser TO"),
        ("azure_pg_admin", "GRANT azure_pg_admin TO"),
        ("supabase_admin", "Connect as postgres"),
    ],
)
def test_advice_on_a_managed_host_needs_no_superuser(db, sign, advice):
    db.execute("CREATE SCHEMA auth; CREATE TABLE auth.users (id serial); CREATE TABLE spatial ()")
    db.execute(f"ALTER TABLE items OWNER TO {as_new_role(db)}; CREATE ROLE {sign}")
    try:
        with pytest.raises(InputError, match=advice) as error:
            adopt(db.slot)
    finally:
        db.execute(f"DROP ROLE {sign}")
    assert 'leave_out: {"schemas": ["auth"], "tables": ["spatial"]}' in str(error.value)
    assert not any(each in str(error.value) for each in ("SUPERUSER", "ON PARAMETER", 'GRANT "postgres"'))
    db.slot = slot_of(db.slot.database, leave_out={"schemas": ["auth"], "tables": ["spatial"]})
    assert "the owner" not in follow_advice(db)
    assert len(changes(db, RENAME)) == 1


def test_hooks_run_in_order_after_the_rows_are_back(db, site):
    db.execute("CREATE MATERIALIZED VIEW cache AS SELECT name FROM items")
    seen = []
    site.pages["/flush"] = lambda _: seen.extend(column(db, "SELECT name FROM cache")) or "ok"
    hooks = [
        {"sql": "REFRESH MATERIALIZED VIEW cache"},
        {"request": {"path": "/flush?all=1", "headers": {"X-Key": "k"}, "body": "é"}},
    ]
    db.slot = slot_of(db.url, {"url": f"{site.url}/app/", "headers": {"X-Copy": "1"}}, after_reset=hooks)
    adopt(db.slot)
    changes(db, f"{RENAME}; REFRESH MATERIALIZED VIEW cache")
    (request,) = site.received
    assert seen == ["old"]
    assert (request.method, request.path, request.body) == ("POST", "/flush?all=1", "é".encode())
    assert (request.headers["x-copy"], request.headers["x-key"]) == ("1", "k")


@pytest.mark.parametrize(
    ("hook", "cause"),
    [
        ({"sql": "SELECT nothing"}, '"nothing" does not exist'),
        ({"request": {"path": "/x?key=k"}}, "/x answered 302"),
    ],
)
def test_a_hook_that_fails_is_named(db, site, hook, cause):
    site.pages["/x"] = (302, {"Location": "/login"}, "")
    db.slot = slot_of(db.url, {"url": site.url}, after_reset=[hook])
    adopt(db.slot)
    with pytest.raises(InputError, match=f"after_reset.0 failed .*{cause}"):
        changes(db, RENAME)


@pytest.mark.parametrize(
    ("query", "changed", "moving"),
    [
        ("SELECT name FROM items LIMIT 1", {"items"}, ["name"]),
        ("SELECT name FROM items LIMIT 1", set(), []),
        ("SELECT name, random() FROM items ORDER BY id LIMIT 1", {"items"}, []),
        ("SELECT array(SELECT name FROM items) AS names", {"items"}, []),
    ],
)
def test_a_fact_that_depends_on_the_order_of_rows_is_found(db, query, changed, moving):
    async def ask():
        async with open_journal(db.slot) as journal:
            return await journal.facts_that_move([query], {}, changed)

    db.execute("INSERT INTO items VALUES (2, 'second')")
    adopt(db.slot)
    assert asyncio.run(ask()) == moving
    assert column(db, "SELECT id FROM items") == [1, 2]


def test_a_cluster_hook_gives_rows_a_steady_order(db):
    db.execute("INSERT INTO items VALUES (2, 'second')")
    db.slot = slot_of(db.url, after_reset=[{"sql": "CLUSTER items USING items_pkey"}])
    adopt(db.slot)
    for _ in range(2):
        changes(db, f"{RENAME} WHERE id = 1")
        assert column(db, "SELECT id FROM items") == [1, 2]


@pytest.fixture
def idle(db, monkeypatch):
    """Another session of the application, which commits only when it is told to."""
    monkeypatch.setattr(writers, "IGNORED_PATIENCE", 0.1)
    monkeypatch.setattr(writers, "PATIENCE", 1)
    db.execute("CREATE TABLE sessions (id serial PRIMARY KEY)")
    db.slot = slot_of(db.url, ignore={"tables": "sessions"})
    adopt(db.slot)
    with psycopg.connect(db.url, application_name="cron") as session:
        yield session


def test_an_idle_transaction_in_an_ignored_table_stops_no_verdict_and_no_reset(db, idle):
    idle.execute("INSERT INTO sessions DEFAULT VALUES")
    assert len(changes(db, RENAME)) == 1 and column(db, NAMES) == ["old"]
    idle.commit()
    changes(db, "INSERT INTO sessions DEFAULT VALUES")  # its number was not given out again
    assert column(db, "SELECT id FROM sessions") == []


@pytest.mark.parametrize("statement", ["INSERT INTO items VALUES (2)", "SELECT FROM items FOR UPDATE"])
def test_a_transaction_in_the_way_is_named(db, idle, statement):
    with pytest.raises(ConflictError, match=rf"process {idle.info.backend_pid} \(postgres, cron, idle in"):
        play(db.slot, lambda: (db.execute(RENAME), idle.execute(statement)))


def test_a_slow_transaction_is_awaited_while_the_application_goes_on(db, idle, monkeypatch):
    monkeypatch.setattr(writers, "PATIENCE", 30)

    def write_then_commit():
        try:
            db.execute("SET lock_timeout = '100ms'; INSERT INTO sessions DEFAULT VALUES")
        finally:
            idle.commit()

    later = threading.Timer(0.5, write_then_commit)
    commits, _ = play(db.slot, lambda: (idle.execute(RENAME), later.start()))
    later.join()
    assert [commit.rows[0].table for commit in commits] == ["items", "sessions"]


@pytest.fixture(params=["transaction", pytest.param("session", marks=pytest.mark.acceptance)])
def pooled(request, db):
    """The database's URL through PgBouncer."""
    if PGBOUNCER is None:
        pytest.skip("PgBouncer is not installed")
    (port,) = free_ports(1)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        settings = Path(folder, "pgbouncer.ini")
        settings.write_text(
            f"[databases]\n{db.info.dbname} = host=127.0.0.1 port={db.info.port} user=postgres password={db.info.password}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            f"auth_type = any\npool_mode = {request.param}\n"
        )
        user = ["--user", "nobody"] if os.geteuid() == 0 else []
        process = spawn([PGBOUNCER, *user, str(settings)], Path(folder, "log"))
        try:
            url = f"postgresql://postgres@127.0.0.1:{port}/{db.info.dbname}"
            wait_for(url)
            yield url
        finally:
            stop(process, patience=1)


def test_behind_a_pooler_one_trial_holds_the_slot_and_no_setting_leaks(db, pooled, monkeypatch):
    monkeypatch.setattr(connection, "_SLOT_PATIENCE", "100ms")
    db.slot = slot_of(pooled)
    adopt(db.slot)

    async def two_trials():
        async with open_journal(db.slot), open_journal(db.slot):
            pass

    with pytest.raises(ServiceError, match="in use by another trial"):
        asyncio.run(two_trials())
    assert len(changes(db, RENAME)) == 1 and column(db, NAMES) == ["old"]
    sessions = [psycopg.connect(pooled) for _ in range(4)]  # each in a transaction, so on a backend of its own
    ours = "SELECT name FROM pg_settings WHERE source = 'session' AND name IN ('row_security', 'lock_timeout')"
    assert [column(session, ours) for session in sessions] == [[]] * 4
    assert column(db, "SELECT objid FROM pg_locks WHERE locktype = 'advisory'") == []
    for session in sessions:
        session.close()


@pytest.fixture
def short_timeouts(db):
    """Adopts the database, and sets each timeout that this version of Postgres has for its new sessions."""
    adopt(db.slot)
    names = "'idle_session_timeout', 'idle_in_transaction_session_timeout', 'transaction_timeout'"
    for name in column(db, f"SELECT name FROM pg_settings WHERE name IN ({names})"):
        db.execute(f"ALTER DATABASE {db.info.dbname} SET {name} = '2s'")


def wait_then_try_a_second_trial(db, monkeypatch):
    async def run():
        async with open_journal(db.slot) as journal:
            await journal.mark()
            db.execute(RENAME)
            await asyncio.sleep(2.5)
            with pytest.raises(ServiceError, match="in use by another trial"):
                async with open_journal(db.slot):
                    pass
            await journal.reset()

    monkeypatch.setattr(connection, "_SLOT_PATIENCE", "100ms")
    asyncio.run(run())
    assert column(db, NAMES) == ["old"]


@pytest.mark.acceptance
def test_the_servers_timeouts_do_not_end_a_slots_lock(db, short_timeouts, monkeypatch):
    wait_then_try_a_second_trial(db, monkeypatch)


@pytest.mark.acceptance
def test_the_servers_timeouts_do_not_end_a_slots_lock_behind_a_pooler(db, short_timeouts, pooled, monkeypatch):
    """`short_timeouts` comes before `pooled`, so that each of the pooler's sessions has the timeouts."""
    db.slot = slot_of(pooled)
    wait_then_try_a_second_trial(db, monkeypatch)


def test_a_holder_that_has_lost_its_lock_behind_a_pooler_resets_nothing(db, pooled):
    async def run():
        async with open_journal(slot_of(pooled)) as journal:
            await journal.mark()
            db.execute("SELECT pg_terminate_backend(pid) FROM pg_locks WHERE locktype = 'advisory'")
            until(lambda: not column(db, "SELECT pid FROM pg_locks WHERE locktype = 'advisory'"))
            db.execute(RENAME)
            for step in (journal.reset, journal.mark):
                with pytest.raises(ServiceError, match="was lost"):
                    await step()

    adopt(db.slot)
    asyncio.run(run())
    assert column(db, NAMES) == ["new"]
