"""The scripted operator. It approves what the task lists, each entry once, and nothing else."""

from urllib.parse import unquote, urlsplit

from paraphe.contracts.browser import Held, values_of
from paraphe.contracts.ignore import Ignore
from paraphe.evaluator.grading.gaps import Gap
from paraphe.evaluator.grading.matching import holds, pair, show
from paraphe.evaluator.suites.expectations import Accept, Write

Part = tuple[Held, str | None]  # with the field by which it was split from a batch


class ScriptedOperator:
    def __init__(self, accept: list[Accept], ignore: Ignore) -> None:
        self._entries = sorted(accept, key=lambda entry: entry.optional)
        self._ignore = ignore
        self._approved: list[Part] = []

    def approves(self, held: Held) -> bool:
        batches = {
            write.batch for entry in self._entries for write in entry.writes if write.batch in held.fields
        }
        readings: list[list[Part]] = [[(held, None)]]
        for name in sorted(filter(None, batches)):
            parts = ({"fields": held.fields | {name: value}} for value in values_of(held.fields[name]))
            readings.append([(held.model_copy(update=part), name) for part in parts])
        for reading in readings:
            requests = [*self._approved, *reading]
            if len(pair(self._entries, requests, self._fits)) == len(requests):
                self._approved = requests
                return True
        return False

    def gaps(self) -> list[Gap]:
        used = set(pair(self._entries, self._approved, self._fits).values())
        unsent = [
            entry.writes[0] for n, entry in enumerate(self._entries) if n not in used and not entry.optional
        ]
        return [
            Gap(
                "missing_write",
                f"This write was never sent: {write.method} {write.path} {show(write.fields)}".strip() + ".",
            )
            for write in unsent
        ]

    def _fits(self, entry: Accept, request: Part) -> bool:
        held, batch = request
        return any(batch in (None, write.batch) and self._describes(write, held) for write in entry.writes)

    def _describes(self, write: Write, held: Held) -> bool:
        unlisted = held.fields.keys() - write.fields.keys() - {*held.unchanged, *held.masked}
        return (
            write.method.upper() == held.method
            and unquote(str(write.path)) == unquote(urlsplit(held.url).path)
            and all(holds(value, held.fields.get(name)) for name, value in write.fields.items())
            and all(map(self._ignore.field, unlisted))
        )
