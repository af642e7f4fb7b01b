"""Serves a list of goods that fills several pages, with names that are awkward for steps."""

import hashlib
from html import escape
from urllib.parse import parse_qsl, urlsplit

import psycopg
import yaml

from support.sites import Site

PASSWORD = "throwaway-password-83"
PAGE_SIZE = 4
NAMES = ["Anvil", "Bolt", "Lamp", "Twin", "Twin", "Lamp shade", "Crème", "Ann's saw", "Vault", "Zinc"]
SCHEMA = """
    CREATE TABLE goods (id serial PRIMARY KEY, name text, price numeric(8, 2), is_locked boolean, shelf text);
    CREATE TABLE notes (id serial PRIMARY KEY, good_id int REFERENCES goods, text varchar(20));
    CREATE TABLE markers (text text);
    CREATE TABLE logins (at timestamptz DEFAULT now())
"""
TARGET = """
    slots: [{url: "${URL}/", database: "${DATABASE}"}]
    login: {steps: [{type: Password, text: "${PASSWORD}"}, {click: Log in}]}
    ignore: {tables: [logins]}
    jobs: {wait: 0}
    marker: {seed: "INSERT INTO markers VALUES ({{ marker }})", path: /marker}
    operations:
      set_price:
        title: Set a price
        values: {good: &good {record: {table: goods, name: name}}, price: {type: number}}
        match: {method: POST, path: "/goods/{good}", fields: {price: "{price}"}}
        changes: [{update: goods, where: {id: "{good}"}, set: {price: "{price}"}}]
      add_note:
        title: Add a note
        values: {good: *good, text: {}}
        match: {method: POST, path: "/goods/{good}/notes", fields: {text: "{text}"}}
        changes: [{insert: notes, set: {good_id: "{good}", text: "{text}"}}]
"""
_LOGIN = """<form method=post action=/login><label>Password <input name=password type=password></label>
<button>Log in</button></form>"""
_SEARCH = (
    "<form><label>Look for <input name=q></label></form><label>Filter the menu <input type=search></label>"
)
_GOOD = """<h1>{name}</h1><p>Shelf {shelf}</p>
<form method=post action=/goods/{key}><button>Save</button><label>Price <input name=price value={price}></label>
<button>Save</button></form>
<form method=post action=/goods/{key}/notes><label>Note <input name=text></label><button>Add</button></form>"""


class LongList(Site):
    """Refuses to change the price of Vault. Beside its search stands a field that only looks like one.

    Without `has_addresses`, a good's link holds a token that no column has. Without `has_search`, it has no search.
    """

    def __init__(self, stack, database, folder, has_addresses=True, has_search=True):
        super().__init__()
        self.stack, self.database, self.folder = stack, database, folder
        self.has_addresses, self.has_search = has_addresses, has_search
        with psycopg.connect(database) as db:
            db.execute(SCHEMA)
            for number, name in enumerate(NAMES, 1):
                row = (name, 10 + number, f"Aisle {number}")
                db.execute("INSERT INTO goods (name, price, is_locked, shelf) VALUES (%s, %s, false, %s)", row)
        (folder / "target.yaml").write_text(yaml.safe_dump(yaml.safe_load(TARGET), sort_keys=False))

    def run(self, *arguments, **options):
        variables = {"URL": self.url, "DATABASE": self.database, "PASSWORD": PASSWORD}
        return self.stack.cli(*arguments, cwd=self.folder, **variables, **options)

    def write_suite(self, *tasks):
        suite = {"target": "target.yaml", "operator": "effects", "tasks": list(tasks)}
        (self.folder / "suite.yaml").write_text(yaml.safe_dump(suite))
        adopted = self.run("adopt", "target.yaml", "--yes")
        assert adopted.returncode == 0, adopted.stdout + adopted.stderr

    def tasks_of(self, name):
        return yaml.load((self.folder / name).read_text(), yaml.BaseLoader)["tasks"]

    def answer(self, request):
        address, form = urlsplit(request.path), dict(parse_qsl(request.body.decode()))
        with psycopg.connect(self.database) as db:
            if form.get("password") == PASSWORD:
                db.execute("INSERT INTO logins DEFAULT VALUES")
                return 303, {"Location": "/", "Set-Cookie": "list=in; Path=/"}, ""
            if "list=in" not in request.headers.get("cookie", ""):
                return _LOGIN
            if address.path == "/marker":
                return str(db.execute("SELECT text FROM markers").fetchall())
            goods = db.execute("SELECT id, name, price, shelf FROM goods ORDER BY id").fetchall()
            for key, name, price, shelf in goods:
                if form and address.path.startswith(f"/goods/{key}/notes"):
                    db.execute("INSERT INTO notes (good_id, text) VALUES (%s, %s)", (key, form["text"]))
                elif form and address.path == f"/goods/{key}":
                    if name == "Vault":
                        return 422, {}, "This price is fixed."
                    db.execute("UPDATE goods SET price = %s WHERE id = %s", (form["price"], key))
                elif address.path == self._address_of(key):
                    return _GOOD.format(key=key, name=escape(name), price=price, shelf=shelf)
        sought = dict(parse_qsl(address.query)).get("q", "")
        shown = [(key, name) for key, name, *_ in goods if sought in name][:PAGE_SIZE]
        rows = "".join(f"<tr><td><a href={self._address_of(key)}>{escape(name)}</a>" for key, name in shown)
        return f"{_SEARCH * self.has_search}<table>{rows}</table>"

    def _address_of(self, key):
        return (
            f"/goods/{key}" if self.has_addresses else f"/open/{hashlib.sha256(bytes([key])).hexdigest()[:6]}"
        )
