"""Tests the witness's rules on real tables, with requests that are given as the gate would read them."""

import asyncio
from contextlib import aclosing

import psycopg
import pytest
import yaml
from pydantic import TypeAdapter

from paraphe.agent.live.witness import TaskWitness
from paraphe.contracts.catalogue import Catalogue
from paraphe.contracts.jobs import Jobs
from paraphe.contracts.readings import CoveredWrite, OperationReading, Reading, SentField
from paraphe.witness.connection import WitnessDatabase, WitnessError
from paraphe.witness.expectation import examine
from paraphe.witness.fields import field_holds

SCHEMA = """
    CREATE TABLE docs (id int PRIMARY KEY, slug text, code numeric(8, 2), title text, owner text, due date,
        city text, shipping_city text, is_checked boolean, assignee_id int);
    INSERT INTO docs VALUES (1, 'memo', 7, 'Old', 'Ann', '2027-03-04', 'Paris', 'Paris', NULL, 5);
    CREATE TABLE tasks (id serial PRIMARY KEY, doc_id int, text text);
    INSERT INTO tasks (doc_id, text) SELECT 1, 'Open' FROM generate_series(1, 3);
    CREATE TABLE tags (doc_id int, text text, weight int);
    INSERT INTO tags VALUES (1, 'Twin', 0);
    CREATE VIEW old_docs AS SELECT * FROM docs WHERE title = 'Old';
    CREATE MATERIALIZED VIEW copied_docs AS SELECT * FROM docs
"""
SET_TITLE = "{update: docs, where: {id: '{doc}'}, set: {title: '{text}'}}"
ADD_TASK = "{insert: tasks, set: {doc_id: '{doc}', text: '{text}'}}"
CLOSE_TASKS = "{update: tasks, where: {doc_id: '{doc}'}, set: {text: '{text}'}}"
SET_DUE = SET_TITLE.replace("title", "due")
NEW_OWNER = "UPDATE docs SET owner = 'Bob'"


@pytest.fixture
def sql(database):
    with psycopg.connect(database, autocommit=True) as db:
        db.execute(SCHEMA)
        yield db.execute


def witness_of(database, change):
    spec = f"""
        title: Edit
        values: {{doc: {{record: {{table: docs, name: slug}}}}, text: {{}}}}
        match: {{method: POST, path: '/{{doc}}', fields: {{text: '{{text}}'}}}}
        changes: [{change}]"""
    return TaskWitness(database, TypeAdapter(Catalogue).validate_python({"edit": yaml.safe_load(spec)}), Jobs())


def request(text="New", key="1", ignored=(), **unchanged):
    """Returns the reading of a request that sends `text`, and sends back these other fields."""
    fields = [SentField(name="text", label="text", values=[text], is_named=True, holds=["text"])]
    fields += [
        SentField(name=name, label=name, values=[each], before=[each]) for name, each in unchanged.items()
    ]
    write = CoveredWrite(operation="edit", route=0, values={"doc": [key], "text": [text]})
    return Reading(operations=[OperationReading(writes=[write], fields=fields, ignored=list(ignored))])


@pytest.mark.parametrize(
    ("change", "sent", "statement", "is_turned_down", "finding"),
    [
        (CLOSE_TASKS, request(), "UPDATE tasks SET text = 'New'", False, "confirmed"),
        (CLOSE_TASKS, request(), "UPDATE tasks SET text = 'New' WHERE id = 1", False, "different"),
        (CLOSE_TASKS, request(), "UPDATE tasks SET doc_id = 1", False, "absent"),
        (SET_DUE, request("03/04/2027"), "UPDATE docs SET due = '2027-04-03'", False, "confirmed"),
        (SET_DUE, request("03/04/2027"), NEW_OWNER, False, "absent"),
        (SET_TITLE, request("Old"), NEW_OWNER, True, "unchanged"),
        (SET_TITLE, request(), "UPDATE docs SET title = 'New'", True, "confirmed"),
        (SET_TITLE, request(), "UPDATE docs SET title = 'NEW'", False, "different"),
        (ADD_TASK.replace("'{text}'", "{any: true}"), request(), "INSERT INTO tasks VALUES (9, 1, 'Theirs')", True, "different"),
        (ADD_TASK.replace("tasks", "tags"), request("Twin"), "UPDATE tags SET weight = 1", True, "absent"),
        (ADD_TASK.replace("tasks", "tags"), request("Twin"), "INSERT INTO tags VALUES (1, 'Twin')", False, "confirmed"),
        (SET_TITLE.replace("id:", "slug:"), request(key="memo"), "UPDATE docs SET title = 'New', slug = 'new'", False, "confirmed"),
        (SET_TITLE.replace("docs", "old_docs"), request(), "UPDATE docs SET title = 'New'", False, "different"),
        (SET_TITLE.replace("docs", "copied_docs"), request(), "UPDATE docs SET title = 'New'", False, "different"),
        ("{delete: docs, where: {code: '{doc}'}}", request(key="7"), "DELETE FROM docs", False, "confirmed"),
        (SET_TITLE.replace("id:", "code:"), request(key="'; --"), "SELECT", False, "absent"),
        ("", request(), "INSERT INTO tasks VALUES (9, 1, 'New')", False, "different"),
    ],
)  # fmt: skip
def test_a_finding_claims_no_more_than_the_rows_show(
    database, sql, change, sent, statement, is_turned_down, finding
):
    async def settle():
        async with (
            aclosing(witness_of(database, change)) as witness,
            aclosing(WitnessDatabase(database)) as again,
        ):
            look = (await witness.review(sent, may_stop=False)).look
            sql(statement)
            async with again.reading() as reader:
                return await examine(reader, look.expectation, is_turned_down)

    assert asyncio.run(settle()).finding == finding


@pytest.mark.parametrize("moment", ["after loading", "during the approval"])
@pytest.mark.parametrize(
    ("change", "sent", "edit", "is_stale"),
    [
        (SET_TITLE, request(city="Paris"), NEW_OWNER, False),
        (SET_TITLE, request(**{"city": "Paris", "shipping[city]": "Paris"}), "UPDATE docs SET shipping_city = 'Lyon'", True),
        (SET_TITLE, request(is_checked=""), "UPDATE docs SET is_checked = false", True),
        (SET_TITLE, request(responsible="5"), "UPDATE docs SET assignee_id = 6", True),
        (SET_TITLE, request(ignored=[SentField(name="owner", label="owner", values=["Ann"])]), NEW_OWNER, True),
        (SET_TITLE, request(ignored=[SentField(name="id", label="id", values=["42"])]), NEW_OWNER, False),
        (ADD_TASK, request(slug="memo", owner="Ann"), NEW_OWNER, True),
    ],
)  # fmt: skip
def test_a_form_is_stale_if_it_may_undo_an_edit(database, sql, moment, change, sent, edit, is_stale):
    async def review():
        async with aclosing(witness_of(database, change)) as witness:
            await witness.start()
            shown = (await witness.review(sent)).look if moment == "during the approval" else None
            sql(edit)
            return await witness.review(sent, shown)

    assert bool(asyncio.run(review()).stale) == is_stale


def test_each_new_edit_stops_the_form_and_a_value_that_is_only_spelt_otherwise_stops_it_once(database, sql):
    async def play():
        async with aclosing(witness_of(database, SET_TITLE)) as witness:
            await witness.start()
            for owner in ("Bob", "Cy", "Di", "Di"):
                sql("UPDATE docs SET owner = %s", [owner])
                yield bool((await witness.review(request(owner="Someone"))).stale)

    async def stops():
        return [each async for each in play()]

    assert asyncio.run(stops()) == [True, True, True, False]


def test_a_tasks_own_write_does_not_hide_an_earlier_edit(database, sql):
    async def review():
        async with aclosing(witness_of(database, SET_TITLE)) as witness:
            await witness.start()
            sql(NEW_OWNER)
            own = await witness.review(request())
            sql("UPDATE docs SET title = 'New'")
            await witness.note_own_write(own.look)
            return await witness.review(request("Newer", owner="Ann"))

    assert asyncio.run(review()).stale


def test_an_edit_that_began_before_the_task_and_ends_during_it_is_seen(database, sql):
    async def review():
        async with aclosing(witness_of(database, SET_TITLE)) as witness:
            with psycopg.connect(database) as colleague:
                colleague.execute(NEW_OWNER)
                sql("DELETE FROM tags")  # A later transaction ends first.
                await witness.start()
            return await witness.review(request(owner="Ann"))

    assert asyncio.run(review()).stale


def test_a_reading_cannot_write_even_with_a_role_that_could(database, sql):
    async def write():
        async with aclosing(WitnessDatabase(database)) as witness, witness.reading() as reader:
            await reader.fetch(b"DELETE FROM docs RETURNING id")

    with pytest.raises(WitnessError, match="read-only"):
        asyncio.run(write())


@pytest.mark.parametrize(
    ("values", "stored", "kind", "is_same"),
    [
        (["10:30"], "10:30:00", "time", True),
        (["b", "a, c"], '{"a, c",b}', "array", True),
        (["a"], "{a,b}", "array", False),
        ([], "{}", "array", True),
        ([], "0", "integer", True),
        (["0", "y"], "true", "boolean", True),
        ([""], "false", "boolean", False),
        (["null"], None, "text", False),
        (["25/03/2027"], "2027-03-25", "date", True),
        (["04/03/2027"], "2027-03-04", "date", False),
        (["20,5"], "20.50", "number", True),
    ],
)
def test_a_field_equals_its_column_only_beyond_doubt(values, stored, kind, is_same):
    assert field_holds(values, stored, kind) == is_same
