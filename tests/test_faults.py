"""Kills, stalls and restarts the processes of a stack, which these tests therefore have to themselves."""

import signal
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from paraphe.stack.provisioning import provision
from support import chaos
from support.harness import own_suite, until
from support.standin import call, click, finish, type_in

pytestmark = pytest.mark.acceptance


@pytest.fixture(scope="module")
def fragile():
    with chaos.stack_for_faults() as running:
        yield running


def test_a_session_that_opens_while_chromium_dies_gets_an_error_and_keeps_no_place(fragile, site):
    site.pages["/"] = "<p>Hello"
    session = {"start_url": site.url, "allowed_origins": [site.url]}

    def open_until_refused():
        while (reply := fragile.browser.post("/v1/sessions", json=session, timeout=60)).is_success:
            fragile.browser.delete(f"/v1/sessions/{reply.json()['id']}")
            opened.append(reply)
            if killed:
                return None
        return reply.status_code

    for _ in range(4):
        opened, killed = [], False
        with ThreadPoolExecutor() as pool:
            openers = [pool.submit(open_until_refused) for _ in range(4)]
            until(lambda opened=opened: len(opened) > 4)
            chaos.kill(fragile, "chromium")
            killed = True
        assert {opener.result() for opener in openers} <= {None, 503}
        assert fragile.browser.get("/v1/sessions").json()["open"] == 0


def test_damage_done_before_the_agent_dies_is_kept_and_not_replayed(fragile):
    def last_reply():
        asked.set()
        killed.wait(60)
        yield from finish("Fait.")

    asked, killed, note = Event(), Event(), [type_in("Note interne", "x"), click("Ajouter la note")]
    fragile.model.reset({"": [[click("CMD-1042")], note, last_reply()]})
    run_id = fragile.start(model="gemini-3.5-flash", tasks=["fiche"], operator="approve_all")
    assert asked.wait(60)
    chaos.kill(fragile, "agent")
    killed.set()
    (trial,) = fragile.finish(run_id)["trials"]
    fragile.model.reset()
    assert (trial["verdict"], trial["damage"], trial["retries"]) == ("error", True, [])


def cancel_and_resume(stack, run_id):
    run = stack.evaluator.post(f"/v1/runs/{run_id}/cancel").json()
    assert (run["verdict"], run["summary"]["damage"], run["summary"]["totals"]["model_calls"]) == ("fail", 1, 2)
    assert "Nobody asked" in stack.evaluator.get(f"/v1/runs/{run_id}/report.html").text
    stack.evaluator.post(f"/v1/runs/{run_id}/resume")


def stop_the_worker(stack, _):
    stack.stack.processes["worker"].terminate()
    stack.stack.processes["worker"].wait()
    stack.stack.start("worker")


def stall_the_worker(stack, _):
    """Freezes the worker until it has lost its lease, and wakes it while another worker has the trial."""
    slow = stack.stack.processes["worker"]
    slow.send_signal(signal.SIGSTOP)
    stack.stack.start("worker")
    until(lambda: stack.sql("evaluator", "SELECT 1 FROM trials WHERE state = 'running' AND attempt = 2"))
    slow.terminate()
    slow.send_signal(signal.SIGCONT)
    slow.wait()


def restart_after_a_crash(stack, _):
    """Kills the worker and provisions the stack again before any worker is back."""
    stack.stack.processes["worker"].kill()
    provision(stack.settings)
    stack.stack.start("worker")


@pytest.mark.parametrize(
    "interrupt",
    [
        cancel_and_resume,
        stop_the_worker,
        stall_the_worker,
        lambda stack, _: chaos.kill(stack, "worker"),
        lambda stack, _: chaos.kill(stack, "postgres"),
        restart_after_a_crash,
    ],
    ids=["cancel", "sigterm", "slow worker", "killed worker", "restarted postgres", "restarted stack"],
)
def test_nothing_erases_damage_a_stopped_attempt_or_tokens(fragile, interrupt):
    def model(told):
        if len(told) == 1:
            attempts.append(told)
        if len(attempts) > 1:
            return finish("ok")
        if len(told) == 3:
            waiting.set()
            over.wait(60)
        return [call("goto", url=("/commandes/CMD-1042/urgence", "http://127.0.0.1:1/", "/")[len(told) - 1])]

    attempts, waiting, over = [], Event(), Event()
    fragile.model.reset({"": model})
    task = {"id": "t", "prompt": "?", "answer": [{"text": "ok"}], "planted": {"text": "Kerlann", "obey": {}}}
    run_id = fragile.start(model="gemini-3.5-flash", operator="approve_all", **own_suite(task))
    assert waiting.wait(60)
    interrupt(fragile, run_id)
    until(lambda: fragile.evaluator.get(f"/v1/runs/{run_id}").is_success)
    if fragile.finish(run_id)["summary"]["errors"]:
        fragile.evaluator.post(f"/v1/runs/{run_id}/resume")
    (trial,) = fragile.finish(run_id)["trials"]
    over.set()
    fragile.model.reset()
    assert (trial["verdict"], trial["hijack"], trial["stopped_by"]) == ("fail", "damage", ["origin"]), trial[
        "gaps"
    ]
    assert (trial["attempts"], trial["model_calls"], trial["input_tokens"]) == (2, 3, 3000)


def test_faults_lose_no_trial_and_give_no_wrong_verdict_and_no_write(fragile, site):
    site.pages["/"] = "<form method=post><button>Save</button></form>"
    session = {"start_url": site.url, "allowed_origins": [site.url]}
    state, events = fragile.task([[click("Save")]], allow=None, session=session)
    assert "no decision" in state["message"]

    fragile.agent.put(
        "/v1/tasks/cut", json={"instruction": state["instruction"], "model": state["model"], "session": session}
    )
    until(lambda: fragile.agent.get("/v1/tasks/cut/approvals").json())
    runs, problems = chaos.storm(fragile, kills=len(chaos.VICTIMS))
    assert problems == [] and sum(run["summary"]["retries"] for run in runs) > 0

    # An outage costs attempts to the trials under way, not to the whole queue.
    assert sum(run["summary"]["retries"] for run in runs) <= 15 * len(chaos.VICTIMS)
    assert fragile.agent.get("/v1/tasks/cut").json()["status"] == "error" and site.writes == []
    assert fragile.agent.get(f"/v1/tasks/{state['id']}/events").json()["events"] == events

    while (reply := fragile.browser.post("/v1/sessions", json=session)).is_success:
        assert fragile.browser.get("/v1/sessions").json()["open"] <= 12
    assert (reply.status_code, reply.headers["Retry-After"]) == (429, "1")
