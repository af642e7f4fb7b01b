"""Checks the pages of pages/. Those that load a real widget library are slow, and are acceptance tests."""

import json
import re
from pathlib import Path
from urllib.parse import unquote

import pytest

from paraphe.contracts.actions import ACTION, Element, Step
from support import harness
from support.parity import missing_names
from support.widgets import Gallery

PAGES = Path(__file__).with_name("pages")
REFERENCES = [f"R-{n}" for n in range(1, 301)]


@pytest.fixture(scope="module")
def gallery():
    with Gallery(PAGES) as server:
        yield server


@pytest.fixture
def show(stack, visit, request):
    """Gives a function that opens a page by its name. The libraries are installed only if a page loads one."""
    tabs = []

    def open_tab(name):
        page_html = (PAGES / f"{name}.html").read_text(encoding="utf-8")
        if "/npm/" not in page_html:
            return visit(page_html)
        gallery = request.getfixturevalue("gallery")
        tabs.append(harness.Tab(stack.browser, f"{gallery.url}/{name}.html", [gallery.url]))
        return tabs[-1]

    yield open_tab
    for tab in tabs:
        tab.close()


def do(tab, **step):
    result = tab.act(**step)
    assert result["outcome"] == "done", result["message"]
    return tab.tree


def all_parts(tab):
    trees = [do(tab, more=True)]
    while "use more for the next" in tab.tree:
        trees.append(do(tab, more=True))
    return "\n".join(trees)


def listed(tab):
    return [(each["role"], each["name"]) for each in tab.page["elements"] if f"[{each['ref']} " in tab.tree]


@pytest.mark.acceptance
def test_each_named_control_of_playwright_s_tree_is_in_ours(show):
    tab, compared = show("flatpickr"), 0
    for page in sorted(PAGES.glob("*.html")):
        do(tab, goto=page.name)
        missing, count = missing_names(tab)
        assert missing == [], page.name
        compared += count
    assert compared > 40


@pytest.mark.acceptance
def test_a_virtual_grid_says_what_it_hides_and_gives_every_row_and_column(show):
    tab = show("ag-grid")
    assert re.search(r"only \d+ of 300 rows are shown, and not every column", tab.tree)
    while "find again to go on" in do(tab, find="R-290"):  # on a busy machine, one call is too short
        pass
    whole = all_parts(tab)
    assert re.findall(r"(R-\d+)\|City \d\|.*\|a\d+\|.*\|h\d+", whole) == REFERENCES
    assert "are shown" not in whole
    assert "|a290|b290|c290|d290|e290|f290|g290|h290" in do(tab, find="R-290")
    assert "[the list was searched to its end]" in tab.tree
    assert "Opened R-290" in do(tab, click="Open")


@pytest.mark.acceptance
def test_the_cells_of_a_grid_s_focused_row_can_be_edited(show):
    tab = show("ag-grid")
    do(tab, click="R-3")
    do(tab, click="City 3", nth=0, how="double")
    do(tab, type="Input Editor", text="Brest")
    assert re.search(r"R-3.*Brest", do(tab, press="Enter"))


@pytest.mark.parametrize(
    ("page", "row"),
    [
        pytest.param("tabulator", r'R-290|[icon "unchecked"]', marks=pytest.mark.acceptance),
        ("virtual-list", "R-290|open"),
        ("lazy-list", "R-290"),
    ],
)
def test_more_and_find_reach_the_rows_that_are_not_drawn(show, page, row):
    tab = show(page)
    assert "use more or find" in do(tab, wait=True, text="R-1") and "R-290" not in tab.tree
    assert tab.page["has_more"]
    whole = all_parts(tab)
    while "use more or find" in tab.tree:  # on a busy machine, one sweep is too short
        whole += all_parts(tab)
    assert list(dict.fromkeys(re.findall(r"R-\d+", whole))) == REFERENCES
    assert "use more or find" not in tab.tree
    assert row in do(tab, find="R-290")


@pytest.mark.acceptance
def test_a_row_that_is_no_longer_where_it_was_found_is_refused(show):
    tab = show("tabulator")
    do(tab, wait=True, text="R-1")
    do(tab, find="R-290")
    found = tab.action(click="R-290")
    do(tab, click="Paid")
    assert "no longer on the page" in tab.post("actions", found)["message"]


@pytest.mark.acceptance
def test_web_components_have_one_named_ref_each_and_can_be_used(show):
    tab = show("shoelace")
    do(tab, wait=True, text='button "Save"')
    assert listed(tab) == [
        ("textbox", "City"),
        ("checkbox", "Urgent"),
        ("switch", "Notify"),
        ("combobox", "Carrier"),
        ("radio", "Small"),
        ("radio", "Large"),
        ("button", "Save"),
    ]
    for name in ("Urgent", "Notify", "Large"):
        assert f'"{name}" checked' in do(tab, check=name)
    do(tab, click="Carrier", role="combobox")
    assert '"Carrier" = "Van"' in do(tab, click="Van")
    assert (
        "Urgent" not in do(tab, click="Save")
        and "# Sure?" in tab.tree
        and "page behind is inactive" in tab.tree
    )
    assert "Urgent" in do(tab, click="Yes")


@pytest.mark.acceptance
def test_each_day_of_a_calendar_has_a_ref(show):
    tab = show("flatpickr")
    do(tab, click="Due")
    assert '= "2026-11-17"' in do(tab, click="November 17, 2026")


def saved_texts(tab, gallery):
    do(tab, click="Save")
    return json.loads(unquote(gallery.received[-1].path.partition("?")[2]))


@pytest.mark.acceptance
def test_an_editor_s_text_is_replaced_exactly_whole_or_in_part(show, gallery):
    tab = show("editors")
    assert tab.tree.count('= "one\n\n  two"]') == 2
    query, script, letter = (each["ref"] for each in tab.page["elements"] if each["role"] == "textbox")
    for ref in (query, script):
        for change in ({"text": "if (a {\n  b\nc"}, {"text": "[z", "old": "b"}):
            assert tab.post("actions", {"type": "type", "ref": ref} | change)["outcome"] == "done"
    assert tab.tree.count('= "if (a {\n  \\[z\nc"]') == 2
    tab.post("actions", {"type": "type", "ref": letter, "text": "uno", "old": "one"})
    assert saved_texts(tab, gallery) == {
        "Query": "if (a {\n  [z\nc",
        "Script": "if (a {\n  [z\nc",
        "Letter": "<p>Dear <strong>Ada</strong>, uno</p><p>two</p>",
    }


@pytest.mark.acceptance
def test_an_editor_says_when_it_draws_only_part_of_its_text(show):
    tab = show("editors")
    assert "partly shown" in do(tab, type="Query", text="\n".join(REFERENCES))
    assert re.findall(r"R-\d+", do(tab, more=True)) == REFERENCES
    assert '[1 textbox "Query"]' in do(tab, type="Query", text="")


@pytest.mark.acceptance
def test_a_card_is_dragged_to_another_s_place_and_to_an_empty_list(show):
    tab = show("sortable")
    do(tab, drag="Pack", to="Ship")
    do(tab, drag="Weigh", to="Done")
    assert [name for _, name in listed(tab)] == ["To do", "Ship", "Pack", "Done", "Weigh"]


def test_items_hovers_double_clicks_and_right_clicks(show):
    tab = show("gestures")
    assert "chose Lille" in do(tab, click="Lille")
    assert "renamed Report" in do(tab, click="Report", how="double")
    assert "menu of b.txt" in do(tab, click="b.txt", how="right")
    assert "Delete" not in tab.tree
    do(tab, click="R-2", how="hover")
    assert "deleted R-2" in do(tab, click="Delete")


def test_typography_and_icons_keep_their_meaning(show):
    assert show("typography").tree.split("\n") == [
        "~~120 €~~ ++90 €++",
        "12^50 for 3 m2",
        '[1 link "40 € 30 €" showing "~~40 €~~ 30 €"]',
        'A|[icon "yes"]',
        'B|[icon "no"]',
        "C|✓",
        "D|",
    ]


def test_a_text_keeps_its_lines_and_part_of_it_can_be_changed(show):
    tab = show("fields")
    assert '= "a\n\n* b\n  * c"]' in tab.tree
    assert '= "a\n\n* x\n* y\n  * c"]' in do(tab, type="Text", old="* b", text="* x\n* y")
    assert "holds `old` 3 times" in tab.act(type="Text", old="*", text="-")["message"]
    assert "does not hold `old`" in tab.act(type="Text", old="z", text="-")["message"]
    assert '= "a\n\n* x\n* y\n  * c"]' in tab.tree


def test_a_field_shows_its_format_and_is_committed_by_the_next_action(show):
    tab = show("fields")
    assert 'date format "YYYY-MM-DD"' in tab.tree and r'hint "29200" pattern "\\d{5}"' in tab.tree
    do(tab, type="City", text="Brest")
    assert "Committed Brest" in do(tab, select="Country", option="France")


def test_a_step_finds_its_control_under_the_name_that_it_had(show):
    tab = show("fields")
    for former, name in (("SAVE", "Save"), ("×", "Close"), ("page", "Home page")):
        assert tab.action(click=former) == tab.action(click=name)


def test_what_is_behind_a_dialog_is_left_out(show):
    tab = show("modal")
    assert "Behind" not in do(tab, click="Delete") and "page behind is inactive" in tab.tree
    # Version 0.1 counted the button behind too.
    assert tab.action(click="Delete") == tab.action(click="Delete", nth=1)
    assert "Behind" in do(tab, click="Delete")


def test_a_brief_message_is_reported_once(show):
    tab = show("late")
    assert do(tab, click="Save").endswith("[shown briefly] Error: the stock is too low")
    assert tab.result["message"] == "Done." and tab.page["brief_messages"] == ["Error: the stock is too low"]
    assert "stock" not in do(tab, find="")


def test_a_chain_of_requests_and_a_timer_on_a_key_are_waited_for(show):
    tab = show("late")
    assert "Step 12" in do(tab, click="Load")
    assert "Brest, Bretagne" in do(tab, type="City", text="Br")


@pytest.mark.parametrize("text", [None, "report READY"])
def test_wait_waits_for_a_change_or_a_text(show, text):
    tab = show("late")
    do(tab, click="Report")
    assert "Report ready" in do(tab, wait=True, text=text)
    result = tab.post("actions", {"type": "wait", "text": "Never", "seconds": 0.1})
    assert result["outcome"] == "failed" and "did not show 'Never'" in result["message"]


@pytest.mark.parametrize(
    "action",
    [
        {"type": "click", "ref": "3", "how": "right"},
        {"type": "click", "ref": "1"},
        {"type": "drag", "ref": "2", "to": "3"},
        {"type": "type", "ref": "4", "text": "a", "old": "b"},
        {"type": "wait", "text": "Saved"},
    ],
)
def test_an_action_is_recorded_as_a_step_that_plays_it_again(action):
    elements = [
        Element(ref="1", role="button", name="Card", former_name=""),
        Element(ref="2", role="button", name="Card"),
        Element(ref="3", role="button", name="Card"),
        Element(ref="4", role="textbox", name="Text", former_name="TEXT"),
    ]
    played = ACTION.validate_python(action)
    assert Step.describing(played, elements).resolve(elements) == played


def test_an_unlabelled_field_is_told_by_the_legend_of_its_group(visit):
    tab = visit("<fieldset><legend>Notes</legend><textarea name=n1></textarea></fieldset>")
    assert 'textbox "n1" under "Notes"]' in tab.tree
