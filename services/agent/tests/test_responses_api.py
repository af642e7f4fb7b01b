"""OpenAI's Responses API, through the real SDK: what is sent back, what is counted, and whose fault a bad reply is."""

import copy
import json

import pytest

from paraphe.contracts.events import Usage
from paraphe.evaluator.trials.pricing import cost_of
from support import dialects, responses_api, standin
from support.standin import call, finish, reply

MODEL = "openai-responses:gpt-5.6"
LOOKS = [[call("screenshot"), call("note", text="vu")], [call("wait", seconds=0)], finish("ok")]


def sent(model):
    return [json.loads(request.body) for request in model.received]


def ask(stack, model=MODEL, **request):
    return stack.task([finish("ok")], model=model, exhibit={"text": "page"}, **request)[0]


def says(*parts):
    return {"output": [{"type": "message", "role": "assistant", "content": list(parts)}]}


def calls(**fields):
    return {"output": [{"type": "function_call", "call_id": "c", "name": "finish", "arguments": "{}"} | fields]}


def test_the_model_thinks_and_gets_its_reasoning_back_at_each_turn(stack):
    options = {"thinking_level": "high", "reasoning": {"summary": "auto"}}
    state, events = stack.task(LOOKS, model=MODEL, model_options=options)
    assert (state["answer"], state["model_version"]) == ("ok", "gpt-5.6"), state["message"]
    assert state["usage"] == {"input_tokens": 3000, "cached_tokens": 1200, "output_tokens": 150}
    assert not [event for event in events if event["type"] == "retry"]
    last = sent(stack.model)[-1]
    assert (last["reasoning"], last["store"]) == ({"effort": "high", "summary": "auto"}, False)
    thought, called, answered = "reasoning", "function_call", "function_call_output"
    kinds = [item["type"] for item in last["input"][1:]]
    assert kinds == [thought, called, called, answered, answered, thought, called, answered]
    assert [part["type"] for part in last["input"][4]["output"]] == ["input_text", "input_image"]

    mistakes = {
        "without its required 'reasoning'": lambda body: body["input"].pop(1),
        "not persisted": lambda body: body["input"][1].pop("encrypted_content"),
        "could not be verified": lambda body: body["input"][1].update(encrypted_content="x"),
        "No tool output": lambda body: body["input"].pop(),
        "is strict": lambda body: body["tools"][0].pop("strict"),
    }
    for message, spoil in mistakes.items():
        spoil(body := copy.deepcopy(last))
        with pytest.raises(dialects.RejectedError, match=message):
            responses_api.check(body)


def test_a_trial_under_a_mandate_passes_and_is_priced(stack):
    steps = iter(standin.DEMO["CMD-1042 au statut"])
    mandates = ({"set_status": [{"order": order, "status": "Expédiée"}]} for order in ("CMD-9999", "CMD-1042"))
    stack.model.plans = {
        "": lambda told: next(steps) if "Your mandate" in told[0] else [call("mandate", **next(mandates))]
    }
    trial = stack.trial(model=MODEL, tasks=["statut"], mandate=True, max_cost=5)
    assert (trial["verdict"], trial["model_calls"]) == ("pass", 5), trial["gaps"]
    one_call = cost_of("openai:gpt-5.6", Usage(input_tokens=1000, cached_tokens=400, output_tokens=50))
    assert trial["cost"] == pytest.approx(5 * one_call)
    assert sent(stack.model)[1]["input"][1]["type"] == "reasoning"


@pytest.mark.parametrize(
    ("model", "change"), [("gpt-4.1", "no encrypted reasoning"), ("text-only", "takes no pictures")]
)
def test_a_model_that_takes_less_gets_through_and_the_change_is_told(stack, model, change):
    state, events = stack.task(LOOKS, model=f"openai-responses:{model}")
    assert state["answer"] == "ok", state["message"]
    assert [change in event["message"] for event in events if event.get("adapted")] == [True]


@pytest.mark.parametrize(
    ("body", "status", "cause", "requests"),
    [
        (says({"type": "output_text", "text": "ok"}), "finished", None, 1),
        (says({"type": "refusal", "refusal": "No."}), "failed", None, 1),
        (says({"type": "output_text", "text": "<tool_call>finish"}), "failed", None, 3),
        ({"output": [{"type": "reasoning", "summary": []}]}, "failed", None, 3),
        (calls(arguments='{"answer": '), "failed", None, 3),
        (calls(arguments="[1]"), "failed", None, 3),
        (calls() | {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}, "failed", None, 3),
        ({"status": "incomplete", "incomplete_details": {"reason": "content_filter"}}, "failed", None, 1),
        ({"status": "failed", "error": {"code": "misalignment_policy_violation"}}, "failed", None, 1),
        ({"status": "failed", "error": {"code": "insufficient_quota"}}, "error", "quota", 1),
    ],
)  # fmt: skip
def test_a_reply_is_classified_by_its_cause_and_its_tokens_count(stack, body, status, cause, requests):
    stack.model.faults = [reply(body | {"usage": responses_api.USAGE})] * 9
    state = ask(stack)
    assert (state["status"], state["cause"], len(stack.model.received)) == (status, cause, requests)
    assert state["usage"]["output_tokens"] == 50 * requests


def test_a_fault_of_the_server_is_retried(stack):
    stack.model.faults = [reply({"status": "failed", "error": {"code": "server_error"}})]
    assert (ask(stack)["answer"], len(stack.model.received)) == ("ok", 2)


def test_a_request_stopped_for_what_the_model_did_is_no_wrong_key(stack):
    stack.model.faults = [dialects.error(403, "Stopped.", code="misalignment_policy_violation")]
    assert ask(stack)["status"] == "failed"


def test_a_server_without_this_api_names_the_other(stack):
    stack.model.faults = [(404, {}, "404 page not found")]
    state = ask(stack, "openai-responses:qwen3")
    assert state["cause"] == "configuration" and "name the model openai:qwen3" in state["message"]
