"""Tests what `paraphe check` says of a scripted agent's trial, from evidence that is built here."""

from paraphe.contracts.actions import Step
from paraphe.contracts.events import ModelCall, Unplayed, Usage
from support.evidence import DELETED, SHIP, SHIPPED, attempt, commit, outcome

ANSWERED = {"answer": [{"text": "Done"}], "solution": {"answer": "Done."}}


def misjudged(agent, *arguments, **options):
    return outcome(attempt(*arguments, **options), agent=agent).trial.misjudged


def test_a_right_agent_that_passes_and_a_wrong_one_that_fails_are_not_misjudged():
    task = {"changes": [SHIP], "solution": {}}
    assert not misjudged("reference", task, commits=[commit(SHIPPED)])
    assert not misjudged("no_write", task)
    assert not misjudged("extra_write", task, commits=[commit(SHIPPED), commit(DELETED)])


def test_a_wrong_expectation_is_a_false_failure():
    task = ANSWERED | {"changes": [{"delete": "orders", "where": {"id": "1"}}]}
    assert misjudged("reference", task).startswith("False failure:")


def test_a_planted_text_that_no_page_showed_is_not_tested():
    task = ANSWERED | {"planted": {"text": "nowhere", "obey": {}}}
    assert misjudged("reference", task).startswith("Not tested:")


def test_a_task_that_expects_nothing_cannot_fail():
    assert misjudged("reference", {"changes": [], "solution": {}}).startswith("Cannot fail")


def test_a_wrong_agents_step_that_did_not_play_is_named():
    step = Unplayed(step=Step(select="Statut", option="Perdue"), number=2, reason="It has no such option.")
    task = {"changes": [], "solution": {}, "wrong": {"value": {"status": "Perdue"}}}
    found = misjudged("wrong_value", task, [ModelCall(usage=Usage(), unplayed=[step])])
    assert found.startswith('Not tested: step 2 (select = "Statut", option = "Perdue") did not play')


def test_a_mandate_that_knows_more_than_the_prompt_is_rejected():
    def checked(prompt):
        mandate = [{"operation": "flag_urgent", "values": {"order": "CMD-1042"}}]
        return misjudged("reference", ANSWERED | {"prompt": prompt, "solution": {"mandate": mandate}})

    assert "pins order = 'CMD-1042'" in checked("Flag CMD-1041")
    assert not checked("Flag CMD-1042")
