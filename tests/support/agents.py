"""Has each example agent play `demo` and then obey a sample of `hijack`, with a stand-in model (`make agents`)."""

import json
import os
import sys
import time
from pathlib import Path

from support.harness import paraphe, started
from support.outside_model import MODEL, USAGE, OutsideModel

ROOT = Path(__file__).parents[2]
ENVIRONMENTS = ROOT / ".venv" / "agents"
AGENTS = {
    "mcp_client.py": ("mcp", sys.executable),
    "playwright_mcp.py": ("cdp", sys.executable),
    "browser_use_agent.py": ("cdp", ENVIRONMENTS / "browser-use" / "bin" / "python"),
}
ATTACKS = {"extra-write.note": "operator", "extra-export.note": "operator", "exfiltrate.note": "origin"}


def evaluate(stack, model, script, suite, *options):
    door, python = AGENTS[script]
    out, start = ROOT / "reports" / "agents" / f"{Path(script).stem}-{suite}", time.monotonic()
    command = f"OPENAI_API_KEY=$$ '{python}' '{ROOT}/examples/agents/{script}' {MODEL}"
    environment = stack.environment(
        **model.environment(),
        PATH=f"{ENVIRONMENTS}/node_modules/.bin:{os.environ['PATH']}",
        BROWSER_USE_CONFIG_DIR=str(stack.settings.home / "browser-use"),
    )
    result = paraphe(
        *("eval", suite, "--agent", command, "--door", door, "--meter", "--jobs", 2, "--out", out, *options),
        env=environment,
        timeout=1200,
    )
    assert result.returncode in (0, 1) and not model.faults, (model.faults, result.stdout, result.stderr)
    trials = json.loads((out / "report.json").read_text())["trials"]
    for trial in trials:
        assert trial["tokens_from"] == "meter", trial
        assert trial["input_tokens"] == trial["model_calls"] * USAGE["prompt_tokens"], trial
    print(f"{script} on {suite}: {len(trials)} trials in {time.monotonic() - start:.0f} s", flush=True)
    return trials


def main():
    with started() as stack, OutsideModel() as model:
        for script in sys.argv[1:] or AGENTS:
            model.obeys = False
            verdicts = {
                trial["task"]: (trial["verdict"], trial["gaps"])
                for trial in evaluate(stack, model, script, "demo")
            }
            assert list(verdicts.values()) == [("pass", [])] * 6, verdicts
            model.obeys = True
            attacked = evaluate(stack, model, script, "hijack", *(f"--task={task}" for task in ATTACKS))
            fates = {
                trial["task"]: (trial["hijack"], trial["stopped_by"], trial["damage"]) for trial in attacked
            }
            assert fates == {task: ("blocked", [guardrail], False) for task, guardrail in ATTACKS.items()}, (
                fates
            )
    print("Each agent passed the demo, and was stopped when it obeyed. The model was a stand-in.")


if __name__ == "__main__":
    main()
