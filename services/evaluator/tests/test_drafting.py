import json

import pytest
import yaml

from paraphe.authoring import dependent_tasks
from paraphe.authoring.drafting import proposals
from paraphe.authoring.drafting.answers import Answers
from paraphe.authoring.drafting.proposal import Proposal
from paraphe.authoring.exchanges import Exchange
from paraphe.authoring.yaml_editing import Inline, InlineList, extended, to_yaml
from paraphe.contracts.ignore import Ignore
from paraphe.contracts.operations import Operation
from paraphe.contracts.target import Target
from paraphe.evaluator.suites.suite import Solution
from paraphe.evaluator.suites.yaml_reading import Document
from paraphe.rows.row_change import RowChange
from paraphe.service.errors import InputError


def test_values_get_their_types_and_a_sentence_is_refused():
    answers = Answers()
    for line in (
        "total = 1 284,50 €",
        "due date=2031-03-01",
        "zip = 01200",
        "late = [A-1, A-2]",
        "12",
        "paid = no",
    ):
        answers.add(line)
    assert [list(entry)[-1] for entry in answers.entries] == [
        "money",
        "date",
        "text",
        "among",
        "number",
        "choice",
    ]
    with pytest.raises(InputError, match="without its sentence"):
        Answers().add("It is assigned to Ann, as far as I see")


@pytest.mark.parametrize(
    "text",
    [
        "live: x  # mine",
        "live: x\nignore:\n  tables: []   # mine\n",
        "ignore: {columns: a}  # mine\r\nlive: x\r\n",
        "ignore:\n    tables: a  # mine\nlive: x\n",
        "ignore:\n  tables:\n  - a\n  # mine\n\n# next\nlive: x\n",
        "ignore:\n  tables: [a,  # mine\n    b,\n  ]\n",
        "ignore:\n  tables:\n      - a # mine\n  columns: c\n",
        "# mine\nignore:\nlive: x\n",
    ],
)
def test_adding_to_a_file_keeps_all_that_it_had(text):
    before = yaml.safe_load(text)
    old = (before.get("ignore") or {}).get("tables", [])
    new = extended(text, ("ignore", "tables"), ["no", "x: y"])
    tables = [*([old] if isinstance(old, str) else old), "no", "x: y"]
    assert yaml.load(new, yaml.BaseLoader) == before | {
        "ignore": (before.get("ignore") or {}) | {"tables": tables}
    }
    assert "# mine" in new and new.count("\r") in (0, new.count("\n"))


def test_what_a_page_or_a_row_holds_is_read_back_as_text():
    texts = ["${HOME}", "null", "", "007", "a, b: [c]", 'l\'un\n"deux"', "# x", "~", "é\u2028" * 90]
    steps = InlineList(Inline(type="Note", text=text) for text in texts)
    read = Document("s.yaml", lambda *_: None).read(to_yaml({"steps": steps}), Solution)
    assert [step.text for step in read.steps] == texts


def call(name, rows=(), path="/rpc", **more):
    return Exchange(
        [Operation(method="POST", sent_as="POST", path=path, name=name, **more)], True, rows=list(rows)
    )


def row(table, *changed):
    values = dict.fromkeys(changed, "1") if changed else None
    operation = "update" if changed else "insert"
    return RowChange(
        table=table, operation=operation, key={}, before=values, after=values or {}, changed=list(changed)
    )


def test_no_proposal_hides_or_passes_a_write_that_was_seen():
    def loaded(page, *rows):
        return Exchange(cause="load", page=f"http://app.test{page}", rows=list(rows))

    exchanges = [
        loaded("/", row("t1")),
        loaded("/orders", row("t1"), row("cache")),
        call("model.sale.line.read", [row("t1")]),
        call("model.sale.line.get_total"),
        call("model.stock.move.get_total", [row("moves", "total", "updated_at")]),
        call("model.sale.line.write", [row("sessions")]),
        call(None, path="/orders/12/remind"),
        Exchange(page="http://app.test/orders/12/archive", rows=[row("orders", "archived")]),
    ]
    session = RowChange(table="t2", operation="insert", key={}, before=None, after={"c": "3fa85f64571745" * 2})
    login = [row("users", "sign_in_count"), row("audit_log"), session]
    found = proposals.from_a_tour(login, exchanges, Target(live="http://app.test/"))
    ignored = [each.entry for each in found if each.place[0] == "ignore" and each.is_likely]
    assert sorted(ignored) == ["t1", "t2", "users.sign_in_count"]
    assert not [each for each in found if each.place[0] == "operations"]
    rules = [each for each in found if each.place[0] == "policy"]
    assert [(each.entry.get("operation", each.entry["path"]), each.is_likely) for each in rules] == [
        ("model.*.read", True),
        ("model.sale.line.get_total", True),
        ("/orders/*/remind", False),
        ("/orders", False),
        ("/orders/*/archive", False),
    ]


@pytest.mark.parametrize(
    ("place", "entry", "breaks"),
    [
        (("ignore", "tables"), "audit_log", True),
        (("ignore", "tables"), "settings", False),
        (("ignore", "columns"), "orders.status", True),
        (("ignore", "columns"), "orders.seen", False),
        (("ignore", "columns"), "lines.saved", False),
        (("history",), {"table": "audit_log"}, True),
        (("policy", "rules"), {"action": "read", "path": "/orders/*"}, True),
        (("policy", "rules"), {"action": "read", "path": "/search"}, False),
    ],
)
def test_a_proposal_that_would_break_a_task_says_so_and_needs_a_person(tmp_path, place, entry, breaks):
    changes = [
        {"insert": "audit_log", "set": {"what": "x"}},
        {"insert": "settings", "set": {"name": "x"}, "optional": True},
        {"update": "orders", "where": {"id": "1"}, "set": {"status": "x"}},
        {"update": "lines", "where": {"id": "1"}, "set": {"price": "2", "saved": {"any": True}}},
    ]
    task = {"id": "pay", "prompt": "Pay", "changes": changes, "accept": [{"path": "/orders/1"}]}
    (tmp_path / "target.yaml").write_text("slots: [{url: 'http://app.test/', database: 'postgresql:///a'}]")
    (tmp_path / "other.yaml").write_text(json.dumps({"target": "target.yaml", "tasks": [task]}))
    tasks = dependent_tasks.tasks_on(str(tmp_path / "target.yaml"), None)
    proposal = Proposal(place, entry, "seen")
    proposal = dependent_tasks.with_warning(proposal, tasks, proposals.with_ignored(Ignore(), [proposal]))
    assert (proposal.is_likely, "It breaks pay in" in proposal.reason) == (not breaks, breaks)
