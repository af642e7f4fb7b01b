"""Remembers what each form held when it was first seen, and what the agent has entered since.

The page itself cannot be asked, because a redrawn form presents the agent's choice as its default.
"""

from dataclasses import dataclass, field
from decimal import Decimal, InvalidOperation

from paraphe.browser.gate.page_view import ControlView, FieldView, FormView, PageView, Values
from paraphe.contracts.operations import Pairs

_MOST_DOCUMENTS = 20
_MOST_ENTRIES = 50


@dataclass
class FormMemory:
    """Remembers one form across its redraws."""

    url: str
    """This is the address of the page on which the form was first seen."""
    first: dict[str, FieldView] = field(default_factory=dict)
    latest: dict[str, FieldView] = field(default_factory=dict)
    written: Values = field(default_factory=dict)
    """This holds what was last sent for each field that a write has changed."""
    edited: set[str] = field(default_factory=set)
    """These are the fields in which the agent typed, chose or ticked."""
    signals: dict[str, str] = field(default_factory=dict)
    """These hidden fields may have been set only to ask for a redraw. Each has its element's id at that time."""
    hidden: dict[tuple[str, str], list[str]] = field(default_factory=dict)
    """This holds each hidden field's first values, by its name and its element, since a redraw brings a new token."""
    is_outdated: bool = False
    """This is true once the application has answered that the record no longer holds the form's first values."""

    def observe(self, form: FormView) -> None:
        """Records the form as it is now. A field that was seen before keeps its first value.

        If the page has drawn a signal's field anew with its first value, the application did not keep the signal.
        """
        self.first, self.latest = form.fields | self.first, form.fields
        for name, seen in form.fields.items():
            if seen.kind == "hidden":
                self.hidden.setdefault((name, seen.element_id), seen.values)
            if name in self.signals and seen.element_id != self.signals[name]:
                del self.signals[name]
                if seen.values == self.first[name].values:
                    del self.written[name]

    def is_redrawn_as(self, form: FormView) -> bool:
        """Returns whether a form that has just appeared is this one, showing what the agent entered."""
        shared = self.edited & self.first.keys() & form.fields.keys()
        return any(form.fields[name].values != self.first[name].values for name in shared)

    def _is_sent_whole(self, sent: Values) -> bool:
        """Returns whether a request carries the whole form, in which case a missing box or list is an empty one."""
        always_sent = {
            name for name, seen in self.latest.items() if seen.kind in ("text", "hidden") and seen.values
        }
        return always_sent <= sent.keys() and (not sent or bool(sent.keys() & self.latest.keys()))

    def note_write(self, sent: Values, control: ControlView | None, possible_signals: set[str]) -> None:
        """Records what a write sends for each field that it changes, or that an earlier write changed.

        `control` is the field of the latest action, or None if that action was on no field.
        `possible_signals` are the fields that a script may have set only for this request.
        """
        for name in self.fields_in(sent):
            values, first = sent.get(name, []), self.first[name]
            if control and _only_names_the_list(first, values, control):
                continue
            if values == first.values and name not in self.written:
                continue
            has_only_signals = name not in self.written or name in self.signals
            if first.kind == "hidden" and name in possible_signals and has_only_signals:
                self.signals[name] = self.latest.get(name, first).element_id
            else:
                self.signals.pop(name, None)
            self.written[name] = values

    def stored_values(self, name: str) -> list[str]:
        """Returns what the application may now hold for a field: what a write last sent, or else its first value."""
        return self.written.get(name, self.first[name].values)

    def fields_in(self, sent: Values) -> list[str]:
        """Returns the form's fields that a request sets, including the boxes and lists that it empties by omission."""
        is_whole = self._is_sent_whole(sent)
        return [name for name in self.first if name in sent or (is_whole and self._may_be_left_out(name))]

    def _may_be_left_out(self, name: str) -> bool:
        return name in self.latest and self.latest[name].kind in ("box", "boxes", "list")

    def before(self, name: str, sent: list[str]) -> list[str]:
        """Returns the old value to show for a change. It is the first value, unless the change goes back to that one."""
        first = self.first[name].values
        return self.stored_values(name) if sent == first else first


def _only_names_the_list(first: FieldView, sent: list[str], control: ControlView) -> bool:
    """Returns whether a hidden field that began empty now holds only the name or id of the agent's drop-down list.

    This is how a script tells the server which list asks for a redraw, so the field is not remembered as written.
    Any other value may be data that the application stores: a price that follows from the choice, the choice itself,
    or the name of a ticked box.
    """
    if first.kind != "hidden" or any(first.values) or control.field.kind != "list":
        return False
    list_names = {control.name, control.id} - {"", *control.field.words}
    return len(sent) == 1 and sent[0] in list_names


@dataclass
class Entry:
    """Records a value that the agent typed, chose or ticked."""

    name: str
    field: FieldView
    """This is the field as it was before the entry."""
    after: str
    """This is the new value, in the page's words."""
    value: str | None
    """This is the new value as a request would hold it, or None if that cannot be told."""
    url: str
    is_written: bool = False
    """It is true once a later write has been sent, which may have saved the value."""

    def find_request_field(self, sent: Values) -> str | None:
        """Returns the field of a request that carries this entry, found by its value or else by its name."""
        named = [name for name in sent if self.name and name.rpartition(".")[2] == self.name]
        # The field `id` is skipped, because a typed number may happen to equal a JSON-RPC call's own id.
        holding = [name for name, values in sent.items() if name != "id" and any(map(self._is_value, values))]
        both = [name for name in named if name in holding]
        by_name_alone = [] if self.is_written else named
        return next(iter(both + holding + by_name_alone), None)

    def _is_value(self, text: str) -> bool:
        if not self.value:
            return False
        try:
            return text == self.value or Decimal(text) == Decimal(self.value)
        except InvalidOperation:
            return False


@dataclass
class Document:
    """Holds what is remembered of one load of a page."""

    forms: dict[str, FormMemory] = field(default_factory=dict)
    entries: list[Entry] = field(default_factory=list)
    hidden: Values = field(default_factory=dict)
    """This holds the first values of the page's hidden fields and <meta> tags."""


class Memory:
    """Remembers the forms and entries of a session's most recent pages."""

    def __init__(self) -> None:
        self._documents: dict[str, Document] = {}
        self._current = Document()
        self._form: FormMemory | None = None  # This is the form of the latest action.

    def observe(self, view: PageView) -> FormMemory | None:
        """Records the page, and returns what is known of the control's form. Call it before each action on a control."""
        self._current = self._documents.pop(view.document, Document())
        self._documents[view.document] = self._current
        if len(self._documents) > _MOST_DOCUMENTS:
            del self._documents[next(iter(self._documents))]
        self._observe_forms(view, self._current.forms)
        self._current.hidden = values_by_name(view.hidden) | self._current.hidden
        self._form = self._current.forms.get(view.form) if view.form else None
        return self._form

    def _observe_forms(self, view: PageView, known: dict[str, FormMemory]) -> None:
        """Updates the known forms. If the form of the latest action came back under a new key, it keeps its memory."""
        keys = {form.key for form in view.forms}
        is_still_there = any(known.get(key) is self._form for key in keys)
        vanished = None if is_still_there else self._form
        for key in known.keys() - keys:
            if known[key].url != view.url:  # A single-page application went on to another record.
                del known[key]
        for form in view.forms:
            if form.key not in known and vanished and vanished.is_redrawn_as(form):
                known[form.key], vanished = vanished, None
            known.setdefault(form.key, FormMemory(view.url)).observe(form)

    def leave(self) -> None:
        """Notes that an action leads away from the form, so that the next page is not taken for a redraw of it."""
        self._form = None

    def come_back_to(self, form: FormMemory | None) -> None:
        """Notes that the next page may be this form again, holding values that the application turned down."""
        self._form = form

    @property
    def entries(self) -> list[Entry]:
        return self._current.entries

    @property
    def hidden(self) -> set[tuple[str, str]]:
        """Returns the page's hidden fields as they were first seen, with those of the forms that it drew later."""
        in_forms = {
            (name, value)
            for form in self._current.forms.values()
            for (name, _), values in form.hidden.items()
            for value in values
        }
        return in_forms | {(name, value) for name, values in self._current.hidden.items() for value in values}

    def note_entry(self, entry: Entry) -> None:
        """Records an entry.

        It replaces an earlier one in the same field, whose old value it keeps if that was not saved.
        """
        if self._form:
            self._form.edited.add(entry.name)
        entries = self._current.entries
        place = entry.name, entry.field.label, entry.url
        for earlier in [each for each in entries if (each.name, each.field.label, each.url) == place]:
            entries.remove(earlier)
            if not earlier.is_written:
                entry.field = earlier.field
        entries[:] = [*entries, entry][-_MOST_ENTRIES:]

    def note_write(self, sent: Values, control: ControlView | None, is_allowed: bool) -> None:
        """Records a write that is being sent. `control` is the field of the latest action, if it was on one.

        Only a write that follows an entry and that an `allow` rule passes can be a request for a redraw.
        Even in such a write, a value that the agent entered is never a signal.
        """
        if self._form:
            entered = {entry.value for entry in self.entries}
            from_the_page = {name for name, values in sent.items() if entered.isdisjoint(values)}
            self._form.note_write(sent, control, from_the_page if control and is_allowed else set())
        if any(entry.find_request_field(sent) for entry in self.entries):
            for entry in self.entries:
                entry.is_written = True


def values_by_name(fields: Pairs) -> Values:
    """Groups a request's values by field. Line ends become LF, as a page holds them, since a form sends CRLF."""
    values: Values = {}
    for name, value in fields:
        values.setdefault(name, []).append(value.replace("\r\n", "\n"))
    return values
