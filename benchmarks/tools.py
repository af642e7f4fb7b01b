"""Holds what the benchmarks share: Playwright MCP to compare with, a tokenizer, and timing in turns."""

import itertools
import json
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from paraphe.browser import chromium
from support.harness import Harness, Tab

PACKAGES = Path(__file__).parents[1] / ".venv" / "peers"


@cache
def packages() -> Path:
    """Installs Playwright MCP and the tokenizer from npm, and returns their folder."""
    PACKAGES.mkdir(exist_ok=True)
    subprocess.run(
        ["npm", "install", "--silent", "--prefix", PACKAGES, "@playwright/mcp@0.0.86", "gpt-tokenizer@4.1.2"],
        check=True,
    )
    return PACKAGES


def tokens(texts: list[str]) -> list[int]:
    """Returns the number of tokens of each text, in the encoding o200k_base."""
    code = """
        const { encode } = require("gpt-tokenizer/encoding/o200k_base");
        console.log(JSON.stringify(JSON.parse(fs.readFileSync(0)).map((text) => encode(text).length)));
    """
    return json.loads(
        subprocess.check_output(["node", "-e", code], input=json.dumps(texts), text=True, cwd=packages())
    )


def interleaved(contenders: dict[str, Callable[[], object]], rounds: int, rest: float = 0) -> dict[str, float]:
    """Runs the contenders in turns, and returns each one's median time in milliseconds.

    A first round warms them up, and is not counted. A `rest` of some seconds before each turn lets the browser
    of the previous one finish drawing, so that no contender pays for another's work.
    """
    times: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(rounds + 1):
        for name, work in contenders.items():
            time.sleep(rest)
            start = time.perf_counter()
            work()
            times[name].append(1000 * (time.perf_counter() - start))
    return {name: statistics.median(values[1:]) for name, values in times.items()}


def report(measure: str, ours: float, theirs: float, target: float | None = None, unit: str = "") -> None:
    """Prints two measures and their ratio. `target` is the highest ratio that is good enough."""
    verdict = (
        "" if target is None else f" (target {target:.2f}: {'met' if ours <= target * theirs else 'MISSED'})"
    )
    print(f"{measure}: {ours:,.1f}{unit} / {theirs:,.1f}{unit} = {ours / theirs:.2f}{verdict}", flush=True)


def live_tab(stack: Harness) -> Tab:
    """Opens a session that is logged in to the live back office."""
    live = json.loads(stack.settings.secret_file("agent", "live.json").read_bytes())
    return Tab(stack.browser, live["start_url"], live["allowed_origins"], login=live["login"])


@contextmanager
def mcp(*options: str) -> Iterator[Callable[..., str]]:
    """Starts Playwright MCP on the Chromium that Paraphe uses, and yields a function that calls one of its tools."""
    command = [packages() / "node_modules/.bin/playwright-mcp", "--headless", "--isolated", "--no-sandbox"]
    config = PACKAGES / "config.json"
    config.write_text(json.dumps({"browser": {"launchOptions": {"args": chromium.NO_GPU}}}))
    command += ["--executable-path", str(chromium.find()), "--config", config, *options]
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, cwd=folder
        ) as server,
    ):
        ids = itertools.count(1)

        def request(method: str, **parameters: Any) -> Any:
            print(
                json.dumps({"jsonrpc": "2.0", "id": next(ids), "method": method, "params": parameters}),
                file=server.stdin,
                flush=True,
            )
            return next(reply["result"] for reply in map(json.loads, server.stdout) if "result" in reply)

        def call(tool: str, **arguments: Any) -> str:
            result = request("tools/call", name=f"browser_{tool}", arguments=arguments)
            text = result["content"][0]["text"]
            assert not result.get("isError"), text
            # It writes an action's snapshot to a file, and answers with a link to it.
            return text + "".join(path.read_text() for path in Path(folder).rglob("*.yml") if path.name in text)

        request(
            "initialize",
            protocolVersion="2025-06-18",
            capabilities={},
            clientInfo={"name": "bench", "version": "1"},
        )
        yield call
        server.terminate()
