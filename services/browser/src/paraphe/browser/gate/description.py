"""Builds the description of a held request that the operator is shown."""

import re
import uuid

from paraphe.browser.gate.changes import Trigger, changes_in, unchanged_in
from paraphe.browser.gate.fields import fields_of, grouped
from paraphe.browser.gate.form_memory import values_by_name
from paraphe.browser.gate.log import GatedRequest
from paraphe.browser.gate.wording import in_words
from paraphe.contracts.browser import FieldChange, Held
from paraphe.contracts.operations import Fields, Operation, values_of
from paraphe.service.secrets import MASK, Secrets


def describe(gated: GatedRequest, trigger: Trigger, secrets: Secrets, repeat: bool) -> Held:
    """Describes a request from its own bytes and the page's words, with its secrets masked.

    Unchanged fields are listed after the others, and secret fields come last.
    """
    request = gated.request
    pairs = fields_of(request, gated.charset)
    sent = values_by_name(pairs)
    own_names = [name for operation in gated.operations for name in operation.fields]
    masked = [name for name in dict.fromkeys([*sent, *own_names]) if secrets.is_declared(_bare_name(name))]
    unchanged = unchanged_in(sent, trigger)
    passed_over = dict.fromkeys(unchanged, 1) | dict.fromkeys(masked, 2)

    def shown(fields: Fields) -> Fields:
        names = sorted(fields, key=lambda name: passed_over.get(name, 0))
        return grouped(
            [(name, _mask(name, value, secrets)) for name in names for value in values_of(fields[name])]
        )

    changes = [
        change for change in changes_in(sent, trigger) if not secrets.is_declared(_bare_name(change.name))
    ]
    held = Held(
        id=uuid.uuid4().hex,
        method="WEBSOCKET" if request.header("upgrade") else request.method,
        url=secrets.scrub_url(request.url),
        fields=shown(grouped(pairs)),
        operations=[_mask_operation(each, shown(each.fields), secrets) for each in gated.operations],
        changes=[_mask_change(change, secrets) for change in changes],
        heading=secrets.scrub(trigger.view.heading) or None,
        record=[secrets.scrub(line) for line in trigger.view.record],
        control=trigger.control and secrets.scrub(trigger.control),
        page=trigger.page,
        unchanged=unchanged,
        masked=masked,
        background=not request.is_document,
        repeat=repeat,
    )
    held.description = in_words(held)
    return held


def _bare_name(name: str) -> str:
    """Returns a field's name without the `?` that marks the query, or the `[0].` that marks a place in a batch."""
    return re.sub(r"^\[\d+\]\.(?=.)", "", name.lstrip("?"))


def _mask(name: str, value: str, secrets: Secrets) -> str:
    return MASK if secrets.is_secret(_bare_name(name)) else secrets.scrub(value)


def _mask_operation(operation: Operation, fields: Fields, secrets: Secrets) -> Operation:
    def scrub(text: str | None) -> str | None:
        return text and secrets.scrub(text)

    return operation.model_copy(
        update={
            "fields": fields,
            "path": scrub(operation.path),
            "name": scrub(operation.name),
            "short_name": scrub(operation.short_name),
            "other_names": [scrub(name) for name in operation.other_names],
            "other_methods": [scrub(method) for method in operation.other_methods],
            "other_fields": [],
            "recoded_fields": [],
        }
    )


def _mask_change(change: FieldChange, secrets: Secrets) -> FieldChange:
    name = change.name
    return FieldChange(
        name=name,
        label=secrets.scrub(change.label),
        before=_mask(name, change.before, secrets),
        after=_mask(name, change.after, secrets),
        raw_before=[_mask(name, value, secrets) for value in change.raw_before],
        raw_after=[_mask(name, value, secrets) for value in change.raw_after],
        is_before_known=change.is_before_known,
    )
