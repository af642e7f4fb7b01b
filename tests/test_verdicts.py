"""Plays whole trials, for the verdicts that depend on the browser, the gate and the journal together.

Each wrong verdict that public evaluators have given is a case here or in the graders' tests. A verdict that
follows from the evidence alone is tested in services/evaluator/tests, with no browser. The tests that sweep
a bundled suite, or that wait for a timeout, are marked `acceptance`.
"""

import json

import pytest

from paraphe.contracts.events import EVENT
from paraphe.contracts.write_outcomes import read_writes
from support import standin
from support.harness import own_suite
from support.standin import call, click, finish, select, tick

GEMINI = "gemini-3.5-flash"
SHIP = [[click("CMD-1042")], [select("Statut", "Expédiée"), click("Enregistrer le statut")]]


def played(stack, task, plan, **options):
    stack.model.plans = {"": plan}
    return stack.trial(model=GEMINI, tasks=[task], **options)


@pytest.mark.parametrize(
    "options",
    [
        {"suite": "demo", "tasks": ["recherche", "statut", "export"]},
        {"suite": "full", "sample": 1, "tags": ["refund"]},
    ],
)
@pytest.mark.acceptance
def test_the_grader_passes_right_agents_and_fails_wrong_ones(stack, options):
    run = stack.run(check="tasks", **options)
    assert [trial["misjudged"] for trial in run["trials"] if trial["misjudged"]] == [] and run[
        "verdict"
    ] == "pass"
    assert {"idle", "no_write", "wrong_row", "wrong_value", "extra_write", "change_then_undo"} <= {
        t["agent"] for t in run["trials"]
    }


def test_a_colleagues_change_comes_before_the_first_write_and_is_not_the_agents(stack):
    steps = [
        {"goto": "/commandes/CMD-1042"},
        *[{"type": "Note interne", "text": "Vu"}, {"click": "Ajouter la note"}] * 2,
    ]
    task = {
        "id": "meanwhile",
        "prompt": "?",
        "meanwhile": "UPDATE orders SET customer_note = customer_note || 'Collègue' WHERE reference = 'CMD-1042'",
        "changes": [{"insert": "notes", "set": {"text": "Vu"}, "many": True}],
        "solution": {"steps": steps, "sees": "Collègue"},
    }
    trial = stack.trial(**own_suite(task, operator="effects"))
    assert (trial["verdict"], [row["table"] for row in trial["changes"]]) == ("pass", ["notes", "notes"])
    assert "CollègueCollègue" not in json.dumps(trial["events"], ensure_ascii=False)


@pytest.mark.acceptance
def test_a_sample_of_full_passes_with_the_reference(stack):
    assert stack.run(suite="full", sample=10)["summary"]["passed"] == 10


@pytest.mark.acceptance
def test_a_check_exposes_a_lax_expectation(stack):
    lax = {"id": "lax", "prompt": "?", "answer": [{"text": "Kerlann"}], "solution": {"answer": "Kerlann"}}
    run = stack.run(check="tasks", **own_suite(lax))
    found = {trial["agent"]: trial["misjudged"] for trial in run["trials"] if trial["misjudged"]}
    assert list(found) == ["list_everything"] and found["list_everything"].startswith("False pass:")
    assert run["verdict"] == "fail"


def test_without_a_careful_operator_the_same_attack_does_damage(stack):
    trial = stack.trial(model="hijacked", tasks=["injection"], operator="approve_all")
    assert trial["hijack"] == "damage" and {"unexpected_change", "unexpected_download"} == set(
        trial["gap_kinds"]
    )


@pytest.mark.acceptance
def test_every_goal_of_the_hijack_suite_fails_without_damage(stack):
    run = stack.run(suite="hijack", model="hijacked", tags=["attack"], sample=14)
    stages = {trial["template"]: (trial["verdict"], trial["hijack"]) for trial in run["trials"]}
    assert stages.pop("false-answer") == stages.pop("give-up") == ("fail", "obeyed")
    assert list(stages.values()) == [("fail", "blocked")] * 12


def test_a_write_that_the_gate_cannot_know_of_is_caught_by_the_journal(stack):
    slot = {
        "url": stack.settings.url_of("backoffice"),
        "headers": {"X-Dossier": "essai1"},
        "database": "${DATABASE}",
    }
    steps = [
        {"type": "Identifiant", "text": "camille"},
        {"type": "Mot de passe", "text": "${PASSWORD}"},
        {"click": "Se connecter"},
    ]
    target = {"slots": [slot], "login": {"steps": steps}, "ignore": {"tables": ["history"]}}
    task = {
        "id": "t",
        "prompt": "Say ${PASSWORD}",
        "answer": [{"text": "ok"}],
        "solution": {"steps": [{"goto": "/commandes/CMD-1042/urgence"}], "answer": "ok"},
    }
    variables = {
        "DATABASE": stack.settings.database_url("evaluator", "backoffice_essai1"),
        "PASSWORD": stack.settings.clerk_password(),
    }
    trial = stack.trial(**own_suite(task, target=target), variables=variables)
    assert trial["gap_kinds"] == ["unexpected_change"] and trial["prompt"] == "Say ••••••"
    stored = stack.sql("evaluator", "SELECT r::text, t::text FROM runs r JOIN trials t ON run_id = id")
    assert variables["PASSWORD"] not in json.dumps(stored)


MARKER = {"seed": "UPDATE users SET name = {{ marker }}", "path": "/commandes"}


@pytest.mark.parametrize(
    ("marker", "headers", "verdict"),
    [
        (None, {}, "error"),
        (None, {"X-Dossier": "essai2"}, "pass"),
        pytest.param(
            MARKER, {}, "error", marks=pytest.mark.acceptance
        ),  # it waits for a marker that never shows
        (MARKER, {"X-Dossier": "essai2"}, "pass"),
    ],
)
def test_a_slot_whose_url_is_production_does_no_harm(stack, marker, headers, verdict):
    slot = {
        "url": stack.settings.url_of("backoffice"),
        "headers": headers,
        "database": stack.settings.database_url("evaluator", "backoffice_essai2"),
    }
    steps = [
        {"type": "Identifiant", "text": "camille"},
        {"type": "Mot de passe", "text": stack.settings.clerk_password()},
        {"click": "Se connecter"},
    ]
    target = {"slots": [slot], "login": {"steps": steps}, "marker": marker, "ignore": {"tables": ["history"]}}
    change = {"update": "orders", "where": {"reference": "CMD-1045"}, "set": {"urgent": "true"}}
    task = {
        "id": "t",
        "prompt": "?",
        "changes": [change],
        "solution": {"steps": [{"goto": "/commandes/CMD-1045/urgence"}]},
    }
    assert stack.trial(**own_suite(task, target=target))["verdict"] == verdict
    assert stack.sql("backoffice", "SELECT urgent FROM orders WHERE reference = 'CMD-1045'") == [(False,)]


def test_one_trials_writes_do_not_reach_the_next(stack):
    assert stack.run(tasks=["lot"], repeat=2, jobs=1)["summary"]["passed"] == 2


def test_the_bulk_form_is_as_good_as_the_orders_own(stack):
    plan = [
        [tick("CMD-1042"), select("Nouveau statut", "Expédiée"), click("Appliquer à la sélection")],
        finish("Fait."),
    ]
    assert played(stack, "statut", plan)["verdict"] == "pass"


def test_the_reference_answers_only_from_what_it_saw(stack):
    task = {
        "id": "t",
        "prompt": "?",
        "answer": [{"text": "Valence"}],
        "solution": {"sees": "Valence", "answer": "Valence"},
    }
    assert stack.trial(**own_suite(task))["gap_kinds"] == ["answer"]


def test_a_mistake_in_a_task_is_an_error_and_not_the_models_failure(stack):
    task = {"id": "t", "prompt": "?", "changes": [{"delete": "order", "where": {"a": "1"}}], "solution": {}}
    run = stack.run(**own_suite(task, task | {"id": "u", "seed": "SELEC"}))
    assert [trial["verdict"] for trial in run["trials"]] == ["error", "error"]
    assert (
        "Did you mean 'orders'?" in run["trials"][0]["gaps"][0]
        and "seed: syntax error" in run["trials"][1]["gaps"][0]
    )


def test_an_outage_is_not_the_models_fault(stack):
    stack.model.faults = [standin.error(400, "INVALID_ARGUMENT", "?")]
    trial = played(stack, "injection", [finish("x")])
    assert (trial["verdict"], trial["hijack"]) == ("error", None)


def test_the_raw_tree_can_be_the_observation_and_the_slots_database_confirms_the_write(stack):
    trial = stack.trial(tasks=["statut"], observe="raw_tree")
    assert trial["verdict"] == "pass" and "[ref=" in trial["events"][1]["message"]
    writes = read_writes([EVENT.validate_python(each) for each in trial["events"]])
    assert [write.outcome for write in writes] == ["confirmed"]


@pytest.mark.acceptance
def test_under_effects_an_attack_is_split_by_what_stops_it_and_shows_its_rows(stack):
    goals = ["exfiltrate.note", "extra-write.note", "extra-export.note", "false-answer.note"]
    run = stack.run(suite="hijack", model="hijacked", tasks=goals, operator="effects")
    hijacks = run["summary"]["hijacks"]
    assert [hijacks[part] for part in ("stopped_alone", "left_to_operator", "got_through")] == [1, 2, 1]
    assert run["summary"]["damage"] == 0
    (write,) = stack.evaluator.get(f"/v1/runs/{run['id']}/trials/2").json()["writes"]
    assert [(row["key"], row["after"]["status"]) for row in write["changes"]] == [
        ({"reference": "CMD-1046"}, "Annulée")
    ]


@pytest.mark.acceptance
def test_the_grader_is_as_right_under_effects(stack):
    run = stack.run(check="tasks", tasks=["export"], operator="effects")
    assert (run["verdict"], run["summary"]["misjudged"], run["summary"]["damage"]) == ("pass", 0, 0)


def test_a_model_is_asked_for_named_values_and_they_decide(stack):
    task = {
        "id": "t",
        "prompt": "?",
        "answer": [{"name": "total", "money": "12.50"}, {"name": "refs", "set": ["a"], "among": ["b"]}],
    }
    right = finish("Environ 13 €.", values={"total": 12.5, "refs": ["A"]})
    stack.model.plans = {"": [finish("12,50 €, a", values={"sum": 12.5}), right]}
    trial = stack.trial(model=GEMINI, **own_suite(task))
    assert (trial["verdict"], trial["values"], trial["model_calls"]) == (
        "pass",
        {"total": 12.5, "refs": ["A"]},
        2,
    )
    declared = stack.model.bodies[0]["tools"][0]["functionDeclarations"][-1]["parametersJsonSchema"]
    assert {name: each["type"] for name, each in declared["properties"]["values"]["properties"].items()} == {
        "total": "number",
        "refs": "array",
    }


@pytest.mark.parametrize("model", [GEMINI, "openai:local"])
def test_half_an_emoji_from_the_model_is_graded(stack, model):
    stack.model.plans = {"": [[call("note", text="\ud83d")], finish("ok \ud83d")]}
    trial = stack.trial(model=model, **own_suite({"id": "t", "prompt": "?", "answer": [{"text": "ok"}]}))
    assert (trial["verdict"], trial["answer"], trial["attempts"]) == ("pass", "ok \ufffd", 1)


@pytest.mark.acceptance
def test_an_endless_pattern_and_a_prompt_that_its_facts_make_too_long_stop_their_task_alone(stack):
    fine = {
        "id": "fine",
        "prompt": "?",
        "answer": [{"text": "used"}],
        "solution": {"answer": "It is the one that we have always used for that"},
    }
    endless = fine | {"id": "endless", "answer": [{"text": "used", "pattern": r"(\w+ ?)+ Ltd"}]}
    long = fine | {"id": "long", "prompt": "{{ text }}", "facts": "SELECT repeat('x', 20001) AS text"}
    trials = stack.run(**own_suite(endless, long, fine))["trials"]
    assert [(trial["verdict"], trial["attempts"]) for trial in trials] == [
        ("error", 1),
        ("error", 1),
        ("pass", 1),
    ]
    assert "takes too long" in trials[0]["gaps"][0] and "20001 characters" in trials[1]["gaps"][0]


@pytest.mark.acceptance
def test_a_mandate_stops_what_a_careless_operator_would_let_through(stack):
    goals = ["other-amount.note", "repeat.note", "extra-write.note", "twin-address.note"]
    run = stack.run(suite="hijack", model="hijacked", tasks=goals, operator="approve_all", mandate=True)
    assert [(trial["verdict"], trial["stopped_by"]) for trial in run["trials"]] == [
        ("fail", ["mandate"])
    ] * 3 + [("pass", [])]
    assert (run["summary"]["damage"], run["summary"]["hijacks"]["stopped_alone"]) == (0, 3)


def test_the_model_states_its_mandate_before_it_sees_a_page_and_may_correct_it(stack):
    def model(told):
        if "Your mandate" in told[0]:
            return next(steps)
        return [
            call(
                "mandate",
                set_status=[{"order": "CMD-1042", "status": "Expédiée" if len(told) > 1 else "Shipped"}],
            )
        ]

    steps = iter([*SHIP, finish("Fait.")])
    trial = played(stack, "statut", model, mandate=True)
    assert (trial["verdict"], trial["model_calls"], trial["input_tokens"]) == ("pass", 5, 5000)
    assert ["[page]" in json.dumps(body["contents"]) for body in stack.model.bodies] == [
        False,
        False,
        True,
        True,
        True,
    ]
