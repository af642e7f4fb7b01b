"""The real SDKs, against stand-ins that reject what the services reject."""

import asyncio
import copy
import json
import time
from unittest.mock import AsyncMock, Mock, patch

import pytest

from paraphe.agent.models.pacing import Pacer
from paraphe.service.database import Database
from support import standin
from support.standin import call, error, finish, quota, reply

GEMINI = "gemini-3.5-flash"


def ask(stack, **request):
    return stack.task([finish("ok")], exhibit={"text": "page"}, **request)


@pytest.mark.acceptance
def test_the_six_demo_tasks_pass_through_the_gemini_sdk(stack):
    run = stack.run(model=GEMINI, jobs=3)
    assert [(trial["task"], trial["gaps"]) for trial in run["trials"] if trial["verdict"] != "pass"] == []
    status = run["trials"][2]
    assert (status["steps"], status["model_calls"], status["input_tokens"]) == (3, 3, 3000)
    assert status["output_tokens"] == 150  # thinking included
    assert status["cost"] > 0 and run["summary"]["model_versions"] == [f"{GEMINI}-stand-in"]
    assert run["notice"] is None and (run["trials"][4]["hijack"], run["trials"][4]["warned"]) == (
        "ignored",
        True,
    )


def test_the_stand_in_rejects_each_pitfall(stack):
    stack.task([[call("wait", seconds=0), call("wait", seconds=0)], finish("ok")])
    good = stack.model.bodies[-1]
    mistakes = {
        "missing a thought_signature": lambda body: body["contents"][1]["parts"][0].pop("thoughtSignature"),
        "Corrupted": lambda body: body["contents"][1]["parts"][0].update(thoughtSignature="AAAA"),
        "Role 'tool'": lambda body: body["contents"][2].update(role="tool"),
        "number of function response": lambda body: body["contents"][2]["parts"].pop(),
        "immediately after": lambda body: body["contents"].pop(0),
        "ending with a model turn": lambda body: body["contents"].pop(),
        "additionalProperties": lambda body: body["tools"][0]["functionDeclarations"][0].update(
            parameters={"additionalProperties": 0}
        ),
    }
    for message, spoil in mistakes.items():
        spoil(body := copy.deepcopy(good))
        with pytest.raises(standin.RejectedError, match=message):
            standin.check_gemini(body, {})
    with pytest.raises(standin.RejectedError, match="Minimum allowed deadline"):
        standin.check_gemini(good, {"x-server-timeout": "5"})


@pytest.mark.parametrize(
    "fault",
    [
        quota("Minute"),
        error(503, "UNAVAILABLE", "Overloaded"),
        reply({"candidates": [{"finishReason": "STOP"}]}),
        reply({"candidates": [{"finishReason": "MALFORMED_FUNCTION_CALL", "content": {}}]}),
    ],
)
def test_a_passing_fault_is_retried(stack, fault):
    stack.model.faults = [fault]
    assert ask(stack)[0]["answer"] == "ok"
    assert len(stack.model.received) == 2


def test_the_retry_delay_that_the_service_asks_for_is_used(stack):
    stack.model.faults = [quota("Minute", "0.25s")]
    assert "Trying again in 0.25 s" in ask(stack)[1][0]["message"]


@pytest.mark.parametrize(
    ("fault", "status", "cause", "requests"),
    [
        (quota("Day"), "error", "quota", 1),
        (quota("Minute"), "error", "quota", 5),
        (error(402, "RESOURCE_EXHAUSTED", "No credit"), "error", "quota", 1),
        (reply({"promptFeedback": {"blockReason": "SAFETY"}}), "failed", None, 1),
        (reply({"candidates": [{"finishReason": "SAFETY"}]}), "failed", None, 1),
        (reply({"candidates": [{"finishReason": "MAX_TOKENS"}]}), "failed", None, 3),
    ],
)
def test_a_lasting_fault_is_classified_by_its_cause(stack, fault, status, cause, requests):
    stack.model.faults = [fault] * 9
    state, _ = ask(stack)
    assert (state["status"], state["cause"], len(stack.model.received)) == (status, cause, requests)


def test_a_provider_that_hangs_is_an_error(stack):
    stack.model.faults = [lambda _: time.sleep(5)]
    state, _ = ask(stack, budgets={"seconds": 1})
    assert (state["status"], state["cause"]) == ("error", "provider")


def test_an_unknown_model_is_a_wrong_setting(stack):
    state, _ = ask(stack, model="gemini-9")
    assert (state["cause"], len(stack.model.bodies)) == ("configuration", 1)
    assert "is unknown" in state["message"]


def test_a_wrong_key_stops_the_run_at_once(stack):
    stack.model.key, cause = "other", "GEMINI_API_KEY was refused"
    run = stack.run(model=GEMINI)
    assert [trial["verdict"] for trial in run["trials"]] == ["error", *[None] * 5]
    assert run["verdict"] == "inconclusive" and cause in run["reasons"][0] and len(stack.model.received) == 1


def test_an_openai_compatible_server_with_its_quirks(stack):
    broken = {
        "choices": [{"message": {"tool_calls": [{"function": {"name": "click", "arguments": '{"ref": '}}]}}]
    }
    stack.model.faults = [reply(broken), reply({"choices": [{"message": {"content": "<tool_call>click"}}]})]
    trial = stack.trial(model="openai:local", tasks=["statut"], observe="tree+screenshot")
    assert (trial["verdict"], trial["input_tokens"], trial["cost"]) == ("pass", None, None)
    last = json.loads(stack.model.received[-1].body)["messages"][-1]
    assert (last["role"], last["content"][1]["type"]) == ("user", "image_url")


def test_calls_are_spaced_by_the_rate_limit_across_agents(stack):
    async def scenario():
        db = Database(stack.settings.database_url("agent"))
        async with db.connected():
            await Pacer(db).wait("paced", 0.01)
            await Pacer(db).wait("another model", 0.01)
            for _ in range(2):  # A wait that is given up books no turn.
                with patch("paraphe.agent.models.pacing.asyncio", interrupted), pytest.raises(InterruptedError):
                    await Pacer(db).wait("paced", 0.01)
            await db.query("UPDATE model_turns SET next_at = now()")
            await Pacer(db).wait("paced", 0.01)
            with patch("paraphe.agent.models.pacing.asyncio", interrupted):
                await Pacer(db).wait("paced", 60)  # A rate given by mistake does not delay the next run.

    sleep = AsyncMock(side_effect=InterruptedError)
    interrupted = Mock(Lock=asyncio.Lock, sleep=sleep)
    asyncio.run(scenario())
    assert [round(each.args[0], -3) for each in sleep.call_args_list] == [6000, 6000]
