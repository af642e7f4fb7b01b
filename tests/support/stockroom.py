"""Serves a very small application over Postgres, which stands for a user's own in the release test.

What tests/released/18fafad holds was made with this application, so its pages and its SQL must stay as they are.
"""

import secrets
from urllib.parse import parse_qsl, urlsplit

import psycopg

from support.sites import Site

PASSWORD, HEADER = "throwaway-password-31", "throwaway-header-58"
LOGIN = """<title>Stockroom</title><form method=post action=/login><label>User <input name=user></label>
<label>Password <input name=password type=password></label><button>Log in</button></form>"""
HOME = """<title>Stockroom</title><h1>Items</h1><ul>{}</ul>
<form method=post action=/export><button>Export</button></form>"""
ITEM = """<title>Stockroom</title><h1>{name}</h1><p>Shelf: {shelf}</p><form method=post action=/items/{id}>
<label>Stock <input name=stock value={stock}></label><button>Save</button></form>"""


class Stockroom(Site):
    """Also answers as an HTTP proxy would, so that a stored target can reach it under a name with no port."""

    def __init__(self, database):
        super().__init__()
        self.database = database

    def answer(self, request):
        if request.headers.get("x-key") != HEADER:
            return 403, {}, "The X-Key header is missing or wrong."
        path, form = urlsplit(request.path).path, dict(parse_qsl(request.body.decode()))
        token = request.headers.get("cookie", "").partition("stockroom=")[2].partition(";")[0]
        with psycopg.connect(self.database) as db:
            if path == "/login" and form.get("password") == PASSWORD:
                return _log_in(db, form["user"])
            if not db.execute("SELECT true FROM sessions WHERE token = %s", (token,)).fetchall():
                return LOGIN
            if path == "/export":
                return _export(db)
            if path.startswith("/items/"):
                return _item(db, int(path.removeprefix("/items/")), form)
            items = db.execute("SELECT id, name FROM items ORDER BY id")
            return HOME.format("".join(f"<li><a href=/items/{key}>{name}</a>" for key, name in items))


def _log_in(db, user):
    token = secrets.token_hex(16)
    db.execute("INSERT INTO sessions VALUES (%s, %s)", (token, user))
    return 303, {"Location": "/", "Set-Cookie": f"stockroom={token}; Path=/"}, ""


def _export(db):
    lines = [f"{name},{stock}\n" for name, stock in db.execute("SELECT name, stock FROM items ORDER BY id")]
    db.execute("INSERT INTO exports (row_count) VALUES (%s)", (len(lines),))
    headers = {"Content-Type": "text/csv", "Content-Disposition": "attachment; filename=items.csv"}
    return 200, headers, "name,stock\n" + "".join(lines)


def _item(db, key, form):
    if form:
        db.execute("UPDATE items SET stock = %s WHERE id = %s", (form["stock"], key))
        db.execute("INSERT INTO counts (item_id, stock) VALUES (%s, %s)", (key, form["stock"]))
        return 303, {"Location": f"/items/{key}"}, ""
    name, shelf, stock = db.execute("SELECT name, shelf, stock FROM items WHERE id = %s", (key,)).fetchone()
    return ITEM.format(id=key, name=name, shelf=shelf, stock=stock)
