from urllib.parse import urlencode

from hypothesis import given
from hypothesis import strategies as st

from paraphe.browser.gate.changes import Trigger
from paraphe.browser.gate.decoding import decode
from paraphe.browser.gate.description import describe
from paraphe.browser.gate.fields import fields_of
from paraphe.browser.gate.log import GatedRequest
from paraphe.browser.gate.policy import rule_on
from paraphe.browser.gate.proxy import Request
from paraphe.contracts.browser import SessionRequest
from paraphe.contracts.wire import origin_of
from paraphe.service.secrets import Secrets

APP = "http://app.test"
SESSION = SessionRequest(
    start_url=APP,
    allowed_origins=[APP],
    policy={"rules": [{"action": "allow", "method": "POST", "path": "/search"}]},
)
TYPES = [
    "application/json",
    "application/x-www-form-urlencoded",
    "multipart/form-data; boundary=b",
    "multipart/form-data",
    "",
]
PIECES = [
    b"--b\r\n",
    b"--b--",
    b"Content-Disposition: form-data; name=",
    b'"',
    b"\r\n",
    b"a",
    b"=",
    b"%",
    b"[",
    b"{",
    b'"\\ud800"',
    b"*",
    b";",
]
BODIES = st.binary() | st.lists(st.sampled_from(PIECES)).map(b"".join)


def post(target, kind, body):
    return Request("POST", APP, target, [(b"content-type", kind.encode())], body)


def described(request):
    return describe(GatedRequest(request, decode(request), "utf-8"), Trigger(), Secrets([]), False)


@given(st.sampled_from(TYPES) | st.text(), BODIES, st.text(st.characters(min_codepoint=33, max_codepoint=126)))
def test_any_write_is_held_and_can_be_shown(kind, body, path):
    request = post(f"/x{path}", kind, body)
    fields = fields_of(request)
    held = described(request)
    assert rule_on(request, decode(request), SESSION) == "confirm"
    assert held.model_dump_json() and (fields or not body)
    assert all(line.isprintable() or not line.isascii() for line in held.description.split("\n"))


@given(st.lists(st.tuples(st.text(min_size=1), st.text()), min_size=1))
def test_a_form_is_read_back_exactly(pairs):
    assert fields_of(post("/", TYPES[1], urlencode(pairs).encode())) == pairs


@given(st.text() | st.from_regex(r"https?://[][a-c:@\\./%0-9]{0,12}", fullmatch=True))
def test_an_origin_is_canonical_or_none(url):
    origin = origin_of(url)
    assert origin is None or origin_of(origin) == origin


def test_an_allow_rule_opens_only_what_it_names():
    def ruling(target, body=b""):
        request = post(target, TYPES[1], body)
        return rule_on(request, decode(request), SESSION)

    assert ruling("/search", b"q=1") == "allow"
    assert {ruling("/search/../delete"), ruling("/delete/../search"), ruling("/search", b"_method=DELETE")} == {
        "confirm"
    }


def test_a_header_that_replaces_the_method_is_held_and_shown():
    for method, target in (("GET", "/"), ("POST", "/search")):
        request = Request(method, APP, target, [(b"x-http-method-override", b"DELETE")], b"")
        assert rule_on(request, decode(request), SESSION) == "confirm"
        assert '_method = "DELETE"' in described(request).description


def test_a_body_that_cannot_be_read_slips_past_no_rule():
    rules = [
        {"action": "allow", "method": "POST", "path": "/*"},
        {"action": "forbid", "path": "/users/*", "fields": {"role": "admin"}},
    ]
    session = SessionRequest(start_url=APP, allowed_origins=[APP], policy={"rules": rules})

    def ruling(target, kind, body):
        request = post(target, kind, body)
        return rule_on(request, decode(request), session)

    def part(name, value):
        return b'--b\r\nContent-Disposition: form-data; name="%s"\r\n\r\n%s\r\n' % (name, value)

    latin = part(b"note", b"\xe9") + b"--b--"
    assert ruling("/users/1", TYPES[2], latin) == ruling("/users/1", "text/plain", b"ping") == "allow"
    assert ruling("/orders/1", TYPES[2], part(b"_method", b"DELETE") + latin) == "confirm"
    assert ruling("/orders/1", TYPES[2], b"junk\r\n" + latin) == "confirm"
    assert ruling("/users/1", f"{TYPES[1]}; charset=koi8-r", b"role=admin") == "forbid"
