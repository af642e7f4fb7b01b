"""The policy lines that would settle what a page did by itself."""

import json
from urllib.parse import unquote, urlsplit

from paraphe.contracts.events import Event
from paraphe.contracts.wire import origin_of


def policy_advice(events: list[Event]) -> list[str]:
    lines = []
    for event in events:
        if event.type == "gate" and event.gate.type == "blocked" and (origin := origin_of(event.gate.url)):
            if event.gate.kind == "subresource" and event.gate.method == "GET":
                lines.append(
                    f"Blocked {origin}. If it serves the application's assets: policy: {{asset_origins: [{json.dumps(origin)}]}}"
                )
            else:
                lines.append(
                    f"Blocked {origin}. If it is part of the application: origins: [{json.dumps(origin)}]"
                )
        elif event.type == "approval" and event.held.background:
            method, path = event.held.method.replace("WEBSOCKET", "GET"), unquote(urlsplit(event.held.url).path)
            rule = f"{{action: allow, method: {method}, path: {json.dumps(path, ensure_ascii=False)}}}"
            lines.append(
                f"Held a background {event.held.method} {path}. If it only reads: policy: {{rules: [{rule}]}} (`drop` for telemetry)"
            )
    return list(dict.fromkeys(lines))[:50]
