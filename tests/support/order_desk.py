"""Serves a small order desk over Postgres, under names that say nothing or that mislead.

Its SQL and its forms are written with plain names between angle brackets, which each naming replaces.
"""

import html
import json
import re
import secrets
import uuid
from datetime import UTC, datetime
from urllib.parse import parse_qsl, urlsplit

import psycopg

from support.sites import Site

PASSWORD = "throwaway-password-47"
SCHEMA = """
    CREATE TABLE <customers> (<id> uuid PRIMARY KEY, <name> text, <email> text);
    CREATE TABLE <orders> (<id> serial PRIMARY KEY, <reference> text, <customer> uuid, <amount> numeric(10, 2),
        <status> text DEFAULT 'open', <due> date, <saves> int DEFAULT 0, <saved> timestamptz DEFAULT now());
    CREATE TABLE <lines> (<id> serial PRIMARY KEY, <order> int, <good> text, <quantity> int);
    CREATE TABLE <payments> (<id> serial PRIMARY KEY, <order> int, <amount> numeric(10, 2), <status> text,
        <at> timestamptz DEFAULT now());
    CREATE TABLE <emails> (<id> serial PRIMARY KEY, <payload> jsonb);
    CREATE TABLE <revisions> (<id> serial PRIMARY KEY, <order> int, <payload> jsonb, <comment> text);
    CREATE TABLE <settings> (<name> text PRIMARY KEY, <choice> text);
    CREATE TABLE <logins> (<key> text PRIMARY KEY);
    CREATE TABLE <events> (<id> serial PRIMARY KEY, <what> text, <at> timestamptz DEFAULT now());
    INSERT INTO <customers> SELECT md5(name)::uuid, name, lower(name) || '@example.com'
        FROM unnest(ARRAY['Acorn', 'Birch', 'Cedar']) AS name;
    INSERT INTO <orders> (<reference>, <customer>, <amount>, <saved>) VALUES
        ('K-71', md5('Acorn')::uuid, 120, '2020-01-01'), ('K-72', md5('Birch')::uuid, 45.5, '2020-01-01'),
        ('K-73', md5('Cedar')::uuid, 300, '2020-01-01');
"""
_PLAIN_NAMES = list(dict.fromkeys(re.findall(r"<(\w+)>", SCHEMA)))
MEANINGLESS = {name: f"x{number}" for number, name in enumerate(_PLAIN_NAMES)}
MISLEADING = {name: f"the_{name}" for name in _PLAIN_NAMES} | {
    "orders": "sessions",
    "payments": "tokens",
    "emails": "audit_log",
    "lines": "order_history",
    "due": "updated_at",
    "status": "last_seen",
    "revisions": "invoices",
    "saved": "signed_on",
}
_LOGIN = """<form method=post action=/login><label>User <input name=user></label>
<label>Password <input name=password type=password></label>
<label><input type=checkbox name=stay> Stay logged in</label><button>Log in</button></form>"""
_MENU = "<a href=/>Orders</a> <a href=/new>New order</a> <a href=/options>Options</a>"
_ORDER = """<h1>{reference}</h1>{error}<form method=post action=/orders/{key}>
<label>Amount <input name=<amount> value="{amount}"></label><label>Due <input name=<due> value="{due}"></label>
<button>Save</button></form>
<form method=post action=/orders/{key}/pay><button>Mark as paid</button></form>
<form method=post action=/orders/{key}/ship><button>Ship</button></form>
<form method=post action=/orders/{key}/void><button>Void</button></form>"""
_NEW = """<form method=post action=/new><label>Customer <select name=<customer>>{options}</select></label>
<label>Lamps <input name=Lamp></label><label>Desks <input name=Desk></label><button>Create</button></form>"""


class OrderDesk(Site):
    def __init__(self, database, names):
        super().__init__()
        self.database, self.names = database, names
        with psycopg.connect(database) as db:
            db.execute(self.named(SCHEMA))

    def named(self, text):
        return re.sub(r"<(\w+)>", lambda found: self.names.get(found[1], found[0]), text)

    def answer(self, request):
        path, form = urlsplit(request.path).path, dict(parse_qsl(request.body.decode()))
        key = request.headers.get("cookie", "").partition("desk=")[2].partition(";")[0]
        with psycopg.connect(self.database) as db:

            def sql(statement, *values):
                return db.execute(self.named(statement), values)

            if path == "/login" and form.get("password") == PASSWORD:
                key = secrets.token_hex(16)
                sql("INSERT INTO <logins> VALUES (%s)", key)
                sql("INSERT INTO <events> (<what>) VALUES ('login')")
                return 303, {"Location": "/", "Set-Cookie": f"desk={key}; Path=/"}, ""
            if not sql("SELECT true FROM <logins> WHERE <key> = %s", key).fetchall():
                return _LOGIN
            return self.respond(sql, request.method, path, form)

    def respond(self, sql, method, path, form):
        """Answers a request of someone who is logged in."""
        match method, path.strip("/").split("/"):
            case "GET", ["options"]:
                sql("INSERT INTO <settings> VALUES ('rows', '20') ON CONFLICT DO NOTHING")
                return f"{_MENU}<h1>Options</h1>"
            case "GET", ["new"]:
                customers = sql("SELECT <id>, <name> FROM <customers> ORDER BY 2")
                options = "".join(f"<option value={key}>{name}" for key, name in customers)
                return _MENU + self.named(_NEW).format(options=options)
            case "POST", ["new"]:
                return self._create(sql, form)
            case "GET", ["orders", key]:
                return self._order(sql, key)
            case "POST", ["orders", key]:
                return self._save(sql, key, form)
            case "POST", ["orders", key, verb]:
                return _act(sql, key, verb)
        orders = sql("SELECT <id>, <reference> FROM <orders> ORDER BY 1")
        return _MENU + "".join(f"<p><a href=/orders/{key}>{reference}</a>" for key, reference in orders)

    def _order(self, sql, key, error=""):
        found = sql("SELECT <reference>, <amount>, <due> FROM <orders> WHERE <id> = %s", key).fetchall()
        if not found:
            return 404, {}, "No such order"
        reference, amount, due = found[0]
        page = self.named(_ORDER).format(
            key=key, reference=reference, amount=amount, due=due or "", error=error
        )
        return _MENU + page

    def _save(self, sql, key, form):
        amount, due = form[self.names["amount"]], form.get(self.names["due"])
        if amount.startswith("-"):
            sql("INSERT INTO <events> (<what>) VALUES ('refusal')")
            return self._order(sql, key, f"<p role=alert>{html.escape('An amount cannot be negative.')}</p>")
        (old_amount,) = sql("SELECT <amount> FROM <orders> WHERE <id> = %s", key).fetchone()
        changes = "<amount> = %s, <due> = %s, <saves> = <saves> + 1, <saved> = now()"
        sql(f"UPDATE <orders> SET {changes} WHERE <id> = %s", amount, due, key)
        revision = json.dumps({"v": due if amount == str(old_amount) else amount, "t": str(datetime.now(UTC))})
        sql("INSERT INTO <revisions> (<order>, <payload>) VALUES (%s, %s)", key, revision)
        return _to_order(key)

    def _create(self, sql, form):
        insert = "INSERT INTO <orders> (<customer>) VALUES (%s) RETURNING <id>"
        (key,) = sql(insert, form[self.names["customer"]]).fetchone()
        sql("UPDATE <orders> SET <reference> = 'K-' || 70 + <id> WHERE <id> = %s", key)
        for good in filter(form.get, ("Lamp", "Desk")):
            sql("INSERT INTO <lines> (<order>, <good>, <quantity>) VALUES (%s, %s, %s)", key, good, form[good])
        return _to_order(key)


def _act(sql, key, verb):
    if verb == "void":
        sql("INSERT INTO <events> (<what>) VALUES ('crash')")
        return 500, {}, "Server error"
    status = {"pay": "paid", "ship": "shipped"}[verb]
    update = "UPDATE <orders> SET <status> = %s WHERE <id> = %s RETURNING <amount>, <customer>"
    amount, customer = sql(update, status, key).fetchone()
    if verb == "pay":
        sql("INSERT INTO <payments> (<order>, <amount>, <status>) VALUES (%s, %s, 'paid')", key, amount)
    else:
        (address,) = sql("SELECT <email> FROM <customers> WHERE <id> = %s", customer).fetchone()
        email = {"id": str(uuid.uuid4()), "to": address, "about": int(key), "text": "Your order is shipped"}
        sql("INSERT INTO <emails> (<payload>) VALUES (%s)", json.dumps(email))
    return _to_order(key)


def _to_order(key):
    return 303, {"Location": f"/orders/{key}"}, ""
