"""Compares the tokens of one observation with those of the page's text and of Playwright's snapshots."""

import runpy
from pathlib import Path

from benchmarks.tools import live_tab, mcp, report, tokens
from support.harness import Harness, Tab, bare_chromium

SHOP = runpy.run_path(str(Path(__file__).parents[1] / "examples/django-admin/run.py"))["shop"]


def compare(name: str, tab: Tab, url: str, user: str, password: str, text_target: float | None) -> None:
    with bare_chromium() as browser, mcp() as tool:
        page = browser.new_page()
        page.goto(url)
        page.fill("input:not([type=hidden])", user)
        page.fill("[type=password]", password)
        page.keyboard.press("Enter")
        page.wait_for_url(url)
        tool("navigate", url=url)
        tool("type", target="input:not([type=hidden]) >> nth=0", text=user)
        tool("type", target="[type=password]", text=password, submit=True)
        ours, text, aria, theirs = tokens(
            [tab.tree, page.inner_text("body"), page.aria_snapshot(mode="ai"), tool("snapshot")]
        )
    report(f"{name}, tokens against innerText", ours, text, text_target)
    report(f"{name}, tokens against Playwright", ours, aria, 1 / 3)
    report(f"{name}, tokens against Playwright MCP", ours, theirs)


def run(stack: Harness) -> None:
    compare(
        "/commandes",
        live_tab(stack),
        f"{stack.settings.url_of('backoffice')}/commandes",
        "camille",
        stack.settings.clerk_password(),
        1.5,
    )
    with SHOP() as shop:
        url, password = f"{shop['SHOP_URL']}shop/product/", shop["SHOP_PASSWORD"]
        steps = [
            {"type": "Username:", "text": "admin"},
            {"type": "Password:", "text": password},
            {"click": "Log in"},
        ]
        tab = Tab(stack.browser, url, [url.partition("/admin")[0]], login={"steps": steps})
        compare("Django list", tab, url, "admin", password, None)
