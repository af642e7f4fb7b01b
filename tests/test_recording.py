"""Tests `init`, `record` and `check` as an author uses them, on an application whose names are no help."""

import pytest
import yaml

from support.authors import record
from support.order_desk import MEANINGLESS, MISLEADING, PASSWORD, OrderDesk

pytestmark = pytest.mark.acceptance


class Author:
    def __init__(self, stack, desk, page, folder):
        self.stack, self.desk, self.page, self.folder = stack, desk, page, folder
        self.variables = {"APP_PASSWORD": PASSWORD, "APP_DATABASE_URL": desk.database}
        done = self.run("init", f"{desk.url}/", "--user", "ann", "--yes")
        assert done.returncode == 0, done.stdout + done.stderr

    def run(self, *arguments):
        return self.stack.cli(*arguments, cwd=self.folder, **self.variables)

    def record(self, wording, *steps, again=None):
        """Logs in and takes the steps. Each is a control's name to click, a label with a text, or a function."""

        def do():
            login = [("User", "ann"), ("Password", PASSWORD), self.page.get_by_label("Stay").check, "Log in"]
            for step in [*login, *steps]:
                if callable(step):
                    step()
                elif isinstance(step, tuple):
                    self.page.get_by_label(step[0]).fill(step[1])
                else:
                    with self.page.expect_navigation():
                        self.page.get_by_text(step, exact=True).click()

        arguments = ["target.yaml", "--yes", *(["--again", again] if again else [])]
        return record(arguments, self.folder, self.stack.environment(**self.variables), self.page, do, wording)

    def read(self, name):
        return yaml.safe_load((self.folder / name).read_text())


@pytest.mark.parametrize("names", [MEANINGLESS, MISLEADING], ids=["meaningless", "misleading"])
def test_recorded_tasks_get_solutions_and_pass_their_check(stack, database, page, tmp_path, names):
    with OrderDesk(database, names) as desk:
        author = Author(stack, desk, page, tmp_path)
        paid = author.record("Mark K-71 as paid.", "Options", "Orders", "K-71", "Mark as paid")
        assert desk.named("Must change: a new row in <payments>, with <order> = ") in paid.stdout, paid.stdout
        assert "Experiment 4 of at most 7: another record" in paid.stdout
        made = author.record(
            "Order 2 of Lamp and 4 of Desk for Acorn.", "New order", ("Lamps", "2"), ("Desks", "4"), "Create"
        )
        assert "= that of the new row in" in made.stdout, made.stdout
        pay, _ = tasks = author.read("suite.yaml")["tasks"]
        assert pay["solution"]["steps"][0] == {"click": "Options"} and all("solution" in task for task in tasks)
        required = [entry for entry in pay["changes"] if not entry.get("optional")]
        assert [entry.get("insert") for entry in required] == [None, names["payments"]]
        # Each login writes a row there, but so may the business.
        assert names["events"] not in author.read("target.yaml")["ignore"]["tables"]

        by_another_route = author.record(None, "K-71", "Mark as paid", again=pay["id"])
        assert by_another_route.returncode == 0, by_another_route.stdout
        on_another_record = author.record(None, "K-72", "Mark as paid", again=pay["id"])
        assert on_another_record.returncode == 2 and "does not pass the task" in on_another_record.stdout
        checked = author.run("check", "suite.yaml")
        assert checked.returncode == 0, checked.stdout + checked.stderr


def test_a_refusal_gives_no_task_and_a_task_with_no_solution_needs_a_second_demonstration(
    stack, database, page, tmp_path
):
    with OrderDesk(database, MEANINGLESS) as desk:
        author = Author(stack, desk, page, tmp_path)
        refused = author.record("Set the amount of K-71 to -5.", "K-71", ("Amount", "-5"), "Save")
        assert refused.returncode == 2 and "An amount cannot be negative." in refused.stdout, refused.stdout
        assert not (tmp_path / "suite.yaml").exists()

        def add_a_button():
            page.evaluate("document.forms[1].insertAdjacentHTML('beforeend', '<button>Settle</button>')")

        stuck = author.record("Mark K-71 as paid.", "K-71", add_a_button, "Settle")
        assert 'Step 2 (click = "Settle") failed on /orders/1: ' in stuck.stdout, stuck.stdout
        unproven = author.run("check", "suite.yaml")
        assert unproven.returncode == 1 and "Unproven: " in unproven.stdout, unproven.stdout
        (task,) = author.read("suite.yaml")["tasks"]
        assert author.record(None, "K-71", "Mark as paid", again=task["id"]).returncode == 0
        assert author.run("check", "suite.yaml").returncode == 0
