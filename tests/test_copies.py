"""A run with `--jobs` plays on copies that Paraphe starts, and leaves neither a process nor a database behind."""

import json
import shlex
import signal
import subprocess
import sys
import threading

import psutil
import psycopg
import pytest
import yaml

from paraphe.contracts.copies import Copy
from paraphe.contracts.target import Target
from paraphe.evaluator.suites.loading import load_suite, load_target
from paraphe.evaluator.suites.run_slots import with_run_slots
from paraphe.evaluator.suites.sources import Bundle, Source
from paraphe.stack.processes import free_ports
from support import price_list
from support.harness import own_suite, until
from support.standin import click, finish, type_in

# The first line lets a test find the processes. The second one starts a process that leaves its group.
SERVE = f"""echo $$ ${{PARAPHE_SLOT_PORT}} >> started
setsid sleep 600 & echo $! >> started
exec {shlex.join([sys.executable, price_list.__file__])}"""
TASK = {
    "id": "price",
    "prompt": "Set the price to 12.",
    "changes": [{"update": "goods", "where": {"name": "Lamp"}, "set": {"price": 12}}],
    "solution": {"steps": [{"type": "Price", "text": 12}, {"click": "Save"}]},
}


class Application:
    """Holds an adopted database that nothing serves, with its target and its suite in a folder of their own."""

    def __init__(self, stack, database, folder):
        self.stack, self.database, self.folder = stack, database, folder
        with psycopg.connect(database) as db:
            db.execute(price_list.SCHEMA)
            self.name = db.info.dbname
        self.suite = folder / "suite.yaml"
        self.suite.write_text(yaml.safe_dump({"target": "target.yaml", "operator": "effects", "tasks": [TASK]}))
        self.start_with(SERVE)
        assert stack.cli("adopt", folder / "target.yaml", "--yes").returncode == 0

    def start_with(self, command, **keys):
        self.target = {
            "slots": [{"url": f"http://127.0.0.1:{free_ports(1)[0]}/", "database": self.database}],
            "copies": {"command": command} | keys,
            "marker": {"seed": "INSERT INTO notices VALUES ({{ marker }})", "path": "/"},
            "jobs": {"wait": 0},
        }
        (self.folder / "target.yaml").write_text(yaml.safe_dump(self.target))

    def arguments(self, *more):
        return ["eval", str(self.suite), "--out", str(self.folder / "out"), *map(str, more)]

    def evaluate(self, *more):
        return self.stack.cli(*self.arguments(*more))

    @property
    def report(self):
        return json.loads((self.folder / "out" / "report.json").read_text())

    @property
    def processes(self):
        started = self.folder / "started"
        return [int(line.split()[0]) for line in started.read_text().splitlines()] if started.exists() else []

    def leftovers(self):
        clones = self.stack.sql(
            "postgres", "SELECT datname FROM pg_database WHERE datname ^@ %s", f"{self.name}_"
        )
        return [*clones, *filter(psutil.pid_exists, self.processes)]


@pytest.fixture
def application(stack, database, tmp_path):
    return Application(stack, database, tmp_path)


@pytest.mark.acceptance
def test_trials_play_at_once_on_copies_which_are_then_removed(stack, application):
    both_playing = threading.Barrier(2, timeout=60)

    def plan(told):
        if len(told) > 1:
            return finish("Done.")
        both_playing.wait()
        return [type_in("Price", "12"), click("Save")]

    stack.model.plans[TASK["prompt"]] = plan
    done = application.evaluate("--model", "gemini-3.5-flash", "--repeat", 2, "--jobs", 5)
    assert done.returncode == 0, done.stdout + done.stderr
    assert application.report["copies"] == 2  # No copy is started that no trial would use.
    assert len(application.processes) == 4
    assert application.leftovers() == []
    assert stack.sql(application.name, "SELECT price FROM goods") == [(10,)]


@pytest.mark.acceptance  # The login waits for its marker until it times out.
def test_a_copy_that_serves_another_database_plays_no_trial(stack, application):
    application.start_with(f"export PARAPHE_SLOT_DATABASE={shlex.quote(application.database)}\n{SERVE}")
    assert application.evaluate("--model", "reference").returncode == 3
    assert "Make each copy serve the database in PARAPHE_SLOT_DATABASE" in application.report["stopped"]
    assert stack.sql(application.name, "SELECT price FROM goods") == [(10,)]

    application.start_with(SERVE)
    resumed = stack.cli("eval", "--resume", application.report["id"], "--out", application.folder / "out")
    assert resumed.returncode == 0, resumed.stdout + resumed.stderr
    assert application.leftovers() == []


@pytest.mark.parametrize(
    ("command", "causes"),
    [
        ('echo "no $PARAPHE_SLOT_DATABASE"; exit 7', ["ended with the code 7", "| no postgresql://postgres:"]),
        ("echo $$ >> started; exec sleep 600", ["did not answer at http://127.0.0.1:", "It printed nothing."]),
    ],
)
def test_a_copy_that_never_starts_says_why(stack, application, command, causes):
    application.start_with(command, start_timeout=1 if "sleep" in command else 60)
    done = application.evaluate("--model", "reference")
    assert done.returncode == 2
    assert all(cause in done.stderr for cause in causes), done.stderr
    assert stack.settings.secret("postgres") not in done.stderr
    assert application.leftovers() == []


@pytest.mark.acceptance
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_command_that_is_stopped_keeps_the_damage_of_its_trial_and_leaves_nothing(stack, application, number):
    has_written, may_answer = threading.Event(), threading.Event()

    def plan(told):
        if len(told) == 1:
            return [type_in("Price", "99"), click("Save")]
        has_written.set()
        may_answer.wait(60)
        return finish("Done.")

    stack.model.plans[TASK["prompt"]] = plan
    arguments = application.arguments("--model", "gemini-3.5-flash")
    with subprocess.Popen(
        [sys.executable, "-m", "paraphe.cli", *arguments], env=stack.environment()
    ) as command:
        assert has_written.wait(60)
        command.send_signal(number)
    until(lambda: not application.leftovers())
    may_answer.set()
    (listed,) = stack.evaluator.get("/v1/runs", params={"limit": 1}).json()
    assert listed["status"] == "cancelled"

    stack.model.plans[TASK["prompt"]] = [[type_in("Price", "12"), click("Save")], finish("Done.")]
    assert application.evaluate("--resume", listed["id"]).returncode == 1
    assert "99" in " ".join(application.report["trials"][0]["gaps"])


@pytest.mark.acceptance
def test_a_copy_that_ends_is_started_again_until_it_has_ended_too_often(stack, application):
    def kill_the_copy(_):
        psutil.Process(application.processes[-2]).kill()
        until(lambda: "keeps ending" in log.read_text())
        return finish("Done.")

    log = application.folder / "output"
    application.start_with(f"test -e started && exit 5\n{SERVE}")
    stack.model.plans[TASK["prompt"]] = kill_the_copy
    command = [
        sys.executable,
        "-m",
        "paraphe.cli",
        *application.arguments("--model", "gemini-3.5-flash", "--repeat", 9),
    ]
    with log.open("w") as output:
        done = subprocess.run(command, env=stack.environment(), stdout=output, stderr=output)
    assert log.read_text().count("Starting it again") == 3
    assert (done.returncode, application.report["status"]) == (3, "cancelled")
    assert application.leftovers() == []

    application.target["slots"][0]["database"] += "_other"
    (application.folder / "target.yaml").write_text(yaml.safe_dump(application.target))
    assert "and the target now names" in application.evaluate("--resume", application.report["id"]).stderr


def test_copies_that_the_stack_cannot_reach_are_refused(stack, application):
    copies = [{"origin": f"http://127.0.0.1:{free_ports(1)[0]}", "database": "elsewhere"}]
    reply = stack.evaluator.post(
        "/v1/runs", json=own_suite(TASK, target=application.target) | {"copies": copies}
    )
    assert reply.status_code == 422
    assert "cannot reach the copy" in reply.text


def test_the_shell_and_not_the_loader_expands_the_variables_of_the_command():
    text = (
        "slots: [{url: 'http://a.test', database: 'dbname=a'}]\ncopies: {command: 'serve ${PARAPHE_SLOT_PORT}'}"
    )
    target = load_target("t.yaml", Source(Bundle(files={"t.yaml": text})), None).target
    assert target.copies.command == "serve ${PARAPHE_SLOT_PORT}"


def test_nothing_leads_from_a_copy_back_to_the_listed_slot():
    listed, sso = "https://shop.test", "https://sso.test"
    target = Target(
        slots=[{"url": f"{listed}/admin/?a=1", "database": "dbname=shop", "headers": {"X-Key": "k"}}],
        origins=[listed, sso],
        login={"url": f"{listed}/login", "steps": [{"goto": f"{sso}/in"}, {"goto": f"{listed}/back"}]},
    ).on_copies([Copy(origin="http://127.0.0.1:9", database="shop_copy")])
    session = target.session(target.slots[0], {"origins": [{"origin": listed, "localStorage": []}]})
    cookies = [{"name": name, "domain": name} for name in ("shop.test", ".test", "sso.test", ".op.test")]
    moved = target.session(target.slots[0], {"cookies": cookies}).storage_state["cookies"]
    assert [cookie["name"] for cookie in moved if cookie["domain"] == "127.0.0.1"] == ["shop.test", ".test"]
    assert session.start_url == "http://127.0.0.1:9/admin/?a=1"
    assert session.headers == {"X-Key": "k"}
    assert [step.goto for step in session.login.steps] == [f"{sso}/in", "http://127.0.0.1:9/back"]
    assert "shop.test" not in session.model_dump_json()


def test_a_target_can_name_the_database_of_each_copy():
    name = "${PARAPHE_SLOT_DATABASE_NAME:-erp}"
    target = {
        "slots": [{"url": f"http://erp.test/#{name}", "database": "dbname=erp"}],
        "policy": {"rules": [{"action": "read", "method": "POST", "path": f"/{name}/bus"}]},
    }
    copies = [Copy(origin=f"http://127.0.0.1:{port}", database=f"erp_{port}") for port in (1, 2)]
    bundle = Bundle(files=own_suite(TASK, target=target)["files"], copies=copies)
    loaded = with_run_slots(load_suite("s.yaml", Source(bundle), None), bundle, 2)
    second = loaded.on_slot("localhost:5432/erp_2").application.target
    assert second.slots[1].url == "http://127.0.0.1:2/#erp_2"
    assert "/erp_2/bus" in second.policy.model_dump_json()


@pytest.mark.acceptance
def test_comptoir_grows_to_the_jobs_of_a_run_and_shrinks_afterwards(stack):
    def slots():
        return len(stack.sql("postgres", "SELECT 1 FROM pg_database WHERE datname ^@ 'backoffice_essai'"))

    all_playing, seen = threading.Barrier(5, timeout=60), []

    def plan(_):
        all_playing.wait()
        seen.append(slots())
        return finish("1\u202f284,50\u00a0€ ; 12, rue des Tanneurs, 26000 VALENCE")

    stack.model.plans["montant et l’adresse"] = plan
    run = stack.run(model="gemini-3.5-flash", tasks=["fiche"], repeat=5, jobs=50)
    assert run["summary"]["passed"] == 5
    assert seen == [5] * 5
    until(lambda: slots() == 4)
