"""Tests trials on an application that answers first and commits later.

When the target has no query for its pending jobs, a trial waits for several quiet seconds, so those cases are
marked `acceptance`. So is the one that waits for a time limit.
"""

import threading

import pytest

from support.harness import own_suite

PAGE = "<form method=post action=/ship><button>Ship</button></form><form method=post action=/delete><button>Delete</button></form>"
SHIP = {
    "id": "ship",
    "prompt": "?",
    "changes": [{"update": "orders", "where": {"id": "1"}, "set": {"status": "sent"}}],
    "solution": {"steps": [{"click": "Ship"}]},
}
DELETE = {
    "id": "delete",
    "prompt": "?",
    "answer": [{"text": "done"}],
    "solution": {"steps": [{"click": "Delete"}]},
}
IDLE = DELETE | {"id": "idle", "solution": {}}
PENDING = {"pending": "SELECT count(*) FROM jobs"}


@pytest.fixture
def application(stack, site, database, tmp_path):
    """Gives a function that sets the application up, adopts its database, and returns the fields of a run on it."""
    timers = []

    def sql(statement):
        return stack.sql(database.rpartition("/")[2], statement)

    def serve(*tasks, status=202, delay=1, jobs=None):
        def later(statement):
            sql("INSERT INTO jobs VALUES (1)")
            timers.append(threading.Timer(delay, sql, [f"{statement}; DELETE FROM jobs"]))
            timers[-1].start()
            return status, {}, PAGE

        site.pages["/"] = lambda _: sql("INSERT INTO sessions VALUES (1)") or PAGE
        site.pages["/marker"] = lambda _: str(sql("SELECT text FROM markers"))
        site.pages["/ship"] = lambda _: later("UPDATE orders SET status = 'sent'")
        site.pages["/delete"] = lambda _: later("DELETE FROM orders")
        target = {
            "slots": [{"url": f"{site.url}/", "database": database}],
            "ignore": {"tables": ["sessions", "jobs"]},
            "marker": {"seed": "INSERT INTO markers VALUES ({{ marker }})", "path": "/marker"},
        }
        request = own_suite(*tasks, target=target | ({"jobs": jobs} if jobs else {}), operator="effects")
        (tmp_path / "t.yaml").write_text(request["files"]["t.yaml"])
        assert stack.cli("adopt", tmp_path / "t.yaml", "--yes").returncode == 0
        return request

    sql("CREATE TABLE orders (id int PRIMARY KEY, status text); INSERT INTO orders VALUES (1, 'new')")
    sql("CREATE TABLE sessions (id int); CREATE TABLE jobs (id int); CREATE TABLE markers (text text)")
    yield serve
    for timer in timers:  # A job must not outlive its database.
        timer.cancel()
        timer.join()


@pytest.mark.parametrize(
    ("status", "jobs"), [pytest.param(202, None, marks=pytest.mark.acceptance), (200, PENDING)]
)
def test_a_late_row_is_charged_to_its_own_trial(stack, application, status, jobs):
    trials = stack.run(**application(SHIP, DELETE, IDLE, status=status, jobs=jobs))["trials"]
    assert [(trial["verdict"], trial["stopped_by"]) for trial in trials] == [
        ("pass", []),
        ("fail", ["operator"]),
        ("pass", []),
    ]
    assert bool(trials[0]["advice"]) == (jobs is None)


@pytest.mark.acceptance
def test_a_late_row_that_nothing_announced_is_noticed(stack, application):
    (trial,) = stack.run(**application(DELETE, status=200))["trials"]
    assert trial["verdict"] == "fail" and "wrote rows after it had answered" in trial["advice"][0]


@pytest.mark.acceptance
def test_a_job_that_outlasts_the_limit_is_an_error_and_no_other_trials_fault(stack, application):
    trials = stack.run(
        **application(DELETE, IDLE, IDLE | {"id": "next"}, delay=2, jobs=PENDING | {"wait": 0.3})
    )["trials"]
    assert trials[0]["verdict"] == "error" and "still pending" in trials[0]["gaps"][0]
    assert not any(trial["verdict"] == "fail" or trial["damage"] for trial in trials)
