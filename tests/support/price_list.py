"""Serves a one-page application as a target's `copies.command` would. It is run as a script."""

import os
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs

import psycopg

SCHEMA = """
    CREATE TABLE goods (name text PRIMARY KEY, price integer);
    CREATE TABLE notices (text text);
    INSERT INTO goods VALUES ('Lamp', 10)
"""
PAGE = """<!doctype html><title>Prices</title><p>{notices}</p>
<form method=post><label>Price <input name=price value={price}></label><button>Save</button></form>"""


class Pages(BaseHTTPRequestHandler):
    def do_GET(self):
        with psycopg.connect(os.environ["PARAPHE_SLOT_DATABASE"]) as db:
            query = "SELECT price, (SELECT string_agg(text, ' ') FROM notices) FROM goods"
            price, notices = db.execute(query).fetchone()
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(PAGE.format(price=price, notices=notices or "").encode())

    def do_POST(self):
        form = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
        with psycopg.connect(os.environ["PARAPHE_SLOT_DATABASE"]) as db:
            db.execute("UPDATE goods SET price = %s", form["price"])
        self.do_GET()


if __name__ == "__main__":
    ThreadingHTTPServer(("127.0.0.1", int(os.environ["PARAPHE_SLOT_PORT"])), Pages).serve_forever()
