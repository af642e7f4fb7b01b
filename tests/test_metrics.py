"""What each process tells Prometheus, and who may read it."""

import asyncio
import re
import signal
import sys
from contextlib import ExitStack

import httpx2
import pytest
from prometheus_client.parser import text_string_to_metric_families

from paraphe.evaluator.runs.queue import Depth, Queue
from paraphe.service import migrations
from paraphe.service.database import Database
from paraphe.service.settings import SERVICES
from paraphe.stack import processes
from support.harness import Tab, own_suite, until
from support.standin import click, finish

CANARY = 'canary"} 1\nparaphe_forged{a="canary'


def scrape(stack, service):
    return httpx2.get(f"{stack.settings.url_of(service)}/metrics", headers=stack.agent.headers, trust_env=False)


def samples(reply):
    """Returns each value of a scrape, by its name followed by the values of its labels."""
    families = text_string_to_metric_families(reply.raise_for_status().text)
    found = (sample for family in families for sample in family.samples)
    return {" ".join([sample.name, *sample.labels.values()]): sample.value for sample in found}


@pytest.mark.parametrize("service", SERVICES)
def test_metrics_need_the_token_and_are_closed_to_the_agents_browser(stack, service):
    url = stack.settings.url_of(service)
    assert samples(scrape(stack, service))["process_resident_memory_bytes"] > 0
    assert httpx2.get(f"{url}/metrics", trust_env=False).status_code == (
        200 if service == "backoffice" else 401
    )
    tab = Tab(stack.browser, f"{url}/metrics", [url])
    tab.close()
    assert "closed to the agent's browser" in tab.tree


def test_a_hostile_task_and_page_move_the_counts_and_add_no_series(stack, site):
    def scrape_all():
        return {
            (each, name): value for each in SERVICES for name, value in samples(scrape(stack, each)).items()
        }

    def growth(service, name):
        return after[service, f"paraphe_{name}"] - before[service, f"paraphe_{name}"]

    site.pages["/canary"] = f"<title>{CANARY}</title><form method=post><input name=canary><button>Save</button>"
    stack.model.plans["canary"] = [[click("Save")], finish(CANARY)]
    session = {"start_url": f"{site.url}/canary", "allowed_origins": [site.url]}
    request = {"instruction": CANARY, "model": "gemini-3.5-flash", "session": session, "attended": True}
    before = scrape_all()
    stack.agent.put("/v1/tasks/canary", json=request).raise_for_status()
    (held,) = until(lambda: stack.agent.get("/v1/tasks/canary/approvals").json())
    after = scrape_all()
    assert (growth("agent", "held_writes person"), growth("agent", "agent_running_tasks")) == (1, 1)
    assert (growth("browser", "gate_held_writes"), growth("browser", "browser_sessions")) == (1, 1)

    stack.agent.post(f"/v1/tasks/canary/approvals/{held['id']}", json={"allow": False, "reason": CANARY})
    state = stack.agent.get("/v1/tasks/canary/events", params={"wait": 60, "until": "end"}).json()["task"]
    after = scrape_all()
    assert after.keys() == before.keys() and not re.search("canary|gemini", str(after))
    assert growth("agent", "held_writes person") == 0
    assert growth("agent", "held_write_wait_seconds_count refused person") == 1
    assert growth("agent", "agent_ended_tasks_total finished") == 1
    for kind in ("input", "output"):
        assert growth("agent", f"model_{kind}_tokens_total") == state["usage"][f"{kind}_tokens"] > 0


def test_the_depth_counts_only_the_trials_that_could_be_played(database):
    async def add_run(name, slots, waiting, running=(), jobs=9, change="jobs = jobs"):
        await db.query(
            "INSERT INTO runs (id, header, slots, jobs) VALUES (%s, '{}', %s, %s)", (name, [*slots], jobs)
        )
        await db.query(f"UPDATE runs SET {change} WHERE id = %s", (name,))
        for number, slot in enumerate([*running, *[None] * waiting]):
            values = name, number, "running" if slot else "queued", slot
            await db.query(
                "INSERT INTO trials (run_id, number, state, slot, result) VALUES (%s, %s, %s, %s, '{}')", values
            )
        return await Queue(db, 15).depth()

    async def scenario():
        async with db.connected():
            assert await Queue(db, 15).depth() == Depth(running=0, waiting=0, startable=0)
            assert await add_run("few slots", "abc", 10, running="a") == Depth(1, 10, 2)
            assert await add_run("shared slots", "abcd", 10) == Depth(1, 20, 3)
            assert await add_run("few jobs", "efgh", 10, running="e", jobs=2) == Depth(2, 30, 4)
            assert await add_run("few trials", "ijk", 1) == Depth(2, 31, 5)
            assert await add_run("stopped", "lm", 5, running="l", change="stopped = 'Why'") == Depth(3, 31, 5)
            assert await add_run("spent", "n", 5, change="max_cost = 1, spent = 1") == Depth(3, 31, 5)
            await db.query(
                "UPDATE trials SET not_before = now() + '1 h' WHERE run_id = 'few jobs' AND number = 1"
            )
            assert await Queue(db, 15).depth() == Depth(3, 31, 4)

    migrations.upgrade(database, "evaluator")
    db = Database(database)
    asyncio.run(scenario())


@pytest.mark.acceptance
def test_the_depth_is_right_with_no_worker_and_workers_on_one_machine_count_the_verdicts(stack, tmp_path):
    def depth():
        found = samples(scrape(stack, "evaluator"))
        return [found[f"paraphe_trials_{state}"] for state in ("waiting", "startable", "running")]

    def start_worker(log):
        command = [sys.executable, "-P", "-m", "paraphe.cli", "serve", "worker", "--metrics-port", "0"]
        worker = processes.spawn(command, log, env=stack.environment(PARAPHE_POSTGRES=stack.settings.postgres))
        cleanup.callback(processes.stop, worker)
        port = until(lambda: re.search(r"Metrics are on port (\d+)", log.read_text()))[1]
        return worker, f"http://127.0.0.1:{port}/metrics"

    stack.model.reset({"": [finish("canary")]})
    tasks = [{"id": text, "prompt": CANARY, "answer": [{"text": text}]} for text in ("canary", "other")]
    with ExitStack() as cleanup:
        processes.stop(stack.stack.processes["worker"])
        cleanup.callback(stack.stack.start, "worker")
        run_id = stack.start(model="gemini-3.5-flash", repeat=2, jobs=3, **own_suite(*tasks))
        assert depth() == [4, 3, 0]
        workers = dict(start_worker(tmp_path / name) for name in ("one.log", "two.log"))
        stack.finish(run_id)
        counts = [samples(httpx2.get(url, trust_env=False, timeout=60)) for url in workers.values()]
        verdicts = [
            sum(each[f"paraphe_judged_trials_total {name}"] for each in counts) for name in ("pass", "fail")
        ]
        assert (verdicts, depth(), "canary" in str(counts)) == ([2, 2], [0, 0, 0], False)
        for worker in workers:
            worker.send_signal(signal.SIGTERM)
        assert [worker.wait(60) for worker in workers] == [0, 0]
