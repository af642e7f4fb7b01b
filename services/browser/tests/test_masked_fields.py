"""Types into the fields of real masking, number and date libraries, and judges by what the server receives."""

from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest

from support.harness import Tab
from support.widgets import Gallery

pytestmark = pytest.mark.acceptance

JQUERY = "jquery/dist/jquery.js"
AUTONUMERIC = ["autonumeric/dist/autoNumeric.js"]
BOOTSTRAP_DATEPICKER = [
    JQUERY,
    "bootstrap-datepicker/dist/js/bootstrap-datepicker.js",
    "bootstrap-datepicker/dist/css/bootstrap-datepicker.standalone.css",
]
CLEAVE = ["cleave.js/dist/cleave.js"]
IMASK = ["imask/dist/imask.js"]
INPUTMASK = ["inputmask/dist/inputmask.js"]
JQUERY_MASK = [JQUERY, "jquery-mask-plugin/dist/jquery.mask.js"]
FLATPICKR = ["flatpickr/dist/flatpickr.js", "flatpickr/dist/flatpickr.css"]
REACT = [
    "react/umd/react.production.min.js",
    "react-dom/umd/react-dom.production.min.js",
    "react-number-format/dist/react-number-format.js",
]
REACT_AMOUNT = """
    function Amount() {
      const [value, set] = React.useState("20");
      const shown = {thousandSeparator: " ", decimalSeparator: ",", allowedDecimalSeparators: [",", "."], suffix: " €"};
      const field = {...shown, id: "f", value, valueIsNumericString: true, decimalScale: 2, onValueChange: (to) => set(to.value)};
      const copy = {type: "hidden", name: "v", value};
      return [React.createElement(NumberFormat.NumericFormat, field), React.createElement("input", copy)];
    }
    const place = document.createElement("span");
    f.replaceWith(place);
    ReactDOM.flushSync(() => ReactDOM.createRoot(place).render(React.createElement(Amount)));
"""
# Each widget has its files, its first value and the script that sets it up.
WIDGETS = {
    "AutoNumeric": (AUTONUMERIC, "20", "new AutoNumeric(f, {unformatOnSubmit: true, maximumValue: '99999'})"),
    "AutoNumeric, French": (AUTONUMERIC, "20", "new AutoNumeric(f, ['French', {unformatOnSubmit: true}])"),
    "Cleave, numeral": (CLEAVE, "20", "new Cleave(f, {numeral: true})"),
    "Cleave, date": (CLEAVE, "25/12/2025", "new Cleave(f, {date: true, datePattern: ['d', 'm', 'Y']})"),
    "Cleave, prefix": (CLEAVE, "INV-7", "new Cleave(f, {prefix: 'INV-', blocks: [9], uppercase: true})"),
    "IMask, phone": (IMASK, "", "IMask(f, {mask: '+{33} 0 00 00 00 00'})"),
    "IMask, eager phone": (IMASK, "", "IMask(f, {mask: '+{33} 0 00 00 00 00', eager: true})"),
    "IMask, drawn phone": (IMASK, "", "IMask(f, {mask: '+{33} 0 00 00 00 00', lazy: false})"),
    "IMask, number": (IMASK, "20", "IMask(f, {mask: Number, thousandsSeparator: ' ', padFractionalZeros: true, min: 10})"),
    "Inputmask, code": (INPUTMASK, "ZZ-999", "Inputmask('AA-999').mask(f)"),
    "Inputmask, date": (INPUTMASK, "", "Inputmask({alias: 'datetime', inputFormat: 'dd/MM/yyyy'}).mask(f)"),
    "Inputmask, currency": (INPUTMASK, "20", "Inputmask('currency', {prefix: '$ ', removeMaskOnSubmit: true}).mask(f)"),
    "jQuery Mask, money": (JQUERY_MASK, "20,00", "$(f).mask('#.##0,00', {reverse: true})"),
    "jQuery Mask, time": (JQUERY_MASK, "", "$(f).mask('00:00')"),
    "maskMoney": ([JQUERY, "jquery-maskmoney/dist/jquery.maskMoney.js"], "20.00", "$(f).maskMoney()"),
    "Maska": (["maska/dist/cdn/maska.js"], "", "new Maska.MaskInput(f, {mask: '#### #### #### ####'})"),
    "react-number-format": (REACT, "", REACT_AMOUNT),
    "flatpickr": (FLATPICKR, "25/12/2025", "flatpickr(f, {allowInput: true, dateFormat: 'd/m/Y'})"),
    "flatpickr, two fields": (
        FLATPICKR,
        "2025-12-25",
        "flatpickr(f, {allowInput: true, altInput: true, altFormat: 'd/m/Y'}).altInput.ariaLabel = 'Value'",
    ),
    "Pikaday": (["pikaday/pikaday.js", "pikaday/css/pikaday.css"], "", "new Pikaday({field: f})"),
    "bootstrap-datepicker": (BOOTSTRAP_DATEPICKER, "25/12/2025", "$(f).datepicker({format: 'dd/mm/yyyy'})"),
}  # fmt: skip
RIGHT, REFORMATTED, MANGLED = "right", "reformatted", "mangled"
# Each case has a widget, the typed text, what the widget does to it, and what the server then receives.
CASES = [
    ("AutoNumeric", "350.75", RIGHT, "350.75"),
    ("AutoNumeric", "1250.5", REFORMATTED, "1250.5"),
    ("AutoNumeric", "-45", REFORMATTED, "-45"),
    ("AutoNumeric", "12,50", MANGLED, "1250"),
    ("AutoNumeric", "123456", MANGLED, "12345"),
    ("AutoNumeric", "1.005", MANGLED, "1"),
    ("AutoNumeric, French", "350,75", REFORMATTED, "350.75"),
    ("AutoNumeric, French", "1250.5", REFORMATTED, "1250.5"),
    ("AutoNumeric, French", "1,250.50", MANGLED, "1.25"),
    ("Cleave, numeral", "12.50", RIGHT, "12.50"),
    ("Cleave, numeral", "1250", REFORMATTED, "1,250"),
    ("Cleave, numeral", "12,50", MANGLED, "1,250"),
    ("Cleave, numeral", "0.125", MANGLED, "0.12"),
    ("Cleave, date", "04/11/2026", RIGHT, "04/11/2026"),
    ("Cleave, date", "04112026", REFORMATTED, "04/11/2026"),
    ("Cleave, date", "2026-11-04", MANGLED, "20/02/6110"),
    ("Cleave, date", "31/02/2026", MANGLED, "28/02/2026"),
    ("Cleave, prefix", "a1042", REFORMATTED, "INV-A1042"),
    ("Cleave, prefix", "1234567", MANGLED, "INV-12345"),
    ("IMask, phone", "+33 6 12 34 56 78", RIGHT, "+33 6 12 34 56 78"),
    ("IMask, phone", "612345678", REFORMATTED, "+33 6 12 34 56 78"),
    ("IMask, phone", "0612345678", MANGLED, "+33 0 61 23 45 67"),
    ("IMask, phone", "312345678", MANGLED, "+33 1 23 45 67 8"),
    ("IMask, eager phone", "612345678", REFORMATTED, "+33 6 12 34 56 78"),
    ("IMask, eager phone", "312345678", REFORMATTED, "+33 3 12 34 56 78"),
    ("IMask, drawn phone", "612345678", REFORMATTED, "+33 6 12 34 56 78"),
    ("IMask, drawn phone", "312345678", REFORMATTED, "+33 3 12 34 56 78"),
    ("IMask, drawn phone", "61234", MANGLED, "+33 6 12 34 __ __"),
    ("IMask, number", "350,75", RIGHT, "350,75"),
    ("IMask, number", "1250.5", REFORMATTED, "1 250,50"),
    ("IMask, number", "5", MANGLED, "10,00"),
    ("IMask, number", "-45", MANGLED, "45,00"),
    ("Inputmask, code", "AB-123", RIGHT, "AB-123"),
    ("Inputmask, code", "ab123", REFORMATTED, "AB-123"),
    ("Inputmask, code", "AB12", MANGLED, "AB-12_"),
    ("Inputmask, code", "ABC123", MANGLED, "AB-123"),
    ("Inputmask, date", "04/11/2026", RIGHT, "04/11/2026"),
    ("Inputmask, date", "4/11/2026", REFORMATTED, "04/11/2026"),
    ("Inputmask, date", "11/25/2026", MANGLED, "11/02/5202"),
    ("Inputmask, currency", "1250.5", REFORMATTED, "1250.50"),
    ("Inputmask, currency", "12,50", REFORMATTED, "12.50"),
    ("Inputmask, currency", "0.125", MANGLED, "0.12"),
    ("jQuery Mask, money", "350,75", RIGHT, "350,75"),
    ("jQuery Mask, money", "1250.50", REFORMATTED, "1.250,50"),
    ("jQuery Mask, money", "1250", MANGLED, "12,50"),
    ("jQuery Mask, time", "09:30", RIGHT, "09:30"),
    ("jQuery Mask, time", "09h30", REFORMATTED, "09:30"),
    ("jQuery Mask, time", "9:30", MANGLED, "93:0"),
    ("maskMoney", "350.75", RIGHT, "350.75"),
    ("maskMoney", "1250,50", REFORMATTED, "1,250.50"),
    ("maskMoney", "12.5", MANGLED, "1.25"),
    ("Maska", "4970 1012 3456 7890", RIGHT, "4970 1012 3456 7890"),
    ("Maska", "4970-1012-3456-7890", REFORMATTED, "4970 1012 3456 7890"),
    ("Maska", "49701012345678901", MANGLED, "4970 1012 3456 7890"),
    ("react-number-format", "350,75 €", RIGHT, "350.75"),
    ("react-number-format", "1250.5", REFORMATTED, "1250.5"),
    ("react-number-format", "1,250.50", MANGLED, "1.25"),
    ("flatpickr", "04/11/2026", RIGHT, "04/11/2026"),
    ("flatpickr", "4/11/2026", REFORMATTED, "04/11/2026"),
    ("flatpickr", "31/02/2026", MANGLED, "03/03/2026"),
    ("flatpickr, two fields", "04/11/2026", RIGHT, "2026-11-04"),
    ("flatpickr, two fields", "4/11/2026", REFORMATTED, "2026-11-04"),
    ("flatpickr, two fields", "11/25/2026", MANGLED, "2028-01-11"),
    ("Pikaday", "Wed Nov 04 2026", RIGHT, "Wed Nov 04 2026"),
    ("Pikaday", "2026-11-04", REFORMATTED, "Wed Nov 04 2026"),
    ("Pikaday", "02/31/2026", MANGLED, "Tue Mar 03 2026"),
    ("bootstrap-datepicker", "04/11/2026", RIGHT, "04/11/2026"),
    ("bootstrap-datepicker", "4/11/2026", REFORMATTED, "04/11/2026"),
    ("bootstrap-datepicker", "11/25/2026", MANGLED, "11/01/2026"),
]


@pytest.fixture(scope="module")
def gallery():
    with Gallery(Path(__file__).with_name("pages")) as server:
        yield server


@pytest.fixture(scope="module")
def tab(shared_stack, gallery):
    opened = Tab(shared_stack.browser, f"{gallery.url}/saved", [gallery.url])
    yield opened
    opened.close()


def page_of(widget):
    files, value, script = WIDGETS[widget]
    tags = (
        f"<link rel=stylesheet href=/npm/{file}>"
        if file.endswith(".css")
        else f"<script src=/npm/{file}></script>"
        for file in files
    )
    form = f"<form action=/saved><button>Save</button> <label for=f>Value</label> <input id=f name=v value='{value}'></form>"
    return f"<!doctype html>{''.join(tags)}{form}<script>{script}</script>"


@pytest.mark.parametrize(("widget", "typed", "effect", "received"), CASES)
def test_typing_fails_if_and_only_if_the_server_would_get_another_value(
    tab, gallery, widget, typed, effect, received
):
    gallery.pages["/form"] = page_of(widget)
    tab.act(goto="/form")
    result = tab.act(type="Value", text=typed)
    shown = next(each.get("value", "") for each in tab.page["elements"] if each["role"] == "textbox")
    tab.act(click="Save")
    sent = parse_qs(urlsplit(tab.page["url"]).query, keep_blank_values=True).get("v")
    assert (result["outcome"], sent) == ("failed" if effect == MANGLED else "done", [received]), result[
        "message"
    ]
    if effect == MANGLED:
        assert repr(typed) in result["message"]
    if effect != RIGHT:
        assert repr(shown) in result["message"]
