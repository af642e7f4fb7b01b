"""Checks that a typed text is what its form will send, or that the model is told otherwise."""

import pytest

CLAMP = "onchange='this.value = Math.min(this.value, 10)'"
SUGGESTING = """
    <input aria-label=F id=f oninput='box.hidden = false' onblur='box.hidden = true; {on_blur}'>
    <div id=box hidden style='position: absolute'><p onmousedown='event.preventDefault()' onclick='f.value = `Brest`'>Brest</div>
    <p style='margin-top: 100px'><button onclick='this.after(`saved`)'>Save</button>
"""


@pytest.mark.parametrize(
    ("page_html", "text", "said"),
    [
        (f"<input aria-label=F {CLAMP}>", "50", "you typed '50', and it holds '10'"),
        (f"<input aria-label=F type=number {CLAMP}>", "50", "it holds '10'"),
        ("<input aria-label=F onblur='setTimeout(() => this.value = 7, 200)'>", "50", "it holds '7'"),
        ("<input aria-label=F oninput='this.value = this.value.replace(`-`, ``)'>", "-5", "it holds '5'"),
        (
            "<form><input aria-label=F onchange='v.value = parseInt(this.value)'><input type=hidden name=v>",
            "12.5",
            "the form would send '12'",
        ),
        ("<input aria-label=F maxlength=3>", "12345", "it holds '123'"),
        ("<input aria-label=F type=password maxlength=3>", "Secret", "it holds something else"),
        (
            "<p><input aria-label=F name=n onchange='this.parentNode.innerHTML = `<input aria-label=F name=n value=1>`'>",
            "2",
            "it holds '1'",
        ),
        (
            "<form><input aria-label=F value=20 onchange='v.value = parseFloat(this.value)'><input type=hidden name=v value=20>",
            "12,50",
            "the form would send '12'",
        ),
        (
            "<form><input aria-label=F value=20><input type=hidden name=v value=20.00>",
            "35",
            "would send '20.00'",
        ),
    ],
)
def test_another_value_is_a_failure_that_quotes_it(load, page_html, text, said):
    result = load(page_html).act(type="F", text=text)
    assert result["outcome"] == "failed" and said in result["message"]


@pytest.mark.parametrize(
    ("page_html", "text", "said"),
    [
        ("<input aria-label=F>", "12", "Done."),
        ("<input aria-label=F onkeydown='return false'>", "12", "Done."),
        (
            "<input aria-label=F onblur='this.value = (+this.value).toFixed(2)'>",
            "12",
            "Done. The field shows it as '12.00'.",
        ),
        (
            "<input aria-label=F onchange='t.value = 3 * this.value'><input aria-label=Total id=t>",
            "2",
            "Done. The field 'Total' now holds '6'.",
        ),
        (
            "<input aria-label=F oninput='c.checked = true; p.value = `x`'>"
            "<input type=checkbox aria-label=Gift id=c><input type=password aria-label=Key id=p>",
            "2",
            "Done. The field 'Gift' now holds 'ticked'. The field 'Key' changed too.",
        ),
        (
            "<form><input aria-label=F value=20 onchange='v.value = 100 * this.value'><input type=hidden name=v value=2000>",
            "35",
            "Done. The hidden field 'v' now holds '3500'.",
        ),
        (
            "<form onsubmit='v.value = f.value'><input aria-label=F id=f value=20><input type=hidden name=v value=20>",
            "35",
            "Done. The hidden field 'v' still holds '20'.",
        ),
        (
            "<input aria-label=F onblur='this.before(this.value); this.value = ``'>",
            "red",
            "Done. The field passed the text on, and holds ''.",
        ),
    ],
)
def test_a_kept_text_is_done_and_whatever_else_changed_is_said(load, page_html, text, said):
    result = load(page_html).act(type="F", text=text)
    assert (result["outcome"], result["message"]) == ("done", said)


def test_keys_are_pressed_for_a_field_that_only_counts_keys(load):
    script = "typed = ''; document.onkeypress = (event) => typed += event.key"
    tab = load(f"<input aria-label=F value=20 onblur='this.value = typed || 20'><script>{script}</script>")
    assert tab.act(type="F", text="35")["outcome"] == "done" and '= "35"' in tab.tree


def test_a_page_that_answers_each_input_gets_only_the_whole_text(load):
    tab = load("<input aria-label=F onkeydown=';' oninput='this.after(`(${this.value})`)'>")
    assert tab.act(type="F", text="350")["observation"]["tree"].endswith("] (350)")


def test_keys_never_spill_into_the_next_field(load):
    tab = load(
        "<input aria-label=F onkeyup='this.value.length > 1 && g.focus()'><input aria-label=G id=g value=x>"
    )
    assert "it holds '12'" in tab.act(type="F", text="1234")["message"]
    assert '"G" = "x"' in tab.tree


@pytest.mark.parametrize("event", ["onfocus", "onkeydown"])
def test_a_field_that_hands_the_focus_on_leaves_the_other_as_it_was(load, event):
    tab = load(f"<input aria-label=F {event}='g.focus()'><input aria-label=G id=g value=x>")
    tab.act(type="F", text="12")
    assert '"G" = "x"' in tab.tree


def test_a_line_break_does_not_send_the_form(load):
    tab = load("<form onsubmit='this.after(`sent`); return false'><input aria-label=F onkeydown=';'></form>")
    assert tab.act(type="F", text="a\nb")["outcome"] == "done" and "sent" not in tab.tree


def test_a_key_that_follows_goes_to_the_field(load):
    tab = load("<form onsubmit='this.after(`sent`); return false'><input aria-label=F></form>")
    tab.act(type="F", text="a")
    assert "sent" in tab.act(press="Enter")["observation"]["tree"]


def test_suggestions_stay_open(load):
    tab = load(SUGGESTING.format(on_blur=""))
    tab.act(type="F", text="Br")
    assert '= "Brest"' in tab.act(click="Brest")["observation"]["tree"]


def test_a_field_that_kept_the_focus_is_checked_before_the_form_is_sent(load):
    tab = load(SUGGESTING.format(on_blur="this.value = `Lille`"))
    assert tab.act(type="F", text="Br")["outcome"] == "done"
    assert "you typed 'Br', and it holds 'Lille'" in tab.act(click="Save")["message"]
    assert "saved" not in tab.tree and "saved" in tab.act(click="Save")["observation"]["tree"]


def test_an_editor_that_closes_with_the_focus_stays_open_for_enter(load):
    editor = "<input aria-label=F id=f hidden onblur='this.hidden = true' onchange='this.hidden || this.after(this.value)'>"
    tab = load(f"<button onclick='f.hidden = false; f.focus()'>Edit</button>{editor}")
    tab.act(click="Edit")
    assert 'textbox "F"' in tab.act(type="F", text="Brest")["observation"]["tree"]


def test_a_field_that_drops_its_text_with_the_focus_gets_it_again(load):
    tab = load(
        "<input aria-label=F onblur='this.value = ``' onkeydown='event.key == `Enter` && this.after(this.value)'>"
    )
    assert "press Enter" in tab.act(type="F", text="red")["message"] and tab.result["outcome"] == "done"
    assert tab.act(press="Enter")["observation"]["tree"].endswith("] red")


@pytest.mark.parametrize("save", ["this.form.submit()", "fetch(`/save`, {method: `POST`, body: this.value})"])
def test_a_save_on_leaving_the_field_is_held_once_and_the_typing_is_then_done(visit, site, save):
    tab = visit(f"<form method=post action=/save><input aria-label=F name=n onchange='{save}'></form>")
    assert tab.act(type="F", text="12")["outcome"] == "held"
    assert tab.release(True)["outcome"] == "done" and len(site.writes) == 1


@pytest.mark.parametrize("text", ["AB-12", "4006381"])
def test_a_text_that_the_page_took_is_never_typed_again(visit, site, text):
    scan = "fetch(`/scan`); log.append(`Scanned ${this.value}`); this.value = ``"
    tab = visit(f"<input aria-label=F onkeydown=';' onchange='{scan}'><p id=log>")
    assert tab.act(type="F", text=text)["outcome"] == "done"
    tab.act(press="Enter")
    assert [each.path for each in site.received].count("/scan") == 1


def test_a_text_that_may_have_been_sent_is_not_typed_again_although_it_failed(visit, site):
    tab = visit("<input aria-label=F onkeydown=';' onchange='fetch(`/scan`); this.value = ``'>")
    assert tab.act(type="F", text="AB-12")["outcome"] == "failed"
    tab.act(press="Enter")
    assert [each.path for each in site.received].count("/scan") == 1


def test_a_text_may_be_cut_into_tags(load):
    split = "if (event.key == `,`) { log.append(`(${this.value})`); this.value = ``; return false }"
    tab = load(f"<input aria-label=F onkeydown='{split}'><p id=log>")
    assert tab.act(type="F", text="red,blue")["outcome"] == "done"
    assert tab.tree.endswith('= "blue"]\n(red)')


def test_a_code_may_be_spread_over_its_boxes(load):
    spread = "[this.value, b.value, c.value] = this.value"
    tab = load(f"<input aria-label=F oninput='{spread}'><input aria-label=B id=b><input aria-label=C id=c>")
    assert "The field 'C' now holds '3'" in tab.act(type="F", text="123")["message"]
    assert tab.result["outcome"] == "done"


def test_a_panel_that_closes_when_the_focus_leaves_it_stays_open(load):
    close = "p.addEventListener('focusout', (event) => p.hidden = !p.contains(event.relatedTarget))"
    tab = load(
        f"<p id=p><input aria-label=F><button onclick='p.after(`went`)'>Go</button></p><script>{close}</script>"
    )
    tab.act(type="F", text="5")
    assert "went" in tab.act(click="Go")["observation"]["tree"]


def test_the_first_field_of_a_dialog_is_checked_at_once(load):
    tab = load(
        f"<button onclick='d.showModal()'>Edit</button><dialog id=d><input aria-label=F {CLAMP}></dialog>"
    )
    tab.act(click="Edit")
    assert "it holds '10'" in tab.act(type="F", text="50")["message"]


@pytest.mark.parametrize(
    ("text", "taken", "outcome"), [("Dup", "Dupont SA", "done"), ("K-71", "K-712", "failed")]
)
def test_a_suggestion_that_is_taken_unasked_must_complete_the_text(load, text, taken, outcome):
    tab = load(f"<input role=combobox aria-label=F onblur='this.value = `{taken}`'><button>Save</button>")
    tab.act(type="F", text=text)
    assert tab.act(click="Save")["outcome"] == outcome and repr(taken) in tab.result["message"]


@pytest.mark.parametrize("text", ["5", "50"])
def test_a_token_that_the_typing_renews_is_never_quoted(load, text):
    token = f"{text}f3Zq8LmX2vB7nK4tR9wY1cD6hJ0sP5a"
    renew = f"onblur='csrf_token.value = `{token}`'"
    tab = load(f"<form><input aria-label=F name=n {CLAMP} {renew}><input type=hidden name=csrf_token>")
    message = tab.act(type="F", text=text)["message"]
    assert "'csrf_token'" in message and token not in message


def test_a_card_shows_what_the_field_holds_and_not_what_was_typed(visit):
    save = 'fetch(`/save`, {method: `POST`, headers: {[`Content-Type`]: `application/json`}, body: `{"n": ${f.value}}`})'
    tab = visit(f"<input aria-label=F id=f value=1 {CLAMP}><button onclick='{save}'>Save</button>")
    tab.act(type="F", text="50")
    assert [change["after"] for change in tab.act(click="Save")["held"]["changes"]] == ["10"]
