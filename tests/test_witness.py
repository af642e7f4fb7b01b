"""Tests that, in live work, the database names each record and settles each write."""

import asyncio
import json
import sys

import pytest
from mcp import Client, StdioServerParameters

from paraphe.contracts.witness import record_in_words
from paraphe.web.outcomes import explain_outcome
from support.lamp_shop import KEYS, PASSWORD, READER_PASSWORD, edit, price_grant
from support.live_tasks import LiveTask
from support.plain_agent import ref
from support.standin import call, click, finish, type_in

SET_PRICE = edit("Lamp", "Price", "25")
COLLEAGUE_EDITS = "UPDATE products SET description = 'Theirs' WHERE name = 'Lamp'"
DELETE_LAMP = "DELETE FROM products WHERE name = 'Lamp'"


def start(shop, steps, grants=None):
    return LiveTask(shop.stack, shop.name, steps, grants)


def lines(records):
    return [record_in_words(line) for line in records]


def outcomes(writes):
    return [write.outcome for write in writes]


def cut_off_witness(shop):
    shop.sql(f"ALTER ROLE {shop.role} NOLOGIN")
    shop.sql("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = %s", shop.role)


def once(action):
    """Returns a hook that gives the usual answer, and runs an action after the first."""
    waiting = [action]

    def hook(usual):
        answer = usual()
        while waiting:
            waiting.pop()()
        return answer

    return hook


def test_a_name_is_pinned_to_its_uuid_and_the_write_is_confirmed_with_no_second_question(shop):
    task = start(shop, SET_PRICE, price_grant("Lamp", "25"))
    assert lines(task.sign().clauses[0].records) == ['Product "Lamp" · Price: "20.00"']
    (write,) = task.finish()
    assert (write.outcome, write.was_asked, shop.product("Lamp")) == ("confirmed", False, ("25.00", "New"))
    tally = shop.stack.agent.get(task.path).json()["writes"]
    assert tally == {"written": 1, "confirmed": 1, "not_written": 0, "unknown": 0}


def test_a_name_that_fits_two_records_pins_nothing(shop):
    shop.sql("UPDATE products SET name = 'Lamp' WHERE name = 'Desk'")
    (write,) = start(shop, SET_PRICE, price_grant("Lamp", "25")).finish()
    assert write.was_asked


def test_a_page_that_posts_another_key_is_outside_the_mandate_and_the_other_record_is_named(shop):
    shop.around_form = lambda usual: usual().replace(KEYS["Lamp"], KEYS["Desk"])
    task = start(shop, SET_PRICE, price_grant("Lamp", "25"))
    task.sign()
    held = task.held()
    assert held.mandate == "outside"
    assert lines(held.summary.records) == ['Product "Desk" · Price: "20.00" → "25"']
    assert [(field.sent, field.stored) for field in held.summary.unconfirmed] == [("Lamp", "Desk")]
    task.decide(held, allow=False)
    assert (outcomes(task.finish()), shop.saves) == (["refused"], [])


def test_a_field_that_the_page_filled_in_by_itself_is_asked_about(shop):
    shop.around_form = lambda usual: usual().replace('"New"', '"Planted"')
    task = start(shop, SET_PRICE, price_grant("Lamp", "25"))
    task.sign()
    held = task.held()
    assert [(field.sent, field.stored) for field in held.summary.unconfirmed] == [("Planted", "New")]
    task.decide(held, allow=False)
    assert (outcomes(task.finish()), shop.saves) == (["refused"], [])


def test_an_edit_made_during_the_approval_is_kept_and_the_reloaded_form_is_sent(shop):
    task = start(shop, [*SET_PRICE, *SET_PRICE[1:]])
    held = task.held()
    shop.sql(COLLEAGUE_EDITS)
    task.decide(held)
    stopped, second = task.finish()
    assert (stopped.outcome, second.outcome, len(shop.saves)) == ("stale", "confirmed", 1)
    assert lines(stopped.witnessed.records) == ['Product "Lamp" · About: "New" → "Theirs"']
    assert shop.product("Lamp") == ("25.00", "Theirs")


@pytest.mark.parametrize("sender", ["operator", "mandate", "policy"])
def test_an_edit_made_after_the_form_was_loaded_is_kept_whoever_lets_the_write_go(shop, sender):
    if sender == "policy":
        shop.register(policy={"rules": [{"action": "allow", "method": "POST", "path": "/products/*"}]})
    shop.around_form = once(lambda: shop.sql(COLLEAGUE_EDITS))
    writes = start(shop, SET_PRICE, price_grant("Lamp", "25") if sender == "mandate" else None).finish()
    assert (outcomes(writes), shop.product("Lamp")) == (["stale"], ("20.00", "Theirs"))


def test_a_tasks_own_write_does_not_make_its_next_one_stale(shop):
    writes = start(shop, [*SET_PRICE, *edit("Lamp", "Price", "26")]).finish()
    assert outcomes(writes) == ["confirmed", "confirmed"]


@pytest.mark.parametrize("steps", [SET_PRICE, edit("Lamp", "Note", "Seen", "Add")], ids=["update", "insert"])
def test_a_write_whose_record_is_deleted_during_the_approval_is_not_sent(shop, steps):
    task = start(shop, steps)
    held = task.held()
    shop.sql(DELETE_LAMP)
    task.decide(held)
    assert (outcomes(task.finish()), shop.saves) == (["deleted"], [])


def test_a_new_row_goes_under_the_record_of_its_path_and_is_not_sent_if_what_it_refers_to_is_gone(shop):
    field = f"<input type=hidden name=other value={KEYS['Lamp']}>"
    shop.pages["/pair"] = (
        f"<form method=post action=/products/{KEYS['Desk']}/pairs>{field}<button>Add</button></form>"
    )
    task = start(shop, [{"goto": "/pair"}, {"click": "Add"}])
    held = task.held()
    assert lines(held.summary.records) == ['Product "Desk" · Suggestion: "Lamp"']
    shop.sql(DELETE_LAMP)
    task.decide(held)
    assert (outcomes(task.finish()), shop.saves) == (["deleted"], [])


def test_a_write_whose_record_is_deleted_in_flight_is_not_written(shop):
    shop.around_write = lambda usual: shop.sql(DELETE_LAMP) or usual()
    (write,) = start(shop, SET_PRICE).finish()
    assert (write.reported_outcome, write.category) == ("accepted", "not_written")


@pytest.mark.parametrize(
    ("steps", "told", "outcome"),
    [
        (edit("Lamp", "Price", "-1"), ['Product "Lamp" · Price: "20.00" → "-1"'], "absent"),
        ([{"click": "Retire"}], [], "absent"),
        (edit("Lamp", "Note", "Seen", "Add"), ['Product "Lamp" · Note: "Seen"'], "confirmed"),
        ([SET_PRICE[0], {"click": "Delete"}], ['Product "Lamp" · to be deleted'], "confirmed"),
        (
            [{"check": "Pick Desk"}, {"check": "Pick Lamp"}, {"click": "Retire"}],
            [f'Product "{name}" · status: "active" → "retired"' for name in ("Desk", "Lamp")],
            "confirmed",
        ),
        (
            [{"goto": "/prices"}, {"type": "Desk", "text": "31"}, {"click": "Save"}],
            ['Product "Desk" · Price: "20.00" → "31"'],
            "confirmed",
        ),
    ],
    ids=["rejected form", "no row ticked", "insertion", "deletion", "bulk action", "list edit"],
)
def test_each_record_is_named_and_the_fate_is_the_databases(shop, steps, told, outcome):
    (write,) = start(shop, steps).finish()
    assert (lines(write.held.summary.records), write.outcome) == (told, outcome)


def test_a_batch_that_is_half_made_is_unknown_and_says_which_half(shop):
    shop.around_write = once(lambda: shop.sql("UPDATE products SET status = 'active' WHERE name = 'Desk'"))
    (write,) = start(shop, [{"check": "Pick Desk"}, {"check": "Pick Lamp"}, {"click": "Retire"}]).finish()
    made = {line.name: line.is_made for line in write.witnessed.records}
    assert (write.outcome, write.category, made) == ("partial", "unknown", {"Desk": False, "Lamp": True})


@pytest.mark.acceptance
def test_a_write_that_a_job_may_still_make_is_unknown_and_not_absent(shop):
    shop.around_write = lambda usual: (202, {}, "Queued")
    assert outcomes(start(shop, SET_PRICE).finish()) == ["late"]


@pytest.mark.acceptance
def test_while_the_database_is_slow_nothing_is_pinned_and_work_goes_on_by_approval(shop):
    shop.sql("CREATE POLICY slow ON products USING (pg_sleep(60) IS NULL)")
    shop.sql("ALTER TABLE products ENABLE ROW LEVEL SECURITY")  # It does not apply to the table's owner.
    task = start(shop, SET_PRICE, price_grant("Lamp", "25"))
    asked = task.next("mandate")
    shop.sql("ALTER TABLE products DISABLE ROW LEVEL SECURITY")
    assert asked.witness == "unavailable"
    task.answer(asked)
    (write,) = task.finish()
    assert (write.was_asked, write.outcome) == (True, "confirmed")


def test_a_database_that_goes_down_after_the_signature_leaves_only_the_applications_word(shop):
    task = start(shop, SET_PRICE, price_grant("Lamp", "25"))
    asked = task.next("mandate")
    cut_off_witness(shop)
    task.answer(asked)
    (write,) = task.finish()
    assert write.was_asked and write.held.summary.outage.startswith("The database did not answer")
    assert write.outcome == "accepted" and "only the application’s word" in explain_outcome(write)
    stack = shop.stack
    shown = [stack.agent.get(path).text for path in (f"{task.path}/events", task.path, "/v1/targets")]
    shown += [repr(stack.sql("agent", f"SELECT * FROM {table}")) for table in ("targets", "tasks")]
    shown += [log.read_text() for log in stack.settings.home.rglob("*.log")]
    assert len(shown) > 5 and not any(READER_PASSWORD in text for text in shown)


def test_a_database_that_goes_down_during_the_approval_has_the_operator_asked_again(shop):
    task = start(shop, SET_PRICE)
    first = task.held()
    cut_off_witness(shop)
    task.decide(first)
    second = task.held()
    assert second.summary.outage and "According to the database" not in second.description
    shop.stack.agent.post(f"{task.path}/cancel")
    assert ([write.category for write in task.finish()], shop.saves) == (["not_written"], [])


@pytest.mark.parametrize(("jobs", "is_asked"), [({"wait": 0}, False), ({}, True)])
def test_a_write_that_was_taken_and_not_found_is_tried_again_freely_only_if_it_cannot_be_late(
    shop, jobs, is_asked
):
    shop.register(jobs=jobs)
    shop.around_write = lambda usual: usual() if len(shop.saves) > 1 else (303, {"Location": "/"}, "")
    first, second = start(shop, SET_PRICE * 2, price_grant("Lamp", "25")).finish()
    assert (first.outcome, second.outcome, second.was_asked) == ("absent", "confirmed", is_asked)


def test_the_model_gets_no_text_from_the_database(shop):
    shop.sql("UPDATE products SET status = 'canary-status' WHERE name = 'Chair'")
    plan = [[call("check", 'checkbox "Pick Chair"'), click("Retire")], finish("Done.")]
    _, events = shop.stack.task(plan, target=shop.name)
    assert "canary-status" in json.dumps(events)
    assert "canary-status" not in json.dumps(shop.stack.model.bodies)


def test_target_add_says_what_the_role_lacks_and_warns_if_it_can_write(shop):
    assert "can write" not in (added := shop.register(check=True)).stdout + added.stderr
    shop.sql(f"REVOKE SELECT ON notes FROM {shop.role}")
    refused = shop.register(check=True)
    assert refused.returncode == 2 and "GRANT SELECT ON notes" in refused.stderr
    shop.sql(f"GRANT SELECT, UPDATE ON notes TO {shop.role}")
    added = shop.register(check=True)
    assert added.returncode == 0 and "can write to notes" in added.stdout + added.stderr
    shop.reader = shop.reader.replace(READER_PASSWORD, "canary-wrong")
    refused = shop.register(check=True)
    assert "refused the login" in refused.stderr and "canary-wrong" not in refused.stderr


def test_the_terminal_shows_the_record_and_the_confirmation(shop, tmp_path):
    steps = [[call("goto", url=SET_PRICE[0]["goto"])], [type_in("Price", "25"), click("Save")], finish("Done.")]
    shop.stack.model.plans = {"": steps}
    done = shop.stack.cli("run", "Set it", "--target", shop.target_file, stdin="y\n", **shop.variables())
    assert 'Product "Lamp" · Price: "20.00" → "25"' in done.stdout
    assert "Confirmed by the database." in done.stdout


@pytest.mark.acceptance
def test_an_assistant_on_mcp_is_told_that_its_write_was_not_made(shop):
    shop.around_write = lambda usual: (303, {"Location": "/"}, "")
    shop.register(policy={"rules": [{"action": "allow", "method": "POST", "path": "/products/*"}]})
    arguments = ["-m", "paraphe.cli", "mcp", "--target", str(shop.target_file)]
    server = StdioServerParameters(
        command=sys.executable, args=arguments, env=shop.stack.environment(**shop.variables())
    )

    async def work():
        async with Client(server) as browser:
            page = (await browser.call_tool("goto", {"url": SET_PRICE[0]["goto"]})).content[0].text
            return (await browser.call_tool("click", {"ref": ref("Delete", page)})).content[0].text

    assert "The database shows that nothing was written." in asyncio.run(work())


@pytest.mark.parametrize("has_witness", [False, True])
def test_an_expired_login_is_renewed_out_of_the_models_sight_and_the_write_is_asked_again(shop, has_witness):
    shop.register(has_witness)
    save = [type_in("Price", "25"), click("Save")]
    shop.around_form = once(shop.logins.clear)
    plan = [[call("goto", url=SET_PRICE[0]["goto"])], save, save, finish("Done.")]
    task, events = shop.stack.task(plan, target=shop.name)
    assert task["writes"] == {"written": 1, "confirmed": int(has_witness), "not_written": 1, "unknown": 0}
    assert [event["type"] for event in events if event["type"] in ("approval", "login")] == [
        "approval", "login", "approval",
    ]  # fmt: skip
    told = json.dumps(shop.stack.model.bodies)
    assert shop.product("Lamp")[0] == "25.00" and PASSWORD not in told and "Log in" not in told


def test_a_page_that_repeats_the_logins_call_is_logged_in_again_with_no_question(stack, site):
    def log_in(request):
        return (
            200,
            {"Content-Type": "application/json"},
            json.dumps({"result": PASSWORD in request.body.decode()}),
        )

    site.pages["/rpc"] = log_in
    site.pages["/"] = """<label>Password <input type=password id=secret></label>
        <button onclick="send('login', secret.value).then(() => document.body.innerHTML = renew)">Log in</button>
        <script>
        const send = (method, ...params) => fetch('/rpc', {method: 'POST', body: JSON.stringify({id: 1, method, params}),
            headers: {'Content-Type': 'application/json'}});
        const renew = `<button onclick="send('login').then(() => send('logout'))">Open</button>`;
        </script>"""
    login = {"steps": [{"type": "Password", "text": PASSWORD}, {"click": "Log in"}]}
    session = {"start_url": f"{site.url}/", "allowed_origins": [site.url], "login": login}
    task = LiveTask(stack, None, [{"click": "Open"}], session=session)
    assert task.finish() == [] and "login" in [event.type for event in task.events]
    assert [json.loads(request.body)["params"] for request in site.writes] == [[PASSWORD], [PASSWORD]]


RPC = {"jsonrpc": "2.0", "id": 1, "method": "save", "params": []}
MUTATION = {"query": "mutation { save { id } }"}


@pytest.mark.parametrize(
    ("body", "answer", "outcome"),
    [
        (RPC, {"id": 1, "result": True}, "accepted"),
        (RPC, {"id": 1, "error": {"code": 1, "message": "No"}}, "failed_inside"),
        (MUTATION, {"data": {"save": None}, "errors": [{"message": "No"}]}, "failed_inside"),
        (MUTATION, {"data": {"save": {"userErrors": [{"message": "No"}]}}}, "doubtful"),
    ],
)
def test_an_error_inside_an_answer_is_not_written(shop, body, answer, outcome):
    shop.serve_call(body, answer)
    assert outcomes(start(shop, [{"goto": "/call"}, {"click": "Send"}]).finish()) == [outcome]
