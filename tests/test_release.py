"""What a released version stored opens whole, and what was written for it still runs."""

import asyncio
import json
from collections import Counter
from pathlib import Path

import httpx2
import psycopg
import pytest

from paraphe.contracts.events import EVENT
from paraphe.contracts.target import Slot
from paraphe.contracts.write_outcomes import ledger
from paraphe.evaluator.slots.journal import open_journal
from paraphe.evaluator.suites.loading import load_suite
from paraphe.evaluator.suites.sources import Disk
from paraphe.service.migrations import upgrade
from paraphe.stack import processes
from paraphe.stack.provisioning import provision
from paraphe.web.passes import login_link
from support import harness

RELEASE = Path(__file__).parent / "released" / "b9ce60b"
REPLIES = json.loads((RELEASE / "replies.json").read_text())
RUNS = REPLIES["runs"]


@pytest.fixture(scope="module")
def upgraded():
    """A stack that starts on the released databases."""
    with harness.started() as running:
        stack, names = running.stack, ("worker", "evaluator", "agent")
        processes.stop(*(stack.processes[name] for name in names))
        for service in ("evaluator", "agent"):
            with psycopg.connect(stack.settings.database_url(service)) as db:
                db.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
                db.execute((RELEASE / f"{service}.sql").read_bytes())
        stack.settings.secret_file("evaluator", "seal").write_text(REPLIES["seal"])
        provision(stack.settings)
        stack.start(*names)
        stack.wait()
        yield running


def differences(released, now, place=""):
    """A reply may gain keys. It may lose or change none."""
    if isinstance(released, dict) and isinstance(now, dict):
        for key, value in released.items():
            yield from differences(value, now.get(key, "(missing)"), f"{place}.{key}")
    elif isinstance(released, list) and isinstance(now, list) and len(released) == len(now):
        for index, pair in enumerate(zip(released, now, strict=True)):
            yield from differences(*pair, f"{place}[{index}]")
    elif released != now:
        yield f"{place}: {released!r} became {now!r}"


def test_stored_runs_and_tasks_open_whole_and_stopped_runs_resume(upgraded):
    for service in ("evaluator", "agent"):
        for path, released in REPLIES[service].items():
            assert list(differences(released, getattr(upgraded, service).get(path).json(), path)) == []
        with httpx2.Client(base_url=upgraded.settings.url_of(service), timeout=60, trust_env=False) as visitor:
            visitor.get(login_link("", upgraded.settings.api_token(), service))
            pages = [path.removeprefix("/v1").removesuffix("/events") for path in REPLIES[service]]
            assert {visitor.get(page).status_code for page in ["/", *pages[1:]]} == {200}
    for run_id in RUNS.values():
        for name in ("report.html", "report.md", "junit.xml"):
            assert upgraded.evaluator.get(f"/v1/runs/{run_id}/{name}").is_success
    assert "1 false passes" in upgraded.evaluator.get(f"/v1/runs/{RUNS['check']}/report.md").text
    assert "Annulée" in upgraded.evaluator.get(f"/v1/runs/{RUNS['damage']}/report.html").text
    (file,) = upgraded.sql("agent", "SELECT task_id, id FROM files WHERE name = 'a.csv'")
    assert upgraded.agent.get("/v1/tasks/{}/files/{}".format(*file)).text == "a;b\n1;2\n"

    for name in ("quota", "bundled-quota"):
        assert upgraded.evaluator.post(f"/v1/runs/{RUNS[name]}/resume").status_code == 202
        assert upgraded.finish(RUNS[name])["verdict"] == "pass"


@pytest.mark.parametrize("name", REPLIES["suites"])
def test_a_released_suite_loads_with_the_same_tasks_and_hash(name, monkeypatch):
    for prefix, database in (("SHOP", "SHOP_DATABASE"), ("APP", "APP_DATABASE_URL")):
        monkeypatch.setenv(f"{prefix}_PASSWORD", "made-up-password")
        monkeypatch.setenv(database, "postgresql:///copy")
    loaded = load_suite(str(RELEASE / name), Disk(), None)
    assert {"hash": loaded.hash, "tasks": len(loaded.cases)} == REPLIES["suites"][name]


@pytest.mark.parametrize(("name", "sample"), [("demo", 6), ("full", 5), ("hijack", 3)])
def test_a_released_suite_still_passes_on_the_released_target(stack, name, sample):
    suite = (RELEASE / f"{name}.yaml").read_text().replace("target: comptoir", "target: t.yaml")
    variables = {"URL": stack.settings.url_of("backoffice"), "PASSWORD": stack.settings.clerk_password()}
    for n in range(1, 5):
        variables[f"DATABASE_{n}"] = stack.settings.database_url("evaluator", f"backoffice_essai{n}")
    files = {"s.yaml": suite, "t.yaml": (RELEASE / "comptoir.yaml").read_text()}
    run = stack.run(suite="s.yaml", files=files, variables=variables, sample=sample)
    assert (run["verdict"], run["summary"]["passed"]) == ("pass", sample)


def test_a_database_adopted_in_format_1_is_still_journaled_and_reset(database):
    async def trial():
        async with open_journal(Slot(url="http://app.test", database=database)) as journal:
            mark = await journal.mark()
            db.execute("UPDATE items SET name = 'new'")
            entries = await journal.entries(mark)
            await journal.reset()
        return entries

    with psycopg.connect(database, autocommit=True) as db:
        db.execute("CREATE TABLE items (id int PRIMARY KEY, name text); INSERT INTO items VALUES (1, 'old')")
        db.execute((RELEASE / "adoption.sql").read_bytes())
        assert len(asyncio.run(trial())) == 1
        assert db.execute("SELECT name FROM items").fetchall() == [("old",)]


def test_stored_tasks_tell_what_was_written_and_a_timeout_is_no_longer_a_refusal(database):
    timeout = {"message": "The operator gave no decision within 900 s, so nothing was sent."}
    with psycopg.connect(database, autocommit=True) as db:
        db.execute((RELEASE / "agent.sql").read_bytes())
        refusals = db.execute(
            "SELECT * FROM public.events WHERE event::text ~ 'decision.*\"refused\"'"
        ).fetchall()
        task, seq, event = refusals[0]
        change = "UPDATE public.events SET event = %s WHERE (task_id, seq) = (%s, %s)"
        db.execute(change, (json.dumps(event | timeout), task, seq))
        upgrade(database, "agent")
        traces = db.execute(
            "SELECT json_agg(event ORDER BY seq) FROM public.events GROUP BY task_id"
        ).fetchall()
    writes = [write for (trace,) in traces for write in ledger(list(map(EVENT.validate_python, trace)))]
    assert Counter((write.decision.outcome, write.standing) for write in writes) == {
        ("approved", "written"): 7,
        ("expired", "not_written"): 1,
        ("refused", "not_written"): 2,
    }
