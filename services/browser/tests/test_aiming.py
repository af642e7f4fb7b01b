"""Checks that an action reaches the control, the record and the choice that the model saw, or is refused."""

import html

import pytest

from support.harness import until

CANCEL = "<button onclick='said.append(`cancelled ${this.dataset.n}`)' data-n=N>Cancel</button>"
LISTS = {
    "table": (
        "<table><tr><th>Order<th>Age<th></tr>{}</table>",
        f"<tr><td class=name>NAME<td class=age>1 s<td>{CANCEL}",
    ),
    "list": ("<ul>{}</ul>", f"<li><span class=name>NAME</span> <i class=age>1 s</i> {CANCEL}"),
    "cards": ("{}", f"<div class=card><h3 class=name>NAME</h3><p class=age>1 s</p>{CANCEL}</div>"),
    "flat": ("<div style='display: grid'>{}</div>", f"<span class=name>NAME</span>{CANCEL}"),
}
SHIFT = """
    document.querySelectorAll('.name').forEach((el, n) => el.firstChild.data = NAMES[n + 1]);
    document.querySelectorAll('[data-n]').forEach((el) => el.dataset.n++);
"""


@pytest.fixture
def changing(visit, site):
    """Gives a function that opens a page, and returns its tab with a function that changes it behind the model's back."""

    def open_page(page_html, change):
        poll = "setInterval(async () => await (await fetch('/poll')).text() == 'go' && change(), 30)"
        once = f"change = () => {{ change = () => {{}}; {change}; fetch('/changed') }}"
        tab = visit(f"{page_html}<p id=said></p><script>{once}; {poll}</script>")

        def change_page():
            site.pages["/poll"] = "go"
            until(lambda: any(each.path == "/changed" for each in site.received))

        return tab, change_page

    return open_page


def list_of(kind, names):
    around, item = LISTS[kind]
    return around.format(
        "".join(item.replace("NAME", name).replace("=N", f"={n}") for n, name in enumerate(names))
    )


@pytest.mark.parametrize("names", [["K-71", "K-72", "K-73"], ["Lamp", "Desk", "Chair"]])
@pytest.mark.parametrize("kind", LISTS)
def test_a_button_whose_row_was_rewritten_is_refused_even_after_a_new_reading(changing, kind, names):
    tab, change = changing(list_of(kind, names[:2]), SHIFT.replace("NAMES", str(names)))
    click = tab.action(click="Cancel", nth=0)
    change()
    assert "no longer goes with" in tab.post("actions", click)["message"]
    assert tab.post("actions", click)["outcome"] == "failed" and "cancelled" not in tab.tree
    assert "cancelled 1" in tab.act(click="Cancel", nth=0)["observation"]["tree"]


@pytest.mark.parametrize("kind", LISTS)
def test_a_row_whose_clock_ticks_can_be_clicked(changing, kind):
    tab, change = changing(
        list_of(kind, ["Lamp", "Desk"]),
        "document.querySelectorAll('.age').forEach((el) => el.innerText = '2 s')",
    )
    click = tab.action(click="Cancel", nth=1)
    change()
    assert "cancelled 1" in tab.post("actions", click)["observation"]["tree"]


@pytest.mark.parametrize(
    ("page_html", "change", "step"),
    [
        (
            "<h1 id=e>Order 71</h1><p>Details<p><button HIT>Go</button>",
            "e.innerText = 'Order 72'",
            {"click": "Go"},
        ),
        ("<button id=e HIT>Pause</button>", "e.innerText = 'Delete'", {"click": "Pause"}),
        ("<button id=e HIT>Pay -30 €</button>", "e.innerText = 'Pay 30 $'", {"click": "Pay -30 €"}),
        (
            "<p id=e>Name: Dupont<p>Paid<p><button HIT>Go</button>",
            "e.innerText = 'Name: Martin'",
            {"click": "Go"},
        ),
        (
            "<table><tr><td>Dupont<td id=e>45.00 €<td><button HIT>Go</button></table>",
            "e.innerText = '9.00 €'",
            {"click": "Go"},
        ),
        (
            "<p><input id=e value=Lamp><button HIT>Go</button><p><input value=Desk><button>Go</button>",
            "e.value = 'Desk'",
            {"click": "Go", "nth": 0},
        ),
        ("<a id=e href=#71 HIT>Open</a>", "e.href = '#72'", {"click": "Open"}),
        ("<input type=checkbox id=e value=71 aria-label=F HIT>", "e.value = 72", {"check": "F"}),
        (
            "<table><tr><td id=e>Lamp<td><input aria-label=Stock oninput=this.after(`hit`)></table>",
            "e.innerText = 'Desk'",
            {"type": "Stock", "text": "3"},
        ),
        (
            "<div id=e><template shadowrootmode=open><p>K-71 <button HIT>Go</button></template></div>",
            "e.shadowRoot.firstChild.firstChild.data = 'K-72'",
            {"click": "Go"},
        ),
    ],
)
def test_a_control_that_now_stands_for_something_else_is_refused(changing, page_html, change, step):
    tab, change_page = changing(page_html.replace("HIT", "onclick=this.after(`hit`)"), change)
    action = tab.action(**step)
    change_page()
    assert "no longer goes with" in tab.post("actions", action)["message"] and "hit" not in tab.tree


def test_a_row_that_is_rewritten_as_the_mouse_arrives_is_not_clicked(load):
    shift = html.escape(SHIFT.replace("NAMES", "['K-71', 'K-72', 'K-73']"))
    tab = load(
        f'<div onmousemove="this.onmousemove = null; {shift}">{list_of("list", ["K-71", "K-72"])}</div><p id=said>'
    )
    assert tab.act(click="Cancel", nth=0)["outcome"] == "failed" and "cancelled" not in tab.tree


def test_a_row_whose_number_changes_is_refused_once_and_then_stays_within_reach(load):
    tick = "setInterval(() => { n++; a.innerText = n }, 5)"
    tab = load(f"<table><tr><td>Import<td id=a>0<td>{CANCEL}</table><p id=said><script>n = 0; {tick}</script>")
    assert [tab.act(click="Cancel")["outcome"] for _ in range(2)] == ["failed", "done"]


CENTRE = "position: absolute; left: 30%; top: 30%; width: 40%; height: 40%"
REMOVE = "onclick='event.stopPropagation(); said.append(`removed`)'"
OPEN = "onclick='said.append(event.target.matches(`.x`) ? `removed` : `opened`)'"


def card(inner, attributes=""):
    style = "position: relative; width: 300px; height: 200px; cursor: pointer"
    return f"<div {attributes} style='{style}' {OPEN}>Lamp {inner}</div><p id=said>"


@pytest.mark.parametrize(
    "page_html",
    [
        card(f"<button style='{CENTRE}' {REMOVE}>Remove</button>"),
        card(f"<span style='{CENTRE}' {REMOVE}>Remove</span>"),
        card(f"<span style='{CENTRE}' class=x>×</span>"),
        card(f"<button style='{CENTRE}' {REMOVE}>Remove</button>", "role=button"),
        card(f"<button style='{CENTRE}; left: 0; width: 70%' {REMOVE}>Remove</button>"),
    ],
)
@pytest.mark.parametrize("in_frame", [False, True])
def test_a_click_on_a_card_avoids_the_button_at_its_centre(load, page_html, in_frame):
    tab = load(
        f'<iframe height=400 width=600 srcdoc="{html.escape(page_html)}"></iframe>' if in_frame else page_html
    )
    tree = tab.post("actions", {"type": "click", "ref": tab.page["elements"][0]["ref"]})["observation"]["tree"]
    assert "opened" in tree and "removed" not in tree


def test_a_card_that_a_button_covers_whole_is_refused(load):
    tab = load(card(f"<button style='position: absolute; inset: 0' {REMOVE}>Remove</button>"))
    assert "would land on 'Remove'" in tab.act(click="Lamp")["message"] and "removed" not in tab.tree


CITIES = """
    <select aria-label=F onchange='this.after(`chose ${this.value}`)'><option>
    <optgroup label=France><option value=1>Paris<option value=2>Brest</optgroup>
    <optgroup label=Texas><option value=3>Paris<option value=4>Martin<option value=5>Martin</optgroup>
    <optgroup label=Closed disabled><option value=6>Rome</optgroup>
    <option value=2>Brest<option value=7>mW<option value=8>MW<option value=9 hidden>Oslo</select>
"""


@pytest.mark.parametrize(
    ("option", "value"), [("Paris (Texas)", 3), ("Martin (value 5)", 5), ("brest", 2), ("MW", 8)]
)
def test_options_that_read_alike_have_names_of_their_own(load, option, value):
    tab = load(CITIES)
    assert (
        "|Paris (France)|Brest|Paris (Texas)|Martin (value 4)|Martin (value 5)|Brest|mW|MW]"
        in tab.tree.replace(": ", "|")
    )
    assert f"chose {value}" in tab.act(select="F", option=option)["observation"]["tree"]


@pytest.mark.parametrize(
    ("option", "said"),
    [
        ("Paris", "'Paris (France)', 'Paris (Texas)'"),
        ("mw", "'mW', 'MW'"),
        ("Rome", "No option"),
        ("Oslo", "No option"),
    ],
)
def test_an_ambiguous_or_unavailable_option_is_refused(load, option, said):
    tab = load(CITIES)
    assert said in tab.act(select="F", option=option)["message"] and "chose" not in tab.tree


@pytest.mark.parametrize(
    ("attributes", "outcome", "said"),
    [
        ("onchange='this.value = `c`'", "failed", "you chose 'b', and it holds 'c'"),
        ("onchange='setTimeout(() => this.value = `c`, 30)'", "failed", "it holds 'c'"),
        ("onchange='this.selectedIndex = 0'", "done", "went back to 'a'"),
    ],
)
def test_a_list_that_takes_another_option_says_so(load, attributes, outcome, said):
    result = load(f"<select aria-label=F {attributes}><option>a<option>b<option>c</select>").act(
        select="F", option="b"
    )
    assert result["outcome"] == outcome and said in result["message"]


def test_removing_an_option_of_a_multiple_list_is_said(load):
    tab = load("<select multiple aria-label=F><option selected>a<option>b</select>")
    assert "has been removed" in tab.act(select="F", option="a")["message"]


THREE_STATES = "this.ariaChecked = {mixed: `true`, true: `false`, false: `mixed`}[this.ariaChecked]"


@pytest.mark.parametrize("checked", [True, False])
@pytest.mark.parametrize(
    "page_html",
    [
        "<input type=checkbox aria-label=F id=f><script>f.indeterminate = true</script>",
        "<input type=checkbox aria-label=F id=f checked><script>f.indeterminate = true</script>",
        f"<b role=checkbox aria-checked=mixed onclick='{THREE_STATES}'>F</b>",
    ],
)
def test_a_mixed_box_is_neither_ticked_nor_unticked(load, page_html, checked):
    tab = load(page_html)
    assert tab.page["elements"][0]["states"] == ["mixed"]
    assert tab.act(check="F", checked=checked)["outcome"] == "done"
    assert tab.page["elements"][0].get("states", []) == ["checked"] * checked


def test_a_box_that_is_unticked_a_moment_later_fails(load):
    tab = load("<input type=checkbox aria-label=F onchange='setTimeout(() => this.checked = false, 30)'>")
    assert tab.act(check="F")["outcome"] == "failed"


def test_a_box_that_never_reaches_the_state_fails(load):
    tab = load(
        "<b role=checkbox aria-checked=mixed onclick='this.ariaChecked = this.ariaChecked == `mixed` || `mixed`'>F</b>"
    )
    assert "cannot be unchecked: it is mixed" in tab.act(check="F", checked=False)["message"]
