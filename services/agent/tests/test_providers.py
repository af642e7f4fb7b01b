"""Each provider's ways: its options, its dialect, its prices and where its key goes."""

import asyncio
import json
import os
from contextlib import aclosing
from datetime import UTC, datetime

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from google.genai import types

from paraphe.agent.models import catalog, gemini_turns, openai_turns, responses_turns
from paraphe.agent.models.base import TransientError, UnusableReplyError, WastedReplyError
from paraphe.agent.models.history import History
from paraphe.agent.models.truncation import Truncation
from paraphe.agent.tasks.ending import OutageError
from paraphe.contracts.agent import TaskRequest
from paraphe.contracts.events import Usage
from paraphe.evaluator.trials.pricing import cost_of
from support import dialects, harness, standin
from support.standin import call, error, finish, reply

LOOKS = [[call("screenshot")], [call("note", text="vu")], finish("ok")]
CALL_WITH_NO_ID = {"type": "function_call", "call_id": None, "name": "finish", "arguments": "{}"}


def sent(model):
    return [json.loads(request.body) for request in model.received]


@pytest.fixture
def google(monkeypatch):
    """A stand-in for both of Google's services, and an environment that names no other."""
    with standin.StandIn() as model:
        model.reset({"task": [finish("ok")]})
        for name in os.environ.keys() - harness.clean_environment().keys():
            monkeypatch.delenv(name)
        monkeypatch.setenv("GOOGLE_GEMINI_BASE_URL", f"{model.url}/")
        monkeypatch.setenv("GOOGLE_VERTEX_BASE_URL", f"{model.url}/vertex/")
        monkeypatch.setenv("GOOGLE_API_KEY", standin.KEY)
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        # With a file named here, even a missing one, Google's library looks nowhere else.
        monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", "/nonexistent.json")
        yield model


def one_call(model, **options):
    async def ask():
        request = TaskRequest(instruction="task", model=model, model_options=options)
        async with aclosing(catalog.connect(request, 10)) as adapter:
            return await adapter.reply(History("task"))

    return asyncio.run(ask())


@pytest.mark.parametrize(
    ("model", "path"),
    [
        ("gemini-3.5-flash", "/v1/models/gemini-3.5-flash"),
        ("gemini-flash-latest", "/v1beta/models/gemini-flash-latest"),
        ("vertex:gemini-3.5-flash", "/vertex/v1beta1/publishers/google/models/gemini-3.5-flash"),
    ],
)
def test_the_name_alone_says_where_the_key_goes(google, monkeypatch, model, path):
    monkeypatch.setenv("GOOGLE_GENAI_USE_VERTEXAI", "true")
    monkeypatch.setenv("GOOGLE_GENAI_USE_ENTERPRISE", "true")
    assert one_call(model).calls[0].name == "finish"
    assert [request.path for request in google.received] == [f"{path}:generateContent"]


def test_vertex_with_a_project_uses_its_credentials_and_not_the_key(google, monkeypatch, tmp_path):
    monkeypatch.setenv("GOOGLE_CLOUD_PROJECT", "essai")
    with pytest.raises(OutageError, match="credentials cannot be used") as refusal:
        one_call("vertex:gemini-3.5-flash")
    assert refusal.value.cause == "configuration"
    key = rsa.generate_private_key(65537, 2048).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    account = {"type": "service_account", "project_id": "essai", "client_email": "agent@essai.example"}
    file = tmp_path / "account.json"
    file.write_text(json.dumps(account | {"private_key": key.decode(), "token_uri": f"{google.url}/token"}))
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(file))
    assert one_call("vertex:gemini-3.5-flash").usage.input_tokens == 1000
    assert google.received[-1].path.startswith("/vertex/v1beta1/projects/essai/locations/global/")
    assert "x-goog-api-key" not in google.received[-1].headers


@pytest.mark.parametrize(
    ("model", "options", "said"),
    [
        ("gemini-3.5-flash", {"http_options": {"headers": {"x": "y"}}}, "no model option 'http_options'"),
        ("gemini-3.5-flash", {"max_tokens": 9}, "Did you mean 'max_output_tokens'"),
        ("gemini-3.5-flash", {"seed": "x"}, "option seed is wrong"),
        ("gemini-3.5-flash", {"thinking_level": "xhigh"}, "XHIGH is not supported"),
        ("openai:local", {"messages": []}, "Paraphe sets it"),
        ("openai-responses:local", {"previous_response_id": "r"}, "Paraphe sets it"),
        ("openai-responses:local", {"thinking_level": "low", "reasoning": "high"}, "must be an object"),
    ],
)
def test_a_wrong_option_is_named(google, model, options, said):
    with pytest.raises(OutageError, match=said) as refusal:
        one_call(model, **options)
    assert refusal.value.cause == "configuration"


def test_options_go_from_the_command_to_the_provider_and_into_the_report(stack, tmp_path):
    options = ["--thinking", "low", "--model-option", "max_output_tokens=4096"]
    done = stack.cli("eval", "--model", "gemini-3.5-flash", "--task", "recherche", *options, "--out", tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr
    configs = [body["generationConfig"] for body in stack.model.bodies]
    assert configs == [{"maxOutputTokens": 4096, "thinkingConfig": {"thinkingLevel": "LOW"}}]
    settings = json.loads((tmp_path / "report.json").read_text())["settings"]
    assert settings["model_options"] == {"thinking_level": "low", "max_output_tokens": 4096}


@pytest.mark.parametrize(
    ("model", "change"),
    [
        ("gpt-5.6", "reasoning_effort=none"),
        ("deepseek-v4-flash", "tool_choice=required"),
        ("mistral-medium", "before each screenshot"),
        ("text-only", "takes no pictures"),
        ("gemini-3.5-flash", None),
    ],
)
def test_each_dialect_gets_through_a_task_and_any_change_is_told(stack, model, change):
    state, events = stack.task(LOOKS, model=f"openai:{model}")
    assert (state["answer"], state["model_calls"]) == ("ok", 3), state["message"]
    changes = [event["message"] for event in events if event.get("adapted")]
    assert [change in each for each in changes] == ([True] if change else [])
    assert len(stack.model.received) == 3 + len(changes)


def test_a_change_shows_in_the_run_and_never_overrides_an_option(stack):
    advice = stack.trial(model="openai:gpt-5.6", tasks=["recherche"])["advice"][0]
    assert "does not think" in advice and "openai-responses:gpt-5.6" in advice
    stack.model.reset()
    options = {"thinking_level": "high"}
    state, _ = stack.task(LOOKS, model="openai:gpt-5.6", model_options=options, exhibit={"text": "page"})
    assert state["cause"] == "configuration" and "openai-responses:gpt-5.6" in state["message"]
    assert [body["reasoning_effort"] for body in sent(stack.model)] == ["high"]


@pytest.mark.parametrize(
    ("request_", "advice"),
    [
        ({"model": "openai:text-only", "observe": "tree+screenshot"}, "use --observe tree"),
        ({"model": "openai:ollama"}, "OLLAMA_CONTEXT_LENGTH"),
    ],
)
def test_a_server_that_cannot_take_the_prompt_stops_the_run_and_the_model_is_not_blamed(
    stack, request_, advice
):
    run = stack.run(tasks=["statut"], repeat=2, **request_)
    assert [trial["verdict"] for trial in run["trials"]] == ["error", None]
    assert advice in run["stopped"]


@pytest.mark.parametrize(
    ("counts", "noticed"),
    [
        ([1500, 2050, 2600], "whole doubt whole"),
        ([1500, 1500, 1500], "whole whole whole"),
        ([1500, 2000, 2100], "whole whole cut"),
        ([4096, 4096], "doubt cut"),
    ],
)
def test_truncation_is_told_from_the_counts(counts, noticed):
    truncation, messages = Truncation(), [{"role": "user", "content": "page"}]
    found = []
    for count in counts:
        found.append(truncation.judge(messages, count, "server"))
        messages = [*messages, {"role": "tool", "content": "page " * 300}]
    assert found == noticed.split()


@pytest.mark.parametrize(("reasoning", "noticed"), [([], "cut"), ([{"type": "reasoning"}], "whole")])
def test_on_the_responses_api_a_count_may_fall_only_after_reasoning(reasoning, noticed):
    truncation, items = Truncation(), [{"role": "user", "content": "page"}]
    truncation.judge(items, 1500, "server")
    result = {"type": "function_call_output", "output": "page " * 300}
    assert truncation.judge([*items, *reasoning, result], 1600, "server") == noticed


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ((400, {}, '{"code": "Invalid argument", "error": "Incorrect API key provided"}'), "configuration"),
        ((400, {}, '[{"error": {"status": "FAILED_PRECONDITION"}}]'), "configuration"),
        (dialects.error(400, "No.", code="model_not_found"), "configuration"),
        (dialects.error(400, "Your credit balance is too low to access the API."), "quota"),
        (dialects.error(429, "No.", code="insufficient_quota"), "quota"),
        (dialects.error(400, "No."), "provider"),
    ],
)
def test_a_lasting_refusal_is_known_by_its_words_whatever_its_status(google, monkeypatch, fault, cause):
    monkeypatch.setenv("OPENAI_BASE_URL", f"{google.url}/v1")
    google.faults = [fault]
    with pytest.raises(OutageError) as refusal:
        one_call("openai:local")
    assert refusal.value.cause == cause


@pytest.mark.parametrize(
    ("body", "ending"),
    [
        ('{"error": "No model is loaded."}', "400 - No model is loaded."),
        ('[{"error": {"message": "No model is loaded."}}]', "400 - No model is loaded."),
        ("No model is loaded.", "400 - No model is loaded."),
        ("<html>Bad request</html>", "400"),
    ],
)
def test_a_refusal_is_quoted_in_whichever_form_it_comes(google, monkeypatch, body, ending):
    monkeypatch.setenv("OPENAI_BASE_URL", f"{google.url}/v1")
    google.faults = [(400, {}, body)]
    with pytest.raises(OutageError, match=f"{ending}$"):
        one_call("openai:local")


@pytest.mark.parametrize(
    ("model", "fault"),
    [
        ("gemini-3.5-flash", (200, {}, "<html>garbage")),
        ("gemini-3.5-flash", reply([1])),
        ("gemini-3.5-flash", lambda _: None),
        ("openai-responses:gpt-5.6", reply({"status": "queued"})),
        ("openai-responses:gpt-5.6", reply({"output": [CALL_WITH_NO_ID]})),
        ("openai-responses:gpt-5.6", reply({})),
        ("openai-responses:gpt-5.6", reply([1])),
    ],
)
def test_a_reply_that_cannot_be_read_is_worth_another_try(google, monkeypatch, model, fault):
    monkeypatch.setenv("OPENAI_BASE_URL", f"{google.url}/v1")
    google.faults = [fault]
    with pytest.raises((TransientError, WastedReplyError)) as raised:
        one_call(model)
    assert isinstance(getattr(raised.value, "fault", raised.value), TransientError)


def test_a_limit_per_minute_is_worth_another_try(google, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", f"{google.url}/v1")
    google.faults = [dialects.error(429, "Tokens per minute limit exceeded.", code="token_quota_exceeded")]
    with pytest.raises(TransientError):
        one_call("openai:local")


@pytest.mark.acceptance
def test_a_run_whose_every_request_is_refused_stops(stack):
    stack.model.faults = [dialects.error(400, "No.")] * 6
    run = stack.run(model="openai:local")
    assert [trial["verdict"] for trial in run["trials"]] == ["error"] * 3 + [None] * 3
    assert "No." in run["stopped"]


@pytest.mark.acceptance
def test_refusals_do_not_stop_a_run_that_has_a_result(stack):
    stack.model.faults = [None] + [error(400, "INVALID_ARGUMENT", "No.")] * 3
    run = stack.run(model="gemini-3.5-flash", tasks=["recherche"], repeat=4)
    assert [trial["verdict"] for trial in run["trials"]] == ["pass", "error", "error", "error"]
    assert run["stopped"] is None


@pytest.mark.parametrize(
    ("reason", "status", "calls"),
    [
        ("OTHER", "failed", 3),
        ("CONTINUATION", "failed", 3),
        ("TOO_MANY_TOOL_CALLS", "failed", 3),
        ("LANGUAGE", "failed", 1),
        ("MODEL_ARMOR", "failed", 1),
        ("PUP_LIMITED_DISABLED", "error", 1),
        ("MISSING_THOUGHT_SIGNATURE", "error", 1),
    ],
)
def test_a_finish_reason_is_classified_by_its_cause_and_its_tokens_count(stack, reason, status, calls):
    usage = {"promptTokenCount": 100, "thoughtsTokenCount": 7}
    stack.model.faults = [reply({"candidates": [{"finishReason": reason}], "usageMetadata": usage})] * 9
    state, _ = stack.task([finish("ok")], exhibit={"text": "page"})
    assert (state["status"], len(stack.model.received)) == (status, calls)
    assert state["usage"] == {"input_tokens": 100 * calls, "cached_tokens": 0, "output_tokens": 7 * calls}


@pytest.mark.parametrize("reason", types.FinishReason)
def test_every_finish_reason_of_the_sdk_is_known(reason):
    with pytest.raises((UnusableReplyError, WastedReplyError)) as raised:
        gemini_turns.read(types.GenerateContentResponse(candidates=[types.Candidate(finish_reason=reason)]))
    assert "does not know" not in str(raised.value)


def test_a_limited_account_stops_the_run(stack):
    stack.model.faults = [reply({"candidates": [{"finishReason": "PUP_LIMITED_DISABLED"}]})]
    run = stack.run(model="gemini-3.5-flash", tasks=["recherche"], repeat=2)
    assert [trial["verdict"] for trial in run["trials"]] == ["error", None]
    assert "Prohibited Use Policy" in run["stopped"]


@pytest.mark.parametrize(
    "fault",
    [
        dialects.ollama_error("error parsing tool call: raw='{\"ref\": 7}]', err=invalid character ']'"),
        dialects.ollama_error("error parsing tool call: raw='tool_choice, image, context length', err=EOF"),
        dialects.ollama_error("XML syntax error on line 8: element <function> closed by </parameter>"),
        dialects.ollama_error("expected element type <function> but have <parameter>"),
        dialects.ollama_error("invalid character ']' after object key:value pair"),
        dialects.ollama_error("failed to parse JSON: unexpected end of JSON input"),
        dialects.ollama_error("EOF"),
        dialects.llama_cpp_error("Failed to parse input at pos 184: <tool_call>click"),
        dialects.llama_cpp_error(
            "Failed to parse tool call arguments as JSON: [json.exception.parse_error.101]"
        ),
        dialects.llama_cpp_error(
            "The model produced output that does not match the expected peg-native format"
        ),
    ],
)
def test_a_500_for_a_malformed_call_is_the_models_fault(stack, fault):
    stack.model.faults = [fault] * 9
    state, _ = stack.task([finish("ok")], model="openai:local", exhibit={"text": "page"})
    assert (state["status"], state["model_calls"], len(stack.model.received)) == ("failed", 3, 3)
    assert "malformed" in state["message"]


@pytest.mark.parametrize(
    ("fault", "calls"),
    [
        (dialects.ollama_error("unexpected end of JSON input"), 2),
        (dialects.ollama_error("llama runner process has terminated: exit status 2"), 1),
        (dialects.ollama_error("an error was encountered while running the model: unexpected EOF"), 1),
        (
            dialects.error(
                500, "invalid character '<' looking for beginning of value", code="bad_response_body"
            ),
            1,
        ),
    ],
)
def test_a_500_is_retried_and_is_a_call_of_the_models_only_if_it_was_malformed(stack, fault, calls):
    stack.model.faults = [fault]
    state, _ = stack.task([finish("ok")], model="openai:local", exhibit={"text": "page"})
    assert (state["answer"], state["model_calls"]) == ("ok", calls)


def test_a_reply_that_the_server_spoilt_is_retried_and_its_tokens_count(stack):
    usage = {"prompt_tokens": 100, "completion_tokens": 2, "total_tokens": 107}
    stack.model.faults = [reply({"choices": [], "usage": usage})]
    state, _ = stack.task([finish("ok")], model="openai:local", exhibit={"text": "page"})
    assert (state["answer"], state["usage"]["input_tokens"], state["usage"]["output_tokens"]) == ("ok", 100, 7)


def test_each_call_is_priced_alone_by_the_version_that_answered(stack):
    """Summed, the 300,000 tokens would fall in the dearer tier, and cost $1.335."""
    usage = {"promptTokenCount": 20_000, "candidatesTokenCount": 500}

    def answered_by_pro(request):
        body = json.loads(stack.model.gemini(standin.camel(json.loads(request.body)), "")[2])
        return reply(body | {"usageMetadata": usage, "modelVersion": "gemini-3.1-pro-preview"})

    stack.model.plans = {"CMD-1042": [[call("note", text="vu")]] * 14 + [finish("ok")]}
    stack.model.faults = [answered_by_pro] * 15
    trial = stack.trial(model="gemini-3.5-flash", tasks=["statut"])
    assert (trial["input_tokens"], trial["cost"]) == (300_000, pytest.approx(0.69))


def test_a_write_to_openais_cache_costs_more_than_plain_input_on_both_apis():
    written = {"cached_tokens": 0, "cache_write_tokens": 1000}
    usages = [
        openai_turns.usage_of({"usage": {"prompt_tokens": 1000, "prompt_tokens_details": written}}),
        responses_turns.usage_of({"usage": {"input_tokens": 1000, "input_tokens_details": written}}),
    ]
    plain = cost_of("openai:gpt-5.6", Usage(input_tokens=1000))
    assert [cost_of("openai:gpt-5.6", usage) for usage in usages] == pytest.approx([1.25 * plain] * 2)


def test_a_price_is_that_of_the_server_and_of_the_day():
    usage = Usage(input_tokens=1000, output_tokens=0)
    assert cost_of("openai:deepseek-chat", usage, server="https://api.deepseek.com") > 0
    assert cost_of("openai:deepseek-chat", usage, server="http://127.0.0.1:11434") is None
    before, after = (
        cost_of("vertex:gemini-3.6-flash", usage, at=datetime(year, 12, 1, tzinfo=UTC)) for year in (2026, 2027)
    )
    assert (before, after) == pytest.approx((0.00075, 0.0015))
