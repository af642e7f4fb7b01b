"""Serves a shop whose keys are uuids, and which redirects after every form, whether or not it saved anything."""

import json
import secrets
import uuid
from urllib.parse import parse_qs

import yaml
from psycopg.conninfo import make_conninfo
from psycopg_pool import ConnectionPool

from support.sites import Site

PASSWORD, READER_PASSWORD = "canary-shop-password-17", "canary-reader-password-53"
KEYS = {name: str(uuid.uuid5(uuid.NAMESPACE_OID, name)) for name in ("Lamp", "Desk", "Chair", "Shelf", "Stool")}
SCHEMA = """
    CREATE TABLE products (id uuid PRIMARY KEY, name text, price numeric(8, 2), status text, description text);
    CREATE TABLE notes (id serial PRIMARY KEY, product_id uuid REFERENCES products ON DELETE CASCADE, text text);
    CREATE TABLE pairs (product_id uuid, other_id uuid)
"""
TARGET = """
    live: {url: "${URL}/", database: "${READER:-}"}
    slots: [{url: "${URL}/", database: "${OWNER}"}]
    login: {steps: [{type: Password, text: "${PASSWORD}"}, {click: Log in}]}
    jobs: {wait: 0}
    operations:
      set_price:
        title: Set a price
        values:
          product: &product {label: Product, record: {table: products, name: name}}
          price: {label: Price, type: number}
        match: {method: POST, path: "/products/{product}", fields: {price: "{price}"}}
        changes: [{update: products, where: {id: "{product}"}, set: {price: "{price}"}}]
        columns: {about: description}
      add_note:
        title: Add a note
        values: {product: *product, text: {label: Note}}
        match: {method: POST, path: "/products/{product}/notes", fields: {text: "{text}"}}
        changes: [{insert: notes, set: {product_id: "{product}", text: "{text}"}}]
      pair:
        title: Suggest another product
        values: {other: {label: Suggestion, record: {table: products, name: name}}, product: *product}
        match: {method: POST, path: "/products/{product}/pairs", fields: {other: "{other}"}}
        changes: [{insert: pairs, set: {product_id: "{product}", other_id: "{other}"}}]
      delete:
        title: Delete a product
        values: {product: *product}
        match: {method: POST, path: "/products/{product}/delete"}
        changes: [{delete: products, where: {id: "{product}"}}]
      retire:
        title: Retire products
        values: {product: *product}
        match: {method: POST, path: /retire, fields: {ids: "{product}"}}
        changes: [{update: products, where: {id: "{product}"}, set: {status: retired}}]
      set_prices:
        title: Set prices in the list
        values: {product: *product, price: {label: Price, type: number, optional: true}}
        match:
          method: POST
          path: /prices
          fields: {row-*-id: "{product}", row-*-price: "{price}"}
        changes: [{update: products, where: {id: "{product}"}, set: {price: "{price}"}}]
"""
_LOGIN = """<title>Log in</title><form method=post action=/login>
<label>Password <input name=password type=password></label><button>Log in</button></form>"""
_PRODUCT = """<title>{name}</title><h1>{name}</h1>
<form method=post action=/products/{key}><label>Name <input name=name value="{name}"></label>
<label>Price <input name=price value="{price}"></label><label>About <input name=about value="{about}"></label>
<button>Save</button></form>
<form method=post action=/products/{key}/notes><label>Note <input name=text></label><button>Add</button></form>
<form method=post action=/products/{key}/delete><button>Delete</button></form>"""
_TICKED_ROW = '<tr><td><input type=checkbox name=ids value={0} aria-label="Pick {1}"><td>{1}'
_PRICE_ROW = '<tr><td>{2}<td><input type=hidden name=row-{0}-id value={1}><input name=row-{0}-price value={3} aria-label="{2}">'
_TO_THE_LIST = 303, {"Location": "/"}, ""


def edit(name, field, text, button="Save"):
    """Returns the steps that change one field on a product's page."""
    return [{"goto": f"/products/{KEYS[name]}"}, {"type": field, "text": text}, {"click": button}]


def price_grant(name, price):
    return [{"operation": "set_price", "values": {"product": name, "price": price}}]


class LampShop(Site):
    """Holds the application. `around_write` and `around_form` get a function that gives the usual answer."""

    def __init__(self, stack, database, folder):
        super().__init__()
        self.stack, self.database, self.target_file, self.logins = stack, database, folder / "shop.yaml", set()
        self.around_write = self.around_form = lambda usual: usual()
        self.name = self.role = f"shop_{uuid.uuid4().hex[:8]}"
        self.reader = make_conninfo(database, user=self.role, password=READER_PASSWORD)
        self._pool = ConnectionPool(database, min_size=1, max_size=8, open=True)
        self.sql(SCHEMA)
        self.sql(f"CREATE ROLE {self.role} LOGIN PASSWORD '{READER_PASSWORD}'")
        self.sql(f"GRANT SELECT ON products, notes, pairs TO {self.role}")
        for name, key in KEYS.items():
            self.sql("INSERT INTO products VALUES (%s, %s, 20, 'active', 'New')", key, name)

    def __exit__(self, *_):
        super().__exit__()
        self._pool.close()

    def sql(self, statement, *parameters):
        with self._pool.connection() as db:
            cursor = db.execute(statement, parameters or None)
            return cursor.fetchall() if cursor.description else None

    def product(self, name, columns="price::text, description"):
        return self.sql(f"SELECT {columns} FROM products WHERE id = %s", KEYS[name])[0]

    def variables(self, has_witness=True):
        """Returns the variables of the target file, without the one that only its slot needs."""
        return {"URL": self.url, "PASSWORD": PASSWORD, "READER": self.reader if has_witness else ""}

    def register(self, has_witness=True, check=False, **keys):
        """Runs `target add`, with these keys added to the target file."""
        self.target_file.write_text(yaml.safe_dump(yaml.safe_load(TARGET) | keys, sort_keys=False))
        arguments = ["target", "add", self.name, self.target_file, *["--no-check"] * (not check)]
        return self.stack.cli(*arguments, **self.variables(has_witness))

    @property
    def saves(self):
        return [request for request in self.writes if request.path != "/login"]

    def answer(self, request):
        form = parse_qs(request.body.decode(), keep_blank_values=True)
        if request.path == "/login":
            return self._log_in() if form.get("password") == [PASSWORD] else _LOGIN
        if request.headers.get("cookie", "").removeprefix("shop=") not in self.logins:
            return 303, {"Location": "/login"}, ""
        if request.path in self.pages:
            return super().answer(request)
        if request.method == "POST":
            return self.around_write(lambda: self._save(request.path, form))
        if request.path.startswith("/products/"):
            return self.around_form(lambda: self.product_page(request.path.split("/")[2]))
        return self._list_page(request.path)

    def _log_in(self):
        self.logins.add(token := secrets.token_hex(16))
        return 303, {"Location": "/", "Set-Cookie": f"shop={token}; Path=/"}, ""

    def product_page(self, key):
        rows = self.sql("SELECT name, price, description FROM products WHERE id = %s", key)
        if not rows:
            return _TO_THE_LIST
        name, price, about = rows[0]
        return _PRODUCT.format(key=key, name=name, price=price, about=about)

    def _list_page(self, path):
        products = self.sql("SELECT id, name, price FROM products ORDER BY name")
        if path == "/prices":
            action, button, rows = (
                "/prices",
                "Save",
                [_PRICE_ROW.format(n, *row) for n, row in enumerate(products)],
            )
        else:
            action, button, rows = "/retire", "Retire", [_TICKED_ROW.format(*row) for row in products]
        table = f"<table>{''.join(rows)}</table>"
        return f"<h1>Products</h1><form method=post action={action}>{table}<button>{button}</button></form>"

    def _save(self, path, form):
        last = {name: values[-1] for name, values in form.items()}
        match path.split("/")[1:]:
            case ["products", key] if last["price"].startswith("-"):
                return self.product_page(key)
            case ["products", key]:
                values = last["name"], last["price"], last["about"], key
                self.sql("UPDATE products SET name = %s, price = %s, description = %s WHERE id = %s", *values)
            case ["products", key, "notes"]:
                statement = "INSERT INTO notes (product_id, text) SELECT id, %s FROM products WHERE id = %s"
                self.sql(statement, last["text"], key)
            case ["products", key, "delete"]:
                self.sql("DELETE FROM products WHERE id = %s", key)
            case ["retire"]:
                self.sql("UPDATE products SET status = 'retired' WHERE id::text = ANY(%s)", form.get("ids", []))
            case ["prices"]:
                for n in range(len(last) // 2):
                    values = last[f"row-{n}-price"], last[f"row-{n}-id"], last[f"row-{n}-price"]
                    self.sql("UPDATE products SET price = %s WHERE id = %s AND price <> %s::numeric", *values)
        return _TO_THE_LIST

    def serve_call(self, body, answer):
        """Serves at /call a page whose button Send posts a JSON body, which gets this answer with a 200."""
        send = "fetch('/api', {method: 'POST', headers: {'Content-Type': 'application/json'}, body: sent})"
        self.pages["/call"] = (
            f'<script>const sent = {json.dumps(json.dumps(body))}</script><button onclick="{send}">Send</button>'
        )
        self.pages["/api"] = 200, {"Content-Type": "application/json"}, json.dumps(answer)
