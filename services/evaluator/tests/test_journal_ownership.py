"""A reset undoes only what is shown to be Paraphe's own. A function that runs SQL plays the application's login."""

import asyncio
import threading
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from types import SimpleNamespace

import psycopg
import pytest

from paraphe.contracts.copies import Copy
from paraphe.contracts.target import Target
from paraphe.evaluator.slots import url_proof
from paraphe.evaluator.slots.outside_changes import Choice, OutsideChangesError
from paraphe.evaluator.slots.standing_clones import keep_clones
from paraphe.evaluator.slots.takeover import SlotUse, check_login, restore_baseline, settle_outside_changes
from paraphe.evaluator.slots.url_proof import UnprovenSlotError, plant_marker
from paraphe.service.errors import InputError, ServiceError
from support.journals import adopt, column, new_database, release

SCHEMA = """
    CREATE TABLE users (id int PRIMARY KEY, name text, last_login timestamptz);
    CREATE TABLE sessions (id serial PRIMARY KEY);
    CREATE TABLE items (id serial PRIMARY KEY, name text, touched int);
    CREATE TABLE tags (name text);
    INSERT INTO users VALUES (1, 'agent');
    INSERT INTO items (name) VALUES ('old');
"""
LOGIN = "INSERT INTO sessions DEFAULT VALUES"
TIMESTAMP_LOGIN = (
    "UPDATE users SET last_login = now() WHERE last_login IS NULL OR last_login < now() - '1 min'::interval"
)
ADD_ONE = "INSERT INTO items (name) VALUES ('added')"
ADD_500 = "INSERT INTO items (name) SELECT 'added' FROM generate_series(1, 500)"
RENAME = "UPDATE items SET name = 'new' WHERE id = 1"
MARKER = {"seed": "UPDATE users SET name = {{ marker }}", "path": "/me"}
(FORMAT_1,) = (Path(__file__).parents[3] / "tests" / "released").glob("b9ce60b/adoption.sql")


@contextmanager
def adopted_copy(server):
    with new_database(server) as database:
        database.execute(SCHEMA)
        adopt(database.slot)
        yield database


@pytest.fixture
def db(server, monkeypatch):
    monkeypatch.setattr(url_proof, "MARGIN", 0.15)
    with adopted_copy(server) as database:
        yield database


@pytest.fixture
def other(server):
    with adopted_copy(server) as database:
        yield database


def sql(db, statement, application=""):
    """Runs the statement on a new connection, as a person's script or an application with no pool does."""
    with psycopg.connect(db.url, application_name=application) as session:
        session.execute(statement)


def count(db, table="items"):
    return column(db, f"SELECT count(*) FROM {table}")[0]


class Application:
    """Serves one database. `use` describes a slot whose URL leads to this application."""

    def __init__(self, served, login=LOGIN, name=""):
        self.served, self.login, self.name, self.logins = served, login, name, 0

    def write(self, statement):
        sql(self.served, statement, self.name)

    async def log_in(self, login):
        self.logins += 1
        try:
            await asyncio.to_thread(self.write, self.login)
        except psycopg.Error as error:
            raise ServiceError("The login failed.") from error
        if login and login.expect not in column(self.served, "SELECT name FROM users"):
            raise InputError(f"The login failed: {login.expect!r} is not on the page.")
        return True

    def use(self, db, **target):
        target = {"ignore": {"tables": "sessions", "columns": "touched"}} | target
        target = Target(slots=[{"url": "http://app.test", "database": db.url}], **target)
        return SlotUse(target, target.slots[0], self.log_in)


def trial(use, work=lambda: None, seed=(), late=None, dies=None, **fields):
    """Plays a trial. With `dies`, it is never reset, and that value says whether a write was under way."""
    use = replace(use, **fields)

    async def run():
        async with use.open_journal() as journal:
            await restore_baseline(journal, use)
            try:
                await journal.seed(list(seed), {})
                login = await plant_marker(journal, use.target, use.slot)
                before_login = await journal.begin_login()
                await use.log_in(login)
                await check_login(journal, use, before_login)
                await journal.note_checked(use.run)
                await journal.mark()
                work()
                await journal.mark(expects_write=bool(dies))
            finally:
                if dies is None:
                    await journal.reset()
            if late:
                await journal.expect_late_rows(timedelta(minutes=1), is_job_awaited=late == "awaited")

    asyncio.run(run())


@contextmanager
def busy_colleague(db, statement=f"{LOGIN}; {ADD_ONE}"):
    """Writes all the time. Gives a list that has one entry for each transaction that was committed."""
    committed, is_done = [], threading.Event()

    def work():
        while not (committed and is_done.wait(0.01)):
            sql(db, statement)
            committed.append(statement)

    colleague = threading.Thread(target=work)
    colleague.start()
    try:
        while not committed:
            is_done.wait(0.01)
        yield committed
    finally:
        is_done.set()
        colleague.join()


@pytest.fixture
def patient(db, monkeypatch):
    """A login on the wrong database must not seem to stall merely because the machine is busy."""
    monkeypatch.setattr(url_proof, "MARGIN", 30)


@pytest.mark.parametrize("marker", [None, MARKER])
@pytest.mark.parametrize("next_step", [adopt, release])
def test_a_busy_colleagues_database_passes_for_no_proof_and_loses_nothing(
    db, other, patient, marker, next_step
):
    use = Application(other).use(db, marker=marker)
    with busy_colleague(db, f"{LOGIN}; {ADD_ONE}; UPDATE users SET last_login = now()") as committed:
        for choice in (None, Choice("discard")):
            with pytest.raises(UnprovenSlotError, match=r"may serve another database.*--remove"):
                trial(use, seed=[RENAME], choice=choice)
    with pytest.raises(InputError, match="Nothing was erased"):
        asyncio.run(settle_outside_changes(use.slot, use.target.ignore, "discard"))
    next_step(db.slot)
    assert (count(db), count(db, "sessions")) == (1 + len(committed), len(committed))
    assert column(db, "SELECT name FROM items WHERE id = 1") == ["old"]
    assert column(db, "SELECT name FROM users WHERE last_login IS NOT NULL") == ["agent"]


@pytest.mark.parametrize(
    ("login", "marker"),
    [(LOGIN, None), (TIMESTAMP_LOGIN, None), (f"SET lock_timeout = '80ms'; {LOGIN}", None), ("SELECT", MARKER)],
    ids=["session", "timestamp", "impatient", "marker"],
)
def test_the_right_database_is_proven_once(db, login, marker):
    application = Application(db, login)
    use = application.use(db, marker=marker, ignore={})
    trial(use, lambda: application.write(RENAME), run="first")
    logins = application.logins
    trial(use, run="second")
    assert application.logins == logins + 1
    assert column(db, "SELECT name FROM items") == ["old"] and count(db, "paraphe.journal") == 0


@pytest.mark.parametrize(
    ("occasional", "is_the_logins"),
    [
        ("UPDATE users SET last_login = now()", True),
        ("DELETE FROM sessions WHERE id = 100", True),
        ("UPDATE sessions SET id = 101 WHERE id = 100", True),
        ("UPDATE users SET last_login = now(), name = 'renamed'", False),
        ("DELETE FROM items", False),
        (ADD_ONE, False),
    ],
)
def test_a_later_login_of_the_proof_may_move_a_clock_or_clear_sessions(db, occasional, is_the_logins):
    class Occasional(Application):
        async def log_in(self, login):
            await super().log_in(login)
            if self.logins == 2:
                self.write(occasional)
            return True

    sql(db, "UPDATE users SET last_login = '2020-01-01'; INSERT INTO sessions VALUES (100)")
    adopt(db.slot)
    with nullcontext() if is_the_logins else pytest.raises(OutsideChangesError):
        trial(Occasional(db).use(db, ignore={}))


def test_one_proven_copy_spares_the_others_the_lock_but_not_the_check_of_their_own_login(db):
    copies = [Copy(origin=f"http://127.0.0.1:{n + 1}", database=f"{db.info.dbname}_copy_{n}") for n in range(3)]
    target = Application(db).use(db).target.on_copies(copies)
    db.close()
    asyncio.run(keep_clones(db.slot, 3))
    first, second = (Application(SimpleNamespace(url=slot.database)) for slot in target.slots[:2])

    trial(SlotUse(target, target.slots[0], first.log_in, run="run"))
    trial(SlotUse(target, target.slots[1], second.log_in, run="run"))
    assert (first.logins, second.logins) == (4, 1)
    with pytest.raises(UnprovenSlotError, match="wrote nothing"):
        trial(SlotUse(target, target.slots[2], first.log_in, run="run"), work=lambda: pytest.fail("It played."))


def test_a_login_that_the_browser_gave_up_under_the_lock_may_still_write(db):
    class Impatient(Application):
        async def log_in(self, login):
            await super().log_in(login)
            if self.logins == 2:
                raise ServiceError("The page did not load in time.")
            return True

    trial(Impatient(db).use(db, ignore={}))
    assert count(db, "sessions") == 0


def test_a_url_that_now_serves_another_database_is_caught_before_ignored_rows_are_erased(
    db, other, monkeypatch
):
    application = Application(db)
    trial(application.use(db), run="first")
    application.served = other
    monkeypatch.setattr(url_proof, "MARGIN", 30)
    with busy_colleague(db, LOGIN) as committed, pytest.raises(UnprovenSlotError):
        trial(application.use(db), run="second")
    assert count(db, "sessions") == len(committed)


@pytest.mark.parametrize("marker", [None, MARKER])
def test_a_url_that_moves_during_a_run_has_only_the_seed_undone(db, other, monkeypatch, marker):
    application = Application(db)
    use = application.use(db, marker=marker)
    trial(use, run="same")
    application.served = other
    monkeypatch.setattr(url_proof, "MARGIN", 30)
    edits = ["UPDATE items SET touched = 7 WHERE id = 1; INSERT INTO tags VALUES ('theirs'), ('both')"]

    async def log_in_while_a_colleague_edits(login):
        while edits:
            sql(db, edits.pop())
        return await application.log_in(login)

    seed = [RENAME, ADD_ONE, "INSERT INTO tags VALUES ('seeded'), ('both')"]
    with pytest.raises(InputError, match=r"another database|is not on the page"):
        trial(use, pytest.fail, seed, run="same", log_in=log_in_while_a_colleague_edits)
    release(db.slot)
    assert db.execute("SELECT name, touched FROM items").fetchall() == [("old", 7)]
    assert sorted(column(db, "SELECT name FROM tags")) == ["both", "theirs"]
    assert column(db, "SELECT name FROM users") == ["agent"]


@pytest.fixture
def use(db):
    """A slot that is proven by a marker, which is the quickest way."""
    return Application(db).use(db, marker=MARKER)


def test_outside_changes_stop_a_trial_and_are_counted(db, use):
    sql(db, f"{ADD_500}; {RENAME}; DELETE FROM users; INSERT INTO users VALUES (2, 'second')", "psql")
    sql(db, LOGIN, "puma")  # It writes only to an ignored table, so the message must not name it.
    counts = (
        r"\(psql\):\n  items: 500 inserted, 1 updated, 0 deleted\n  users: 1 inserted, 0 updated, 1 deleted\n"
    )
    for _ in range(2):
        with pytest.raises(
            OutsideChangesError, match=f"{db.slot.name} was changed outside any trial.*{counts}"
        ):
            trial(use)
    assert count(db) == 501 and column(db, "SELECT name FROM users") == ["second"]


@pytest.mark.parametrize(("action", "rows", "next_id"), [("keep", 501, 502), ("discard", 1, 2)])
def test_a_choice_keeps_or_discards_them_with_their_sequences(db, use, action, rows, next_id):
    sql(db, ADD_500)
    trial(use, lambda: sql(db, "DELETE FROM items"), choice=Choice(action))
    trial(use)
    assert count(db) == rows and column(db, f"{ADD_ONE} RETURNING id") == [next_id]


@pytest.mark.parametrize("action", ["keep", "discard"])
def test_a_choice_does_not_cover_what_comes_after_it(db, use, action):
    sql(db, ADD_500)
    choice = Choice(action)
    sql(db, "SELECT pg_sleep(0.2)")
    sql(db, ADD_ONE)
    with pytest.raises(OutsideChangesError, match="501 inserted"):
        trial(use, choice=choice)
    assert count(db) == 502


def test_a_run_names_the_changes_on_all_its_slots(db, other):
    slots = [{"url": f"http://{each.info.dbname}.test", "database": each.url} for each in (db, other)]
    target = Target(slots=slots, marker=MARKER)
    sql(db, ADD_ONE)
    sql(other, ADD_500)
    with pytest.raises(OutsideChangesError, match=rf"{other.slot.name} was changed.*\n  items: 500 inserted"):
        trial(SlotUse(target, target.slots[0], Application(db).log_in, run="run"))


def test_what_is_ignored_taken_back_or_written_by_a_hook_stops_nothing(db):
    use = Application(db).use(db, marker=MARKER, after_reset=[{"sql": "INSERT INTO tags VALUES ('hook')"}])
    trial(use)
    for statement in (LOGIN, "UPDATE items SET touched = 1", ADD_500, "DELETE FROM items WHERE id > 1"):
        sql(db, statement)
    trial(use)
    assert (count(db, "sessions"), count(db, "tags"), column(db, "SELECT touched FROM items")) == (0, 1, [None])


def test_a_change_during_a_commands_pause_is_not_erased_by_its_next_session(db, use):
    async def run():
        async with use.open_journal() as journal:
            await restore_baseline(journal, use)
            sql(db, ADD_ONE)
            for step in (journal.mark, journal.begin_login, journal.reset):
                with pytest.raises(OutsideChangesError):
                    await step()

    asyncio.run(run())
    assert count(db) == 2


@pytest.mark.parametrize(
    ("application", "late", "writer", "statement", "is_late"),
    [
        ("", "awaited", "", ADD_ONE, True),
        ("", "awaited", "worker", ADD_ONE, True),
        ("puma", "possible", "puma", ADD_500, True),
        ("", "awaited", "psql", ADD_ONE, False),
        ("", "awaited", "", ADD_500, False),
        ("", "possible", "", ADD_ONE, False),
        ("puma", None, "puma", ADD_ONE, False),
        ("puma", "expired", "puma", ADD_ONE, False),
        ("puma", "possible", "puma", f"{LOGIN}; {ADD_ONE}", False),
    ],
    ids=["job", "worker", "named", "person", "too many", "unknown", "no write", "too late", "logged in"],
)
def test_a_late_row_is_told_from_a_persons_change(db, application, late, writer, statement, is_late):
    use = Application(db, name=application).use(db, marker=MARKER)
    with psycopg.connect(db.url, application_name="worker"):
        trial(use, late=late)
    if late == "expired":
        db.execute("UPDATE paraphe.adoption SET late_until = now()")
    sql(db, statement, writer)
    if is_late:
        trial(use)
    else:
        with pytest.raises(OutsideChangesError):
            trial(use)
    assert (count(db) == 1) == is_late


def test_a_dead_workers_trial_stops_nothing(db, use):
    trial(use, lambda: sql(db, ADD_500), dies=True)
    sql(db, RENAME)  # This is the write that was under way.
    trial(use)
    assert column(db, "SELECT name FROM items") == ["old"]


@pytest.mark.parametrize(("is_write_under_way", "writer"), [(True, "psql"), (False, "")])
@pytest.mark.parametrize("way_out", ["keep", "adopt"])
def test_rows_added_beside_a_dead_workers_trial_are_kept_without_it(
    db, use, is_write_under_way, writer, way_out
):
    trial(use, lambda: sql(db, f"{RENAME}; INSERT INTO tags VALUES ('trial')"), dies=is_write_under_way)
    sql(db, f"{ADD_ONE}; UPDATE items SET touched = 7", writer)
    with pytest.raises(OutsideChangesError, match="items: 1 inserted, 0 updated"):
        trial(use)
    if way_out == "adopt":
        adopt(db.slot)
    trial(use, choice=Choice("keep") if way_out == "keep" else None)
    assert db.execute("SELECT name, touched FROM items ORDER BY id").fetchall() == [("old", 7), ("added", 7)]
    assert (count(db, "tags"), column(db, "SELECT name FROM users")) == (0, ["agent"])


@pytest.mark.parametrize("last_task", ["'dead'", "NULL"])
def test_rows_from_an_older_format_stop_a_trial_unless_a_trial_left_them(server, monkeypatch, last_task):
    monkeypatch.setattr(url_proof, "MARGIN", 0.15)
    with new_database(server) as db:
        db.execute("CREATE TABLE items (id int PRIMARY KEY, name text); INSERT INTO items VALUES (1, 'old')")
        db.execute(FORMAT_1.read_bytes())
        db.execute(f"UPDATE paraphe.adoption SET last_task = {last_task}; INSERT INTO items VALUES (2)")
        use = Application(db, "UPDATE items SET name = random() WHERE id = 1").use(db)
        if last_task == "NULL":
            with pytest.raises(OutsideChangesError, match="items: 1 inserted, 0 updated"):
                trial(use)
        else:
            trial(use)
        assert count(db) == (2 if last_task == "NULL" else 1)
