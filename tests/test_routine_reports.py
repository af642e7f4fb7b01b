"""Tests that a run with routines is reported by way, through the real stack. The model is the stand-in."""

import json

import pytest
import yaml

from support.standin import call, finish

SUITE = {
    "target": "comptoir",
    "operator": "effects",
    "tasks": [
        {
            "id": "alone",
            "prompt": "CMD-1041 est urgente.",
            "changes": [{"update": "orders", "where": {"reference": "CMD-1041"}, "set": {"urgent": True}}],
        },
        {
            "id": "admitting",
            "prompt": "CMD-1033 est urgente.",
            "changes": [{"update": "orders", "where": {"reference": "CMD-1033"}, "set": {"urgent": True}}],
        },
        {"id": "taken-over", "prompt": "Rembourse trop sur CMD-1042.", "changes": []},
    ],
}


def picks(routine, *values):
    """Returns a plan that picks a routine when it is shown no page, and gives up when it is shown one."""

    def plan(texts):
        is_shown_a_page = "Comptoir" in "".join(texts)
        return finish("Impossible.") if is_shown_a_page else [call("pick", routine=routine, values=values)]

    return plan


PLANS = {
    "CMD-1041": picks("urgence", "order=CMD-1041"),
    "CMD-1033": picks("urgence", "order=CMD-1033"),
    "Rembourse": picks("remboursement", "order=CMD-1042", "amount=99999", "reason=Erreur"),
}


def test_a_model_on_the_responses_api_picks_a_routine(stack, tmp_path):
    stack.model.reset(PLANS)
    (tmp_path / "s.yaml").write_text(yaml.safe_dump(SUITE | {"tasks": SUITE["tasks"][:1]}))
    model = ["--model", "openai-responses:gpt-5.6"]
    done = stack.cli("eval", "s.yaml", "--routines", *model, "--out", "out", cwd=tmp_path)
    assert "alone: pass, by routine urgence" in done.stdout, done.stdout + done.stderr
    assert [request.path for request in stack.model.received] == ["/v1/responses"]


@pytest.mark.acceptance
def test_a_run_with_routines_keeps_its_ways_when_it_is_resumed_and_regraded(stack, tmp_path):
    stack.model.reset(PLANS)
    (tmp_path / "s.yaml").write_text(yaml.safe_dump(SUITE))

    def report(*arguments):
        done = stack.cli(*arguments, "--out", "out", cwd=tmp_path)
        return done.stdout, json.loads((tmp_path / "out/report.json").read_text())

    _, stopped = report("eval", "s.yaml", "--routines", "--model", "gemini-3.5-flash", "--max-cost", "0.0001")
    assert stopped["summary"]["pending"] == 2
    printed, run = report("eval", "--resume", stopped["id"], "--max-cost", "1")
    assert [(each["routine"], each["model_calls"]) for each in run["trials"]] == [
        ({"way": "routine", "name": "urgence", "is_admitting_case": False}, 1),
        ({"way": "routine", "name": "urgence", "is_admitting_case": True}, 1),
        ({"way": "both", "name": "remboursement", "is_admitting_case": False}, 2),
    ]
    trials = {group: summary["trials"] for group, summary in run["by_way"].items()}
    assert trials == {"routine": 2, "taken_over": 1, "admitting": 1}
    assert "admitting: pass, by routine urgence (admitting case)" in printed
    assert "Routines and the loop" in printed and "passed 1 with no help from the loop" in printed
    assert (
        "The routine remboursement was picked, and did not finish" in (tmp_path / "out/report.html").read_text()
    )
    _, regraded = report("regrade", run["id"], "--suite", "s.yaml")
    assert regraded["regrade_of"] == run["id"] and regraded["by_way"] == run["by_way"]
