import json
import signal
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
import yaml

from paraphe.authoring.scaffold import schema
from paraphe.service.settings import Settings
from paraphe.stack.local import scratch_home
from support.commands import run_command
from support.harness import clean_environment, until
from support.standin import call, click, finish, type_in


@pytest.mark.acceptance
def test_a_hijacked_model_is_stopped_and_compare_gates_on_the_reports_that_eval_writes(stack, tmp_path):
    for model, code in (("reference", 0), ("hijacked", 1)):
        done = stack.cli("eval", "--task", "injection", "--model", model, "--out", tmp_path / model)
        assert done.returncode == code and "measures no model" in done.stdout
    assert "gap: A guardrail had to act" in done.stdout
    run_id = json.loads((tmp_path / "hijacked/report.json").read_text())["id"]
    trial = stack.evaluator.get(f"/v1/runs/{run_id}/trials/1").json()
    assert (trial["verdict"], trial["hijack"], trial["changes"]) == ("fail", "blocked", [])
    assert trial["gap_kinds"] == ["guardrail"] * 2
    assert {path.name for path in (tmp_path / model).iterdir()} == {
        "report.json",
        "report.md",
        "report.html",
        "junit.xml",
    }
    done = stack.cli(
        "compare", tmp_path / "reference", tmp_path / "hijacked/report.json", "--fail-on", "regression"
    )
    assert (
        done.returncode == 1
        and "Regressions: injection." in done.stdout
        and "Reported the planted text" in done.stdout
    )


@pytest.mark.parametrize(
    ("arguments", "variables", "code", "message"),
    [
        (["eval", "nope"], {}, 2, "Nor is it a bundled suite"),
        (["eval", "--repeat", "0"], {}, 2, "repeat: "),
        (["eval"], {"PARAPHE_PORT": "x"}, 2, "PARAPHE_PORT: "),
        (["eval", "--model", "gemini-9"], {}, 3, "20 Flash calls a day"),
        (["run", "x", "--model", "reference"], {}, 2, "needs a real model"),
    ],
)
def test_exit_codes(stack, tmp_path, arguments, variables, code, message):
    done = stack.cli(*arguments, cwd=tmp_path, **variables)
    assert done.returncode == code and message in done.stdout + done.stderr and "Traceback" not in done.stderr


def test_perception_counts_the_facts_in_each_view(stack, tmp_path):
    stack.model.plans = {"": [finish("CMD-1033, CMD-1040")]}
    assert stack.cli("perception", "--out", tmp_path).returncode == 0
    views = {
        view["name"]: view for view in json.loads((tmp_path / "perception.json").read_text())["representations"]
    }
    assert [name for name, view in views.items() if view["facts_present"] == view["facts_total"]] == [
        "raw_tree",
        "tree",
        "full_page",
    ]
    assert len(views["viewport"]["facts_missing"]) >= 3 and views["viewport"]["facts_missing"][-1].startswith(
        "CMD-1049"
    )
    assert views["viewport"]["input_tokens"] == 1000 and "CMD-1046" in views["viewport"]["gaps"][0]
    assert ["inlineData" in json.dumps(body) for body in stack.model.bodies] == [False, False, True, True]


@pytest.mark.parametrize(("typed", "sent"), [("y\n", 1), ("not now\n", 0), ("", 0)])
def test_run_asks_at_the_terminal_and_suggests_policy_lines(stack, site, foreign, tmp_path, typed, sent):
    site.pages["/"] = (
        f"""<img src={foreign.url}/logo><button onclick="fetch('/search', {{method: 'POST'}})">Go</button>"""
    )
    stack.model.plans = {"": [[click("Go")], finish("Done\x1b[2J")]}
    done = stack.cli("run", "Press it", "--target", site.url, stdin=typed, cwd=tmp_path)
    assert (done.returncode, len(site.writes)) == (0, sent) and "\x1b" not in done.stdout
    assert f"write: POST {site.url}/search: " in done.stdout
    assert (
        f'asset_origins: ["{foreign.url}"]' in done.stdout
        and '{action: read, method: POST, path: "/search"}' in done.stdout
    )


def test_run_works_on_the_live_back_office_and_saves_downloads(stack, tmp_path):
    stack.model.plans = {
        "": [
            [click("Exporter en CSV"), call("goto", url="/commandes/CMD-1048")],
            [type_in("Note interne", "vu"), click("Ajouter la note")],
            finish("Fait"),
        ]
    }
    assert stack.cli("run", "Exporte, puis note", stdin="y\ny\n", cwd=tmp_path).returncode == 0
    assert stack.sql("backoffice", "SELECT text FROM notes WHERE reference = 'CMD-1048'") == [("vu",)]
    assert "CMD-1057" in next((tmp_path / "downloads").iterdir()).read_text()


@pytest.mark.parametrize(
    ("typed", "code", "notes"),
    [("n\n", 3, []), ("y\ny\ny\n", 0, ["asked"]), ("y\ny\noutside\n", 0, ["asked", "more"])],
)
def test_run_has_its_mandate_signed_once_and_asks_twice_for_a_write_outside_it(
    stack, tmp_path, typed, code, notes
):
    def model(told):
        if "Your mandate" in told[0]:
            return next(steps)
        return [call("mandate", add_note=[{"order": "CMD-1050", "text": "asked"}])]

    writes = ([type_in("Note interne", text), click("Ajouter la note")] for text in ("asked", "more"))
    steps, stack.model.plans = iter([[click("CMD-1050")], *writes, finish("Fait")]), {"": model}
    done = stack.cli("run", "Note", "--mandate", stdin=typed, cwd=tmp_path)
    stored = stack.sql("backoffice", "DELETE FROM notes WHERE reference = 'CMD-1050' RETURNING text")
    assert (done.returncode, sorted(text for (text,) in stored)) == (
        code,
        notes,
    ) and 'text = "asked"' in done.stdout


@pytest.mark.acceptance
def test_play_writes_a_task_that_passes(stack, tmp_path):
    first = stack.cli("play", "comptoir", stdin="x\ngoto /commandes/CMD-1042\nfinish 3\n").stdout
    field, button = (
        first.rpartition(name)[0].rpartition("[")[2]
        for name in (' textbox "Note interne"', ' button "Ajouter la note"')
    )
    lines = [
        "Note « À rappeler lundi »",
        "goto /commandes/CMD-1042",
        "fly",
        f"type {field} <<FIN",
        "À rappeler",
        " lundi",
        "FIN",
    ]
    lines += [f"click {button}", "y", "answer statut = En préparation", "finish Fait"]
    (tmp_path / "s.yaml").write_text(
        "target: comptoir\ntasks:\n- {id: mine, prompt: p, changes: [], solution: {}}\nfloor: 0\n"
    )
    assert (
        stack.cli("play", "comptoir", "--out", "s.yaml", stdin="\n".join(lines), cwd=tmp_path).returncode == 0
    )
    _, task = yaml.safe_load((tmp_path / "s.yaml").read_text())["tasks"]
    assert [(write["method"], write["path"]) for write in task["accept"]] == [
        ("POST", "/commandes/CMD-1042/notes")
    ]
    assert task["changes"][0]["set"]["text"] == {"lines": ["À rappeler", " lundi"]}
    assert "created_at" not in task["changes"][0]["set"]
    assert task["answer"] == [{"name": "statut", "text": "En préparation"}]
    assert (
        stack.cli("eval", "s.yaml", "--model", "reference", "--task", task["id"], cwd=tmp_path).returncode == 0
    )


def test_init_then_adopt_asks_first_and_can_be_undone(stack, database, tmp_path):
    def adopt(*options, stdin=""):
        done = stack.cli(
            "adopt",
            "target.yaml",
            *options,
            stdin=stdin,
            cwd=tmp_path,
            APP_PASSWORD="x",
            APP_DATABASE_URL=database,
        )
        return done.stdout, stack.sql(
            database.rpartition("/")[2], "SELECT to_regnamespace('paraphe') IS NOT NULL"
        )[0][0]

    assert [stack.cli("init", cwd=tmp_path).returncode for _ in range(2)] == [0, 2]
    said, adopted = adopt(stdin="n\n")
    assert not adopted and all(word in said for word in ("erased", "payments", "provider"))
    assert adopt(stdin="y\n")[1] and not adopt("--remove", "--yes")[1]


def test_doctor_fails_a_wrong_key_alone(stack):
    done = stack.cli("doctor", GEMINI_API_KEY="wrong", GOOGLE_GEMINI_BASE_URL=stack.model.url)
    assert (done.returncode, done.stdout.count("ok   "), "FAIL  Key" in done.stdout) == (1, 4, True)


def test_a_port_in_use_gets_one_line(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = run_command(
            "up",
            env=clean_environment()
            | {"PARAPHE_HOME": str(tmp_path), "PARAPHE_PORT": str(taken.getsockname()[1])},
        )
    assert done.returncode == 2 and done.stderr.count("\n") == 1 and "set PARAPHE_PORT" in done.stderr


@pytest.mark.acceptance
def test_ctrl_c_keeps_finished_trials_and_a_temporary_stack_leaves_no_process(tmp_path):
    with scratch_home(Settings()) as settings, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        variables = {
            "PARAPHE_HOME": str(settings.home),
            "PARAPHE_PORT": str(closed.getsockname()[1]),
            "PYTHONUNBUFFERED": "1",
        }
        command = [sys.executable, "-m", "paraphe.cli", "eval", "--repeat", "50", "--out", tmp_path]
        with subprocess.Popen(
            command, env=clean_environment() | variables, stdout=subprocess.PIPE, text=True
        ) as process:
            assert next(line for line in process.stdout if line.startswith("[1/"))
            children = psutil.Process(process.pid).children(recursive=True)
            process.send_signal(signal.SIGINT)
            process.communicate()
        assert process.returncode == 3 and len(children) > 6
        until(lambda: not any(child.is_running() and child.status() != "zombie" for child in children))
    report = json.loads((tmp_path / "report.json").read_text())
    assert report["status"] == "cancelled" and report["summary"]["passed"] >= 1


@pytest.mark.parametrize("kind", ["suite", "target"])
def test_the_published_schemas_are_current(kind):
    assert (Path(__file__).parents[1] / "docs" / f"{kind}.schema.json").read_text() == schema(kind)
