"""Checks in a real Chromium which changes the operator is told of."""

import shutil
import subprocess

import pytest

STATUS = """<label for=s>Status</label><select id=s name=status onchange="{}">
<option value=1 {}>New<option value=6 {}>Rejected</select>"""
REST = "<label>Title <input name=title value=Crash></label><button>Save</button>"
REDRAW = "this.selectedOptions[0].defaultSelected = true; this.form.outerHTML = this.form.outerHTML"
REACT = """<div id=root></div><script src=/react.js></script><script src=/react-dom.js></script><script>
const h = React.createElement;
function Customer() {
  const [values, set] = React.useState({city: "Lyon", name: "Ada"});
  const field = (name) => h("label", null, name,
    h("input", {name, value: values[name], onChange: (event) => set({...values, [name]: event.target.value})}));
  function save(event) {
    event.preventDefault();
    fetch("/save", {method: "POST", headers: {"content-type": "application/json"}, body: JSON.stringify(values)});
  }
  return h("form", {onSubmit: save}, field("city"), field("name"), h("button", null, "Save"));
}
ReactDOM.createRoot(root).render(h(Customer));
</script>"""


def form(fields):
    return f"<h1>Issue 7</h1><form method=post action=/save>{fields}{REST}</form>"


def changes(held):
    return [(each["label"], each["before"], each["after"], each["raw_after"]) for each in held["changes"]]


@pytest.fixture
def react(site, tmp_path):
    if not shutil.which("npm"):
        pytest.skip("React comes from npm, which is not installed")
    options = ["--no-save", "--no-package-lock", "--no-audit", "--ignore-scripts", "--prefer-offline"]
    subprocess.run(["npm", "install", "--prefix", tmp_path, *options, "react@18", "react-dom@18"], check=True)
    for name in ("react", "react-dom"):
        code = (tmp_path / "node_modules" / name / "umd" / f"{name}.production.min.js").read_bytes()
        site.pages[f"/{name}.js"] = 200, {"Content-Type": "text/javascript"}, code


def test_a_redraw_does_not_make_a_choice_pass_for_the_original(visit):
    tab = visit(form(STATUS.format(REDRAW, "", "")))
    tab.act(select="Status", option="Rejected")
    held = tab.act(click="Save")["held"]
    assert held["unchanged"] == ["title"] and held["heading"] == "Issue 7"
    assert 'Status: New → Rejected  [status = "6"]' in held["description"]


def test_nor_does_a_new_page_that_redraws_the_form(visit, site):
    site.pages["/again"] = form(STATUS.format("", "", "selected"))
    tab = visit(form(STATUS.format("location = '/again'", "", "")))
    tab.act(select="Status", option="Rejected")
    held = tab.act(click="Save")["held"]
    assert held["unchanged"] == ["title"] and changes(held) == [("Status", "New", "Rejected", ["6"])]
    tab.release(False)
    tab.act(goto="/again?another")
    assert tab.act(click="Save")["held"]["unchanged"] == ["status", "title"]


@pytest.mark.parametrize(
    ("action", "then"),
    [("allow", "signal.value = ''"), ("confirm", "signal.outerHTML = '<input type=hidden name=signal>'")],
    ids=["cleared by the script", "drawn anew"],
)
def test_a_field_that_a_script_fills_only_to_ask_for_a_redraw_is_unchanged(visit, action, then):
    ask = "fetch('/redraw', {method: 'POST', body: new URLSearchParams(new FormData(this.form))})"
    script = f"signal.value = this.id; {ask}.then(() => {then})"
    fields = "<input type=hidden name=signal>" + STATUS.format(script, "", "")
    tab = visit(form(fields), policy={"rules": [{"action": action, "path": "/redraw"}]})
    if tab.act(select="Status", option="Rejected")["held"]:
        tab.release(True)
    held = tab.act(click="Save")["held"]
    assert held["unchanged"] == ["signal", "title"] and changes(held) == [("Status", "New", "Rejected", ["6"])]


def test_a_save_that_would_undo_what_a_button_sent_is_a_change(visit):
    close = "fetch('/close', {method: 'POST', body: new URLSearchParams({status: 'closed'})})"
    fields = f'<input type=hidden name=status value=open><button type=button onclick="{close}">Close</button>'
    tab = visit(form(fields), policy={"rules": [{"action": "allow", "path": "/close"}]})
    tab.act(click="Close")
    held = tab.act(click="Save")["held"]
    assert held["unchanged"] == ["title"] and changes(held) == [("status", "closed", "open", ["open"])]


@pytest.mark.parametrize("status", [200, 422])
def test_nor_does_a_form_that_comes_back_rejected(visit, site, status):
    site.pages["/save"] = status, {"Content-Type": "text/html"}, form(STATUS.format("", "", "selected"))
    tab = visit(form(STATUS.format("", "", "")))
    tab.act(select="Status", option="Rejected")
    tab.act(click="Save")
    tab.release(True)
    tab.act(type="Title", text="Freeze")
    held = tab.act(click="Save")["held"]
    assert changes(held) == [("Status", "New", "Rejected", ["6"]), ("Title", "Crash", "Freeze", ["Freeze"])]
    assert held["unchanged"] == []


@pytest.mark.acceptance
def test_a_controlled_input_is_compared_with_what_was_first_seen_then_saved(visit, site, react):
    tab = visit(REACT)
    tab.act(type="city", text="Nantes")
    held = tab.act(click="Save")["held"]
    assert held["unchanged"] == ["name"] and changes(held) == [("city", "Lyon", "Nantes", ["Nantes"])]
    tab.release(True)
    tab.act(type="city", text="Lyon")
    held = tab.act(click="Save")["held"]
    assert held["unchanged"] == ["name"] and changes(held) == [("city", "Nantes", "Lyon", ["Lyon"])]
    assert [write.body for write in site.writes] == [b'{"city":"Nantes","name":"Ada"}']


def test_an_unticked_box_and_a_hidden_field_set_from_outside_are_changes(visit):
    fields = "<label><input type=checkbox name=active checked> Active</label><input type=hidden id=o name=owner value=1>"
    tab = visit(form(fields) + "<button onclick='o.value = 2'>Take</button>")
    tab.act(click="Take")
    tab.act(check="Active", checked=False)
    held = tab.act(click="Save")["held"]
    assert changes(held) == [("Active", "ticked", "unticked", []), ("owner", "1", "2", ["2"])]
    assert held["unchanged"] == ["title"]


def test_names_that_clash_change_nothing(visit):
    tab = visit("""<img name=characterSet><form method=post><input type=hidden name=do value=a>
        <input name=elements value=1><input name=id value=2><button name=do value=b>Save</button></form>""")
    held = tab.act(click="Save")["held"]
    assert (held["unchanged"], held["changes"]) == (["do", "elements", "id"], [])


def test_json_is_told_by_what_was_typed_and_by_the_selected_row(visit):
    tab = visit("""<table><tr><th>Pick<th>Name<tr><td><input type=checkbox><td>Anvil
        <tr><td><input type=checkbox checked><td>Ladder<td><select><option>Sold<option>Kept</select></table>
        <label>Price <input id=p value=7.00></label><button onclick="fetch('/rpc', {method: 'POST',
        headers: {'content-type': 'application/json'}, body: JSON.stringify({to: (+p.value).toFixed(2)})})">Save</button>""")
    tab.act(type="Price", text="9.5")
    held = tab.act(click="Save")["held"]
    assert changes(held) == [("Price", "7.00", "9.5", ["9.50"])]
    assert "Ladder · Sold" in held["record"] and "Anvil" not in held["description"]


def test_a_latin_1_form_is_read_as_the_page_sent_it(visit, site):
    html = '<meta charset=iso-8859-1><form method=post><input name=statut value="Annulée"><button>Save</button>'
    page = 200, {"Content-Type": "text/html"}, html.encode("latin-1")
    tab = visit(page)
    held = tab.act(click="Save")["held"]
    assert (held["fields"], held["unchanged"]) == ({"statut": "Annulée"}, ["statut"])
    tab.release(True)
    assert [write.body for write in site.writes] == [b"statut=Annul%E9e"]
