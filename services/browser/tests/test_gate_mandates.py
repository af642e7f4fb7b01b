"""Checks what a mandate covers, with no browser."""

import json
from decimal import Decimal
from urllib.parse import parse_qsl, urlencode

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paraphe.browser.gate.alteration import altered
from paraphe.browser.gate.decoding import decode
from paraphe.browser.gate.form_facts import FormFacts
from paraphe.browser.gate.mandate import MandateKeeper
from paraphe.browser.gate.proxy import Request
from paraphe.contracts.catalogue import WriteSpec
from paraphe.contracts.mandates import CheckedGrant, Mandate
from paraphe.contracts.probes import Alteration

ORDER = {"record": {"table": "orders", "name": "reference"}}
CATALOGUE = {
    "refund": {
        "values": {"order": "", "amount": {"type": "number"}},
        "match": {"method": "POST", "path": "/orders/{order}/refund", "fields": {"the_amount": "{amount}"}},
    },
    "pay": {
        "values": {"order": "", "amount": {"type": "number"}},
        "match": {"method": "POST", "path": "/pay/{order}", "fields": {"id": "{order}", "sum": "{amount}", "do": "pay"}},
    },
    "ship": {
        "values": {"order": ""},
        "match": {"method": "POST", "path": "/ship", "fields": {"ids": "{order}"}},
        "ignore": "back",
        "idempotent": True,
    },
    "remind": {"values": {"order": {"many": True}}, "match": {"path": "/remind", "fields": {"ids": "{order}"}}},
    "list": {"values": {"order": ""}, "match": {"path": "/list", "fields": {"row-*": "{order}"}}},
    "edit": {
        "values": {"order": "", "city": {"optional": True}, "state": {"optional": True, "options": {"Paid": "2"}}},
        "match": {"method": "POST", "path": "/orders/{order}", "fields": {"city": "{city}", "state": "{state}"}},
    },
    "set_due": {
        "values": {"order": "", "due": ""},
        "match": {"method": "POST", "path": "/orders/{order}", "fields": {"due": "{due}"}},
        "changes": [{"update": "orders", "where": {"id": "{order}"}, "set": {"due": "{due}"}}],
    },
    "cancel": {"values": {"order": ORDER}, "match": {"path": "/cancel/{order}"}},
    "call": {
        "values": {"order": "", "amount": {"type": "number"}},
        "match": [
            {"operation": "pay", "fields": {"method": "pay", "params": ["{order}", "EUR", "{amount}"]}},
            {"fields": {"query": {"pattern": r"mutation \{ pay\(id: (?P<order>\d+), sum: (?P<amount>[\d.]+)\) \}"}}},
        ],
    },
}  # fmt: skip
FORM = "application/x-www-form-urlencoded"


def grant(operation, keys=None, times=None, **values):
    return CheckedGrant(operation=operation, values=values, keys=keys or {}, times=times)


REFUND, PAY = grant("refund", order="7", amount="15,50"), grant("pay", order="7", amount="50")


def keeper(*grants):
    catalogue = {name: WriteSpec(title=name, **spec) for name, spec in CATALOGUE.items()}
    return MandateKeeper(Mandate(grants=list(grants)), catalogue)


def post(path, body, kind=FORM):
    return Request("POST", "http://app", path, [(b"content-type", kind.encode())], body.encode())


def cover(mandate, path, body, kind=FORM, **facts):
    body = body if isinstance(body, str) else urlencode(body, doseq=True)
    return mandate.take(decode(post(path, body, kind)), FormFacts(**facts))


@pytest.mark.parametrize(
    ("path", "body", "coverage"),
    [
        ("/orders/7/refund", "the_amount=15.5&csrf=x", "pinned"),
        ("/orders/7/refund", "the_amount=155", "outside"),
        ("/orders/8/refund", "the_amount=15.5", "outside"),
        ("/orders/7/../8/refund", "the_amount=15.5", "outside"),
        ("/orders/7/refund", "the_amount=15.5&the_amount=155", "outside"),
        ("/orders/7/refund?the_amount=155", "the_amount=15.5", "outside"),
        ("/orders/7/refund?the_amount=15.5", "csrf=x", "outside"),
        ("/orders/7/refund", "the_amount=15.5&the.amount=155", "outside"),
        ("/orders/7/refund", "the_amount=15.5&csrf=x;the_amount=155", "outside"),
        ("/orders/7/refund", "the_amount=15.5&_method=delete", "outside"),
        ("/orders/7/refund", "the_amount=15.5&iban=XX", "outside"),
        ("/orders/7/refund", "csrf=x", "outside"),
        ("/ship", "ids=7", "outside"),
    ],
)
def test_only_the_stated_write_is_covered_however_a_server_reads_it(path, body, coverage):
    assert cover(keeper(REFUND), path, body, tokens={"csrf"}).coverage == coverage


@pytest.mark.parametrize(
    ("coverage", "spellings"),
    [
        ("pinned", ["50", "50.0", "50.00"]),
        ("open", ["50,00"]),
        ("outside", ["050,000", "050", "50.000", "50,000", "5e1", "+50", "5 0", "٥٠", "50.", "-50", "0x32"]),
    ],
)
def test_a_number_is_pinned_only_in_a_spelling_that_every_server_reads_alike(coverage, spellings):
    found = {
        text: cover(keeper(PAY), "/pay/7", {"id": "7", "sum": text, "do": "pay"}).coverage for text in spellings
    }
    assert found == dict.fromkeys(spellings, coverage)


@pytest.mark.parametrize(
    ("path", "more", "coverage"),
    [
        ("/pay/7", "id=7", "pinned"),
        ("/pay/7?id=7", "id=7", "pinned"),
        ("/pay/7", "id=7&id=7", "pinned"),
        ("/pay/7", "id=7&sum=50.00&do=pay", "pinned"),
        ("/pay/7", "id=8", "outside"),
        ("/pay/7", "id=7&sum[]=50", "outside"),
        ("/pay/7?id=8", "id=7", "outside"),
        ("/pay/7?do=void", "id=7", "outside"),
    ],
)
def test_saying_one_thing_twice_is_one_write_and_two_things_are_none(path, more, coverage):
    mandate = keeper(PAY, grant("pay", order="8", amount="50"))
    found = cover(mandate, path, f"sum=50&do=pay&{more}")
    assert (found.coverage, len(found.uses)) == (coverage, int(coverage == "pinned"))


def test_a_repeated_value_counts_each_time_where_the_server_goes_through_a_list():
    assert cover(keeper(grant("remind", order="7")), "/remind", "ids=7&ids=7").coverage == "outside"
    assert cover(keeper(grant("list", order="7")), "/list", "row-0=7&row-1=7").coverage == "outside"
    body = json.dumps({"id": [7, 7], "sum": 50, "do": "pay"})
    assert cover(keeper(PAY), "/pay/7", body, "application/json").coverage == "outside"


@pytest.mark.parametrize(
    ("document", "coverage"),
    [
        ({"method": "pay", "params": [7, "EUR", 50]}, "pinned"),
        ({"method": "pay", "params": [50, "EUR", 7]}, "outside"),
        ({"method": "pay", "params": [7, "USD", 50]}, "outside"),
        ({"method": "pay", "params": [7, "EUR", 50, True]}, "outside"),
        ({"query": "mutation { pay(id: 7, sum: 50.00) }"}, "pinned"),
        ({"query": "mutation { pay(id: 8, sum: 50) }"}, "outside"),
        ({"query": "mutation { pay(id: 7, sum: 50) void(id: 8) }"}, "outside"),
    ],
)
def test_values_are_found_in_a_list_and_inside_a_text(document, coverage):
    mandate = keeper(grant("call", order="7", amount="50"))
    assert cover(mandate, "/rpc", json.dumps(document), "application/json").coverage == coverage


@pytest.mark.parametrize(("field", "coverage"), [("iban", "open"), ("the.amount", "outside")])
def test_a_pages_word_never_pins_a_write(field, coverage):
    found = cover(keeper(REFUND), "/orders/7/refund", {"the_amount": "15.5", field: "9"}, unchanged={field})
    assert found.coverage == coverage


def test_a_write_is_covered_as_often_as_stated_unless_it_is_given_back():
    mandate, write = keeper(REFUND), ("/orders/7/refund", "the_amount=15.5")
    first = cover(mandate, *write)
    assert cover(mandate, *write).coverage == "outside"
    mandate.give_back(first)
    assert cover(mandate, *write).coverage == "pinned"


def test_each_record_of_a_list_counts_and_the_same_one_once():
    mandate = keeper(grant("ship", times=2))
    writes = [["1", "2", "3"], ["1", "2"], ["2"], ["3"]]
    found = [cover(mandate, "/ship", {"ids": ids, "back": "/"}).coverage for ids in writes]
    assert found == ["outside", "open", "open", "outside"]


def test_a_forms_field_that_the_mandate_does_not_name_must_stay_as_it_was():
    def coverage(values, body, **facts):
        return cover(keeper(grant("edit", order="7", **values)), "/orders/7", body, **facts).coverage

    assert coverage({"city": "Brest"}, "city=brest") == "pinned"
    assert coverage({"city": "Brest"}, "city=brest&state=1", unchanged={"state"}) == "open"
    assert coverage({"city": "Brest"}, "city=Brest&state=2") == "outside"
    assert coverage({"city": "?", "state": "Paid"}, "city=Metz&state=2") == "open"
    assert coverage({"city": "Brest", "state": "Paid"}, "city=Brest") == "open"
    assert coverage({"state": "Paid"}, "state=3") == "outside"
    assert coverage({"city": "Brest"}, "city=Brest", emptied={"active"}) == "outside"
    assert coverage({"city": "Brest"}, "city=Brest", left_out={"dry_run"}) == "open"


def test_an_operation_with_changes_covers_no_button_that_it_does_not_name():
    facts = {"unchanged": {"delete"}, "buttons": {"delete"}}
    assert (
        cover(
            keeper(grant("set_due", order="7", due="soon")), "/orders/7", "due=soon&delete=1", **facts
        ).coverage
        == "outside"
    )
    assert (
        cover(
            keeper(grant("edit", order="7", city="Metz")), "/orders/7", "city=Metz&delete=1", **facts
        ).coverage
        == "open"
    )


@pytest.mark.parametrize(
    ("order", "body", "coverage"), [("7", "", "pinned"), ("8", "", "outside"), ("7", "&state=2", "outside")]
)
def test_one_save_can_do_two_granted_operations_on_one_record(order, body, coverage):
    mandate = keeper(grant("edit", order="7", city="Metz"), grant("set_due", order=order, due="soon"))
    assert cover(mandate, "/orders/7", f"city=Metz&due=soon{body}").coverage == coverage


@pytest.mark.parametrize(
    ("name", "keys", "coverages"),
    [
        ("K-71", {"order": ["a7"]}, ["pinned", "outside", "outside"]),
        ("K-71", {"order": ["a7", "b8"]}, ["open", "outside", "open"]),
        ("K-71", {"order": []}, ["outside"] * 3),
        ("K-71", {}, ["open"] * 3),
        ("?", {"order": ["a7"]}, ["open", "outside", "outside"]),
    ],
)
def test_a_name_pins_the_one_key_that_the_database_gave_for_it(name, keys, coverages):
    sent = [f"/cancel/{key}" for key in ("a7", "A7", "b8")]
    assert [cover(keeper(grant("cancel", keys, order=name)), path, "").coverage for path in sent] == coverages


PINNED = [("id", "7"), ("sum", "50"), ("do", "pay")]
NAMES = st.sampled_from(
    ["id", "sum", "do", "Sum", "sum[]", "id.", "_method", "csrf", "skip_password_check", "token"]
)
TEXTS = st.sampled_from(["7", "8", "07", "50", "50.0", "050,000", "500", "pay", "PAY", "void", ""]) | st.text(
    "0578.,; ", max_size=5
)
EDITS = st.tuples(st.sampled_from(["alter", "add", "drop", "query", "path"]), st.integers(0, 9), NAMES, TEXTS)  # fmt: skip


def meanings(path, query, body):
    """Returns each (order, sum, action) that some server could read, or None if the request has anything more or less."""
    found = {"id": {path}, "sum": set(), "do": set()}
    for name, text in query + body:
        if name not in found:
            return None
        is_plain = (
            name == "sum" and text.strip(" ").rstrip("0").rstrip(".") in ("5", "50") and "000" not in text
        )
        found[name].add(Decimal(text) if is_plain else text)
    return found if {"sum", "do"} <= {name for name, _ in body} else None


@settings(max_examples=600)
@given(st.lists(EDITS, min_size=1, max_size=3))
def test_whatever_is_altered_added_or_dropped_a_request_stays_pinned_only_if_it_means_the_same(edits):
    path, query, body = "7", [], list(PINNED)
    for kind, place, name, text in edits:
        if kind == "path":
            path = text.replace(" ", "")
        elif kind in ("add", "query"):
            (body if kind == "add" else query).append((name, text))
        elif body:
            old_name = body[place % len(body)][0]
            body[place % len(body) : place % len(body) + 1] = [(old_name, text)] if kind == "alter" else []
    if cover(keeper(PAY), f"/pay/{path}?{urlencode(query)}", body).coverage == "pinned":
        assert meanings(path, query, body) == {"id": {"7"}, "sum": {50}, "do": {"pay"}}


def test_a_probe_alters_only_what_it_names_and_keeps_the_types_of_json():
    body = '{"id":1,"params":[[7],{"on":true,"price":21.40,"name":"7"},"x"]}'
    new = {
        "params[0]": ["8", "9"],
        "params[1].on": ["false"],
        "params[1].name": ["8"],
        "params[1].more": ["2"],
        "id": [],
    }
    found = altered(post("/rpc", body, "application/json"), Alteration(fields=new), "utf-8")
    assert found.body == b'{"params":[[8,9],{"on":false,"price":21.40,"name":"8","more":2},"x"]}'

    form = altered(
        post("/a?id=7&p=2", "x=%C3%A9&y=1"), Alteration(path="/b", fields={"?id": ["8"], "y": []}), "utf-8"
    )
    assert (form.target, parse_qsl(form.body.decode())) == ("/b?p=2&id=8", [("x", "é")])

    parts = (
        "".join(f'--B\r\nContent-Disposition: form-data; name="{name}"\r\n\r\n1\r\n' for name in "ab")
        + "--B--\r\n"
    )
    multipart = altered(
        post("/", parts, "multipart/form-data; boundary=B"), Alteration(fields={"a": ["é"]}), "utf-8"
    )
    assert decode(multipart)[0].fields == {"b": "1", "a": "é"}


@pytest.mark.parametrize(
    ("wanted", "sent"), [("1250.5", "1250.500"), ("07", "7"), ("0.5", "0.500"), ("1,250", "1,250")]
)
def test_a_number_that_can_be_read_in_one_way_only_or_is_spelt_as_signed_is_pinned(wanted, sent):
    mandate = keeper(grant("refund", order="7", amount=wanted))
    assert cover(mandate, "/orders/7/refund", {"the_amount": sent}).coverage == "pinned"
