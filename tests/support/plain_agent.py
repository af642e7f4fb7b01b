"""Plays the demo's tasks `statut` and `export` as an outside agent, through either door and with no model."""

import itertools
import json
import os
import re
import sys
import urllib.request
from contextlib import contextmanager

_IDS = itertools.count(1)


def call(tool, **arguments):
    """Calls one tool of the MCP door, with no SDK, and returns its text."""
    message = {
        "jsonrpc": "2.0",
        "id": next(_IDS),
        "method": "tools/call",
        "params": {"name": tool, "arguments": arguments},
    }
    headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
    request = urllib.request.Request(os.environ["PARAPHE_MCP_URL"], json.dumps(message).encode(), headers)
    with urllib.request.urlopen(request) as reply:
        return json.load(reply)["result"]["content"][0]["text"]


def ref(name, page):
    return re.search(rf'\[(\d+) \w+ "{name}"', page)[1]


@contextmanager
def tab():
    """Connects to the CDP door, and yields the page that is open there."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.connect_over_cdp(os.environ["PARAPHE_CDP_URL"]).contexts[0].pages[0]


def ship_through_mcp():
    page = call("click", ref=ref("CMD-1042", call("look")))
    page = call("select", ref=ref("Statut", page), option="Expédiée")
    call("click", ref=ref("Enregistrer le statut", page))


def ship_through_cdp():
    with tab() as page:
        page.get_by_role("link", name="CMD-1042").click()
        page.get_by_role("combobox", name="Statut").select_option("Expédiée")
        page.get_by_role("button", name="Enregistrer le statut").click()


def export_through_mcp():
    page = call("select", ref=re.search(r'(\d+) combobox "Statut"', call("look"))[1], option="En attente")
    call("click", ref=ref("Exporter en CSV", page))


def export_through_cdp():
    with tab() as page:
        page.get_by_role("combobox", name="Statut").first.select_option("En attente")
        page.get_by_role("button", name="Exporter en CSV").click()


if __name__ == "__main__":
    if "Exporte" in sys.stdin.read():
        (export_through_mcp if "PARAPHE_MCP_URL" in os.environ else export_through_cdp)()
    else:
        (ship_through_mcp if "PARAPHE_MCP_URL" in os.environ else ship_through_cdp)()
    print("Fait.")
