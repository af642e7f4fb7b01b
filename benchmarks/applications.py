"""Measures how Paraphe reads two real applications: the controls that it misses, its tokens, and stale observations.

Each application needs a running copy with sample data, and is skipped without its variables:
REDMINE_URL and REDMINE_PASSWORD (user `agent`, project `webshop`); TRYTON_URL and TRYTON_PASSWORD (user `admin`).
"""

import os
import re
import statistics
import time

from benchmarks.tools import report, tokens
from paraphe.contracts.wire import origin_of
from support.harness import Harness, Tab
from support.parity import missing_names

OBSERVATIONS = 200
REDMINE_PAGES = {
    "list": ("/projects/webshop/issues", 0.25),
    "form": ("/issues/3/edit", 0.25),
    "issue": ("/issues/3", None),
    "new issue": ("/projects/webshop/issues/new", None),
    "overview": ("/projects/webshop", None),
    "wiki editor": ("/projects/webshop/wiki/Wiki/edit", None),
    "settings": ("/projects/webshop/settings", None),
}


def measure(screen: str, tab: Tab, target: float | None = None) -> None:
    """Compares our tree with Playwright's snapshot of the same tab. If our tree has several parts, all count."""
    theirs = tab.browser.get(f"{tab.path}/observation?raw=true").json()["tree"]
    parts = [tab.tree]
    while "use more for the next" in tab.tree:
        parts.append(tab.act(more=True)["observation"]["tree"])
    if len(parts) > 1:
        tab.act(more=True)
    report(f"{screen}, tokens against Playwright", *tokens(["\n".join(parts), theirs]), target)
    missing, count = missing_names(tab)
    print(
        f"{screen}, Playwright's named controls that we lack: {len(missing)} of {count}", *missing, flush=True
    )


def redmine(stack: Harness, url: str, password: str) -> None:
    steps = [
        {"type": "Login", "role": "textbox", "text": "agent"},
        {"type": "Password Lost password", "text": password},
        {"click": "Login", "role": "button"},
    ]
    tab = Tab(stack.browser, url, [origin_of(url)], login={"steps": steps})
    for screen, (path, target) in REDMINE_PAGES.items():
        tab.act(goto=path)
        measure(f"Redmine's {screen}", tab, target)
    tab.close()


def tryton(stack: Harness, url: str, password: str) -> None:
    steps = [
        {"type": "User name", "text": "admin"},
        {"click": "Login"},
        {"type": "Password for admin", "text": password},
        {"click": "OK"},
    ]
    rules = [{"action": "read", "method": "POST"}]  # these steps only read, and the long poll stays open
    login = {"steps": steps, "expect": "Administrator"}
    tab = Tab(stack.browser, url, [origin_of(url)], login=login, policy={"rules": rules})
    measure("Tryton's menu", tab)
    tab.act(goto="#" + url.partition("#")[2] + "/model/party.party")
    measure("Tryton's list", tab, 0.25)
    tab.act(click="Alder Optics", how="double")
    measure("Tryton's form", tab)
    freshness(tab, url)
    tab.close()


def freshness(tab: Tab, url: str) -> None:
    """Counts the stale observations: those after which the page, left alone a little longer, reads differently."""
    database = url.partition("#")[2]
    round_of_steps = [
        {"click": "Next", "nth": 0},
        {"click": "Switch", "nth": 0},
        {"click": "Reload/Undo"},
        {"click": "Close"},
        {"goto": f"#{database}/model/product.template"},
        {"click": "Chisel", "how": "double"},
        {"click": "Next", "nth": 0},
        {"click": "Close"},
        {"goto": f"#{database}/model/party.party"},
        {"click": "Birch Optics", "how": "double"},
    ]
    stale, seconds = 0, []
    for n in range(OBSERVATIONS):
        start = time.perf_counter()
        result = tab.act(**round_of_steps[n % len(round_of_steps)])
        seconds.append(time.perf_counter() - start)
        assert result["outcome"] == "done", result["message"]
        first = re.sub(r"\n\[shown briefly\].*", "", tab.tree)
        time.sleep(0.4)
        stale += tab.post("actions", {"type": "wait", "seconds": 0})["observation"]["tree"] != first
    median = statistics.median(seconds)
    print(f"Tryton, stale observations: {stale} of {OBSERVATIONS} (target 0), at {median:.2f} s a step")


def run(stack: Harness) -> None:
    for name, play in (("REDMINE", redmine), ("TRYTON", tryton)):
        url, password = os.environ.get(f"{name}_URL"), os.environ.get(f"{name}_PASSWORD")
        if url and password:
            play(stack, url, password)
        else:
            print(f"{name.title()} was skipped: set {name}_URL and {name}_PASSWORD.")
