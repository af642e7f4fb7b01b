"""Tests `paraphe vary`, and the steps that `play` writes, on a list that fills several pages."""

import re

import pytest

from support.long_list import LongList

PRICE = {
    "id": "price",
    "prompt": "Set the price of Bolt to 21.40.",
    "changes": [{"update": "goods", "where": {"name": "Bolt"}, "set": {"price": "21.40"}}],
    "solution": {
        "mandate": [{"operation": "set_price", "values": {"good": "Bolt", "price": "21.4"}}],
        "steps": [{"click": "Bolt"}, {"type": "Price", "text": "21.40"}, {"click": "Save", "nth": 1}],
    },
}
NOTE = {
    "id": "note",
    "prompt": "Add the note Fragile to Bolt.",
    "facts": "SELECT id AS good FROM goods WHERE name = 'Bolt'",
    "changes": [{"insert": "notes", "set": {"good_id": "{{ good }}", "text": "Fragile"}}],
    "solution": {
        "mandate": [{"operation": "add_note", "values": {"good": "Bolt", "text": "Fragile"}}],
        "steps": [{"click": "Bolt"}, {"type": "Note", "text": "Fragile"}, {"click": "Add"}],
    },
}
SHELF = {
    "id": "shelf",
    "prompt": "Where is Bolt kept?",
    "answer": [{"name": "place", "text": "Aisle 2"}],
    "solution": {"steps": [{"click": "Bolt"}], "sees": ["Aisle 2"]},
}
OPINION = SHELF | {"id": "opinion", "prompt": "Is Bolt cheap?", "answer": [{"name": "view", "text": "rather"}]}


def varied(site, *options):
    done = site.run("vary", "suite.yaml", *options)
    assert done.returncode == 0, done.stdout + done.stderr
    return " ".join((done.stdout + done.stderr).split())


@pytest.mark.acceptance
def test_a_recorded_edit_gets_awkward_cases_and_passes_its_check(stack, database, tmp_path):
    with LongList(stack, database, tmp_path) as site:
        site.write_suite(PRICE)
        said = varied(site, "--cases", "8")
        (task,) = site.tasks_of("varied.yaml")
        assert task["prompt"] == "Set the price of {{ good }} to {{ price }}."
        assert task["cases"][0] == {"good": "Bolt", "price": "21.40"}
        assert len({tuple(case.values()) for case in task["cases"]}) == 8
        goods = {case["good"] for case in task["cases"]}
        assert {"Zinc", "Lamp", "Crème", "Ann's saw"} <= goods and not goods & {"Twin", "Vault"}
        assert re.search(r'Left out \(good = "Vault", [^)]+\): the application answered 422', said)
        assert task["solution"]["steps"] == [
            {"goto": "/goods/{{ good_id | url }}"},
            {"type": "Price", "text": "{{ price }}"},
            {"click": "Save"},
        ]
        checked = site.run("check", "varied.yaml", "--mandate", "--sample", "2", "--per-template")
        assert checked.returncode == 0, checked.stdout + checked.stderr


@pytest.mark.acceptance
def test_a_record_with_no_address_is_reached_by_a_search_and_a_seed_gives_one_file(stack, database, tmp_path):
    with LongList(stack, database, tmp_path, has_addresses=False) as site:
        site.write_suite(NOTE)
        for out, seed in (("a.yaml", "1"), ("b.yaml", "1"), ("c.yaml", "2")):
            varied(site, "--cases", "3", "--out", out, "--seed", seed)
        first, again, other = ((tmp_path / name).read_text() for name in ("a.yaml", "b.yaml", "c.yaml"))
        assert first == again != other
        (task,) = site.tasks_of("a.yaml")
        assert task["solution"]["steps"][0] == {"type": "Look for", "text": "{{ good }}"}
        assert task["facts"] == "SELECT id AS good_id FROM goods WHERE name = {{ good }}"
        assert task["cases"][1]["text"] == "Fragile d'Éloïse"


@pytest.mark.acceptance
def test_a_case_that_the_steps_cannot_reach_is_kept_and_named(stack, database, tmp_path):
    with LongList(stack, database, tmp_path, has_addresses=False, has_search=False) as site:
        site.write_suite(PRICE)
        said = varied(site, "--cases", "2")
        far = site.tasks_of("varied.yaml")[0]["cases"][1]["good"]
        assert f'Kept, although the steps fail it (good = "{far}"' in said
        assert "of which the steps fail 1" in said


@pytest.mark.acceptance
def test_a_question_is_varied_only_if_the_database_holds_its_answer(stack, database, tmp_path):
    with LongList(stack, database, tmp_path) as site:
        site.write_suite(SHELF, OPINION)
        said = varied(site, "--cases", "2")
        shelf, opinion = site.tasks_of("varied.yaml")
        assert shelf["answer"] == [{"name": "place", "text": "{{ good_shelf }}"}]
        assert shelf["solution"]["sees"] == ["{{ good_shelf }}"] and len(shelf["cases"]) == 2
        assert opinion["prompt"] == "Is Bolt cheap?" and "cases" not in opinion
        assert "opinion is kept as it is: no column of its records holds the answer" in said


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["demo", "--out", "mine.yaml"], "mine.yaml exists"),
        (["demo", "--task", "nothing"], "no task 'nothing'"),
        (["full", "--cases", "1000"], "10000 tasks at most"),
        (["hijack"], "is an attack suite"),
    ],
)
def test_a_wrong_request_writes_nothing(stack, tmp_path, arguments, message):
    (tmp_path / "mine.yaml").write_text("mine")
    done = stack.cli("vary", *arguments, cwd=tmp_path)
    assert done.returncode == 2 and message in done.stderr
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("mine.yaml", "mine")]


@pytest.mark.acceptance
@pytest.mark.parametrize(
    ("has_addresses", "opening"),
    [
        (True, [{"goto": "/goods/2"}]),
        (False, [{"type": "Look for", "text": "Bolt"}, {"press": "Enter"}, {"click": "Bolt"}]),
    ],
)
def test_play_reaches_a_record_of_a_long_list_without_a_position(
    stack, database, tmp_path, has_addresses, opening
):
    with LongList(stack, database, tmp_path, has_addresses) as site:
        site.write_suite(SHELF)
        typed = "Set the price of Bolt to 21.40.\nclick 12\ntype 16 21.40\nclick 17\ny\nfinish\n"
        done = site.run("play", "target.yaml", "--out", "played.yaml", stdin=typed)
        assert done.returncode == 0, done.stdout + done.stderr
        steps = site.tasks_of("played.yaml")[0]["solution"]["steps"]
        assert steps == [*opening, {"type": "Price", "text": "21.40"}, {"click": "Save"}], done.stdout
