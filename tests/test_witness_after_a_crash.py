"""Tests what a task says of a write that was in flight when the agent was killed."""

import threading

import pytest

from support import chaos
from support.harness import started, until
from support.lamp_shop import edit, price_grant
from support.live_tasks import LiveTask

pytestmark = pytest.mark.acceptance
ALLOWED = {"policy": {"rules": [{"action": "allow", "method": "POST", "path": "/products/*"}]}}


@pytest.fixture(scope="module")
def shared_stack():
    with started() as running:
        yield running


@pytest.mark.parametrize(
    ("sender", "has_witness", "is_saved", "outcome"),
    [
        ("mandate", True, True, "confirmed"),
        ("policy", True, True, "confirmed"),
        ("operator", True, False, "late"),
        ("policy", False, True, "unanswered"),
    ],
)
def test_a_write_in_flight_is_listed_and_settled_at_restart(
    stack, shop, sender, has_witness, is_saved, outcome
):
    has_arrived, may_answer = threading.Event(), threading.Event()

    def never_answer(usual):
        if is_saved:
            usual()
        has_arrived.set()
        may_answer.wait(60)

    shop.register(has_witness, **ALLOWED if sender == "policy" else {})
    shop.around_write = never_answer
    grants = price_grant("Lamp", "25") if sender == "mandate" else None
    task = LiveTask(stack, shop.name, edit("Lamp", "Price", "25"), grants)
    if sender != "policy":
        task.answer(task.next("mandate", "approval"))
    assert has_arrived.wait(60)
    chaos.kill(stack, "agent")
    may_answer.set()
    (write,) = task.finish()
    assert (write.outcome, len(shop.saves)) == (outcome, 1)
    assert "restart" in [event.type for event in task.events]
    until(lambda: stack.browser.get("/v1/sessions").json()["open"] == 0, limit=10)
