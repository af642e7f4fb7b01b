"""Finds which fields a write changes, compared with what the page first showed."""

from dataclasses import dataclass, field

from paraphe.browser.gate.form_memory import Entry, FormMemory
from paraphe.browser.gate.page_view import PageView, Values
from paraphe.contracts.browser import FieldChange


@dataclass
class Trigger:
    """Describes the latest action and the page on which it took place.

    The page supplies these facts. So they help to describe a write, and the policy's ruling never depends on
    them.
    """

    page: str | None = None
    control: str | None = None
    view: PageView = field(default_factory=PageView)
    form: FormMemory | None = None
    entries: list[Entry] = field(default_factory=list)
    hidden: set[tuple[str, str]] = field(default_factory=set)
    """These are the names and the values of the page's hidden fields and <meta> tags, as they were first seen."""
    is_entry: bool = False
    """It is true if the action types, chooses or ticks. A page that it loads may then be the same form, redrawn."""


def unchanged_in(sent: Values, trigger: Trigger) -> list[str]:
    """Returns the names of the sent fields that still hold what the form came with.

    A value must agree both with the form's markup and with what the gate first saw. So a page that rewrites its
    markup can shorten this list, but cannot lengthen it.
    """
    form, defaults = trigger.form, trigger.view.defaults
    if form is None:
        return []
    as_in_markup = [name for name, values in sent.items() if values == defaults.get(name)]
    of_fields = trigger.view.without_submitter(sent)
    # The submit button is among the markup's defaults, but is not a field of the form, so it has no first value.
    return [
        name
        for name in as_in_markup
        if name not in form.first or _is_as_first_seen(form, name, of_fields[name])
    ]


def changes_in(sent: Values, trigger: Trigger) -> list[FieldChange]:
    """Returns the changes that a request makes: first to the form's fields, then by the agent's other entries."""
    form, sent = trigger.form, trigger.view.without_submitter(sent)
    names: list[str] = []
    changes = []
    if form:
        names = form.fields_in(sent)
        changed = [name for name in names if not _is_as_first_seen(form, name, sent.get(name, []))]
        changes = [_change_of_field(form, name, sent.get(name, [])) for name in changed]
    others = {name: values for name, values in sent.items() if name not in names}
    for entry in trigger.entries:
        if entry.name not in names and (change := _change_of_entry(entry, others, trigger)):
            changes.append(change)
    return changes


def _is_as_first_seen(form: FormMemory, name: str, values: list[str]) -> bool:
    """Returns whether a field is sent with its first value, and no earlier write may have stored another."""
    return values == form.first[name].values == form.stored_values(name)


def _change_of_field(form: FormMemory, name: str, values: list[str]) -> FieldChange:
    first = form.first[name]
    latest = form.latest.get(name, first)
    seen = latest.model_copy(update={"words": latest.words | first.words})
    before = [] if form.is_outdated else form.before(name, values)
    return FieldChange(
        name=name,
        label=first.label or latest.label or name,
        before="" if form.is_outdated else seen.in_words(before),
        after=seen.in_words(values),
        raw_before=before,
        raw_after=values,
        is_before_known=not form.is_outdated,
    )


def _change_of_entry(entry: Entry, sent: Values, trigger: Trigger) -> FieldChange | None:
    """Returns the change made by an entry that is in no form, or is sent under another name, as is usual in JSON.

    Returns None if the entry has nothing to do with this request.
    """
    name = entry.find_request_field(sent)
    before = entry.field.in_words(entry.field.values)
    is_unsaved_change = not entry.is_written and entry.after != before and not _is_in_other_form(entry, trigger)
    if entry.url != trigger.view.url and (entry.is_written or name is None or entry.value not in sent[name]):
        return None  # The value was entered for another record.
    if name is None and not is_unsaved_change:
        return None
    return FieldChange(
        name=name or "",
        label=entry.field.label or entry.name or name or "?",
        before=before,
        after=entry.after,
        raw_before=entry.field.values,
        raw_after=sent[name] if name else [],
    )


def _is_in_other_form(entry: Entry, trigger: Trigger) -> bool:
    """Returns whether an entry belongs to another form of the page than the one that is being sent."""
    return any(entry.name in form.fields for form in trigger.view.forms if form.key != trigger.view.form)
