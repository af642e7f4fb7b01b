import asyncio
import random
import re
from contextlib import suppress

import psycopg
import pytest

from paraphe.contracts.ignore import Ignore
from paraphe.contracts.target import Slot
from paraphe.evaluator.grading.evidence import Mark
from paraphe.evaluator.grading.rows import RowChecker
from paraphe.evaluator.slots.journal import open_journal
from paraphe.rows.expected import Change
from paraphe.service.errors import InputError
from support.journals import adopt, new_database, play, release

SCHEMA = """
CREATE SCHEMA "Other place";
CREATE TYPE mood AS ENUM ('calm', 'busy');
CREATE TABLE a (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, b_id uuid, n numeric(8, 2), updated_at timestamptz,
    twice numeric GENERATED ALWAYS AS (n * 2) STORED);
CREATE TABLE b (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), a_id int REFERENCES a ON DELETE CASCADE, ok boolean);
ALTER TABLE a ADD FOREIGN KEY (b_id) REFERENCES b ON DELETE SET NULL ON UPDATE CASCADE;
CREATE TABLE "Other place"."Odd ""%s"" name" ("k 1" int, "k;2" text, j json, jb jsonb, list text[], raw bytea, m mood,
    f float8, span interval, day date, PRIMARY KEY ("k 1", "k;2"));
CREATE TABLE keyless (t text, content point);
CREATE TABLE parts (id serial, zone int, PRIMARY KEY (id, zone)) PARTITION BY LIST (zone);
CREATE TABLE parts_0 PARTITION OF parts FOR VALUES IN (0);
CREATE TABLE parts_1 PARTITION OF parts DEFAULT;
CREATE TABLE audit (id bigserial PRIMARY KEY, what text);
CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    INSERT INTO audit (what) VALUES (TG_OP); UPDATE a SET updated_at = clock_timestamp() WHERE id = NEW.id; RETURN NULL; END $$;
CREATE TRIGGER a_note AFTER INSERT OR UPDATE OF n ON a FOR EACH ROW EXECUTE FUNCTION note();
INSERT INTO a (n) VALUES (1), (2), (3);
INSERT INTO b (a_id, ok) VALUES (1, true), (2, false);
UPDATE a SET b_id = (SELECT id FROM b WHERE a_id = a.id);
INSERT INTO keyless VALUES ('same', '(1,2)'), ('same', '(1,2)'), ('', NULL), (NULL, NULL);
INSERT INTO parts (zone) VALUES (0), (1);
"""
# A key whose `=` is off the search path, XML that Postgres rewrites when it prints it, numbers drawn in advance,
# a constraint that was never validated, policies, an extension's table, and a publication of everything.
AWKWARD = r"""
CREATE SCHEMA extensions;
CREATE EXTENSION ltree SCHEMA extensions;
CREATE TABLE tree (path extensions.ltree PRIMARY KEY, n int);
INSERT INTO tree VALUES ('a.b', 1), ('a.c', 2);
ALTER TABLE tree ADD CHECK (n >= 0) NOT VALID, ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
CREATE TABLE papers (body xml, drafts xml[], n int);
INSERT INTO papers VALUES (E'<?xml version="1.0" encoding="UTF-8"?>\n\n<a>é</a>', ARRAY['<?xml version="1.0"?><b/>'::xml], 1);
CREATE TABLE cached (id int GENERATED ALWAYS AS IDENTITY (CACHE 20) PRIMARY KEY);
CREATE TABLE shipped (id serial PRIMARY KEY);
INSERT INTO shipped VALUES (DEFAULT), (DEFAULT);
ALTER EXTENSION ltree ADD TABLE shipped;
ALTER EXTENSION ltree ADD SEQUENCE shipped_id_seq;
ALTER TABLE keyless REPLICA IDENTITY FULL;
ALTER TABLE papers REPLICA IDENTITY FULL;
CREATE PUBLICATION everything FOR ALL TABLES;
"""
VIRTUAL = "ALTER TABLE tree ADD half numeric(4, 1) GENERATED ALWAYS AS (n / 2.0) VIRTUAL"
ODD = '"Other place"."Odd ""%s"" name"'
ODD_ROW = rf"""INSERT INTO {ODD} VALUES (N, 'é,"(\)', '{{"b":  1, "b": "\u0000"}}', '[1.10, null]', ARRAY['a"', NULL, 'NULL', ''],
    '\x00ff', 'busy', 0.1::float8 + 0.2, '-1 month 2 days', '2026-02-03')"""
WRITES = [
    ODD_ROW,
    f'UPDATE {ODD} SET "k 1" = "k 1" + 10, f = f / 3',
    f'DELETE FROM {ODD} WHERE "k 1" % 2 = N % 2',
    "INSERT INTO a (n) VALUES (N)",
    "UPDATE a SET n = n + 1 WHERE id <= N",
    "DELETE FROM a WHERE id = N",
    "UPDATE b SET id = gen_random_uuid()",
    "INSERT INTO b (a_id) SELECT id FROM a",
    "INSERT INTO keyless VALUES ('same', '(1,2)'), (NULL, NULL)",
    "DELETE FROM keyless WHERE ctid = (SELECT min(ctid) FROM keyless)",
    "UPDATE keyless SET t = 'N'",
    "INSERT INTO parts (zone) VALUES (N % 2)",
    "UPDATE parts SET zone = 1 - zone",
    "TRUNCATE parts RESTART IDENTITY",
    "TRUNCATE a CASCADE",
    f"TRUNCATE keyless, {ODD}",
    "SET LOCAL session_replication_role = replica; UPDATE a SET n = 0",
    "UPDATE tree SET n = n + N",
    "INSERT INTO tree VALUES ('a.xN', N)",
    "UPDATE papers SET n = N",
    "INSERT INTO papers SELECT * FROM papers",
    "INSERT INTO cached DEFAULT VALUES",
    "INSERT INTO shipped DEFAULT VALUES; DELETE FROM shipped WHERE id = N",
    "TRUNCATE tree, papers, shipped",
]
INCIDENTAL = Ignore(tables=["audit"], columns=["updated_at"])


@pytest.fixture
def db(server):
    with new_database(server) as connection:
        connection.execute(f"{SCHEMA}; {ODD_ROW.replace('(N', '(1')}")
        yield connection


def trial(db, work):
    """The commits that `work` made, and how to read them. The database is then reset."""
    commits, columns = play(db.slot, work)
    return commits, RowChecker(columns, INCIDENTAL)


def dump(db, more=()):
    rows = [
        db.execute(f"SELECT (x.*)::text FROM {table} x ORDER BY 1").fetchall()
        for table in ("a", "b", ODD, "keyless", "parts", "audit", *more)
    ]
    return rows, db.execute(
        "SELECT sequencename, last_value FROM pg_sequences WHERE schemaname <> 'paraphe' ORDER BY 1"
    ).fetchall()


def test_after_any_writes_reset_gives_back_the_baseline(db):
    db.execute(AWKWARD)
    if db.info.server_version >= 180_000:
        db.execute(VIRTUAL)
    adopt(db.slot)
    more = ("tree", "cached", "shipped", "(SELECT body::text, drafts::text[], n FROM papers)")
    baseline, changed = dump(db, more), 0

    def write_at_random():
        for _ in range(draw.randint(1, 6)):
            with suppress(psycopg.IntegrityError), db.transaction(force_rollback=draw.random() < 0.2):
                db.execute(
                    "SET LOCAL DateStyle = 'SQL, DMY'; SET LOCAL TimeZone = 'Asia/Tokyo'; SET LOCAL extra_float_digits = -3"
                )
                for statement in draw.choices(WRITES, k=draw.randint(1, 3)):
                    db.execute(re.sub(r"\bN\b", str(draw.randint(1, 4)), statement))

    for seed in range(60):
        draw = random.Random(seed)
        changed += bool(trial(db, write_at_random)[0])
        assert dump(db, more) == baseline, seed
    assert changed > 50


@pytest.mark.parametrize(
    ("transactions", "expected"),
    [
        (["UPDATE a SET n = 5 WHERE id = 1"], [{"update": "a", "where": {"id": "1"}, "set": {"n": "5"}}]),
        (["UPDATE a SET n = 5; UPDATE a SET n = id"], []),
        (["BEGIN; DELETE FROM a; ROLLBACK"], []),
        (["UPDATE a SET n = 5 WHERE id = 1", "UPDATE a SET n = 1 WHERE id = 1"],
         [{"update": "a", "where": {"id": "1"}, "set": {"n": n}} for n in "51"]),
        (["UPDATE b SET ok = NULL WHERE ok", "UPDATE b SET a_id = 3 WHERE a_id = 1"],
         [{"update": "b", "where": {"ok": "true"}, "set": {"ok": None, "a_id": "3"}}]),
        (["DELETE FROM a WHERE id = 2"], [{"delete": "a", "where": {"id": "2"}}, {"delete": "b", "where": {"a_id": "2"}}]),
        (["INSERT INTO a (n) VALUES (7.5)"], [{"insert": "a", "set": {"n": "7.5", "twice": "15"}}]),
        (["UPDATE parts SET id = 9 WHERE zone = 0"], [{"update": "parts", "where": {"id": "1"}, "set": {"id": "9"}}]),
        (["INSERT INTO b (a_id) VALUES (3)", "UPDATE b SET ok = true WHERE a_id = 3"],
         [{"insert": "b", "set": {"a_id": "3", "ok": "true"}}]),
        (["INSERT INTO b (a_id) VALUES (3)", "DELETE FROM b WHERE a_id = 3"],
         [{"insert": "b", "set": {"a_id": "3"}}, {"delete": "b", "where": {"a_id": "3"}}]),
        (["UPDATE a SET n = 5"], [{"update": "a", "where": {"id": {"any": True}}, "set": {"n": "5"}, "many": True}]),
        (["TRUNCATE parts"], [{"delete": "parts", "where": {"zone": zone}} for zone in "01"]),
        (["UPDATE keyless SET t = NULL WHERE t = ''"], [{"update": "keyless", "where": {"t": ""}, "set": {"t": None}}]),
        (
            [f"UPDATE {ODD} SET m = 'calm'"],
            [{"update": 'Other place.Odd "%s" name',
              "where": {"k;2": 'é,"(\\)', "jb": "[1.1,null]", "raw": "\\x00ff"}, "set": {"m": "calm"}}],
        ),
    ],
)  # fmt: skip
def test_the_diff_is_what_was_committed(db, transactions, expected):
    adopt(db.slot)
    commits, rows = trial(db, lambda: [db.execute(statement) for statement in transactions])
    wanted = [Change(**each) for each in expected]
    assert rows.compare(wanted, commits) == ([], [])
    missing, unasked = rows.compare(wanted[1:], commits)
    assert (missing, bool(unasked)) == ([], bool(wanted))
    assert rows.compare(wanted, []) == (wanted, [])


def test_a_column_that_the_task_does_not_name_is_a_gap_unless_declared(db):
    adopt(db.slot)
    commits, rows = trial(db, lambda: db.execute("UPDATE a SET n = 5, b_id = NULL WHERE id = 1"))
    _, (unasked,) = rows.compare([Change(update="a", where={"id": "1"}, set={"n": "5"})], commits)
    assert unasked.row.changed == ["b_id", "n"]


def test_a_commit_belongs_to_the_last_mark_before_it_even_if_it_began_earlier(db):
    async def run():
        async with open_journal(db.slot) as journal:
            marks = [Mark(snapshot=await journal.mark())]
            with psycopg.connect(db.slot.database) as slow:
                slow.execute("DELETE FROM parts")
                db.execute("DELETE FROM keyless")
                marks.append(Mark(snapshot=await journal.mark(), write="w", phase="during"))
            return await journal.commits(marks)

    adopt(db.slot)
    assert {commit.rows[0].table: commit.write for commit in asyncio.run(run())} == {
        "keyless": None,
        "parts": "w",
    }


def test_nothing_resets_a_database_that_is_not_adopted_and_adoption_can_be_removed(db):
    objects = "SELECT (SELECT count(*) FROM pg_class), (SELECT count(*) FROM pg_trigger), (SELECT count(*) FROM pg_proc)"
    before = db.execute(objects).fetchall()
    adopt(db.slot)
    db.execute("DELETE FROM keyless")
    release(db.slot)
    with pytest.raises(InputError, match="not adopted"):
        trial(db, lambda: None)
    assert db.execute(objects).fetchall() == before and dump(db)[0][3] == []


@pytest.mark.parametrize(
    ("migration", "message"),
    [
        ("ALTER TABLE a ADD c int", "columns or key of public.a changed"),
        ("CREATE TABLE c ()", "public.c was added"),
        ("ALTER TABLE parts DETACH PARTITION parts_0", "parts_0 was attached or detached"),
        ("ALTER TYPE mood RENAME VALUE 'calm' TO 'idle'", "enum"),
        (
            "ALTER TABLE b DISABLE TRIGGER ALL;"
            "ALTER TABLE b ENABLE ALWAYS TRIGGER paraphe_rows, ENABLE ALWAYS TRIGGER paraphe_truncate",
            "switched off",
        ),
    ],
)
def test_a_migration_since_adoption_is_explained(db, migration, message):
    adopt(db.slot)
    with pytest.raises(InputError, match=message):
        trial(db, lambda: db.execute(migration))


def test_adoption_names_the_privileges_that_it_lacks_and_they_suffice(db):
    role = f"{db.info.dbname}_role"
    db.execute(f"CREATE ROLE {role} LOGIN PASSWORD 'x'; CREATE ROLE {role}_owner")
    for table in ("a", "b", ODD, "keyless", "parts", "parts_0", "parts_1", "audit"):
        db.execute(f"ALTER TABLE {table} OWNER TO {role}_owner")
    db.slot = Slot(url="http://app.test", database=f"postgresql://{role}:x@{db.slot.name}")
    with pytest.raises(InputError, match="lacks privileges") as error:
        adopt(db.slot)
    db.execute(str(error.value).partition("\n")[2])
    adopt(db.slot)
    assert len(trial(db, lambda: db.execute("DELETE FROM keyless"))[0][0].rows) == 4
