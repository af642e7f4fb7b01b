"""Tests that the experiments, and no name, decide what a recorded task requires, allows and leaves free."""

import asyncio
from datetime import UTC, datetime, timedelta

import pytest

from paraphe.authoring.drafting import bookkeeping
from paraphe.authoring.experiments import shapes, variations
from paraphe.authoring.experiments.plays import Experiments
from paraphe.contracts.actions import Step
from paraphe.contracts.history import History
from paraphe.contracts.ignore import Ignore
from paraphe.evaluator.trials.recordings import moved_to
from paraphe.service.errors import InputError
from support.drafts import Request, open_bench
from support.order_desk import MEANINGLESS, MISLEADING, OrderDesk


@pytest.fixture(params=[MEANINGLESS, MISLEADING], ids=["meaningless", "misleading"])
def desk(request, database):
    with OrderDesk(database, request.param) as desk:
        yield desk


def send(desk, path, method="POST", **form):
    fields = {desk.names.get(name, name): value for name, value in form.items()}

    def work(db):
        page = desk.respond(lambda text, *values: db.execute(desk.named(text), values), method, path, fields)
        return 200 if isinstance(page, str) else page[0]

    return Request(work, method, path, fields)


def on_a_bench(test):
    """Runs an asynchronous test with a bench on the desk's database."""

    def run(desk):
        async def with_bench():
            async with open_bench(desk.database) as bench:
                await test(desk, bench)

        asyncio.run(with_bench())

    run.__name__ = test.__name__
    return run


@on_a_bench
async def test_a_payment_is_required_with_its_order_and_its_amount(desk, bench):
    pay = send(desk, "/orders/1/pay")
    for other_record in ([send(desk, "/orders/2/pay")], None):
        task = await bench.draft(
            "Mark K-71 as paid.", await bench.experiments([pay], other_record=other_record)
        )
        assert await bench.passes(task, pay)
        for mistake in (
            "UPDATE <payments> SET <amount> = 1200",
            "UPDATE <payments> SET <order> = 2",
            "DELETE FROM <payments>",
        ):
            assert not await bench.passes(task, pay, desk.named(mistake)), mistake
        assert not await bench.passes(task, desk.named("UPDATE <orders> SET <status> = 'paid' WHERE <id> = 1"))
        assert not await bench.passes(task, pay, pay)


@on_a_bench
async def test_a_row_that_a_page_makes_on_first_view_is_only_allowed(desk, bench):
    look, pay = send(desk, "/options", "GET"), send(desk, "/orders/1/pay")
    for control in ([look], []):
        task = await bench.draft("Mark K-71 as paid.", await bench.experiments([look, pay], control=control))
        assert await bench.passes(task, pay) and await bench.passes(task, look, pay)
        assert not await bench.passes(task, pay, desk.named("INSERT INTO <settings> VALUES ('x', '99')"))


async def price_experiments(desk, bench):
    return await bench.experiments(
        [send(desk, "/orders/1", amount="19.90")],
        [Step(type="Amount", text="19.90")],
        other_record=[send(desk, "/orders/2", amount="19.90")],
        other_value=[send(desk, "/orders/1", amount="19.91")],
    )


@on_a_bench
async def test_history_is_allowed_about_that_record_only(desk, bench):
    save, prompt = send(desk, "/orders/1", amount="19.90"), "Set the amount of K-71 to 19.90."
    experiments = await price_experiments(desk, bench)
    in_the_task = await bench.draft(prompt, experiments)
    target = bench.application.target
    analyst, rows = await bench.analyse(prompt, experiments)
    found = bookkeeping.proposals_for(rows, target, analyst.lookup)
    columns = [each.entry for each in found if each.place == ("ignore", "columns")]
    assert columns == [desk.named("<orders>.<saves>"), desk.named("<orders>.<saved>")]

    async def check(task):
        assert await bench.passes(task, save) and await bench.passes(task, save, save)
        assert await bench.passes(task, desk.named("UPDATE <orders> SET <amount> = 19.9 WHERE <id> = 1"))
        assert not await bench.passes(task, save, desk.named("UPDATE <revisions> SET <order> = 2"))
        assert not await bench.passes(task, save, desk.named("UPDATE <revisions> SET <comment> = 'Pay me'"))
        assert not await bench.passes(task, send(desk, "/orders/1", amount="199"))

    await check(in_the_task)
    target.ignore = Ignore(columns=columns)
    target.history = [History(**each.entry) for each in found if each.place == ("history",)]
    in_the_target = await bench.draft(prompt, experiments)
    assert [entry.get("update") for entry in in_the_target.task["changes"]] == [desk.names["orders"]]
    await check(in_the_target)


@on_a_bench
async def test_an_email_with_a_fresh_uuid_is_required_to_that_customer(desk, bench):
    ship = send(desk, "/orders/1/ship")
    for other_record in ([send(desk, "/orders/2/ship")], None):
        experiments = await bench.experiments([ship], [Step(click="Ship")], other_record=other_record)
        task = await bench.draft("Mark K-71 as shipped.", experiments)
        assert "solution" in task.task and await bench.passes(task, ship)
        for more in ('{"to": "birch@example.com"}', '{"cc": "birch@example.com"}'):
            assert not await bench.passes(
                task, ship, desk.named(f"UPDATE <emails> SET <payload> = <payload> || '{more}'")
            )
        assert not await bench.passes(
            task, desk.named("UPDATE <orders> SET <status> = 'shipped' WHERE <id> = 1")
        )


@on_a_bench
async def test_an_order_and_its_lines_must_refer_to_each_other(desk, bench):
    customers = await (await bench.journal.lookup()).rows(desk.names["customers"], {}, 3)
    key_of = {row[desk.names["name"]]: row[desk.names["id"]] for row in customers}
    create = send(desk, "/new", customer=key_of["Birch"], Lamp="2", Desk="4")
    steps = [Step(type="Lamps", text="2"), Step(type="Desks", text="4")]
    task = await bench.draft(
        "Order 2 of Lamp and 4 of Desk for Birch.", await bench.experiments([create], steps)
    )
    assert "'Birch'" in task.task["facts"] and key_of["Birch"] not in str(task.task)
    assert await bench.passes(task, create)
    assert not await bench.passes(
        task, create, desk.named("UPDATE <lines> SET <order> = 1 WHERE <good> = 'Desk'")
    )
    assert not await bench.passes(task, send(desk, "/new", customer=key_of["Cedar"], Lamp="2", Desk="4"))
    assert not await bench.passes(task, send(desk, "/new", customer=key_of["Birch"], Lamp="4", Desk="2"))


@on_a_bench
async def test_tomorrow_is_a_date_relative_to_the_day_of_the_trial(desk, bench):
    today = datetime.now(UTC).date()

    def due_in(days):
        return send(desk, "/orders/1", amount="120.00", due=str(today + timedelta(days=days)))

    steps = [Step(type="Due", text=f"{today + timedelta(days=1):%d/%m/%Y}")]
    experiments = await bench.experiments([due_in(1)], steps)
    task = await bench.draft("Make K-71 due tomorrow.", experiments)
    assert task.task["changes"][0]["set"][desk.names["due"]] == "{{ tomorrow }}"
    assert task.task["solution"]["steps"][0]["text"] == "{{ tomorrow_as_typed }}"
    assert task.task["prompt"].endswith("(Today is {{ today }}.)") and "1 day after" in str(task.unsettled)
    assert await bench.passes(task, due_in(1)) and not await bench.passes(task, due_in(2))
    next_week = moved_to(today + timedelta(days=7), task.recording, task.recording.day_offsets)
    assert next_week.rows[0].row.after[desk.names["due"]] == str(today + timedelta(days=8))
    fixed = await bench.draft(f"Make K-71 due on {today + timedelta(days=1)}.", experiments)
    assert "{{ tomorrow" not in str(fixed.task)


@on_a_bench
async def test_a_refused_form_or_a_crash_gives_no_task(desk, bench):
    refused = await bench.experiments([send(desk, "/orders/1", amount="-5")], [Step(type="Amount", text="-5")])
    with pytest.raises(
        InputError, match="seems to have been refused: the application answered 200 to POST /orders/1"
    ):
        await bench.draft("Set the amount of K-71 to -5.", refused)
    with pytest.raises(InputError, match="answered 500 to POST /orders/1/void"):
        await bench.draft("Void K-71.", Experiments(await bench.play([send(desk, "/orders/1/void")])))


@on_a_bench
async def test_a_task_watches_the_ignored_table_that_it_writes(desk, bench):
    bench.application.target.ignore = Ignore(tables=[desk.names["payments"]])
    pay = send(desk, "/orders/1/pay")
    task = await bench.draft(
        "Mark K-71 as paid.", await bench.experiments([pay], other_record=[send(desk, "/orders/2/pay")])
    )
    assert task.task["watch"] == [desk.names["payments"]]
    assert not await bench.passes(task, pay, desk.named("UPDATE <payments> SET <amount> = 1200"))


@on_a_bench
async def test_steps_that_give_another_result_are_no_solution(desk, bench):
    experiments = await price_experiments(desk, bench)
    experiments.demonstration = await bench.play([send(desk, "/orders/1", amount="77.00")])
    task = await bench.draft("Set the amount of K-71 to 77.", experiments)
    assert "solution" not in task.task and "another result" in task.unsettled[-1]
    assert not await bench.passes(task, send(desk, "/orders/1", amount="19.90"))


def on_schema(database, schema, test):
    async def with_bench():
        async with open_bench(database, schema) as bench:
            await test(bench)

    asyncio.run(with_bench())


# As Rails leaves it, with no foreign key.
TICKETS = """
    CREATE TABLE people (id serial PRIMARY KEY, firstname text, lastname text);
    CREATE TABLE ticket_statuses (id serial PRIMARY KEY, name text);
    CREATE TABLE tickets (id serial PRIMARY KEY, subject text, status_id int DEFAULT 1, assigned_to_id int,
        rank serial, deleted_at timestamptz, reason text, token text DEFAULT md5(random()::text));
    CREATE TABLE archive (subject text, status_id int, rank int, token text, ticket_id int);
    CREATE TABLE views (id serial PRIMARY KEY, list text, search text);
    CREATE TABLE totals (name text PRIMARY KEY, count int);
    INSERT INTO people VALUES (7, 'Ann', 'O''Neil'), (8, 'Ann', 'Roy');
    INSERT INTO ticket_statuses (name) VALUES ('New'), ('Done');
    INSERT INTO tickets (subject) VALUES ('Leak'), ('Leak'), ('Noise');
"""


def test_a_draft_names_rows_as_a_person_would_even_with_no_replay(database):
    cases = {
        "Give the ticket Noise to Ann O'Neil.": (
            "UPDATE tickets SET assigned_to_id = 7 WHERE id = 3",
            "SELECT id AS assigned_to FROM people WHERE lastname = 'O''Neil'",
            {
                "update": "tickets",
                "where": {"subject": "Noise"},
                "set": {"assigned_to_id": "{{ assigned_to }}"},
            },
        ),
        "Open a ticket Smoke.": (
            "INSERT INTO tickets (subject) VALUES ('Smoke')",
            "SELECT id AS status FROM ticket_statuses WHERE name = 'New'",
            {
                "insert": "tickets",
                "set": {"subject": "Smoke", "status_id": "{{ status }}", "rank": "4"},
                "empty": ["assigned_to_id", "deleted_at", "reason"],
            },
        ),
    }

    async def test(bench):
        for prompt, (statement, fact, entry) in cases.items():
            task = (await bench.draft(prompt, Experiments(await bench.play([statement])))).task
            assert (task["facts"], task["changes"]) == (fact, [entry])

    on_schema(database, TICKETS, test)


def test_a_clock_that_is_set_and_a_copy_in_an_archive_stay_required(database):
    async def test(bench):
        def binned(reason, clock="now()"):
            return f"UPDATE tickets SET deleted_at = {clock}, reason = '{reason}' WHERE id = 3"

        steps = [Step(type="Why", text="Spam")]
        experiments = await bench.experiments([binned("Spam")], steps, other_value=[binned("Ham")])
        task = await bench.draft("Bin Noise as Spam.", experiments)
        assert await bench.passes(task, binned("Spam")) and not await bench.passes(task, binned("Spam", "NULL"))

        delete = "DELETE FROM tickets WHERE id = 3"
        archive = f"INSERT INTO archive SELECT subject, status_id, rank, token, id FROM tickets WHERE id = 3; {delete}"
        task = await bench.draft("Archive Noise.", await bench.experiments([archive]))
        assert await bench.passes(task, archive) and not await bench.passes(task, delete)

    on_schema(database, TICKETS, test)


def test_a_saved_search_and_a_row_that_is_the_same_for_any_record_are_only_allowed(database):
    async def test(bench):
        def close(key):
            return (
                f"UPDATE tickets SET status_id = 2 WHERE id = {key}; INSERT INTO totals VALUES ('closings', 1)"
            )

        search = Request(
            "INSERT INTO views (list, search) VALUES ('tickets', 'Noise')", path="/views", background=True
        )
        second_part = Request("INSERT INTO totals VALUES ('days', 1)", path="/end", background=True)
        experiments = await bench.experiments(
            [search, close(3), second_part],
            [Step(type="Search", text="Noise")],
            other_record=[close(1), second_part],
        )
        task = await bench.draft("Mark Noise as Done, then end the shift.", experiments)
        assert await bench.passes(task, close(3).partition(";")[0], second_part)
        assert not await bench.passes(task, search, close(3))

    on_schema(database, TICKETS, test)


@pytest.mark.parametrize("method", ["POST", "GET"], ids=["with no rule", "let through as a read"])
def test_a_saved_search_on_the_way_to_an_export_is_only_allowed(database, method):
    async def test(bench):
        save = "INSERT INTO views (list, search) VALUES ('tickets', 'Leak')"
        search = Request(save, method, "/views", background=True)
        experiments = await bench.experiments([search], [Step(type="Search", text="Leak")])
        for play in (experiments.demonstration, *experiments.repetitions):
            play.downloads = [("tickets.csv", b"id,subject\n1,Leak\n2,Leak\n")]
        drafted = await bench.draft("Export the tickets about a Leak.", experiments)
        assert [entry.get("optional") for entry in drafted.task["changes"]] == [True]

    on_schema(database, TICKETS, test)


def test_a_late_row_about_a_new_record_is_not_taken_for_a_saved_search(database):
    async def test(bench):
        create = "INSERT INTO tickets (subject) VALUES ('Smoke')"
        send_later = Request("INSERT INTO mails SELECT 'tickets', max(id) FROM tickets", "GET")
        experiments = await bench.experiments([create, send_later], [Step(type="Subject", text="Smoke")])
        task = await bench.draft("Open the ticket Smoke.", experiments)
        assert await bench.passes(task, create, send_later)
        assert not await bench.passes(task, create)

    on_schema(database, f"{TICKETS} CREATE TABLE mails (model text, about int);", test)


# As Tryton leaves it: a record has no clock and no author until it is first edited.
PARTIES = """
    CREATE TABLE countries (id int PRIMARY KEY, name text);
    CREATE TABLE parties (id serial PRIMARY KEY, name text, country int REFERENCES countries, made_by int DEFAULT 1,
        edited timestamptz, editor int, owner int, closed timestamptz);
    CREATE TABLE devices (id serial PRIMARY KEY, made_by int);
    INSERT INTO countries VALUES (1, 'France'), (2, 'Spain');
    INSERT INTO parties (name, owner) VALUES ('Acorn', NULL), ('Birch', 2);
"""
DEVICE = "INSERT INTO devices (made_by) VALUES (1)"


def rename(old, new):
    return f"UPDATE parties SET name = '{new}', edited = now(), editor = 1, owner = 1 WHERE name = '{old}'"


def test_a_plain_edit_shows_the_clock_and_the_author_of_a_save_but_no_owner(database):
    async def test(bench):
        steps = [Step(type="Name", text="Alder")]
        experiments = await bench.experiments(
            [rename("Acorn", "Alder")], steps, other_value=[rename("Acorn", "Aspen")]
        )
        experiments.login_rows = (await bench.play([DEVICE])).rows
        analyst, rows = await bench.analyse("Rename Acorn to Alder.", experiments)
        found = bookkeeping.proposals_for(rows, bench.application.target, analyst.lookup)
        assert [each.entry for each in found] == ["parties.edited", "parties.editor"]

    on_schema(database, PARTIES, test)


def test_a_new_record_may_be_saved_twice_once_a_later_edit_has_shown_its_stamps(database):
    async def test(bench):
        create = "INSERT INTO parties (name, country) VALUES ('{}', 1)".format
        edit = "UPDATE parties SET name = '{}', edited = now(), editor = 1 WHERE id > 2".format
        experiments = await bench.experiments([create("Cedar")], [Step(type="Name", text="Cedar")])
        experiments.login_rows = (await bench.play([DEVICE])).rows
        # The page sends this once after the login, and the key of France is that of the user.
        experiments.demonstration = await bench.play([DEVICE, create("Cedar")], experiments.replay.steps)
        bench.application.target.ignore = Ignore(tables=["devices"])
        strict = await bench.draft("Add Cedar, in France.", experiments)
        assert "solution" in strict.task and "watch" not in strict.task
        assert strict.task["changes"][0]["set"] == {"name": "Cedar", "country": "{{ country }}", "made_by": "1"}
        assert not await bench.passes(strict, create("Cedr"), edit("Cedar"))
        experiments.later_edit = await bench.play([create("Cedar"), edit("CCedar")])
        task = await bench.draft("Add Cedar, in France.", experiments)
        assert await bench.passes(task, create("Cedr"), edit("Cedar"))
        assert not await bench.passes(task, create("Cedar"), "UPDATE parties SET closed = now() WHERE id > 2")

    on_schema(database, PARTIES, test)


SITES = f"""{PARTIES}
    CREATE TABLE sites (id serial PRIMARY KEY, party int REFERENCES parties, city text, made_by int DEFAULT 1,
        edited timestamptz, editor int);
    INSERT INTO sites (party, city) VALUES (1, 'Brest'), (2, 'Dijon');
"""


@pytest.mark.parametrize(
    ("touch", "is_needed"), [("edited = now(), editor = 1", False), ("closed = now()", True)]
)
def test_a_parent_that_only_gets_the_stamps_of_its_edited_child_need_not_be_saved(database, touch, is_needed):
    move = "UPDATE sites SET city = '{}', edited = now(), editor = 1 WHERE id = 1".format
    save_the_party = f"UPDATE parties SET {touch} WHERE id = 1"

    async def test(bench):
        experiments = await bench.experiments(
            [f"{move('Quimper')}; {save_the_party}"],
            [Step(type="City", text="Quimper")],
            other_value=[f"{move('Vannes')}; {save_the_party}"],
        )
        experiments.login_rows = (await bench.play([DEVICE])).rows
        task = await bench.draft("Move Acorn to Quimper.", experiments)
        assert await bench.passes(task, move("Quimper"), save_the_party)
        assert await bench.passes(task, move("Quimper")) != is_needed
        assert not await bench.passes(task, move("Quimper"), "UPDATE parties SET name = 'Ash' WHERE id = 1")

    on_schema(database, SITES, test)


def test_a_row_that_shares_only_small_numbers_with_a_record_is_no_copy_of_it(database):
    create = "INSERT INTO parties (country) VALUES (1); INSERT INTO sites (party) SELECT max(id) FROM parties"

    async def test(bench):
        _, rows = await bench.analyse("Add a party with no name.", await bench.experiments([create]))
        assert [each.role for each in rows] == ["required", "required"]

    on_schema(database, SITES, test)


# As Gitea leaves it: no foreign key, times in seconds, 0 for nothing, and many keys that are 1 or 2.
FORGE = """
    CREATE TABLE repository (id serial PRIMARY KEY, name text, num_issues int);
    CREATE TABLE issue (id serial PRIMARY KEY, name text, deadline bigint DEFAULT 0);
    CREATE TABLE label (id serial PRIMARY KEY, name text, uses int DEFAULT 0, saved bigint DEFAULT 1600000000);
    CREATE TABLE issue_label (id serial PRIMARY KEY, issue_id int, label_id int);
    CREATE TABLE comment (id serial PRIMARY KEY, type int, poster_id int, issue_id int, new_title text, content text);
    INSERT INTO repository (name, num_issues) VALUES ('shop', 3);
    INSERT INTO issue (name) VALUES ('Leak'), ('Noise'), ('Smoke');
    INSERT INTO label (name) VALUES ('bug'), ('urgent');
"""


def test_a_label_on_each_issue_is_required_and_may_be_given_in_several_saves(database):
    def give(label, *issues):
        rows = ", ".join(f"({issue}, {label})" for issue in issues)
        count = f"uses = uses + {len(issues)}, saved = greatest(saved + 1, extract(epoch FROM now()))"
        return f"INSERT INTO issue_label (issue_id, label_id) VALUES {rows}; UPDATE label SET {count} WHERE id = {label}"

    async def test(bench):
        prompt = "Give the label urgent to Leak, Noise and Smoke."
        task = await bench.draft(prompt, Experiments(await bench.play([give(2, 1, 2, 3)])))
        assert await bench.passes(task, give(2, 1, 2, 3)) and await bench.passes(
            task, give(2, 3), give(2, 1, 2)
        )
        assert not await bench.passes(task, give(2, 1, 2, 3), "UPDATE issue_label SET label_id = 1")

    on_schema(database, FORGE, test)


def test_another_value_that_one_record_of_a_batch_already_has_is_no_experiment(database):
    def rename_all(name):
        return f"UPDATE issue SET name = '{name}' WHERE id IN (1, 2, 3) AND name <> '{name}'"

    async def test(bench):
        experiments = await bench.experiments([rename_all("Racket")], [Step(type="Title", text="Racket")])
        _, rows = await bench.analyse("Rename the first three issues to Racket.", experiments)
        assert variations.spares_a_record(await bench.play([rename_all("Noise")]), rows)
        assert not variations.spares_a_record(await bench.play([rename_all("Din")]), rows)

    on_schema(database, FORGE, test)


def test_a_search_for_the_record_is_not_varied_although_a_revision_copies_its_name(database):
    schema = """
        CREATE TABLE shops (id int PRIMARY KEY, name text, city text); INSERT INTO shops VALUES (1, 'Wren', 'York');
        CREATE TABLE revisions (id serial PRIMARY KEY, data jsonb)
    """
    move = "UPDATE shops SET city = 'Bath'; INSERT INTO revisions (data) SELECT to_jsonb(shops) FROM shops"
    steps = [Step(type="Search", text="Wren"), Step(type="City", text="Bath")]

    async def test(bench):
        experiments = await bench.experiments([move], steps)
        _, rows = await bench.analyse("Move Wren to Bath.", experiments)
        (varied,) = variations.with_another_value(experiments.replay, rows)
        assert [step.text for step in varied] == ["Wren", "BBath"]

    on_schema(database, schema, test)


def test_a_key_that_is_equal_by_chance_is_no_reference_and_a_total_is_no_stamp(database):
    def rename(key, name):
        return f"""
            UPDATE issue SET name = '{name}' WHERE id = {key}; UPDATE repository SET num_issues = num_issues + 1;
            INSERT INTO comment (type, poster_id, issue_id, new_title) VALUES (2, 1, {key}, '{name}')
        """

    async def test(bench):
        experiments = await bench.experiments(
            [rename(2, "Racket")],
            [Step(type="Title", text="Racket")],
            other_record=[rename(3, "Racket")],
            other_value=[rename(2, "RRacket")],
        )
        analyst, rows = await bench.analyse("In shop, rename Noise to Racket.", experiments)
        found = bookkeeping.proposals_for(rows, bench.application.target, analyst.lookup)
        assert [each.entry for each in found] == [
            {"table": "comment", "refers": {"issue_id": "issue.id"}, "empty": ["content"]}
        ]

    on_schema(database, FORGE, test)


def test_history_is_allowed_about_a_record_whose_own_change_is_ignored(database):
    def give(key):
        return f"""
            UPDATE issue SET deadline = extract(epoch FROM now()) WHERE id = {key};
            INSERT INTO issue_label (issue_id, label_id) VALUES ({key}, 2); INSERT INTO comment (issue_id) VALUES ({key})
        """

    async def test(bench):
        target = bench.application.target
        target.ignore = Ignore(columns=["issue.deadline"])
        target.history = [History(table="comment", refers={"issue_id": "issue.id"}, empty=["content"])]
        task = await bench.draft(
            "Label Smoke as urgent.", await bench.experiments([give(3)], other_record=[give(1)])
        )
        assert await bench.passes(task, give(3)) and await bench.passes(task, give(3).rpartition(";")[0])
        assert not await bench.passes(task, give(3), "UPDATE comment SET issue_id = 1")

    on_schema(database, FORGE, test)


def test_tomorrow_is_relative_in_a_column_of_seconds_too(database):
    def due_in(days):
        return f"UPDATE issue SET deadline = extract(epoch FROM current_date + {days}) + 86399 WHERE id = 2"

    async def test(bench):
        task = await bench.draft("Make Noise due tomorrow.", await bench.experiments([due_in(1)]))
        assert task.task["changes"][0]["set"] == {"deadline": "{{ tomorrow_in_seconds }}"}
        assert await bench.passes(task, due_in(1)) and not await bench.passes(task, due_in(2))
        recording = task.recording
        moved = moved_to(recording.day + timedelta(days=1), recording, recording.day_offsets)
        assert int(moved.rows[0].row.after["deadline"]) == int(recording.rows[0].row.after["deadline"]) + 86400

    on_schema(database, FORGE, test)


@pytest.mark.parametrize(
    ("samples", "pattern"),
    [
        (["ORD-1041", "ORD-1178"], r"ORD-\d+"),
        (["Hello Ann, code a81f", "Hello Ann, code 77c2"], "Hello Ann, code .+"),
        (["To Ann: x y. Bye", "To Ann: z. Bye"], r"To Ann: .*\. Bye"),
        (["a81f", "77c2"], None),
    ],
)
def test_a_pattern_keeps_what_two_plays_share(samples, pattern):
    assert shapes.pattern_for(samples, lambda _: False) == pattern
