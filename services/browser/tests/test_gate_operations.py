"""Checks what the gate reads in a request, and what a policy makes of it. No browser is needed."""

import hashlib
import json
import re

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from paraphe.browser.gate.changes import Trigger
from paraphe.browser.gate.decoding import decode
from paraphe.browser.gate.description import describe
from paraphe.browser.gate.log import GatedRequest
from paraphe.browser.gate.policy import rule_on
from paraphe.browser.gate.proxy import Request
from paraphe.contracts.browser import Policy, Rule, SessionRequest
from paraphe.contracts.events import Approval, Decided
from paraphe.contracts.policy_advice import policy_advice, policy_warnings
from paraphe.service.secrets import Secrets

APP = "http://app.test"
JSON, FORM = "application/json", "application/x-www-form-urlencoded"
DOCUMENT = {"upgrade-insecure-requests": "1"}
QUERIES = {"action": "read", "operation": "query *"}
READS = {"action": "read", "operation": ["*.read", "*.list_*", "search_read"]}
ANY_POST = {"action": "allow", "method": "POST"}


def post(body, kind=JSON, target="/api", headers=None, method="POST"):
    text = body if isinstance(body, str) else json.dumps(body)
    pairs = {"content-type": kind} | (headers or {})
    return Request(method, APP, target, [(k.encode(), v.encode()) for k, v in pairs.items()], text.encode())


def rpc(method, params=()):
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}


def in_parameters(method, outer="call"):
    return rpc(outer, {"model": "res.partner", "method": method, "args": [[1]]})


def message(body):
    return post(body, "text/plain; charset=utf-8", method="MESSAGE")


def ruling(request, *rules, charset="utf-8"):
    session = SessionRequest(start_url=APP, allowed_origins=[APP], policy={"rules": rules})
    return rule_on(request, decode(request, charset), session)


def held(request, secrets=None):
    return describe(GatedRequest(request, decode(request), "utf-8"), Trigger(), secrets or Secrets([]), False)


def stored(text, digest=None):
    digest = digest or hashlib.sha256(text.encode()).hexdigest()
    return {"query": text, "extensions": {"persistedQuery": {"version": 1, "sha256Hash": digest}}}


ONLY_READ = {
    "a call": post(rpc("party.read")),
    "a word's ending": post(rpc("model.list_models")),
    "a method in the parameters": post(in_parameters("read")),
    "that method alone": post(in_parameters("search_read")),
    "a batch": post([rpc("a.read"), rpc("b.read")]),
    "a named query": post({"query": "query Search { a }", "operationName": "Search"}),
    "an unnamed query": post({"query": "{ a }", "operationName": None}),
    "the query that is chosen": post({"query": "query A { a } mutation B { b }", "operationName": "A"}),
    "a query with its hash": post(stored("{ a }")),
    "a bare document": post("{ a }", "application/graphql"),
    "JSON sent as text": post(rpc("a.read"), "text/plain"),
    "a query on a socket": message({"id": "1", "type": "subscribe", "payload": {"query": "{ a }"}}),
}
MAY_WRITE = {
    "a call": post(rpc("party.delete")),
    "a model named like a verb": post(rpc("product.list_price.delete")),
    "a method in the parameters": post(in_parameters("unlink")),
    "a harmless outer method": post(in_parameters("unlink", outer="a.read")),
    "the last of a batch": post([rpc("a.read"), rpc("a.read"), rpc("a.delete")]),
    "a batch with junk": post(["junk", rpc("a.delete")]),
    "a batch in a batch": post([rpc("a.read"), [rpc("a.delete")]]),
    "a repeated method": post('{"id": 1, "method": "a.read", "method": "a.delete"}'),
    "a repeated method, the other way": post('{"id": 1, "method": "a.delete", "method": "a.read"}'),
    "a method in another case": post('{"id": 1, "method": "a.read", "Method": "a.delete"}'),
    "a method in the URL": post(rpc("a.read"), target="/api?method=a.delete"),
    "a call that is also a mutation": post(rpc("a.read") | {"query": "mutation { b }"}),
    "a mutation named like a query": post({"query": "mutation Search { b }", "operationName": "Search"}),
    "the mutation that is chosen": post({"query": "query A { a } mutation B { b }", "operationName": "B"}),
    "two operations and no choice": post({"query": "query A { a } mutation B { b }"}),
    "two operations of one name": post({"query": "query A { a } mutation A { b }", "operationName": "A"}),
    "a mutation in the URL": post({"query": "{ a }"}, target="/api?query=mutation{b}"),
    "a mutation by GET": post("", target="/api?query=mutation{b}", method="GET"),
    "another document's hash": post(stored("{ a }", "0" * 64)),
    "a stored document": post({"documentId": "7", "query": "{ a }"}),
    "a document that does not parse": post({"query": "mutation { b"}),
    "a comment with an odd end": post({"query": "{ a } #\u2028 mutation { b }"}),
    "a form with a query": post("query={a}", FORM),
    "a form that spells JSON": post(rpc("a.read"), "text/plain", headers=DOCUMENT),
    "a header that chooses": post(rpc("a.read"), headers={"next-action": "7f"}),
    "a method override": post(rpc("a.read"), headers={"x-http-method-override": "DELETE"}),
    "a compressed body": post(rpc("a.read"), headers={"content-encoding": "gzip"}),
    "broken JSON": post('{"method": "a.read"'),
    "a mutation on a socket": message({"type": "start", "payload": {"query": "mutation { b }"}}),
}


@pytest.mark.parametrize("case", ONLY_READ)
def test_a_read_rule_passes_what_it_names(case):
    assert ruling(ONLY_READ[case], QUERIES, READS) == "read"
    assert ruling(ONLY_READ[case]) == "confirm"


@pytest.mark.parametrize("case", MAY_WRITE)
def test_nothing_else_passes_for_it(case):
    assert ruling(MAY_WRITE[case], QUERIES, READS) == "confirm"


@pytest.mark.parametrize("case", MAY_WRITE)
def test_a_stopped_operation_slips_through_no_open_url(case):
    stop = {"action": "forbid", "operation": ["mutation *", "*.delete", "unlink"]}
    holds_no_such_write = case in (
        "a form with a query",
        "a form that spells JSON",
        "a header that chooses",
        "a method override",
    )
    opened = [{"action": "allow"}, {"action": "allow", "method": "MESSAGE"}]
    assert (ruling(MAY_WRITE[case], stop, *opened) == "allow") == holds_no_such_write


def test_a_mutation_is_a_read_only_for_a_rule_that_says_mutation():
    request = post({"query": "mutation Preview { a }"})
    assert ruling(request, {"action": "read"}, {"action": "read", "operation": "*"}) == "confirm"
    assert ruling(request, {"action": "read", "operation": "mutation Preview"}) == "read"


def test_a_stored_document_is_a_read_only_for_a_rule_that_gives_its_id():
    rule = {"action": "read", "fields": {"documentId": "7"}}
    assert ruling(post({"documentId": "7"}), rule) == "read"
    assert ruling(post({"documentId": "7"}), {"action": "read"}) == "confirm"
    assert ruling(post({"documentId": "7", "query": "mutation { b"}), rule) == "confirm"


def test_a_batch_gets_the_strictest_ruling_of_its_elements():
    rules = READS, {"action": "allow", "operation": "a.touch"}, {"action": "forbid", "operation": "a.drop"}
    assert ruling(post([rpc("a.read"), rpc("a.touch")]), *rules) == "allow"
    assert ruling(post([rpc("a.read"), rpc("a.drop")]), *rules) == "forbid"


def test_a_rule_on_two_elements_does_not_pass_a_third():
    rule = {"action": "allow", "fields": {"[0].operationName": "A", "[1].operationName": "B"}}
    batch = [{"operationName": name, "query": f"query {name} {{ a }}"} for name in "ABA"]
    assert [ruling(post(body), rule) for body in (batch[:2], batch, batch[0])] == [
        "allow",
        "confirm",
        "confirm",
    ]


@pytest.mark.parametrize("name", ["_method", ".method", "+_method", "%5Fmethod%00x", "_METHOD", "a=1;_method"])
def test_any_spelling_of_a_method_override_counts(name):
    request = post(f"{name}=DELETE", FORM)
    assert ruling(request, ANY_POST) == "confirm"
    assert ruling(request, {"action": "forbid", "method": "DELETE"}) == "forbid"
    assert "DELETE" in held(request).description.replace('"DELETE"', "").replace("=DELETE", "")


@pytest.mark.parametrize("name", ["is.admin", "is+admin", "is[admin", "is_admin[]", "[is_admin]", "Is_Admin"])
def test_any_spelling_of_a_field_counts(name):
    forbid = {"action": "forbid", "fields": {"is_admin": "1"}}
    allow = {"action": "allow", "fields": {"is_admin": "0"}}
    assert ruling(post(f"{name}=1", FORM), ANY_POST, forbid) == "forbid"
    assert ruling(post(f"is_admin=0&{name}=1", FORM), allow) == "confirm"
    assert ruling(post(f"{name}=0", FORM), allow) == "confirm"


@pytest.mark.parametrize("name", ["user[role]x", "user[role].x", "user[role][x", "user[role]x[y]", "user.role"])
def test_what_follows_a_bracket_does_not_hide_a_field(name):
    forbid = {"action": "forbid", "fields": {"user[role]": "admin"}}
    assert ruling(post(f"{name}=admin", FORM), ANY_POST, forbid) == "forbid"
    assert ruling(post("a=1", FORM, f"/api?{name}=admin"), ANY_POST, forbid) == "forbid"


@pytest.mark.parametrize(
    "path",
    [
        "/a/archive",
        "/a/%61rchive?x=1",
        "//a//archive",
        "/A/ARCHIVE",
        "/a/archive;x",
        "/a/archive.json",
        "/index.php/a/archive",
    ],
)
def test_a_confirm_rule_holds_a_get_however_it_is_spelt(path):
    request = Request("GET", APP, path, [], b"")
    assert ruling(request) == "pass"
    assert ruling(request, {"action": "confirm", "method": "GET", "path": "/a/archive"}) == "confirm"


def test_a_tunnelled_method_is_the_effective_one():
    request = post("_method=patch&a=1", FORM)
    assert ruling(request, {"action": "read", "method": "PATCH"}) == "read"
    assert ruling(request, {"action": "forbid", "method": "POST"}) == "forbid"
    assert (held(request).method, held(request).description.split()[0]) == ("POST", "PATCH")
    assert ruling(post("_method=get", FORM), {"action": "read", "method": "GET"}) == "confirm"
    assert ruling(post(".method=patch", FORM), {"action": "read", "method": "PATCH"}) == "confirm"


@pytest.mark.parametrize("charset", ["utf-8", "cp1252", "koi8-r"])
@pytest.mark.parametrize("value", ["Annul%E9e", "Annul%C3%A9e"])
def test_no_character_set_hides_a_forbidden_value(charset, value):
    rule = {"action": "forbid", "fields": {"statut": "Annulée"}}
    assert ruling(post(f"statut={value}", FORM), rule, charset=charset) == "forbid"


def test_a_path_alone_opens_a_socket_and_not_its_messages():
    assert ruling(message("delete"), {"action": "allow", "path": "/api"}) == "confirm"
    assert ruling(message("delete"), {"action": "allow", "method": "GET", "path": "/api"}) == "confirm"
    assert ruling(message("ping"), {"action": "read", "fields": {"(body)": "ping"}}) == "read"


def test_a_literal_star_is_warned_of_with_the_form_that_works():
    rule = {"action": "forbid", "fields": {"query": "*mutation*"}}
    request = post({"query": "\nmutation { b }"})
    (warning,) = policy_warnings(Policy(rules=[rule]))
    mended = rule | yaml.safe_load(warning.partition("write ")[2])
    assert "`*` is literal" in warning and policy_warnings(Policy(rules=[mended])) == []
    assert (ruling(request, rule), ruling(request, mended)) == ("confirm", "forbid")
    with pytest.raises(ValidationError, match="not a regular expression"):
        Rule(action="forbid", fields={"query": {"pattern": "*mutation*"}})


def test_headers_that_choose_and_text_are_shown_and_can_be_matched():
    request = post("<a>\n<b/></a>", "text/xml", headers={"soapaction": "GetOrder"})
    shown = held(request)
    assert '(SOAPAction) = "GetOrder"\n  (body) = "<a>\n    | <b/></a>"' in shown.description
    assert list(shown.fields) == ["(body)"] and "sha256" in shown.fields["(body)"]
    rule = {"action": "read", "fields": {"(SOAPAction)": "GetOrder"}}
    assert (ruling(request, rule), ruling(post("(SOAPAction)=GetOrder", FORM), rule)) == ("read", "confirm")


def test_a_batch_is_shown_by_element_with_its_secrets_masked():
    secrets = Secrets(["pin"])
    secrets.add("canary-value")
    shown = held(
        post([rpc("a.read", {"password": "hidden"}), rpc("canary-value", ["canary-value"]), {"pin": "hidden"}]),
        secrets,
    )
    assert "Operation 1 of 3: a.read" in shown.description
    assert not re.search("canary|hidden", shown.model_dump_json())


KEYS = st.sampled_from(["method", "params", "query", "operationName", "model", "id", "type", "payload", ""])
WORDS = st.sampled_from(["call", "a.read", "{ a }", "mutation { b }", "subscribe", "\ud800", "a\nb", 1, None])
DOCUMENTS = st.recursive(WORDS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner))


@given(DOCUMENTS, st.sampled_from([post, message]))
def test_any_json_is_held_and_can_be_shown(document, make):
    request = make(json.dumps(document))
    assert ruling(request) == "confirm" and held(request).model_dump_json()
    assert ruling(request, {"action": "forbid", "operation": "x"}) == "confirm"


def advised(*requests, approved=()):
    holds = [held(request) for request in requests]
    events = [Approval(held=each) for each in holds]
    events += [Decided(outcome="approved", held=holds[index]) for index in approved]
    found = [re.search(r"policy: (\{.*\})", each.message) for each in policy_advice(events)]
    return [rule for each in found if each for rule in yaml.safe_load(each[1])["rules"]]


@pytest.mark.parametrize(
    ("read", "write"),
    [
        (post(rpc("model.party.search_read")), post(rpc("model.party.write"))),
        (post(rpc("model.sale.on_change_party")), post(rpc("model.sale.quote"))),
        (post(in_parameters("read")), post(in_parameters("unlink"))),
        (post({"query": "query A { a }"}), post({"query": "mutation A { a }"})),
        (post("action=list", FORM), post("action=close", FORM)),
        (message("ping"), message("delete order 1")),
    ],
)
@pytest.mark.parametrize("approved", [[1], [0, 1]])
def test_advice_passes_the_read_and_not_the_write(read, write, approved):
    rules = advised(read, write, approved=approved)
    assert (ruling(read, *rules), ruling(write, *rules)) == ("read", "confirm")


def test_the_advised_rule_works_for_a_tunnelled_method():
    redraw = post("_method=patch&status=6", FORM, "/issues/1/edit.js")
    assert ruling(redraw, *advised(redraw)) == "read"


def test_no_line_is_advised_that_would_open_more_than_it_seems_to():
    assert advised(post("a=1", FORM), post("a=2", FORM, headers=DOCUMENT)) == []
    assert advised(post("a=1", FORM, "/*"), post(rpc("*.read")), post("a=1", FORM, "/${HOME}")) == []
    assert advised(post("", target="/list", method="GET")) == []
