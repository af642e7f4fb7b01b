"""Plays trials on two trial agents beside the live agent, and kills, freezes and stops them."""

import signal
from threading import Event

import pytest

from support import chaos
from support.harness import own_suite, until
from support.plain_agent import ship_through_mcp
from support.standin import call, click, finish
from support.trial_agents import HOSTS, stack_with_trial_agents

pytestmark = pytest.mark.acceptance
GEMINI = "gemini-3.5-flash"


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with stack_with_trial_agents(tmp_path_factory.mktemp("resolver")) as running:
        yield running


@pytest.fixture
def stack(cluster):
    cluster[0].model.reset()
    return cluster[0]


@pytest.fixture
def agents(cluster):
    cluster[1].start_missing()
    return cluster[1]


def other_than(host):
    return next(each for each in HOSTS if each != host)


def start_slow_trials(stack, count):
    """Starts a run, and returns once each of its trials waits for its model. The event lets the model answer."""

    def model(told):
        waiting.append(told)
        go_on.wait(120)
        return finish("ok")

    waiting, go_on = [], Event()
    stack.model.reset({"Take your time": model})
    task = {"id": "t", "prompt": "Take your time", "answer": [{"text": "ok"}]}
    run_id = stack.start(model=GEMINI, repeat=count, jobs=count, **own_suite(task))
    until(lambda: len(waiting) == count)
    return run_id, go_on


def hold_a_write(stack, client, site, task_id, *later_turns):
    """Starts a task on one agent, and returns the write that it holds."""
    site.pages["/"] = "<form method=post><button>Save</button></form>"
    stack.model.plans[task_id] = [[click("Save")], *later_turns]
    session = {"start_url": site.url, "allowed_origins": [site.url]}
    request = {"instruction": task_id, "model": GEMINI, "session": session}
    client.put(f"/v1/tasks/{task_id}", json=request).raise_for_status()
    return until(lambda: client.get(f"/v1/tasks/{task_id}/approvals").json())[0]


def types_of_events(stack, task_id):
    return [event["type"] for event in stack.agent.get(f"/v1/tasks/{task_id}/events").json()["events"]]


def open_sessions(stack):
    return stack.browser.get("/v1/sessions").json()["open"]


def test_a_killed_replica_costs_its_own_trials_one_attempt_and_no_verdict(stack, agents):
    run_id, go_on = start_slow_trials(stack, 2)
    holders = [agents.holder_of(f"{run_id}-{number}-1") for number in (1, 2)]
    assert sorted(holders) == list(HOSTS)

    agents.processes[holders[0]].kill()
    until(lambda: stack.agent.get(f"/v1/tasks/{run_id}-1-1").json()["status"] == "error")
    go_on.set()
    trials = stack.finish(run_id)["trials"]
    assert [(trial["verdict"], len(trial["retries"])) for trial in trials] == [("pass", 1), ("pass", 0)]

    stack.model.reset()
    later = stack.run(tasks=["statut"], repeat=2)  # The name still lists the dead replica.
    assert (later["verdict"], later["summary"]["retries"], open_sessions(stack)) == ("pass", 0, 0)
    assert stack.evaluator.delete(f"/v1/runs/{run_id}").status_code == 204
    assert stack.agent.get(f"/v1/tasks/{run_id}-1-1").status_code == 404


def test_replicas_drain_and_no_agent_that_starts_touches_the_tasks_of_another(stack, agents, site):
    run_id, go_on = start_slow_trials(stack, 1)
    holder = agents.holder_of(f"{run_id}-1-1")
    chaos.kill(stack, "agent")
    hold_a_write(stack, stack.agent, site, "live")
    idle = agents.processes[other_than(holder)]
    idle.terminate()
    idle.wait(60)
    agents.start_missing()

    assert len(stack.agent.get("/v1/tasks/live/approvals").json()) == 1
    stack.agent.post("/v1/tasks/live/cancel")
    refused = agents.client(holder).put("/v1/tasks/a", json={"instruction": "?", "model": GEMINI})
    assert (refused.status_code, "no live work" in refused.text) == (422, True)

    busy = [agents.processes[holder], stack.stack.processes["browser"], stack.stack.processes["worker"]]
    for process in busy:
        process.terminate()
    for client in (agents.client(holder), stack.browser):
        until(lambda client=client: client.get("/readyz").status_code == 503)
    go_on.set()
    for process in busy:
        process.wait(60)
    stack.stack.start("browser", "worker")
    stack.stack.wait()
    (trial,) = stack.finish(run_id)["trials"]
    assert (trial["verdict"], trial["attempts"]) == ("pass", 1)


def test_any_agent_stops_a_task_and_a_replica_that_wakes_can_release_nothing(stack, agents, site):
    first, second = map(agents.client, HOSTS)
    for name, caller in (("by-replica", second), ("by-live-agent", stack.agent)):
        hold_a_write(stack, first, site, name)
        assert caller.post(f"/v1/tasks/{name}/cancel").json()["status"] == "cancelled"
        assert open_sessions(stack) == 0

    held = hold_a_write(stack, first, site, "frozen", [call("wait")])
    agents.processes[HOSTS[0]].send_signal(signal.SIGSTOP)
    try:
        until(lambda: stack.agent.get("/v1/tasks/frozen").json()["status"] == "error")
    finally:
        agents.processes[HOSTS[0]].send_signal(signal.SIGCONT)
    events = types_of_events(stack, "frozen")
    assert (events[-3:], open_sessions(stack)) == (["undecided", "restart", "end"], 0)

    first.post(f"/v1/tasks/frozen/approvals/{held['id']}", json={"allow": True})
    assert first.post("/v1/tasks/frozen/cancel").json()["status"] == "error"
    assert (types_of_events(stack, "frozen"), site.writes) == (events, [])


def test_claims_and_doors_reach_the_replica_that_holds_the_trial(stack, agents, monkeypatch):
    run_id = stack.start(model="outside:remote", door="mcp", tasks=["statut"], repeat=2, jobs=2)
    holders = set()
    for _ in range(2):
        claim = until(lambda: stack.evaluator.post(f"/v1/runs/{run_id}/claims", json={"wait": 60}).json())
        holders.add(agents.holder_of(claim["id"]))
        assert [stack.evaluator.get(f"/v1/claims/{claim['id']}").json()["open"] for _ in HOSTS] == [True, True]
        monkeypatch.setenv("PARAPHE_MCP_URL", claim["url"])
        ship_through_mcp()
        stack.evaluator.post(f"/v1/claims/{claim['id']}/answer", json={"answer": "Fait."}).raise_for_status()
    trials = stack.finish(run_id)["trials"]
    assert ([(trial["verdict"], trial["attempts"]) for trial in trials], holders) == (
        [("pass", 1)] * 2,
        {*HOSTS},
    )
