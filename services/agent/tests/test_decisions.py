"""What the operator is shown of a write, and what is recorded of it."""

import asyncio
import json
from datetime import UTC, datetime

import pytest

from paraphe.agent.console import card
from paraphe.agent.tasks.ending import OutageError
from paraphe.agent.tasks.operator import Operator
from paraphe.agent.tasks.trace import Trace
from paraphe.agent.tasks.webhook import Webhook
from paraphe.contracts.agent import TaskState
from paraphe.contracts.browser import FieldChange, GateEvent, Held
from paraphe.contracts.events import Approval, AtGate, Decided, Ended
from paraphe.contracts.operations import Operation
from paraphe.contracts.write_outcomes import ledger
from paraphe.service.settings import Settings

HELD = Held(id="h", method="POST", url="http://app.test/save", fields={"amount": "secret-sum"})
STATUS = FieldChange(name="status", label="Status", before="New", after="Done", raw_after=["3"])


def at_gate(kind, status=None):
    return AtGate.of(
        GateEvent(type=kind, kind="write", method="POST", url=HELD.url, message="", status=status, held_id="h")
    )


def decided(outcome):
    return Decided(outcome=outcome, held=HELD)


@pytest.mark.parametrize(
    ("events", "standing"),
    [
        ([decided("approved"), at_gate("sent", 303)], "written"),
        ([decided("approved"), at_gate("sent", 200)], "unknown"),
        ([decided("approved"), at_gate("sent", 422)], "not_written"),
        ([decided("approved"), at_gate("sent", 500)], "unknown"),
        ([decided("approved"), at_gate("unknown")], "unknown"),
        ([decided("approved"), at_gate("expired")], "not_written"),
        ([decided("approved")], "unknown"),
        ([decided("expired")], "not_written"),
        ([], "not_written"),
    ],
)
def test_only_a_write_that_the_application_took_counts_as_written(events, standing):
    (write,) = ledger([at_gate("held"), Approval(held=HELD), *events, Ended(outcome="cancelled")])
    assert write.standing == standing


@pytest.mark.parametrize(
    ("changes", "position", "in_view"),
    [
        ([STATUS], None, ["owner", "password"]),
        ([STATUS.model_copy(update={"raw_after": ["4"]})], None, ["status", "owner", "password"]),
        ([], None, ["status", "title", "owner", "password"]),
        ([STATUS], 1, ["[1].status", "[1].title", "[1].owner", "[1].csrf", "[1].password"]),
    ],
)
def test_the_card_hides_only_what_is_known_to_be_unchanged(changes, position, in_view):
    fields = {"status": "3", "title": "Crash", "owner": "2", "csrf": "•", "password": "•"}
    operation = Operation(method="POST", sent_as="POST", path="/save", fields=fields, position=position)
    known = {"unchanged": ["title", "csrf"], "masked": ["csrf", "password"]}
    held = HELD.model_copy(update=known | {"operations": [operation], "changes": changes})
    assert [field.name for field in card.other_fields(held)] == in_view


def test_a_wait_is_announced_with_a_link_alone_and_its_timeout_is_no_refusal(site):
    class NoStore:
        async def append(self, state, events):
            pass

    state = TaskState(id="t1", instruction="secret-task", model="reference", created_at=datetime.now(UTC))
    webhook = Webhook(Settings(webhook_url=f"{site.url}/hook", console_url="https://console.test/"))
    trace = Trace(NoStore(), state)

    async def wait():
        with pytest.raises(OutageError):
            await Operator(trace, 0.01, lambda asked: webhook.announce(state, asked)).approve(HELD)
        await asyncio.gather(*asyncio.all_tasks() - {asyncio.current_task()})

    asyncio.run(wait())
    assert (trace.events[-1].outcome, trace.events[-1].by) == ("expired", None)
    (sent,) = site.writes
    news = json.loads(sent.body)
    assert (news["type"], news["link"]) == ("approval", "https://console.test/tasks/t1")
    assert news["deadline"] and b"secret" not in sent.body
