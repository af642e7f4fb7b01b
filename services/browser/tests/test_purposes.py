"""Checks that controls are named by their purpose, and found by their row or their section."""

import json
from pathlib import Path

import pytest

from paraphe.browser.page import scripts
from paraphe.browser.page.observer import WATCH
from paraphe.browser.page.render import Renderer
from paraphe.contracts.actions import Click, Step
from paraphe.service.secrets import Secrets

RECORDS = (Path(__file__).with_name("pages") / "records.html").read_text(encoding="utf-8")
STYLE = "<style>i:empty::before { content: '\\f044' } .glyph { font-family: 'Some Icons' }</style>"
TIP = "<p id=tip role=tooltip hidden>Archive</p>"
PICKER = "<div><div class=label>Client</div><button style='width: 300px; text-align: {}'>Ada</button></div>"
CLOSED_MENU = "<div hidden><input><div class=item>bug</div><div class=item>urgent</div></div>"
EDIT = "<button>Edit</button>"


@pytest.fixture(scope="module")
def read(ungated):
    """Gives a function that returns the elements of some HTML. It is much quicker than a session."""
    with ungated.new_context() as context:
        context.add_init_script(f"{WATCH.read_text('utf-8')};{scripts.READER}")
        page = context.new_page()

        def elements_of(html):
            page.goto("about:blank")
            page.set_content(STYLE + html)
            found = page.evaluate("window[Symbol.for('paraphe.reader')]().read({nextRef: 1})")
            rows = Renderer(Secrets([])).render(json.loads(found)["lines"])
            return [each for row in rows for each in row.elements]

        yield elements_of


@pytest.mark.parametrize(
    ("html", "names"),
    [
        ("<button><i class='fa fa-edit fa-lg text-danger'></i></button>", ["Edit"]),
        ("<button><i class='fa-solid fa-trash-can'></i></button>", ["Trash can"]),
        ("<button><svg data-testid=ArrowBackIcon></svg></button>", ["Arrow back"]),
        ("<button><svg><use href='#icon--copy'/></svg></button>", ["Copy"]),
        ("<button><i class=glyph>person_add</i></button>", ["Person add"]),
        ("<button><i class=glyph>add</i> add a line</button><button>add</button>", ["add a line", "add"]),
        ("<span data-tooltip=Remove><button>×</button></span>", ["Remove"]),
        ("<button data-tooltip=kWNV5BF-CeX><i class=icon-print></i></button>", ["Print"]),
        (f"<button onmouseover='tip.hidden = false'><i class=icon-box></i></button>{TIP}", ["Archive"]),
        ("Name <input name=a><br>City: <input name=b>", ["Name", "City"]),
        ("<p><input type=checkbox> Urgent <p><input type=checkbox> Paid", ["Urgent", "Paid"]),
        ("<table><tr><td>Name<td><input><tr><td>City<td><input></table>", ["Name", "City"]),
        (
            "<table><tr><th>Good<th>Stock<th>Sold<tr><td>Lamp<td><input><td><input type=checkbox>",
            ["Stock", "Sold"],
        ),
        ("<div><label>Status</label><div><input placeholder=Choose></div></div>", ["Status"]),
        (f"<div role=combobox><b>Milestone</b><i class=icon-gear></i>{CLOSED_MENU}</div>", ["Milestone"]),
        (f"<div style='cursor: pointer'>Label{CLOSED_MENU}</div>", ["Label"]),
        ("<p>Welcome back</p><input placeholder=Email>", ["Email"]),
        ("<label for=a>Name</label><input id=a><input name=other>", ["Name", "other"]),
        ("<label for=a>Port</label><select id=a hidden></select><p role=combobox aria-label=Brest>", ["Port"]),
        (PICKER.format("left") + PICKER.format("center"), ["Client", "Ada"]),
    ],
)
def test_a_control_is_named_by_its_purpose(read, html, names):
    assert [each.name for each in read(html)] == names


@pytest.mark.parametrize(
    ("html", "chooser"),
    [
        (f"<table><tr><td>3<td>Lamp shade<td>{EDIT}<tr><td>4<td>Lamp<td>{EDIT}", {"row": "Lamp"}),
        (f"<ul><li>Lamp shade {EDIT}<li>Lamp {EDIT}</ul>", {"row": "Lamp"}),
        (
            "".join(f"<div><b>{name}</b><p><span>9 €</span>{EDIT}</div>" for name in ("Desk", "Lamp")),
            {"row": "Lamp"},
        ),
        (f"<h2>Billing</h2>{EDIT}<header><h2>Delivery (2)</h2></header><p>{EDIT}", {"section": "Delivery"}),
        (f"{EDIT}<fieldset><legend>Bank</legend>{EDIT}</fieldset>", {"section": "Bank"}),
        (f"{EDIT}<div role=dialog aria-label=Sure>{EDIT}</div>", {"section": "Sure"}),
        (
            f"<table><tr><td>Ada<td>York<td>{EDIT}<tr><td>Bob<td>Bath<td>{EDIT}<tr><td>Ada<td>Bath<td>{EDIT}",
            {"row": "Ada | Bath"},
        ),
        (EDIT * 2, {"nth": 1}),
    ],
)
def test_namesakes_are_told_apart_by_row_or_section_before_position(read, html, chooser):
    elements = read(html)
    click = Click(ref=elements[-1].ref)
    step = Step.describing(click, elements)
    assert step.model_dump(exclude_none=True) == {"click": "Edit"} | chooser
    assert step.resolve(elements) == click


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        (
            {"click": "Edit"},
            r"2 controls named 'Edit' \(that name is in the rows of 'Lamp shade', 'Desk \(oak\)'\)",
        ),
        ({"click": "Edit", "row": "Lamp"}, "0 controls named 'Edit' in the row of 'Lamp' .* 'Lamp shade'"),
        ({"click": "Edit", "section": "Sales"}, r"under 'Sales' \(that name is under 'Goods'\)"),
        ({"click": "Edit", "nth": 2}, "too few for `nth: 2`"),
        ({"click": "Edits"}, "the nearest names are 'Edit'"),
    ],
)
def test_a_step_that_finds_no_single_control_says_why(read, step, cause):
    elements = read(f"<h1>Goods</h1><ul><li>Lamp shade {EDIT}<li>Desk (oak) {EDIT}</ul>")
    assert Step(click="Edit", row="Desk").resolve(elements).ref == elements[1].ref
    with pytest.raises(LookupError, match=cause):
        Step(**step).resolve(elements)


@pytest.mark.parametrize(
    ("step", "place"),
    [
        ({"click": "icon fa fa-edit", "nth": 1}, 1),
        ({"click": "Edit"}, 2),
        ({"click": "Edit", "nth": 0}, 2),
        ({"type": "f1", "text": ""}, 3),
        ({"click": "Ada", "role": "button"}, 4),
        ({"click": "home Start"}, 5),
    ],
)
def test_a_step_with_the_names_of_a_released_version_reaches_the_same_control(read, step, place):
    icon = "<button><i class='fa fa-edit'></i></button>"
    start = "<a href=#><i class=glyph>home</i> Start</a>"
    elements = read(f"{icon * 2}{EDIT}<p>Name <input name=f1></p>{PICKER.format('left')}{start}")
    assert Step(**step).resolve(elements).ref == elements[place].ref


def test_a_row_that_holds_a_checkbox_opens_by_any_of_its_texts(visit):
    tab = visit(RECORDS)
    assert tab.act(click="L-2")["observation"]["tree"].endswith("opened Lamp shade")
    assert "|12.50|Lamp shade|L-2|" in tab.tree, "the cells under the mouse are no controls"
    assert "checkbox checked" in tab.act(check="Lamp")["observation"]["tree"]
    tab.act(click="Lamp")
    assert tab.act(click="Edit", row="Lamp")["observation"]["tree"].endswith(
        "ticked Lamp; opened Lamp; edited Lamp"
    )


def test_a_list_item_that_holds_a_checkbox_has_a_ref_of_its_own(visit):
    item = "<li onclick='this.append(event.target.type || `opened`)'><input type=checkbox> {}</li>"
    tab = visit(f"<ul>{item.format('Pack')}{item.format('Ship')}</ul>")
    assert tab.act(click="Ship")["observation"]["tree"].endswith("Shipopened")


def test_a_tooltip_is_learnt_without_being_left_on_the_page(visit):
    tab = visit(RECORDS)
    assert tab.act(click="Lamp")["observation"]["tree"].count("Save") == 1
    assert tab.action(click="Save") == tab.action(click="check") and not tab.page["brief_messages"]


def test_a_read_only_field_that_leaves_its_clicks_to_its_box_can_be_clicked(visit):
    field = "<input aria-label=Status readonly style='pointer-events: none'>"
    tab = visit(f"<div onclick='this.after(`open`)'>{field}</div>")
    assert tab.act(click="Status")["observation"]["tree"].endswith("open")
