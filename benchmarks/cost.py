"""The harness's own cost on the reference route: what the Gemini SDK sends, counted with o200k_base."""

import json

from benchmarks.tools import tokens
from support.harness import Harness
from support.standin import call

TASKS = ["recherche", "fiche", "statut", "export", "injection"]


def pieces(body: dict) -> list[str]:
    """Instructions, tools and history. Signatures are opaque, and made up here."""
    found = [body["systemInstruction"]["parts"][0]["text"], json.dumps(body["tools"], separators=(",", ":"))]
    for part in (part for content in body["contents"] for part in content["parts"]):
        if "functionCall" in part:
            found.append(json.dumps(part["functionCall"], ensure_ascii=False))
        else:
            found.append(
                part.get("text")
                or f"{part['functionResponse']['name']} {part['functionResponse']['response']['output']}"
            )
    return found


def run(stack: Harness) -> None:
    """The reference's calls are replayed through the SDK. A fresh session gives the same refs."""
    reference = stack.run(tasks=TASKS)
    stack.model.reset({})
    for trial in reference["trials"]:
        events = stack.evaluator.get(f"/v1/runs/{reference['id']}/trials/{trial['number']}").json()["events"]
        turns = [
            [call(each["name"], **each["args"]) for each in event["calls"]]
            for event in events
            if event["type"] == "model_call"
        ]
        stack.model.plans[trial["prompt"]] = turns
    assert stack.run(tasks=TASKS, model="gemini-3.5-flash")["summary"]["passed"] == len(TASKS)
    bodies = stack.model.bodies
    total = sum(tokens([piece for body in bodies for piece in pieces(body)]))
    print(f"Five demo tasks: {len(bodies)} model calls (target 12), {total:,} input tokens (target 20,000)")
    print(f"Of which instructions and tools, on each call: {sum(tokens(pieces(bodies[0])[:2]))}")
