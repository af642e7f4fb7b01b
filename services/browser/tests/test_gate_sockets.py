"""Checks WebSocket messages, reads and logins by what the server received."""

import pyotp

from support.harness import until

OPEN = {"action": "read", "method": "GET", "path": "/socket"}
LOGIN = {"steps": [{"click": "Log in"}]}


def talking(code):
    return f"""<button onclick='{code}'>Go</button><button>Log in</button><script>
        const socket = new WebSocket(location.origin.replace("http", "ws") + "/socket");
        socket.onopen = () => document.body.append("open");
        socket.onmessage = (event) => document.body.append(" got " + String(event.data).slice(0, 20));
        </script>"""


def wait_for(tab, text):
    until(lambda: text in tab.tree or not tab.act(wait=True))


def next_hold(tab):
    return until(lambda: tab.result["held"] or tab.post("actions", {"type": "wait", "seconds": 0})["held"])


def test_a_message_on_a_socket_opened_at_login_is_held_and_sent_once(visit, site):
    tab = visit(talking('socket.send("delete order 1")'), login=LOGIN)
    wait_for(tab, "open")
    tab.act(click="Go")
    assert next_hold(tab)["fields"] == {"(body)": "delete order 1"}
    assert tab.release(False)["outcome"] == "blocked"
    tab.act(click="Go")
    held = next_hold(tab)
    assert site.messages == []
    assert [(each["type"], each["held_id"]) for each in tab.release(True)["events"]] == [("sent", held["id"])]
    wait_for(tab, "got delete order 1")
    assert site.messages == ["delete order 1"]


def test_messages_keep_their_order_and_a_closing_reason_stays_behind(visit, site):
    code = """socket.send("x".repeat(300000)); socket.send(new Uint8Array([1, 255]));
        socket.send(JSON.stringify({id: 1, method: "a.read"})); socket.close(4000, "delete")"""
    tab = visit(talking(code), policy={"rules": [OPEN, {"action": "read", "operation": "*.read"}]})
    wait_for(tab, "open")
    tab.act(click="Go")
    next_hold(tab)
    assert site.messages == []
    tab.release(True)
    assert "2 bytes" in next_hold(tab)["description"]
    tab.release(True)
    until(lambda: len(site.messages) == 4)
    assert site.messages == ["x" * 300000, b"\x01\xff", '{"id":1,"method":"a.read"}', (4000, "")]


def test_a_read_is_logged_once_per_operation_and_not_as_a_write(visit, site):
    code = """for (const method of ["a.read", "a.read", "b.read"]) fetch("/rpc", {method: "POST",
        headers: {"content-type": "application/json"}, body: JSON.stringify({id: 1, method})})"""
    rules = [{"action": "read", "path": "/rpc", "operation": "*.read"}]
    result = visit(f"<button onclick='{code}'>Go</button>", policy={"rules": rules}).act(click="Go")
    logged = sorted((each["type"], each["kind"], *each["operations"]) for each in result["events"])
    assert logged == [("read", "subresource", "a.read"), ("read", "subresource", "b.read")]
    assert (result["outcome"], len(site.writes)) == ("done", 3)


def test_a_login_passes_basic_authentication_and_a_one_time_code(visit, site, foreign):
    key = "JBSWY3DPEHPK3PXP" * 2

    def home(request):
        if request.headers.get("authorization") != "Basic YWRhOmNhbmFyeS3DqQ==":
            return 401, {"WWW-Authenticate": "Basic"}, "Who?"
        if request.method == "POST" and pyotp.TOTP(key).verify(request.body[5:].decode(), valid_window=1):
            return (
                f"Welcome {key} jbsw y3dp ehpk 3pxp jbsw y3dp ehpk 3pxp canary-é <img src={foreign.url}/logo>"
            )
        return "<form method=post><input name=code aria-label=Code><button>Verify</button></form>"

    tab = visit(
        home,
        allowed_origins=[site.url, foreign.url],
        basic_auth={"username": "ada", "password": "canary-é"},
        login={"steps": [{"type": "Code", "totp": key.lower()}, {"click": "Verify"}], "expect": "Welcome"},
    )
    assert tab.tree.split() == ["Welcome", "••••••", "••••••", "••••••"]
    assert ["authorization" in request.headers for request in foreign.received] == [False]
