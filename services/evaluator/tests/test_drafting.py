import asyncio
import json
from datetime import date

import psycopg
import pytest
import yaml

from paraphe.authoring.drafting import catalogue, proposals
from paraphe.authoring.drafting.answers import Answers
from paraphe.authoring.drafting.changes import ChangeDrafter
from paraphe.authoring.exchanges import Exchange, net_rows
from paraphe.authoring.naming import Namer
from paraphe.authoring.wording import Wording
from paraphe.authoring.yaml_editing import Inline, InlineList, extended, to_yaml
from paraphe.contracts.ignore import Ignore
from paraphe.contracts.mandates import WriteSpec
from paraphe.contracts.operations import Operation
from paraphe.contracts.target import Slot
from paraphe.evaluator.grading.evidence import Mark
from paraphe.evaluator.slots import adoption
from paraphe.evaluator.slots.connection import hold
from paraphe.evaluator.slots.journal import open_journal
from paraphe.evaluator.suites.suite import Solution
from paraphe.evaluator.suites.yaml_reading import Document
from paraphe.rows.row_change import RowChange
from paraphe.service.errors import InputError
from paraphe.service.secrets import Masker

# As Rails leaves it: no foreign key.
SCHEMA = """
    CREATE TABLE people (id serial PRIMARY KEY, firstname text, lastname text);
    CREATE TABLE ticket_statuses (id serial PRIMARY KEY, name text);
    CREATE TABLE tickets (id serial PRIMARY KEY, subject text, body text, status_id int DEFAULT 1, assigned_to_id int,
        rank serial, opened date DEFAULT current_date, deleted_at timestamptz, token text DEFAULT md5(random()::text));
    CREATE TABLE journals (id serial PRIMARY KEY, ticket_id int, notes text, at timestamptz DEFAULT now());
    CREATE TABLE sites (id uuid PRIMARY KEY, name text);
    CREATE TABLE "Visits" (id serial PRIMARY KEY, ticket_id int, site_id uuid, hours int, at timestamptz DEFAULT now());
    INSERT INTO sites VALUES ('0b6f6a52-7d1c-4a5e-9a37-3f1f4f0c2a11', 'Dock');
    INSERT INTO "Visits" (ticket_id) VALUES (1);
    INSERT INTO people VALUES (7, 'Ann', 'O''Neil'), (8, 'Ann', 'Roy');
    INSERT INTO ticket_statuses (name) VALUES ('New'), ('Done');
    ALTER SEQUENCE tickets_rank_seq RESTART 70;
    INSERT INTO tickets (subject) VALUES ('Leak'), ('Leak'), ('Noise');
"""
ANY = {"any": True}
DRAFTS = [
    (
        "Give the ticket Noise to Ann O'Neil.",
        ["UPDATE tickets SET assigned_to_id = 7 WHERE id = 3", "INSERT INTO journals (id, ticket_id) VALUES (7, 3)"],
        ["SELECT id AS assigned_to FROM people WHERE lastname = 'O''Neil'"],
        [{"update": "tickets", "where": {"subject": "Noise"}, "set": {"assigned_to_id": "{{ assigned_to }}"}},
         {"insert": "journals", "set": {"ticket_id": "3"}, "empty": ["notes"], "many": True, "optional": True}],
    ),
    (
        "Bin the later Leak.",
        ["UPDATE tickets SET deleted_at = now(), status_id = 2 WHERE id = 2"],
        ["SELECT id AS status FROM ticket_statuses WHERE name = 'Done'"],
        [{"update": "tickets", "where": {"id": "2"}, "set": {"status_id": "{{ status }}", "deleted_at": ANY}}],
    ),
    (
        "Open 4 tickets? No, one: Smoke, with the note Call back.",
        ["INSERT INTO tickets (subject) VALUES ('Smoke')", "INSERT INTO journals (ticket_id, notes) VALUES (4, 'Call back')"],
        [],
        [{"insert": "tickets", "set": {"subject": "Smoke", "status_id": "1"}, "empty": ["body", "assigned_to_id", "deleted_at"]},
         {"insert": "journals", "set": {"notes": "Call back"}}],
    ),
    (
        f"Put visit 1 at the Dock, then add another of 1 hour to ticket 1, on {date.today()}.",
        ['UPDATE "Visits" SET site_id = (SELECT id FROM sites)', 'INSERT INTO "Visits" (ticket_id, hours) VALUES (1, 1)'],
        ["SELECT id AS site FROM sites WHERE name = 'Dock'"],
        [{"update": "Visits", "where": {"id": "1"}, "set": {"site_id": "{{ site }}"}},
         {"insert": "Visits", "set": {"ticket_id": "1", "hours": "1"}, "empty": ["site_id"]}],
    ),
]  # fmt: skip


def test_a_draft_names_rows_as_a_person_would_and_pins_nothing_generated(database):
    slot = Slot(url="http://app.test/", database=database)

    async def drafts():
        async with hold(slot) as db:
            await db.execute(SCHEMA)
            await adoption.adopt(db, slot.upkeep.leave_out)
        async with open_journal(slot) as journal:
            for wording, statements, _, _ in DRAFTS:
                mark = await journal.mark()
                with psycopg.connect(database, autocommit=True) as application:
                    for statement in statements:
                        application.execute(statement)
                written = [
                    row for commit in await journal.commits([Mark(snapshot=mark)]) for row in commit.rows
                ]
                await journal.reset()
                rows, lookup = (
                    net_rows([Exchange(rows=written)], journal.columns, Ignore()),
                    await journal.lookup(),
                )
                namer = Namer(lookup, Wording(wording), Masker())
                entries = (await ChangeDrafter(rows, set(), namer, lookup, Ignore()).draft()).entries
                found.append((namer.facts, entries))

    found = []
    asyncio.run(drafts())
    assert found == [(facts, entries) for _, _, facts, entries in DRAFTS]


def test_values_get_their_types_and_a_sentence_is_refused():
    answers = Answers()
    for line in (
        "total = 1 284,50 €",
        "due date=2031-03-01",
        "zip = 01200",
        "late = [A-1, A-2]",
        "12",
        "paid = no",
    ):
        answers.add(line)
    assert [list(entry)[-1] for entry in answers.entries] == [
        "money",
        "date",
        "text",
        "among",
        "number",
        "choice",
    ]
    with pytest.raises(InputError, match="without its sentence"):
        Answers().add("It is assigned to Ann, as far as I see")


@pytest.mark.parametrize(
    "text",
    [
        "live: x  # mine",
        "live: x\nignore:\n  tables: []   # mine\n",
        "ignore: {columns: a}  # mine\r\nlive: x\r\n",
        "ignore:\n    tables: a  # mine\nlive: x\n",
        "ignore:\n  tables:\n  - a\n  # mine\n\n# next\nlive: x\n",
        "ignore:\n  tables: [a,  # mine\n    b,\n  ]\n",
        "ignore:\n  tables:\n      - a # mine\n  columns: c\n",
        "# mine\nignore:\nlive: x\n",
    ],
)
def test_adding_to_a_file_keeps_all_that_it_had(text):
    before = yaml.safe_load(text)
    old = (before.get("ignore") or {}).get("tables", [])
    new = extended(text, ("ignore", "tables"), ["no", "x: y"])
    tables = [*([old] if isinstance(old, str) else old), "no", "x: y"]
    assert yaml.load(new, yaml.BaseLoader) == before | {
        "ignore": (before.get("ignore") or {}) | {"tables": tables}
    }
    assert "# mine" in new and new.count("\r") in (0, new.count("\n"))


def test_what_a_page_or_a_row_holds_is_read_back_as_text():
    texts = ["${HOME}", "null", "", "007", "a, b: [c]", 'l\'un\n"deux"', "# x", "~", "é\u2028" * 90]
    steps = InlineList(Inline(type="Note", text=text) for text in texts)
    read = Document("s.yaml", lambda *_: None).read(to_yaml({"steps": steps}), Solution)
    assert [step.text for step in read.steps] == texts


def call(name, rows=(), path="/rpc", **more):
    return Exchange(
        [Operation(method="POST", sent_as="POST", path=path, name=name, **more)], True, rows=list(rows)
    )


def row(table, *changed):
    values = dict.fromkeys(changed, "1") if changed else None
    operation = "update" if changed else "insert"
    return RowChange(
        table=table, operation=operation, key={}, before=values, after=values or {}, changed=list(changed)
    )


def test_no_proposal_hides_or_passes_a_write_that_was_seen():
    exchanges = [
        call("model.sale.line.read", [row("web_sessions")]),
        call("model.sale.line.get_total"),
        call(
            "model.stock.move.get_total",
            [row("moves", "total", "updated_at", "deleted_at"), row("invoices")],
        ),
        call("model.sale.line.write", [row("training_sessions")]),
        call(None, path="/orders/12/remind"),
        Exchange(page="http://app.test/orders/12/archive", rows=[row("orders", "archived")]),
    ]
    ignorable = proposals.to_ignore([row("users", "sign_in_count")], exchanges, Ignore())
    ignore = proposals.with_ignored(Ignore(), [each for each in ignorable if each.is_likely])
    assert (ignore.tables, ignore.columns) == (["web_sessions"], ["users.sign_in_count", "updated_at"])
    rules = [
        (each.entry.get("operation", each.entry["path"]), each.is_likely)
        for each in proposals.read_rules(exchanges, ignore)
    ]
    assert rules == [("model.*.read", True), ("model.sale.line.get_total", True), ("/orders/*/remind", False)]
    assert [each.entry["path"] for each in proposals.links_that_write(exchanges, ignore)] == [
        "/orders/*/archive"
    ]


def test_a_form_becomes_an_entry_of_the_catalogue_once():
    fields = {"csrf_token": "x", "order[status]": "2", "order[lock_version]": "1"}
    forms = [
        Exchange([Operation(method="PATCH", sent_as="POST", path=f"/orders/{n}", fields=fields)])
        for n in (1, 2)
    ]
    (proposal,) = catalogue.operations(forms, Ignore(), {})
    spec = WriteSpec.model_validate(json.loads(json.dumps(proposal.entry["edit_orders"])))
    assert (spec.match[0].path, spec.match[0].fields) == ("/orders/{order_id}", {"order[status]": "{status}"})
    assert catalogue.operations(forms, Ignore(), {"mine": spec}) == []
