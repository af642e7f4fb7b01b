"""What the operator is shown of a held request."""

import uuid
from collections import defaultdict
from dataclasses import dataclass, field

from paraphe.browser.gate.fields import Pairs
from paraphe.browser.gate.proxy import Request
from paraphe.browser.secrets import Secrets
from paraphe.contracts.browser import MASK, Fields, Held, values_of
from paraphe.service.text import visible


@dataclass
class Trigger:
    """Where the latest action took place. The page supplies it, so it informs and never decides."""

    page: str | None = None
    control: str | None = None
    defaults: dict[str, list[str]] = field(default_factory=dict)


def describe(request: Request, pairs: Pairs, trigger: Trigger, secrets: Secrets, repeat: bool) -> Held:
    grouped: dict[str, list[str]] = defaultdict(list)
    for name, value in pairs:
        grouped[name].append(value)
    masked = [name for name in grouped if secrets.is_declared(name.lstrip("?"))]
    unchanged = [
        name
        for name, values in grouped.items()
        if [value.replace("\r\n", "\n") for value in values] == trigger.defaults.get(name)
    ]
    fields: Fields = {}
    for name in sorted(grouped, key=lambda name: (name in masked, name in unchanged)):
        values = [
            MASK if secrets.is_secret(name.lstrip("?")) else secrets.scrub(value) for value in grouped[name]
        ]
        fields[name] = values[0] if len(values) == 1 else values
    held = Held(
        id=uuid.uuid4().hex,
        method="WEBSOCKET" if request.header("upgrade") else request.method,
        url=secrets.scrub_url(request.url),
        fields=fields,
        control=trigger.control and secrets.scrub(trigger.control),
        page=trigger.page,
        unchanged=unchanged,
        masked=masked,
        background=not request.is_document,
        repeat=repeat,
    )
    held.description = "\n".join(visible(line) for line in _lines(held))
    return held


def _lines(held: Held) -> list[str]:
    lines = [f"{held.method} {held.url}"]
    for name, value in held.fields.items():
        shown = ", ".join(
            '"' + each.replace("\\", "\\\\").replace('"', '\\"') + '"' for each in values_of(value)
        )
        lines.append(f"  {name} = {shown}" + (" (as in the form)" if name in held.unchanged else ""))
    if held.page:
        lines.append(f"After {held.control or 'an action'} on {held.page}")
    if held.masks_more:
        lines.append("Part of this request is masked as a secret. Refuse it unless you expect one there.")
    if held.method == "WEBSOCKET":
        lines.append("Approving opens a channel whose messages are not checked.")
    if held.repeat:
        lines.append("This same request was already sent once.")
    return lines
