"""Serves a small shop over Postgres, which takes the same kinds of write by forms, REST, JSON-RPC and GraphQL."""

import json
import re
import secrets
from urllib.parse import parse_qs, urlsplit

import psycopg

from support.sites import Site

PASSWORD = "throwaway-password-47"
SCHEMA = """
    CREATE TABLE makers (id serial PRIMARY KEY, first text, last text);
    CREATE TABLE goods (id int PRIMARY KEY, name text, maker int REFERENCES makers, price numeric(8, 2),
        state text DEFAULT 'new', version int DEFAULT 1);
    CREATE TABLE payments (id serial PRIMARY KEY, good int REFERENCES goods, amount numeric(8, 2));
    CREATE TABLE logins (key text PRIMARY KEY);
    INSERT INTO makers (first, last) VALUES ('Ada', 'Birch'), ('Ada', 'Cedar');
    INSERT INTO goods VALUES (7, 'Lamp', 1, 20), (8, 'Desk', 1, 90), (9, 'Chair', 2, 45), (10, 'Shelf', 2, 30);
"""
_LOGIN = """<form method=post action=/login><label>User <input name=user></label>
<label>Password <input name=password type=password></label><button>Log in</button></form>"""
_GOOD = """<a href=/>Goods</a><h1>NAME</h1>
<form method=post action="/save?id=KEY"><input type=hidden name=v value=VERSION><input type=hidden name=n value=NONCE>
<label>Price <input name=price value=PRICE></label><button>Save</button></form>
<form method=post action=/act><input type=hidden name=g value=KEY><input type=hidden name=op value=1><button>Sell</button></form>
<form method=post action=/act><input type=hidden name=g value=KEY><input type=hidden name=op value=2><button>Scrap</button></form>
<label>Sum <input id=sum></label>
<button onclick="send('PUT', '/api/goods/KEY', {name: 'NAME', price: +sum.value})">By REST</button>
<button onclick="send('POST', '/rpc', {jsonrpc: '2.0', id: Date.now(), method: 'pay', params: [KEY, +sum.value]})">By RPC</button>
<button onclick="send('POST', '/graphql', {query: 'mutation Pay($client: Int, $sum: Float) { pay(good: $client, sum: $sum) }',
    variables: {client: KEY, sum: +sum.value}})">By variables</button>
<button onclick="send('POST', '/graphql', {query: `mutation { pay(good: KEY, sum: ${sum.value}) }`})">By document</button>
<script>const send = (method, url, body) =>
    fetch(url, {method, headers: {'content-type': 'application/json'}, body: JSON.stringify(body)})</script>"""
_BACK = 303, {"Location": "/"}, ""
_REFUSED = 422, {}, "Refused"


class Till(Site):
    """With `spends_nonces`, each form can be sent once, and the application remembers that outside its database."""

    def __init__(self, database, spends_nonces=False):
        super().__init__()
        self.database, self._spends_nonces, self._nonces = database, spends_nonces, set()
        with psycopg.connect(database) as db:
            db.execute(SCHEMA)

    def target(self, **more):
        steps = [{"type": "User", "text": "ann"}, {"type": "Password", "text": PASSWORD}, {"click": "Log in"}]
        slot = {"url": f"{self.url}/", "database": self.database}
        ignore = {"tables": ["logins"], "columns": ["version"]}
        return {"live": slot["url"], "slots": [slot], "login": {"steps": steps}, "ignore": ignore} | more

    def answer(self, request):
        address = urlsplit(request.path)
        key = request.headers.get("cookie", "").partition("till=")[2].partition(";")[0]
        with psycopg.connect(self.database) as db:
            if address.path == "/login":
                db.execute("INSERT INTO logins VALUES (%s)", [key := secrets.token_hex(16)])
                return 303, {"Location": "/", "Set-Cookie": f"till={key}; Path=/"}, ""
            if not db.execute("SELECT FROM logins WHERE key = %s", [key]).rowcount:
                return _LOGIN
            try:
                if request.method == "GET":
                    return self._page(db, address.path)
                if "json" in request.headers["content-type"]:
                    return _call(db, address.path, json.loads(request.body))
                return self._form(db, address.path, parse_qs(address.query), parse_qs(request.body.decode()))
            except (LookupError, TypeError, ValueError, psycopg.Error):
                db.rollback()
                return _REFUSED

    def _page(self, db, path):
        goods = db.execute("SELECT id, name, price, version FROM goods ORDER BY 1").fetchall()
        for key, name, price, version in goods:
            if path == f"/goods/{key}":
                self._nonces.add(nonce := secrets.token_hex(8))
                values = {"KEY": key, "NAME": name, "PRICE": price, "VERSION": version, "NONCE": nonce}
                return re.sub("|".join(values), lambda found: str(values[found[0]]), _GOOD)  # noqa: B023
        rows = "".join(
            f"<p><input type=checkbox name=_selected_action value={key} aria-label='Pick {name}'><a href=/goods/{key}>{name}</a>"
            for key, name, *_ in goods
        )
        return f"<form method=post action=/bulk>{rows}<button>Pay a deposit</button></form>"

    def _form(self, db, path, query, form):
        if path == "/bulk":
            for key in form["_selected_action"]:
                db.execute("INSERT INTO payments (good, amount) VALUES (%s, 5)", [key])
        elif path == "/act":
            state = {"1": "sold", "2": "scrapped"}[form["op"][0]]
            db.execute("UPDATE goods SET state = %s WHERE id = %s", [state, form["g"][0]])
        elif path == "/save" and form["n"][0] in self._nonces:
            self._nonces -= set(form["n"]) if self._spends_nonces else set()
            update = "UPDATE goods SET price = %s, version = version + 1 WHERE id = %s AND version = %s"
            db.execute(update, [form["price"][0], query["id"][0], form["v"][0]])
        else:
            return _REFUSED
        return _BACK


def _call(db, path, body):
    if path.startswith("/api/goods/"):
        key = path.removeprefix("/api/goods/")
        db.execute("UPDATE goods SET name = %s, price = %s WHERE id = %s", [body["name"], body["price"], key])
        return "{}"
    if path == "/rpc" and body["method"] == "pay":
        good, amount = body["params"]
    elif path == "/graphql":
        (texts,) = re.findall(r"pay\(good: (\S+), sum: (\S+)\)", body["query"])
        good, amount = (body["variables"][text[1:]] if text[0] == "$" else text for text in texts)
    else:
        return _REFUSED
    db.execute("INSERT INTO payments (good, amount) VALUES (%s, %s)", [good, amount])
    return "{}"
