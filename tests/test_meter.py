"""Tests the meter between a client and a stand-in for the providers: what it counts, and whom it blames."""

import asyncio
import os
import threading
from unittest.mock import patch

import httpx2
import pytest
from anyio.from_thread import start_blocking_portal
from google import genai

from paraphe.contracts.events import Usage
from paraphe.evaluator.trials.pricing import cost_of
from paraphe.outside.meter import PROVIDERS, Meter
from support import provider_replies as replies
from support.provider_replies import (
    CHAT,
    GENERATE,
    INTERACTIONS,
    MESSAGES,
    RESPONSES,
    cut_off,
    error,
    stream,
    whole,
)
from support.sites import Site

COUNTS = Usage(input_tokens=100, cached_tokens=60, output_tokens=9)
OVERLOADED = {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}
BAD_GEMINI_KEY = {"code": 400, "status": "INVALID_ARGUMENT", "details": [{"reason": "API_KEY_INVALID"}]}
UNPARSED = {"code": 500, "type": "server_error", "message": "Failed to parse input at pos 6: invalid api key"}


@pytest.fixture(scope="module")
def provider():
    with Site() as server:
        yield server


@pytest.fixture
def site(provider):
    """Gives the stand-in for every provider, with no page and no request from an earlier test."""
    provider.pages, provider.received = {}, []
    return provider


@pytest.fixture(scope="module")
def running_meter(provider):
    """Gives a meter, and the portal to its event loop. The tests share it, since it takes a while to stop."""
    variables = {variable: f"{provider.url}/base" for variable, _ in PROVIDERS.values()}
    with patch.dict(os.environ, variables, no_proxy="127.0.0.1"), start_blocking_portal() as portal:
        meter = Meter()
        with portal.wrap_async_context_manager(meter.running()):
            yield meter, portal


@pytest.fixture
def metered(site, running_meter):
    """Gives a function that runs an agent behind the meter, and returns the calls and the cause of the provider's fault."""
    meter, portal = running_meter

    async def play(agent):
        calls = []

        async def note(call):
            calls.append(call)

        with meter.account(note) as account:
            base = account.environment["GOOGLE_GEMINI_BASE_URL"]
            async with httpx2.AsyncClient(base_url=base, headers={"x-api-key": "k"}) as client:
                await agent(client)
            await account.settle()
        return calls, account.provider_error and account.provider_error.cause

    return lambda agent: portal.call(play, agent)


@pytest.fixture
def ask(site, metered):
    """Gives a function that posts to each path in turn, with the reply that the provider is to give."""

    def ask_each(*exchanges):
        async def agent(client):
            for path, reply in exchanges:
                site.pages[f"/base{path}"] = reply
                ask_each.replies.append(await client.post(path, json={"stream": True, "input": "Hi"}))

        return metered(agent)

    ask_each.replies = []
    return ask_each


def test_the_meter_counts_each_providers_replies(site, ask):
    calls, fault = ask(*replies.COUNTED)
    assert [(call.usage, call.model_version) for call in calls] == [(COUNTS, "m")] * len(replies.COUNTED)
    assert [call.text for call in calls[:2]] == ["Hi", ""] and fault is None
    assert "delta" in ask.replies[0].text and "usage" not in ask.replies[0].text
    assert {request.headers["x-api-key"] for request in site.received} == {"k"}


def test_an_accounts_address_ends_with_it(metered):
    async def call_late():
        meter = Meter()
        async with meter.running(), httpx2.AsyncClient() as client:
            with meter.account(None) as account:
                base = account.environment["OPENAI_BASE_URL"]
            return await client.post(base + RESPONSES)

    assert asyncio.run(call_late()).status_code == 404


def test_googles_own_client_is_counted_on_the_interactions_api(site, metered):
    site.pages[f"/base{INTERACTIONS}"] = replies.interaction
    picture = {"type": "image", "mime_type": "image/png", "data": "AAAA"}

    async def agent(client):
        options = {"base_url": str(client.base_url), "api_version": "v1"}
        async with genai.Client(api_key="k", vertexai=False, http_options=options).aio as google:
            answer = await google.interactions.create(model="m", input="Hi")
            events = [
                each async for each in await google.interactions.create(model="m", input=[picture], stream=True)
            ]
        assert answer.usage.total_thought_tokens == events[-1].interaction.usage.total_thought_tokens == 5

    calls, _ = metered(agent)
    assert [(call.usage, call.with_image) for call in calls] == [(COUNTS, False), (COUNTS, True)]


@pytest.mark.parametrize(
    ("path", "reply", "cause"),
    [
        (GENERATE, error(400, "API key not valid.", **BAD_GEMINI_KEY), "configuration"),
        (INTERACTIONS, whole([{"error": BAD_GEMINI_KEY}], 400), "configuration"),
        (
            GENERATE,
            error(400, "User location is not supported.", status="FAILED_PRECONDITION"),
            "configuration",
        ),
        (CHAT, (401, {}, "Unauthorized"), "configuration"),
        (CHAT, error(404, code="model_not_found"), "configuration"),
        (CHAT, error(402), "quota"),
        (CHAT, error(429, code="insufficient_quota"), "quota"),
        (MESSAGES, error(400, "Your credit balance is too low to access the Anthropic API."), "quota"),
        (MESSAGES, (429, {}, ""), "provider"),
        (CHAT, error(500, "llama runner process has terminated", type="api_error"), "provider"),
        (CHAT, error(200, code=502), "provider"),
        (MESSAGES, stream(OVERLOADED), "provider"),
        (CHAT, None, "provider"),
        (CHAT, error(429, code="token_quota_exceeded"), "provider"),
        (CHAT, error(400, code="context_length_exceeded"), None),
        (RESPONSES, error(403, code="misalignment_policy_violation"), None),
        (RESPONSES, error(404, "Item with id 'rs_1' not found."), None),
        ("/props", error(404), None),
        ("/v1/messages/count_tokens", whole({"input_tokens": 3}), None),
    ],
)
def test_a_request_that_no_model_worked_on_is_no_call_and_has_its_cause(ask, path, reply, cause):
    assert ask((path, reply)) == ([], cause)


def failed_response(code):
    failed = {"status": "failed", "error": {"code": code, "message": "No."}}
    return stream(replies.RESPONSE_START, {"type": "response.failed", "response": failed})


def failed_interaction(code):
    return stream(replies.INTERACTION_START, {"event_type": "error", "error": {"code": code, "message": "No."}})


@pytest.mark.parametrize(
    ("path", "reply", "cause"),
    [
        (MESSAGES, stream(replies.MESSAGE_START, OVERLOADED), "provider"),
        (MESSAGES, cut_off(stream(replies.MESSAGE_START)), "provider"),
        (CHAT, cut_off(whole({})), "provider"),
        (CHAT, stream(replies.CHAT_CHUNK, {"error": {"type": "server_error"}}), "provider"),
        (RESPONSES, failed_response("server_error"), "provider"),
        (RESPONSES, stream(replies.RESPONSE_START, {"type": "error", "code": "insufficient_quota"}), "quota"),
        (GENERATE, stream(replies.GEMINI_CHUNK, end='{\n  "error": {\n    "code": 503\n  }\n}\n'), "provider"),
        (INTERACTIONS, failed_interaction("api_error"), "provider"),
        (INTERACTIONS, failed_interaction("malformed_function_call"), None),
        (RESPONSES, failed_response("invalid_prompt"), None),
        (CHAT, error(500, "error parsing tool call: raw='{', err=unexpected EOF", type="api_error"), None),
        (CHAT, error(500, "unexpected end of JSON input", type="api_error"), None),
        (CHAT, whole({"error": UNPARSED}, 500), None),
        (CHAT, stream(replies.CHAT_CHUNK, {"error": UNPARSED}), None),
        (MESSAGES, stream(replies.MESSAGE_START), None),
        (CHAT, whole({"model": "m", "choices": []}), None),
        (CHAT, whole({"model": "m", "usage": {"prompt_tokens": 0, "completion_tokens": 0}}), None),
        (INTERACTIONS, whole(replies.INTERACTION | {"status": "in_progress"}), None),
        ("/some/new/api", whole({"model": "m"}), None),
    ],
)
def test_a_call_with_no_final_counts_is_reported_without_any(ask, path, reply, cause):
    (call,), fault = ask((path, reply))
    assert (call.usage, fault) == (Usage(), cause)


def test_only_a_later_call_to_the_model_clears_the_providers_fault(ask):
    assert ask((CHAT, error(503)), ("/files", whole({})))[1] == "provider"
    assert ask((CHAT, error(503)), replies.COUNTED[0])[1] is None


def test_a_call_that_the_agent_leaves_under_way_is_reported(site, metered):
    has_come, may_answer = threading.Event(), threading.Event()

    def slow(_):
        has_come.set()
        may_answer.wait(30)

    async def agent(client):
        asking = asyncio.create_task(client.post(CHAT, json={}))
        await asyncio.to_thread(has_come.wait, 30)
        asking.cancel()

    site.pages[f"/base{CHAT}"] = slow
    (call,), fault = metered(agent)
    may_answer.set()
    assert (call.usage, fault) == (Usage(), None)


def test_a_write_to_anthropics_cache_has_its_own_price(ask):
    usage = {
        "input_tokens": 1000,
        "cache_read_input_tokens": 2000,
        "cache_creation_input_tokens": 30_000,
        "cache_creation": {"ephemeral_5m_input_tokens": 20_000, "ephemeral_1h_input_tokens": 10_000},
    }
    start = {"type": "message_start", "message": {"model": "claude-haiku-4-5", "usage": usage}}
    (call,), _ = ask((MESSAGES, stream(start, replies.MESSAGE_END)))
    per_million = 1000 * 1 + 2000 * 0.1 + 20_000 * 1.25 + 10_000 * 2 + 9 * 5
    assert cost_of("outside:a", call.usage, call.model_version) == pytest.approx(per_million / 1e6)
