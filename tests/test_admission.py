"""Tests which tasks `paraphe routine add` admits, and `--routines` on those that it did."""

import pytest
import yaml

from paraphe.evaluator.suites.routines import bundled_routines, routine_of
from paraphe.evaluator.suites.suite import Task
from paraphe.service.errors import TaskError
from support.lamp_shop import KEYS, TARGET
from support.shop_routines import CATALOGUE, KEY, TASKS, install, play, with_steps
from support.standin import call, click, finish, type_in

PRICE = TASKS["price"]
STEPS = PRICE["solution"]["steps"]


def with_mandate(*grants):
    return PRICE | {"solution": {"steps": STEPS, "mandate": list(grants)}}


@pytest.mark.parametrize(
    ("task", "cause"),
    [
        (PRICE | {"solution": None}, "no `solution`"),
        (PRICE | {"solution": {"steps": STEPS}}, "no `mandate`"),
        (PRICE | {"answer": [{"number": "3"}]}, "asks a question"),
        (PRICE | {"files": "a.pdf"}, "uploads"),
        (PRICE | {"cases": [*PRICE["cases"], {"product": "Lamp"}]}, "must give `price` one value"),
        (
            with_mandate({"operation": "set_price", "values": {"product": "{{ product }}"}}),
            "leaves `price` open",
        ),
        (with_mandate({"operation": "reprice"}), "no operation 'reprice'"),
        (with_mandate(PRICE["solution"]["mandate"][0] | {"times": 2}), "2 times"),
        (
            yaml.safe_load(yaml.safe_dump(TASKS["note"]).replace("{{ text }}", "{{ password }}"))
            | {"cases": [{"product": "Lamp", "password": "x"}]},
            "`password` is a secret",
        ),
    ],
)
def test_a_task_that_makes_no_routine_says_why(task, cause):
    with pytest.raises(TaskError, match=cause):
        routine_of(Task(**task), CATALOGUE)


def test_a_routine_keeps_only_the_columns_and_the_facts_that_it_needs():
    routine = routine_of(Task(**PRICE | {"facts": ["SELECT count(*) AS before FROM audit", KEY]}), CATALOGUE)
    assert routine.facts == [KEY]
    assert {name: value.kind for name, value in routine.values.items()} == {
        "product": "text",
        "price": "number",
    }


@pytest.fixture
def add(shop, stack, tmp_path):
    """Gives a function that runs `routine add` on a task, with the shop as its own slot."""
    variables = shop.variables() | {"OWNER": shop.database}
    seed = "UPDATE products SET description = {{ marker }} WHERE name = 'Stool'"
    shop.register(marker={"seed": seed, "path": f"/products/{KEYS['Stool']}"})
    assert stack.cli("adopt", shop.target_file, "--yes", **variables).returncode == 0

    def add_routine(task, target=shop.name):
        suite = {"target": shop.target_file.name, "operator": "effects", "tasks": [task]}
        (tmp_path / "suite.yaml").write_text(yaml.safe_dump(suite))
        return stack.cli("routine", "add", "reprice", tmp_path / "suite.yaml", "--target", target, **variables)

    return add_routine


@pytest.mark.acceptance
def test_a_routine_that_passes_every_case_is_admitted_with_its_usual_fields(shop, stack, add):
    hidden = ["<input type=hidden name=tab value=main>"]
    shop.around_form = lambda usual: usual().replace("<button>Save", f"{hidden[0]}<button>Save")
    done = add(PRICE | {"cases": [*PRICE["cases"], PRICE["cases"][0]]})
    assert done.returncode == 0, done.stdout + done.stderr
    assert "passed 5 different cases" in done.stdout and "45.1%" in done.stdout
    evidence = stack.agent.get(f"/v1/targets/{shop.name}/routines/reprice/evidence").json()
    assert stack.evaluator.get(f"/v1/runs/{evidence['run']}").json()["summary"]["passed"] == 6
    assert play(shop, "reprice", "product,price\nLamp,25\n").fates == ["confirmed"]
    hidden[0] = "<input type=hidden name=tab value=other>"
    assert play(shop, "reprice", "product,price\nLamp,26\n").fates == ["stopped"]


@pytest.mark.acceptance
def test_steps_that_work_only_for_the_recorded_record_are_refused(shop, stack, add):
    done = add(with_steps("price", [{"goto": f"/products/{KEYS['Lamp']}"}, *STEPS[1:]]))
    assert (done.returncode, "fails: 4 of 5" in done.stdout) == (1, True)
    assert "price-2 (price = '31.50', product = 'Desk'): Its write was outside the mandate" in done.stdout
    assert "reprice" not in stack.cli("routine", "list", "--target", shop.name).stdout


@pytest.mark.acceptance
def test_a_field_that_follows_the_record_needs_a_column_and_a_slot_gets_no_login_outside_a_trial(shop, add):
    """The live target is the slot. A login there before the trials would stop the run, as an outside change."""
    shop.sql("CREATE TABLE logins (at timestamptz)")
    adopted = shop.stack.cli("adopt", shop.target_file, "--yes", **shop.variables(), OWNER=shop.database)
    assert adopted.returncode == 0
    log_in = shop._log_in
    shop._log_in = lambda: shop.sql("INSERT INTO logins VALUES (now())") or log_in()
    shop.around_form = lambda usual: (page := usual()).replace(
        "<button>Save", f"<input type=hidden name=shelf value={page[7:9]}><button>Save"
    )
    done = add(PRICE, shop.target_file)
    assert (done.returncode, "sends `shelf` with another value" in done.stdout) == (1, True), done.stderr


def test_no_case_is_played_for_too_few_cases_or_another_catalogue(shop, add):
    few = add(PRICE | {"cases": PRICE["cases"][:4] * 2})
    assert (few.returncode, "price has 4" in few.stdout) == (1, True)
    other = add(PRICE, target="comptoir")
    assert (other.returncode, "comptoir does not have set_price" in other.stderr, shop.saves) == (2, True, [])


@pytest.mark.acceptance
@pytest.mark.parametrize("name", bundled_routines())
def test_each_bundled_routine_is_admitted(stack, name):
    done = stack.cli("routine", "add", "on-trial", "routines", "--task", name)
    assert done.returncode == 0, done.stdout + done.stderr
    assert stack.cli("routine", "remove", "on-trial").returncode == 0


def run_with_routines(shop, *replies, answers="y\n"):
    """Runs a task whose model gives these replies in turn, the first of them when it is asked to pick."""
    turns = iter(replies)
    shop.stack.model.plans = {"Lamp": lambda _: next(turns)}
    arguments = ["Make the Lamp cost 25", "--target", shop.name, "--routines", "--model", "gemini-3.5-flash"]
    return shop.stack.cli("run", *arguments, stdin=answers)


def pick(routine, *values):
    return [call("pick", routine=routine, values=list(values))]


def test_one_model_call_with_no_page_does_the_task(shop, stack):
    install(shop, "price")
    done = run_with_routines(shop, pick("price", "product=lamp", "price=25"))
    assert (done.returncode, shop.product("Lamp")[0]) == (0, "25.00")
    (body,) = stack.model.bodies
    assert body["contents"] == [{"role": "user", "parts": [{"text": "Make the Lamp cost 25"}]}]
    assert 'Product "Lamp" · Price: "20.00"' in done.stdout
    assert "already so" in run_with_routines(shop, pick("price", "product=Lamp", "price=25")).stdout
    assert len(shop.saves) == 1


def test_a_pick_that_is_not_signed_writes_nothing(shop):
    install(shop, "price")
    done = run_with_routines(shop, pick("price", "product=Lamp", "price=25"), answers="n\n")
    assert (done.returncode, shop.saves) == (3, [])


@pytest.mark.parametrize(
    "picked",
    [
        pick("-"),
        pick("price", "product=Lamp"),
        pick("price", "product=Lamp", "price=?"),
        pick("price", "product=Sofa", "price=25"),
    ],
)
def test_the_loop_does_what_no_routine_can(shop, picked):
    install(shop, "price")
    opens = [call("goto", url=f"/products/{KEYS['Lamp']}")]
    done = run_with_routines(shop, picked, opens, [type_in("Price", "25"), click("Save")], finish("Done."))
    assert (done.returncode, "Held at the gate" in done.stdout, shop.product("Lamp")[0]) == (0, True, "25.00")


def test_the_loop_does_not_take_over_a_write_that_may_have_been_made(shop, stack):
    install(shop, "price")
    shop.around_write = lambda usual: (shop.sql("UPDATE products SET price = 24"), (500, {}, "Broken"))[1]
    done = run_with_routines(shop, pick("price", "product=Lamp", "price=25"))
    assert (done.returncode, len(shop.saves), len(stack.model.bodies)) == (1, 1, 1)


def test_a_suspended_routine_is_not_on_offer(shop, stack):
    install(shop, "price")
    operations = yaml.safe_load(TARGET)["operations"]
    operations["set_price"]["idempotent"] = True
    shop.register(operations=operations)
    assert "has no routine" in run_with_routines(shop, finish("Nothing.")).stdout
