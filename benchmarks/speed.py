"""Measures how long an observation takes, and whether it waits for the page to finish changing."""

import random
import re
import time

from benchmarks.tools import interleaved, live_tab, mcp, report, tokens
from support.harness import Harness, Tab, bare_chromium
from support.sites import Site

LATE = {
    "link": '<a href="/slow?N">Go</a>',
    "fetch": """<button onclick="fetch('/slow?N').then(r => r.text()).then(t => this.after(t))">Go</button>""",
    "timer": """<button onclick="setTimeout(() => this.after('result ' + N), DELAY)">Go</button>""",
    "timer, then navigation": """<button onclick="setTimeout(() => location = '/slow?N', DELAY)">Go</button>""",
}


def click_and_observe(stack: Harness) -> None:
    url, tab = f"{stack.settings.url_of('backoffice')}/commandes", live_tab(stack)
    with bare_chromium() as browser, mcp("--timeout-settle", "0") as tool:
        page = browser.new_page()
        page.goto(url)
        tool("navigate", url=url)
        for field, text in (
            ("[name=identifiant]", "camille"),
            ("[type=password]", stack.settings.clerk_password()),
        ):
            page.fill(field, text)
            tool("type", target=field, text=text)
        page.click("button")
        tool("click", target="button")
        seen = {"bare": page.aria_snapshot(mode="ai"), "mcp": tool("snapshot")}

        def ref(name: str) -> str:
            return re.search(r'link "Commandes" \[ref=(\w+)\]', seen[name])[1]

        def bare() -> None:
            page.get_by_ref(ref("bare")).click()
            page.wait_for_load_state()
            seen["bare"] = page.aria_snapshot(mode="ai")

        def through_mcp() -> None:
            seen["mcp"] = tool("click", target=ref("mcp"))

        contenders = {"ours": lambda: tab.act(click="Commandes"), "bare": bare, "mcp": through_mcp}
        for how, rest in (("after a rest", 0.1), ("back to back", 0)):
            times = interleaved(contenders, 60, rest)
            report(f"Click and observation {how}, against Playwright", times["ours"], times["bare"], 0.6, " ms")
            report(
                f"Click and observation {how}, against MCP with settle 0", times["ours"], times["mcp"], 1, " ms"
            )
    report("Its characters, against Playwright", len(tab.tree), len(seen["bare"]), 0.21)
    report("Its tokens, against Playwright", *tokens([tab.tree, seen["bare"]]), 0.21)


def freshness(stack: Harness, site: Site) -> None:
    draw, stale, tab = random.Random(0), 0, Tab(stack.browser, site.url, [site.url])
    site.pages["/slow"] = lambda request: (
        time.sleep(draw.random() / 5) or f"result {request.path.partition('?')[2]}"
    )
    for n in range(200):
        site.pages["/late"] = (
            list(LATE.values())[n % len(LATE)].replace("DELAY", str(draw.randrange(200))).replace("N", str(n))
        )
        tab.act(goto="/late")
        stale += f"result {n}" not in tab.act(click="Go")["observation"]["tree"]
    print(f"Stale first observations: {stale} of 200 (target 0)")


def long_table(stack: Harness, site: Site) -> None:
    row = "<tr><td><input type=checkbox aria-label='Select R-{0}'><td><a href=/{0}>R-{0}</a>"
    row += "<td>04/11/2026<td>Client {0}<td>En attente<td>{0},50 €"
    site.pages["/long"] = "<table><tr><td><th>Référence<th>Date<th>Client<th>Statut<th>Montant" + "".join(
        map(row.format, range(1000))
    )
    tab = Tab(stack.browser, site.url, [site.url])
    with bare_chromium() as browser:
        page = browser.new_page()
        times = interleaved(
            {
                "ours": lambda: tab.act(goto="/long"),
                "bare": lambda: (page.goto(f"{site.url}/long"), page.aria_snapshot(mode="ai")),
            },
            7,
        )
    views = [tab.tree]
    while "for the next" in tab.tree:
        views.append(tab.act(more=True)["observation"]["tree"])
    rows = len(set(re.findall(r'link "R-\d+"', "".join(views))))
    print(
        f"1,000 rows: {rows} reached in {len(views)} views, the largest of {max(tokens(views))} tokens (target 4,000)"
    )
    report("1,000 rows, first view against Playwright", times["ours"], times["bare"], 1.25, " ms")


def run(stack: Harness) -> None:
    click_and_observe(stack)
    with Site() as site:
        freshness(stack, site)
        long_table(stack, site)
