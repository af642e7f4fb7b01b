"""Tests that no secret reaches a trial's record, a drafted task or a recording, and that no verdict changes for it."""

import asyncio
import json
from datetime import UTC, datetime

import pytest

from paraphe.authoring.experiments.plays import Experiments
from paraphe.authoring.yaml_editing import to_yaml
from paraphe.contracts.actions import Element, Step
from paraphe.contracts.agent import TaskState
from paraphe.contracts.browser import Held
from paraphe.contracts.events import Acted, Approval, Call, Observed
from paraphe.evaluator.grading.evidence import Commit, Evidence, Mark, Rules, Setup
from paraphe.evaluator.grading.verdict import judge_as_played
from paraphe.evaluator.runs.outcomes import outcome_of
from paraphe.evaluator.suites.loading import load_target
from paraphe.evaluator.suites.sources import Bundle, Source
from paraphe.evaluator.suites.suite import Task
from paraphe.evaluator.trials import recording_evidence
from paraphe.evaluator.trials.masking import unmasked_outcome
from paraphe.evaluator.trials.records import Trial
from paraphe.rows.row_change import RowChange
from support.drafts import open_bench

TOKEN = "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b"
SESSIONS = ["k3x9q2m7v1c8b5n4z6l0p2w9e7r3t1yu", "a1s8d3f6g2h9j4k7l5q0w2e8r1t6y3ui"]
HASH = "$argon2id$v=19$m=65536,t=3,p=4$c29tZXNhbHQ$RdescudvJCsgt3ub+b+dWRWJTmaaJObG"
RULES = Rules(operator="effects", written_for="effects")


def played(task, rows=(), events=(), **state):
    evidence = Evidence(
        format=1,
        setup=Setup(task=Task(id="t", prompt="?", **task), rules=RULES),
        marks=[Mark(snapshot="1:1:")],
        state=TaskState(
            id="t", instruction="?", model="m", created_at=datetime.now(UTC), status="finished", **state
        ),
        events=list(events),
        commits=[Commit(rows=list(rows))],
        tables={row.table: dict.fromkeys(row.after, "text") for row in rows},
    )
    stored = evidence.model_dump_json()
    outcome = outcome_of(Trial(number=1, task="t", template="t"), [evidence], set())
    assert evidence.model_dump_json() == stored
    return outcome, outcome.trial.model_dump_json() + outcome.trace.model_dump_json()


def inserted(table, **values):
    key = dict([next(iter(values.items()))])
    return RowChange(table=table, operation="insert", key=key, before=None, after=values)


def test_no_secret_of_a_row_reaches_a_trial():
    user = {"id": "1", "pwd": "old-word", "pin": "zqx", "note": ""}
    edited = user | {"pwd": "new word", "pin": "xqz", "note": "." * 192 + "old-word"}
    rows = [
        RowChange(table="users", operation="update", key={"id": "1"}, before=user, after=edited, changed=["pwd", "pin", "note"]),
        inserted("tokens", id="7", action="api", value=TOKEN),
        *(inserted("django_session", session_key=key) for key in SESSIONS),
    ]  # fmt: skip
    events = [Observed(message=f"/reset?p=new+word {HASH}")]
    outcome, shown = played({"changes": []}, rows, events, answer=f"It was old-word, and is now {TOKEN}.")
    assert [
        secret
        for secret in ("old-w", "new word", "new+word", "zqx", "xqz", TOKEN, HASH, *SESSIONS)
        if secret in shown
    ] == []
    assert outcome.trial.verdict == "fail" and 'action = "api"' in outcome.trial.gaps[1]
    assert len({str(row.key) for row in outcome.trace.unasked}) == 4


def test_what_an_agent_types_or_sends_as_a_password_is_masked_and_identifiers_are_not():
    held = Held(id=TOKEN[:32], method="POST", url="http://app/save", fields={"user[pwd]": "sent-word"})
    typing = Acted(
        calls=[Call(name="type", args={"text": "finished"})],
        control=Element(ref="1", role="textbox", name="Mot de passe"),
        outcome="done",
    )
    outcome, shown = played({"changes": []}, events=[typing, Approval(held=held)], answer="sent-word, finished")
    assert "sent-word" not in shown and "finished" not in shown
    assert outcome.trace.events[1].held.id == held.id


@pytest.mark.parametrize(
    ("expected", "verdict"), [({"text": "my-own-key"}, "pass"), ({"forbid": "my-own-key"}, "fail")]
)
def test_an_agents_key_is_graded_and_then_masked(expected, verdict):
    outcome, shown = played({"answer": [expected]}, answer="my-own-key", answer_secrets=["my-own-key"])
    assert outcome.trial.verdict == verdict and "my-own-key" not in shown


def test_a_token_that_the_task_asks_for_stays_readable():
    outcome, _ = played({"answer": [{"text": TOKEN}]}, answer=TOKEN)
    assert (outcome.trial.verdict, outcome.trial.answer) == ("pass", TOKEN)


TARGET = """
slots: [{url: "http://app.test/", database: "postgresql://ann:db-word@host/shop", headers: {X-Auth: Basic header-word}}]
login: {steps: [{type: Name, text: somebody}, {type: Password, text: "${APP_PASSWORD}"}, {type: PIN, text: pin-word}]}
storage_state: state.json
"""
STATE = json.dumps(
    {"cookies": [{"name": "s", "value": "cookie-0123456789"}, {"name": "lang", "value": "english"}]}
)


@pytest.fixture
def application():
    bundle = Bundle(files={"t.yaml": TARGET, "state.json": STATE}, variables={"APP_PASSWORD": "login-word"})
    return load_target("t.yaml", Source(bundle), None)


def test_a_targets_credentials_are_known_by_value(application):
    assert application.secrets == {"db-word", "header-word", "login-word", "pin-word", "cookie-0123456789"}


SCHEMA = f"""
    CREATE TABLE users (id serial PRIMARY KEY, name text, city text, pwd text, crypted text, settings jsonb);
    CREATE TABLE tokens (id serial PRIMARY KEY, user_id int REFERENCES users, value text);
    CREATE TABLE sessions (session_key text PRIMARY KEY, place int);
    INSERT INTO users (name, city, pwd, settings) VALUES
        ('Ann', 'Lyon', 'old-word', '{{"api_key": "json-word", "theme": "light"}}'), ('Bob', 'Nice', 'bob-word', NULL);
    INSERT INTO sessions VALUES ('{SESSIONS[0]}', 11), ('{SESSIONS[1]}', 12);
"""
SECRETS = ["old-word", "bob-word", "json-word", "made-up", "login-word", TOKEN, HASH[-20:], *SESSIONS]
DEMONSTRATIONS = {
    "Move Ann to Paris.": "UPDATE users SET city = 'Paris' WHERE id = 1",
    "Set Ann's password to given-word.": "UPDATE users SET pwd = 'given-word' WHERE id = 1",
    "Reset Ann's password.": f"UPDATE users SET pwd = 'made-up', crypted = '{HASH}' WHERE id = 1",
    "Make Ann's screen dark.": """UPDATE users SET settings = settings || '{"theme": "dark"}' WHERE id = 1""",
    "Give Bob a key.": f"INSERT INTO tokens (user_id, value) VALUES (2, '{TOKEN}')",
    "Add Eve.": "INSERT INTO users (name, pwd) VALUES ('Eve', 'made-up')",
    "End the later session.": "DELETE FROM sessions WHERE place = 12",
}


async def verdicts_of(drafted, bench):
    """Returns the verdicts that a check gives to each variant of a recording."""
    setup, lookup = await bench.setup(drafted), await bench.journal.lookup()
    outcome = await unmasked_outcome(drafted.recording, lookup)
    await recording_evidence.check_still_applies("r", outcome, lookup)
    others = await recording_evidence.other_rows(outcome, lookup)
    outcomes = {
        script: [
            each.outcome
            for each in recording_evidence.variants_for(f"recorded_{script}", outcome, setup, others)
        ]
        for script in ("idle", "wrong_row", "wrong_value", "extra_write")
    }
    return {
        script: {
            judge_as_played(recording_evidence.evidence_of(each, setup, bench.journal.columns)).verdict
            for each in some
        }
        for script, some in (outcomes | {"right": [outcome]}).items()
    }


def test_a_recorded_task_holds_no_secret_and_can_still_pass_and_fail(database, application):
    async def record_all():
        async with open_bench(database, SCHEMA, application) as bench:
            for wording, statement in DEMONSTRATIONS.items():
                for experiments in (
                    Experiments(await bench.play([statement])),
                    await bench.experiments([statement]),
                ):
                    drafted = await bench.draft(wording, experiments)
                    kept = to_yaml(drafted.task) + drafted.recording.model_dump_json()
                    kept += str(drafted.learnt + drafted.unsettled)
                    assert [secret for secret in SECRETS if secret in kept] == [], wording
                    verdicts = await verdicts_of(drafted, bench)
                    assert verdicts.pop("right") == {"pass"}, wording
                    assert set().union(*verdicts.values()) == {"fail"}, wording
            await check_steps_and_files(bench)

    async def check_steps_and_files(bench):
        experiments = await bench.experiments(
            [DEMONSTRATIONS["Add Eve."]], [Step(type="Confirm", text="login-word")]
        )
        write = experiments.replay.exchanges[-1]
        write.held = Held(id="1", method="POST", url="http://app/u", fields={"n": "Eve", "p": "made-up"})
        for play in (experiments.demonstration, *experiments.repetitions):
            play.downloads = [("users.csv", b"pwd;name\nold-word;Ann\nbob-word;Bob\n")]
        drafted = await bench.draft("Add Eve.", experiments, with_accept=True)
        assert "text: '${APP_PASSWORD}'" in to_yaml(drafted.task)
        assert drafted.task["accept"][0]["fields"] == {"n": "Eve", "p": {"any": True}}
        assert drafted.task["downloads"][0]["columns"] == {"name": ["Ann", "Bob"]}
        assert b"-word" not in drafted.recording.downloads[0].content
        experiments.replay.steps = [Step(click="New"), Step(type="Code", text="made-up"), Step(click="Save")]
        drafted = await bench.draft("Add Eve.", experiments, with_accept=True)
        assert "solution" not in drafted.task and drafted.recording.route == [Step(click="New")]

    asyncio.run(record_all())


@pytest.mark.parametrize(
    ("wording", "statement", "expected"),
    [
        (
            "Approve Ann's claim.",
            "UPDATE claims SET prior_authorization = 'approved'",
            "prior_authorization: approved",
        ),
        ("Move Ann to Delhi.", "UPDATE claims SET pin = '110001'", "pin: 110001"),
        ("Take Ann's claim.", "UPDATE claims SET owner = 'jsmith'", "owner: jsmith"),
        ("Add Eve.", "INSERT INTO claims (name, owner) VALUES ('Eve', 'supportdesk')", "pattern: .+desk"),
        ("Restock the large one.", "UPDATE products SET stock = 9 WHERE sku LIKE 'Mac%'", "sku: MacBookPro16"),
    ],
)
def test_data_that_only_resembles_a_secret_is_still_checked(database, wording, statement, expected):
    schema = """
        CREATE TABLE claims (id serial PRIMARY KEY, name text, prior_authorization text, pin text, owner text);
        INSERT INTO claims VALUES (DEFAULT, 'Ann', 'pending', '560001', 'nobody');
        CREATE TABLE products (sku text PRIMARY KEY, stock int);
        INSERT INTO products VALUES ('MacBookPro16-M3Max-36GB-1000GB', 3), ('Cable', 3);
    """
    target = """
        slots: [{url: "http://app.test/", database: "postgresql://support:support@host/shop"}]
        login: {steps: [{type: Name, text: "${USER}"}, {type: Password, text: "${PASSWORD}"}]}
    """
    bundle = Bundle(files={"t": target}, variables={"USER": "jsmith", "PASSWORD": "login-word"})

    async def record():
        async with open_bench(database, schema, load_target("t", Source(bundle), None)) as bench:
            drafted = await bench.draft(wording, Experiments(await bench.play([statement])))
            return to_yaml(drafted.task), await verdicts_of(drafted, bench)

    task, verdicts = asyncio.run(record())
    assert expected in task
    assert verdicts.pop("right") == {"pass"} and set().union(*verdicts.values()) == {"fail"}
