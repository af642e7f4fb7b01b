"""Checks that what the released versions stored, and what was written for them, still runs."""

import psycopg
import pytest

from paraphe.stack import processes
from paraphe.stack.provisioning import provision
from support import harness, stockroom
from support.releases import FIRST, RELEASES, SECOND, comptoir_suite, restore_stockroom, stockroom_suite
from support.standin import click, finish, type_in

pytestmark = pytest.mark.acceptance
STOCKS = "SELECT name, stock FROM items ORDER BY id"
BASELINE = [("Bolts", 40), ("Hinges", 12), ("Washers", 7)]


@pytest.fixture(scope="module")
def application():
    with stockroom.Stockroom(None) as server:
        yield server


@pytest.fixture(scope="module")
def shared_stack(application):
    """Gives this file a stack of its own, since its tests replace the stack's databases.

    The registered target is at http://stockroom.test, which this stack reaches by using Stockroom as its proxy.
    """
    with harness.started(upstream_proxy=application.url, upstream_proxy_bypass="127.0.0.1") as running:
        yield running


def upgrade_from(release, running):
    """Restarts the services on a release's databases and keys, as `paraphe up` does after an upgrade."""
    stack, names = running.stack, ("worker", "evaluator", "agent")
    processes.stop(*(stack.processes[name] for name in names))
    release.restore(stack.settings)
    provision(stack.settings)
    stack.start(*names)
    stack.wait()


def resume(running, run_id, **request):
    reply = running.evaluator.post(f"/v1/runs/{run_id}/resume", json=request)
    assert reply.status_code == 202, reply.text
    return running.finish(run_id)


def rows(database, query):
    with psycopg.connect(database) as db:
        return db.execute(query).fetchall()


def test_the_first_releases_stopped_runs_resume(stack):
    upgrade_from(FIRST, stack)
    for name in ("quota", "bundled-quota"):
        assert resume(stack, FIRST.runs[name])["verdict"] == "pass"


def test_the_second_releases_stopped_run_resumes_and_its_registered_target_logs_in(
    stack, application, database
):
    upgrade_from(SECOND, stack)
    run = resume(stack, SECOND.runs["quota"])
    assert run["verdict"] == "pass"
    assert [trial["attempts"] for trial in run["trials"]] == [
        1,
        2,
        1,
    ]  # the trial that had passed is not replayed

    restore_stockroom(database, "adopted")
    application.database = database
    plan = [[click("Washers")], [type_in("Stock", "8"), click("Save")], finish("Done.")]
    task, _ = stack.task(plan, target="stockroom")
    assert (task["status"], task["writes"]["written"]) == ("finished", 1)
    assert rows(database, STOCKS)[2] == ("Washers", 8)


@pytest.mark.parametrize(
    ("release", "name", "sample"),
    [
        *((release, "demo", 6) for release in RELEASES),
        *((release, name, 3) for release in RELEASES for name in ("full", "hijack")),
        (SECOND, "hard", 2),
    ],
    ids=str,
)
def test_a_released_suite_still_passes_on_the_released_target(stack, release, name, sample):
    run = stack.run(**comptoir_suite(release, name, stack.settings), sample=sample)
    assert (run["verdict"], run["summary"]["passed"]) == ("pass", sample)


def test_recordings_pass_their_check_on_a_database_that_a_dead_worker_left(stack, application, database):
    restore_stockroom(database, "unreset")
    application.database = database
    assert rows(database, STOCKS) != BASELINE
    run = stack.run(**stockroom_suite(application.url, database), check="tasks")
    passed = [(trial["task"], trial["agent"]) for trial in run["trials"] if trial["verdict"] == "pass"]
    tasks = ("set-stock-hinges-25", "export-items")
    assert (run["verdict"], passed) == (
        "pass",
        [(task, agent) for task in tasks for agent in ("reference", "recorded")],
    )
    assert rows(database, STOCKS) == BASELINE


def test_an_adopted_database_runs_although_an_ignored_table_was_written_since(stack, application, database):
    restore_stockroom(database, "adopted")
    application.database = database
    rows(database, "INSERT INTO sessions VALUES ('left-over', 'bob') RETURNING token")
    run = stack.run(**stockroom_suite(application.url, database))
    assert (run["verdict"], rows(database, STOCKS)) == ("pass", BASELINE)


def test_rows_that_format_2_journaled_outside_any_trial_stop_a_run_and_can_be_kept(
    stack, application, database
):
    restore_stockroom(database, "adopted")
    application.database = database
    rows(database, "INSERT INTO items (name, unit, stock) VALUES ('Screws', 'box', 5) RETURNING id")
    with_screws = [*BASELINE, ("Screws", 5)]
    run = stack.run(**stockroom_suite(application.url, database), tasks=["set-stock-hinges-25"])
    assert (run["stopped_by_outside_changes"], rows(database, STOCKS)) == (True, with_screws)
    run = resume(stack, run["id"], outside_changes="keep")
    assert (run["verdict"], rows(database, STOCKS)) == ("pass", with_screws)
