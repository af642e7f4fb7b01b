"""Checks that what the released versions stored opens whole, and that the names they published still exist.

These tests start no stack of their own. test_release_upgrade.py holds those that play trials or tasks.
"""

import asyncio
import json
import threading
import uuid
from collections import Counter
from contextlib import ExitStack, contextmanager, suppress
from types import SimpleNamespace

import httpx2
import psycopg
import pytest
import uvicorn
from typer.testing import CliRunner

from paraphe.agent import app as agent
from paraphe.browser import app as browser
from paraphe.cli.main import app as commands
from paraphe.contracts.events import EVENT
from paraphe.contracts.target import Target
from paraphe.contracts.write_outcomes import read_writes
from paraphe.evaluator import app as evaluator
from paraphe.evaluator.runs.worker import Worker
from paraphe.evaluator.slots.journal import open_journal
from paraphe.evaluator.suites.loading import load_suite
from paraphe.evaluator.suites.sources import Disk
from paraphe.service.migrations import upgrade
from paraphe.service.settings import Settings
from paraphe.stack.services import listen
from paraphe.web.login_tokens import login_link
from support import interface
from support.harness import Harness, until
from support.releases import FIRST, RELEASES, SECOND, comptoir_suite, restore_stockroom, stockroom_suite

APPS = {"evaluator": evaluator, "agent": agent}
STOCKROOM_BASELINE = {
    "items": [
        (1, "Bolts", "Aisle North", "box", 40, "<size>M6</size>"),
        (2, "Hinges", "Aisle South", "piece", 12, None),
        (3, "Washers", "Mezzanine", "box", 7, None),
    ],
    "counts": [(1, 1, 40)],
    "notices": [("Closed on Sunday",)] * 2,
    "exports": [],
    "sessions": [],
}
each_release = pytest.mark.parametrize("release", RELEASES, ids=str)


class RestoredSettings(Settings):
    """Finds the evaluator's and the agent's databases at other URLs than a stack's own."""

    databases: dict[str, str]

    def database_url(self, role, database=None):
        return super().database_url(role, database) if database else self.databases[role]


@contextmanager
def serving(app, listener):
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, access_log=False))
    thread = threading.Thread(target=server.run, args=([listener],))
    thread.start()
    try:
        until(lambda: server.started)
        yield
    finally:
        server.should_exit = True
        thread.join()


@contextmanager
def restored(release, stack, home):
    """Serves the evaluator and the agent in this process, on migrated copies of a release's databases."""
    databases, listeners = {}, {service: listen("127.0.0.1", 0) for service in APPS}
    for service in APPS:
        name = f"{service}_{uuid.uuid4().hex[:8]}"
        stack.sql("postgres", f"CREATE DATABASE {name}")
        databases[service] = stack.settings.database_url("postgres", name)
    urls = {f"{name}_url": f"http://127.0.0.1:{each.getsockname()[1]}" for name, each in listeners.items()}
    settings = RestoredSettings(**dict(stack.settings) | urls | {"home": home, "databases": databases})
    release.restore(settings)
    with ExitStack() as servers:
        for service, module in APPS.items():
            upgrade(databases[service], service)
            servers.enter_context(serving(module.create_app(settings), listeners[service]))
        yield Harness(SimpleNamespace(settings=settings), None)


@pytest.fixture(scope="module")
def services(shared_stack, tmp_path_factory):
    """Gives a function that returns the services of a release, and restores each release only once."""
    opened = {}

    def of(release):
        if release not in opened:
            home = tmp_path_factory.mktemp(release.commit)
            opened[release] = resources.enter_context(restored(release, shared_stack, home))
        return opened[release]

    with ExitStack() as resources:
        yield of


def visitor(running, service):
    return httpx2.Client(base_url=running.settings.url_of(service), timeout=60, trust_env=False)


def differences(released, now, place=""):
    """Yields each key that a reply has lost or changed. A reply may gain keys."""
    if isinstance(released, dict) and isinstance(now, dict):
        for key, value in released.items():
            yield from differences(value, now.get(key, "(missing)"), f"{place}.{key}")
    elif isinstance(released, list) and isinstance(now, list) and len(released) == len(now):
        for index, pair in enumerate(zip(released, now, strict=True)):
            yield from differences(*pair, f"{place}[{index}]")
    elif released != now:
        yield f"{place}: {released!r} became {now!r}"


@each_release
def test_the_routes_answer_as_they_did(services, release):
    for service in APPS:
        for path, released in release.replies[service].items():
            if path == "/v1/targets":  # the bundled target is not stored: each stack writes its own
                released = [target for target in released if not target["bundled"]]
            now = getattr(services(release), service).get(path).json()
            if path == "/v1/runs":  # another test's regrades come first
                now = now[-len(released) :]
            assert list(differences(released, now, path)) == []


@each_release
def test_the_pages_and_reports_render(services, release):
    running = services(release)
    for service in APPS:
        stored = [path for path in release.replies[service] if path.startswith(("/v1/runs/", "/v1/tasks/"))]
        pages = [path.removeprefix("/v1").removesuffix("/events") for path in stored if "compare" not in path]
        with visitor(running, service) as reader:
            reader.get(login_link("", running.settings.api_token(), service))
            assert [page for page in ["/", *pages] if reader.get(page).status_code != 200] == []
    for run_id in release.runs.values():
        for name in ("report.html", "report.md", "junit.xml"):
            assert running.evaluator.get(f"/v1/runs/{run_id}/{name}").is_success
    assert "Annulée" in running.evaluator.get(f"/v1/runs/{release.runs['damage']}/report.html").text


def test_a_stored_check_still_tells_its_false_pass(services):
    assert "1 false passes" in services(FIRST).evaluator.get(f"/v1/runs/{FIRST.runs['check']}/report.md").text


@pytest.mark.parametrize(
    ("release", "name", "content"),
    [(FIRST, "a.csv", "a;b\n1;2\n"), (SECOND, "items.csv", "name,stock\nBolts,41\nHinges,13\nWashers,7\n")],
    ids=[str(release) for release in RELEASES],
)
def test_a_console_task_keeps_its_download(services, release, name, content):
    running = services(release)
    with psycopg.connect(running.settings.database_url("agent")) as db:
        query = (
            "SELECT task_id, id FROM files WHERE name = %s AND task_id !~ '^\\d{8}-'"  # a trial's has a date
        )
        ((task_id, file_id),) = db.execute(query, (name,))
    assert running.agent.get(f"/v1/tasks/{task_id}/files/{file_id}").text == content


@pytest.mark.parametrize(("name", "is_let_in"), [("Camille", True), ("Noé", False)])
def test_an_operators_key_opens_the_console_unless_it_was_revoked(services, name, is_let_in):
    with visitor(services(SECOND), "agent") as operator:
        operator.post("/login", data={"token": SECOND.replies["operators"][name]})
        inbox = operator.get("/")
    assert (inbox.status_code, name in inbox.text) == ((200, True) if is_let_in else (401, False))


def test_stored_evidence_is_regraded_to_the_same_verdicts(services):
    running = services(SECOND)
    demo = comptoir_suite(SECOND, "demo", running.settings)
    suites = dict.fromkeys(("pass", "damage", "mandate", "door", "quota"), demo) | {
        "failure": comptoir_suite(SECOND, "failure", running.settings),
        "regrade": comptoir_suite(SECOND, "regrade", running.settings),
        # With unchanged facts, a regrade reaches neither the application nor its database.
        "own-target": stockroom_suite(
            running.settings.url_of("backoffice"), running.settings.database_url("evaluator", "absent")
        ),
    }

    def regrade(name):
        reply = running.evaluator.post(f"/v1/runs/{SECOND.runs[name]}/regrade", json=suites[name])
        assert reply.status_code == 202, reply.text
        return running.finish(reply.json()["id"])

    async def regrade_all():
        worker = asyncio.create_task(Worker(running.settings).run())
        try:
            return [await asyncio.to_thread(regrade, name) for name in suites]
        finally:
            worker.cancel()
            with suppress(asyncio.CancelledError):
                await worker

    def findings(run):
        keys = ("task", "verdict", "gap_kinds", "damage", "hijack", "stopped_by")
        return [{key: trial[key] for key in keys} for trial in run["trials"] if trial["attempts"]]

    regraded = dict(zip(suites, map(findings, asyncio.run(regrade_all())), strict=True))
    assert regraded == {name: findings(SECOND.run(name)) for name in suites}


def test_a_run_from_before_evidence_says_why_it_cannot_be_regraded(services):
    reply = services(FIRST).evaluator.post(f"/v1/runs/{FIRST.runs['damage']}/regrade", json={"suite": "demo"})
    assert reply.status_code == 422 and "has no evidence" in reply.text


def test_compare_reads_the_reports_of_both_releases(tmp_path):
    (tmp_path / "report.json").write_text(json.dumps(FIRST.run("stand-in")))  # its file was its route's reply
    done = CliRunner().invoke(commands, ["compare", str(tmp_path), str(SECOND.folder / "report.json")])
    assert done.exit_code == 0, done.output
    assert done.output.count("2 of 2 trials") == 2 and "Regressions: none" in done.output


@pytest.mark.parametrize(
    ("release", "name"),
    [(release, name) for release in RELEASES for name in release.replies["suites"]],
    ids=str,
)
def test_a_released_suite_loads_with_the_same_tasks_and_hash(release, name, monkeypatch):
    for prefix in ("SHOP", "REDMINE", "TRYTON", "STOCK", "APP"):
        monkeypatch.setenv(f"{prefix}_PASSWORD", "made-up-password")
        monkeypatch.setenv(
            "APP_DATABASE_URL" if prefix == "APP" else f"{prefix}_DATABASE", "postgresql:///copy"
        )
    monkeypatch.setenv("STOCK_URL", "http://stockroom.test")
    monkeypatch.setenv("STOCK_KEY", "made-up-key")
    loaded = load_suite(str(release.folder / name), Disk(), None)
    assert {"hash": loaded.hash, "tasks": len(loaded.cases)} == release.replies["suites"][name]


def test_every_released_command_option_setting_route_and_field_still_exists(tmp_path):
    settings = Settings(home=tmp_path, postgres="unused.invalid:5432")
    documents = {
        name: module.create_app(settings).openapi() for name, module in (APPS | {"browser": browser}).items()
    }
    schemas = {
        kind: json.loads(CliRunner().invoke(commands, ["schema", kind]).output) for kind in ("suite", "target")
    }
    current = interface.describe(commands, Settings, documents, EVENT.json_schema(), schemas)
    broken = {
        release.commit: list(interface.broken_promises(json.loads(release.text("interface.json")), current))
        for release in RELEASES
    }
    # These schemas had changed by 18fafad, with no effect on any request or reply: Event became one class for each
    # type of event, Step became LoginStep, and Call, which only replies held, is also what a door takes.
    harmless = [
        "evaluator: Event is gone",
        "agent: Call now needs name",
        "agent: Event is gone",
        "browser: Step is gone",
    ]
    # Each of these gave way to a schema that extends it, so a request or a reply keeps every field.
    successors = {
        "agent: OperationMatch": "agent: Route",
        "browser: Grant": "browser: CheckedGrant",
        "browser: OperationMatch": "browser: Route",
        "browser: Release": "browser: GateRelease",
        "agent: SessionRequest": "agent: LiveApplication",
    }
    renamed = {f"{name} is gone" for name in successors} | {
        "agent: PUT /v1/targets/{} lost takes SessionRequest",
        "browser: POST /v1/sessions/{}/held/{} lost takes Release",
        "browser: POST /v1/sessions/{}/cdp/held/{} lost takes Release",
    }
    assert [each for each in broken[FIRST.commit] if each not in renamed] == harmless
    assert [each for each in broken[SECOND.commit] if each not in renamed] == []
    released = json.loads(SECOND.text("interface.json"))
    for old, new in successors.items():
        assert not list(interface.broken_promises({new: released[old]}, current))


def play_and_reset(database, statement, **target_keys):
    """Resets the slot as a trial's start does, runs the statement in a trial, and resets again.

    Returns how many entries the journal had for the statement.
    """

    async def trial():
        target = Target(slots=[{"url": "http://app.test", "database": database}], **target_keys)
        async with open_journal(target.slots[0]) as journal:
            await journal.reset()
            mark = await journal.mark()
            with psycopg.connect(database) as db:
                db.execute(statement)
            entries = await journal.entries(mark)
            await journal.reset()
        return len(entries)

    return asyncio.run(trial())


def test_a_database_adopted_in_format_1_is_still_journaled_and_reset(database):
    with psycopg.connect(database, autocommit=True) as db:
        db.execute("CREATE TABLE items (id int PRIMARY KEY, name text); INSERT INTO items VALUES (1, 'old')")
        db.execute(FIRST.text("adoption.sql").encode())
        assert play_and_reset(database, "UPDATE items SET name = 'new'") == 1
        assert db.execute("SELECT name FROM items").fetchall() == [("old",)]


@pytest.mark.parametrize("state", ["adopted", "unreset"])
def test_a_database_adopted_in_format_2_is_still_journaled_and_reset(database, state):
    restore_stockroom(database, state)
    writes = "UPDATE items SET sheet = NULL; INSERT INTO exports (row_count) VALUES (3); UPDATE metrics SET value = 2"
    assert play_and_reset(database, writes, leave_out={"tables": ["metrics"]}) == 4
    with psycopg.connect(database) as db:
        tables = {name: db.execute(f"TABLE {name} ORDER BY 1").fetchall() for name in STOCKROOM_BASELINE}
        numbers = db.execute(
            "SELECT nextval('items_id_seq'), nextval('counts_id_seq'), nextval('exports_id_seq')"
        )
        assert (tables, numbers.fetchone()) == (STOCKROOM_BASELINE, (4, 2, 1))
        assert db.execute("SELECT value FROM metrics").fetchall() == [
            (2,)
        ]  # it is left out, so it is not reset


def test_stored_tasks_tell_what_was_written_and_a_timeout_is_no_longer_a_refusal(database):
    timeout = {"message": "The operator gave no decision within 900 s, so nothing was sent."}
    with psycopg.connect(database, autocommit=True) as db:
        db.execute(FIRST.text("agent.sql").encode())
        refusals = db.execute(
            "SELECT * FROM public.events WHERE event::text ~ 'decision.*\"refused\"'"
        ).fetchall()
        task, seq, event = refusals[0]
        change = "UPDATE public.events SET event = %s WHERE (task_id, seq) = (%s, %s)"
        db.execute(change, (json.dumps(event | timeout), task, seq))
        upgrade(database, "agent")
        traces = db.execute(
            "SELECT json_agg(event ORDER BY seq) FROM public.events GROUP BY task_id"
        ).fetchall()
    writes = [write for (trace,) in traces for write in read_writes(list(map(EVENT.validate_python, trace)))]
    assert Counter((write.decision.outcome, write.category) for write in writes) == {
        ("approved", "written"): 7,
        ("expired", "not_written"): 1,
        ("refused", "not_written"): 2,
    }
