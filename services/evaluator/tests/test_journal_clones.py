"""A clone is an adopted database of its own, and nothing but a marked clone is ever dropped."""

import asyncio

import psycopg
import pytest
from psycopg.conninfo import conninfo_to_dict

from paraphe.contracts.copies import with_database_name
from paraphe.evaluator.slots.cloning import CloneMark
from paraphe.evaluator.slots.outside_changes import Choice, OutsideChangesError
from paraphe.evaluator.slots.standing_clones import check_current, keep_clones
from paraphe.service.errors import InputError
from paraphe.stack.copies.databases import clones
from support.journals import adopt, as_new_role, new_database, play, slot_of

SCHEMA = "CREATE TABLE items (id serial PRIMARY KEY, name text); INSERT INTO items (name) VALUES ('old')"
ADD = "INSERT INTO items (name) VALUES ('added')"
NAMES = "SELECT name FROM items ORDER BY id"


@pytest.fixture
def template(server):
    """Gives an adopted database to which nothing is connected."""
    with new_database(server) as db:
        db.execute(SCHEMA)
        adopt(db.slot)
        db.close()
        yield db.slot


def sql(slot, statement):
    with psycopg.connect(slot.database, autocommit=True) as db:
        cursor = db.execute(statement)
        return [value for (value,) in cursor] if cursor.description else None


def other_databases(template):
    return sql(
        template, "SELECT datname FROM pg_database WHERE datname ^@ (current_database() || '_') ORDER BY 1"
    )


def on_clones(template, work, count=1, choice=None):
    async def run():
        async with clones(template, count, choice) as slots:
            return await asyncio.to_thread(work, *slots)

    return asyncio.run(run())


def test_each_clone_has_its_own_journal_and_all_are_dropped(template):
    def work(first, second):
        (commit,), _ = play(first, lambda: sql(first, ADD), reset=False)
        assert [row.after["name"] for row in commit.rows] == ["added"]
        assert sql(second, NAMES) == sql(template, NAMES) == ["old"]
        assert len(other_databases(template)) == 2

    on_clones(template, work, count=2)
    assert other_databases(template) == []


def test_a_clone_starts_from_the_baseline_and_the_template_keeps_the_rows_of_a_trial_cut_short(template):
    def trial():
        sql(template, "SET application_name = 'shop'; " + ADD)
        sql(
            template,
            "UPDATE paraphe.adoption SET marked_at = now(), last_task = 'theirs', proofs = '{\"x\": []}'",
        )

    play(template, trial, reset=False)
    state = "SELECT concat(last_task, proofs, in_trial) FROM paraphe.adoption"
    assert on_clones(template, lambda clone: sql(clone, NAMES) + sql(clone, state)) == ["old", "{}f"]
    assert sql(template, NAMES) == ["old", "added"]


def test_an_edit_of_the_template_is_neither_kept_nor_discarded_unasked(template):
    sql(template, ADD)
    with pytest.raises(OutsideChangesError, match=f"{template.name} was changed outside any trial"):
        on_clones(template, print)
    assert other_databases(template) == []
    for action, names in (("keep", ["old", "added"]), ("discard", ["old"])):
        assert on_clones(template, lambda clone: sql(clone, NAMES), choice=Choice(action)) == names
    assert sql(template, NAMES) == ["old", "added"]


def test_a_clone_has_the_owner_the_privileges_and_the_settings_of_its_template(template):
    name = template.database_name
    sql(
        template,
        f"""CREATE ROLE {name}_owner; CREATE ROLE {name}_app; ALTER DATABASE {name} OWNER TO {name}_owner;
        REVOKE ALL ON DATABASE {name} FROM PUBLIC; GRANT CONNECT ON DATABASE {name} TO {name}_app;
        ALTER DATABASE {name} SET search_path = "My shop", public; ALTER DATABASE {name} SET app.tenant = 'it''s';
        ALTER ROLE {name}_app IN DATABASE {name} SET TimeZone = 'Asia/Tokyo';
        ALTER ROLE {name}_app IN DATABASE {name} SET role = {name}_owner""",
    )
    described = """
        SELECT concat(datdba, array(SELECT unnest(datacl)::text ORDER BY 1), array(
            SELECT concat(setrole, unnest(setconfig)) FROM pg_db_role_setting WHERE setdatabase = d.oid ORDER BY 1
        )) FROM pg_database d WHERE datname = current_database()
    """
    assert "My shop" in sql(template, described)[0]
    assert on_clones(template, lambda clone: sql(clone, described)) == sql(template, described)


def test_a_role_that_may_not_clone_is_told_what_to_grant_and_that_is_enough(server):
    with new_database(server) as db:
        db.execute(SCHEMA)
        owner, admin = f"{db.info.dbname}_owner", slot_of(db.url)
        role = as_new_role(db)
        db.execute(f"CREATE ROLE {owner}; ALTER DATABASE {db.info.dbname} OWNER TO {owner}")
        db.execute(f"ALTER TABLE items OWNER TO {role}; ALTER ROLE {role} SUPERUSER")
        adopt(db.slot)
        db.execute(f"ALTER ROLE {role} NOSUPERUSER")
        db.close()
        with pytest.raises(InputError, match="may not clone") as refusal:
            on_clones(db.slot, print)
        grants = str(refusal.value).splitlines()[1:]
        assert [grant.split()[0] for grant in grants] == ["ALTER", "GRANT"]
        sql(admin, "\n".join(grants))
        assert on_clones(db.slot, lambda clone: sql(clone, NAMES)) == ["old"]
        assert other_databases(admin) == []


@pytest.mark.acceptance  # Postgres waits five seconds for the other connections to end.
def test_a_template_in_use_names_its_user(template):
    with psycopg.connect(template.database, application_name="puma"), pytest.raises(InputError) as refusal:
        on_clones(template, print)
    assert "is in use" in str(refusal.value)
    assert "1 of role postgres, puma" in str(refusal.value)


def test_a_database_that_is_not_adopted_is_not_cloned(template):
    sql(template, "DROP SCHEMA paraphe CASCADE")
    with pytest.raises(InputError, match="is not adopted"):
        on_clones(template, print)


def test_only_the_marked_clones_of_a_holder_that_is_gone_are_swept(template):
    name = template.database_name

    def make(suffix, marked_as=None):
        sql(template, f"CREATE DATABASE {name}_{suffix} TEMPLATE template0")
        if marked_as:
            mark = CloneMark(paraphe_clone=f"{name}_{marked_as}", template=name, holder="Paraphe copies 0")
            sql(template, f"COMMENT ON DATABASE {name}_{suffix} IS '{mark.model_dump_json()}'")

    make("copy_0_1", marked_as="copy_0_1")
    make("copy_0_2")
    make("renamed", marked_as="copy_0_3")

    def beside_another_command(mine):
        on_clones(template, print)
        return sql(mine, NAMES)

    assert on_clones(template, beside_another_command) == ["old"]
    assert other_databases(template) == [f"{name}_copy_0_2", f"{name}_renamed"]


def test_two_commands_clone_one_template_at_once(template):
    async def command():
        async with clones(template, 2, None) as slots:
            return [await asyncio.to_thread(sql, slot, NAMES) for slot in slots]

    async def both():
        return await asyncio.gather(command(), command())

    assert asyncio.run(both()) == [[["old"], ["old"]]] * 2


def test_standing_clones_are_kept_until_the_template_is_adopted_again(template):
    first, _ = map(template.on_database, asyncio.run(keep_clones(template, 2)))
    sql(first, "UPDATE items SET name = 'in a trial'")
    assert asyncio.run(keep_clones(template, 1)) == other_databases(template) == [first.database_name]
    assert sql(first, NAMES) == ["in a trial"]

    sql(template, ADD)
    adopt(template)
    with pytest.raises(InputError, match="older than the last adoption"):
        asyncio.run(check_current(template, [first]))
    asyncio.run(keep_clones(template, 1))
    asyncio.run(check_current(template, [first]))
    assert sql(first, NAMES) == ["old", "added"]


def test_a_database_with_the_name_of_a_standing_clone_is_left_alone(template):
    sql(template, f"CREATE DATABASE {template.database_name}_copy_0 TEMPLATE template0")
    with pytest.raises(InputError, match="Paraphe did not make it"):
        asyncio.run(keep_clones(template, 1))
    assert asyncio.run(keep_clones(template, 0)) == []
    assert other_databases(template) == [f"{template.database_name}_copy_0"]


@pytest.mark.parametrize(
    "address",
    [
        "postgresql://me:p?w@db:5433/shop?sslmode=require",
        "postgres:///shop?host=/run/postgresql",
        "postgresql://a:1,b:2?dbname=shop&user=me",
        "host=db dbname=shop password='a b'",
    ],
)
def test_a_clone_has_the_address_of_its_template_but_for_the_name(address):
    moved = with_database_name(address, "é/copy?")
    assert conninfo_to_dict(moved) == conninfo_to_dict(address) | {"dbname": "é/copy?"}
    assert moved[:8] == address[:8] or "://" not in address
