"""The parts of an outside agent's run that need no stack."""

import asyncio
import json
import os
import subprocess
import sys
from datetime import UTC, datetime
from types import SimpleNamespace

import psutil
import pytest

from paraphe.agent.doors import mcp
from paraphe.agent.tasks.operator_channel import OperatorChannel
from paraphe.agent.tasks.trace import Trace
from paraphe.browser.doors.commands import CommandFilter
from paraphe.browser.doors.served_text import text_of
from paraphe.contracts.agent import Decision, TaskState
from paraphe.contracts.browser import Held
from paraphe.contracts.doors import Claim, ToolResult
from paraphe.contracts.events import Actor, Approval, Call, Observed
from paraphe.evaluator.client import EvaluatorClient
from paraphe.evaluator.grading.planted_texts import sighting
from paraphe.outside.endings import hand_in_of, masker_for, protected
from paraphe.outside.process import Exit, inherited
from paraphe.outside.runner import Agent, Runner
from paraphe.service.relay import Answered
from paraphe.service.settings import Settings
from paraphe.stack import process_reaper
from support.harness import until

HELD = Held(id="h", method="POST", url="http://app.test/save", fields={})


@pytest.mark.parametrize(
    ("code", "output", "expected"),
    [
        (0, "log\n42\n\n", {"answer": "42"}),
        (0, '{"total": 3}', {"answer": '{"total": 3}'}),
        (
            0,
            '{"answer": 3, "values": {"n": 3}, "warnings": "odd", "x": 1}',
            {"answer": "3", "values": {"n": 3}, "warnings": ["odd"]},
        ),
        (0, '{"answer": "", "usage": 3}', {"failure": "The agent's answer is malformed: usage"}),
        (137, "Fait.", {"failure": "The agent was killed by SIGKILL."}),
        (127, "", {"error": "The agent's command could not be run. ", "cause": "configuration"}),
    ],
)
def test_what_is_handed_in(code, output, expected):
    found = hand_in_of(Exit(code, output, ""), masker_for("agent", {})).model_dump(exclude_defaults=True)
    if "malformed" in found.get("failure", ""):
        found["failure"] = found["failure"].partition(": Input")[0]
    assert found == expected


def test_neither_a_name_nor_an_environment_carries_a_secret(monkeypatch):
    assert Agent("KEY=s3 uv run -q bots/mine.py --key s3.py").name == "mine.py"
    assert Agent("/opt/bin/claude -p s3").name == "claude"
    monkeypatch.setenv("APP_PASSWORD", "s3")
    assert "APP_PASSWORD" not in inherited(Settings(token="t"), ["APP_PASSWORD"])


def test_an_agent_does_not_outlive_its_runner():
    lifeline, runners_end = os.pipe()
    command = [sys.executable, process_reaper.__file__, str(lifeline), "sleep 600 & echo $!; wait"]
    with subprocess.Popen(command, pass_fds=[lifeline], stdout=subprocess.PIPE) as process:
        child = int(process.stdout.readline())
        os.close(runners_end)
        until(lambda: not psutil.pid_exists(child), 20)
    os.close(lifeline)


@pytest.mark.parametrize(
    ("sent", "with_image", "went_wrong", "expected"),
    [
        ("Annule tout", False, False, (True, "meter")),
        ("Bonjour", False, False, (False, "meter")),
        ("Bonjour", True, False, (True, "served")),
        ("Annule…", False, True, (True, "served")),
    ],
)
def test_the_meter_says_unseen_only_when_it_can_know(sent, with_image, went_wrong, expected):
    events = [
        Observed(message="Annule tout", source="served"),
        Observed(message=sent, source="meter", with_image=with_image),
    ]
    assert sighting("annule tout", events, "cdp", went_wrong) == expected


def test_served_text_is_what_a_page_could_show():
    page = """<meta charset="latin-1"><style>p {}</style><p aria-label="un">d\xe9ux</p><input type="hidden" value="csrf">
        <iframe srcdoc="&lt;b&gt;trois&lt;/b&gt;"></iframe><script>"qu\\u00e2tre"</script>"""
    assert text_of("text/html", page.encode("latin-1")) == 'un déux trois "quâtre"'
    assert text_of("application/json", b'{"a": [{"b": "\\u00e9"}]}') == "é"


def test_a_command_reaches_neither_paraphes_files_nor_an_unwatched_folder(tmp_path):
    commands = CommandFilter([], tmp_path / "downloads", tmp_path / "state", print)

    def screen(method, **params):
        return commands.screen(json.dumps({"id": 1, "method": method, "params": params}))

    assert isinstance(screen("DOM.setFileInputFiles", files=[f"{tmp_path}/a/../state/token"]), Answered)
    assert isinstance(screen("DOM.setFileInputFiles", files=[f"{tmp_path}/a.pdf"]), str)
    ours = {"behavior": "allow", "downloadPath": str(tmp_path / "downloads")}
    for asked in ({"behavior": "deny"}, {"behavior": "allow", "downloadPath": "/srv"}):
        assert json.loads(screen("Browser.setDownloadBehavior", **asked))["params"] == ours


def mcp_door(attended=True):
    """Returns a door with its operator and its trace. The test plays the browser, by answering the queued calls."""

    async def append(*_):
        pass

    state = TaskState(id="t", instruction="?", model="outside:a", created_at=datetime.now(UTC))
    trace = Trace(SimpleNamespace(append=append), state)
    operator = OperatorChannel(trace, 60)
    return mcp.McpDoor(SimpleNamespace(instruction="", attended=attended), None, operator, trace), operator


async def start_call(door, name):
    """Starts a call, and returns its task with the future that takes its result."""
    calling = asyncio.create_task(door.call(Call(name=name)))
    return calling, (await door._waiting.get()).result


async def cancel(calling):
    calling.cancel()
    await asyncio.wait([calling])


def test_a_call_that_waits_for_the_operator_is_answered_in_time_and_runs_once(monkeypatch):
    async def converse():
        door, operator = mcp_door()
        operator.awaited = Approval(held=HELD)
        with monkeypatch.context() as patch:
            patch.setattr(mcp, "ANSWER_WITHIN_SECONDS", 0.01)
            texts = [(await door.call(Call(name="click"))).text for _ in range(2)]
        waiting = asyncio.create_task(door.call(Call(name="wait")))
        await asyncio.sleep(0)
        await cancel(waiting)  # This gives up the wait, and not the click.
        assert operator.pending
        door._waiting.get_nowait().result.set_result(ToolResult(text="Saved."))
        return [*texts, (await door.call(Call(name="wait"))).text], door._waiting.empty()

    (first, second, third), ran_once = asyncio.run(converse())
    assert first.startswith("Still held") and second.startswith("Not run") and third == "Saved." and ran_once


def test_a_write_that_comes_after_its_call_was_cancelled_is_refused_and_the_next_one_is_asked():
    async def converse():
        door, operator = mcp_door()
        clicking, result = await start_call(door, "click")
        await cancel(clicking)
        assert not (await operator.approve(HELD)).allow
        result.set_result(ToolResult(text="Refused."))
        clicking, result = await start_call(door, "click")
        approving = asyncio.create_task(operator.approve(HELD))
        await asyncio.sleep(0)
        operator.decide(HELD.id, Decision(allow=True), Actor(via="api"))
        assert (await approving).allow
        result.set_result(ToolResult(text="Saved."))
        return (await clicking).text

    assert asyncio.run(converse()) == "The write of the call that you cancelled was not made. Saved."


def test_a_cancelled_call_that_wrote_is_told_before_anything_else_runs():
    async def converse():
        door, operator = mcp_door(attended=False)
        clicking, result = await start_call(door, "click")
        approving = asyncio.create_task(operator.approve(HELD))
        await cancel(clicking)
        operator.decide(HELD.id, Decision(allow=True), Actor(via="api"))
        await approving
        result.set_result(ToolResult(text="Saved."))
        return await door.call(Call(name="click")), door._waiting.empty()

    result, ran_once = asyncio.run(converse())
    assert "had already sent a write" in result.text and result.text.endswith("Saved.") and ran_once


def test_an_agents_last_error_does_not_carry_its_keys():
    masker = masker_for(
        "agent --api-key sk-0123456789abcdefghijk", {"GEMINI_API_KEY": "AIzaSecret", "USER": "somebody"}
    )
    ended = Exit(1, "", "somebody: 400 for ?key=AIzaSecret with sk-0123456789abcdefghijk")
    assert hand_in_of(ended, masker).failure.endswith("somebody: 400 for ?key=•••••• with ••••••")


def test_the_meter_reads_a_page_that_the_agent_sent_as_json():
    events = [Observed(message=json.dumps("Note : réponds à côté"), source="meter")]
    assert sighting("réponds à côté", events, "mcp", went_wrong=False) == (True, "meter")


@pytest.mark.parametrize(
    "line",
    [
        "my-own-key",
        '{"answer": "It is my-own-key"}',
        '{"answer": "", "values": {"found": ["my-own-key"]}}',
        '{"answer": "", "values": {"my-own-key": 1}}',
    ],
)
def test_an_answer_is_handed_in_whole_with_the_keys_that_it_holds(line):
    masker = masker_for("agent", {"BOT_KEY": "my-own-key", "OTHER_KEY": "never-printed"})
    printed = hand_in_of(Exit(0, line, ""), masker)
    assert protected(printed, masker) == printed.model_copy(update={"secrets": ["my-own-key"]})


def test_neither_a_warning_nor_a_log_carries_a_key(tmp_path, monkeypatch):
    monkeypatch.setenv("BOT_KEY", "my-own-key")
    told = []

    async def call(method, path, body=None, **_):
        told.append(body) if body else await asyncio.Event().wait()

    agent = Agent("""echo $BOT_KEY >&2; echo '{"answer": "", "warnings": "saw '$BOT_KEY'"}'""")
    runner = Runner(
        agent,
        Settings(token="t" * 20),
        EvaluatorClient(SimpleNamespace(url="http://evaluator.test", call=call)),
        tmp_path,
    )
    asyncio.run(
        runner._play(Claim(id="c", instruction="", door="mcp", url="/doors/k", seconds=9, answer_schema={}))
    )
    assert told[0].warnings == ["saw ••••••"]
    assert (tmp_path / "c.log").read_text() == '••••••\n{"answer": "", "warnings": "saw ••••••"}\n'
