"""Checks which operations and mandates `record` learns, on forms, REST, JSON-RPC and GraphQL."""

import pytest
import yaml

from support.authors import record
from support.till import PASSWORD, Till

pytestmark = pytest.mark.acceptance
SUM = ("Sum", "25")
JOBS = {
    "form": ("Set the price of Lamp to 25.", "Lamp", ("Price", "25"), "Save"),
    "same again": ("Desk now costs 80.", "Desk", ("Price", "80"), "Save"),
    "sell": ("Sell Lamp.", "Lamp", "Sell"),
    "scrap": ("Scrap the cheaper good of Ada Birch.", "Lamp", "Scrap"),
    "batch": ("Pay a deposit on Lamp and Chair.", ("Pick Lamp", True), ("Pick Chair", True), "Pay a deposit"),
    "rest": ("Reprice Lamp at 25.", "Lamp", SUM, "By REST"),
    "rpc": ("Pay 25 for Lamp by RPC.", "Lamp", SUM, "By RPC"),
    "variables": ("Pay 25 for Lamp by variables.", "Lamp", SUM, "By variables"),
    "document": ("Pay half of 50 for Lamp by document.", "Lamp", SUM, "By document"),
}


def record_job(stack, page, folder, wording, *steps):
    def do():
        for step in [("User", "ann"), ("Password", PASSWORD), "Log in", *steps]:
            if isinstance(step, str):
                page.get_by_text(step, exact=True).click()
                page.wait_for_load_state("networkidle")
            elif step[1] is True:
                page.get_by_label(step[0]).check()
            else:
                page.get_by_label(step[0]).fill(step[1])
        page.wait_for_timeout(300)  # A script's request is not waited for.

    done = record(["t.yaml", "--yes"], folder, stack.environment(), page, do, wording)
    assert done.returncode == 0, done.stdout
    return done.stdout


def test_each_job_gets_an_operation_that_pins_its_record_and_that_check_proves(stack, database, page, tmp_path):
    with Till(database) as till:
        (tmp_path / "t.yaml").write_text(yaml.safe_dump(till.target(jobs={"wait": 0})))
        assert stack.cli("adopt", "t.yaml", "--yes", cwd=tmp_path).returncode == 0
        said = "".join(record_job(stack, page, tmp_path, *job) for job in JOBS.values())
        catalogue, tasks = (
            yaml.load((tmp_path / name).read_text(), yaml.BaseLoader)[key]
            for name, key in (("t.yaml", "operations"), ("suite.yaml", "tasks"))
        )
        assert all("mandate" in task["solution"] for task in tasks), said
        mandates = dict(zip(JOBS, (task["solution"]["mandate"] for task in tasks), strict=True))
        learnt = {job: catalogue[grants[0]["operation"]] for job, grants in mandates.items()}
        fields = {job: learnt[job]["match"]["fields"] for job in ("form", "sell", "scrap")}

        assert learnt["rpc"] is learnt["variables"] is learnt["document"]
        rpc, variables, _ = learnt["rpc"]["match"]
        assert len(catalogue) == len(JOBS) - 3 and learnt["same again"] is learnt["form"]
        assert (fields["form"], learnt["form"]["ignore"]) == ({"?id": "{good}", "price": "{price}"}, ["v", "n"])
        assert learnt["form"]["values"]["good"] == {"record": {"table": "goods", "name": "name"}}
        assert learnt["form"]["changes"] == [
            {"update": "goods", "where": {"id": "{good}"}, "set": {"price": "{price}"}}
        ]
        assert [fields["sell"], fields["scrap"]] == [{"g": "{good}", "op": op} for op in "12"]
        assert mandates["scrap"][0]["where"] == {"good": {"maker": "Ada Birch"}}
        assert [grant["values"] for grant in mandates["batch"]] == [{"good": "Lamp"}, {"good": "Chair"}]
        assert learnt["batch"]["values"]["good"]["many"] == "true"
        assert "ignore" not in learnt["rest"] and set(mandates["rest"][0]["values"].values()) == {"Lamp", "25"}
        assert (rpc["fields"]["params"], learnt["rpc"]["ignore"]) == (["{good}", "{amount}"], ["id"])
        assert variables["fields"]["variables.client"] == "{good}" and "ignore" not in variables
        assert mandates["document"][0]["values"] == {"good": "Lamp", "amount": "?"}

        checked = stack.cli("check", "suite.yaml", "--mandate", cwd=tmp_path)
        assert checked.returncode == 0 and "Unproven" not in checked.stdout, checked.stdout + checked.stderr
