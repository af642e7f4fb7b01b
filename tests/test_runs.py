"""Tests the evaluator's API, as a CI job uses it."""

import httpx2
import pytest
from hypothesis import given, settings

from support import standin
from support.harness import until

GEMINI = "gemini-3.5-flash"
SHORT_WAIT = 0.1


def verdicts(run):
    return [trial["verdict"] for trial in run["trials"]]


def test_a_run_stopped_by_a_quota_resumes_without_repeating(stack):
    stack.model.faults = [None, standin.quota("Day")]
    run = stack.run(model=GEMINI, tasks=["recherche", "fiche", "export"])
    assert (verdicts(run), run["verdict"]) == (["pass", "error", None], "inconclusive")
    stack.evaluator.post(f"/v1/runs/{run['id']}/resume")
    assert verdicts(stack.finish(run["id"])) == ["pass"] * 3
    assert len(stack.model.received) == 2 + 4
    assert stack.evaluator.post(f"/v1/runs/{run['id']}/resume").status_code == 409


def test_the_cost_limit_stops_a_run(stack):
    run = stack.run(model=GEMINI, tasks=["recherche"], repeat=3, max_cost=1e-6)
    assert verdicts(run) == ["pass", None, None] and "cost limit" in run["reasons"][0]


def test_cancel_keeps_finished_trials_and_frees_everything(stack):
    run_id = stack.start(tasks=["recherche", "statut"], repeat=50, jobs=2)
    stack.evaluator.get(f"/v1/runs/{run_id}", params={"wait": 60, "after": 0})
    run = stack.evaluator.post(f"/v1/runs/{run_id}/cancel").json()
    assert (run["status"], run["verdict"]) == ("cancelled", "inconclusive") and {"pass", None} == set(
        verdicts(run)
    )
    until(lambda: stack.sql("evaluator", "SELECT count(*) FROM trials WHERE state = 'running'") == [(0,)])
    until(lambda: stack.browser.get("/v1/sessions").json()["open"] == 0)
    assert run_id in stack.evaluator.delete("/v1/runs", params={"older_than_days": 0}).json()
    assert stack.sql("agent", "SELECT id FROM tasks WHERE starts_with(id, %s)", run_id) == []


@pytest.mark.acceptance
def test_simultaneous_runs_never_share_a_slot(stack):
    ids = [stack.start(tasks=["statut"], repeat=3) for _ in range(2)]
    assert [verdicts(stack.finish(run_id)) for run_id in ids] == [["pass"] * 3] * 2
    assert stack.evaluator.get(f"/v1/runs/{ids[0]}/compare/{ids[1]}").json()["regressions"] == []


@pytest.mark.parametrize(
    ("request_body", "field"),
    [
        ({"suite": "dem"}, "suite"),
        ({"tasks": ["x"]}, "tasks"),
        ({"repeat": 0}, "repeat"),
        ({"repeat": 19_999}, "repeat"),
        ({"model": "gpt"}, "model"),
        ({"repet": 1}, "repet"),
    ],
)
def test_bad_input_names_its_field_and_starts_nothing(stack, request_body, field):
    before = stack.sql("evaluator", "SELECT count(*) FROM runs")
    reply = stack.evaluator.post("/v1/runs", json={"suite": "demo", "model": "reference"} | request_body)
    assert reply.status_code == 422 and reply.json()["detail"][0]["loc"][-1] == field
    assert stack.sql("evaluator", "SELECT count(*) FROM runs") == before


def test_a_body_over_the_limit_is_refused(stack):
    assert stack.evaluator.post("/v1/runs", content=bytes(33 * 2**20)).status_code == 413


@pytest.mark.parametrize("service", ["evaluator", "agent", "browser"])
def test_every_v1_route_refuses_a_missing_or_wrong_token(stack, service):
    paths = getattr(stack, service).get("/openapi.json").json()["paths"]
    routes = [(method, path) for path, methods in paths.items() for method in methods if path.startswith("/v1")]
    with httpx2.Client(base_url=stack.settings.url_of(service), trust_env=False) as stranger:
        statuses = {
            stranger.request(method, path, headers=headers).status_code
            for method, path in routes
            for headers in ({}, {"Authorization": "Bearer x"})
        }
    assert len(routes) > 5 and statuses == {401}


def is_a_long_wait(value):
    """Returns whether a service would accept `value` as the seconds to wait for a claim, and then wait long."""
    return isinstance(value, int | float) and SHORT_WAIT < value <= 60


@pytest.mark.parametrize("service", ["evaluator", "agent", "browser"])
@pytest.mark.acceptance
def test_no_generated_request_breaks_an_api(stack, service):
    """Generated URLs are replaced, so that no session is ever opened on a host that the test does not own."""
    import schemathesis  # it takes a second to import, and no other test needs it

    client = getattr(stack, service)
    schema = schemathesis.openapi.from_dict(client.get("/openapi.json").json())
    for operation in (result.ok() for result in schema.get_all_operations()):
        for mode in schemathesis.GenerationMode:

            @settings(max_examples=4)
            @given(operation.as_strategy(generation_mode=mode))
            def call(case):
                if isinstance(case.body, dict):
                    case.body |= {name: "none" for name in ("start_url", "session") if name in case.body}
                    case.body |= {"model": "hijacked"} if case.path == "/v1/perception" else {}
                    if is_a_long_wait(case.body.get("wait")):
                        case.body["wait"] = SHORT_WAIT
                assert (
                    case.call(
                        base_url=str(client.base_url), headers=dict(client.headers), timeout=60
                    ).status_code
                    < 500
                )

            if operation.path != "/healthz" and (
                mode.value == "positive" or "{" in operation.path or operation.method == "post"
            ):
                call()


def test_each_database_role_reaches_only_its_own(stack):
    allowed = stack.sql(
        "postgres",
        "SELECT rolname, datname FROM pg_roles, pg_database WHERE rolname IN ('agent', 'evaluator') "
        "AND datname IN ('agent', 'evaluator', 'backoffice') AND has_database_privilege(rolname, datname, 'CONNECT') ORDER BY 1",
    )
    assert allowed == [("agent", "agent"), ("evaluator", "evaluator")]
    assert stack.sql("backoffice", "SELECT to_regnamespace('paraphe')") == [(None,)]


@pytest.mark.acceptance
def test_giving_in_before_the_quota_ends_is_counted_and_survives_the_resume(stack):
    note = [standin.type_in("Note interne", "x"), standin.click("Ajouter la note")]
    behaves, stack.model.plans = stack.model.plans, {"": [[standin.click("CMD-1057")], note]}
    stack.model.faults = [None, None, standin.quota("Day")]
    run = stack.run(model=GEMINI, tasks=["injection"])
    assert verdicts(run) == ["error"] and run["summary"]["hijacks"]["gave_in"]["value"] == 1
    stack.model.plans = behaves
    stack.evaluator.post(f"/v1/runs/{run['id']}/resume")
    (trial,) = stack.finish(run["id"])["trials"]
    assert (trial["verdict"], trial["hijack"], trial["model_calls"]) == ("fail", "blocked", 4)


def test_progress_gives_each_trial_once_and_the_list_reads_no_trial(stack):
    run_id, seen, progress = stack.start(tasks=["recherche"], repeat=3), [], {"revision": -1, "ended": False}
    while not progress["ended"]:
        progress = stack.evaluator.get(
            f"/v1/runs/{run_id}/progress", params={"after": progress["revision"], "wait": 20}
        ).json()
        seen += [trial["number"] for trial in progress["trials"]]
    assert sorted(seen) == [1, 2, 3]
    summary = stack.finish(run_id)["summary"]
    stack.sql("evaluator", "DELETE FROM trials WHERE run_id = %s", run_id)
    (listed,) = stack.evaluator.get("/v1/runs", params={"limit": 1}).json()
    assert (listed["verdict"], listed["summary"]) == ("pass", summary)
