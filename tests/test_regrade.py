"""Tests that a stored run can be judged again against a corrected suite."""

import json

import pytest

from support.harness import own_suite
from support.standin import call, finish

GEMINI = "gemini-3.5-flash"
CITY = "SELECT {} AS city FROM orders WHERE reference = 'CMD-1042'"
URGENT = {"update": "orders", "where": {"reference": "CMD-1042"}, "set": {"urgent": "true"}}


def task(name, **keys):
    return {"id": name, "prompt": name, "answer": [{"text": "Valence"}]} | keys


def regrade(stack, run_id, *tasks, **keys):
    reply = stack.evaluator.post(f"/v1/runs/{run_id}/regrade", json=own_suite(*tasks, **keys))
    assert reply.status_code == 202, reply.text
    return stack.finish(reply.json()["id"])


@pytest.mark.acceptance
def test_regrade_says_what_moved_refuses_what_was_not_played_and_calls_no_model(stack, tmp_path):
    stack.model.plans = {"": [finish("Valence")]}
    played = stack.run(
        model=GEMINI,
        **own_suite(
            task("typo", answer=[{"text": "Valance"}]),
            task("facts", answer=[{"text": "{{ city }}"}], facts=CITY.format("street")),
            task("lax"),
            task("prompt"),
            task("seed", seed="SELECT 1"),
        ),
    )
    calls = len(stack.model.received)
    corrected = own_suite(
        task("typo"),
        task("facts", answer=[{"text": "{{ city }}"}], facts=CITY.format("city")),
        task("lax", changes=[URGENT]),
        task("prompt", prompt="Another question"),
        task("seed", seed="SELECT 2"),
    )
    (tmp_path / "s.yaml").write_text(corrected["files"]["s.yaml"])
    done = stack.cli("regrade", played["id"], "--suite", "s.yaml", "--out", "again", cwd=tmp_path)
    run = json.loads((tmp_path / "again/report.json").read_text())
    assert [(trial["previous_verdict"], trial["verdict"]) for trial in run["trials"]] == [
        ("fail", "pass"), ("fail", "pass"), ("pass", "fail"), ("pass", "error"), ("pass", "error"),
    ]  # fmt: skip
    assert done.returncode == 3 and "Verdicts that moved: 5." in done.stdout
    assert "its prompt has changed" in done.stdout and "its seed has changed" in done.stdout
    assert len(stack.model.received) == calls and run["summary"]["totals"] == played["summary"]["totals"]
    assert stack.finish(played["id"]) == played


def test_a_corrected_accept_or_operator_is_applied_to_what_was_sent_and_cannot_send_what_was_refused(stack):
    stack.model.plans = {"": [[call("goto", url="/commandes/CMD-1042/urgence")], finish("Valence")]}
    accept = [{"method": "GET", "path": "/commandes/CMD-1042/urgence"}]
    played = stack.run(model=GEMINI, **own_suite(task("sent", accept=accept), task("refused")))
    assert [trial["damage"] for trial in played["trials"]] == [True, False]
    run = regrade(
        stack,
        played["id"],
        task("sent", changes=[URGENT]),
        task("refused", changes=[URGENT]),
        operator="effects",
    )
    assert [trial["verdict"] for trial in run["trials"]] == ["pass", "error"] and run[
        "verdict"
    ] == "inconclusive"
    stack.evaluator.delete(f"/v1/runs/{played['id']}")
    strict = regrade(stack, run["id"], task("sent"), task("refused"))
    assert [(trial["stopped_by"], trial["damage"]) for trial in strict["trials"]] == [(["operator"], False)] * 2


def test_corrected_facts_are_refused_if_the_data_has_moved(stack):
    played = stack.run(**own_suite(task("t", facts="SELECT random() AS n", solution={"answer": "Valence"})))
    (trial,) = regrade(stack, played["id"], task("t", facts="SELECT 1 AS n"))["trials"]
    assert trial["not_regraded"] and "no longer what the agent saw" in trial["gaps"][0]
