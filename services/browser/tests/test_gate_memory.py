"""Checks which fields of a form count as unchanged after writes and redraws. No browser is needed."""

import pytest

from paraphe.browser.gate.changes import Trigger, changes_in, unchanged_in
from paraphe.browser.gate.form_memory import Entry, Memory
from paraphe.browser.gate.page_view import ControlView, FieldView, FormView, PageView

FIRST = {"status": "new", "owner": "ada", "signal": "", "state": "open", "note": "", "urgent": ""}
KINDS = {"status": "list", "owner": "list", "signal": "hidden", "state": "hidden", "urgent": "box"}


class Form:
    """Plays a page with one form against the gate's memory. Its markup always agrees with its values."""

    def __init__(self):
        self.memory, self.values, self.control = Memory(), dict(FIRST), None
        self.drawing = 0

    def field(self, name):
        return FieldView(
            kind=KINDS.get(name, "text"), values=[self.values.get(name, "")], element_id=str(self.drawing)
        )

    def act_on(self, name=None):
        """Shows the page to the memory, as before an action on a field or, with no name, on a button."""
        self.control = None if name is None else ControlView(name=name, id=f"id_{name}", field=self.field(name))
        view = PageView(
            forms=[FormView(key="form", fields={each: self.field(each) for each in self.values})],
            form="form",
            defaults=self.request(),
            control=self.control,
        )
        return Trigger(view=view, form=self.memory.observe(view), entries=self.memory.entries)

    def enter(self, name, value):
        self.act_on(name)
        self.memory.note_entry(Entry(name, self.field(name), value, value, url=""))
        if name:
            self.values[name] = value

    def request(self, **set_by_script):
        return {name: [value] for name, value in (self.values | set_by_script).items()}

    def send(self, is_allowed=True, **set_by_script):
        self.memory.note_write(self.request(**set_by_script), self.control, is_allowed)

    def redraw(self, **values):
        self.values |= values
        self.drawing += 1

    def save(self):
        """Returns the old and new value of each field that does not count as unchanged."""
        trigger, sent = self.act_on(), self.request()
        changes = {each.name: (each.before, each.after) for each in changes_in(sent, trigger) if each.name}
        assert set(unchanged_in(sent, trigger)) == sent.keys() - changes.keys()
        return changes


@pytest.fixture
def form():
    return Form()


@pytest.mark.parametrize("prefix", ["", "id_"], ids=["by name", "by id"])
def test_a_redraw_leaves_its_signal_unchanged_and_the_echoed_choice_changed(form, prefix):
    for name, value in (("status", "done"), ("owner", "bob")):
        form.enter(name, value)
        form.send(signal=prefix + name)
    assert form.save() == {"status": ("new", "done"), "owner": ("ada", "bob")}


@pytest.mark.parametrize("entry", ["status", "note", "urgent"])
@pytest.mark.parametrize("signal", ["signal", "state"])
def test_any_signal_is_unchanged_once_the_application_has_drawn_its_first_value_again(form, entry, signal):
    form.enter(entry, "done")
    form.send(**{signal: "refresh"})
    form.redraw()
    assert list(form.save()) == [entry]


@pytest.mark.parametrize(
    ("name", "value", "is_allowed", "by_button"),
    [
        pytest.param("signal", "done", True, False, id="the agent's value"),
        pytest.param("signal", "x", False, False, id="an approved write"),
        pytest.param("signal", "x", True, True, id="a button's write"),
        pytest.param("note", "x", True, False, id="a field that is shown"),
    ],
)
def test_a_redraw_excuses_nothing_but_a_signal(form, name, value, is_allowed, by_button):
    form.enter("status", "done")
    if by_button:
        form.act_on()
    form.send(is_allowed, **{name: value})
    form.redraw()
    assert form.save()[name] == (value, "")


@pytest.mark.parametrize(("name", "value"), [("state", "closed"), ("signal", "closed"), ("signal", "status")])
def test_saving_a_stale_form_would_undo_what_a_button_sent(form, name, value):
    form.enter("status", "new")
    form.act_on()
    form.send(**{name: value})
    assert form.save() == {name: (value, FIRST[name])}


@pytest.mark.parametrize(
    ("name", "value"),
    [
        pytest.param("signal", "19.90", id="a price"),
        pytest.param("signal", "done", id="the choice"),
        pytest.param("signal", "owner", id="the name of another list"),
        pytest.param("state", "status", id="the field had a value"),
        pytest.param("note", "status", id="the field is shown"),
    ],
)
def test_saving_a_stale_form_would_undo_what_a_choice_made_a_script_send(form, name, value):
    form.enter("status", "done")
    form.send(**{name: value})
    assert form.save() == {"status": ("new", "done"), name: (value, FIRST[name])}


@pytest.mark.parametrize("name", ["urgent", "note"])
def test_the_name_of_a_box_or_a_text_field_may_be_data(form, name):
    form.enter(name, "1")
    form.send(signal=name)
    assert form.save()["signal"] == (name, "")


def test_the_name_of_a_list_is_data_if_it_is_also_an_option(form):
    form.enter("status", "status")
    form.control.field.words = {"status": "Status"}
    form.send(signal="status")
    assert form.save()["signal"] == ("status", "")


def test_a_signal_does_not_hide_a_value_that_was_sent_before_it(form):
    form.act_on()
    form.send(signal="closed")
    form.enter("status", "done")
    form.send(signal="status")
    assert form.save()["signal"] == ("closed", "")


def test_a_signal_that_is_saved_with_its_new_value_is_a_change(form):
    form.enter("status", "done")
    form.send(signal="status")
    form.redraw(signal="status")
    assert form.save()["signal"] == ("", "status")


def test_a_copy_of_the_agents_entry_is_a_change_even_once_the_page_has_reset_it(form):
    form.enter("", "bob")  # A search box with no name, which a script copies to a field.
    form.send(owner="bob")
    form.redraw(owner="bob")
    assert form.save() == {"owner": ("ada", "bob")}
    form = Form()
    form.enter("", "bob")
    form.send(owner="bob")
    assert form.save() == {"owner": ("bob", "ada")}


def test_another_field_that_a_redraw_resets_is_a_change(form):
    form.enter("status", "done")
    form.send(signal="status")
    form.redraw(owner="nobody")
    assert form.save() == {"status": ("new", "done"), "owner": ("ada", "nobody")}


def test_a_choice_by_keyboard_that_was_sent_and_then_reset_is_a_change(form):
    form.act_on("status")
    form.send(status="done")
    assert form.save() == {"status": ("done", "new")}


def test_a_value_that_was_sent_and_then_changed_back_is_a_change(form):
    form.enter("status", "done")
    form.send(signal="status")
    form.enter("status", "new")
    assert form.save() == {"status": ("done", "new")}


def test_a_value_that_buttons_changed_sent_and_changed_back_is_a_change(form):
    form.act_on()
    form.send(owner="bob")
    form.redraw(owner="bob")
    form.act_on()
    form.redraw(owner="ada")
    assert form.save() == {"owner": ("bob", "ada")}


@pytest.mark.parametrize("is_sent", [True, False])
def test_a_value_that_is_changed_back_is_unchanged_if_no_write_left_another(form, is_sent):
    for value in ("done", "new"):
        form.enter("status", value)
        if is_sent:
            form.send(signal="status")
    assert form.save() == {}
