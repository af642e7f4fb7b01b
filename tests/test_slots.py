"""Trials on the whole stack, where a slot is not what it should be."""

import asyncio

import psycopg
import pytest

from paraphe.contracts.target import Slot
from paraphe.evaluator.runs.queue import Outcome, Queue
from paraphe.evaluator.slots.journal import open_journal
from paraphe.evaluator.trials.records import Trial
from paraphe.service import migrations
from paraphe.service.database import Database
from paraphe.stack.provisioning import provision
from support.harness import own_suite
from support.journals import adopt, slot_of

ORDERS = "SELECT count(*), count(*) FILTER (WHERE urgent) FROM orders"


def slot(stack, served, database):
    return {
        "url": stack.settings.url_of("backoffice"),
        "headers": {"X-Dossier": served},
        "database": stack.settings.database_url("evaluator", f"backoffice_{database}"),
    }


def test_two_slots_with_their_urls_swapped_do_not_vouch_for_each_other(stack):
    steps = [
        {"type": "Identifiant", "text": "camille"},
        {"type": "Mot de passe", "text": stack.settings.clerk_password()},
        {"click": "Se connecter"},
    ]
    target = {
        "slots": [slot(stack, "essai1", "essai2"), slot(stack, "essai2", "essai1")],
        "login": {"steps": steps},
        "jobs": {"wait": 0},
    }
    solution = {"steps": [{"goto": "/commandes/CMD-1045/urgence"}]}
    change = {"update": "orders", "where": {"reference": "CMD-1045"}, "set": {"urgent": "true"}}
    tasks = [{"id": name, "prompt": "?", "changes": [change], "solution": solution} for name in "ab"]
    run = stack.run(**own_suite(*tasks, target=target), jobs=2)
    reports = [stack.evaluator.get(f"/v1/runs/{run['id']}/trials/{n}").text for n in (1, 2)]
    assert not any('"approval"' in report for report in reports)
    assert any("may serve another database" in report for report in reports)


def test_a_bundled_slot_that_the_journal_cannot_restore_is_made_again(stack):
    spoiled = Slot(**slot(stack, "essai4", "essai4"))

    async def spoil():
        async with open_journal(spoiled) as journal:
            await journal.reset()
            before = stack.sql("backoffice_essai4", ORDERS)
            await journal.seed(["ALTER TABLE orders ADD more int", "UPDATE orders SET urgent = true"], {})
            return before

    before = asyncio.run(spoil())
    provision(stack.settings)
    assert stack.sql("backoffice_essai4", ORDERS) == before
    with pytest.raises(psycopg.errors.UndefinedColumn):
        stack.sql("backoffice_essai4", "SELECT more FROM orders")


def test_a_check_notices_a_fact_that_depends_on_the_order_of_rows(stack):
    lookup = {
        "id": "first",
        "prompt": "?",
        "facts": ["SELECT name FROM customers LIMIT 1"],
        "solution": {"steps": []},
        "changes": [{"update": "customers", "where": {"name": "{{ name }}"}, "set": {"city": "y"}}],
    }
    run_id = stack.start(**own_suite(lookup), check="tasks", jobs=1)
    stack.evaluator.get(f"/v1/runs/{run_id}", params={"wait": 60, "after": 0})
    # The wrong agents, which come next, would show nothing more.
    first = stack.evaluator.post(f"/v1/runs/{run_id}/cancel").json()["trials"][0]
    assert first["verdict"] == "error" and "`name` depends on the order of the rows" in first["gaps"][0]


def test_outside_changes_stop_a_run_that_can_be_resumed_with_a_choice(stack, site, database):
    def sql(statement):
        return stack.sql(database.rpartition("/")[2], statement)

    sql("CREATE TABLE notes (text text)")
    adopt(slot_of(database))
    sql("INSERT INTO notes SELECT 'added' FROM generate_series(1, 500)")
    site.pages["/"] = lambda _: f"<p>{sql('SELECT max(text) FROM notes')}</p>"
    marker = {"seed": "INSERT INTO notes VALUES ({{ marker }})", "path": "/"}
    target = {"slots": [{"url": f"{site.url}/", "database": database}], "marker": marker}
    task = {"id": "idle", "prompt": "?", "answer": [{"text": "done"}], "solution": {}}
    run = stack.run(**own_suite(task, target=target))
    assert run["stopped_by_outside_changes"] and "notes: 500 inserted" in run["stopped"]
    assert run["can_resume"] and run["summary"]["pending"] == 1
    stack.evaluator.post(f"/v1/runs/{run['id']}/resume", json={"outside_changes": "keep"})
    run = stack.finish(run["id"])
    assert (run["verdict"], run["trials"][0]["attempts"], run["stopped_by_outside_changes"]) == (
        "pass",
        1,
        False,
    )
    assert sql("SELECT text, count(*) FROM notes GROUP BY text") == [("added", 500)]


def test_a_retry_takes_another_slot_than_the_one_that_failed(database):
    async def slots_leased():
        async with db.connected():
            await db.query("INSERT INTO runs (id, header, slots, jobs) VALUES ('r', '{}', '{a, b}', 1)")
            await db.query("INSERT INTO trials (run_id, number, result) VALUES ('r', 1, %s)", (trial,))
            queue, slots = Queue(db, 15), []
            for _ in range(3):
                job = await queue.claim()
                await queue.settle(job, Outcome(job.trial, None, retry_in=0))
                slots.append(job.key.slot)
            return slots

    migrations.upgrade(database, "evaluator")
    db, trial = Database(database), Trial(number=1, task="t", template="t", repeat=1).model_dump_json()
    assert asyncio.run(slots_leased()) == ["a", "b", "a"]
