"""Checks what a mandate covers, and what the server then receives."""

from urllib.parse import urlencode

import pytest

from paraphe.browser.gate.decoding import decode
from paraphe.browser.gate.mandate import MandateKeeper
from paraphe.browser.gate.proxy import Request
from paraphe.contracts.browser import FieldChange, Held
from paraphe.contracts.mandates import Grant, Mandate, WriteSpec

CATALOGUE = {
    "refund": {
        "title": "Refund",
        "values": {"order": "", "amount": {"type": "number"}},
        "match": {"method": "POST", "path": "/orders/{order}/refund", "fields": {"the_amount": "{amount}"}},
    },
    "ship": {
        "title": "Ship",
        "values": {"order": ""},
        "match": {"method": "POST", "path": "/ship", "fields": {"ids": "{order}"}},
        "ignore": "back",
        "idempotent": True,
    },
    "edit": {
        "title": "Edit",
        "values": {
            "order": "",
            "city": {"optional": True},
            "state": {"optional": True, "options": {"Paid": "2"}},
        },
        "match": {
            "method": "POST",
            "path": "/orders/{order}",
            "fields": {"city": "{city}", "state": "{state}"},
        },
    },
}
REFUND = Grant(operation="refund", values={"order": "7", "amount": "15,50"})


def keeper(*grants):
    return MandateKeeper(
        Mandate(grants=list(grants)), {name: WriteSpec(**spec) for name, spec in CATALOGUE.items()}
    )


def cover(mandate, path, body, **described):
    body = body if isinstance(body, str) else urlencode(body, doseq=True)
    request = Request(
        "POST", "http://app", path, [(b"content-type", b"application/x-www-form-urlencoded")], body.encode()
    )
    return mandate.take(decode(request, "utf-8"), Held(id="1", method="POST", url=path, fields={}, **described))


@pytest.mark.parametrize(
    ("path", "body", "coverage"),
    [
        ("/orders/7/refund", "the_amount=15.5", "pinned"),
        ("/orders/7/refund", "the_amount=155", "outside"),
        ("/orders/8/refund", "the_amount=15.5", "outside"),
        ("/orders/7/../8/refund", "the_amount=15.5", "outside"),
        ("/orders/7/refund", "the_amount=15.5&the_amount=155", "outside"),
        ("/orders/7/refund?the_amount=155", "the_amount=15.5", "outside"),
        ("/orders/7/refund", "the_amount=15.5&the.amount=155", "outside"),
        ("/orders/7/refund", "the_amount=15.5&csrf=x;the_amount=155", "outside"),
        ("/orders/7/refund", "the_amount=15.5&_method=delete", "outside"),
        ("/orders/7/refund", "the_amount=15.5&iban=XX", "outside"),
        ("/orders/7/refund", "csrf=x", "outside"),
        ("/ship", "ids=7", "outside"),
    ],
)
def test_only_the_stated_write_is_covered_however_a_server_reads_it(path, body, coverage):
    assert cover(keeper(REFUND), path, body, masked=["csrf"]).coverage == coverage


@pytest.mark.parametrize(("field", "coverage"), [("iban", "open"), ("the.amount", "outside")])
def test_a_pages_word_never_pins_a_write(field, coverage):
    found = cover(keeper(REFUND), "/orders/7/refund", {"the_amount": "15.5", field: "9"}, unchanged=[field])
    assert found.coverage == coverage


def test_a_write_is_covered_as_often_as_stated_unless_it_is_given_back():
    mandate, write = keeper(REFUND), ("/orders/7/refund", "the_amount=15.5")
    first = cover(mandate, *write)
    assert cover(mandate, *write).coverage == "outside"
    mandate.give_back(first)
    assert cover(mandate, *write).coverage == "pinned"


def test_each_record_of_a_list_counts_and_the_same_one_once():
    mandate = keeper(Grant(operation="ship", times=2))
    writes = [["1", "2", "3"], ["1", "2"], ["2"], ["3"]]
    assert [cover(mandate, "/ship", {"ids": ids, "back": "/"}).coverage for ids in writes] == [
        "outside",
        "open",
        "open",
        "outside",
    ]


def test_a_forms_field_that_the_mandate_does_not_name_must_stay_as_it_was():
    def coverage(values, body, **described):
        return cover(
            keeper(Grant(operation="edit", values={"order": "7"} | values)), "/orders/7", body, **described
        ).coverage

    assert coverage({"city": "Brest"}, "city=brest&state=1", unchanged=["state"]) == "open"
    assert coverage({"city": "Brest"}, "city=Brest&state=2") == "outside"
    assert coverage({"city": "?", "state": "Paid"}, "city=Metz&state=2") == "open"
    assert coverage({"state": "Paid"}, "state=3") == "outside"
    unticked = FieldChange(name="active", label="Active", before="ticked", after="unticked")
    assert coverage({"city": "Brest"}, "city=Brest", changes=[unticked]) == "outside"


@pytest.mark.parametrize(
    ("signed", "outcomes", "sent"), [(False, ["blocked", "held"], 0), (True, ["held", "done"], 1)]
)
def test_the_gate_takes_a_mandate_once_and_sends_unasked_only_what_a_signed_one_pins(
    visit, site, signed, outcomes, sent
):
    form = "<form method=post action=/orders/7/refund><input name=the_amount aria-label=Amount><button>Refund</button></form>"
    tab, found = visit(form, operations=CATALOGUE), []
    mandate = Mandate(grants=[REFUND], signed=signed).model_dump()
    assert [tab.browser.put(f"{tab.path}/mandate", json=mandate).status_code for _ in range(2)] == [204, 409]
    for amount in ("155", "15.50"):
        tab.act(type="Amount", text=amount)
        found.append(tab.act(click="Refund")["outcome"])
        if tab.result["held"]:
            tab.release(False)
    assert found == outcomes and [write.body for write in site.writes] == [b"the_amount=15.50"] * sent


def test_a_write_that_the_start_page_sent_before_the_mandate_is_held_to_it(visit, site):
    tab = visit("<script>fetch('/ship', {method: 'POST'})</script>", operations=CATALOGUE)
    tab.browser.put(f"{tab.path}/mandate", json={"grants": []})
    assert tab.post("actions", {"type": "wait", "seconds": 0})["outcome"] == "blocked" and site.writes == []
